"""Taking a counted result through every gate, and adding what is left to say of its rows."""

from dataclasses import replace

import numpy as np

from errbound.breaches.order import find_drift
from errbound.breaches.survey import advice_from
from errbound.claims.metrics import ERROR
from errbound.signoff.gates.latest import heed_latest_rows
from errbound.signoff.gates.readings import advised, settle_words, surviving, with_candidates
from errbound.signoff.gates.repeats import find_dependence
from errbound.signoff.gates.run import Result, Run
from errbound.signoff.gates.unlabelled import find_unlike_rows
from errbound.signoff.results import MOST_RIVALS_SHOWN, Check
from errbound.signoff.sight import InSight
from errbound.support.text import quoted


def pass_gates(run: Run[Result], sight: InSight) -> tuple[Result, list[str]]:
    """What may be claimed, and the causes that void it if there are any. A question is raised."""
    result: Result = settle_words(run)
    causes: list[str] = []
    facts = run.request.facts
    by_fact = {
        "independent": find_dependence(run, sight),
        "labelled-only": find_unlike_rows(run, sight),
    }
    for suspicions in (found for fact, found in by_fact.items() if fact not in facts):
        for suspicion in suspicions:
            if (left := surviving(result, suspicion)) is None:
                causes.append(suspicion.cause)
                break
            result = left
    # Rows that come in clusters would seem to drift.
    if not causes and "unordered" not in facts:
        result, causes = heed_latest_rows(run, result, sight.others)
        result = advised(result, *_drift(run))
    places = [run.roles.candidates.index(name) for name in run.models]
    advice: list[str] = [each for place in places for each in run.predictions.advice(place)]
    notes: list[str] = [each for place in places for each in run.predictions.notes(place)]
    result = advised(result, *dict.fromkeys(advice))
    return replace(result, warnings=(*result.warnings, *dict.fromkeys(notes))), causes


def with_rivals_gated(run: Run[Check], result: Check, sight: InSight) -> Check:
    """The other models have bounds and verdicts too. Each of the leading ones goes through the gates by itself."""
    gated = {result.best: next(each for each in result.candidates if each.name == result.best)}
    for rival in sorted(run.result.candidates, key=lambda each: each.observed_error or 0)[:MOST_RIVALS_SHOWN]:
        if rival.name not in gated and rival.claims:
            own = with_candidates(replace(run.result, best=rival.name), run.result.candidates)
            scores = rival.name if run.scores == result.best else run.scores
            left, causes = pass_gates(replace(run, result=own, models=(str(rival.name),), scores=scores), sight)
            gated[rival.name] = next(each for each in left.candidates if each.name == rival.name)
            if causes:
                gated[rival.name] = replace(rival, verdict="void", claims=(), error_upper=None)
                result = advised(result, f"Model {quoted(str(rival.name))} gets no bound. {causes[0]}")
    return replace(result, candidates=tuple(gated.get(each.name, each) for each in result.candidates))


def _drift(run: Run[Result]) -> tuple[str, ...]:
    """Advice on a change in the true labels or the errors that refutes nothing."""
    rows, names = run.sample, list(run.predictions.tally.classes)
    draws, noun = (
        rows.one_of_each_group(rows.is_labelled),
        "error of" if names else "loss in" if run.roles.numbers is None else "share outside of",
    )
    losses = {}
    for place, name in enumerate(run.models if run.mistakes and not run.roles.lack_labels else ()):
        is_counted, values = rows.losses_of(place, ERROR, None)
        losses[f"The {noun} {quoted(name)}"] = values[draws[is_counted[draws]]]
    labels = rows.places_among(names, draws) if names else np.full(len(draws), -1)
    return advice_from(find_drift(run.roles.truth, labels, names, losses))
