"""Running the candidates over the judging rows, a batch at a time, for the tally that their claims rest on."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace as amend

from errbound.claims.metrics import ERROR, UNDECIDED
from errbound.claims.request import Request
from errbound.engine.batches import count_levels, count_predictions, summed
from errbound.engine.counting import Answers, count
from errbound.engine.marking import Marking
from errbound.engine.scores import Ranking
from errbound.engine.tally import Tally
from errbound.engine.walking import ScoreTally
from errbound.fitting.job import FitRoles
from errbound.fitting.priors import WeightedModel
from errbound.fitting.target import Target
from errbound.models.decision import Ruler
from errbound.models.families import Model
from errbound.models.intervals import IntervalModel
from errbound.storage.fitted_model import MOST_CLASSES_IN_CONFUSION
from errbound.support.arrays import Codes, Positions
from errbound.support.progress import Progress
from errbound.support.workers import IN_THIS_THREAD, Workers
from errbound.tables.cell_hashes import column_hashes, row_hashes
from errbound.tables.digest import block_hashes, digested_columns
from errbound.tables.doubts import UnparsedCells, find_unparsed, merge_unparsed, refuse_unsettled_dates
from errbound.tables.rows import Rows, as_codes, parse_rows
from errbound.tables.sample import MarkedBatch
from errbound.tables.schema import Column, Schema
from errbound.tables.split import position_keys
from errbound.tables.table import Table
from errbound.tables.words import as_words

# A row with no label is counted as this class. So are all wrong predictions among many classes, or the pairs of labels
# would fill the memory.
_SOME_OTHER_CLASS = -1

# The table of risks is only an estimate, so of a larger table it takes about this many cells, from rows at random.
_MOST_CELLS_KEPT = 4_000_000


class TableFacts(NamedTuple):
    """What is learned of the whole table while it is in hand. The last two are of its labelled rows."""

    hashes: bytes
    unparsed: UnparsedCells
    n_missing: Counter[str]
    rows_sum: int

    def plus(self, other: "TableFacts") -> "TableFacts":
        unparsed = merge_unparsed(self.unparsed, other.unparsed)
        rows_sum = (self.rows_sum + other.rows_sum) % 2**64
        return TableFacts(self.hashes + other.hashes, unparsed, self.n_missing + other.n_missing, rows_sum)


class JudgedBatch(NamedTuple):
    """A batch's judging rows, and their `places` among the labelled ones. A label is a place among all classes."""

    rows: Rows
    keys: dict[str, pl.Series]
    places: Positions

    def take(self, positions: Positions) -> "JudgedBatch":
        keys = {part: cells.gather(positions) for part, cells in self.keys.items()}
        return JudgedBatch(self.rows.take(positions), keys, self.places[positions])


@dataclass(frozen=True)
class _Reader:
    """All that a worker needs to read a batch for `fit`. It keeps the `share_kept` of the judging rows."""

    schema: Schema
    classes: Column
    roles: FitRoles
    time: Column | None
    share_kept: float

    def read(
        self, answer: Callable[[JudgedBatch], Answers], marked: Sequence[MarkedBatch]
    ) -> tuple[Answers | None, tuple[TableFacts, JudgedBatch]]:
        """Read a batch, which is first marked with its unjudged rows, and then with those that each reading lacks."""
        batch, *readings = marked
        schema, roles, table = self.schema, self.roles, batch.load()
        rows = parse_rows(table, schema, [each.name for each in schema.features])
        refuse_unsettled_dates(table, rows)
        labelled = slice(None) if batch.n_labelled == table.n_rows else batch.labelled_positions(table)
        words = [each.name for each in (*schema.features, schema.target) if each.kind == "category"]
        facts = TableFacts(
            block_hashes(
                table, digested_columns(schema, roles.group, roles.by, self.time), schema.spelling, rows.values
            ),
            find_unparsed(table, rows),
            Counter({name: int(np.count_nonzero(rows.is_missing(name)[labelled])) for name in rows.columns}),
            int(row_hashes(column_hashes(table, [*rows.columns, schema.target.name], words))[labelled].sum()),
        )
        judging = self._unmarked(table, rows, batch, roles.by)
        if readings:
            doubts = np.zeros(batch.n_labelled, np.int8)
            for place, each in enumerate(readings):
                doubts[each.marked] |= 1 << place
            judging.keys["doubts"] = pl.Series(doubts[judging.places - batch.start])
        n_rows = len(judging.places)
        n_kept = min(n_rows, math.ceil(self.share_kept * n_rows))
        kept = np.random.default_rng(batch.start).choice(n_rows, n_kept, replace=False, shuffle=False)
        return answer(judging) if n_rows else None, (facts, judging if n_kept == n_rows else judging.take(kept))

    def read_labels(
        self, label: Callable[[Rows], Codes] | IntervalModel, batch: MarkedBatch
    ) -> tuple[Answers | None, None]:
        table = batch.load()
        return _in_bands(label, self._unmarked(table, parse_rows(table, self.schema), batch, None))

    def _unmarked(self, table: Table, rows: Rows, batch: MarkedBatch, by: str | None) -> JudgedBatch:
        positions = places = np.delete(np.arange(batch.n_labelled), batch.marked)
        if batch.n_labelled < table.n_rows:
            positions = batch.labelled_positions(table)[places]
        code = partial(as_codes, column=self.classes, spelling=self.schema.spelling)
        truth = self.schema.target.values(table) if self.schema.is_numeric else table.by_value(self.classes.name, code)
        keys = {"truth": pl.Series(truth[positions])}
        keys |= {} if by is None else {"by": as_words(table.column(by)).gather(positions)}
        keys |= {} if batch.draws is None else {"group": pl.Series(batch.draws[places])}
        return JudgedBatch(rows.take(positions), keys, batch.start + places)


