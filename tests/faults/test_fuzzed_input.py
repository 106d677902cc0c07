"""Model files, costs and orders, however mangled, give a message or a result, and never a traceback."""

import base64
import json
import math
from contextlib import suppress
from copy import deepcopy

import pytest
from faults.test_faults import ODD_VALUES, leaves
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from promises.test_saved_files import EXPECTED_2, FOLDER_2, table_of

import errbound
from errbound import InputError
from errbound.claims.costs import read_costs
from errbound.storage.file import checksum
from errbound.tables.orders import read_orders

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")


def examples(n_examples):
    """The command line's fixture keeps nothing from one run to the next."""
    return settings(max_examples=n_examples, suppress_health_check=list(HealthCheck))


def edits_of(value):
    """What might stand in a value's place: mostly of its own type, since the others are refused at once."""
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [0, 1, -1, value + 1, value - 1, 10**9, 2**63, 10**400]
    if isinstance(value, float):
        return [0.0, 1.0, -value, 2 * value, 5e-324, 1e308, -1e308, 10**400]
    if isinstance(value, str):
        words = ["", "age", "job", "repaid", "yes", "recall", "cost", "auc", "number", "date", "category", "in", "<="]
        return [*words, value[:-4], value + value, *spoiled_arrays(value)]
    if isinstance(value, list):
        return [[], value[1:], value[:-1], value[::-1], value + value[:1]]
    if isinstance(value, dict):
        return [None, *({key: each for key, each in value.items() if key != gone} for gone in value)]
    return ODD_VALUES


def spoiled_arrays(text):
    with suppress(ValueError):
        if len(content := base64.b64decode(text, validate=True)) > 16:
            return [base64.b64encode(word * 8 + content[8:]).decode() for word in (b"\0", b"\x7f", b"\xff")]
    return []


def edited(document, path, choose):
    """A copy with another value at this path, and its checksum renewed."""
    document = part = deepcopy(document)
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = choose(edits_of(part[path[-1]]))
    return json.dumps({**document, "checksum": checksum(document)})


def uses_of(path, table):
    return [
        ("show", path, "--explain"),
        ("show", path, "--json"),
        ("verify", path, table),
        ("predict", path, table, "--json"),
        ("predict", path, table, "--scores", "--reasons", 2),
        ("export", path, "--to", "python"),
        ("export", path, "--to", "sql"),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPECTED_2)
@examples(25)
@given(data=st.data())
def test_an_edited_model_file_is_refused_or_usable(run, tmp_path, name, data):
    document = json.loads((FOLDER_2 / f"{name}.json").read_text(encoding="utf-8"))
    place = data.draw(st.sampled_from(list(leaves(document))))
    (path := tmp_path / "edited.json").write_text(edited(document, place, lambda all: data.draw(st.sampled_from(all))))
    try:
        errbound.load(path)
    except InputError:
        assert run("show", path).code == 2
    else:
        assert {run(*use).code for use in uses_of(path, table_of(name))} <= {0, 2, 4}


@given(data=st.data())
def test_a_model_file_with_damaged_bytes_is_refused_or_the_same(tmp_path_factory, data):
    content, path = (FOLDER_2 / "tree-plain.json").read_bytes(), tmp_path_factory.getbasetemp() / "damaged.json"
    start, length = data.draw(st.integers(0, len(content))), data.draw(st.sampled_from([0, 1, 7, len(content)]))
    filler = data.draw(
        st.binary(max_size=3) | st.sampled_from([b"NaN", b"1e999", b"\\ud800", b"9" * 5000, b"[" * 5000])
    )
    path.write_bytes(content[:start] + filler + content[start + length :])
    with suppress(InputError):
        assert errbound.load(path)._record == errbound.load(FOLDER_2 / "tree-plain.json")._record


def texts(*pieces):
    """Mostly near misses of the real thing. A shell hands over a byte that is no UTF-8 as a lone surrogate."""
    marks = ["=", ",", " ", '"', "\n", "\r", "\0", "\udcff", "é", "x" * 140_000]
    return st.lists(st.sampled_from([*pieces, *marks]) | st.text(max_size=2), max_size=7).map("".join)


