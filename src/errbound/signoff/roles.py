"""Which column of a test table plays which part, in `check` and `compare`."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from errbound.claims.scales import Scale, Units
from errbound.errors import InputError
from errbound.support.text import quoted
from errbound.tables.column_names import match_names
from errbound.tables.options import NaMeaning, checked_na

# What the candidates' columns hold, by the flag that names them.
CandidateKind = Literal["pred", "score", "loss", "correct", "number"]


@dataclass(frozen=True)
class NumberRoles:
    """The column of true numbers. Each candidate may have a `lower` and an `upper` one, and may be only those."""

    truth: str
    lower: tuple[str, ...] = ()
    upper: tuple[str, ...] = ()
    has_points: bool = True

    @property
    def has_intervals(self) -> bool:
        return bool(self.lower or self.upper)


def only_end(lower: tuple[str, ...], upper: tuple[str, ...]) -> str | None:
    """Name the end that intervals with these columns have, if they have just one."""
    return None if bool(lower) == bool(upper) else "lower" if lower else "upper"


@dataclass(frozen=True, kw_only=True)
class CheckRoles:
    """The `candidates` hold predictions or scores or, where there is no `truth`, how wrong or right each row is.

    `classes` are labels that are known to exist, whether or not these rows have them, and so are `subgroups`. Each
    way `by` which the rows are parted is a column, or several to combine. If the rows `lack_labels`, the first
    candidate stands in for the truth, and so only names the classes. Grades have `units`, or are words of which one
    is `right`. A `confidence` says which of a model's predictions to pass on. The column `spare` marks rows that
    are only predictions, with no test row to match.
    """

    truth: str | None
    candidates: tuple[str, ...]
    kind: CandidateKind = "pred"
    by: tuple[tuple[str, ...], ...] = ()
    group: str | None = None
    id: str | None = None
    judge: str | None = None
    spelling: Literal["merge", "keep"] | None = None
    na: NaMeaning | None = None
    confidence: str | None = None
    units: Units = field(default_factory=Units)
    numbers: NumberRoles | None = None
    right: str | None = None
    lack_labels: bool = False
    spare: str | None = None
    classes: tuple[str, ...] = ()
    subgroups: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        names = (self.truth, *self.candidates, *self.by_columns, self.group, self.id, self.judge, self.confidence)
        return list(dict.fromkeys(name for name in (*names, self.spare, *self._of_numbers) if name is not None))

    @property
    def _of_numbers(self) -> tuple[str, ...]:
        return () if self.numbers is None else (self.numbers.truth, *self.numbers.lower, *self.numbers.upper)

    @property
    def scale(self) -> Scale | None:
        return self.units.range

    def of_one(self, name: str) -> "CheckRoles":
        """Return the columns that one candidate's claims rest on."""
        own, numbers = slice(at := self.candidates.index(name), at + 1), self.numbers
        numbers = numbers and replace(numbers, lower=numbers.lower[own], upper=numbers.upper[own])
        return replace(self, candidates=(name,), numbers=numbers, id=None, spare=None)

    @property
    def by_columns(self) -> list[str]:
        return list(dict.fromkeys(column for own in self.by for column in own))

    @property
    def by_names(self) -> tuple[str, ...]:
        return tuple(map("+".join, self.by))

    def with_combinations(self, present: Collection[str]) -> "CheckRoles":
        """Read a+b as the combinations of two columns, unless one that is `present` has that very name."""
        by = tuple(own if own[0] in present else combined_columns("+".join(own)) for own in self.by)
        if len(set(map(frozenset, by))) < len(by):
            raise InputError("Two of --by name the same columns. Leave one out.")
        return _with_parts_apart(replace(self, by=by)) if by != self.by else self

    def as_named_in(self, present: Sequence[str], taken: Iterable[str]) -> "CheckRoles":
        """With the names that the table has, where they differ only as `match_names` allows."""
        roles = self.with_combinations(present)
        own: dict[Any, Any] = match_names(roles.columns, present, taken)
        return replace(
            roles,
            by=tuple(tuple(own.get(name, name) for name in each) for each in roles.by),
            numbers=self.numbers and replace(self.numbers, truth=own.get(self.numbers.truth, self.numbers.truth)),
            **{part: own.get(name := getattr(self, part), name) for part in ("truth", "group", "id")},
        )

    @property
    def numeric(self) -> tuple[str, ...]:
        if self.kind == "pred" or self.right is not None:
            return () if self.confidence is None else (self.confidence,)
        return (*self.candidates, *([self.judge] if self.judge and self.losses else []), *self._of_numbers)

    @property
    def is_cut(self) -> bool:
        """Whether the labels follow from a threshold on some column."""
        return self.kind == "score" or self.confidence is not None

    def with_right_grade(self, positive: str | None) -> "tuple[CheckRoles, str | None]":
        """Take --positive for the right grade, under --correct. Return what is left of it."""
        if self.kind != "correct" or positive is None:
            return self, positive
        if self.scale is not None:
            raise InputError(
                "--positive names the right grade among words, and --range is for numbers. Give one of them."
            )
        return replace(self, right=positive), None

    @property
    def losses(self) -> tuple[str, ...]:
        return self.candidates if self.kind in ("loss", "correct") else ()

    @property
    def of_predictions(self) -> "CheckRoles":
        """The columns in a separate table of predictions."""
        return CheckRoles(truth=None, candidates=self.candidates, kind=self.kind, id=self.id, right=self.right)


