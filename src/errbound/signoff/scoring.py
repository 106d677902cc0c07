"""A model's scores or confidences as labels: at the user's threshold, or at the best that provably passes."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from errbound.engine.batches import count_levels
from errbound.engine.candidates import Candidate, Step
from errbound.engine.certifying import certify
from errbound.engine.counting import Answers, count
from errbound.engine.curve import Curve
from errbound.engine.paths import Shape, plan_path, round_edges
from errbound.engine.scores import each_at, levels_of, rows_to_rank
from errbound.engine.subgroups import in_each_subgroup
from errbound.engine.true_labels import TrueLabels
from errbound.engine.walking import ScoreTally, Walker
from errbound.errors import InputError
from errbound.signoff.counting import CountedRows, named_keys, spaced_rows, spacing
from errbound.signoff.gates.readings import advised
from errbound.signoff.job import CheckJob, Cutoffs
from errbound.signoff.judging import at_equal_shares, judge
from errbound.signoff.predictions import Predictions, true_labels
from errbound.signoff.results import Check
from errbound.signoff.roles import CheckRoles
from errbound.signoff.saving import walk_of
from errbound.signoff.trade_offs import trade_off
from errbound.storage.provenance import Walk
from errbound.support.arrays import Numbers
from errbound.support.text import listed, number_text, percent, quoted
from errbound.support.workers import Workers
from errbound.tables.numbers import as_numbers, unparsed, widened
from errbound.tables.sample import LabelIndex, LabelRule, MarkedBatch, count_words, target_batches
from errbound.tables.seeds import seed_from
from errbound.tables.split import SPLIT_BY_VALUES, position_keys
from errbound.tables.stream import Stream
from errbound.tables.table import Table
from errbound.tables.word_keys import word_key
from errbound.tables.words import as_keys, as_words, check_plain
from errbound.theorems.selection import equal_log_share

# A path has few things to learn, so it takes a small share of the draws, and never needs many.
_SHARE_SET_ASIDE, _MOST_SET_ASIDE = 0.25, 50_000
# Under this AUC, the scores were probably meant for the other class.
_BACKWARD_AUC = 0.4


def read_scores(table: Table, name: str) -> Numbers:
    """Read a column of scores, with NaN for one that is missing or infinite."""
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


def _passed_on(roles: CheckRoles, least: float, abstain: str | None, table: Table) -> Table:
    """Put the label for a row that is not decided in place of each prediction with under the least confidence."""
    level, (name,) = levels_of(read_scores(table, str(roles.confidence)), np.array([least])), roles.candidates
    label = pl.when(level == 1).then(as_words(table.column(name))).when(level == 0).then(pl.lit(abstain))
    return replace(table, frame=table.frame.with_columns(label.alias(name)))


class Scored(NamedTuple):
    """A `result`, the counts and the `rows` that it rests on, what turns scores to labels, and the best one's walk."""

    result: Check
    predictions: Predictions
    rows: CountedRows
    label: Callable[[Table], Table]
    walk: Callable[[], Walk]


