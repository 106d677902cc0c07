"""What is said of a study: the view of `explore`, and the study's own line."""

from collections.abc import Sequence
from dataclasses import fields, replace

from errbound.fitting.exploring import Exploration
from errbound.report.fit import draft_view, shown_model
from errbound.report.requests import chance_text, limits_text, outlook_lines, share_text
from errbound.report.statements import wanted_text
from errbound.report.view import Lines, View
from errbound.studies.ledger import Ledger
from errbound.support.text import counted, quoted


def exploration_view(found: Exploration) -> View:
    draft = found._draft
    view, advice = draft_view(draft), outlook_lines(draft)
    if found.chance is None:
        headline = f"EXPLORED: four times in five, fit would show {limits_text(found.within_reach, draft.abstain)}."
    else:
        wanted = wanted_text(draft.certificate.claims, draft.abstain, draft.data.by)
        headline = f"EXPLORED: fit has {chance_text(found.chance)} of showing {wanted}."
    if found.obstacle is None:
        advice.append(("Next", "if this model will do, run errbound fit with the same options"))
    rows = (
        f"{found.n_open:,} are open, to learn from and validate on. The other {found.n_sealed:,} are sealed until fit"
    )
    return replace(
        view,
        title=f"Exploring a model of {quoted(draft.schema.target.name)}",
        headline=headline,
        tone="neutral",
        guarantee=[("Guarantee", "none: these are estimates")],
        facts=[*view.facts, ("Rows", rows)],
        brief=[*view.brief, ("Rows", rows)],
        advice=advice,
        model=shown_model(draft),
    )


def void_exploration(causes: Sequence[str]) -> dict[str, object]:
    """Give the keys of `explore`, for a table that would void any run."""
    empty = dict.fromkeys(("estimates", "within_reach", "alternatives", "candidates", "warnings"), ())
    keys = (each.name for each in fields(Exploration) if each.name[0] != "_")
    return {**dict.fromkeys(keys), **empty, "verdict": "void", "void_if": causes}


def study_lines(ledger: Ledger | None) -> Lines:
    """Say where the study is kept, and what another run would get."""
    if ledger is None:
        return []
    n_runs, run = len(ledger.record.runs), ledger.next_run()
    then = "No other is allowed" if run is None else f"{'Another' if n_runs else 'The first'} gets {share_text(run)}"
    so_far = counted(n_runs, "run") if n_runs else "no run"
    return [("Study", f"{ledger.name} has had {so_far}. {then}; explore is free")]
