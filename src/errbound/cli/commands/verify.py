from typing import Annotated

import typer

from errbound.cli.options import DETECTED, Json, SavedModel, option, reads_table
from errbound.cli.output import ExitCode, print_result
from errbound.tables.options import ReadOptions

EXAMPLE = "errbound verify model.json loans.csv"
GROUPS = {"For a model of two tables": "--test"}


@reads_table
def verify(
    model: SavedModel,
    table: Annotated[
        str | None,
        typer.Argument(metavar="[TABLE]", help="The table it was fitted or checked on, to recount the errors."),
    ] = None,
    test: Annotated[str | None, option("TABLE", "The second table, if fit was given one.")] = None,
    reading: ReadOptions = DETECTED,
    as_json: Json = False,
) -> None:
    """Recheck a saved model or certificate by separate code. Exits with 4 if it fails, or 3 if it is void."""
    from errbound.signoff.verifying import verify_file

    result = verify_file(model, table, reading, test)
    print_result(result, as_json=as_json)
    if not result.verified:
        raise typer.Exit(ExitCode.NOT_SHOWN if result.verdict == "void" else ExitCode.REFUTED)
