"""What was certified earlier, as requirements for new rows: its limits, its subgroups and its classes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import polars as pl

from errbound.breaches.survey import Breach
from errbound.claims.metrics import ERROR, EVERY_CLASS, METRICS, Requirement
from errbound.claims.records import Claim, value_text
from errbound.errors import InputError
from errbound.signoff.job import CheckJob
from errbound.signoff.roles import CheckRoles
from errbound.support.text import listed, quoted
from errbound.tables.labels import is_mark
from errbound.tables.word_keys import word_key
from errbound.tables.words import word_counts


def certified_requirements(claims: Sequence[Claim], n_classes: int) -> list[Requirement]:
    """Each claim as it is printed. A subgroup that the certificate lacks is held to the loosest of the others.

    What was required of every class is required of a new one too.
    """
    limits: dict[tuple[str, str | None, float | None], dict[str | None, float]] = {}
    for claim in claims:
        text = value_text(claim.metric, claim.bound, "up" if claim.side == "upper" else "down")
        bound = float(Decimal(text.removesuffix("%")).scaleb(-2 * text.endswith("%")))
        alike = {each.label for each in claims if (each.metric, each.limit) == (claim.metric, claim.limit)}
        label = EVERY_CLASS if claim.limit is not None and claim.label and len(alike) == n_classes else claim.label
        limits.setdefault((claim.metric, label, claim.limit), {})[claim.subgroup] = (
            bound if claim.limit is None else claim.limit
        )
    return [
        Requirement(
            METRICS[name], (min if METRICS[name].is_complement else max)(own.values()), label, tuple(own.items())
        )
        for (name, label, _), own in limits.items()
    ]


def with_certified_subgroups(
    roles: CheckRoles, by: Sequence[str], claims: Sequence[Claim], options: Mapping[str, Any]
) -> CheckRoles:
    """Add the subgroups that some claims were made for, unless the user requires something else of other columns."""
    if not by or ((options["require"] or options["max_error"]) and list(roles.by_names) != list(by)):
        return roles
    if len(roles.by) != len(by) or (len(by) > 1 and set(roles.by_names) != set(by)):
        raise InputError(
            f"The certificate's claims are by {listed(by)}. Leave --by out to test them or, for other subgroups, say "
            "what you require of those."
        )
    names = (name for claim in claims for name in (claim.subgroup, *(each.subgroup for each in claim.between)))
    return replace(roles, subgroups=tuple(dict.fromkeys(filter(None, names))))


def new_classes(truth: pl.Series, job: CheckJob) -> list[Breach]:
    """A class under another name would be free to miss, and could make a broken model pass."""
    assert job.roles is not None
    spelling, counts = job.roles.spelling or "merge", word_counts(truth)
    known, found = ({word_key(word, spelling): word for word in each} for each in (job.roles.classes, counts))
    new = sorted(word for key, word in found.items() if key and key not in known and not is_mark(word))
    if not new:
        return []
    absent = [word for key, word in known.items() if key not in found]
    start = f"Column {quoted(truth.name)} has the label{'s' * (len(new) > 1)} {listed(new)}, which the model lacks"
    is_about_error = not job.request.costs and all(each.metric.loss == ERROR for each in job.request.requirements)
    if absent and not (is_about_error and 2 * len(absent) < len(known)):
        raise InputError(f"{start}, and no row of {listed(absent)}. Write the labels in the model's own terms.")
    if is_about_error:
        return [Breach(f"{start}. Each such row counts as an error.")]
    cause = (
        f"{start}, so its claims about classes no longer apply. If that is another name for one of its classes, write "
        "it the model's way. Otherwise fit again, or test the plain error with --max-error."
    )
    return [Breach(cause, voids=True)]
