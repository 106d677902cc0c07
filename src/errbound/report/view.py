"""What there is to say about a result, as plain text, and the view and the plot of each type of result."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from errbound.claims.verdicts import Verdict
from errbound.errors import InputError

if TYPE_CHECKING:
    from errbound.report.figures import Drawing
    from errbound.report.model_drawing import ModelDrawing

# Each text with its label. An empty label continues the line above.
Lines = list[tuple[str, str]]
Part = Literal["model", "facts", "tables", "notes", "explanation"]

# Paths and not imports, so that showing one type of result never loads the libraries behind the others.
# Views and plots are relative to this package. A subclass takes the row of its nearest base.
VIEWS_AND_PLOTS: dict[str, tuple[str, str | None]] = {
    "errbound.storage.fitted_model.FittedModel": ("fit:fit_view", "claim_plots:plot_fit"),
    "errbound.fitting.exploring.Exploration": ("studies:exploration_view", None),
    "errbound.signoff.results.Check": ("signoff:check_view", "claim_plots:plot_check"),
    "errbound.storage.saved_check.SavedCheck": ("saved_checks:saved_check_view", "saved_checks:plot_saved_check"),
    "errbound.signoff.results.Comparison": ("comparison:comparison_view", "claim_plots:plot_comparison"),
    "errbound.claims.records.Certificate": ("certificates:certificate_view", None),
    "errbound.verification.results.Verification": ("certificates:verification_view", None),
    "errbound.planning.results.Bound": ("planning:bound_view", "bound_plots:plot_bound"),
    "errbound.planning.results.HoldoutPlan": ("planning:holdout_plan_view", None),
    "errbound.planning.results.PairedPlan": ("planning:paired_plan_view", None),
    "errbound.planning.results.TrainingPlan": ("planning:training_plan_view", None),
    "errbound.classroom.shattering.results.Capacity": ("capacity:capacity_view", "capacity_plots:plot_capacity"),
    "errbound.lab.decomposition.Decomposition": ("lab_views:decomposition", None),
    "errbound.lab.experiments.srm.Srm": ("lab_views:srm", "lab_plots:srm"),
    "errbound.lab.experiments.hoeffding.Tails": ("lab_views:hoeffding", "lab_plots:hoeffding"),
    "errbound.lab.experiments.selection.Selection": ("lab_views:selection", "lab_plots:selection"),
    "errbound.lab.experiments.no_free_lunch.NoFreeLunch": ("lab_views:no_free_lunch", "lab_plots:no_free_lunch"),
    "errbound.lab.experiments.coverage.Coverage": ("lab_views:coverage", "lab_plots:coverage"),
    "errbound.lab.experiments.bias_variance.SineFits": ("lab_views:bias_variance", "lab_plots:bias_variance"),
    "errbound.lab.experiments.ghost.Ghost": ("lab_views:ghost", "lab_plots:ghost"),
    "errbound.lab.experiments.pac.Pac": ("lab_views:pac", "lab_plots:pac"),
    "errbound.lab.experiments.version_space.VersionSpace": ("lab_views:version_space", "lab_plots:version_space"),
}


@dataclass(frozen=True)
class ReportTable:
    """The first row is the header, and `alignments` has a `<` or a `>` for each column.

    Only a page shows the `title`, and picks out the `marked` cells, each a (row, column). A page ends the `caption`
    with a full stop, and the terminal with `caption_end`.
    """

    rows: Sequence[Sequence[str]]
    alignments: str
    _: KW_ONLY
    title: str = ""
    caption: str = ""
    caption_end: str = ":\n"
    footer: str = ""
    marked: Collection[tuple[int, int]] = ()
    # A page puts a working last, and has the whole in place of an excerpt.
    is_working: bool = False
    is_excerpt: bool = False

    @property
    def is_wide(self) -> bool:
        """Say whether it is too wide for a phone, even with its long texts wrapped."""
        columns = zip(zip(*self.rows, strict=True), self.alignments, strict=True)
        return sum(min(max(map(len, cells)), 16 if side == "<" else 99) + 1 for cells, side in columns) > 36


@dataclass(frozen=True)
class ShownModel:
    heading: str
    text: str
    drawing: "ModelDrawing"


@dataclass(frozen=True, kw_only=True)
class View:
    # With a title, HTML is laid out as a page. Without one, a notebook shows the terminal's text.
    title: str = ""
    # The template for the body of its page, if that is not the usual one.
    layout: str = "fragment.html"
    # The verdict. Where there is none, a page leads with the `summary`, which the terminal has no need of.
    headline: str = ""
    summary: str = ""
    tone: Verdict | Literal["neutral"] = "neutral"
    guarantee: Sequence[tuple[str, str]] = ()
    facts: Sequence[tuple[str, str]] = ()
    # What stands for the facts, the assumptions and the theorems where all must fit one screen.
    brief: Sequence[tuple[str, str]] = ()
    assumptions: Sequence[str] = ()
    theorem_names: Sequence[str] = ()
    advice: Sequence[tuple[str, str]] = ()
    model: ShownModel | None = None
    tables: Sequence[ReportTable] = ()
    # Too wide for a terminal.
    page_tables: Sequence[ReportTable] = ()
    # What the result's plot shows, in words. HTML includes the plot only if this is given.
    figure: str = ""
    # For a page that is played, and not read: what works out its answers.
    game: Callable[[], dict[str, Any]] | None = None
    notes: Sequence[tuple[str, str]] = ()
    # The terminal shows these only for --explain.
    explanation: Sequence[Lines] = ()
    footer: str = ""
    # A page shows these, so they may quote no cell but a label or a subgroup.
    warnings: Sequence[str] = ()
    terminal_order: Sequence[Part] = ("facts", "tables", "notes", "explanation")

    @property
    def has_guarantee(self) -> bool:
        return bool(self.guarantee) and not self.guarantee[0][1].startswith("none")


def result_in(value: Any) -> Any:
    """A fitted estimator is shown as the record of its fit."""
    return getattr(value, "_record", value)


def has_view(result: Any) -> bool:
    return _row(result)[0] is not None


def view_of(result: Any) -> View:
    if (path := _row(result)[0]) is None:
        return View(footer=repr(result))
    view: View = resolve_name(f"{__package__}.{path}")(result)
    return view


def drawing_of(result: Any) -> "Drawing":
    if (path := _row(result)[1]) is None:
        raise InputError(
            f"There is no plot for a {type(result).__name__}. Give a fitted CertifiedClassifier, or the result of "
            "check, compare, bound, capacity or an experiment in errbound.lab."
        )
    drawing: Drawing = resolve_name(f"{__package__}.{path}")
    return drawing


def _row(result: Any) -> tuple[str | None, str | None]:
    paths = (f"{kind.__module__}.{kind.__qualname__}" for kind in type(result).__mro__)
    return next((VIEWS_AND_PLOTS[path] for path in paths if path in VIEWS_AND_PLOTS), (None, None))
