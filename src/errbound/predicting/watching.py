"""What new rows show against those that a model was fitted on: counts that add up over batches, and then messages."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from errbound.breaches.survey import beyond_chance, surprise
from errbound.models.condition import cell_text
from errbound.predicting.scales import zones_of
from errbound.storage.fitted_model import FittedModel
from errbound.storage.profile import ColumnProfile
from errbound.support.arrays import Codes
from errbound.support.text import counted, listed, percent, quoted
from errbound.tables.doubts import UnparsedCells, how_to_write, merge_unparsed, unparsed_warning, unreadable_text
from errbound.tables.rows import Rows
from errbound.tables.schema import Column
from errbound.tables.word_keys import word_key

FEWEST_ROWS_WATCHED = 30
# A share has moved if it is 10 points off, or if it has doubled or halved and is 2 points off.
_MARGIN, _RATIO, _MARGIN_WITH_RATIO = 0.1, 2.0, 0.02
# Fewer odd cells than this may be outliers, however odd they are.
_FEWEST_IN_A_GROSS_MOVE = 3
# Where unknown categories were commoner than this, one segment's rows may well have no others.
_RARE_SHARE = 0.02
_MOST_NOTES, _MOST_MOVES_NAMED = 20, 5

LOOK_FOR_A_CAUSE = (
    "The certificate covers only rows like those that the model was fitted on. Look for a change of units or of source"
)
_ADVICE = f"{LOOK_FOR_A_CAUSE}, and test the model on fresh labels with errbound check --model"


@dataclass
class Sightings:
    """`counts` are as in each column's profile. `strays` are cells that could not be read, or of unknown categories.

    `off_scale` has a count for each of a column's zones. `n_by_width` rows would get another label if a narrow float
    were read as it prints. `n_blank` rows are there only so that the output lines up.
    """

    n_rows: int = 0
    n_missing: Counter[str] = field(default_factory=Counter)
    counts: dict[str, NDArray[np.int64]] = field(default_factory=dict)
    predicted: Any = 0
    strays: UnparsedCells = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    n_by_width: int = 0
    n_blank: int = 0
    off_scale: dict[str, NDArray[np.int64]] = field(default_factory=dict)

    @classmethod
    def of(cls, fitted: FittedModel, rows: Rows, predicted: Codes, strays: UnparsedCells, notes: Sequence[str]) -> Self:
        profiles = {name: each for name in rows.columns if (each := fitted.profile.get(name)) and each.counts}
        # Later dates are always past the earlier ones, and have no units to change.
        measured = {name: rows.finite(name) for name in profiles if rows.columns[name].kind in ("number", "duration")}
        return cls(
            rows.n_rows,
            Counter({name: int(np.count_nonzero(rows.is_missing(name))) for name in rows.columns}),
            {name: profile.count(rows, name) for name, profile in profiles.items()},
            np.bincount(predicted, minlength=fitted.no_label)[: fitted.no_label],
            strays,
            tuple(notes),
            off_scale={
                name: np.array([zone.count(values) for zone in zones_of(profiles[name])], np.int64)
                for name, values in measured.items()
            },
        )

    def add(self, other: "Sightings") -> None:
        self.n_rows += other.n_rows
        self.n_missing.update(other.n_missing)
        self.counts = {name: counts + self.counts.get(name, 0) for name, counts in other.counts.items()}
        self.off_scale = {name: counts + self.off_scale.get(name, 0) for name, counts in other.off_scale.items()}
        self.predicted = self.predicted + other.predicted
        self.strays = merge_unparsed(self.strays, other.strays)
        self.notes = tuple(dict.fromkeys(self.notes + other.notes))[
            : max(_MOST_NOTES, len(self.notes), len(other.notes))
        ]
        self.n_by_width += other.n_by_width

    def void_if(self, fitted: FittedModel, columns: Sequence[Column]) -> dict[str, str]:
        """For each column that is not what the model was certified on, the cause and the fix."""
        return {column.name: cause for column in columns if (cause := self._cause(fitted, column, len(columns)))}

    def warnings(self, fitted: FittedModel, columns: Sequence[Column], advice: str = _ADVICE) -> list[str]:
        """All that there is to say, `void_if` included. `columns` are those that the model uses.

        The `advice` follows the last warning of a mild move.
        """
        causes = self.void_if(fitted, columns)
        columns = [column for column in columns if column.name not in causes]
        about_cells = (each for column in columns for each in self._about_cells(fitted, column))
        warnings = [*causes.values(), *self.notes, *about_cells]
        if self.n_by_width:
            warnings.append(
                "This model was saved in format 1, and so reads a single-precision 0.4 as 0.4000000059. For "
                f"{counted(self.n_by_width, 'row')}, that gives another label than the printed value would. Fit it "
                "again to mend that."
            )
        moves = self._about_moves(fitted, columns) if self.n_rows >= FEWEST_ROWS_WATCHED else []
        return [*warnings, *moves[:-1], *(f"{last} {advice}." for last in moves[-1:])]

    def page_warnings(self, fitted: FittedModel, columns: Sequence[Column]) -> list[str]:
        """Say what a reviewer must know of the same, with no cell quoted."""
        causes = self.void_if(fitted, columns)
        unlike = [each.name for each in columns if each.name in causes or any(self._about_cells(fitted, each))]
        watched = [each for each in columns if each.name not in causes]
        return [
            *(f"Column {quoted(name)} has cells unlike those that the model was fitted on." for name in unlike),
            *(replace(self, strays={})._about_moves(fitted, watched) if self.n_rows >= FEWEST_ROWS_WATCHED else []),
        ]

    def _cause(self, fitted: FittedModel, column: Column, n_columns: int) -> str | None:
        name, profile = column.name, fitted.profile.get(column.name)
        n_strays, examples = self.strays.get(name, (0, ()))
        is_open = column.kind == "category" and not column.is_ordered
        n_missing, n_fitted = self.n_missing[name], fitted.certificate.n_rows
        n_values, was_full = self.n_rows - n_missing, profile is not None and not profile.n_missing

        def is_gross(n_now: int, of: int, n_before: int, of_before: int, *, needs_most: bool = True) -> bool:
            if n_now < max(_FEWEST_IN_A_GROSS_MOVE, of / 2 * needs_most) or n_now * of_before <= _RATIO * n_before * of:
                return False
            n_alike = min(_rows_in_a_group(fitted), n_now / _FEWEST_IN_A_GROSS_MOVE)
            return bool(surprise(n_before, of_before, n_now, of) / n_alike >= beyond_chance(n_columns))

        if n_strays and not is_open:
            n_before = profile.n_missing if profile else 0
            if column.refuses_unreadable or was_full or is_gross(n_strays, self.n_rows, n_before, n_fitted):
                fate = "Each such row got no label" if column.refuses_unreadable else "They were taken as missing"
                return f"{unreadable_text(column, n_strays, examples)} {fate}. {how_to_write(column)}"
        if was_full and is_gross(n_missing - self.n_blank, self.n_rows - self.n_blank, 0, n_fitted):
            return f"{self._missing_text(fitted, name)} Fill it in, or fit on such rows."
        if profile is None or name not in self.counts:
            return None
        # One new category may be one new kind of customer. Several, with none of the old, are another coding.
        n_other, n_counted = profile.counts[-1], sum(profile.counts)
        is_recoded = is_open and len(examples) > 1 and n_strays == n_values and n_other <= _RARE_SHARE * n_counted
        if is_recoded and is_gross(n_strays, n_values, n_other, n_counted):
            return (
                f"Column {quoted(name)} has only categories that the model does not know, such as {listed(examples)}. "
                f"Write them as the model's table did: {listed(column.categories)}."
            )
        zones = zones_of(profile) if name in self.off_scale else []
        for zone, count in zip(zones, self.off_scale.get(name, ()), strict=True):
            if is_gross(int(count), n_values, zone.n_before, zone.n_rows, needs_most=zone.needs_most):
                limit = cell_text(column, float(f"{zone.limit:.3g}"))
                return (
                    f"Column {quoted(name)} has moved: {percent(count / n_values)} of its values are {zone.side} "
                    f"{limit} ({count:,} of {n_values:,}), off the scale that the model was fitted on. Give it in the "
                    "units of the model's table, or fit on such rows."
                )
        return None

    def _missing_text(self, fitted: FittedModel, name: str) -> str:
        before = f", against 0 of the {fitted.certificate.n_rows:,} that the model was fitted on" * bool(fitted.profile)
        return f"Column {quoted(name)} is missing in {self.n_missing[name]:,} of {counted(self.n_rows, 'row')}{before}."

    def _about_cells(self, fitted: FittedModel, column: Column) -> Iterator[str]:
        """Cells of a kind that the model has never met are told of, however few they are."""
        name, profile = column.name, fitted.profile.get(column.name)
        if name in self.strays and (column.kind != "category" or column.is_ordered):
            yield unparsed_warning(column, *self.strays[name])
        elif name in self.strays and not (profile and profile.counts and profile.counts[-1]):
            count, examples = self.strays[name]
            yield (
                f"Column {quoted(name)} has {counted(count, 'cell')} with a category that the model does not know, "
                f"such as {listed(examples)}. Such a cell equals none that the model names."
            )
        # Format 1 does not say how many were missing.
        if (n_missing := self.n_missing[name]) and (
            not profile.n_missing if profile else n_missing > max(1, self.n_rows / 2)
        ):
            yield f"{self._missing_text(fitted, name)} The model uses it, so fill it in where you can."

    def _about_moves(self, fitted: FittedModel, columns: Sequence[Column]) -> list[str]:
        """Every look shares one chance in a thousand of a false alarm."""
        subjects = [
            *(each for column in columns for each in self._of_column(fitted, column)),
            *([] if fitted.schema.is_numeric else [self._of_labels(fitted)]),
        ]
        n_looks, n_alike = sum(len(each.events) for each in subjects), _rows_in_a_group(fitted)
        moves = [move for each in subjects if (move := each.largest_move(n_looks, n_alike))]
        # The last may be about the predictions, and so is always named.
        n_left_out = len(moves) - _MOST_MOVES_NAMED - 1
        if n_left_out > 1:
            moves[_MOST_MOVES_NAMED:-1] = [f"So have {n_left_out:,} more of the columns that the model uses."]
        return moves

    def _of_column(self, fitted: FittedModel, column: Column) -> Iterator["Shares"]:
        name, profile = column.name, fitted.profile.get(column.name)
        if profile is not None and profile.n_missing:
            n_before = profile.n_counted or fitted.certificate.n_rows
            before = np.array([n_before - sum(profile.counts) if profile.n_counted else profile.n_missing])
            wording = "Column {name} {event} in {count} of {rows}, against {before} when the model was fitted."
            yield Shares(wording, name, ["is missing"], before, n_before, np.array([self.n_missing[name]]), self.n_rows)
        if profile is None or name not in self.counts:
            return
        before, now = np.array(profile.counts), self.counts[name]
        n_before, n_now = int(before.sum()), int(now.sum())
        if column.kind == "category":
            unknown = listed(self.strays.get(name, (0, ()))[1])
            events = [
                *map(quoted, column.categories),
                f"of categories that it does not know{unknown and ', such as '}{unknown}",
            ]
        else:
            events, before, now = sides_of_edges(column, profile, now)
        wording = (
            "Column {name} has moved: {now} of its values are {event}, against {before} when the model was fitted."
        )
        yield Shares(wording, name, events, before, n_before, now, n_now)

    def _of_labels(self, fitted: FittedModel) -> "Shares":
        judged, spelling = Counter[str](), fitted.schema.spelling
        for cell in fitted.confusion:
            judged[word_key(cell.prediction or "", spelling)] += cell.n_rows
        before = np.array([judged[word_key(label, spelling)] for label in fitted.labels])
        wording = "The predictions have moved: {now} of them are {event}, against {before} of the judging rows'."
        events, n_labelled = [*map(quoted, fitted.labels)], int(np.sum(self.predicted))
        return Shares(wording, "", events, before, int(before.sum()), self.predicted, n_labelled)


def sides_of_edges(
    column: Column, profile: ColumnProfile, counts: NDArray[np.int64]
) -> tuple[list[str], NDArray[np.int64], NDArray[np.int64]]:
    """Name each side of each of a profile's edges, with the rows that lay there before, and those that do now."""
    edges = [cell_text(column, edge) for edge in profile.edges]
    before, now = (np.append(up_to := np.cumsum(each)[:-1], sum(each) - up_to) for each in (profile.counts, counts))
    return [*(f"up to {edge}" for edge in edges), *(f"over {edge}" for edge in edges)], before, now


