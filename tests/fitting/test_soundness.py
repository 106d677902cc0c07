"""The guarantee of `fit`, on populations whose true error is known exactly, beside leaks that must be caught."""

import numpy as np
import polars as pl
import pytest
from samples import fitted, loans
from scipy.stats import binom

from errbound.fitting import proposing, validation
from errbound.fitting.list_prior import ListPrior
from errbound.fitting.priors import CodePrior
from errbound.fitting.proposal_rows import ProposalRows
from errbound.models.code import Code
from errbound.search.sharp_cuts import find_sharp_cuts
from errbound.tables.rows import parse_labels
from errbound.tables.split import leading_positions
from errbound.tables.table import Table

DELTA, N_TRIALS, N_ROWS, POPULATION = 0.3, 90, 100, 20_000
# A sound method exceeds this many failures with chance under 1 in 1,000.
MOST_FAILURES = binom.isf(0.001, N_TRIALS, DELTA)

ORDERS = {
    "as drawn": lambda frame: frame,
    "sorted by label": lambda frame: frame.sort("y", maintain_order=True),
    "sorted by a feature": lambda frame: frame.sort(frame.columns[0], maintain_order=True),
    "in blocks": lambda frame: frame.sort(pl.int_range(pl.len()) // 50, "y", maintain_order=True),
    "periodic": lambda frame: frame.sort((pl.int_range(pl.len()).over("y") + 0.5) / pl.len().over("y"), "y"),
}
CHANGES = {"age": 17, "income": 0.01, "job": "judge", "repaid": "late"}


def test_a_doubled_failure_rate_would_be_seen():
    assert binom.sf(MOST_FAILURES, N_TRIALS, 2 * DELTA) > 0.99


def with_labels(columns, chance_of_yes, generator):
    return pl.DataFrame({**columns, "y": np.where(generator.random(POPULATION) < chance_of_yes, "yes", "no")})


def wide_noise(generator):
    return with_labels({f"x{i}": generator.normal(size=POPULATION).round(2) for i in range(25)}, 0.5, generator)


def id_columns(generator):
    ids = generator.permutation(POPULATION)
    return with_labels({"number": ids, "name": [f"id-{each}" for each in ids]}, 0.5, generator)


def many_categories(generator):
    return with_labels(
        {name: generator.integers(30, size=POPULATION).astype(str).astype(object) + "k" for name in "ab"},
        0.5,
        generator,
    )


def weak_signal(generator):
    columns = {f"x{i}": generator.random(POPULATION) for i in range(5)}
    return with_labels(columns, np.where(columns["x0"] > 0.5, 0.8, 0.25), generator)


def one_best_rule(generator):
    """Nearly every run gives one rule all the weight, so the bound has no slack to hide a fault in."""
    x = generator.integers(2, size=POPULATION)
    return pl.DataFrame({"x": x, "y": np.where(generator.random(POPULATION) < 0.15, 2, x)})


def count_failures(make_population, order="as drawn", **options):
    """Rows drawn with replacement are independent, and the error over the whole population is the true error."""
    generator = np.random.default_rng(7)
    population = Table(make_population(generator))
    failures = 0
    for n_done in range(N_TRIALS):
        if not failures <= MOST_FAILURES < failures + N_TRIALS - n_done:
            break  # The remaining trials cannot change the outcome.
        sample = ORDERS[order](population.frame[generator.integers(POPULATION, size=N_ROWS)])
        # The gates in front would hide a fault in the mathematics, so each is opened.
        used = sample.drop("y").columns
        record = fitted(sample, "y", used=used, **{"delta": DELTA, "max_size": 6, "max_literals": 2, **options})
        wrong = record.model.predict(record.parse(population)) != parse_labels(population, record.schema)
        failures += wrong.mean() > record.certificate.error_upper
    return failures


# Each population meets two orders, and each order each prior.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("population", "order", "holdout"),
    [
        (population, list(ORDERS)[(place + holdout) % len(ORDERS)], holdout)
        for place, population in enumerate([wide_noise, id_columns, many_categories, weak_signal])
        for holdout in (True, False)
    ],
)
def test_the_bound_fails_no_more_often_than_delta(population, order, holdout):
    assert count_failures(population, order, holdout=holdout) <= MOST_FAILURES


