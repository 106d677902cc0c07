"""The members of the geometric and the Boolean classes. Each prints as the condition under which it says 1."""

from dataclasses import dataclass

from errbound.classes.points import ExactNumber, Point, dot, written
from errbound.classes.records import Hypothesis

Span = tuple[ExactNumber, ExactNumber]


@dataclass(frozen=True, slots=True)
class Threshold(Hypothesis):
    feature: int
    cut: ExactNumber
    above: bool = True

    def __call__(self, point: Point) -> bool:
        return (point[self.feature] > self.cut) == self.above

    def __str__(self) -> str:
        return f"x{self.feature + 1} {'>' if self.above else '<='} {written(self.cut)}"


@dataclass(frozen=True, slots=True)
class IntervalUnion(Hypothesis):
    intervals: tuple[Span, ...]
    inside: bool = True

    def __call__(self, point: Point) -> bool:
        return any(low <= point[0] <= high for low, high in self.intervals) == self.inside

    def __str__(self) -> str:
        if not self.intervals:
            return "never" if self.inside else "always"
        union = " or ".join(_span_text(span, 0) for span in self.intervals)
        return union if self.inside else f"not ({union})"

    def _dim(self) -> int:
        return 1


@dataclass(frozen=True, slots=True)
class AxisBox(Hypothesis):
    """A closed box with sides along the axes. With no sides, it is empty."""

    sides: tuple[Span, ...] | None

    def __call__(self, point: Point) -> bool:
        return self.sides is not None and all(a <= x <= b for x, (a, b) in zip(point, self.sides, strict=True))

    def __str__(self) -> str:
        return " and ".join(_span_text(span, axis) for axis, span in enumerate(self.sides or ())) or "never"

    def _dim(self) -> int | None:
        return None if self.sides is None else len(self.sides)


@dataclass(frozen=True, slots=True)
class Halfspace(Hypothesis):
    weights: Point
    bias: ExactNumber = 0

    def __call__(self, point: Point) -> bool:
        return bool(dot(self.weights, point) + self.bias > 0)

    def __str__(self) -> str:
        terms = [
            f"{'-' if weight < 0 else '+'} {'' if abs(weight) == 1 else written(max(weight, -weight)) + ' '}x{axis + 1}"
            for axis, weight in enumerate(self.weights)
            if weight
        ]
        if not terms:
            return "always" if self.bias > 0 else "never"
        total = " ".join(terms)
        return f"{total[2:] if total[0] == '+' else '-' + total[2:]} > {written(-self.bias)}"

    def _dim(self) -> int:
        return len(self.weights)


@dataclass(frozen=True, slots=True)
class Ball(Hypothesis):
    """A closed ball, or what lies outside it. With a negative squared radius, the ball is empty."""

    centre: Point
    squared_radius: ExactNumber
    inside: bool = True

    def __call__(self, point: Point) -> bool:
        return (squared_distance(point, self.centre) <= self.squared_radius) == self.inside

    def __str__(self) -> str:
        if self.squared_radius < 0:
            return "never" if self.inside else "always"
        offset = f" - ({', '.join(map(written, self.centre))})" if any(self.centre) else ""
        return f"|x{offset}|^2 {'<=' if self.inside else '>'} {written(self.squared_radius)}"

    def _dim(self) -> int:
        return len(self.centre)


@dataclass(frozen=True, slots=True)
class Ring(Hypothesis):
    """The points whose squared distance from the origin lies in the span. With none, the empty ring."""

    squares: Span | None

    def __call__(self, point: Point) -> bool:
        return self.squares is not None and self.squares[0] <= dot(point, point) <= self.squares[1]

    def __str__(self) -> str:
        if self.squares is None:
            return "never"
        inner = f"{written(self.squares[0])} <= " if self.squares[0] > 0 else ""
        return f"{inner}|x|^2 <= {written(self.squares[1])}"


@dataclass(frozen=True, slots=True)
class Intersection(Hypothesis):
    halfspaces: tuple[Halfspace, ...]

    def __call__(self, point: Point) -> bool:
        return all(halfspace(point) for halfspace in self.halfspaces)

    def __str__(self) -> str:
        return " and ".join(map(str, self.halfspaces)) or "always"

    def _dim(self) -> int | None:
        return self.halfspaces[0]._dim() if self.halfspaces else None


def squared_distance(point: Point, other: Point) -> ExactNumber:
    return sum((a - b) ** 2 for a, b in zip(point, other, strict=True))


def _span_text(span: Span, axis: int) -> str:
    return f"{written(span[0])} <= x{axis + 1} <= {written(span[1])}"


@dataclass(frozen=True, slots=True)
class BooleanConjunction(Hypothesis):
    """An `and` of literals, each of which is a feature and the bit that it must have."""

    literals: tuple[tuple[int, int], ...]

    def __call__(self, point: Point) -> bool:
        return all(point[feature] == bit for feature, bit in self.literals)

    def __str__(self) -> str:
        if self == FALSE:
            return "never"
        return " and ".join(f"{'' if bit else 'not '}x{feature + 1}" for feature, bit in self.literals) or "always"


FALSE = BooleanConjunction(((0, 0), (0, 1)))


@dataclass(frozen=True, slots=True)
class Parity(Hypothesis):
    features: tuple[int, ...]
    negated: bool = False

    def __call__(self, point: Point) -> bool:
        return sum(point[feature] for feature in self.features) % 2 != self.negated

    def __str__(self) -> str:
        if not self.features:
            return "always" if self.negated else "never"
        total = " xor ".join(f"x{feature + 1}" for feature in self.features)
        return f"not ({total})" if self.negated else total


@dataclass(frozen=True, slots=True)
class BooleanDecisionList(Hypothesis):
    rules: tuple[tuple[BooleanConjunction, bool], ...]
    default: bool

    def __call__(self, point: Point) -> bool:
        return next((label for test, label in self.rules if test(point)), self.default)

    def __str__(self) -> str:
        if not self.rules:
            return "always" if self.default else "never"
        return "".join(f"if {test} then {label:d}, else " for test, label in self.rules) + f"{self.default:d}"


@dataclass(frozen=True, slots=True)
class TruthTable(Hypothesis):
    ones: frozenset[Point]

    def __call__(self, point: Point) -> bool:
        return point in self.ones

    def __str__(self) -> str:
        rows = ", ".join("".join(map(str, point)) for point in sorted(self.ones))
        return f"x is one of {rows}" if rows else "never"
