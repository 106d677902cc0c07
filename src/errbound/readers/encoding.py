"""Text in whatever encoding it came, as UTF-8."""

import re
from collections.abc import Iterable

import polars as pl

from errbound.errors import InputError
from errbound.support.text import quoted

_USUAL_LEGACY = "Windows-1252"
# From chardet's names to those that are shown, and saved in model files.
_UNICODE = {
    "ascii": "UTF-8",
    "utf-8-sig": "UTF-8",
    **{
        name.lower(): name for name in ("UTF-8", "UTF-16", "UTF-16-LE", "UTF-16-BE", "UTF-32", "UTF-32-LE", "UTF-32-BE")
    },
}
_SNIFFED_BYTES = 1 << 20
_END_OF_FILE = b"\x1a"
# The control characters that tables use as separators.
_AS_SPACES = bytes.maketrans(b"\x01\x1f", b"  ")
_LINE_END = re.compile(rb"[\r\n]")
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
    unreadable = InputError(
        f"Cannot read {name} as {quoted(given) if given else 'text'}. "
        "Give a CSV, xlsx, Parquet or JSON Lines file, or name its --encoding."
    )
    encoding = given or _detect(content, before)
    if encoding is None:
        raise unreadable
    try:
        is_plain = encoding == "UTF-8" and content.isascii()
        recoded = content if is_plain else content.decode(encoding).lstrip("\ufeff").encode()
    except LookupError:
        raise InputError(f"There is no encoding {quoted(encoding)}. Try utf-8, utf-16 or windows-1252.") from None
    except ValueError:
        raise unreadable from None
    if not _LINE_END.search(recoded) and _LINE_END.search(content) and not given:
        # With no byte-order mark, chardet can take UTF-16 the wrong way round.
        raise unreadable
    if b"\0" in recoded:
        if re.search(rb"[\x01-\x08]", recoded[:_SNIFFED_BYTES]):
            raise unreadable
        raise InputError(
            f"Cannot read {name} as {encoding}: line {n_skipped + _line_at(recoded, recoded.index(0)):,} holds a NUL "
            "character. Remove it, or name the file's --encoding."
        )
    if not given and encoding not in _UNICODE.values() and (mixed := _MISREAD_UTF8.search(recoded.decode())):
        line = n_skipped + _line_at(recoded, recoded.index(mixed[0].encode()))
        raise InputError(
            f"Line {line:,} of {name} seems to be UTF-8, though other text in it is not. Save the whole file in one "
            "encoding, or name its --encoding."
        )
    # Python's csv module, used carelessly on Windows, doubles the return at the end of each line.
    is_doubled = b"\r\r\n" in recoded[:_SNIFFED_BYTES]
    return (recoded.replace(b"\r\r\n", b"\r\n") if is_doubled else recoded).removesuffix(_END_OF_FILE), encoding


def refuse_garbled(columns: Iterable[pl.Series], encoding: str | None, name: str) -> None:
    """Any bytes pass for Windows-1252, but its languages never run many different accented letters together."""
    for cells in columns if encoding == _USUAL_LEGACY else ():
        runs = pl.concat([pl.Series([cells.name]), cells]).str.extract(r"([^\x00-\x7f]{4,12})").drop_nulls()
        if garbled := next((run for run in runs if len(set(run)) > 2), None):
            raise InputError(
                f"Text such as {quoted(garbled)} suggests that {name} is not {encoding}. Name its --encoding, such as "
                "windows-1251 or shift-jis, or windows-1252 if that text is right."
            )


def _detect(content: bytes, before: str | None) -> str | None:
    """The name of the encoding, or None if the content is not text."""
    import chardet
    from chardet.registry import lookup_encoding

    legacy = before if before and lookup_encoding(before) not in _UNICODE else _USUAL_LEGACY
    # Python has a few encodings that chardet lacks, such as euc_jp. Any other can stand for "not Unicode".
    candidate = lookup_encoding(legacy) or _USUAL_LEGACY
    # chardet would take a table that starts with BMI or MZ for a bitmap or a program, and one with control characters
    # for binary. It takes two line ends to keep the code units of UTF-16 in step.
    content = (b"\n\n" if content[:2].isalpha() else b"") + content.removesuffix(_END_OF_FILE).translate(_AS_SPACES)
    found = chardet.detect(
        content,
        max_bytes=max(1, len(content)),
        include_encodings=[*_UNICODE, candidate],
        no_match_encoding=candidate,
        compat_names=False,
    )["encoding"]
    return None if found is None else _UNICODE.get(found, legacy)


def _line_at(content: bytes, position: int) -> int:
    return 1 + (content.count(b"\n", 0, position) or content.count(b"\r", 0, position))
