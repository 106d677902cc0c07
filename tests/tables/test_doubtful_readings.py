"""A reading that could change a count is a question, valid files still read, and so does what `predict` wrote."""

import csv
import io

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace as amend
from samples import fitted, loans

from errbound import InputError
from errbound.readers.read import ReadOptions, read_table
from errbound.report.spreadsheet import csv_header, csv_lines
from errbound.storage.file import save_record


@pytest.fixture
def read(tmp_path):
    def of(content, options=None, **more):
        (tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "table", options, **more)

    return of


SWALLOWED = {
    "first column": "size,t,p\n" + "s,a,a\ns,b,b\n" * 9 + '"wide,a,b\n' + "s,a,b\n" * 20 + '3",a,a\n',
    "last column": "t;p;size\r\n" + "a;a;s\r\nb;b;s\r\n" * 9 + 'a;b;"wide\r\n' + "a;c;s\r\n\r\n" * 5 + 'a;b;3"\r\n',
    "two rows": "t,size,p\n" + "a,s,a\nb,s,b\n" * 9 + 'a,"wide,b\nb,3",a\n',
    "two columns": "size,loss\n" + "s,0\ns,0.5\n" * 9 + '"wide,1\ns,0.9\n3",0\n',
    "one column": "loss\n" + "0\n0.5\n" * 9 + '"1\n1\n1\n0"\n',
    "spaces": "size, t, p\n" + "s, a, a\ns, b, b\n" * 9 + '"wide, a, b\ns, a, b\n3", a, a\n',
    "among real text": "note,t,p\n" + '"so\nit goes",a,a\ns,b,b\n' * 9 + '"wide,a,b\n' + "s,a,b\n" * 4 + '3",a,a\n',
    "a ragged row too": "size,t,p\n" + "s,a,a\ns,b,b\n" * 9 + '"wide,a,b\ns,a\n' + "s,a,b\n" * 4 + '3",a,a\n',
}


@pytest.mark.parametrize("case", SWALLOWED)
def test_rows_between_stray_quotes_are_asked_about(read, case):
    with pytest.raises(InputError, match=r"a quoted cell runs on .* --accept line-breaks"):
        read(SWALLOWED[case])
    accepted = read(SWALLOWED[case], ReadOptions(accept=["line-breaks"]))
    assert read(SWALLOWED[case], like=accepted.reading).n_rows == accepted.n_rows == 19


TEXTS = ["Dear Sir,\nthanks", "Well, no\nBye", "Jo Lee\n12, High St", "red,green\nblue", "one, two\nthree, four\nfive"]


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("other", [["no", "yes"] * 10, range(20)])
@pytest.mark.parametrize("step", [1, -1])
def test_text_with_line_breaks_reads(read, text, other, step):
    rows = [("text", "other"), *zip([text, "plain"] * 10, other, strict=True)]
    csv.writer(content := io.StringIO()).writerows(row[::step] for row in rows)
    table = read(content.getvalue())
    assert (table.n_rows, table.column("text")[0], table.reading.warnings) == (20, text, ())


def test_one_line_like_a_row_among_many_texts_is_chance(read):
    assert read("text,stars\n" + '"Good\nvery",5\n' * 30 + '"Paid 1,5\nonly",1\n').n_rows == 31


def sheet(*rows, merged=()):
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        own = book.add_worksheet()
        for cells in merged:
            own.merge_range(cells, None)
        for line, row in enumerate(rows):
            own.write_row(line, 1, row)
    return content.getvalue()


def test_a_sheet_of_losses_needs_something_that_shows_its_last_rows(read):
    alone = sheet(["loss"], [0], [1], [0])
    with pytest.raises(InputError, match="if 3 is the right count of rows, give --accept sheet-end"):
        read(alone, losses=["loss"])
    assert read(alone, ReadOptions(accept=["sheet-end"]), losses=["loss"]).n_rows == 3
    assert read(sheet(["topic", "loss"], ["law", 0], ["law", 1], ["art", 0]), losses=["loss"]).n_rows == 3


def test_a_merged_cell_is_in_all_its_rows_unless_a_model_was_fitted_without_that(read):
    book = sheet(["ward", "age"], [7, 30], [None, 41], [9, 52], [None, 63], merged=["B2:B3", "B4:B9"])
    table = read(book)
    assert table.column("ward").to_list() == read(book, like=table.reading).column("ward").to_list() == list("7799")
    assert read(book, like=amend(table.reading, restored=False)).column("ward").null_count() == 2


def test_garbled_text_is_asked_about_only_if_it_is_used(read):
    content = "note,t\n{},a\n{},b\n".format("жизнь", "люди").encode("cp1251")
    with pytest.raises(InputError, match="Name its --encoding"):
        read(content)
    assert read(content, named=["t"]).n_rows == 2


@pytest.mark.slow
@given(st.lists(st.text("'=+-@1a,\"", min_size=1, max_size=4), min_size=1, max_size=6))
def test_any_text_that_is_written_is_read_back(tmp_path_factory, texts):
    frame = pl.DataFrame({"+id": texts, "prediction": texts[::-1]})
    lines = csv_header(frame.columns, ",", is_for_terminal=False)[0] + csv_lines(frame, ",", is_for_terminal=False)[0]
    (path := tmp_path_factory.getbasetemp() / "written.csv").write_bytes(lines)
    assert read_table(path, ReadOptions(header=True, units_rows=0, footer_rows=0, decimal=".")).frame.equals(frame)


@pytest.mark.parametrize("content", ["id,p\n'-a,x\n'=b,y\n", "id,prediction\n'-a,x\n-a,y\n", "id,prediction\n'tis,x\n"])
def test_someone_elses_apostrophe_stays(read, content):
    assert read(content).column("id")[0].startswith("'")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["out.csv", "out.tsv.gz"])
def test_check_joins_the_predictions_that_predict_wrote(run, tmp_path, name):
    save_record(fitted(loans(labels=("-ve", "+ve")), models="tree"), model := tmp_path / "model.json")
    phones = [f"{'+' if row % 2 else chr(39) + '+'}44 20 {row // 2}" for row in np.arange(200)]
    loans(200, 1, ("-ve", "+ve")).with_columns(id=pl.Series(phones)).write_csv(new := tmp_path / "new.csv")
    assert run("predict", model, new, "--keep", "id", "--scores", "--out", tmp_path / name).code == 0
    flags = ("--truth", "repaid", "--pred", "prediction", "--predictions", tmp_path / name, "--id", "id", "--json")
    assert run("check", new, *flags).json["n_errors"] == run("check", new, "--model", model, "--json").json["n_errors"]
