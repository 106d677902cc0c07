"""Columns of losses and grades: as numbers on a scale, or as words of which one is right."""

import numpy as np
import polars as pl

from errbound.claims.metrics import ERROR, Loss
from errbound.claims.rates import LOSS_UNITS
from errbound.claims.scales import Scale
from errbound.engine.batches import LossUnits
from errbound.errors import InputError
from errbound.signoff.numbers import Predicted
from errbound.signoff.roles import CheckRoles
from errbound.support.arrays import Numbers
from errbound.support.text import listed, quoted
from errbound.tables.labels import are_marks
from errbound.tables.numbers import as_numbers, unparsed
from errbound.tables.table import Table
from errbound.tables.word_keys import word_key
from errbound.tables.words import as_keys, as_words


def read_losses(roles: CheckRoles, table: Table, name: str, loss: Loss = ERROR) -> LossUnits:
    """Read a column as losses from 0 to 1. Under --correct, that is how far each grade is below the best."""
    if roles.numbers is not None:
        return Predicted.read(roles, table, name).losses(roles.units, loss)
    values = _shares(roles, table, name) if roles.right is None else _are_right(roles, table.column(name))
    up = np.ceil(np.nan_to_num(values, nan=1.0) * LOSS_UNITS).astype(np.int64)
    down = np.floor(np.nan_to_num(values, nan=0.0) * LOSS_UNITS).astype(np.int64)
    return LossUnits(
        *((LOSS_UNITS - down, LOSS_UNITS - up) if roles.kind == "correct" else (up, down)), np.isnan(values)
    )


def _are_right(roles: CheckRoles, cells: pl.Series) -> Numbers:
    spelling = roles.spelling or "merge"
    is_right = as_keys(cells, spelling) == word_key(str(roles.right).strip(), spelling)
    is_blank = are_marks(as_words(cells)).fill_null(True) & ~is_right.fill_null(False)
    return np.where(is_blank.to_numpy(), np.nan, is_right.cast(pl.Float64).to_numpy())


def _shares(roles: CheckRoles, table: Table, name: str) -> Numbers:
    cells, (low, high, _) = table.column(name), (scale := roles.scale or Scale(0, 1))
    # A pandas column of flags arrives as categories.
    cells = cells.cast(pl.String) if cells.dtype == pl.Categorical else cells
    if cells.dtype == pl.String and len(cells) and cells.str.contains(r"(?i)^\s*(true|false)\s*$").any():
        cells = cells.str.replace(r"(?i)^\s*true\s*$", "1").str.replace(r"(?i)^\s*false\s*$", "0")
    values = as_numbers(cells, table.reading.decimal)
    strays = as_words(cells.filter(pl.Series((values < low) | (values > high))).head(3)).to_list()
    advice = "Give the scale with --range, as in --range 1,5: the limits that were fixed in advance, not those seen."
    if roles.scale is not None:
        advice = "Mend those, or give the whole scale with --range."
    if not strays and (strays := unparsed(cells, values).unique(maintain_order=True).head(3).to_list()):
        advice = "For grades in words, use --correct, and name the right one, as in --positive PASS."
    if strays:
        raise InputError(
            f"{'A score for --correct' if roles.kind == 'correct' else 'A loss'} must be a number {scale.text}, but "
            f"column {quoted(name)} holds {listed(strays)}. {advice}"
        )
    return (values - low) / (high - low)
