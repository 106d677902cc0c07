"""Reading a formula as a polynomial in the coordinates that is affine in the parameters. Nothing is run as code."""

import re
import unicodedata
from collections import Counter
from fractions import Fraction
from typing import NamedTuple

from errbound.classes.points import exact
from errbound.errors import InputError
from errbound.support.text import quoted

# Each coordinate's place from 0, with its power, in rising order.
Monomial = tuple[tuple[int, int], ...]
Polynomial = dict[Monomial, Fraction]
# Each term has a parameter, or "" for none.
_Terms = dict[tuple[str, Monomial], Fraction]

MOST_CHARACTERS, MOST_DEGREE, MOST_TERMS, MOST_COORDINATES, MOST_PARAMETERS = 2000, 50, 2000, 1000, 200
_MOST_DEPTH, _MOST_BITS, _MOST_PRODUCTS = 40, 4000, 200_000

_TOKEN = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,9})?|[^\W\d]\w*|\*\*|\S")
_COORDINATE = re.compile(r"x[1-9][0-9]*")
# As a lecture's slides would be pasted.
_TYPESET = str.maketrans({"\u2212": "-", "\u00b7": "*", "\u22c5": "*", "\u00d7": "*"})
_SUPERSCRIPT = re.compile("[\u207b\u2070\u00b9\u00b2\u00b3\u2074-\u2079]+")
# Such as ax, w0x or xy.
_JOINED_TO_AXIS = re.compile(r"\w{1,3}[xyz]|x\w", re.IGNORECASE)
_NAMES = "Coordinates are x1, x2 and so on, and any other name is a parameter"


class Expansion(NamedTuple):
    """A formula as `fixed` plus each parameter times its polynomial. `dim` is the last coordinate that is named."""

    fixed: Polynomial
    by_parameter: dict[str, Polynomial]
    dim: int


def expand(text: str) -> Expansion:
    """Multiply a formula out.

    >>> expand("2*(x2 - t)").by_parameter
    {'t': {(): Fraction(-2, 1)}}
    """
    if not isinstance(text, str):
        raise InputError(f"A formula is text, such as 'x1^2 + x2^2 - t'; got {text!r}.")
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"A formula may have up to {MOST_CHARACTERS:,} characters. See the class polynomials.")
    parser = _Parser(text)
    terms, parts = parser.whole(), {name: Polynomial() for name in ("", *parser.parameters)}
    for (name, monomial), factor in terms.items():
        parts[name][monomial] = factor
    for name in parser.parameters:
        if not parser.dim and re.search("[xyz]", name, re.IGNORECASE):
            raise parser.refusal(f"it has no coordinate. {_NAMES}, even {name}. A product needs its *, as in a*x1")
        if set(parts[name]) == {()} and _JOINED_TO_AXIS.fullmatch(name):
            raise parser.hidden_product(name)
    return Expansion(parts.pop(""), parts, parser.dim)


def _plain(text: str) -> str:
    """The text without its typesetting. Normalising alone would make a power into the next digits of a name."""
    return unicodedata.normalize("NFKC", _SUPERSCRIPT.sub(r"^\g<0>", text)).translate(_TYPESET)


