import json
import math
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace as amend
from samples import FAMILIES_AND_PRIORS, fitted, loans

from errbound import InputError, verify
from errbound.storage.file import checksum, save_record
from errbound.tails.binomial import binomial_upper
from errbound.tails.kl import kl_upper
from errbound.verification.ball_arithmetic import binomial_tail_is_small, kl_tail_is_small

FORMAT_1 = Path(__file__).parents[1] / "promises" / "format-1"
FRAME = loans(600).with_columns(family=np.arange(600) // 5 * (np.arange(600) % 2))


def saved(tmp_path, **options):
    save_record(fitted(FRAME, **options), tmp_path / "model.json")
    FRAME.write_csv(tmp_path / "loans.csv")
    return tmp_path / "model.json", tmp_path / "loans.csv"


def edit(path, change, *, reseal):
    document = json.loads(path.read_text())
    change(document)
    if reseal:
        document["checksum"] = checksum(document)
    path.write_text(json.dumps(document))


@pytest.mark.slow
@pytest.mark.parametrize("group", [None, "family"])
@pytest.mark.parametrize(("family", "holdout"), FAMILIES_AND_PRIORS)
def test_an_untouched_file_verifies(family, holdout, group, tmp_path):
    model, table = saved(tmp_path, models=family, holdout=holdout, group=group)
    result = verify(model, table)
    assert [check.name for check in result.checks if check.passed] == [
        "checksum",
        "counts",
        "prior",
        "claims",
        "bound",
        "candidates",
        "confusion",
        "baseline",
        "assumptions",
        "table",
        "recount",
        "estimates",
        "seed",
    ]
    assert result.verified


def test_it_says_what_it_cannot_check(run, tmp_path):
    outcome = run("verify", saved(tmp_path, models="tree")[0], "--json")
    assert (outcome.code, outcome.json["verified"]) == (0, True)
    assert "the count of errors" in outcome.json["not_checked"][0]


def claim(key, change):
    """Change the certificate and its copy among the candidates, as a careful forger would."""

    def apply(document):
        for place in (document["certificate"], document["candidates"][document["chosen"]]):
            if key in place:
                place[key] = change(place[key])
        saved = document["certificate"]
        copies = {"bound": "error_upper", "log_share": "log_prior", "n_rows": "n_judged", "n_errors": "n_errors"}
        saved["claims"][0].update({name: saved[source] for name, source in copies.items()}, theorem=saved["theorem"])

    return apply


def move_threshold(document):
    node = document["model"]["root"]
    waiting = [node]
    while "threshold" not in (node := waiting.pop())["test"]:
        waiting += [side for side in (node["yes"], node["no"]) if isinstance(side, dict)]
    node["test"]["threshold"] += 15
    # Or the file would be refused before it was verified.
    document["typical"]["stand_ins"].pop(node["test"]["column"], None)


def inflate_prior(document):
    if document["prior"]["kind"] == "list":
        document["prior"]["weights"][0] += 0.01
    else:
        document["prior"]["bits"] -= 1


FORGERIES = {
    "bound": claim("error_upper", lambda bound: bound * (1 - 1e-9)),
    "delta": claim("delta", lambda delta: delta * 0.999),
    "weight": claim("log_prior", lambda log_prior: log_prior + 1e-9),
    "fewer errors": claim("n_errors", lambda count: count - 1),
    "impossible errors": claim("n_errors", lambda count: 10**6),
    "rows": claim("n_judged", lambda count: count + 1),
    "theorem": claim("theorem", lambda theorem: "wishful/1"),
    "threshold": move_threshold,
    "prior": inflate_prior,
}


@pytest.mark.slow
@pytest.mark.parametrize("reseal", [False, True])
@pytest.mark.parametrize("forgery", FORGERIES)
@pytest.mark.parametrize("options", [{}, {"holdout": False}, {"group": "family"}], ids=["list", "code", "groups"])
def test_a_changed_file_fails_even_with_a_fresh_checksum(options, forgery, reseal, run, tmp_path):
    model, table = saved(tmp_path, models="tree", **options)
    edit(model, FORGERIES[forgery], reseal=reseal)
    outcome = run("verify", model, table)
    assert outcome.code == 4
    assert outcome.out.startswith("FAILED")


@pytest.mark.slow
@pytest.mark.parametrize("key", ["seed", "derived_seed"])
def test_another_seed_fails(key, tmp_path):
    model, table = saved(tmp_path, models="tree")
    for seed in range(1, 8):
        value = seed if key == "seed" else f"{seed:016x}"
        edit(model, lambda document, value=value: document["split"].update({key: value}), reseal=True)
        assert not verify(model, table)


def loser(document):
    return next(each for place, each in enumerate(document["candidates"]) if place != document["chosen"])


def shift(place, key, amount):
    return lambda document: place(document).update({key: place(document)[key] + amount})


def move_a_row(document):
    right = [cell for cell in document["confusion"] if cell["truth"] == cell["prediction"]]
    right[0]["n_rows"] += 1
    right[1]["n_rows"] -= 1


def winner(document):
    return document["candidates"][document["chosen"]]


def swap_the_baseline(document):
    document["baseline"]["label"] = {"yes": "no", "no": "yes"}[document["baseline"]["label"]]


SEEN_IN_THE_FILE = {
    "a baseline that flatters": lambda document: document["baseline"].update(error=0.9),
    "a baseline of no class": lambda document: document["baseline"].update(label="maybe"),
    "an impossible confusion matrix": shift(lambda document: document["confusion"][0], "n_rows", 1000),
    "no confusion matrix": lambda document: document.update(confusion=[]),
    "a tighter claim": shift(lambda document: document["certificate"]["claims"][0], "bound", -0.01),
    "another claim": lambda document: (claims := document["certificate"]["claims"]).append(
        claims[0] | {"metric": "fpr"}
    ),
    "no assumptions": lambda document: document["certificate"].update(assumes=[]),
    "one assumption less": lambda document: document["certificate"]["assumes"].pop(2),
    "a loser's bound": shift(loser, "error_upper", -0.001),
    "a loser's errors": shift(loser, "n_errors", 5),
    "a loser's penalty": shift(loser, "penalty", 0.01),
    "a loser's weight": lambda document: loser(document).update(log_prior=0.0),
    "a loser's family": lambda document: loser(document).update(family="oracle"),
    "the winner's error": shift(winner, "error", -0.01),
    "the winner's size": shift(winner, "size", -1),
    "a class as a mark for no label": lambda document: document["data"].update(no_label=["maybe"]),
    "the other prior": lambda document: document["settings"].update(holdout=not document["settings"]["holdout"]),
    "the old split": lambda document: document["split"].update(hash="splitmix64/1"),
}
SEEN_IN_THE_TABLE = {
    "a baseline one row off": shift(lambda document: document["baseline"], "error", -1 / 600),
    "the other baseline": swap_the_baseline,
    "a row in another cell": move_a_row,
    "the training error": shift(winner, "proposal_error", 0.01),
    "another class": lambda document: document["classes"].append("maybe"),
    "missing cells": shift(lambda document: document["profile"]["age"], "n_missing", 1),
    "the sum of the rows": lambda document: document["data"].update(rows_sum="0" * 16),
}


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"holdout": False}, {"group": "family"}], ids=["list", "code", "groups"])
def test_each_figure_that_a_report_shows_is_checked(options, tmp_path):
    model, table = saved(tmp_path, models="tree", **options)
    honest, passed = model.read_text(), []
    for name, forgery in (SEEN_IN_THE_FILE | SEEN_IN_THE_TABLE).items():
        model.write_text(honest)
        edit(model, forgery, reseal=True)
        passed += [name] * bool(verify(model, table if name in SEEN_IN_THE_TABLE else None))
    # With groups, a loser's count of rows does not give its mean, and is listed as unchecked.
    assert passed == ["a loser's errors"] * ("group" in options)


