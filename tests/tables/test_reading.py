import gzip

import numpy as np
import polars as pl
import pytest

from errbound import InputError
from errbound.readers.read import read_table
from errbound.tables.numbers import as_numbers
from errbound.tables.options import ReadOptions
from errbound.tables.schema import infer_schema
from errbound.tables.table import Table
from errbound.tables.words import as_keys, as_words

CLEAN = "size,café,y\n1.5,NA,a\n,été,b\n-2,x y,a\n"
ROWS = [("1.5", "NA", "a"), (None, "été", "b"), ("-2", "x y", "a")]


@pytest.fixture
def read(tmp_path):
    def read_content(content, **options):
        path = tmp_path / "table [1].dat"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, ReadOptions(**options))

    return read_content


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", separator) for separator in ",;\t|"),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n")),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        f"\ufeff{CLEAN}".encode("utf-16-be"),
        CLEAN.rstrip(),
        CLEAN.replace("x y", '"x y"'),
        CLEAN.replace("size", " size "),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_every_form_gives_the_same_cells(content, read):
    table = read(content)
    assert (table.column_names, table.frame.rows()) == (["size", "café", "y"], ROWS)


def test_parquet_keeps_its_declared_types(tmp_path):
    frame = pl.DataFrame({"code": pl.Series(["1", "2"], dtype=pl.Categorical), "^n.*$": [1, 2], "y": ["a", "b"]})
    frame.write_parquet(tmp_path / "a*.bin")
    schema = infer_schema(read_table(tmp_path / "a*.bin"), ["code", "^n.*$"], "y", "merge")
    assert [column.kind for column in schema.features] == ["category", "number"]
    assert read_table(tmp_path / "a*.bin", columns=["^n.*$"]).column_names == ["^n.*$"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "Line 3 .* 2 cells"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "Line 4 .* 3 cells"),
        ("a,b\n1,2\n3,4,\n5\n6,7\n", "Line 3 .* 3 cells"),
        ('a,b\n1,"two\nlines"\n3\n', "Line 4 .* 1 cell"),
        ('a,b\n1,"open\n3,4\n', "Line 2 .* cannot be read"),
        ("a;b\n1,234;x\n", "--decimal"),
        (b"PAR1 cut short", "Parquet data .* damaged"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "gzip data .* damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "Cannot read"),
    ],
)
def test_a_fault_is_named(content, message, read):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_stray_quote_does_not_swallow_rows(read):
    assert read('item,y\n5" disk,a\n3" nail,b\n').frame.rows() == [('5" disk', "a"), ('3" nail', "b")]


@pytest.mark.parametrize(
    ("content", "options", "values"),
    [
        ("x;y\n1,5;a\n1.234;b\n", {}, [1.5, 1234]),
        ('x,y\n"1,234",a\n5,b\n', {}, [1234, 5]),
        ("x;y\n1,234;a\n", {"decimal": ","}, [1.234]),
        ("x,y\n$5,a\n7.5 %,b\n\u22123,a\n1e3,b\n 2 ,a\n", {}, [5, 0.075, -3, 1000, 2]),
        ("x,y\n?,a\ninf,b\n1-2,a\n", {}, [np.nan] * 3),
    ],
)
def test_numbers_as_people_write_them(content, options, values, read):
    table = read(content, **options)
    np.testing.assert_array_equal(as_numbers(table.column("x"), table.reading.decimal), values)


def test_words():
    assert as_words(pl.Series([" 1.0", "007", "7", "", "NA"])).to_list() == ["1", "007", "7", None, "NA"]
    assert as_words(pl.Series([1.0, 0.1, np.nan], dtype=pl.Float32)).to_list() == ["1", "0.1", None]
    assert as_keys(pl.Series(["Café  Noir", "cafe\u0301 noir"]), "merge").n_unique() == 1
    assert as_keys(pl.Series(["a", "A"]), "keep").n_unique() == 2


def test_na_is_missing_among_numbers_and_a_category_among_words():
    table = Table(pl.DataFrame({"n": ["1", "NA", "?"] * 5, "c": ["EU", "NA", "None"] * 5, "y": ["a", "b", "a"] * 5}))
    number, category = infer_schema(table, ["n", "c"], "y", "merge").features
    assert (number.kind, category.categories) == ("number", ("EU", "NA", "None"))


def test_a_repeated_name_picks_neither_column(read):
    table = read("a,a\n1,2\n")
    assert table.column_names == ["a (1)", "a (2)"]
    with pytest.raises(InputError, match="Several had that name"):
        table.column("a")


@pytest.mark.parametrize("separator", ["\x01", "\x1f"])
def test_a_control_character_may_separate_the_cells(read, separator):
    assert read(f"a{separator}b\n1{separator}x\n", separator=separator).frame.rows() == [("1", "x")]
