"""A fitted model, with everything that `fit` found. docs/model-file.md describes each field."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace as amend

from errbound.breaches.sketch import RowSketch
from errbound.claims.assumptions import Assumption
from errbound.claims.costs import Price
from errbound.claims.metrics import METRICS, Requirement
from errbound.claims.records import Baseline, Claim, Confusion, Estimate, FitCertificate, voided
from errbound.claims.verdicts import Fact
from errbound.errors import InputError
from errbound.models.base import LeafModel
from errbound.models.calibration import Calibration
from errbound.models.code import Vocabulary
from errbound.models.decision import Cut, Decision
from errbound.models.families import Model
from errbound.models.forms import Branches, Form, Totals
from errbound.models.typical import Typical
from errbound.models.wording import Wording
from errbound.storage.candidates import JudgedModel, frontier, standing
from errbound.storage.matching import match_columns
from errbound.storage.profile import ColumnProfile, Count
from errbound.support.arrays import Codes, Numbers
from errbound.tables.column_names import match_names
from errbound.tables.frames import label_words
from errbound.tables.rows import Rows, parse_rows
from errbound.tables.schema import Column, Schema
from errbound.tables.stream import Stream
from errbound.tables.table import Reading, Table
from errbound.tables.word_keys import word_key

# With more classes, no confusion matrix is kept.
MOST_CLASSES_IN_CONFUSION = 50
# A class is all but ignored if it has this many judging rows, at most this share of the commonest's, and less recall.
_FEWEST_IGNORED, _RARE_SHARE, _LEAST_RECALL = 5, 0.5, 0.35

Label = str | int | float | bool
# 64 bits, as text, because many readers of JSON round so large a number.
Word = Annotated[str, Meta(pattern="^[0-9a-f]{16}$")]


class Part(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A field that this version does not know could change what the file means, so it is refused."""


class Wanted(Part, frozen=True, kw_only=True):
    """A requirement or, with no `limit`, an objective."""

    metric: str
    label: str | None = None
    limit: float | None = None

    @classmethod
    def of(cls, requirement: Requirement) -> Self:
        return cls(metric=requirement.metric.name, label=requirement.label, limit=requirement.limit)

    @property
    def requirement(self) -> Requirement:
        return Requirement(METRICS[self.metric], self.limit, self.label)

    @property
    def text(self) -> str:
        """As a user would type it."""
        subject = self.metric if self.label is None else f"{self.metric}[{self.label}]"
        sign = ">=" if METRICS[self.metric].is_complement else "<="
        return subject if self.limit is None else f"{subject}{sign}{self.limit!r}"


class Asked(Part, frozen=True, kw_only=True):
    """What the user asked of the model. With none of it but `positive`, that is the least error."""

    require: tuple[Wanted, ...] = ()
    max_error: float | None = None
    positive: str | None = None
    costs: tuple[Price, ...] = ()
    abstain: str | None = None
    objective: Wanted | None = None

    @property
    def costs_by_mistake(self) -> dict[str | tuple[str, str], float] | None:
        """The costs as Python's argument has them."""
        return {
            each.truth if each.prediction is None else (each.truth, each.prediction): each.cost for each in self.costs
        } or None


class Settings(Part, frozen=True, kw_only=True):
    """The choices that shape the search, and so are needed to repeat it."""

    families: tuple[str, ...]
    holdout: bool
    max_size: int | None
    max_literals: int
    within: Annotated[float, Meta(ge=0)] | None = None
    increasing: tuple[str, ...] = ()
    decreasing: tuple[str, ...] = ()
    asked: Asked = Asked()
    assume: tuple[Fact, ...] = ()


class Data(Part, frozen=True, kw_only=True):
    """The table that was used. `no_label` holds the marks that, like an empty cell, mean that a row has no label.

    `rows_sum` recognises the labelled rows in any order, and `opening_sum` the first of them by the model's columns.
    The `sketches` recognise any large part of them: one by all the features, and one by the model's columns.
    """

    group: str | None
    by: str | None = None
    ignored: tuple[str, ...]
    used: tuple[str, ...] = ()
    no_label: tuple[str, ...]
    n_unlabelled: Count
    digest_algorithm: str
    digest: str
    rows_sum: Word | None = None
    opening_sum: Word | None = None
    sketches: tuple[RowSketch, RowSketch] | None = None