@pytest.mark.slow
@pytest.mark.parametrize("order", ORDERS)
def test_a_bound_with_no_slack_holds_in_any_order(order):
    assert count_failures(one_best_rule, order, models="tree", max_size=1) <= MOST_FAILURES


@pytest.mark.slow
@pytest.mark.parametrize("order", ["sorted by label", "in blocks"])
def test_a_split_by_position_alone_is_caught(order, monkeypatch):
    """Which seeds are unlucky is fixed in advance, so a user who keeps to one of them is wrong most of the time."""
    monkeypatch.setattr("errbound.tables.seeds._FEWEST_PATTERNS", 0)
    monkeypatch.setattr("errbound.tables.seeds.derive_seed", lambda seed, sums: seed)
    failures = (count_failures(one_best_rule, order, models="tree", max_size=1, seed=seed) for seed in range(20))
    assert any(count > MOST_FAILURES for count in failures)


def seed_of(frame, **options):
    return fitted(frame, models="tree", max_size=0, **options).split.derived_seed


@pytest.mark.slow
def test_the_split_turns_on_varied_labels_and_on_the_seed_but_on_no_feature():
    frame = loans(600)
    others = [frame.reverse(), frame.with_columns(frame["repaid"].clone().scatter(299, "late"))]
    assert len({seed_of(frame), seed_of(frame, seed=1), *map(seed_of, others)}) == 4
    alike = [
        frame.drop("age"),
        frame.rename({"age": "years"}),
        frame.with_columns(twice=2 * pl.col("age"), income=-pl.col("income")),
        frame.with_columns(pl.col("repaid") == "yes"),
    ]
    assert set(map(seed_of, alike)) == {seed_of(frame)}


@pytest.mark.slow
@pytest.mark.parametrize(
    "arrange",
    [
        lambda frame: frame.sort("repaid", maintain_order=True),
        lambda frame: frame.sort(pl.int_range(pl.len()) // 100, "repaid", maintain_order=True),
        lambda frame: frame.with_columns(repaid=pl.Series(["yes", "no", "no"] * 200)),
    ],
    ids=["sorted", "in blocks", "periodic"],
)
def test_with_labels_of_little_variety_the_split_turns_on_every_cell(arrange):
    frame = arrange(loans(600))
    changed = [frame.with_columns(frame[name].clone().scatter(599, value)) for name, value in CHANGES.items()]
    assert len(set(map(seed_of, [frame, *changed]))) == 1 + len(changed)


@pytest.mark.slow
@pytest.mark.parametrize("population", [wide_noise, many_categories])
def test_a_list_built_from_all_rows_is_caught(population, monkeypatch):
    honest_first = ProposalRows.first

    def leaky_first(door, n_draws):
        everything = honest_first(door, door.most)
        door.n_seen = n_draws
        return everything

    monkeypatch.setattr(ProposalRows, "first", leaky_first)
    assert count_failures(population, holdout=True) > MOST_FAILURES


@pytest.mark.slow
@pytest.mark.parametrize("population", [wide_noise, many_categories])
def test_a_code_that_undercharges_is_caught(population, monkeypatch):
    monkeypatch.setattr(Code, "length", lambda self, model: 1)
    # So few proposal rows would otherwise leave no category to learn by heart.
    monkeypatch.setattr("errbound.tables.schema.FEWEST_IN_CATEGORY", 1)
    assert count_failures(population, holdout=False) > MOST_FAILURES


def patients(generator, n_groups):
    """A patient's rows are all alike, and the label is a coin toss, so every model's true error is one half."""
    one_each = {f"x{i}": generator.random(n_groups) for i in range(3)}
    one_each |= {"patient": np.arange(n_groups), "y": generator.choice(["a", "b"], n_groups)}
    return pl.DataFrame(one_each)[np.repeat(np.arange(n_groups), generator.integers(3, 12, n_groups))]


def count_group_failures(group, holdout):
    generator = np.random.default_rng(8)
    options = {"delta": DELTA, "holdout": holdout, "models": "tree", "max_size": 8}
    options |= {} if group else {"assume": "independent", "used": ["patient"]}
    bounds = [fitted(patients(generator, 30), "y", group, **options).certificate.error_upper for _ in range(N_TRIALS)]
    return sum(bound < 0.5 for bound in bounds)


@pytest.mark.slow
@pytest.mark.parametrize("holdout", [True, False])
def test_groups_are_sound_where_pooled_rows_are_not(holdout):
    assert count_group_failures("patient", holdout) <= MOST_FAILURES < count_group_failures(None, holdout)


def prior_of(record):
    if record.settings.holdout:
        return record.prior.weights, [(each.family, each.size, each.proposal_error) for each in record.candidates]
    return record.prior.vocabularies


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n_rows", "per_group", "options"),
    [
        (200, 1, {}),
        (300, 3, {}),
        (900, 1, {"max_size": 8}),
        (10_000, 1, {"max_size": 8}),
        (200, 1, {"models": "forest,kernel"}),
        (300, 1, {"holdout": False}),
        (300, 3, {"holdout": False}),
    ],
)
def test_replacing_the_judging_rows_leaves_the_split_and_the_prior_unchanged(n_rows, per_group, options, monkeypatch):
    assert_the_judging_rows_have_no_say(loans(n_rows), per_group, options, monkeypatch)


