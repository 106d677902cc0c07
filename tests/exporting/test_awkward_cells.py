"""However a cell is written or held, an export gives its row the label that `predict` does, or none."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import cache

import numpy as np
import polars as pl
import pytest
from exporting.programs import exported_function, recalculated, selected
from exporting.random_models import predictions, sorter
from msgspec.structs import replace as amend

import errbound
from errbound.exporting.inputs import ODD_SPACES, SETTLED
from errbound.tables.schema import Column
from errbound.tables.word_keys import word_key
from errbound.tables.words import spellings

pytestmark = pytest.mark.slow

NOON = datetime(2023, 6, 15, 12)
SECONDS = (NOON - datetime(1970, 1, 1)).total_seconds()
EDGES = [SECONDS + gap for gap in (-86_400, -43_201, -19_801, -7201, -7200, -1, 0, 1799, 1800, 10_799, 10_800, 43_200)]
NUMBER = Column("x", "number", takes_infinity=True, refuses_unreadable=True)
BANDS = (-1e200, -5.0, 0.0, 0.3, 0.4, 1.0, 1.234, 12.0, 1234.5, 1234.567, 1e9)
TIME = Column("x", "date", has_time=True, refuses_unreadable=True)
DOSES = Column("x", "category", ("0.25", "2", "7.5", "10", "-1.20", "007", "none"))
CASED = Column("x", "category", ("ab", "aB", "AB", "é", "e", "E", "a b", "it's ${x} $(y) \\"))
PLACES = ("Köln", "Straße", "izmir", "New York", "Αθήνας", "Тула", "東京", "fi", "Łódź")


def with_commas(record):
    return replace(record, reader=amend(record.reader, decimal=",", separator=";"))


@cache
def cases():
    """A model, cells of text that every export must label, and cells that it may refuse."""
    plain = ["1234.5", " 12 ", "\t.3\n", "+1.", "-5E0", "0.4", "1e+300", "0012", "", "NA", "n/a", "\u2014", None]
    odd = ["1,234.6", "12%", "$5", "(7)", "1 000", "1_0", "0x10", "1e", "+-1", "1e999", "1e-999", "1d1", "two", "e5"]
    odd += ["\uff11", "\u22125", "\u00a012", "1.2.3", "+", "-.", "-nan", "true", "\u221e", "1f", "5-", "1e+"]
    times = [f"2023-06-15T12:00:00{end}" for end in ("", "Z", "+02:00", "+0200", "+02", "-03", "-00:30", " +05:30")]
    times += [" 2023-06-15 12:00", "2023-06-15t11:59:59.9999999z", "2023-06-15 12:00:00.000+0000 ", "2023-06-15"]
    times += [
        "2023-06-15 12:00:00 UTC",
        "2023-06-15 12:00-0300",
        "2024-02-29",
        "2000-02-29",
        "1969-12-31",
        "NA",
        "",
        None,
    ]
    bad = ["15/06/2023", "June 15, 2023", "20230615", "2023-6-15", "2023-02-29", "1900-02-29", "2023-13-01", "now"]
    bad += ["2023-06-15 24:00:00", "2023-06-15 12:60", "2023-06-15 12:00:60", "2023-06-15 1:00 pm", "2023-06-15T12"]
    bad += ["2023-06-15 12:00:00 EST", "2023-06-15+02", "2023-06-15 12:00+20:00", "2023-W24-4", "2460111.5", "12:00"]
    bad += [
        "2023-06-15_12:00",
        "0000-00-00",
        "9999-12-31 23:59:59-05",
        "2023-06-31",
        "2023-06-00",
        "2023-06-15 01:00 PM",
    ]
    flags, no_flags = ["true", "FALSE", " 1", "0", "1.0", "", None], ["yes", "t", "+1", "\uff11", "2", "1.0e+00"]
    levels = Column("x", "category", ("low", "None", "high"), is_ordered=True, refuses_unreadable=True)
    unknown = ["\uff2c\uff2f\uff37", "Ko\u0308LN", "New\u00a0York", "New     York", "İzmir", "\ufb01", "k\u200böln"]
    return {
        "numbers": (sorter(NUMBER, BANDS), [*plain, "inf", "-Infinity"], odd),
        "numbers of an older file": (sorter(Column("x", "number"), BANDS), [*plain, "inf"], odd),
        "numbers with no infinity": (sorter(amend(NUMBER, takes_infinity=False), BANDS), plain, ["inf", "1e999"]),
        "decimal commas": (with_commas(sorter(NUMBER, BANDS)), ["12", "NA"], ["1.234", "0,4", "1.234,5"]),
        "times": (sorter(TIME, EDGES), times, bad),
        "days": (
            sorter(Column("x", "date"), [SECONDS // 86_400 + gap for gap in (-1, 0)]),
            [*times, "2023-06-15T23:00-02"],
            bad,
        ),
        "flags": (sorter(Column("x", "number", is_flag=True, refuses_unreadable=True), [0.5]), flags, no_flags),
        "words for flags": (
            sorter(Column("x", "category", ("False", "True"), is_flag=True), (), "keep"),
            flags,
            no_flags,
        ),
        "levels": (sorter(levels), ["LOW ", "none", "NA", "", None], ["medium", "hihg", *unknown]),
        "decimals": (
            sorter(DOSES),
            ["0.250", "2.00", "7.50", "7.5", "10", "10.0", "100", "-1.2", "-1.200", "7", "007.0", "7.55", "7.5.0", "1"],
            ["+2", "2.000e+00", "2.", ".25", "7.500000000000", "1e1", "+7.50", "-0"],
        ),
        "versions": (
            sorter(Column("x", "category", ("1.1", "1.10", "1.2", "2"))),
            ["1.1", "1.10", "1.2", "2.0"],
            ["1.100", "1.20"],
        ),
        "kept decimals": (sorter(DOSES, (), "keep"), ["7.5", "2.0", "-1.20"], ["7.50", "-1.2", "+2"]),
        "kept words": (
            sorter(CASED, (), "keep"),
            [*CASED.categories, "Ab", "É", " aB ", "ไทย", "nan"],
            ["\u00a0ab", "ab\u3000", "a  b", "\tab"],
        ),
        "merged words": (
            sorter(Column("x", "category", PLACES)),
            [*PLACES, *map(str.upper, PLACES), "strasse", "new  york", "koln", "Zürich", "大阪", "омск", "NaN"],
            [*unknown, "KöLN", "kÖln", "тУла", "ŁóDŹ", "αθήνασ"],
        ),
    }


def expected(record, cells):
    """Each row alone, beside one that is plain, so that no cell settles how another is read."""
    plain = {"number": "1", "date": "2020-01-01", "category": None}[record.schema.features[0].kind]
    return [predictions(record, pl.DataFrame({"x": [cell, plain]}, {"x": pl.String}))[0] for cell in cells]


def wrong_labels(name, found):
    record, plain, odd = cases()[name]
    labels = [*zip(plain + odd, found, right_labels(name), strict=True)]
    assert None not in right_labels(name)[: len(plain)], record.model_text
    return [each for each in labels if each[1] != each[2] and (each[0] in plain or each[1] is not None)]


@cache
def right_labels(name):
    record, plain, odd = cases()[name]
    return expected(record, plain + odd)


def numbered(cells, kind=None):
    return pl.DataFrame([pl.Series("x", cells, kind)]).with_columns(id=pl.int_range(pl.len()))


def test_cells_of_text_in_a_database(server):
    for name, (record, plain, odd) in cases().items():
        server.load(numbered(plain + odd))
        assert wrong_labels(name, selected(server, record)) == [], name


def test_cells_of_text_in_python():
    for name, (record, plain, odd) in cases().items():
        assert wrong_labels(name, [exported_function(record)({"x": cell}) for cell in plain + odd]) == [], name


def test_cells_of_text_in_a_spreadsheet(tmp_path):
    books = [
        (errbound.export(record, to="xlsx"), {"x": [cell or " " for cell in plain + odd]})
        for record, plain, odd in cases().values()
    ]
    for name, (_, cells), (_, *lines) in zip(cases(), books, recalculated(books, tmp_path), strict=True):
        found = [None if line[1] == "#N/A" else line[1] for line in lines[: len(cells["x"])]]
        is_typed = cases()[name][0].schema.features[0].kind != "category"
        assert [each for each in wrong_labels(name, found) if not is_typed or each[1]] == [], name


def test_text_among_the_numbers_of_a_sqlite_column_gets_no_label(server):
    if server.dialect == "sqlite":
        server.load(numbered(["1,234.6", "999.9", "12%", ""]), types={"x": "REAL"})
        assert selected(server, sorter(NUMBER, [1000.0])) == [None, "case 1", None, "missing"]


COLLATIONS = {
    "duckdb": [
        "VARCHAR COLLATE NOCASE",
        "VARCHAR COLLATE NOCASE.NOACCENT",
        "ENUM('ab', 'aB', 'AB', 'Ab', 'é', 'e', 'E', 'É')",
    ],
    "sqlite": ["TEXT COLLATE NOCASE"],
    "postgres": ["TEXT COLLATE loose", "CHAR(9)", 'TEXT COLLATE "tr-x-icu"'],
    "mysql": ["TEXT COLLATE utf8mb4_general_ci", "CHAR(9) CHARACTER SET latin1", "VARCHAR(9) CHARACTER SET utf16"],
    "spark": ["STRING COLLATE UTF8_LCASE", "STRING COLLATE UNICODE_CI_AI"],
}


def test_no_collation_changes_a_label(server):
    rows = numbered(["ab", "aB", "AB", "Ab", "é", "e", "E", "É", None])
    records = sorter(CASED, (), "keep"), sorter(Column("x", "category", ("AB", "e")))
    if server.dialect == "postgres":
        server.rows("CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)")
    if server.dialect == "duckdb":
        server.rows("SET default_collation = 'nocase.noaccent'")
    for kind in COLLATIONS[server.dialect]:
        server.load(rows, types={"x": kind})
        assert selected(server, records[0]) == predictions(records[0], rows), kind
        assert selected(server, records[1])[:7] == predictions(records[1], rows)[:7], kind
    if server.dialect == "duckdb":
        server.rows("RESET default_collation")


def test_single_precision_is_read_as_it_prints(server):
    generator = np.random.default_rng(0)
    drawn = generator.normal(size=60) * 10.0 ** generator.integers(-6, 7, 60)
    numbers = np.float32([0.4, 1234.567, 0.12345678, 16777215, *(float(f"{each:.7g}") for each in drawn)])
    printed = sorted(float(str(each)) for each in numbers)
    record = sorter(NUMBER, sorted({*printed, *np.nextafter(printed, -np.inf).tolist()}))
    server.load(rows := numbered([*numbers, 0.0, None], pl.Float32))
    assert selected(server, record) == predictions(record, rows)


@pytest.mark.parametrize("kind", [pl.Float64, pl.Float32, pl.Decimal(18, 3)], ids=str)
def test_a_decimal_is_one_category_in_any_type(server, kind):
    rows = numbered(["0.25", "2", "7.5", "10", "-1.2", "100", "7.55", "0", None]).cast({"x": kind})
    server.load(rows.cast({"x": pl.Float64}) if server.dialect == "sqlite" and kind.is_decimal() else rows)
    assert selected(server, sorter(DOSES)) == [*(f"case {place}" for place in range(1, 6)), *["other"] * 3, "missing"]


def test_typed_numbers_are_read_whatever_the_decimal_mark_of_the_models_table(server):
    server.load(rows := numbered([1.234, 1234.0, None]))
    assert selected(server, with_commas(sorter(NUMBER, BANDS))) == predictions(sorter(NUMBER, BANDS), rows)


@pytest.mark.parametrize("zone", [None, UTC])
def test_the_sessions_zone_changes_no_label(server, zone):
    moments = [(NOON + timedelta(seconds=edge - SECONDS + 0.75)).replace(tzinfo=zone) for edge in EDGES]
    server.load(rows := numbered([*moments, None]))
    assert selected(server, sorter(TIME, EDGES)) == predictions(sorter(TIME, EDGES), rows)


def test_mysql_gives_no_label_to_a_time_whose_zone_it_cannot_tell(server):
    if server.dialect == "mysql":
        server.load(rows := numbered([NOON.replace(tzinfo=UTC)]))
        server.rows("CREATE TEMPORARY TABLE unlisted AS SELECT * FROM input")
        assert selected(server, sorter(TIME, EDGES), "unlisted") == [None]
        server.set_zone("+00:00")
        found = selected(server, sorter(TIME, EDGES), "unlisted")
        server.set_zone("+05:30")
        assert found == predictions(sorter(TIME, EDGES), rows)


def test_a_query_can_be_kept_as_a_view_or_fill_a_table(server):
    if server.dialect != "spark":
        for record, cells in ((sorter(NUMBER, BANDS), [True, None]), (sorter(TIME, EDGES), [date(2023, 6, 15), None])):
            server.load(rows := numbered(cells))
            rows = rows.cast({pl.Boolean: pl.Int32})
            query = errbound.export(record, to="sql", dialect=server.dialect, keep="id")
            for kind in ("VIEW", "TABLE"):
                server.rows(f"CREATE {kind} kept AS {query}")
                found = server.rows("SELECT prediction FROM kept ORDER BY id")
                server.rows(f"DROP {kind} kept")
                assert found[0][0] in (None, predictions(record, rows)[0])
                assert found[1:] == [("missing",)]


def test_a_timestamp_that_is_a_category_is_never_taken_for_another(server):
    if server.dialect != "sqlite":
        server.load(numbered([datetime(2023, 6, 15)]))
        assert selected(server, sorter(Column("x", "category", ("2023-06-15",)))) in ([None], ["case 1"])


def test_predict_takes_a_decimal_for_one_category_unless_the_model_holds_two_forms():
    assert predictions(sorter(DOSES), numbered(["7.50", "0.2500", "-1.2", "100"])) == [
        "case 3",
        "case 1",
        "case 5",
        "other",
    ]
    assert right_labels("versions") == ["case 1", "case 2", "case 3", "case 4", "other", "other"]
    counts = {"1.5": 3, "1.50": 4, "15": 1, "150": 1}
    assert spellings(counts, "merge", of_feature=True) == [{"1.50": 4, "1.5": 3}, {"15": 1}, {"150": 1}]
    assert len(spellings(counts, "keep", of_feature=True)) == len(spellings(counts, "merge")) == 4


def test_python_reads_typed_cells():
    assert exported_function(sorter(DOSES))({"x": Decimal("7.500")}) == "case 3"
    assert exported_function(with_commas(sorter(NUMBER, [2.0])))({"x": 1.234}) == "case 1"
    assert exported_function(sorter(Column("x", "category", ("2023-06-15",))))({"x": datetime(2023, 6, 15)}) is None


def test_the_runs_of_characters_are_what_they_are_said_to_be():
    settled = "".join(chr(code) for first, last in SETTLED for code in range(first, last + 1) if not 64 < code < 91)
    mixed = "".join(np.random.default_rng(0).choice(list(settled[:700] + settled[-9:]), 50_000))
    assert all(word_key(word, "merge") == " ".join(word.split()) for word in (settled, mixed))
    letters = pl.Series([chr(code) for code in range(1, 0xD800)])
    for space in set(letters.filter(letters.str.strip_chars() == "")) - {" "}:
        assert any(first <= ord(space) <= last for first, last in ODD_SPACES)


def test_yes_and_no_that_were_loaded_as_booleans_are_never_taken_for_other_categories(server):
    server.load(numbered([True, False]))
    assert selected(server, sorter(Column("x", "category", ("yes", "no")))) in ([None] * 2, ["case 1", "case 2"])
