"""What `fit` asks of a table before it searches, and of the model that it finds.

These looks may read any row, since all that they can do is to withhold a result: by a question, or a void verdict.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec.structs import replace as amend

from errbound.breaches.clusters import cluster_by, design_effect
from errbound.breaches.columns import find_clustering_ids, find_filled_later, find_unnamed_sources, repeated_ids
from errbound.breaches.copies import copies_breach, find_copies, unexplained_copies
from errbound.breaches.order import drift_along, find_drift
from errbound.breaches.search import clustering_text, telling_advice
from errbound.breaches.survey import (
    Breach,
    Survey,
    first_rows,
    is_missing,
    is_ordered,
    survey_sample,
    surveyed_columns,
    void_causes,
)
from errbound.breaches.unlabelled import find_unlike_column
from errbound.claims.request import Request
from errbound.errors import InputError
from errbound.fitting.counting import SecondReading
from errbound.fitting.job import FitRoles
from errbound.fitting.proposal_rows import ParsedSample
from errbound.fitting.target import Target
from errbound.models.families import Model
from errbound.support.arrays import Mask
from errbound.support.text import counted, quoted
from errbound.support.workers import Workers
from errbound.tables.rows import parse_rows
from errbound.tables.sample import MarkedBatch, Sample
from errbound.tables.schema import Schema, infer_column, infer_schema
from errbound.tables.split import position_keys
from errbound.tables.stream import Stream
from errbound.tables.table import Table, joined
from errbound.tables.true_numbers import read_numbers
from errbound.tables.words import as_keys, is_plain

_ERROR = "The model's error"
_MOST_UNLABELLED_READ = 20_000
# No useful claim survives more rows than this being wrong.
_MOST_SURVIVED = 0.2
# From this design effect on, a model can tell the sources apart by a column, and learn each by heart.
_TELLS_SOURCES_APART = 5


class Inspection:
    """A look at a `sample` that is all the rows, or a large random part of them. One row stands for each draw.

    Making one raises InputError if the rows leave a question open. `causes` then void the result, and `readings` are
    those in which it must hold up too. The user has vouched for the `chosen` columns.
    """

    def __init__(
        self,
        whole: Stream,
        sample: Sample,
        target: Target,
        roles: FitRoles,
        request: Request,
        chosen: Collection[str],
        workers: Workers,
    ) -> None:
        self._sample, self._target, self._roles, self._chosen = sample, target, roles, chosen
        self._facts = facts = request.facts
        self.causes: list[str] = []
        self.readings: list[SecondReading] = []
        features = [name for name in sample.table.column_names if name not in roles.beside_features]
        schema = infer_schema(
            sample.table, features, roles.target, target.labels.spelling, is_numeric=target.is_numeric
        )
        by_place = np.argsort(sample.places)
        draws, every_row = sample.draws[by_place], self._surveyed(sample, schema, [roles.by] if roles.by else [])
        # A copied group has the same first row. But first rows are early ones, so dates are judged by others.
        firsts, shuffled = first_rows(draws), np.argsort(position_keys(0, np.arange(len(draws))))
        anywhere = np.sort(shuffled[first_rows(draws[shuffled])])
        self._positions, self._features = by_place[firsts], features
        self._survey, self._dated = every_row.take(firsts), (every_row.take(anywhere), by_place[anywhere])
        ignored, ignored_schema = self._survey_ignored(whole, schema, workers)
        self._ignored = ignored.take(firsts)
        if "independent" not in facts:
            self._look_for_dependence()
        if not self.causes:
            self._ask_about_hindsight()
            self._ask_about_dates(None)
        if target.n_unlabelled and "labelled-only" not in facts:
            unlike = self._unlike_column(whole, self._survey, schema, workers)
            if not unlike and ignored.columns:
                # A column that no one asked for must not stop the run by being unreadable.
                with suppress(InputError):
                    unlike = self._unlike_column(whole, self._ignored, ignored_schema, workers)
            if unlike:
                self._heed_unlabelled(unlike, request)

    def advice_on(self, model: Model, seen: ParsedSample) -> list[Breach]:
        """Ask what only the model can show, and give advice. `seen` is the sample, as the model reads it."""
        is_wrong = seen.mistakes(model)
        survey, mistakes = self._survey, is_wrong[self._positions]
        for name in sorted((model.columns & survey.identifiers.keys()) - {*self._chosen}):
            raise InputError(
                f"Column {quoted(name)} holds IDs or dates, and future rows will have new ones, but the model learned "
                f"from too few rows to tell. Leave it out with --ignore {quoted(name)} or, if it is a measurement or a "
                f"category, say so with --use {quoted(name)}."
            )
        if "independent" not in self._facts and not self.causes:
            self._ask_about_features_of_sources(model, mistakes)
        self._ask_about_dates(is_wrong)
        advice = telling_advice(survey)
        if "unordered" in self._facts:
            return advice
        if (timeline := self._target.timeline) is None:
            return advice + find_drift(survey.target, survey.labels, survey.label_names, {_ERROR: mistakes})
        # The sample is in random order, so rows of one time are too.
        times = timeline.row_times[self._sample.places[self._positions]]
        late = np.lexsort((self._positions, times))[np.count_nonzero(times < timeline.judged_from) :]
        if not len(late):
            return advice
        losses = {_ERROR: mistakes[late]}
        return advice + find_drift(
            survey.target, survey.labels[late], survey.label_names, losses, is_judged_period=True
        )

    def _surveyed(self, sample: Sample, schema: Schema, others: list[str]) -> Survey:
        parsed = ParsedSample.of(sample, schema)
        return survey_sample(sample, schema, parsed.rows, parsed.labels, self._target.index.stream.n_rows, others)

    def _survey_ignored(self, whole: Stream, schema: Schema, workers: Workers) -> tuple[Survey, Schema]:
        """Leaving an ID out does not make its rows independent. Nothing else about such a column may stop the run."""
        uncalculated = whole.source.uncalculated if isinstance(whole.source, Table) else ()
        skipped, sample, columns = {*self._roles.beside_features, *uncalculated}, self._sample, []
        if names := [name for name in self._roles.ignored if name not in skipped and is_plain(whole.schema[name])]:
            sample = self._target.index.gather(sample.places, sample.draws, workers, names, whole)
        for name in names:
            with suppress(InputError):
                columns.append(infer_column(sample.table, name, schema.spelling))
        schema = amend(schema, features=tuple(columns))
        return self._surveyed(sample, schema, []), schema

    def _look_for_dependence(self) -> None:
        for name in find_clustering_ids(self._open_columns()):
            raise self._source_question(name)
        self._look_for_copies()
        if self.causes:
            return
        # What is fixed for each of the sources that the user has vouched for will come again too.
        vouched = [keys for name, keys in repeated_ids(self._survey) if name in self._chosen]
        for name in find_unnamed_sources(survey := self._open_columns()):
            codes = np.unique(survey.columns[name], return_inverse=True)[1]
            if not any(len(np.unique(keys * survey.n_rows + codes)) == len(np.unique(keys)) for keys in vouched):
                raise self._source_question(name)

    def _open_columns(self) -> Survey:
        """All that the user has not vouched for, ignored ones too."""
        survey, ignored = self._survey.without({*self._chosen, self._roles.by or ""}), self._ignored
        return replace(
            survey,
            columns={**survey.columns, **ignored.columns},
            identifiers={**survey.identifiers, **ignored.identifiers},
        )

    def _look_for_copies(self) -> None:
        # In the order of the split, so that the row that is kept is one that was learned from, if any was.
        by_draw = np.argsort(self._positions)
        survey, numbers = self._survey.take(by_draw), None
        if self._target.is_numeric:
            numbers = read_numbers(self._sample.table, survey.target, is_truth=True)[self._positions[by_draw]]
        is_copy = (copies := unexplained_copies(survey, numbers)).is_copy
        self.causes += void_causes(find_copies(survey, copies))
        if is_copy.any() and self._roles.group is None:
            cause = copies_breach(int(is_copy.sum()), survey.n_rows, ", and the result does not hold up without them")
            self.readings.append(SecondReading(cause.message, self._sample.places[self._positions[by_draw][is_copy]]))

    def _ask_about_features_of_sources(self, model: Model, mistakes: Mask) -> None:
        """Though the labels do not cluster by an ID, the errors may, or the model may have learned each source."""
        for name, keys in repeated_ids(self._open_columns()):
            if cluster_by(keys, mistakes):
                raise self._source_question(name, "the model's errors")
            for used in sorted(model.columns & self._survey.columns.keys()):
                cells = self._survey.columns[used]
                ranks = np.unique(cells, return_inverse=True)[1] if is_ordered(cells) else cells % np.uint64(2**20)
                values = np.where(is_missing(cells), 0, ranks).astype(np.float64)
                if design_effect(keys, values) >= _TELLS_SOURCES_APART and cluster_by(keys, values):
                    raise self._source_question(name, f"those of column {quoted(used)}, which the model reads,")

    def _source_question(self, name: str, what: str = "the labels") -> InputError:
        same = f"--use {quoted(name)}" if name in self._features else "--assume independent"
        return InputError(
            f"{clustering_text(name, what)} If future rows will come from new sources, use --group {quoted(name)}. If "
            f"they will have these same values, say so with {same}. In Python these are groups= and "
            f"{same[2:].partition(' ')[0]}=."
        )

    def _ask_about_hindsight(self) -> None:
        for name in find_filled_later(self._survey.without({*self._chosen, *self._survey.identifiers})):
            if name in self._features:
                raise InputError(
                    f"Whether column {quoted(name)} is empty all but gives the label, as if it were filled in "
                    f"afterwards. If so, leave it out with --ignore {quoted(name)}. If it is known at the time of "
                    f"predicting, say so with --use {quoted(name)} (use= in Python)."
                )

    def _ask_about_dates(self, is_wrong: Mask | None) -> None:
        survey, positions = self._dated
        mistakes = None if is_wrong is None else is_wrong[positions]
        for name in self._features if self._target.timeline is None else ():
            is_open = survey.identifiers.get(name) == "date" and name not in self._chosen
            if is_open and (drift := drift_along(survey, name, mistakes)):
                raise InputError(
                    f"{drift}. So the future may be unlike the table as a whole. If that is when the rows were made, "
                    f"be judged on the latest ones, with --time {quoted(name)}. If future rows will have dates like "
                    f"these, as with dates of birth, say so with --use {quoted(name)}, or leave it out with --ignore "
                    f"{quoted(name)}. In Python these are time=, use= and dropping the column."
                )

    def _unlike_column(self, whole: Stream, survey: Survey, schema: Schema, workers: Workers) -> str | None:
        """A column of the survey in which the rows with no label differ from the others."""
        index, group = self._target.index, self._roles.group
        names = [name for name in survey.columns if name not in survey.identifiers or name in self._chosen]
        stream = whole.select(list(dict.fromkeys([*names, *self._roles.beside_features])))
        batches = replace(index, stream=stream).marked_batches(np.arange(0), index.stream.batch_rows)
        read = partial(_unlabelled_rows, 1 + self._target.n_unlabelled // _MOST_UNLABELLED_READ)
        table = joined(list(workers.map(read, batches)))
        if group is not None:
            table = table.take(np.flatnonzero(as_keys(table.column(group), schema.spelling).is_first_distinct()))
        rows = parse_rows(table, schema, names)
        parsed = {name: rows.as_read(name) for name, column in rows.columns.items() if column.kind != "category"}
        labelled, unlabelled = dict(survey.columns), surveyed_columns(table, names, parsed)
        if survey is self._ignored:
            # A column such as the reviewer's name is empty for want of a label, and did not choose who got one.
            labelled, unlabelled = (
                {name: cells[~is_missing(cells)] for name, cells in each.items()} for each in (labelled, unlabelled)
            )
        return find_unlike_column(
            labelled, {name: cells for name, cells in unlabelled.items() if cells.dtype == labelled[name].dtype}
        )

    def _heed_unlabelled(self, name: str, request: Request) -> None:
        index, n_unlabelled = self._target.index, self._target.n_unlabelled
        cause = (
            f"The {counted(n_unlabelled, 'row')} with no label differ from the others in column {quoted(name)}, beyond "
            "chance, so a result on the others need not hold for them. Label them too or, if the claim is only about "
            "rows that get a label, declare that with --assume labelled-only."
        )
        share = n_unlabelled / index.n_rows
        if (
            share > _MOST_SURVIVED
            or request.is_grouped
            or request.has_subgroups
            or request.has_scores
            or self._roles.time
        ):
            self.causes.append(cause)
        else:
            self.readings.append(SecondReading(cause, unlabelled=share))


def _unlabelled_rows(stride: int, batch: MarkedBatch) -> Table:
    table = batch.load()
    places = np.delete(np.arange(table.n_rows), batch.labelled_positions(table))[::stride]
    return replace(table, originals=None).take(places).detached()
