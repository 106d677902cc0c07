"""What `verify` returns."""

from dataclasses import dataclass, field

from errbound.claims.records import Claim, Verdict
from errbound.support.display import Displayed


@dataclass(frozen=True)
class Finding:
    """`claim` says what is so if `passed`."""

    name: str
    passed: bool
    claim: str


@dataclass(frozen=True, kw_only=True)
class Verification(Displayed):
    """`error_upper`, `delta` and `claims` repeat the file's, and are empty unless it was verified.

    With groups, the claim is about the average one. The `verdict` is "fail" if a check failed, and "void" if none did
    but the guarantee does not hold, for the causes in `void_if`.
    """

    verified: bool
    verdict: Verdict
    error_upper: float | None
    delta: float | None
    checks: tuple[Finding, ...]
    not_checked: tuple[str, ...]
    n_groups: int | None = None
    void_if: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    claims: tuple[Claim, ...] = ()
    abstain: str | None = None
    n_unlabelled: int = 0
    _by: tuple[str, ...] = field(default=(), repr=False)
    _flags_all_rows: bool = field(default=False, repr=False, compare=False)

    def __bool__(self) -> bool:
        return self.verified