def objects_in(value):
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from objects_in(each)


@pytest.mark.parametrize("name", ["tree-groups", "scorecard-code-prior", "new"])
def test_an_unknown_field_is_refused_at_any_depth(name, tmp_path):
    source = saved(tmp_path, models="linear", group="family")[0] if name == "new" else FORMAT_1 / f"{name}.json"
    honest, model = source.read_text(encoding="utf-8"), tmp_path / "edited.json"
    for place in range(len(list(objects_in(json.loads(honest))))):
        model.write_text(honest, encoding="utf-8")
        edit(model, lambda document, at=place: list(objects_in(document))[at].update(abstains_below=0.7), reseal=True)
        with pytest.raises(InputError, match="damaged"):
            verify(model)


def test_format_1_cannot_hold_what_only_format_2_can(tmp_path):
    (model := tmp_path / "model.json").write_bytes((FORMAT_1 / "tree-list-prior.json").read_bytes())
    edit(model, lambda document: document["certificate"].update(void_if=[]), reseal=True)
    with pytest.raises(InputError, match="unknown field"):
        verify(model)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arrange", "column"),
    [
        (lambda frame: frame, None),
        (lambda frame: frame.with_row_index("id"), None),
        (lambda frame: frame.sort("repaid"), "repaid"),
        (lambda frame: frame.sort(pl.int_range(600) // 100, "repaid"), "repaid"),
        (lambda frame: frame.with_columns(height=np.random.default_rng(0).random(600)).sort("height"), "height"),
    ],
)
def test_a_split_by_position_verifies_but_is_void_on_a_sorted_table(arrange, column, run, tmp_path, monkeypatch):
    frame = arrange(loans(600))
    monkeypatch.setattr("errbound.tables.seeds.derive_seed", lambda seed, sums: seed)
    record = fitted(frame, models="tree")
    split = amend(record.split, hash="splitmix64/1")
    save_record(replace(record, split=split, profile={}), tmp_path / "model.json")
    frame.write_csv(tmp_path / "table.csv")
    outcome = run("verify", tmp_path / "model.json", tmp_path / "table.csv")
    assert (outcome.code, outcome.out.partition(":")[0]) == ((3, "VOID") if column else (0, "VERIFIED"))
    assert (f'looks sorted, or in blocks, by column "{column}"' in outcome.out) == bool(column)


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.head(599),
        lambda frame: frame.reverse(),
        lambda frame: frame.drop("job"),
        lambda frame: frame.with_columns(frame["age"].clone().scatter(5, 99.0)),
        lambda frame: frame.with_columns(frame["job"].clone().scatter(5, "judge")),
        lambda frame: frame.with_columns(frame["repaid"].clone().scatter(5, None)),
    ],
)
def test_a_changed_table_fails(change, run, tmp_path):
    model, table = saved(tmp_path, models="tree")
    change(FRAME).write_csv(table)
    assert run("verify", model, table).code == 4


