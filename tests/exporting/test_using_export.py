"""What an export says of itself, and what is refused."""

import ast
import io
import json
import re
import zipfile
from dataclasses import replace

import openpyxl
import pytest
import sqlglot
from exporting.programs import database, exported_function
from exporting.random_models import LABELS, random_record, record_of
from msgspec.structs import replace as amend
from promises.test_saved_files import FOLDER, FOLDER_2
from samples import fitted, loans, with_sites
from sklearn.linear_model import LogisticRegression

import errbound
from errbound.errors import VoidError
from errbound.models.base import LeafCounts
from errbound.models.branching import Branch, DecisionList, Rule, Tree
from errbound.models.condition import Condition
from errbound.models.decision import Cut
from errbound.storage.file import checksum
from errbound.storage.profile import ColumnProfile
from errbound.tables.schema import Column, Schema

TREE = FOLDER_2 / "tree-plain.json"


def opening(model, to, **options):
    content = errbound.export(model, to=to, **options)
    if to == "xlsx":
        cells = openpyxl.load_workbook(io.BytesIO(content))["About"].values
        return " ".join(str(cell) for line in cells for cell in line if cell)
    return " ".join(word for line in content.split("\n") if line[:1] in ("#", "-") for word in line.split()[1:])


@pytest.mark.parametrize("to", ["sql", "python", "xlsx"])
def test_each_states_its_certificate_and_its_input(run, to):
    text, shown = opening(TREE, to), run("show", TREE).out
    guarantee = next(line for line in shown.splitlines() if line.startswith("Guarantee"))
    for part in (" ".join(guarantee.split()), "Occam bound", "independent rows", '"age": a number', "missing"):
        assert part in text
    assert json.loads(TREE.read_text())["data"]["digest"] in text
    assert "in the order in which they were drawn" in opening(FOLDER / "tree-list-prior.json", to)
    assert "in UTC" in opening(random_record("tree", 0), to)


def test_many_claims_are_carried_too():
    rows, require = with_sites(loans(1800)), ["recall>=0.5", "fpr<=0.5", "accuracy>=0.5"]
    text = opening(fitted(rows, by="site", models="tree", require=require), "sql")
    assert 'true recall of "yes" in "south" >= 50%' in text


@pytest.mark.parametrize("to", ["sql", "python", "xlsx"])
def test_each_says_that_it_is_ours(to):
    content = errbound.export(TREE, to=to)
    start = openpyxl.load_workbook(io.BytesIO(content)).properties.description if to == "xlsx" else content[:300]
    assert "errbound" in start


@pytest.mark.parametrize("max_error", [None, 0.001])
def test_a_void_model_is_refused_with_its_causes_even_if_it_also_fell_short(max_error):
    record = fitted(loans(), models="tree", max_error=max_error)
    void = replace(record, certificate=replace(record.certificate, void_if=("Rows were copied.", "A label leaks.")))
    with pytest.raises(VoidError, match=r"Rows were copied\. A label leaks"):
        errbound.export(void, to="python")


def test_a_file_that_was_saved_as_void_exits_3_and_writes_nothing(run, tmp_path):
    saved = json.loads(TREE.read_text())
    saved["certificate"]["void_if"] = ["rows were copied"]
    (tmp_path / "void.json").write_text(json.dumps({**saved, "checksum": checksum(saved)}))
    done = run("export", tmp_path / "void.json", "--out", tmp_path / "model.sql")
    assert (done.code, "rows were copied" in done.err, (tmp_path / "model.sql").exists()) == (3, True, False)


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake", "tsql"])
def test_a_dialect_that_we_do_not_run_is_marked_and_is_one_statement_as_is_its_self_test(dialect):
    for record in (random_record("linear", 3), random_record("list", 1)):
        query = errbound.export(record, to="sql", dialect=dialect, keep="i'd")
        assert "NOT RUN BY US" in query
        assert "--self-test" in query
        (statement,) = sqlglot.parse(query, dialect=dialect)
        assert [name.lower() for name in statement.named_selects] == ["i'd", "prediction"]
    (statement,) = sqlglot.parse(errbound.export(record, to="sql", dialect=dialect, self_test=True), dialect=dialect)
    assert statement.named_selects == ["verdict", "n_rows", "n_wrong", "first_wrong"]
    assert "NOT RUN" not in errbound.export(TREE, to="sql", dialect="PostgreSQL")


