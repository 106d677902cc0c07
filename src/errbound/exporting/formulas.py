"""A regressor's own arithmetic, run on text in place of numbers, so that each export gets the very same steps."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, partialmethod
from typing import Any

from errbound.models.intervals import OUTPUTS, Arithmetic, IntervalModel

# Another program's exp and sums may differ in the last digits, which this share of a number's size is far above.
_SLACK = 1e-12
ROUNDED_OUTWARD = (
    "it adds up and takes powers in its own way, so once in very many rows the last digit of a prediction may differ. "
    "The ends have room for that, and are rounded outward"
)


class _Formula:
    def __init__(self, text: str, number: Callable[[float], str]) -> None:
        self.text, self._number = text, number

    def call(self, pattern: str, *others: Any) -> "_Formula":
        texts = (each.text if isinstance(each, _Formula) else self._number(each) for each in (self, *others))
        return _Formula(pattern.format(*texts), self._number)

    __add__, __sub__ = partialmethod(call, "({0} + {1})"), partialmethod(call, "({0} - {1})")
    __mul__, __truediv__ = partialmethod(call, "({0} * {1})"), partialmethod(call, "({0} / {1})")
    __rsub__ = partialmethod(call, "({1} - {0})")


def interval_formulas(
    model: IntervalModel,
    totals: Sequence[str],
    number: Callable[[float], str],
    functions: Mapping[str, str],
    keep: Callable[[str, str], str],
) -> dict[str, str]:
    """Write each of the model's outputs, from its two `totals`.

    `functions` has a pattern for each function of an `Arithmetic`. `keep` stores a named step, and says where.
    """

    def apply(pattern: str, first: _Formula, *others: Any) -> _Formula:
        return first.call(pattern, *others)

    do = Arithmetic(
        **{name: partial(apply, pattern) for name, pattern in functions.items()},
        named=lambda name, value: _Formula(keep(name, value.text), number),
        slack=_SLACK,
    )
    point = model.point_from(_Formula(totals[0], number), do)
    ends = model.ends_from(
        point, model.spread_from(_Formula(totals[1], number), point, do), (model.below, model.above), do
    )
    return {name: each.text for name, each in zip(OUTPUTS, (point, *ends), strict=True) if each is not None}
