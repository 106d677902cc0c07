"""Random models of each family, and rows that sit on their thresholds, ties and band edges."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from functools import cache

import numpy as np
import polars as pl
from msgspec.structs import replace as amend
from samples import fitted, loans

from errbound.exporting.inputs import inputs_of
from errbound.models.additive import Item, LinearRule, Scorecard, Term
from errbound.models.base import LeafCounts
from errbound.models.branching import Branch, DecisionList, Rule, Tree
from errbound.models.condition import Condition, Value
from errbound.models.decision import Band, Cut, Margin
from errbound.models.typical import Typical
from errbound.predicting.labelling import label_in_memory
from errbound.storage.profile import ColumnProfile
from errbound.tables.schema import Column, Schema
from errbound.tables.stream import Stream
from errbound.tables.table import Table

FAMILIES = ("tree", "list", "scorecard", "linear")
LABELS = ("=1+1", 'it\'s "so"; -- no', "two\nlines\\", "<r><t>x</t></r>", "Ünï */ %s ?")
WORDS = ("a'b", "B b", "*", "İzmir", "école", "3", "2.5", "=A1", "back\\slash", "tab\there", "NA", "007")
COLUMNS = (
    Column("amount", "number", takes_infinity=True),
    Column("we\"ird'`] -- /*\n name", "number"),
    Column("=narrow", "number", specials=(0.4,)),
    Column("total", "number", takes_infinity=True, specials=(-1.0, 1.0)),
    Column("on", "number", is_flag=True),
    Column("select", "category", WORDS),
    Column("grade", "category", ("low", "mid", "top"), is_ordered=True, refuses_unreadable=True),
    Column("flag", "category", ("False", "True"), is_flag=True),
    Column("code", "category", ("1", "2", "-3")),
    Column("kept 1", "date"),
    Column("when", "date", has_time=True),
)
# Sums of tenths tie often, and never in doubles.
NUMBERS = (-0.3, -0.1, 0.0, 0.1, 0.2, 0.3, 0.4, 0.7, 1.0, 2.0)
AWKWARD_NUMBERS = (1.6e-7, 123456.789, 2.5e17, 0.1 + 0.2, 1 / 3, -1.2345678901234567e-30)
DAYS = (date(1969, 12, 31), date(1970, 1, 1), date(2024, 2, 28), date(2024, 2, 29), date(2024, 3, 1))
MOMENTS = [
    datetime(day.year, day.month, day.day) + timedelta(seconds=gap) for day in DAYS for gap in (-0.5, -1e-6, 0, 0.5, 1)
]


@cache
def certified():
    return fitted(loans(200), models="tree")


def pick(generator, values):
    return values[generator.integers(len(values))]


def random_test(generator, numbers):
    column, or_missing = pick(generator, COLUMNS), bool(generator.integers(2))
    if generator.random() < 0.12:
        return Condition(column.name, pick(generator, ("missing", "present")))
    if column.specials and generator.random() < 0.4:
        named = column.special_names[generator.integers(len(column.specials)) :]
        return Condition(column.name, "not in" if or_missing else "in", None, named, or_missing)
    if column.kind == "category":
        named = generator.permutation(len(column.categories))[: generator.integers(1, len(column.categories))]
        categories = tuple(column.categories[place] for place in named)
        return Condition(column.name, pick(generator, ("in", "not in")), None, categories, or_missing)
    threshold = pick(generator, numbers)
    if column.kind == "date":
        days = (pick(generator, DAYS) - date(1970, 1, 1)).days
        threshold = days * (86_400 if column.has_time else 1) + pick(generator, (0.0, 0.5, -1.0))
    return Condition(column.name, pick(generator, ("<=", ">")), threshold, (), or_missing)


def random_model(generator, family, n_labels, numbers):
    def tests():
        return tuple(random_test(generator, numbers) for _ in range(pick(generator, (1, 1, 2, 3))))

    def label():
        return int(generator.integers(n_labels))

    def node(depth):
        is_leaf = generator.random() < depth / 5
        return label() if is_leaf else Branch(random_test(generator, numbers), node(depth + 1), node(depth + 1))

    def term():
        weight = pick(generator, NUMBERS)
        if generator.random() < 0.5:
            return Term(label(), weight, None, tests())
        caps = pick(generator, (None, -0.1, 0.1)), pick(generator, (None, 0.3, 0.7))
        return Term(label(), weight, Value(pick(generator, COLUMNS[2:5]).name, pick(generator, NUMBERS), *caps))

    parts = range(generator.integers(1, 4 * n_labels))
    if family == "scorecard":
        items = tuple(Item(tests(), label(), int(generator.integers(-2, 3))) for _ in parts)
        model = Scorecard(tuple(generator.integers(-1, 2, n_labels).tolist()), items)
    elif family == "linear":
        model = LinearRule(tuple(pick(generator, NUMBERS[:6]) for _ in range(n_labels)), tuple(term() for _ in parts))
    else:
        model = (
            Tree(node(0)) if family == "tree" else DecisionList(tuple(Rule(tests(), label()) for _ in parts), label())
        )
        leaves, labels = np.divmod(np.arange(len(model.leaf_labels) * n_labels), n_labels)
        counts = (leaves, labels, 50 * generator.random(len(leaves)) ** 3)
        return amend(model, leaf_counts=LeafCounts(*(tuple(each.tolist()) for each in counts)))
    return model.facing(label()) if n_labels == 2 and generator.random() < 0.7 else model


def random_record(family, seed, *, is_precise=True, n_labels=None):
    """Unless it `is_precise`, no threshold needs more digits than a spreadsheet has."""
    generator = np.random.default_rng([seed, FAMILIES.index(family)])
    n_labels = n_labels or pick(generator, (2, 2, 3, 5))
    model = random_model(generator, family, n_labels, NUMBERS + AWKWARD_NUMBERS[: 6 if is_precise else 3])
    edges = (-1.0, 0.0, 1.0, 2.0) if family == "scorecard" else NUMBERS[:7]
    (low, high), positive = sorted(generator.permutation(edges)[:2].tolist()), int(generator.integers(n_labels))
    decision = (None, Cut(positive, high), Cut(positive, high, Band(low, "re'view")), Margin(abs(high), "-1"))[seed % 4]
    labels, spelling = (*LABELS, *map(str, range(n_labels)))[:n_labels], pick(generator, ("merge", "keep"))
    schema = Schema(features=COLUMNS, target=Column("=y\n*/", "category", labels), spelling=spelling)
    model.check(schema)
    return record_of(model, schema, decision)


def record_of(model, schema, decision=None):
    """A model that was made by hand, under another's certificate. None of its categories is rare."""
    changes = {"model": model, "decision": decision, "schema": schema, "classes": schema.labels, "typical": Typical()}
    profile = {
        each.name: ColumnProfile(n_missing=0, n_counted=9999, counts=(9,) * len(each.categories) + (0,))
        for each in schema.features
        if each.categories
    }
    return replace(certified(), **changes, profile=profile, risks=(), positive=None, monotone_label=None)


