"""A table of results as evidence: what each predicted word, subgroup and group is taken for."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from errbound.claims.metrics import EVERY_CLASS
from errbound.claims.rates import LOSS_UNITS
from errbound.claims.request import Request
from errbound.engine.marking import Marking
from errbound.engine.scores import Ranking
from errbound.engine.subgroups import Partitions, partitions_in, refuse_no_subgroups
from errbound.engine.tally import Tally
from errbound.engine.true_labels import USUAL_PAIRS, USUAL_POSITIVES, TrueLabels, respelled, totals
from errbound.engine.worst_labels import WorstLabels
from errbound.errors import InputError
from errbound.signoff.judges import blank_advice, no_trusted_rows
from errbound.signoff.roles import CheckRoles
from errbound.support.text import counted, listed, quoted
from errbound.tables.labels import (
    Doubt,
    case_doubts,
    is_mark,
    label_numbers,
    refuse_marked_names,
    refuse_padded_groups,
    sure_marks,
)
from errbound.tables.sample import no_group_error
from errbound.tables.word_keys import FLAGS, word_key
from errbound.tables.words import as_keys

_IF_MISSING = {
    "pred": "no prediction, which counts as an error",
    "score": "no finite score, which counts as an error",
    "confidence": "no prediction or no confidence, which counts as an error",
    "loss": "no loss, which counts as the worst",
    "correct": "no score, which counts as the worst",
}
_BUT_NOT_TO_REFUTE = ", though never towards a refutation"


def true_labels(roles: CheckRoles, request: Request, words: Mapping[str, int]) -> TrueLabels:
    """Read the true labels. False alarms are counted on the other class alone, so one class may be all there is."""
    if roles.judge is not None and not words:
        raise no_trusted_rows(str(roles.truth))
    if roles.lack_labels:
        undecided = word_key(request.abstain or "", roles.spelling or "merge")
        words = {word: n for word, n in words.items() if word_key(word, roles.spelling or "merge") != undecided}
        # A model may flag every row, or none.
        pair = max((sorted(each) for each in USUAL_PAIRS if {word.casefold() for word in words} < each), default=[])
        return TrueLabels(
            str(roles.truth), words, roles.spelling, roles.na or "missing", (*roles.classes, *pair[: 2 * bool(words)])
        )
    labels = TrueLabels(str(roles.truth), words, roles.spelling, roles.na, roles.classes)
    named = {each.label or request.positive for each in request.requirements}
    are_false_alarms = all(each.metric.name in ("fpr", "specificity") for each in request.requirements)
    if len(labels.classes) > 1 or not are_false_alarms or len(named) > 1 or (positive := named.pop()) is None:
        return labels
    if positive == EVERY_CLASS or labels.has(positive) or not _may_be_another_class(positive, *labels.classes):
        return labels
    return TrueLabels(str(roles.truth), words, roles.spelling, roles.na, (*roles.classes, positive))


def _may_be_another_class(positive: str, only_label: str) -> bool:
    """Say whether these may be two classes. Rows labelled 1 are no negatives of "yes", and a blank is no class."""
    keys = [word_key(word, "merge") for word in (positive, only_label)]
    return bool(keys[0]) and not sure_marks([positive]) and not USUAL_POSITIVES.issuperset(keys)


class Predictions:
    """Counts of words as they were written, made into `counts` of labelled rows in their usual spellings.

    The other rows are `unlabelled`. There is a `marking` unless they are of losses. Counts of scores by level have no
    `pred`, and so no `tally`. The `ranked` rows have each candidate's scores, under its position.
    """

    def __init__(
        self, counts: pl.DataFrame, roles: CheckRoles, request: Request, ranked: pl.DataFrame | None = None
    ) -> None:
        self._roles, self._request = roles, request
        self._advice, self._notes, self.unlabelled = list[str](), list[str](), counts.clear()
        self._strangers: set[str] = set()
        self.marking: Marking | None = None
        self.n_unlabelled, self.judged = 0, None
        if roles.truth is not None:
            first = counts.filter(counts["candidate"] == 0)
            self.labels = true_labels(roles, request, totals(first, "truth"))
            self.marking = Marking(self.labels, request.costs, request.abstain)
            self._notes += self.labels.spelling_warnings()
            self._read_words(sorted(counts["pred"].drop_nulls().unique()) if "pred" in counts else [])
            if roles.judge is None:
                self.n_unlabelled = int(first["n"].sum()) - sum(self.labels.classes.values())
            else:
                counts = self._with_judge(counts, roles.judge)
            counts = self.in_usual_spellings(counts, ["pred"] if "pred" in counts else [], keeps_all=True)
            if roles.lack_labels:
                self.n_unlabelled, counts = 0, counts.with_columns(truth=pl.lit(next(iter(self.labels.classes))))
            if self.n_unlabelled:
                self.unlabelled, counts = counts.filter(counts["truth"].is_null()), counts.drop_nulls("truth")
            self._refuse_mismatch(counts, roles.candidates)
        if roles.by:
            counts = self._with_subgroups(counts)
        if roles.group is not None:
            counts = self._with_groups(counts, roles.group)
        if roles.judge is not None:
            self.judged = counts
            counts = self._trusted_grades(counts, roles.judge) if roles.truth is None else counts.drop_nulls("truth")
        if roles.right is not None and (counts["units"] == counts["n"] * LOSS_UNITS).all():
            raise InputError(
                f"No row of {listed(roles.candidates)} has the grade {quoted(roles.right)}. Name the right one with "
                "--positive, as it is written there."
            )
        self.counts = counts
        if ranked is not None and roles.by:
            ranked = ranked.with_columns(self.subgroups.names(ranked["by"]))
        self.rankings = (
            [] if ranked is None else [Ranking(ranked, str(place)) for place in range(len(roles.candidates))]
        )

    @cached_property
    def tally(self) -> Tally:
        more: dict[str, Any] = {"judged": self.judged, "rankings": self.rankings}
        if self._roles.subgroups:
            more["absent"] = self._absent_subgroups
        request = self._request
        has_flagged = not all(each.metric.loss.needs_labels for each in request.requirements)
        if self.n_unlabelled and (has_flagged or request.has_contrasts):
            # A subgroup that has no labelled row is empty, and so can pass no gap.
            more["whole"] = pl.concat([self.counts, self.unlabelled.select(self.counts.columns)])
            more["unlabelled"] = self._grouped_unlabelled() if has_flagged else None
        return Tally(self.counts, self._roles.candidates, self.marking, self.n_unlabelled, **more)

    @property
    def _absent_subgroups(self) -> list[list[str]]:
        names, absent = self._roles.by_names, []
        for name, own in zip(names, partitions_in(self.counts["by"]), strict=True):
            present, start = {word_key(each, "merge") for each in own}, f"{name}=" * (len(names) > 1)
            known = (each for each in self._roles.subgroups if each.startswith(start))
            absent.append([each for each in known if word_key(each, "merge") not in present])
        return absent

    def doubts(self) -> Iterator[tuple[list[str], Doubt]]:
        """Each way in which words could be read otherwise, with the columns that hold them."""
        roles = self._roles
        if roles.truth is not None:
            columns = [roles.truth, *(roles.candidates if roles.kind == "pred" else ()), *filter(None, [roles.judge])]
            doubts = [each for each in self.labels.doubts() if not set(each.otherwise) <= set(roles.classes)]
            # Yes and no mean the same in any case.
            if self.labels.usual_positive is None:
                doubts += case_doubts("label", self.labels.usual | self._usual, roles.spelling)
            yield from ((columns, each) for each in doubts)
        for name, own in self.subgroups.columns.items() if roles.by else ():
            yield from (([name], each) for each in case_doubts("subgroup", own.usual, roles.spelling))

    def _read_words(self, words: list[str]) -> None:
        labels, abstain, self._words = self.labels, self._request.abstain, words
        keys = {word: word_key(word, labels.spelling) for word in words}
        known = labels.by_key | ({} if abstain is None else {word_key(abstain, labels.spelling): abstain})
        self._usual = {
            word: known.get(key, word) for word, key in keys.items() if key in known or (key and not is_mark(word))
        }
        self._strangers = set(self._usual.values()) - set(known.values())
        if merged := [word for word, label in self._usual.items() if label != word and word not in labels.usual]:
            self._notes.append(
                f"Predictions spelled {listed(merged, 4)} were taken for the labels "
                f"{listed([self._usual[word] for word in merged], 4)}. --spelling keep holds them apart."
            )
        seen = {*self._roles.classes, *(self._usual.values() if self._roles.kind == "pred" else ())}
        unseen = [label for label, n_rows in labels.classes.items() if not n_rows and label not in seen]
        is_usual_pair = frozenset(label.casefold() for label in labels.classes) in USUAL_PAIRS
        if unseen and not is_usual_pair and self._roles.spelling != "keep":
            raise InputError(
                f"No row has the label {listed(unseen)}: column {quoted(labels.column)} holds only "
                f"{quoted(next(iter(labels.classes)))}. If that is a slip, or another name for the same class, mend "
                "it. If every row is a negative, say so with --spelling keep."
            )
        is_by_hand = self._roles.kind == "pred" and not self._roles.classes
        if abstain is not None and words and abstain not in self._usual.values() and is_by_hand:
            self._advice.append(f"No prediction is {quoted(abstain)}, so every row counts as decided.")

    def _with_judge(self, counts: pl.DataFrame, column: str) -> pl.DataFrame:
        """Mark where the judge `differs`, by the row's own two words and never by the trusted labels."""
        judged, predicted = (as_keys(counts[part], self.labels.spelling) for part in ("judge", "pred"))
        if self.labels.spelling == "merge":
            judged, predicted = judged.replace(FLAGS), predicted.replace(FLAGS)
        is_blank = judged.is_null() | judged.is_in([word for word in judged.drop_nulls().unique() if is_mark(word)])
        differs = (judged != predicted).fill_null(True) | is_blank
        if not judged.is_in([*self.labels.by_key, *predicted.drop_nulls().unique()]).any():
            raise InputError(
                f"The true labels in {quoted(self.labels.column)} are {listed(self.labels.classes)}, but the judge's "
                f"in {quoted(column)} are {listed(sorted(totals(counts, 'judge'))) or 'all empty'}. --judge holds the "
                "label that the judge takes to be true, in the same terms."
            )
        is_trusted = counts["truth"].is_in(list(self.labels.usual)).fill_null(False)
        first = counts.with_columns(is_trusted=is_trusted, n_missing=counts["n"] * is_blank).filter(candidate=0)
        self._advice += blank_advice(first, column, "no label, which counts as differing from the model")
        return counts.with_columns(differs=differs).drop("judge")

    def _trusted_grades(self, counts: pl.DataFrame, column: str) -> pl.DataFrame:
        """Of the counts of the true loss, the judge's and their difference, take the first on the trusted rows."""
        if not (trusted := counts.filter(candidate=0, is_trusted=1)).height:
            raise no_trusted_rows(self._roles.candidates[0])
        self._advice += blank_advice(counts.filter(candidate=1), column, "no grade, which counts as the worst")
        return trusted

    def in_usual_spellings(
        self, counts: pl.DataFrame, predictions: Sequence[str] = ("pred",), *, keeps_all: bool = False
    ) -> pl.DataFrame:
        """The labelled rows alone, unless it `keeps_all`. A null is then a missing prediction."""
        truth = respelled(counts["truth"], self.labels.usual, self.labels.words)
        counts = counts.with_columns(
            truth, *(respelled(counts[part], self._usual, self._words) for part in predictions)
        )
        return counts.filter(truth.is_not_null()) if truth.has_nulls() and not keeps_all else counts

    def _refuse_mismatch(self, tally: pl.DataFrame, names: Sequence[str]) -> None:
        """Refuse predictions in other terms than the truth, which would all count as errors."""
        if not self._strangers or self._roles.kind == "score":
            return
        by_candidate: dict[int, Counter[str]] = {}
        for candidate, word, n in tally.drop_nulls("pred").group_by("candidate", "pred").agg(pl.sum("n")).iter_rows():
            by_candidate.setdefault(candidate, Counter())[word] = n
        for candidate, counts in sorted(by_candidate.items()):
            counts.pop(self._request.abstain or "", None)
            words = sorted(counts, key=lambda word: (-counts[word], word))
            unknown = [word for word in words if word not in self.labels.classes]
            numbers = label_numbers(unknown)
            n_scores = sum(counts[word] for word in np.array(unknown)[numbers % 1 > 0].tolist())
            are_scores = 2 * n_scores > counts.total() and not (label_numbers(self.labels.classes) % 1 > 0).any()
            if are_scores or 0 < len(unknown) == len(words):
                advice = (
                    "If those are scores, name the column with --score."
                    if are_scores
                    else "Write both in the same terms."
                )
                raise InputError(
                    f"The true labels in {quoted(self.labels.column)} are {listed(self.labels.classes)}, but the "
                    f"predictions in {quoted(names[candidate])} are {listed(words)}. {advice}"
                )

    def _with_subgroups(self, tally: pl.DataFrame) -> pl.DataFrame:
        refuse_no_subgroups(self._roles.by_columns[0], totals(tally, "by"))
        every_row = pl.concat(each.select("by", "n") for each in (tally, self.unlabelled))
        self.subgroups = Partitions(self._roles.by, every_row, self._roles.spelling or "merge")
        self._notes += [warning for each in self.subgroups.columns.values() for warning in each.warnings]
        self.unlabelled = self.unlabelled.with_columns(self.subgroups.names(self.unlabelled["by"]))
        return tally.with_columns(self.subgroups.names(tally["by"]))

    def _with_groups(self, tally: pl.DataFrame, column: str) -> pl.DataFrame:
        keys = as_keys(tally["group"], self._roles.spelling or "merge")
        if keys.has_nulls():
            raise no_group_error(column, int(tally["n"].filter(keys.is_null()).sum()) // len(self._roles.candidates))
        refuse_marked_names(column, keys, "group", self._roles.na)
        refuse_padded_groups(column, keys, self._roles.spelling)
        self.unlabelled = self.unlabelled.with_columns(
            as_keys(self.unlabelled["group"], self._roles.spelling or "merge")
        )
        return tally.with_columns(keys)

    def worst_labels(self) -> WorstLabels:
        """The tally of all the rows, if those with no label had the worst."""
        if any(each.metric.loss.contrast and each.metric.loss.needs_labels for each in self._request.requirements):
            raise InputError("No one labelling is the worst for a gap.")
        return WorstLabels(self.tally, self._grouped_unlabelled())

    def _grouped_unlabelled(self) -> pl.DataFrame:
        rows = self.unlabelled
        if "group" in rows and rows["group"].has_nulls():
            raise no_group_error(str(self._roles.group), rows["group"].null_count())
        return rows

    def advice(self, candidate: int) -> list[str]:
        """How odd rows were counted, when this candidate leads. It quotes no cell, so a page may show it."""
        advice, name = list(self._advice), quoted(self._roles.candidates[candidate])
        if self.tally.n_unlabelled and (self._request.needs_labels or self._request.is_walked):
            rows = counted(self.tally.n_unlabelled, "row")
            advice.append(f"Left out {rows} with no true label. The result covers rows that get one.")
        if n_missing := self.tally.n_missing[candidate]:
            lack = _IF_MISSING["confidence" if self._roles.confidence else self._roles.kind]
            advice.append(f"In {name}, {counted(n_missing, 'row')} had {lack}{_BUT_NOT_TO_REFUTE}.")
        if strays := self._strays(candidate):
            advice.append(
                f"In {name}, {counted(sum(strays.values()), 'row')} had a prediction that is no true label, which "
                f"counts as an error{'' if self.labels.are_open_ended else _BUT_NOT_TO_REFUTE}."
            )
        if self._roles.subgroups and (absent := [name for own in self._absent_subgroups for name in own]):
            advice.append(f"No row is in {listed(absent)}, so the model's claims there are not shown.")
        return advice

    def notes(self, candidate: int) -> list[str]:
        """The warnings that quote cells."""
        name, strays = quoted(self._roles.candidates[candidate]), sorted(self._strays(candidate))
        return self._notes + (
            [f"The predictions in {name} that are no true label are {listed(strays, 4)}."] if strays else []
        )

    def _strays(self, candidate: int) -> dict[str, int]:
        if not self._strangers or self._roles.kind != "pred":
            return {}
        return {word: n for word, n in totals(self.tally.pairs(candidate), "pred").items() if word in self._strangers}
