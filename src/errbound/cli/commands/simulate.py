"""`errbound simulate`."""

from typing import Annotated, Any

import typer

from errbound.cli.options import (
    DETECTED,
    ClassName,
    Dim,
    Force,
    FormulaText,
    Json,
    K,
    Na,
    Notes,
    Plot,
    Scheduler,
    Title,
    option,
    optional,
    reads_table,
)
from errbound.cli.output import (
    flag_for,
    messages_with_flags,
    page_request,
    print_result,
    print_warnings,
    with_flags,
    write_page,
)
from errbound.tables.options import ReadOptions

EXAMPLE = "errbound simulate pac --class intervals --noise 10% --plot pac.png"
GROUPS = {
    "Start here": "--trials --rows --seed --delta --plot --report",
    "The class": "--class --formula --dim --k",
    "For some experiments": "--target --distribution --noise --max-error --true-error --tried --gap --models",
    "For coverage": "--require --positive --cost --abstain --objective --by --no-holdout --max-size --ignore",
    "For coverage, of a number": "--numeric --side --cap --tolerance",
}

EXPERIMENTS = (
    "pac",
    "hoeffding",
    "selection",
    "version-space",
    "ghost",
    "srm",
    "bias-variance",
    "no-free-lunch",
    "coverage",
)