def combined_columns(name: str) -> tuple[str, ...]:
    """Split a+b into its columns.

    >>> combined_columns("sex + age"), combined_columns("65+")
    (('sex', 'age'), ('65+',))
    """
    parts = tuple(dict.fromkeys(part.strip() for part in name.split("+")))
    return parts if all(parts) and "+" in name else (name,)


def _with_parts_apart(roles: CheckRoles) -> CheckRoles:
    """Refuse a column of subgroups that has a part with which it cannot go."""
    if roles.group in roles.by_columns:
        raise _group_in_two_parts(str(roles.group))
    if roles.kind == "score" and (
        shared := next((name for name in roles.by_columns if name in roles.candidates), None)
    ):
        raise _score_in_two_parts(shared, "--by")
    return roles


def _group_in_two_parts(name: str) -> InputError:
    return InputError(
        f"Column {quoted(name)} is --group and has another part too. --group names what was sampled, "
        "such as a patient; --by names the subgroups that each need a bound, such as a region."
    )


def _score_in_two_parts(name: str, flag: str) -> InputError:
    return InputError(
        f"Column {quoted(name)} is both --score and {flag}. Its scores are turned into labels, so give the other part "
        "a column of its own."
    )


def no_truth(kind: str) -> InputError:
    what = "scores" if kind == "score" else "predictions"
    return InputError(f"Give the true labels with --truth, and the model's {what} with --{kind}.")


def _refuse_unlike_numbers(numbers: NumberRoles, units: Units, n_models: int, are_elsewhere: bool) -> None:
    if any(len(ends) not in (0, n_models) for ends in (numbers.lower, numbers.upper)):
        raise InputError("Give each of --pred, --lower and --upper once for every model, or not at all.")
    if numbers.truth in (*numbers.lower, *numbers.upper):
        raise InputError(
            f"Column {quoted(numbers.truth)} is both --truth and an end of the interval. Name the model's own."
        )
    if numbers.has_intervals and (units.tolerance is not None or are_elsewhere):
        raise InputError(
            "--lower and --upper must be in the test table itself. Join them to it first."
            if are_elsewhere
            else "--tolerance says what is inside, and so do --lower and --upper. Give one, or the others."
        )
    if units.cap is not None and not numbers.has_points:
        raise InputError("--cap is for the errors of a prediction. Name its column with --pred.")