class Scores:
    """Columns of scores, after one pass that finds their `ranked` rows and the rows that are set aside.

    Where there are such rows, they alone fix the edges and the path. A second pass counts the scores by level.
    A confidence is such a score, and its row is positive if the prediction is right.
    """

    def __init__(self, stream: Stream, job: CheckJob, columns: Sequence[str], workers: Workers) -> None:
        assert job.roles is not None
        self._stream, self._job, self._roles, self._workers = stream, job, (roles := job.roles), workers
        words = list(workers.map(count_words, target_batches(stream, str(roles.truth))))
        labels = true_labels(roles, job.request, sum(words, Counter[str]()))
        self._columns = columns
        self._positive, self._negative = ("", "") if roles.confidence else _two_classes(labels, job.request.positive)
        rule = LabelRule(labels.column, labels.no_label, labels.spelling)
        self._index = index = LabelIndex.take(stream, words, rule, roles.group)
        seed = seed_from(SPLIT_BY_VALUES, index, [*columns, *roles.by_columns], job.seed)

        n_aside = min(round(_SHARE_SET_ASIDE * index.n_draws), _MOST_SET_ASIDE) if job.sets_rows_aside else 0
        if job.sets_rows_aside and not n_aside:
            raise InputError("It takes at least 3 rows, or groups, to choose a threshold and then test it. Add more.")
        self._aside, self._growth = index.leading_rows(seed, n_aside)[0], index.n_draws / max(1, n_aside) - 1
        split = partial(_split_rows, roles, columns, word_key(self._positive, labels.spelling), seed)
        aside: list[pl.DataFrame] = []

        def others() -> Iterator[pl.DataFrame]:
            for marked, unmarked in workers.map(split, index.marked_batches(self._aside)):
                aside.append(marked)
                yield unmarked

        self.ranked = rows_to_rank(others())
        self._planning = pl.concat(aside) if n_aside else self.ranked
        self._types = [kind if (kind := stream.schema[name]).is_float() else pl.Float64() for name in columns]
        self._shape: Shape = "cut" if job.request.abstain is None else "margin" if roles.confidence else "band"

    def check(self) -> Scored:
        """Judge each column at the user's threshold or at the best, and give all the rows' labels there."""
        job, roles, request, places = self._job, self._roles, self._job.request, range(len(self._types))
        given = [_as_scores_are_read(job.threshold or 0.0, kind) for kind in self._types]
        edges = [self._edges(place, given[place]) for place in places]
        read = partial(_read_levels, roles, dict(zip(self._columns, edges, strict=True)), spacing(self._stream))
        rows = CountedRows.of(count(self._index.marked_batches(self._aside), read, self._workers), self._stream)
        levels = Predictions(rows.counts.drop("judge", strict=False), replace(roles, judge=None), request, self.ranked)
        written, counts = self._with_sides(rows.counts), self._with_sides(levels.counts)
        assert levels.marking is not None
        by_level = [counts.filter(candidate=place, is_judged=1).drop("candidate", "is_judged") for place in places]
        scores = [
            ScoreTally(own, len(cuts), levels.marking, levels.n_unlabelled, ranking, levels.counts, name)
            for own, cuts, ranking, name in zip(by_level, edges, levels.rankings, roles.candidates, strict=True)
        ]
        steps = [Step(*np.searchsorted(edges[place], given[place]).tolist()) for place in places]
        steps, entered = [Step(-1, steps[0].high)] if roles.confidence else steps, None
        if job.chooses_threshold:
            walker = Walker.of(request, scores[0])
            entered = [self._candidate(walker, scores[place], counts.filter(candidate=place)) for place in places]
            outcome = certify(request, scores, entered)
            steps = [each.step for each in outcome.endings]
        bands = [(float(own[low]), float(own[high])) for own, (low, high) in zip(edges, steps, strict=True)]
        labelled = each_at([written.filter(candidate=place) for place in places], steps, request.abstain)
        predictions = Predictions(labelled, roles, request, self.ranked)
        thresholds = [job.threshold] * len(bands)
        if entered is None:
            outcome = at_equal_shares(request, predictions.tally)
        else:
            ends = zip(bands, outcome.endings, strict=True)
            thresholds = [(band if self._shape == "band" else band[1]) if end.passed else None for band, end in ends]
        result = self._with_thresholds(judge(job, predictions.tally, outcome), thresholds)
        best = roles.candidates.index(str(result.best))
        drawn = trade_off(
            request, scores[best], result.positive, self._shape, None if thresholds[best] is None else steps[best]
        )
        result = advised(
            replace(result, _trade_off=drawn), *_score_warnings(result), *self._ties(best, thresholds[best])
        )
        label: Callable[[Table], Table] = partial(_passed_on, roles, bands[0][1], request.abstain)
        if not roles.confidence:
            labels = (self._negative, request.abstain, self._positive)
            label = Labeller(dict(zip(roles.candidates, bands, strict=True)), labels)
        walk = partial(walk_of, outcome, best, *([] if entered is None else [(entered[best], scores[best])]))
        return Scored(result, predictions, rows, label, walk)

    def _with_sides(self, counts: pl.DataFrame) -> pl.DataFrame:
        """Add the labels that rows get above a threshold and below it."""
        if self._roles.confidence:
            return counts.with_columns(above="pred", below="pred").drop("pred")
        return counts.with_columns(above=pl.lit(self._positive), below=pl.lit(self._negative))

    def _edges(self, place: int, given: tuple[float, float]) -> Numbers:
        scores, is_positive = (self._planning[name].to_numpy() for name in (str(place), "is_positive"))
        edges = round_edges(scores, is_positive == (is_positive.mean() < 0.5), self._shape)
        if not self._job.chooses_threshold:
            return np.union1d(edges, given)
        # A walk over every real threshold lets the rows that judge it also say where counts change.
        return edges if self._job.sets_rows_aside else np.unique(np.append(scores[~np.isnan(scores)], edges[-1]))

    def _candidate(self, walker: Walker, scores: ScoreTally, counts: pl.DataFrame) -> Candidate:
        """Enter a column, with a path that the rows set aside have planned, if there are such."""
        log_share = equal_log_share(self._job.request.n_tried)
        if not self._job.sets_rows_aside:
            return Candidate(log_share, (), ())
        aside = counts.filter(is_judged=0).drop("candidate", "is_judged")
        known = {None, *(in_each_subgroup(aside)["by"] if "by" in aside else ())}
        curve = Curve(aside, scores.n_edges, scores.marking).smoothed()
        questions = [each for each in walker.questions if all(part.subgroup in known for part in each.quantity.parts)]
        path = plan_path(curve, self._shape, questions, walker.objective, self._growth)
        return Candidate(log_share, path.steps, path.weights)

    def _with_thresholds(self, result: Check, thresholds: Sequence[Cutoffs | None]) -> Check:
        """Add each model's threshold, and allow for the rows that a fresh test would set aside too."""
        step, growth = result.next_test, 1 + len(self._aside) / result.n_rows
        if step is not None and len(self._aside):
            sizes = (size and round(size * growth) for size in (step.n_rows, step.n_groups))
            step = replace(step, n_rows=next(sizes), n_groups=next(sizes))
        return replace(
            result,
            threshold=thresholds[self._roles.candidates.index(str(result.best))],
            candidates=tuple(
                replace(each, threshold=own) for each, own in zip(result.candidates, thresholds, strict=True)
            ),
            n_set_aside=len(self._aside),
            next_test=step,
        )

    def _ties(self, place: int, threshold: Cutoffs | None) -> list[str]:
        """Warn of narrow floats that sit on a threshold, and would drop below it if they were cast to doubles."""
        ends = pl.Series(np.unique(() if threshold is None else threshold))
        return [
            f"Several rows have the very score {number_text(end)}, in a narrow float that is {number_text(cast)} as a "
            "double. The result counts them as reaching it, so compare in the scores' own type, or with that number."
            for end, cast in zip(ends, ends.cast(self._types[place]).cast(pl.Float64), strict=True)
            if cast < end and (self.ranked[str(place)] == end).sum() > 1
        ]


