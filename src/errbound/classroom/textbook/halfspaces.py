"""A consistent half-space, or the proof that there is none. Doubles propose, and each proposal is checked exactly."""

from decimal import Context
from fractions import Fraction

import numpy as np
from flint import fmpz_mat
from scipy.optimize import linprog, minimize
from scipy.special import expit

from errbound.classes.halfspaces import Halfspaces, signed
from errbound.classes.members import Halfspace
from errbound.classes.points import as_points, between, dot, exact, in_integers
from errbound.classes.records import Impossible
from errbound.classroom.textbook.cuts import best_cut, tally
from errbound.classroom.textbook.predicting import predict_checked
from errbound.classroom.textbook.rows import Attempt, Doubles, Flags, Places
from errbound.support.arguments import checked_count

DEFAULT_MAX_ROUNDS = 100
# The integers in the exact simplex method grow with the number of columns.
MOST_EXACT_COLUMNS = 24


def _hulls_meet(points: Doubles, labels: Flags) -> bool:
    """Whether a dependence among the signed points has weights of one sign, which no half-space could survive."""
    if not len(points):
        return False
    vectors = signed([(*vector, 1) for vector in in_integers(as_points(points))[0]], tuple(labels.tolist()))
    basis, n_dependences = fmpz_mat(vectors).transpose().nullspace()
    return any(min(weights) >= 0 or max(weights) <= 0 for weights in basis.transpose().tolist()[:n_dependences])


def _exact_search(points: Doubles, labels: Flags, rows: Places, max_rounds: int) -> Halfspace | Impossible | None:
    """Separate some rows in integers, and add rows that the answer gets wrong. None if the rounds run out."""
    dim = points.shape[1]
    for _ in range(max_rounds):
        answer = Halfspaces(dim).consistent(points[rows], labels[rows].tolist())
        if isinstance(answer, Impossible):
            return answer
        assert isinstance(answer, Halfspace)
        if not len(wrong := np.flatnonzero(predict_checked(answer, points) != labels)):
            return answer
        rows = np.concatenate([rows, spread_over(wrong, 2 * dim + 2)])
    return None


def consistent_halfspace(points: Doubles, labels: Flags, max_rounds: int = DEFAULT_MAX_ROUNDS) -> Attempt[Halfspace]:
    """A consistent member of `Halfspaces`, or else the best cut along the direction of a logistic regression.

    Linear programs in doubles propose a half-space or a proof, and either is checked exactly. If the check fails, an
    exact search follows, on up to `MOST_EXACT_COLUMNS` columns. Each of the two stages gets `max_rounds` rounds.

    >>> consistent_halfspace(np.array([(0, 0), (1, 1e-16), (2, 0)]), np.arange(3) == 1).status
    'consistent'
    >>> consistent_halfspace(np.array([(0.0, 0), (1, 1), (0, 1), (1, 0)]), np.arange(4) > 1).status
    'none_exists'
    """
    max_rounds = checked_count(max_rounds, "max_rounds", least=1)
    if labels.all() or not labels.any():
        return Attempt(Halfspace((0,) * points.shape[1], 1 if labels[0] else -1))
    directions = Directions(points, labels)
    direction, rows = directions.widest(max_rounds)
    if direction is not None:
        halfspace, wrong = directions.halfspace(direction)
        if not len(wrong):
            return Attempt(halfspace)
    is_impossible = direction is None and _hulls_meet(points[rows], labels[rows])
    if not is_impossible and points.shape[1] <= MOST_EXACT_COLUMNS:
        answer = _exact_search(points, labels, np.union1d(rows, [0]), max_rounds)
        if isinstance(answer, Halfspace):
            return Attempt(answer)
        is_impossible = answer is not None
    halfspace, wrong = directions.halfspace(directions.logistic())
    return Attempt(halfspace, "none_exists" if is_impossible else "gave_up") if len(wrong) else Attempt(halfspace)


_LEAST_MARGIN = 1e-9
_RIDGE = 1e-3


