"use strict";
for (const round of document.querySelectorAll(".round")) {
  const part = (name) => round.querySelector(`.${name}`);
  const answers = JSON.parse(round.dataset.answers);
  const switches = [...round.querySelectorAll("[data-point]")];
  const impossible = answers.flatMap((answer, mask) => (answer.possible ? [] : [mask]));
  const tried = new Set();
  let labels = 0;

  const show = (mask) => {
    const answer = answers[(labels = mask)];
    const isOpening = !tried.size && answer.possible;
    tried.add(mask);
    for (const each of switches) {
      const point = Number(each.dataset.point);
      each.setAttribute("aria-pressed", Boolean((mask >> point) & 1));
      each.classList.toggle("blamed", answer.blamed.includes(point));
    }
    part("region").setAttribute("d", answer.path);
    part("panel").classList.toggle("won", !answer.possible);
    part("verdict").textContent = isOpening ? "Your move." : answer.possible ? "The class wins this one." : "You win!";
    part("why").textContent = isOpening ? "Every point starts at 0, which the class can match. Click one to label it 1." : answer.text;
    const beaten = impossible.filter((each) => tried.has(each)).length;
    const end = tried.size < answers.length ? "" : ` ${round.dataset.outcome}`;
    part("score").textContent = `You have seen ${tried.size} of the ${answers.length} labellings, and won with ${beaten}.${end}`;
  };

  for (const each of switches) each.addEventListener("click", () => show(labels ^ (1 << each.dataset.point)));
  part("clear").addEventListener("click", () => show(0));
  part("next").addEventListener("click", () => {
    const unseen = answers.findIndex((_, mask) => !tried.has(mask));
    show(unseen < 0 ? (labels + 1) % answers.length : unseen);
  });
  part("reveal").addEventListener("click", () => {
    if (impossible.length) show(impossible.find((mask) => mask > labels) ?? impossible[0]);
    else part("score").textContent = `There is none. ${round.dataset.outcome}`;
  });
  show(0);
}
