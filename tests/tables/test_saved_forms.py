"""One table, saved as people save it, through every command that reads one."""

import csv
import datetime
import gzip
import io
import json
import sys
import unicodedata
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from errbound import InputError
from errbound.readers.read import read_table
from errbound.tables import limits
from errbound.tables.options import ReadOptions

HEADER = ["amount", "share", "city", "joined", "repaid", "guess"]


def make_rows():
    generator, rows = np.random.default_rng(0), []
    for place in range(160):
        amount, share = round(float(generator.normal(0, 3000)), 2), int(generator.integers(100)) / 100
        city, day = str(generator.choice(["Zürich", "NA", "None"])), int(generator.integers(700))
        label = "yes" if (amount > -1500 and share < 0.8 and day < 560) != (city == "NA") else "no"
        joined = datetime.date(2021, 1, 1) + datetime.timedelta(day)
        rows.append(
            [None if place % 40 == 7 else amount, share, city, joined, label, "no" if place % 9 == 0 else label]
        )
    return rows


ROWS = make_rows()


def text(separator=",", header=HEADER, rows=ROWS, end="\n", **spell):
    written = io.StringIO()
    writer = csv.writer(written, delimiter=separator, lineterminator=end)
    writer.writerows([header] if header else [])
    for row in rows:
        writer.writerow([spell.get(name, lambda cell: cell)(cell) for name, cell in zip(HEADER, row, strict=True)])
    return written.getvalue()


def number(form, missing=None):
    return lambda cell: missing if cell is None else form(cell)


def german(cell):
    return f"{cell:,.2f}".translate(str.maketrans(",.", ".,"))


def workbook(*, titled=False, sheets=("data",)):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name in sheets:
            sheet = book.add_worksheet(name)
            sheet.write(0, 0, "Loans, first quarter" if titled else None)
            for place, row in enumerate([HEADER, *(ROWS if name == "data" else ROWS[:5])]):
                sheet.write_row(place + 2 * titled, int(titled), row)
    return content.getvalue()


def parquet():
    pl.DataFrame(ROWS, schema=HEADER, orient="row").write_parquet(content := io.BytesIO())
    return content.getvalue()


def with_index(lines):
    return "".join(f"{place - 1 if place else ''},{line}" for place, line in enumerate(lines.splitlines(True)))


FORMS = {
    "tabs": text("\t"),
    "pipes": text("|"),
    "semicolons and decimal commas": text(
        ";", amount=number(german), share=german, joined=lambda day: f"{day:%d.%m.%Y}"
    ),
    "a byte-order mark": text().encode("utf-8-sig"),
    "UTF-16": text("\t", end="\r\n").encode("utf-16"),
    "Windows-1252": text().encode("cp1252"),
    "returns alone": text(end="\r"),
    "gzip": gzip.compress(text().encode()),
    "xlsx": workbook(),
    "xlsx with a title and a margin": workbook(titled=True),
    "Parquet": parquet(),
    "JSON Lines": "".join(json.dumps(dict(zip(HEADER, row, strict=True)), default=str) + "\n" for row in ROWS),
    "a title": "Loans\nExported on Monday\n\n" + text(),
    "blank rows": text(end="\n\n"),
    "trailing separators": text().replace("\n", ",,\n"),
    "a units row": text().replace("guess\n", "guess\nEUR,%,,,,\n"),
    "a totals row": text() + f"{sum(row[0] or 0 for row in ROWS):.2f},{sum(row[1] for row in ROWS):.2f},,,,\n",
    "padded names": text(header=[f" {name} " for name in HEADER]),
    "a saved index": with_index(text()),
    "currency and per cent": text(
        amount=number(lambda cell: f"{'-' * (cell < 0)}${abs(cell):,}"), share="{:.0%}".format
    ),
    "the Unicode minus": text(amount=number(lambda cell: str(cell).replace("-", "\u2212"))),
    "marks for missing": text(amount=number(str, "n/a")),
    "month first": text(joined=lambda day: f"{day:%m/%d/%Y}"),
    "months by name": text(joined=lambda day: f"{day.day} {day:%b %Y}"),
    "decomposed accents": unicodedata.normalize("NFD", text()),
    "stray case and spaces": text().replace(",yes,", ", YES ,", 1).replace("Zürich", "zürich", 1),
}


