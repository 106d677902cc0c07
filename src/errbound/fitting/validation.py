"""Trying searches out within the proposal rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from errbound.claims.request import Request
from errbound.fitting import tuning
from errbound.fitting.blending import Recipe, find_recipe
from errbound.fitting.directions import directions_for
from errbound.fitting.evening import Evening
from errbound.fitting.job import FitJob, largest_size
from errbound.fitting.proposal_rows import ParsedSample
from errbound.fitting.search_guide import SearchGuide, positions_of
from errbound.fitting.searches import Search, size_ladder
from errbound.fitting.trial import Fold, Losses, Trial, error_rates
from errbound.models.calibration import Calibration
from errbound.models.families import BLENDED_FAMILIES, READABLE_FAMILIES, Model
from errbound.search.additive import learn_linear_rules
from errbound.search.grid import find_vocabularies
from errbound.search.screening import most_columns, telling_columns
from errbound.search.sharp_cuts import find_sharp_cuts
from errbound.search.training import Training
from errbound.search.twins import repeated_columns
from errbound.support.arrays import Mask, Numbers, Positions
from errbound.support.progress import Progress
from errbound.support.threads import run_all

Result = TypeVar("Result")

# The large families are slow on any table, and are compiled nearly throughout, as if it had this many times the cells.
_EFFORT_OF_LARGE = 500


class _Outcome(NamedTuple):
    """A search's ladder on one fold, with its losses or readings on the rows held out."""

    models: Sequence[Model]
    held: Losses
    training_errors: Numbers


_Outcomes = dict[Search, list[_Outcome]]


