"""A small record by which some rows are known again, in any order and among others. No row can be read from it."""

import math
from typing import Annotated, Self

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from errbound.tables.cell_hashes import Hashes

# With a byte for each row, about one in eight of all possible rows seems to be in the sketch.
_MOST_ROWS, _FEWEST_TO_KNOW = 4096, 30
_LOG_CHANCE = math.log(1e5)


class RowSketch(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A Bloom filter of the rows that occurred just once, and whose hash is in the lowest `share` of all hashes.

    A fresh row equals one of those with at most about the chance `twin_rate`.
    """

    bits: Annotated[bytes, Meta(min_length=1)]
    share: Annotated[float, Meta(gt=0, le=1)]
    twin_rate: Annotated[float, Meta(ge=0)]

    @classmethod
    def of(cls, hashes: Hashes) -> Self:
        distinct, counts = np.unique(hashes, return_counts=True)
        share = min(1.0, _MOST_ROWS / max(1, int((counts == 1).sum())))
        is_kept = _are_low(distinct, share)
        singles, n_pairs = distinct[is_kept & (counts == 1)], int((is_kept & (counts == 2)).sum())
        bits = np.zeros(8 * max(1, len(singles)), np.bool_)
        bits[singles % np.uint64(len(bits))] = True
        # Good and Turing's estimate, with room for its own error.
        twin_rate = 2 * (n_pairs + 3 * math.sqrt(n_pairs) + 1) / max(1, len(hashes))
        return cls(bits=np.packbits(bits).tobytes(), share=share, twin_rate=twin_rate)

    @property
    def is_sharp(self) -> bool:
        """Whether enough of its rows occurred just once for them to be known again."""
        return len(self.bits) >= _FEWEST_TO_KNOW and self.twin_rate < 0.5

    def overlaps(self, hashes: Hashes) -> bool:
        """Whether more of these rows are in the sketch than a fresh sample would put there once in 100,000 times."""
        bits, distinct = np.unpackbits(np.frombuffer(self.bits, np.uint8)), np.unique(hashes)
        if not (n_rows := len(low := distinct[_are_low(distinct, self.share)])):
            return False
        seen, expected = float(bits[low % np.uint64(len(bits))].mean()), float(bits.mean())
        expected += self.twin_rate * len(hashes) / n_rows
        if seen <= expected or expected == 0:
            return False
        rest = (1 - seen) * math.log((1 - seen) / (1 - expected)) if seen < 1 else 0
        return n_rows * (seen * math.log(seen / expected) + rest) > _LOG_CHANCE


def _are_low(hashes: Hashes, share: float) -> NDArray[np.bool_]:
    return hashes.astype(np.float64) <= share * 2.0**64
