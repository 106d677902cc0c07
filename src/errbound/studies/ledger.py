"""The rules of a study: which rows may still judge, and what each run pays."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace as amend

from errbound.claims.records import Run
from errbound.errors import InputError
from errbound.studies.file import RunRecord, TableRecord
from errbound.studies.fingerprint import Fingerprint
from errbound.support.arrays import Positions
from errbound.support.text import counted
from errbound.tables.split import packed, unpacked
from errbound.theorems.arithmetic import float_down
from errbound.theorems.studies import run_weight


class Terms(NamedTuple):
    """What a command says of its study: the `seed` and the number of runs, if given, and `--assume unsteered`."""

    seed: int | None = None
    n_runs: int | None = None
    is_unsteered: bool = False


class Ledger:
    """One table's record, as a command finds it. Nothing is written until a row is to be opened or judged.

    With `training` rows from another table, those are all that is open, and they come before this table's.
    """

    def __init__(
        self,
        record: TableRecord,
        save: Callable[[TableRecord], None],
        add: Callable[[TableRecord], None],
        name: str,
        terms: Terms,
        training: "Ledger | None" = None,
    ) -> None:
        self.record, self._save, self.name, self._terms, self.training = record, save, name, terms, training
        self._add = add
        # Rows past these came after the study last saw the table.
        self.n_known = record.fingerprint.n_rows

    def check_terms(self) -> None:
        """Refuse a command that would move the split, or change the number of runs once they have begun."""
        seed, n_runs, _ = self._terms
        if self.training is not None and self.record.open_rows is not None:
            self.start_again("Rows of the --test table have been learned from or shown, and cannot judge")
        if seed is not None and self.record.seeds is not None and seed not in self.record.seeds:
            self.start_again(f"The split is by --seed {self.record.seeds[0]}, and another would judge open rows")
        if n_runs not in (None, self.record.n_planned_runs):
            if self.record.runs:
                raise InputError(
                    f"--runs must be given before the first run, and the study {self.name} has had "
                    f"{counted(len(self.record.runs), 'run')}. Leave it out."
                )
            self.record = amend(self.record, n_planned_runs=n_runs)

    def start_again(self, cause: str) -> None:
        """Forget what was seen if the user has declared that it shaped nothing, and otherwise stop."""
        if not self._terms.is_unsteered:
            raise InputError(
                f"{cause}: see the study {self.name}. Go on with the table and the split as they were, or give "
                "fresh rows with --test. If nothing that was seen has shaped this run, --assume unsteered starts "
                "again, and the certificate says so."
            )
        record = self.record
        self.record = TableRecord(
            name=record.name, fingerprint=record.fingerprint, n_planned_runs=self._terms.n_runs, was_seen=True
        )

    def check_code(self, hash_: str | None = None) -> None:
        """Stop a run with no holdout, which judges every row, unless it repeats one. With no hash, it still may."""
        may_repeat = any(not each.has_holdout and hash_ in (None, each.hash) for each in self.record.runs)
        if self.open_rows is not None and not may_repeat:
            self.start_again("Some rows have been learned from or shown, and --no-holdout would have them judge")

    @property
    def open_rows(self) -> Positions | None:
        """The positions in the table of the rows that have been learned from or shown, or None if it is new."""
        if self.training is not None:
            return np.arange(self.training.record.fingerprint.n_rows)
        rows, n_rows = self.record.open_rows, self.record.fingerprint.n_rows
        return None if rows is None else unpacked(rows, n_rows)

    @property
    def early_rows(self) -> Positions:
        """The positions of the rows that were opened for their time."""
        rows = self.record.early_rows
        return np.arange(0) if rows is None else unpacked(rows, self.record.fingerprint.n_rows)

    def open(self, rows: Positions, seeds: tuple[int, int], derived_seed: int, early: Positions | None = None) -> None:
        """Write down that these rows are open too, some for being `early`. The first seeds to come are the study's."""
        if self.training is not None:
            self.training.open(np.arange(self.training.record.fingerprint.n_rows), seeds, derived_seed)
        else:
            record, before = self.record, self.open_rows
            self.record = amend(
                record,
                open_rows=packed(np.unique(rows) if before is None else np.union1d(rows, before)),
                early_rows=record.early_rows if early is None else packed(np.union1d(early, self.early_rows)),
                n_rows_split=record.n_rows_split or record.fingerprint.n_rows,
                seeds=record.seeds or seeds,
                derived_seed=record.derived_seed or f"{derived_seed:016x}",
            )
        self.save()

    def add_open_table(self, name: str, fingerprint: Fingerprint) -> None:
        """Put on record a table of nothing but open rows, so that no use of it can be taken for a use of this one."""
        self._add(TableRecord(name=name, fingerprint=fingerprint, open_rows=packed(np.arange(fingerprint.n_rows))))

    def save(self) -> None:
        self._save(self.record)

    def earlier(self, hash_: str) -> Run | None:
        """Find the run that this one would repeat."""
        runs = enumerate(self.record.runs, 1)
        return next((Run(number=number, weight=each.weight) for number, each in runs if each.hash == hash_), None)

    def next_run(self) -> Run | None:
        """Say what another run would get, or None if all that were planned have been made."""
        runs, n_planned = self.record.runs, self.record.n_planned_runs
        if n_planned is not None and len(runs) >= n_planned:
            return None
        weight = float_down(run_weight(len(runs) + 1, n_planned, _n_showing(runs)))
        return Run(number=len(runs) + 1, weight=weight) if weight else None

    def first_run(self) -> Run:
        """Say what a run on fresh rows would get."""
        return Run(number=1, weight=float_down(run_weight(1, self.record.n_planned_runs, 0)))

    def offer(self) -> Run:
        """Return the next run, or stop if there can be none."""
        if (run := self.next_run()) is None:
            raise InputError(
                f"The study {self.name} has had all of its {counted(len(self.record.runs), 'run')}, and this one is "
                "different. Repeat one of those, or give fresh rows with --test."
            )
        return run

    def pay(self, hash_: str, *, has_holdout: bool) -> Run:
        """Write a run down, unless it is a repeat. Do so before any sealed row is counted."""
        if (run := self.earlier(hash_)) is None:
            run = self.offer()
            own = RunRecord(hash=hash_, weight=run.weight, has_holdout=has_holdout)
            self.record = amend(self.record, runs=(*self.record.runs, own))
        self.save()
        return run

    def settle(self, run: Run, *, showed_counts: bool) -> None:
        """Write down whether a run told more than that it was not shown."""
        runs = list(self.record.runs)
        runs[run.number - 1] = amend(
            own := runs[run.number - 1], showed_counts=showed_counts or bool(own.showed_counts)
        )
        self.record = amend(self.record, runs=tuple(runs))
        self.save()


def _n_showing(runs: Sequence[RunRecord]) -> int:
    """Count the runs that showed counts, or may have."""
    return sum(each.showed_counts is not False for each in runs)
