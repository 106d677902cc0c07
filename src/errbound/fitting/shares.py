"""Each rung's share of the weight: most for the simplest that validation cannot tell from the best."""

import math
from collections.abc import Sequence

import numpy as np

from errbound.fitting import tuning
from errbound.fitting.trial import Trial
from errbound.models.families import READABLE_FAMILIES, Model
from errbound.support.arrays import Mask, Numbers


def shares_of_rungs(
    trial: Trial | None, errors: Numbers, models: Sequence[Model], allowed: Mask, *, prefers_simple: bool
) -> Numbers:
    """Share the weight among the `allowed` rungs: the favourite, the likely best, and the likely best of each size."""
    sizes = np.array([model.size for model in models])
    is_readable = allowed & [model.family in READABLE_FAMILIES for model in models]
    is_blend = np.array([model.family == "blend" for model in models])
    charges = tuning.NATS_PER_LENGTH * np.log1p(np.minimum(sizes, tuning.LARGEST_SIZE_CHARGED))
    shares = _chances(trial, errors, charges - tuning.NATS_FOR_BLEND * is_blend, allowed)
    budgets = (is_readable & (sizes <= most) for most in (*tuning.FRONTIER_SIZES, math.inf))
    if on_frontier := [_chances(trial, errors, charges, among) for among in budgets if among.any()]:
        is_plain = prefers_simple and (trial is None or trial.readings is None)
        kept = tuning.FRONTIER_SHARE if is_plain else tuning.LESSER_FRONTIER_SHARE
        shares = (1 - kept) * shares + kept * np.mean(on_frontier, axis=0)
    if prefers_simple and trial is not None:
        own = tuning.FAVOURITE_SHARE if trial.readings is None else tuning.FAVOURITE_SHARE_FOR_SCORES
        shares *= 1 - own
        shares[_favourite(trial, errors, sizes, allowed)] += own
    return shares


def _favourite(trial: Trial, errors: Numbers, sizes: Numbers, allowed: Mask) -> int:
    """Find the rung whose size best repays what it trails the leader by, on the same rows.

    A gap counts in its own standard deviations. But on many rows any gap is sure, so a small share of the leader's
    loss never counts for much.
    """
    smooth = np.where(allowed, trial.smoothed(errors), np.inf)
    is_plain = trial.readings is None
    slight = (tuning.SLIGHT_GAP if is_plain else tuning.SLIGHT_GAP_IN_SCORES) * smooth.min()
    with np.errstate(all="ignore"):
        gaps = np.nan_to_num(1 / np.hypot(1 / trial.lags(smooth), slight / (smooth - smooth.min())), posinf=np.inf)
    n_errors = smooth.min() * trial.losses.shape[1] + 1
    plain_price = tuning.PRICE_OF_SIZE * n_errors / (n_errors + tuning.ERRORS_TO_HALVE_PRICE)
    price = plain_price if is_plain else tuning.PRICE_OF_SIZE_IN_SCORES
    return int(np.where(allowed, gaps + price * np.log(tuning.SIZE_AT_A_GLANCE + sizes), np.inf).argmin())


def _chances(trial: Trial | None, errors: Numbers, charges: Numbers, among: Mask) -> Numbers:
    """Give roughly the chance that each rung is the best of these, less its charge in nats."""
    log_promise = np.zeros(len(among))
    if trial is not None:
        lags = np.abs(trial.lags(np.where(among, trial.smoothed(errors), np.inf)))
        log_promise -= tuning.NATS_PER_LAG * lags + lags**2 + charges
        log_promise *= 1 if trial.readings is None else tuning.SHARPNESS_FOR_SCORES
    promise = np.exp(np.where(among, log_promise - log_promise[among].max(), -np.inf))
    chances: Numbers = promise / promise.sum()
    return chances
