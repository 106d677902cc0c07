"""Each kind of claim against a known truth, beside a naive method that fails the same test."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import beta, binom, multinomial, norm
from trials import DELTA, misses, samples_of_three, worst_chance

from errbound import InputError, check, compare
from errbound.claims.metrics import FALSE_ALARM, METRICS, MISS
from errbound.claims.rates import Method, Part, Quantity, Rate, Spread
from errbound.signoff.comparing import paired_interval


def flipped(truth, chances, generator):
    return truth ^ (generator.random(len(truth)) < chances)


def test_the_bound_on_error_covers_exactly_and_the_normal_one_does_not():
    n, k = 100, np.arange(101)
    exact = np.array([check(n_errors=int(each), n_rows=n).error_upper for each in k])
    normal = k / n + norm.isf(0.05) * np.sqrt(k / n * (1 - k / n) / n)
    assert 0.0499 < max(binom.pmf(k[exact < p], n, p).sum() for p in exact[:-1] + 1e-12) <= 0.05
    assert binom.pmf(k[normal < 0.01], n, 0.01).sum() > 0.36


@pytest.mark.parametrize("n_tried", [1, 7])
def test_false_passes_and_false_fails_are_rare(n_tried):
    n, k = 200, np.arange(201)
    verdicts = np.array([check(n_errors=int(each), n_rows=n, max_error=0.2, n_tried=n_tried).verdict for each in k])
    for verdict in ("pass", "fail"):
        assert 0.02 / n_tried < binom.pmf(k[verdicts == verdict], n, 0.2).sum() <= 0.05 / n_tried
    assert binom.pmf(k[k / n <= 0.2], n, 0.2 + 1e-9).sum() > 0.5


@pytest.mark.slow
def test_the_best_of_many():
    def trial(generator):
        truth = generator.integers(2, size=60)
        models = {f"m{place}": flipped(truth, 0.3, generator) for place in range(15)}
        result = check(truth=truth, pred=models, delta=DELTA)
        alone = check(truth=truth, pred=models[result.best], delta=DELTA)
        return any(each.error_upper < 0.3 for each in result.candidates), alone.error_upper < 0.3

    misses(trial)


@pytest.mark.slow
def test_several_requirements_together():
    true = {"recall": 0.7, "specificity": 0.8, "precision": 0.7 / 0.9, "npv": 0.8 / 1.1, "balanced_accuracy": 0.75}

    def trial(generator):
        truth = generator.integers(2, size=400)
        rows = {"truth": truth, "pred": flipped(truth, np.where(truth, 0.3, 0.2), generator)}
        wanted = [f"{metric}>=0.01" for metric in true]
        together = check(**rows, require=wanted, delta=DELTA)
        each_at_full_delta = check(**rows, require=wanted, delta=0.999)
        return [
            any(claim.bound > true[claim.metric] for claim in each.claims) for each in (together, each_at_full_delta)
        ]

    misses(trial)


@pytest.mark.slow
@pytest.mark.parametrize("grouped", [False, True])
def test_subgroups(grouped):
    def trial(generator):
        truth, by = generator.integers(2, size=600), generator.integers(8, size=600)
        rows = {"truth": truth, "pred": flipped(truth, 0.1 + by / 20, generator)}
        result = check(**rows, by=by, group=np.arange(600) // 2 if grouped else None, delta=DELTA)
        overall = check(**rows, delta=DELTA).error_upper
        true = {None: 0.275, **{str(each): 0.1 + each / 20 for each in range(8)}}
        return any(claim.bound < true[claim.subgroup] for claim in result.claims), overall < 0.45

    misses(trial)


@pytest.mark.parametrize(
    ("metric", "prevalence"),
    [("error", 0.05), ("fdr", 0.05), ("false_omission_rate", 0.9), ("balanced_error", None)],
)
@pytest.mark.parametrize("upper", [True, False])
def test_metrics_derived_from_two_classes_cover_exactly(metric, prevalence, upper):
    share, n = prevalence and Fraction(prevalence), 25
    quantity = Quantity(METRICS[metric].loss, (Part(MISS, "a"), Part(FALSE_ALARM, "a")), share)
    rates = [Rate.of_rows(k, n) for k in range(n + 1)]
    bounds = np.array([[quantity.bound([a, b], Method(delta=0.1), 0.0, upper=upper) for b in rates] for a in rates])
    for miss, false_alarm in [(0.02, 0.3), (0.3, 0.02), (0.2, 0.2), (0.5, 0.7)]:
        chances = np.outer(*(binom.pmf(np.arange(n + 1), n, rate) for rate in (miss, false_alarm)))
        true = float(quantity.at([Fraction(miss), Fraction(false_alarm)]))
        assert chances[bounds < true if upper else bounds > true].sum() <= 0.1


@pytest.mark.slow
def test_a_rebalanced_test_set():
    def trial(generator):
        truth = np.arange(400) % 2
        rows = {"truth": truth, "pred": flipped(truth, np.where(truth, 0.01, 0.2), generator), "delta": DELTA}
        true = 0.05 * 0.01 + 0.95 * 0.2
        return check(**rows, prevalence=0.05).error_upper < true, check(**rows).error_upper < true

    misses(trial)


@pytest.mark.slow
@pytest.mark.parametrize("shares", [[0.2] * 5, [0.8, 0.05, 0.05, 0.05, 0.05]])
def test_balanced_accuracy_with_many_classes(shares):
    def trial(generator):
        truth = generator.choice(5, size=400, p=shares)
        pred = np.where(generator.random(400) < np.where(truth == 0, 0.05, 0.3), (truth + 1) % 5, truth)
        (claim,) = check(truth=truth, pred=pred, require="balanced_accuracy>=0.1", delta=DELTA).claims
        return claim.bound > 0.75, (pred == truth).mean() > 0.75

    misses(trial)


@pytest.mark.slow
def test_groups():
    def trial(generator):
        group = np.repeat(np.arange(30), 40)
        rows = {"truth": np.ones(1200, int), "pred": (generator.random(30) > 0.3)[group], "delta": DELTA}
        recall = check(**rows, group=group, require="recall[1]>=0.1").claims[0].bound
        return recall > 0.7, check(**rows, assume="unordered").error_upper < 0.3

    misses(trial)


@pytest.mark.slow
@pytest.mark.parametrize("anytime", [False, True])
def test_losses(anytime):
    def trial(generator):
        losses = np.where(generator.random(30) < 0.02, 1.0, 0.1 * generator.random(30))
        true, normal = 0.02 + 0.98 * 0.05, losses.mean() + norm.isf(DELTA) * losses.std(ddof=1) / math.sqrt(30)
        return check(loss=losses, anytime=anytime, delta=DELTA).error_upper < true, normal < true

    misses(trial)


@pytest.mark.slow
def test_the_paired_interval_covers_exactly_and_the_normal_one_does_not():
    n = 30
    counts = np.array([(a, b, n - a - b) for a in range(n + 1) for b in range(n + 1 - a)])
    exact = np.array(
        [
            paired_interval(*[Spread(((1, 1, a), (-1, 1, b), (0, 1, n - a - b)), -1)] * 2, 0.05)
            for a, b, _ in counts.tolist()
        ]
    )
    lead, split = (counts[:, 0] - counts[:, 1]) / n, (counts[:, 0] + counts[:, 1]) / n
    normal = lead[:, None] + np.outer(norm.isf(0.025) * np.sqrt((split - lead**2) / n), [-1, 1])

    def worst_miss(intervals):
        truths = [(a, b) for a in (0.001, 0.03, 0.1, 0.3, 0.5) for b in (0.001, 0.03, 0.2, 0.45)]
        return max(
            multinomial.pmf(counts, n, [a, b, 1 - a - b])[(intervals[:, 0] > a - b) | (intervals[:, 1] < a - b)].sum()
            for a, b in truths
        )

    assert worst_miss(exact) <= 0.05 < 0.3 < worst_miss(normal)


@pytest.mark.slow
def test_paired_groups():
    def trial(generator):
        group = np.repeat(np.arange(30), 30)
        models = {name: (generator.random(30) > error)[group] for name, error in (("A", 0.3), ("B", 0.2))}
        rows = {"truth": np.ones(900, int), "pred": models, "delta": DELTA}
        results = compare(**rows, group=group), compare(**rows, assume="unordered")
        return [not each.difference_lower <= 0.1 <= each.difference_upper for each in results]

    misses(trial)


def normal_ends(samples, values, level):
    n, mean = samples[0].sum(), samples @ values / samples[0].sum()
    slack = norm.isf(level) * np.sqrt((samples * (values - mean[:, None]) ** 2).sum(axis=1) / (n - 1) / n)
    return mean - slack, mean + slack


def bound_on_losses(kinds):
    return check(loss=np.array([0, 0.25, 1])[kinds], delta=0.1).error_upper


def bound_on_groups(kinds):
    """The worst groups are the smallest, so pooling the rows would flatter the model."""
    groups = [([1] * 9, [1, 1, 1, 0], [0])[kind] for kind in kinds]
    is_right, group = np.concatenate(groups), np.repeat(np.arange(len(kinds)), list(map(len, groups)))
    return check(truth=group % 2, pred=(group + 1 - is_right) % 2, group=group, delta=0.1).error_upper


def bound_on_cost(kinds):
    """In some samples the costly class is absent."""
    rows = {"truth": np.array([0, 0, 1])[kinds], "pred": np.array([0, 1, 0])[kinds]}
    try:
        return check(**rows, costs={1: 10}, delta=0.1).claims[0].bound
    except InputError:
        assert len(set(rows["truth"])) == 1
        return math.inf


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bound_on", "values"),
    [(bound_on_losses, [0, 0.25, 1]), (bound_on_groups, [0, 0.25, 1]), (bound_on_cost, [0, 1, 10])],
)
def test_a_mean_is_covered_exactly_and_the_normal_bound_fails(bound_on, values):
    samples = samples_of_three(10)
    exact = np.array([bound_on(np.repeat(range(3), each)) for each in samples])
    _, normal = normal_ends(samples, np.array(values), 0.1)
    assert 0.08 < worst_chance(samples, lambda truth: exact < truth @ values) <= 0.1
    assert worst_chance(samples, lambda truth: normal < truth @ values) > 0.9


def compared_by_recall(kinds):
    """On the negatives, which must play no part, A is far worse."""
    a, b = np.array([[1, 1, 0], [0, 1, 1]])[:, kinds].tolist()
    rows = {"truth": [1] * len(a) + [0] * 20, "pred": {"A": a + [1] * 20, "B": b + [0] * 20}}
    return compare(**rows, metric="recall", delta=DELTA)


def compared_by_cost(kinds):
    truth, a, b = np.array([[1, 1, 0], [1, 1, 1], [0, 1, 0]])[:, kinds]
    try:
        return compare(truth=truth, pred={"A": a, "B": b}, costs={1: 5}, delta=DELTA)
    except InputError:
        assert len(set(truth)) == 1
        return None


def compared_by_loss(kinds):
    a, b = np.array([[0, 0.5, 0.75], [1, 0.5, 0.5]])[:, kinds]
    return compare(loss={"A": a, "B": b}, delta=DELTA)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("compared", "differences"),
    [(compared_by_recall, [-1, 0, 1]), (compared_by_cost, [-5, 0, 1]), (compared_by_loss, [-1, 0, 0.25])],
)
def test_each_end_of_a_comparison_covers_exactly_and_the_normal_one_does_not(compared, differences):
    samples = samples_of_three(8)
    results = [compared(np.repeat(range(3), each)) for each in samples]
    lower, upper = np.transpose(
        [(-math.inf, math.inf) if each is None else (each.difference_lower, each.difference_upper) for each in results]
    )
    normal, _ = normal_ends(samples, np.array(differences), DELTA / 2)
    assert 0.05 < worst_chance(samples, lambda truth: lower > truth @ differences) <= DELTA / 2
    assert worst_chance(samples, lambda truth: upper < truth @ differences) <= DELTA / 2
    assert worst_chance(samples, lambda truth: normal > truth @ differences) > 0.9


@pytest.mark.slow
def test_f1_covers_exactly_and_taking_it_for_a_share_of_the_rows_does_not():
    def bound(hits, mistakes, rejections):
        n_missed = (mistakes + 1) // 2
        kinds = np.repeat(range(4), [hits, n_missed, mistakes - n_missed, rejections])
        truth, pred = np.array([[1, 1, 0, 0], [1, 0, 1, 0]])[:, kinds]
        if not truth.any():
            return 0.0
        return check(truth=truth, pred=pred, require="f1[1]>=0.01", delta=0.1).claims[0].bound

    def f1(kinds):
        return 2 * kinds[0] / np.maximum(2 * kinds[0] + kinds[1], 1e-9)

    samples = samples_of_three(10)
    exact, as_rows = np.array([bound(*each) for each in samples]), 10 * f1(samples.T)
    naive = beta.ppf(0.1, as_rows + 1e-9, 11 - as_rows)
    assert 0.08 < worst_chance(samples, lambda truth: exact > f1(truth)) <= 0.1
    assert worst_chance(samples, lambda truth: naive > f1(truth)) > 0.2


@pytest.mark.slow
def test_macro_f1_with_rare_classes():
    shares = np.array([0.9, 0.05, 0.05])
    table = shares[:, None] * np.array([[0.99, 0.005, 0.005], [0.3, 0.6, 0.1], [0.3, 0.1, 0.6]])

    def macro_f1(cells):
        return np.mean(2 * np.diag(cells) / (cells.sum(axis=0) + cells.sum(axis=1)))

    def trial(generator):
        counts = generator.multinomial(600, table.ravel())
        truth, pred = np.divmod(np.repeat(range(9), counts), 3)
        (claim,) = check(truth=truth, pred=pred, require="macro_f1>=0.1", delta=DELTA).claims
        assert claim.observed == pytest.approx(macro_f1(counts.reshape(3, 3)))
        assert claim.bound > 0.5
        return claim.bound > macro_f1(table), claim.observed > macro_f1(table)

    misses(trial, 80)


@pytest.mark.slow
def test_coverage_and_error_among_decided_rows_cover_exactly_and_together():
    def bounds(sample):
        pred = np.repeat(["a", "b", "review"], sample)
        truth = np.where(np.arange(len(pred)) < sample[0], "a", np.where(pred == "b", "a", "b"))
        try:
            result = check(truth=truth, pred=pred, abstain="review", max_error=0.9, require="coverage>=0.1", delta=0.1)
        except InputError:
            assert set(pred) - {"review"} == {"b"}
            return 1.0, 0.0
        return tuple(claim.bound for claim in result.claims)

    samples = samples_of_three(10)
    error, coverage = np.transpose([bounds(each) for each in samples])
    of_all_rows = beta.isf(0.1, samples[:, 1] + 1, 10 - samples[:, 1] + 1e-9)
    normal, _ = normal_ends(samples, np.array([1, 1, 0]), 0.1)
    assert 0.04 < worst_chance(samples, lambda p: (error < p[1] / (p[0] + p[1])) | (coverage > 1 - p[2])) <= 0.1
    assert worst_chance(samples, lambda p: of_all_rows < p[1] / (p[0] + p[1])) > 0.9
    assert worst_chance(samples, lambda p: normal > 1 - p[2]) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(("caught", "blamed"), [(0.9, 0.0), (0.3, 0.05)], ids=["a good judge", "a poor one"])
def test_a_lenient_judge(caught, blamed):
    def trial(generator):
        truth, is_wrong = generator.integers(2, size=3000), generator.random(3000) < 0.3
        pred = truth ^ is_wrong
        judge = flipped(pred, np.where(is_wrong, caught, blamed), generator)
        trusted = np.where(generator.permutation(3000) < 150, truth, np.nan)
        result = check(truth=trusted, pred=pred, judge=judge, delta=DELTA)
        n_differing = (judge != pred).sum()
        assert result.error_upper < 0.5
        return result.error_upper < 0.3, check(n_errors=int(n_differing), n_rows=3000, delta=DELTA).error_upper < 0.3

    misses(trial, 60)
