"""Each experiment against a value that is worked out another way."""

import html
import math
import re
from dataclasses import asdict, replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from samples import loans
from scipy.stats import binom, ks_2samp
from sklearn.tree import DecisionTreeClassifier

from errbound import InputError, classes, lab
from errbound.classes.members import IntervalUnion, Threshold
from errbound.engine.candidates import Candidate
from errbound.engine.certifying import certify
from errbound.fitting import judging as fitting
from errbound.lab.experiments.srm import interval_distance


def is_near(estimate, exact):
    """Twice the 95% interval, which chance alone passes about once in 10,000."""
    return 2 * estimate.lower - estimate.value - 1e-12 <= exact <= 2 * estimate.upper - estimate.value + 1e-12


def test_hoeffding():
    for row in lab.hoeffding(n_rows=50, true_error=0.3, n_trials=3000).table:
        assert row.exact == pytest.approx(binom.cdf(row.n_errors, 50, 0.3))
        assert row.exact <= row.kl <= row.hoeffding + 1e-12
        assert is_near(row.simulated, row.exact)


def test_selection():
    alone, three, crowd = lab.selection(n_trials=2000).table
    chances = binom.pmf(range(11), 10, 0.5)
    best = sum(min(counts) * math.prod(chances[list(counts)]) for counts in product(range(11), repeat=3)) / 10
    assert (alone.apparent_error, three.apparent_error) == pytest.approx((0.5, best))
    assert crowd.naive_coverage == pytest.approx((1 - 11 / 1024) ** 1003)
    assert [row.corrected_upper for row in (alone, three, crowd)] == pytest.approx([0.778, 0.472, 0.629], abs=1e-3)
    for row in (alone, three, crowd):
        assert row.corrected_coverage >= 0.95
        assert is_near(row.simulated_apparent_error, row.apparent_error)
        assert is_near(row.simulated_naive_coverage, row.naive_coverage)
        assert is_near(row.simulated_corrected_coverage, row.corrected_coverage)


def just_below_the_lowest_one(points, labels):
    return Threshold(0, Fraction(points[labels].min(initial=100)) - Fraction(1, 2))


def test_pac_with_a_learner_whose_failure_rate_is_known():
    result = lab.pac(
        classes.Thresholds(), target=49.5, distribution=np.arange(100), learner=just_below_the_lowest_one, n_trials=400
    )
    # It fails when none of the 11 lowest points labelled 1 is drawn.
    assert all(is_near(row.failure_rate, 0.89**row.n_rows) for row in result.table)
    assert result.needed_rows == pytest.approx(math.log(0.05) / math.log(0.89), rel=0.25)


@pytest.mark.parametrize(
    "name",
    [
        "thresholds",
        "circles",
        "intervals",
        "halfspaces",
        "boxes",
        "stumps",
        "two-sided-intervals",
        "conjunctions",
        "parities",
        "decision-lists",
    ],
)
def test_pac_stays_within_delta_at_the_size_that_the_theorem_gives(name):
    result = lab.pac(
        name,
        dim=3 if name in ("parities", "decision-lists") else None,
        max_error=0.3,
        distribution="skewed",
        n_trials=8,
    )
    assert result.failure_rate.lower <= 0.05
    assert max(row.bound_failure_rate.lower for row in result.table) <= 0.05


def test_pac_with_noise_and_a_scikit_learn_learner():
    result = lab.pac(
        "intervals", target=[-0.5, 0.5], noise=0.2, learner=DecisionTreeClassifier(), n_rows=300, n_trials=10
    )
    # Copying the nearest label is wrong on 20% of points, and so on 0.2 * 0.8 * 2 of noisy labels.
    assert result.table[-1].true_error.value == pytest.approx(0.32, abs=0.02)


def test_pac_finds_the_rows_needed_far_below_the_largest_sample():
    assert lab.pac("thresholds", target=Threshold(0, 0.3), n_rows=20_000, n_trials=20).needed_rows < 30


