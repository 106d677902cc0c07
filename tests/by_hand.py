"""A reader who has only a model's printed text, and works in exact decimals. Names must be single words."""

import re
from fractions import Fraction


def exact(cell):
    """A date is left as text, which sorts as it should."""
    return str(cell) if re.fullmatch(r"\d{4}-\d\d-\d\d", str(cell)) else Fraction(str(cell))


class Reader:
    def __init__(self, text):
        self.lines = [line for line in text.split("\n") if not line.startswith("(")]
        stand_ins = ", ".join(re.findall(r"^\(Take a missing (.*)\.\)$", text, re.MULTILINE))
        self.stand_ins = dict(re.findall(r"(\w+) as ([^,]+)", stand_ins))
        orders = re.findall(
            r"^\(From lowest to highest, (\w+) is (.*)\. Any other gets no label\.\)$", text, re.MULTILINE
        )
        codes = re.findall(r"^\(In (\w+), (.*) is a code,", text, re.MULTILINE)
        self.codes = {column: list(map(exact, own.split(" or "))) for column, own in codes}
        self.orders = {column: levels.split(", ") for column, levels in orders}

    def label(self, row):
        if any(row[column] not in (None, *levels) for column, levels in self.orders.items()):
            return None
        return self.add_up(row) if self.lines[0].startswith("Predict") else self.follow_rules(row)

    def passes(self, test, row):
        column, rest = test.removeprefix("(").split(" ", 1)
        cell = self.stand_ins.get(column) if row[column] is None else row[column]
        if column in self.codes:
            *_, named = rest.removesuffix(")").split("is ")
            words = re.findall(r"missing|-?[0-9.]+", rest.partition("is ")[2])
            if "is not " in rest:
                return (
                    not named.startswith("not")
                    if cell is None
                    else exact(cell) not in map(exact, set(words) - {"missing"})
                )
            if cell is None or exact(cell) in self.codes[column]:
                return ("missing" if cell is None else f"{cell:g}") in words
            if rest.startswith("is "):
                return False
            rest = rest.partition(" or is ")[0]
        if rest in ("is missing", "is not missing"):
            return (cell is None) == (rest == "is missing")
        if cell is None:
            return rest.endswith(" or is missing)")
        rest = rest.removesuffix(" or is missing)")
        if compared := re.fullmatch(r"(<=|>) (\S+)", rest):
            return (exact(cell) <= exact(compared[2])) == (compared[1] == "<=")
        if ranked := re.fullmatch(r"is (\w+) or (lower|higher)", rest):
            levels = self.orders[column][:: 1 if ranked[2] == "higher" else -1]
            return cell in levels[levels.index(ranked[1]) :]
        negated, names = re.fullmatch(r"is (not )?(?:one of )?\{?([^}]*)\}?", rest).groups()
        return (cell in names.split(", ")) != bool(negated)

    def all_pass(self, tests, row):
        return all(self.passes(test, row) for test in tests.split(" and "))

    def follow_rules(self, row):
        depth, form = 0, r"(?:always|else:|(?:else )?if (.*):)(?: predict (.*))?"
        for line in self.lines:
            if len(line) - len(line.lstrip()) == depth:
                tests, label = re.fullmatch(form, line.strip()).groups()
                if tests is None or self.all_pass(tests, row):
                    if label:
                        return label
                    depth += 4
        raise AssertionError("no rule applied")

    def totals(self, row):
        totals, tables = {}, {}
        for line in self.lines[1:]:
            if start := re.match(r"The total for (\w+) starts at (\S+)\.", line):
                label = start[1]
                totals[label] = Fraction(start[2])
            elif combined := re.fullmatch(r" +(\S+)  if (.*)", line):
                totals[label] += Fraction(combined[1]) * self.all_pass(combined[2], row)
            elif line != "Add each of these that holds:":
                *name, cells, points = re.split("  +", line.strip())
                if name:
                    table = tables[label, name[0]] = []
                table.append((cells, points))
        for (label, column), table in tables.items():
            totals[label] += looked_up(table, row[column])
        return totals

    def add_up(self, row):
        rule, totals = self.lines[0], self.totals(row)
        if single := re.fullmatch(r"Predict (\w+) if the total is (.*), otherwise (\w+)\.", rule):
            if single[2] == "above 0":
                return single[1] if totals[single[1]] > 0 else single[3]
            totals[single[3]] = 0
        if cuts := re.findall(r"(\w+) if [\w ]+ is at least (\S+),", rule):
            lead = totals.pop(cuts[0][0]) - max(totals.values())
            return next((label for label, cut in cuts if lead >= Fraction(cut)), max(totals, key=totals.get))
        if margin := re.search(r"leads the next by at least (\S+), otherwise (\w+);", rule):
            *_, second, first = sorted(totals.values())
            if first - second < Fraction(margin[1]):
                return margin[2]
        return max(totals, key=totals.get)


def looked_up(table, cell):
    """Exactly one line of a column's table may cover a cell."""

    codes = [exact(cells.split()[1]) for cells, _ in table if cells.startswith("exactly ")]

    def covers(cells):
        if cell is not None and codes and (exact(cell) in codes or cells.startswith("exactly ")):
            return cells == f"exactly {cell:g}"
        if cell is None and cells.endswith(", or missing"):
            return True
        cells = cells.removeprefix("else ").removesuffix(", or missing")
        if cell is None or cells == "missing":
            return cell is None and cells == "missing"
        if (sides := re.findall(r"(over|up to) ([^,]+)", cells)) or cells == "any value":
            return all((exact(cell) > exact(edge)) == (side == "over") for side, edge in sides)
        return cell in cells.split(", ")

    (points,) = [points for cells, points in table if covers(cells)] or [
        points for cells, points in table if cells.removesuffix(", or missing").endswith("any other")
    ]
    slope, is_sloped, constant = points.partition(" * value")
    return Fraction(slope) * exact(cell) + Fraction(constant.replace(" ", "") or 0) if is_sloped else Fraction(points)
