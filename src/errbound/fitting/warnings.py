"""Warnings about the data and the result. They change no number."""

import shlex

from errbound.claims.judging import pooled_warnings
from errbound.engine.tally import Tally
from errbound.engine.true_labels import totals
from errbound.fitting.proposal_rows import ParsedSample
from errbound.storage.fitted_model import FittedModel
from errbound.support.text import counted, listed, percent, printable, quoted
from errbound.tables.rows import OTHER
from errbound.tables.schema import Schema
from errbound.tables.specials import heap_note
from errbound.tables.word_keys import word_key

_MOST_HEAPS = 3


def unknown_label_warnings(schema: Schema, tally: Tally) -> list[str]:
    known = {word_key(label, schema.spelling) for label in schema.labels}
    judged = totals(tally.pairs(0), "truth")
    if not (n_unknown := sum(n for label, n in judged.items() if word_key(label, schema.spelling) not in known)):
        return []
    return [
        f"The label of {counted(n_unknown, 'judging row')} does not occur among the proposal rows. "
        "The model never predicts it, so each counts as an error."
    ]


def category_notes(proposal: ParsedSample) -> list[str]:
    """Tell of merged spellings, numbers that look like codes, and rare categories. These may quote a cell."""
    schema, warnings = proposal.schema, []
    for column in schema.features:
        if column.merged and not column.left_out:
            other, usual = next(iter(column.merged.items()))
            warnings.append(
                f"In column {quoted(column.name)}, spellings were merged, such as {quoted(other)} into "
                f"{quoted(usual)}. --spelling keep holds them apart."
            )
    numbers = (name for name, each in proposal.rows.columns.items() if each.kind == "number" and not each.specials)
    warnings += list(filter(None, (heap_note(name, proposal.rows.finite(name)) for name in numbers)))[:_MOST_HEAPS]
    one_offs = [
        column.name
        for column in schema.features
        if column.categories and not column.left_out and (proposal.rows.values[column.name] == OTHER).mean() > 0.5
    ]
    if one_offs:
        warnings.append(f"Most values in {listed(one_offs)} are too rare to learn from, as IDs or free text would be.")
    return warnings


def result_warnings(fitted: FittedModel) -> list[str]:
    certificate, baseline, chosen = fitted.certificate, fitted.baseline, fitted.candidates[fitted.chosen]
    if certificate.verdict == "void":
        return []
    if certificate.verdict == "not_shown":
        return [
            *fitted.contradictions,
            "No model was shown to meet the requirements, so this one, which came closest, has no guarantee.",
        ]
    if fitted.schema.is_numeric:
        return [*fitted.contradictions, *(pooled_warnings(certificate.claims) if certificate.groups else ())]
    warnings, upper = list(fitted.contradictions), certificate.error_upper
    remedy = "" if fitted.contradictions else " It needs more rows or more telling columns."
    if (rare := fitted.ignored_class) is not None:
        label, n_caught, n_rows = rare
        warnings.append(
            f"This model all but ignores {quoted(label)}: it catches {n_caught:,} of {n_rows:,}. That is what least "
            f"error asks for. If that class matters, ask for it, as with --positive {shlex.quote(printable(label))} "
            "--require 'recall>=0.8' (in Python, positive= and require=)."
        )
    if certificate.is_vacuous:
        warnings.append("The bound is vacuous: any model has an error of at most 100%. It needs more rows.")
    elif upper is not None and upper >= baseline.error and fitted.walk is None:
        advice = "" if rare else remedy
        if (fitted.frontier[-1].error_upper or 1) < baseline.error:
            advice = " --within 0 would do better."
        warnings.append(
            f"The bound is vacuous in practice: it is no better than always guessing {quoted(baseline.label)}, "
            f"which errs on about {percent(baseline.error)}.{advice}"
        )
    answers = {cell.prediction for cell in fitted.confusion if cell.n_rows} - {fitted.settings.asked.abstain, None}
    if fitted.walk is not None and len(answers) == 1 and not fitted.claims_a_ranking:
        what = "decided judging row" if fitted.settings.asked.abstain else "judging row"
        warnings.append(
            f"This model gives every {what} the label {quoted(str(answers.pop()))}."
            + ("" if fitted.settings.asked.abstain else f" That meets the request, but tells no rows apart.{remedy}")
        )
    pooled = certificate.n_errors / certificate.n_judged
    if certificate.groups is not None and upper is not None and pooled > upper:
        warnings.append(
            f"The error over pooled rows, about {percent(pooled)}, is above the bound and far from the mean over "
            f"groups, {percent(chosen.error)}. The bound weights groups equally, and large groups fare worse."
        )
    elif certificate.groups is not None:
        warnings += pooled_warnings(certificate.claims)
    return warnings
