"""The options that several commands share, the reader's flags among them, and their groups in --help."""

import functools
import inspect
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal, TypeVar

import typer
from typer.core import TyperCommand

from errbound.errors import InputError
from errbound.tables.options import DateOrder, ReadOptions

Parsed = TypeVar("Parsed")

__all__ = ["DETECTED", "ReadOptions", "reads_table"]

DETECTED = ReadOptions()


def option(metavar: str | None, meaning: str, *names: str, **settings: Any) -> Any:
    """A flag that takes a value. Without `names`, it is named after its parameter."""
    return typer.Option(*names, metavar=metavar, help=meaning, **settings)


Json = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of text.")]
Force = Annotated[bool, typer.Option("--force", help="Replace a file even if it is not errbound's own output.")]
Explain = Annotated[bool, typer.Option("--explain", help="Add the theorem, with your numbers in it.")]
Delta = Annotated[str, option("RATE", "The chance that the guarantee fails, as 0.05 or 5%.", "--delta")]
Truth = Annotated[str | None, option("COL", "The true labels.", "--truth")]
Group = Annotated[str | None, option("COL", "Rows that share this value, such as a patient, count as one.", "--group")]
Positive = Annotated[
    str | None, option("LABEL", "The class that recall and scores are about, or the right grade.", "--positive")
]
Cost = Annotated[
    list[str] | None,
    option("SPEC", "What a mistake costs, as bad=10 or 'good->bad=2'. Others cost 1. Repeatable.", "--cost"),
]
Abstain = Annotated[str | None, option("LABEL", "The label that means not decided, such as review.", "--abstain")]
MaxError = Annotated[str | None, option("RATE", "Require this true error or less.", "--max-error")]
Require = Annotated[
    list[str] | None,
    option("CLAIM", "Such as 'recall>=0.9', 'precision[spam]>=95%' or 'gap(recall)<=5%'. Repeatable.", "--require"),
]
By = Annotated[str | None, option("COL", "Make every claim for each value of this.", "--by")]
Ways = Annotated[
    list[str] | None, option("COL", "Make every claim for each value of this. Repeatable; a+b combines two.", "--by")
]
Range = Annotated[str | None, option("LOW,HIGH", "The scale of --correct or --loss, if not 0 to 1.", "--range")]
Numeric = Annotated[bool, typer.Option("--numeric", help="The target is a number, and not a class.")]
Tolerance = Annotated[
    str | None, option("T", "A number is inside if it is off by at most this: 5, or 10% of the truth.", "--tolerance")
]
Cap = Annotated[str | None, option("C", "For mae and rmse: count any larger error as this.", "--cap")]
Lower = Annotated[list[str] | None, option("COL", "The lower ends of a model's intervals.", "--lower")]
Upper = Annotated[list[str] | None, option("COL", "The upper ends of a model's intervals.", "--upper")]
Assume = Annotated[
    list[str] | None,
    option(
        "FACT", "Declare what a message asks about: independent, labelled-only, unordered or unsteered.", "--assume"
    ),
]
SpellingFlag = Annotated[
    Literal["merge", "keep"] | None,
    typer.Option(
        "--spelling", help="Whether Yes and yes are one value. By default they are, unless both are common labels."
    ),
]
Report = Annotated[str | None, option("HTML", "Write one self-contained page, to hand to a reviewer.", "--report")]
Title = Annotated[str | None, option("TEXT", "Your own heading for the page.", "--title")]
Notes = Annotated[str | None, option("TEXT", "Your own words, to go under the page's verdict.", "--notes")]
SavedModel = Annotated[str, typer.Argument(metavar="MODEL", help="A file saved by --out.")]
Keep = Annotated[list[str] | None, option("COL", "Carry this column through, such as an ID. Repeatable.", "--keep")]
Scheduler = Annotated[str | None, option("ADDRESS", "Share the work out on this Dask cluster.", "--scheduler")]
Plot = Annotated[str | None, option("PNG", "Draw it, in a .png, .svg or .pdf file.", "--plot")]
Na = Annotated[
    Literal["missing", "class"] | None,
    typer.Option("--na", help="Whether a label such as NA or ? is missing or a class. Among words, it asks."),
]

# These describe a class of models.
ClassSize = Annotated[
    str | None, option("H", "How many models the class has: 1000, 3^10, '2^(2^10)', 'C(50,3)'.", "--class-size")
]
Bits = Annotated[str | None, option("B", "The length of a model, in a format fixed in advance.", "--bits")]
VcDim = Annotated[str | None, option("D", "The VC dimension of the class.", "--vc-dim")]
ClassName = Annotated[
    str | None, option("NAME", "A class by name, such as halfspaces. See errbound capacity --help.", "--class")
]
FormulaText = Annotated[
    str | None, option("EXPR", "A class as a formula that is above 0, such as 'x1^2 + x2^2 - t'.", "--formula")
]
Dim = Annotated[str | None, option("D", "For a named class: how many features.", "--dim")]
K = Annotated[
    str | None,
    option("K", "For a named class: the most intervals, sides, leaves, terms or literals; or the degree.", "--k"),
]
TheoremName = Annotated[
    str | None, option("ID", "Lead with this theorem. Choose it before seeing results.", "--theorem")
]


def optional(parse: Callable[[str, str], Parsed], text: str | None, name: str) -> Parsed | None:
    return None if text is None else parse(text, name)


