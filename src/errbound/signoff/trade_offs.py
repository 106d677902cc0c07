"""How two metrics move with a threshold or a band. These are estimates, for a plot."""

import numpy as np

from errbound.claims.metrics import METRICS, Requirement
from errbound.claims.questions import objective_quantity
from errbound.claims.records import TradeOff
from errbound.claims.request import Request
from errbound.engine.candidates import Step
from errbound.engine.paths import Shape, all_steps
from errbound.engine.walking import ScoreTally
from errbound.support.arrays import Positions

_POINTS_DRAWN = 150


def trade_off(
    request: Request, scores: ScoreTally, positive: str | None, shape: Shape, chosen: Step | None
) -> TradeOff:
    """Trace recall against false alarms or precision or, for a band, the least error at each coverage."""
    evidence = scores.at([Step(0, 0)])
    has_precision = request.asks_for(METRICS["precision"].loss) or request.asks_for(METRICS["f1"].loss)
    names = (
        ("coverage", "error") if request.abstain else ("recall", "precision") if has_precision else ("fpr", "recall")
    )
    steps = np.vstack([all_steps(scores.n_edges, shape), [chosen or (0, 0)]])
    curve, axes = scores.curve, []
    for metric in map(METRICS.__getitem__, names):
        rates = curve.values(objective_quantity(Requirement(metric, None), request, evidence, positive), steps)
        axes.append((1 - rates if metric.is_complement else rates).clip(0, 1))
    points = np.column_stack(axes)
    line = points[:-1][~np.isnan(points[:-1]).any(axis=1)]
    if request.abstain:
        line = line[np.lexsort((line[:, 1], -line[:, 0]))]
        line = line[line[:, 1] <= np.minimum.accumulate(line[:, 1])]
    way = np.append(0, np.abs(np.diff(line, axis=0)).sum(axis=1).cumsum())
    kept: Positions = np.unique(np.searchsorted(way, np.linspace(0, way[-1], _POINTS_DRAWN)))[: len(line)]
    has_point = chosen is not None and not np.isnan(points[-1]).any()
    return TradeOff(
        metrics=names,
        points=tuple(map(tuple, line[kept].tolist())),
        chosen=tuple(points[-1].tolist()) if has_point else None,
    )
