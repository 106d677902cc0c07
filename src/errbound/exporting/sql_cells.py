"""How a query reads a cell of any type: as a word first, and from that, in steps, as the value that the model tests.

A value is NULL if the cell is missing, and also if the query is not sure how errbound would read it. The word tells
the two apart. All but a few functions are common to every database, so those that we run vouch for the others.
"""

import re
import string
from collections.abc import Callable, Iterable, Sequence
from functools import reduce

from errbound.exporting.inputs import ODD_SPACES, SETTLED, Input
from errbound.exporting.sql_dialects import Dialect
from errbound.tables.dates import END_SECOND, FIRST_SECOND, SECONDS_A_DAY
from errbound.tables.numbers import INFINITY, MISSING_MARKS

_MAY_BE_TYPED = re.compile(r"(?is)....-..-.*|\d+:\d\d.*|true|false|yes|no|on|off|[tfyn]")
_LOWER_CASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_SETTLED, _ODD_SPACES = (
    "".join(chr(first) + f"-{chr(last)}" * (last > first) for first, last in runs) for runs in (SETTLED, ODD_SPACES)
)
_INFINITE = {1: ("inf", "+inf", "infinity", "+infinity"), -1: ("-inf", "-infinity")}
_DAY_SHAPE = "0000-00-00"


def case(*cases: tuple[str, str], otherwise: str | None = None) -> str:
    """On one line if it has a single condition, and else with a line for each."""
    parts = [f"WHEN {condition} THEN {value}" for condition, value in cases]
    parts += [] if otherwise is None else [f"ELSE {otherwise}"]
    if len(cases) == 1:
        return f"CASE {' '.join(parts)} END"
    return "CASE" + "".join("\n  " + part.replace("\n", "\n  ") for part in parts) + "\nEND"


