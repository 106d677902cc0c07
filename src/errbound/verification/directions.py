"""Checking --increasing and --decreasing from the model's structure, and so for every input."""

from collections.abc import Iterator

from errbound.models.additive import LinearRule, Scorecard
from errbound.models.base import LeafModel
from errbound.models.decision import Margin
from errbound.models.intervals import IntervalModel, NumberTree
from errbound.models.monotone import has_monotone_labels, has_monotone_scores
from errbound.storage.fitted_model import FittedModel
from errbound.support.text import listed, quoted
from errbound.verification.labels import class_keys, label_key
from errbound.verification.results import Finding


def check_directions(fitted: FittedModel) -> Iterator[Finding]:
    """A large family gives no finding."""
    model, settings = fitted.model, fitted.settings
    if isinstance(model, IntervalModel):
        if isinstance(rule := model.parts[-1], LinearRule | NumberTree):
            # Its one total is that of the first label, which the directions are against.
            against = dict.fromkeys(settings.increasing, -1) | dict.fromkeys(settings.decreasing, 1)
            own = {each.name: each for each in fitted.schema.features}
            passed = (
                isinstance(rule, LinearRule)
                and against.keys() <= own.keys()
                and has_monotone_scores(rule, against, own)
            )
            yield Finding(
                "directions", passed, f"the prediction moves only the way that was asked with {listed(against)}"
            )
        return
    if not isinstance(model, LeafModel | Scorecard | LinearRule):
        return
    columns, key = {each.name: each for each in fitted.schema.features}, label_key(fitted, fitted.monotone_label)
    side = 1 if key == label_key(fitted, fitted.schema.labels[-1]) else -1
    directions = dict.fromkeys(settings.increasing, side) | dict.fromkeys(settings.decreasing, -side)
    is_meant = (
        len(class_keys(fitted)) == 2
        and key in class_keys(fitted)
        and label_key(fitted, settings.asked.positive) in (None, key)
        and len(directions) == len(settings.increasing) + len(settings.decreasing)
        and all(name in columns and columns[name].is_ordered == bool(columns[name].categories) for name in directions)
        and not isinstance(fitted.decision, Margin)
    )
    passed = is_meant and (
        len(fitted.schema.labels) == 1
        or (
            has_monotone_scores(model, directions, columns)
            and (
                fitted.decision is not None
                or not isinstance(model, LeafModel)
                or has_monotone_labels(model, directions, columns)
            )
        )
    )
    about = f"{quoted(fitted.monotone_label or '')} moves only the way that was asked with {listed(directions)}"
    yield Finding("directions", passed, f"over every value that can be read, {about}")
