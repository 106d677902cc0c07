"""Writing a result's page to a file, for `--report` and from Python."""

import os
from dataclasses import dataclass, replace
from typing import Any

from errbound.errors import InputError, VoidError
from errbound.report.fit import reading_text
from errbound.report.pages import Provenance, as_html
from errbound.report.view import has_view, result_in
from errbound.storage.fitted_model import FittedModel
from errbound.support.files import PathLike, write_atomically
from errbound.support.outputs import PAGE, check_output
from errbound.verification.api import open_saved


@dataclass(frozen=True)
class PageRequest:
    """Where a page is to go, and the user's own words on it."""

    path: PathLike
    title: str | None = None
    notes: str | None = None

    def write(self, result: Any, provenance: Provenance) -> None:
        if isinstance(fitted := result_in(result), FittedModel):
            source = provenance.source or reading_text(fitted)
            provenance = replace(provenance, source=source, digest=fitted.data.digest)
        write_atomically(self.path, as_html(result, provenance, self.title, self.notes).encode())


def write_report(
    result: Any, path: PathLike, *, title: str | None = None, notes: str | None = None, force: bool = False
) -> None:
    """Write a result as one self-contained page, as `--report` does.

    Parameters
    ----------
    result : object
        A fitted `CertifiedClassifier` or the path of a saved file, or what `check`, `compare` or another function
        returned.
    path : path
        Where to write the HTML. A page of errbound's that is there is replaced, once the new one is whole.
    title, notes : str, optional
        Your own heading, and your own words under the verdict. They are shown as plain text.
    force : bool, default=False
        Replace any other file too.

    Examples
    --------
    >>> import errbound, pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp()) / "page.html"
    >>> write_report(errbound.check(n_errors=3, n_rows=500, max_error=0.02), path, title="March")
    >>> "<title>March</title>" in path.read_text()
    True
    """
    is_file = isinstance(result, str | os.PathLike)
    check_output(path, PAGE, [result] if is_file else [], force=force)
    if is_file:
        result = open_saved(result)
    if not has_view(result_in(result)):
        raise InputError(
            f"There is no page for a {type(result).__name__}. Give a CertifiedClassifier that has been fitted, or the "
            "result of a function such as check."
        )
    if causes := getattr(getattr(result_in(result), "certificate", result), "void_if", ()):
        raise VoidError(f"The verdict is void, so there is no page to hand over. {' '.join(causes)}")
    PageRequest(path, title, notes).write(result, Provenance())
