"""The shattering game, and the pictures of a class's members."""

import re
from itertools import product

import numpy as np
import polars as pl
import pytest
from browser import MEASURER, found_by, needs_browser
from matplotlib.figure import Figure
from matplotlib.path import Path

import errbound
from errbound.classes import named
from errbound.report.game import game_of
from errbound.report.regions import Scene

POINTS = [(0, 0), (4, 0), (0, 4), (4, 5), (1, 2)]
HOSTILE = "</script><script>document.title='ran'</script>"
AGES = [("age", "income"), (25, 30000), (47, 82000), (58, 41000), (35, 120000)]
CROWDED = [("height", "weight"), (170, 65), (171, 66), (170.01, 65), (20, 3), (200, 120)]
# Each page is in a frame, so that it runs under its own content policy, and at any width.
PLAYER = """<iframe src="page.html" width="390" height="3000"></iframe><script>
onload = () => {
  const game = frames[0].document, part = (name) => game.querySelector("." + name), seen = {};
  const text = (name) => part(name).textContent, points = [...game.querySelectorAll("g[data-point]")];
  const click = (each) => each.dispatchEvent(new Event("click", {bubbles: true}));
  const aim = (each) => {
    const box = each.querySelector(".handle").getBoundingClientRect();
    click(game.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
  };
  const labels = () => points.map((each) => +(each.getAttribute("aria-pressed") == "true")).join("");
  const centre = (each) => new DOMPoint(each.cx.baseVal.value, each.cy.baseVal.value);
  const isShaded = (each) => part("region").isPointInFill(centre(each.querySelector("circle")));
  const opening = text("verdict");
  for (let step = 1; step <= 2 ** points.length; step++) {
    aim(points[Math.min(Math.log2(step & -step), points.length - 1)]);
    seen[labels()] = [text("verdict"), text("why"), points.map((each) => +isShaded(each)).join("")];
  }
  const score = text("score"), axes = [...game.querySelectorAll(".name")].map((each) => each.textContent);
  click(part("reveal"));
  const revealed = labels();
  click(part("clear"));
  const found = {opening, axes, seen, score, revealed, cleared: labels(), title: game.title};
  document.body.dataset.found = JSON.stringify(found);
};</script>"""


def saved(rows, folder):
    (folder / "points.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    return folder / "points.csv"


@pytest.mark.slow
@needs_browser
@pytest.mark.parametrize(
    ("subject", "rows"),
    [
        (["halfspaces"], AGES),
        (["balls"], AGES),
        (["halfspaces"], CROWDED),
        (["convex-sets"], CROWDED),
        (["--formula", "a*x1^2 + b*x1 + c"], [("x1",), (1,), (1.001,), (4,)]),
        (["rings"], [("x", "y"), *POINTS[1:]]),
    ],
    ids=["ages and incomes", "balls", "crowded", "crowded hulls", "a formula on a line", "rings"],
)
def test_it_is_played_through(run, tmp_path, subject, rows):
    options = ["--points", saved(rows, tmp_path), "--report", tmp_path / "page.html", "--title", HOSTILE, "--json"]
    possible = {"".join(map(str, each["labels"])) for each in run("capacity", *subject, *options).json["labellings"]}
    found, zeros = found_by(PLAYER, tmp_path), "0" * len(rows[1:])
    assert (found["opening"], found["axes"], len(found["seen"])) == ("Your move.", list(rows[0]), 2 ** len(zeros))
    for labels, (verdict, why, shaded) in found["seen"].items():
        if labels in possible:
            assert (verdict, "It says" in why, shaded) == ("The class wins this one.", True, labels)
        else:
            assert (verdict, "labelled" in why, shaded) == ("You win!", True, zeros)
        assert "never" not in why
        assert "x1" in rows[0] or "x1" not in why
    is_shattered = len(possible) == 2 ** len(zeros)
    assert found["score"].endswith("it shatters them." if is_shattered else "does not shatter them.")
    assert (found["revealed"] in possible, found["cleared"], found["title"]) == (is_shattered, zeros, HOSTILE)


@pytest.mark.slow
@needs_browser
@pytest.mark.parametrize(
    "command",
    [
        "capacity halfspaces",
        "capacity halfspaces --points",
        "simulate version-space --trials 50",
        "simulate srm --trials 2",
    ],
)
def test_nothing_is_broken_or_squeezed_on_a_phone_or_a_desktop(run, tmp_path, command):
    points = [saved(AGES, tmp_path)] * command.endswith("--points")
    assert run(*command.split(), *points, "--report", tmp_path / "page.html").code == 0
    found = found_by(MEASURER, tmp_path)
    assert (found["faults"], found["numbers"] > 50) == ([], True)
    if command.startswith("simulate"):
        # The phone's plot is drawn at about its own width, so its legend is not shrunk.
        assert found["plots"][0] < 420 < found["plots"][1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, {}) for name in ("thresholds", "intervals", "rings", "halfspaces", "homogeneous-halfspaces")),
        *((name, {}) for name in ("two-sided-circles", "two-sided-balls", "boxes", "one-sided-stumps")),
        ("parities", {"dim": 2}),
        (None, {"formula": "a*x1^2 + b*x1 + c - x2"}),
    ],
)
def test_with_no_points_the_class_wins_a_round_and_loses_one_with_a_point_more(name, settings):
    result = errbound.capacity(name, **settings)
    first, second = game_of(result)["rounds"]
    assert (len(first["points"]), len(second["points"])) == (result.vc_lower, result.vc_lower + 1)
    assert [all(each["possible"] for each in own["answers"]) for own in (first, second)] == [True, False]


