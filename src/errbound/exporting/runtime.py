"""Predicting from a model's plain data. A model exported to Python carries this file, so it needs no other package."""

from __future__ import annotations

import base64
import math
import re
import struct
import zlib
from datetime import date, datetime, timedelta
from decimal import Context, Decimal, localcontext
from typing import Any

from errbound.tables.word_keys import FLAGS, without_zeros, word_key

_NUMBER = re.compile(r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity)")
# Python's own reader of ISO text takes forms that errbound does not, and other forms in each version.
_DATE = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)(?:[t ](\d\d):(\d\d)(?::(\d\d)(?:[.,]\d{1,30})?)?"
    r" ?(?:z|utc|([+-])([01]\d):?([0-5]\d)?)?)?",
    re.ASCII,
)
# What Python would strip as a space, but a table does not.
_OUTER_SPACES = re.compile(r"\A[^\S\x1c-\x1f]+|[^\S\x1c-\x1f]+\Z")
# Enough for any sum of products of doubles.
_EXACT = Context(prec=2000)


class _Special(str):
    """The name of a code in a column of numbers, which is on no scale."""


class Model:
    """Reads a row's cells, and gives them to rules, to totals or to trees. A label is a place among the answers."""

    def __init__(self, model: dict[str, Any]) -> None:
        self._model, spelling = model, model["spelling"]
        self._categories = {
            name: {_key(category, column, spelling): category for category in column.get("categories", ())}
            for name, column in model["columns"].items()
        }
        self._parts = [
            (weight, {**part, **{name: _unpacked(*each) for name, each in part.get("trees", {}).items()}})
            for weight, part in model.get("parts", ())
        ]

    def totals(self, row: dict[str, Any]) -> tuple[float, float]:
        """Give a regressor's two totals: that of its prediction, and the logarithm of its spread."""
        cells, (start, amounts) = self._cells(row), self._model["spread"]
        with localcontext(_EXACT):
            return self._scores(cells)[0], float(_total(start, amounts, cells))

    def _cells(self, row: dict[str, Any]) -> dict[str, Any]:
        if absent := [name for name in self._model["columns"] if name not in row]:
            raise KeyError(f"The row has no {absent[0]!r}. Give None for a value that is missing.")
        return {name: self._read(name, column, row[name]) for name, column in self._model["columns"].items()}

    def predict(self, row: dict[str, Any]) -> Any:
        model, cells = self._model, self._cells(row)
        if "rules" in model:
            label = next(label for tests, label in model["rules"] if _all_hold(tests, cells))
        elif self._parts:
            label = _decide(self._scores(cells), model["decision"], float)
        else:
            with localcontext(_EXACT):
                totals = [_total(start, amounts, cells) for start, amounts in model["totals"]]
                label = _decide(totals, model["decision"], _as_printed)
        return model["answers"][label]

    def _read(self, name: str, column: dict[str, Any], cell: Any) -> Any:
        """Read a number, a count of days or seconds, or a category. None is missing, and "" an unknown category.

        A cell that cannot be read is never taken for missing, since errbound itself may find a value in it.
        """
        text = _OUTER_SPACES.sub("", str(cell))
        if cell is None or not text or (not isinstance(cell, str) and text in ("nan", "<NA>", "NaT")):
            return None
        is_mark = text.lower() in self._model["missing_marks"]
        if column["kind"] == "category":
            if isinstance(cell, (datetime, timedelta, bytes)):
                raise ValueError(f"{name!r} must be text, a number, a bool or None, and {cell!r} is none of them.")
            word = re.sub(r"\A(-?[0-9]+)\.0+\Z", r"\1", "0" if text == "-0.0" and not isinstance(cell, str) else text)
            key = _key(word, column, self._model["spelling"])
            if column["is_ordered"] and key not in self._categories[name] and not is_mark:
                raise ValueError(f"{name!r} must be one of its levels or None, and {cell!r} is neither.")
            return self._categories[name].get(key, None if column["is_ordered"] or not key else "")
        if is_mark:
            return None
        try:
            if column["kind"] != "number":
                return _as_date(cell, text, column)
            number = _as_number(cell, text, column)
            return _Special(column["specials"][number]) if number in column["specials"] else number
        except (ValueError, OverflowError):
            raise ValueError(f"{name!r} must be a {column['kind']} or None, and {cell!r} is neither.") from None

    def _scores(self, cells: dict[str, Any]) -> list[float]:
        """The weighted sum of its parts' totals."""
        largest, scores = self._model["largest_score"] or math.inf, dict[int, float]()
        for weight, part in self._parts:
            with localcontext(_EXACT):
                totals = [float(_total(start, amounts, cells)) for start, amounts in part.get("totals", ())]
            for label, total in enumerate(totals or _tree_totals(part, cells)):
                scores[label] = scores.get(label, 0.0) + weight * min(max(total, -largest), largest)
        return list(scores.values())


