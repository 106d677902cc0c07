"""Turning a request into what the search can use: costs to train by, losses to validate by, and each model's path.

All of it comes from the proposal rows. It decides how good the result is, and never whether its guarantee holds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from errbound.claims.contrasts import Contrast
from errbound.claims.costs import COST_UNITS
from errbound.claims.metrics import COST, FALSE_ALARM, MISS
from errbound.claims.questions import find_positive, pose_questions, steering_quantity
from errbound.claims.rates import Part, Quantity
from errbound.claims.request import Request
from errbound.engine.batches import summed
from errbound.engine.candidates import Step
from errbound.engine.curve import Curve
from errbound.engine.marking import Marking
from errbound.engine.paths import Shape, StepPath, plan_path, round_edges
from errbound.engine.scores import levels_of
from errbound.engine.subgroups import Subgroups
from errbound.engine.tally import Tally
from errbound.engine.true_labels import TrueLabels, totals
from errbound.errors import InputError
from errbound.fitting import tuning
from errbound.fitting.proposal_rows import ParsedSample
from errbound.models.decision import Band, Cut, Decision, Margin, Ruler
from errbound.models.families import READABLE_FAMILIES, Model
from errbound.search.objective import PLAIN_ERROR, Objective
from errbound.search.training import Training
from errbound.support.arrays import Codes, Mask, Numbers, Positions
from errbound.tables.words import word_counts

# A row for each model and a column for each row of the table, with a last axis for its lead, its best label, and the
# share of the rows that tie with it.
Readings = NDArray[np.float32]
# A lead beyond any real one, and still finite in single precision.
_FAR = 1e30
_PLACES = 9


@dataclass(frozen=True)
class ModelPath:
    """A model's path, with the `ruler` whose edges its steps name. With no ruler, the model's own labels stand."""

    ruler: Ruler | None = None
    steps: Sequence[Step] = (Step(0, 0),)
    weights: Sequence[float] = (1.0,)

    def decision(self, step: Step, abstain: str | None) -> Decision | None:
        if self.ruler is None:
            return None
        (positive, edges), (low, high) = self.ruler, step
        if positive is None:
            return Margin(edges[high], str(abstain))
        return Cut(positive, edges[high], None if low == high else Band(edges[low], str(abstain)))


class SearchGuide:
    """The request, as these rows can pursue it. With a `shape`, such decisions are made of the models' scores.

    A cut or a band is about the `focus` label. If the rows lack a class that is named, the search is for plain error.
    """

    def __init__(self, request: Request, sample: ParsedSample) -> None:
        self._request, self._sample, n_labels = request, sample, len(sample.schema.labels)
        self.shape: Shape | None = None
        self.focus: int | None = None
        self.contrasts: list[Contrast] = []
        self.objective, self.wants_least_error = PLAIN_ERROR, request.wants_least_error
        self._counts = np.bincount(sample.labels, sample.weights, n_labels)
        if request.wants_least_error or n_labels < 2:
            return
        words = pl.Series(sample.schema.labels)
        self._rows = pl.DataFrame({"truth": words.gather(sample.labels), "n": sample.weights})
        if sample.by is not None:
            names = Subgroups("", word_counts(sample.by), sample.schema.spelling).names(sample.by)
            self._rows = self._rows.with_columns(by=names)
        labels = TrueLabels("", totals(self._rows.with_columns(n=1), "truth"), sample.schema.spelling, "class")
        try:
            self._marking = Marking(labels, request.costs and request.costs.among(labels.has), request.abstain)
            evidence = Tally(self._rows, (), self._marking, 0)
            positive = find_positive(request, evidence)
            self._questions = pose_questions(request, evidence, positive)
            self._quantity = steering_quantity(request, evidence, positive)
        except InputError:
            return
        asked = [self._quantity, *(question.quantity for question in self._questions)]
        named = {
            sample.schema.labels.index(label) for each in asked for _, label, *_ in each.parts if label is not None
        }
        if n_labels == 2:
            usual = int(self._counts.argmin()) if positive is None else sample.schema.labels.index(positive)
            self.focus = named.pop() if len(named) == 1 else usual
            self.shape = "cut" if request.abstain is None else "band"
        elif request.abstain is not None:
            self.shape = "margin"
        elif named and any(each.loss.about == "one class" for each in asked):
            self.shape, self.focus = "cut", min(named, key=lambda label: (self._counts[label], label))
        self.contrasts = [each for each in asked if isinstance(each, Contrast)]
        self.objective = self._training_costs(
            [each for each in asked if each.loss.needs_labels and not each.loss.contrast]
        )

    def rows_in(self, part: Part) -> Mask:
        """Find the rows of a subgroup that a rate counts, if no prediction has a say in that."""
        is_counted = self._marking.marks(self._rows["truth"], self._rows["truth"], part.loss, part.label)[0]
        return (is_counted & (self._rows["by"] == part.subgroup)).to_numpy()

    def outlook(self, model: Model, held: Readings | None, rows: Positions, n_judging: int) -> StepPath:
        """Forecast each step of the path that a model would get."""
        return self._path(*self.own_leads(model, held), rows, n_judging)[1]

    def _training_costs(self, asked: Sequence[Quantity]) -> Objective:
        """The user's costs or else, for each class whose rows matter by themselves, more as it is rarer."""
        labels, costs = self._sample.schema.labels, self._marking.costs
        if costs is not None and any(each.loss == COST for each in asked):
            return Objective(tuple(tuple(costs.units(truth, each) / COST_UNITS for each in labels) for truth in labels))
        weights = np.ones(len(labels))
        for loss, label, *_ in (part for each in asked for part in each.parts if part.label is not None):
            place = labels.index(str(label))
            power = 1.0 if loss.is_within_a_class else tuning.POWER_FOR_PRECISION
            weights[place] = max(weights[place], (self._counts.max() / self._counts[place]) ** power)
        is_unweighted = (weights == 1).all() or self._request.abstain is not None
        return (
            PLAIN_ERROR if is_unweighted else Objective(tuple(map(tuple, weights[:, None] * (1 - np.eye(len(labels))))))
        )

    def scored(self, model: Model, training: Training) -> Model:
        """The model with its scores, and any total that it has written for the focus."""
        if self.shape is None:
            return model
        model = training.scored(model)
        return model.facing(self.focus) if self.focus is not None and training.n_labels == 2 else model

    def read(self, model: Model, rows: Positions) -> Readings:
        """Read these rows by a model. A readable model's lead is given as its rank, which every fold shares."""
        if model.family not in READABLE_FAMILIES:
            return np.column_stack([*self._leads(model, rows), np.zeros(len(rows))]).astype(np.float32)
        leads, best = self._leads(model)
        rising = np.sort(leads)
        n_below, n_up_to = (np.searchsorted(rising, leads[rows], side=side) for side in ("left", "right"))
        # Ties count as a half, and a rank is never quite 0 or 1.
        ranks = (n_below + n_up_to + 1) / (2 * len(leads) + 2)
        return np.column_stack([ranks, best[rows], (n_up_to - n_below) / len(leads)]).astype(np.float32)

    def _leads(self, model: Model, rows: Positions | None = None) -> tuple[Numbers, Codes]:
        some = self._sample.rows if rows is None else self._sample.rows.take(rows)
        leads, best = Ruler(self.focus, ()).leads(model.scores(some, len(self._counts)))
        # Totals that are equal may differ in their last digits, and no cut should fall between those.
        leads = leads.clip(-_FAR, _FAR).round(_PLACES) if model.family == "linear" else leads
        return np.nan_to_num(leads, nan=-_FAR, posinf=_FAR, neginf=-_FAR).clip(-_FAR, _FAR), best

    def losses(self, held: Readings, rows: Positions, n_in_all: int) -> Numbers:
        """Each rung's loss on the `rows` that were held out, from its readings of them.

        It is a cost of mistakes, averaged over thresholds near the one at which the best rung would end, and so is far
        less noisy than the objective itself.
        """
        # Ties fall by the rows' order, which is random, as they would have to for a threshold to fall among them.
        ranks = (held[..., 0].argsort(axis=1, kind="stable").argsort(axis=1) + 0.5) / len(rows)
        hits = self._are_hits(held[..., 1], rows)
        merits = ranks * (hits - hits.mean(axis=1, keepdims=True)) + hits * (self.focus is None)
        leader = int((merits @ self._sample.weights[rows]).argmax())
        edges, path = self._path(ranks[leader], held[leader, :, 1], rows, n_in_all * tuning.USUAL_JUDGED)
        n_rare = max(1, min(hits[leader].sum(), (~hits[leader]).sum()))
        width = min(tuning.WIDEST_WINDOW, tuning.WINDOW_FACTOR / np.sqrt(n_rare))
        ends = [edges[place] for place in set(path.steps[path.likely_end]) - {-1} if 0 < edges[place] < 1]
        losses, normal = np.zeros(ranks.shape), ndtri(ranks)
        for end in ends or [0.5]:
            odds, flagged = _odds_against(ranks[leader], hits[leader], end), ndtr((normal - ndtri(end)) / width)
            # Where models differ in their hits, a hit that is lacking is as bad as one that is not flagged.
            n_lost = hits * (1 - flagged) + ~hits * (self.focus is None)
            losses += (odds * n_lost + flagged * ~hits) / np.sqrt(odds)
            if self._request.has_limits and self.shape == "cut":
                n_caught, aim = hits[leader][ranks[leader] >= end].sum(), self._request.objective.metric.loss
                if aim == FALSE_ALARM:
                    losses += _overshoots(ranks, held[..., 2], hits[leader], n_caught) / np.sqrt(odds)
                elif aim == MISS:
                    n_spared = (~hits[leader])[ranks[leader] < end].sum()
                    losses += _overshoots(-ranks, held[..., 2], ~hits[leader], n_spared) * np.sqrt(odds)
        return losses

    def _are_hits(self, best: NDArray[Any], rows: Any) -> Mask:
        """Where the label that a high lead gives would be right."""
        hits: Mask = self._sample.labels[rows] == (best if self.focus is None else np.full(best.shape, self.focus))
        return hits

    def plan(self, model: Model, held: Readings | None, rows: Positions, n_judging: int) -> ModelPath:
        """A model's path, from how the models of its rung read the `rows` that they had not learned from."""
        if self.shape is None:
            return ModelPath()
        leads, best = self.own_leads(model, held)
        edges, path = self._path(leads, best, rows, n_judging)
        used = sorted({place for step in path.steps for place in step} - {-1})
        places = {-1: -1} | {place: new for new, place in enumerate(used)}
        steps = [Step(places[low], places[high]) for low, high in path.steps]
        return ModelPath(Ruler(self.focus, tuple(edges[used].tolist())), steps, path.weights)

    def own_leads(self, model: Model, held: Readings | None) -> tuple[Numbers, Codes]:
        """Put the readings of a model's rung on its own scale. With none, read the rows that it learned from."""
        leads, best = (
            self._leads(model) if held is None else (held[:, 0].astype(np.float64), held[:, 1].astype(np.int32))
        )
        if held is not None and model.family in READABLE_FAMILIES:
            rising = np.sort(self._leads(model)[0])
            leads = rising[(held[:, 0] * len(rising)).astype(np.intp).clip(0, len(rising) - 1)]
        return leads, best

    def edges(self, leads: Numbers, best: NDArray[Any], rows: Positions) -> Numbers:
        """Find the round numbers at which these leads may be cut."""
        assert self.shape is not None
        is_hit = self._are_hits(best, rows)
        return round_edges(leads, is_hit == (is_hit.mean() < 0.5), self.shape)

    def forecast(self, held: Readings, rows: Positions, splits: Numbers, n_draws: int) -> Numbers:
        """The objective to expect of a rung with these readings, for each number of proposal draws. Lower is better.

        The scarce thing is rows of the rare class: to learn from on one side, and to judge by on the other.
        """
        is_of_focus = self.focus is not None and len(self._counts) > 2
        rare_share = (self._counts[self.focus] if is_of_focus else self._counts.min()) / self._counts.sum()
        path = self._path(held[:, 0].astype(np.float64), held[:, 1], rows, n_draws * tuning.USUAL_JUDGED)[1]
        if self._request.has_limits:
            boosts = np.sqrt((1 - splits / n_draws) / tuning.USUAL_JUDGED)
            ends = np.array([path.expected_objective(boost) for boost in boosts])
        else:
            ends = 1 + tuning.SLACK_OF_BOUND / np.sqrt(rare_share * (n_draws - splits))
        forecasts: Numbers = ends * (1 + tuning.RARE_ROWS_TO_LEARN / (rare_share * splits))
        return forecasts

    def _path(self, leads: Numbers, best: NDArray[Any], rows: Positions, n_judging: float) -> tuple[Numbers, StepPath]:
        assert self.shape is not None
        edges, words = self.edges(leads, best, rows), pl.Series(self._sample.schema.labels)
        below = words.gather(best.astype(np.intp))
        by_level = self._rows[rows].with_columns(
            levels_of(leads, edges), above=below if self.focus is None else pl.lit(words[self.focus]), below=below
        )
        curve = Curve(summed(by_level).sort(pl.all()), len(edges), self._marking).smoothed()
        growth = max(n_judging, 1) / self._sample.weights[rows].sum()
        daring = 0.0 if self._request.abstain is None else tuning.DARING
        return edges, plan_path(curve, self.shape, self._questions, self._quantity, growth, daring=daring)


