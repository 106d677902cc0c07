"""Putting a fit's result together: a model that was judged, or a draft that has only the open rows behind it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec.structs import replace as amend

from errbound.breaches.search import telling_advice
from errbound.breaches.survey import advice_from, survey_sample
from errbound.claims.assumptions import Assumption, fit_assumptions, in_words, needs_alike_rows
from errbound.claims.judging import estimates_of
from errbound.claims.metrics import EVERY_CLASS
from errbound.claims.questions import request_assumptions
from errbound.claims.records import Claim, FitCertificate, Run, commonest_label
from errbound.claims.scales import Units
from errbound.fitting.counting import TableFacts
from errbound.fitting.directions import contradictions
from errbound.fitting.judging import Winner, group_tallies
from errbound.fitting.proposing import Proposal
from errbound.fitting.target import python_values
from errbound.fitting.warnings import category_notes, unknown_label_warnings
from errbound.models.families import outside_part
from errbound.predicting.own_rows import opening_sum_of, sketches_of
from errbound.storage.fitted_model import MOST_CLASSES_IN_CONFUSION, FittedModel, Outlook
from errbound.storage.profile import ColumnProfile
from errbound.storage.provenance import Data, Split, TimeSplit
from errbound.tables.digest import DIGEST_ALGORITHM, table_digest
from errbound.tables.doubts import UnparsedCells, find_unparsed, reading_warnings
from errbound.tables.rows import QUARTERS, Rows
from errbound.tables.split import leading_positions, packed
from errbound.tables.table import Table
from errbound.tables.words import unplain_warnings
from errbound.theorems.decisions import FALLBACK_WALK
from errbound.version import __version__


def judged_result(proposal: Proposal, winner: Winner, facts: TableFacts, run: Run | None) -> FittedModel:
    """Give the chosen candidate its certificate, and all that is needed to recheck it."""
    target, seen, (sample, inspection), timeline = (
        proposal.target,
        proposal.seen,
        proposal.whole_look,
        proposal.target.timeline,
    )
    rows = seen.rows
    if timeline is not None:
        # The profile is of the rows that the future is taken to be like.
        rows = rows.take(np.flatnonzero(timeline.row_times[sample.places] >= timeline.judged_from), rows.values)
    fitted = _result(
        proposal,
        winner,
        run,
        rows,
        facts.n_missing,
        baseline=None
        if target.is_numeric
        else target.baseline(np.arange(0) if timeline is None else proposal.unjudged_rows),
        notes=_notes(proposal, winner, sample.table, seen.rows, facts.unparsed),
        warnings=(*target.warnings, *(() if target.is_numeric else unknown_label_warnings(seen.schema, winner.tally))),
    )
    data = amend(
        fitted.data,
        digest=table_digest([facts.hashes]),
        rows_sum=f"{facts.rows_sum:016x}",
        opening_sum=opening_sum_of(target.index, fitted.model.columns),
        sketches=sketches_of(sample.table, seen.schema, fitted.model.columns),
    )
    return replace(
        fitted, data=data, warnings=(*fitted.warnings, *advice_from(inspection.advice_on(fitted.model, seen)))
    )


def draft_result(proposal: Proposal, winner: Winner, run: Run | None) -> FittedModel:
    """Describe a model that has no guarantee. Nothing in it depends on a sealed row, but on how many there are."""
    sample, table, n_rows = proposal.prior.proposal, proposal.learned.table, proposal.target.index.n_rows
    rows, labels = sample.rows, sample.schema.labels or QUARTERS
    survey = survey_sample(proposal.learned, sample.schema, rows, sample.labels, proposal.stream.n_rows)
    return _result(
        proposal,
        winner,
        run,
        rows,
        {name: round(float(rows.is_missing(name).mean()) * n_rows) for name in rows.columns},
        baseline=commonest_label(
            dict(zip(labels, np.bincount(sample.labels, sample.weights, len(labels)).tolist(), strict=True))
        ),
        notes=_notes(proposal, winner, table, rows, find_unparsed(table, rows)),
        warnings=advice_from(telling_advice(survey)),
    )


def _notes(proposal: Proposal, winner: Winner, table: Table, rows: Rows, strays: UnparsedCells) -> tuple[str, ...]:
    """Say how the columns were read. Their kinds are nothing to a user's estimator, which gets them as given."""
    is_own = outside_part(proposal.candidates[winner.chosen].model) is None
    kinds = {name: kind for name, kind in proposal.stream.schema.items() if name not in proposal.roles.ignored}
    return (
        *reading_warnings(table, rows, strays, with_kinds=is_own),
        *(category_notes(proposal.prior.proposal) + unplain_warnings(kinds) if is_own else ()),
    )


