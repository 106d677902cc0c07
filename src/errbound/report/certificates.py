"""The views of a certificate, and of its verification."""

from errbound.claims.records import Certificate
from errbound.report.statements import (
    certificate_lines,
    errors_in,
    per_group,
    scope_among,
    void_view,
    wanted_text,
    with_confidence,
)
from errbound.report.view import View
from errbound.support.text import percent_up
from errbound.theorems.catalogue import THEOREMS
from errbound.verification.results import Verification


def certificate_view(certificate: Certificate) -> View:
    if certificate.void_if:
        return void_view(certificate.void_if)
    # Each kind of certificate has its own rows that were not counted.
    n_counted = getattr(certificate, "n_judged", certificate.n_rows - getattr(certificate, "n_kept", 0))
    return View(
        guarantee=certificate_lines(certificate),
        facts=[("Observed", errors_in(certificate.n_errors, n_counted))],
        assumptions=certificate.assumes,
        theorem_names=[THEOREMS[certificate.theorem].name],
    )


def verification_view(result: Verification) -> View:
    checks = [("Checked", each.claim) if each.passed else ("FAILED", f"not so: {each.claim}") for each in result.checks]
    facts = [*checks, *(("Unchecked", limit) for limit in result.not_checked)]
    if result.verdict == "void":
        return void_view(result.void_if)
    if result.delta is None:
        headline = "FAILED: do not rely on this model's guarantee until the cause is found."
        return View(headline=headline, tone="fail", facts=facts, warnings=result.warnings)
    if len(result.claims) == 1 and (result.claims[0].metric, result.claims[0].limit) == ("error", None):
        claim = f"the bound of {percent_up(result.claims[0].bound)}"
    else:
        claim = f"the guarantee of {wanted_text(result.claims, result.abstain, *result._by)}"
    claim += f"{per_group(result.n_groups, 'on', result.claims)} {with_confidence(result.delta)}"
    if result.n_unlabelled and (scope := scope_among(result.claims, flags_all_rows=result._flags_all_rows)):
        claim += f"{scope},"
    recounted = any(check.name == "recount" for check in result.checks)
    headline = f"VERIFIED: {claim} follows from {'this table' if recounted else 'the saved counts'}."
    return View(headline=headline, tone="pass", facts=facts, warnings=result.warnings)
