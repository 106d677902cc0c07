"""Where a member of a class says 1, as outlines for a picture. They are drawn in doubles, and decide nothing."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from errbound.classes import Balls, Circles, HomogeneousHalfspaces, Hypothesis, HypothesisClass, Rings
from errbound.classes.boolean import BooleanClass
from errbound.classes.convex import Hull
from errbound.classes.members import Ball, Intersection
from errbound.classes.points import Point
from errbound.classes.sine import Sine
from errbound.classroom.textbook.predicting import nearest_double, predict_checked
from errbound.errors import InputError
from errbound.support.arrays import Mask, Numbers

_STEPS_ON_LINE, _STEPS_IN_PLANE, _STEPS_IF_SLOW = 1500, 320, 50
# So that no grid line runs along a boundary, where each label would have to be settled in rationals.
_NUDGES = (0.00031415, 0.00027183)
_MOST_SQUEEZE = 8


class Scene(NamedTuple):
    """A box that holds the points, and the `origin` if the class is tied to that. Places in it run from 0 to 1.

    Each axis has its own `reach` from the centre. Round members keep one for both, unless that would squeeze the points
    into a line, and then the scene `is_stretched`.
    """

    points: Sequence[Point]
    centre: Numbers
    reach: Numbers
    places: Numbers
    origin: Numbers | None
    is_shaded: bool
    is_stretched: bool

    @classmethod
    def of(cls, built: HypothesisClass, points: Sequence[Point]) -> Self:
        has_origin = isinstance(built, Circles | Rings | HomogeneousHalfspaces)
        cells = np.array(
            [list(map(nearest_double, point)) for point in (*points, *([(0,) * len(points[0])] if has_origin else []))]
        )
        if not np.abs(cells).max() < 1e150:
            raise InputError("These points are too far from the origin to draw. Rescale them, or leave the plot out.")
        centre, spread = (cells.min(axis=0) + cells.max(axis=0)) / 2, np.ptp(cells, axis=0)
        reach = np.maximum(0.7 * np.where(spread > 0, spread, spread.max() or 1), 1e-9 * np.abs(centre))
        is_round = isinstance(built, Balls | Circles | Rings)
        is_stretched = is_round and bool(reach.max() > _MOST_SQUEEZE * reach.min())
        if is_round and not is_stretched:
            reach[:] = reach.max()
        places = np.full((len(cells), 2), 0.5)
        places[:, : len(centre)] += (cells - centre) / (2 * reach)
        origin, is_shaded = places[-1] if has_origin else None, not isinstance(built, BooleanClass)
        return cls(points, centre, reach, places[: len(points)], origin, is_shaded, is_stretched)

    def outlines(self, member: Hypothesis) -> list[Numbers]:
        """Closed lines, with the 1s on their left: the plainest that hold just those points that the member does."""
        from matplotlib.path import Path

        labels = [bool(member(point)) for point in self.points]
        lines: list[Numbers] = []
        for lines in self._drafts(member, labels) if self.is_shaded else ():
            if np.all(sum(Path(line).contains_points(self.places) for line in lines) % 2 == np.array(labels)):
                break
        return lines

    def _drafts(self, member: Hypothesis, labels: list[bool]) -> Iterator[list[Numbers]]:
        dim = len(self.centre)
        if isinstance(member, Hull) and dim == 2:
            corners = 0.5 + (np.array(member.vertices, dtype=np.float64).reshape(-1, 2) - self.centre) / (
                2 * self.reach
            )
            yield from (_hull(corners, 0.05 / 3**step) for step in range(12))
            return
        is_built_in = type(member).__module__.startswith("errbound.")
        n_steps = _STEPS_ON_LINE if dim == 1 else _STEPS_IN_PLANE if is_built_in else _STEPS_IF_SLOW
        # Each point is on the grid, with its exact label, so that no region is too thin to hold it.
        axes, step = [], 1.04 / n_steps
        for own, nudge in zip(self.places.T[:dim], _NUDGES, strict=False):
            even = np.linspace(-0.02, 1.02, n_steps) + nudge
            axes.append(np.union1d(even[np.abs(even[:, None] - own).min(axis=1) > step / 2], own))
        grid = np.column_stack([each.ravel() for each in np.meshgrid(*axes)])
        inside = _labels(member, self.centre + (2 * grid - 1) * self.reach).reshape(-1, len(axes[0]))
        inside[
            np.searchsorted(axes[1], self.places[:, 1]) if dim == 2 else 0, np.searchsorted(axes[0], self.places[:, 0])
        ] = labels
        if dim == 1:
            axes, inside = [axes[0], np.array([-0.02, 1.02])], inside.repeat(2, axis=0)
        lines = _contours(axes[0], axes[1], inside)
        # Short numbers keep the page small.
        yield [_thinned(line, 0.8 * step).round(4) for line in lines]
        yield [_thinned(line, 0.1 * step).round(6) for line in lines]
        yield lines


def _contours(x: Numbers, y: Numbers, inside: Mask) -> list[Numbers]:
    from contourpy import contour_generator

    filled: Any = contour_generator(x, y, inside.astype(np.float64), fill_type="OuterOffset").filled(0.5, 1.5)
    parts, starts = filled
    return [line for part, own in zip(parts, starts, strict=True) for line in np.split(part, own[1:-1])]


def _thinned(line: Numbers, slack: float) -> Numbers:
    """Without the corners that stray less than this from the line through the others, by Douglas and Peucker."""
    (along, aside), offsets = line[-1] - line[0], line - line[0]
    length = np.hypot(along, aside)
    gaps = np.abs(offsets[:, 0] * aside - offsets[:, 1] * along) / length if length else np.hypot(*offsets.T)
    if gaps[far := int(gaps.argmax())] <= slack:
        return line[[0, -1]]
    return np.vstack([_thinned(line[: far + 1], slack)[:-1], _thinned(line[far:], slack)])


def _hull(corners: Numbers, width: float) -> list[Numbers]:
    """With a narrow rim, so that the hull of one or two points can be seen."""
    from scipy.spatial import ConvexHull

    rim = width * np.exp(2j * np.pi * np.arange(12) / 12).view(np.float64).reshape(-1, 2)
    if not len(around := (corners[:, None] + rim).reshape(-1, 2)):
        return []
    order = ConvexHull(around).vertices
    return [around[[*order, order[0]]]]


def _labels(member: Hypothesis, points: Numbers) -> Mask:
    if type(member) is Ball:
        distances = ((points - list(map(nearest_double, member.centre))) ** 2).sum(axis=1)
        return np.asarray((distances <= nearest_double(member.squared_radius)) == member.inside)
    if type(member) is Intersection:
        sides = [np.ones(len(points), np.bool_), *(_labels(side, points) for side in member.halfspaces)]
        return np.asarray(np.all(sides, axis=0))
    if type(member) is Sine:
        return np.sin(np.pi * min(1e15, nearest_double(member.theta_over_pi)) * points[:, 0]) > 0
    return predict_checked(member, points)
