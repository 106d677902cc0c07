"""The view of each experiment."""

import math
from collections.abc import Sequence
from dataclasses import replace

from errbound.claims.records import is_share, metric_words
from errbound.lab.decomposition import Decomposition
from errbound.lab.experiments.bias_variance import SineFits
from errbound.lab.experiments.coverage import Coverage
from errbound.lab.experiments.ghost import Ghost
from errbound.lab.experiments.hoeffding import Tails
from errbound.lab.experiments.no_free_lunch import NoFreeLunch
from errbound.lab.experiments.pac import Pac
from errbound.lab.experiments.selection import Selection
from errbound.lab.experiments.srm import Srm
from errbound.lab.experiments.version_space import VersionSpace
from errbound.lab.trials import Estimate, Experiment, mean
from errbound.report.lessons import Lesson, lesson_of
from errbound.report.statements import given_percent
from errbound.report.view import Lines, ReportTable, View
from errbound.support.text import counted, percent_up, printable
from errbound.theorems.catalogue import short_id


def _rate(rate: float) -> str:
    return f"{rate:.1%}"


def _chance(chance: float) -> str:
    return f"{chance:.4f}" if chance >= 0.001 or chance == 0 else f"{chance:.1e}"


def _with_interval(estimate: Estimate, form: str = ".1%") -> str:
    return f"{estimate.value:{form}} [{max(0.0, estimate.lower):{form}}, {estimate.upper:{form}}]"


def _table(header: str, rows: Sequence[Sequence[str]], *, named: bool = False, caption: str = "") -> ReportTable:
    names = header.split("|")
    return ReportTable([names, *rows], ("<" if named else ">") + ">" * (len(names) - 1), caption=caption)


def _view(result: Experiment, facts: Lines, *tables: ReportTable) -> Lesson:
    footer = f"{counted(result.n_trials, 'trial')} from seed {result.random_state}. Brackets hold 95% intervals."
    return lesson_of(result, facts=facts, tables=tables, footer=footer)


def hoeffding(result: Tails) -> View:
    setting = (
        f"one fixed model with a true error of {given_percent(result.true_error)}, on {counted(result.n_rows, 'row')}"
    )
    rows = [
        [
            f"{row.n_errors:,}",
            f"{row.gap:.4g}",
            _with_interval(row.simulated, ".4f"),
            *map(_chance, (row.exact, row.kl, row.hoeffding)),
        ]
        for row in result.table
    ]
    return _view(
        result,
        [("Setting", setting)],
        _table("errors <=|gap|simulated|exact|kl bound|Hoeffding", rows),
    )


def selection(result: Selection) -> View:
    setting = (
        f"forecasters who each err with chance {given_percent(result.true_error)}, over {counted(result.n_rows, 'day')}"
    )
    rows, examples = [], []
    for row in result.table:
        exact = (row.apparent_error, row.naive_coverage, row.corrected_coverage)
        simulated = (row.simulated_apparent_error, row.simulated_naive_coverage, row.simulated_corrected_coverage)
        rows.append([f"best of {row.n_tried:,}", _rate(result.true_error), *map(_rate, exact)])
        rows.append(["  simulated", "", *map(_with_interval, simulated)])
        examples.append(
            [
                f"best of {row.n_tried:,}",
                f"{row.n_errors:,}",
                percent_up(row.naive_upper),
                percent_up(row.corrected_upper),
            ]
        )
    promise = f"how often the winner's bound holds; it should, {_rate(1 - result.delta)} of the time"
    return _view(
        result,
        [("Setting", setting), ("Coverage", promise)],
        _table("|true error|apparent error|naive coverage|corrected coverage", rows, named=True),
        _table("|if the winner's errors are|naive bound|corrected bound", examples, named=True),
    )


def _world_lines(result: Pac | VersionSpace) -> Lines:
    return [
        ("Class", printable(result.description)),
        ("Target", printable(result.target)),
        ("Points", result.distribution),
    ]


def pac(result: Pac) -> View:
    lines = _world_lines(result)
    if result.noise:
        lines.append(("Noise", f"each label is flipped with chance {given_percent(result.noise)}"))
    rows = [
        [
            f"{row.n_rows:,}",
            _rate(row.true_error.value),
            _with_interval(row.failure_rate),
            _rate(row.bound.value),
            _with_interval(row.bound_failure_rate),
        ]
        for row in result.table
    ]
    theorems = [[short_id(each.theorem), f"{each.n_rows:,}"] for each in result.theorems]
    return _view(
        result,
        lines,
        _table("rows|mean true error|failure rate|mean bound|bound too low", rows),
        _table("theorem|rows that suffice", theorems, named=True),
    )


def version_space(result: VersionSpace) -> View:
    meaning = f"some member that fits every row has a true error above {given_percent(result.max_error)}"
    rows = [
        [
            f"{row.n_rows:,}",
            f"{row.size:,.2f}",
            _with_interval(row.simulated_size, ",.2f"),
            "-" if row.not_exhausted is None else _chance(row.not_exhausted),
            _with_interval(row.simulated_not_exhausted, ".4f"),
            "vacuous" if row.bound >= 1 else _chance(row.bound),
        ]
        for row in result.table
    ]
    lines = [
        *_world_lines(result),
        ("Members", f"H = {result.class_size:,}; they are not yet exhausted while {meaning}"),
    ]
    return _view(result, lines, _table("rows|still fit|simulated|not exhausted|simulated|H exp(-epsilon n)", rows))