def spread_over(places: Places, most: int) -> Places:
    return places[:: max(1, -(-len(places) // most))]


class Directions:
    """Searches on standardised columns, so that units and offsets do not matter. Both labels must occur."""

    def __init__(self, points: Doubles, labels: Flags) -> None:
        self._points, self._labels = points, labels
        self._exponents = np.frexp(abs(points).max(axis=0))[1]
        shrunk = np.ldexp(points, -self._exponents)
        self._centres = np.median(shrunk, axis=0)
        centred = shrunk - self._centres
        spreads = centred.std(axis=0)
        self._spreads = np.where(spreads > 0, spreads, 1.0)
        self._cells = centred / self._spreads
        self._signed = np.where(labels, 1.0, -1.0)[:, None] * np.column_stack([self._cells, np.ones(len(points))])

    def widest(self, max_rounds: int) -> tuple[Doubles | None, Places]:
        """A direction of nearly the widest margin, or None if there seems to be none, and the rows that limit it.

        Each round solves a linear program on some of the rows, and adds those that its answer serves worst.
        """
        dim = self._cells.shape[1]
        batch = max(50, 2 * dim)
        rows = np.concatenate([spread_over(np.flatnonzero(side), batch) for side in (self._labels, ~self._labels)])
        # The variables are the weights' positive parts, their negative parts, the bias and the margin.
        costs, norm = np.append(np.zeros(2 * dim + 1), -1), np.append(np.ones(2 * dim), [0, 0])
        limits = [(0, None)] * (2 * dim) + [(None, None)] * 2
        for _ in range(max_rounds):
            signed = self._signed[rows]
            shortfalls = np.column_stack([-signed[:, :-1], signed[:, :-1], -signed[:, -1], np.ones(len(rows))])
            ceilings = np.append(np.zeros(len(rows)), 1)
            solved = linprog(costs, np.vstack([shortfalls, norm]), ceilings, bounds=limits, method="highs-ds")
            if not solved.success:
                return None, rows[:0]
            limiting = rows[solved.ineqlin.marginals[:-1] < 0]
            direction, (bias, margin) = solved.x[:dim] - solved.x[dim:-2], solved.x[-2:]
            if margin < _LEAST_MARGIN:
                return None, limiting
            margins = self._signed @ np.append(direction, bias)
            margins[rows] = np.inf
            worst = margins.argsort(kind="stable")[:batch]
            if margins[worst[0]] > margin / 2:
                break
            rows = np.concatenate([rows, worst[margins[worst] < margin]])
        return direction, limiting

    def logistic(self) -> Doubles:
        """A direction that does well where no half-space is consistent."""

        def loss(weights: Doubles) -> tuple[float, Doubles]:
            margins = self._signed @ weights
            total = np.logaddexp(0, -margins).sum() + _RIDGE * weights @ weights / 2
            return total / len(margins), (_RIDGE * weights - expit(-margins) @ self._signed) / len(margins)

        start = np.zeros(self._signed.shape[1])
        direction: Doubles = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 200}).x[:-1]
        return direction

    def halfspace(self, direction: Doubles) -> tuple[Halfspace, Places]:
        """The half-space along a direction with the fewest errors and then the fewest digits, and its wrong rows."""
        options = []
        for digits in (3, 6, 17):
            halfspace = self._rounded(direction, digits)
            options.append((halfspace, np.flatnonzero(predict_checked(halfspace, self._points) != self._labels)))
            if not len(options[-1][1]):
                break
        return min(options, key=lambda option: len(option[1]))

    def _rounded(self, direction: Doubles, digits: int) -> Halfspace:
        powers = [Fraction(2) ** exponent for exponent in self._exponents.tolist()]
        units = [Fraction(spread) * power for spread, power in zip(self._spreads.tolist(), powers, strict=True)]
        leading = int(abs(direction).argmax())
        shares = direction / (abs(direction[leading]) or 1)
        shares[abs(shares) < 10.0**-digits] = 0
        ratios = (Fraction(share) * units[leading] / unit for share, unit in zip(shares.tolist(), units, strict=True))
        weights = tuple(exact(Fraction(Context(digits).divide(each.numerator, each.denominator))) for each in ratios)
        scores = self._cells @ [
            float(weight * unit / units[leading]) for weight, unit in zip(weights, units, strict=True)
        ]
        distinct, gains = tally(scores, self._labels)
        _, index, _ = best_cut(gains, (True,))
        if index in (0, len(distinct)):
            return Halfspace((0,) * len(weights), -1 if index else 1)
        offset = dot(weights, [Fraction(centre) * power for centre, power in zip(self._centres, powers, strict=True)])
        return Halfspace(
            weights, -between(*(offset + Fraction(distinct[i]) * units[leading] for i in (index - 1, index)))
        )
