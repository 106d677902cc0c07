"""A readable model as a workbook. A row that is typed in gets its decision, its totals, and every step towards them.

No formula holds a user's word. Categories and labels are text in a sheet of their own, and formulas use their places.
"""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import starmap
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from errbound.errors import InputError
from errbound.exporting.formulas import interval_formulas
from errbound.exporting.inputs import DOTTED_I, ODD_SPACES, SETTLED, Input, inputs_of
from errbound.exporting.preamble import preamble
from errbound.models.additive import LinearRule
from errbound.models.condition import Condition, word_text
from errbound.models.decision import Cut, Margin
from errbound.models.forms import Amount, Branches, Totals
from errbound.storage.fitted_model import FittedModel
from errbound.support.text import number_text, printable
from errbound.tables.dates import SECONDS_A_DAY
from errbound.tables.numbers import MISSING_MARKS

# A spreadsheet's own limits.
_MOST_COLUMNS, _LONGEST_FORMULA, _LONGEST_TEXT = 16_384, 8000, 32_767
_MOST_ROWS, _FEWEST_ROWS, _MOST_FORMULAS = 200, 10, 60_000
_DAYS_TO_1970, _FIRST_DAY, _END_DAY = 25_569, 61, 2_958_466
# Of a word that is to be told from every category, and of the decimals that a number among them may be padded to.
_MOST_LETTERS, _MOST_ZEROS = 255, 4
# Two fewer than a spreadsheet keeps, which is room for the rounding of a long sum.
_DIGITS = 13
# In a formula, this stands for the number of its own row.
_ROW = "\0"

_FUNCTIONS = {
    "exp": "EXP({0})",
    "sqrt": "SQRT({0})",
    "floor": "INT({0})",
    "larger": "MAX({0},{1})",
    "smaller": "MIN({0},{1})",
}
_TYPES: Mapping[Any, str] = {
    "number": "a number is typed as a number. An empty cell is missing, and text gives #N/A",
    "category": "a category is picked from its list, or typed. Spaces around it are dropped. An empty cell is missing. "
    "A level that an order lacks gives #N/A, as does an unknown word with unusual characters",
    "date": "a date is typed as a date, from March 1900 on, and any time in UTC. An empty cell is missing, and "
    "text gives #N/A",
}


@dataclass(frozen=True)
class _Step:
    heading: str
    formula: str


