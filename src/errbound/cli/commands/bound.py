"""`errbound bound`."""

from typing import Annotated, Literal

import typer

from errbound.cli.options import (
    Bits,
    ClassName,
    ClassSize,
    Delta,
    Dim,
    Explain,
    Force,
    FormulaText,
    Json,
    K,
    Plot,
    TheoremName,
    VcDim,
    option,
    optional,
    parse_amount,
)
from errbound.cli.output import messages_with_flags, print_result, print_warnings, with_flags
from errbound.support.arguments import parse_rate

EXAMPLE = "errbound bound --errors 500 --rows 10000 --vc-dim 50"
GROUPS = {
    "Start here": "--errors --rows --delta",
    "The class": "--class --formula --dim --k --class-size --bits --vc-dim --compression --kl",
    "The theorem": "--theorem --growth --gap",
}


def bound(
    errors: Annotated[str, option("K", "Errors on the training rows.")],
    rows: Annotated[str, option("N", "How many training rows there were.")],
    class_size: ClassSize = None,
    bits: Bits = None,
    vc_dim: VcDim = None,
    hypothesis_class: ClassName = None,
    formula: FormulaText = None,
    dim: Dim = None,
    k: K = None,
    compression: Annotated[str | None, option("S", "Rows that rebuild the model. Count errors on the others.")] = None,
    kl: Annotated[
        str | None, option("NATS", "PAC-Bayes: KL(posterior || prior). K is the posterior's average.")
    ] = None,
    growth: Annotated[
        Literal["sauer", "power"], typer.Option(help="power bounds growth by n^d + 1, as many courses do.")
    ] = "sauer",
    theorem: TheoremName = None,
    gap: Annotated[str | None, option("RATE", "Also bound the chance of a true error this far above K/N.")] = None,
    delta: Delta = "0.05",
    plot: Plot = None,
    force: Force = False,
    explain: Explain = False,
    as_json: Json = False,
) -> None:
    """Bound true error from training errors and the richness of the class.

    Describe the class by one of --class, --formula, --class-size, --bits, --vc-dim, --compression and --kl.
    """
    from errbound.planning import bounds
    from errbound.planning.expressions import parse_count
    from errbound.support.outputs import PLOT, check_outputs

    check_outputs([(plot, PLOT)], [], force=force)
    with messages_with_flags():
        n_errors = parse_count(errors, "n_errors") if kl is None else parse_amount(errors, "n_errors")
        result = bounds.bound(
            n_errors=int(n_errors) if n_errors == int(n_errors) else n_errors,
            n_rows=parse_count(rows, "n_rows"),
            class_size=class_size,
            bits=optional(parse_amount, bits, "bits"),
            vc_dim=optional(parse_count, vc_dim, "vc_dim"),
            hypothesis_class=hypothesis_class,
            formula=formula,
            dim=optional(parse_count, dim, "dim"),
            k=optional(parse_count, k, "k"),
            compression=optional(parse_count, compression, "compression"),
            kl=optional(parse_amount, kl, "kl"),
            delta=parse_rate(delta, "delta"),
            growth=growth,
            theorem=theorem,
            gap=optional(parse_rate, gap, "gap"),
        )
    if plot is not None:
        from errbound.report.plots import save_plot

        save_plot(result, plot)
    print_result(result, as_json=as_json, explain=explain, reword=with_flags)
    print_warnings(map(with_flags, result.warnings))
