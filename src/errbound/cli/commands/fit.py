import shlex
from typing import Annotated

import typer

from errbound.cli.options import (
    DETECTED,
    Abstain,
    Assume,
    By,
    Cost,
    Delta,
    Explain,
    Force,
    Group,
    Json,
    MaxError,
    Na,
    Notes,
    Positive,
    Report,
    Require,
    Scheduler,
    SpellingFlag,
    Title,
    option,
    optional,
    reads_table,
)
from errbound.cli.output import ARGUMENTS, ExitCode, page_request, print_json, print_warnings, write_page
from errbound.tables.options import ReadOptions

EXAMPLE = "errbound fit loans.csv --target status --out model.json"
GROUPS = {
    "Start here": "--target --example --ignore --use --positive --require --out --report",
    "Other things to ask for": "--max-error --cost --abstain --objective --by --delta",
    "How the rows were drawn, and are split": "--group --time --assume --seed --no-holdout",
    "The shape of the model": "--models --max-size --within --increasing --decreasing --order --max-literals",
}


@reads_table
def fit(
    table: Annotated[
        str | None, typer.Argument(metavar="TABLE", help="The labelled rows: a file, a Parquet folder, or -.")
    ] = None,
    target: Annotated[str | None, option("COL", "The column to predict.")] = None,
    example: Annotated[str | None, option("NAME", "Instead of a table: breast-cancer, digits, iris or wine.")] = None,
    require: Require = None,
    max_error: MaxError = None,
    positive: Positive = None,
    cost: Cost = None,
    abstain: Abstain = None,
    objective: Annotated[
        str | None, option("METRIC", "What to make best, such as f1. By default it follows from the request.")
    ] = None,
    by: By = None,
    time: Annotated[
        str | None,
        option("COL", "Learn from the earlier rows by this date or number, and be judged on the latest 30%.", "--time"),
    ] = None,
    within: Annotated[
        str | None, option("D", "Take the smallest model whose bound or objective is within this of the best, as 0.5%.")
    ] = None,
    increasing: Annotated[
        list[str] | None, option("COL", "A higher value must never make the positive class less likely. Repeatable.")
    ] = None,
    decreasing: Annotated[list[str] | None, option("COL", "The same, but never more likely. Repeatable.")] = None,
    order: Annotated[
        list[str] | None, option("COL=A,B,...", "A column's categories, from the lowest to the highest. Repeatable.")
    ] = None,
    models: Annotated[
        str,
        option(
            "FAMILY,...",
            "readable (tree, list, scorecard, linear), any (adds boosting, forest, blend), some of those, or kernel.",
        ),
    ] = "readable",
    no_holdout: Annotated[
        bool, typer.Option("--no-holdout", help="Learn from nearly all the rows, for a looser bound.")
    ] = False,
    max_size: Annotated[
        int | None, option("N", "The most tests or weights. By default, 32 a class if readable.")
    ] = None,
    max_literals: Annotated[int, option("K", "The most tests joined by 'and' in a rule.")] = 6,
    group: Group = None,
    ignore: Annotated[list[str] | None, option("COL", "A column not to use. Repeatable.")] = None,
    use: Annotated[
        list[str] | None, option("COL", "A column to predict from, though it looks like IDs or dates. Repeatable.")
    ] = None,
    assume: Assume = None,
    delta: Delta = "0.05",
    seed: Annotated[int, typer.Option(help="Fixes the split. Keeping the best of several voids the guarantee.")] = 0,
    out: Annotated[str | None, option("MODEL", "Save the model and its certificate.")] = None,
    force: Force = False,
    report: Report = None,
    title: Title = None,
    notes: Notes = None,
    spelling: SpellingFlag = None,
    na: Na = None,
    reading: ReadOptions = DETECTED,
    jobs: Annotated[int, option("N", "Threads, or -1 for every core. Same result.")] = -1,
    scheduler: Scheduler = None,
    explain: Explain = False,
    as_json: Json = False,
) -> None:
    """Learn a readable model that provably meets your requirements, or has a proven bound on its true error.

    Exits with 3, and saves nothing, if no model is shown to meet them, or if the table voids the guarantee.
    """
    from errbound.errors import InputError
    from errbound.fitting.fit import VoidBeforeSearchError, fit_table
    from errbound.fitting.job import FitRoles, make_job
    from errbound.readers.read import EXAMPLE_TARGET, example_table, open_table
    from errbound.report.fit import fit_summary, fit_view, reading_text, void_summary
    from errbound.report.statements import void_view
    from errbound.report.terminal import as_text, labelled
    from errbound.storage.file import save_record
    from errbound.support.arguments import parse_rate
    from errbound.support.outputs import MODEL, PAGE, check_outputs
    from errbound.support.progress import shown_progress
    from errbound.support.text import listed, printable, quoted
    from errbound.support.workers import open_workers
    from errbound.tables.orders import read_orders
    from errbound.tables.stream import Stream

    if (table is None) == (example is None):
        raise InputError("Give either a table, as in errbound fit data.csv --target COL, or --example breast-cancer.")
    job = make_job(
        models=models,
        delta=parse_rate(delta, "--delta"),
        holdout=not no_holdout,
        max_size=max_size,
        max_literals=max_literals,
        seed=seed,
        n_jobs=jobs,
        require=require or (),
        max_error=optional(parse_rate, max_error, "--max-error"),
        positive=positive,
        costs=cost,
        abstain=abstain,
        objective=objective,
        within=optional(parse_rate, within, "--within"),
        increasing=increasing,
        decreasing=decreasing,
        assume=assume,
    )
    orders = read_orders(order)
    page = page_request(report, title, notes)
    check_outputs([(out, MODEL), (report, PAGE)], [table], force=force)
    with shown_progress() as progress, open_workers(scheduler, 1 if jobs == 1 else 2) as workers:
        if table is None:
            rows, target = Stream.of_table(example_table(str(example))), target or EXAMPLE_TARGET
        else:
            rows = open_table(table, reading)
        if target is None:
            raise InputError(f"Say which column to predict with --target. There are {listed(rows.column_names, 30)}.")
        ignored, used = (tuple(dict.fromkeys(names or ())) for names in (ignore, use))
        roles = FitRoles(target, group, ignored, spelling, na, by, orders, time, used).as_named_in(rows.column_names)
        job = job.as_named_in(rows.column_names, roles)
        try:
            fitted = fit_table(rows, roles, job, progress, workers, stops_if_void=True)
            causes, n_rows = fitted.certificate.void_if, fitted.certificate.n_rows
        except VoidBeforeSearchError as stop:
            causes, n_rows = stop.causes, stop.n_rows

    if causes:
        if as_json:
            print_json(void_summary(causes, n_rows, job.delta))
        else:
            print(as_text(void_view(causes)))
            if paths := [path for path in (out, report) if path is not None]:
                print(labelled([("Saved", f"nothing was written to {listed(paths)}")]))
        raise typer.Exit(ExitCode.NOT_SHOWN)
    is_shown = fitted.shortfall is None
    if out is not None and is_shown:
        save_record(fitted, out)
    if page is not None:
        write_page(page, fitted, rows)
    if as_json:
        print_json(fit_summary(fitted))
    else:
        print(as_text(fit_view(fitted), explain=explain, source=reading_text(fitted, rows.name)))
        if out is not None:
            saved = (
                f"{quoted(out)}, for errbound predict, export and verify"
                if is_shown
                else f"nothing was written to {quoted(out)}"
            )
            print(labelled([("Saved", saved)]))
        if (rare := fitted.ignored_class) is not None:
            print(labelled([("Next", f"it all but ignores {quoted(rare[0])}. To catch most of those, run:")]))
            command = [
                "errbound",
                *ARGUMENTS.get(),
                "--require",
                "recall>=0.8",
                *(() if positive == rare[0] else ("--positive", rare[0])),
            ]
            print(f"  {printable(shlex.join(command))}")
    print_warnings([*fitted.notes, *fitted.warnings])
    if not is_shown:
        raise typer.Exit(ExitCode.NOT_SHOWN)
