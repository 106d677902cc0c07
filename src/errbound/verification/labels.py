"""A saved model's labels and counts, keyed as the words of a table would be."""

import re

import polars as pl

from errbound.storage.fitted_model import FittedModel
from errbound.tables.word_keys import word_key
from errbound.tables.words import as_words


def class_keys(fitted: FittedModel) -> set[str]:
    """The saved classes as the table's labels would be keyed. Format 1 may list a mark for no label among them."""
    words = (as_words(pl.Series([label])).item() or "" for label in fitted.classes)
    return {word_key(word, fitted.schema.spelling) for word in words} - set(fitted.data.no_label)


def label_key(fitted: FittedModel, label: str | None) -> str | None:
    """As a user may type it, with 1.0 for 1."""
    return label and word_key(re.sub(r"^(-?[0-9]+)\.0+$", r"\1", label.strip()), fitted.schema.spelling)


def keyed_confusion(fitted: FittedModel) -> dict[tuple[str | None, str | None], int]:
    def key(label: str | None) -> str | None:
        return label and word_key(label, fitted.schema.spelling)

    return {(key(each.truth), key(each.prediction)): each.n_rows for each in fitted.confusion}
