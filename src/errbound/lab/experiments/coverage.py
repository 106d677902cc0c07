"""`coverage`: with a table as the whole population, the true error is known, so certificates can be put to the test."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import polars as pl

from errbound.claims.contrasts import Contrast
from errbound.claims.judging import rates_of
from errbound.claims.metrics import ERROR, METRICS
from errbound.claims.questions import quantity_of
from errbound.claims.rates import NO_ROWS, Part, Quantity
from errbound.claims.records import Claim, Verdict
from errbound.claims.request import Request
from errbound.claims.scales import Units
from errbound.engine.marking import Marking
from errbound.engine.number_losses import count_measures, error_units, measures_of, outside_units
from errbound.engine.scores import Ranking
from errbound.engine.subgroups import Subgroups
from errbound.engine.tally import Tally
from errbound.engine.true_labels import TrueLabels, respelled
from errbound.errors import InputError
from errbound.fitting.fit import fit_table
from errbound.fitting.job import FitJob, FitRoles, make_job
from errbound.fitting.judging import refuse_unanswerable
from errbound.fitting.target import read_target
from errbound.lab.trials import Estimate, Experiment, Generator, Trials, mean_rate, rate
from errbound.readers.examples import EXAMPLE_TARGET, example_table
from errbound.readers.read import read_table
from errbound.storage.fitted_model import FittedModel
from errbound.support.arguments import checked_count
from errbound.support.text import counted, listed
from errbound.support.workers import IN_THIS_THREAD
from errbound.tables.frames import collected, is_frame, table_from_frame
from errbound.tables.options import checked_na
from errbound.tables.stream import Stream
from errbound.tables.table import Table
from errbound.tables.words import as_words

_USUAL_ROWS = 250


@dataclass(frozen=True, kw_only=True)
class Run:
    """One trial of `fit`. `bound` and `true_value` are of the claim on the first metric that came closest to failing.

    The errors are shares of all the rows, decided or not.
    A run `has_failed` if any of its claims is false. One that is not shown claims nothing, and so cannot fail.
    """

    error_upper: float | None
    true_error: float
    observed_error: float
    verdict: Verdict | None
    bound: float
    true_value: float
    has_failed: bool


@dataclass(frozen=True, kw_only=True)
class Coverage(Experiment):
    """How often claims failed. A sample that `fit` refuses, as for a single class, claims nothing and is left out."""

    source: str
    n_population: int
    n_rows: int
    delta: float
    failure_rate: Estimate
    n_failures: int
    n_refused: int
    n_not_shown: int
    true_error: Estimate
    error_upper: Estimate | None
    metric: str
    limit: float | None
    table: tuple[Run, ...]


def coverage(
    table: Any = None,
    *,
    target: str | None = None,
    ignore: str | Iterable[str] = (),
    na: Literal["missing", "class"] | None = None,
    n_rows: int | None = None,
    require: str | Iterable[str] | None = None,
    max_error: float | None = None,
    positive: object = None,
    costs: Mapping[Any, float] | Iterable[str] | None = None,
    abstain: object = None,
    objective: str | None = None,
    numeric: bool = False,
    side: str | None = None,
    cap: float | None = None,
    tolerance: float | str | None = None,
    by: str | None = None,
    models: str | Iterable[str] = "readable",
    holdout: bool = True,
    max_size: int | None = None,
    delta: float = 0.05,
    n_trials: int = 200,
    random_state: int = 0,
    n_jobs: int | None = -1,
    scheduler: str | None = None,
) -> Coverage:
    """Put the guarantee of `fit` to the test: count how often a claim is false.

    A table stands for the whole population, so the error on all of it is the true error. Each trial draws `n_rows` with
    replacement and runs `fit` on them. With the defaults this takes minutes.

    Parameters
    ----------
    table : path, data frame or None, default=None
        The population. By default it is the breast-cancer example.
    target : str or None, default=None
        The column to predict, which a table of your own needs.
    ignore : str or iterable of str, default=()
        Columns that the model may not use.
    na : {"missing", "class"} or None, default=None
        Whether a label such as "NA" or "?" means that the row has none, as in `CertifiedClassifier`.
    n_rows : int or None, default=None
        The rows in each sample, 250 by default.
    require, max_error, positive, costs, abstain, objective : optional
        What to ask of each model, as in `CertifiedClassifier`.
    numeric : bool, default=False
        Whether the target is a number.
    side, cap, tolerance : optional
        What to ask of a model of a number, as in `CertifiedRegressor`.
    by : str or None, default=None
        A column for each of whose values every claim must hold.
    models : str or iterable of str, default="readable"
        The families to search, by name, as in `CertifiedClassifier`. Estimators are refused.
    holdout : bool, default=True
        If False, learn from nearly all the rows and charge for the model's length, as in `CertifiedClassifier`.
    max_size : int or None, default=None
        The most tests or non-zero weights in a model, as in `CertifiedClassifier`.
    delta : float, default=0.05
        The chance with which a bound may fail.
    n_trials : int, default=200
        How many times to repeat the experiment, at least 2.
    random_state : int, default=0
        The seed, which fixes the result.
    n_jobs : int or None, default=-1
        Processes that run the trials: None for one, -1 for every core. The result does not depend on it.
    scheduler : str or None, default=None
        The address of a Dask scheduler to run the trials on, in place of `n_jobs`.

    Returns
    -------
    Coverage
        `failure_rate` is the share of runs that made a false claim, to compare with `delta`. `table` has each one's
        `error_upper`, `true_error` and `observed_error`, and its `bound` and `true_value` for the `metric` that was
        asked first. A sample that `fit` refuses is left out, and counted in `n_refused`.

    Examples
    --------
    >>> from errbound.lab import coverage
    >>> result = coverage(n_rows=100, models="tree", max_size=1, delta=0.001, n_trials=2, n_jobs=1)
    >>> result.n_population, result.n_failures
    (569, 0)
    """
    trials = Trials(n_trials, random_state, n_jobs, scheduler)
    job = make_job(
        models=models,
        holdout=holdout,
        max_size=max_size,
        delta=delta,
        n_jobs=1,
        require=require,
        max_error=max_error,
        positive=positive,
        costs=costs,
        abstain=abstain,
        objective=objective,
        numeric=numeric,
        side=side,
        cap=cap,
        tolerance=tolerance,
        # Each sample is drawn with replacement, and so its copies are natural.
        assume="independent",
    )
    if job.estimators:
        raise InputError("coverage takes model families by name, not estimators.")
    if table is None:
        table, target = example_table("breast-cancer"), target or EXAMPLE_TARGET
    elif not isinstance(table := collected(table), Table):
        if not is_frame(table) and not isinstance(table, str | os.PathLike):
            raise InputError(f"table must be a path or a data frame, got a {type(table).__name__}.")
        table = table_from_frame(table) if is_frame(table) else read_table(table)
    if target is None:
        raise InputError(f"Say which column to predict with target=... There are {listed(table.column_names, 30)}.")
    roles = FitRoles(
        target,
        ignored=(ignore,) if isinstance(ignore, str) else tuple(ignore),
        spelling="merge",
        na=checked_na(na),
        by=by,
    )
    roles.features(stream := Stream.of_table(table))
    request = job.request(roles)
    found = read_target(stream, replace(roles, spelling=None), IN_THIS_THREAD, is_numeric=request.is_numeric)
    refuse_unanswerable(request, found)
    population = table.take(np.flatnonzero(found.index.labelling.labelled(table)))
    truth = _Truth(population, found.labels, found.subgroups, request)
    n = checked_count(_USUAL_ROWS if n_rows is None else n_rows, "n_rows", least=2, most=10**7)

    outcomes = trials.run(partial(_trial, truth, roles, job, n))
    runs, refusals = (
        [each for each in outcomes if isinstance(each, Run)],
        [each for each in outcomes if isinstance(each, str)],
    )
    if len(runs) < 2:
        raise InputError(f"fit refused nearly every sample of {n:,} rows. {refusals[0]}")
    failures, first = [run.has_failed for run in runs], request.requirements[0]
    uppers = [run.error_upper for run in runs if run.error_upper is not None]
    refused = [f"fit refused {counted(len(refusals), 'sample')}. {refusals[0]}"] if refusals else []
    return Coverage(
        experiment="coverage",
        **trials.record,
        warnings=(*table.reading.warnings, *found.warnings, *refused),
        source=f"{table.name} ({table.reading.describe()})",
        n_population=population.n_rows,
        n_rows=n,
        delta=job.delta,
        failure_rate=rate(failures),
        n_failures=sum(failures),
        n_refused=len(refusals),
        true_error=mean_rate(run.true_error for run in runs),
        n_not_shown=sum(run.verdict == "not_shown" for run in runs),
        error_upper=mean_rate(uppers) if len(uppers) == len(runs) else None,
        metric=first.metric.name,
        limit=job.settings.asked.require[0].limit if request.is_numeric else first.limit,
        table=tuple(runs),
    )


@dataclass(frozen=True)
class _Truth:
    """The labelled rows of the population, over which any metric has its true value."""

    population: Table
    labels: TrueLabels
    subgroups: Subgroups | None
    request: Request

    def tally(self, fitted: FittedModel) -> Tally:
        rows, table = fitted.parse(self.population), self.population
        by = {} if self.subgroups is None else {"by": self.subgroups.names(as_words(table.column(str(fitted.data.by))))}
        if (model := fitted.regressor) is not None and (asked := fitted.settings.asked.numbers) is not None:
            numbers, own, measures = (
                fitted.schema.target.values(table),
                model.intervals(rows),
                measures_of(self.request),
            )
            losses = [outside_units(own.hold(numbers), np.isnan(own.point))]
            losses += [error_units(numbers, own.point, asked.cap or 0.0, each) for each in measures[1:]]
            return Tally(count_measures(measures, by, losses), [None], None, 0)
        answers = [*map(self.labels.find, fitted.schema.labels), *fitted.labels[len(fitted.schema.labels) :], None]
        truth, predicted = as_words(table.column(self.labels.column)), pl.Series(answers).gather(fitted.label(rows))
        found = pl.DataFrame({"truth": respelled(truth, self.labels.usual, self.labels.words), "pred": predicted})
        found = found.with_columns(**by)
        rankings = []
        if self.request.has_scores:
            # A sample with one label gives no scores, and such a model ranks no row above another.
            ruler = fitted.decision and fitted.decision.ruler
            leads = ruler.leads(fitted.model.scores(rows, 2))[0] if ruler else np.zeros(rows.n_rows)
            positive = self.labels.find(fitted.schema.labels[(ruler and ruler.positive) or 0])
            rankings = [Ranking(found.with_columns(lead=leads, is_positive=pl.col("truth") == positive), "lead")]
        counts = found.group_by(pl.all()).len("n").with_columns(pl.col("n").cast(pl.Int64), candidate=0)
        return Tally(
            counts, [None], Marking(self.labels, self.request.costs, self.request.abstain), 0, rankings=rankings
        )

    def value(self, claim: Claim, tally: Tally) -> float:
        """A claim's true value. Where no row counts, as for precision if none is flagged, nothing can be false."""
        metric, label = METRICS[claim.metric], claim.label and tally.find_label(claim.label)
        names = [claim.subgroup] if not claim.between else [each.subgroup for each in claim.between]
        if self.subgroups is not None:
            names = [
                each if each in tally.partitions[0] else self.subgroups.names(pl.Series([each])).item()
                for each in names
            ]
        if claim.between:
            parts = tuple(Part(metric.loss.plain, label, name) for name in names)
            quantity: Quantity = Contrast(metric.loss, parts, by=str(claim.by), required=1.0)
        else:
            quantity = quantity_of(metric.loss, label, self.request, tally, None).within(names[0])
        value = quantity.observed(rates_of(quantity, tally, 0), complement=metric.is_complement)
        scale = Units(cap=claim.cap).scale(claim.metric)
        return claim.bound if value is None else value if scale is None else scale.from_unit(value)


def _trial(truth: _Truth, roles: FitRoles, job: FitJob, n_rows: int, generator: Generator) -> Run | str:
    sample = truth.population.take(generator.integers(truth.population.n_rows, size=n_rows))
    try:
        fitted = fit_table(sample, roles, replace(job, seed=int(generator.integers(2**63))))
    except InputError as refusal:
        return str(refusal)
    certificate, tally = fitted.certificate, truth.tally(fitted)
    values = {claim: truth.value(claim, tally) for claim in certificate.claims}
    excess = {claim: (value - claim.bound) * (1 if claim.side == "upper" else -1) for claim, value in values.items()}
    closest = max((claim for claim in values if claim.metric == certificate.claims[0].metric), key=excess.__getitem__)
    errors = tally.rates(ERROR, None).get((0, None), NO_ROWS)
    return Run(
        error_upper=certificate.error_upper,
        true_error=float(errors.total) / truth.population.n_rows,
        observed_error=certificate.n_errors / certificate.n_judged,
        verdict=certificate.verdict,
        bound=closest.bound,
        true_value=values[closest],
        has_failed=max(excess.values()) > 0,
    )
