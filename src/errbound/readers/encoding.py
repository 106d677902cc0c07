"""Text in whatever encoding it came, as UTF-8."""

import re
from collections.abc import Iterable

import polars as pl

from errbound.errors import InputError
from errbound.readers.parser import count_lines
from errbound.support.text import quoted

_USUAL_LEGACY = "Windows-1252"
# From chardet's names to those that are shown, and saved in model files.
_UNICODE = {name.lower(): name for name in ("UTF-8", "UTF-16", "UTF-32", "UTF-32-LE", "UTF-32-BE")}
_UNICODE |= {"ascii": "UTF-8", "utf-8-sig": "UTF-8"}
# What UTF-8 becomes when read as Windows-1252 or Latin-1. The branches share their start, which makes the search fast.
_TAIL = f"[\x80-\xbf{bytes(range(0x80, 0xA0)).decode(_USUAL_LEGACY, errors='ignore')}]"
_MISREAD_UTF8 = re.compile(
    f"[Â-ð]{_TAIL}(?:"
    "(?<=[Â-Å].)"  # An accented letter, such as Ã© for é.
    f"|(?<=[âïð].){_TAIL}"  # Punctuation, a byte-order mark or an emoji.
    f"|(?<=[Æ-ß].)[Æ-ß]{_TAIL}|{_TAIL}[à-ï]{_TAIL}{{2}})"  # Two letters of another script.
)


def decode(content: bytes, given: str | None, before: str | None, name: str, n_skipped: int = 0) -> tuple[bytes, str]:
    """Return the content as UTF-8 with no byte-order mark, and the name of the encoding that it came in.

    Unless it is `given`, that is a form of Unicode or one legacy encoding: `before`, which an earlier file was in, or
    else Windows-1252. Short tables do not show which of several legacy encodings they are in. The content starts after
    `n_skipped` lines of its file.
    """
    encoding = given or _detect(content, before)
    try:
        is_plain = encoding == "UTF-8" and content.isascii()
        recoded = content if is_plain else content.decode(encoding).lstrip("\ufeff").encode()
    except LookupError:
        raise InputError(f"There is no encoding {quoted(encoding)}. Try utf-8, utf-16 or windows-1252.") from None
    except ValueError:
        raise InputError(
            f"Cannot read {name} as {quoted(given) if given else 'text'}. "
            "Give a CSV, xlsx, Parquet or JSON Lines file, or name its --encoding."
        ) from None
    if b"\0" in recoded:
        line = n_skipped + 1 + count_lines(recoded[: recoded.index(0)])
        raise InputError(
            f"Cannot read {name} as text: line {line:,} holds a NUL character. Remove it, or name its --encoding."
        )
    if not given and encoding not in _UNICODE.values() and (mixed := _MISREAD_UTF8.search(recoded.decode())):
        line = n_skipped + 1 + count_lines(mixed.string[: mixed.start()].encode())
        raise InputError(
            f"Line {line:,} of {name} seems to be UTF-8, though other text in it is not. Save the whole file in one "
            "encoding, or name its --encoding."
        )
    return recoded, encoding


def refuse_garbled(columns: Iterable[pl.Series], encoding: str | None, name: str) -> None:
    """Refuse a run of many different accented letters. Any bytes pass for Windows-1252, but its languages have none."""
    for cells in columns if encoding == _USUAL_LEGACY else ():
        runs = pl.concat([pl.Series([cells.name]), cells]).str.extract(r"([^\x00-\x7f]{4,12})").drop_nulls()
        if garbled := next((run for run in runs if len(set(run)) > 2), None):
            raise InputError(
                f"Text such as {quoted(garbled)} suggests that {name} is not {encoding}. Name its --encoding, such as "
                "windows-1251 or shift-jis, or windows-1252 if that text is right."
            )


def _detect(content: bytes, before: str | None) -> str:
    """The name of the encoding. Latin-1, which any bytes fit, stands for whichever legacy encoding is expected."""
    import chardet

    # chardet would take a table that starts with BMI or MZ for a bitmap or a program.
    content = b"\n" + content if content[:2].isalpha() else content
    found = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        include_encodings=[*_UNICODE, "latin-1"],
        no_match_encoding="latin-1",
        compat_names=False,
    )["encoding"]
    is_legacy = before and not before.lower().startswith(("utf", "ascii"))
    return _UNICODE.get(found or "utf-8", before if before and is_legacy else _USUAL_LEGACY)
