"""A model's scores as labels: at the user's threshold, or at the best one that provably meets the requirements."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from errbound.claims.metrics import METRICS, MISORDERED, Requirement
from errbound.claims.questions import Rates, objective_quantity
from errbound.engine.batches import in_words, merge_counts
from errbound.engine.certifying import Candidate, Outcome, certify, walker_for
from errbound.engine.curve import Curve
from errbound.engine.paths import Shape, all_steps, plan_path, round_edges
from errbound.engine.scores import Step, levels_of, ranking_rates, rows_to_rank
from errbound.engine.true_labels import TrueLabels
from errbound.engine.walking import ScoreTally, Walker
from errbound.errors import InputError
from errbound.signoff.job import CheckJob, CheckRoles, Cutoffs
from errbound.signoff.predictions import Predictions, named_keys, true_labels
from errbound.signoff.results import TradeOff
from errbound.support.arrays import Numbers, Positions
from errbound.support.text import listed, number_text, quoted
from errbound.support.workers import Workers
from errbound.tables.numbers import as_numbers, unparsed, widened
from errbound.tables.sample import LabelIndex, LabelRule, MarkedBatch, count_words, target_batches
from errbound.tables.split import derive_seed, position_keys
from errbound.tables.stream import Stream
from errbound.tables.table import Table
from errbound.tables.word_keys import word_key
from errbound.tables.words import as_keys, as_words, check_plain
from errbound.theorems.selection import equal_log_share

# A path has few things to learn, so it takes a small share of the draws, and never needs many.
_SHARE_SET_ASIDE, _MOST_SET_ASIDE = 0.25, 50_000
_POINTS_DRAWN = 150


def read_scores(table: Table, name: str) -> Numbers:
    """NaN stands for a score that is missing or infinite."""
    cells = table.column(name)
    check_plain(name, cells.dtype)
    scores = as_numbers(cells, table.reading.decimal)
    strays = unparsed(cells, scores)
    if words := strays.filter(~strays.str.contains(r"(?i)^[+-]?inf(inity)?$")).head(3).to_list():
        raise InputError(
            f"A score must be a number, but column {quoted(name)} holds {listed(words)}. If those are labels, name the "
            "column with --pred. A row that has no score may be left empty, and then counts as an error."
        )
    return scores


@dataclass(frozen=True)
class Labeller:
    """Puts labels in place of the scores in these columns. `labels` are for below a band, within it and above."""

    bands: dict[str, tuple[float, float]]
    labels: tuple[str, str | None, str]

    def __call__(self, table: Table) -> Table:
        columns = (
            pl.Series(name, self.labels, pl.String).gather(levels_of(read_scores(table, name), np.array(band)))
            for name, band in self.bands.items()
        )
        return replace(table, frame=table.frame.with_columns(columns))


@dataclass(frozen=True)
class Decided:
    """What the scores gave. If thresholds were chosen, there is the `outcome` on their judging rows."""

    labeller: Labeller
    rankings: Callable[[bool], Rates]
    thresholds: Sequence[Cutoffs | None]
    trade_off: Callable[[int], TradeOff]
    tie_warnings: Callable[[int, Cutoffs | None], list[str]]
    n_set_aside: int = 0
    outcome: Outcome | None = None


def decide_scores(stream: Stream, job: CheckJob, workers: Workers) -> Decided:
    """Count the scores, and choose each column's threshold unless the user has."""
    counted = _CountedScores(stream, job, workers)
    names, request, positive = counted.roles.candidates, job.request, counted.positive
    labels, drawn = (counted.negative, request.abstain, positive), counted.trade_off
    if not job.chooses_threshold:
        given = job.threshold
        steps = [
            None if given is None else Step(*np.searchsorted(edges, band).tolist())
            for edges, band in zip(counted.edges, counted.given_bands, strict=True)
        ]
        labeller = Labeller(dict(zip(names, counted.given_bands, strict=True)), labels)
        return Decided(
            labeller,
            counted.rankings,
            [given] * len(names),
            lambda place: drawn(place, steps[place]),
            counted.tie_warnings,
        )

    outcome = certify(counted.request, [counted.candidate(place) for place in range(len(names))])
    endings = outcome.endings
    bands = [
        (float(edges[low]), float(edges[high])) for edges, ((low, high), *_) in zip(counted.edges, endings, strict=True)
    ]
    return Decided(
        Labeller(dict(zip(names, bands, strict=True)), labels),
        counted.rankings,
        [
            None if not ending.passed else band if request.abstain else band[1]
            for band, ending in zip(bands, endings, strict=True)
        ],
        lambda place: drawn(place, endings[place].step if endings[place].passed else None),
        counted.tie_warnings,
        counted.n_set_aside,
        outcome,
    )


