"""Numbers and users' words as text. Bounds round outward, and words cannot act as terminal commands."""

from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from difflib import get_close_matches


def percent_up(rate: float, places: int | None = None) -> str:
    """Show an upper bound.

    >>> percent_up(0.111856), percent_up(0.000599001), percent_up(1.0)
    ('11.19%', '0.0600%', '100.00%')
    """
    return _percent(rate, ROUND_CEILING, places)


def percent_down(rate: float) -> str:
    """Show a lower bound."""
    return _percent(rate, ROUND_FLOOR)


def percent(rate: float) -> str:
    """Show an estimate, rounded to nearest."""
    return _percent(rate, ROUND_HALF_EVEN)


def _percent(rate: float, rounding: str, places: int | None = None) -> str:
    """Show a rate in per cent: by default to two decimals, or as many more as three significant digits take."""
    value = Decimal(repr(float(rate))).scaleb(2)
    places = places or (max(2, 2 - value.adjusted()) if value else 2)
    return f"{value.quantize(Decimal(1).scaleb(-places), rounding):f}%"


def confidence(delta: float) -> str:
    """Show 1 - delta exactly.

    >>> confidence(0.05), confidence(1e-4), confidence(1e-30)
    ('95%', '99.99%', '1 - 1e-30')
    """
    if delta < 1e-8:
        return f"1 - {delta!r}"
    return f"{Context(prec=40).subtract(1, Decimal(repr(delta))).scaleb(2).normalize():f}%"


def counted(count: int, noun: str) -> str:
    """A count with its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """Spell out control and invisible characters, line ends included."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def in_columns(rows: Sequence[Sequence[str]], alignments: Iterable[str]) -> list[str]:
    """Lines whose cells stand under each other in a terminal. Each alignment is "<" or ">"."""
    # Imported here, since every command loads this module and many print no table.
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    forms = list(zip(alignments, widths, strict=bool(rows)))
    return [
        "  ".join(
            format(cell, f"{side}{width + len(cell) - cell_len(cell) or ''}")
            for cell, (side, width) in zip(row, forms, strict=True)
        ).rstrip()
        for row in rows
    ]


# Matches what `quoted` gives.
QUOTED = r'"(?:[^"\\\n]|\\.)*"'


def quoted(text: str) -> str:
    """Put a user's word in quotes, so that two different words never look the same."""
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def listed(words: Iterable[str], most: int = 8) -> str:
    """Quote the first few of a user's words, and count the rest."""
    words = list(words)
    shown = ", ".join(quoted(word if len(word) <= 60 else word[:57] + "...") for word in words[:most])
    return shown if len(words) <= most else f"{shown} and {len(words) - most:,} more"


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists them."""
    known = list(known)
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    return f"Did you mean {quoted(by_folded[nearest[0]])}?" if nearest else f"Choose from {listed(known, 20)}."


def number_text(number: float) -> str:
    """The shortest decimal that reads back as this very double."""
    return repr(float(number)).removesuffix(".0")
