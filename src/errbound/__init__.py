"""Readable models with proven guarantees, and sign-off for any other."""

from importlib import import_module
from typing import TYPE_CHECKING

from errbound.support.display import set_renderer as _set_renderer
from errbound.version import __version__ as __version__

if TYPE_CHECKING:
    from errbound.claims.records import Certificate as Certificate
    from errbound.classroom.shattering.api import capacity as capacity
    from errbound.errors import GuaranteeWarning as GuaranteeWarning
    from errbound.errors import InputError as InputError
    from errbound.estimators.certified import CertifiedClassifier as CertifiedClassifier
    from errbound.estimators.certified_regressor import CertifiedRegressor as CertifiedRegressor
    from errbound.estimators.loading import load as load
    from errbound.estimators.srm import SRMSearch as SRMSearch
    from errbound.estimators.study import Study as Study
    from errbound.estimators.training_bounds import training_bound as training_bound
    from errbound.exporting.api import export as export
    from errbound.lab.decomposition import bias_variance as bias_variance
    from errbound.planning.bounds import bound as bound
    from errbound.planning.plans import plan as plan
    from errbound.report.page_files import write_report as write_report
    from errbound.report.plots import plot as plot
    from errbound.signoff.api import check as check
    from errbound.signoff.api import compare as compare
    from errbound.signoff.verifying import verify as verify

# Imported on first use, so that a quick command never pays for scikit-learn or Numba.
_HOMES = {
    "Certificate": "claims.records",
    "CertifiedClassifier": "estimators.certified",
    "CertifiedRegressor": "estimators.certified_regressor",
    "GuaranteeWarning": "errors",
    "InputError": "errors",
    "bound": "planning.bounds",
    "SRMSearch": "estimators.srm",
    "Study": "estimators.study",
    "bias_variance": "lab.decomposition",
    "capacity": "classroom.shattering.api",
    "plot": "report.plots",
    "check": "signoff.api",
    "compare": "signoff.api",
    "export": "exporting.api",
    "load": "estimators.loading",
    "plan": "planning.plans",
    "training_bound": "estimators.training_bounds",
    "verify": "signoff.verifying",
    "write_report": "report.page_files",
}
_PACKAGES = ("classes", "estimators", "lab", "theorems")
__all__ = list(_HOMES)

# Python runs this file before any other of the package, so even an unpickled result finds its renderer.
_set_renderer(lambda result: import_module("errbound.report.pages").as_html(result))


def __getattr__(name: str) -> object:
    if name in _PACKAGES:
        return import_module(f"errbound.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'errbound' has no attribute {name!r}")
    return getattr(import_module(f"errbound.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES, "__version__"]
