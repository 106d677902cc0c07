"""Where databases differ: in how they read a cell, spell a constant, and add up decimals.

Each function is written out for each database, and nothing is translated. A user's word enters a query only through
`Dialect.quoted` and `Dialect.text`.
"""

import math
import re
from collections.abc import Sequence
from difflib import get_close_matches
from fractions import Fraction
from itertools import groupby
from typing import ClassVar

from errbound.errors import InputError
from errbound.exporting.inputs import DOTTED_I
from errbound.support.text import listed, number_text, quoted

_SYNONYMS = {"postgresql": "postgres", "sqlite3": "sqlite", "mariadb": "mysql", "sqlserver": "tsql", "mssql": "tsql"}
_NUMBER = "^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]{1,3})?$"
_SPACES = " \t\n\r"
_EXACT_BITS, _MOST_TENS = 53, 22


class Dialect:
    """Standard SQL, as far as it goes. A string with braces is a template for one function."""

    name: str
    title: str
    # Whether our tests run it, whether it adds decimals exactly, and whether it has a NaN.
    is_run, is_exact, has_nan = True, False, True
    # What keeps a layer from being merged into the next, which would work out a value again for each use.
    fence: tuple[str, ...] = ()
    longest_name: int | None = None
    quotes: Sequence[str] = '""'
    # A server may take a backslash for an escape, and a client may take what follows a dollar for its own variable.
    awkward = "\\$"
    # Each type of the self-test's cells, as a constant.
    constants: ClassVar[dict[str, str]] = {
        "double": "CAST({} AS DOUBLE PRECISION)",
        "text": "CAST({} AS VARCHAR)",
        "time": "CAST({} AS TIMESTAMP)",
    }
    dates = "a date is of type DATE or TIMESTAMP, or is ISO text"
    inexact = "a single-precision number that has over 7 digits"

    character = "CHR({})"
    substring, length = "SUBSTR({}, {}, {})", "LENGTH({})"
    integer = "CAST({} AS BIGINT)"
    trim, unpadded = "TRIM({0}, {1})", "LTRIM({}, '0')"
    # A cell of any type as text. That and `by_code` leave it no collation of its own.
    as_text, by_code = "CAST({0} AS VARCHAR)", "{}"
    is_text: str
    matches: str
    # The double of a word that `is_number`. Going through text, a single-precision 0.4 stays 0.4.
    parsed = "TRY_CAST({0} AS DOUBLE)"
    # Where a number's text drops digits: the cell's own double, and whether that was widened from single precision.
    unrounded: str | None = None
    is_single: str | None = None
    # Since 1970, from text of the shape 2024-03-31. NULL if there is no such day.
    days: str
    # A cell's double, in the type that totals are added up in.
    in_totals = "{}"

    def quoted(self, name: str) -> str:
        start, end = self.quotes
        return start + name.replace(end, end * 2) + end

    def number(self, value: float) -> str:
        """With no exponent it would be a DECIMAL, which can overflow, and need not become the nearest double."""
        text = number_text(value)
        return text + "e0" * ("e" not in text and ("." in text or abs(value) >= 2**24))

    def text(self, value: str) -> str:
        """No control character is written as it is, since an editor may change a line end."""
        if "\0" in value:
            raise InputError(f"SQL cannot hold the NUL character in {quoted(value)}. Remove it, and fit again.")
        awkward = self.awkward if re.search(r"\$[{(]", value) else self.awkward.replace("$", "")
        parts: list[str] = []
        for is_awkward, run in groupby(value, lambda char: char in awkward or char < " " or char == "\x7f"):
            word = "".join(run)
            parts += [self.character.format(ord(char)) for char in word] if is_awkward else [self._literal(word)]
        return self._joined(parts) if len(parts) > 1 else parts[0] if parts else self._literal("")

    def _literal(self, value: str) -> str:
        return "'" + value.replace("'", "''") + "'"

    def _joined(self, parts: Sequence[str]) -> str:
        return f"({' || '.join(parts)})"

    def word(self, text: str, *, is_lowered: bool) -> str:
        """Without the spaces around it, and compared by its characters' codes."""
        word = self.trim.format(text, self.text(_SPACES))
        return self.by_code.format(f"LOWER({word})" if is_lowered else word)

    def with_dots(self, text: str) -> str:
        return f"REPLACE({text}, {self.text(DOTTED_I)}, {self.text(DOTTED_I.lower())})"

    def date_text(self, cell: str, table: Sequence[str], name: str) -> str:
        """ISO text, whatever the session's zone and style. The cell is in the column of that `name` in the `table`."""
        return self.as_text.format(cell)

    def has_any(self, word: str, characters: str) -> str:
        """`characters` are as between the brackets of a regular expression."""
        return self.matches.format(word, self.text(f"[{characters}]"))

    def is_number(self, word: str) -> str:
        return self.matches.format(word, self.text(_NUMBER))

    def greatest(self, values: Sequence[str]) -> str:
        return f"GREATEST({', '.join(values)})"


