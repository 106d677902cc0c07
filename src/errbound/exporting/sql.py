"""A readable model as one query, in layers: the cells as the model reads them, any totals, and the label."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from errbound.errors import InputError
from errbound.exporting.formulas import interval_formulas
from errbound.exporting.inputs import inputs_of
from errbound.exporting.preamble import as_comments, preamble
from errbound.exporting.sql_cells import Cell, case
from errbound.exporting.sql_dialects import Dialect
from errbound.models.additive import LinearRule
from errbound.models.condition import Condition, Value, cell_text
from errbound.models.decision import Cut, Margin
from errbound.models.forms import Amount, Branches, Totals
from errbound.models.intervals import IntervalModel
from errbound.report.view import Lines
from errbound.storage.fitted_model import FittedModel
from errbound.support.text import listed, quoted
from errbound.tables.dates import SECONDS_A_DAY

# SQLite limits a function's arguments, and the length of a chain of sums.
_MOST_AT_ONCE = 50
# Twice the relative error of one operation on doubles.
_ROUNDING = 2.0**-52
_FUNCTIONS = {
    "exp": "EXP({0})",
    "sqrt": "SQRT({0})",
    # SQLite's FLOOR may give a whole number, which would be divided as one.
    "floor": "(FLOOR({0}) * 1e0)",
    "larger": "CASE WHEN {0} > {1} THEN {0} ELSE {1} END",
    "smaller": "CASE WHEN {0} < {1} THEN {0} ELSE {1} END",
}


def sql_export(fitted: FittedModel, form: Branches | Totals, dialect: Dialect, table: str, kept: Sequence[str]) -> str:
    """It has no semicolon, so that it can go into a view or a larger query."""
    parts = table.split(".")
    if not 1 <= len(parts) <= 3 or not all(parts):
        raise InputError(f"--from takes the name of a table, such as loans or sales.loans; got {quoted(table)}.")
    query = Query(fitted, dialect, parts, kept)
    select = query.select(form)
    return statement(_about(fitted, form, dialect, table), query.layers, select)


def statement(about: Lines, layers: Sequence[str], select: str) -> str:
    # Spark fills in variables even in a comment.
    comments = as_comments(about, "--").replace("${", "$ {")
    return comments + (("WITH " + ",\n".join(layers) + "\n") * bool(layers) + select + "\n").replace("\0", "\n")


def layer(name: str, select: str) -> str:
    return f"{name} AS (\n{_indented(select)}\n)"


def _refuse_names(
    names: Sequence[str], kept: Sequence[str], table: Sequence[str], outputs: Sequence[str], dialect: Dialect
) -> None:
    if "\0" in "".join([*names, *kept, *table]):
        raise InputError(f"SQL cannot hold the NUL character in one of {listed([*names, *kept, *table])}. Rename it.")
    if dialect.name == "sqlite" and (truths := [name for name in names if name.lower() in ("true", "false")]):
        raise InputError(f"SQLite loses a column named {quoted(truths[0])} inside a query. Rename it, and fit again.")
    for together in (list(dict.fromkeys([*names, *kept])), [*outputs, *kept]):
        seen: dict[bytes, str] = {}
        for name in together:
            key = name.lower().encode() if dialect.longest_name is None else name.encode()[: dialect.longest_name]
            if key in seen:
                raise InputError(
                    f"{dialect.title} would take the columns {quoted(seen[key])} and {quoted(name)} for one. Rename "
                    "one of them."
                )
            seen[key] = name


def _about(fitted: FittedModel, form: Branches | Totals, dialect: Dialect, table: str) -> Lines:
    differences = []
    if not dialect.is_run:
        differences.append(
            f"NOT RUN BY US: this was written from the manual of {dialect.title}. Before you rely on the certificate, "
            f"run the query that errbound export --dialect {dialect.name} --self-test writes. It must answer PASS"
        )
    if any(each.column.kind == "number" for each in inputs_of(fitted).values()):
        differences.append(f"{dialect.inexact} may be read with another last digit than in errbound predict")
    if isinstance(fitted.model, LinearRule) and isinstance(form, Totals) and not dialect.is_exact:
        differences.append(
            "totals are added up in doubles, so one that is within rounding of a tie is taken as that tie. errbound "
            "predict is exact, and can differ only where a total misses a tie by less than "
            f"{2 * _relative_slack(form):.0e} of the size of its parts, or overflows"
        )
    use = (
        f"for {dialect.title}. It selects {'a prediction, as text,' if fitted.regressor is None else 'numbers'} for "
        f"each row of {quoted(table)}. That is NULL if the query cannot read a cell of the row"
    )
    types: Mapping[Any, str] = {
        "number": "a number is of any numeric type, or is plain text such as 1234.5. NULL, NaN, empty text and marks "
        "such as NA are missing",
        "category": "a category is text, a number or a boolean. Spaces around it are dropped, and case "
        f"{'does not matter' if fitted.schema.spelling == 'merge' else 'matters'}, whatever the collation. NULL and "
        "empty text are missing. An unknown word with unusual characters gets no label",
        "date": f"{dialect.dates}, such as 2024-03-31 or 2024-03-31 17:30:00+02:00. With no zone it is in UTC. NULL "
        "is missing",
    }
    return preamble(fitted, use, types, differences)


def _relative_slack(form: Totals) -> float:
    """More than the rounding of the constants, the cells, their products and the sums can come to."""
    return (max(map(len, form.amounts)) + 6) * _ROUNDING


def _chunks(values: list[str]) -> list[list[str]]:
    return [values[start : start + _MOST_AT_ONCE] for start in range(0, len(values), _MOST_AT_ONCE)]


def _indented(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")


def _sum(terms: list[str]) -> str:
    while len(terms) > _MOST_AT_ONCE:
        terms = [f"(\n{_indented(_sum(chunk))}\n)" for chunk in _chunks(terms)]
    return "\n+ ".join(terms)


class Query:
    """`select` gives the last SELECT, and adds to the `layers` that it reads.

    It reads the `table`. With none it reads the layer `source`, after which it names its own.
    """

    def __init__(
        self, fitted: FittedModel, dialect: Dialect, table: Sequence[str], kept: Sequence[str], source: str = ""
    ) -> None:
        self._record, self._dialect, self._inputs = fitted, dialect, inputs_of(fitted)
        _refuse_names(
            list(self._inputs), kept, table, fitted.regressor.outputs if fitted.regressor else ["prediction"], dialect
        )
        self._taken, self._prefix = {name.lower() for name in (*self._inputs, *kept, *table)}, source and f"{source}_"
        # SQLite takes a quoted name that is no column's for text, unless its table is named too.
        own = self.name("source")
        self._source, self.layers = f"{'.'.join(map(self.name, table or [source]))} {own}", list[str]()
        self._cells = {
            name: Cell(read, dialect, f"{own}.{self.name(name)}", table, partial(self._own, place=place))
            for place, (name, read) in enumerate(self._inputs.items(), 1)
        }
        # Until the last layer, kept columns go by names that no other has.
        self._kept = {self.name(name): self._own("kept", place) for place, name in enumerate(kept, 1)}
        self._carried = {alias: f"{own}.{name}" for name, alias in self._kept.items()}

    def select(self, form: Branches | Totals) -> str:
        cells, unread = self._cells.values(), self._own("unread")
        for place in range(max((len(cell.steps) for cell in cells), default=0)):
            values = {name: each for cell in cells for step in cell.steps[place:][:1] for name, each in step.items()}
            self._add_layer(f"reading_{place + 1}", values, keeps_all=place > 0)
        if cells:
            values = {self.name(name): cell.value for name, cell in self._cells.items()}
            self._add_layer("cells", values | {unread: case(*((cell.is_unread, "1") for cell in cells), otherwise="0")})
            self._carried[unread] = unread
        if (model := self._record.regressor) is not None and isinstance(form, Totals):
            found = {
                self.name(name): case((f"{unread} = 0", each), otherwise="NULL") if cells else each
                for name, each in self._of_numbers(model, form).items()
            }
            return self._select({name: self._carried[alias] for name, alias in self._kept.items()} | found)
        choices, otherwise = self._of_rules(form) if isinstance(form, Branches) else self._of_totals(form)
        labels = list(map(self._dialect.text, self._record.labels))
        cases = ([(f"{unread} = 1", "NULL")] if cells else []) + [(test, labels[code]) for test, code in choices]
        label = case(*cases, otherwise=labels[otherwise]) if cases else labels[otherwise]
        kept = {name: self._carried[alias] for name, alias in self._kept.items()}
        return self._select(kept | {self.name("prediction"): label})

    def name(self, name: str) -> str:
        """Its line ends are NUL until the `statement` is whole, so that indenting cannot change it."""
        return self._dialect.quoted(name).replace("\n", "\0")

    def _own(self, name: str, place: int | None = None) -> str:
        """A name that no column or table of the user's has."""
        name += "" if place is None else f"_{place}"
        return self._own(f"{name}_") if name in self._taken else self.name(name)

    def _select(self, values: Mapping[str, str]) -> str:
        items = ",\n".join(value if value == name else f"{value} AS {name}" for name, value in values.items())
        return f"SELECT\n{_indented(items)}\nFROM {self._source}"

    def _add_layer(self, name: str, values: Mapping[str, str], *, keeps_all: bool = False) -> None:
        select = self._select({**({"*": "*"} if keeps_all else self._carried), **values})
        self._source, self._carried = self._own(self._prefix + name), {own: own for own in self._carried}
        self.layers.append(layer(self._source, "\n".join([select, *self._dialect.fence])))

    def _test(self, test: Condition) -> str:
        """A NULL makes it unknown, and nothing is negated after this, so that is as good as false."""
        cell, column = self.name(test.column), self._inputs[test.column].column
        if column.specials and test.categories:
            codes = ", ".join(self._dialect.number(float(each)) for each in test.categories)
            return f"{cell} IN ({codes})" if test.op == "in" else f"({cell} NOT IN ({codes}) OR {cell} IS NULL)"
        cell = self._on_scale(test.column)
        if test.op in ("missing", "present"):
            return f"{cell} IS {'NOT ' * (test.op == 'present')}NULL"
        if test.threshold is None:
            holds = "NOT " * (test.op != "in") + self._cells[test.column].is_among(cell, test.categories)
        elif column.kind == "date":
            following = math.floor(test.threshold) + 1
            edge = following * (1 if column.has_time else SECONDS_A_DAY)
            holds = f"{cell} {'<' if test.op == '<=' else '>='} {edge} /* {cell_text(column, following)} */"
        else:
            holds = f"{cell} {test.op} {self._dialect.number(test.threshold)}"
        return f"({holds} OR {cell} IS NULL)" if test.or_missing else holds

    def _on_scale(self, name: str) -> str:
        """Write a cell, with NULL for a special value."""
        cell, codes = self.name(name), ", ".join(map(self._dialect.number, self._inputs[name].column.specials))
        return f"CASE WHEN {cell} NOT IN ({codes}) THEN {cell} END" if codes else cell

    def _all(self, tests: Sequence[Condition]) -> str:
        return " AND ".join(map(self._test, tests)) or "1 = 1"

    def _of_rules(self, form: Branches) -> tuple[list[tuple[str, int]], int]:
        *rules, (_, otherwise) = form.rules()
        return [(self._all(tests), label) for tests, label in rules], otherwise

    def _value(self, value: Value) -> str:
        number = self._dialect.number
        filled = f"COALESCE({self._dialect.in_totals.format(self._on_scale(value.column))}, {number(value.if_missing)})"
        caps = [
            (f"{filled} {op} {number(cap)}", number(cap))
            for cap, op in ((value.at_most, ">"), (value.at_least, "<"))
            if cap is not None
        ]
        return case(*caps, otherwise=filled) if caps else filled

    def _amount(self, amount: Amount) -> str:
        weight = self._dialect.number(amount.weight)
        if amount.value is None:
            return case((self._all(amount.tests), weight), otherwise="0")
        return f"{weight} * {self._value(amount.value)}"

    def _slack(self, form: Totals) -> str:
        """Tests add a known size at most, so only the values need be read again."""
        amounts, number = [each for own in form.amounts for each in own], self._dialect.number
        fixed = sum(map(abs, form.starts)) + sum(abs(each.weight) for each in amounts if each.value is None)
        sizes = [number(float(f"{1.01 * fixed:.3g}"))]
        sizes += [f"ABS({self._amount(each)})" for each in amounts if each.value is not None]
        return f"{number(float(f'{1.05 * _relative_slack(form):.1e}'))} * (\n{_indented(_sum(sizes))}\n)"

    def _of_numbers(self, model: IntervalModel, form: Totals) -> dict[str, str]:
        """Write the outputs. Every constant is made a fraction, so that no sum is taken in whole numbers."""
        number, names = self._dialect.number, [self._own("total"), self._own("log_spread")]
        half = number(0.5)
        sums = (
            _sum([f"{half} - {half}", number(start), *map(self._amount, own)])
            for start, own in zip(form.starts, form.amounts, strict=True)
        )
        self._add_layer("totals", dict(zip(names, sums, strict=True)))

        def keep(name: str, value: str) -> str:
            self._add_layer(f"with_{name}", {self._own(name): value}, keeps_all=True)
            return self._own(name)

        return interval_formulas(model, names, number, _FUNCTIONS, keep)

    def _of_totals(self, form: Totals) -> tuple[list[tuple[str, int]], int]:
        number, decision, n_labels = self._dialect.number, form.decision, len(form.starts)
        names = {label: self._own("total", label + 1 if len(form.shown) > 1 else None) for label in form.shown}
        values = {
            name: _sum([number(form.starts[label]), *map(self._amount, form.amounts[label])])
            for label, name in names.items()
        }
        has_slack = isinstance(self._record.model, LinearRule) and not self._dialect.is_exact
        self._add_layer("totals", values | ({self._own("slack"): self._slack(form)} if has_slack else {}))

        def total(label: int) -> str:
            return names.get(label, "0")

        def reaches(value: str, edge: str) -> str:
            return f"{value} >= {edge}" + f" - {self._own('slack')}" * has_slack

        rivals = [label for label in range(n_labels) if not isinstance(decision, Cut) or label != decision.positive]
        top = total(rivals[-1])
        if len(rivals) > 2 or (len(rivals) == 2 and decision is not None):
            tops, top = list(map(total, rivals)), self._own("top")
            while len(tops) > 1:
                tops = [self._dialect.greatest(chunk) if len(chunk) > 1 else chunk[0] for chunk in _chunks(tops)]
            self._add_layer("leaders", {top: tops[0]}, keeps_all=True)
        cases = []
        if isinstance(decision, Cut):
            lead = total(decision.positive) + f" - {top}" * (len(names) > 1)
            edges = zip(reversed(decision.ruler.edges), (decision.positive, n_labels), strict=False)
            cases += [(reaches(lead, number(edge)), label) for edge, label in edges]
        elif isinstance(decision, Margin):
            # The best is always within the margin of itself, so a second such total leaves the row undecided.
            are_far = (reaches(f"{top} - {total(label)}", number(decision.at_least)) for label in rivals)
            n_near = _sum([case((each, "0"), otherwise="1") for each in are_far])
            cases.append((f"(\n{_indented(n_near)}\n) > 1", n_labels))
        return cases + [(reaches(total(label), top), label) for label in rivals[:-1]], rivals[-1]
