"""`check --certificate`: newly labelled rows of someone else's model, tested against what was certified of it."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from errbound.breaches.copies import labelled_row_hashes
from errbound.breaches.survey import Breach
from errbound.claims.records import Confusion
from errbound.errors import InputError
from errbound.predicting.watching import Shares, sides_of_edges
from errbound.signoff.certified_claims import certified_requirements, new_classes, with_certified_subgroups
from errbound.signoff.job import CheckJob, make_job
from errbound.signoff.other_columns import OtherColumns
from errbound.signoff.results import Check
from errbound.signoff.roles import CandidateKind, CheckRoles, make_roles
from errbound.signoff.saving import digest_of, leading_hashes, score_rows
from errbound.storage.saved_check import SavedCheck
from errbound.support.files import PathLike
from errbound.support.text import quoted
from errbound.tables.digest import digest_column
from errbound.tables.labels import is_mark
from errbound.tables.stream import Stream
from errbound.tables.table import Table
from errbound.tables.word_keys import word_key
from errbound.verification.api import open_saved

FRESH_ROWS = "none of these rows was used to make the model or its certificate"
# A table that changes more seldom from row to row may well come again.
_FEWEST_CHANGES = 30
_MOST_READ = 200_000
_FROM_THE_FILE = {
    "threshold": "--threshold",
    "costs": "--cost",
    "abstain": "--abstain",
    "positive": "--positive",
    "scale": "--range",
    "tolerance": "--tolerance",
    "cap": "--cap",
}


def open_certificate(path: PathLike) -> SavedCheck:
    if not isinstance(saved := open_saved(path), SavedCheck):
        raise InputError(
            f"{quoted(os.fspath(path))} holds a model, which can make its own predictions. Give it as --model."
        )
    return saved


def saved_columns(saved: SavedCheck) -> dict[str, Any]:
    """List the columns that a certificate names, as `make_roles` takes them."""
    own = saved.columns
    return {
        **{part: getattr(own, part) for part in ("truth", "by", "group", "judge", "confidence", "spelling", "na")},
        **{part: getattr(own, part) for part in ("lower", "upper", "tolerance", "cap")},
        "scale": own.range,
        "numeric": own.kind == "number",
    }


def _saved_options(saved: SavedCheck) -> dict[str, Any]:
    asked = saved.asked
    return {
        "positive": asked.positive,
        "costs": asked.costs_by_mistake,
        "abstain": asked.abstain,
        "prevalence": saved.prevalence,
    }


def _flag(saved: SavedCheck) -> CandidateKind:
    return "pred" if saved.columns.kind == "number" else saved.columns.kind


def first_job(saved: SavedCheck) -> CheckJob:
    """Make again the job that gave a certificate."""
    own, columns = saved.columns, saved_columns(saved)
    if saved.is_walked:
        columns["tolerance"] = None
    return make_job(
        make_roles(candidates={_flag(saved): own.candidates if own.has_points else ()}, **columns),
        **_saved_options(saved),
        require=[each.text for each in saved.asked.require],
        threshold=None if saved.observed.objective else saved.threshold,
        n_tried=saved.n_tried,
        anytime=saved.anytime,
        seed=saved.seed,
        delta=saved.delta,
        assume=saved.assume,
        saves=True,
    )


def certificate_job(
    saved: SavedCheck,
    candidates: Mapping[CandidateKind, Sequence[str] | None],
    columns: Mapping[str, Any],
    options: Mapping[str, Any],
) -> CheckJob:
    """Make the job that tests a certificate. The user's `candidates` and `columns` replace the names that it has."""
    if other := next(
        (flag for name, flag in _FROM_THE_FILE.items() if {**columns, **options}.get(name) is not None), None
    ):
        raise InputError(f"--certificate brings its own threshold, classes, costs and scale. Leave out {other}.")
    kind, model = _flag(saved), saved.columns.candidates.index(saved.columns.model)
    if any(names and own != kind for own, names in candidates.items()) or len(candidates.get(kind) or ()) > 1:
        raise InputError(f"This certificate is for one column of --{kind}. Name that, if its name has changed.")
    ends: dict[str, Any] = {part: getattr(saved.columns, part)[model : model + 1] for part in ("lower", "upper")}
    columns = saved_columns(saved) | ends | {part: each for part, each in columns.items() if each}
    roles = make_roles(
        candidates={kind: candidates.get(kind) or [saved.columns.model] * saved.columns.has_points}, **columns
    )
    roles = replace(
        roles, classes=saved.classes, na=roles.na or ("class" if any(map(is_mark, saved.classes)) else None)
    )
    roles = with_certified_subgroups(roles, saved.columns.by, saved.claims, options)
    own = _saved_options(saved) | {"threshold": saved.threshold}
    own |= {
        "positive": own["positive"] or saved.observed.positive,
        "prevalence": options["prevalence"] or saved.prevalence,
    }
    job = make_job(roles, **{**options, **own}, certified=certified_requirements(saved.claims, len(saved.classes)))
    if job.chooses_tolerance:
        raise InputError("This certificate has no tolerance. To find one, check these rows without it.")
    if job.chooses_threshold or (job.request.has_scores and kind != "score"):
        raise InputError(
            "This certificate is about the AUC, which needs scores and has no threshold. Check the rest without it."
        )
    return replace(job, certificate=saved)


