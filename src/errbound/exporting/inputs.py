"""The columns that an export reads, and what it must know to read them as errbound does."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
from msgspec.structs import replace as amend

from errbound.models.base import BaseModel
from errbound.models.blend import Blend
from errbound.models.condition import Condition
from errbound.models.families import Model
from errbound.models.forms import Branches
from errbound.models.intervals import IntervalModel
from errbound.models.large import Ensemble
from errbound.storage.predictor import Predictor
from errbound.tables.rows import drops_zeros, feature_codes
from errbound.tables.schema import FEWEST_IN_CATEGORY, Column
from errbound.tables.word_keys import FLAGS, Spelling, without_zeros, word_key

# The first and last of each run of characters that folding leaves alone: ASCII, the small letters of Latin, Greek and
# Cyrillic, and then Hebrew, Arabic, some marks, kana, Han and Hangul. A word in lower case that has only these, with
# single spaces, is its own key. So a query or a formula can tell that it is none of the categories.
SETTLED = (
    *((0x20, 0x7E), (0xA3, 0xA3), (0xE0, 0xFF)),
    *((code, code) for code in range(0x101, 0x180) if word_key(chr(code), "merge") == chr(code)),
    *((0x3AC, 0x3AF), (0x3B1, 0x3C1), (0x3C3, 0x3CE), (0x430, 0x45F), (0x5D0, 0x5EA), (0x621, 0x64A)),
    *((0x2013, 0x2014), (0x2018, 0x2019), (0x20AC, 0x20AC), (0x3041, 0x3096), (0x30A1, 0x30FC)),
    *((0x4E00, 0x9FA5), (0xAC00, 0xD7A3)),
)
# Runs that hold every space but the usual one, which errbound drops from a word's ends even if it keeps spellings.
ODD_SPACES = (
    (9, 13),
    (0x7F, 0xA1),
    (0x167F, 0x1681),
    (0x1FFE, 0x2010),
    (0x2027, 0x2030),
    (0x205E, 0x2070),
    (0x2FFB, 0x3001),
)
# Programs lower this letter to a plain i, where errbound keeps its dot.
DOTTED_I = "\u0130"

_NUMERAL = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[+-][0-9]+)?")


@dataclass(frozen=True)
class Input:
    """A column, with just the categories that an export may name, each with its own spelling and then likely others.

    `has_comma` says that the model's table had decimal commas, so that errbound may read 1.234 as a thousand and more.
    """

    column: Column
    spellings: dict[str, list[str]]
    ignores_case: bool
    drops_zeros: bool
    has_comma: bool

    @property
    def numerals(self) -> list[str]:
        """The spellings that are numbers, which a program may hold as such, and write in its own way."""
        return [word for words in self.spellings.values() for word in words if _NUMERAL.fullmatch(word)]


def inputs_of(fitted: Predictor) -> dict[str, Input]:
    """Those that the printed model uses, by name. A test that was pruned from it needs no column."""
    form, spelling = fitted.form, fitted.schema.spelling
    tests = printed_tests(fitted)
    names = {test.column for test in tests} if isinstance(form, Branches) else fitted.model.columns
    inputs = {}
    for column in (each for each in fitted.used_columns if each.name in names):
        # An older file lists categories that were seen once. Unless a test names one, it fares as any other word.
        counts = fitted.profile[column.name].counts if column.name in fitted.profile else ()
        shown = {each for each, count in zip(column.categories, counts, strict=False) if count >= FEWEST_IN_CATEGORY}
        shown |= {each for test in tests if test.column == column.name for each in test.categories}
        spelled = {
            category: words
            for category, words in _known_spellings(column, spelling).items()
            if category in shown or column.is_ordered or column.is_flag
        }
        inputs[column.name] = Input(
            amend(column, categories=tuple(spelled)),
            spelled,
            ignores_case=spelling == "merge" or column.is_flag,
            drops_zeros=drops_zeros(column, spelling),
            has_comma=fitted.reader.decimal == ",",
        )
    return inputs


def members_of(model: Model) -> Sequence[BaseModel]:
    if isinstance(model, IntervalModel):
        return [*model.parts, model.spread]
    return model.members if isinstance(model, Blend) else [model]


def printed_tests(fitted: Predictor) -> list[Condition]:
    if isinstance(form := fitted.form, Branches):
        return form.tests
    return [
        test
        for each in members_of(fitted.model)
        for test in (each.inputs.tests if isinstance(each, Ensemble) else each.conditions())
    ]


def _known_spellings(column: Column, spelling: Spelling) -> dict[str, list[str]]:
    """The code that reads tables vouches for each."""
    if not column.categories:
        return {}
    words = [*column.categories, *(FLAGS if column.is_flag else ())]
    words += [without_zeros(word_key(word, spelling)) for word in words] + [word_key(word, spelling) for word in words]
    words += [change(word) for word in words if not word.isascii() for change in (str.lower, str.upper, str.title)]
    words = list(dict.fromkeys([*words, *(unicodedata.normalize("NFD", word) for word in words)]))
    found: dict[str, list[str]] = {category: [] for category in column.categories}
    for word, code in zip(words, feature_codes(pl.Series(words), column, spelling).tolist(), strict=True):
        if code >= 0:
            found[column.categories[code]].append(word)
    return found