def test_names_and_words_are_written_as_each_vendor_asks():
    assert '"SOURCE"."AGE"' in errbound.export(TREE, to="sql", dialect="snowflake")
    assert 'FROM "SALES"."New loans"' in errbound.export(
        TREE, to="sql", dialect="snowflake", from_table="sales.New loans"
    )
    assert "N'yés'" in errbound.export(TREE, to="sql", dialect="tsql")


@pytest.mark.parametrize(
    "slip", [("<= 25", "< 25"), ("'cook'", "'Cook'"), ("THEN -60", "THEN 60"), ("= 1 THEN NULL", "= 2 THEN NULL")]
)
def test_the_self_test_fails_where_a_query_goes_wrong(slip):
    query = errbound.export(TREE, to="sql", dialect="sqlite", self_test=True)
    with database("sqlite") as server:
        assert [server.rows(each)[0][0] for each in (query, query.replace(*slip))] == ["PASS", "FAIL"]


def everything_in(model, to, **options):
    content = errbound.export(model, to=to, **options)
    if to != "xlsx":
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as parts:
        return "".join(parts.read(name).decode() for name in parts.namelist())


EXPORTS = [("sql", {}), ("sql", {"self_test": True}), ("python", {}), ("xlsx", {})]


@pytest.mark.parametrize("family", ["tree", "list"])
def test_a_column_that_only_pruned_tests_use_is_not_needed(family):
    young, rich = Condition("age", "<=", 30.0), Condition("wealth", ">", 5.0)
    model = {
        "tree": Tree(Branch(young, 1, Branch(rich, 0, 0))),
        "list": DecisionList((Rule((young,), 1), Rule((rich,), 0)), 0),
    }[family]
    counts = LeafCounts(tuple(range(3)), tuple(model.leaf_labels), (9.0, 9.0, 5.0))
    schema = Schema(
        features=(Column("age", "number"), Column("wealth", "number")),
        target=Column("y", "category", ("no", "yes")),
        spelling="merge",
    )
    record = record_of(amend(model, leaf_counts=counts), schema, Cut(1, 0.5))
    assert "wealth" in record.model.columns
    assert [to for to, options in EXPORTS if "wealth" in everything_in(record, to, **options)] == []
    assert exported_function(record)({"age": 20}) == "yes"


def test_a_rare_category_of_an_older_file_is_left_out():
    column = Column("x", "category", ("common", "usual", "seldomseen"), merged={"oddlyspelled": "common"})
    schema = Schema(features=(column,), target=Column("y", "category", ("no", "yes")), spelling="merge")
    record = record_of(Tree(Branch(Condition("x", "in", None, ("common",)), 1, 0)), schema)
    for profile in ({}, {"x": ColumnProfile(n_missing=0, n_counted=99, counts=(50, 48, 1, 0))}):
        for to, options in EXPORTS:
            assert not re.search(
                "seldomseen|oddlyspelled", everything_in(replace(record, profile=profile), to, **options)
            )


def test_a_tables_name_stays_a_name():
    name = 'x"; DROP TABLE y; --\nz'
    (statement,) = sqlglot.parse(errbound.export(TREE, to="sql", from_table=f"sales.{name}"), dialect="duckdb")
    assert ("sales", name) in [(each.db, each.name) for each in statement.find_all(sqlglot.exp.Table)]


@pytest.mark.slow
def test_no_formula_holds_a_users_word():
    content = errbound.export(record := random_record("scorecard", 2, n_labels=5), to="xlsx")
    book = openpyxl.load_workbook(io.BytesIO(content))
    cells = [(sheet.title, cell) for sheet in book for line in sheet.iter_rows(max_row=60) for cell in line]
    assert {(title, cell.row > 1) for title, cell in cells if cell.data_type == "f"} == {("Rows", True)}
    assert {part for _, cell in cells if cell.data_type == "f" for part in cell.value.split('"')[1::2]} <= {
        "",
        "-",
        ".",
    }
    assert {cell.value for title, cell in cells if title == "Lists"} >= set(LABELS)
    assert content == errbound.export(record, to="xlsx")


