"""Thresholds, bands and the AUC against a known truth, beside a naive method that fails the same test."""

import numpy as np
import pytest
from scipy.stats import beta, binom
from trials import DELTA, misses, samples_of_three, worst_chance

from errbound import check

# Choosing a threshold takes a tenth of a second.
N_TRIALS = 60


class World:
    """Scores are whole numbers from 0, all equally likely, and each has its own chance of a positive."""

    def __init__(self, chances):
        self.chances, self.levels = np.asarray(chances), np.arange(len(chances))

    def draw(self, generator, n_rows, order):
        score = generator.integers(len(self.levels), size=n_rows)
        truth = (generator.random(n_rows) < self.chances[score]).astype(int)
        places = np.lexsort({"by score": (truth, score), "by label": (score, truth)}[order])
        return {"truth": truth[places], "score": score[places]}

    def counts(self, rows):
        """For each threshold, the positives and the negatives that reach it."""
        return [
            np.bincount(rows["score"][rows["truth"] == label], minlength=len(self.levels))[::-1].cumsum()[::-1]
            for label in (1, 0)
        ]

    def precision(self, threshold):
        return self.chances[self.levels >= threshold].mean()

    def error(self, low, high):
        return np.append(self.chances[self.levels < low], 1 - self.chances[self.levels >= high]).mean()

    def cost(self, threshold, of_a_miss):
        return np.where(self.levels >= threshold, 1 - self.chances, of_a_miss * self.chances).mean()


def confirms(n_wrong, n_rows, limit):
    return binom.cdf(n_wrong, n_rows, limit) <= DELTA


def chance_of_too_few(n_missed, n_rows, floor):
    """With no ties, a threshold that misses this many rows has a true rate with a known beta distribution."""
    return beta.cdf(floor, n_rows - n_missed, n_missed + 1)


def missed(result, truth, score):
    is_flagged = score >= result.threshold
    return (~is_flagged[truth == 1]).sum(), is_flagged[truth == 0].sum()


@pytest.mark.parametrize(("metric", "side"), [("recall", 0), ("specificity", 1)])
def test_one_floor_stops_at_the_last_order_statistic_that_covers(metric, side):
    generator, truth = np.random.default_rng(0), np.repeat([1, 0], 200)
    found = set()
    for shift in (0.0, 1.0, 2.0):
        score = np.exp(generator.normal(shift * truth))
        found.add(missed(check(truth=truth, score=score, require=f"{metric}>=0.8"), truth, score)[side])
    (n_missed,) = found
    assert chance_of_too_few(n_missed, 200, 0.8) <= 0.05 < chance_of_too_few(n_missed + 1, 200, 0.8)
    # The naive threshold is the one whose observed rate is 80%.
    assert chance_of_too_few(40, 200, 0.8) > 0.5


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["recall", "specificity"])
def test_one_floor_covers_exactly_on_tied_and_sorted_scores(metric):
    samples, label = samples_of_three(7), int(metric == "recall")

    def chosen(sample):
        rows = {"truth": [label] * 7 + [1 - label] * 3, "score": [*np.repeat(range(3), sample), 0, 1, 2]}
        return check(**rows, require=f"{metric}>=0.55", delta=DELTA).threshold

    def rate(chances, thresholds):
        return (chances * ((np.arange(3) >= thresholds[:, None]) == label)).sum(axis=1)

    def naive(sample):
        met = np.flatnonzero(rate(sample / 7, np.arange(4)) >= 0.55)
        return met.max() if label else met.min()

    sound, unsound = (np.array([choose(each) for each in samples]) for choose in (chosen, naive))
    assert 0.09 < worst_chance(samples, lambda truth: rate(truth, sound) < 0.55) <= DELTA
    assert worst_chance(samples, lambda truth: rate(truth, unsound) < 0.55) > 0.5


