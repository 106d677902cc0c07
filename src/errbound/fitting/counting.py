"""Running the candidates over the judging rows, a batch at a time, for the tally that their claims rest on."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
import polars as pl
from msgspec.structs import replace as amend

from errbound.claims.questions import Rates
from errbound.engine.batches import count_predictions, in_words, merge_counts
from errbound.engine.marking import Marking
from errbound.engine.scores import ranking_rates, rows_to_rank
from errbound.engine.tally import Tally
from errbound.engine.walking import ScoreTally
from errbound.fitting.job import FitRoles
from errbound.fitting.priors import WeightedModel
from errbound.fitting.target import Target
from errbound.models.decision import Ruler
from errbound.models.families import Model, OutsideModel
from errbound.storage.fitted_model import MOST_CLASSES_IN_CONFUSION
from errbound.support.arrays import Codes, Positions
from errbound.support.progress import Progress
from errbound.support.workers import Workers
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

Counted = TypeVar("Counted")


@dataclass
class TableFacts:
    """What is learned of the whole table while it is in hand. `n_missing` is of its labelled rows."""

    hashes: list[bytes] = field(default_factory=list)
    unparsed: UnparsedCells = field(default_factory=dict)
    n_missing: Counter[str] = field(default_factory=Counter)

    def add(self, other: "TableFacts") -> None:
        self.hashes += other.hashes
        self.unparsed = merge_unparsed(self.unparsed, other.unparsed)
        self.n_missing.update(other.n_missing)


class JudgingRows:
    """The labelled rows that are not at the `proposal_places`. Each count of them is one pass over the table."""

    def __init__(
        self,
        target: Target,
        roles: FitRoles,
        schema: Schema,
        proposal_places: Positions,
        progress: Progress,
        workers: Workers,
    ) -> None:
        self._target, self._places, self._progress, self._workers = target, proposal_places, progress, workers
        self._schema, self._roles = schema, roles
        self._classes = Column(schema.target.name, "category", tuple(target.labels.classes))
        self._time = None if target.timeline is None else target.timeline.column
        self.facts = TableFacts()

    @property
    def n_rows(self) -> int:
        return self._target.index.n_rows - len(self._places)

    def without(self, places: Positions) -> "JudgingRows":
        """The same rows, less those at these places."""
        unjudged = np.union1d(self._places, places)
        return JudgingRows(self._target, self._roles, self._schema, unjudged, self._progress, self._workers)

    def tally(self, models: Sequence[Model]) -> Tally:
        """Each model's own predictions."""
        counts = merge_counts(self._count(partial(_count_labels, models)))
        return Tally(
            self._in_words(counts, "pred"),
            [None] * len(models),
            Marking(self._target.labels),
            self._target.n_unlabelled,
        )

    def score_tallies(
        self, candidates: Sequence[WeightedModel], marking: Marking, seed: int | None
    ) -> list[ScoreTally]:
        """Each model's levels on its ruler. With a `seed` for its blocks, also what its AUC needs."""
        ranked: list[pl.DataFrame] = []

        def counts_by_batch() -> Iterator[pl.DataFrame]:
            for counts, rows in self._count(
                partial(_count_levels, [(each.model, each.plan.ruler) for each in candidates], seed)
            ):
                ranked[:] = [] if rows is None else [rows_to_rank([*ranked, rows])]
                yield counts

        whole = self._in_words(merge_counts(counts_by_batch()), "above", "below").sort(pl.all())
        if (subgroups := self._target.subgroups) is not None:
            whole = whole.with_columns(subgroups.names(whole["by"]))
            ranked = [rows.with_columns(subgroups.names(rows["by"])) for rows in ranked]
        # Subgroups that only the proposal rows have must be asked about too.
        everywhere = self._target.memberships

        def rankings(place: int, by_subgroup: bool) -> Rates:
            return (
                {}
                if not ranked or candidates[place].plan.ruler is None
                else ranking_rates(ranked[0], [str(place)], by_subgroup)
            )

        return [
            ScoreTally(
                whole.filter(candidate=place).drop("candidate"),
                1 if each.plan.ruler is None else len(each.plan.ruler.edges),
                marking,
                self._target.n_unlabelled,
                cache(partial(rankings, place)),
                everywhere,
            )
            for place, each in enumerate(candidates)
        ]

    def by_band(self, bands: Callable[[Rows], Codes], model: Model) -> pl.DataFrame:
        """The rows `n` of each `truth`, in each band as `pred`, and by any `group`. It reads the model's columns."""
        return self._by_band(bands, model, self._places, None)

    def by_period(
        self, label: Callable[[Rows], Codes], model: Model, periods: Positions, left_out: Positions
    ) -> pl.DataFrame:
        """The same of all the other labelled rows, judging or not, with each one's period as its `group`."""
        return self._by_band(label, model, left_out, periods)

    def _by_band(
        self, bands: Callable[[Rows], Codes], model: Model, left_out: Positions, groups: Positions | None
    ) -> pl.DataFrame:
        index, is_opaque = self._target.index, isinstance(model, OutsideModel)
        features = tuple(each for each in self._schema.features if is_opaque or each.name in model.columns)
        narrow = replace(
            index.narrowed([each.name for each in features]), draws=index.draws if groups is None else groups
        )
        count = partial(_count_bands, amend(self._schema, features=features), self._classes, bands)
        batches = narrow.marked_batches(left_out, index.stream.batch_rows)
        return self._in_words(merge_counts(each for each in self._workers.map(count, batches) if each.height))

    def _count(self, count: "Callable[[_Batch], Counted]") -> Iterator[Counted]:
        index, self.facts = self._target.index, TableFacts()
        self._progress("Judging", 0, len(index.n_labelled))
        results = self._workers.map(
            partial(_read_batch, self._schema, self._classes, self._roles, self._time, count),
            index.marked_batches(self._places),
        )
        for n_done, (counts, facts) in enumerate(results, 1):
            self._progress("Judging", n_done, len(index.n_labelled))
            self.facts.add(facts)
            yield from counts

    def _in_words(self, counts: pl.DataFrame, *parts: str) -> pl.DataFrame:
        words = {str(code): label for code, label in enumerate(self._target.labels.classes)}
        return counts.with_columns(pl.col("truth", *parts).replace_strict(words, default=None))


