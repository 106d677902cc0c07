"""The list prior: candidates trained on the proposal rows, weighted by how they validate within those rows.

Rows are asked for in stages. Each stage tries the searches out, drops the hopeless ones, and forecasts whether more
rows would lower the bound. A row that was never asked for is a judging row.
"""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from errbound.claims.request import Request
from errbound.errors import InputError
from errbound.fitting import tuning
from errbound.fitting.job import FitJob
from errbound.fitting.priors import WeightedModel, log_down
from errbound.fitting.proposal_rows import ParsedSample, ProposalRows
from errbound.fitting.search_guide import ModelPath, SearchGuide
from errbound.fitting.searches import Search, listed_searches
from errbound.fitting.shares import shares_of_rungs
from errbound.fitting.trial import Trial, error_rates
from errbound.fitting.validation import Validator
from errbound.models.calibration import Calibration
from errbound.models.families import LARGE_FAMILIES, READABLE_FAMILIES, Model
from errbound.storage.provenance import SavedWeights, Settings
from errbound.support.arrays import Codes, Numbers, Positions
from errbound.support.progress import Progress

# Keeps the weights' sum below 1 in exact arithmetic.
_ROUNDING = 1e-9


class Validated(NamedTuple):
    """Some proposal `rows`, each with its `lead` if there is a decision to make, and its `best` label."""

    rows: Positions
    leads: Numbers | None
    best: Codes


class ListPrior:
    """A weight for each of a list of models, which sum to less than 1."""

    def __init__(self, rows: ProposalRows, job: FitJob, request: Request, progress: Progress) -> None:
        self._validator, searches, trial = _validate_in_stages(rows, job, request, progress)
        self.proposal = self._validator.sample
        if trial is not None and self._validator.evening is not None:
            weighted, self._trial = _evened(self._validator, trial, job.settings, rows.n_draws - rows.n_seen)
        else:
            models, self._trial = _trained(self._validator, searches, trial, job.settings)
            weighted = _weighted(self._validator, models, self._trial, job.settings, request)
        self._rungs, self._weights = [rung for rung, *_ in weighted], tuple(weight for _, _, weight, _ in weighted)
        self.weighted = [
            WeightedModel(
                self.proposal.completed(model),
                log_down(math.log(weight)),
                error,
                self._plan(model, rung, rows.n_draws - rows.n_seen),
            )
            for rung, model, weight, error in weighted
        ]

    def _plan(self, model: Model, rung: int, n_judging: int) -> ModelPath:
        guide, trial = self._validator.guide, self._trial
        if trial is None or trial.readings is None:
            return guide.plan(model, None, self._validator.training.everywhere(), n_judging)
        return guide.plan(model, trial.readings[rung], trial.rows, n_judging)

    def validated(self, place: int) -> Validated:
        """Say how the models of a candidate's rung read the rows that they had not learned from."""
        model, guide, trial, rung = self.weighted[place].model, self._validator.guide, self._trial, self._rungs[place]
        rows = self._validator.training.everywhere() if trial is None else trial.rows
        if guide.shape is not None:
            held = None if trial is None or trial.readings is None else trial.readings[rung]
            return Validated(rows, *guide.own_leads(model, held))
        parts = (
            [(model, rows)]
            if trial is None
            else [(each.models[rung], np.flatnonzero(each.held_out)) for each in trial.folds]
        )
        return Validated(
            rows, None, np.concatenate([own.predict(self.proposal.rows.take(held)) for own, held in parts])
        )

    @property
    def guide(self) -> SearchGuide:
        return self._validator.guide

    def candidates(self, seen: ParsedSample) -> list[WeightedModel]:
        return self.weighted

    def with_scores(self, chosen: int) -> tuple[Model, Calibration]:
        (model, *_, plan), training = self.weighted[chosen], self._validator.training
        # A decision is made of the scores, so where there is one they are in place already, and must not change.
        model = model if plan.ruler else training.scored(model)
        return model, self._validator.calibration(model, self._trial, self._rungs[chosen])

    def saved(self, chosen: int) -> SavedWeights:
        return SavedWeights(weights=self._weights)


