"""When one column's name may stand for another. Importing this module loads no data library."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence


def name_key(name: str) -> str:
    """What two names must share for one to stand in for the other."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()


def match_names(wanted: Sequence[str], present: Sequence[str], taken: Iterable[str] = ()) -> dict[str, str]:
    """For each wanted name that is absent, the one column that differs only in case, spaces or underscores.

    A column stands in for no other if it is itself wanted or `taken`, or if two such names fit it.
    """
    if not (absent := [name for name in dict.fromkeys(wanted) if name not in present]):
        return {}
    known = {*wanted, *taken}
    n_fitting, by_key = Counter(map(name_key, known)), defaultdict(list)
    for name in present:
        if name not in known:
            by_key[name_key(name)].append(name)
    keys = {name: name_key(name) for name in absent}
    return {name: by_key[key][0] for name, key in keys.items() if len(by_key[key]) == 1 == n_fitting[key]}