class _DuckDb(Dialect):
    name, title = "duckdb", "DuckDB"
    as_text = 'CAST({0} AS VARCHAR) COLLATE "binary"'
    by_code = '{} COLLATE "binary"'
    is_text = "(TYPEOF({0}) LIKE 'VARCHAR%' OR TYPEOF({0}) LIKE 'ENUM%')"
    matches = "REGEXP_MATCHES({}, {})"
    days = "TRY_CAST({0} AS DATE) - DATE '1970-01-01'"


class _Postgres(Dialect):
    name, title, is_exact, fence, longest_name = "postgres", "PostgreSQL", True, ("OFFSET 0",), 63
    trim = "BTRIM({0}, {1})"
    as_text, by_code = 'CAST({0} AS TEXT) COLLATE "default"', '{} COLLATE "C"'
    is_text = "CAST(PG_TYPEOF({0}) AS TEXT) !~ '^(real|double precision|numeric|boolean|date|timestamp with.*)$'"
    matches = "{} ~ {}"
    # It has no cast that gives NULL, so each is kept from what would stop the query.
    parsed = (
        "CASE WHEN CAST({0} AS NUMERIC) = 0 OR ABS(CAST({0} AS NUMERIC)) BETWEEN 5e-324 AND 1e308 "
        "THEN CAST({0} AS DOUBLE PRECISION) END"
    )
    days = (
        "CASE WHEN {0} ~ '-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])$|-(0[13-9]|1[0-2])-(29|30)$|-(0[13578]|1[02])-31$"
        "|(0[48]|[2468][048]|[13579][26])(00)?-02-29$' THEN CAST({0} AS DATE) - DATE '1970-01-01' END"
    )
    # Cast directly, it would keep only 15 digits.
    in_totals = "CAST(CAST({} AS TEXT) AS DECIMAL)"

    def number(self, value: float) -> str:
        return number_text(value)

    def word(self, text: str, *, is_lowered: bool) -> str:
        """A Turkish locale would lower I to a letter with no dot."""
        return super().word(f"REPLACE({text}, 'I', 'i')" if is_lowered else text, is_lowered=is_lowered)

    def date_text(self, cell: str, table: Sequence[str], name: str) -> str:
        return f"TO_JSON({cell}) #>> '{{}}'"


