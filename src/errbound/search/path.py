"""Sparse logistic models, by adding, dropping and swapping features while the price of a feature falls."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from errbound.search import tuning
from errbound.search.newton import best_move, fit_weights, weigh_offers
from errbound.search.scans import Singles
from errbound.search.shapes import Rates, Shapes, Steps
from errbound.search.shortlist import Feature, FeatureSearch, RowsInPlay, size_of
from errbound.support.arrays import Numbers
from errbound.tables.split import position_keys

# These keep odds, their ratios and their logs finite in single precision.
_MOST_LOG_ODDS = 40
_LEAST_ODDS = 1e-30


@dataclass(frozen=True)
class LogisticTotal:
    """Weights on features, the intercept first, with their covariance."""

    features: tuple[Feature, ...]
    weights: Numbers
    covariance: Numbers

    def drop_losses(self) -> Numbers:
        """What dropping each feature but the intercept would add to the loss."""
        losses: Numbers = (self.weights**2 / (2 * self.covariance.diagonal()))[1:]
        return losses

    def without(self, place: int) -> "LogisticTotal":
        """The total without a feature, for which the other weights make up as far as the curvature tells."""
        along, kept = self.covariance[place] / self.covariance[place, place], np.arange(len(self.features)) != place
        return LogisticTotal(
            self.features[:place] + self.features[place + 1 :],
            (self.weights - self.weights[place] * along)[kept],
            (self.covariance - np.outer(along, self.covariance[place]))[np.ix_(kept, kept)],
        )


@dataclass(frozen=True)
class Additive:
    """A total for each label or, with two labels, for the second alone."""

    totals: dict[int, LogisticTotal]
    loss: float


def additive_path(search: FeatureSearch, sizes: Sequence[int], *, ridge: float, least_price: float) -> list[Additive]:
    """For each of the rising `sizes`, the model of at most that size with the lowest loss that was met."""
    path = _Path(search, sizes, ridge)
    most = math.ceil(tuning.PATH_OVERGROWTH * sizes[-1]) + 1
    price = tuning.PATH_FIRST_PRICE * float(search.training.stakes.sum())
    fall = tuning.PRICE_FALL_OF_MANY if len(path.totals) >= tuning.MANY_LABELS else tuning.PATH_PRICE_FALL
    while path.size < most and price > least_price:
        price = max(least_price, fall * min(price, max(path.best_rates.values())))
        for label in path.totals:
            if path.best_rates[label] > price * fall and path.size < most:
                path.improve(label, price, most)
    path.shrink(int(sizes[-1] * tuning.PATH_SHRINKS_TO))
    return [path.best[size] for size in sizes]


class _Fit:
    """One label's total on the rows in play, while the other labels' totals stand still."""

    def __init__(
        self,
        features: tuple[Feature, ...],
        design: Singles,
        starts: tuple[Numbers, Numbers],
        loss: float,
        rows: Singles,
        ridge: float,
    ) -> None:
        weights, covariance, self.gradient, self.slopes, self.loss = fit_weights(design, *starts, loss, rows, ridge)
        self.total, self.design = LogisticTotal(features, weights, covariance), design


class _Path:
    def __init__(self, search: FeatureSearch, sizes: Sequence[int], ridge: float) -> None:
        training = search.training
        self._search, self._ridge, self._shapes = search, ridge, Shapes(search)
        self._all_rows, self._cost = RowsInPlay(search), cache(search.cost)
        self._row_weights = training.stakes.astype(np.float32)
        self._labels = training.labels
        self._odds = np.ones((training.n_labels, len(self._labels)), np.float32)
        self._own_places = self._labels.astype(np.intp) * len(self._labels) + training.everywhere()
        self._luck = (position_keys(0, training.everywhere()) / 2.0**64).astype(np.float32)
        self.size = 0
        self.best: dict[int, Additive] = {size: Additive({}, math.inf) for size in sizes}
        labels = range(training.n_labels) if training.n_labels > 2 else [training.n_labels - 1]
        shares = training.label_counts(training.everywhere()) * training.label_weights + tuning.LABEL_PSEUDOCOUNT
        self.totals: dict[int, LogisticTotal] = {}
        for label in labels:
            start = math.log(shares[label] / (shares.mean() if training.n_labels > 2 else shares[0]))
            self._set(label, LogisticTotal(((),), np.array([start]), np.array([[1 / shares[label]]])))
        self.best_rates = dict.fromkeys(labels, math.inf)
        self._remember(self._loss(self._odds.sum(axis=0)))

    def improve(self, label: int, price: float, most: int) -> None:
        """Change one label's total for as long as that lowers the loss plus the price of the features."""
        for _ in range(most):
            if self._improve_on_one_draw(label, price, most) < tuning.MOVES_PER_DRAW:
                return

    def _improve_on_one_draw(self, label: int, price: float, most: int) -> int:
        search, ridge = self._search, self._ridge
        rows, row_data, fit = self._draw(label, rivals := self._rivals(label))
        unseen_loss = self._loss(rivals + self._odds[label]) - self._data_loss(fit)
        # Features on which the forecast proved too hopeful at this price.
        refused: set[Feature] = set()
        n_moves, steps = 0, self._shapes.steps(fit.total.features, fit.total.weights)
        while n_moves < tuning.MOVES_PER_DRAW and self.size < most and len(refused) <= tuning.MAX_REFUSALS:
            total = fit.total
            offered = search.shortlist(label, total.features, rows, fit.slopes, ridge)
            offered = [each for each in offered if each not in refused]
            columns, costs, rates = rows.design(offered), self._costs(total.features), Rates(price, fit.loss)
            added, dropped, rate, hopeful = self._best_move(fit, costs, steps, offered, columns, rates)
            self.best_rates[label] = max(rate, price) if refused else rate
            if added < 0 and dropped == 0:
                break
            kept = [place for place in range(len(costs) + (added >= 0)) if place == 0 or place != dropped]
            widened = (*total.features, *offered[added : added + 1])
            features = [widened[place] for place in kept]
            parts = (fit.design[:dropped], fit.design[dropped + bool(dropped) :], columns[added : added + 1])
            design = np.concatenate(parts)
            starts = (hopeful[kept], np.append(total.weights, 0)[kept])
            moved = self._without_contrary(_Fit(tuple(features), design, starts, fit.loss, row_data, ridge), row_data)
            new_steps = self._shapes.steps(moved.total.features, moved.total.weights)
            extra_cost = self._whole_cost(moved.total, new_steps, rates) - self._whole_cost(total, steps, rates)
            if moved.loss + price * extra_cost < fit.loss - tuning.LEAST_IMPROVEMENT:
                fit, steps, n_moves = moved, new_steps, n_moves + 1
                self._adopt(label, moved.total)
                self._remember(unseen_loss + self._data_loss(fit))
            elif added < 0:
                break
            else:
                refused.add(offered[added])
        self._set(label, fit.total)
        return n_moves

    def _best_move(
        self, fit: _Fit, costs: Numbers, steps: Steps, offered: Sequence[Feature], columns: Singles, rates: Rates
    ) -> tuple[int, int, float, Numbers]:
        """The best move. A shape's cost is slow to work out and can only hurt, so only a winner is asked for it."""
        total, offered_costs, priced = fit.total, self._costs(offered), set[int]()
        offers = weigh_offers(fit.design, total.covariance, fit.gradient, fit.slopes, columns, self._ridge)
        while True:
            move = best_move(total.weights, total.covariance, fit.gradient, costs, offers, offered_costs, rates.price)
            if (added := move[0]) < 0 or added in priced:
                return move
            if not (extra := self._shapes.added_cost(offered[added], offers[added, -2], steps, rates)):
                return move
            offered_costs[added] += extra
            priced.add(added)

    def shrink(self, least: int) -> None:
        """Drop the features that earn least. What is left often beats the model of that size on the way up."""
        rates = {label: self._drop_rates(label) for label in self.totals}
        for size in sorted((size for size in self.best if size >= least), reverse=True):
            changed = set()
            while self.size > size:
                label = min(rates, key=lambda label: rates[label].min(initial=math.inf))
                self._adopt(label, self.totals[label].without(1 + int(rates[label].argmin())))
                rates[label] = self._drop_rates(label)
                changed.add(label)
            for label in sorted(changed):
                self._set(label, self.totals[label])
            # Twice, since the first refit draws its rows by weights that may be far out.
            for label in sorted(changed) * 2:
                self._set(label, self._draw(label, self._rivals(label))[2].total)
                rates[label] = self._drop_rates(label)
            self._remember(self._loss(self._odds.sum(axis=0)))

    def _drop_rates(self, label: int) -> Numbers:
        rates: Numbers = self.totals[label].drop_losses() / self._costs(self.totals[label].features[1:])
        return rates

    def _costs(self, features: Sequence[Feature]) -> Numbers:
        return np.fromiter(map(self._cost, features), np.float64, len(features))

    def _whole_cost(self, total: LogisticTotal, steps: Steps, rates: Rates) -> float:
        return sum(map(self._cost, total.features)) + self._shapes.cost(total.features, steps, rates)

    def _rivals(self, label: int) -> Singles:
        """The other labels' odds, added up."""
        rivals: Singles = self._odds[:label].sum(axis=0) + self._odds[label + 1 :].sum(axis=0) + np.float32(_LEAST_ODDS)
        return rivals

    def _draw(self, label: int, rivals: Singles) -> tuple[RowsInPlay, Singles, _Fit]:
        """Put in play the rows that this label's total finds hard and a sample of the rest, and refit it on them."""
        targets, own = self._labels == label, self._odds[label]
        row_data = np.array([targets, self._row_weights, np.log(rivals)], dtype=np.float32)
        rows, least_chance = self._all_rows, tuning.EASY_ROWS_IN_PLAY / len(targets)
        if least_chance < tuning.SHARE_NOT_WORTH_DRAWING:
            residuals = np.where(targets, rivals, own) / (rivals + own)
            least_chance = max(least_chance, tuning.LEAST_SHARE_IN_PLAY)
            chances = np.clip(residuals / np.float32(tuning.SMALL_RESIDUAL), least_chance, 1)
            positions = np.flatnonzero(self._luck < chances)
            row_data[1] /= chances
            rows, row_data = RowsInPlay(self._search, positions), row_data.take(positions, axis=1)
        total = self.totals[label]
        starts = (total.weights, total.weights)
        fit = _Fit(total.features, rows.design(total.features), starts, math.inf, row_data, self._ridge)
        fit = self._without_contrary(fit, row_data)
        if fit.total.features != total.features:
            self._set(label, fit.total)
        return rows, row_data, fit

    def _without_contrary(self, fit: _Fit, row_data: Singles) -> _Fit:
        """The fit without any weight that a refit turned against its column's direction, whose best is then 0."""
        while place := self._shapes.contrary(fit.total.features, fit.total.weights):
            features, weights = fit.total.features, np.delete(fit.total.weights, place)
            design = np.delete(fit.design, place, axis=0)
            fit = _Fit(
                features[:place] + features[place + 1 :], design, (weights, weights), math.inf, row_data, self._ridge
            )
        return fit

    def _adopt(self, label: int, total: LogisticTotal) -> None:
        before = self.totals[label].features if label in self.totals else ()
        self.size += sum(map(size_of, total.features)) - sum(map(size_of, before))
        self.totals[label] = total

    def _set(self, label: int, total: LogisticTotal) -> None:
        self._adopt(label, total)
        scores = total.weights.astype(np.float32) @ self._all_rows.design(total.features)
        self._odds[label] = np.exp(np.clip(scores, -_MOST_LOG_ODDS, _MOST_LOG_ODDS))

    def _loss(self, all_odds: Singles) -> float:
        return float((np.log(all_odds / self._odds.take(self._own_places)) * self._row_weights).sum(dtype=np.float64))

    def _data_loss(self, fit: _Fit) -> float:
        return float(fit.loss - 0.5 * self._ridge * (fit.total.weights[1:] ** 2).sum())

    def _remember(self, loss: float) -> None:
        model = Additive(dict(self.totals), loss)
        self.best.update({most: model for most, best in self.best.items() if self.size <= most and loss < best.loss})
