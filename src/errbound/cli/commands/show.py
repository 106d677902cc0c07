"""`errbound show`."""

from errbound.cli.options import Explain, Json, Notes, Report, SavedModel, Title
from errbound.cli.output import page_request, print_json, print_result, print_warnings, write_page

EXAMPLE = "errbound show model.json --report report.html"
GROUPS = {"Start here": "--report"}


def show(
    model: SavedModel,
    report: Report = None,
    title: Title = None,
    notes: Notes = None,
    explain: Explain = False,
    as_json: Json = False,
) -> None:
    """Print a saved model with its certificate, from the file alone."""
    from errbound.files import check_destinations
    from errbound.report.fit import fit_summary, reading_text
    from errbound.verification.api import open_model

    page = page_request(report, title, notes)
    check_destinations([report], [model])
    record = open_model(model)
    if page is not None:
        write_page(page, record)
    if as_json:
        print_json(fit_summary(record))
    else:
        print_result(record, as_json=False, explain=explain, source=reading_text(record))
    print_warnings(record.warnings)