class _Sqlite(Dialect):
    name, title, has_nan, fence = "sqlite", "SQLite", False, ("LIMIT -1 OFFSET 0",)
    dates, inexact = "a date is ISO text", "a number that is text, and has over 15 digits or an exponent,"
    character, as_text = "CHAR({})", "CAST({0} AS TEXT)"
    constants: ClassVar = {**Dialect.constants, "time": "{}"}
    is_text = "TYPEOF({0}) NOT IN ('integer', 'real')"
    # It can read a decimal as a neighbour of its double, but it divides whole numbers correctly.
    parsed = (
        "CASE WHEN {0} LIKE '%.%' AND {0} NOT LIKE '%e%' AND LENGTH({0}) <= 16 THEN CAST(REPLACE({0}, '.', '') AS "
        "INTEGER) / CAST('1e' || (LENGTH({0}) - INSTR({0}, '.')) AS REAL) ELSE CAST({0} AS REAL) END"
    )
    unrounded = "CAST({0} AS REAL)"
    days = "CASE WHEN DATE({0}, '+0 days') = {0} THEN STRFTIME('%s', {0}) / 86400 END"

    def number(self, value: float) -> str:
        """By division, as in `parsed`."""
        if value == int(value) and abs(value) < 2**_EXACT_BITS:
            return str(int(value))
        decimal = Fraction(number_text(value))
        tens = next((10**n for n in range(_MOST_TENS + 1) if 10**n % decimal.denominator == 0), 0)
        if 0 < tens < 2**_EXACT_BITS and abs(decimal * tens) < 2**_EXACT_BITS:
            return f"({int(decimal * tens)} / {tens}.0)"
        fraction, power = math.frexp(value)
        found, power = f"CAST({int(fraction * 2**_EXACT_BITS)} AS REAL)", power - _EXACT_BITS
        while power:
            step = min(abs(power), 62)
            found += f" {'*' if power > 0 else '/'} {2**step}"
            power -= step if power > 0 else -step
        return f"({found})"

    def has_any(self, word: str, characters: str) -> str:
        return f"{word} GLOB {self.text(f'*[{characters}]*')}"

    def is_number(self, word: str) -> str:
        """Any text can be cast, to 0 if need be, but it equals its number only if it is one."""
        return f"CAST({word} AS NUMERIC) = {word}"

    def greatest(self, values: Sequence[str]) -> str:
        return f"MAX({', '.join(values)})"


class _MySql(Dialect):
    name, title, quotes, has_nan = "mysql", "MySQL or MariaDB", "``", False
    fence = ("LIMIT 18446744073709551615",)
    constants: ClassVar = {
        "double": "CAST({} AS DOUBLE)",
        "single": "CAST({} AS FLOAT)",
        "text": "CONVERT({} USING utf8mb4)",
        "time": "CAST({} AS DATETIME)",
    }
    dates = "a date is of type DATE, DATETIME or TIMESTAMP, or is ISO text"
    length, integer, unpadded = "CHAR_LENGTH({})", "CAST({} AS SIGNED)", "TRIM(LEADING '0' FROM {})"
    # The text of a BIT(1) is one byte, and no digit.
    as_text = (
        "CASE CAST(CONCAT(CHARSET({0}), CAST({0} AS BINARY)) AS BINARY) WHEN X'62696E61727900' THEN '0' "
        "WHEN X'62696E61727901' THEN '1' ELSE CONVERT({0} USING utf8mb4) COLLATE utf8mb4_bin END"
    )
    trim = "REGEXP_REPLACE({0}, CONCAT(_utf8mb4 '^[', {1}, _utf8mb4 ']+|[', {1}, _utf8mb4 ']+$'), '')"
    is_text = "CHARSET({0}) <> 'binary'"
    matches = "{} REGEXP {}"
    parsed, unrounded = "CAST({0} AS DOUBLE)", "{0} + 0e0"
    is_single = "{0} + 0e0 <> CAST({text} AS DOUBLE)"
    days = "DATEDIFF({0}, '1970-01-01')"

    def text(self, value: str) -> str:
        """With its character set, so that the connection's does not count."""
        plain = super().text(value)
        return f"_utf8mb4 {plain}" if plain == self._literal(value) else f"_utf8mb4 X'{value.encode().hex()}'"

    def date_text(self, cell: str, table: Sequence[str], name: str) -> str:
        """A TIMESTAMP is shown in the session's zone, and only the catalogue can tell it from a DATETIME."""
        text = f"CONVERT({cell} USING utf8mb4) COLLATE utf8mb4_bin"
        if not table:
            return text
        in_utc = f"TIMESTAMPADD(SECOND, FLOOR(UNIX_TIMESTAMP({cell})), TIMESTAMP '1970-01-01 00:00:00')"
        home = self.text(table[-2]) if len(table) > 1 else "DATABASE()"
        kind = (
            f"(SELECT LOWER(MAX(DATA_TYPE)) FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = {home} "
            f"AND TABLE_NAME = {self.text(table[-1])} AND COLUMN_NAME = {self.text(name)})"
        )
        return (
            f"CASE WHEN {self.is_text.format(cell)} OR {text} NOT LIKE '%:%' OR {kind} = 'datetime' "
            f"OR COALESCE(UNIX_TIMESTAMP({cell}), 0) = 0 THEN {text}\n"
            f"  WHEN {kind} = 'timestamp' OR TIMESTAMPDIFF(SECOND, {in_utc}, {cell}) = 0 "
            f"THEN CONVERT({in_utc} USING utf8mb4)\n  ELSE 'in an unknown zone' END"
        )


