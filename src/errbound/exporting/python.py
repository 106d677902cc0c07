"""A model as one Python file: the code that predicts, which is the same for all, and the model as plain data."""

import ast
import base64
import inspect
import pprint
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

from errbound.exporting import runtime
from errbound.exporting.formulas import interval_formulas
from errbound.exporting.inputs import Input, inputs_of
from errbound.exporting.preamble import as_comments, model_comments, preamble
from errbound.models.additive import LinearRule
from errbound.models.base import BaseModel
from errbound.models.blend import LARGEST_SCORE, Blend
from errbound.models.condition import Condition
from errbound.models.decision import Cut, Decision, Margin
from errbound.models.forms import Amount, Branches, Totals
from errbound.models.intervals import IntervalModel, NumberTree
from errbound.models.large import LARGEST_INPUT, Ensemble
from errbound.storage.fitted_model import FittedModel
from errbound.tables import word_keys
from errbound.tables.numbers import INFINITY, MISSING_MARKS

# A comment in either of a file's first two lines could name its encoding, so those are ours.
_OPENING = '"""A model certified by errbound. It needs Python 3.9 or later, and nothing else."""\n\n'
_CLOSING = """
_MODEL = Model(MODEL)


def predict(row: dict[str, Any]) -> Any:
    \"\"\"The label for one row, which has a key for each of the columns that are named above.\"\"\"
    return _MODEL.predict(row)
"""
_CLOSING_OF_REGRESSOR = """
_MODEL = Model(MODEL)


def predict(row: dict[str, Any]) -> dict[str, float]:
    \"\"\"The numbers for one row, which has a key for each of the columns that are named above.\"\"\"
    total, log_spread = _MODEL.totals(row)
"""
_FUNCTIONS = {
    "exp": "math.exp({0})",
    "sqrt": "math.sqrt({0})",
    "floor": "math.floor({0})",
    "larger": "max({0}, {1})",
    "smaller": "min({0}, {1})",
}
_ROUNDED_ONCE = (
    "the blend's linear rule is added up exactly and then rounded, where errbound predict rounds each step. A row can "
    "differ only if it misses a tie by less than that rounding"
)
_TYPES: Mapping[Any, str] = {
    "number": "a number is an int, a float, a Decimal or plain text such as 1234.5. None, NaN, empty text "
    "and marks such as NA are missing, and anything else raises ValueError",
    "category": "a category is text, a number or a bool, and is spelled in any way that errbound predict takes. "
    "None, NaN and empty text are missing. A level that an order lacks raises ValueError",
    "date": "a date is a date, a datetime or ISO text. One with no time zone is taken to be in UTC. None is missing, "
    "and anything else raises ValueError",
}


def python_export(fitted: FittedModel) -> str:
    """A user's word appears only in a comment, or as a literal that Python itself wrote."""
    has_rule = isinstance(fitted.model, Blend) and any(isinstance(each, LinearRule) for each in fitted.model.members)
    about = preamble(
        fitted, "import this file, and call predict(row) with a dict", _TYPES, [_ROUNDED_ONCE] if has_rule else []
    )
    parts = (
        f"    {key!r}: "
        + pprint.pformat(each, width=100, compact=True, sort_dicts=False).replace("\n", "\n" + " " * (len(key) + 8))
        for key, each in _plain_data(fitted).items()
    )
    data = "".join(["{\n", *(f"{part},\n" for part in parts), "}"])
    comments = f"{as_comments(about, '#')}#\n{model_comments(fitted, '#')}"
    return f"{_OPENING}{comments}\n{_code()}\n\n\nMODEL = {data}\n{_closing(fitted)}"


def _closing(fitted: FittedModel) -> str:
    if fitted.regressor is None:
        return _CLOSING
    lines = []

    def keep(name: str, value: str) -> str:
        lines.append(f"    {name} = {value}\n")
        return name

    found = interval_formulas(fitted.regressor, ("total", "log_spread"), repr, _FUNCTIONS, keep)
    items = "".join(f"        {name!r}: {each},\n" for name, each in found.items())
    return f"{_CLOSING_OF_REGRESSOR}{''.join(lines)}    return {{\n{items}    }}\n"


