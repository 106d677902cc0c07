"""Certificates that rest on training errors alone."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from errbound.breaches.copies import OwnRows, array_row_hashes
from errbound.breaches.search import find_voiding_breaches
from errbound.breaches.sketch import RowSketch
from errbound.breaches.survey import void_causes
from errbound.claims.assumptions import WORDS, declarations
from errbound.claims.records import Certificate, voided
from errbound.claims.verdicts import checked_facts
from errbound.errors import GuaranteeWarning
from errbound.estimators.inputs import column_numbers, in_fitted_order
from errbound.support.text import listed
from errbound.tables.frames import collected, series_from
from errbound.tables.labels import sure_marks
from errbound.tables.words import word_counts
from errbound.theorems.class_bound import Complexity, log_labellings
from errbound.theorems.hypergeometric import GHOSTS_PER_ROW
from errbound.theorems.statement import INDEPENDENT_ROWS
from errbound.theorems.uniform import class_error_upper, default_bound

SETTINGS_FIXED = "the kind of model, its settings and its columns were chosen without looking at these rows"
ONLY_TWO_LABELS = "no more than two labels can occur"


@dataclass(frozen=True, kw_only=True)
class TrainingCertificate(Certificate):
    """A bound for a model in `hypothesis_class`, which was given delta exp(`log_share`).

    `log_count` is the natural log of what the theorem's union runs over: the models, their patterns of errors on the
    rows and the ghost sample, or the choices of kept rows.
    """

    hypothesis_class: str
    log_count: float
    log_share: float


@dataclass(frozen=True, kw_only=True)
class CompressionCertificate(TrainingCertificate):
    """A bound for a model that is rebuilt from `n_kept` of the rows. `n_errors` is counted on the others."""

    n_kept: int


@dataclass(frozen=True)
class BoundedClass:
    """A class that holds a model. If the rows picked it from a list of classes, `log_share` is its part of delta."""

    description: str
    complexity: Complexity
    log_share: float = 0.0
    assumes: tuple[str, ...] = ()

    def certify(self, *, n_errors: int, n_rows: int, delta: float, log_share: float = 0.0) -> TrainingCertificate:
        log_share += self.log_share
        complexity = self.complexity
        log_count = complexity.log_size
        return TrainingCertificate(
            error_upper=class_error_upper(
                complexity, n_errors=n_errors, n_rows=n_rows, delta=delta, log_share=log_share
            ),
            delta=delta,
            theorem=default_bound(complexity, "max_error").theorem.id,
            n_rows=n_rows,
            n_errors=n_errors,
            assumes=(INDEPENDENT_ROWS, SETTINGS_FIXED, WORDS["no-step-fitted"], *self.assumes),
            hypothesis_class=self.description,
            log_count=log_labellings(complexity, (1 + GHOSTS_PER_ROW) * n_rows) if log_count is None else log_count,
            log_share=log_share,
        )


def with_cautions(
    certificate: TrainingCertificate, X: Any, labels: NDArray[Any], assume: object, causes: Iterable[str] = ()
) -> TrainingCertificate:
    """Void a certificate for what the rows show, and for any other `causes`. Call it from what the user called.

    It warns of each cause, and of a bound that promises no more than guessing.
    """
    cells, facts = series_from(labels).alias("y"), checked_facts(assume)
    causes = [*causes, *void_causes(find_voiding_breaches(X, cells, facts=facts))]
    if marks := sure_marks(word_counts(cells)):
        causes.append(
            f"{listed(marks)} in y usually means that a row has no label. Drop those rows or, if it is a class, rename "
            "it."
        )
    certificate = voided(replace(certificate, assumes=(*certificate.assumes, *declarations(facts))), causes)
    messages, upper = [f"The verdict is void. {cause}" for cause in causes], certificate.error_upper
    guess_error = 1 - np.unique(labels, return_counts=True)[1].max() / len(labels)
    if upper is not None and (certificate.is_vacuous or upper >= guess_error > 0):
        verdict = f"is no better than always guessing the commonest label, which errs on {guess_error:.1%} of the rows"
        verdict = "is vacuous: it allows an error of 100%" if certificate.is_vacuous else verdict
        messages.append(
            f"The bound for {certificate.hypothesis_class} {verdict}. Use more rows or a smaller model, "
            "or hold rows out with errbound.CertifiedClassifier or errbound.check."
        )
    for message in messages:
        warnings.warn(message, GuaranteeWarning, stacklevel=3)
    return certificate


class RemembersRows:
    """An estimator that learns from all its rows, and so must know them again, and its columns too."""

    def _remember(self, X: Any, labels: NDArray[Any]) -> None:
        hashes = array_row_hashes(X, series_from(labels))
        self._own_rows, self._column_numbers = OwnRows(len(hashes), int(hashes.sum())), column_numbers(X)
        self._sketch = RowSketch.of(hashes)

    def _was_fitted_on(self, X: Any, labels: pl.Series, groups: pl.Series | None) -> bool:
        if not hasattr(self, "_own_rows"):
            return False
        hashes = array_row_hashes(X, labels)
        return self._own_rows.are_among(hashes) or self._sketch.overlaps(hashes)

    def _in_order(self, X: Any) -> Any:
        return in_fitted_order(
            collected(X), getattr(self, "_column_numbers", ()), has_names=hasattr(self, "feature_names_in_")
        )