@dataclass(frozen=True)
class SecondReading:
    """The judging rows `without` some, and with a further share, `unlabelled`, on which the model is wrong.

    A result that does not hold up in it is void, for this `cause`.
    """

    cause: str
    without: Positions = field(default_factory=lambda: np.arange(0))
    unlabelled: float = 0.0


class JudgingRows:
    """The labelled rows that are not `unjudged`. One pass over the table counts them, in all the `readings` too.

    The `seed` of the split also puts the rows in blocks, for an AUC.
    """

    def __init__(
        self,
        target: Target,
        roles: FitRoles,
        request: Request,
        schema: Schema,
        unjudged: Positions,
        readings: Sequence[SecondReading],
        seed: int,
        progress: Progress,
        workers: Workers,
    ) -> None:
        self._target, self._places, self._progress, self._workers = target, unjudged, progress, workers
        self.request, self._marking = request, Marking(target.labels, request.costs, request.abstain)
        self._readings = [each for each in readings if len(each.without)]
        classes = Column(schema.target.name, "category", tuple(target.labels.classes))
        time = None if target.timeline is None else target.timeline.column
        share_kept = _MOST_CELLS_KEPT / max(1, (target.index.n_rows - len(unjudged)) * len(schema.features))
        self._reader, self._seed = (
            _Reader(schema, classes, roles, time, share_kept),
            seed if request.has_scores else None,
        )
        self._class_of_label = as_codes(pl.Series(schema.labels), classes, schema.spelling)

    def count(
        self, candidates: Sequence[WeightedModel]
    ) -> "Callable[[SecondReading | None], Tally | list[ScoreTally]]":
        """Go over the table, and return what gives the candidates' counts, as the rows are or in a second reading.

        If only the least error is wanted they are of labels, which is quicker. Otherwise they are of levels.
        """
        models = [(each.model, each.plan.ruler) for each in candidates]
        if self.request.wants_least_error:
            has_many = len(self._marking.labels.classes) > MOST_CLASSES_IN_CONFUSION
            answer, labels = partial(_labels, [model for model, _ in models], self._class_of_label, has_many), ["pred"]
        else:
            answer, labels = partial(_levels, models, self._class_of_label, self._seed), ["above", "below"]
        counts, ranked = self._count(answer)
        return partial(self._as_read, [ruler for _, ruler in models], self._in_words(counts, *labels), ranked)

    def _count(self, answer: Callable[[JudgedBatch], Answers]) -> tuple[pl.DataFrame, pl.DataFrame | None]:
        index = self._target.index

        def batches() -> Iterator[Sequence[MarkedBatch]]:
            marks = (self._places, *(each.without for each in self._readings))
            for n_begun, marked in enumerate(zip(*map(index.marked_batches, marks), strict=True)):
                self._progress("Judging", n_begun, len(index.n_labelled))
                yield marked

        counts, ranked, noted = count(batches(), partial(self._reader.read, answer), self._workers)
        self._progress("Judging", len(noted), len(noted))
        self.facts, self._kept = reduce(TableFacts.plus, (facts for facts, _ in noted)), [kept for _, kept in noted]
        if (subgroups := self._target.subgroups) is not None:
            counts = counts.with_columns(subgroups.names(counts["by"]))
            ranked = None if ranked is None else ranked.with_columns(subgroups.names(ranked["by"]))
        return counts, ranked

    def _rows_in(self, reading: SecondReading | None) -> pl.Expr:
        bits = sum(1 << place for place, each in enumerate(self._readings) if each is reading)
        return pl.col("doubts").cast(pl.Int64) & bits == 0 if bits else pl.lit(True)

    def _as_read(
        self,
        rulers: Sequence[Ruler | None],
        counts: pl.DataFrame,
        ranked: pl.DataFrame | None,
        reading: SecondReading | None,
    ) -> Tally | list[ScoreTally]:
        is_kept = self._rows_in(reading)
        counts, ranked = counts.filter(is_kept), None if ranked is None else ranked.filter(is_kept)
        counts = summed(counts.drop("doubts")) if self._readings else counts
        if reading is not None and reading.unlabelled:
            # Their classes are unknown, so where those matter each class gets them all. With no answer, a row is wrong.
            is_by_class = any(each.metric.loss not in (ERROR, UNDECIDED) for each in self.request.requirements)
            worst = pl.DataFrame({"truth": list(self._marking.labels.classes)[: None if is_by_class else 1]})
            n_rows = (pl.sum("n") * reading.unlabelled).ceil().cast(pl.Int64)
            worst = counts.group_by("candidate").agg(n_rows).join(worst, how="cross")
            counts = pl.concat([counts, worst], how="diagonal_relaxed")
        if self.request.wants_least_error:
            return Tally(counts, [None] * len(rulers), self._marking, self._target.n_unlabelled)
        return [
            ScoreTally(
                counts.filter(candidate=place).drop("candidate").sort(pl.all()),
                1 if ruler is None else len(ruler.edges),
                self._marking,
                self._target.n_unlabelled,
                None if ranked is None or ruler is None else Ranking(ranked, str(place)),
                # Subgroups that only the proposal rows have must be asked about too.
                self._target.memberships,
            )
            for place, ruler in enumerate(rulers)
        ]

    def by_band(self, bands: Callable[[Rows], Codes]) -> pl.DataFrame:
        """Count the rows that the last pass kept, by `truth`, any `group`, and their band as `pred`."""
        return self._in_words(count(self._kept, partial(_in_bands, bands), IN_THIS_THREAD).counts)

    def by_period(
        self, label: Callable[[Rows], Codes], model: Model, periods: Positions, left_out: Positions
    ) -> pl.DataFrame:
        """Count all the other labelled rows in the same way, judging or not, with each one's period as its `group`."""
        index, schema, is_opaque = self._target.index, self._reader.schema, model.family == "estimator"
        features = tuple(each for each in schema.features if is_opaque or each.name in model.columns)
        narrow = replace(index.narrowed([each.name for each in features]), draws=periods)
        reader = replace(self._reader, schema=amend(schema, features=features))
        read = partial(reader.read_labels, model if isinstance(model, IntervalModel) else label)
        return self._in_words(
            count(narrow.marked_batches(left_out, index.stream.batch_rows), read, self._workers).counts
        )

    def _in_words(self, counts: pl.DataFrame, *parts: str) -> pl.DataFrame:
        words = {str(code): label for code, label in enumerate(self._target.labels.classes)}
        return counts.with_columns(pl.col("truth", *parts).replace_strict(words, default=None))


