"""What `fit` and `explore` share: their options, and opening the table with its study."""

import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, NoReturn

import typer

from errbound.cli.options import (
    DETECTED,
    Abstain,
    Assume,
    By,
    Cap,
    Cost,
    Delta,
    Explain,
    Force,
    Group,
    Json,
    MaxError,
    Na,
    Notes,
    Numeric,
    Positive,
    Report,
    Require,
    Scheduler,
    SpellingFlag,
    Title,
    Tolerance,
    option,
    optional,
    reads_table,
)
from errbound.cli.output import ExitCode, page_request, print_json
from errbound.errors import InputError
from errbound.tables.options import ReadOptions

if TYPE_CHECKING:
    from errbound.claims.records import Run
    from errbound.fitting.job import FitJob, FitRoles
    from errbound.report.page_files import PageRequest
    from errbound.studies.ledger import Ledger, Terms
    from errbound.support.outputs import Output
    from errbound.support.progress import Progress
    from errbound.support.workers import Workers
    from errbound.tables.stream import Stream

_GROUPS = {
    "Start here": "--target --example --ignore --use --positive --require {output} --report",
    "Other things to ask for": "--max-error --cost --abstain --objective --by --delta",
    "To predict a number": "--numeric --side --tolerance --cap",
    "How the rows were drawn, and are split": "--group --time --from-time --assume --seed --no-holdout",
    "Trying more than once": "--test --study --runs --anyway",
    "The shape of the model": "--models --max-size --within --increasing --decreasing --order --special --max-literals",
}


def groups_with(output: str) -> dict[str, str]:
    """Give the help's groups of flags, with a command's own flag for its `output`."""
    return {heading: flags.format(output=output) for heading, flags in _GROUPS.items()}


class Opened(NamedTuple):
    """A table that is ready to be learned from, with the ledger of its study. An example has none."""

    rows: "Stream"
    roles: "FitRoles"
    job: "FitJob"
    ledger: "Ledger | None"
    progress: "Progress"
    workers: "Workers"


@dataclass(frozen=True, kw_only=True)
class Learning:
    """The shared options, checked. `paths` are those of the table and of any `--test`, and are empty for an example."""

    paths: Sequence[str]
    example: str | None
    roles: "FitRoles"
    job: "FitJob"
    as_numeric: "Callable[[], FitJob] | None"
    study: str | None
    terms: "Terms"
    anyway: bool
    reading: ReadOptions
    scheduler: str | None
    page: "PageRequest | None"
    force: bool
    explain: bool
    as_json: bool

    def check_outputs(self, path: str | None, kind: "Output") -> None:
        """Refuse, before any long work, a place that this output or the page must not go to."""
        from errbound.studies.file import ENDING
        from errbound.support.outputs import PAGE, check_outputs

        outputs = [(path, kind), (self.page.path if self.page else None, PAGE)]
        if any(each and (each == self.study or str(each).endswith(ENDING)) for each, _ in outputs):
            raise InputError(
                f"An output cannot go to the study's file, or to any that ends in {ENDING}. Choose another name."
            )
        check_outputs(outputs, [*self.paths, self.study], force=self.force)

    @contextmanager
    def opened(self) -> Iterator[Opened]:
        """Open the tables, and hold their studies for as long as the block lasts."""
        from errbound.fitting.second_table import with_test_table
        from errbound.fitting.target import is_continuous
        from errbound.readers.examples import example_table
        from errbound.readers.read import open_table
        from errbound.studies.finding import open_ledger, sought_in_files
        from errbound.studies.fingerprint import TableInHand
        from errbound.support.progress import shown_progress
        from errbound.support.text import listed
        from errbound.support.workers import open_workers
        from errbound.tables.stream import Stream
        from errbound.tables.two_tables import with_names_of

        with shown_progress() as progress, open_workers(self.scheduler, 1 if self.job.n_jobs == 1 else 2) as workers:
            rows = (
                open_table(self.paths[0], self.reading)
                if self.paths
                else Stream.of_table(example_table(str(self.example)))
            )
            if not self.roles.target:
                raise InputError(
                    f"Say which column to predict with --target. There are {listed(rows.column_names, 30)}."
                )
            roles, tables = self.roles.as_named_in(rows.column_names), [rows]
            roles.features(rows)
            job = self.as_numeric() if self.as_numeric and is_continuous(rows, roles.target) else self.job
            job = job.as_named_in(rows.column_names, roles)
            if len(self.paths) > 1:
                tables.append(Stream.of_table(with_names_of(rows, open_table(self.paths[1], self.reading))))
                rows = with_test_table(rows, tables[1], roles, job)
            held = [(path, TableInHand(each, roles.target)) for path, each in zip(self.paths, tables, strict=False)]
            with (
                open_ledger(sought_in_files(held, self.study), self.terms, progress)
                if held
                else nullcontext() as ledger
            ):
                yield Opened(rows, roles, job, ledger, progress, workers)

    def stop_as_void(
        self, causes: Sequence[str], unwritten: Sequence[object], summary: dict[str, object], run: "Run | None" = None
    ) -> NoReturn:
        """Print why there is no guarantee, and exit."""
        from errbound.report.statements import void_view
        from errbound.report.terminal import as_text, labelled
        from errbound.support.text import listed

        if self.as_json:
            print_json(summary)
        else:
            paths = [str(path) for path in (*unwritten, self.page and self.page.path) if path is not None]
            lines = (
                [("Study", f"this came to light in the sealed rows, so it has cost run {run.number}")] if run else []
            )
            lines += [("Saved", f"nothing was written to {listed(paths)}")] if paths else []
            print("\n".join(filter(None, [as_text(void_view(causes)), labelled(lines)])))
        raise typer.Exit(ExitCode.NOT_SHOWN)


