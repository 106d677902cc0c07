"""Format 3, which errbound writes: what a file holds, and the checks before anything in it is used.

It may gain optional fields, and other kinds of file. A version that does not know one refuses the file, and so never
overlooks a claim.
"""

import math
from collections import defaultdict
from dataclasses import is_dataclass, replace
from typing import Any

import msgspec
import numpy as np
from msgspec import UNSET, UnsetType
from msgspec.structs import asdict
from msgspec.structs import replace as amend

from errbound.claims.assumptions import Assumption, in_words
from errbound.claims.costs import MOST_COST
from errbound.claims.metrics import METRICS
from errbound.claims.records import Baseline, Confusion, Estimate, FitCertificate
from errbound.models.additive import LinearRule
from errbound.models.base import LeafModel
from errbound.models.calibration import Calibration
from errbound.models.code import Vocabulary
from errbound.models.condition import Condition
from errbound.models.decision import Decision
from errbound.models.families import Model
from errbound.models.typical import Typical
from errbound.storage.candidates import JudgedModel
from errbound.storage.fitted_model import Band, FittedModel, Period, Risk
from errbound.storage.predictor import Label
from errbound.storage.profile import ColumnProfile, Count
from errbound.storage.provenance import Asked, Data, Record, SavedCode, SavedWeights, Settings, Split, Walk
from errbound.support.text import quoted
from errbound.tables.frames import label_words
from errbound.tables.limits import MAX_CLASSES
from errbound.tables.schema import Schema
from errbound.tables.split import SPLIT_BY_POSITION
from errbound.tables.table import Reading
from errbound.tables.word_keys import word_key
from errbound.tables.words import are_flags

# The parts that hold counts, rates, costs and logarithms. No table gives one this large, and sums of it overflow.
_FIGURES = ("certificate", "candidates", "estimates", "risks", "periods", "confusion", "baseline", "data")
_LARGEST_FIGURE, _LARGEST_AMOUNT = 10**18, 1e200


class _ClassifierFile(Record, frozen=True, kw_only=True, tag="classifier", tag_field="kind"):
    """The keys of a classifier's file, in order. docs/model-file.md describes each."""

    version: str
    certificate: FitCertificate
    model: Model
    decision: Decision | None = None
    calibration: Calibration | None = None
    typical: Typical = Typical()
    monotone_label: str | None = None
    schema: Schema
    classes: tuple[Label, ...]
    undecided: Label | None = None
    named_columns: bool
    column_labels: tuple[str, ...] = ()
    profile: dict[str, ColumnProfile] = msgspec.field(default_factory=dict)
    reader: Reading
    data: Data
    settings: Settings
    split: Split
    prior: SavedWeights | SavedCode
    candidates: tuple[JudgedModel, ...]
    chosen: Count
    walk: Walk | None = None
    objective: str = "error"
    objective_label: str | None = None
    positive: str | None = None
    estimates: tuple[Estimate, ...] = ()
    risks: tuple[Risk, ...] = ()
    periods: tuple[Period, ...] = ()
    confusion: tuple[Confusion, ...]
    baseline: Baseline
    warnings: tuple[str, ...]
    # Only a migration gives any.
    notes: tuple[str, ...] | UnsetType = UNSET


class _RegressorFile(_ClassifierFile, frozen=True, kw_only=True, tag="regressor"):
    bands: tuple[Band, ...] = ()
    blind_width: float | None = None


def encode(model: FittedModel) -> dict[str, Any]:
    """Return the document to save. It has no note, and none of the values in a column that the model leaves alone."""
    used, settings, prior = model.model.columns, model.settings, model.prior
    directed = {*settings.increasing, *settings.decreasing}
    features = tuple(
        amend(each, merged={})
        if each.name in used | directed
        else amend(each, categories=(), merged={}, is_ordered=False, refuses_unreadable=False)
        for each in model.schema.features
    )
    if isinstance(prior, SavedCode):
        # A model's length depends only on how many such columns there are.
        kept = (each if each.column in used else Vocabulary(each.column) for each in prior.vocabularies)
        prior = amend(prior, vocabularies=tuple(kept))
    schema, reader = amend(model.schema, features=features), amend(model.reader, warnings=())
    kind = _RegressorFile if schema.is_numeric else _ClassifierFile
    parts = {key: getattr(model, key) for key in kind.__struct_fields__}
    parts |= {"schema": schema, "prior": prior, "reader": reader, "notes": UNSET}
    parts["certificate"] = replace(model.certificate, assumes=model.assumptions)
    return {"format": 3, **msgspec.to_builtins(kind(**parts), str_keys=True)}


