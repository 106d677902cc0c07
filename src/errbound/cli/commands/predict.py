"""`errbound predict`."""

import sys
from collections.abc import Iterator
from itertools import chain
from typing import Annotated, Any

import typer

from errbound.cli.options import DETECTED, Force, Json, Keep, SavedModel, Scheduler, option, reads_table
from errbound.tables.options import ReadOptions

EXAMPLE = "errbound predict model.json new_rows.csv --keep id --out predictions.csv"
GROUPS = {"Start here": "--out --keep --scores --reasons"}


@reads_table
def predict(
    model: SavedModel,
    table: Annotated[
        str,
        typer.Argument(metavar="TABLE", help="The rows to label: a file, a Parquet folder, or - for standard input."),
    ],
    out: Annotated[
        str | None, option("FILE", "Write the predictions here: .csv, .tsv, either with .gz, or .parquet.")
    ] = None,
    keep: Keep = None,
    scores: Annotated[
        bool, typer.Option("--scores", help="Add each row's score, and an estimate of its probability.")
    ] = False,
    reasons: Annotated[
        int | None, option("N", "Add the N things that pushed each row most towards its answer.")
    ] = None,
    reading: ReadOptions = DETECTED,
    scheduler: Scheduler = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Give new rows a saved model's label, or its number and interval, and watch for rows unlike those that it was
    fitted on.

    It exits with 3, after writing, if a cell that the model needs cannot be read or a column has moved grossly.
    """
    from errbound.cli.output import ExitCode, print_json, print_utf8, print_warnings
    from errbound.errors import InputError
    from errbound.predicting.explanations import MOST_REASONS, refuse_reasons
    from errbound.predicting.labelling import LabelledBatches, open_for
    from errbound.report.predictions import PARQUET_SUFFIXES, Part, PredictionTable, separator_for
    from errbound.support.arguments import checked_count
    from errbound.support.files import check_destination
    from errbound.support.outputs import check_outputs
    from errbound.support.text import counted, printable, quoted
    from errbound.support.workers import open_workers
    from errbound.tables.column_names import match_names
    from errbound.tables.parquet import write_parquet
    from errbound.verification.api import open_model

    out = None if out == "-" else out
    if out is not None:
        check_destination(out, [model, table])
    elif keep and as_json:
        raise InputError("--keep carries columns into the table of predictions. Add --out, or leave out --json.")
    fitted = open_model(model)
    if reasons is not None:
        checked_count(reasons, "--reasons", least=1, most=MOST_REASONS)
        refuse_reasons(fitted)
    is_parquet = out is not None and out.lower().endswith(PARQUET_SUFFIXES)
    pieces = open_for(fitted, table, reading, keep_blank_rows=True)
    first = next(pieces)
    own_names = match_names(keep or (), first.column_names)
    wanted = PredictionTable(
        fitted=fitted,
        kept=list(dict.fromkeys(own_names.get(name, name) for name in keep or ())),
        has_scores=scores,
        n_reasons=reasons or 0,
        as_csv=not is_parquet and (out is not None or not as_json),
        as_json=as_json,
        is_for_terminal=out is None and sys.stdout.isatty(),
        separator=separator_for(out),
    )
    check_outputs([(out, wanted.output(first.column_names))], [model, table], force=force)
    source, lists, about_output = f"{first.name} ({first.reading.describe()})", dict[str, list[Any]](), []
    with open_workers(scheduler) as workers:
        batches = LabelledBatches(fitted, chain([first], pieces), wanted.kept, wanted.part, workers, wanted.width)

        def parts() -> Iterator[Part]:
            for part in batches:
                for key, values in part.lists.items():
                    lists.setdefault(key, []).extend(values)
                yield part

        if out is None:
            about_output = wanted.write_csv(parts(), len if as_json else print_utf8)
        elif is_parquet:
            write_parquet((part.frame for part in parts()), out)
        else:
            about_output = wanted.write_text_file(parts(), out)
    void_if = list(batches.sightings.void_if(fitted, fitted.used_columns).values())
    warnings = batches.sightings.warnings(fitted, fitted.used_columns) + about_output
    if fitted.certificate.void_if:
        warnings.append("This model was saved as void, so its labels carry no guarantee. errbound show says why.")
    if as_json:
        print_json({**lists, "void_if": void_if, "warnings": warnings})
    sys.stdout.flush()
    print(f"Read {source}: {counted(batches.sightings.n_rows, 'row')}", file=sys.stderr)
    if scores:
        about = quoted(fitted.labels[fitted.focus]) if len(fitted.schema.labels) == 2 else "each row's best label"
        print(f"Scores and probabilities are for {about}. The probabilities are estimates", file=sys.stderr)
    for cause in void_if:
        print(f"VOID: {printable(cause)}", file=sys.stderr)
    print_warnings(each for each in warnings if each not in void_if)
    if void_if:
        raise typer.Exit(ExitCode.NOT_SHOWN)