def saved(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def answers(run, table, clean_model, *options):
    """Fit a model and save it beside the table. The predictions are those of the clean file's model."""
    model = table.with_name("model")
    settings = ["--target", "repaid", "--ignore", "guess", "--use", "joined", "--models", "tree", "--json"]
    fit = run("fit", table, *settings, "--out", model, *options)
    assert fit.code == 0, fit.err
    assert run("verify", model, table).code == 0
    checked = run("check", table, "--truth", "repaid", "--pred", "guess", "--by", "city", "--json", *options).json
    predicted = run("predict", clean_model, table, *options).out
    return fit.json["model"], fit.json["error_upper"], [claim["bound"] for claim in checked["claims"]], predicted


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    return SimpleNamespace(model=tmp_path_factory.mktemp("clean") / "model", answers=None)


@pytest.fixture
def clean(kept, run):
    """The clean file's model and answers. `run` lasts for one test, so the first that asks works them out for all."""
    if kept.answers is None:
        kept.answers = answers(run, saved(kept.model.with_name("table"), text()), kept.model)
    return kept


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_what_the_clean_file_gives(clean, run, tmp_path, form):
    assert answers(run, saved(tmp_path / "table", FORMS[form]), clean.model) == clean.answers
    assert all(word in clean.answers[0]["text"] for word in ("amount", "share", "NA", "joined", "2022-"))


@pytest.mark.slow
@pytest.mark.parametrize("form", ["month first", "semicolons and decimal commas", "xlsx", "Parquet"])
def test_a_model_verifies_against_the_same_values_in_another_form(clean, run, tmp_path, form):
    assert run("verify", clean.model, saved(tmp_path / "other", FORMS[form])).code == 0


@pytest.mark.slow
def test_a_sheet_must_be_named_if_there_are_several(clean, run, tmp_path):
    table = saved(tmp_path / "table", workbook(sheets=("notes", "data")))
    assert answers(run, table, clean.model, "--sheet", "data") == clean.answers
    assert "--sheet" in run("fit", table, "--target", "repaid").err


def test_standard_input_and_no_header(run, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text(header=None).encode())))
    found = run("check", "-", "--no-header", "--truth", "column 5", "--pred", "column 6", "--json").json
    assert (found["n_rows"], found["n_errors"]) == (160, sum(row[4] != row[5] for row in ROWS))


@pytest.mark.slow
def test_the_order_of_the_columns_changes_nothing(run, tmp_path):
    frame, found = pl.DataFrame(ROWS, schema=HEADER, orient="row").drop("guess"), []
    for each in (frame, frame[frame.columns[::-1]]):
        each.write_csv(tmp_path / "table")
        found.append(run("fit", tmp_path / "table", "--target", "repaid", "--max-size", 6, "--json").json)
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (text(header=None), "--no-header"),
        (text(joined=lambda day: f"{day.day % 12 + 1}/{day:%m/%Y}"), "--dates"),
        (text(";", amount=number(lambda cell: f"{abs(cell) % 9 + 1:.3f}"), share=lambda cell: 1), "--decimal"),
        (text() + text(), "repeats the column names"),
        (text() + "1,2\n" + text(header=None), "Line 162"),
        (text() + "1,2,3,4,5,6,7\n", "Line 162"),
        (text().replace("NA", "x" * (limits.MAX_CELL_CHARACTERS + 1), 1), "limit"),
        ("a," * limits.MAX_COLUMNS + "repaid\n", "limit"),
        (gzip.compress(b"a,repaid\n" + b"1,1\n" * (limits.ALWAYS_UNPACKED_BYTES // 4)), "limit"),
        ("a,repaid\n" + "".join(f"1,class {place % 1001}\n" for place in range(5005)), "up to 1,000"),
    ],
    ids=range(10),
)
def test_what_is_ambiguous_or_too_large_is_refused(run, tmp_path, content, message):
    outcome = run("fit", saved(tmp_path / "table", content), "--target", "repaid", "--models", "tree")
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "table"


CELLS = st.text(alphabet='ab ,;|\t"\né1.', max_size=6).map(lambda cell: f"x{cell}y")


@pytest.mark.slow
@given(
    st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=6),
    st.sampled_from(",;|\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_whatever_a_csv_writer_writes_is_read_back(scratch, rows, separator, end, encoding):
    written = io.StringIO()
    csv.writer(written, delimiter=separator, lineterminator=end).writerows([("p", "q", "r"), *rows])
    scratch.write_bytes(written.getvalue().encode(encoding))
    assert read_table(scratch, ReadOptions(separator=separator)).frame.rows() == rows


@pytest.mark.slow
@settings(max_examples=250)
@given(
    st.sampled_from(sorted(FORMS)),
    st.lists(
        st.tuples(
            st.integers(0, 10**6),
            st.integers(0, 40),
            st.sampled_from([b"", b'"', b",", b";", b"\n", b"\r", b"\0", b"\xff", b"{", b"Total"]),
        ),
        max_size=4,
    ),
    st.booleans(),
)
def test_a_damaged_file_is_read_or_refused(scratch, form, edits, near_the_top):
    content = FORMS[form] if isinstance(FORMS[form], bytes) else FORMS[form].encode()
    for place, length, patch in edits:
        start = place % (120 if near_the_top else len(content))
        content = content[:start] + patch + content[start + length :]
    scratch.write_bytes(content)
    try:
        table = read_table(scratch)
    except InputError:
        return
    assert 0 < table.n_rows <= 2 * len(ROWS) + 8
