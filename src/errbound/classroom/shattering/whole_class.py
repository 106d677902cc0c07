"""The capacity of a class on any points, from what theory knows of it."""

import math
from dataclasses import replace
from typing import Any

from errbound.classes import HypothesisClass, Network
from errbound.classes.boolean import MOST_CUBE_BITS, BooleanClass
from errbound.classroom.shattering.results import Capacity, NetworkBound
from errbound.support.arguments import checked_count

_MOST_GROWTH_BITS = 13_000


def of_class(built: HypothesisClass, n_rows: int | None) -> Capacity:
    result = Capacity(
        description=built.description,
        vc_lower=built.vc_lower,
        vc_upper=built.vc_upper,
        break_point=built.break_point,
        **_size(built),
        _class=built,
    )
    if n_rows is None:
        return result
    n = checked_count(n_rows, "n_rows")
    log2_growth = min(float(n), built.log_growth(n) / math.log(2))
    if log2_growth > _MOST_GROWTH_BITS:
        return replace(result, n_rows=n, log2_growth=log2_growth, growth_exact=False)
    growth = built.growth(n)
    return replace(
        result, n_rows=n, growth=growth.count, growth_exact=growth.exact, log2_growth=math.log2(growth.count)
    )


def _size(built: HypothesisClass) -> dict[str, Any]:
    """Count a finite class's members. On a cube, those are as many as its labellings of the whole cube."""
    if built.log_size is None:
        return {}
    log2_size = built.log_size / math.log(2)
    if not isinstance(built, BooleanClass) or log2_size > _MOST_GROWTH_BITS:
        return {"log2_size": log2_size, "size_exact": False}
    growth = built.growth(2**built.dim) if built.dim <= MOST_CUBE_BITS else None
    if growth is None or (not growth.exact and math.log2(growth.count) > log2_size):
        return {"log2_size": log2_size, "size_exact": False}
    return {"size": growth.count, "size_exact": growth.exact, "log2_size": math.log2(growth.count)}


def of_network(network: Network, n_rows: int | None) -> Capacity:
    is_threshold = network.activation == "threshold"
    bounds = (
        (f"{network.bits} bits a parameter, any activation", network.n_bits, True),
        ("threshold units, product of Cover's counts", network.threshold_vc_upper(), is_threshold),
        ("threshold units, Baum and Haussler", network.baum_haussler_vc_upper(), is_threshold),
    )
    listed = tuple(NetworkBound(name=name, vc_upper=upper, applies=applies) for name, upper, applies in bounds if upper)
    return replace(of_class(network, n_rows), bounds=listed)
