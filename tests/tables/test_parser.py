"""The parser against Python's csv module, which neither pads a row nor guesses at a quote."""

import csv
import io

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from errbound import InputError
from errbound.readers.parser import UnclosedQuoteError, parse
from errbound.readers.read import read_table
from errbound.tables.limits import MAX_CELL_CHARACTERS

TEXTS = st.lists(st.sampled_from(["a", "é", " ", ",", ",", '"', '"', '""', "\n", "\r\n", "\r"]), max_size=14).map(
    "".join
)


def by_csv(text):
    reader, line = csv.reader(io.StringIO(text, newline=""), strict=True, skipinitialspace=True), 1
    for cells in reader:
        yield line, [cell.lstrip(" ") for cell in cells or [""]]
        line = reader.line_num + 1


def by_parser(text):
    parsed = parse(text.encode(), ",", 0, "it")
    rows = parsed.frame(parsed.widths.max(initial=1)).fill_null("").rows()
    for line, width, row in zip(parsed.lines[:-1], parsed.widths, rows, strict=True):
        yield line, [cell.lstrip(" ") for cell in row[:width]]


@given(TEXTS)
@example("\ufeffa,b\n")
@example("x^2,b\n")
@example('5" nail, "a,\rb"\r"",\n')
def test_cells_and_lines_are_those_of_the_csv_module(text):
    try:
        expected = list(by_csv(text))
    except csv.Error:
        with pytest.raises(InputError, match=r"Line \d+ of it cannot be read"):
            list(by_parser(text))
    else:
        assert list(by_parser(text)) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,c\n1,2,3\n4,5\n6,7,8,9\n", "Line 3 .* 2 cells"),
        ('a,b\n1,2\n"3,4"\n5,6\n', "Line 3 .* 1 cell"),
        ("a,b\n1,2\n,,3\n5,6\n", "Line 3 .* 3 cells"),
        ('a,b\n1,2\n3,"4', "Line 3 .* never closed"),
        ('a,b\n1,2\n3,"4\n5,6\n7,"8"\n', "Line 3 .* follows a closing quote"),
        ('a,"b\n1,2\n3,"4"\n5,6\n', "Line 1 .* follows a closing quote"),
        ('a,"b\n1,2\n3,4\n', "Line 1 .* never closed"),
    ],
)
def test_no_row_is_padded_cut_or_swallowed(tmp_path, content, message):
    (path := tmp_path / "table").write_text(content)
    with pytest.raises(InputError, match=message):
        read_table(path)


def test_an_open_quote_is_not_carried_from_piece_to_piece_for_ever():
    with pytest.raises(InputError, match=r"Line 2 .* over the limit") as raised:
        parse(b'a,b\n1,"' + b'2,""\n' * MAX_CELL_CHARACTERS, ",", 0, "it")
    assert not isinstance(raised.value, UnclosedQuoteError)