def rank_scores(stream: Stream, job: CheckJob, column: str, workers: Workers) -> Callable[[bool], Rates]:
    """The rates behind the AUC, for a candidate whose labels are given and whose scores are in this column."""
    assert job.roles is not None
    roles = replace(job.roles, kind="score", candidates=(column,))
    requirements = tuple(each for each in job.request.requirements if each.metric.loss == MISORDERED)
    request = replace(job.request, requirements=requirements)
    return decide_scores(stream, replace(job, roles=roles, request=request), workers).rankings


class _CountedScores:
    """Each column's scores, counted by level. Where rows are set aside, those alone fix the edges and the path."""

    def __init__(self, stream: Stream, job: CheckJob, workers: Workers) -> None:
        assert job.roles is not None
        self._job, self.roles = job, (roles := replace(job.roles, id=None, judge=None))
        self._shape: Shape = "cut" if job.request.abstain is None else "band"
        stream = stream.select(roles.columns)
        words = list(workers.map(count_words, target_batches(stream, str(roles.truth))))
        labels = true_labels(job.roles, job.request, sum(words, Counter[str]()))
        self.positive, self.negative = _two_classes(labels, job.request.positive)
        self.request = job.request
        index = LabelIndex.take(stream, words, LabelRule(labels.column, labels.no_label, labels.spelling), roles.group)
        seed = derive_seed(
            job.seed, index.sum_values([*roles.candidates, *filter(None, [roles.by])], workers).by_column
        )

        n_aside = min(round(_SHARE_SET_ASIDE * index.n_draws), _MOST_SET_ASIDE) if job.sets_rows_aside else 0
        if job.sets_rows_aside and not n_aside:
            raise InputError("It takes at least 3 rows, or groups, to choose a threshold and then test it. Add more.")
        aside, draws = index.leading_rows(seed, n_aside)
        self.n_set_aside, self._growth = len(aside), index.n_draws / max(1, n_aside) - 1
        scored = partial(_scored_rows, roles, word_key(self.positive, labels.spelling))
        ranked = rows_to_rank(workers.map(partial(_keyed_rows, scored, seed), index.marked_batches(aside)))
        rows = scored(index.gather(aside, draws, workers).table) if n_aside else ranked
        self._ranked = ranked
        self._types = [kind if (kind := stream.schema[name]).is_float() else pl.Float64() for name in roles.candidates]
        self.given_bands = [_as_scores_are_read(job.threshold or 0.0, kind) for kind in self._types]
        self.edges = [self._edges(rows, place) for place in range(len(roles.candidates))]

        counts = merge_counts(workers.map(partial(_count_levels, roles, self.edges), index.marked_batches(aside)))
        self._read = Predictions(counts, roles, job.request)
        self._counts = self._read.counts.with_columns(above=pl.lit(self.positive), below=pl.lit(self.negative))
        if roles.by is not None:
            ranked = ranked.with_columns(self._read.subgroups.names(ranked["by"]))
        self.rankings = cache(partial(ranking_rates, ranked, [f"score {place}" for place in range(len(self.edges))]))
        self._n_unlabelled = stream.n_rows - index.n_rows

    def _edges(self, rows: pl.DataFrame, place: int) -> Numbers:
        scores, is_positive, job = rows[f"score {place}"].to_numpy(), rows["is_positive"].to_numpy(), self._job
        edges = round_edges(scores, is_positive == (is_positive.mean() < 0.5), self._shape)
        if job.chooses_threshold and not job.sets_rows_aside:
            # The walk is over every real threshold, so the rows that judge it may also say where counts change.
            return np.unique(np.append(scores[~np.isnan(scores)], edges[-1]))
        return edges if job.threshold is None else np.union1d(edges, self.given_bands[place])

    def tie_warnings(self, place: int, threshold: Cutoffs | None) -> list[str]:
        """Of narrow floats that sit on a threshold, and would drop below it if they were cast to doubles."""
        ends = pl.Series(np.unique(() if threshold is None else threshold))
        return [
            f"Several rows have the very score {number_text(end)}, in a narrow float that is {number_text(cast)} as a "
            "double. The result counts them as reaching it, so compare in the scores' own type, or with that number."
            for end, cast in zip(ends, ends.cast(self._types[place]).cast(pl.Float64), strict=True)
            if cast < end and (self._ranked[f"score {place}"] == end).sum() > 1
        ]

    def _by_level(self, place: int, *, is_judged: bool) -> pl.DataFrame:
        return self._counts.filter(candidate=place, is_judged=int(is_judged)).drop("candidate", "is_judged")

    def _scores(self, place: int) -> ScoreTally:
        def rankings(by_subgroup: bool) -> Rates:
            return {key: rate for key, rate in self.rankings(by_subgroup).items() if key[0] == place}

        assert self._read.marking is not None
        by_level = self._by_level(place, is_judged=True)
        return ScoreTally(
            by_level, len(self.edges[place]), self._read.marking, self._n_unlabelled, rankings, self._counts
        )

    def candidate(self, place: int) -> Candidate:
        """Enter a column, with a path that the rows set aside have planned, if there are such."""
        own = Candidate(self._scores(place), equal_log_share(self.request.n_tried), name=self.roles.candidates[place])
        if not self._job.sets_rows_aside:
            return own
        aside = self._by_level(place, is_judged=False)
        known = {None, *aside.get_column("by", default=())}
        curve = Curve(aside, len(self.edges[place]), own.scores.marking).smoothed()
        questions = [each for each in self._walker.questions if each.subgroup in known]
        path = plan_path(curve, self._shape, questions, self._walker.objective, self._growth)
        return own._replace(steps=path.steps, weights=path.weights)

    @cached_property
    def _walker(self) -> Walker:
        return walker_for(self.request, self._scores(0))

    def trade_off(self, place: int, chosen: Step | None) -> TradeOff:
        """Recall against false alarms or precision or, for a band, the least error at each coverage."""
        request, scores, evidence = self.request, self._scores(place), self._scores(0).at([Step(0, 0)])
        has_precision = request.asks_for(METRICS["precision"].loss) or request.asks_for(METRICS["f1"].loss)
        names = (
            ("coverage", "error")
            if request.abstain
            else ("recall", "precision")
            if has_precision
            else ("fpr", "recall")
        )
        steps = np.vstack([all_steps(scores.n_edges, self._shape), [chosen or (0, 0)]])
        curve, axes = scores.curve, []
        for metric in map(METRICS.__getitem__, names):
            rates = curve.values(objective_quantity(Requirement(metric, None), request, evidence, self.positive), steps)
            axes.append((1 - rates if metric.is_complement else rates).clip(0, 1))
        points = np.column_stack(axes)
        line = points[:-1][~np.isnan(points[:-1]).any(axis=1)]
        if request.abstain:
            line = line[np.lexsort((line[:, 1], -line[:, 0]))]
            line = line[line[:, 1] <= np.minimum.accumulate(line[:, 1])]
        way = np.append(0, np.abs(np.diff(line, axis=0)).sum(axis=1).cumsum())
        kept: Positions = np.unique(np.searchsorted(way, np.linspace(0, way[-1], _POINTS_DRAWN)))[: len(line)]
        has_point = chosen is not None and not np.isnan(points[-1]).any()
        return TradeOff(
            metrics=names,
            points=tuple(map(tuple, line[kept].tolist())),
            chosen=tuple(points[-1].tolist()) if has_point else None,
        )


