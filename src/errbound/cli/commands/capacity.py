"""`errbound capacity`."""

from typing import Annotated

import typer

from errbound.cli.options import (
    DETECTED,
    Dim,
    Force,
    FormulaText,
    Json,
    K,
    Notes,
    Plot,
    Title,
    option,
    optional,
    parse_amount,
    reads_table,
)
from errbound.cli.output import messages_with_flags, page_request, print_result, print_warnings, write_page
from errbound.errors import InputError
from errbound.support.arguments import parse_rate
from errbound.tables.options import ReadOptions

EXAMPLE = "errbound capacity halfspaces --dim 2 --rows 10 --plot halfspaces.png"
GROUPS = {
    "Start here": "--dim --k --formula --rows --points",
    "A finite class": "--matrix --graph --neighbourhoods --time-limit",
    "A network": "--layers --bits --activation",
    "On your points": "--rademacher --delta --seed",
}
_NO_GAME = (
    "The game is played on a line or a plane: with a class of --dim 1 or 2, and up to 10 --points if you give your "
    "own. Change those, or leave --report out."
)


@reads_table
def capacity(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="A class by name, such as halfspaces.")] = None,
    formula: FormulaText = None,
    dim: Dim = None,
    k: K = None,
    rows: Annotated[str | None, option("N", "Give the growth function at N points.")] = None,
    points: Annotated[str | None, option("TABLE", "Find the labellings of these points, one to a row.")] = None,
    matrix: Annotated[str | None, option("TABLE", "A finite class: 0s and 1s, a row for each hypothesis.")] = None,
    graph: Annotated[str | None, option("EDGES", "A finite class: the neighbourhoods of this graph.")] = None,
    neighbourhoods: Annotated[
        str | None, option("KIND", "closed (the default) includes the vertex itself; open does not.")
    ] = None,
    layers: Annotated[str | None, option("N,N,...", "For a network: every layer's width.")] = None,
    bits: Annotated[str | None, option("B", "For a network: bits a parameter, 32 by default.")] = None,
    activation: Annotated[
        str | None, option("NAME", "For a network: threshold units have a bound of their own.")
    ] = None,
    time_limit: Annotated[str | None, option("S", "Stop searching after S seconds, with a proved range.")] = None,
    rademacher: Annotated[
        bool, typer.Option("--rademacher", help="Measure how well it fits random labels on the points, with a bound.")
    ] = False,
    delta: Annotated[str | None, option("RATE", "The chance that this bound fails. 0.05 by default.")] = None,
    seed: Annotated[int | None, option("S", "Fixes the random labels. 0 by default.")] = None,
    plot: Plot = None,
    report: Annotated[
        str | None, option("HTML", "Write the shattering game as one page, on chosen sets or up to 10 --points.")
    ] = None,
    title: Title = None,
    notes: Notes = None,
    reading: ReadOptions = DETECTED,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Compute a class's VC dimension, growth function and labellings, exactly.

    NAME is thresholds, circles, intervals, balls (each also as two-sided-NAME), rings, halfspaces,
    homogeneous-halfspaces, strict-homogeneous-halfspaces, boxes, rectangles, stumps, one-sided-stumps, trees,
    polynomials, polygons, triangles, convex-sets, sine, conjunctions, monotone-conjunctions, conjunctions-with-false,
    parities, affine-parities, decision-lists, dnf, threshold-functions, boolean-functions or network.
    """
    from errbound.classroom.shattering.api import measure
    from errbound.planning.expressions import parse_count
    from errbound.report.capacity import is_playable
    from errbound.report.plots import check_plot_format, save_plot
    from errbound.support.outputs import PAGE, PLOT, check_outputs
    from errbound.support.progress import shown_progress

    check_outputs([(plot, PLOT), (report, PAGE)], [points, matrix, graph], force=force)
    check_plot_format(plot)
    page = page_request(report, title, notes)
    with messages_with_flags(), shown_progress():
        result = measure(
            reading,
            hypothesis_class=name,
            formula=formula,
            dim=optional(parse_count, dim, "dim"),
            k=optional(parse_count, k, "k"),
            n_rows=optional(parse_count, rows, "n_rows"),
            points=points,
            matrix=matrix,
            graph=graph,
            neighbourhoods=neighbourhoods,
            layers=None if layers is None else [parse_count(width, "layers") for width in layers.split(",")],
            bits=optional(parse_count, bits, "bits"),
            activation=activation,
            time_limit=optional(parse_amount, time_limit, "time_limit"),
            rademacher=rademacher,
            delta=optional(parse_rate, delta, "delta"),
            random_state=seed,
        )
    if result.stopped == "interrupted":
        print_result(result, as_json=as_json)
        print_warnings(result.warnings)
        raise KeyboardInterrupt
    if page is not None:
        if result.stopped and result.dichotomies is None:
            raise InputError("Time ran out before the game's labellings were listed. Raise --time-limit.")
        if not is_playable(result):
            raise InputError(_NO_GAME)
        write_page(page, result)
    if plot is not None:
        save_plot(result, plot)
    print_result(result, as_json=as_json)
    print_warnings(result.warnings)