@pytest.mark.slow
def test_the_judging_rows_have_no_say_in_where_a_sharp_cut_is_placed(monkeypatch):
    cuts = []
    monkeypatch.setattr(validation, "find_sharp_cuts", lambda rows: cuts.append(find_sharp_cuts(rows)) or cuts[-1])
    frame = loans(6000).with_columns(repaid=pl.col("income").fill_null(0) > 21.37)
    assert_the_judging_rows_have_no_say(frame, 1, {"max_size": 4}, monkeypatch)
    assert any("income" in each for each in cuts)
    assert cuts[: len(cuts) // 2] == cuts[len(cuts) // 2 :]


def assert_the_judging_rows_have_no_say(frame, per_group, options, monkeypatch):
    priors, n_rows = [], frame.height
    # The seed of the split is the one thing that every row has a say in.
    monkeypatch.setattr("errbound.tables.seeds.derive_seed", lambda seed, sums: seed)
    for name, kind in {"ListPrior": ListPrior, "CodePrior": CodePrior}.items():
        monkeypatch.setattr(proposing, name, lambda *given, kind=kind: priors.append(kind(*given)) or priors[-1])
    draws = np.arange(n_rows) // per_group

    def fit(frame):
        grouped = per_group > 1
        return fitted(
            frame.with_columns(family=draws) if grouped else frame,
            group="family" if grouped else None,
            seed=5,
            **options,
        )

    original = frame.cast(pl.String)
    # Other types, other categories, other labels and other frequencies.
    strange = loans(n_rows, seed=1, labels=("maybe", "never", "yes")).select(
        age=pl.col("job"),
        income=(pl.col("age") * 1e6).cast(pl.String),
        job=pl.col("income").cast(pl.String),
        repaid="repaid",
    )
    first = fit(original)
    is_proposal = np.isin(draws, leading_positions(5, draws[-1] + 1, first.split.n_proposal))
    second = fit(pl.concat([original, strange])[np.arange(n_rows) + n_rows * ~is_proposal])
    assert first.data.digest != second.data.digest
    assert (first.split, first.schema) == (second.split, second.schema)
    fixed = [each.weighted if first.settings.holdout else each.vocabularies for each in priors]
    assert fixed[0] == fixed[1]
    assert prior_of(first) == prior_of(second)