class Validator:
    """The proposal rows so far, ready for any search."""

    def __init__(self, sample: ParsedSample, n_in_all: int, job: FitJob, request: Request, progress: Progress) -> None:
        self.sample, self.n_draws, n_labels = sample, int(sample.draws.max()) + 1, len(sample.schema.labels)
        self.is_large, self.n_in_all = self.n_draws >= tuning.MANY_DRAWS, n_in_all
        self._n_first_folds = 2 if self.is_large else tuning.N_FIRST_FOLDS
        self._screens = self._screened()
        if self._screens:
            sample = replace(sample, rows=sample.rows.narrowed(sorted(set().union(*self._screens.values()))))
        self.guide = SearchGuide(request, sample)
        n_thresholds = min(
            tuning.MOST_THRESHOLDS, tuning.FEWEST_LISTED_THRESHOLDS + self.n_draws // tuning.DRAWS_PER_THRESHOLD
        )
        settings, searched = job.settings, sample.rows
        if settings.prefers_simple:
            repeated = repeated_columns(searched, sample.labels, (*settings.increasing, *settings.decreasing))
            searched = searched.narrowed(name for name in searched.columns if name not in repeated)
        vocabularies = find_vocabularies(searched, n_thresholds, for_code=False)
        weights = sample.weights / sample.weights.mean()
        training = Training.of(
            sample.rows, sample.labels, weights, n_labels, vocabularies, objective=self.guide.objective
        )
        self.training = replace(
            training,
            is_for_reading=settings.prefers_simple,
            is_for_scores=self.guide.shape is not None,
            directions=directions_for(job.settings, sample.schema),
        )
        *sizes, largest = size_ladder(largest_size(job.settings, n_labels), tuning.LISTED_GROWTH)
        self._sizes = [*(size for size in sizes if not 0 < size < n_labels // tuning.LABELS_PER_TEST), largest]
        self._sharp_cuts: dict[bytes, dict[str, list[float]]] = {}
        self._blends = "blend" in job.settings.families
        self._run = partial(run_all, n_jobs=job.n_jobs, progress=progress)
        # A user's estimator learns from the true labels, whatever it is asked to.
        self.evening = None if job.estimators else Evening.find(self.guide, self.training, _pilot)

    def _screened(self) -> dict[bytes, set[str]]:
        """Of a very wide table, the columns to search when each fold is held out, and when none is.

        Were they chosen once from all the rows, validation would take the luckiest for good ones.
        """
        sample, most = self.sample, most_columns(self.n_draws)
        if len(sample.rows.columns) <= most or self.n_draws < 2:
            return {}
        folds = [fold for n_folds in (self._n_first_folds, tuning.N_FOLDS) for fold in self._folds(n_folds)]
        folds.append(np.zeros(len(sample.draws), np.bool_))
        screens = telling_columns(sample.rows, sample.labels, [sample.weights * ~fold for fold in folds], most)
        return {fold.tobytes(): names for fold, names in zip(folds, screens, strict=True)}

    def learn(self, searches: Sequence[Search]) -> list[Model]:
        """Each search's ladder in turn, from all the rows."""
        tasks = [
            partial(self._ladder, search, self._sizes, np.zeros(len(self.sample.draws), np.bool_))
            for search in searches
        ]
        return [
            model for ladder in self._run(tasks, n_cells=self._effort(searches), stage="Training") for model in ladder
        ]

    def scout(self, searches: Sequence[Search]) -> Trial:
        """A first, quick trial. On many rows, a family's variants run only if it shows promise."""
        if not self.is_large:
            return self._race(searches, self._folds(self._n_first_folds))
        most = max(tuning.LEAST_SIZE_CAP, self.n_draws // tuning.DRAWS_PER_TEST)
        sizes, folds, outcomes = (
            [min(size, most) for size in self._sizes],
            self._folds(self._n_first_folds)[:1],
            _Outcomes(),
        )
        main = self._validate([search for search in searches if not search.is_variant], sizes, folds, outcomes)
        hopeful = {
            each.family for each, lag in zip(main.searches, main.least_lags, strict=True) if lag < tuning.HOPELESS_LAG
        }
        searches = [search for search in searches if not search.is_variant or search.family in hopeful]
        trial = self._validate(searches, sizes, folds, outcomes)
        # A model that was held back in size hides how much the full one would gain from more rows.
        is_held_back = most / 2 < trial.folds[0].models[int(trial.errors.argmin())].size <= most < self._sizes[-1]
        return replace(trial, n_trained=trial.n_trained * math.sqrt(self._sizes[-1] / most)) if is_held_back else trial

    def try_out(self, searches: Sequence[Search], *, races: bool = True) -> Trial:
        n_wanted = tuning.VALIDATED_FOR_BLEND if self._blends else tuning.VALIDATED_DRAWS
        n_used = math.ceil(n_wanted * tuning.N_FOLDS / self.n_draws)
        folds = self._folds(tuning.N_FOLDS)[:n_used]
        return self._race(searches, folds) if races else self._validate(searches, self._sizes, folds, _Outcomes())

    def carry_over(self, trial: Trial, earlier: "Validator") -> Trial | None:
        """An earlier trial's models, validated on the rows since then too, if the schema still suits them."""
        schema, pilots = self.sample.schema, trial.folds[-1].models
        before = earlier.sample.schema
        if (schema.labels, schema.left_out) != (before.labels, before.left_out) or self._screens:
            return None
        try:
            for model in pilots:
                model.check(schema)
        except ValueError:
            return None
        is_old = self.sample.draws < earlier.n_draws
        is_fresh = ~is_old & ((~is_old).cumsum() <= 2 * tuning.MOST_FIRST_DRAWS)
        fresh = np.flatnonzero(is_fresh)
        # There may be few fresh rows, or none.
        was_held = np.isin(self.sample.draws, earlier.sample.draws[trial.folds[-1].held_out])
        return replace(
            trial,
            losses=np.hstack([trial.losses, self.outcomes(pilots, fresh)]),
            row_weights=np.append(trial.row_weights, self.training.weights[fresh]),
            folds=[Fold(is_old & ~was_held, was_held | is_fresh, pilots)],
            is_stale=True,
        )

    def recipe(self, trial: Trial) -> Recipe | None:
        """How to blend its models, if that was asked for and is worth it."""
        weights = self.training.stakes if self.guide.shape is None else self.training.weights
        return find_recipe(trial, self.training, weights) if self._blends else None

    def with_blend(self, trial: Trial, recipe: Recipe) -> Trial:
        """With a last rung for the blend, whose owner is one past the searches."""
        blends = [recipe.blend(fold.models, self.training.n_labels) for fold in trial.folds]
        tasks = [partial(self._tried, [blend], fold.held_out) for blend, fold in zip(blends, trial.folds, strict=True)]
        outcomes = self._run(tasks, n_cells=self._effort(trial.searches), stage="Blending")
        held, rows = np.hstack([each.held for each in outcomes]), trial.rows
        readings = None if trial.readings is None else np.vstack([trial.readings, held])
        return replace(
            trial,
            owners=np.append(trial.owners, len(trial.searches)),
            losses=np.vstack([trial.losses, held])
            if readings is None
            else self.guide.losses(readings, rows, self.n_in_all),
            training_errors=np.append(trial.training_errors, np.mean([each.training_errors for each in outcomes])),
            folds=[fold._replace(models=[*fold.models, each]) for fold, each in zip(trial.folds, blends, strict=True)],
            readings=readings,
        )

    def _folds(self, n_folds: int) -> list[Mask]:
        """Whole draws go to one fold."""
        return [self.sample.draws % n_folds == fold for fold in range(min(n_folds, self.n_draws))]

    def _race(self, searches: Sequence[Search], folds: Sequence[Mask]) -> Trial:
        """A search that is hopeless on the first folds is spared the others. A blend's part has more leeway."""
        outcomes = _Outcomes()
        if len(folds) > 1:
            heat = self._validate(searches, self._sizes, folds[: len(folds) // 2], outcomes)
            kept, may_blend = heat.contenders(len(searches)), heat.least_lags < tuning.HOPELESS_LAG_IN_BLEND
            searches = [
                search
                for place, search in enumerate(searches)
                if place in kept or (self._blends and search.family in BLENDED_FAMILIES and may_blend[place])
            ]
        return self._validate(searches, self._sizes, folds, outcomes)

    def _validate(
        self, searches: Sequence[Search], sizes: Sequence[int], folds: Sequence[Mask], known: _Outcomes
    ) -> Trial:
        """It adds to the `known` outcomes of the first of these folds, and works none out twice."""
        waiting = [(search, fold) for search in searches for fold in folds[len(known.setdefault(search, [])) :]]
        tasks = [partial(self._learn, search, sizes, fold) for search, fold in waiting]
        results = self._run(
            tasks, n_cells=self._effort(searches), stage=f"Validating on {len(self.sample.draws):,} rows"
        )
        for (search, _), outcome in zip(waiting, results, strict=True):
            known[search].append(outcome)
        by_search, weights = [known[search] for search in searches], self.training.weights
        held = np.vstack([np.hstack([each.held for each in own]) for own in by_search])
        is_read = self.guide.shape is not None
        return Trial(
            searches=searches,
            owners=np.repeat(np.arange(len(searches)), [len(own[0].models) for own in by_search]),
            losses=self.guide.losses(held, positions_of(folds), self.n_in_all) if is_read else held,
            row_weights=weights[positions_of(folds)],
            training_errors=np.hstack([np.mean([each.training_errors for each in own], axis=0) for own in by_search]),
            n_trained=self.n_draws * (1 - float(np.average(folds[0], weights=weights))),
            folds=[
                Fold(~fold, fold, [model for own in by_search for model in own[place].models])
                for place, fold in enumerate(folds)
            ],
            readings=held if is_read else None,
        )

    def _learn(self, search: Search, sizes: Sequence[int], held_out: Mask) -> _Outcome:
        return self._tried(self._ladder(search, sizes, held_out), held_out)

    def _ladder(self, search: Search, sizes: Sequence[int], held_out: Mask) -> list[Model]:
        training = self.training if self.evening is None else self.evening.tilted(self.training, search.pull)
        if held_out.any():
            training = replace(training.take(np.flatnonzero(~held_out)), is_pilot=True)
        training = training.narrowed(self._screens[held_out.tobytes()]) if self._screens else training
        if search.is_readable:
            # A cut that was placed by the held-out rows too would hide what more rows can still gain.
            if (fold := held_out.tobytes()) not in self._sharp_cuts:
                self._sharp_cuts[fold] = find_sharp_cuts(training)
            training = training.with_thresholds(self._sharp_cuts[fold])
        # With a threshold to move, a model of the log odds does best to learn them nearly as they are.
        is_free = self.guide.shape is not None and search.family in tuning.UNWEIGHTED_FAMILIES
        models = search.learn(
            replace(training, objective=training.objective.tempered(search.tilt)) if is_free else training, sizes
        )
        return _once_each(lambda model: self.guide.scored(training.made_monotone(model), training), models)

    def _tried(self, models: Sequence[Model], held_out: Mask) -> _Outcome:
        held = np.flatnonzero(held_out)
        if self.guide.shape is not None:
            return _Outcome(models, self.outcomes(models, held), np.zeros(len(models)))
        is_readable = all(model.family in READABLE_FAMILIES for model in models)
        known = np.flatnonzero(~held_out)[: None if is_readable else tuning.MOST_REPLAYED]
        losses = self.outcomes(models, np.append(held, known))
        return _Outcome(
            models, losses[:, : len(held)], error_rates(losses[:, len(held) :], self.training.weights[known])
        )

    def outcomes(self, models: Sequence[Model], positions: Positions) -> Losses:
        """Each model's losses on these rows, or its readings if the aim is a decision."""
        if self.guide.shape is not None:
            return np.array(_once_each(lambda model: self.guide.read(model, positions), models))
        rows, labels = self.training.rows.take(positions), self.training.labels[positions]
        losses = self.training.scaled_objective.losses
        return np.array(_once_each(lambda model: losses(labels, model.predict(rows)), models))

    def calibration(self, model: Model, trial: Trial | None, rung: int) -> Calibration:
        """From how the models of its rung did on rows that they had not learned from.

        A readable model has a unit of its own, so each is first calibrated on its own rows, which puts them all in one.
        """
        if trial is None:
            return calibration_of(model, self.training)
        has_own_unit = any(each.family in READABLE_FAMILIES for each in (model, *(f.models[rung] for f in trial.folds)))
        parts = []
        for trained, held_out, models in trial.folds:
            known, fresh = (
                self.training.take(np.flatnonzero(mask)[: tuning.MOST_CALIBRATED]) for mask in (trained, held_out)
            )
            pilot = models[rung].with_scores(known.rows, known.labels, known.weights)
            log_odds = pilot.log_odds(fresh.rows, fresh.n_labels)
            log_odds = calibration_of(pilot, known).log_odds(log_odds) if has_own_unit else log_odds
            parts.append((log_odds, fresh.labels, fresh.weights))
        found = Calibration.fitted(*map(np.concatenate, zip(*parts, strict=True)))
        return found.after(calibration_of(model, self.training)) if has_own_unit else found

    def _effort(self, searches: Sequence[Search]) -> int:
        return self.training.bins.size * (1 if all(search.is_readable for search in searches) else _EFFORT_OF_LARGE)


def _pilot(training: Training) -> Model:
    return learn_linear_rules(training, [tuning.PILOT_SIZE], thresholds=True, max_tests=1, ridge=3.0)[0]


def _once_each(function: Callable[[Model], Result], models: Sequence[Model]) -> list[Result]:
    """Rungs often share a model, which is then worked on once."""
    results = {key: function(model) for key, model in {id(model): model for model in models}.items()}
    return [results[id(model)] for model in models]


def calibration_of(model: Model, training: Training) -> Calibration:
    """On the first of these rows, whether or not the model has learned from them."""
    some = training.take(training.everywhere()[: tuning.MOST_CALIBRATED])
    return Calibration.fitted(model.log_odds(some.rows, some.n_labels), some.labels, some.weights)
