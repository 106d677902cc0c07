"""What is tested on the judging rows must owe nothing to them."""

import numpy as np
import pytest
from scipy.stats import binom

from errbound import check
from errbound.signoff import scoring
from errbound.tables.split import leading_positions

SEED, N_ROWS = 12345, 800


def drawn(seed, prevalence, shift):
    generator = np.random.default_rng(seed)
    truth = (generator.random(N_ROWS) < prevalence).astype(int)
    score = np.where(generator.random(N_ROWS) < 0.01, np.nan, generator.normal(shift * truth))
    return {"truth": truth, "score": score, "by": generator.integers(2, size=N_ROWS)}


@pytest.fixture
def plan_of(monkeypatch):
    found = {}

    def record(name):
        real = getattr(scoring, name)
        monkeypatch.setattr(scoring, name, lambda *arguments: found.setdefault(name, real(*arguments)))

    monkeypatch.setattr("errbound.tables.seeds.derive_seed", lambda *_: SEED)
    record("round_edges")
    record("plan_path")

    def plan(rows, options):
        found.clear()
        result = check(truth=rows["truth"], score=rows["score"], **options(rows))
        assert (result.n_set_aside, result.n_rows) == (N_ROWS // 4, N_ROWS - N_ROWS // 4)
        assert sum(found["plan_path"].weights) <= 1
        assert result.threshold is None or np.isin(result.threshold, found["round_edges"]).all()
        return found["round_edges"].tolist(), list(found["plan_path"].steps), list(found["plan_path"].weights)

    return plan


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        pytest.param(lambda rows: {"require": "precision>=0.7"}, id="precision"),
        pytest.param(lambda rows: {"require": ["precision>=0.6", "recall>=0.5"], "by": rows["by"]}, id="subgroups"),
        pytest.param(lambda rows: {"require": "macro_f1>=0.6"}, id="every class"),
        pytest.param(lambda rows: {"require": "precision>=0.3", "prevalence": 0.1}, id="prevalence"),
        pytest.param(lambda rows: {"max_error": 0.1, "abstain": "review"}, id="band"),
        pytest.param(lambda rows: {"costs": {1: 5}}, id="cost"),
    ],
)
def test_replacing_the_judging_rows_changes_no_edge_step_or_weight(plan_of, options):
    rows, others = drawn(0, 0.3, 2), drawn(1, 0.8, -5)
    is_aside = np.isin(np.arange(N_ROWS), leading_positions(SEED, N_ROWS, N_ROWS // 4))
    plan = plan_of(rows, options)
    assert plan_of({name: np.where(is_aside, rows[name], others[name]) for name in rows}, options) == plan
    assert plan_of({name: np.where(is_aside, others[name], rows[name]) for name in rows}, options) != plan


def test_a_subgroup_that_only_the_judging_rows_have_changes_no_step(plan_of):
    rows, is_aside = drawn(0, 0.3, 2), np.isin(np.arange(N_ROWS), leading_positions(SEED, N_ROWS, N_ROWS // 4))
    plans = [
        plan_of(rows | {"by": by}, lambda rows: {"require": "precision>=0.6", "by": rows["by"]})
        for by in (np.zeros(N_ROWS, int), rows["by"] * ~is_aside)
    ]
    assert plans[0] == plans[1]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_the_threshold_is_the_best_that_the_fallback_procedure_passes(plan_of, seed):
    rows, options = drawn(seed, 0.4, 1.7), {"require": "precision>=0.75"}
    edges, steps, weights = plan_of(rows, lambda _: options)
    truth, score = (np.delete(rows[name], leading_positions(SEED, N_ROWS, N_ROWS // 4)) for name in ("truth", "score"))
    level, passed = 0.0, {}
    for step, weight in zip(steps, weights, strict=True):
        is_flagged = np.where(np.isnan(score), truth == 0, score >= edges[step.high])
        level, n_hits = level + 0.05 * weight, truth[is_flagged].sum()
        if binom.sf(n_hits - 1, is_flagged.sum(), 0.75) <= level:
            passed[edges[step.high]] = n_hits, level
        else:
            level = 0.0
    result = check(truth=rows["truth"], score=rows["score"], **options)
    assert (result.threshold is None) == (not passed)
    if passed:
        assert passed[result.threshold] == (
            max(passed.values())[0],
            pytest.approx(0.05 * np.exp(result.claims[0].log_share)),
        )


def test_the_rows_set_aside_are_never_judged(monkeypatch):
    monkeypatch.setattr("errbound.tables.seeds.derive_seed", lambda *_: SEED)
    rows = drawn(0, 0.3, 3)
    result = check(truth=rows["truth"], score=rows["score"], max_error=0.2)
    is_wrong = ((rows["score"] >= result.threshold) != rows["truth"]) | np.isnan(rows["score"])
    assert result.n_errors == np.delete(is_wrong, leading_positions(SEED, N_ROWS, N_ROWS // 4)).sum()


def test_groups_are_set_aside_whole():
    rows = drawn(0, 0.3, 3)
    result = check(truth=rows["truth"], score=rows["score"], group=np.arange(N_ROWS) % 100, max_error=0.25)
    assert (result.n_set_aside, result.n_rows, result.n_groups, result.verdict) == (200, 600, 75, "pass")


def test_the_split_follows_the_seed_and_every_value(monkeypatch):
    seeds, real = [], scoring.seed_from
    monkeypatch.setattr(scoring, "seed_from", lambda *arguments: seeds.append(real(*arguments)) or seeds[-1])
    rows = drawn(0, 0.3, 2)
    changes = [{}, {}, {"random_state": 1}, *({name: np.append(rows[name][:-1], 1 - rows[name][-1])} for name in rows)]
    for change in changes:
        check(**(rows | change), max_error=0.3)
    assert seeds[0] == seeds[1]
    assert len(set(seeds)) == len(changes) - 1