class _Batch(NamedTuple):
    """A batch's judging rows, and their `places` among the labelled ones. Labels are places among all the classes."""

    rows: Rows
    keys: dict[str, pl.Series]
    places: Positions
    class_of_label: Codes
    n_classes: int


def _read_batch(
    schema: Schema,
    classes: Column,
    roles: FitRoles,
    time: Column | None,
    count: Callable[[_Batch], Counted],
    batch: MarkedBatch,
) -> tuple[list[Counted], TableFacts]:
    """A batch with no judging row gives no counts."""
    table = batch.load()
    rows, labelled = parse_rows(table, schema, [each.name for each in schema.features]), batch.labelled_positions(table)
    refuse_unsettled_dates(table, rows)
    facts = TableFacts(
        [block_hashes(table, digested_columns(schema, roles.group, roles.by, time), schema.spelling, rows.values)],
        find_unparsed(table, rows),
        Counter({name: int(rows.is_missing(name)[labelled].sum()) for name in rows.columns}),
    )
    positions, places, keys = _judging_keys(table, batch, classes, schema)
    keys |= {} if roles.by is None else {"by": as_words(table.column(roles.by)).gather(positions)}
    del table
    class_of_label = as_codes(pl.Series(schema.labels), classes, schema.spelling)
    judging = _Batch(rows.take(positions), keys, batch.start + places, class_of_label, len(classes.categories))
    del rows
    return [count(judging)] if len(positions) else [], facts


def _judging_keys(
    table: Table, batch: MarkedBatch, classes: Column, schema: Schema
) -> tuple[Positions, Positions, dict[str, pl.Series]]:
    """The judging rows' positions in the table and among its labelled rows, and their labels and groups."""
    places = np.delete(np.arange(batch.n_labelled), batch.marked)
    positions = places if batch.n_labelled == table.n_rows else batch.labelled_positions(table)[places]
    keys = {"truth": pl.Series(as_codes(table.column(classes.name), classes, schema.spelling)[positions])}
    return positions, places, keys | ({} if batch.draws is None else {"group": pl.Series(batch.draws[places])})


def _count_bands(schema: Schema, classes: Column, bands: Callable[[Rows], Codes], batch: MarkedBatch) -> pl.DataFrame:
    positions, _, keys = _judging_keys(table := batch.load(), batch, classes, schema)
    if not len(positions):
        return pl.DataFrame()
    return count_predictions(keys, [pl.Series(bands(parse_rows(table, schema).take(positions)))])


def _count_labels(models: Sequence[Model], batch: _Batch) -> pl.DataFrame:
    truth = batch.keys["truth"].to_numpy()

    def predictions(model: Model) -> pl.Series:
        predicted = batch.class_of_label.take(model.predict(batch.rows))
        if batch.rows.unreadable:
            predicted[batch.rows.are_unreadable(model.columns)] = _SOME_OTHER_CLASS
        has_many = batch.n_classes > MOST_CLASSES_IN_CONFUSION
        return pl.Series(np.where(predicted == truth, truth, _SOME_OTHER_CLASS) if has_many else predicted)

    return count_predictions(batch.keys, map(predictions, models))


def _count_levels(
    models: Sequence[tuple[Model, Ruler | None]], seed: int | None, batch: _Batch
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    keys, classes, n_labels, parts = pl.DataFrame(batch.keys), batch.class_of_label, len(batch.class_of_label), []
    leads: dict[str, Any] = {}
    for place, (model, ruler) in enumerate(models):
        # The very code that predicts, so a row's level settles its label under every step.
        levels, best = np.divmod(
            model.predict(batch.rows) if ruler is None else model.decide(batch.rows, ruler, n_labels), n_labels
        )
        positive = None if ruler is None else ruler.positive
        labels = {"above": classes[best if positive is None else np.full(len(best), positive)], "below": classes[best]}
        is_unreadable = batch.rows.are_unreadable(model.columns)
        level = pl.Series(levels).set(pl.Series(is_unreadable), None) if batch.rows.unreadable else pl.Series(levels)
        parts.append(in_words(keys.with_columns(level=level, candidate=place, **labels).group_by(pl.all()).len("n")))
        if seed is not None and ruler is not None:
            leads[str(place)] = np.where(is_unreadable, np.nan, ruler.leads(model.scores(batch.rows, n_labels))[0])
            leads["is_positive"] = keys["truth"] == classes[positive]
    if not leads:
        return pl.concat(parts), None
    return pl.concat(parts), rows_to_rank(
        [keys.with_columns(key=position_keys(cast(int, seed), batch.places), **leads)]
    )
