"""A result of `check` as a certificate to save, and such a certificate as a result to show."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from msgspec.structs import asdict

from errbound.breaches.copies import labelled_row_hashes
from errbound.breaches.sketch import RowSketch
from errbound.claims.assumptions import in_words
from errbound.claims.questions import MOST_CLASSES
from errbound.claims.records import Confusion
from errbound.engine.candidates import Candidate as EnteredModel
from errbound.engine.certifying import Outcome
from errbound.engine.walking import ScoreTally
from errbound.signoff.gates.run import Run
from errbound.signoff.job import CheckJob
from errbound.signoff.results import Candidate, Check
from errbound.signoff.roles import CheckRoles, only_end
from errbound.storage.profile import ColumnProfile
from errbound.storage.provenance import Asked, Walk, Wanted
from errbound.storage.saved_check import Observed, SavedCheck, SavedColumns
from errbound.storage.walks import saved_walk, walked_places
from errbound.tables.cell_hashes import Hashes
from errbound.tables.digest import digest_words
from errbound.tables.rows import Rows
from errbound.tables.schema import Column
from errbound.tables.stream import Origin, Stream
from errbound.tables.table import Table
from errbound.version import __version__

_MOST_ROWS_SKETCHED = 1_000_000


def walk_of(outcome: Outcome, best: int, path: tuple[EnteredModel, ScoreTally] | None = None) -> Walk:
    """Save the counts behind the best model's claims: along its `path` if it had one, or else at its one step."""
    end = outcome.endings[best]
    if path is None or not path[0].steps:
        # A threshold that must meet limits on both sides has half of the model's share.
        weight = round(math.exp(end.passed[end.place] - path[0].log_share), 1) if path else 1.0
        return saved_walk(outcome.judgement, end, [(None, weight)], lambda _: (outcome.evidence, best))
    (_, steps, weights), places = path[0], walked_places(end)
    own = [(None, weights[place]) for place in places]
    return saved_walk(outcome.judgement, end, own, path[1].along([steps[place] for place in places]))


def digest_of(stream: Stream, roles: CheckRoles, model: str) -> str:
    """Take the digest of the columns that one model's claims rest on, whatever they are called."""
    names = roles.of_one(model).columns
    return digest_words(stream.adapted({str(at): Origin(name) for at, name in enumerate(names)}, stream.reading))


def leading_hashes(stream: Stream, roles: CheckRoles, model: str) -> Hashes:
    """Hash the first rows by their label and the model's answer. Scores make most of them unique."""
    names = list(dict.fromkeys([model, *roles.of_one(model).numeric, *filter(None, [roles.judge])]))
    table = stream.select([*names, *filter(None, [roles.truth])]).rows(0, min(stream.n_rows, _MOST_ROWS_SKETCHED))
    return labelled_row_hashes(table, names, table.column(roles.truth or model))


def score_rows(table: Table, roles: CheckRoles, model: str) -> Rows | None:
    """Read the model's column of numbers, if there is one."""
    if not roles.is_cut and roles.numbers is None:
        return None
    column = Column(roles.confidence or model, "number")
    return Rows({column.name: column}, {column.name: column.values(table)}, table.n_rows)


def saved_check(job: CheckJob, result: Check, run: Run[Check], walk: Walk) -> SavedCheck:
    roles, request, model, predictions = run.roles, job.request, str(result.best), run.predictions
    rows, classes = score_rows(run.spaced, roles, model), predictions.tally.classes
    # Labels that seldom repeat are free answers, and so are the rows' own text.
    are_free = len(classes) > 1 and predictions.labels.are_open_ended
    is_closed = 1 < len(classes) <= MOST_CLASSES and not are_free
    observed = {name: getattr(result, name) for name in Observed.__struct_fields__}
    observed["confusion"] = _without_strays(result.confusion, result.abstain) if is_closed else ()
    observed["baseline"] = None if are_free else result.baseline
    return SavedCheck(
        version=__version__,
        verdict="pass" if result.verdict else None,
        delta=result.delta,
        claims=result.claims,
        error_upper=result.error_upper,
        threshold=result.threshold,
        columns=SavedColumns(
            truth=None if roles.lack_labels else roles.truth if roles.numbers is None else roles.numbers.truth,
            model=model,
            candidates=roles.candidates,
            by=roles.by_names,
            range=result.range,
            tolerance=result.tolerance,
            cap=result.cap,
            **{part: getattr(roles.numbers, part) for part in ("has_points", "lower", "upper") if roles.numbers},
            **{part: getattr(roles, part) for part in ("kind", "group", "judge", "confidence", "spelling", "na")},
        ),
        classes=tuple(classes) if is_closed or ("no-other-class" in result._assumptions and not are_free) else (),
        asked=Asked(
            require=tuple(Wanted.of(each) for each in job.asked if each.limit is not None),
            positive=roles.right or request.positive,
            costs=result.costs,
            abstain=request.abstain,
        ),
        prevalence=request.prevalence,
        anytime=request.anytime,
        assume=request.facts,
        seed=job.seed,
        n_tried=request.n_tried,
        assumptions=result._assumptions,
        theorems=result.theorems,
        walk=walk,
        is_loosened=result._is_loosened,
        observed=Observed(**observed),
        trade_off=result._trade_off,
        profile=None if rows is None else ColumnProfile.of(rows, roles.confidence or model, result.n_missing),
        digest=digest_of(run.stream, replace(roles, truth=None) if roles.lack_labels else roles, model),
        sketch=RowSketch.of(leading_hashes(run.stream, roles, model)),
        warnings=result._advice,
    )


def _without_strays(cells: Sequence[Confusion], abstain: str | None) -> tuple[Confusion, ...]:
    """Count predictions that are no true label as missing ones, since they may be any text."""
    known, counts = {abstain, *(cell.truth for cell in cells)}, Counter[tuple[str | None, str | None]]()
    for cell in cells:
        counts[cell.truth, cell.prediction if cell.prediction in known else None] += cell.n_rows
    return tuple(Confusion(truth=truth, prediction=prediction, n_rows=n) for (truth, prediction), n in counts.items())


def as_check(saved: SavedCheck) -> Check:
    """Give the result that a certificate holds, which is of its own model alone."""
    observed, columns = saved.observed, saved.columns
    shared = {
        **{name: getattr(saved, name) for name in ("verdict", "error_upper", "claims", "threshold")},
        **{name: getattr(observed, name) for name in ("observed_error", "n_errors", "n_missing")},
    }
    return Check(
        **(asdict(observed) | shared),
        delta=saved.delta,
        best=columns.model,
        n_tried=saved.n_tried,
        candidates=(Candidate(name=columns.model, **shared),),
        luck=None,
        next_test=None,
        prevalence=saved.prevalence,
        anytime=saved.anytime,
        leakage=None,
        theorems=saved.theorems,
        assumes=in_words(saved.assumptions, saved.classes, saved.used, saved.n_tried),
        warnings=saved.warnings,
        abstain=saved.asked.abstain,
        costs=saved.asked.costs,
        confidence=columns.confidence,
        range=columns.range,
        tolerance=columns.tolerance,
        cap=columns.cap,
        _trade_off=saved.trade_off,
        _advice=saved.warnings,
        _is_loosened=saved.is_loosened,
        _by=columns.by,
        _side=only_end(columns.lower, columns.upper),
    )