def test_floors_that_pull_both_ways_cover_together():
    truth = np.repeat([1, 0], 200)

    def passes(n_missed, n_false_alarms):
        """Only one threshold comes close, and it makes these mistakes."""
        score = np.repeat([0, 1, 1, 0], [n_missed, 200 - n_missed, n_false_alarms, 200 - n_false_alarms])
        return check(truth=truth, score=score, require=["recall>=0.8", "specificity>=0.8"]).verdict == "pass"

    assert [passes(28, 28), passes(29, 0), passes(0, 29)] == [True, False, False]
    # Where no threshold meets both, either end can err. The naive method gives each the whole delta, and so allows 30.
    assert 2 * chance_of_too_few(28, 200, 0.8) <= 0.05 < 2 * chance_of_too_few(29, 200, 0.8)
    assert chance_of_too_few(30, 200, 0.8) <= 0.05 < 1 - (1 - chance_of_too_few(30, 200, 0.8)) ** 2


@pytest.mark.slow
def test_floors_that_pull_both_ways_and_can_only_just_not_be_met():
    world = World(np.linspace(0.1, 0.9, 200))
    recall, specificity = (part.sum() / 100 for part in (world.chances[100:], 1 - world.chances[:100]))
    wanted = [f"recall>={recall + 1e-6}", f"specificity>={specificity + 1e-6}"]

    def trial(generator):
        rows = world.draw(generator, 300, "by score")
        hits, alarms = world.counts(rows)
        is_seen = (hits / hits[0] > recall) & (1 - alarms / alarms[0] > specificity)
        return check(**rows, require=wanted, delta=DELTA).verdict == "pass", is_seen.any()

    misses(trial, N_TRIALS)


def test_several_columns_of_scores_cover_together():
    generator, truth = np.random.default_rng(0), np.repeat([1, 0], 200)
    scores = {name: generator.normal(truth) for name in "abcd"}
    result = check(truth=truth, score=scores, require="recall>=0.8")
    (n_missed,) = {missed(each, truth, scores[each.name])[0] for each in result.candidates}
    assert 4 * chance_of_too_few(n_missed, 200, 0.8) <= 0.05 < 4 * chance_of_too_few(n_missed + 1, 200, 0.8)
    assert result.best == min(result.candidates, key=lambda each: missed(each, truth, scores[each.name])[1]).name
    alone, _ = missed(check(truth=truth, score=scores["a"], require="recall>=0.8"), truth, scores["a"])
    assert 1 - (1 - chance_of_too_few(alone, 200, 0.8)) ** 4 > 0.15
    assert check(truth=truth, score=scores["a"], require="recall>=0.8", n_tried=4).threshold == (
        result.candidates[0].threshold
    )


def test_a_floor_in_each_subgroup_takes_the_lowest_of_their_thresholds():
    """It is too high for some subgroup only if it is for the truly worst, whose own threshold is then too high too."""
    generator, truth, by = np.random.default_rng(0), np.repeat([1, 0], 600), np.arange(1200) % 3
    score = generator.normal(truth * (3.0 - by))
    result = check(truth=truth, score=score, by=by, require="recall>=0.8")
    worst = max(missed(result, truth[by == each], score[by == each])[0] for each in range(3))
    assert chance_of_too_few(worst, 200, 0.8) <= 0.05 < chance_of_too_few(worst + 1, 200, 0.8)
    assert [(claim.subgroup, claim.bound) for claim in result.claims] == [("0", 0.8), ("1", 0.8), ("2", 0.8)]
    pooled = check(truth=truth, score=score, require="recall>=0.8")
    assert chance_of_too_few(missed(pooled, truth[by == 2], score[by == 2])[0], 200, 0.8) > 0.99


@pytest.mark.slow
def test_precision_that_no_threshold_quite_has():
    world = World(np.full(1000, 0.699))

    def trial(generator):
        rows = world.draw(generator, 400, "by score")
        hits, alarms = world.counts(rows)
        result = check(**rows, require="precision>=0.7", delta=DELTA)
        return result.verdict == "pass", confirms(alarms, hits + alarms, 0.3).any()

    misses(trial, N_TRIALS)


