"""Which column of a test table plays which part, in `check` and `compare`."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from errbound.claims.scales import Scale
from errbound.errors import InputError
from errbound.support.text import quoted
from errbound.tables.column_names import match_names
from errbound.tables.options import NaMeaning, checked_na

# What the candidates' columns hold, by the flag that names them.
CandidateKind = Literal["pred", "score", "loss", "correct"]


@dataclass(frozen=True, kw_only=True)
class CheckRoles:
    """The `candidates` hold predictions or scores or, where there is no `truth`, how wrong or right each row is.

    `classes` are labels that are known to exist, whether or not these rows have them, and so are `subgroups`. Each
    way `by` which the rows are parted is a column, or several to combine. If the rows `lack_labels`, the first
    candidate stands in for the truth, and so only names the classes. Grades are on a `scale`, or are words of which one
    is `right`. A `confidence` says which of a model's predictions to pass on.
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
    scale: Scale | None = None
    right: str | None = None
    lack_labels: bool = False
    classes: tuple[str, ...] = ()
    subgroups: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        names = (self.truth, *self.candidates, *self.by_columns, self.group, self.id, self.judge, self.confidence)
        return list(dict.fromkeys(name for name in names if name is not None))

    @property
    def by_columns(self) -> list[str]:
        return list(dict.fromkeys(column for own in self.by for column in own))

    @property
    def by_names(self) -> tuple[str, ...]:
        return tuple(map("+".join, self.by))

    def with_combinations(self, present: Collection[str]) -> "CheckRoles":
        """Read a+b as the combinations of two columns, unless one that is `present` has that very name."""
        by = tuple(own if own[0] in present else combined_columns("+".join(own)) for own in self.by)
        return _with_parts_apart(replace(self, by=by)) if by != self.by else self

    def as_named_in(self, present: Sequence[str], taken: Iterable[str]) -> "CheckRoles":
        """With the names that the table has, where they differ only as `match_names` allows."""
        roles = self.with_combinations(present)
        own: dict[Any, Any] = match_names(roles.columns, present, taken)
        return replace(
            roles,
            by=tuple(tuple(own.get(name, name) for name in each) for each in roles.by),
            **{part: own.get(name := getattr(self, part), name) for part in ("truth", "group", "id")},
        )

    @property
    def numeric(self) -> tuple[str, ...]:
        if self.kind == "pred" or self.right is not None:
            return () if self.confidence is None else (self.confidence,)
        return (*self.candidates, *([self.judge] if self.judge and self.losses else []))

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
    are_elsewhere: bool = False,
) -> CheckRoles:
    """With `are_elsewhere`, the candidates are in a table of their own, and so may share a name with any column."""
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
        scale=None if scale is None else Scale.read(scale),
    )
