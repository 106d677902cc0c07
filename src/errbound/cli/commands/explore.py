from pathlib import Path
from typing import Annotated

from errbound.cli import learning
from errbound.cli.learning import Learning, learns
from errbound.cli.options import option
from errbound.cli.output import print_json, print_warnings, write_page

EXAMPLE = "errbound explore loans.csv --target status --positive bad --require 'recall>=0.8'"
GROUPS = learning.groups_with("--open-rows")


@learns
def explore(
    given: Learning,
    open_rows: Annotated[str | None, option("FILE", "Write the open rows, for work in any other tool.")] = None,
) -> None:
    """Try a request for free: see the model that fit would judge, its chance of a pass, and what is within reach.

    It takes the options of fit, and uses only the open rows, so run it as often as you like. It gives no guarantee.
    """
    from errbound.fitting.exploring import explore_table
    from errbound.fitting.proposing import VoidBeforeSearchError
    from errbound.report.fit import reading_text
    from errbound.report.open_rows import OPEN_ROWS, write_open_rows
    from errbound.report.studies import exploration_view, study_lines, void_exploration
    from errbound.report.terminal import as_text, labelled
    from errbound.studies.fingerprint import TableInHand
    from errbound.support.text import quoted
    from errbound.tables.stream import Stream

    given.check_outputs(open_rows, OPEN_ROWS)
    try:
        with given.opened() as (rows, roles, job, ledger, progress, workers):
            found = explore_table(rows, roles, job, ledger, progress, workers)
            if open_rows is not None:
                written = Stream.of_table(write_open_rows(rows, found._open_rows, open_rows, force=given.force))
                if ledger is not None:
                    ledger.add_open_table(Path(open_rows).name, TableInHand(written, roles.target).fingerprint)
    except VoidBeforeSearchError as stop:
        given.stop_as_void(stop.causes, [open_rows], void_exploration(stop.causes))
    lines = study_lines(ledger)
    if open_rows is not None:
        lines.append(("Saved", f"the open rows, in {quoted(open_rows)}"))
    if given.page is not None:
        write_page(given.page, found, rows)
    if given.as_json:
        print_json(found)
    else:
        text = as_text(
            exploration_view(found),
            explain=given.explain,
            is_brief=not given.explain,
            source=reading_text(found._draft, rows.name),
        )
        print("\n".join(filter(None, [text, labelled(lines)])))
    print_warnings(found.warnings)