def make_roles(
    *,
    truth: str | None,
    candidates: Mapping[CandidateKind, Sequence[str] | None],
    by: str | Sequence[str] | None = None,
    group: str | None = None,
    id: str | None = None,
    judge: str | None = None,
    spelling: Literal["merge", "keep"] | None = None,
    na: NaMeaning | None = None,
    confidence: str | None = None,
    scale: object = None,
    numeric: bool = False,
    lower: Sequence[str] | None = None,
    upper: Sequence[str] | None = None,
    tolerance: object = None,
    cap: object = None,
    are_elsewhere: bool = False,
) -> CheckRoles:
    """With `are_elsewhere`, the candidates are in a table of their own, and so may share a name with any column."""
    if numeric or lower or upper or tolerance is not None or cap is not None:
        others = [*candidates.items(), ("judge", judge), ("confidence", confidence), ("range", scale)]
        if flag := next((name for name, each in others if each and name != "pred"), None):
            raise InputError(f"--{flag} cannot go with numbers. Give --truth, with --pred or with --lower and --upper.")
        points, ends = tuple(candidates.get("pred") or ()), (tuple(lower or ()), tuple(upper or ()))
        names = points or ends[0] or ends[1]
        if truth is None or not names:
            raise InputError("Give the true numbers with --truth, and the model's with --pred, or --lower and --upper.")
        roles = make_roles(
            truth=truth,
            candidates={"pred": names},
            by=by,
            group=group,
            id=id,
            spelling=spelling,
            na=na,
            are_elsewhere=are_elsewhere,
        )
        numbers, units = NumberRoles(truth, *ends, bool(points)), Units.of_numbers(cap, tolerance)
        _refuse_unlike_numbers(numbers, units, len(names), are_elsewhere)
        return replace(roles, truth=None, kind="number", numbers=numbers, units=units)
    given = {kind: tuple(names) for kind, names in candidates.items() if names}
    kind, names = next(reversed(given.items()), ("pred", ()))
    if kind in ("loss", "correct") and ("pred" in given or truth is not None):
        raise InputError(f"--{kind} takes the place of --truth and --pred. Give it, or them.")
    if kind in ("loss", "correct") and judge is not None and (len(names) > 1 or judge in names or are_elsewhere):
        raise InputError(
            f"A graded --judge grades one model. Give its trusted grades with one --{kind}, and the judge's in another "
            "column of the same table."
        )
    if scale is not None and kind not in ("loss", "correct"):
        raise InputError("--range is the scale of --correct or --loss. Give one of those, or leave it out.")
    if confidence is not None and (
        kind != "pred" or len(names) != 1 or judge or are_elsewhere or confidence in (truth, *names)
    ):
        raise InputError(
            "--confidence goes with one --pred, in another column of the same table, and with no --judge. For a "
            "--score, --abstain alone finds a band."
        )
    if len(given) > 1:
        raise InputError(f"Give the models in one way: with --{' or with --'.join(given)}, not both.")
    if not names or (truth is None and (kind == "score" or (kind == "pred" and judge is not None))):
        raise no_truth(kind)
    if spelling not in (None, "merge", "keep"):
        raise InputError(f"--spelling takes merge or keep, got {spelling!r}.")
    if are_elsewhere and id is None:
        raise InputError("--predictions needs --id, to name the column of IDs by which the two tables are joined.")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"Column {quoted(name)} is given {count} times. Name each model once.")
    own = () if are_elsewhere else names
    if truth in own:
        raise InputError(f"Column {quoted(str(truth))} is both --truth and --{kind}. Name the model's own column.")
    ways = tuple(dict.fromkeys([by] if isinstance(by, str) else by or ()))
    if kind == "score" and (shared := next((name for name in (*ways, judge) if name in own), None)):
        raise _score_in_two_parts(shared, "--judge" if shared == judge else "--by")
    if len(ways) > 1 and (odd := next((name for name in ways if "=" in name), None)):
        raise InputError(f"With several --by, a subgroup is named as column=value. Rename the column {quoted(odd)}.")
    if judge is not None and judge == truth:
        raise InputError(f"Column {quoted(judge)} is both --truth and --judge. --truth holds the trusted labels alone.")
    if group is not None and group in (truth, *ways, *own):
        raise _group_in_two_parts(group)
    return CheckRoles(
        truth=truth,
        candidates=names,
        kind=kind,
        by=tuple((name,) for name in ways),
        group=group,
        id=id,
        judge=judge,
        spelling=spelling,
        na=checked_na(na),
        confidence=confidence,
        units=Units(None if scale is None else Scale.read(scale)),
    )