class TimeSplit(Part, frozen=True, kw_only=True):
    """The draws from `judged_from` on judged. That and the `last` time of any row are as the `column` parses them."""

    column: Column
    judged_from: float
    last: float


class Split(Part, frozen=True, kw_only=True):
    """`n_proposal` is t. It counts groups if there are groups. `seed` is the user's, and `derived_seed` the split's."""

    hash: str
    seed: Count
    derived_seed: Word | None = None
    n_proposal: Count
    time: TimeSplit | None = None

    @property
    def ordering_seed(self) -> int:
        return self.seed if self.derived_seed is None else int(self.derived_seed, 16)


class SavedWeights(Part, frozen=True, kw_only=True, tag="list", tag_field="kind"):
    """A weight for each candidate, in order."""

    weights: tuple[float, ...]


class SavedCode(Part, frozen=True, kw_only=True, tag="code", tag_field="kind"):
    """The code that gave every model a length, and the length of the saved one."""

    code: str
    vocabularies: tuple[Vocabulary, ...]
    bits: Count


class CountedRate(Part, frozen=True, kw_only=True):
    """How many judging draws had each loss, as (amount, size, draws) for a loss of amount / size.

    Where a claim rests on several such rates, each has its own upper `bound`.
    """

    tallies: tuple[tuple[Count, Annotated[int, Meta(gt=0)], Count], ...]
    bound: float | None = None


class WalkedStep(Part, frozen=True, kw_only=True):
    """A decision that passed, its share of the model's weight, and for each claim the rates that it rests on."""

    decision: Decision | None
    weight: float
    rates: tuple[tuple[CountedRate, ...], ...]


class Walk(Part, frozen=True, kw_only=True):
    """The unbroken run of steps that ends at the model's own decision. With no requirement, there is just that one.

    Where groups span subgroups, each bound `leaves_one_out`.
    """

    steps: Annotated[tuple[WalkedStep, ...], Meta(min_length=1)]
    leaves_one_out: bool


@dataclass(frozen=True, kw_only=True)
class Shortfall:
    """When nothing passes: the claims that these rows could probably support, and about how many rows it would take.

    `n_rows` is None if the closest model misses a limit even as observed.
    """

    within_reach: tuple[Claim, ...]
    n_rows: int | None


@dataclass(frozen=True, kw_only=True)
class Risk:
    """How many judging rows were in a `band` of the score, or a leaf, and how many of them were of the class `label`.

    The `rate`, from `lower` to `upper`, is an estimate, with a 95% interval for this band alone. No rows give None.
    """

    band: str
    label: str
    n_rows: int
    n_positive: int
    rate: float | None
    lower: float
    upper: float


@dataclass(frozen=True, kw_only=True)
class Period:
    """The rows from the time `first` to the time `last`. The model learned from those that were not judged.

    Of the decided rows, `n_positive` were of the positive class, `n_flagged` were predicted so, and `n_caught` both.
    """

    first: str
    last: str
    is_judged: bool
    n_rows: int
    n_undecided: int
    n_errors: int
    n_positive: int
    n_flagged: int
    n_caught: int


