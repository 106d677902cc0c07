"""A column of true labels: which marks mean no label, and which spellings are one label. Works from counts alone."""

import re
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from errbound.errors import InputError
from errbound.support.text import listed, quoted
from errbound.tables.labels import Doubt, class_doubts, missing_label_marks, spelling_warnings
from errbound.tables.options import NaMeaning
from errbound.tables.word_keys import FLAGS, Spelling, word_key
from errbound.tables.words import are_flags, spellings

# The share of rows whose class occurs once estimates the chance of a class that the rows lack. A few may be slips.
_FEWEST_ONE_OFFS, _SHARE_OF_ONE_OFFS = 5, 0.05
_POSITIVE_OF = {
    frozenset(pair): pair[0]
    for pair in (
        ("1", "0"),
        ("1", "-1"),
        ("true", "false"),
        ("yes", "no"),
        ("y", "n"),
        ("positive", "negative"),
        ("pos", "neg"),
    )
}
USUAL_PAIRS = frozenset(_POSITIVE_OF)
USUAL_POSITIVES = frozenset(_POSITIVE_OF.values())


def totals(tally: pl.DataFrame, part: str) -> dict[str, int]:
    """How many rows hold each word."""
    return {word: n for word, n in tally.group_by(part).agg(pl.col("n").sum()).iter_rows() if word is not None}


def usual_spellings(by_word: Sequence[Mapping[str, int]]) -> dict[str, str]:
    return {word: next(iter(variants)) for variants in by_word for word in variants}


def respelled(cells: pl.Series, usual: Mapping[str, str], words: Iterable[str]) -> pl.Series:
    """Each word's usual spelling, or null if it has none."""
    if all(usual.get(word) == word for word in words):
        return cells
    if not usual:
        return cells.clear(len(cells))
    return cells.replace_strict(dict(usual), default=None, return_dtype=pl.String)


class TrueLabels:
    """`classes` has the rows of each label, commonest first, under its usual spelling. `usual` maps each word to that.

    A row has no label if its cell is empty, or has one of the keys in `no_label`. The `declared` labels are classes
    even if no row has them.
    """

    def __init__(
        self,
        column: str,
        words: Mapping[str, int],
        spelling: Spelling | None,
        na: NaMeaning | None,
        declared: Iterable[str] = (),
    ) -> None:
        self.column, self.words, self._chosen = column, words, (spelling, na)
        self.spelling: Spelling = spelling or "merge"
        self.no_label = missing_label_marks(column, words, self.spelling, na)
        counts = {word: n for word, n in words.items() if word_key(word, self.spelling) not in self.no_label}
        self._by_label = spellings(counts, self.spelling)
        if not self._by_label:
            raise InputError(f"No row has a label: column {quoted(column)} is empty. Name the column of true labels.")
        present = {word_key(word, self.spelling) for word in counts} | set(self.no_label)
        self._by_label += [{label: 0} for label in declared if word_key(label, self.spelling) not in present]
        self.classes = {next(iter(variants)): sum(variants.values()) for variants in self._by_label}
        self.usual = usual_spellings(self._by_label)
        self.by_key = {word_key(label, self.spelling): label for label in self.classes}
        if self.spelling == "merge" and are_flags(list(self.classes)):
            by_meaning = {FLAGS[key]: label for key, label in self.by_key.items()}
            self.by_key |= {key: by_meaning[meaning] for key, meaning in FLAGS.items() if meaning in by_meaning}

    def spelling_warnings(self) -> list[str]:
        """What was merged. Where two spellings are both common, it asks instead."""
        return spelling_warnings(self.column, self._by_label, self._chosen[0])

    def doubts(self) -> list[Doubt]:
        """Classes that may be one, or may mean no label. No result may rest on how those were read."""
        return class_doubts(self.column, self.usual, *self._chosen)

    @property
    def usual_positive(self) -> str | None:
        by_folded = {label.casefold(): label for label in self.classes}
        positive = _POSITIVE_OF.get(frozenset(by_folded)) if len(self.classes) == 2 else None
        return positive and by_folded[positive]

    @property
    def are_open_ended(self) -> bool:
        """With one class, or many that occur once as free answers do, the rows are bound to lack some."""
        counts = list(self.classes.values())
        return len(counts) == 1 or counts.count(1) >= max(_FEWEST_ONE_OFFS, _SHARE_OF_ONE_OFFS * sum(counts))

    def _key(self, word: str) -> str:
        return word_key(re.sub(r"^(-?[0-9]+)\.0+$", r"\1", word.strip()), self.spelling)

    def has(self, word: str) -> bool:
        return self._key(word) in self.by_key

    def find(self, word: str) -> str:
        if (key := self._key(word)) not in self.by_key:
            raise InputError(
                f"No row has the true label {quoted(word)}: column {quoted(self.column)} holds "
                f"{listed(self.classes)}. Name one of those, or add rows of that class."
            )
        return self.by_key[key]

    def are_known(self, predicted: pl.Series) -> pl.Series:
        """Which predictions, in their usual spellings, are true labels."""
        return predicted.is_in(list(self.classes)).fill_null(False)

    def are_sure(self, predicted: pl.Series) -> pl.Series:
        """Which predictions may be held against a model. Among a fixed few classes, another word may be a slip."""
        return predicted.is_not_null() if self.are_open_ended else self.are_known(predicted)
