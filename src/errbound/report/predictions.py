"""Predictions as a table, written a batch at a time: as CSV, or as Parquet."""

import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from errbound.errors import InputError
from errbound.files import atomic_writer, open_to_write
from errbound.predicting.explanations import reasons_of, scores_of
from errbound.predicting.labelling import Labelled
from errbound.report.spreadsheet import csv_header, csv_lines
from errbound.storage.fitted_model import FittedModel
from errbound.text import listed, quoted

PARQUET_SUFFIXES = (".parquet", ".pq")
# About as many cells as a score takes while it is worked out, or a reason.
_CELLS_FOR_SCORES, _CELLS_FOR_REASONS = 20, 100


class Part(NamedTuple):
    """A batch as a frame or as lines of CSV, the texts in those that were made `inert`, and its lists for JSON."""

    frame: pl.DataFrame
    lines: bytes
    inert: list[str]
    lists: dict[str, list[Any]]


@dataclass(frozen=True, kw_only=True)
class PredictionTable:
    """What is asked of each row, and in which forms."""

    record: FittedModel
    kept: Sequence[str]
    has_scores: bool
    n_reasons: int
    as_csv: bool
    as_json: bool
    is_for_terminal: bool

    def __post_init__(self) -> None:
        if twice := [name for name in self.kept if name in self.names[len(self.kept) :]]:
            raise InputError(f"--keep {quoted(twice[0])} would give two columns that name. Rename it in the table.")

    @property
    def names(self) -> list[str]:
        reasons = [f"reason_{place + 1}" for place in range(self.n_reasons)]
        return [*self.kept, "prediction", *["score", "probability"] * self.has_scores, *reasons]

    @property
    def width(self) -> int:
        return 1 + _CELLS_FOR_SCORES * self.has_scores + _CELLS_FOR_REASONS * bool(self.n_reasons)

    def part(self, labelled: Labelled, kept: pl.DataFrame) -> Part:
        record, (rows, codes) = self.record, labelled
        labels = pl.Series([*record.labels, None], dtype=pl.Enum(record.labels))
        columns = [*kept.get_columns(), (labels if self.as_csv else self._typed_labels()).gather(codes)]
        lists: dict[str, list[Any]] = {"predictions": labels.gather(codes).to_list()} if self.as_json else {}
        if self.has_scores:
            scored, scores, chances = scores_of(record, rows, codes)
            columns += [pl.Series(scores, dtype=pl.Float64), pl.Series(chances, dtype=pl.Float64)]
            lists |= {"scored_labels": labels.gather(scored).to_list(), "scores": scores, "probabilities": chances}
        if self.n_reasons:
            lists["reasons"] = found = reasons_of(record, rows, codes, self.n_reasons)
            columns += (
                pl.Series([own[place] if place < len(own) else None for own in found], dtype=pl.String)
                for place in range(self.n_reasons)
            )
        frame = pl.DataFrame([cells.alias(name) for cells, name in zip(columns, self.names, strict=True)])
        lists = lists if self.as_json else {}
        if not self.as_csv:
            return Part(frame, b"", [], lists)
        return Part(frame.clear(), *csv_lines(frame, is_for_terminal=self.is_for_terminal), lists)

    def _typed_labels(self) -> pl.Series:
        """In the type of the true labels, unless the label to abstain with has another. Null, for no label, is last."""
        answers = self.record.answers
        return pl.Series([*(answers if len(set(map(type, answers))) == 1 else self.record.labels), None])

    def write_csv(self, parts: Iterable[Part], write: Callable[[bytes], object]) -> list[str]:
        """Returns warnings. Nothing is written until the first batch has been labelled."""
        header, inert = csv_header(self.names, is_for_terminal=self.is_for_terminal)
        for part in parts:
            write(header + part.lines)
            header, inert = b"", list(dict.fromkeys(inert + part.inert))[:8]
        return [f"{listed(inert)} is written after an apostrophe, or a spreadsheet would run it."] if inert else []


def write_parquet(parts: Iterable[Part], path: str) -> None:
    """Polars cannot add to a file, so the parts wait on disk, and are then streamed into one."""
    place = os.path.dirname(os.path.realpath(path))
    with (
        atomic_writer(path) as stream,
        tempfile.TemporaryDirectory(prefix=".errbound-", dir=place if os.access(place, os.W_OK) else None) as folder,
    ):
        waiting: list[str] = []
        for part in parts:
            waiting.append(os.path.join(folder, f"{len(waiting)}.parquet"))
            with open_to_write(waiting[-1], "x") as file:
                part.frame.write_parquet(file, compression="lz4", statistics=False)
        pl.scan_parquet(waiting, glob=False, hive_partitioning=False).sink_parquet(stream)
