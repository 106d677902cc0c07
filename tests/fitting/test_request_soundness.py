"""The guarantee of `fit` under each kind of request, on populations whose truth is known, beside a leaky twin."""

import numpy as np
import polars as pl
import pytest
from samples import REQUESTS, fitted, loans, with_sites
from scipy.stats import binom
from sklearn.tree import DecisionTreeClassifier

from errbound import CertifiedClassifier
from errbound.fitting import proposing
from errbound.fitting.list_prior import ListPrior
from errbound.fitting.proposal_rows import ProposalRows
from errbound.fitting.search_guide import SearchGuide
from errbound.tables.split import leading_positions

pytestmark = pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")

DELTA, N_TRIALS, N_ROWS = 0.2, 60, 160
# A sound method exceeds this many false claims with chance under 1 in 1,000.
MOST_FAILURES = binom.isf(0.001, N_TRIALS, DELTA)


def population(n_noise):
    """Each site and value of x has the same rows of noise under each label, and x is right for exactly 75%."""
    noise = np.random.default_rng(0).normal(size=(500, n_noise)).round(2)
    cells = [(x, y, site) for x in (0, 1) for y in (x, x, x, 1 - x) for site in "ab"]
    frame = pl.DataFrame(cells, ["x", "y", "site"], orient="row")
    return (
        frame.join(pl.DataFrame({f"z{i}": each for i, each in enumerate(noise.T)}), how="cross") if n_noise else frame
    )


def truths(y, predicted):
    """Worked out afresh. Where no row counts, nothing can be false."""
    decided = predicted >= 0
    y, flagged, wrong = y[decided] == 1, predicted[decided] == 1, (y != predicted)[decided]
    share = lambda flags, otherwise: flags.mean() if len(flags) else otherwise  # noqa: E731
    recall, fpr = share(flagged[y], 1), share(flagged[~y], 0)
    return {
        "recall": recall,
        "fpr": fpr,
        "precision": share(y[flagged], 1),
        "error": share(wrong, 0),
        "cost": share(wrong * np.where(y, 3, 1), 0),
        "f1": 2 * (y & flagged).sum() / max(1, y.sum() + flagged.sum()),
        "balanced_accuracy": (recall + 1 - fpr) / 2,
    }


# No classifier meets these: the best has recall, precision and accuracy of 75%, with 25% false alarms.
JUST_MISSED = {
    "a floor and a ceiling": {"require": ["recall>=0.755", "fpr<=0.25"]},
    "precision": {"require": "precision>=0.755"},
    "error": {"max_error": 0.245},
    "a band": {"abstain": -1, "max_error": 0.245},
    "by subgroup": {"max_error": 0.245, "by": "site"},
    "a cost": {"costs": {1: 3}, "require": "cost<=0.495"},
    "f1": {"require": "f1>=0.755"},
    "balanced accuracy": {"require": "balanced_accuracy>=0.755"},
}
# Some model always meets these, so what is tested is the threshold that was chosen, or the bound.
ALWAYS_ANSWERED = {
    "recall": {"require": "recall>=0.755"},
    "least cost": {"costs": {1: 3}},
    "best f1": {"objective": "f1"},
}
KINDS = JUST_MISSED | ALWAYS_ANSWERED