def _tree_totals(part: dict[str, Any], cells: dict[str, Any]) -> list[float]:
    totals, largest = list(part["starts"]), part["largest"]
    features, values, rights = part["features"], part["values"], part["rights"]
    scaled = [
        0.0 if _is_off_scale(cells[name]) else (cells[name] - centre) / spread
        for name, centre, spread in part["numbers"]
    ]
    # The trees were fitted, and judged, on single precision.
    inputs = [struct.unpack("f", struct.pack("f", min(max(each, -largest), largest)))[0] for each in scaled]
    inputs += [_all_hold([test], cells) for test in part["tests"]]
    for node in part["roots"]:
        while features[node] >= 0:
            node = node + 1 if inputs[features[node]] <= values[node] else rights[node]
        totals[-1 - features[node]] += values[node]
    return totals


def _key(word: str, column: dict[str, Any], spelling: Any) -> str:
    key = word_key(FLAGS.get(word_key(word, "merge"), word) if column["is_flag"] else word, spelling)
    return without_zeros(key) if column["drops_zeros"] else key


def _unpacked(kind: str, content: bytes) -> tuple[Any, ...]:
    packed = zlib.decompress(base64.b64decode(content))
    return struct.unpack(f"<{len(packed) // 4}{kind}", packed)


def _as_number(cell: Any, text: str, column: dict[str, Any]) -> float | None:
    """Through its text, so that a single-precision 0.4 stays 0.4."""
    text = FLAGS.get(text.lower(), text.lower()) if column["is_flag"] else text.lower()
    if not _NUMBER.fullmatch(text) or (column["has_comma"] and isinstance(cell, str) and "." in text):
        raise ValueError(text)
    if math.isfinite(number := float(text)):
        return number
    if column["infinity"] is None and column["refuses_unreadable"]:
        raise ValueError(text)
    return None if column["infinity"] is None else math.copysign(column["infinity"], number)


def _as_date(cell: Any, text: str, column: dict[str, Any]) -> int:
    fields: Any
    if isinstance(cell, date):
        fields, offset = cell.timetuple()[:6], cell.utcoffset() if isinstance(cell, datetime) else None
    elif found := _DATE.fullmatch(text.lower()):
        *fields, sign, hours, minutes = found.groups("0")
        offset = timedelta(hours=int(sign + hours), minutes=int(sign + minutes))
    else:
        raise ValueError(text)
    year, month, day, hour, minute, second = map(int, fields)
    since = datetime(year, month, day, hour, minute, second) - (offset or timedelta(0)) - datetime(1970, 1, 1)
    return since // (timedelta(seconds=1) if column["has_time"] else timedelta(days=1))


def _is_off_scale(cell: Any) -> bool:
    return cell is None or isinstance(cell, _Special)


def _all_hold(tests: list[tuple[str, str, Any, bool]], cells: dict[str, Any]) -> bool:
    for name, op, value, if_missing in tests:
        cell = cells[name]
        if cell is None or (op not in ("in", "not in") and _is_off_scale(cell)):
            holds = if_missing
        elif op in ("<=", ">"):
            holds = (cell <= value) == (op == "<=")
        else:
            holds = (cell in value) == (op == "in") if op in ("in", "not in") else op == "present"
        if not holds:
            return False
    return True


def _as_printed(number: float) -> Decimal:
    return Decimal(repr(number))


def _total(start: float, amounts: list[tuple[float, Any, Any]], cells: dict[str, Any]) -> Decimal:
    total = _as_printed(start)
    for weight, value, tests in amounts:
        if value is not None:
            name, if_missing, least, most = value
            number = if_missing if _is_off_scale(cells[name]) else cells[name]
            number = number if least is None else max(number, least)
            total += _as_printed(weight) * _as_printed(number if most is None else min(number, most))
        elif _all_hold(tests, cells):
            total += _as_printed(weight)
    return total


def _decide(totals: list[Any], decision: dict[str, Any], number: Any) -> int:
    """Of equal totals, the first is best. A row that is not decided gets the label after the last."""
    positive = decision.get("positive")
    best = max((label for label in range(len(totals)) if label != positive), key=totals.__getitem__)
    if "margin" in decision:
        return best if totals[best] - sorted(totals)[-2] >= number(decision["margin"]) else len(totals)
    if positive is None:
        return best
    lead = totals[positive] - totals[best]
    if lead >= number(decision["cut"]):
        return int(positive)
    return len(totals) if "band" in decision and lead >= number(decision["band"]) else best