def ghost(result: Ghost) -> View:
    lines = [
        ("Setting", f"a sample and a ghost sample of {counted(result.n_rows, 'row')} each, and a gap of {result.gap:g}")
    ]
    rows = []
    for lemma in result.lemmas:
        unmet = "" if lemma.holds else ", which is not so here"
        lines += [
            (lemma.case.capitalize(), f"P(A) <= 2 P(B), if {lemma.condition}{unmet}"),
            ("", f"A: {lemma.event_a}"),
            ("", f"B: {lemma.event_b}"),
        ]
        a, b = (_with_interval(each, ".4f") for each in (lemma.simulated_a, lemma.simulated_b))
        rows.append([lemma.case, _chance(lemma.chance_a), a, _chance(lemma.chance_b), b, _chance(2 * lemma.chance_b)])
    gaps = [
        [
            f"{row.n_rows:,}",
            f"{row.gap:.4f}",
            _with_interval(row.simulated_exceedance),
            "vacuous" if row.vc_bound >= 1 else f"{row.vc_bound:.4f}",
        ]
        for row in result.table
    ]
    heading = f"The largest gap over all thresholds, passed with chance {given_percent(result.delta)}"
    return _view(
        result,
        lines,
        _table("case|P(A)|simulated|P(B)|simulated|2 P(B)", rows, named=True),
        _table("rows|exact|passed in trials|VC bound", gaps, caption=heading),
    )


def srm(result: Srm) -> View:
    setting = (
        f"a target of {counted(result.k, 'interval')}, {given_percent(result.noise)} label noise and "
        f"{counted(result.n_rows, 'row')}"
    )
    rungs = [
        [str(row.k), *map(_with_interval, (row.training_error, row.true_error, row.bound))] for row in result.table
    ]
    choices = [[row.rule, _with_interval(row.k, ".1f"), _with_interval(row.true_error)] for row in result.choices]
    path = [
        [
            f"{row.penalty:.3g}",
            f"{row.n_weights.value:.1f}",
            *map(_with_interval, (row.training_error, row.true_error, row.estimated_bound)),
        ]
        for row in result.path
    ]
    heading = (
        f"An L1 path on {counted(result.n_path_rows, 'row')}. The rows chose the weights, so its "
        "bound is only an estimate"
    )
    return _view(
        result,
        [("Setting", setting)],
        _table("intervals|training error|true error|bound", rungs),
        _table("chosen by|intervals|true error", choices, named=True),
        _table("penalty|weights|training error|true error|estimated bound", path, caption=heading),
    )


def bias_variance(result: SineFits) -> View:
    rows, notes = [], []
    for row in result.table:
        absent = "none" if row.expected_loss == math.inf else ""
        exact = (row.bias, row.variance, row.expected_loss)
        rows.append([row.model, *(absent if x is None else "infinite" if x == math.inf else f"{x:.3f}" for x in exact)])
        simulated = (row.simulated_bias, row.simulated_variance, row.simulated_loss)
        if estimates := [_with_interval(each, ".3f") for each in simulated if each]:
            rows.append(["  simulated", *estimates])
        if row.average and row.average[1]:
            notes.append((row.model, f"its mean slope is {row.average[1]:.2f}"))
        notes += [(row.model, row.note)] if row.note else []
    setting = f"least squares on {result.n_rows:,} points of sin(pi x), with x uniform from -1 to 1"
    table = _table("|squared bias|+ variance|= squared error", rows, named=True)
    view = _view(result, [("Setting", setting)], table)
    return replace(view, notes=[*notes, *view.notes])


def no_free_lunch(result: NoFreeLunch) -> View:
    setting = (
        f"all {result.n_trials:,} functions of {counted(result.dim, 'bit')}, each learned from "
        f"{result.n_rows} of the {2**result.dim} points"
    )
    rows = [
        [row.learner, *map(_rate, (row.error, row.error_on_conjunctions, row.error_on_the_rest))]
        for row in result.table
    ]
    lines = [("Setting", setting), ("Errors", "off the training set, averaged over targets, exactly")]
    # Nothing is drawn at random, so there is no seed or interval to mention.
    return replace(
        _view(result, lines, _table("learner|all targets|conjunctions|the rest", rows, named=True)), footer=""
    )


def coverage(result: Coverage) -> View:
    failures = (
        f"{result.n_failures:,} of {counted(len(result.table), 'run' if result.limit else 'certificate')} "
        f"{'passed a model that misses the request' if result.limit else 'failed'}: "
        f"{_with_interval(result.failure_rate)}"
    )
    lines = [
        (
            "Setting",
            f"{counted(result.n_population, 'row')} as the whole population, and fit on {result.n_rows:,} "
            "drawn from them",
        ),
        ("Failures", f"{failures}, where delta is {given_percent(result.delta)}"),
        *(
            [("Not shown", f"{counted(result.n_not_shown, 'run')}, which claimed nothing")]
            if result.limit is not None
            else []
        ),
        ("Read", result.source),
    ]
    shown, form = (
        [run for run in result.table if run.verdict != "not_shown"],
        ".1%" if is_share(result.metric) else ".3f",
    )
    if len(shown) < 2:
        return _view(result, lines)
    rows = [
        [f"true {metric_words(result.metric)}", _with_interval(mean(run.true_value for run in shown), form)],
        ["certified bound", _with_interval(mean(run.bound for run in shown), form)],
    ]
    return _view(result, lines, _table("|mean", rows, named=True))


def decomposition(result: Decomposition) -> View:
    terms = {"bias": result.bias, "variance": result.variance, "noise": result.noise}
    total = " + ".join(f"{name} {value:.4g}" for name, value in terms.items() if value is not None)
    return View(facts=[("Estimate", f"{result.loss} loss {result.expected_loss:.4g} = {total}"), ("Note", result.note)])
