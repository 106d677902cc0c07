"""Merged counts, read as the rates that claims need."""

from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import zip_longest
from operator import mul
from typing import Any

import polars as pl

from errbound.claims.group_shares import GroupShares
from errbound.claims.metrics import COST, ERROR, MISORDERED, Loss
from errbound.claims.questions import Rates
from errbound.claims.rates import LOSS_UNITS, NO_ROWS, Judged, Rate, Spread
from errbound.claims.records import Confusion
from errbound.engine.marking import Marking
from errbound.engine.scores import Ranking
from errbound.engine.subgroups import in_each_subgroup, partitions_in
from errbound.engine.true_labels import totals

_MOST_CONFUSION_CELLS = 2500
_KEYS = ("candidate", "by")
_ALL_ROWS = pl.lit(None, pl.String).alias("by")


class Tally:
    """The `Evidence` in counts of labelled rows, in their usual spellings. With no `marking`, they are of losses,
    and those of numbers have a `measure`.

    Subgroups are in the key `by`, and rows of one draw share a `group`. With a cheap judge, `judged` counts all the
    rows, and both it and `counts` say whether the judge `differs`. `rankings` give each candidate's AUC, if it
    has one. `whole` are the counts of which these are a part: its subgroups are all to be asked about,
    and so are those that are `absent`, for each way to part the rows. A rate that needs no labels also counts the
    `unlabelled` rows.
    """

    def __init__(
        self,
        counts: pl.DataFrame,
        candidates: Sequence[str | None],
        marking: Marking | None,
        n_unlabelled: int,
        *,
        judged: pl.DataFrame | None = None,
        rankings: Sequence[Ranking | None] = (),
        whole: pl.DataFrame | None = None,
        absent: Sequence[Sequence[str]] = (),
        unlabelled: pl.DataFrame | None = None,
    ) -> None:
        self.counts, self.candidates, self.marking, self.n_unlabelled = counts, candidates, marking, n_unlabelled
        self._judged, self._rankings, self._absent = judged, rankings, absent
        self._every_row = counts if unlabelled is None else pl.concat([counts, unlabelled.select(counts.columns)])
        self._whole = next(each for each in (whole, judged, counts) if each is not None)
        self.classes: Mapping[str, int] = {} if marking is None else marking.labels.classes
        self.usual_positive = None if marking is None else marking.labels.usual_positive
        self._rates: dict[tuple[object, ...], Rates] = {}

    @cached_property
    def partitions(self) -> Sequence[Sequence[str]]:
        found = partitions_in(self._whole["by"]) if "by" in self._whole else []
        return [sorted({*own, *absent}) for own, absent in zip_longest(found, self._absent, fillvalue=())]

    @cached_property
    def groups_span_subgroups(self) -> bool:
        whole = self._whole
        return "by" in whole and "group" in whole and whole.select("group", "by").n_unique() > whole["group"].n_unique()

    @property
    def once_each(self) -> pl.DataFrame:
        """The counts, with each row in just one for each candidate."""
        return self.counts.filter(measure=ERROR.measure) if "measure" in self.counts else self.counts

    @cached_property
    def n_missing(self) -> Sequence[int]:
        counts = self.once_each
        missing = counts.filter(counts["pred"].is_null()) if self.marking else counts.select("candidate", n="n_missing")
        by_candidate: dict[object, int] = dict(totals(missing, "candidate").items()) if missing.height else {}
        return [by_candidate.get(position, 0) for position in range(len(self.candidates))]

    @cached_property
    def _has_doubts(self) -> bool:
        return self.marking is None or self.marking.are_doubtful(self._every_row["pred"]).any()

    def of(self, candidate: int) -> "Tally":
        """Return the tally of one candidate alone."""
        counts = self.counts.filter(candidate=candidate).with_columns(candidate=pl.lit(0, pl.Int64))
        whole = self._whole if "by" in self._whole else None
        rankings = self._rankings[candidate : candidate + 1]
        return Tally(counts, [None], self.marking, self.n_unlabelled, rankings=rankings, whole=whole)

    def find_label(self, word: str) -> str:
        assert self.marking is not None
        return self.marking.labels.find(word)

    def rates(self, loss: Loss, label: str | None, *, by_subgroup: bool = False, only: int | None = None) -> Rates:
        if loss == MISORDERED:
            own = (each.rates(by_subgroup) if each else {} for each in self._rankings)
            return {(place, name): rate for place, rates in enumerate(own) for name, rate in rates.items()}
        if (key := (loss, label, by_subgroup, only)) not in self._rates:
            counts = self.counts if loss.needs_labels else self._every_row
            counts = counts if only is None else counts.filter(counts["candidate"] == only)
            rates = self._sum(counts, loss, label, by_subgroup, is_lenient=False)
            if self._has_doubts:
                lenient = self._sum(counts, loss, label, by_subgroup, is_lenient=True)
                rates = {place: rate._replace(if_lenient=lenient.get(place, NO_ROWS)) for place, rate in rates.items()}
            self._rates[key] = rates
        return self._rates[key]

    def _sum(
        self, counts: pl.DataFrame, loss: Loss, label: str | None, by_subgroup: bool, *, is_lenient: bool
    ) -> Rates:
        counts = _keyed(counts, by_subgroup)
        if "measure" in counts:
            counts = from_one_side(counts.filter(measure=loss.measure), upper=not is_lenient)
            if loss != ERROR:
                return sum_losses(counts, LOSS_UNITS)
            return sum_losses(counts.with_columns(pl.col("amount") // LOSS_UNITS), 1, is_binary=True)
        if self.marking is None:
            rates = sum_losses(from_one_side(counts, upper=not is_lenient), LOSS_UNITS)
            if self._judged is None:
                return rates
            return _with_graded_judge(rates, _keyed(self._judged, by_subgroup), upper=not is_lenient)
        is_counted, amounts = self.marking.marks(counts["truth"], counts["pred"], loss, label, is_lenient=is_lenient)
        counts = counts.with_columns(loss=amounts, amount=counts["n"] * amounts)
        if "group" in counts and loss.follows_predictions:
            is_decided = self.marking.marks(counts["truth"], counts["pred"], ERROR, None)[0]
            return _group_shares(counts.with_columns(is_counted=is_counted).filter(is_decided))
        counts = counts.filter(is_counted)
        unit, largest = self.marking.scale(loss)
        rates = sum_losses(counts, unit, largest=largest, is_binary=loss != COST)
        if self._judged is None:
            return rates
        return _with_judge(rates, counts, _keyed(self._judged, by_subgroup))

    def pairs(self, candidate: int) -> pl.DataFrame:
        """One candidate's rows by `truth` and `pred`."""
        return self.counts.filter(self.counts["candidate"] == candidate).group_by("truth", "pred").agg(pl.sum("n"))

    def confusion(self, candidate: int) -> tuple[Confusion, ...]:
        if self.marking is None or (pairs := self.pairs(candidate)).height > _MOST_CONFUSION_CELLS:
            return ()
        cells = sorted(pairs.iter_rows(), key=lambda cell: (cell[0], cell[1] is None, cell[1]))
        return tuple(Confusion(truth=truth, prediction=pred, n_rows=n) for truth, pred, n in cells)


def _keyed(counts: pl.DataFrame, by_subgroup: bool) -> pl.DataFrame:
    return in_each_subgroup(counts) if by_subgroup else counts.with_columns(_ALL_ROWS)


def _group_shares(counts: pl.DataFrame) -> Rates:
    """Sum counts to each group's wrong and counted rows. A group with none that counts has no bearing on the share."""
    sums = {name: pl.col(column).filter("is_counted").sum() for name, column in (("wrong", "amount"), ("counted", "n"))}
    groups = counts.group_by(*_KEYS, "group").agg(**sums, size=pl.sum("n")).filter(pl.col("counted") > 0)
    draws = groups.group_by(*_KEYS, *sums, "size").len().sort(*sums, "size").group_by(_KEYS).agg(*sums, "size", "len")
    return {
        (place, name): Rate.of_shares(GroupShares(tuple(zip(*columns, strict=True))))
        for place, name, *columns in draws.iter_rows()
    }


def from_one_side(counts: pl.DataFrame, *, upper: bool) -> pl.DataFrame:
    """Counts of losses, as an upper or a lower bound must read them."""
    return counts.with_columns(amount="units" if upper else "units_down", loss="highest" if upper else "lowest")


def sum_losses(
    counts: pl.DataFrame, unit: int, *, least: int | Fraction = 0, largest: int | Fraction = 1, is_binary: bool = False
) -> Rates:
    """The rates of counts that have, in units, their rows' summed `amount` and the `loss` that stands for each."""
    if "group" in counts:
        groups = counts.group_by(*_KEYS, "group").agg(pl.sum("amount"), size=pl.sum("n"))
        draws = groups.group_by(*_KEYS, "size", loss="amount").agg(pl.sum("amount"), n=pl.len())
    elif is_binary:
        sums = counts.group_by(_KEYS).agg(pl.sum("amount", "n"))
        return {(place, name): Rate.of_rows(amount, n) for place, name, amount, n in sums.iter_rows()}
    else:
        draws = counts.group_by(*_KEYS, "loss").agg(pl.sum("amount", "n"), size=pl.lit(1))
    rates = {}
    for place, name, *columns in (
        draws.sort("size", "loss").group_by(_KEYS).agg("loss", "size", "n", "amount").iter_rows()
    ):
        losses, sizes, numbers, amounts = columns
        by_size: Counter[int] = Counter()
        for size, amount in zip(sizes, amounts, strict=True):
            by_size[size] += amount
        rates[place, name] = Rate(
            n_draws=sum(numbers),
            total=sum(Fraction(amount, size * unit) for size, amount in by_size.items()),
            n_rows=sum(map(mul, sizes, numbers)),
            pooled=Fraction(sum(amounts), unit),
            spread=Spread(tuple(zip(losses, (size * unit for size in sizes), numbers, strict=True)), least, largest),
        )
    return rates


def _with_judge(rates: Rates, trusted: pl.DataFrame, judged: pl.DataFrame) -> Rates:
    def by_key(counts: pl.DataFrame, *parts: pl.Expr) -> dict[Any, Any]:
        sums = counts.group_by(_KEYS).agg(
            (pl.col("n") * part).sum().alias(str(place)) for place, part in enumerate(parts)
        )
        return {row[:2]: row[2:] for row in sums.iter_rows()}

    differs, is_wrong = pl.col("differs"), pl.col("loss") > 0
    of_all, of_trusted = (
        by_key(judged, pl.lit(1), differs),
        by_key(trusted, pl.lit(1), is_wrong & ~differs, differs & ~is_wrong),
    )
    return {key: rate._replace(judge=Judged.of_counts(*of_all[key], *of_trusted[key])) for key, rate in rates.items()}


def _with_graded_judge(rates: Rates, judged: pl.DataFrame, *, upper: bool) -> Rates:
    """The judge's losses stand as candidate 1, and the true ones less those as candidate 2."""
    own = sum_losses(from_one_side(judged.filter(candidate=1), upper=upper), LOSS_UNITS)
    corrections = sum_losses(from_one_side(judged.filter(is_trusted=1, candidate=2), upper=upper), LOSS_UNITS, least=-1)
    spreads = {key: (own[1, key[1]].spread, corrections[2, key[1]].spread) for key in rates}
    return {
        key: rates[key]._replace(judge=first and second and Judged(first, second))
        for key, (first, second) in spreads.items()
    }
