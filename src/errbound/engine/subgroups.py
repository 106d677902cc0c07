"""A column of subgroups: which spellings are one subgroup, and what the rows with none are called."""

from collections.abc import Mapping

import polars as pl

from errbound.engine.true_labels import respelled, usual_spellings
from errbound.errors import InputError
from errbound.support.text import listed, quoted
from errbound.tables.word_keys import Spelling, word_key
from errbound.tables.words import spellings

NO_NAME = "(empty)"
_MOST_SUBGROUPS = 10_000


def refuse_no_subgroups(column: str, words: Mapping[str, int]) -> None:
    """All the rows as one may pass where a subgroup would not."""
    if not words:
        raise InputError(f"Column {quoted(column)} is empty, so --by has no subgroups to make claims for. Fill it in.")


class Subgroups:
    """`words` has the rows of each word in the column."""

    def __init__(self, column: str, words: Mapping[str, int], spelling: Spelling) -> None:
        by_subgroup = spellings(words, spelling)
        if len(by_subgroup) > _MOST_SUBGROUPS:
            raise InputError(
                f"Column {quoted(column)} has {len(by_subgroup):,} different values, and --by takes up to "
                f"{_MOST_SUBGROUPS:,}. Cut it into bands first. For rows that belong together, use --group."
            )
        self._words, self.usual, self.no_name = words, usual_spellings(by_subgroup), NO_NAME
        keys = {word_key(word, spelling) for word in words}
        while self.no_name in keys:
            self.no_name = f"({self.no_name})"
        self.warnings = [
            f"Subgroups such as {listed(variants)} were taken as one. --spelling keep holds them apart."
            for variants in by_subgroup
            if len(variants) > 1
        ][:1]

    def names(self, words: pl.Series) -> pl.Series:
        return respelled(words, self.usual, self._words).fill_null(self.no_name)
