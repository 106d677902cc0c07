"""The manual's tables are drawn from the records. Run this file with Python to redraw them."""

import re
from collections import Counter
from importlib import import_module
from itertools import groupby
from pathlib import Path
from pkgutil import iter_modules

import pytest

from errbound import theorems
from errbound.theorems.catalogue import TOPICS

PAGE = Path(__file__).parents[2] / "docs" / "theorems.md"
MARKER = "<!-- The rest is drawn from the Theorem records by: python tests/theorems/test_catalogue.py -->\n\n"

# The conditions that many theorems share.
SHORT = {
    "the rows are independent draws from the distribution that future rows come from": "iid",
    "within each class, the rows are independent draws like future ones": "iid by class",
    "within each subgroup, the draws are independent and like future ones": "iid by subgroup",
    "the draws are independent, each with the mean loss of a future one": "same mean",
    "the model was fixed before the rows were seen": "fixed model",
    "the class of models was fixed before the rows were seen": "fixed class",
    "the number of rows was fixed in advance": "fixed size",
    "the shares P(h) sum to at most 1 and were fixed before the counted rows were seen": "fixed shares",
    "the judge was fixed without the trusted labels, and not tuned on them": "fixed judge",
    "the rows with a trusted label were chosen at random": "random trust",
    "each row's loss lies in [0, 1]": "bounded",
    "there are two labels": "binary",
    "there are two labels, or the growth bound counts labellings by all of them": "growth",
    "the model makes no errors on the rows": "consistent",
}
# And those that usually go together.
BUNDLES = {"*iid*; *fixed class*": "*training*", "*fixed model*; *fixed size*": "*held out*"}
TITLE = r"(?:^|(?<=; ))[A-Z][^;(]*\(\d{4}\), [^,;]*(?:, JMLR \d+|; proved by [^;]*)?"
FUNCTIONS = ("BinInv", "Binomial", "Catalan", "Gaffke", "Growth", "KL", "Rad", "floor", "klinv")
SYMBOLS = {
    **{name: rf"\mathrm{{{name}}}" for name in FUNCTIONS},
    **{name: rf"\{name}" for name in ("Phi", "delta", "ln", "max", "min")},
    "<=": r"\le",
    ">=": r"\ge",
    "~": r"\sim",
    "...": r"\dots",
    "log2": r"\log_2",
    "p1": "p_1",
    "p2": "p_2",
}
NAMES = {*SYMBOLS, "sqrt", "log", "dn", "en", "nT"}
PHRASE = r"true (?:error|mean loss|AUC)"
OPERATORS = ("<=", ">=", "<", ">", "=", "+", "-", "/", "~")


def with_tex(statement):
    """Mark the formulas in a plain statement as TeX, so that the manual needs no second copy of it."""
    words = re.findall(rf"(?:{PHRASE}(?=\(| [-<>])|\S)+", statement)

    def is_formula(place: int) -> bool:
        if words[place] in ("a", "A"):
            return any(each in (*OPERATORS, "to") for each in words[place + 1 : place + 2])
        return all(
            len(name) == 1 or name in NAMES for name in re.findall("[A-Za-z']+", re.sub(PHRASE, "", words[place]))
        )

    parts = []
    for is_math, places in groupby(range(len(words)), is_formula):
        text = " ".join(words[place] for place in places)
        # A clause may end inside a run of symbols.
        parts.append(re.sub(r"(?!\s)(.+?)([,.;]$|;|\. (?=[A-Z])|$)", _marked, text) if is_math else text)
    return " ".join(parts)


def _marked(match):
    if not re.search("[A-Za-z]", match[1]) or match[1].count("(") != match[1].count(")"):
        return match[0]
    tokens = re.findall(rf"{PHRASE}|log2|p[12]|[A-Za-z]+|\d+(?:\.\d+)?|[<>]=|\.\.\.| / |.", match[1])
    return f"${_tex(_nested(iter(tokens)))}${match[2]}"


def _nested(tokens):
    """Make each pair of brackets a list, which opens and closes with them."""
    items = []
    for token in tokens:
        items.append([token, *_nested(tokens)] if token in "([" else token)
        if token in ")]":
            break
    return items


