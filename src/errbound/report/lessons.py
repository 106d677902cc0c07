"""Each experiment's question, and what to conclude. Whatever a run could contradict is read from its figures."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from errbound.lab.experiments.bias_variance import Fits, SineFits
from errbound.lab.experiments.coverage import Coverage
from errbound.lab.experiments.ghost import Ghost
from errbound.lab.experiments.hoeffding import Tails
from errbound.lab.experiments.no_free_lunch import NoFreeLunch
from errbound.lab.experiments.pac import Pac
from errbound.lab.experiments.selection import Selection
from errbound.lab.experiments.srm import Srm
from errbound.lab.experiments.version_space import VersionSpace
from errbound.lab.trials import Estimate, Experiment
from errbound.report.statements import given_percent
from errbound.report.view import Lines, View
from errbound.support.text import counted

# The chance at which two experiments that have no delta are read.
_SMALL = 0.05


@dataclass(frozen=True, kw_only=True)
class Lesson(View):
    """A view whose facts start with the question, and whose notes end with the `conclusions`."""

    conclusions: list[str]


def lesson_of(result: Experiment, *, facts: Lines, **parts: Any) -> Lesson:
    title, question, conclude = _LESSONS[result.experiment]
    conclusions = list(conclude(result))
    return Lesson(
        conclusions=conclusions,
        title=title,
        layout="lesson.html",
        summary=question,
        facts=[("Question", question), *facts],
        figure="A plot of the figures in the tables below",
        notes=[("" if place else "Conclusion", text) for place, text in enumerate(conclusions)],
        warnings=result.warnings,
        **parts,
    )


def _share(share: float) -> str:
    """Write a chance so that a small one is not taken for none.

    >>> _share(0.25), _share(0.00042), _share(1e-9), _share(0.99999), _share(0)
    ('25.0%', '0.042%', 'under 0.001%', 'over 99.9%', '0%')
    """
    if 0.001 <= share <= 0.999:
        return f"{share:.1%}"
    if share > 0.999:
        return "100%" if share >= 1 else "over 99.9%"
    return f"{100 * share:.2g}%" if share >= 1e-5 or not share else "under 0.001%"


def _against_delta(rate: Estimate, delta: float) -> str:
    allowed = f"the {given_percent(delta)} that delta allows"
    if rate.value <= delta:
        doubt = f", though so few trials leave room for up to {_share(rate.upper)}" * (rate.upper > delta)
        return f"within {allowed}{doubt}"
    return f"above {allowed}, " + ("by more than chance explains" if rate.lower > delta else "but within chance of it")


def _misses(pairs: Iterable[tuple[float | None, Estimate]]) -> Iterator[str]:
    """Say if the simulation disagrees with exact values, since a reader will see that in the plot."""
    missed = [not each.lower - 1e-9 <= exact <= each.upper + 1e-9 for exact, each in pairs if exact is not None]
    if any(missed):
        yield (
            f"The exact value is outside {sum(missed)} of {counted(len(missed), 'simulated interval')}. Each misses up "
            "to 1 time in 20, and they share their trials, so try another seed."
        )


def _hoeffding(result: Tails) -> Iterator[str]:
    row = min(result.table, key=lambda row: abs(math.log(max(row.exact, 1e-300) / _SMALL)))
    yield (
        f"The chance of at most {counted(row.n_errors, 'error')}, where {result.n_rows * result.true_error:,.10g} "
        f"would be the average, is {_share(row.exact)}. It happened in {_share(row.simulated.value)} of the trials."
    )
    is_loose = row.hoeffding > 1.5 * row.exact > 0
    yield (
        f"The kl bound puts that chance at no more than {_share(row.kl)}, and Hoeffding's at {_share(row.hoeffding)}. "
        + ("Both hold, but Hoeffding's is loose: use the exact tail where you can." if is_loose else "Both hold.")
    )
    yield from _misses((row.exact, row.simulated) for row in result.table)


def _selection(result: Selection) -> Iterator[str]:
    row, promised = max(result.table, key=lambda row: row.n_tried), given_percent(result.delta, complement=True)
    if row.n_tried == 1:
        yield (
            f"With one forecaster nothing is chosen, so the two bounds are the same. It holds "
            f"{_share(row.naive_coverage)} of the time, and promises {promised}. Try more forecasters."
        )
        return
    yield (
        f"On average the best of {row.n_tried:,} seems to err {_share(row.apparent_error)} of the time, and really "
        f"errs {given_percent(result.true_error)}, like all the rest. Any lead is luck."
    )
    outcome = "breaks" if row.naive_coverage < 1 - result.delta else "happens to keep"
    yield (
        f"The naive bound ignores the losers. It holds {_share(row.naive_coverage)} of the time, and so {outcome} its "
        f"promise of {promised}. The corrected bound shares delta among them all, and holds "
        f"{_share(row.corrected_coverage)} of the time."
    )


def _pac(result: Pac) -> Iterator[str]:
    limit, asked = given_percent(result.max_error), min(each.n_rows for each in result.theorems)
    failure = f"more than {limit} above the noise" if result.noise else f"above {limit}"
    yield (
        f"With {counted(result.n_rows, 'row')}, the true error was {failure} in {_share(result.failure_rate.value)} of "
        f"the trials. That is {_against_delta(result.failure_rate, result.delta)}."
    )
    needed, best = result.needed_rows, f"The best theorem asks for {counted(asked, 'row')}"
    if needed is not None and needed < asked:
        yield (
            f"In these trials, about {needed:,} sufficed. {best}, since it must cover the hardest target and "
            "distribution."
        )
    elif result.n_rows < asked:
        yield f"{best}, so it promises nothing for so few."
    else:
        seen = (
            "these trials did not show that to be enough" if needed is None else f"these trials took about {needed:,}"
        )
        yield f"{best}, and {seen}. " + ("See the warning." if result.warnings else "Try more trials.")


def _version_space(result: VersionSpace) -> Iterator[str]:
    last, limit = result.table[-1], given_percent(result.max_error)
    is_exact = last.not_exhausted is not None
    chances = [
        row.simulated_not_exhausted.value if row.not_exhausted is None else row.not_exhausted for row in result.table
    ]
    bound = "says nothing yet" if last.bound >= 1 else f"allows {_share(last.bound)}"
    yield (
        f"After {counted(last.n_rows, 'row')}, on average {last.size:,.2f} of the {result.class_size:,} members still "
        f"fit. The chance that one with an error above {limit} is among them "
        f"{'is' if is_exact else 'was, in these trials,'} {_share(chances[-1])}, where the bound {bound}."
    )
    enough = next((row.n_rows for row, chance in zip(result.table, chances, strict=True) if chance <= _SMALL), None)
    asked = math.ceil(math.log(result.class_size / _SMALL) / result.max_error)
    seen = "Here it is not yet that low" if enough is None else f"Here it is that low after {counted(enough, 'row')}"
    yield f"To promise a chance of at most {_SMALL:.0%} for any target, the bound needs {asked:,} rows. {seen}."
    yield from _misses((row.not_exhausted, row.simulated_not_exhausted) for row in result.table)


def _ghost(result: Ghost) -> Iterator[str]:
    (lemma, coins), last = result.lemmas, result.table[-1]
    if not lemma.holds:
        standing = f"The lemma needs {lemma.condition}, which is not so here, so it promises nothing."
    elif 2 * lemma.chance_b >= 1:
        standing = "The lemma holds, but twice that is at least 100%, so here it says nothing."
    else:
        standing = "Twice that bounds the first, as the lemma says, with no need to know any true error."
    yield (
        f"Some threshold strays over {result.gap:g} from its true error with chance {_share(lemma.chance_a)}, and over "
        f"half as far from its ghost error with chance {_share(lemma.chance_b)}. {standing}"
    )
    if 2 * coins.chance_b < 1:
        yield (
            f"For {counted(result.n_tried, 'coin')}, the ghost alone bounds the chance of straying by "
            f"{_share(2 * coins.chance_b)}, and it is really {_share(coins.chance_a)}."
        )
    yield (
        f"On {last.n_rows:,} rows, the largest gap passes {_share(last.gap)} with chance "
        f"{given_percent(result.delta)}. The VC bound allows {_share(last.vc_bound)}, which is "
        f"{last.vc_bound / last.gap:.1f} times as much."
    )


def _srm(result: Srm) -> Iterator[str]:
    first, last = result.table[0], result.table[-1]
    best = min(result.table, key=lambda rung: rung.true_error.value)
    is_overfitted = _share(last.true_error.value) != _share(best.true_error.value)
    yield (
        f"From 1 interval to {last.k}, training error goes from {_share(first.training_error.value)} to "
        f"{_share(last.training_error.value)}. True error is least at {best.k}, where it is "
        f"{_share(best.true_error.value)}"
        + (
            f". At {last.k} it is {_share(last.true_error.value)}: that is overfitting."
            if is_overfitted
            else ", so the richest class is hardly worse, if at all."
        )
    )
    errors = {each.rule: each.true_error.value for each in result.choices}
    winners = [rule for rule, error in errors.items() if _share(error) == _share(min(errors.values()))]
    outcomes = ", ".join(f"{_share(error)} by {rule}" for rule, error in errors.items())
    ranking = "All three did alike" if winners == list(errors) else f"Choosing by {' or by '.join(winners)} did best"
    yield f"{ranking} in these trials: the true error was {outcomes}."
    yield (
        f"Some bound was too low in {_share(result.bound_failure_rate.value)} of the trials. That is "
        f"{_against_delta(result.bound_failure_rate, result.delta)}."
    )


def _bias_variance(result: SineFits) -> Iterator[str]:
    def terms(row: Fits) -> list[float]:
        pairs = (
            (row.bias, row.simulated_bias),
            (row.variance, row.simulated_variance),
            (row.expected_loss, row.simulated_loss),
        )
        return [exact if exact is not None else each.value if each else math.inf for exact, each in pairs]

    def in_words(row: Fits) -> str:
        bias, variance, loss = terms(row)
        about = "about " * (row.expected_loss is None)
        return f"{about}{loss:.3f}, from a squared bias of {bias:.3f} and a variance of {variance:.3f}"

    if finite := [row for row in result.table if terms(row)[2] < math.inf]:
        best, closest = (min(finite, key=lambda row: round(terms(row)[at], 3)) for at in (2, 0))
        rank = "the least squared error" if len(result.table) > 1 else "a squared error"
        yield f'On {result.n_rows:,} points, "{best.model}" has {rank}: {in_words(best)}.'
        if round(terms(closest)[0], 3) < round(terms(best)[0], 3):
            yield (
                f'"{closest.model}" is nearer the sine on average, but loses by its variance: its error is '
                f"{in_words(closest)}."
            )
        elif len(finite) > 1:
            yield "No other model with a finite error has less bias, so here the nearest on average is also the best."
    for row in result.table:
        if row not in finite:
            yield f'"{row.model}" has an infinite expected error, because a few samples give it a wild fit.'


def _no_free_lunch(result: NoFreeLunch) -> Iterator[str]:
    # Each unseen point is 1 in just half of the targets that agree on the sample, whatever the learner.
    yield f"Over all {result.n_trials:,} targets, every learner errs on just half of the unseen points, like a coin."
    best = min(result.table, key=lambda row: row.error_on_conjunctions)
    if best.error_on_conjunctions < 0.5:
        rest = f"{best.error_on_the_rest:.{1 if best.error_on_the_rest > 0.501 else 3}%}"
        yield (
            f'On conjunctions, none does better than "{best.learner}", which errs {_share(best.error_on_conjunctions)} '
            f"of the time. It pays with {rest} on the rest. A learner gains only by favouring some targets."
        )


def _coverage(result: Coverage) -> Iterator[str]:
    if result.n_not_shown == len(result.table):
        yield f"No run on {result.n_rows:,} rows showed what was asked, so no claim was tested. Try more rows."
        return
    yield (
        f"A claim was false in {result.n_failures:,} of {counted(len(result.table), 'run')}, or "
        f"{_share(result.failure_rate.value)}. That is {_against_delta(result.failure_rate, result.delta)}."
    )


_LESSONS: dict[str, tuple[str, str, Callable[[Any], Iterator[str]]]] = {
    "hoeffding": ("Hoeffding's inequality", "How often does one fixed model look better than it is?", _hoeffding),
    "selection": ("Choosing a winner", "Can the record of the best of many be trusted?", _selection),
    "pac": ("Probably approximately correct", "How many rows does it take to learn the target?", _pac),
    "version-space": ("The version space", "How soon do the rows rule out every bad member?", _version_space),
    "ghost": ("The ghost sample", "Can a second sample stand in for the true error?", _ghost),
    "srm": ("Structural risk minimisation", "How rich a class should be chosen, and by what rule?", _srm),
    "bias-variance": ("Bias and variance", "Does the model that is nearest on average predict best?", _bias_variance),
    "no-free-lunch": ("No free lunch", "Can any learner beat a coin on points it has not seen?", _no_free_lunch),
    "coverage": ("Do the guarantees hold?", "How often does fit make a claim that is false?", _coverage),
}
