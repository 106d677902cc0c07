"""What the view of `fit` says when more was asked than the least error: the verdict, the choice, and any shortfall."""

import math

from errbound.claims.records import Claim, metric_text, metric_words, value_text
from errbound.models.families import FAMILY_TITLES
from errbound.report.statements import (
    bound_text,
    cost_lines,
    labelled_scope,
    objective_text,
    per_group,
    subject_text,
    wanted_text,
    working_text,
)
from errbound.report.view import Lines
from errbound.storage.fitted_model import FittedModel
from errbound.support.text import counted, quoted


def verdict_text(fitted: FittedModel) -> str:
    certificate = fitted.certificate
    wanted = wanted_text(certificate.claims, fitted.settings.asked.abstain) + per_group(certificate.groups, "in")
    wanted += labelled_scope(certificate)
    if certificate.verdict == "not_shown":
        return f"NOT SHOWN: these rows cannot confirm {wanted} for any model. That does not prove that none would do."
    return f"PASS: this model meets {wanted}." if certificate.verdict else ""


def request_lines(fitted: FittedModel) -> Lines:
    chosen, given = fitted.candidates[fitted.chosen], cost_lines(fitted.settings.asked.costs)
    if fitted.claims_a_ranking:
        given.append(
            ("Scores", "the AUC is that of its scores, as errbound predict --scores gives them, not its labels")
        )
    if fitted.shortfall is not None:
        return [
            ("Closest", f"a {FAMILY_TITLES[chosen.family]} of size {chosen.size:,}, which the figures below are about"),
            *given,
        ]
    if chosen.objective is None:
        return given
    value = value_text(fitted.objective, chosen.objective)
    of_label = "" if fitted.objective_label is None else f" of {quoted(fitted.objective_label)}"
    if chosen.verdict is None:
        return [("Objective", f"{metric_words(fitted.objective)}{of_label} of about {value}, an estimate"), *given]
    aim = "nearly " * (chosen != fitted.frontier[-1]) + objective_text(fitted.objective) + of_label
    return [("Objective", f"of the decisions that passed, this has {aim}: {value}, an estimate"), *given]


def shortfall_lines(fitted: FittedModel) -> Lines:
    if (shortfall := fitted.shortfall) is None:
        return []
    abstain, lines = fitted.settings.asked.abstain, []
    # For each metric, the subgroup or the class that is hardest to satisfy.
    hardest: dict[str, Claim] = {}
    for claim in sorted(shortfall.within_reach, key=lambda claim: claim.bound * (1 if claim.side == "lower" else -1)):
        hardest.setdefault(claim.metric, claim)
    if empty := next((claim for claim in shortfall.within_reach if claim.observed is None), None):
        lines.append(
            (
                "Next",
                f"no judging row counted towards {metric_text(empty)}, so nothing can be shown of it. It needs more "
                "such rows",
            )
        )
    else:
        reach = " and ".join(f"{subject_text(claim, abstain)} {bound_text(claim)}" for claim in hardest.values())
        lines.append(("Next", f"these rows could probably show about {reach}"))
        if shortfall.n_rows is None:
            lines.append(
                (
                    "",
                    "even as observed, the closest model missed the request, so there is no saying how many rows would "
                    "do. More telling columns may help too",
                )
            )
        else:
            lines.append(
                (
                    "",
                    f"the request would need about {_roughly(shortfall.n_rows):,} rows, where there are "
                    f"{fitted.certificate.n_rows:,}",
                )
            )
    again = "asking again with another limit is another run: use fresh rows, or share --delta among all your runs"
    return [*lines, ("", again)]


def _roughly(n_rows: int) -> int:
    """Rounded up to two digits."""
    unit: int = 10 ** max(0, len(str(n_rows)) - 2)
    return math.ceil(n_rows / unit) * unit


def request_workings(fitted: FittedModel) -> Lines:
    certificate, unit = fitted.certificate, "row" if fitted.certificate.groups is None else "group"
    prior = (
        f"{counted(fitted.split.n_proposal, f'proposal {unit}')} trained the models, and validation within them fixed "
        f"each one's decisions and their weights. This model's come to {math.exp(certificate.log_prior):.4g}"
    )
    if fitted.walk is None:
        return [("Prior", prior)]
    steps = counted(len(fitted.walk.steps), "step")
    walk = [("Walk", f"{steps} in a row passed, ending at this decision")] if certificate.verdict else []
    workings = [
        ("" if place else "With", working_text(claim, certificate.delta))
        for place, claim in enumerate(certificate.claims)
    ]
    return [("Prior", prior), *walk, *workings]