def parse_amount(text: str, name: str) -> float:
    """Read a number that need not be whole."""
    from errbound.planning.expressions import parse_count

    try:
        amount = float(text)
    except ValueError:
        try:
            amount = float(parse_count(text, name))
        except (InputError, OverflowError):
            amount = math.nan
    if not 0 <= amount < math.inf:
        raise InputError(f"{name} must be a number, 0 or more, such as 12 or 4.5; got {text!r}.")
    return amount


def _flag(kind: Any, metavar: str | None, meaning: str, *names: str, **limits: Any) -> Any:
    return Annotated[kind, option(metavar, meaning, *names, show_default=False, **limits)]


def _count(meaning: str) -> Any:
    return _flag(int | None, "N", f"{meaning} Detected by default.", min=0, max=10**9)


# A flag for each field of ReadOptions, which also gives its default.
_FLAGS = {
    "separator": _flag(str | None, "CHAR", "What separates cells, or 'tab' or 'space'. Detected by default."),
    "encoding": _flag(str | None, "NAME", "The text encoding. Detected by default."),
    "decimal": _flag(str | None, "CHAR", "The decimal mark, '.' or ','. Detected by default."),
    "sheet": _flag(str | None, "NAME", "The sheet of a workbook, by name or by its place from 1."),
    "header": _flag(bool | None, None, "Whether the first row names the columns.", "--header/--no-header"),
    "title_lines": _count("Lines to skip above the table."),
    "units_rows": _count("Rows to skip under the header."),
    "footer_rows": _count("Rows to skip at the end, such as totals."),
    "keep_index": _flag(bool, None, "Use a first column that has no name.", "--keep-index"),
    "dates": _flag(DateOrder | None, "ORDER", "How to read 01/02/2024: day-first or month-first. Detected by default."),
    "accept": _flag(
        list[str] | None, "WHAT", "Go on past a question: line-breaks, subtotals or sheet-end. Repeatable."
    ),
}
# The parameters that name a file which those flags describe.
_TABLES = ("table", "points", "matrix", "graph")
_TYPES = _flag(
    list[str] | None, "COL=KIND", "Read a column as a number, category, date or duration. Repeatable.", "--type"
)


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Show the command's parameter `reading` as the reader's flags, and hand it their values as one ReadOptions.

    Declare it as `reading: ReadOptions = DETECTED`.
    A command that takes a `target` to learn also gets --type: no other infers the kinds of its columns.
    """
    declared = inspect.signature(command).parameters
    flags = _FLAGS | ({"types": _TYPES} if "target" in declared else {})

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> None:
        reading = ReadOptions(**{name: arguments.pop(name) for name in flags})
        if (given := reading.given(_FLAGS)) and all(arguments.get(name) is None for name in _TABLES):
            raise InputError(f"{given[0]} says how to read a table's file, but none was given. Leave it out.")
        command(**arguments, reading=reading)

    parameters: list[inspect.Parameter] = []
    for parameter in declared.values():
        if parameter.name == "reading":
            parameters += (
                parameter.replace(name=name, annotation=flag, default=getattr(DETECTED, name))
                for name, flag in flags.items()
            )
        else:
            parameters.append(parameter)
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


OTHER_OPTIONS, READING = "Other options", "Reading the table (seldom needed)"
_OUTPUT_FLAGS = "--plot --report --title --notes --force --explain --json"
_READER_FLAGS = " ".join(f"--{name.replace('_', '-')}" for name in ("type", "spelling", "na", *_FLAGS))


def in_groups(command: Any, own: Mapping[str, str]) -> dict[str, list[Any]]:
    """A command's parameters under their headings: the arguments, its `own` groups, and last the reader's flags.

    `own` maps each heading to its flags, with spaces between. A flag goes to the first group that names it.
    """
    left = {each.opts[0]: each for each in command.params if each.param_type_name == "option"}
    groups = {"Arguments": [each for each in command.params if each.param_type_name == "argument"]}
    for heading, flags in {**own, "Output": _OUTPUT_FLAGS, OTHER_OPTIONS: "", READING: _READER_FLAGS}.items():
        groups[heading] = [left.pop(flag) for flag in flags.split() if flag in left]
    groups[OTHER_OPTIONS] += left.values()
    return groups


def _refuse_repeats(given: Sequence[Any]) -> None:
    """The parser would keep the last value and drop the others. A plain switch has no value to lose."""
    for each, count in Counter(given).items():
        if count > 1 and not each.multiple and (not each.is_flag or each.secondary_opts):
            flags = " or ".join([*each.opts, *each.secondary_opts])
            raise InputError(
                f"{flags} was given {count} times, but can be given only once. Keep the one that you mean."
            )


def with_groups(own: Mapping[str, str]) -> type[TyperCommand]:
    """A kind of command that drops no option, and whose --help is in groups.

    Typer's own panels need Rich, and cannot be put in order.
    """

    class Grouped(TyperCommand):
        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            _, _, given = self.make_parser(ctx).parse_args(args=list(args))
            if not ctx.resilient_parsing:
                _refuse_repeats(given)
            return super().parse_args(ctx, args)

        def format_options(self, ctx: Any, formatter: Any) -> None:
            groups = in_groups(self, own)
            groups[OTHER_OPTIONS].append(self.get_help_option(ctx))
            for heading, parameters in groups.items():
                if records := [record for each in parameters if (record := each.get_help_record(ctx))]:
                    with formatter.section(heading):
                        formatter.write_dl(records)

    return Grouped
