"""The table from a model's total, leaf or rule to the rate of the class."""

from collections.abc import Sequence

from errbound.report.view import ReportTable
from errbound.storage.fitted_model import FittedModel, Risk
from errbound.support.text import quoted

_MOST_IN_TERMINAL = 12
_BANDS = {"tree": "leaf", "list": "first rule that holds", "scorecard": "total", "linear": "total"}


def risk_tables(fitted: FittedModel) -> tuple[list[ReportTable], list[ReportTable]]:
    """One for the terminal and the page and, if that had to be cut short, a whole one for the page alone."""
    if len(fitted.risks) <= _MOST_IN_TERMINAL:
        return [_table(fitted, fitted.risks, "Risk")] if fitted.risks else [], []
    largest = sorted(fitted.risks, key=lambda each: -each.n_rows)[:_MOST_IN_TERMINAL]
    shown = [each for each in fitted.risks if any(each is other for other in largest)]
    return [_table(fitted, shown, "Risk where most rows are")], [_table(fitted, fitted.risks, "Risk, in full")]


def _table(fitted: FittedModel, risks: Sequence[Risk], title: str) -> ReportTable:
    rows = [["rows", "rate", "95% interval", _BANDS.get(fitted.model.family, "score")]]
    for each in risks:
        figures = ["-", "-"] if each.rate is None else [f"{each.rate:.1%}", f"{each.lower:.1%} to {each.upper:.1%}"]
        rows.append([f"{each.n_rows:,}", *figures, each.band])
    caption = f"The rate of {quoted(risks[0].label)} among the judging rows. These are estimates"
    if not fitted.settings.holdout:
        caption += ", and flatter a model that learned from those rows. The intervals allow for that"
    n_left = len(fitted.risks) - len(risks)
    footer = f"and {n_left:,} smaller ones, which --json and --report give" if n_left else ""
    return ReportTable(
        rows, ">>><", title=title, caption=caption, caption_end=":\n\n", footer=footer, is_excerpt=n_left > 0
    )