def _result(
    proposal: Proposal, winner: Winner, run: Run | None, rows: Rows, n_missing: Mapping[str, int], **others: Any
) -> FittedModel:
    target, roles, request, tally, prior = (
        proposal.target,
        proposal.roles,
        proposal.request,
        winner.tally,
        proposal.prior,
    )
    (model, calibration), schema = prior.with_scores(winner.chosen), prior.proposal.schema
    (certificate, assumptions), positive = _certificate(proposal, winner, run), _positive(proposal, winner)
    training, word = None if proposal.ledger is None else proposal.ledger.training, request.objective.label
    fitted = FittedModel(
        version=__version__,
        certificate=certificate,
        assumptions=assumptions,
        model=model,
        decision=winner.decision,
        calibration=calibration,
        typical=prior.proposal.typical(model, winner.decision),
        monotone_label=proposal.monotone_label,
        schema=schema,
        classes=python_values(list(tally.classes)),
        named_columns=True,
        profile={
            name: ColumnProfile.of(rows, name, n_missing[name])
            if name in model.columns
            else ColumnProfile(n_missing=n_missing.get(name, 0))
            for name in (column.name for column in schema.features)
        },
        reader=target.index.stream.reading,
        data=Data(
            group=roles.group,
            by=roles.by,
            ignored=roles.ignored,
            used=roles.used,
            no_label=target.labels.no_label,
            n_unlabelled=target.n_unlabelled,
            n_test_rows=None if training is None else proposal.stream.n_rows - training.record.fingerprint.n_rows,
            digest_algorithm=DIGEST_ALGORITHM,
            digest="",
        ),
        settings=proposal.job.settings,
        split=_split(proposal),
        prior=prior.saved(winner.chosen),
        candidates=winner.judged,
        chosen=winner.chosen,
        walk=winner.walk,
        objective=request.objective.metric.name,
        objective_label=None if word in (None, EVERY_CLASS) else tally.find_label(str(word)),
        positive=positive,
        estimates=estimates_of(request, tally, 0, positive),
        shortfall=winner.shortfall and _outlook_in_units(proposal, winner.shortfall),
        contradictions=contradictions(proposal.job.settings, prior.proposal, proposal.monotone_label),
        confusion=tally.confusion(0) if len(tally.classes) <= MOST_CLASSES_IN_CONFUSION else (),
        **others,
    )
    return replace(fitted, **winner.of_numbers)


def _in_units(proposal: Proposal, claims: Sequence[Claim]) -> tuple[Claim, ...]:
    asked = proposal.job.settings.asked
    units = Units() if asked.numbers is None else asked.numbers.units
    return units.claims(claims, [each.requirement for each in asked.require])


def _outlook_in_units(proposal: Proposal, outlook: Outlook) -> Outlook:
    return replace(
        outlook,
        within_reach=_in_units(proposal, outlook.within_reach),
        obstacle=None if outlook.obstacle is None else _in_units(proposal, [outlook.obstacle])[0],
        alternatives=_in_units(proposal, outlook.alternatives),
    )


def _split(proposal: Proposal) -> Split:
    (rule, seed, derived), unjudged, timeline = proposal.seeding, proposal.unjudged, proposal.target.timeline
    if timeline is None or timeline.is_panel:
        usual = np.sort(leading_positions(derived, proposal.target.index.n_draws, len(unjudged)))
    else:
        usual = timeline.early_draws
    time = (
        None
        if timeline is None
        else TimeSplit(**{name: getattr(timeline, name) for name in TimeSplit.__struct_fields__})
    )
    return Split(
        hash=rule,
        seed=seed,
        derived_seed=f"{derived:016x}",
        n_proposal=len(unjudged),
        time=time,
        unjudged=None if np.array_equal(usual, unjudged) else packed(unjudged),
    )


def _positive(proposal: Proposal, winner: Winner) -> str | None:
    """Find the class that the estimates are about: the one that was named or asked about, or of two the rarer."""
    classes, named = winner.tally.classes, {claim.label for claim in winner.claims} - {None}
    if len(classes) > MOST_CLASSES_IN_CONFUSION and proposal.request.wants_least_error:
        return None
    if len(named) == 1:
        return named.pop()
    return winner.positive or (min(classes, key=classes.__getitem__) if len(classes) == 2 else None)


def _certificate(proposal: Proposal, winner: Winner, run: Run | None) -> tuple[FitCertificate, tuple[Assumption, ...]]:
    chosen, request, target, used = winner.judged[winner.chosen], proposal.request, proposal.target, proposal.roles.used
    n_judged, is_binomial = int(winner.tally.once_each["n"].sum()), request.wants_least_error and not request.is_grouped
    assumptions = fit_assumptions(
        is_grouped=request.is_grouped,
        has_unlabelled=target.n_unlabelled > 0,
        has_estimators=bool(proposal.job.estimators),
        is_timed=target.timeline is not None,
        is_panel=target.timeline is not None and target.timeline.is_panel,
        are_alike=needs_alike_rows(is_binomial, request.delta, n_judged - chosen.n_errors),
        has_used=bool(used),
        is_in_study=proposal.ledger is not None,
        facts=proposal.job.settings.assume,
    )
    assumptions += tuple(request_assumptions(request, winner.tally))
    certificate = FitCertificate(
        error_upper=chosen.error_upper,
        verdict=chosen.verdict,
        delta=request.delta,
        theorem=FALLBACK_WALK.id if request.is_walked else winner.claims[0].theorem,
        n_rows=target.index.n_rows,
        n_errors=chosen.n_errors,
        assumes=in_words(assumptions, winner.tally.classes, used),
        n_judged=n_judged,
        log_prior=chosen.log_prior,
        groups=group_tallies(winner.tally) if request.is_grouped else None,
        claims=_in_units(proposal, winner.claims),
        run=run,
    )
    return certificate, assumptions
