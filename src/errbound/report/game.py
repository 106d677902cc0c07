"""The shattering game: every labelling of a few points with its answer, for a page that only looks them up."""

from typing import Any

from errbound.classes import Impossible
from errbound.classes.points import labels_of, shown
from errbound.classroom.shattering.results import Capacity
from errbound.report.regions import Scene
from errbound.support.arrays import Numbers
from errbound.support.text import printable

_SIDE = 1000


def game_of(result: Capacity) -> dict[str, Any]:
    """Places are in a square of side 1,000, from the top left. Bit i of an answer's place is the label of point i."""
    built, found = result._class, result._found
    assert built is not None
    assert found is not None
    points, scene = found.points, Scene.of(built, found.points)

    def answer(mask: int) -> dict[str, Any]:
        member = built.consistent(points, labels_of(mask, len(points)))
        if isinstance(member, Impossible):
            blamed = [place for place, point in enumerate(points) if point in member.weights]
            return {"possible": False, "text": printable(member.reason), "blamed": blamed, "path": ""}
        path = "".join(f"M{' '.join(map(_place, line))}Z" for line in scene.outlines(member))
        return {"possible": True, "text": printable(str(member)), "blamed": [], "path": path}

    return {
        "description": printable(result.description),
        "is_line": len(points[0]) == 1,
        "points": [
            {"name": shown(point), "at": _place(at).split(",")} for point, at in zip(points, scene.places, strict=True)
        ],
        "origin": None if scene.origin is None else _place(scene.origin).split(","),
        "answers": [answer(mask) for mask in range(1 << len(points))],
    }


def _place(place: Numbers) -> str:
    return f"{_SIDE * place[0]:.0f},{_SIDE * (1 - place[1]):.0f}"
