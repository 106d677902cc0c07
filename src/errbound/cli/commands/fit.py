import shlex
from itertools import pairwise
from typing import Annotated

import typer

from errbound.cli import learning
from errbound.cli.learning import Learning, learns
from errbound.cli.options import option
from errbound.cli.output import ARGUMENTS, ExitCode, print_json, print_warnings, write_page

EXAMPLE = "errbound fit loans.csv --target status --out model.json"
GROUPS = learning.groups_with("--out")


@learns
def fit(
    given: Learning, out: Annotated[str | None, option("MODEL", "Save the model and its certificate.")] = None
) -> None:
    """Learn a readable model that provably meets your requirements, or has a proven bound on its true error.

    Each different run on one table gets less of delta, so try things out with explore first. Exits with 3, and saves
    nothing, if no model is shown to meet the requirements, or if the table voids the guarantee.
    """
    from errbound.fitting.fit import fit_table
    from errbound.fitting.proposing import VoidBeforeSearchError
    from errbound.report.fit import fit_summary, fit_view, reading_text, void_summary
    from errbound.report.studies import study_lines
    from errbound.report.terminal import as_text, labelled
    from errbound.storage.file import save_record
    from errbound.support.outputs import MODEL
    from errbound.support.text import printable, quoted

    given.check_outputs(out, MODEL)
    try:
        with given.opened() as (rows, roles, job, ledger, progress, workers):
            fitted = fit_table(
                rows,
                roles,
                job,
                progress,
                workers,
                ledger=ledger,
                anyway=given.anyway,
                opens=ledger is None,
                stops_if_void=True,
            )
    except VoidBeforeSearchError as stop:
        given.stop_as_void(stop.causes, [out], void_summary(stop.causes, stop.n_rows, given.job.delta, None))
    certificate = fitted.certificate
    if causes := certificate.void_if:
        given.stop_as_void(
            causes, [out], void_summary(causes, certificate.n_rows, job.delta, certificate.run), certificate.run
        )
    is_shown = fitted.shortfall is None
    if out is not None and is_shown:
        save_record(fitted, out)
    if given.page is not None:
        write_page(given.page, fitted, rows)
    if given.as_json:
        print_json(fit_summary(fitted))
    else:
        source = reading_text(fitted, rows.name)
        print(as_text(fit_view(fitted), explain=given.explain, source=source, is_brief=not given.explain))
        lines = study_lines(ledger)
        if out is not None:
            saved = f"{quoted(out)}, for errbound predict, export and verify"
            lines.append(("Saved", saved if is_shown else f"nothing was written to {quoted(out)}"))
        if (rare := fitted.ignored_class) is not None:
            lines.append(("Next", f"it all but ignores {quoted(rare[0])}. To catch most of those, try:"))
        if lines:
            print(labelled(lines))
        if rare is not None:
            positive = () if job.settings.asked.positive == rare[0] else ("--positive", rare[0])
            print(f"  {printable(shlex.join(['errbound', *_as_exploring(), '--require', 'recall>=0.8', *positive]))}")
    print_warnings([*fitted.notes, *fitted.warnings])
    if not is_shown:
        raise typer.Exit(ExitCode.NOT_SHOWN)


def _as_exploring() -> list[str]:
    """Write this command as one of `explore`, which saves no model."""
    words = ARGUMENTS.get()
    kept = (
        word
        for before, word in pairwise(words)
        if "--out" not in (before, word.partition("=")[0]) and word != "--force"
    )
    return ["explore", *kept]