@reads_table
def simulate(
    experiment: Annotated[str, typer.Argument(metavar="EXPERIMENT", help="Which experiment to run, such as pac.")],
    table: Annotated[str | None, typer.Argument(metavar="[TABLE]", help="coverage: the whole population.")] = None,
    trials: Annotated[str | None, option("T", "How many times to repeat it.")] = None,
    seed: Annotated[int, typer.Option(help="Fixes the result, whatever the number of workers.")] = 0,
    rows: Annotated[str | None, option("N", "The size of each sample.")] = None,
    delta: Annotated[str | None, option("RATE", "The chance that a guarantee fails. 0.05 by default.")] = None,
    hypothesis_class: ClassName = None,
    formula: FormulaText = None,
    dim: Dim = None,
    k: K = None,
    target: Annotated[
        str | None,
        option("TARGET", "pac, version-space: its numbers, such as -0.5,0.2 for an interval. coverage: a column."),
    ] = None,
    distribution: Annotated[str | None, option("NAME", "pac, version-space: uniform or skewed.")] = None,
    noise: Annotated[str | None, option("RATE", "pac, srm: the chance that a label is flipped.")] = None,
    max_error: Annotated[str | None, option("RATE", "pac, version-space: epsilon. coverage: as for fit.")] = None,
    true_error: Annotated[str | None, option("RATE", "hoeffding, selection: each model's true error.")] = None,
    tried: Annotated[str | None, option("M,...", "selection, ghost: how many models compete.")] = None,
    gap: Annotated[str | None, option("RATE", "ghost: the distance from the true error.")] = None,
    require: Annotated[list[str] | None, option("CLAIM", "coverage: as for fit.")] = None,
    positive: Annotated[str | None, option("LABEL", "coverage: as for fit.")] = None,
    cost: Annotated[list[str] | None, option("SPEC", "coverage: as for fit.")] = None,
    abstain: Annotated[str | None, option("LABEL", "coverage: as for fit.")] = None,
    objective: Annotated[str | None, option("METRIC", "coverage: as for fit.")] = None,
    numeric: Annotated[bool, typer.Option("--numeric", help="coverage: as for fit.")] = False,
    side: Annotated[str | None, option("upper|lower", "coverage: as for fit.", "--side")] = None,
    cap: Annotated[str | None, option("C", "coverage: as for fit.", "--cap")] = None,
    tolerance: Annotated[str | None, option("T", "coverage: as for fit.", "--tolerance")] = None,
    by: Annotated[str | None, option("COL", "coverage: as for fit.")] = None,
    models: Annotated[
        str | None, option("NAME,...", "bias-variance: from constant, line, ax, ax^2 and ax^2+b. coverage: as for fit.")
    ] = None,
    no_holdout: Annotated[bool, typer.Option("--no-holdout", help="coverage: as for fit.")] = False,
    max_size: Annotated[int | None, option("N", "coverage: as for fit.")] = None,
    ignore: Annotated[list[str] | None, option("COL", "coverage: as for fit.")] = None,
    na: Na = None,
    plot: Plot = None,
    report: Annotated[str | None, option("HTML", "Write a page to project: question, plot and conclusion.")] = None,
    title: Title = None,
    notes: Notes = None,
    reading: ReadOptions = DETECTED,
    jobs: Annotated[int | None, option("N", "Processes, or -1 for every core.")] = None,
    scheduler: Scheduler = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """See the theory at work, in an experiment whose truth is known.

    EXPERIMENT is pac, hoeffding, selection, version-space, ghost, srm, bias-variance, no-free-lunch or coverage.
    """
    from inspect import signature

    from errbound.errors import InputError
    from errbound.planning.expressions import parse_count
    from errbound.report.plots import check_plot_format
    from errbound.support.arguments import parse_rate
    from errbound.support.outputs import PAGE, PLOT, check_outputs
    from errbound.support.progress import shown_progress
    from errbound.support.text import quoted, suggestion

    if (name := experiment.lower().replace("_", "-")) not in EXPERIMENTS:
        raise InputError(f"There is no experiment {quoted(experiment)}. {suggestion(name, EXPERIMENTS)}")
    if jobs is not None and scheduler is not None:
        raise InputError("--jobs counts processes on this machine, and --scheduler uses a cluster instead. Keep one.")
    check_outputs([(plot, PLOT), (report, PAGE)], [table], force=force)
    check_plot_format(plot)
    page = page_request(report, title, notes)

    from errbound import lab
    from errbound.readers.read import read_table
    from errbound.report.plots import save_plot

    with messages_with_flags(), shown_progress():
        counts = {"n_trials": trials, "n_rows": rows, "dim": dim, "k": k}
        rates = {"delta": delta, "noise": noise, "max_error": max_error, "true_error": true_error, "gap": gap}
        fields = None if tried is None else [parse_count(each, "n_tried") for each in tried.split(",")]
        given: dict[str, Any] = {
            **{key: optional(parse_count, text, key) for key, text in counts.items()},
            **{key: optional(parse_rate, text, key) for key, text in rates.items()},
            "table": table,
            "hypothesis_class": hypothesis_class,
            "formula": formula,
            "target": target if target is None or name == "coverage" else target.split(","),
            "distribution": distribution,
            "n_tried": fields[0] if fields and len(fields) == 1 else fields,
            "require": require or None,
            "positive": positive,
            "costs": cost or None,
            "abstain": abstain,
            "objective": objective,
            "numeric": numeric or None,
            "side": side,
            "cap": cap,
            "tolerance": tolerance,
            "by": by,
            "models": models,
            "holdout": False if no_holdout else None,
            "max_size": max_size,
            "ignore": ignore or None,
            "na": na,
            "n_jobs": jobs,
            "scheduler": scheduler,
        }
        given = {key: value for key, value in given.items() if value is not None}
        run = getattr(lab, name.replace("-", "_"))
        if stray := [key for key in given if key not in signature(run).parameters]:
            flag = {"table": "table", "holdout": "--no-holdout", "costs": "--cost"}.get(stray[0], flag_for(stray[0]))
            raise InputError(f"The experiment {name} takes no {flag}. Leave it out.")
        if table is not None:
            given["table"] = read_table(table, reading)
        result = run(**given, random_state=seed)
    if page is not None:
        write_page(page, result)
    if plot is not None:
        save_plot(result, plot)
    print_result(result, as_json=as_json)
    print_warnings(map(with_flags, result.warnings))
