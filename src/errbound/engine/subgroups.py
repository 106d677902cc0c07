"""Subgroups: which spellings are one, what the rows with none are called, and parting the rows in several ways.

Counts have one key, `by`, however many columns there are. With several it holds a row's words, or later the names of
all its subgroups, with a separator between.
"""

from collections.abc import Mapping, Sequence

import polars as pl

from errbound.engine.true_labels import respelled, totals, usual_spellings
from errbound.errors import InputError
from errbound.support.text import listed, quoted
from errbound.tables.word_keys import Spelling, word_key
from errbound.tables.words import as_words, spellings

NO_NAME = "(empty)"
_MOST_SUBGROUPS = 10_000
_SEPARATOR = "\x01"


def subgroup_cells(columns: Sequence[pl.Series]) -> pl.Series:
    """Make one key of each row's cells in the columns of subgroups."""
    if len(columns) == 1:
        return columns[0]
    words = [as_words(cells).str.replace_all(_SEPARATOR, "\ufffd").fill_null("") for cells in columns]
    return pl.select(by=pl.concat_str(words, separator=_SEPARATOR)).to_series()


def in_each_subgroup(counts: pl.DataFrame) -> pl.DataFrame:
    """Repeat each of these named counts for every subgroup that it is in."""
    if not counts["by"].str.contains(_SEPARATOR, literal=True).any():
        return counts
    names = counts["by"].str.split(_SEPARATOR)
    return pl.concat(counts.with_columns(names.list.get(place)) for place in range(len(names[0])))


def are_in(names: pl.Series, subgroup: str) -> pl.Series:
    return names.str.split(_SEPARATOR).list.contains(subgroup).fill_null(False)


def partitions_in(names: pl.Series) -> list[set[str]]:
    """List the subgroups of each way to part the rows."""
    return [set(own) for own in zip(*(each.split(_SEPARATOR) for each in names.unique()), strict=True)]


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
        if any(_SEPARATOR in word for word in words):
            raise InputError(f"Column {quoted(column)} holds a control character, so cannot name subgroups. Remove it.")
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


class Partitions:
    """Each of the ways `by` is a column, or the combinations of several. `counts` have the keys of `subgroup_cells`."""

    def __init__(self, by: Sequence[Sequence[str]], counts: pl.DataFrame, spelling: Spelling) -> None:
        self._by, self._names = by, list(dict.fromkeys(column for own in by for column in own))
        self.columns: dict[str, Subgroups] = {}
        for name, words in self._words(counts["by"]).items():
            refuse_no_subgroups(name, found := totals(counts.with_columns(by=words), "by"))
            self.columns[name] = Subgroups(name, found, spelling)
        if (n_cells := counts["by"].n_unique()) > _MOST_SUBGROUPS and any(len(own) > 1 for own in by):
            raise InputError(f"The columns of --by have {n_cells:,} combinations, over {_MOST_SUBGROUPS:,}. Use fewer.")

    def names(self, keys: pl.Series) -> pl.Series:
        """Name each key's subgroups. Where there are several ways, a name starts with its own, as in "sex=F"."""
        named = {name: self.columns[name].names(words) for name, words in self._words(keys).items()}
        ways = (
            pl.lit(f"{'+'.join(own)}=" * (len(self._by) > 1))
            + pl.concat_str([named[each] for each in own], separator=" + ")
            for own in self._by
        )
        return pl.select(pl.concat_str(ways, separator=_SEPARATOR).alias(keys.name)).to_series()

    def _words(self, keys: pl.Series) -> dict[str, pl.Series]:
        if len(self._names) == 1:
            return {self._names[0]: keys}
        words = keys.str.split(_SEPARATOR)
        return {name: words.list.get(place).replace("", None) for place, name in enumerate(self._names)}
