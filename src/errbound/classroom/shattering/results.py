"""What `capacity` returns. Each public attribute is also a key in the command's JSON."""

from dataclasses import dataclass, field

from errbound.classes import Dichotomies, HypothesisClass
from errbound.classroom.shattering.clock import Stopped
from errbound.support.display import Displayed


@dataclass(frozen=True, kw_only=True)
class Labelling:
    """A label for each point, and a member of the class that gives them."""

    labels: tuple[int, ...]
    hypothesis: str


@dataclass(frozen=True, kw_only=True)
class ImpossibleLabelling:
    """A labelling that no member gives. For half-spaces, the points' `weights` are a Radon partition: equal means."""

    labels: tuple[int, ...]
    reason: str
    weights: tuple[int, ...] | None


@dataclass(frozen=True, kw_only=True)
class NetworkBound:
    name: str
    vc_upper: int
    applies: bool


@dataclass(frozen=True, kw_only=True)
class RademacherBound:
    """A bound by `theorem`: every model's true error is at most its training error plus `gap`.

    That rests on `upper`, which is the complexity itself if `n_draws` is None, and otherwise pays for sampling it.
    `class_gap` is for comparison only: the same from the class's VC dimension or size, by `class_theorem`.
    """

    n_draws: int | None
    upper: float
    gap: float
    theorem: str
    class_gap: float | None
    class_theorem: str | None
    delta: float
    assumes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Capacity(Displayed):
    """How rich a class is.

    The VC dimension lies from `vc_lower` to `vc_upper`. Given points, a matrix or a graph, that is on them alone. No
    `n_rows` points have more than `growth` labellings, and if `growth_exact` some have that many. A count of over 4,000
    digits is given only as `log2_growth`. `witness` is a shattered set: points by their places from 0, columns and
    vertices by name. `witness_rows` has a hypothesis for each labelling of it, in binary counting order.

    A finite class has at most 2^`log2_size` different members, and if `size_exact` just that many. `size` is that
    count, if it has at most 4,000 digits. `rademacher` is the mean best correlation with random labels on the points.
    """

    description: str
    vc_lower: float
    vc_upper: float
    break_point: int | None
    n_rows: int | None = None
    growth: int | None = None
    growth_exact: bool | None = None
    log2_growth: float | None = None
    size: int | None = None
    size_exact: bool | None = None
    log2_size: float | None = None
    rademacher: float | None = None
    rademacher_bound: RademacherBound | None = None
    n_points: int | None = None
    dichotomies: int | None = None
    witness: tuple[int | str, ...] | None = None
    witness_rows: tuple[int | str, ...] | None = None
    shattered: bool | None = None
    labellings: tuple[Labelling, ...] = ()
    impossible: ImpossibleLabelling | None = None
    bounds: tuple[NetworkBound, ...] = ()
    stopped: Stopped | None = None
    source: str | None = None
    warnings: tuple[str, ...] = ()
    _class: HypothesisClass | None = field(default=None, repr=False, compare=False)
    _names: tuple[str, ...] = field(default=(), repr=False, compare=False)
    _found: Dichotomies | None = field(default=None, repr=False, compare=False)