class Shares(NamedTuple):
    """How many rows each of some `events` held for when the model was fitted, and holds for now."""

    wording: str
    name: str
    events: Sequence[str]
    before: NDArray[np.int64]
    n_before: int
    now: NDArray[np.int64]
    n_now: int

    def largest_move(self, n_looks: int, n_alike: float) -> str | None:
        if not self.events or not self.n_before or self.n_now < FEWEST_ROWS_WATCHED:
            return None
        before, now = self.before / self.n_before, self.now / self.n_now
        low, high = np.minimum(before, now), np.maximum(before, now)
        is_large = high - low >= np.where(high >= _RATIO * low, _MARGIN_WITH_RATIO, _MARGIN)
        nats = surprise(self.before, self.n_before, self.now, self.n_now) / n_alike * is_large
        # Of a share and its complement, the one that rose is named.
        if nats[best := int((nats + 1e-6 * (now > before)).argmax())] < beyond_chance(n_looks):
            return None
        return self.wording.format(
            name=quoted(self.name),
            event=self.events[best],
            count=f"{self.now[best]:,}",
            rows=counted(self.n_now, "row"),
            now=percent(now[best]),
            before=percent(before[best]),
        )


def _rows_in_a_group(fitted: FittedModel) -> float:
    """The size of the average row's group. At worst, so many rows say no more than one does."""
    if not (groups := fitted.certificate.groups):
        return 1.0
    return sum(each.size**2 * each.n_groups for each in groups) / sum(each.size * each.n_groups for each in groups)