class _Parser:
    """Reads a formula by recursive descent, with the usual precedence. Powers group to the right."""

    def __init__(self, text: str) -> None:
        self._text, self._depth, self._n_products = text, 0, 0
        self._tokens = ["", *reversed(_TOKEN.findall(_plain(text)))]
        self.parameters: dict[str, None] = {}
        self.dim = 0

    def refusal(self, reason: str) -> InputError:
        return InputError(f"Cannot use the formula {quoted(self._text)}: {reason}.")

    def hidden_product(self, name: str) -> InputError:
        """The refusal of a name such as ax. As a parameter it would give too small a class, and so a false bound."""
        return self.refusal(
            f"{quoted(name)} looks as if it held a coordinate. {_NAMES}. A product needs its *, as in a*x1. If it is "
            "one parameter, rename it"
        )

    def whole(self) -> _Terms:
        terms = self._sum()
        if self._tokens != [""]:
            raise self._unexpected()
        return terms

    def _unexpected(self) -> InputError:
        token = self._tokens[-1]
        if token in ("<", ">", "=", "\u2264", "\u2265"):
            return self.refusal("it is taken to be above 0, so leave the comparison out. For x1 > t, write x1 - t")
        if token[:1].isalnum() or token == "(":
            return self.refusal(f"there is no sign before {quoted(token)}. Write each product with *, as in 2*a*x1")
        found = f"{quoted(token)} is out of place" if token else "it ends too soon"
        return self.refusal(f"{found}. Use numbers such as 2.5, names, + - * / ^ and matching brackets")

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.pop() if self._tokens[-1] in wanted else None

    def _sum(self) -> _Terms:
        terms = self._product()
        while sign := self._take("+", "-"):
            for key, factor in self._product().items():
                terms[key] = terms.get(key, 0) + (factor if sign == "+" else -factor)
        return self._checked(terms)

    def _product(self) -> _Terms:
        terms = self._signed()
        while sign := self._take("*", "/"):
            other = self._signed()
            if sign == "/":
                if not (divisor := _as_number(other)):
                    raise self.refusal("a polynomial can be divided only by a number other than 0")
                other = _number(1 / divisor)
            terms = self._times(terms, other)
        return terms

    def _signed(self) -> _Terms:
        self._depth += 1
        if self._depth > _MOST_DEPTH:
            raise self.refusal(f"it is nested more than {_MOST_DEPTH} deep. Write it more plainly")
        sign = self._take("+", "-")
        terms = self._times(_number(Fraction(-1 if sign == "-" else 1)), self._signed()) if sign else self._power()
        self._depth -= 1
        return terms

    def _power(self) -> _Terms:
        base = self._atom()
        if not self._take("^", "**"):
            return base
        times, terms = _as_number(self._signed()), _number(Fraction(1))
        if times is None or times.denominator > 1 or not 0 <= times <= MOST_DEGREE:
            raise self.refusal(f"in a polynomial, a power must be a whole number from 0 to {MOST_DEGREE}")
        for _ in range(int(times)):
            terms = self._times(terms, base)
        return terms

    def _atom(self) -> _Terms:
        if self._take("("):
            terms = self._sum()
            if not self._take(")"):
                raise self._unexpected()
            return terms
        token = self._tokens[-1]
        if re.match(r"\.?[0-9]", token):
            return _number(Fraction(exact(self._tokens.pop())))
        if not token.isidentifier():
            raise self._unexpected()
        self._tokens.pop()
        if self._tokens[-1] == "(":
            raise self.refusal(f"it must be a polynomial, with no function such as {token}(). A product needs its *")
        return {self._named(token): Fraction(1)}

    def _named(self, name: str) -> tuple[str, Monomial]:
        if _COORDINATE.fullmatch(name):
            self.dim = max(self.dim, int(name[1:]))
            if self.dim > MOST_COORDINATES:
                raise self.refusal(f"the last coordinate allowed is x{MOST_COORDINATES}")
            return "", ((int(name[1:]) - 1, 1),)
        if re.search(r"[xX]_?[0-9]", name):
            raise self.hidden_product(name)
        self.parameters[name] = None
        if len(self.parameters) > MOST_PARAMETERS:
            raise self.refusal(f"it may have up to {MOST_PARAMETERS} parameters")
        return name, ()

    def _times(self, left: _Terms, right: _Terms) -> _Terms:
        self._n_products += len(left) * len(right)
        if self._n_products > _MOST_PRODUCTS:
            raise self.refusal(f"multiplying it out takes over {_MOST_PRODUCTS:,} steps. Use lower powers")
        terms: _Terms = {}
        for (name, monomial), factor in left.items():
            for (other_name, other_monomial), other_factor in right.items():
                if name and other_name:
                    raise self.refusal(
                        f"it multiplies the parameter {name} by {other_name}, and must be affine in the parameters. "
                        f"{_NAMES}. Giving each product of them a name of its own makes a class that holds this one"
                    )
                powers = Counter(dict(monomial)) + Counter(dict(other_monomial))
                if powers.total() > MOST_DEGREE:
                    raise self.refusal(f"its degree may be up to {MOST_DEGREE}")
                key = name or other_name, tuple(sorted(powers.items()))
                terms[key] = terms.get(key, 0) + factor * other_factor
        return self._checked(terms)

    def _checked(self, terms: _Terms) -> _Terms:
        if len(terms) > MOST_TERMS:
            raise self.refusal(f"multiplied out, it has over {MOST_TERMS:,} terms. Use lower powers")
        if any(max(abs(each.numerator), each.denominator).bit_length() > _MOST_BITS for each in terms.values()):
            raise self.refusal("its numbers grow past a thousand digits. Use smaller ones")
        return {key: factor for key, factor in terms.items() if factor}


def _number(value: Fraction) -> _Terms:
    return {("", ()): value} if value else {}


def _as_number(terms: _Terms) -> Fraction | None:
    return terms.get(("", ()), Fraction(0)) if set(terms) <= {("", ())} else None
