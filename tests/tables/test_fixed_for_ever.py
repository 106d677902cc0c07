"""Saved files depend on the split and the digest, so each is checked against its description in the docs."""

import hashlib
import struct

import numpy as np
import polars as pl

from errbound.fitting.job import FitRoles
from errbound.fitting.target import read_target
from errbound.support.workers import IN_THIS_THREAD
from errbound.tables import seeds, split, stream
from errbound.tables.digest import block_hashes, table_digest
from errbound.tables.schema import Column
from errbound.tables.split import leading_positions, position_keys
from errbound.tables.table import Table


def mix(state):
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    state = (state ^ state >> 27) * 0x94D049BB133111EB % 2**64
    return state ^ state >> 31


def test_the_split_is_splitmix64():
    assert position_keys(0, np.arange(2)).tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]
    for seed in (1, 2**64 - 1):
        keys = [mix((mix(seed) + (position + 1) * 0x9E3779B97F4A7C15) % 2**64) for position in range(50)]
        assert leading_positions(seed, 50, 30).tolist() == [keys.index(key) for key in sorted(keys)[:30]]


def test_the_split_ignores_how_many_keys_are_made_at_once(monkeypatch):
    expected = np.argsort(position_keys(3, np.arange(1000)))[:70].tolist()
    for at_once in (16, 70, 333):
        monkeypatch.setattr(split, "_KEYS_IN_CACHE", at_once)
        assert leading_positions(3, 1000, 70).tolist() == expected


def test_the_seed_of_the_split_is_as_described_in_any_batches(monkeypatch):
    def number(value):
        return struct.unpack("<Q", struct.pack("<d", value))[0]

    def word(key):
        return int.from_bytes(hashlib.sha256(key.encode()).digest()[:8], "little")

    def date(year, low, high, seconds=0):
        return 0xFFF8000000000000 + ((year * 32 + low - 1) * 32 + high - 1) * 86_400 + seconds

    missing = 0x7FF8000000000000
    meanings = {
        "1.50": number(1.5),
        "0.1": number(float(np.float32(0.1))),
        "16777217": number(2**24 + 1),
        "-0": 0,
        "$1,200": number(1200),
        "TRUE": number(1),
        "false": 0,
        " CAFÉ  noir": word("café noir"),
        "2024-03-01": date(2024, 1, 3),
        "01/03/2024": date(2024, 1, 3),
        "12/25/1969 6:30 pm": date(1969, 12, 25, 66_600),
        **dict.fromkeys(["", "n/a", "None", "?", "-", "inf", "#DIV/0!"], missing),
    }
    cells, bits = list(meanings) * 1000, list(meanings.values()) * 1000
    frame = pl.DataFrame({"x": ["skipped", *cells], "y": [None, *"ab" * (len(cells) // 2)]})

    def derived(*columns):
        keys = [mix((place + 1) * 0x9E3779B97F4A7C15 % 2**64) for place in range(len(cells))]
        sums = [
            sum(mix((each + key) % 2**64) for each, key in zip(column, keys, strict=False)) % 2**64
            for column in columns
        ]
        return int.from_bytes(
            hashlib.sha256(struct.pack(f"<{1 + len(sums)}Q", 7, *sorted(sums))).digest()[:8], "little"
        )

    hashes = [list(map(mix, column)) for column in (bits, [word("a"), word("b")] * (len(cells) // 2))]
    expected = {
        "values-splitmix64/1": derived(*hashes),
        "values-splitmix64/2": derived(*(column[:17_000] for column in hashes)),
        "labels-splitmix64/1": derived([0, 1] * 8500),
    }
    assert split.ROWS_IN_SEED == 2**20
    monkeypatch.setattr(seeds, "ROWS_IN_SEED", 17_000)
    for cells_at_once in (1, stream.BATCH_CELLS):
        monkeypatch.setattr(stream, "BATCH_CELLS", cells_at_once)
        index = read_target(stream.Stream.of_table(Table(frame)), FitRoles("y"), IN_THIS_THREAD).index
        assert {rule: seeds.seed_from(rule, index, ["x"], 7) for rule in expected} == expected


def test_the_digest_is_as_described_in_any_batches():
    rows = [("1.50", "É"), (None, None), ("-0", "b")]
    frame = pl.DataFrame([("2", "x")] * 16_384 + rows, schema=["n", "c"], orient="row")
    full = struct.pack("<Q", 16_384) + struct.pack("<d", 2) * 16_384 + struct.pack("<Q", 1) * 16_384 + b"x" * 16_384
    rest = struct.pack("<QdQd3Q", 3, 1.5, 0x7FF8000000000000, 0.0, 2, 0, 1) + "éb".encode()
    expected = hashlib.sha256(hashlib.sha256(full).digest() + hashlib.sha256(rest).digest()).hexdigest()
    columns = [Column("n", "number"), Column("c", "category")]
    for size in (16_384, 32_768):
        assert table_digest(block_hashes(Table(each), columns, "merge") for each in frame.iter_slices(size)) == expected