def _as_scores_are_read(threshold: Cutoffs, kind: pl.DataType) -> tuple[float, float]:
    """A band's two ends. Narrow floats are read as they print, so an end that is one of them must be read so too."""
    ends = pl.Series(np.resize(threshold, 2))
    narrow = ends.cast(kind)
    low, high = widened(narrow).zip_with(narrow.cast(pl.Float64) == ends, ends)
    return low, high


def _two_classes(labels: TrueLabels, given: str | None) -> tuple[str, str]:
    """The class that a high score stands for, and the other."""
    if len(labels.classes) > 2:
        raise InputError(
            f"--score is for two classes, and the true labels are {listed(labels.classes)}. Relabel the rows as one "
            "class and the rest, or give the predicted labels with --pred."
        )
    positive = labels.usual_positive if given is None else labels.find(given)
    if positive is None and len(labels.classes) == 1:
        raise InputError(
            f"Every true label is {listed(labels.classes)}. Add rows of the other class or, if a high score stands for "
            "this one, say so with --positive."
        )
    if positive is None:
        raise InputError(f"Which of {listed(labels.classes)} does a high score stand for? Say so with --positive.")
    return positive, next((label for label in labels.classes if label != positive), f"not {positive}")


def _scored_rows(roles: CheckRoles, positive_key: str, table: Table) -> pl.DataFrame:
    columns: dict[str, Any] = {
        f"score {place}": read_scores(table, name) for place, name in enumerate(roles.candidates)
    }
    columns["is_positive"] = as_keys(table.column(str(roles.truth)), roles.spelling or "merge") == positive_key
    return pl.DataFrame(columns | ({} if roles.by is None else {"by": as_words(table.column(roles.by))}))


def _keyed_rows(scored: Callable[[Table], pl.DataFrame], seed: int, batch: MarkedBatch) -> pl.DataFrame:
    table = batch.load()
    keys = position_keys(seed, batch.start + np.delete(np.arange(batch.n_labelled), batch.marked))
    return rows_to_rank([scored(table.take(batch.unmarked(table))).with_columns(key=pl.Series(keys))])


def _count_levels(roles: CheckRoles, edges: Sequence[Numbers], batch: MarkedBatch) -> pl.DataFrame:
    table = batch.load()
    table = table.take(batch.labelled_positions(table))
    keys = pl.DataFrame(named_keys(roles, table)).with_columns(
        is_judged=~np.isin(np.arange(table.n_rows), batch.marked)
    )
    parts = (
        keys.with_columns(levels_of(read_scores(table, name), edges[place]), candidate=place)
        .group_by(pl.all())
        .len("n")
        for place, name in enumerate(roles.candidates)
    )
    return in_words(pl.concat(parts))
