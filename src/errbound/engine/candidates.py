"""What is fixed of a candidate before it is judged, and where its walk ends."""

from collections.abc import Sequence
from typing import NamedTuple


class Step(NamedTuple):
    """A decision, as two places among the edges. From the `high` one up a row is above, and under the `low` one below.

    Between them it is not decided. With a `low` of -1, no row is below.
    """

    low: int
    high: int


class Candidate(NamedTuple):
    """A model's share of delta, and the `steps` of its path with their `weights`. Given labels are a path of one step.

    With no steps every threshold is tried, which only monotone requirements allow.
    """

    log_share: float
    steps: Sequence[Step] = (Step(0, 0),)
    weights: Sequence[float] = (1.0,)


class Ending(NamedTuple):
    """The `step` that is kept, its `place` and observed objective, and the log share of each place that passed."""

    step: Step
    place: int
    loss: float
    passed: dict[int, float]