def test_round_members_keep_one_scale_unless_that_hides_the_points():
    near, far = (Scene.of(named("balls", dim=2), points) for points in ([(0, 0), (3, 1)], AGES[1:]))
    assert (near.reach[0] == near.reach[1], near.is_stretched, far.is_stretched) == (True, False, True)
    assert np.ptp(far.places, axis=0).min() > 0.5


def test_axes_follow_a_formula_s_columns_and_odd_names_stay_text(tmp_path):
    points = pl.DataFrame({"x2": [1, 2], "x1": [100, 300]})
    game = game_of(errbound.capacity(formula="x2 - a*x1", points=points))
    assert (game["axes"], game["rounds"][0]["points"][0]["name"]) == (["x1", "x2"], "(100, 1)")
    result = errbound.capacity("halfspaces", points=points.rename({"x2": HOSTILE}))
    errbound.write_report(result, tmp_path / "game.html")
    assert (tmp_path / "game.html").read_text().count("<script") == 1


def test_the_page_loads_nothing_and_python_writes_it_too_over_an_earlier_one(tmp_path):
    errbound.write_report(errbound.lab.no_free_lunch(), tmp_path / "game.html")
    errbound.write_report(errbound.capacity("thresholds"), tmp_path / "game.html")
    errbound.write_report(errbound.capacity("intervals", points=[1, 2, 3]), tmp_path / "game.html", notes=HOSTILE)
    page = (tmp_path / "game.html").read_text()
    assert (page.count("<script"), re.findall(r"https?:|\bsrc=", page)) == (1, [])
    assert "alternate 1, 0, 1" in page


@pytest.mark.parametrize("rows", [None, ["x", *range(11)], ["x,y,z", "1,2,3"]])
def test_it_is_for_a_few_points_that_can_be_drawn(run, tmp_path, rows):
    (tmp_path / "points.csv").write_text("\n".join(map(str, rows or ())))
    options = ["--points", tmp_path / "points.csv"] if rows else ["--dim", 3]
    done = run("capacity", "stumps", *options, "--report", tmp_path / "game.html")
    assert (done.code, "up to 10 --points" in done.err, (tmp_path / "game.html").exists()) == (2, True, False)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["balls", "boxes", "convex-sets", "triangles", "trees", "polynomials"])
def test_the_shading_holds_just_the_points_labelled_1(name):
    built = named(name, dim=2, k={"trees": 4, "polynomials": 2}.get(name))
    scene = Scene.of(built, POINTS)
    for labels in (each for each in product((0, 1), repeat=5) if each in built.dichotomies(POINTS)):
        around = [Path(line).contains_points(scene.places) for line in scene.outlines(built.consistent(POINTS, labels))]
        assert tuple(np.sum([[0] * 5, *around], axis=0) % 2) == labels


def drawn(result):
    errbound.plot(result, (figure := Figure()).add_subplot())
    return [each for ax in figure.axes for each in (ax, *ax.child_axes)]


@pytest.mark.slow
def test_exact_growth_and_bounds_are_apart_the_origin_is_marked_and_polygons_have_a_grid():
    lines = {line.get_label(): line for ax in drawn(errbound.capacity("boxes")) for line in ax.lines}
    exact, bound = (np.isfinite(lines[f"growth function, {kind}"].get_ydata()) for kind in ("exactly", "at most"))
    assert (exact.sum(), (exact ^ bound).all()) == (9, True)
    assert sum(line.get_marker() == "+" for ax in drawn(errbound.capacity("circles")) for line in ax.lines) == 8
    assert len(drawn(errbound.capacity("polygons", k=3))) > 32