def test_pac_says_when_the_target_is_outside_the_class():
    assert "No member" in lab.pac("thresholds", target=IntervalUnion(((0, Fraction(1, 2)),)), n_trials=2).warnings[0]


def test_version_space():
    corners, target = (
        list(product((0, 1), repeat=2)),
        classes.Conjunctions(2).consistent([(1, 0), (1, 1), (0, 1)], [1, 1, 0]),
    )
    wrong = [
        {point for point in corners if member(point) != target(point)}
        for member in classes.Conjunctions(2).hypotheses()
    ]
    for row in lab.version_space(dim=2, target=[1], max_error=0.3, n_rows=5, n_trials=500).table:
        left = [[each for each in wrong if each.isdisjoint(sample)] for sample in product(corners, repeat=row.n_rows)]
        assert row.size == pytest.approx(np.mean([len(each) for each in left]))
        assert row.not_exhausted == pytest.approx(np.mean([max(map(len, each)) > 1 for each in left]))
        assert row.not_exhausted <= row.bound
        assert is_near(row.simulated_not_exhausted, row.not_exhausted)
        assert is_near(row.simulated_size, row.size)


def test_ghost():
    result = lab.ghost(n_rows=20, gap=0.3, n_trials=1000)
    # Half the gap is 3 points of 20, so the lemma's event is a lead of 4.
    assert result.lemmas[0].chance_b == pytest.approx(ks_2samp(np.arange(20), np.arange(20) + 3.5).pvalue)
    for lemma in result.lemmas:
        assert lemma.holds
        assert lemma.chance_a <= 2 * lemma.chance_b
        assert is_near(lemma.simulated_a, lemma.chance_a)
        assert is_near(lemma.simulated_b, lemma.chance_b)
    assert all(row.gap < row.vc_bound and is_near(row.simulated_exceedance, 0.05) for row in result.table)


def test_srm():
    assert interval_distance(np.array([-1, 0.2, 0.5, 0.9]), np.array([0.1, 0.6])) == pytest.approx(0.1 + 0.3 + 0.3)
    result = lab.srm(k=2, noise=0.1, n_rows=1500, n_trials=4)
    # One interval must miss a fifth of the line, or cover a fifth too much.
    assert [row.true_error.value for row in result.table[:2]] == pytest.approx([0.1 + 0.8 / 5, 0.1], abs=0.01)
    fewest, by_bound, _ = result.choices
    assert (by_bound.k.value, result.bound_failure_rate.value) == (2, 0)
    assert fewest.true_error.value > by_bound.true_error.value
    assert result.path[0].n_weights.value < 10 < result.path[-1].n_weights.value


def test_bias_and_variance():
    constant, line = lab.bias_variance(n_trials=3000).table
    assert (constant.bias, constant.variance, line.bias, line.variance) == pytest.approx(
        (0.5, 0.25, 0.207, 1.676), abs=6e-4
    )
    for row in (constant, line):
        assert is_near(row.simulated_bias, row.bias)
        assert is_near(row.simulated_variance, row.variance)


@pytest.mark.parametrize(("dim", "n_rows"), [(1, 1), (3, 5), (4, 4)])
def test_no_free_lunch(dim, n_rows):
    result = lab.no_free_lunch(dim=dim, n_rows=n_rows, learner=DecisionTreeClassifier())
    assert [row.error for row in result.table] == [0.5] * 6
    assert dim == 1 or result.table[2].error_on_conjunctions < 0.4


@pytest.mark.slow
def test_coverage_passes_fit_and_catches_a_leak(monkeypatch):
    options = {
        "target": "repaid",
        "n_rows": 60,
        "models": "tree",
        "max_size": 4,
        "delta": 0.2,
        "n_trials": 30,
        "n_jobs": 1,
    }
    honest = lab.coverage(loans(2000, noise=0.5), **options)
    assert honest.failure_rate.lower <= 0.2
    assert all((run.true_error * 2000) == pytest.approx(round(run.true_error * 2000)) for run in honest.table)
    monkeypatch.setattr(
        fitting,
        "certify",
        lambda request, counts, entered, _: certify(
            replace(request, delta=0.8), counts, [Candidate(0.0)] * len(entered)
        ),
    )
    assert lab.coverage(loans(2000, noise=0.5), **options).failure_rate.lower > 0.2


