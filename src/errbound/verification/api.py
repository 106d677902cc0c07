"""What `verify` checks, and what it cannot."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from errbound.errors import InputError
from errbound.models.base import LeafModel
from errbound.models.families import READABLE_FAMILIES
from errbound.readers.read import open_table
from errbound.storage.file import load_record, load_saved
from errbound.storage.fitted_model import FittedModel
from errbound.storage.saved_check import SavedCheck
from errbound.support.files import PathLike
from errbound.support.text import quoted
from errbound.tables.frames import is_frame, table_from_frame
from errbound.tables.options import ReadOptions
from errbound.tables.split import SPLIT_BY_POSITION
from errbound.tables.stream import Stream
from errbound.tables.two_tables import end_to_end, with_names_of
from errbound.verification.certificates import check_certificate
from errbound.verification.recount import is_training_error_known, recount
from errbound.verification.results import Finding, Verification
from errbound.verification.saved_figures import check_saved_figures, n_judging_draws

INTACT = Finding("checksum", True, "the file is as it was written")


def verify_model(fitted: FittedModel, table: Any, options: ReadOptions, test: Any = None) -> Verification:
    """Recheck a model's own figures and, with its table, recount them."""
    checks, causes = [INTACT, *check_saved_figures(fitted)], list[str]()
    is_countable = all(
        each.passed for each in checks if each.name == "counts" or (each.name == "claims" and fitted.walk)
    )
    if (test is not None or table is not None) and (
        table is None or (test is None) != (fitted.data.n_test_rows is None)
    ):
        raise InputError(
            "This model was fitted on one table. Give that, and leave --test out."
            if fitted.data.n_test_rows is None
            else "This model learned from one table, and another judged it. Give both, the second with --test."
        )
    if table is not None and is_countable:
        rows = _as_stream(table, fitted, options)
        if test is not None:
            rows = end_to_end(rows.collect(), with_names_of(rows, _as_stream(test, fitted, options)))
        recounted, causes = recount(fitted, rows)
        checks += recounted
    adds_up, claim = all(check.passed for check in checks), fitted.certificate
    void_if = (*claim.void_if, *causes)
    verified = adds_up and not void_if
    return Verification(
        verified=verified,
        verdict="pass" if verified else "void" if adds_up else "fail",
        error_upper=claim.error_upper if verified else None,
        delta=claim.delta if verified else None,
        checks=tuple(checks),
        not_checked=tuple(_not_checked(fitted, has_table=table is not None)),
        n_groups=None if claim.groups is None else n_judging_draws(fitted),
        claims=claim.claims if verified else (),
        abstain=fitted.settings.asked.abstain,
        void_if=void_if,
        n_unlabelled=fitted.data.n_unlabelled,
        _by=tuple(filter(None, [fitted.data.by])),
    )


def open_model(model: PathLike) -> FittedModel:
    """Open a model file, and refuse it unless its certificate follows from its own figures."""
    _refuse_failed(model, check_saved_figures(fitted := load_record(model)), "fit")
    return fitted.voided()


def open_saved(path: PathLike) -> FittedModel | SavedCheck:
    """Open a model or a certificate, in the same way."""
    if isinstance(saved := load_saved(path), SavedCheck):
        _refuse_failed(path, check_certificate(saved), "check")
        return saved
    _refuse_failed(path, check_saved_figures(saved), "fit")
    return saved.voided()


def _refuse_failed(path: PathLike, checks: Iterable[Finding], command: str) -> None:
    if failed := [each for each in checks if not each.passed]:
        raise InputError(
            f"The certificate in {quoted(os.fspath(path))} does not hold up: it is not so that {failed[0].claim}. "
            f"errbound verify says more. Restore the file, or run errbound {command} again."
        )


def _as_stream(table: Any, fitted: FittedModel, options: ReadOptions) -> Stream:
    if isinstance(table, str | os.PathLike):
        return open_table(table, options, like=fitted.reader)
    if not is_frame(table):
        raise InputError(f"table must be a path or a data frame, got a {type(table).__name__}.")
    return Stream.of_table(table_from_frame(table))


def _not_checked(fitted: FittedModel, *, has_table: bool) -> Iterator[str]:
    if not has_table and fitted.schema.is_numeric:
        yield "the counts, and with them the model, the seed and the digest: give the table to have them recounted"
    elif not has_table:
        yield (
            "the count of errors, and with it the model's tests, the confusion matrix, the baseline, the classes, the "
            "training error, the missing cells, the seed and the digest: give the table to have them recounted"
        )
    elif fitted.data.ignored:
        yield "columns that were ignored"
    if has_table and not fitted.schema.is_numeric and not is_training_error_known(fitted):
        yield "the model's training error, which was taken on a part of the proposal rows, or without its decision"
    if fitted.split.hash == SPLIT_BY_POSITION:
        yield "that the rows were in the order in which they were drawn, which this file's split by position needs"
    if fitted.certificate.run is not None:
        yield "the study: that this was that run, and that none of the rows that judged had been open"
    if len(fitted.candidates) > 1:
        bounds = "bounds, " if fitted.certificate.theorem == "occam-gaffke/1" or fitted.walk else ""
        yield (
            f"the other candidates' families, sizes, bits, {bounds}errors and training errors: their models are "
            "not saved"
        )
    if isinstance(fitted.model, LeafModel) and fitted.model.leaf_counts is not None:
        yield "the counts of training rows in each leaf, which give the scores"
    if fitted.calibration is not None:
        yield "the calibration of the probabilities, and the estimates of metrics that are not claimed"
    if fitted.risks or fitted.typical.means:
        yield (
            "the table of risks, and " * bool(fitted.risks)
            + "what is typical of the rows, which reasons are measured from"
        )
    if fitted.periods:
        yield "how the rows and the errors are shared out among the periods"
    if any(each.counts for each in fitted.profile.values()):
        yield "the profile of the columns' values, which predict compares new rows with"
    if fitted.schema.is_numeric:
        yield "the training error, the width, the mean errors, the baseline and the bands, which are estimates"
    if (fitted.settings.increasing or fitted.settings.decreasing) and fitted.model.family not in READABLE_FAMILIES:
        yield "--increasing and --decreasing, which are checked only for the readable families"
    if fitted.claims_a_ranking:
        yield "the observed AUC, which is over all pairs of rows, where its bound rests on blocks of them"
    if fitted.walk is not None and fitted.certificate.verdict is not None and not fitted.schema.is_numeric:
        yield "the steps of its path that are not saved, and so that the weights along the whole path sum to at most 1"
    if fitted.data.sketches is not None:
        yield "the sketches by which check knows the model's own rows"
    yield "the warnings, the settings, the version, and the account of how the table was read"
    yield (
        "that the schema and the prior came from the proposal rows alone; the same errbound fit on the same version "
        "and machine writes the same file, which does show it"
    )
    yield "that the rows are independent and like the future ones"
    yield "that no column, option or seed was chosen by looking at the labels or at earlier results"
    yield "that no earlier step, such as scaling or PCA, was fitted on these rows"
    yield "who wrote the file: the checksum catches accidents, and is no signature"
