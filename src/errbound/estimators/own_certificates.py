"""A fitted model's guarantee as a certificate with no model in it, which a user's own estimator can be given."""

from typing import Any

import numpy as np
from msgspec.structs import replace as amend

from errbound.errors import InputError
from errbound.models.families import FAMILY_TITLES, outside_part
from errbound.storage.fitted_model import FittedModel
from errbound.storage.provenance import SavedWeights
from errbound.storage.saved_check import Observed, SavedCheck, SavedColumns
from errbound.tables.frames import label_words
from errbound.verification.saved_figures import n_judging_draws, one_step


def certificate_of(fitted: FittedModel, labels_digest: str | None) -> SavedCheck:
    """Describe the model by its kind alone, since an estimator's settings may hold anything."""
    own, data, model = fitted.certificate, fitted.data, fitted.model
    if not isinstance(fitted.prior, SavedWeights):
        raise InputError("With holdout=False the guarantee rests on the model's own length. Keep it whole, with save.")
    n_undecided = sum(cell.n_rows for cell in fitted.confusion if fitted.abstain and cell.prediction == fitted.abstain)
    walk = fitted.walk or one_step(fitted)
    return SavedCheck(
        version=fitted.version,
        verdict="pass" if own.verdict else None,
        delta=own.delta,
        claims=own.claims,
        error_upper=own.error_upper,
        columns=SavedColumns(
            truth=fitted.schema.target.name,
            model="prediction",
            candidates=("prediction",),
            by=tuple(filter(None, [data.by])),
            group=data.group,
            **_of_numbers(fitted),
        ),
        classes=tuple(label_words(np.array(fitted.classes))),
        asked=fitted.settings.asked,
        assume=fitted.settings.assume,
        estimator=type(part.estimator).__name__ if (part := outside_part(model)) else FAMILY_TITLES[model.family],
        weight=fitted.prior.weights[fitted.chosen],
        run=own.run,
        assumptions=fitted.assumptions,
        used=data.used,
        theorems=tuple(dict.fromkeys([*(claim.theorem for claim in own.claims), own.theorem])),
        walk=amend(walk, steps=tuple(amend(step, decision=None) for step in walk.steps)),
        observed=Observed(
            n_rows=own.n_judged,
            n_errors=own.n_errors,
            observed_error=fitted.candidates[fitted.chosen].error,
            pooled_error=own.n_errors / max(1, own.n_judged - n_undecided),
            n_groups=None if own.groups is None else n_judging_draws(fitted),
            n_unlabelled=data.n_unlabelled,
            n_set_aside=own.n_rows - own.n_judged,
            n_decided=None if fitted.abstain is None else own.n_judged - n_undecided,
            positive=fitted.positive,
            objective=fitted.objective if fitted.has_request else None,
            estimates=fitted.estimates,
            baseline=None if fitted.regressor else fitted.baseline,
            confusion=fitted.confusion,
        ),
        digest=labels_digest,
        sketch=data.sketches and data.sketches[0],
        sketched=tuple(each.name for each in fitted.schema.features if not each.left_out),
        warnings=fitted.warnings,
    )


def _of_numbers(fitted: FittedModel) -> dict[str, Any]:
    if (model := fitted.regressor) is None or (asked := fitted.settings.asked.numbers) is None:
        return {}
    ends = {} if asked.tolerance else {end: (end,) for end in model.outputs[1:]}
    return {"kind": "number", "cap": asked.cap, "tolerance": asked.tolerance, **ends}