def positions_of(folds: Sequence[Mask]) -> Positions:
    """The rows of each fold in turn."""
    return np.concatenate([np.flatnonzero(fold) for fold in folds])


def _overshoots(ranks: Numbers, ties: Readings, is_hit: Mask, n_wanted: int) -> Numbers:
    """For each model, the share of the rows that it flags in vain, as no threshold can fall among rows that tie.

    To catch about `n_wanted` hits it must take all the rows that tie with the last, of which half come after that one.
    """
    n_rows, n_hits = ranks.shape[1], int(is_hit.sum())
    spread = np.sqrt(n_wanted * (1 - n_wanted / max(1, n_hits)))
    wanted, shares = (n_wanted + spread * np.linspace(-1.5, 1.5, 7)).clip(0, n_hits), []
    for own, widths in zip((-ranks).argsort(axis=1), ties, strict=True):
        n_others = (~is_hit[own]).cumsum()
        places = np.searchsorted(is_hit[own].cumsum(), wanted).clip(max=n_rows - 1)
        ends = (places + widths[own[places]] * n_rows / 2).astype(np.intp).clip(max=n_rows - 1)
        shares.append((n_others[ends] - n_others[places]).mean() / n_rows)
    return np.array(shares)[:, None]


def _odds_against(ranks: Numbers, is_hit: Mask, rank: float) -> float:
    """About how many rows at this rank are no hit, for each that is."""
    nearness = np.exp(-(((ndtri(ranks) - ndtri(rank)) / tuning.ODDS_REACH) ** 2) / 2)
    return float((nearness @ ~is_hit + 0.5) / (nearness @ is_hit + 0.5))
