"""Conclusions follow a run's own figures, however it comes out."""

from dataclasses import replace
from itertools import combinations

import pytest

from errbound import lab
from errbound.lab.trials import Estimate
from errbound.report.plots import figure_of
from errbound.report.view import view_of


def concluded(result):
    return " ".join(view_of(result).conclusions)


@pytest.mark.parametrize(
    ("name", "settings", "said", "unsaid"),
    [
        ("selection", {}, "breaks its promise", "happens to keep"),
        ("selection", {"n_tried": 3}, "96.8% of the time, and so happens to keep", "breaks"),
        ("selection", {"n_tried": 1}, "nothing is chosen", "luck"),
        ("hoeffding", {}, "is 8.0%", "under"),
        ("hoeffding", {"n_rows": 1, "true_error": 0.5}, "Both hold.", "loose"),
        ("pac", {"hypothesis_class": "thresholds"}, "must cover the hardest", "promises nothing"),
        ("pac", {"hypothesis_class": "intervals", "n_rows": 2}, "by more than chance", "sufficed"),
        ("version_space", {"n_rows": 2}, "says nothing yet", "it is that low"),
        ("ghost", {"n_rows": 10}, "which is not so here", "The lemma holds"),
        ("ghost", {"gap": 0.4}, "as the lemma says", "says nothing"),
        ("bias_variance", {}, '"constant" has the least', "also the best"),
        ("bias_variance", {"n_rows": 5}, '"line" has the least', "loses"),
        ("bias_variance", {"models": "ax^2+b"}, "infinite expected error", "least"),
    ],
)
def test_they_change_with_the_setting(name, settings, said, unsaid):
    text = concluded(getattr(lab, name)(**settings, n_trials=20))
    assert (said in text, unsaid in text) == (True, False), text


def test_an_unlucky_run_is_reported_as_it_came():
    result = lab.pac("thresholds", n_trials=20)
    text = concluded(replace(result, failure_rate=Estimate(0.1, 0.01, 0.3), needed_rows=None))
    assert ("but within chance" in text, "did not show that to be enough" in text) == (True, True)
    tails = lab.hoeffding(n_trials=20)
    stray = replace(tails.table[0], simulated=Estimate(0.9, 0.8, 1.0))
    assert "outside 1 of 1 simulated" in concluded(replace(tails, table=(stray,)))


@pytest.mark.slow
def test_srm_names_whichever_rule_won_and_keeps_like_choices_apart():
    result = lab.srm(n_trials=2)
    assert "overfitting" in concluded(result)
    fewest, *others = result.choices
    lucky = replace(
        result,
        choices=(replace(fewest, true_error=Estimate(0.01, 0, 1)), *others),
        table=(*result.table[:-1], replace(result.table[-1], true_error=Estimate(0.01, 0, 1))),
    )
    assert ("by fewest errors did best" in concluded(lucky), "overfitting" in concluded(lucky)) == (True, False)
    alike = replace(result, choices=tuple(replace(fewest, rule=each.rule) for each in result.choices))
    assert "All three did alike" in concluded(alike)
    (figure := figure_of(alike)).draw_without_rendering()
    markers = [line.get_window_extent() for line in figure.axes[1].lines if line.get_marker() in tuple("s^D")]
    assert [first.overlaps(second) for first, second in combinations(markers, 2)] == [False] * 3