def test_python_holds_a_users_words_only_as_data():
    def code(seed):
        body = ast.parse(errbound.export(random_record("scorecard", seed, n_labels=5), to="python")).body
        (data,) = [
            node for node in body if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", 0) == "MODEL"
        ]
        assert ast.literal_eval(data.value)["answers"][:5] == list(LABELS)
        return [ast.dump(node) for node in body if node is not data]

    assert code(1) == code(2)


def test_the_python_file_names_a_key_that_is_absent_and_a_cell_that_is_no_number():
    exec(errbound.export(TREE, to="python"), module := {})
    row = dict.fromkeys(module["MODEL"]["columns"])
    with pytest.raises(KeyError, match="Give None"):
        module["predict"]({})
    with pytest.raises(ValueError, match="'age' must be a number"):
        module["predict"](row | {"age": "1,5"})
    assert module["predict"](row | {"age": "NA"}) == module["predict"](row)


def test_the_command_prints_or_writes(run, tmp_path):
    expected = errbound.export(TREE, to="sql", from_table="loans")
    assert run("export", TREE, "--to", "sql", "--from", "loans").out == expected
    for name, start in (("m.py", b'"""'), ("m.SQL", b"--"), ("m.xlsx", b"PK")):
        assert run("export", TREE, "--out", tmp_path / name).code == 0
        assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (TREE, [], "Say what to write"),
        (TREE, ["--to", "xlsx"], "--out model.xlsx"),
        (TREE, ["--to", "sql", "--out", "model.py"], "Change one"),
        (TREE, ["--to", "sql", "--out", TREE], "also an input"),
        (TREE, ["--to", "python", "--dialect", "sqlite"], "--dialect is for SQL"),
        (TREE, ["--to", "sql", "--dialect", "postgress"], 'Did you mean "postgres"'),
        (TREE, ["--to", "sql", "--dialect", "oracle"], 'only these are offered: "duckdb"'),
        (TREE, ["--to", "sql", "--dialect", "redshift"], "--to python"),
        (TREE, ["--to", "python", "--self-test"], "--self-test is for SQL"),
        (TREE, ["--to", "sql", "--self-test", "--keep", "id"], "reads no table"),
        (TREE, ["--to", "sql", "--dialect", "spark", "--keep", "${env:HOME}"], "for a variable"),
        (TREE, ["--to", "sql", "--from", "a..b"], "--from takes"),
        (TREE, ["--to", "sql", "--keep", "Prediction"], "for one"),
        (TREE, ["--to", "sql", "--keep", "AGE"], "for one"),
        (FOLDER / "forest-list-prior.json", ["--to", "sql"], "Export it --to python"),
        (FOLDER / "kernel-list-prior.json", ["--to", "python"], "fit a readable model"),
    ],
)
def test_what_cannot_be_done_is_refused(run, model, options, message):
    done = run("export", model, *options)
    assert (done.code, done.out) == (2, "")
    assert message in done.err


def test_a_model_with_no_certificate_to_carry_is_refused(tmp_path):
    saved = json.loads(TREE.read_text())
    saved["certificate"]["error_upper"] = 0.001
    (tmp_path / "edited.json").write_text(json.dumps({**saved, "checksum": checksum(saved)}))
    X, y = loans().select("age"), loans()["repaid"]
    refused = {
        "does not hold up": tmp_path / "edited.json",
        "no guarantee": fitted(loans(), models="tree", max_error=0.001),
        "Give a fitted": errbound.CertifiedClassifier(),
        "Run it in errbound": errbound.CertifiedClassifier(LogisticRegression()).fit(X, y),
    }
    for message, model in refused.items():
        with pytest.raises(errbound.InputError, match=message):
            errbound.export(model, to="python")


def test_a_name_that_sqlite_would_lose_is_refused():
    record = fitted(loans().rename({"age": "True"}), models="tree")
    with pytest.raises(errbound.InputError, match='loses a column named "True"'):
        errbound.export(record, to="sql", dialect="sqlite")


@pytest.mark.parametrize(
    "text",
    ["2024-03-31t23:59:59.9999999z", "2024-04-01 01:59:59.12+0200", "2024-03-31t22:59:59-01", "2024-03-31 23:59:59"],
)
def test_the_python_file_reads_every_iso_fraction_and_offset(text):
    exec(errbound.export(TREE, to="python"), module := {})
    assert module["_as_date"](text, text, {"has_time": True}) == 1711929599
