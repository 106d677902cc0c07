"""Whole numbers written as 1,000,000 or 1e6 or 2^(2^30). They are parsed, and carried as logs when too large."""

import math
import re
from decimal import Decimal
from typing import NamedTuple

from errbound.errors import InputError
from errbound.tails.saddle import log_choose_upper
from errbound.theorems.arithmetic import down, up

_AFTER_DIGITS = r"(?:\.\d+)?(?:[eE]\+?\d{1,15})?|\*\*|\S"
_TOKEN = re.compile(r"(?:\d{1,3}(?:,\d{3})+|\d+(?:_\d+)*)" + _AFTER_DIGITS, re.ASCII)
# Inside C(n,k), a comma only separates.
_INNER_TOKEN = re.compile(r"\d+(?:_\d+)*" + _AFTER_DIGITS, re.ASCII)
_MOST_CHARACTERS = 200
_MOST_EXACT_BITS = 4096
_MOST_LOG = 1e290


class _BigCount(NamedTuple):
    exact: int | None
    log_upper: float


class _Unreadable(Exception):
    pass


def _exactly(value: int) -> _BigCount:
    if value < 0:
        raise _Unreadable
    log_upper = up(math.log(value)) if value else -math.inf
    return _BigCount(value if value.bit_length() <= _MOST_EXACT_BITS else None, log_upper)


def _roughly(log: float) -> _BigCount:
    if log > _MOST_LOG:
        raise OverflowError
    return _BigCount(None, up(log))


def _known(number: _BigCount) -> int:
    if number.exact is None:
        raise OverflowError
    return number.exact


def _add(left: _BigCount, right: _BigCount) -> _BigCount:
    if left.exact is not None and right.exact is not None:
        return _exactly(left.exact + right.exact)
    small, large = sorted((left.log_upper, right.log_upper))
    return _roughly(large + math.log1p(math.exp(small - large)))


def _subtract(left: _BigCount, right: _BigCount) -> _BigCount:
    """The difference. What is taken from a number known only by its log is ignored, which errs upwards."""
    taken = _known(right)
    return left if left.exact is None else _exactly(left.exact - taken)


def _multiply(left: _BigCount, right: _BigCount) -> _BigCount:
    if 0 in (left.exact, right.exact):
        return _exactly(0)
    if left.exact is not None and right.exact is not None:
        return _exactly(left.exact * right.exact)
    return _roughly(left.log_upper + right.log_upper)


def _power(base: _BigCount, exponent: _BigCount) -> _BigCount:
    times = _known(exponent)
    if times == 0:
        return _exactly(1)
    if base.exact is not None and (base.exact <= 1 or times * base.log_upper <= _MOST_EXACT_BITS):
        return _exactly(base.exact**times)
    return _roughly(times * base.log_upper)


def _factorial(number: _BigCount) -> _BigCount:
    value = _known(number)
    return _exactly(math.factorial(value)) if value <= 1000 else _roughly(math.lgamma(value + 1))


def _choose(total: _BigCount, chosen: _BigCount) -> _BigCount:
    k, n = _known(chosen), total.exact
    if n is not None and (k > n or (k := min(k, n - k)) * math.log(max(1, n)) <= _MOST_EXACT_BITS):
        return _exactly(math.comb(n, k))
    if n is not None and n < 10**100:
        return _roughly(log_choose_upper(n, k))
    return _roughly(up(k * total.log_upper) - down(math.lgamma(k + 1))) if k else _exactly(1)


def _tokens(text: str) -> list[str]:
    tokens, are_choices, place = list[str](), list[bool](), 0
    while found := (_INNER_TOKEN if any(are_choices) else _TOKEN).search(text, place):
        if found[0] == "(":
            are_choices.append(tokens[-1:] in (["C"], ["c"]))
        elif found[0] == ")":
            del are_choices[-1:]
        tokens.append(found[0])
        place = found.end()
    return tokens


class _Parser:
    """Reads a count by recursive descent, with the usual precedence. Powers group to the right."""

    def __init__(self, text: str) -> None:
        if len(text) > _MOST_CHARACTERS:
            raise _Unreadable
        self._tokens = ["", *reversed(_tokens(text))]

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.pop() if self._tokens[-1] in wanted else None

    def whole(self) -> _BigCount:
        value = self._sum()
        if self._tokens != [""]:
            raise _Unreadable
        return value

    def _sum(self) -> _BigCount:
        value = self._product()
        while sign := self._take("+", "-"):
            value = (_add if sign == "+" else _subtract)(value, self._product())
        return value

    def _product(self) -> _BigCount:
        value = self._tower()
        while self._take("*"):
            value = _multiply(value, self._tower())
        return value

    def _tower(self) -> _BigCount:
        value = self._atom()
        if self._take("!"):
            value = _factorial(value)
        return _power(value, self._tower()) if self._take("^", "**") else value

    def _between(self, opening: str | None, closing: str) -> _BigCount:
        value = self._sum() if opening is None or self._take(opening) else None
        if value is None or not self._take(closing):
            raise _Unreadable
        return value

    def _atom(self) -> _BigCount:
        if self._take("C", "c"):
            return _choose(self._between("(", ","), self._between(None, ")"))
        if self._take("("):
            return self._between(None, ")")
        if not "0" <= self._tokens[-1][:1] <= "9":
            raise _Unreadable
        number = Decimal(self._tokens.pop().replace(",", ""))
        if number and number.adjusted() > _MOST_EXACT_BITS:
            return _roughly(float(number.ln()))
        if number != int(number):
            raise _Unreadable
        return _exactly(int(number))


def parse_count(text: str, name: str) -> int:
    """Read a whole number of at least 0.

    >>> parse_count("1,000", "n_rows"), parse_count("2.5e6", "n_rows"), parse_count("10^3 + 1", "n_rows")
    (1000, 2500000, 1001)
    """
    try:
        return _known(_Parser(text).whole())
    except _Unreadable:
        raise InputError(
            f"{name} must be a whole number, 0 or more, written like 25, 1,000 or 1e6; got {text!r}."
        ) from None
    except OverflowError:
        raise InputError(f"{name} is too large to work with: {text!r}. Use a smaller number.") from None


def parse_log_size(text: str) -> float:
    """Read a class size, and return its natural log, rounded up.

    >>> round(parse_log_size("2^(2^30)") / math.log(2))
    1073741824
    """
    try:
        size = _Parser(text).whole()
        if size.exact == 0:
            raise _Unreadable
    except _Unreadable:
        raise InputError(
            f"class_size must be a whole number of at least 1, written like 1000, 3^10 or '2^(2^10)', with only "
            f"+ - * ^ ! C(n,k) and brackets; got {text!r}. Inside C(n,k), a comma only separates."
        ) from None
    except OverflowError:
        raise InputError(
            f"class_size is too large: even the log of {text!r} overflows. No sample could bound such a class."
        ) from None
    return size.log_upper