def decode(document: dict[str, Any]) -> FittedModel:
    """Make a model of a document. Raises ValueError or ValidationError unless it is whole, and can run."""
    content = {key: document[key] for key in document.keys() - {"format", "checksum"}}
    file = msgspec.convert(content, _RegressorFile if content.get("kind") == "regressor" else _ClassifierFile)
    for key in content.keys() - {"kind"}:
        refuse_unknown_fields(content[key], getattr(file, key))
    assumptions = msgspec.convert(file.certificate.assumes, tuple[Assumption, ...])
    fitted = FittedModel(**asdict(amend(file, notes=file.notes or ())), assumptions=assumptions)
    schema, is_numeric = fitted.schema, isinstance(file, _RegressorFile)
    refuse_huge_figures([content.get(key) for key in _FIGURES], _LARGEST_AMOUNT if is_numeric else _LARGEST_FIGURE)
    if {schema.is_numeric, fitted.regressor is not None, fitted.settings.asked.numbers is not None} != {is_numeric}:
        raise ValueError("its parts do not agree on whether it predicts a number")
    if is_numeric and (
        fitted.decision
        or fitted.calibration
        or not fitted.walk
        or any(len(each.truths) != 3 or each.n_rows < 1 for each in fitted.bands)
    ):
        raise ValueError("it lacks a part of a regressor, or has one of a classifier")
    columns = (*schema.features, schema.target)
    if len({column.name for column in columns}) != len(columns):
        raise ValueError("two columns share a name")
    for column in columns:
        if len({word_key(category, schema.spelling) for category in column.categories}) != len(column.categories):
            raise ValueError(f"column {quoted(column.name)} lists a category twice")
        if column.is_flag and column.categories and not are_flags(column.categories):
            raise ValueError(f"column {quoted(column.name)} is no flag")
        if column.specials and (column.kind != "number" or list(column.specials) != sorted(set(column.specials))):
            raise ValueError(f"column {quoted(column.name)} cannot have those special values")
        if column.categories and column.kind != "category":
            raise ValueError(f"column {quoted(column.name)} lists categories, but holds {column.kind}s")
    has_labels = 0 < len(schema.labels) <= MAX_CLASSES and bool(fitted.classes)
    if has_labels == is_numeric or fitted.chosen >= len(fitted.candidates):
        raise ValueError("it lists no labels or too many, or not its own model among the candidates")
    if any(not each.n_missing <= fitted.certificate.n_rows > 0 for each in fitted.profile.values()):
        raise ValueError("a column has more missing cells than there were rows")
    names = [column.name for column in schema.features]
    if fitted.column_labels and [f"x{label}" for label in fitted.column_labels] != names:
        raise ValueError("its columns are not named for their numbers")
    has_none = not fitted.profile and fitted.split.hash == SPLIT_BY_POSITION
    if not (has_none or fitted.profile.keys() == set(names)) or not all(
        fitted.profile[column.name].fits(column) for column in schema.features if fitted.profile
    ):
        raise ValueError("its profile is not of its columns")
    for column in schema.features:
        if column.kind != "number" and fitted.profile:
            refuse_huge_figures(fitted.profile[column.name].edges)
    if any(min(each.size, each.n_groups) < 1 for each in fitted.certificate.groups or ()):
        raise ValueError("it counts groups that have no rows")
    if not all(0 <= price.cost <= MOST_COST for price in fitted.settings.asked.costs):
        raise ValueError("it has a cost that is out of range")
    if (run := fitted.certificate.run) is not None and not (run.number >= 1 and 0 < run.weight <= 1):
        raise ValueError("its run has no number or no weight")
    if (time := fitted.split.time) is not None:
        if time.column.name in {*(column.name for column in columns), fitted.data.group, fitted.data.by}:
            raise ValueError("its column of times has another part too")
        for moment in (time.judged_from, time.last):
            Condition(time.column.name, "<=", moment).check({time.column.name: time.column})
    if fitted.certificate.verdict not in (None, "pass"):
        raise ValueError("its model did not meet its requirements, and errbound saves no such model")
    named = [claim.metric for claim in fitted.certificate.claims] + [each.metric for each in fitted.estimates]
    asked = fitted.settings.asked
    named += [each.metric for each in (*asked.require, asked.objective) if each is not None]
    if not {fitted.objective, *named} <= METRICS.keys():
        raise ValueError("it names a metric that this version does not know")
    if not all(0 < (each.limit or 0) <= (_LARGEST_AMOUNT if is_numeric else MOST_COST) for each in asked.require) or (
        asked.objective and asked.objective.limit
    ):
        raise ValueError("it has a requirement with no limit, or an objective with one")
    if fitted.undecided is not None and fitted.undecided in fitted.classes:
        raise ValueError("it abstains with one of its classes")
    if fitted.calibration and (fitted.calibration.slope <= 0 or len(fitted.calibration.offsets) != len(schema.labels)):
        raise ValueError("its calibration is not of its labels")
    fitted.model.check(schema)
    parts = [fitted.model] if fitted.regressor is None else [*fitted.regressor.parts, fitted.regressor.spread]
    if any(isinstance(each, LinearRule) and not math.isfinite(_reach(each)) for each in parts):
        raise ValueError("its weights are too large to add up")
    fitted.typical.check(fitted.model, schema)
    for decision in filter(
        None, [fitted.decision, *(step.decision for step in (fitted.walk.steps if fitted.walk else ()))]
    ):
        decision.check(schema)
        if isinstance(fitted.model, LeafModel) and fitted.model.leaf_counts is None:
            raise ValueError("it has a decision, but no scores to make it from")
    if None in (classes := label_words(np.array(fitted.classes))):
        raise ValueError("one of its classes is empty")
    assumes = in_words(fitted.assumptions, classes, fitted.data.used)
    return replace(fitted, certificate=replace(fitted.certificate, assumes=assumes))


