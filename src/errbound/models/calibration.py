"""Scores as probabilities. They are estimates: no guarantee rests on them."""

from typing import Self

import numpy as np
from msgspec import Struct

from errbound.support.arrays import Codes, Numbers

# Beyond this a chance is 0 or 1 for every purpose, and sums of such log odds stay finite.
_MOST_LOG_ODDS = 1e6
# By how much a label's log odds lead, at most, where they lead only because the model predicts it.
_NARROW_LEAD = 1e-3
# The offsets are drawn to 0 as if by this many rows, and the slope is kept finite by a row's worth of doubt.
_RIDGE, _DOUBT = 0.25, 1.0
_NEWTON_STEPS, _HALVINGS, _LEAST_SLOPE, _DIGITS = 30, 20, 0.02, 6


class Calibration(Struct, frozen=True, forbid_unknown_fields=True):
    """A map to log probabilities: `slope` times a model's log odds, plus the `offsets`, but for a constant."""

    slope: float
    offsets: tuple[float, ...]

    @classmethod
    def fitted(cls, log_odds: Numbers, labels: Codes, weights: Numbers) -> Self:
        """Fit one by logistic regression, on labels that are moved a little towards an even guess."""
        n_labels, total = log_odds.shape[1], weights.sum()
        inputs = _centred(log_odds)
        inputs /= (scale := float(np.sqrt((inputs**2).mean())) or 1.0)
        targets = (np.eye(n_labels)[labels] * total + _DOUBT / n_labels) / (total + _DOUBT)

        def loss(found: Numbers) -> float:
            fit = -(targets * log_shares(found[0] * inputs + found[1:])).sum(axis=1) @ weights
            return float(fit + _RIDGE * (found[1:] @ found[1:] + found[0] ** 2 / total) / 2)

        found, ridge = np.append(1.0, np.zeros(n_labels)), _RIDGE * np.append(1 / total, np.ones(n_labels))
        for _ in range(_NEWTON_STEPS):
            chances = np.exp(log_shares(found[0] * inputs + found[1:]))
            residuals, held = (chances - targets) * weights[:, None], chances * weights[:, None]
            spread = inputs - (chances * inputs).sum(axis=1, keepdims=True)
            mixed = (held * spread).sum(axis=0)
            curvature = np.block(
                [[(held * spread**2).sum(), mixed], [mixed[:, None], np.diag(held.sum(axis=0)) - held.T @ chances]]
            )
            gradient = np.append((residuals * inputs).sum(), residuals.sum(axis=0)) + ridge * found
            step, before = np.linalg.solve(curvature + np.diag(ridge), gradient), loss(found)
            trials = (found - step / 2**halving for halving in range(_HALVINGS))
            found = next((each for each in trials if each[0] >= _LEAST_SLOPE and loss(each) <= before), found)
            if before - loss(found) < 1e-6:
                break
        return cls(float(f"{found[0] / scale:.{_DIGITS}g}"), tuple(found[1:].round(_DIGITS).tolist()))

    def after(self, first: "Calibration") -> "Calibration":
        """One calibration that does the work of `first` and then this."""
        offsets = self.slope * np.array(first.offsets) + self.offsets
        return Calibration(float(f"{self.slope * first.slope:.{_DIGITS}g}"), tuple(offsets.round(_DIGITS).tolist()))

    def log_odds(self, own: Numbers, predicted: Codes | None = None) -> Numbers:
        """A model's log odds, calibrated. Where its `predicted` label would trail, that gets a narrow lead."""
        calibrated: Numbers = self.slope * _centred(own) + self.offsets
        if predicted is not None and len(self.offsets) > 1:
            is_own = predicted[:, None] == np.arange(len(self.offsets))
            rival = np.where(is_own, -np.inf, calibrated).max(axis=1)
            lead = calibrated[is_own] - rival
            # Rising with the lead, so that the rows keep their order.
            narrow = _NARROW_LEAD / (1 + np.maximum(_NARROW_LEAD - lead, 0))
            calibrated[is_own] = rival + np.maximum(lead, narrow)
        return calibrated


def log_shares(log_odds: Numbers) -> Numbers:
    """Log probabilities."""
    below_top = log_odds - log_odds.max(axis=1, keepdims=True)
    logs: Numbers = below_top - np.log(np.exp(below_top).sum(axis=1, keepdims=True))
    return logs


def _centred(log_odds: Numbers) -> Numbers:
    """Log odds less each row's mean. An unseen label's is first raised to near the rest, or it would swamp them."""
    finite = np.nan_to_num(log_odds).clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)
    is_real = finite > -_MOST_LOG_ODDS
    lowest = np.where(is_real, finite, np.inf).min(axis=1, keepdims=True, initial=_MOST_LOG_ODDS)
    finite = np.where(is_real, finite, lowest - 1)
    centred: Numbers = finite - finite.mean(axis=1, keepdims=True)
    return centred