def _code() -> str:
    """The two files as one: all their imports but that of each other, and then the rest, less their docstrings."""
    imports, bodies = [], []
    for source in map(inspect.getsource, (word_keys, runtime)):
        own = [node for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom)]
        imports += [ast.unparse(node) for node in own if getattr(node, "module", None) != word_keys.__name__]
        bodies.append("\n".join(source.split("\n")[own[-1].end_lineno :]).strip())
    ordered = sorted(set(imports), key=lambda line: ("__future__" not in line, line.startswith("from"), line))
    return "\n".join(ordered) + "\n\n" + "\n\n\n".join(bodies)


def _plain_data(fitted: FittedModel) -> dict[str, Any]:
    data: dict[str, Any] = {
        **({"answers": fitted.answers} if fitted.regressor is None else {}),
        "spelling": fitted.schema.spelling,
        "missing_marks": MISSING_MARKS,
        "columns": {name: _column(each) for name, each in inputs_of(fitted).items()},
    }
    form, model = fitted.form, fitted.model
    if isinstance(model, IntervalModel):
        own = [(1.0, _part(part, 1)) for part in model.parts]
        return data | {"largest_score": None, "parts": own, "spread": _totals(model.spread.form(None, 1))[0]}
    if isinstance(form, Branches):
        return data | {"rules": [(_tests(tests), label) for tests, label in form.rules()]}
    if isinstance(form, Totals):
        return data | {"decision": _decision(form.decision), "totals": _totals(form)}
    parts = zip(model.weights, model.members, strict=True) if isinstance(model, Blend) else [(1.0, model)]
    return data | {
        "decision": _decision(fitted.decision),
        "largest_score": LARGEST_SCORE if isinstance(model, Blend) else None,
        "parts": [(weight, _part(member, len(fitted.schema.labels))) for weight, member in parts],
    }


def _totals(form: Totals) -> list[tuple[float, Any]]:
    return [(start, list(map(_amount, own))) for start, own in zip(form.starts, form.amounts, strict=True)]


def _part(model: BaseModel, n_labels: int) -> dict[str, Any]:
    if isinstance(model, LinearRule | NumberTree):
        return {"totals": _totals(model.form(None, n_labels))}
    assert isinstance(model, Ensemble)
    kinds = {"roots": "i", "features": "i", "values": "f", "rights": "i"}
    return {
        "numbers": [(each.column, each.centre, each.spread) for each in model.inputs.numbers],
        "largest": LARGEST_INPUT,
        "tests": _tests(model.inputs.tests),
        "starts": model.starts,
        "trees": {name: (kind, base64.b64encode(zlib.compress(getattr(model, name)))) for name, kind in kinds.items()},
    }


def _column(read: Input) -> dict[str, Any]:
    column = read.column
    own: dict[str, dict[str, Any]] = {
        "number": {
            "is_flag": column.is_flag,
            "infinity": INFINITY if column.takes_infinity else None,
            "refuses_unreadable": column.refuses_unreadable,
            "has_comma": read.has_comma,
            "specials": dict(zip(column.specials, column.special_names, strict=True)),
        },
        "category": {
            "categories": column.categories,
            "is_flag": column.is_flag,
            "is_ordered": column.is_ordered,
            "drops_zeros": read.drops_zeros,
        },
        "date": {"has_time": column.has_time},
    }
    return {"kind": column.kind, **own[column.kind]}


def _tests(tests: Iterable[Condition]) -> list[tuple[str, str, Any, bool]]:
    return [
        (each.column, each.op, each.categories or each.threshold, each.or_missing or each.op == "missing")
        for each in tests
    ]


def _amount(amount: Amount) -> tuple[float, Any, Any]:
    value = amount.value
    return (
        amount.weight,
        value and (value.column, value.if_missing, value.at_least, value.at_most),
        _tests(amount.tests),
    )


def _decision(decision: Decision | None) -> dict[str, float]:
    if isinstance(decision, Cut):
        band = {} if decision.band is None else {"band": decision.band.at_least}
        return {"positive": decision.positive, "cut": decision.at_least, **band}
    return {"margin": decision.at_least} if isinstance(decision, Margin) else {}
