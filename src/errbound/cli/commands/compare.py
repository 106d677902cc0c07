"""`errbound compare`."""

from typing import Annotated

import typer

from errbound.cli.options import (
    DETECTED,
    Assume,
    Cap,
    Cost,
    Delta,
    Explain,
    Force,
    Group,
    Json,
    Lower,
    Na,
    Notes,
    Numeric,
    Positive,
    Range,
    Report,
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
from errbound.cli.output import deliver_verdict, page_request
from errbound.errors import InputError
from errbound.tables.options import ReadOptions

EXAMPLE = "errbound compare results.csv --truth label --pred old --pred new --margin 1%"
GROUPS = {
    "Start here": "--truth --pred --margin --report",
    "Other things to compare by": "--metric --positive --cost --loss --correct --range",
    "For numbers": "--numeric --tolerance --lower --upper --cap",
    "The guarantee": "--by --group --assume --delta",
}


@reads_table
def compare(
    table: Annotated[str, typer.Argument(metavar="TABLE", help="The test rows: a file, a Parquet folder, or -.")],
    truth: Truth = None,
    pred: Annotated[list[str] | None, option("COL", "Twice: the old model's predictions, then the new one's.")] = None,
    loss: Annotated[list[str] | None, option("COL", "Instead of labels, twice: a score from 0 (best) to 1.")] = None,
    correct: Annotated[
        list[str] | None, option("COL", "Instead of labels, twice: a score from 0 to 1 (right).")
    ] = None,
    scale: Range = None,
    numeric: Numeric = False,
    tolerance: Tolerance = None,
    lower: Lower = None,
    upper: Upper = None,
    cap: Cap = None,
    metric: Annotated[
        str | None, option("METRIC", "Compare by error, recall, specificity or cost, or by inside or mae.", "--metric")
    ] = None,
    positive: Positive = None,
    cost: Cost = None,
    margin: Annotated[str | None, option("RATE", "Require that the second is no worse by more than this.")] = None,
    by: Ways = None,
    group: Group = None,
    assume: Assume = None,
    delta: Delta = "0.05",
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
    """Bound the difference in true error, misses, cost or loss between two models that were run on the same rows.

    With --margin, exits with 0 for a pass, 3 if it is not shown, and 4 if it is refuted. A void result exits with 3.
    """
    from errbound.signoff.checking import open_results
    from errbound.signoff.comparing import compare_stream
    from errbound.signoff.job import make_comparison
    from errbound.signoff.roles import make_roles
    from errbound.support.arguments import parse_rate
    from errbound.support.outputs import PAGE, check_outputs
    from errbound.support.workers import open_workers

    roles = make_roles(
        truth=truth,
        candidates={"pred": pred, "loss": loss, "correct": correct},
        by=by,
        scale=scale,
        numeric=numeric,
        tolerance=tolerance,
        lower=lower,
        upper=upper,
        cap=cap,
        group=group,
        spelling=spelling,
        na=na,
    )
    if cap is not None and metric in (None, "mae") and "%" in (margin or ""):
        raise InputError(
            "With --cap, --margin is an amount in the target's own units, and no percentage. Give one, as 0.5."
        )
    allowed, level = optional(parse_rate, margin, "--margin"), parse_rate(delta, "--delta")
    job = make_comparison(
        roles, metric=metric, positive=positive, costs=cost, margin=allowed, delta=level, assume=assume
    )
    page = page_request(report, title, notes)
    check_outputs([(report, PAGE)], [table], force=force)
    stream, sight = open_results(table, job.roles, reading)
    with open_workers(scheduler) as workers:
        result = compare_stream(stream, job, workers, sight)
    deliver_verdict(result, stream, page=page, explain=explain, as_json=as_json)