def _validate_in_stages(
    rows: ProposalRows, job: FitJob, request: Request, progress: Progress
) -> tuple[Validator, Sequence[Search], Trial | None]:
    """All the proposal rows, the searches that are worth training on them, and how those validated."""
    n = rows.n_draws

    def first(n_draws: int) -> Validator:
        return Validator(rows.first(n_draws), n, job, request, progress)

    # A user's estimator may be slow, and may refuse a small sample. A gap has no learning curve to forecast by.
    if n < tuning.FEWEST_TO_FORECAST or job.estimators or request.has_contrasts:
        validator = first(
            rows.most
            if rows.is_fixed
            else round((tuning.SHARE_FOR_GAPS if request.has_contrasts else tuning.USUAL_SHARE) * n)
        )
        searches = listed_searches(job, validator.sample.schema.target, has_decision=not request.wants_least_error)
        if validator.evening is not None and any(each.family == "linear" for each in searches):
            # A gap must be met closely, and only these rank rows finely enough for a threshold to do that.
            searches = [each for each in searches if each.family == "linear" or not each.is_readable]
        has_choice = len(searches) > 1 or not job.estimators or not request.wants_least_error
        is_tried = validator.n_draws > 1 and (has_choice or job.is_exploring)
        return validator, searches, validator.try_out(searches) if is_tried else None

    # Only the scout and the number of rows shape the last stage. So a run that is given as many gets the same models.
    validator = scout = first(min(round(tuning.FIRST_SHARE * n), tuning.MOST_FIRST_DRAWS))
    trial = scout.scout(listed_searches(job, scout.sample.schema.target, has_decision=not request.wants_least_error))
    wanted = rows.most if rows.is_fixed else min(rows.most, _wanted_draws(trial, scout, job.delta))
    is_sure, scouted = _is_sure(trial, request), trial.of(_worth_more_rows(trial, scout, request))
    is_last = is_sure or rows.is_fixed
    while True:
        validator = first(wanted if is_last else min(wanted, validator.n_draws + round(tuning.STEP_SHARE * n)))
        can_carry_over = (
            request.wants_least_error and scout.is_large and all(each.is_readable for each in scouted.searches)
        )
        if is_sure and can_carry_over and (carried := validator.carry_over(scouted, scout)):
            return validator, carried.searches, carried
        trial = validator.try_out(scouted.searches)
        if not is_last:
            wanted = min(rows.most, _wanted_draws(trial, validator, job.delta))
        if is_last or wanted < tuning.LEAST_GROWTH * validator.n_draws:
            return validator, trial.searches, trial
        is_last = _is_sure(trial, request)


def _is_sure(trial: Trial, request: Request) -> bool:
    """Say whether a trial's forecast of the best split can be acted on at once."""
    return not request.wants_least_error or bool(trial.errors.min() * trial.losses.shape[1] >= tuning.ENOUGH_ERRORS)


def _wanted_draws(trial: Trial, validator: Validator, delta: float) -> int:
    n_seen, n_draws = validator.n_draws, validator.n_in_all
    if validator.guide.wants_least_error:
        return _best_split(trial, n_seen, n_draws, delta)
    if trial.readings is None:
        return round(tuning.USUAL_SHARE * n_draws)
    splits = np.linspace(max(n_seen, tuning.LEAST_SHARE * n_draws), tuning.MOST_SHARE * n_draws, tuning.N_SPLITS_TRIED)
    forecasts = validator.guide.forecast(trial.readings[trial.errors.argmin()], trial.rows, splits, n_draws)
    return round(float(splits[forecasts.argmin()]))


