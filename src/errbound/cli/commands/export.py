"""`errbound export`."""

import sys
from typing import Annotated, Literal

import typer

from errbound.cli.options import Force, Json, Keep, SavedModel, option

EXAMPLE = "errbound export model.json --to sql --dialect postgres --from loans --keep id"
GROUPS = {
    "Start here": "--to --out --keep",
    "For SQL": "--dialect --from --self-test",
}


def export(
    model: SavedModel,
    to: Annotated[
        Literal["sql", "python", "xlsx"] | None,
        typer.Option("--to", help="What to write. By default it follows from the ending of --out."),
    ] = None,
    dialect: Annotated[
        str | None,
        option("NAME", "For SQL: duckdb (the default), sqlite, postgres, mysql, spark, bigquery, snowflake or tsql."),
    ] = None,
    from_table: Annotated[
        str | None, option("NAME", "For SQL: the table to select from. By default, input.", "--from")
    ] = None,
    self_test: Annotated[
        bool, typer.Option("--self-test", help="For SQL: write a query that checks your database on made-up rows.")
    ] = False,
    keep: Keep = None,
    out: Annotated[str | None, option("FILE", "Write it here. A workbook needs this.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a saved model as SQL, a Python file or a workbook, with its certificate. None needs errbound to run."""
    from errbound.cli.output import print_json, print_utf8
    from errbound.errors import InputError
    from errbound.exporting import api
    from errbound.support.text import printable, quoted

    out = None if out == "-" else out
    target = api.export_target(to, out)
    if target == "xlsx" and out is None:
        raise InputError("A workbook cannot be printed. Say where to write it, as in --out model.xlsx.")
    content = api.export(
        model,
        to=target,
        dialect=dialect,
        from_table=from_table,
        keep=keep or (),
        self_test=self_test,
        out=out,
        force=force,
    )
    if as_json:
        print_json({"to": target, "out": out, "text": content if isinstance(content, str) else None})
    elif out is None:
        # A terminal would obey a control character in a column's name.
        print_utf8(("\n".join(map(printable, content.split("\n"))) if sys.stdout.isatty() else content).encode())
    elif self_test:
        print(
            f"Wrote {quoted(out)}. Run it in your database: it needs no table, and must answer PASS.", file=sys.stderr
        )
    else:
        where = 'Its sheet "About"' if target == "xlsx" else "Its opening comment"
        print(f"Wrote {quoted(out)}. {where} gives the certificate, and the input that it expects.", file=sys.stderr)