NUMBERS = ["0", "1", "2.5", "-1", "1e9", "1e-12", "1e999", "nan", "inf", "1_0", "٣", "5%", "9" * 5000]
LABELS = st.sampled_from(["yes", "no", "YES", " no", "", "yes->no", "no->yes", "no->", "->no", "no->no", "\udcff"])
COSTS = st.builds("{}={}".format, LABELS, st.sampled_from(NUMBERS)) | texts("yes", "no", "->", *NUMBERS)
LEVELS = st.lists(st.sampled_from(["clerk", "cook", "COOK", "nurse", "pilot", "", "1", "1.0", "NA", "\udcff"]))
ORDERS = st.one_of(
    st.builds("{}={}".format, st.sampled_from(["job", "age", "repaid", "", "\udcff"]), LEVELS.map(",".join)),
    st.permutations(["clerk", "cook", "nurse", "pilot", "other"]).map(lambda levels: "job=" + ",".join(levels)),
    texts("job", "job=", "clerk", "cook"),
)
ATOMS = st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | st.binary(max_size=2) | LABELS
KEYS = ATOMS | st.lists(ATOMS, max_size=3).map(tuple)
VALUES = st.recursive(ATOMS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3))


@examples(400)
@given(COSTS | st.lists(COSTS, max_size=3) | st.dictionaries(KEYS, ATOMS, max_size=3) | VALUES)
@example({"yes": 10**400})
def test_costs_are_refused_or_are_prices(given):
    with suppress(InputError):
        costs = read_costs(given)
        assert costs is None or all(0 <= price.cost <= costs.largest + 1e-9 < math.inf for price in costs.prices)


@pytest.mark.slow
@examples(400)
@given(ORDERS | st.lists(ORDERS, max_size=3) | st.dictionaries(KEYS, st.lists(VALUES, max_size=3), max_size=2) | VALUES)
@example("job=a," + "x" * 140_000)
def test_orders_are_refused_or_are_levels(given):
    with suppress(InputError):
        for levels in read_orders(given).values():
            assert all(levels)
            assert len(set(levels)) == len(levels) > 1


@pytest.mark.slow
@pytest.mark.parametrize(("flag", "values"), [("--cost", COSTS), ("--order", ORDERS)], ids=["costs", "orders"])
@examples(120)
@given(data=st.data())
def test_what_fit_accepts_gives_a_file_that_verifies(run, tmp_path, flag, values, data):
    table, path = table_of("two"), tmp_path / "model.json"
    given = [f"{flag}={value}" for value in data.draw(st.lists(values, min_size=1, max_size=2))]
    outcome = run("fit", table, "--target", "repaid", "--models", "tree", "--max-size", 2, "--out", path, *given)
    assert outcome.code == 2 or (outcome.code, run("verify", path, table).code) == (0, 0)


@pytest.mark.parametrize(
    ("name", "place", "value", "code"),
    [
        ("tree-subgroups", ("certificate", "claims", 1, "theorem"), "wishful/1", 4),
        ("tree-two-pair-costs", ("certificate", "claims", 0, "theorem"), "auc-blocks/1", 4),
        ("linear-band", ("estimates", 0, "value"), 1e308, 2),
        ("linear-band", ("model", "terms", 0, "weight"), 1e308, 2),
        ("blend-plain", ("baseline", "error"), -1e308, 2),
        ("tree-by-time", ("periods", 1, "n_errors"), 10**400, 2),
        ("scorecard-costs-groups", ("certificate", "groups", 0, "size"), 10**400, 2),
        ("scorecard-costs-groups", ("certificate", "groups", 0, "size"), 0, 2),
        ("scorecard-costs-groups", ("settings", "asked", "costs", 0, "cost"), 1e308, 2),
        ("list-code", ("profile", "joined", "edges", 0), -1e308, 2),
        ("scorecard-code-ordered", ("confusion", 1, "n_rows"), 2**63, 2),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_impossible_figure_or_theorem_is_refused(run, tmp_path, name, place, value, code):
    document = json.loads((FOLDER_2 / f"{name}.json").read_text(encoding="utf-8"))
    (path := tmp_path / "edited.json").write_text(edited(document, place, lambda _: value))
    assert (run("show", path).code, run("verify", path).code) == (2, code)


@pytest.mark.parametrize(("limit", "code"), [("1e9", 0), ("1e30", 2)])
def test_a_limit_on_cost_is_refused_or_can_be_saved(run, tmp_path, limit, code):
    asked = ("--cost", "yes=1e9", "--require", f"cost<={limit}", "--out", tmp_path / "model.json")
    assert run("fit", table_of("two"), "--target", "repaid", "--models", "tree", *asked).code == code
    assert run("show", tmp_path / "model.json").code == code
