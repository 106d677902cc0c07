"""What a user can say about how a file is written. Importing this module loads no data library."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, cast, get_args

from errbound.errors import InputError
from errbound.support.text import quoted

DecimalMark = Literal[".", ","]
DateOrder = Literal["day-first", "month-first"]
Kind = Literal["number", "category", "date", "duration"]
# Whether a mark such as NA, among labels or groups, means that there is none, or is a value like any other.
NaMeaning = Literal["missing", "class"]
# What the reader would otherwise ask about.
DOUBTS = ("line-breaks", "subtotals", "sheet-end")


def checked_na(na: object) -> NaMeaning | None:
    if na not in (None, *get_args(NaMeaning)):
        raise InputError(f"--na takes missing or class, got {na!r}.")
    return cast(NaMeaning | None, na)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Whatever is left at its default is detected.

    An option that a format has no use for is refused.
    `types` declares kinds of column, each as COL=KIND. `accept` names the `DOUBTS` that the user has looked into.
    """

    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    dates: DateOrder | None = None
    sheet: str | None = None
    header: bool | None = None
    title_lines: int | None = None
    units_rows: int | None = None
    footer_rows: int | None = None
    keep_index: bool = False
    accept: Sequence[str] | None = None
    types: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if unknown := [each for each in self.accept or () if each not in DOUBTS]:
            raise InputError(f"--accept takes {', '.join(DOUBTS[:-1])} or {DOUBTS[-1]}, got {quoted(unknown[0])}.")

    def accepts(self, doubt: str) -> bool:
        return doubt in (self.accept or ())

    def given(self, names: Iterable[str]) -> list[str]:
        """The flags of those fields that are not at their defaults."""
        changed = (name for name in names if getattr(self, name) != getattr(ReadOptions, name))
        return [
            "--no-header" if name == "header" and not self.header else f"--{name.replace('_', '-')}" for name in changed
        ]

    @property
    def decimal_mark(self) -> DecimalMark | None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes '.' or ',', got {self.decimal!r}.")
        return cast(DecimalMark | None, self.decimal)

    @property
    def kinds(self) -> dict[str, Kind]:
        kinds: dict[str, Kind] = {}
        for declaration in self.types or ():
            column, _, kind = declaration.rpartition("=")
            if not column or kind not in get_args(Kind):
                raise InputError(
                    f"--type takes COL=number, COL=category, COL=date or COL=duration, got {quoted(declaration)}."
                )
            if kinds.setdefault(column, cast(Kind, kind)) != kind:
                raise InputError(f"--type gives column {quoted(column)} two types. Keep one.")
        return kinds
