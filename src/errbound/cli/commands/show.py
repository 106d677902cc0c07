"""`errbound show`."""

import typer

from errbound.cli.options import Explain, Force, Json, Notes, Report, SavedModel, Title
from errbound.cli.output import ExitCode, page_request, print_json, print_result, print_warnings, write_page

EXAMPLE = "errbound show model.json --report report.html"
GROUPS = {"Start here": "--report"}


def show(
    model: SavedModel,
    report: Report = None,
    force: Force = False,
    title: Title = None,
    notes: Notes = None,
    explain: Explain = False,
    as_json: Json = False,
) -> None:
    """Print a saved model or certificate, from the file alone. Exits with 3 if it is void."""
    from errbound.report.fit import fit_summary, reading_text
    from errbound.signoff.saving import as_check
    from errbound.storage.saved_check import SavedCheck
    from errbound.support.outputs import PAGE, check_outputs
    from errbound.verification.api import open_saved

    page = page_request(report, title, notes)
    check_outputs([(report, PAGE)], [model], force=force)
    if isinstance(fitted := open_saved(model), SavedCheck):
        if page is not None:
            write_page(page, fitted, digest=fitted.digest)
        print_result(as_check(fitted) if as_json else fitted, as_json=as_json, explain=explain)
        print_warnings(fitted.warnings)
        return
    is_void = fitted.certificate.verdict == "void"
    if page is not None and not is_void:
        write_page(page, fitted)
    if as_json:
        print_json(fit_summary(fitted))
    else:
        print_result(fitted, as_json=False, explain=explain, source=reading_text(fitted))
    print_warnings([*fitted.notes, *fitted.warnings])
    if is_void:
        raise typer.Exit(ExitCode.NOT_SHOWN)
