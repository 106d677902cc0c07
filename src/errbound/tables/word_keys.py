"""When two words count as the same. A model exported to Python carries this file, so it needs no other package."""

import re
import unicodedata
from typing import Literal

# Whether words that differ only in case, inner spaces, Unicode form or the way to write a whole number are one
# word or several. Saved digests depend on both ways, so neither can change.
Spelling = Literal["merge", "keep"]

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u2060\ufeff"))
# +1, and 1.000e+00 as NumPy saves it. Looser forms would take in IDs such as 007 and 12E3.
_WHOLE_NUMBER = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]{0,14})(?:\.0+)?|[0-9]\.[0-9]{1,20}e\+(?:0[0-9]|1[0-4]))")
_LAST_ZEROS = re.compile(r"\A(-?[0-9]+\.[0-9]*[1-9])0+\Z")
FLAGS = {"true": "1", "false": "0", "1": "1", "0": "0"}


def word_key(word: str, spelling: Spelling) -> str:
    """What two words must share to count as the same."""
    if spelling == "keep":
        return word
    if not word.isascii():
        word = unicodedata.normalize("NFKD", word.translate(_INVISIBLE)).replace("\u2212", "-")
    key = " ".join(unicodedata.normalize("NFKC", word.casefold()).split())
    if not key.isalnum() and _WHOLE_NUMBER.fullmatch(key) and float(key).is_integer():
        return str(int(float(key)))
    return key


def without_zeros(key: str) -> str:
    """A key as a feature's categories are matched, where 1.50 is 1.5. Digests, labels and IDs keep the zeros."""
    return _LAST_ZEROS.sub(r"\1", key)