def refuse_huge_figures(saved: object, largest: float = _LARGEST_FIGURE) -> None:
    if isinstance(saved, dict | list | tuple):
        for each in saved.values() if isinstance(saved, dict) else saved:
            refuse_huge_figures(each, largest)
    elif isinstance(saved, int | float) and abs(saved) > (largest if isinstance(saved, float) else _LARGEST_FIGURE):
        raise ValueError("it holds a count or a rate that is impossibly large")


def _reach(rule: LinearRule) -> float:
    """The most that a total can be, where each column is at 1 or at a number that the rule names for it."""
    values = [term.value for term in rule.terms if term.value is not None]
    largest: defaultdict[str | None, float] = defaultdict(lambda: 1.0)
    for value in values:
        named = (abs(each or 0) for each in (value.if_missing, value.at_least, value.at_most))
        largest[value.column] = max(largest[value.column], *named)
    amounts = (term.weight * largest[term.value.column if term.value else None] for term in rule.terms)
    return sum(map(abs, (*rule.starts, *amounts)))


def refuse_unknown_fields(saved: Any, part: object) -> None:
    """Refuse unknown fields in dataclasses, which the public records are. msgspec does so only in its own structs."""
    if isinstance(part, tuple):
        for pair in zip(saved, part, strict=True):
            refuse_unknown_fields(*pair)
    elif isinstance(part, Settings | Asked):
        for key, each in saved.items():
            refuse_unknown_fields(each, getattr(part, key))
    elif is_dataclass(part):
        for key, each in saved.items():
            if key not in vars(part):
                raise ValueError(f"it has the unknown field {quoted(key)}")
            refuse_unknown_fields(each, getattr(part, key))