def _learning(
    table: Annotated[
        str | None, typer.Argument(metavar="TABLE", help="The labelled rows: a file, a Parquet folder, or -.")
    ] = None,
    target: Annotated[str | None, option("COL", "The column to predict.")] = None,
    example: Annotated[
        str | None, option("NAME", "Instead of a table: loans, breast-cancer, digits, iris or wine.")
    ] = None,
    require: Require = None,
    max_error: MaxError = None,
    positive: Positive = None,
    cost: Cost = None,
    abstain: Abstain = None,
    objective: Annotated[
        str | None, option("METRIC", "What to make best, such as f1. By default it follows from the request.")
    ] = None,
    numeric: Numeric = False,
    side: Annotated[str | None, option("upper|lower", "Give only this end of the interval.", "--side")] = None,
    tolerance: Tolerance = None,
    cap: Cap = None,
    by: By = None,
    time: Annotated[
        str | None,
        option("COL", "Learn from the earlier rows by this date or number, and be judged on the latest 30%.", "--time"),
    ] = None,
    from_time: Annotated[str | None, option("T", "With --time: be judged on the rows from this time on.")] = None,
    within: Annotated[
        str | None, option("D", "Take the smallest model within this of the best, as 0.5%. 0 takes the very best.")
    ] = None,
    increasing: Annotated[
        list[str] | None,
        option("COL", "A higher value must never lower the number, or the positive class's chance. Repeatable."),
    ] = None,
    decreasing: Annotated[list[str] | None, option("COL", "The same, but never raise it. Repeatable.")] = None,
    order: Annotated[
        list[str] | None, option("COL=A,B,...", "A column's categories, from the lowest to the highest. Repeatable.")
    ] = None,
    special: Annotated[
        list[str] | None, option("COL=A,B", "Codes such as -999, to take off a column's scale. Repeatable.")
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
    seed: Annotated[int | None, option("N", "Fixes the split, which its study then keeps. By default 0.")] = None,
    test: Annotated[
        str | None, option("TABLE", "Fresh rows to be judged on. All of the first table is then open.")
    ] = None,
    study: Annotated[
        str | None, option("FILE", "The record of what has been seen. By default, NAME.study.json beside the table.")
    ] = None,
    runs: Annotated[
        int | None, option("N", "Before the first run: allow N of them, with equal shares of delta.")
    ] = None,
    anyway: Annotated[
        bool, typer.Option("--anyway", help="Spend a run, though it has under one chance in four.")
    ] = False,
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
) -> Learning:
    from errbound.fitting.job import FitRoles, make_job
    from errbound.readers.examples import EXAMPLE_TARGET
    from errbound.studies.ledger import Terms
    from errbound.support.arguments import checked_count, parse_rate
    from errbound.tables.orders import read_orders
    from errbound.tables.specials import read_specials

    if (table is None) == (example is None):
        raise InputError("Give either a table, as in errbound fit data.csv --target COL, or --example loans.")
    if example is not None and (test, study, runs) != (None, None, None):
        raise InputError("An --example keeps no study, so it takes no --test, --study or --runs. Leave that out.")
    if table == test == "-":
        raise InputError("Only one of the two tables can come from standard input. Save the other in a file.")
    make = functools.partial(
        make_job,
        models=models,
        delta=parse_rate(delta, "--delta"),
        holdout=not no_holdout,
        max_size=max_size,
        max_literals=max_literals,
        seed=seed or 0,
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
        side=side,
        cap=cap,
        tolerance=tolerance,
    )
    job = make(numeric=numeric)
    is_about_classes = require or max_error or positive or cost or abstain or objective or no_holdout
    ignored, used = (tuple(dict.fromkeys(names or ())) for names in (ignore, use))
    target = target or ("" if example is None else EXAMPLE_TARGET)
    return Learning(
        paths=[path for path in (table, test) if path is not None],
        example=example,
        roles=FitRoles(
            target, group, ignored, spelling, na, by, read_orders(order), time, used, read_specials(special), from_time
        ),
        job=job,
        as_numeric=None if is_about_classes else functools.partial(make, numeric=True),
        study=study,
        terms=Terms(
            seed,
            None if runs is None else checked_count(runs, "--runs", least=1, most=10**6),
            "unsteered" in job.settings.assume,
        ),
        anyway=anyway,
        reading=reading,
        scheduler=scheduler,
        page=page_request(report, title, notes),
        force=force,
        explain=explain,
        as_json=as_json,
    )


def learns(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command all the shared options, and hand it their values as its first parameter, a `Learning`."""
    shared, (_, *own) = inspect.signature(_learning).parameters, inspect.signature(command).parameters.values()

    @functools.wraps(command)
    def with_options(**arguments: Any) -> None:
        command(_learning(**{name: arguments.pop(name) for name in shared}), **arguments)

    with_options.__signature__ = inspect.Signature([*shared.values(), *own])  # type: ignore[attr-defined]
    return reads_table(with_options)
