"""A column of true labels: which marks mean no label, and which spellings are one label. Works from counts alone."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from errbound.errors import InputError
from errbound.support.arrays import Numbers
from errbound.support.text import listed, quoted
from errbound.tables.numbers import MISSING_MARKS, SHEET_ERRORS, as_numbers
from errbound.tables.options import NaMeaning
from errbound.tables.word_keys import FLAGS, Spelling, word_key
from errbound.tables.words import without_padding

_MARKS = (*MISSING_MARKS, *SHEET_ERRORS, "nat")
# Stata's and SAS's kinds of missing value, and spreadsheets' errors in any language.
_MARK_FORM = r"^(\.[a-z_]|#[^\s\d#][^\s#]+[!?]|#n[/.]?[vdb]|#getting_data|err:\d{3})$"
# These name a class too often to be refused, as in none, mild and severe.
_ALSO_WORDS = ("none", "-", "nat")
_MOST_MERGES_NAMED = 20
_JOINERS = re.compile(r"[\s_]|(?<=[^\W\d])(?:-(?=[^\W\d])|\.$)")
_LETTERS_IN_A_CODE = 3


class Doubt(NamedTuple):
    """The `question` that settles how some words are read, and what each stands for `otherwise`."""

    question: str
    otherwise: Mapping[str, str | None]


def label_numbers(words: Iterable[str]) -> Numbers:
    """Each word as a number, with either decimal mark, or NaN."""
    words = list(words)
    if not any(map(re.compile(r"\d").search, words)):
        return np.full(len(words), np.nan)
    if all(word.isascii() and word.isdigit() for word in words):
        return np.array([float(word) for word in words])
    cells = pl.Series(words, dtype=pl.String)
    return np.fmin(as_numbers(cells, "."), as_numbers(cells, ","))


def is_mark(word: str) -> bool:
    """Whether some program or person writes this for "no value"."""
    return (key := word_key(word, "merge")) in _MARKS or re.match(_MARK_FORM, key) is not None


def are_marks(words: pl.Series) -> pl.Series:
    """Which of these words, all in lower case, are marks for "no value"."""
    return words.is_in(_MARKS) | words.str.contains(_MARK_FORM)


def sure_marks(words: Iterable[str]) -> list[str]:
    """The marks that are too seldom meant as words to be taken for words unasked."""
    return sorted(word for word in words if is_mark(word) and word_key(word, "merge") not in _ALSO_WORDS)


def missing_label_marks(column: str, words: Iterable[str], spelling: Spelling, na: NaMeaning | None) -> tuple[str, ...]:
    """The keys that mean no label. Among numbers `NA` does. Among words it may be North America, so the user must say.

    This settles which rows count, so it cannot wait for a split. It must not turn on one judging row, either.
    So it takes all the labels being numbers: a single row can at most bring a refusal.
    """
    words = list(words)
    marks = sorted(filter(is_mark, words))
    if not marks or na == "class":
        return ()
    is_number = ~np.isnan(label_numbers(word for word in words if word not in marks))
    if na == "missing" or (is_number.any() and is_number.all()):
        return tuple(sorted({word_key(mark, spelling) for mark in marks}))
    if doubtful := (marks if is_number.any() else sure_marks(marks)):
        raise doubtful_marks_error(column, doubtful)
    return ()


def doubtful_marks_error(column: str, marks: Iterable[str]) -> InputError:
    return InputError(
        f"In column {quoted(column)}, {listed(marks)} could mean that a row has no label, or be a class. Say which: "
        "--na missing leaves those rows out, and --na class keeps them. In Python, na='missing' or na='class'."
    )


def marks_as_classes(labels: Iterable[str]) -> list[str]:
    """The labels that may yet mean no label. Beside a plus, a minus plainly does not."""
    labels = list(labels)
    return [label for label in labels if is_mark(label) and not (label == "-" and "+" in labels)]


def refuse_marked_names(column: str, words: pl.Series, noun: str, na: NaMeaning | None) -> None:
    """Refuse marks as groups or IDs. Rows with no group would all be one draw, and one with no ID is untraceable."""
    found = words.filter(are_marks(words.str.to_lowercase())).unique().sort()
    # Nat is a name, and only dates are marked NaT.
    if na != "class" and (marks := [mark for mark in found if mark.lower() != "nat"]):
        raise InputError(
            f"Column {quoted(column)} holds {listed(marks)}, which may mean that a row has no {noun}. Give each row "
            f"one. If that is a real {noun}, say so with --na class."
        )


def spelling_warnings(column: str, by_label: Sequence[Mapping[str, int]], spelling: Spelling | None) -> list[str]:
    """Warn of spellings that were merged, and refuse two ways to write one flag.

    With no `spelling` chosen, variants are merged, unless two of them are both common.
    """
    name, warnings = quoted(column), []
    for variants in by_label:
        if len(variants) > 1:
            if spelling is None and _has_rival_spellings(variants):
                raise InputError(
                    f"The labels {listed(variants)} in column {name} are all common. "
                    "Use --spelling merge if they are one class, or --spelling keep if they are not."
                )
            warnings.append(f"The labels {listed(variants)} were taken as one. --spelling keep holds them apart.")
    del warnings[_MOST_MERGES_NAMED:]
    labels = [next(iter(variants)) for variants in by_label]
    same_flag = _same_flag([label for label, variants in zip(labels, by_label, strict=True) if any(variants.values())])
    if same_flag and spelling != "keep":
        raise InputError(
            f"Column {name} holds both {' and '.join(map(quoted, same_flag[:2]))}. If they are one class, write them "
            "one way. If they are not, use --spelling keep."
        )
    return warnings


def class_doubts(column: str, usual: Mapping[str, str], spelling: Spelling | None, na: NaMeaning | None) -> list[Doubt]:
    """Classes that may be one, or no class at all. `usual` has the label that each word was taken for."""
    labels, doubts = list(dict.fromkeys(usual.values())), []
    if na is None and (marks := marks_as_classes(labels)):
        blanks = {word: None for word, label in usual.items() if label in marks}
        doubts.append(Doubt(str(doubtful_marks_error(column, marks)), blanks))
    twins = _alike(labels, lambda label: _JOINERS.sub("", word_key(label, "merge"))) if spelling != "keep" else []
    question = (
        f"In column {quoted(column)}, the labels {listed(twins[0] if twins else ())} may be one class. If so, write "
        "them one way. If they are different classes, say so with --spelling keep."
    )
    # A requirement may name either twin, so each in turn stands for both.
    for end in (0, -1) if twins else ():
        merged = {label: each[end] for each in twins for label in each}
        doubts.append(Doubt(question, {word: merged[label] for word, label in usual.items() if label in merged}))
    return doubts


def case_doubts(noun: Literal["label", "subgroup"], usual: Mapping[str, str], spelling: Spelling | None) -> list[Doubt]:
    """Words that were taken for their `usual` ones though their case differs, as that of CO and Co does."""

    def seen(word: str) -> str:
        return "".join(filter(str.isalpha, unicodedata.normalize("NFKC", word)))

    folded = [
        word
        for word, own in usual.items()
        if spelling is None and seen(word) != seen(own) and seen(word).casefold() == seen(own).casefold()
        # Case tells codes apart, but not the names of places or teams.
        if noun != "subgroup" or len(seen(word)) <= _LETTERS_IN_A_CODE
    ]
    if not folded:
        return []
    question = (
        f"{quoted(folded[0])} and {quoted(usual[folded[0]])} may be one {noun} or two, and that changes the result. "
        "Use --spelling merge if case does not matter, or --spelling keep if it does."
    )
    return [Doubt(question, {word: f"{word} ({place})" for place, word in enumerate(folded)})]


def refuse_padded_groups(column: str, keys: pl.Series, spelling: Spelling | None) -> None:
    """Refuse groups such as 007 and 7: two spellings of one patient would pass for two independent draws."""
    distinct = keys.unique().sort()
    bare = without_padding(distinct)
    if spelling != "keep" and len(shared := bare.filter(bare.is_duplicated())):
        raise InputError(
            f"In column {quoted(column)}, {' and '.join(map(quoted, distinct.filter(bare == shared[0])[:2]))} may be "
            "one group. If so, write them one way. If zeros do tell groups apart, say so with --spelling keep."
        )


def _alike(labels: Iterable[str], key: Callable[[str], str]) -> list[list[str]]:
    """The sets of labels that share a key."""
    by_key = defaultdict(list)
    for label in labels:
        by_key[key(label)].append(label)
    return [each for each in by_key.values() if len(each) > 1]


def _same_flag(labels: Sequence[str]) -> list[str]:
    """Two ways to write one flag, such as True and 1. Among the answers to a quiz, those may well differ."""
    flags = {word_key(label, "merge"): label for label in labels if word_key(label, "merge") in FLAGS}
    are_most = 2 * len(flags) > len({word_key(label, "merge") for label in labels})
    return [flags[key] for keys in _alike(flags, FLAGS.__getitem__) for key in keys] if are_most else []


def _has_rival_spellings(variants: Mapping[str, int]) -> bool:
    """Whether two spellings that a reader could tell apart are both too common to be slips."""
    counts: Counter[str] = Counter()
    for word, count in variants.items():
        counts[" ".join(unicodedata.normalize("NFC", word).split())] += count
    usual, runner_up, *_ = [*sorted(counts.values(), reverse=True), 0]
    return runner_up >= max(3, usual / 10)