def _in_bands(bands: Callable[[Rows], Codes] | IntervalModel, batch: JudgedBatch) -> tuple[Answers | None, None]:
    """Count each row's band or label. A regressor has the one label where it holds the truth, and otherwise none."""
    if not len(batch.places):
        return None, None
    keys = {part: cells for part, cells in batch.keys.items() if part in ("truth", "group")}
    if not isinstance(bands, IntervalModel):
        return Answers(keys, [pl.Series(bands(batch.rows))], count_predictions), None
    codes = pl.Series(~bands.intervals(batch.rows).hold(keys["truth"].to_numpy())).cast(pl.Int32)
    return Answers(keys | {"truth": 0 * codes}, [codes], count_predictions), None


def _labels(models: Sequence[Model], classes: Codes, has_many: bool, batch: JudgedBatch) -> Answers:
    def predictions(model: Model) -> pl.Series:
        predicted = classes.take(model.predict(batch.rows))
        if batch.rows.unreadable:
            predicted[batch.rows.are_unreadable(model.columns)] = _SOME_OTHER_CLASS
        if has_many:
            predicted[predicted != batch.keys["truth"].to_numpy()] = _SOME_OTHER_CLASS
        return pl.Series(predicted)

    return Answers(batch.keys, map(predictions, models), count_predictions)


def _levels(
    models: Sequence[tuple[Model, Ruler | None]], classes: Codes, seed: int | None, batch: JudgedBatch
) -> Answers:
    rows, n_labels = batch.rows, len(classes)

    def readings(model: Model, ruler: Ruler | None) -> dict[str, pl.Series]:
        # The very code that predicts, so a row's level settles its label under every step.
        levels, best = np.divmod(
            model.predict(rows) if ruler is None else model.decide(rows, ruler, n_labels), n_labels
        )
        above = best if ruler is None or ruler.positive is None else np.full(len(best), ruler.positive)
        level = pl.Series(levels)
        if rows.unreadable:
            level = level.set(pl.Series(rows.are_unreadable(model.columns)), None)
        return {"level": level, "above": pl.Series(classes[above]), "below": pl.Series(classes[best])}

    leads: dict[str, Any] = {}
    for place, (model, ruler) in enumerate(models):
        if seed is not None and ruler is not None:
            own = ruler.leads(model.scores(rows, n_labels))[0]
            leads[str(place)] = np.where(rows.are_unreadable(model.columns), np.nan, own)
            leads |= {
                "is_positive": batch.keys["truth"] == classes[ruler.positive],
                "key": position_keys(seed, batch.places),
            }
    return Answers(
        batch.keys, starmap(readings, models), count_levels, pl.DataFrame(batch.keys | leads) if leads else None
    )
