"""Why a row got its label: its score, its probability, and the things that pushed it most."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from errbound.errors import InputError
from errbound.models.additive import LinearRule
from errbound.models.calibration import log_shares
from errbound.models.condition import all_hold, cell_text, word_text
from errbound.models.decision import Cut
from errbound.models.families import FAMILY_TITLES, READABLE_FAMILIES
from errbound.models.forms import Amount, Totals
from errbound.models.intervals import IntervalModel, NumberTree
from errbound.models.wording import Wording
from errbound.storage.predictor import Predictor
from errbound.support.arrays import Codes, Mask, Numbers, Positions
from errbound.support.text import number_text
from errbound.tables.rows import MISSING, OTHER, Rows

MOST_REASONS = 100
# Scores are sums of doubles, whose last digits mean nothing.
_DIGITS = 12


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """One row's `prediction`, a `score` and an estimated `probability` for the class `label`, and its `reasons`.

    A row with a cell that cannot be read has no reasons, and None for the rest.
    """

    prediction: Any
    label: Any
    score: float | None
    probability: float | None
    reasons: tuple[str, ...]


def scores_of(fitted: Predictor, rows: Rows, predicted: Codes) -> tuple[Codes, list[float | None], list[float | None]]:
    """For each row: the label that it is scored for, its score, and that label's probability.

    Of two labels that is always the model's focus. Of more, it is the predicted one, or the best if none was. A row
    that got `no_label` keeps that code, and has None for both numbers.
    """
    chances, n_labels = np.exp(log_shares(fitted.log_odds(rows))), len(fitted.schema.labels)
    if n_labels == 2:
        labels, scores = np.full(rows.n_rows, fitted.focus, np.int32), fitted.leads(rows)
    else:
        every = fitted.model.scores(rows, n_labels)
        labels = np.where(predicted < n_labels, predicted, every.argmax(axis=1))
        scores = every[np.arange(rows.n_rows), labels]
    own, is_lost = chances[np.arange(rows.n_rows), labels], predicted == fitted.no_label
    return np.where(is_lost, predicted, labels), _tidy(scores, is_lost), _tidy(own, is_lost, _DIGITS // 2)


def refuse_reasons(fitted: Predictor) -> None:
    """Raise InputError unless the model can give them."""
    if (family := fitted.model.family) not in READABLE_FAMILIES:
        raise InputError(
            f"A {FAMILY_TITLES[family]} has too many parts to give reasons. Ask for its scores alone, or fit a "
            "readable model."
        )
    if isinstance(fitted.form, Totals) and not fitted.typical.means:
        raise InputError(
            "This model was saved in format 1, which does not say what a typical row is like, as reasons must. Fit it "
            "again."
        )


def reasons_of(fitted: Predictor, rows: Rows, predicted: Codes, n_reasons: int) -> list[tuple[str, ...]]:
    """A tree or a list has one reason: its path or its rule. A total has those of its parts that pushed most."""
    refuse_reasons(fitted)
    found = _reasons(fitted, rows, predicted, n_reasons)
    return [() if is_lost else own for own, is_lost in zip(found, (predicted == fitted.no_label).tolist(), strict=True)]


def _reasons(fitted: Predictor, rows: Rows, predicted: Codes, n_reasons: int) -> list[tuple[str, ...]]:
    if fitted.regressor is not None:
        return _reasons_for_numbers(fitted, fitted.regressor, rows, n_reasons)
    if (leaves := fitted.printed_leaves) is not None:
        names = fitted.wording.leaves(leaves)
        if fitted.model.family == "list":
            otherwise, *ruled = leaves.leaf_labels
            failed = [f"not ({name})" for name, label in zip(names[1:], ruled, strict=True) if label != otherwise]
            names[0] = " and ".join(failed) or names[0]
        return [(names[leaf],) if len(names) > 1 else () for leaf in leaves.leaves(rows).tolist()]
    if not isinstance(form := fitted.model.form(None, len(fitted.schema.labels)), Totals) or not any(form.amounts):
        return [()] * rows.n_rows
    pushes, texts = _pushes(fitted, form, rows, predicted)
    # Neither label was given to an undecided row, so what moved it most either way is told.
    strengths = np.where((predicted == len(form.starts)) & (len(form.starts) == 2), np.abs(pushes), pushes)
    strengths = np.nan_to_num(strengths)
    ranked = np.argsort(-strengths, axis=0, kind="stable")[:n_reasons].T.tolist()
    return [tuple(texts[part](row) for part in own if strengths[part, row] > 0) for row, own in enumerate(ranked)]


def _reasons_for_numbers(fitted: Predictor, model: IntervalModel, rows: Rows, n_reasons: int) -> list[tuple[str, ...]]:
    """Give a tree's path, or the columns that move the prediction furthest from the average row's, with how far."""
    if isinstance(part := model.parts[0], NumberTree):
        names = fitted.wording.leaves(part.tree)
        return [(names[leaf],) for leaf in part.tree.leaves(rows).tolist()]
    assert isinstance(part, LinearRule)
    pushes, texts = dict[object, Numbers](), []
    for term, mean in zip(part.terms, fitted.typical.means[0], strict=True):
        if (column := term.amount.column) not in pushes:
            texts.append(_describer(term.amount, rows, fitted.wording))
        pushes[column] = pushes.get(column, 0) + term.weight * (term.amount.factors(rows) - mean)
    moves = np.array(list(pushes.values())).reshape(len(pushes), rows.n_rows)

    def text(column: int, row: int) -> str:
        move = float(f"{math.exp(min(moves[column, row], 700)) if model.is_log else moves[column, row]:.3g}")
        return f"{texts[column](row)} ({'x ' if model.is_log else '+' * (move > 0)}{number_text(move)})"

    ranked = np.argsort(-np.abs(moves), axis=0, kind="stable")[:n_reasons].T.tolist()
    return [tuple(text(column, row) for column in own) for row, own in enumerate(ranked)]


def _pushes(
    fitted: Predictor, form: Totals, rows: Rows, predicted: Codes
) -> tuple[Numbers, list[Callable[[int], str]]]:
    """For each column and each combined test, how much more it gave each row than it gives a row of the rival label.

    The rival is the best other label, and a gift is to the row's label less that one. The average row that gets the
    rival falls short of this row in all, so some part always counts. An undecided row is set against the average of
    all.
    """
    totals, everywhere = fitted.model.scores(rows, len(form.starts)), np.arange(rows.n_rows)
    own: Positions = np.where(predicted < len(form.starts), predicted, totals.argmax(axis=1))
    if isinstance(fitted.decision, Cut):
        totals[:, fitted.decision.positive] -= fitted.decision.at_least
    totals[everywhere, own] = -np.inf
    rival, pushes, texts = totals.argmax(axis=1), dict[object, Numbers](), []
    typical, reference = fitted.typical, np.where(predicted < len(form.starts), rival, len(form.starts))
    with np.errstate(all="ignore"):
        for label, amounts in enumerate(form.amounts):
            # A line for each rival, and a last one for an undecided row.
            lines = [
                (each or typical.means)[label] for each in (*(typical.means_by_answer or [()] * len(form.starts)), ())
            ]
            side = (own == label).astype(np.float64) - (rival == label)
            for amount, means in zip(amounts, np.array(lines).T, strict=True):
                if (part := amount.column or amount.tests) not in pushes:
                    texts.append(_describer(amount, rows, fitted.wording))
                pushes[part] = pushes.get(part, 0) + side * amount.weight * (amount.factors(rows) - means[reference])
    return np.array(list(pushes.values())), texts


def _describer(amount: Amount, rows: Rows, words: Wording) -> Callable[[int], str]:
    if amount.column is None:
        holds, text = all_hold(amount.tests, rows), words.tests(amount.tests)
        return lambda row: text if holds[row] else f"not ({text})"
    column, cells = rows.columns[amount.column], rows.as_read(amount.column)
    name, special = word_text(column.name), {MISSING: "missing", OTHER: "a category that the model does not know"}

    def describe(row: int) -> str:
        if column.kind == "category":
            return f"{name} is {special.get(cells[row]) or word_text(column.categories[cells[row]])}"
        return f"{name} is {'missing' if np.isnan(cells[row]) else cell_text(column, float(cells[row]))}"

    return describe


def _tidy(numbers: Numbers, is_lost: Mask, n_digits: int = _DIGITS) -> list[float | None]:
    pairs = zip(np.nan_to_num(numbers, posinf=1e308, neginf=-1e308).tolist(), is_lost.tolist(), strict=True)
    return [None if is_none else float(f"{each:.{n_digits}g}") + 0.0 for each, is_none in pairs]
