"""Peak memory and time on a folder of Parquet files, beside Polars reading the same columns file by file.

python benchmarks/streaming.py [--rows 100000000]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS_A_FILE = 1_000_000
COMMANDS = {
    "check": (["--truth", "truth", "--pred", "guess"], ["truth", "guess"]),
    "fit": (["--target", "truth", "--ignore", "guess"], ["age", "income", "job", "truth"]),
}


def write_folder(folder, n_rows):
    import numpy as np
    import polars as pl

    for number, start in enumerate(range(0, n_rows, ROWS_A_FILE)):
        generator, size = np.random.default_rng(number), min(ROWS_A_FILE, n_rows - start)
        age, income, job = (generator.integers(high, size=size) for high in (80, 1000, 4))
        truth = ((age > 45) & (income > 300) | (job == 0)) ^ (generator.random(size) < 0.1)
        columns = {"age": age, "income": income, "job": pl.Series(["clerk", "cook", "nurse", "pilot"]).gather(job)}
        pl.DataFrame({**columns, "truth": truth, "guess": age > 45}).write_parquet(folder / f"part-{number}.parquet")


def run(*arguments):
    """Seconds and peak gigabytes."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def against_reading(n_rows, names):
    """For each command: its seconds, its peak gigabytes, and the seconds that reading its columns takes."""
    found = {}
    with tempfile.TemporaryDirectory() as outer:
        # The study goes beside the table.
        os.mkdir(folder := f"{outer}/rows")
        # In a process of its own, because a child inherits its parent's peak.
        run(__file__, "--rows", n_rows, "--write", folder)
        for name in names:
            options, columns = COMMANDS[name]
            reading = f"for path in glob.glob({folder + '/*'!r}): polars.read_parquet(path, columns={columns})"
            found[name] = (
                *run("-m", "errbound", name, folder, *options),
                run("-c", f"import glob, polars\n{reading}")[0],
            )
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.write:
        write_folder(options.write, options.rows)
        return
    print("| Command | Peak memory | Time | Against reading |\n|---|--:|--:|--:|")
    for name, (seconds, gigabytes, reading) in against_reading(options.rows, COMMANDS).items():
        print(f"| {name} | {gigabytes:.2f} GB | {seconds:.1f} s | {seconds / reading:.1f} |")


if __name__ == "__main__":
    main()
