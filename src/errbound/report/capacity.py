"""The view of `capacity`."""

import math
from functools import partial
from typing import Any

from errbound.classes.points import shown
from errbound.classroom.shattering.given_points import MOST_LABELLINGS_SHOWN
from errbound.classroom.shattering.results import Capacity
from errbound.report.statements import with_confidence
from errbound.report.view import Lines, ReportTable, View
from errbound.support.text import counted, percent_up, printable, quoted
from errbound.theorems.catalogue import THEOREMS

MOST_POINTS_PLAYED = 10
_STOPPED = {"time_limit": "at the time limit", "interrupted": "at Ctrl-C"}


def _count(count: float) -> str:
    if count < 10**24:
        return f"{int(count):,}"
    return "infinite" if count == math.inf else f"about 2^{math.log2(count):,.1f}"


def _dimension(lower: float, upper: float) -> str:
    if lower == upper:
        return _count(lower) + ("" if lower == math.inf else ", exactly")
    if upper == math.inf:
        return f"at least {_count(lower)}, with no known upper bound"
    return f"from {_count(lower)} to {_count(upper)}, proved" if lower else f"at most {_count(upper)}, a bound"


def _bits(labels: tuple[int, ...]) -> str:
    return "".join(map(str, labels))


def _class_lines(result: Capacity) -> Lines:
    built, lines = result._class, []
    if built is None:
        return []
    lines.append(("VC dim", _dimension(built.vc_lower, built.vc_upper)))
    if result.log2_size is not None:
        size = f"2^{math.ceil(10 * result.log2_size) / 10:,.1f}" if result.size is None else _count(result.size)
        lines.append(
            ("Size", f"{size} different members, exactly" if result.size_exact else f"at most {size} members, a bound")
        )
    if built.break_point is not None:
        lines.append(("Break", f"no {_count(built.break_point)} points are shattered"))
    if result.n_rows is not None and result.log2_growth is not None:
        count = f"2^{math.ceil(result.log2_growth):,}" if result.growth is None else _count(result.growth)
        standing = "which some points reach" if result.growth_exact else "a bound"
        points = counted(result.n_rows, "point")
        lines.append(("Growth", f"at most {count} of the 2^{result.n_rows} labellings of any {points}, {standing}"))
    return lines


def _sample_lines(result: Capacity) -> Lines:
    if result.n_points is None or result.witness is None:
        return []
    verdict = "all of them: the points are shattered" if result.shattered else "so the points are not shattered"
    among = f"of the 2^{result.n_points} on {counted(result.n_points, 'point')}"
    if result.dichotomies is None:
        lines = [("Labellings", f"not all listed, {among}")]
    else:
        lines = [("Labellings", f"{result.dichotomies:,} {among}, {verdict}")]
    lines.append(("On these", f"VC dimension {_dimension(result.vc_lower, result.vc_upper)}"))
    if result.stopped:
        hope = "; with more time the range may narrow" * (result.vc_lower < result.vc_upper)
        lines.append(("", f"the search stopped {_STOPPED[result.stopped]}{hope}"))
    if result.witness and not result.shattered:
        if result._found is None and result._class is not None:
            names = "rows " + ", ".join(f"{int(place) + 1:,}" for place in result.witness)
        elif result._found is None:
            names = ", ".join(quoted(each) if isinstance(each, str) else str(each) for each in result.witness)
        else:
            names = shown(*(result._found.points[int(place)] for place in result.witness))
        lines.append(("Shattered", names))
    if result.impossible is not None:
        lines.append(("Impossible", f"{_bits(result.impossible.labels)}: {result.impossible.reason}"))
    return lines


def _rademacher_lines(result: Capacity) -> Lines:
    if (bound := result.rademacher_bound) is None:
        return []
    value = f"{result.rademacher:.4f} on these {counted(result.n_points or 0, 'point')}"
    if bound.n_draws is None:
        lines = [("Rademacher", f"{value}, exactly")]
    else:
        paid = f"with its sampling error, at most {math.ceil(1e4 * bound.upper) / 1e4:.4f}"
        cut_short = " when the time limit came" * (result.stopped is not None and result.witness is None)
        lines = [
            ("Rademacher", f"{value}, an estimate from {counted(bound.n_draws, 'random labelling')}{cut_short}; {paid}")
        ]
    if bound.gap < 1:
        claim = f"every model's true error <= its training error + {percent_up(bound.gap)}"
        lines.append(("Guarantee", f"{claim} {with_confidence(bound.delta)}"))
    else:
        lines.append(
            ("VACUOUS", "these points are too few for this class: true error may be 100% above training error")
        )
    lines.append(("By", THEOREMS[bound.theorem].name))
    if bound.class_gap is None or bound.class_theorem is None:
        return [*lines, ("Beside it", "no VC bound holds for this class")]
    gap = "is vacuous" if bound.class_gap >= 1 else f"gives + {percent_up(bound.class_gap)}"
    known = "size" if result.log2_size is not None else "growth function"
    other = f"from the class's {known} alone, {THEOREMS[bound.class_theorem].name} {gap}"
    return [*lines, ("Beside it", f"{other}. That is for comparison only: picking after looking voids the guarantee")]


def capacity_view(result: Capacity) -> View:
    lines = [("Class", printable(result.description)), *_class_lines(result), *_sample_lines(result)]
    source, bound = [("Read", result.source)] if result.source else [], result.rademacher_bound
    return View(
        facts=[*lines, *_rademacher_lines(result), *source],
        assumptions=bound.assumes if bound else (),
        tables=[] if bound else _tables(result),
        game=partial(_game, result) if is_playable(result) else None,
        warnings=result.warnings,
    )


def is_playable(result: Capacity) -> bool:
    built, found = result._class, result._found
    if result.n_points is None:
        return built is not None and built.dim in (1, 2) and not result.bounds
    return found is not None and len(found.points) <= MOST_POINTS_PLAYED and len(found.points[0]) <= 2


def _game(result: Capacity) -> dict[str, Any]:
    # Imported here, because it loads NumPy.
    from errbound.report.game import game_of

    return game_of(result)


def _tables(result: Capacity) -> list[ReportTable]:
    if result.bounds:
        rows = [
            [each.name, f"{each.vc_upper:,}", "" if each.applies else "needs --activation threshold"]
            for each in result.bounds
        ]
        return [ReportTable([["Bound", "VC dim <=", ""], *rows], "<><")]
    if result.labellings:
        rows = [[_bits(each.labels), printable(each.hypothesis)] for each in result.labellings[:MOST_LABELLINGS_SHOWN]]
        more = (result.dichotomies or 0) - len(rows)
        footer = f"and {more:,} more; --json lists up to 4,096" if more else ""
        return [ReportTable([["labels", "1 where"], *rows], "<<", footer=footer)]
    if (
        result._class is not None
        and result.n_rows is None
        and result.break_point is not None
        and result.break_point < 12
    ):
        sizes = sorted({*range(1, result.break_point + 2), 20, 100})
        growths = [(n, result._class.growth(n)) for n in sizes]
        rows = [
            [str(n), _count(each.count), "exact" if each.exact else "a bound", f"2^{n}" if n > 20 else f"{2**n:,}"]
            for n, each in growths
        ]
        return [ReportTable([["points", "growth", "", "all labellings"], *rows], ">><>")]
    return []