def _score_warnings(result: Check) -> Iterator[str]:
    observed, positive = {each.metric: each.value for each in result.estimates}, quoted(str(result.positive))
    if observed.get("auc", 1) < _BACKWARD_AUC and not result.n_missing:
        yield (
            f"The AUC is about {observed['auc']:.2f}, so a high score mostly goes with the rows that are not "
            f"{positive}. If the scores are for the other class, name that with --positive."
        )
    elif (
        result.verdict == "pass"
        and not result.confidence
        and observed.get("recall", 2) + observed.get("specificity", 2) <= 1
    ):
        yield (
            f"This does no better than flagging rows at random: it flags {percent(observed['recall'])} of the rows "
            f"that are {positive}, and {percent(1 - observed['specificity'])} of the others."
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


def _split_rows(
    roles: CheckRoles, columns: Sequence[str], positive_key: str, seed: int, batch: MarkedBatch
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the scores of a batch's marked rows, and of those others that may be ranked."""
    table = batch.load()
    table = table.take(batch.labelled_positions(table))
    found: dict[str, Any] = {str(place): read_scores(table, name) for place, name in enumerate(columns)}
    spelling = roles.spelling or "merge"
    own = as_keys(table.column(roles.candidates[0]), spelling) if roles.confidence else positive_key
    found["is_positive"] = as_keys(table.column(str(roles.truth)), spelling).eq_missing(own)
    found["key"] = position_keys(seed, batch.start + np.arange(table.n_rows))
    rows = pl.DataFrame(found | ({"by": as_words(named_keys(roles, table)["by"])} if roles.by else {}))
    return rows[batch.marked], rows_to_rank([rows[np.delete(np.arange(table.n_rows), batch.marked)]])


def _read_levels(
    roles: CheckRoles, edges: Mapping[str, Numbers], stride: int, batch: MarkedBatch
) -> tuple[Answers, Table]:
    table = batch.load()
    is_judged = np.ones(table.n_rows, np.bool_)
    is_judged[batch.labelled_positions(table)[batch.marked]] = False
    keys = named_keys(roles, table) | {"is_judged": pl.Series(is_judged)}
    keys |= {"pred": table.column(roles.candidates[0])} if roles.confidence else {}
    levels = ({"level": levels_of(read_scores(table, name), own)} for name, own in edges.items())
    return Answers(keys, levels, count_levels), spaced_rows(table, batch.batch, stride)
