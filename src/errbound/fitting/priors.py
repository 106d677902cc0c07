"""What a prior is, and the one that is a code."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from errbound.claims.request import Request
from errbound.fitting import tuning
from errbound.fitting.directions import directions_for
from errbound.fitting.job import FitJob, largest_size
from errbound.fitting.proposal_rows import ParsedSample, ProposalRows
from errbound.fitting.search_guide import ModelPath
from errbound.fitting.searches import coded_searches, size_ladder
from errbound.fitting.validation import calibration_of
from errbound.models.calibration import Calibration
from errbound.models.code import CODE_ID, Code
from errbound.models.families import Model
from errbound.search.grid import find_vocabularies
from errbound.search.training import Training
from errbound.storage.provenance import SavedCode, SavedWeights
from errbound.support.progress import Progress
from errbound.support.threads import run_all

# Several times the relative error of a logarithm and a product.
_LOG_ROUNDING = 1e-15


class WeightedModel(NamedTuple):
    """A candidate, the natural log of its weight rounded down, its error on the proposal rows, and its path."""

    model: Model
    log_prior: float
    proposal_error: float
    plan: ModelPath = ModelPath()


class Prior(Protocol):
    """Weights on models that sum to at most 1. Making one fixes them, and the schema, from `proposal` rows alone."""

    proposal: ParsedSample

    def candidates(self, seen: ParsedSample) -> Sequence[WeightedModel]:
        """The models that are worth judging. `seen` may hold any rows: they can pick models, but change no weight."""

    def with_scores(self, chosen: int) -> tuple[Model, Calibration | None]:
        """One of those models, with what its scores and probabilities need from the rows that it learned from."""

    def saved(self, chosen: int) -> SavedWeights | SavedCode:
        """What `verify` needs to recheck the chosen model's weight."""


def log_down(log_value: float) -> float:
    """Step below a computed logarithm of a weight, so that its rounding cannot overstate the weight."""
    return log_value * (1 + _LOG_ROUNDING)


class CodePrior:
    """A few proposal rows fix the vocabulary of a code, and a model's weight is 2 to the minus its length."""

    def __init__(self, rows: ProposalRows, job: FitJob, request: Request, progress: Progress) -> None:
        self._job, self._progress = job, progress
        self.proposal = rows.first(min(round(tuning.VOCABULARY_FACTOR * math.sqrt(rows.n_draws)), rows.n_draws // 2))
        affordable = max(tuning.FEWEST_THRESHOLDS, self.proposal.rows.n_rows // tuning.ROWS_PER_THRESHOLD)
        self.vocabularies = find_vocabularies(
            self.proposal.rows, min(tuning.MOST_THRESHOLDS, affordable), for_code=True
        )
        self._directions = directions_for(job.settings, self.proposal.schema)
        self._code = Code(self.vocabularies, len(self.proposal.schema.labels))

    def candidates(self, seen: ParsedSample) -> list[WeightedModel]:
        """Models that fit these rows well for their length."""
        # No model can predict a label that the proposal rows lack, so its rows teach nothing.
        job, n_labels, usable = self._job, len(seen.schema.labels), np.flatnonzero(seen.labels >= 0)
        training = Training.of(
            seen.rows.take(usable), seen.labels[usable], seen.weights[usable], n_labels, self.vocabularies, self._code
        )
        self._training = training = replace(training, directions=self._directions)
        sizes = size_ladder(largest_size(job.settings, n_labels), tuning.CODED_GROWTH)
        tasks = [partial(search, training, sizes) for search in coded_searches(job.settings)]
        found = run_all(tasks, n_cells=training.bins.size, n_jobs=job.n_jobs, progress=self._progress)
        # The stand-ins are fixed with the code, so a completed model may have the weight of the one that it came from.
        self._lengths = lengths = {
            self.proposal.completed(model): self._code.length(model)
            for models in found
            for model in map(training.made_monotone, models)
        }
        self._found = [
            WeightedModel(model, log_down(-bits * math.log(2)), self.proposal.error(model))
            for model, bits in lengths.items()
            if bits is not None
        ]
        return self._found

    def with_scores(self, chosen: int) -> tuple[Model, Calibration]:
        training = self._training
        model = training.scored(self._found[chosen].model)
        return model, calibration_of(model, training)

    def saved(self, chosen: int) -> SavedCode:
        bits = self._lengths[self._found[chosen].model]
        assert bits is not None
        return SavedCode(code=CODE_ID, vocabularies=self.vocabularies, bits=bits)
