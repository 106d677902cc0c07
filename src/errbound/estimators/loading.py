"""`errbound.load`: a model file as a fitted estimator."""

from typing import Any

import msgspec
import numpy as np

from errbound.errors import InputError
from errbound.estimators.certified import CertifiedClassifier
from errbound.estimators.certified_regressor import CertifiedRegressor
from errbound.support.files import PathLike
from errbound.verification.api import open_model


def load(path: PathLike) -> CertifiedClassifier | CertifiedRegressor:
    """Open a model file as a fitted estimator. The file is data only: nothing in it is run.

    Parameters
    ----------
    path : path
        A file that an estimator's `save` or `errbound fit --out` wrote, in this or any earlier version.

    Returns
    -------
    CertifiedClassifier or CertifiedRegressor
        Ready to predict, with its `certificate_`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp()) / "model.json"
    >>> CertifiedClassifier("tree").fit([[0], [1]] * 20, ["a", "b"] * 20).save(path)
    >>> load(path).predict([[1]]).tolist()
    ['b']
    """
    fitted = open_model(path)
    settings, asked = fitted.settings, fitted.settings.asked
    shared: dict[str, Any] = {
        "models": [family for family in settings.families if family != "estimator"],
        "delta": fitted.certificate.delta,
        "max_size": settings.max_size,
        "random_state": fitted.split.seed,
        "require": [each.text for each in asked.require] or None,
        "within": settings.within,
        "increasing": list(settings.increasing) or None,
        "decreasing": list(settings.decreasing) or None,
        "order": {each.name: list(each.categories) for each in fitted.schema.features if each.is_ordered} or None,
        "special": {each.name: list(each.specials) for each in fitted.schema.features if each.specials} or None,
        "use": list(fitted.data.used) or None,
        "assume": list(settings.assume) or None,
    }
    if asked.numbers is not None:
        estimator = CertifiedRegressor(**shared, **msgspec.structs.asdict(asked.numbers))
    else:
        estimator = CertifiedClassifier(
            **shared,
            holdout=settings.holdout,
            max_error=asked.max_error,
            positive=asked.positive,
            costs=asked.costs_by_mistake,
            abstain=fitted.abstention,
            objective=None if asked.objective is None else asked.objective.text,
            max_literals=settings.max_literals,
        )
    try:
        estimator._adopt(fitted, np.array(fitted.classes))
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError("The model file is damaged: its classes are not its schema's labels. Restore it.") from error
    return estimator