class _Spark(Dialect):
    name, title, quotes, awkward = "spark", "Spark", "``", "\\$'"
    constants: ClassVar = {
        **Dialect.constants,
        "double": "CAST({} AS DOUBLE)",
        "text": "CAST({} AS STRING)",
        "time": "CAST({} AS TIMESTAMP_NTZ)",
    }
    trim, unpadded = "BTRIM({0}, {1})", "TRIM(LEADING '0' FROM {})"
    as_text = "CAST(CAST(CAST({0} AS STRING) AS BINARY) AS STRING)"
    is_text = "TYPEOF({0}) RLIKE 'string|char'"
    matches = "{} RLIKE {}"
    days = "UNIX_DATE(TRY_CAST({0} AS DATE))"

    def quoted(self, name: str) -> str:
        if "${" in name:
            raise InputError(f"Spark would take part of the name {quoted(name)} for a variable. Rename it.")
        return super().quoted(name)

    def date_text(self, cell: str, table: Sequence[str], name: str) -> str:
        zoned = f"DATE_FORMAT(TRY_CAST({cell} AS TIMESTAMP), 'yyyy-MM-dd HH:mm:ssXXXXX')"
        return f"CASE WHEN TYPEOF({cell}) = 'timestamp' THEN {zoned} ELSE {self.as_text.format(cell)} END"


class _BigQuery(Dialect):
    name, title, is_run, awkward = "bigquery", "BigQuery", False, "\\$'"
    constants: ClassVar = {**Dialect.constants, "double": "CAST({} AS FLOAT64)", "text": "CAST({} AS STRING)"}
    dates = "a date is of type DATE, DATETIME or TIMESTAMP, or is ISO text"
    integer, as_text = "CAST({} AS INT64)", "COLLATE(CAST({0} AS STRING), '')"
    is_text = "TYPEOF({0}) = 'STRING'"
    matches = "REGEXP_CONTAINS({}, {})"
    parsed = "SAFE_CAST({0} AS FLOAT64)"
    days = "UNIX_DATE(SAFE_CAST({0} AS DATE))"

    def quoted(self, name: str) -> str:
        return "`" + re.sub(r"[\x00-\x1f\\`]", lambda found: f"\\x{ord(found[0]):02x}", name) + "`"


class _Snowflake(Dialect):
    name, title, is_run = "snowflake", "Snowflake", False
    constants: ClassVar = {**Dialect.constants, "time": "CAST({} AS TIMESTAMP_NTZ)"}
    as_text = "COLLATE(TO_VARCHAR({0}), '')"
    is_text = "IS_VARCHAR(TO_VARIANT({0}))"
    matches = "REGEXP_INSTR({}, {}) > 0"
    parsed, unrounded = "TRY_TO_DOUBLE({0})", "AS_DOUBLE(TO_VARIANT({0}))"
    days = "DATEDIFF(DAY, DATE '1970-01-01', TRY_TO_DATE({0}, 'YYYY-MM-DD'))"

    def quoted(self, name: str) -> str:
        """A name that needs no quotes was stored in capitals."""
        return super().quoted(name.upper() if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_$]*", name) else name)

    def number(self, value: float) -> str:
        """Even with an exponent, a constant is a decimal."""
        text = super().number(value)
        return f"TO_DOUBLE('{number_text(value)}')" if "e" in text else text

    def date_text(self, cell: str, table: Sequence[str], name: str) -> str:
        time = "YYYY-MM-DD HH24:MI:SS"
        forms = {"DATE": "YYYY-MM-DD", "TIMESTAMP_NTZ": time, "TIMESTAMP_LTZ": f"{time} TZH:TZM"}
        forms["TIMESTAMP_TZ"] = forms["TIMESTAMP_LTZ"]
        texts = [f"TO_VARCHAR(AS_{kind}(TO_VARIANT({cell})), '{form}')" for kind, form in forms.items()]
        return f"COALESCE({', '.join(texts)}, {self.as_text.format(cell)})"


