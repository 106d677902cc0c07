"""Knowing a run that has been made before, by a hash of all that it fixes before it judges."""

import hashlib
from typing import Any

import msgspec
import numpy as np

from errbound.fitting.dividing import gather
from errbound.fitting.proposing import Proposal
from errbound.models.families import Model
from errbound.models.intervals import IntervalModel
from errbound.studies.fingerprint import TableInHand
from errbound.tables.rows import parse_rows

_MOST_DRAWS_PREDICTED = 5000


def run_hash(proposal: Proposal) -> str:
    """Hash the claims, delta, the rows that judge, and the candidates with their paths and weights.

    A column goes by its cells, and not by its name. `--within` and `--assume` only pick or withhold, so have no say.
    """
    request, roles, index, schema = (
        proposal.request,
        proposal.roles,
        proposal.target.index,
        proposal.prior.proposal.schema,
    )
    used = {name for each in proposal.candidates for name in each.model.columns}
    cells = TableInHand(index.stream.select([*sorted(used), *roles.beside_features]), roles.target).column_hashes()

    def by_cells(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: cells.get(each) if key in ("column", "name") else by_cells(each) for key, each in part.items()}
        return list(map(by_cells, part)) if isinstance(part, list | tuple) else part

    def described(model: Model) -> Any:
        if model.family != "estimator":
            return model
        # On the rows that it learned from, one estimator may look just like another. No sealed label is read.
        sealed = np.setdiff1d(
            np.arange(min(index.n_draws, len(proposal.unjudged) + _MOST_DRAWS_PREDICTED)), proposal.unjudged
        )
        rows = parse_rows(gather(index, sealed, proposal.workers).table, schema)
        if isinstance(model, IntervalModel):
            return np.asarray(model.intervals(rows), np.float32).tobytes()
        answers = model.predict(rows) if request.wants_least_error else model.scores(rows, len(schema.labels))
        return np.asarray(answers, np.float32).tobytes()

    claims = [(each.metric.name, each.limit, each.label) for each in (*request.requirements, request.objective)]
    parts = (
        (sorted(claims[:-1], key=repr), claims[-1], request.delta, request.positive, request.costs, request.abstain),
        [cells.get(name or "") for name in (roles.target, roles.group, roles.by, roles.time)],
        (index.n_rows, hashlib.sha256(proposal.unjudged.astype("<u8").tobytes()).digest()),
        [each for each in schema.features if each.name in used],
        [(described(each.model), each.log_prior, each.plan) for each in proposal.candidates],
    )
    timeline = proposal.target.timeline
    cut: list[object] = (
        [timeline.judged_from] if timeline is not None and (timeline.is_given or timeline.is_panel) else []
    )
    cut += filter(None, [proposal.job.settings.asked.numbers])
    return hashlib.sha256(msgspec.json.encode(by_cells(msgspec.to_builtins([*parts, *cut])))).hexdigest()