def _tex(items, *, is_inner=False):
    """A slash with spaces around it is a fraction: of the whole product before it, over the one factor after it."""
    done, start, rest = [], 0, list(items)
    while rest:
        item = rest.pop(0)
        if item == " / " and not is_inner:
            below = [rest.pop(0)]
            while rest and rest[0] not in (" ", ",", " / "):
                below.append(rest.pop(0))
            above = [each for each, _ in done[start:]]
            done[start:] = [(None, rf"\frac{{{_bare(above)}}}{{{_bare(below)}}}")]
        elif item in ("sqrt", "^"):
            # Without a mathematical font, a browser draws a root too short to cover a stacked fraction.
            inner = _bare([each := rest.pop(0)], is_inner=True)
            done += [(item, ""), (each, rf"\sqrt{{{inner}}}" if item == "sqrt" else f"^{{{inner}}}")]
        elif isinstance(item, list):
            # Fractions in a function's arguments stay on the line, where they are easier to read.
            is_argument = bool(done) and done[-1][0] not in (" ", *OPERATORS)
            inner = _tex(item[1:-1], is_inner=is_inner or is_argument)
            opening, closing = (rf"\left{item[0]}", rf"\right{item[-1]}") if r"\frac" in inner else (item[0], item[-1])
            done.append((item, opening + inner + closing))
        else:
            done.append((item, rf"\text{{{item}}}" if item.startswith("true ") else SYMBOLS.get(item, item)))
            if item == " " and len(done) > 1 and done[-2][0] in (*OPERATORS, ","):
                start = len(done)
    return "".join(text for _, text in done)


def _bare(items, *, is_inner=False):
    is_bracketed = len(items) == 1 and isinstance(items[0], list)
    return _tex(items[0][1:-1] if is_bracketed else items, is_inner=is_inner)


def conditions_text(conditions):
    text = "; ".join(f"*{SHORT[each]}*" if each in SHORT else with_tex(each) for each in conditions)
    return re.sub("|".join(map(re.escape, BUNDLES)), lambda match: BUNDLES[match[0]], text)


def catalogue():
    """Every theorem. What several have in common, a condition or a source, is written out once."""
    sources = [each.source for each in theorems.THEOREMS.values()]
    titles = Counter(title for source in sources for title in re.findall(TITLE, source))
    shared = sorted(title for title, n in titles.items() if n > 1)
    lines = ["A theorem is one-sided unless it says otherwise. Conditions in italics are short for these:", ""]
    lines += [*(f"- *{name}*: {condition}" for condition, name in SHORT.items())]
    lines += [*(f"- {name}: {parts.replace(';', ' and')}" for parts, name in BUNDLES.items()), ""]
    for topic, members in TOPICS.items():
        common = [each for each in members[0].conditions if all(each in other.conditions for other in members)]
        lines += [f"### {topic}", ""]
        lines += [f"Each needs: {conditions_text(common)}.", ""] if common else []
        for each in members:
            source = each.source.replace("in docs/derivations.md", "[here](derivations.md)")
            for title in shared:
                source = source.replace(title, title.partition("), ")[0] + ")")
            own = conditions_text(other for other in each.conditions if other not in common)
            notes = [f"`{each.id}`" + ", two-sided" * (each.side == "two-sided"), own and f"Needs: {own}", source]
            lines += [f"#### {each.name}", "", with_tex(each.statement), "", ". ".join(filter(None, notes)) + ".", ""]
    return "\n".join([*lines, "## Works cited more than once", "", *(f"- {title}" for title in shared), ""])


def current_page():
    return PAGE.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER + catalogue()


def test_the_manual_is_current():
    assert PAGE.read_text(encoding="utf-8") == current_page()


@pytest.mark.parametrize(
    ("plain", "tex"),
    [
        (
            "true error <= r + sqrt(ln(H / delta) / (2n))",
            r"$\text{true error} \le r + \sqrt{\ln(H / \delta) / (2n)}$",
        ),
        ("so 1 + 7 d / (n - 1) + 1/n, at a delta", r"so $1 + \frac{7 d}{n - 1} + 1/n$, at a $\delta$"),
        ("over a <= b; G^(K (K - 1) / 2) occur", r"over $a \le b$; $G^{K (K - 1) / 2}$ occur"),
    ],
)
def test_a_formula_keeps_its_meaning_in_tex(plain, tex):
    assert with_tex(plain) == tex


def test_each_short_name_is_of_a_shared_condition():
    uses = Counter(condition for each in theorems.THEOREMS.values() for condition in each.conditions)
    assert [condition for condition in SHORT if uses[condition] < 2] == []


def test_the_manual_names_everything_public():
    page = PAGE.read_text(encoding="utf-8")
    assert [name for name in theorems.__all__ if f"`{name}" not in page] == []


def test_every_theorem_is_catalogued_under_a_versioned_id():
    for module in iter_modules(theorems.__path__):
        for value in vars(import_module(f"errbound.theorems.{module.name}")).values():
            if isinstance(theorem := getattr(value, "theorem", value), theorems.Theorem):
                assert theorems.THEOREMS[theorem.id] is theorem
                assert re.fullmatch(r"[a-z0-9-]+/\d+", theorem.id)


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