def workbook_export(fitted: FittedModel, form: Branches | Totals) -> bytes:
    layout, content = _Layout(fitted, form), io.BytesIO()
    steps = [*layout.results, *layout.working]
    if len(layout.columns) + len(steps) > _MOST_COLUMNS or any(len(each.formula) > _LONGEST_FORMULA for each in steps):
        raise InputError(
            "This model is too large for a spreadsheet. Export it --to sql or python, or fit a smaller one."
        )
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        # With no date of its own, the same model gives the same file.
        book.set_properties({"created": datetime(2000, 1, 1), "comments": "Exported by errbound"})
        _write_rows(book, layout, max(_FEWEST_ROWS, min(_MOST_ROWS, _MOST_FORMULAS // len(steps))))
        _write_about(book, fitted, form)
        lists = book.add_worksheet("Lists")
        for place, cells in enumerate(layout.lists):
            for line, cell in enumerate(cells):
                _write_text(lists, line, place, cell) if isinstance(cell, str) else lists.write_number(
                    line, place, cell
                )
        lists.set_column(0, len(layout.lists), 18)
        lists.protect()
    return content.getvalue()


def _write_text(sheet: Any, line: int, place: int, text: str, *style: Any) -> None:
    if len(text) > _LONGEST_TEXT:
        raise InputError(
            f"A spreadsheet cannot hold a text of over {_LONGEST_TEXT:,} characters. Shorten it, and fit again."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for markup of its own.
        sheet.write_rich_string(line, place, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(line, place, text, *style)


def _write_rows(book: Any, layout: "_Layout", n_rows: int) -> None:
    sheet, n_inputs, n_results = book.add_worksheet("Rows"), len(layout.inputs), len(layout.results)
    heading = {"bold": True, "text_wrap": True, "valign": "top", "bottom": 1}
    headings = [
        book.add_format({**heading, **own})
        for own in ({"bg_color": "#FFF2CC"}, {"bg_color": "#DDEBF7"}, {"font_color": "#666666", "bold": False})
    ]
    result, working = book.add_format({"bold": True, "bg_color": "#F2F7FC"}), book.add_format({"font_color": "#666666"})
    for place, name in enumerate(layout.inputs):
        _write_text(sheet, 0, place, name, headings[0])
        column, shape = layout.columns.get(name), "General"
        if column is not None and column.kind == "date":
            shape = "yyyy-mm-dd" + " hh:mm:ss" * column.has_time
        elif column is not None and column.kind == "category":
            shape = "@"
            choices = {"validate": "list", "source": f"={layout.choices[name]}", "show_error": False}
            sheet.data_validation(1, place, n_rows, place, choices)
        sheet.set_column(
            place, place, max(12, len(shape), min(24, len(name) + 2)), book.add_format({"num_format": shape})
        )
    for place, step in enumerate([*layout.results, *layout.working], n_inputs):
        is_result = place < n_inputs + n_results
        _write_text(sheet, 0, place, step.heading[:_LONGEST_TEXT], headings[1 if is_result else 2])
        sheet.set_column(place, place, 14 if is_result else 22)
        for line in range(1, n_rows + 1):
            formula = f'=IF(COUNTA({layout.span(0, n_inputs)})=0,"",{step.formula})'.replace(_ROW, str(line + 1))
            sheet.write_formula(line, place, formula, result if is_result else working, "")
    sheet.set_row(0, 48)
    sheet.freeze_panes(1, 0)


def _write_about(book: Any, fitted: FittedModel, form: Branches | Totals) -> None:
    differences = [
        "a spreadsheet keeps 15 digits, so a number that needs more may fall on the other side of a threshold"
    ]
    if any(read.column.kind == "date" for read in inputs_of(fitted).values()):
        differences.append("a time is read to the nearest millisecond")
    if isinstance(fitted.model, LinearRule) and isinstance(form, Totals):
        differences.append(
            f"totals are rounded to {_DIGITS} digits of the size of their parts, so one that misses a tie by less is "
            "taken as that tie"
        )
    use = (
        'in the sheet "Rows", type or paste under the yellow headings. The blue ones give the result, and the grey '
        "ones the working. For more rows, copy the last one down. To see a row with every cell missing, type a space"
    )
    sheet, lines = book.add_worksheet("About"), preamble(fitted, use, _TYPES, differences)
    label, text = (
        book.add_format({"bold": True, "valign": "top"}),
        book.add_format({"text_wrap": True, "valign": "top"}),
    )
    for line, (start, rest) in enumerate(lines):
        _write_text(sheet, line, 0, start, label)
        _write_text(sheet, line, 1, printable(rest)[:_LONGEST_TEXT], text)
        # Not every spreadsheet makes room for wrapped text by itself.
        sheet.set_row(line, min(400, 15 * (1 + len(rest) // 115)))
    fixed_width = book.add_format({"font_name": "Courier New"})
    for line, each in enumerate(fitted.model_text.split("\n"), len(lines) + 1):
        _write_text(sheet, line, 1, printable(each)[:_LONGEST_TEXT], fixed_width)
    sheet.set_column(0, 0, 12)
    sheet.set_column(1, 1, 120)


def _number(value: float) -> str:
    return number_text(value).upper()


class _Layout:
    """The sheet of rows has `inputs`, `results` and `working`, from left to right. Another has the `lists`."""

    def __init__(self, fitted: FittedModel, form: Branches | Totals) -> None:
        reads = inputs_of(fitted)
        self._record, self.columns = fitted, {name: read.column for name, read in reads.items()}
        self.inputs = list(self.columns) or ["anything"]
        self.lists: list[Sequence[str | float]] = [["label", *fitted.labels]]
        self.choices: dict[str, str] = {}
        self.working: list[_Step] = []
        n_results = (
            len(model.outputs)
            if (model := fitted.regressor)
            else 1 + len(form.shown)
            if isinstance(form, Totals)
            else 1
        )
        self._first_working = len(self.inputs) + n_results
        self._cells = {
            name: self._add(f"{word_text(name)}, as read", self._read(read, self.cell(place)))
            for place, (name, read) in enumerate(reads.items())
        }
        is_unread = f"SUMPRODUCT(--ISERROR({self._since(0)}))>0" if self.columns else "FALSE"
        self._as_read = dict(self._cells)
        for name, column in self.columns.items():
            if column.specials:
                on_scale = f'IF({self._is_special(name, column.specials)},"",{self._cells[name]})'
                self._cells[name] = self._add(
                    f"{word_text(name)}, unless {' or '.join(column.special_names)}", on_scale
                )
        if model is not None and isinstance(form, Totals):
            sums = list(self._sums(form, {0: "", 1: "log of spread: "}))
            results = list(starmap(_Step, interval_formulas(model, sums, _number, _FUNCTIONS, self._add).items()))
        else:
            code, totals = (self._of_rules(form), []) if isinstance(form, Branches) else self._of_totals(form)
            results = [_Step("prediction", f"INDEX({self._list(0)},{code})"), *totals]
        self.results = [_Step(each.heading, f"IF({is_unread},NA(),{each.formula})") for each in results]

    @staticmethod
    def cell(place: int) -> str:
        return f"{xl_col_to_name(place, col_abs=True)}{_ROW}"

    def span(self, start: int, stop: int) -> str:
        return f"{self.cell(start)}:{self.cell(stop - 1)}"

    def _add(self, heading: str, formula: str) -> str:
        self.working.append(_Step(heading, formula))
        return self.cell(self._first_working + len(self.working) - 1)

    def _since(self, n_steps: int) -> str:
        """The working that was added after there were so many steps."""
        return self.span(self._first_working + n_steps, self._first_working + len(self.working))

    def _list(self, place: int, n_cells: int | None = None) -> str:
        letters = xl_col_to_name(place, col_abs=True)
        return f"Lists!{letters}$2:{letters}${len(self.lists[place]) if n_cells is None else n_cells + 1}"

    def _add_list(self, heading: str, cells: Sequence[str | float]) -> str:
        self.lists.append([heading, *cells])
        return self._list(len(self.lists) - 1)

    def _read(self, read: Input, cell: str) -> str:
        """A number, a count of days or seconds, or a category's place from 1, with 0 for any other. "" is missing."""
        column, is_read, value = read.column, f"OR(ISNUMBER({cell}),ISLOGICAL({cell}))", f"{cell}*1"
        if column.kind == "category":
            return f'IF(TRIM({cell})="","",{self._place_of(read, cell)})'
        if column.kind == "date":
            is_read = f"AND(ISNUMBER({cell}),{cell}>={_FIRST_DAY},{cell}<{_END_DAY})"
            value = f"ROUND(({cell}-{_DAYS_TO_1970})*{SECONDS_A_DAY},3)"
            value = f"INT({value})" if column.has_time else f"INT({value}/{SECONDS_A_DAY})"
        return f'IF({is_read},{value},IF(TRIM({cell})="","",NA()))'

    def _place_of(self, read: Input, cell: str) -> str:
        column, name = read.column, word_text(read.column.name)
        words = [*column.categories, *(word for own in read.spellings.values() for word in own)]
        place_of = {word: place for place, own in enumerate(read.spellings.values(), 1) for word in own}
        # As a column of decimals writes a number.
        for word in (each for each in read.numerals if "e" not in each and ("." not in each or read.drops_zeros)):
            padded = [word + "." * ("." not in word) + "0" * n_zeros for n_zeros in range(1, _MOST_ZEROS + 1)]
            words, place_of = words + padded, place_of | dict.fromkeys(padded, place_of[word])
        # Each category's own spelling comes first, since those are the ones to pick from.
        words = list(dict.fromkeys(words))
        known = self._add_list(column.name, [*words, ""])
        self.choices[column.name] = self._list(len(self.lists) - 1, max(1, len(column.categories)))
        places = self._add_list("place", [*(place_of[word] for word in words), 0])
        # TRIM also makes doubled spaces single, which only a model that merges spellings does.
        word = f'IF(ISNUMBER(FIND(TRIM({cell}),{cell})),TRIM({cell}),{cell}&"")'
        if read.ignores_case:
            dotted, with_dot = (self._add_list("letter", [each]) for each in (DOTTED_I, DOTTED_I.lower()))
            word = f"LOWER(SUBSTITUTE(TRIM({cell}),{dotted},{with_dot}))"
        word = self._add(f"{name}, as a word", word)
        # EXACT, since a lookup would take * and ? for wildcards, and ignore case.
        same, alike = (f"SUMPRODUCT(MAX(EXACT({known},{each})*{places}))" for each in (f'{cell}&""', word))
        if column.is_ordered:
            other = f'IF(SUMPRODUCT(--EXACT({self._add_list("missing", MISSING_MARKS)},LOWER({word})))>0,"",NA())'
        else:
            other = f"IF(OR({','.join(self._doubts(read, cell, word))}),NA(),0)"
        return f"IF({same}>0,{same},IF({alike}>0,{alike},{other}))"

    def _doubts(self, read: Input, cell: str, word: str) -> Iterator[str]:
        """When a word that is not in the list may yet be a way to spell a category."""
        runs = SETTLED if read.ignores_case else ODD_SPACES
        edges = self._add_list("runs of letters", [0, *(code for first, last in runs for code in (first, last + 1))])

        def is_outside(letters: str) -> str:
            return f"MOD(MATCH(_xlfn.UNICODE({letters}),{edges},1),2)"

        if read.ignores_case:
            letters = f"MID({word}&REPT(0,{_MOST_LETTERS}),ROW(Lists!$A$1:$A${_MOST_LETTERS}),1)"
            yield from (f"SUMPRODUCT({is_outside(letters)})>0", f"LEN({word})>{_MOST_LETTERS}")
        else:
            yield from (f"{is_outside(f'{end}({word})')}=0" for end in ("LEFT", "RIGHT"))
            yield from (f"ISLOGICAL({cell})", f"NOT(EXACT({word},TRIM({word})))")
        if read.numerals:
            values = self._add_list("number", sorted({float(each) for each in read.numerals if len(each) < 99}))
            number = f'IF(ISNUMBER({cell}),{cell},_xlfn.NUMBERVALUE({word},"."))'
            # With digits alone it is spelled exactly, as 7 is beside 007.
            is_exact = f"IFERROR(EXACT({word},TEXT({number},REPT(0,LEN({word})))),FALSE)"
            yield f"AND(ISNUMBER(MATCH({number},{values},0)),NOT({is_exact}))"

    def _is_special(self, name: str, values: Iterable[float]) -> str:
        return f"ISNUMBER(MATCH({self._as_read[name]},{{{','.join(map(_number, values))}}},0))"

    def _test(self, test: Condition) -> str:
        cell, column = self._cells[test.column], self.columns[test.column]
        if column.specials and test.categories:
            is_named = self._is_special(test.column, map(float, test.categories))
            return is_named if test.op == "in" else f"NOT({is_named})"
        if test.op in ("missing", "present"):
            return f"ISNUMBER({cell})" if test.op == "present" else f"NOT(ISNUMBER({cell}))"
        if test.threshold is None:
            places = ",".join(str(column.categories.index(each) + 1) for each in test.categories)
            holds = f"{'ISNUMBER' if test.op == 'in' else 'ISNA'}(MATCH({cell},{{{places}}},0))"
        else:
            holds = f"{cell}{test.op}{_number(test.threshold)}"
        return f"IF(ISNUMBER({cell}),{holds},{'TRUE' if test.or_missing else 'FALSE'})"

    def _if_all(self, tests: Sequence[Condition], value: float) -> str:
        return f"IF(AND({','.join(map(self._test, tests))}),{_number(value)},0)" if tests else _number(value)

    def _of_rules(self, form: Branches) -> str:
        """The place of the label, from 1."""
        rules, words, start = list(form.rules()), self._record.wording, len(self.working)
        for tests, label in rules:
            opening = f"if {words.tests(tests)}" if tests else "otherwise"
            self._add(f"{opening}: {words.labels[label]}", self._if_all(tests, 1))
        labels = self._add_list("label of each rule", [label + 1 for _, label in rules])
        return f"INDEX({labels},MATCH(1,{self._since(start)},0))"

    def _amount(self, amount: Amount) -> tuple[str, str]:
        if (value := amount.value) is None:
            return f"if {self._record.wording.tests(amount.tests)}", self._if_all(amount.tests, amount.weight)
        cell = self._cells[value.column]
        number = f"IF(ISNUMBER({cell}),{cell},{_number(value.if_missing)})"
        for function, cap in (("MAX", value.at_least), ("MIN", value.at_most)):
            number = number if cap is None else f"{function}({number},{_number(cap)})"
        return f"{number_text(amount.weight)} times {word_text(value.column)}", f"{_number(amount.weight)}*{number}"

    def _sums(self, form: Totals, headings: Mapping[int, str]) -> Iterator[str]:
        for label, whose in headings.items():
            start = len(self.working)
            self._add(f"{whose}start", _number(form.starts[label]))
            for heading, formula in map(self._amount, form.amounts[label]):
                self._add(whose + heading, formula)
            yield f"SUM({self._since(start)})"

    def _of_totals(self, form: Totals) -> tuple[str, list[_Step]]:
        """The place of the label, from 1, and the totals that are shown."""
        start, decision, labels = len(self.working), form.decision, self._record.wording.labels
        headings = {label: f"{labels[label]}: " * (len(form.shown) > 1) for label in form.shown}
        sums, places = dict(zip(form.shown, self._sums(form, headings), strict=True)), "0"
        if isinstance(self._record.model, LinearRule):
            size = f"SUMPRODUCT(ABS({self._since(start)}))+1E-9"
            places = self._add("decimal places kept", f"{_DIGITS - 1}-INT(LOG10({size}))")
        results = [_Step(f"total for {labels[label]}", f"ROUND({each},{places})") for label, each in sums.items()]
        totals = dict.fromkeys(range(len(form.starts)), "0")
        totals |= {label: self.cell(place) for place, label in enumerate(sums, len(self.inputs) + 1)}
        start = len(self.working)
        for label, total in totals.items():
            is_out = isinstance(decision, Cut) and label == decision.positive
            self._add(f"{labels[label]}, in the running", '"-"' if is_out else total)
        rivals, undecided = self._since(start), len(totals) + 1
        code = f"MATCH(MAX({rivals}),{rivals},0)"
        if isinstance(decision, Margin):
            lead = self._add("lead over the next", f"ROUND(MAX({rivals})-LARGE({rivals},2),{places})")
            code = f"IF({lead}>={_number(decision.at_least)},{code},{undecided})"
        elif isinstance(decision, Cut):
            lead = self._add(
                f"lead of {labels[decision.positive]}", f"ROUND({totals[decision.positive]}-MAX({rivals}),{places})"
            )
            code = (
                code if decision.band is None else f"IF({lead}>={_number(decision.band.at_least)},{undecided},{code})"
            )
            code = f"IF({lead}>={_number(decision.at_least)},{decision.positive + 1},{code})"
        return code, results
