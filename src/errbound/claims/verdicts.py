"""What a result can conclude, and the facts that a user may declare where the rows leave that in doubt."""

from collections.abc import Iterable
from typing import Literal, cast, get_args

from errbound.errors import InputError
from errbound.support.text import quoted, suggestion

# "void" is for rows that break an assumption. It comes with no bound.
Verdict = Literal["pass", "not_shown", "fail", "void"]
Fact = Literal["independent", "labelled-only", "unordered", "unsteered"]

FACTS: tuple[Fact, ...] = get_args(Fact)


class TrueIfPassed:
    """A result that is true only if its `verdict` is "pass", so that `if check(...)` cannot let a failure through."""

    verdict: Verdict | None

    def __bool__(self) -> bool:
        if self.verdict is None:
            raise InputError(
                f"This {type(self).__name__} is neither true nor false, because nothing was required of it. Give a "
                "requirement, such as max_error=0.05, or read its bound."
            )
        return self.verdict == "pass"


def checked_facts(given: object) -> tuple[Fact, ...]:
    """Read `--assume`: one fact, several or none.

    >>> checked_facts(["unordered", "Labeled_only"]), checked_facts(None)
    (('labelled-only', 'unordered'), ())
    """
    words = given if isinstance(given, Iterable) and not isinstance(given, str) else () if given is None else [given]
    facts = {str(word).strip().lower().replace("_", "-").replace("labeled", "labelled") for word in words}
    if unknown := sorted(facts - {*FACTS}):
        raise InputError(f"--assume takes no fact {quoted(unknown[0])}. {suggestion(unknown[0], FACTS)}")
    return cast(tuple[Fact, ...], tuple(sorted(facts)))