@pytest.mark.slow
def test_the_result_depends_on_the_seed_and_not_on_the_workers():
    alone = lab.selection(n_trials=200, n_jobs=1)
    assert lab.selection(n_trials=200, n_jobs=2) == alone
    assert lab.selection(n_trials=200, random_state=1).table != alone.table


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        "pac --class boxes --target -0.5,0.5,-0.2,0.9 --noise 5% --rows 50",
        "hoeffding",
        "selection --tried 2,50",
        "version-space --class parities",
        "ghost",
        "srm",
        "bias-variance",
        "no-free-lunch",
        "coverage --models tree --rows 40 --jobs 1",
    ],
)
def test_each_gives_a_table_json_a_plot_and_a_page(run, tmp_path, arguments):
    given = ["simulate", *arguments.split(), *([] if arguments == "no-free-lunch" else ["--trials", 3])]
    done = run(*given, "--plot", tmp_path / "plot.png", "--report", tmp_path / "page.html", "--notes", "<b>")
    page = (tmp_path / "page.html").read_text()
    shown = " ".join(html.unescape(re.sub("<.*?>", " ", page.partition("What to conclude")[2])).split())
    printed = " ".join(re.search(r"^Conclusion (.*?)(\n\n|\Z)", done.out, re.DOTALL | re.MULTILINE)[1].split())
    assert (done.code, shown.startswith(printed), "<b>" in page, "?</h1>" in page) == (0, True, False, True)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert run(*given, "--json").json["table"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("pak", 'Did you mean "pac"'),
        ("hoeffding --noise 5%", "takes no --noise"),
        ("pac --class sine", "infinite"),
        ("pac --class intervals --target 1,2,3", "each interval's ends"),
        ("pac --trials 0", "--trials must be"),
        ("version-space --class halfspaces", "small finite class"),
        ("ghost --tried 2,3", "--tried must be"),
    ],
)
def test_bad_input(run, arguments, message):
    outcome = run("simulate", *arguments.split())
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err


def test_a_learner_must_return_something_that_predicts():
    with pytest.raises(InputError, match="must return"):
        lab.pac("thresholds", learner=lambda points, labels: 7, n_trials=2)
    with pytest.raises(InputError, match="0 and 1"):
        lab.pac("thresholds", learner=lambda points, labels: lambda rows: np.sign(rows[:, 0]), n_trials=2)


def rates_in(value, name=""):
    """Every probability and error rate in a result, by the name of its field."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from rates_in(each, name if key in ("value", "lower", "upper") else key)
    elif isinstance(value, tuple | list):
        for each in value:
            yield from rates_in(each, name)
    elif isinstance(value, float) and re.search("coverage|chance|_error$|_rate|exact|exhausted|exceedance|^kl$", name):
        yield name, value


@pytest.mark.parametrize(
    ("experiment", "settings"),
    [
        (lab.selection, {"n_tried": [1, 2, 7, 1000, 10**6], "n_rows": [1, 10, 33], "true_error": [0.01, 0.5, 0.99]}),
        (lab.hoeffding, {"n_rows": [1, 3, 1000], "true_error": [1e-9, 0.3, 0.999]}),
        (lab.ghost, {"n_rows": [1, 7, 41], "gap": [0.001, 0.49], "n_tried": [1, 2]}),
        (lab.version_space, {"dim": [2, 3], "distribution": ["skewed"], "n_rows": [2]}),
        (lab.pac, {"hypothesis_class": ["thresholds"], "n_rows": [1, 30]}),
    ],
)
def test_no_probability_leaves_the_unit_interval(experiment, settings):
    for values in product(*settings.values()):
        rates = list(rates_in(asdict(experiment(**dict(zip(settings, values, strict=True)), n_trials=3))))
        assert rates
        assert [each for each in rates if not 0 <= each[1] <= 1] == [], values
