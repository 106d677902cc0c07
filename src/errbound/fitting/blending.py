"""Which models a blend adds up, and with what weights, from their scores on rows that they did not learn from."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast, get_args

import numpy as np
from scipy.special import log_softmax

from errbound.fitting import tuning
from errbound.fitting.trial import Trial
from errbound.models.blend import Blend, Member, member_scores
from errbound.models.families import BLENDED_FAMILIES, Model
from errbound.search.training import Training
from errbound.support.arrays import Codes, Numbers


class Recipe(NamedTuple):
    """The `rungs` of a trial, and their `weights`."""

    rungs: tuple[int, ...]
    weights: tuple[float, ...]

    def blend(self, models: Sequence[Model] | Mapping[int, Model], n_labels: int) -> Model:
        """Where there was nothing to learn, a search gives a constant, which then stands for the blend."""
        members = tuple(models[rung] for rung in self.rungs)
        constants = (each for each in members if not isinstance(each, get_args(Member)))
        return next(constants, Blend(n_labels, cast(tuple[Member, ...], members), self.weights))


def find_recipe(trial: Trial, training: Training, row_weights: Numbers) -> Recipe | None:
    """The best rung of each search, stacked by likelihood. None unless two of them earn a place."""
    # A label that some fold never learned has no score to speak of.
    is_known = np.all([training.label_counts(np.flatnonzero(fold.trained)) > 0 for fold in trial.folds], axis=0)
    most = tuning.MOST_STACKED // len(trial.folds)
    parts = [np.flatnonzero(fold.held_out & is_known[training.labels])[:most] for fold in trial.folds]
    positions, rows = np.concatenate(parts), [training.rows.take(part) for part in parts]
    if is_known.sum() < 2 or not len(positions):
        return None
    labels, weights = (is_known.cumsum() - 1)[training.labels[positions]].astype(np.int32), row_weights[positions]

    def scores_of(rung: int) -> Numbers:
        pairs = zip(trial.folds, rows, strict=True)
        found = [member_scores(cast(Member, fold.models[rung]), own, training.n_labels) for fold, own in pairs]
        scores: Numbers = np.concatenate(found)[:, is_known]
        scores -= scores.mean(axis=1, keepdims=True)
        return scores

    chosen: dict[int, Numbers] = {}
    for place, search in enumerate(trial.searches):
        rungs = [
            rung
            for rung in np.flatnonzero(trial.owners == place).tolist()[-tuning.RUNGS_FOR_BLEND :]
            if search.family in BLENDED_FAMILIES and all(f.models[rung].family == search.family for f in trial.folds)
        ]
        if ladder := {rung: scores_of(rung) for rung in rungs}:
            best = min(
                ladder, key=lambda rung: -weights @ log_softmax(ladder[rung], axis=1)[np.arange(len(labels)), labels]
            )
            chosen[best] = ladder[best]
    spreads = {rung: float(np.sqrt((scores**2).mean(axis=1)).mean()) for rung, scores in chosen.items()}
    rungs = [rung for rung in chosen if spreads[rung] > tuning.LEAST_SPREAD]
    while len(rungs) > 1:
        stacked = _stacked(np.array([chosen[rung] / spreads[rung] for rung in rungs]), labels, weights)
        if stacked.min() > tuning.LEAST_PART_OF_BLEND * stacked.sum():
            return Recipe(
                tuple(rungs),
                tuple(float(f"{each / spreads[rung]:.3g}") for rung, each in zip(rungs, stacked, strict=True)),
            )
        del rungs[int(stacked.argmin())]
    return None


def _stacked(scores: Numbers, labels: Codes, row_weights: Numbers) -> Numbers:
    """The likeliest weights of 0 or more, held gently towards each other. `scores` are by model, row and label."""
    # Imported here, because it is slow to load and only a blend needs it.
    from scipy.optimize import minimize

    own = np.arange(len(labels)), labels

    def loss_and_slope(weights: Numbers) -> tuple[float, Numbers]:
        logs, gaps = log_softmax(np.einsum("m,mrl->rl", weights, scores), axis=1), weights - weights.mean()
        excess = np.exp(logs)
        excess[own] -= 1
        loss = tuning.PULL_TO_EQUAL * gaps @ gaps + tuning.PULL_TO_ZERO * weights @ weights - row_weights @ logs[own]
        pulls = 2 * tuning.PULL_TO_EQUAL * gaps + 2 * tuning.PULL_TO_ZERO * weights
        return float(loss), np.einsum("mrl,rl->m", scores, excess * row_weights[:, None]) + pulls

    start = np.full(len(scores), 1 / len(scores))
    found: Numbers = minimize(loss_and_slope, start, jac=True, bounds=[(0, None)] * len(scores), tol=1e-5).x
    return found
