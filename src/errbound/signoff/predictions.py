"""A table of results as evidence: what each predicted word, subgroup and group is taken for."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from errbound.claims.metrics import ERROR, EVERY_CLASS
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
    "number": "no prediction, or ends that cross, which counts as a miss and as the largest error",
    "loss": "no loss, which counts as the worst",
    "correct": "no score, which counts as the worst",
}
_IF_NUMBERS = "If they are amounts, and not classes, give --numeric (numeric=True in Python)."
_FEW_CLASSES = 20
_BUT_NOT_TO_REFUTE = ", though never towards a refutation"


def true_labels(roles: CheckRoles, request: Request, words: Mapping[str, int]) -> TrueLabels:
    """Read the true labels. False alarms are counted on the other class alone, so one class may be all there is."""
    if roles.judge is not None and not words:
        raise no_trusted_rows(str(roles.truth))
    if roles.lack_labels:
        return _predicted_classes(roles, request, words)
    labels = TrueLabels(str(roles.truth), words, roles.spelling, roles.na, roles.classes)
    named = {each.label or request.positive for each in request.requirements}
    are_false_alarms = all(each.metric.name in ("fpr", "specificity") for each in request.requirements)
    if len(labels.classes) > 1 or not are_false_alarms or len(named) > 1 or (positive := named.pop()) is None:
        return labels
    if positive == EVERY_CLASS or labels.has(positive) or not _may_be_another_class(positive, *labels.classes):
        return labels
    return TrueLabels(str(roles.truth), words, roles.spelling, roles.na, (*roles.classes, positive))


def _predicted_classes(roles: CheckRoles, request: Request, words: Mapping[str, int]) -> TrueLabels:
    """With no true labels to go by, take the certified classes, or else two. Any other word may be one of them."""
    column, spelling, na = str(roles.truth), roles.spelling or "merge", roles.na or "missing"
    if roles.classes:
        keys = {word_key(label, spelling) for label in roles.classes}
        own = {word: n for word, n in words.items() if word_key(word, spelling) in keys}
        return TrueLabels(column, own or dict.fromkeys(roles.classes, 0), roles.spelling, na, roles.classes)
    undecided = word_key(request.abstain or "", spelling)
    words = {word: n for word, n in words.items() if word_key(word, spelling) != undecided}
    labels = TrueLabels(column, words, roles.spelling, na)
    named = [word for each in request.requirements if (word := each.label or request.positive)]
    classes = list(labels.classes)
    if spelling == "merge" and EVERY_CLASS not in named:
        wanted = list(dict.fromkeys(labels.find(word) for word in named if labels.has(word)))
        partners = {word for pair in USUAL_PAIRS for word in pair if (wanted or classes)[0].casefold() in pair}
        others = sorted(
            (each for each in classes if each not in wanted), key=lambda each: each.casefold() not in partners
        )
        classes = [*wanted, *others[: 1 if wanted else 2]] if wanted or len(partners) else classes
    words = {word: n for word, n in words.items() if labels.usual.get(word) in classes}
    # A model may flag every row, or none.
    pair = max((sorted(each) for each in USUAL_PAIRS if {word.casefold() for word in classes} < each), default=[])
    return TrueLabels(column, words, roles.spelling, na, pair)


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
        if roles.numbers is not None:
            self.unlabelled, counts = counts.filter(is_trusted=0), counts.filter(is_trusted=1)
            if not counts.height:
                raise InputError(f"Column {quoted(roles.numbers.truth)} is empty. Name the column of true numbers.")
            first = self.unlabelled.filter(candidate=0)
            self.n_unlabelled = int((first.filter(measure=ERROR.measure) if "measure" in first else first)["n"].sum())
        if roles.by:
            counts = self._with_subgroups(counts)
        if roles.group is not None:
            counts = self._with_groups(counts, roles.group)
        if roles.judge is not None:
            self.judged = counts
            counts = self._trusted_grades(counts, roles.judge) if roles.truth is None else counts.drop_nulls("truth")
        if roles.right is not None:
            right = set(counts.filter(pl.col("units") < pl.col("n") * LOSS_UNITS)["candidate"])
            if never := [name for place, name in enumerate(roles.candidates) if place not in right]:
                raise InputError(
                    f"No row of {listed(never)} has the grade {quoted(roles.right)}. Name the right one with "
                    "--positive, and write it the same way in every column."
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
            own = self.unlabelled.filter(is_spare=0) if self._roles.spare else self.unlabelled
            # A subgroup that has no labelled row is empty, and so can pass no gap.
            more["whole"] = pl.concat([self.counts, own.select(self.counts.columns)])
            more["unlabelled"] = self._grouped(own) if has_flagged else None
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
            if self._has_numbers and (2 * n_scores > counts.total() or len(unknown) == len(words)):
                raise InputError(
                    f"Column {quoted(self.labels.column)} holds {len(self.labels.classes):,} different numbers, and "
                    f"the predictions in {quoted(names[candidate])} are seldom one of them. {_IF_NUMBERS}"
                )
            are_scores = 2 * n_scores > counts.total() and not (label_numbers(self.labels.classes) % 1 > 0).any()
            if are_scores or 0 < len(unknown) == len(words):
                advice = (
                    "If those are scores, name the column with --score."
                    if are_scores
                    else "Write both in the same terms."
                )
                whose = "classes" if self._roles.lack_labels else f"true labels in {quoted(self.labels.column)}"
                raise InputError(
                    f"The {whose} are {listed(self.labels.classes)}, but the "
                    f"predictions in {quoted(names[candidate])} are {listed(words)}. {advice}"
                )

    @cached_property
    def _has_numbers(self) -> bool:
        return len(self.labels.classes) > _FEW_CLASSES and not np.isnan(label_numbers(self.labels.classes)).any()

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

    def worst_labels(self) -> Tally:
        """The tally of all the rows, if those with no label had the worst."""
        if any(each.metric.loss.contrast and each.metric.loss.needs_labels for each in self._request.requirements):
            raise InputError("No one labelling is the worst for a gap.")
        if self._roles.numbers is not None:
            return Tally(pl.concat([self.counts, self._grouped(self.unlabelled)]), self._roles.candidates, None, 0)
        return WorstLabels(self.tally, self._grouped(self.unlabelled))

    def _grouped(self, rows: pl.DataFrame) -> pl.DataFrame:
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
        if self._roles.kind == "pred" and not self._roles.lack_labels and self._has_numbers:
            pairs = self.tally.pairs(candidate)
            if 2 * pairs.filter(pl.col("truth") == pl.col("pred"))["n"].sum() < pairs["n"].sum():
                advice.append(f"The labels are numbers, and a near miss counts as an error. {_IF_NUMBERS}")
        if (strays := self._strays(candidate)) and self._roles.lack_labels:
            advice.append(
                f"In {name}, {counted(sum(strays.values()), 'row')} had a prediction other than "
                f"{listed(self.labels.classes)}. Each may be either in another spelling, so it counts against the "
                f"model.{'' if self._roles.classes else ' If those are classes too, say so with --spelling keep.'}"
            )
        elif strays:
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
        what = "in doubt" if self._roles.lack_labels else "no true label"
        return self._notes + ([f"The predictions in {name} that are {what} are {listed(strays, 4)}."] if strays else [])

    def _strays(self, candidate: int) -> dict[str, int]:
        if not self._strangers or self._roles.kind != "pred":
            return {}
        return {word: n for word, n in totals(self.tally.pairs(candidate), "pred").items() if word in self._strangers}
