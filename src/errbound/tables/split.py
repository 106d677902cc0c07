"""The order in which rows become proposal rows. Saved files depend on it, so it can never change."""

import hashlib
import zlib
from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from errbound.support.arrays import Positions

SplitHash = Literal[
    "splitmix64/1",
    "values-splitmix64/1",
    "values-splitmix64/2",
    "labels-splitmix64/1",
    "numbers-splitmix64/1",
    "study/1",
]
# Seeded by the user's seed alone. It is as good as random only if the rows are in the order in which they were drawn.
SPLIT_BY_POSITION: SplitHash = "splitmix64/1"
# Seeded by the user's seed and by every value of the table, by those of its first rows, or by their labels.
SPLIT_BY_ALL_VALUES: SplitHash = "values-splitmix64/1"
SPLIT_BY_VALUES: SplitHash = "values-splitmix64/2"
SPLIT_BY_LABELS: SplitHash = "labels-splitmix64/1"
SPLIT_BY_NUMBERS: SplitHash = "numbers-splitmix64/1"
# Seeded when its study began, by the table as it was then.
SPLIT_BY_STUDY: SplitHash = "study/1"
# So many rows have more than enough variety to seed a split.
ROWS_IN_SEED = 1 << 20
MAX_SEED = 2**64 - 1

_KEYS_IN_CACHE = 1 << 15
_INCREMENT = np.uint64(0x9E3779B97F4A7C15)


def mix(state: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's output function, which is one-to-one."""
    mixed = np.array(state, dtype=np.uint64, order="C")
    # In place and in parts, so that all eight steps run in the processor's cache.
    for start in range(0, mixed.size, _KEYS_IN_CACHE):
        part = mixed.reshape(-1)[start : start + _KEYS_IN_CACHE]
        part ^= part >> np.uint64(30)
        part *= np.uint64(0xBF58476D1CE4E5B9)
        part ^= part >> np.uint64(27)
        part *= np.uint64(0x94D049BB133111EB)
        part ^= part >> np.uint64(31)
    return mixed


def derive_seed(seed: int, column_sums: Iterable[int]) -> int:
    """The seed of the split, from the user's and from each column's sum of hashes, whatever the columns' order."""
    content = b"".join(number.to_bytes(8, "little") for number in (seed, *sorted(column_sums)))
    return int.from_bytes(hashlib.sha256(content).digest()[:8], "little")


def position_keys(seed: int, positions: NDArray[np.integer]) -> NDArray[np.uint64]:
    """A different key for each position, from the seed and that position alone."""
    start = mix(np.array([seed], dtype=np.uint64))
    return mix(start + (positions.astype(np.uint64) + np.uint64(1)) * _INCREMENT)


def leading_positions(seed: int, n_draws: int, n_wanted: int) -> Positions:
    """The positions with the lowest keys, in the order of their keys. The first t are the proposal draws."""
    # Keys are spread evenly, so all but surely enough of them lie in the lowest share of their range.
    share = (1.1 * n_wanted + 100) / max(1, n_draws)
    while True:
        limit, found = np.uint64(min(MAX_SEED, int(share * 2**64))), [np.arange(0)]
        for start in range(0, n_draws if n_wanted else 0, _KEYS_IN_CACHE):
            keys = position_keys(seed, np.arange(start, min(start + _KEYS_IN_CACHE, n_draws)))
            found.append(start + np.flatnonzero(keys <= limit))
        if len(kept := np.concatenate(found)) >= min(n_wanted, n_draws):
            return kept[np.argsort(position_keys(seed, kept))[:n_wanted]]
        share *= 2


def packed(positions: Positions) -> bytes:
    """Compress rising positions, as the steps from each to the next."""
    return zlib.compress(np.diff(positions, prepend=-1).astype("<u4").tobytes())


def unpacked(content: bytes, n_places: int) -> Positions:
    """Undo `packed`. Raises ValueError unless that gives rising positions among so many places."""
    try:
        steps = np.frombuffer((reader := zlib.decompressobj()).decompress(content, 4 * n_places + 4), "<u4")
    except zlib.error as error:
        raise ValueError("its list of rows cannot be read") from error
    positions: Positions = steps.cumsum(dtype=np.intp) - 1
    if not reader.eof or not steps.all() or positions.max(initial=-1) >= n_places:
        raise ValueError("it lists rows that its table lacks")
    return positions
