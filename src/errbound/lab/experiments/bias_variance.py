"""`bias-variance`: small models, fitted by least squares to a few points of sin(pi x), for x uniform on [-1, 1]."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from errbound.errors import InputError
from errbound.lab.trials import Estimate, Experiment, Generator, Trials, mean
from errbound.support.arguments import checked_count
from errbound.support.arrays import Numbers
from errbound.support.text import quoted

_N_FITS_KEPT = 60
_N_NODES = 40
_MOST_POINTS = 20_000_000


class Shape(NamedTuple):
    """A multiple of x to this `power`, if that is not 0, and perhaps an intercept. A fit is those two numbers."""

    power: int
    has_intercept: bool

    def n_moments(self, n_rows: int) -> float:
        """The number below which p must be for a fit's p-th moment to be finite.

        The multiple of x^2 grows as 1 over the distance from where it cannot be told: where every x is 0 or, with an
        intercept, where every |x| is the same. The other fits are bounded, as the slope of the sine is.
        """
        return n_rows - self.has_intercept if self.power == 2 else math.inf

    def fitted(self, x: Numbers) -> Numbers:
        """Fit by least squares to each sample, which is a column of `x`."""
        terms, heights = x**self.power, np.sin(np.pi * x)
        middle, level = (each.mean(axis=0) * self.has_intercept for each in (terms, heights))
        if not self.power:
            return np.array([level, np.zeros_like(level)])
        multiple = ((terms - middle) * (heights - level)).sum(axis=0) / ((terms - middle) ** 2).sum(axis=0)
        return np.array([level - multiple * middle, multiple])

    def product(self, first: Numbers, second: Numbers) -> Numbers:
        """The mean over x of the product of two fits."""
        crossed = (first[0] * second[1] + first[1] * second[0]) * (1 - self.power % 2) / (self.power + 1)
        found: Numbers = first[0] * second[0] + crossed + first[1] * second[1] / (2 * self.power + 1)
        return found

    def with_sine(self, fits: Numbers) -> Numbers:
        """The mean over x of a fit times sin(pi x)."""
        found: Numbers = fits[1] * (self.power == 1) / math.pi
        return found

    def loss(self, fits: Numbers) -> Numbers:
        return self.product(fits, fits) - 2 * self.with_sine(fits) + 0.5


SHAPES = {
    "constant": Shape(0, True),
    "line": Shape(1, True),
    "ax": Shape(1, False),
    "ax^2": Shape(2, False),
    "ax^2 + b": Shape(2, True),
}
_NAMES = {name.replace(" ", ""): name for name in SHAPES} | {"b": "constant", "ax+b": "line"}


@dataclass(frozen=True, kw_only=True)
class Fits:
    """Exact values, and simulated ones. `average` and each of `examples` is an intercept and a multiple of x or x^2.

    An exact value is infinite if it is so, and None if it does not exist or is not worked out: `note` says which. There
    is a simulated value only if the variance is finite.
    """

    model: str
    bias: float | None
    variance: float | None
    expected_loss: float | None
    simulated_bias: Estimate | None
    simulated_variance: Estimate | None
    simulated_loss: Estimate | None
    average: tuple[float, float] | None
    examples: tuple[tuple[float, float], ...]
    note: str | None = None


@dataclass(frozen=True, kw_only=True)
class SineFits(Experiment):
    """The models' fits. `bias` is the squared bias, so that bias + variance is the expected squared error."""

    n_rows: int = 2
    table: tuple[Fits, ...]


