"""What the view of `fit` says of a request: the verdict, the run, the choice, and the outlook if it was not shown."""

import math
from collections.abc import Sequence
from dataclasses import replace

from errbound.claims.records import Claim, Run, metric_text, metric_words, value_text
from errbound.report.statements import (
    bound_text,
    cost_lines,
    labelled_scope,
    limit_text,
    objective_text,
    per_group,
    subject_text,
    wanted_text,
    working_text,
)
from errbound.report.view import Lines
from errbound.storage.fitted_model import FittedModel
from errbound.support.text import counted, quoted


def not_shown_text(fitted: FittedModel) -> str:
    certificate = fitted.certificate
    wanted = wanted_text(certificate.claims, fitted.abstain, fitted.data.by) + per_group(
        certificate.groups, "in", certificate.claims
    )
    wanted += labelled_scope(certificate)
    if is_unspent(fitted):
        return f"NOT SHOWN: {wanted} has under one chance in four, by the open rows. It was not judged."
    return f"NOT SHOWN: these rows cannot confirm, for any model, {wanted}. That does not prove that none would do."


def is_unspent(fitted: FittedModel) -> bool:
    """Say whether a study found a request not worth a run."""
    return fitted.certificate.run is None and "runs-recorded" in fitted.assumptions


def share_text(run: Run) -> str:
    return f"{float(f'{100 * run.weight:.3g}'):g}% of delta"


def run_lines(fitted: FittedModel) -> Lines:
    if (run := fitted.certificate.run) is None:
        return [("Run", "none was spent. To spend one all the same, add --anyway")] if is_unspent(fitted) else []
    return [("Run", f"{run.number} on these rows, with {share_text(run)}")]


def chance_text(chance: float) -> str:
    """Word a chance no more finely than it is known.

    >>> chance_text(0.99), chance_text(0.42), chance_text(0.01)
    ('over 95 chances in 100', 'about 40 chances in 100', 'under 5 chances in 100')
    """
    about = "over 95" if chance > 0.95 else "under 5" if chance < 0.05 else f"about {5 * round(20 * chance)}"
    return f"{about} chances in 100"


def request_lines(fitted: FittedModel) -> Lines:
    chosen, given = fitted.candidates[fitted.chosen], cost_lines(fitted.settings.asked.costs)
    if fitted.claims_a_ranking:
        given.append(("Scores", "the AUC is that of its scores, not its labels. errbound predict --scores gives them"))
    if fitted.shortfall is not None:
        return given
    if chosen.objective is None:
        return given
    value = value_text(fitted.objective, chosen.objective)
    of_label = "" if fitted.objective_label is None else f" of {quoted(fitted.objective_label)}"
    if chosen.verdict is None:
        return [("Objective", f"{metric_words(fitted.objective)}{of_label} of about {value}, an estimate"), *given]
    aim = "nearly " * (chosen != fitted.frontier[-1]) + objective_text(fitted.objective) + of_label
    return [("Objective", f"of the decisions that passed, this has {aim}: {value}, an estimate"), *given]


def outlook_lines(fitted: FittedModel) -> Lines:
    """Say what stands in a request's way, what would pass, and how many rows it needs."""
    outlook, abstain = fitted.shortfall, fitted.abstain
    if outlook is None or (obstacle := outlook.obstacle) is None:
        return []
    if obstacle.observed is None:
        return [("Obstacle", f"no open row counts towards {metric_text(obstacle)}. It needs more such rows")]
    seen = value_text(obstacle.metric, obstacle.observed)
    lines = [
        ("Obstacle", f"{subject_text(obstacle, abstain)} {limit_text(obstacle)}, where the open rows give about {seen}")
    ]
    lines += [
        ("" if place else "Cause", text.partition(". Check --positive")[0])
        for place, text in enumerate(fitted.contradictions)
    ]
    if outlook.within_reach:
        lines.append(("Next", f"within reach, four times in five: {limits_text(outlook.within_reach, abstain)}"))
    else:
        lines.append(("Next", "no limit is within reach of so few rows"))
    lines += [
        ("", f"or keep the rest, and ask for {limits_text([each], abstain)}")
        for each in _once_each(outlook.alternatives)
    ]
    if fitted.contradictions:
        return lines
    if outlook.n_rows is None:
        lines.append(
            ("", "as it stands it is missed even as observed, so it needs more telling columns, or far more rows")
        )
    else:
        n_rows = (
            f"about {_roughly(outlook.n_rows):,}"
            if outlook.n_rows > 1.02 * fitted.certificate.n_rows
            else "about as many fresh"
        )
        lines.append(("", f"as it stands it needs {n_rows} rows, where there are {fitted.certificate.n_rows:,}"))
    return lines


def limits_text(claims: Sequence[Claim], abstain: str | None) -> str:
    """List the bounds of some claims, as limits to ask for. Subgroups and classes that share one are named once."""

    def text(claim: Claim) -> str:
        bound = bound_text(claim) if claim.limit is None else limit_text(replace(claim, limit=claim.bound))
        return f"{subject_text(claim, abstain)} {bound}"

    return " and ".join(map(text, _once_each(claims)))


def _once_each(claims: Sequence[Claim]) -> list[Claim]:
    """Take the hardest claim of each requirement, as one about all its subgroups and classes."""
    found: dict[object, Claim] = {}
    for claim in claims:
        other = found.setdefault((claim.metric, claim.limit), claim)
        bound = (max if claim.side == "upper" else min)(claim.bound, other.bound)
        if other.label == claim.label or other.bound == claim.bound or claim.limit is None:
            label = claim.label if other.label == claim.label else None
            found[claim.metric, claim.limit] = replace(claim, subgroup=None, label=label, bound=bound)
        else:
            found[claim.metric, claim.limit, claim.label] = replace(claim, subgroup=None)
    return list(found.values())


def _roughly(n_rows: int) -> int:
    """Rounded up to two digits."""
    unit: int = 10 ** max(0, len(str(n_rows)) - 2)
    return math.ceil(n_rows / unit) * unit


def request_workings(fitted: FittedModel) -> Lines:
    certificate, unit = fitted.certificate, "row" if fitted.certificate.groups is None else "group"
    prior = (
        f"{counted(fitted.split.n_proposal, f'proposal {unit}')} trained the models, and validation within them fixed "
        f"each one's decisions and their shares of delta. This model's come to {math.exp(certificate.log_prior):.4g}"
    )
    if fitted.walk is None:
        return [("Prior", prior)]
    steps = counted(len(fitted.walk.steps), "step")
    walk = [("Walk", f"{steps} in a row passed, ending at this decision")] if certificate.verdict else []
    if fitted.schema.is_numeric:
        prior = f"{prior.partition(' trained')[0]} gave the one model, with its spread and the balance of its ends"
        walk = [("Walk", "a longer reach never does worse, so the shortest that passes is taken")]
    workings = [
        ("" if place else "With", working_text(claim, certificate.delta))
        for place, claim in enumerate(certificate.claims)
    ]
    return [("Prior", prior), *walk, *workings]
