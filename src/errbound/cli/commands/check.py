"""`errbound check`."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from errbound.cli.options import (
    DETECTED,
    Abstain,
    Assume,
    Cap,
    Cost,
    Delta,
    Explain,
    Force,
    Group,
    Json,
    Lower,
    MaxError,
    Na,
    Notes,
    Numeric,
    Positive,
    Range,
    Report,
    Require,
    Scheduler,
    SpellingFlag,
    Title,
    Tolerance,
    Truth,
    Upper,
    Ways,
    option,
    optional,
    reads_table,
)
from errbound.cli.output import deliver_verdict, messages_with_flags, page_request
from errbound.tables.options import ReadOptions

if TYPE_CHECKING:
    from errbound.signoff.job import CheckJob
    from errbound.signoff.results import Check
    from errbound.tables.stream import Stream
    from errbound.tables.table import Table

EXAMPLE = "errbound check results.csv --truth label --pred predicted --max-error 5%"
GROUPS = {
    "Start here": "--truth --pred --max-error --require --positive --out --report",
    "Other things to check": "--model --certificate --score --confidence --threshold --loss --correct --range --judge "
    "--predictions --errors --rows",
    "For numbers": "--numeric --tolerance --lower --upper --cap",
    "Other things to ask for": "--cost --abstain --by --delta",
    "How the test was run": "--group --tried --anytime --prevalence --train --id --seed --assume",
}


@reads_table
def check(
    table: Annotated[
        str | None, typer.Argument(metavar="[TABLE]", help="The test rows: a file, a Parquet folder, or -.")
    ] = None,
    truth: Truth = None,
    pred: Annotated[list[str] | None, option("COL", "A model's predictions. Repeat it for the best of many.")] = None,
    model: Annotated[
        str | None,
        option("MODEL", "Instead of --pred: run this saved model, and test its certificate's claims.", "--model"),
    ] = None,
    certificate: Annotated[
        str | None, option("CERT", "Test the claims that --out saved, on these new rows. It names the columns.")
    ] = None,
    score: Annotated[
        list[str] | None, option("COL", "Instead of --pred: scores, higher for the positive class. Repeatable.")
    ] = None,
    confidence: Annotated[
        str | None, option("COL", "With --pred and --abstain: decide only the rows where this is high enough.")
    ] = None,
    threshold: Annotated[
        list[str] | None,
        option("T", "Flag scores of T or more; twice for a band. Without it, the best that passes is found."),
    ] = None,
    loss: Annotated[
        list[str] | None, option("COL", "Instead of labels: a score from 0 (best) to 1. Repeatable.")
    ] = None,
    correct: Annotated[
        list[str] | None, option("COL", "Instead of labels: a score from 0 to 1 (right). Repeatable.")
    ] = None,
    scale: Range = None,
    numeric: Numeric = False,
    tolerance: Tolerance = None,
    lower: Lower = None,
    upper: Upper = None,
    cap: Cap = None,
    judge: Annotated[
        str | None, option("COL", "A cheap judge's labels or grades. Only a random few rows then need true ones.")
    ] = None,
    predictions: Annotated[
        str | None, option("TABLE", "The models' columns are in this table, to be joined by --id.")
    ] = None,
    errors: Annotated[str | None, option("K", "Instead of a table: the count of errors.")] = None,
    rows: Annotated[str | None, option("N", "Instead of a table: the count of rows.")] = None,
    max_error: MaxError = None,
    require: Require = None,
    cost: Cost = None,
    abstain: Abstain = None,
    tried: Annotated[str | None, option("M", "How many models, all fixed in advance, were run on these rows.")] = None,
    positive: Positive = None,
    by: Ways = None,
    group: Group = None,
    prevalence: Annotated[
        str | None, option("RATE", "For a rebalanced test set: the positive class's real share.")
    ] = None,
    anytime: Annotated[
        bool, typer.Option("--anytime", help="Bounds that hold however often you look as rows arrive.")
    ] = False,
    train: Annotated[str | None, option("TABLE", "The training rows, to be searched for test rows.")] = None,
    id_column: Annotated[str | None, option("COL", "Refuse if one of these repeats, or is in --train.", "--id")] = None,
    assume: Assume = None,
    delta: Delta = "0.05",
    seed: Annotated[str, option("S", "Picks the rows that plan a threshold, and the blocks of the AUC.")] = "0",
    out: Annotated[str | None, option("CERT", "Save a certificate, for verify, show and --certificate.")] = None,
    report: Report = None,
    force: Force = False,
    title: Title = None,
    notes: Notes = None,
    spelling: SpellingFlag = None,
    na: Na = None,
    reading: ReadOptions = DETECTED,
    scheduler: Scheduler = None,
    explain: Explain = False,
    as_json: Json = False,
) -> None:
    """Bound the true error of a model you already have, and test it against requirements.

    Exits with 0 for a pass, 3 if a requirement is not shown or the result is void, and 4 if it is refuted.
    """
    from errbound.errors import InputError
    from errbound.planning.expressions import parse_count
    from errbound.signoff.job import make_job
    from errbound.signoff.judging import judge_counts
    from errbound.signoff.roles import CandidateKind, make_roles
    from errbound.support.arguments import parse_rate
    from errbound.support.outputs import CERTIFICATE, PAGE, check_outputs
    from errbound.support.workers import open_workers

    if table is None and (errors is None or rows is None):
        raise InputError("Give a table with --truth and --pred or --model, or the counts, as in --errors 3 --rows 500.")
    if table is not None and (errors is not None or rows is not None):
        raise InputError("Give either a table, or --errors and --rows, not both.")
    candidates: dict[CandidateKind, list[str] | None] = {"pred": pred, "score": score, "loss": loss, "correct": correct}
    columns: dict[str, Any] = {"truth": truth, "by": by, "group": group, "id": id_column, "judge": judge}
    columns |= {"confidence": confidence, "scale": scale}
    columns |= {"numeric": numeric, "tolerance": tolerance, "lower": lower, "upper": upper, "cap": cap}
    of_table: dict[Any, object] = {
        **candidates,
        **columns,
        "train": train,
        "predictions": predictions,
        "model": model,
        "certificate": certificate,
    }
    if table is None and (flag := next((name for name, given in of_table.items() if given), None)):
        raise InputError(f"--{flag.replace('scale', 'range')} and the other columns need a table, not counts.")
    if table is None and (spelling, na, scheduler, reading) != (None, None, None, DETECTED):
        raise InputError(
            "Counts are not read from a table, so leave out --scheduler and the flags that say how to read one."
        )
    if [table, train, predictions].count("-") > 1:
        raise InputError("Only one table can come from standard input. Give the other as a file.")
    columns |= {"spelling": spelling, "na": na}
    # With a band, a comma can only stand between its two ends.
    ends = [end for each in threshold or () for end in (each.strip("[]()").split(",") if abstain else [each])]
    options: dict[str, Any] = {
        "max_error": optional(parse_rate, max_error, "--max-error"),
        "require": require or (),
        "n_tried": optional(parse_count, tried, "--tried"),
        "positive": positive,
        "prevalence": optional(parse_rate, prevalence, "--prevalence"),
        "anytime": anytime,
        "costs": cost or None,
        "abstain": abstain,
        "threshold": [parse_rate(end, "--threshold") for end in ends] or None,
        "seed": parse_count(seed, "--seed"),
        "delta": parse_rate(delta, "--delta"),
        "assume": assume,
        "saves": out is not None,
    }
    page = page_request(report, title, notes)
    check_outputs([(out, CERTIFICATE), (report, PAGE)], [table, train, predictions, model, certificate], force=force)

    stream = None
    if table is None:
        job = make_job(None, **options)
        with messages_with_flags():
            result = judge_counts(job, parse_count(str(errors), "n_errors"), parse_count(str(rows), "n_rows"))
    elif model is None:
        columns["are_elsewhere"] = predictions is not None
        if certificate is None:
            job = make_job(make_roles(candidates=candidates, **columns), **options)
        else:
            from errbound.signoff.certificates import certificate_job, open_certificate

            job = certificate_job(open_certificate(certificate), candidates, columns, options)
        result, stream = _check_columns(table, reading, job, train, predictions, scheduler)
    else:
        from errbound.predicting.labelling import open_for
        from errbound.signoff.saved_model import check_model, model_job, refuse_beside_model
        from errbound.verification.api import open_model

        refuse_beside_model({name: given or None for name, given in of_table.items()} | options)
        job = model_job(fitted := open_model(model), os.path.basename(model), columns, options)
        pieces = open_for(fitted, table, reading, keep_blank_rows=False)
        with open_workers(scheduler) as workers:
            result, stream = check_model(fitted, pieces, job, _training_rows(train, reading, job), workers)
    if out is not None:
        from errbound.signoff.checking import save_certificate

        result = replace(result, warnings=(*result.warnings, *save_certificate(result, out)))
    deliver_verdict(result, stream, page=page, explain=explain, as_json=as_json, saved=out if result._saved else None)


def _check_columns(
    table: str,
    reading: ReadOptions,
    job: "CheckJob",
    train: str | None,
    predictions: str | None,
    scheduler: str | None,
) -> tuple["Check", "Stream"]:
    from errbound.signoff.checking import check_stream, open_results
    from errbound.support.workers import open_workers

    roles = job.roles
    assert roles is not None
    own = roles if predictions is None else replace(roles, candidates=())
    stream, sight = open_results(table, own, reading, with_features=train is not None)
    predicted = None if predictions is None else open_results(predictions, roles.of_predictions, _for_others(reading))
    training = _training_rows(train, reading, replace(job, roles=own))
    with open_workers(scheduler) as workers:
        return check_stream(stream, job, training, workers, sight, predicted), stream.select(
            own.with_combinations(stream.column_names).columns
        )


def _training_rows(path: str | None, reading: ReadOptions, job: "CheckJob") -> "Table | None":
    from errbound.readers.read import read_table

    named = () if job.roles is None else job.roles.columns
    return None if path is None else read_table(path, _for_others(reading), named=named, may_lack=True)


def _for_others(reading: ReadOptions) -> ReadOptions:
    """The options for any other table: of the test table's flags, only the decimal mark and what is accepted."""
    return ReadOptions(keep_index=True, decimal=reading.decimal, accept=reading.accept)
