"""What --increasing, --decreasing and --order mean for this table, or why they can mean nothing."""

import numpy as np
import polars as pl

from errbound.engine.true_labels import TrueLabels
from errbound.errors import InputError
from errbound.fitting.job import FitRoles, refuse_unless_features
from errbound.fitting.proposal_rows import ParsedSample
from errbound.fitting.target import Target
from errbound.models.monotone import Directions
from errbound.storage.provenance import Settings
from errbound.support.text import listed, quoted
from errbound.tables.orders import declared_orders
from errbound.tables.schema import Orders, Schema
from errbound.tables.stream import Stream

# A correlation contradicts a direction if it is this strong, and this many standard deviations from none.
_LEAST_AGAINST, _DEVIATIONS_AGAINST = 0.05, 3.5


def monotone_label(settings: Settings, target: Target, features: list[str], stream: Stream) -> str | None:
    """The class that they are about, or None if neither was asked for."""
    refuse_unless_features(settings.increasing, features, "--increasing", stream)
    refuse_unless_features(settings.decreasing, features, "--decreasing", stream)
    if not (settings.increasing or settings.decreasing) or target.is_numeric:
        return None
    if len(target.labels.classes) != 2:
        raise InputError(
            f"--increasing and --decreasing are for two classes, and the labels are {listed(target.labels.classes)}. "
            "Relabel the rows as one class and the rest."
        )
    return _positive(settings, target.labels)


def orders_for(settings: Settings, roles: FitRoles, stream: Stream) -> Orders:
    """An order that was asked for overrides one that is declared, and so does a type."""
    declared = declared_orders(stream.schema, stream.column_names)
    return {
        **dict.fromkeys((*settings.increasing, *settings.decreasing), ()),
        **{name: levels for name, levels in declared.items() if name not in stream.reading.types},
        **roles.orders,
    }


def directions_for(settings: Settings, schema: Schema) -> Directions:
    columns = {column.name: column for column in schema.features}
    signs = dict.fromkeys(settings.increasing, 1) | dict.fromkeys(settings.decreasing, -1)
    for column in map(columns.__getitem__, signs):
        if column.categories and not column.is_ordered:
            raise InputError(
                f"Column {quoted(column.name)} holds categories such as {listed(column.categories, 3)}, which have no "
                f"order to rise or fall along. Give one, as in --order {quoted(f'{column.name}=low,mid,high')}."
            )
    if not signs or len(schema.labels) < 2:
        return signs if schema.is_numeric else {}
    labels = TrueLabels(schema.target.name, dict.fromkeys(schema.labels, 1), schema.spelling, "class")
    side = 1 if _positive(settings, labels) == schema.labels[1] else -1
    return {name: sign * side for name, sign in signs.items()}


def _positive(settings: Settings, labels: TrueLabels) -> str:
    named = settings.asked.positive
    if (positive := labels.usual_positive if named is None else labels.find(named)) is None:
        raise InputError(
            f"--increasing and --decreasing are about the positive class. Say which of {listed(labels.classes)} that "
            "is, with --positive."
        )
    return positive


def contradictions(settings: Settings, sample: ParsedSample, label: str | None) -> tuple[str, ...]:
    """Name each direction that the proposal rows clearly go against, by the correlation of ranks with the label."""
    found = []
    for name, sign in directions_for(settings, sample.schema).items():
        is_on_scale = ~sample.rows.is_off_scale(name)
        ranks = pl.Series(sample.rows.values[name][is_on_scale]).rank().to_numpy()
        labels = sample.labels[is_on_scale]
        if len(np.unique(ranks)) < 2 or len(np.unique(labels)) < 2:
            continue
        against = -sign * float(np.corrcoef(ranks, labels)[0, 1])
        if against > max(_LEAST_AGAINST, _DEVIATIONS_AGAINST / len(np.unique(sample.draws[is_on_scale])) ** 0.5):
            flag, way, other = (
                ("--increasing", "less", "--decreasing")
                if name in settings.increasing
                else ("--decreasing", "more", "--increasing")
            )
            effect = (
                f"{quoted(sample.schema.target.name)} is {way}" if label is None else f"{quoted(label)} is {way} common"
            )
            found.append(
                f"The rows go against {flag} {quoted(name)}: where it is higher, {effect}. "
                f"{'Give' if label is None else 'Check --positive, give'} {other} if that was meant, or take any codes "
                "off its scale with --special."
            )
    return tuple(found)