class _SqlServer(Dialect):
    name, title, quotes, is_run, has_nan = "tsql", "SQL Server", "[]", False, False
    constants: ClassVar = {
        "double": "CAST({} AS FLOAT)",
        "single": "CAST({} AS REAL)",
        "text": "CAST({} AS NVARCHAR(4000))",
        "time": "CAST({} AS DATETIME2)",
    }
    dates = "a date is of type DATE, DATETIME, DATETIME2 or DATETIMEOFFSET, or is ISO text"
    character, substring, length = "NCHAR({})", "SUBSTRING({}, {}, {})", "LEN({})"
    trim, unpadded = "TRIM({1} FROM {0})", "SUBSTRING({0}, PATINDEX('%[^0]%', {0} + '|'), 99)"
    as_text = "CAST({0} AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2"
    is_text = "CAST(SQL_VARIANT_PROPERTY({0}, 'BaseType') AS NVARCHAR(99)) LIKE '%char'"
    parsed, unrounded = "TRY_CAST({0} AS FLOAT)", "TRY_CAST({0} AS FLOAT)"
    is_single = "{0} <> 0 AND CAST(SQL_VARIANT_PROPERTY({0}, 'BaseType') AS NVARCHAR(99)) = 'real'"
    days = "DATEDIFF(DAY, CAST('1970-01-01' AS DATE), TRY_CONVERT(DATE, {0}, 23))"

    def _literal(self, value: str) -> str:
        return "N" + super()._literal(value)

    def _joined(self, parts: Sequence[str]) -> str:
        return f"({' + '.join(parts)})"

    def date_text(self, cell: str, table: Sequence[str], name: str) -> str:
        return f"CONVERT(NVARCHAR(99), {cell}, 121) COLLATE Latin1_General_100_BIN2"

    def has_any(self, word: str, characters: str) -> str:
        return f"{word} LIKE {self.text(f'%[{characters}]%')}"

    def is_number(self, word: str) -> str:
        """It would cast empty text or a lone sign to 0, and takes d for e."""
        ends = f"({word} LIKE '%[0-9]' OR {word} LIKE '%[0-9].')"
        return f"NOT {self.has_any(word, '^-0-9.e+')} AND {ends} AND {word} NOT LIKE '%[0-9.][-+]%'"

    def greatest(self, values: Sequence[str]) -> str:
        return f"(SELECT MAX(v) FROM (VALUES {', '.join(f'({each})' for each in values)}) AS totals (v))"


DIALECTS = {
    each.name: each() for each in (_DuckDb, _Sqlite, _Postgres, _MySql, _Spark, _BigQuery, _Snowflake, _SqlServer)
}


def find_dialect(name: str) -> Dialect:
    key = _SYNONYMS.get(key := str(name).strip().lower(), key)
    if key not in DIALECTS:
        near = get_close_matches(key, DIALECTS, n=1, cutoff=0.85)
        advice = f"Did you mean {quoted(near[0])}?" if near else "For another, export --to python, or run predict."
        raise InputError(
            f"There is no export for the SQL dialect {quoted(str(name))}. Each database reads cells in its own way, so "
            f"a translation could change labels, and only these are offered: {listed(DIALECTS, 8)}. {advice}"
        )
    return DIALECTS[key]
