"""`errbound.check` and `errbound.compare`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from errbound.errors import InputError
from errbound.signoff.job import CheckJob, make_comparison, make_job
from errbound.signoff.judging import judge_counts
from errbound.signoff.results import Check, Comparison
from errbound.signoff.roles import CandidateKind, make_roles
from errbound.support.arguments import explains_flags
from errbound.support.files import PathLike
from errbound.support.workers import open_workers

if TYPE_CHECKING:
    from errbound.signoff.inputs import Columns


@explains_flags
def check(
    table: Any = None,
    *,
    truth: Any = None,
    pred: Any = None,
    model: Any = None,
    certificate: PathLike | None = None,
    score: Any = None,
    confidence: Any = None,
    threshold: float | tuple[float, float] | None = None,
    loss: Any = None,
    correct: Any = None,
    range: tuple[float, float] | None = None,
    numeric: bool = False,
    tolerance: float | str | None = None,
    lower: Any = None,
    upper: Any = None,
    cap: float | None = None,
    judge: Any = None,
    predictions: Any = None,
    n_errors: int | None = None,
    n_rows: int | None = None,
    max_error: float | None = None,
    require: str | Iterable[str] = (),
    costs: Mapping[Any, float] | None = None,
    abstain: object = None,
    n_tried: int | None = None,
    positive: object = None,
    by: Any = None,
    group: Any = None,
    prevalence: float | None = None,
    anytime: bool = False,
    train: Any = None,
    id: Any = None,
    assume: str | Iterable[str] = (),
    spelling: Literal["merge", "keep"] | None = None,
    na: Literal["missing", "class"] | None = None,
    delta: float = 0.05,
    random_state: int | None = 0,
    scheduler: str | None = None,
    out: PathLike | None = None,
    force: bool = False,
) -> Check:
    """Bound the true error of a model that is already made, and say whether it meets a requirement.

    Give `n_errors` and `n_rows`, or `truth` with `pred`, `model` or `score`, or `loss` or `correct`. Wherever a column
    is wanted, give its name or its values. pandas objects must have the same index.

    Parameters
    ----------
    table : path, data frame or array, optional
        The test rows, if columns are given by name or a model is to be run.
    truth : column
        The true labels. Rows with none are left out, and reported. A requirement on `flagged` needs none.
    pred : column or fitted model, or a list or dict of them
        The predictions. A model is run on `table`. With several, the result is about the best.
    model : path or CertifiedClassifier
        In place of `pred`, a model that `fit` certified. Unless you require something else, its certificate's own
        claims are tested, with its groups, subgroups, positive class, costs and abstention.
    certificate : path, optional
        A file that `out` or `save_certificate` wrote. Its claims are tested in the same way, at its threshold, and it
        names any columns that you do not.
    score : column or fitted model, or a list or dict of them
        In place of `pred`, scores that are higher for the positive class. A model gives its `predict_proba`, or else
        its `decision_function`.
    confidence : column, optional
        With `pred` and `abstain`, how sure the model is. Rows under a threshold on it are not decided.
    threshold : float or (float, float), optional
        Rows whose score is at least this are positive. With `abstain`, the low and high ends of the band. Without it,
        the best threshold or band that provably meets the requirements is found.
    loss : column, or a list or dict of them
        In place of labels, a score for each row from 0, the best, to 1.
    correct : column, or a list or dict of them
        In place of labels, a score for each row from 0 to 1, where 1 is right.
    range : (float, float), optional
        The scale of `loss`, `correct` and their judge, if it is not 0 to 1. Require "score>=4" or "loss<=2" on it.
    numeric : bool, default=False
        `truth` and `pred` are numbers. Each of the next four says so too.
    tolerance : float or str, optional
        A prediction is inside if it is off by at most this, as 5 or "10%" of the truth.
    lower, upper : column, or a list of them, optional
        The ends of a model's intervals, in place of a tolerance.
    cap : float, optional
        For "mae" and "rmse", count any larger error as this. An uncapped mean has no bound.
    judge : column, optional
        A cheap judge's label or grade for every row. `truth`, `loss` or `correct` may then be empty, but for some rows
        that were chosen at random.
    predictions : path or data frame, optional
        A second table, which holds the models' columns. It is joined to the test rows by `id`.
    n_errors, n_rows : int
        In place of rows, just their counts.
    max_error : float, optional
        Require this true error, or mean loss, or less.
    require : str or list of str
        Other requirements, such as "recall>=0.9" or "precision[spam]>=95%", or between subgroups
        "gap(recall)<=5%" or "ratio(flagged)>=0.8".
    costs : dict, optional
        What mistakes cost, by true label or by (true, predicted) pair, as in {"bad": 10}. Others cost 1.
    abstain : label, optional
        The prediction that means "not decided". Every metric but coverage is then among the decided rows.
    n_tried : int, optional
        How many models were run on these rows, these included. All must have been fixed in advance.
    positive : label, optional
        The class that recall and the like are about. 1, "yes" and True need no naming. With `correct`, the right grade.
    by : column, or a list or dict of them, optional
        Make every claim for each value of each of these, such as a region. "a+b" is for two columns' combinations.
    group : column, optional
        Rows that share a value, such as a patient, count as one draw. Claims are then about the average group.
    prevalence : float, optional
        For a rebalanced test set, the positive class's share of future rows.
    anytime : bool, default=False
        Give bounds that hold however often you look as rows arrive. They are wider.
    train : path, data frame or array, optional
        The training rows, to be searched for test rows.
    id : column, optional
        Refuse if one of these repeats, or is in `train`.
    assume : str or list of str
        Facts that lift a void verdict, and that the result then carries: "independent" (repeats and copies are
        natural), "labelled-only" (the claim is about rows that get a label) or "unordered" (the order is not of time).
    spelling : {"merge", "keep"}, optional
        Whether "Yes" and "yes" are one label. By default they are, unless both are common.
    na : {"missing", "class"}, optional
        Whether a label such as "NA" means that the row has none. Among words it is an error not to say.
    delta : float, default=0.05
        The chance that any of the claims is false.
    random_state : int or None, default=0
        Picks the rows that plan a threshold, and the blocks of the AUC. None draws a seed.
    scheduler : str, optional
        The address of a Dask cluster that is to count the rows.
    out : path, optional
        Save a certificate here, unless a requirement was not met or the result is void.
    force : bool, default=False
        Let it replace a file that is no certificate.

    Returns
    -------
    Check
        The `verdict` ("pass", "not_shown", "fail", or None with no requirement), `error_upper` and the `claims`, which
        hold together under the conditions in `assumes`. If the rows break one, the verdict is "void", there is no
        bound, and `void_if` says why. With scores, `threshold` is the one that the claims are about. The result is
        true only if it passed.

    Examples
    --------
    >>> result = check(n_errors=30, n_rows=500, n_tried=1000, max_error=0.1)
    >>> result.verdict, round(result.error_upper, 6)
    ('not_shown', 0.111856)
    >>> check(truth=["cat", "dog"] * 50, pred=["cat", "dog"] * 50, require="recall[cat]>=0.9").verdict
    'pass'
    >>> check(truth=[0] * 100 + [1] * 100, score=range(200), require="recall>=0.8").threshold
    113.0
    """
    options: dict[str, Any] = {
        "max_error": max_error,
        "require": require,
        "n_tried": n_tried,
        "positive": None if positive is None else str(positive),
        "prevalence": prevalence,
        "anytime": anytime,
        "costs": costs,
        "abstain": None if abstain is None else str(abstain),
        "threshold": threshold,
        "seed": random_state,
        "delta": delta,
        "assume": assume,
        "saves": out is not None,
    }
    if n_errors is not None or n_rows is not None:
        if any(
            each is not None
            for each in (
                table,
                truth,
                pred,
                model,
                score,
                loss,
                correct,
                judge,
                predictions,
                by,
                group,
                train,
                id,
                certificate,
                confidence,
                *(range, lower, upper, tolerance, cap, numeric or None),
            )
        ):
            raise InputError("Give either the counts, or rows with their columns, not both.")
        if (spelling, na, scheduler) != (None, None, None):
            raise InputError("spelling, na and scheduler are for a table, and not for counts. Leave them out.")
        return judge_counts(make_job(None, **options), n_errors, n_rows)

    from errbound.signoff.checking import check_stream, save_certificate
    from errbound.signoff.inputs import Columns, as_table, is_path, saved_model
    from errbound.support.outputs import CERTIFICATE, check_outputs

    inputs = [each for each in (table, train, predictions) if is_path(each)]
    check_outputs([(out, CERTIFICATE)], inputs, force=force)
    columns = Columns(table, options["positive"])
    given: dict[CandidateKind, Any] = {"pred": pred, "score": score, "loss": loss, "correct": correct}
    if model is not None:
        from errbound.signoff.saved_model import check_model, model_job, refuse_beside_model

        refuse_beside_model(
            {
                **{str(kind): each for kind, each in given.items()},
                **options,
                "predictions": predictions,
                "certificate": certificate,
                "confidence": confidence,
                "scale": range,
                "lower": lower,
                "upper": upper,
                "tolerance": tolerance,
                "cap": cap,
            }
        )
        parts = {"truth": truth, "group": group, "id": id, "judge": judge}
        named, ways = {part: columns.one(each, part) for part, each in parts.items()}, columns.subgroups(by)
        record, name = saved_model(model)
        job = model_job(record, name, {**named, "by": ways, "spelling": spelling, "na": na}, options)
        with open_workers(scheduler) as workers:
            training = (
                None if train is None else as_table(train, "the training table", [*filter(None, named.values()), *ways])
            )
            return check_model(record, columns.pieces(record), job, training, workers)[0]
    models = columns if predictions is None else Columns(predictions)
    if predictions is not None and not (isinstance(id, str) and models.are_names(given.values())):
        raise InputError("With predictions=, give id and the models as the names of columns.")
    chosen = {
        "truth": columns.one(truth, "truth"),
        "candidates": {kind: models.several(each, kind) for kind, each in given.items()},
        "by": columns.subgroups(by),
        "group": columns.one(group, "group"),
        "id": models.one(columns.one(id, "id"), "id") if predictions is not None else columns.one(id, "id"),
        "judge": columns.one(judge, "judge"),
        "confidence": columns.one(confidence, "confidence"),
        **_about_numbers(columns, numeric, tolerance, lower, upper, cap),
    }
    job = _job(
        certificate,
        columns,
        chosen | {"spelling": spelling, "na": na, "scale": range, "are_elsewhere": predictions is not None},
        options,
    )
    roles = job.roles
    assert roles is not None
    if certificate is not None:
        models.name_if_absent(roles.candidates)
        columns.name_if_absent(replace(roles, candidates=()).columns)
    own = roles if predictions is None else replace(roles, candidates=())
    stream = columns.stream(own, job.request.facts, with_features=train is not None)
    predicted = (
        None if predictions is None else (models.stream(roles.of_predictions, with_features=False), models.sight)
    )
    with open_workers(scheduler) as workers:
        training = None if train is None else as_table(train, "the training table", own.columns)
        result = check_stream(stream, job, training, workers, columns.sight, predicted)
    return result if out is None else replace(result, warnings=(*result.warnings, *save_certificate(result, out)))


def _about_numbers(
    columns: "Columns", numeric: bool, tolerance: object, lower: Any, upper: Any, cap: object
) -> dict[str, Any]:
    ends = {"lower": columns.several(lower, "lower"), "upper": columns.several(upper, "upper")}
    return {"numeric": numeric, "tolerance": tolerance, "cap": cap, **ends}


def _job(certificate: PathLike | None, columns: "Columns", parts: dict[str, Any], options: dict[str, Any]) -> CheckJob:
    if certificate is None:
        roles = make_roles(**parts)
        return make_job(roles, **{**options, "positive": columns.positive(roles)})
    from errbound.signoff.certificates import certificate_job, open_certificate

    job = certificate_job(open_certificate(certificate), parts.pop("candidates"), parts, options)
    columns.named_positive = job.request.positive
    return job


@explains_flags
def compare(
    table: Any = None,
    *,
    truth: Any = None,
    pred: Any = None,
    loss: Any = None,
    correct: Any = None,
    range: tuple[float, float] | None = None,
    numeric: bool = False,
    tolerance: float | str | None = None,
    lower: Any = None,
    upper: Any = None,
    cap: float | None = None,
    metric: str | None = None,
    positive: object = None,
    costs: Mapping[Any, float] | None = None,
    margin: float | None = None,
    by: Any = None,
    group: Any = None,
    assume: str | Iterable[str] = (),
    spelling: Literal["merge", "keep"] | None = None,
    na: Literal["missing", "class"] | None = None,
    delta: float = 0.05,
    scheduler: str | None = None,
) -> Comparison:
    """Bound the first model's true error, or other rate of mistakes, minus the second's on the same rows.

    Parameters
    ----------
    table : path, data frame or array, optional
        The test rows, if columns are given by name or models are to be run.
    truth : column
        The true labels, by name or as values.
    pred : list or dict
        The old model and the new one, each a column or a fitted model.
    loss, correct : list or dict
        In place of labels, two columns of scores from 0 to 1, where 0 is best for a loss, and 1 for `correct`.
    range : (float, float), optional
        Their scale, if it is not 0 to 1. The difference and the margin are then in its units.
    numeric : bool, default=False
        `truth` and `pred` are numbers. Each of the next four says so too.
    tolerance : float or str, optional
        A prediction is inside if it is off by at most this, as 5 or "10%" of the truth.
    lower, upper : column, or a list of them, optional
        The ends of a model's intervals, in place of a tolerance.
    cap : float, optional
        For "mae" and "rmse", count any larger error as this. An uncapped mean has no bound.
    metric : {"error", "recall", "specificity", "cost", "inside", "mae"}, optional
        What to compare: by default the cost if there are `costs`, and otherwise the error. Recall is compared as the
        rate of misses, and specificity as that of false alarms, so that lower is always better.
    positive : label, optional
        The class that recall is about. 1, "yes" and True need no naming.
    costs : dict, optional
        What mistakes cost, by true label or by (true, predicted) pair, as in {"bad": 10}. Others cost 1.
    margin : float, optional
        Require that the second is no worse than the first by more than this.
    by : column, or a list or dict of them, optional
        Bound the difference in each subgroup too. A model is then better, or passes, only if it does so in all.
    group : column, optional
        Rows that share a value count as one draw, and the difference is that in the average group.
    assume : str or list of str
        Facts that lift a void verdict, and that the result then carries: "independent" (repeats and copies are
        natural), "labelled-only" (the claim is about rows that get a label) or "unordered" (the order is not of time).
    spelling : {"merge", "keep"}, optional
        Whether "Yes" and "yes" are one label. By default they are, unless both are common.
    na : {"missing", "class"}, optional
        Whether a label such as "NA" means that the row has none. Among words it is an error not to say.
    delta : float, default=0.05
        The chance that the interval misses the true difference.
    scheduler : str, optional
        The address of a Dask cluster that is to count the rows.

    Returns
    -------
    Comparison
        The interval from `difference_lower` to `difference_upper`, the name of the `better` model if it excludes 0,
        and with a margin the `verdict`. As in `check`, that may be "void", with no interval.

    Examples
    --------
    >>> old, new = [0] * 100 + [1] * 900, [0] * 80 + [1] * 915 + [0] * 5
    >>> result = compare(truth=[1] * 1000, pred={"old": old, "new": new})
    >>> result.better, round(result.difference_lower, 3), round(result.difference_upper, 3)
    ('new', 0.004, 0.026)
    """
    from errbound.signoff.comparing import compare_stream
    from errbound.signoff.inputs import Columns

    columns = Columns(table)
    roles = make_roles(
        truth=columns.one(truth, "truth"),
        candidates={
            "pred": columns.several(pred, "pred"),
            "loss": columns.several(loss, "loss"),
            "correct": columns.several(correct, "correct"),
        },
        by=columns.subgroups(by),
        group=columns.one(group, "group"),
        spelling=spelling,
        na=na,
        scale=range,
        **_about_numbers(columns, numeric, tolerance, lower, upper, cap),
    )
    positive = None if positive is None else str(positive)
    job = make_comparison(
        roles, metric=metric, positive=positive, costs=costs, margin=margin, delta=delta, assume=assume
    )
    stream = columns.stream(job.roles, job.request.facts, with_features=False)
    with open_workers(scheduler) as workers:
        return compare_stream(stream, job, workers, columns.sight)
