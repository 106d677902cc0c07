"""`errbound plan`."""

from typing import Annotated

from errbound.cli.options import (
    Bits,
    ClassName,
    ClassSize,
    Delta,
    Dim,
    Explain,
    FormulaText,
    Json,
    K,
    TheoremName,
    VcDim,
    option,
    optional,
    parse_amount,
)
from errbound.cli.output import messages_with_flags, print_result, print_warnings, with_flags
from errbound.support.arguments import parse_rate

EXAMPLE = "errbound plan --max-error 5% --expect 3% --power 80%"
GROUPS = {
    "Start here": "--max-error --expect --power --delta",
    "More for a test set": "--tried --prevalence --allowed-errors",
    "For a comparison": "--only-old --only-new --margin",
    "For a training set": "--class --formula --dim --k --class-size --bits --vc-dim --gap --excess --theorem",
}


def plan(
    max_error: Annotated[str | None, option("RATE", "The true error to be shown, as 0.05 or 5%.")] = None,
    expect: Annotated[str | None, option("RATE", "Test set: your guess at the model's true error.")] = None,
    power: Annotated[
        str | None, option("RATE", "Test set or comparison: the chance of a pass. 80% by default.")
    ] = None,
    tried: Annotated[str | None, option("M", "Test set: how many models, fixed in advance, share it.")] = None,
    prevalence: Annotated[
        str | None,
        option(
            "RATE", "Test set: plan for recall on a class this common. --max-error and --expect are then miss rates."
        ),
    ] = None,
    only_old: Annotated[
        str | None, option("RATE", "Comparison: your guess at how often only the old model is wrong.")
    ] = None,
    only_new: Annotated[
        str | None, option("RATE", "Comparison: your guess at how often only the new model is wrong.")
    ] = None,
    margin: Annotated[
        str | None, option("RATE", "Comparison: aim to show that the new model is no worse by more than this.")
    ] = None,
    allowed_errors: Annotated[str | None, option("K", "Plan for this many errors.")] = None,
    gap: Annotated[str | None, option("RATE", "Training set: how far training error may be from true error.")] = None,
    excess: Annotated[
        str | None, option("RATE", "Training set: how far the model with fewest errors may be from the best.")
    ] = None,
    class_size: ClassSize = None,
    bits: Bits = None,
    vc_dim: VcDim = None,
    hypothesis_class: ClassName = None,
    formula: FormulaText = None,
    dim: Dim = None,
    k: K = None,
    theorem: TheoremName = None,
    delta: Delta = "0.05",
    explain: Explain = False,
    as_json: Json = False,
) -> None:
    """Say how many labelled rows you need.

    This plans a test set. Given --only-old and --only-new, it plans a comparison of two models, and given --class,
    --formula, --class-size, --bits or --vc-dim, a training set.
    """
    from errbound.planning import plans
    from errbound.planning.expressions import parse_count

    with messages_with_flags():
        result = plans.plan(
            max_error=optional(parse_rate, max_error, "max_error"),
            expect=optional(parse_rate, expect, "expect"),
            power=optional(parse_rate, power, "power"),
            allowed_errors=optional(parse_count, allowed_errors, "allowed_errors"),
            n_tried=optional(parse_count, tried, "n_tried"),
            prevalence=optional(parse_rate, prevalence, "prevalence"),
            only_old=optional(parse_rate, only_old, "only_old"),
            only_new=optional(parse_rate, only_new, "only_new"),
            margin=optional(parse_rate, margin, "margin"),
            gap=optional(parse_rate, gap, "gap"),
            excess=optional(parse_rate, excess, "excess"),
            class_size=class_size,
            bits=optional(parse_amount, bits, "bits"),
            vc_dim=optional(parse_count, vc_dim, "vc_dim"),
            hypothesis_class=hypothesis_class,
            formula=formula,
            dim=optional(parse_count, dim, "dim"),
            k=optional(parse_count, k, "k"),
            delta=parse_rate(delta, "delta"),
            theorem=theorem,
        )
    print_result(result, as_json=as_json, explain=explain, reword=with_flags)
    print_warnings(map(with_flags, result.warnings))
