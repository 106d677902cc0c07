"""From the ways in which a user can describe a class to the theorems that suit it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from errbound.errors import InputError
from errbound.planning.expressions import parse_log_size
from errbound.support.arguments import checked_count
from errbound.theorems.arithmetic import up
from errbound.theorems.catalogue import VC_BOUNDS
from errbound.theorems.checks import checked_number
from errbound.theorems.class_bound import Case, ClassBound, Complexity, PowerComplexity
from errbound.theorems.finite import CODE_BOUNDS, FINITE_BOUNDS, log_size_bits

if TYPE_CHECKING:
    from errbound.classes import HypothesisClass


@dataclass(frozen=True)
class ModelClass:
    """A class in words and in numbers, with the theorems to list for it. The first of them is the headline."""

    description: str
    complexity: Complexity
    bounds: tuple[ClassBound, ...]

    def by_id(self) -> dict[str, ClassBound]:
        return {bound.theorem.id: bound for bound in self.bounds}


def given_names(options: Mapping[str, object]) -> list[str]:
    return [name for name, value in options.items() if value is not None]


def refuse_several_classes(options: Mapping[str, object]) -> None:
    if len(given := given_names(options)) > 1:
        raise InputError(
            f"Describe the class in one way only, not by {' and '.join(f'{name}=...' for name in given)}. "
            "Choose before seeing the results: the best of several bounds does not hold at the same delta."
        )


def _finite(class_size: int | str) -> ModelClass:
    if isinstance(class_size, str):
        log_size, written = parse_log_size(class_size), " ".join(class_size.split())
    else:
        size = checked_count(class_size, "class_size", least=1)
        log_size, written = up(math.log(size)), f"{size:,}" if size < 10**30 else f"about 10^{math.log10(size):.6g}"
    complexity = Complexity(log_size=log_size, vc_lower=int(log_size > 0))
    return ModelClass(f"a class of {written} model{'s' if log_size else ''}", complexity, FINITE_BOUNDS)


def _known(hypothesis_class: "str | HypothesisClass", dim: int | None, k: int | None) -> ModelClass:
    from errbound.classes.names import resolved

    built = resolved(hypothesis_class, dim, k)
    complexity, description = built.complexity(), built.description
    if complexity.vc_dim is not None:
        description += f" (VC dimension {'' if built.vc_lower == built.vc_upper else 'at most '}{complexity.vc_dim:,})"
    return ModelClass(description, complexity, VC_BOUNDS if built.log_size is None else FINITE_BOUNDS + VC_BOUNDS)


def describe_class(
    *,
    class_size: int | str | None,
    bits: float | None,
    vc_dim: int | None,
    hypothesis_class: "str | HypothesisClass | None" = None,
    formula: str | None = None,
    dim: int | None = None,
    k: int | None = None,
) -> ModelClass | None:
    """The class that one of these describes, or None if none is given."""
    refuse_several_classes(
        {
            "class_size": class_size,
            "bits": bits,
            "vc_dim": vc_dim,
            "hypothesis_class": hypothesis_class,
            "formula": formula,
        }
    )
    if formula is not None:
        from errbound.classes.names import of_formula

        return _known(of_formula(formula, None, dim, k), None, None)
    if hypothesis_class is not None:
        return _known(hypothesis_class, dim, k)
    if stray := given_names({"dim": dim, "k": k}):
        raise InputError(f"{stray[0]}=... is a setting of a named class. Add one, such as hypothesis_class=halfspaces.")
    if class_size is not None:
        return _finite(class_size)
    if bits is not None:
        bits = checked_number(bits, "bits")
        complexity = Complexity(log_size=log_size_bits(bits), vc_lower=int(bits >= 1))
        return ModelClass(f"models written in {bits:,.15g} bit{'' if bits == 1 else 's'}", complexity, CODE_BOUNDS)
    if vc_dim is not None:
        d = checked_count(vc_dim, "vc_dim")
        return ModelClass(f"a class of VC dimension {d:,}", Complexity(vc_dim=d, vc_lower=d), VC_BOUNDS)
    return None


def with_power_growth(model_class: ModelClass | None) -> ModelClass:
    """The class as a course would take it, which knows only its VC dimension."""
    if model_class is None or (d := model_class.complexity.vc_dim) is None:
        raise InputError("growth=power stands in for Sauer's sum, so it needs a VC dimension, such as vc_dim=10.")
    return ModelClass(f"{model_class.description}, with growth n^{d} + 1", PowerComplexity(vc_dim=d), VC_BOUNDS)


def class_workings(bound: ClassBound, case: Case) -> dict[str, float]:
    """The values of the letters in a theorem's statement that describe the class."""
    values: dict[str, float] = {}
    if bound.needs == "size":
        values["ln H"] = case.log_size
    elif case.complexity.vc_dim is not None:
        values["d"] = case.d
    return values | bound.workings(case)
