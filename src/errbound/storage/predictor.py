"""What labels new rows: a model, its decision, and how to read a table for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from errbound.errors import InputError
from errbound.models.base import LeafModel
from errbound.models.calibration import Calibration
from errbound.models.decision import Cut, Decision
from errbound.models.families import Model
from errbound.models.forms import Branches, Form, Totals
from errbound.models.interval_wording import IntervalWording
from errbound.models.intervals import IntervalModel
from errbound.models.typical import Typical
from errbound.models.wording import Wording
from errbound.storage.matching import match_columns
from errbound.storage.profile import ColumnProfile
from errbound.support.arrays import Codes, Numbers
from errbound.support.display import Displayed
from errbound.tables.column_names import match_names
from errbound.tables.frames import label_words
from errbound.tables.rows import Rows, parse_rows
from errbound.tables.schema import Column, Schema
from errbound.tables.stream import Stream
from errbound.tables.table import Reading, Table
from errbound.tables.word_keys import word_key

Label = str | int | float | bool
# A regressor's one label, which a row gets unless it has no prediction.
A_NUMBER = "a number"


@dataclass(frozen=True, repr=False)
class ModelSummary(Displayed):
    """A fitted model's family, its number of tests or non-zero weights, and the text that a person could apply."""

    family: str
    size: int
    text: str

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, kw_only=True)
class Predictor:
    """A model, with no guarantee attached. `classes` are all the labels as Python values.

    `undecided` is the value to abstain with, if Python gave one, and `abstain` the word that was asked for.
    `named_columns` is False if the input was a bare array. It is False too for a frame whose columns were numbered, and
    `column_labels` then holds those numbers as text. `other_columns` are those of its table that were no features.
    """

    model: Model
    decision: Decision | None = None
    calibration: Calibration | None = None
    typical: Typical = field(default_factory=Typical)
    monotone_label: str | None = None
    positive: str | None = None
    schema: Schema
    classes: tuple[Label, ...]
    undecided: Label | None = None
    named_columns: bool
    column_labels: tuple[str, ...] = ()
    profile: dict[str, ColumnProfile] = field(default_factory=dict)
    reader: Reading
    abstain: str | None = None
    other_columns: tuple[str, ...] = ()
    # Whether its scores must be kept whole, since the guarantee is about them too.
    claims_a_ranking: bool = False

    @property
    def labels(self) -> tuple[str, ...]:
        """What each predicted code stands for."""
        if self.schema.is_numeric:
            return (A_NUMBER,)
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
        word = self.abstain or (None if self.decision is None else self.decision.undecided)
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

    def label(self, rows: Rows) -> Codes:
        """The certified classifier's answer for each parsed row: a place among the `labels`, or `no_label`."""
        if self.decision is None:
            codes = self.model.predict(rows)
        else:
            codes = self.model.decide(rows, self.decision, len(self.schema.labels))
        return np.where(rows.are_unreadable(self.model.columns), self.no_label, codes) if rows.unreadable else codes

    @property
    def regressor(self) -> IntervalModel | None:
        return self.model if isinstance(self.model, IntervalModel) else None

    def leads(self, rows: Rows) -> Numbers:
        """Of two labels, the score for the `focus`: its total, its share of a leaf, or its lead in a large model."""
        scores = self.model.scores(rows, 2)
        own: Numbers = scores[:, self.focus]
        return own if isinstance(self.model, LeafModel) else own - scores[:, 1 - self.focus]

    def log_odds(self, rows: Rows) -> Numbers:
        """Calibrated log odds for each of the schema's labels. With no decision, the highest is the answer."""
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
        return {*(column.name for column in (*self.schema.features, self.schema.target)), *self.other_columns}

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
        if isinstance(form, Totals) and self.regressor is None:
            is_constant = not any(form.amounts)
            return Branches((), int(self.label(Rows({}, {}, 1))[0])) if is_constant else form.facing(self.focus)
        if isinstance(form, str) and self.decision is not None:
            return f"{form}\n{self.wording.decision(self.decision, 'score')}"
        return form

    @property
    def wording(self) -> Wording:
        if self.regressor is not None:
            return IntervalWording(self.schema, self.regressor, self.typical.stand_ins)
        return Wording(self.schema, self.labels, self.typical.stand_ins)

    @property
    def model_text(self) -> str:
        """Everything that a person needs to apply the model by hand."""
        return "\n".join(self.wording.lines(self.form))

    @property
    def summary(self) -> ModelSummary:
        return ModelSummary(self.model.family, self.model.size, self.model_text)
