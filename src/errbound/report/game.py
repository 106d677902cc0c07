"""The shattering game: every labelling of a few points with its answer, for a page that only looks them up."""

import re
from collections.abc import Callable, Sequence
from string import ascii_uppercase
from typing import Any

import numpy as np

from errbound.classes import Formula, HypothesisClass, Impossible
from errbound.classes.points import Point, labels_of, shown
from errbound.classroom.shattering.examples import example_points
from errbound.classroom.shattering.results import Capacity
from errbound.report.regions import Scene
from errbound.support.arrays import Numbers
from errbound.support.text import counted, printable

# The picture is a square of this side, or on a line a strip of it. Handles are 80 across, and a character about 24.
_SIDE, _STRIP, _APART, _CHARACTER = 1000, 400, 96, 24
_MOST_POINTS_CHOSEN = 8


def game_of(result: Capacity) -> dict[str, Any]:
    """Work out one round on the user's points, or else two: on as many as can be shattered, and on one more."""
    built = result._class
    assert built is not None
    if result._found is not None:
        sets = [result._found.points]
    else:
        most = int(built.vc_lower) if built.vc_lower < _MOST_POINTS_CHOSEN else 0
        sizes = (most, most + 1) if most else (1, 2) if not built.vc_lower else (4, 6)
        sets = list(dict.fromkeys(example_points(built, n_points) for n_points in sizes))
    symbols = [f"x{axis + 1}" for axis in range(len(sets[0][0]))]
    axes = list(map(printable, result._names)) or symbols
    # A formula keeps the user's own symbols, and a name like "2020" or "a-b" would change what a rule says.
    if isinstance(built, Formula) or not all(re.fullmatch(r"[^\W\d][\w ]*", name) for name in axes):
        names = symbols
        axes = [name if name == symbol else f"{symbol}: {name}" for name, symbol in zip(axes, symbols, strict=True)]
    else:
        names = axes

    def in_names(text: str) -> str:
        whole = names[0] if len(names) == 1 else f"({', '.join(names)})"
        named = {**dict(zip(symbols, names, strict=True)), "x": whole}
        return printable(re.sub(r"\bx[12]\b|(?<=\|)x\b", lambda found: named.get(found[0], found[0]), text))

    rounds = [_round(built, points, in_names) for points in sets]
    return {"description": printable(result.description), "axes": axes, "rounds": rounds}


def _round(built: HypothesisClass, points: Sequence[Point], in_names: Callable[[str], str]) -> dict[str, Any]:
    """Places are from the top left. Bit i of an answer's position is the label of point i."""
    scene, n_points, is_line = Scene.of(built, points), len(points), len(points[0]) == 1

    def answer(mask: int) -> dict[str, Any]:
        member = built.consistent(points, labels_of(mask, n_points))
        if isinstance(member, Impossible):
            blamed = [place for place, point in enumerate(points) if point in member.weights]
            text = f"No member gives these labels: {in_names(member.reason)}."
            return {"possible": False, "text": text, "blamed": blamed, "path": ""}
        lines = (" ".join(f"{x:.9g},{y:.9g}" for x, y in _on_page(line)) for line in scene.outlines(member))
        text = f"One of its members gives just these labels. {_saying(str(member), in_names)}."
        return {"possible": True, "text": text, "blamed": [], "path": "".join(f"M{line}Z" for line in lines)}

    answers = [answer(mask) for mask in range(1 << n_points)]
    among = f"{len(answers):,} labellings of {counted(n_points, 'point')}"
    if n_wins := sum(not each["possible"] for each in answers):
        outcome = f"You can win with {n_wins:,} of the {among}, so the class does not shatter them."
    else:
        outcome = f"The class wins all {among}, so it shatters them."
    places = _on_page(scene.places)
    handles = _handles(places, is_line=is_line)
    ticks = [_ticks(scene, 0), [] if is_line else _ticks(scene, 1)]
    key = {
        "The member says 1 in the shaded part.": scene.is_shaded,
        "The + is the origin.": scene.origin is not None,
        "A point that is close to another is a dot, with a line to a square that you can click.": handles != places,
        "Each axis has its own scale, so circles look stretched.": scene.is_stretched,
    }
    return {
        "heading": counted(n_points, "point"),
        "height": _STRIP if is_line else _SIDE,
        "margin": 40 if is_line else 90 + _CHARACTER * max((len(text) for _, text in ticks[1]), default=0),
        "ticks": ticks,
        "points": [
            {"letter": letter, "name": shown(point), "at": at, "handle": handle}
            for letter, point, at, handle in zip(ascii_uppercase, points, places, handles, strict=False)
        ],
        "origin": None if scene.origin is None else _on_page(scene.origin[None])[0],
        "key": " ".join(text for text, applies in key.items() if applies),
        "answers": answers,
        "outcome": outcome,
    }


def _saying(rule: str, in_names: Callable[[str], str]) -> str:
    for word, label in (("never", 0), ("always", 1)):
        if rule.partition(",")[0] == word:
            return f"It says {label} everywhere{printable(rule.removeprefix(word))}"
    opening = "It says:" if rule.startswith("if ") else "It says 1" if rule.startswith("in ") else "It says 1 where"
    return f"{opening} {in_names(rule)}"


def _on_page(places: Numbers) -> list[list[float]]:
    found: list[list[float]] = ((0, _SIDE) + places * (_SIDE, -_SIDE)).round(6).tolist()
    return found


def _handles(places: list[list[float]], *, is_line: bool) -> list[list[float]]:
    """Find where to click for each point: on it, or if another is too near, at the nearest spot that is free."""
    points, handles = np.array(places), list(places)
    rows = (500 - 1.3 * _APART, 500 + 1.3 * _APART) if is_line else np.arange(50, _SIDE - 40, 20)
    spots = np.array([(x, y) for x in range(50, _SIDE - 40, 20) for y in rows], dtype=np.float64)
    for place, point in enumerate(points):
        if (np.hypot(*(points - point).T) < _APART).sum() > 1:
            room = np.abs(spots[:, None] - np.vstack([points, handles])).max(axis=2).min(axis=1)
            handles[place] = spots[(np.hypot(*(spots - point).T) + 1e6 * (room < _APART)).argmin()].tolist()
    return handles


def _ticks(scene: Scene, axis: int) -> list[tuple[float, str]]:
    """Choose round numbers along an axis, as many as there is room to write, each with its place."""
    from matplotlib.ticker import MaxNLocator

    low, width = scene.centre[axis] - scene.reach[axis], 2 * scene.reach[axis]
    for n_gaps in (8, 6, 4, 3, 2):
        values = MaxNLocator(n_gaps, steps=[1, 2, 5, 10], integer=not scene.is_shaded).tick_values(low, low + width)
        ticks = [(round(_SIDE * (value - low) / width, 1), f"{value + 0.0:,.12g}") for value in values]
        if axis or _CHARACTER * max(len(text) + 1 for _, text in ticks) < ticks[1][0] - ticks[0][0]:
            break
    return [
        (at, text)
        for at, text in ticks
        if at >= 0 and at + _CHARACTER * len(text) / 2 * (not axis) <= _SIDE + 20 and at <= _SIDE
    ]
