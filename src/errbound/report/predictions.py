"""Predictions as a table, written a batch at a time: as delimited text, or as Parquet."""

import csv
import gzip
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from errbound.errors import InputError
from errbound.models.intervals import OUTPUTS
from errbound.predicting.explanations import reasons_of, scores_of
from errbound.predicting.labelling import Labelled
from errbound.readers.apostrophes import kept_names
from errbound.report.spreadsheet import csv_header, csv_lines
from errbound.storage.fitted_model import FittedModel
from errbound.support.files import atomic_writer
from errbound.support.outputs import Output
from errbound.support.text import listed, quoted
from errbound.tables.parquet import PARQUET_MAGIC

PARQUET_SUFFIXES = (".parquet", ".pq")
TABLE_ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", *PARQUET_SUFFIXES)
_LONGEST_HEADER = 1 << 17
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

    fitted: FittedModel
    kept: Sequence[str]
    has_scores: bool
    n_reasons: int
    as_csv: bool
    as_json: bool
    is_for_terminal: bool
    separator: str

    def __post_init__(self) -> None:
        if self.has_scores and self.fitted.regressor is not None:
            raise InputError("--scores is for classes. A predicted number comes with its interval. Leave it out.")
        if twice := [name for name in self.kept if name in self.names[len(self.kept) :]]:
            raise InputError(f"--keep {quoted(twice[0])} would give two columns that name. Rename it in the table.")

    @property
    def names(self) -> list[str]:
        reasons = [f"reason_{place + 1}" for place in range(self.n_reasons)]
        answers = ["prediction"] if self.fitted.regressor is None else self.fitted.regressor.outputs
        return [*self.kept, *answers, *(["score", "probability"] if self.has_scores else []), *reasons]

    @property
    def width(self) -> int:
        return 1 + _CELLS_FOR_SCORES * self.has_scores + _CELLS_FOR_REASONS * bool(self.n_reasons)

    def part(self, labelled: Labelled, kept: pl.DataFrame) -> Part:
        fitted, (rows, codes) = self.fitted, labelled
        labels = pl.Series([*fitted.labels, None], dtype=pl.Enum(fitted.labels))
        columns = [*kept.get_columns(), (labels if self.as_csv else self._typed_labels()).gather(codes)]
        lists: dict[str, list[Any]] = {"predictions": labels.gather(codes).to_list()} if self.as_json else {}
        if fitted.regressor is not None:
            found_by_name = dict(zip(OUTPUTS, fitted.regressor.intervals(rows), strict=True))
            own = {name: pl.Series(found_by_name[name], nan_to_null=True) for name in fitted.regressor.outputs}
            columns[-1:] = own.values()
            lists = {name.replace("ion", "ions"): cells.to_list() for name, cells in own.items() if self.as_json}
        if self.has_scores:
            scored, scores, chances = scores_of(fitted, rows, codes)
            columns += [pl.Series(scores, dtype=pl.Float64), pl.Series(chances, dtype=pl.Float64)]
            lists |= {"scored_labels": labels.gather(scored).to_list(), "scores": scores, "probabilities": chances}
        if self.n_reasons:
            lists["reasons"] = found = reasons_of(fitted, rows, codes, self.n_reasons)
            columns += (
                pl.Series([own[place] if place < len(own) else None for own in found], dtype=pl.String)
                for place in range(self.n_reasons)
            )
        frame = pl.DataFrame([cells.alias(name) for cells, name in zip(columns, self.names, strict=True)])
        lists = lists if self.as_json else {}
        if not self.as_csv:
            return Part(frame, b"", [], lists)
        return Part(frame.clear(), *csv_lines(frame, self.separator, is_for_terminal=self.is_for_terminal), lists)

    def _typed_labels(self) -> pl.Series:
        """In the type of the true labels, unless the label to abstain with has another. Null, for no label, is last."""
        answers = self.fitted.answers if self.fitted.regressor is None else []
        return pl.Series([*(answers if len(set(map(type, answers))) == 1 else self.fitted.labels), None])

    def write_csv(self, parts: Iterable[Part], write: Callable[[bytes], object]) -> list[str]:
        """Returns warnings. Nothing is written until the first batch has been labelled."""
        header, inert = csv_header(self.names, self.separator, is_for_terminal=self.is_for_terminal)
        for part in parts:
            write(header + part.lines)
            header, inert = b"", list(dict.fromkeys(inert + part.inert))[:8]
        return [f"{listed(inert)} is written after an apostrophe, or a spreadsheet would run it."] if inert else []

    def write_text_file(self, parts: Iterable[Part], path: str) -> list[str]:
        with atomic_writer(path) as stream:
            if not path.lower().endswith(".gz"):
                return self.write_csv(parts, stream.write)
            # With no name and no time of its own, the same rows give the same file.
            with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
                return self.write_csv(parts, packed.write)

    def output(self, present: Iterable[str]) -> Output:
        """Predictions are ours to replace if they hold no column that could be someone's own work.

        That leaves those that are kept now, and any others `present` in the new rows, but for features and labels.
        """
        schema = self.fitted.schema
        spare = {*present} - {column.name for column in (schema.target, *self.fitted.used_columns)} | {*self.kept}
        return Output(
            "a table of predictions",
            TABLE_ENDINGS,
            lambda file: (kept := kept_names(_names_in(file, self.separator))) is not None and spare.issuperset(kept),
        )


def separator_for(path: str | None) -> str:
    return "\t" if re.search(r"\.tsv(\.gz)?$", path or "", re.IGNORECASE) else ","


def _names_in(file: Path, separator: str) -> list[str]:
    with file.open("rb") as stream:
        start = stream.peek()
        if start.startswith(PARQUET_MAGIC):
            try:
                return list(pl.read_parquet_schema(stream))
            except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
                return []
        head = (gzip.GzipFile(fileobj=stream) if start.startswith(b"\x1f\x8b") else stream).read(_LONGEST_HEADER)
    return next(csv.reader(head.decode(errors="replace").splitlines(keepends=True), delimiter=separator), [])
