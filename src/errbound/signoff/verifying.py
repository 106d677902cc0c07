"""`errbound.verify`, for either kind of file. It lies here because a certificate is recounted by checking it again."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from msgspec.structs import replace as amend

from errbound.errors import InputError
from errbound.storage.file import AlteredFileError, load_saved
from errbound.storage.saved_check import SavedCheck
from errbound.support.files import PathLike
from errbound.tables.options import ReadOptions
from errbound.verification.api import INTACT, verify_model
from errbound.verification.certificates import check_certificate
from errbound.verification.results import Finding, Verification


def verify(model: PathLike, table: Any = None, *, test: Any = None) -> Verification:
    """Recheck a model file or a certificate by separate code, in ball arithmetic.

    Parameters
    ----------
    model : path
        A file that `fit` or `check` saved. One that cannot be opened at all raises `InputError`.
    table : path or data frame, optional
        The table that it was fitted or checked on. The split is then redone, and the errors are recounted.
    test : path or data frame, optional
        The second table, if `fit` was given one with `--test`.

    Returns
    -------
    Verification
        True if every one of its `checks` passed, and its `verdict` is not void. `not_checked` lists the rest.

    Examples
    --------
    >>> import errbound, pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp()) / "model.json"
    >>> errbound.CertifiedClassifier("tree").fit([[0], [1]] * 20, ["a", "b"] * 20).save(path)
    >>> verify(path).verified
    True
    """
    return verify_file(model, table, ReadOptions(), test)


def verify_file(path: PathLike, table: Any, options: ReadOptions, test: Any = None) -> Verification:
    try:
        saved = load_saved(path)
    except AlteredFileError:
        checks: tuple[Finding, ...] = (replace(INTACT, passed=False),)
        return Verification(verified=False, verdict="fail", error_upper=None, delta=None, checks=checks, not_checked=())
    if not isinstance(saved, SavedCheck):
        from errbound.tables.frames import collected

        return verify_model(saved, collected(table), options, collected(test))
    if test is not None or (table is not None and saved.estimator is not None):
        raise InputError(
            "This certificate holds no model to run on that table. Leave it out, and the counts are rechecked."
        )
    checks = (INTACT, *check_certificate(saved))
    if table is not None and all(each.passed for each in checks):
        checks += tuple(_recount(saved, table, options))
    verified = all(each.passed for each in checks)
    return Verification(
        verified=verified,
        verdict="pass" if verified else "fail",
        error_upper=saved.error_upper if verified else None,
        delta=saved.delta if verified else None,
        checks=checks,
        not_checked=tuple(_not_checked(saved, has_table=table is not None)),
        n_groups=saved.observed.n_groups,
        claims=saved.claims if verified else (),
        abstain=saved.asked.abstain,
        n_unlabelled=saved.observed.n_unlabelled,
        _by=saved.columns.by,
        _flags_all_rows=saved.observed.objective is None and saved.estimator is None,
    )


def _recount(saved: SavedCheck, table: Any, options: ReadOptions) -> Iterator[Finding]:
    from errbound.signoff.certificates import first_job
    from errbound.signoff.checking import check_stream, open_results
    from errbound.signoff.inputs import Columns, is_path
    from errbound.signoff.saving import digest_of
    from errbound.support.workers import IN_THIS_THREAD

    job = first_job(saved)
    assert job.roles is not None
    if is_path(table):
        stream, sight = open_results(table, job.roles, options)
    else:
        columns = Columns(table)
        columns.subgroups(job.roles.columns)
        stream, sight = columns.stream(job.roles, job.request.facts, with_features=False), columns.sight
    is_same = digest_of(stream, job.roles.with_combinations(stream.column_names), saved.columns.model) == saved.digest
    yield Finding("table", is_same, "the table holds the same values in the same order")
    if is_same:
        again = check_stream(stream, job, None, IN_THIS_THREAD, sight)._saved
        parts = ("threshold", "columns", "observed", "classes", "assumptions")
        agrees = again is not None and all(getattr(again, part) == getattr(saved, part) for part in parts)
        counts = [
            [[amend(rate, bound=None) for rate in own] for step in each.walk.steps for own in step.rates]
            for each in (again or saved, saved)
        ]
        agrees = agrees and counts[0] == counts[1] and _subjects(again or saved) == _subjects(saved)
        yield Finding("recount", agrees, "checking it again gives the same decision and counts, for the same claims")


def _subjects(saved: SavedCheck) -> list[object]:
    return [
        (each.metric, each.label, each.subgroup, each.by, [(own.subgroup, own.n_rows) for own in each.between])
        for each in saved.claims
    ]


def _not_checked(saved: SavedCheck, *, has_table: bool) -> Iterator[str]:
    if has_table:
        yield "the counting itself, which is done again by the code of check"
    else:
        yield "the counts, the threshold and the estimates" + ": give the table to have them recounted" * (
            not saved.estimator
        )
    if saved.estimator is not None:
        yield "that the weights of the candidates, and those along its path, sum to at most 1"
    yield "that the model in use is the one that gave these answers: the file holds no model"
    yield "that the rows are independent and like the future ones, and that the model was fixed before they were seen"
    yield "who wrote the file: the checksum catches accidents, and is no signature"