def _best_split(trial: Trial, n_seen: int, n_draws: int, delta: float) -> int:
    """Forecast how many proposal draws give the lowest bound.

    The best rungs' error falls as a power of t, towards a floor between their training and validation errors.
    """
    leaders = np.argsort(trial.errors, kind="stable")[: tuning.N_LEADING_RUNGS]
    error = max(float(trial.errors[leaders[: tuning.N_BEST_RUNGS]].mean()), tuning.LEAST_ERRORS / trial.losses.shape[1])
    lasting_share = tuning.MOST_LASTING * min(1.0, float(np.median(trial.training_errors[leaders])) / error) ** 0.5
    splits = np.linspace(n_seen, max(n_seen, tuning.MOST_SHARE * n_draws), tuning.N_SPLITS_TRIED)
    fading = (trial.n_trained / splits) ** (tuning.FADING_POWER - tuning.FADING_SLOWDOWN * lasting_share)
    errors = error * (lasting_share + (1 - lasting_share) * fading)
    budget = (tuning.NATS_OF_PRIOR - np.log(delta)) / (n_draws - splits)
    # Close to the exact binomial bound, both with no errors and with many.
    bounds = errors + budget / 2 + np.sqrt(budget**2 / 4 + tuning.VARIANCE_FACTOR * budget * errors * (1 - errors))
    return round(float(splits[bounds.argmin()]))


def _worth_more_rows(trial: Trial, validator: Validator, request: Request) -> list[int]:
    """The contenders, and whatever their blend is made of."""
    recipe, is_quick = (
        validator.recipe(trial),
        request.wants_least_error and all(each.is_readable for each in trial.searches),
    )
    is_quick &= validator.n_draws < tuning.QUICK_DRAWS
    kept = trial.contenders(len(trial.searches) if is_quick else tuning.MOST_RIVALS if recipe is None else 1)
    return sorted({*kept, *(trial.owners[list(recipe.rungs)].tolist() if recipe else ())})


def _trained(
    validator: Validator, searches: Sequence[Search], trial: Trial | None, settings: Settings
) -> tuple[list[Model], Trial | None]:
    """The ladders of the searches that would get some weight, and any blend, with the trial of just those rungs."""
    if trial is None:
        return validator.learn(searches), None
    recipe = validator.recipe(trial)
    whole = trial if recipe is None else validator.with_blend(trial, recipe)
    pilots = whole.folds[-1].models
    by_rung = shares_of_rungs(
        whole, whole.errors, pilots, np.ones(len(pilots), np.bool_), prefers_simple=settings.prefers_simple
    )
    shares, most = np.bincount(whole.owners, by_rung), settings.max_size
    n_searches, blended = len(trial.searches), trial.owners[list(recipe.rungs)].tolist() if recipe else []
    # Under a limit on size, there is no telling yet which searches will keep within it.
    is_needed = [
        shares[place] >= tuning.LEAST_SHARE_TRAINED or (most is not None and not search.is_readable)
        for place, search in enumerate(trial.searches)
    ]
    # The last search gains most from more rows, so it stays unless it is far behind.
    is_needed[-1] |= trial.least_lags[-1] < tuning.FAR_BEHIND
    kept = sorted({*np.flatnonzero(is_needed).tolist(), *blended})
    models = validator.learn([trial.searches[place] for place in kept])
    if recipe is None:
        return models, trial.of(kept)
    trained = dict(zip(np.flatnonzero(np.isin(trial.owners, kept)).tolist(), models, strict=True))
    return [*models, recipe.blend(trained, validator.training.n_labels)], whole.of([*kept, n_searches])


