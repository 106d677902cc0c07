"""`errbound.export`, which the command calls too."""

import os
from collections.abc import Iterable
from typing import Any, Literal

from errbound.errors import InputError, VoidError
from errbound.exporting.inputs import inputs_of, members_of
from errbound.models.additive import LinearRule
from errbound.models.blend import Blend
from errbound.models.families import FAMILY_TITLES
from errbound.models.large import Ensemble
from errbound.report.view import result_in
from errbound.storage.fitted_model import FittedModel
from errbound.support.files import PathLike, write_atomically
from errbound.support.outputs import EXPORT, check_outputs
from errbound.support.text import listed, quoted, suggestion
from errbound.verification.api import open_model

Target = Literal["sql", "python", "xlsx"]

_BY_SUFFIX: dict[str, Target] = {".sql": "sql", ".py": "python", ".xlsx": "xlsx"}


def export(
    model: Any,
    *,
    to: Target | None = None,
    dialect: str | None = None,
    from_table: str | None = None,
    keep: str | Iterable[str] = (),
    self_test: bool = False,
    out: PathLike | None = None,
    force: bool = False,
) -> Any:
    """Write a certified model as a query, a Python file or a workbook, each of which runs without errbound.

    Each starts with its certificate and the input that it expects. It gives a row the answer that `predict` does or,
    if it cannot read one of the row's cells, none. A void model raises `VoidError`.

    Parameters
    ----------
    model : CertifiedClassifier, CertifiedRegressor or path
        A fitted model, or its file. Any readable one can be exported, and to Python also boosting, forests
        and blends without a kernel machine.
    to : {"sql", "python", "xlsx"}, optional
        By default it follows from the ending of `out`.
    dialect : str, default="duckdb"
        For SQL. "duckdb", "sqlite", "postgres", "mysql" and "spark" are run by our tests. "bigquery", "snowflake"
        and "tsql" are not, so run the `self_test` there first.
    from_table : str, default="input"
        For SQL, the table to select from, such as "sales.loans".
    keep : str or list of str, optional
        For SQL, columns to select beside the prediction, such as an ID.
    self_test : bool, default=False
        For SQL, write instead a query that needs no table. It puts made-up rows to the model, and answers PASS if
        each gets its right label.
    out : path, optional
        Where to write it. An export that is there is replaced, but only once the new one is whole.
    force : bool, default=False
        Replace any other file too.

    Returns
    -------
    str or bytes
        The text of the query or of the file, or the bytes of the workbook.

    Examples
    --------
    >>> import errbound, sqlite3
    >>> model = errbound.CertifiedClassifier("tree").fit([[0], [5]] * 20, ["a", "b"] * 20)
    >>> database = sqlite3.connect(":memory:")
    >>> _ = database.execute("CREATE TABLE input AS SELECT 7 AS x0")
    >>> database.execute(export(model, to="sql", dialect="sqlite")).fetchall()
    [('b',)]
    >>> database.close()
    """
    target, kept = export_target(to, out), list(dict.fromkeys(map(str, [keep] if isinstance(keep, str) else keep)))
    given = {
        "--dialect": dialect is not None,
        "--from": from_table is not None,
        "--keep": kept,
        "--self-test": self_test,
    }
    for flag, is_given in given.items():
        if is_given and target != "sql":
            raise InputError(f"{flag} is for SQL. Leave it out, or export --to sql.")
    if self_test and (kept or from_table is not None):
        raise InputError("The self-test brings its own rows, and reads no table. Leave out --from and --keep.")
    is_file = isinstance(model, str | os.PathLike)
    check_outputs([(out, EXPORT)], [model] if is_file else [], force=force)
    fitted = _exportable(open_model(model) if is_file else result_in(model), target)
    table = None if self_test else "input" if from_table is None else from_table
    content = _content(fitted, target, "duckdb" if dialect is None else dialect, table, kept)
    if out is not None:
        write_atomically(out, content if isinstance(content, bytes) else content.encode())
    return content


def export_target(to: Target | None, out: PathLike | None) -> Target:
    implied = None if out is None else _BY_SUFFIX.get(os.path.splitext(out)[1].lower())
    if to is not None and to not in _BY_SUFFIX.values():
        raise InputError(f"There is no export to {quoted(str(to))}. {suggestion(str(to), _BY_SUFFIX.values())}")
    if (target := to or implied) is None:
        raise InputError("Say what to write, with --to sql, --to python or --to xlsx.")
    if implied not in (None, target):
        raise InputError(f"{quoted(os.fspath(out or ''))} is named as if for {implied}, but --to is {to}. Change one.")
    return target


def _exportable(fitted: Any, target: Target) -> FittedModel:
    if not isinstance(fitted, FittedModel):
        raise InputError(
            f"A {type(fitted).__name__} cannot be exported. Give a fitted CertifiedClassifier or CertifiedRegressor, "
            "or its file."
        )
    if causes := fitted.certificate.void_if:
        raise VoidError(
            " ".join(["This model is void, so it has no guarantee to carry, and is not exported.", *causes])
        )
    if fitted.shortfall is not None:
        raise InputError(
            "This model was not shown to meet its requirements, so it has no guarantee to carry. Fit it on more rows, "
            "or ask for less on fresh ones."
        )
    if durations := [name for name, each in inputs_of(fitted).items() if each.column.kind == "duration"]:
        raise InputError(
            f"This model tests the durations in {listed(durations)}, which each program holds in its own way. To "
            "export a model, fit it on a number of seconds or days instead."
        )
    members = members_of(fitted.model)
    suits_python = all(isinstance(each, Ensemble | LinearRule) for each in members)
    if isinstance(fitted.form, str) and not (suits_python and target == "python"):
        advice = "Export it --to python" if suits_python else "Run it in errbound"
        if isinstance(fitted.model, Blend) and not suits_python:
            advice = "It holds a kernel machine. Run it in errbound, fit --models any for Python"
        raise InputError(
            f"A {FAMILY_TITLES[fitted.model.family]} cannot be exported to {target}. {advice}, or fit a readable model."
        )
    return fitted


def _content(fitted: FittedModel, target: Target, dialect: str, table: str | None, kept: list[str]) -> str | bytes:
    """Each target's library is loaded only if it is wanted. With no `table`, a query is the self-test."""
    if isinstance(form := fitted.form, str) or target == "python":
        from errbound.exporting.python import python_export

        return python_export(fitted)
    if target == "xlsx":
        from errbound.exporting.workbook import workbook_export

        return workbook_export(fitted, form)
    from errbound.exporting.self_test import self_test_export
    from errbound.exporting.sql import sql_export
    from errbound.exporting.sql_dialects import find_dialect

    if table is None:
        return self_test_export(fitted, form, find_dialect(dialect))
    return sql_export(fitted, form, find_dialect(dialect), table, kept)