class FittedModel(Part, frozen=True, kw_only=True):
    """`classes` are all the labels as Python values, and `undecided` the value to abstain with, if Python gave one.

    `named_columns` is False if the input was a bare array. It is False too for a frame whose columns were numbered, and
    `column_labels` then holds those numbers as text.

    The `assumptions` are those of the certificate, by their ids.

    `warnings` quote no cell but a label. `notes` may, and so are only ever printed: no file, page or export has them.
    """

    version: str
    certificate: FitCertificate
    assumptions: tuple[Assumption, ...]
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
    profile: dict[str, ColumnProfile] = {}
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
    shortfall: Shortfall | None = None
    confusion: tuple[Confusion, ...]
    baseline: Baseline
    warnings: tuple[str, ...]
    notes: tuple[str, ...] = ()

    def voided(self, causes: Iterable[str] = ()) -> Self:
        """Return this model with no bound anywhere, if its certificate is void or there are `causes` to make it so."""
        if (certificate := voided(self.certificate, causes)).verdict != "void":
            return self
        bounds: dict[str, Any] = dict.fromkeys(("penalty", "error_upper", "objective_bound"))
        candidates = tuple(replace(each, verdict="void", **bounds) for each in self.candidates)
        return amend(
            self,
            certificate=replace(certificate, claims=()),
            candidates=candidates,
            walk=None,
            shortfall=None,
            risks=(),
        )

    @property
    def labels(self) -> tuple[str, ...]:
        """What each predicted code stands for."""
        undecided = None if self.decision is None else self.decision.undecided
        return self.schema.labels if undecided is None else (*self.schema.labels, undecided)

    @property
    def no_label(self) -> int:
        """The code of a row that has an unreadable cell. It is past the end of `labels`, so it cannot pass for one."""
        return len(self.labels)

    def places_among(self, classes: Any) -> list[int]:
        """Where each of the schema's labels is in an array of Python values."""
        places = {word_key(word, self.schema.spelling): place for place, word in enumerate(label_words(classes))}
        return [places[word_key(label, self.schema.spelling)] for label in self.schema.labels]

    @property
    def abstention(self) -> Label | None:
        """The value to abstain with. A word from the command line is a whole number if the classes are such."""
        word = self.settings.asked.abstain or (None if self.decision is None else self.decision.undecided)
        if self.undecided is not None or word is None:
            return self.undecided
        is_whole = word.removeprefix("-").isdecimal() and all(type(each) is int for each in self.classes)
        return int(word) if is_whole else word

    @property
    def answers(self) -> list[Any]:
        """The `labels` as Python values."""
        classes = np.array(self.classes)
        return [*classes[self.places_among(classes)].tolist(), self.abstention][: len(self.labels)]

    @property
    def used_columns(self) -> list[Column]:
        """Those that the model reads, in the schema's order."""
        needed = self.model.columns
        return [column for column in self.schema.features if column.name in needed]

    @property
    def has_request(self) -> bool:
        """Whether anything but the least error was asked for."""
        return self.walk is not None or self.shortfall is not None

    @property
    def claims_a_ranking(self) -> bool:
        """Whether the guarantee is about its scores, and not just its labels."""
        return any(claim.metric == "auc" for claim in self.certificate.claims)

    def standing(self, candidate: JudgedModel) -> tuple[bool, float]:
        return standing(candidate, self.objective)

    @property
    def frontier(self) -> tuple[JudgedModel, ...]:
        return tuple(self.candidates[place] for place in frontier(self.candidates, self.objective))

    @property
    def recalls(self) -> dict[str, tuple[int, int]]:
        """For each true label, how many of its decided judging rows got it, and how many there were."""
        undecided = self.settings.asked.abstain or ""
        cells = [cell for cell in self.confusion if cell.truth is not None and cell.prediction != undecided]
        found = dict.fromkeys((str(cell.truth) for cell in cells), (0, 0))
        for cell in cells:
            n_caught, n_rows = found[str(cell.truth)]
            found[str(cell.truth)] = n_caught + cell.n_rows * (cell.truth == cell.prediction), n_rows + cell.n_rows
        return found

    @property
    def ignored_class(self) -> tuple[str, int, int] | None:
        """A rare class that a model of least error mostly misses, with its figures among `recalls`."""
        recalls = {} if self.has_request else self.recalls
        most = max((n_rows for _, n_rows in recalls.values()), default=0)
        missed = [
            (label, n_caught, n_rows)
            for label, (n_caught, n_rows) in recalls.items()
            if _FEWEST_IGNORED <= n_rows <= _RARE_SHARE * most and n_caught < _LEAST_RECALL * n_rows
        ]
        return min(missed, key=lambda each: (each[0] != self.positive, each[1] / each[2]), default=None)

    def label(self, rows: Rows) -> Codes:
        """The certified classifier's answer for each parsed row: a place among the `labels`, or `no_label`."""
        if self.decision is None:
            codes = self.model.predict(rows)
        else:
            codes = self.model.decide(rows, self.decision, len(self.schema.labels))
        return np.where(rows.are_unreadable(self.model.columns), self.no_label, codes) if rows.unreadable else codes

    def leads(self, rows: Rows) -> Numbers:
        """Of two labels, the score for the `focus`: its total, its share of a leaf, or its lead in a large model."""
        scores = self.model.scores(rows, 2)
        own: Numbers = scores[:, self.focus]
        return own if isinstance(self.model, LeafModel) else own - scores[:, 1 - self.focus]

    def log_odds(self, rows: Rows) -> Numbers:
        """Calibrated, with a column for each of the schema's labels. With no decision, the highest is the answer."""
        if self.calibration is None:
            raise InputError(
                "This model was saved in format 1, which holds its labels but no scores or probabilities. Fit it again."
            )
        own = self.model.log_odds(rows, len(self.schema.labels))
        return self.calibration.log_odds(own, self.model.predict(rows) if self.decision is None else None)

    def parse(self, table: Table) -> Rows:
        """The columns that the model uses, read by the saved schema."""
        return parse_rows(table, self.schema, self.model.columns)

    def matched(self, stream: Stream, columns: Sequence[Column]) -> tuple[Stream, list[Column]]:
        """Those columns of any table, as this model reads them."""
        aliases = {each.name: label for each, label in zip(self.schema.features, self.column_labels, strict=False)}
        return match_columns(stream, self.schema, columns, self.reader, aliases, self.own_names)

    def present_in(self, stream: Stream, columns: Sequence[Column]) -> list[Column]:
        """Those of its columns that a table has, under their own names or ones that may stand for them."""
        names = stream.column_names
        present = {*names, *match_names([each.name for each in columns], names, self.own_names)}
        return [each for each in columns if each.name in present]

    @property
    def own_names(self) -> set[str]:
        """The columns of the model's own table. None stands in for another, as "Status" might for "status"."""
        time = [] if self.split.time is None else [self.split.time.column]
        named = (column.name for column in (*self.schema.features, self.schema.target, *time))
        return {*named, *self.data.ignored, *filter(None, [self.data.group, self.data.by])}

    @property
    def focus(self) -> int:
        """Of two labels, the one that totals, scores and risks are written for."""
        if isinstance(self.decision, Cut):
            return self.decision.positive
        keys = [word_key(label, self.schema.spelling) for label in (self.positive or "", *self.schema.labels)]
        return keys.index(keys[0], 1) - 1 if keys[0] in keys[1:] else len(self.schema.labels) - 1

    @property
    def printed_leaves(self) -> LeafModel | None:
        """A tree or a list with its decision's labels, less the tests that neither they nor a claim need."""
        if not isinstance(self.model, LeafModel):
            return None
        decided = self.model.decided(self.decision, len(self.schema.labels))
        return decided if self.decision is None or self.claims_a_ranking else decided.pruned()

    @property
    def form(self) -> Form:
        if (leaves := self.printed_leaves) is not None:
            return leaves.form(None, len(self.labels))
        form = self.model.form(self.decision, len(self.schema.labels))
        if isinstance(form, Totals):
            is_constant = not any(form.amounts)
            return Branches((), int(self.label(Rows({}, {}, 1))[0])) if is_constant else form.facing(self.focus)
        if isinstance(form, str) and self.decision is not None:
            return f"{form}\n{self.wording.decision(self.decision, 'score')}"
        return form

    @property
    def wording(self) -> Wording:
        return Wording(self.schema, self.labels, self.typical.stand_ins)

    @property
    def model_text(self) -> str:
        """Everything that a person needs to apply the model by hand."""
        return "\n".join(self.wording.lines(self.form))
