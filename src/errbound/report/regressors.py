"""What the view of `fit` says of a regressor, and its plot."""

from typing import TYPE_CHECKING

from errbound.report.figures import NEGATIVE, NEUTRAL, POSITIVE, is_narrow, panels, plain, tidy
from errbound.report.statements import amount_text
from errbound.report.view import Lines, ReportTable
from errbound.storage.fitted_model import Band, FittedModel
from errbound.support.text import counted, listed, percent, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def regressor_lines(fitted: FittedModel, kind: str = "judging") -> Lines:
    """Say how wide its intervals are and how far off it is, beside no features, and how many rows were inside."""
    certificate, asked = fitted.certificate, fitted.settings.asked.numbers
    assert asked is not None
    own, lines = {each.metric: amount_text(each.value) for each in fitted.estimates}, []
    if own:
        way = {
            None: "its intervals are {} wide",
            "upper": "its limit is {} above its prediction",
            "lower": "its limit is {} below its prediction",
        }
        blind, guess = amount_text(fitted.blind_width or 0), amount_text(float(fitted.baseline.label))
        lines += [
            ("Width", f"on average {way[asked.side].format(own['width'])}; with no features that would be {blind}"),
            (
                "Error",
                f"it is off by {own['mae']} on average; always guessing {guess} is off by "
                f"{amount_text(fitted.baseline.error)}",
            ),
            (
                "",
                "these are estimates"
                + ". For a guarantee on the error, give --cap and require mae" * (asked.cap is None),
            ),
        ]
    n_inside, rows = certificate.n_judged - certificate.n_errors, counted(certificate.n_judged, f"{kind} row")
    inside = f"{n_inside:,} of {rows} inside ({percent(n_inside / certificate.n_judged)})"
    if certificate.groups is not None:
        share, n_groups = 1 - fitted.candidates[fitted.chosen].error, sum(each.n_groups for each in certificate.groups)
        inside += f", and {percent(share)} in the average of {counted(n_groups, 'group')}"
    lines.append(("Observed", inside))
    if len(fitted.bands) > 1:
        worst = min(fitted.bands, key=_share)
        lines.append(
            (
                "",
                f"fewest where it predicts about {amount_text(worst.prediction or 0)}: {_share(worst):.0%}. No band "
                "has a guarantee of its own",
            )
        )
    ways = {"lower": fitted.settings.increasing, "higher": fitted.settings.decreasing}
    if promises := [f"never {way} with a higher {listed(names, len(names))}" for way, names in ways.items() if names]:
        lines.append(("Monotone", f"whatever else a row holds, the prediction is {', and '.join(promises)}"))
    return lines


def _share(band: Band) -> float:
    return band.n_inside / band.n_rows


def band_tables(fitted: FittedModel) -> list[ReportTable]:
    rows = [
        [
            *(
                "-" if each is None else amount_text(each)
                for each in (band.prediction, band.lower, band.upper, band.truths[1])
            ),
            f"{band.n_rows:,}",
            f"{_share(band):.1%}",
        ]
        for band in fitted.bands
    ]
    caption = "The judging rows in bands of their predictions, with the medians of each. These are estimates"
    header = ["prediction", "lower", "upper", "true", "rows", "inside"]
    return [ReportTable([header, *rows], ">" * len(header), title="By prediction", caption=caption)] if rows else []


def plot_regressor(fitted: FittedModel, ax: "Axes") -> None:
    """Draw the true numbers against the predictions, and the share inside, both by band."""
    left, right = panels(ax, 2, 1) if is_narrow(ax) else panels(ax, 1, 2, wspace=0.08)
    bands, name = fitted.bands, plain(quoted(fitted.schema.target.name), 30)
    points = [band.prediction or 0.0 for band in bands]
    lower, upper = (
        [point if (end := getattr(band, side)) is None else end for band, point in zip(bands, points, strict=True)]
        for side in ("lower", "upper")
    )
    left.fill_between(points, lower, upper, color=POSITIVE, alpha=0.15, linewidth=0, label="the median interval")
    left.plot(points, points, color=NEUTRAL, linewidth=1, label="true = predicted")
    left.vlines(points, [band.truths[0] for band in bands], [band.truths[2] for band in bands], POSITIVE)
    left.plot(points, [band.truths[1] for band in bands], "o", color=POSITIVE, label="true: median, 5% to 95%")
    left.set(xlabel=f"predicted {name}", ylabel=f"true {name}")
    left.locator_params(nbins=4)
    for axis in (left.xaxis, left.yaxis):
        axis.set_major_formatter(lambda number, _: f"{number:,.10g}")
    tidy(left, "Predicted against true", legend="upper left")
    right.plot(range(len(bands)), list(map(_share, bands)), "o", color=POSITIVE, label="observed")
    for claim in [each for each in fitted.certificate.claims if each.metric in ("inside", "outside")][:1]:
        limit = claim.limit or 0.0
        right.axhline(
            limit if claim.metric == "inside" else 1 - limit, color=NEGATIVE, label="required of all together"
        )
    right.set_xticks(range(len(bands)), list(map(amount_text, points)))
    right.set(
        xlabel=f"predicted {name}", ylim=(right.get_ylim()[0] - 0.05, 1.005), xlim=(-0.5, max(1, len(bands)) - 0.5)
    )
    tidy(right, "Share inside, by band", legend="lower left", percent="y")