def breaches_of(saved: SavedCheck, stream: Stream, job: CheckJob, others: OtherColumns) -> list[Breach]:
    """Refuse the certificate's own rows, and find any class that it lacks."""
    roles = job.roles
    assert roles is not None
    if _holds_its_rows(saved, stream, roles, others):
        raise InputError(
            f"{stream.name[0].upper()}{stream.name[1:]} holds the rows that the certificate was made on, so they show "
            "nothing new. Give only rows that came later. To recheck it on its own table, use errbound verify."
        )
    if roles.truth is None or not saved.classes:
        return []
    return new_classes(stream.select([roles.truth]).collect().column(roles.truth), job)


def _holds_its_rows(saved: SavedCheck, stream: Stream, roles: CheckRoles, others: OtherColumns) -> bool:
    hashes = leading_hashes(stream, roles, model := roles.candidates[0])
    is_varied = np.count_nonzero(np.diff(hashes)) >= _FEWEST_CHANGES
    if saved.estimator is None:
        is_same = digest_of(stream, roles, model) == saved.digest
    elif (truth := roles.truth if roles.numbers is None else roles.numbers.truth) is None:
        return False
    else:
        is_same, places = digest_column(stream, truth) == saved.digest, np.arange(min(stream.n_rows, _MOST_READ))
        present = (name for name in saved.sketched if name in others.names)
        found = [own.frame for name in present if (own := others.at(name, places)) is not None]
        if not found or len(found) < len(saved.sketched):
            return bool(is_varied and is_same)
        features = Table(pl.concat(found, how="horizontal"), reading=stream.reading)
        labels = stream.select([truth]).rows(0, len(places)).column(truth)
        hashes = labelled_row_hashes(features, saved.sketched, labels)
    return (is_varied and is_same) or (
        saved.sketch is not None and saved.sketch.is_sharp and saved.sketch.overlaps(hashes)
    )


def with_moves(saved: SavedCheck, result: Check, sample: Table, job: CheckJob) -> Check:
    """Add what is assumed of new rows, and a warning if their scores or predictions are unlike the certified ones."""
    subjects = list(_shares(saved, result, sample, job))
    n_looks, n_alike = sum(len(each.events) for each in subjects), result.n_rows / (result.n_groups or result.n_rows)
    moves = [move for each in subjects if (move := each.largest_move(n_looks, n_alike))]
    moves[-1:] = [f"{last} Look for a new version of the model, or a change of source." for last in moves[-1:]]
    return replace(
        result,
        warnings=(*result.warnings, *moves),
        _advice=(*result._advice, *moves),
        assumes=(*result.assumes, FRESH_ROWS),
        _is_retest=True,
    )


def _shares(saved: SavedCheck, result: Check, sample: Table, job: CheckJob) -> Iterator[Shares]:
    assert job.roles is not None
    if saved.profile is not None and (rows := score_rows(sample, job.roles, job.roles.candidates[0])) is not None:
        ((name, column),) = rows.columns.items()
        events, before, now = sides_of_edges(column, saved.profile, counts := saved.profile.count(rows, name))
        wording = "Column {name} has moved: {now} of its values are {event}, against {before} when it was certified."
        yield Shares(wording, name, events, before, sum(saved.profile.counts), now, int(counts.sum()))
    labels = [*saved.classes, *filter(None, [saved.asked.abstain])]
    before, now = (_predicted(cells, labels) for cells in (saved.observed.confusion, result.confusion))
    wording = "The predictions have moved: {now} of them are {event}, against {before} when it was certified."
    yield Shares(wording, "", list(map(quoted, labels)), before, int(before.sum()), now, int(now.sum()))


def _predicted(cells: Sequence[Confusion], labels: Sequence[str]) -> Any:
    counts = Counter[str]()
    for cell in cells:
        counts[word_key(cell.prediction or "", "merge")] += cell.n_rows
    return np.array([counts[word_key(label, "merge")] for label in labels], np.int64)