def sorter(column, thresholds=(), spelling="merge"):
    """A list whose label says just how a cell was read: its category or its band, "missing", or "other"."""
    tests = [Condition(column.name, "missing"), *(Condition(column.name, "<=", each) for each in thresholds)]
    tests += [Condition(column.name, "in", None, (each,)) for each in column.categories]
    labels = ("missing", *(f"case {place}" for place in range(1, len(tests))), "other")
    model = DecisionList(tuple(Rule((test,), place) for place, test in enumerate(tests)), len(tests))
    return record_of(model, Schema(features=(column,), target=Column("y", "category", labels), spelling=spelling))


def random_rows(n_rows, seed=0, *, is_precise=True):
    generator = np.random.default_rng(seed)
    numbers = [*NUMBERS, *AWKWARD_NUMBERS[:3]]
    if is_precise:
        numbers += [*AWKWARD_NUMBERS[3:], *np.nextafter(numbers, 9).tolist(), np.nan, np.inf, -np.inf, -0.0, 1e300]
    # A spreadsheet's 15 digits hold a time to the millisecond.
    step = 1 if is_precise else 1000
    words = [*WORDS, *(f" {word} " for word in WORDS), *map(str.upper, WORDS), "", " ", "new", "a", "3.0", "7"]
    kinds = (pl.Float64, pl.Float64, pl.Float32, pl.Int32, pl.Boolean, pl.String, pl.String, pl.Boolean, pl.Int64)
    values = (
        numbers,
        numbers,
        NUMBERS,
        (-1, 0, 1, 2),
        (True, False),
        words,
        (*("low", "mid", "top") * 4, "TOP", "other", "", "NA"),
        (True, False),
        (1, 2, -3, 4),
        DAYS,
        [each.replace(tzinfo=UTC, microsecond=each.microsecond // step * step) for each in MOMENTS],
    )

    def cells(own):
        return [None if generator.random() < 0.12 else pick(generator, own) for _ in range(n_rows)]

    columns = zip(COLUMNS, values, (*kinds, pl.Date, pl.Datetime("us", "UTC")), strict=True)
    rows = pl.DataFrame([pl.Series(column.name, cells(own), dtype=kind) for column, own, kind in columns])
    return rows.with_columns(id=pl.int_range(n_rows))


def predictions(record, rows):
    """None for a row with no label. A column that the printed model lacks is emptied, since no export reads it."""
    unprinted = record.model.columns - inputs_of(record).keys()
    rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in unprinted)
    labelled, _ = label_in_memory(record, Stream.of_table(Table(rows)))
    return [(*record.labels, None)[code] for code in labelled.predicted]
