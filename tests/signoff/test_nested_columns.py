"""Lists and nested keys in the columns that are named mean the same in every form that a table comes in."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from errbound import InputError, check, compare
from errbound.readers.read import open_table, read_table
from errbound.signoff.checking import check_stream
from errbound.signoff.inputs import Columns, as_table
from errbound.signoff.job import make_job
from errbound.signoff.roles import CheckRoles
from errbound.support.workers import Workers

TRUTH = [None if row in (0, 1, 2) else "AB"[row % 2] for row in range(120)]
PRED = [None if row in (7, 8) else "AB"[row % 2 if row % 10 else 1] for row in range(120)]
ROWS = [
    {
        "doc": None if row == 0 else {"meta": {"id": [2**60 + row]}, **({"answer": truth} if truth else {})},
        "resps": [[pred]] if pred else [[]] if row % 2 else [],
        "choices": [{"text": pred, "loss": [0.25 * (row % 2)]}],
        "tags": ["x", "y"],
        "x": [row],
    }
    for row, (truth, pred) in enumerate(zip(TRUTH, PRED, strict=True))
]
FORMS = ["lines", "array", "parquet", "folder", "pandas", "pandas with arrays", "polars"]


def saved(rows, form, folder):
    path, frame = folder / "rows", pl.DataFrame(rows, infer_schema_length=None) if form not in FORMS[:2] else None
    if form == "lines":
        path.write_text("\n".join(map(json.dumps, rows)))
    elif form == "array":
        path.write_text(json.dumps(rows, indent=1))
    elif form == "parquet":
        frame.write_parquet(path)
    elif form == "folder":
        # Each file is typed by its own rows, so the first ones lack keys.
        path.mkdir()
        for place, part in enumerate((rows[:1], rows[1:3], rows[3:])):
            pl.DataFrame(part, infer_schema_length=None).write_parquet(path / f"{place}.parquet")
    elif form == "polars":
        return frame
    else:
        arrays = form == "pandas with arrays"
        return pd.DataFrame(rows).map(lambda cell: np.array(cell) if arrays and isinstance(cell, list) else cell)
    return path


def counts(result):
    return result.n_rows, result.n_errors, result.error_upper


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_result_of_the_flat_table(form, tmp_path):
    table, flat = saved(ROWS, form, tmp_path), counts(check(truth=TRUTH, pred=PRED))
    assert flat[:2] == (117, 13)
    for pred in ("resps", "choices.text"):
        assert counts(check(table, truth="doc.answer", pred=pred, id="x")) == flat
    assert compare(table, truth="doc.answer", pred=["choices.text", "resps"]).better is None
    assert counts(check(table, loss="choices.loss")) == counts(check(loss=[0, 0.25] * 60))
    train = pl.DataFrame({"x": [-1]})
    assert counts(check(table, truth="doc.answer", pred="resps", id="x", train=train)) == flat


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("tags", '"tags" of .* holds a list of 2 values, .* a column of its own'),
        ("choices", 'the keys "text", "loss". Name one, as in "choices.text"'),
        ("doc.meta", '"doc.meta" of .* the keys "id"'),
        ("doc.anser", 'Did you mean "doc.answer"'),
        ("answer", 'Did you mean "doc.answer"'),
        ("doc.zzzzzzzzzz", 'Choose from "doc.meta.id", "doc.answer"'),
    ],
)
def test_a_name_that_gives_no_single_value_is_explained(form, name, message, tmp_path):
    with pytest.raises(InputError, match=message):
        check(saved(ROWS, form, tmp_path), truth=name, pred="resps")


@pytest.mark.parametrize("form", FORMS)
def test_a_real_column_wins_and_keys_may_hold_dots(form, tmp_path):
    rows = [{"a.b": "yes", "a": {"b": "no", "c.d": {"^e.*$": ["yes"]}}}] * 5
    assert counts(check(saved(rows, form, tmp_path), truth="a.b", pred="a.c.d.^e.*$"))[:2] == (5, 0)


@pytest.mark.parametrize("form", FORMS)
def test_training_rows_are_read_as_the_test_rows_are(form, tmp_path):
    table, roles = (
        saved(ROWS[1:], form, tmp_path),
        CheckRoles(truth="doc.answer", candidates=("resps",), id="doc.meta.id"),
    )
    columns = Columns(table)
    columns.several(roles.columns[::-1], "pred")
    train = as_table(table, "the training table", [*roles.columns, "absent"])
    with pytest.raises(InputError, match=f'shares 119 IDs .* "{2**60 + 1}"'):
        check_stream(columns.stream(roles, with_features=True), make_job(roles), train, Workers())


@pytest.mark.parametrize("wrap", [list, pd.Series, lambda cells: pl.Series(cells, dtype=pl.List(pl.String))])
def test_values_may_be_lists_of_one(wrap):
    truth, pred = ([[cell] if cell else [] for cell in cells] for cells in (TRUTH, PRED))
    flat = counts(check(truth=TRUTH, pred=PRED))
    assert counts(check(truth=wrap(truth), pred=wrap(pred))) == flat
    assert counts(check(truth=TRUTH, pred=pd.DataFrame({"model": pred}))) == flat
    with pytest.raises(InputError, match=r'"pred" .* a list of 2'):
        check(truth=TRUTH, pred=wrap([["A", "B"], *pred[1:]]))


def test_lists_of_whole_columns_and_tuples_keep_their_meaning():
    assert check(truth=["a", "b"], pred=[["a", "a"], ["a", "b"]]).best == "pred 2"
    assert check(truth=["a"], pred=[["a"], ["a"]]).n_rows == 1
    groups = [(row % 3, row % 5) for row in range(120)]
    assert counts(check(truth=TRUTH, pred=PRED, group=groups)) == counts(
        check(truth=TRUTH, pred=PRED, group=list(map(str, groups)))
    )


def test_a_model_is_not_shown_the_object_that_holds_the_truth():
    class Model:
        def predict(self, X):
            assert "doc" not in X.columns
            return PRED

    assert check(pd.DataFrame(ROWS), truth="doc.answer", pred=Model()).n_errors == 13


@pytest.mark.parametrize("spare", [json.dumps(["x" * 100_001]), '{"a": 1, "a": 2}', r'["\ud83d"]'], ids=range(3))
def test_what_is_not_named_never_stops_a_run(spare, run, tmp_path):
    plain, odd = (f'{{"t": "a", "p": ["a"], "spare": {each}}}\n' for each in ("[]", spare))
    (path := tmp_path / "rows.jsonl").write_text(odd + plain * 120 + odd)
    assert run("check", path, "--truth", "t", "--pred", "p", "--json").json["n_rows"] == 122
    assert open_table(path, named=["t", "p"]).column_names == ["t", "p", "spare"]
    for name in ("spare.a", "spare"):
        with pytest.raises(InputError):
            open_table(path, columns=[name])
    with pytest.raises(InputError):
        read_table(path)


def test_parquet_is_reached_batch_by_batch(tmp_path):
    stream = open_table(saved(ROWS, "folder", tmp_path), columns=["doc.answer", "resps"])
    assert isinstance(stream.source, tuple)
    frame = pl.concat(batch.load().frame for batch in stream.batches(7))
    assert frame.to_dict(as_series=False) == {"doc.answer": TRUTH, "resps": PRED}