def bias_variance(
    *,
    models: str | Iterable[str] = ("constant", "line"),
    n_rows: int = 2,
    n_trials: int = 10_000,
    random_state: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> SineFits:
    """Show that a richer model can lose: fit small models to a few random points of sin(pi x).

    From two points a line has less bias than a constant, and so much more variance that it loses. For an estimator of
    your own, use `errbound.bias_variance`.

    Parameters
    ----------
    models : str or list of str, default=("constant", "line")
        Any of "constant", "line", "ax", "ax^2" and "ax^2 + b".
    n_rows : int, default=2
        How many points each is fitted to, at least 2.
    n_trials : int, default=10000
        How many times to repeat the experiment, at least 2.
    random_state : int, default=0
        The seed, which fixes the result.
    n_jobs : int or None, default=None
        Processes that run the trials: None for one, -1 for every core. The result does not depend on it.
    scheduler : str or None, default=None
        The address of a Dask scheduler to run the trials on, in place of `n_jobs`.

    Returns
    -------
    SineFits
        `table` has a row for each `model`, with its exact squared `bias`, `variance` and `expected_loss`, and simulated
        values of each. Where one is infinite or does not exist, its `note` says so.

    Examples
    --------
    >>> from errbound.lab import bias_variance
    >>> [(row.model, round(row.bias, 2), round(row.variance, 2)) for row in bias_variance(n_trials=10).table]
    [('constant', 0.5, 0.25), ('line', 0.21, 1.68)]
    """
    names, trials = _names(models), Trials(n_trials, random_state, n_jobs, scheduler)
    n = checked_count(n_rows, "n_rows", least=2)
    if n * trials.n_trials > _MOST_POINTS:
        raise InputError(
            f"That draws over {_MOST_POINTS:,} points, which is the limit. Lower n_rows=... or n_trials=..."
        )
    drawn = np.array(trials.run(partial(_points, n))).T
    table = tuple(_fits(name, SHAPES[name].fitted(drawn), n) for name in names)
    return SineFits(experiment="bias-variance", **trials.record, n_rows=n, table=table)


def _names(models: str | Iterable[str]) -> list[str]:
    names = []
    for written in models.split(",") if isinstance(models, str) else map(str, models):
        key = "".join(written.lower().split()).replace("**", "^").replace("\u00b2", "^2").replace("*", "")
        if key not in _NAMES:
            raise InputError(f"There is no model {quoted(written)}. Choose from {', '.join(SHAPES)}.")
        names.append(_NAMES[key])
    if not names:
        raise InputError(f"Name at least one model, from {', '.join(SHAPES)}.")
    return list(dict.fromkeys(names))


def _points(n_rows: int, generator: Generator) -> Numbers:
    return generator.uniform(-1, 1, n_rows)


def _fits(name: str, fits: Numbers, n_rows: int) -> Fits:
    shape, n_moments = SHAPES[name], SHAPES[name].n_moments(n_rows)
    average, variance = _exactly(shape, n_rows)
    bias = None if average is None else float(shape.loss(average))
    simulated = _simulated(shape, fits) if n_moments > 2 else (None, None, None)
    note = None if variance is not None else "its variance is only simulated" if bias else "it is only simulated"
    if n_moments <= 1:
        note = "it has no mean, and so no bias or variance: where two points have nearly the same |x|, a is huge"
    elif n_moments <= 2:
        where = "all have nearly the same |x|" if shape.has_intercept else "are all near 0"
        note = f"its variance is infinite, and no simulation would settle: where the points {where}, a is huge"
    elif n_moments <= 4:
        note = "it is so heavy in the tails that the simulated variance is often too low, and its interval too"
    return Fits(
        model=name,
        bias=bias,
        variance=variance,
        expected_loss=math.inf if n_moments <= 2 else None if bias is None or variance is None else bias + variance,
        simulated_bias=simulated[0],
        simulated_variance=simulated[1],
        simulated_loss=simulated[2],
        average=None if average is None else (float(average[0]), float(average[1])),
        examples=tuple((intercept, multiple) for intercept, multiple in fits.T[:_N_FITS_KEPT].tolist()),
        note=note,
    )


def _simulated(shape: Shape, fits: Numbers) -> tuple[Estimate, Estimate, Estimate]:
    observed = fits.mean(axis=1, keepdims=True)
    deviations, bias = fits - observed, float(shape.loss(observed)[0])
    squares = shape.product(deviations, deviations)
    # To first order, the squared bias moves with the mean fit as this does. The mean fit's own scatter adds a term of
    # the second order, which is all there is where the first vanishes.
    sway = 2 * shape.product(observed, deviations) - 2 * shape.with_sine(deviations)
    reach = mean(sway).upper + 4 * float(squares.mean()) / len(sway)
    return Estimate(bias, bias - reach, bias + reach), mean(squares), mean(shape.loss(fits))


def _exactly(shape: Shape, n_rows: int) -> tuple[Numbers | None, float | None]:
    """The average fit and the variance. An even model's average is 0, since x is as likely as -x."""
    if (n_moments := shape.n_moments(n_rows)) <= 2:
        return (np.zeros(2), math.inf) if n_moments > 1 else (None, None)
    if not shape.power:
        return np.zeros(2), 0.5 / n_rows
    if not shape.has_intercept:
        first, second = _moments_of_multiple(shape.power, n_rows)
        return np.array([0.0, first]), (second - first**2) / (2 * shape.power + 1)
    if n_rows > 2:
        return np.zeros(2) if shape.power == 2 else None, None
    # The integrands are smooth, so Gauss-Legendre quadrature is exact to rounding. Two orders keep the points apart.
    (one, its_weights), (other, other_weights) = map(np.polynomial.legendre.leggauss, (_N_NODES, _N_NODES + 1))
    everywhere = shape.fitted(np.array(np.meshgrid(one, other)).reshape(2, -1))
    weights = np.outer(other_weights, its_weights).ravel() / 4
    average = (everywhere * weights).sum(axis=1, keepdims=True)
    return average[:, 0], float(shape.product(everywhere - average, everywhere - average) @ weights)


def _moments_of_multiple(power: int, n: int) -> tuple[float, float]:
    """The mean and the mean square of a = N / S, for N the sum of x^power sin(pi x), and S that of x^(2 power).

    1 / S is the integral of exp(-t S) over t, and 1 / S^2 that of t exp(-t S). Under those, the points are independent.
    """
    nodes, node_weights = np.polynomial.legendre.leggauss(_N_NODES // 2)
    # Halving stretches of (0, 1], since a large t sees only the points near 0.
    widths = 2.0 ** -np.arange(1, 60)[:, None]
    x, weights = (widths * (3 + nodes) / 2).ravel(), (widths * node_weights / 2).ravel()
    t = np.exp(np.arange(-50, 120, step := 0.25))
    fading, terms = np.exp(-t[:, None] * x ** (2 * power)) * weights, x**power * np.sin(np.pi * x)
    plain, once, twice = fading.sum(axis=1), fading @ terms * (power % 2), fading @ terms**2
    first = n * once * plain ** (n - 1)
    second = n * twice * plain ** (n - 1) + n * (n - 1) * once**2 * plain ** (n - 2)
    return float(first @ t * step), float(second @ t**2 * step)
