"""The VC dimension of a set system, closed in on from both sides. At every moment the range in hand is proved."""

import math
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

import numpy as np

from errbound.classroom.shattering.branching import FOUND, GAVE_UP, NONE_EXISTS, Flag
from errbound.classroom.shattering.clock import Clock
from errbound.classroom.shattering.set_systems import SetSystem, Share
from errbound.support.compilation import on_compile
from errbound.support.workers import interrupt_deferred

# A question that takes no more words than this is answered before threads could be started.
_QUICK_BUDGET = 2_000_000
_NO_BUDGET = 2**62
_MOST_BATCHES = 500
_N_STRIPES = 4
_SECONDS_BETWEEN_LOOKS = 0.05
# Lowering the upper end only narrows the range, whereas the question at the lower end can close it.
_SHARE_OF_TIME_ON_TOP = 0.25


@dataclass
class Range:
    """What is proved so far: the columns of `witness` are shattered, and no set larger than `upper` is."""

    witness: tuple[int, ...]
    upper: int

    @property
    def is_open(self) -> bool:
        return len(self.witness) < self.upper


@dataclass(frozen=True)
class _Answer:
    outcome: int
    columns: tuple[int, ...]
    seconds: float


def _ask(system: SetSystem, size: int, share: Share, budget: int, stop: Flag) -> _Answer:
    start, chosen = time.monotonic(), np.zeros(size, dtype=np.int64)
    outcome = system.search(share, np.array([budget], dtype=np.int64), stop, chosen)
    columns = tuple(sorted(system.places[chosen].tolist())) if outcome == FOUND else ()
    return _Answer(outcome, columns, time.monotonic() - start)


def _settle_quick_questions(system: SetSystem, known: Range) -> None:
    stop, budget = np.zeros(1, dtype=np.uint8), _QUICK_BUDGET + 100 * system.n_words
    for from_below in (True, False):
        while known.is_open:
            size = len(known.witness) + 1 if from_below else known.upper
            answer = _ask(system, size, Share(0, system.n_usable(size)), budget, stop)
            if answer.outcome == GAVE_UP:
                break
            if answer.outcome == FOUND:
                known.witness = answer.columns
            else:
                known.upper = size - 1


class _Question:
    """The search for a shattered set of one size. Neither its shares nor the witness depend on the number of cores."""

    def __init__(self, system: SetSystem, size: int) -> None:
        n_usable = system.n_usable(size)
        step = max(1, math.ceil(n_usable / _MOST_BATCHES))
        n_stripes = _N_STRIPES if step == 1 else 1
        self.unasked = deque(
            Share(first, min(first + step, n_usable), stripe, n_stripes)
            for first in range(0, max(1, n_usable), step)
            for stripe in range(n_stripes)
        )
        self.size, self.n_shares, self.n_refuted = size, len(self.unasked), 0
        self.stop = np.zeros(1, dtype=np.uint8)


class _Team:
    """Threads that work on the two ends of the range. Their answers are read in the order of asking."""

    def __init__(self, system: SetSystem, known: Range) -> None:
        self._system, self._known = system, known
        self._questions: dict[int, _Question] = {}
        self._asked: deque[tuple[_Question, Future[_Answer]]] = deque()
        self._seconds = self._seconds_on_top = 0.0

    def run(self, clock: Clock) -> None:
        from joblib import cpu_count

        n_threads = cpu_count()
        with ThreadPoolExecutor(n_threads) as pool:
            try:
                while self._known.is_open and not clock.has_run_out():
                    lowest = self._question(len(self._known.witness) + 1)
                    stage = f"VC dimension {lowest.size - 1} to {self._known.upper}; trying sets of {lowest.size}"
                    clock.progress(stage, lowest.n_refuted, lowest.n_shares)
                    with interrupt_deferred():
                        self._ask_and_listen(pool, 3 * n_threads)
            finally:
                for question in self._questions.values():
                    question.stop[0] = 1

    def _ask_and_listen(self, pool: ThreadPoolExecutor, n_ahead: int) -> None:
        while len(self._asked) < n_ahead and (question := self._next_question()):
            arguments = question.size, question.unasked.popleft(), _NO_BUDGET, question.stop
            self._asked.append((question, pool.submit(_ask, self._system, *arguments)))
        if wait([self._asked[0][1]], _SECONDS_BETWEEN_LOOKS).done:
            question, future = self._asked.popleft()
            self._learn(question, future.result())

    def _question(self, size: int) -> _Question:
        if size not in self._questions:
            self._questions[size] = _Question(self._system, size)
        return self._questions[size]

    def _next_question(self) -> _Question | None:
        ends = [self._question(len(self._known.witness) + 1), self._question(self._known.upper)]
        if self._seconds_on_top < _SHARE_OF_TIME_ON_TOP * self._seconds:
            ends.reverse()
        return next((question for question in ends if question.unasked), None)

    def _learn(self, question: _Question, answer: _Answer) -> None:
        known = self._known
        if not len(known.witness) < question.size <= known.upper:
            return
        self._seconds += answer.seconds
        self._seconds_on_top += answer.seconds if question.size > len(known.witness) + 1 else 0
        question.n_refuted += answer.outcome == NONE_EXISTS
        if answer.outcome == FOUND:
            known.witness = answer.columns
        elif question.n_refuted == question.n_shares:
            known.upper = question.size - 1
        for each in self._questions.values():
            each.stop[0] = not len(known.witness) < each.size <= known.upper


def vc_range(system: SetSystem, clock: Clock, known_upper: float = math.inf) -> Range:
    """Search until the range closes, time runs out or the user interrupts. Compiling is not counted as time."""
    known = Range((), int(min(known_upper, system.n_distinct_rows.bit_length() - 1, len(system.places))))
    with clock.until_interrupted():
        if known.is_open:
            with clock.paused(), on_compile(lambda: clock.progress("Compiling the search, this once", 0, 0)):
                known.witness = _ask(system, 1, Share(0, 1), _NO_BUDGET, np.zeros(1, dtype=np.uint8)).columns
        _settle_quick_questions(system, known)
        if known.is_open and not clock.has_run_out():
            known.upper = system.vc_upper_by_order(known.upper)
        if known.is_open:
            _Team(system, known).run(clock)
    return known