@pytest.mark.slow
def test_precision_on_tied_scores_sorted_by_label():
    world, n_passed = World(np.linspace(0.3, 0.98, 10)), []
    floor = world.precision(4) + 1e-6

    def trial(generator):
        rows = world.draw(generator, 500, "by label")
        hits, alarms = world.counts(rows)
        threshold = check(**rows, require=f"precision>={floor}", delta=DELTA).threshold
        n_passed.append(threshold is not None)
        naive = np.argmax(hits >= floor * (hits + alarms))
        return threshold is not None and world.precision(threshold) < floor, world.precision(naive) < floor

    misses(trial, N_TRIALS)
    assert np.mean(n_passed) > 0.9


@pytest.mark.slow
def test_precision_in_each_subgroup_from_several_columns():
    """No column knows anything, and one subgroup falls just short."""

    def trial(generator):
        by = generator.integers(2, size=400)
        truth = (generator.random(400) < np.where(by, 0.699, 0.95)).astype(int)
        scores = {name: generator.integers(100, size=400) for name in "abc"}
        result = check(truth=truth, score=scores, by=by, require="precision>=0.7", delta=DELTA)
        counts = [World(range(100)).counts({"truth": truth[by == 1], "score": own[by == 1]}) for own in scores.values()]
        return result.verdict == "pass", any(confirms(alarms, hits + alarms, 0.3).any() for hits, alarms in counts)

    misses(trial, N_TRIALS // 2)


@pytest.mark.slow
def test_a_band():
    world, n_passed = World(np.linspace(0.01, 0.99, 40)), []
    low, high = np.triu_indices(40)

    def trial(generator):
        rows = world.draw(generator, 500, "by score")
        band = check(**rows, abstain="review", max_error=0.15, delta=DELTA).threshold
        n_passed.append(band is not None)
        hits, alarms = world.counts(rows)
        n_wrong = hits[0] - hits[low] + alarms[high]
        n_decided = n_wrong + hits[high] + alarms[0] - alarms[low]
        widest = np.argmax(n_decided * confirms(n_wrong, n_decided, 0.15))
        return band is not None and world.error(*band) > 0.15, world.error(low[widest], high[widest]) > 0.15

    misses(trial, N_TRIALS)
    assert np.mean(n_passed) > 0.8


@pytest.mark.slow
def test_the_cheapest_threshold_when_all_cost_the_same():
    world = World(np.full(1000, 1 / 3))

    def trial(generator):
        rows = world.draw(generator, 400, "by label")
        result = check(**rows, costs={1: 2}, delta=DELTA)
        hits, alarms = world.counts(rows)
        cheapest = int(np.argmin(alarms - 2 * hits))
        costs = np.where(rows["score"] >= cheapest, 1 - rows["truth"], 2 * rows["truth"])
        on_the_same_rows = 2 * check(loss=costs / 2, delta=DELTA, assume="unordered").error_upper
        assert result.claims[0].bound < 0.9
        return result.claims[0].bound < world.cost(result.threshold, 2), on_the_same_rows < world.cost(cheapest, 2)

    misses(trial, N_TRIALS)


@pytest.mark.slow
@pytest.mark.parametrize(("n_levels", "order"), [(5, "by score"), (1000, "by label")])
def test_the_auc(n_levels, order):
    world = World(0.01 + 0.3 * np.linspace(0, 1, n_levels) ** 3)
    positives, negatives = (each / each.sum() for each in (world.chances, 1 - world.chances))
    true = positives @ (negatives.cumsum() - negatives / 2)

    def trial(generator):
        rows = world.draw(generator, 600, order)
        (claim,) = check(**rows, require="auc>=0.1", delta=DELTA).claims
        n_pairs = rows["truth"].sum() * (1 - rows["truth"]).sum()
        as_independent_pairs = beta.ppf(DELTA, claim.observed * n_pairs, (1 - claim.observed) * n_pairs + 1)
        assert claim.observed - 0.15 < claim.bound <= claim.observed
        return claim.bound > true, as_independent_pairs > true

    misses(trial, 80)