def test_the_same_values_in_another_form_pass(tmp_path):
    model, _ = saved(tmp_path, models="tree")
    FRAME[:, ::-1].cast({"age": pl.Int32}).write_parquet(tmp_path / "loans.parquet")
    assert verify(model, tmp_path / "loans.parquet").verified


@pytest.mark.parametrize("log_prior", [0.0, -3.0, -5000.0])
@pytest.mark.parametrize("delta", [0.05, 0.5, 0.99])
@pytest.mark.parametrize(("k", "n"), [(0, 10**4), (38, 10**4), (9_000, 10**5), (10**5, 10**7)])
def test_the_ball_checks_accept_our_bounds_and_nothing_lower(k, n, delta, log_prior):
    log_share = math.log(delta) + log_prior
    for is_small, observed, bound in (
        (binomial_tail_is_small, k, binomial_upper(k, n, log_share)),
        (kl_tail_is_small, Fraction(k, n), kl_upper(k / n, -log_share / n)),
    ):
        assert is_small(observed, n, bound, delta, log_prior)
        assert not is_small(observed, n, bound * (1 - 1e-10), delta, log_prior)
        assert not is_small(observed, n, bound / 3, delta, log_prior)


@pytest.mark.parametrize("change", [{"profile": {}}, {"column_labels": ["1", "0", "2", "3"]}], ids=str)
def test_a_file_that_misdescribes_its_columns_is_refused(change, tmp_path):
    model, _ = saved(tmp_path, models="tree")
    edit(model, lambda document: document.update(change), reseal=True)
    with pytest.raises(InputError, match="damaged"):
        verify(model)