def false_claims(request, n_noise, **options):
    """Yields for each trial whether a claim was false."""
    everyone, generator = population(n_noise), np.random.default_rng(3)
    everyone = everyone if "by" in request else everyone.drop("site")
    for _ in range(N_TRIALS):
        sample = everyone[generator.integers(everyone.height, size=N_ROWS)].sort("y", maintain_order=True)
        model = CertifiedClassifier(delta=DELTA, **{key: request[key] for key in request.keys() - {"by"}}, **options)
        model.fit(sample.drop("y"), sample["y"], by=request.get("by"))
        if model.certificate_.verdict == "not_shown":
            yield False
            continue
        predicted = model.predict(everyone.drop("y", "site", strict=False))
        true = truths(everyone["y"].to_numpy(), predicted)
        claims = model.certificate_.claims
        yield any((true[each.metric] - each.bound) * (1 if each.side == "upper" else -1) > 0 for each in claims)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_false_claims_are_no_more_frequent_than_delta(kind):
    models = "tree" if kind in JUST_MISSED else "linear"
    assert sum(false_claims(KINDS[kind], 1, models=models, max_size=2)) <= MOST_FAILURES


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_twin_that_learns_from_the_judging_rows_is_caught(kind, monkeypatch):
    honest_first, n_false = ProposalRows.first, 0

    def leaky_first(door, n_draws):
        everything = honest_first(door, door.most)
        door.n_seen = n_draws
        return everything

    honest_plan = SearchGuide.plan

    def leaky_plan(aim, model, held, rows, n_judging):
        return honest_plan(aim, model, None, np.sort(rows), n_judging)

    monkeypatch.setattr(ProposalRows, "first", leaky_first)
    monkeypatch.setattr(SearchGuide, "plan", leaky_plan)
    trials = false_claims(KINDS[kind], 3, models=DecisionTreeClassifier(random_state=0))
    assert any((n_false := n_false + is_false) > MOST_FAILURES for is_false in trials)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "n_rows", "per_group", "labels"),
    [
        *((kind, 600, 1, ("no", "yes")) for kind in REQUESTS),
        ("recall", 200, 1, ("no", "yes")),
        ("recall", 10_000, 1, ("no", "yes")),
        ("recall", 900, 3, ("no", "yes")),
        ("a band", 600, 1, ("no", "yes", "late")),
        ("precision", 600, 1, ("no", "yes", "late")),
    ],
)
def test_replacing_the_judging_rows_leaves_the_paths_and_weights_unchanged(
    kind, n_rows, per_group, labels, monkeypatch
):
    priors, draws = [], np.arange(n_rows) // per_group
    # The seed of the split is the one thing that every row has a say in.
    monkeypatch.setattr("errbound.tables.seeds.derive_seed", lambda seed, sums: seed)
    monkeypatch.setattr(proposing, "ListPrior", lambda *given: priors.append(ListPrior(*given)) or priors[-1])

    def fit(frame):
        frame, group = (frame.with_columns(family=draws), "family") if per_group > 1 else (frame, None)
        return fitted(frame, group=group, seed=5, max_size=8, positive="yes", **REQUESTS[kind])

    original = with_sites(loans(n_rows, labels=labels))
    # Other values, other subgroups, and a rare class where it was common.
    strange = original.with_columns(
        age=pl.col("age").reverse() * 100,
        site=pl.lit("east"),
        repaid=pl.when(pl.col("age") > 75).then(pl.lit("yes")).otherwise(pl.lit("no")),
    )
    first = fit(original)
    is_proposal = np.isin(draws, leading_positions(5, draws[-1] + 1, first.split.n_proposal))
    second = fit(pl.concat([original, strange])[np.arange(n_rows) + n_rows * ~is_proposal])
    assert first.data.digest != second.data.digest
    assert (first.split, first.schema, first.prior) == (second.split, second.schema, second.prior)
    assert priors[0].weighted == priors[1].weighted
    assert all(each.plan.ruler is not None and sum(each.plan.weights) <= 1 for each in priors[0].weighted)


def three_classes(generator, n_rows):
    """Each class is a unit normal about its own point on a line, so that the middle one needs two cuts."""
    y = generator.choice(3, n_rows, p=[0.5, 0.3, 0.2])
    return pl.DataFrame({"x": generator.normal(size=n_rows) + 1.5 * y, "z": generator.normal(size=n_rows)}), y


def false_recalls(require, n_trials, **options):
    """Yields for each trial whether a claimed recall was false, on a population that is sampled with replacement."""
    generator = np.random.default_rng(4)
    everyone, y = three_classes(generator, 100_000)
    for _ in range(n_trials):
        rows = generator.integers(len(y), size=400)
        model = CertifiedClassifier(require=require, **{"delta": DELTA, **options}).fit(everyone[rows], y[rows])
        predicted = model.predict(everyone)
        passed = model.certificate_.claims if model.certificate_ else ()
        yield any((predicted[y == int(each.label)] == int(each.label)).mean() < each.bound for each in passed)


@pytest.mark.slow
@pytest.mark.parametrize("require", ["recall[1]>=0.8", "recall[2]>=0.9", "recall>=0.5"])
def test_recall_among_three_classes_holds(require):
    assert sum(false_recalls(require, N_TRIALS, models="linear", max_size=4)) <= MOST_FAILURES


@pytest.mark.slow
def test_recall_among_three_classes_is_caught_if_too_much_delta_is_spent():
    assert sum(false_recalls("recall[1]>=0.8", N_TRIALS, models="linear", max_size=4, delta=0.95)) > MOST_FAILURES