class Cell:
    """The `steps` that read one column, each a few named values, and then its `value` and whether it `is_unread`.

    `named` makes a name that is this column's alone.
    """

    def __init__(
        self, read: Input, dialect: Dialect, cell: str, table: Sequence[str], named: Callable[[str], str]
    ) -> None:
        self._read, self._column, self._dialect, self._cell, self._named = read, read.column, dialect, cell, named
        self.steps: list[dict[str, str]] = []
        self._word, self._marks = named("word"), ["", *MISSING_MARKS]
        if self._column.kind == "date":
            value = self._date(table)
        else:
            value = self._number() if self._column.kind == "number" else self._category()
        (self.value,) = self._step(value=value)
        self.is_unread = f"{self.value} IS NULL AND NOT {self._is_in(f'LOWER({self._word})', self._marks)}"

    def is_among(self, word: str, categories: Iterable[str]) -> str:
        return self._is_in(word, self._spelled(categories))

    def _spelled(self, categories: Iterable[str]) -> list[str]:
        words = [word for category in categories for word in self._read.spellings[category]]
        return [word.translate(_LOWER_CASE) for word in words] if self._read.ignores_case else words

    def _is_in(self, word: str, words: Iterable[str]) -> str:
        return f"{word} IN ({', '.join(map(self._dialect.text, dict.fromkeys(words)))})"

    def _step(self, **values: str) -> list[str]:
        self.steps.append({self._named(name): value for name, value in values.items()})
        return list(self.steps[-1])

    def _own_number(self) -> str | None:
        """Where a number's text drops digits, add the cell's own double to the first step, and give its name.

        One of single precision becomes the shortest decimal that stands for it, as in `predict`.
        """
        dialect, cell = self._dialect, self._cell
        if dialect.unrounded is None:
            return None
        own = dialect.unrounded.format(cell)
        if dialect.is_single is not None:
            single = dialect.constants["single"]
            near = [f"ROUND({own}, {digits - 1} - FLOOR(LOG10(ABS({own}))))" for digits in range(6, 10)]
            shortest = case(*((f"{single.format(each)} = {own}", each) for each in near), otherwise=own)
            own = case((dialect.is_single.format(cell, text=dialect.as_text.format(cell)), shortest), otherwise=own)
        self.steps[0][self._named("number")] = case((f"NOT ({dialect.is_text.format(cell)})", own))
        return self._named("number")

    def _number(self) -> str:
        dialect, column, text = self._dialect, self._column, self._dialect.as_text.format(self._cell)
        if self._read.has_comma:
            is_unsure = f"{dialect.is_text.format(self._cell)} AND {text} LIKE '%.%'"
            text = case((is_unsure, "'thousands, or a decimal'"), otherwise=text)
        (word,) = self._step(word=dialect.word(text, is_lowered=True))
        number = dialect.parsed.format(word)
        number = number if (own := self._own_number()) is None else f"COALESCE({own}, {number})"
        (number,) = self._step(parsed=case((dialect.is_number(word), number)))
        cases = [(f"ABS({number}) < {dialect.number(1e308)}", number)]
        if column.is_flag:
            cases += [(f"{word} = 'true'", "1"), (f"{word} = 'false'", "0")]
        if column.takes_infinity:
            cases += [(self._is_in(word, words), dialect.number(sign * INFINITY)) for sign, words in _INFINITE.items()]
        elif not column.refuses_unreadable:
            self._marks += [*_INFINITE[1], *_INFINITE[-1]]
        return case(*cases)

    def _category(self) -> str:
        """The word itself, if it is a known spelling or is surely none of the categories."""
        dialect, read, text = self._dialect, self._read, self._dialect.as_text.format(self._cell)
        if dialect.has_nan:
            is_nan = f"NOT ({dialect.is_text.format(self._cell)}) AND LOWER({text}) IN ('nan', '-nan')"
            text = case((is_nan, "''"), otherwise=text)
        text = f"REPLACE({dialect.with_dots(text)}, '  ', ' ')" if read.ignores_case else text
        (word,) = self._step(word=dialect.word(text, is_lowered=read.ignores_case))
        cases, known = [], self._spelled(read.spellings)
        doubts = [dialect.has_any(word, f"^{_SETTLED}"), f"{word} LIKE '%  %'"]
        if not read.ignores_case:
            ends = (dialect.substring.format(word, place, 1) for place in (1, dialect.length.format(word)))
            doubts = [dialect.has_any(each, _ODD_SPACES) for each in ends]
        if read.numerals:
            if own := self._own_number():
                parsed = case((dialect.is_number(word), dialect.parsed.format(word)))
                cases.append((f"{own} <> {parsed}", "NULL"))
            is_odd = " OR ".join(f"LOWER({word}) LIKE '{form}'" for form in ("%e%", "+%", "-0", "-0.0"))
            doubts.append(f"({is_odd}) AND {dialect.is_number(f'LOWER({word})')}")
            (word,) = self._step(short=self._without_zeros(word))
        if any(_MAY_BE_TYPED.fullmatch(each) for each in known):
            # A database writes a timestamp, a time or a boolean in its own way, whatever it was loaded from.
            self.steps[0][self._named("typed")] = case((dialect.is_text.format(self._cell), "0"), otherwise="1")
            doubts.append(f"{self._named('typed')} = 1")
        if self._column.is_ordered:
            return case(*cases, (self._is_in(word, known), word))
        self._marks = [""]
        cases += [(self._is_in(word, known), word)] if known else []
        return case(*cases, *((each, "NULL") for each in (f"{word} = ''", *doubts)), otherwise=word)

    def _without_zeros(self, word: str) -> str:
        """1.00 is 1, as a column of decimals writes it. Where the column drops zeros, 1.50 is 1.5 too."""

        def stripped(text: str, mark: str) -> str:
            return f"REPLACE(RTRIM(REPLACE({text}, '{mark}', ' ')), ' ', '{mark}')"

        is_decimal = [f"{word} LIKE '_%.%0'", f"NOT {self._dialect.has_any(word, '^-0-9.')}"]
        is_decimal += [f"{word} NOT LIKE '{form}'" for form in ("%.%.%", "_%-%", "-.%")]
        is_decimal += [] if self._read.drops_zeros else [f"{stripped(word, '0')} LIKE '%.'"]
        return case((" AND ".join(is_decimal), stripped(stripped(word, "0"), ".")), otherwise=word)

    def _date(self, table: Sequence[str]) -> str:
        """Seconds since 1970, from ISO text. A database's own reader takes other forms, or the session's zone."""
        dialect, part, length = self._dialect, self._dialect.substring.format, self._dialect.length.format
        text = dialect.date_text(self._cell, table, self._column.name)
        (word,) = self._step(word=dialect.word(text, is_lowered=True))
        (shape,) = self._step(shape=reduce(lambda start, digit: f"REPLACE({start}, '{digit}', '0')", "123456789", word))
        ends = {
            "_00:00:00.0%": dialect.unpadded.format(part(shape, 21, 99)),
            "_00:00:00%": part(shape, 20, 99),
            "_00:00%": part(shape, 17, 99),
            "": "''",
        }
        (end,) = self._step(
            end=case(*((f"{shape} LIKE '{_DAY_SHAPE}{form}'", f"LTRIM({rest})") for form, rest in ends.items()))
        )
        offset = part(word, f"{length(word)} - {length(end)} + 1", 6)
        zone, second = self._step(
            zone=case(
                (f"{end} IN ('', 'z', 'utc')", "''"),
                (f"REPLACE({end}, '+', '-') IN ('-00', '-0000', '-00:00')", f"REPLACE({offset}, ':', '')"),
            ),
            second=case((f"{part(word, 17, 1)} = ':'", part(word, 18, 2)), otherwise="''"),
        )
        hour, minute, hours, minutes = part(word, 12, 2), part(word, 15, 2), part(zone, 2, 2), part(zone, 4, 2)
        limits = {hour: 24, minute: 60, second: 60, hours: 20, minutes: 60}
        is_valid = [f"{part(word, 11, 1)} IN ('', 't', ' ')", f"{word} NOT LIKE '0000%'", f"{length(word)} < 70"]
        is_valid += [f"{field} < '{limit}'" for field, limit in limits.items()]
        count = {field: "COALESCE(" + dialect.integer.format(f"NULLIF({field}, '')") + ", 0)" for field in limits}
        sign = case((f"{zone} LIKE '-%'", "-60"), otherwise="60")
        total = (
            f"{SECONDS_A_DAY} * {dialect.integer.format(dialect.days.format(part(word, 1, 10)))}"
            f"\n  + 3600 * {count[hour]} + 60 * {count[minute]} + {count[second]}"
            f"\n  - {sign} * (60 * {count[hours]} + {count[minutes]})"
        )
        (seconds,) = self._step(seconds=case(("\n  AND ".join(is_valid), total)))
        return case((f"{seconds} >= {FIRST_SECOND} AND {seconds} < {END_SECOND}", seconds))
