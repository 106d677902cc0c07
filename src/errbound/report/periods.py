"""What a fit that was judged on the latest rows shows of time."""

from collections.abc import Callable

from errbound.report.view import Lines, ReportTable
from errbound.storage.fitted_model import FittedModel, Period
from errbound.support.text import counted, percent, quoted


def period_lines(fitted: FittedModel) -> Lines:
    if (time := fitted.split.time) is None:
        return []
    judged, certificate = [each for each in fitted.periods if each.is_judged], fitted.certificate
    n_set_aside = certificate.n_rows - sum(each.n_rows for each in fitted.periods)
    if time.is_panel:
        n_groups = sum(each.n_groups for each in certificate.groups or ())
        text = (
            f"judged on {quoted(time.column.name)} {_span(judged[0], judged[-1])}, in {counted(n_groups, 'group')} "
            "that it never saw. It learned from the earlier rows of other groups. That left "
            f"{counted(n_set_aside, 'row')} unused: the late ones of those, and the early ones of the rest"
        )
        return [("Period", text)]
    groups = "" if fitted.data.group is None else "groups that start with "
    share = percent(certificate.n_judged / certificate.n_rows)
    span = f"{groups}{quoted(time.column.name)} {_span(judged[0], judged[-1])}"
    text = f"judged on the latest {share} of the rows: {span}. It learned from the earlier ones"
    if n_set_aside:
        why = "of earlier groups" if fitted.split.unjudged is None else "that had been open"
        text += f", and set aside {counted(n_set_aside, 'late row')} {why}"
    return [("Period", text)]


def period_tables(fitted: FittedModel) -> list[ReportTable]:
    if (time := fitted.split.time) is None:
        return []
    columns: dict[str, Callable[[Period], str]] = {"rows": lambda each: f"{each.n_rows:,}"}
    if fitted.settings.asked.abstain is not None:
        columns["undecided"] = lambda each: _share(each.n_undecided, each.n_rows)
    columns["outside" if fitted.schema.is_numeric else "error"] = lambda each: _share(
        each.n_errors, each.n_rows - each.n_undecided
    )
    caption = "By period. These are estimates, and flatter the model where it learned"
    if fitted.positive is not None:
        columns["share"] = lambda each: _share(each.n_positive, each.n_rows - each.n_undecided)
        columns["recall"] = lambda each: _share(each.n_caught, each.n_positive)
        columns["precision"] = lambda each: _share(each.n_caught, each.n_flagged)
        caption += f". The last three are of {quoted(fitted.positive)}"
    rows = [[time.column.name, "used to", *columns]]
    rows += [
        [_span(each, each), "judge" if each.is_judged else "learn", *(cell(each) for cell in columns.values())]
        for each in fitted.periods
    ]
    return [ReportTable(rows, "<<" + ">" * len(columns), title="Periods", caption=caption, caption_end=":\n\n")]


def _span(earliest: Period, latest: Period) -> str:
    return earliest.first if earliest.first == latest.last else f"{earliest.first} to {latest.last}"


def _share(count: int, total: int) -> str:
    return f"{count / total:.1%}" if total else "-"