def _evened(
    validator: Validator, trial: Trial, settings: Settings, n_judging: int
) -> tuple[list[tuple[int, Model, float, float]], Trial | None]:
    """Take the rung that best learns the evened labels, train it at each pull, and weigh the most promising few."""
    assert validator.evening is not None
    tilted, pilots = validator.evening.tilted(validator.training, 1.0), trial.folds[-1].models
    parts = ((each.models, tilted.take(np.flatnonzero(each.held_out))) for each in trial.folds)
    losses = np.hstack([[model.predict(held.rows) != held.labels for model in models] for models, held in parts])
    trial = replace(trial, losses=losses, row_weights=tilted.weights[trial.rows])
    allowed = np.array([settings.max_size is None or each.size <= settings.max_size for each in pilots])
    # The evened labels are noisy, so by them a model that is too small to close the gap well seems nearly as good.
    best = int(shares_of_rungs(trial, trial.errors, pilots, allowed | ~allowed.any(), prefers_simple=False).argmax())
    search, first = trial.searches[trial.owners[best]], int(np.searchsorted(trial.owners, trial.owners[best]))
    searches = [replace(search, pull=pull) for pull in tuning.PULLS]
    models = validator.learn(searches)
    # A gap differs from fold to fold, so a small model's own rows tell of its own gap better than validation does.
    own = None if search.is_readable else validator.try_out(searches, races=False)

    def promise(rung: int) -> float:
        held = None if own is None or own.readings is None else own.readings[rung]
        rows = validator.training.everywhere() if own is None else own.rows
        return validator.guide.outlook(models[rung], held, rows, n_judging).expected_objective(tuning.ROOM_TRUSTED)

    rungs = {models[rung]: rung for rung in range(best - first, len(models), len(models) // len(searches))}
    kept = sorted(_within_size(rungs.values(), models, settings), key=promise)[: len(tuning.WEIGHTS_OF_PULLS)]
    weights = np.array(tuning.WEIGHTS_OF_PULLS[: len(kept)])
    return [
        (rung, models[rung], weight, validator.sample.error(models[rung]))
        for rung, weight in zip(kept, (weights / weights.sum() * (1 - _ROUNDING)).tolist(), strict=True)
    ], own


def _within_size(rungs: Iterable[int], models: Sequence[Model], settings: Settings) -> list[int]:
    rungs, most = list(rungs), settings.max_size
    if kept := [at for at in rungs if most is None or models[at].size <= most or models[at].family == "estimator"]:
        return kept
    raise InputError(
        f"Every candidate is larger than the maximum size of {most:,}: the smallest has "
        f"{min(models[at].size for at in rungs):,}. Raise it, or add a readable family."
    )


def _weighted(
    validator: Validator, models: Sequence[Model], trial: Trial | None, settings: Settings, request: Request
) -> list[tuple[int, Model, float, float]]:
    """Each different model of at most this size that is worth judging, with its rung, weight and training error."""
    sizes = np.array([model.size for model in models])
    allowed = np.isin(np.arange(len(models)), _within_size(range(len(models)), models, settings))
    readable = np.flatnonzero([model.family in READABLE_FAMILIES for model in models]).tolist()
    training = validator.training
    losses = validator.outcomes([models[place] for place in readable], training.everywhere())
    rates = error_rates(losses, training.weights).tolist() if request.wants_least_error else []
    training_errors, by_rows = dict(zip(readable, rates, strict=False)), dict(zip(readable, losses, strict=True))
    errors = np.zeros(len(models)) if trial is None else trial.errors
    if trial is not None and trial.is_stale:
        # The gap between training and validation error closes about as the root of the number of rows.
        errors = rates + (errors - trial.training_errors) * math.sqrt(trial.n_trained / validator.n_draws)
    shares = shares_of_rungs(trial, errors, models, allowed, prefers_simple=settings.prefers_simple)

    # Of rungs that are the same model, or that err on the same rows of a large sample, one stands for all.
    alike: dict[Hashable, list[int]] = {}
    is_huge = validator.n_in_all >= tuning.HUGE_DRAWS
    least_readable = tuning.LEAST_SHARE_OF_HUGE if is_huge else 0
    for place in np.flatnonzero(allowed).tolist():
        is_by_rows = place in by_rows and (sizes[place] == 0 or validator.is_large)
        least = tuning.LEAST_SHARE_JUDGED if models[place].family in LARGE_FAMILIES else least_readable
        if shares[place] >= least * shares.max():
            alike.setdefault(by_rows[place].tobytes() if is_by_rows else models[place], []).append(place)
    most_judged = tuning.MOST_OF_HUGE if is_huge else None if request.wants_least_error else tuning.MOST_PATHS
    best = set(sorted(alike, key=lambda key: -shares[alike[key]].sum())[:most_judged])
    alike = {key: group for key, group in alike.items() if key in best}
    shares /= sum(shares[group].sum() for group in alike.values())
    places = [min(group, key=lambda place: (sizes[place], -shares[place])) for group in alike.values()]
    weights = [
        ((1 - tuning.FLOOR_SHARE) * shares[group].sum() + tuning.FLOOR_SHARE / len(alike)) * (1 - _ROUNDING)
        for group in alike.values()
    ]
    return [
        (
            place,
            models[place],
            float(weight),
            training_errors[place] if place in training_errors else validator.sample.error(models[place]),
        )
        for place, weight in zip(places, weights, strict=True)
    ]
