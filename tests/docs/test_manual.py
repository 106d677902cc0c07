"""The manual's examples run, and say what they show. Run this file with Python to redraw its generated tables."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest
import typer

import errbound
from errbound.cli.app import JOBS, build_app
from errbound.cli.options import DETECTED, in_groups
from errbound.fitting import tuning
from errbound.models.large import MOST_VECTORS
from errbound.search.tuning import FEWEST_SCREENED, MOST_SCREENED
from errbound.storage.candidates import CLEAR_MARGIN
from errbound.tables.sample import MOST_TRAINING_ROWS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = ROOT / "docs" / "reference.md"
MARKER = "<!-- The rest is drawn from the commands by: python tests/docs/test_manual.py -->\n\n"
METHOD = ROOT / "docs" / "method.md"
METHOD_MARKER = "<!-- The rest is drawn from the source by: python tests/docs/test_manual.py -->\n\n"
TUTORIALS = ("tutorial-fit.md", "tutorial-numbers.md", "tutorial-sign-off.md", "tour.md")
EXIT_CODES = {"NOT SHOWN": 3, "VOID": 3, "FAIL": 4}


@pytest.fixture
def in_its_folder(page, tmp_path, monkeypatch):
    """A tutorial has only the files that it tells its reader to save. Any other page has the examples."""
    if page.name not in TUTORIALS:
        shutil.copytree(ROOT / "docs" / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("COLUMNS", "110")
    for name, content in re.findall(r"as `([\w.]+)`[^`]*:\n\n```\w+\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        Path(name).write_text(content, encoding="utf-8")
        if name.endswith(".py"):
            subprocess.run([sys.executable, "-W", "error::UserWarning", name], check=True)


def labels(output):
    """The words that head the lines of a certificate."""
    return re.findall(r"^(?=.{10} \S)([A-Z][a-z]+) {2,}", output, re.MULTILINE)


def assert_prints(run, line, shown):
    outcome = run(*shlex.split(line))
    # The search sums in single precision, so another processor may find another model.
    if line.startswith("explore"):
        assert (outcome.code, set(labels(shown)) - set(labels(outcome.out))) == (0, set())
        return
    if line.startswith("fit"):
        assert re.findall("^Run .*", shown, re.MULTILINE) in ([], re.findall("^Run .*", outcome.out, re.MULTILINE))
        assert outcome.code == 0
        assert {each.split()[0] for each in outcome.out.splitlines() if each} >= {"Guarantee", "Observed", "Assumes"}
        if "...\n" not in shown:
            assert set(labels(outcome.out)) <= set(labels(shown))
        return
    assert outcome.code == EXIT_CODES.get(shown.partition(":")[0], 0)
    for warning in re.findall("^(?:Warning|VOID): [^:]*", shown, re.MULTILINE):
        assert warning in outcome.err
    # What is left is what goes to standard output.
    shown = re.sub("^(Warning|VOID): .*\n", "", shown, flags=re.MULTILINE)
    if "--model model.json" in line or (line.startswith("predict") and shown):
        shown = shown.partition("\n")[0] + "\n..."
    assert doctest.OutputChecker().check_output(shown.replace("...\n", "..."), outcome.out, doctest.ELLIPSIS), (
        outcome.out
    )


@pytest.mark.slow
@pytest.mark.usefixtures("in_its_folder")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_commands_in_turn_then_its_python_and_links(run_again, page):
    text = page.read_text(encoding="utf-8")
    for line, shown in re.findall(r"```console\n\$ errbound (.*?)\n(.*?)```", text, re.DOTALL):
        assert_prints(run_again, line, shown)
    examples = doctest.DocTestParser().get_doctest(text.replace("```", ""), {}, page.name, None, 0)
    assert doctest.DocTestRunner().run(examples).failed == 0
    for line in re.findall(r"`errbound ((?:bound|plan|check|capacity network) --.*?)`", text):
        assert run_again(*shlex.split(line)).code == 0
    for path, _, anchor in (link.partition("#") for link in re.findall(r"\]\(([^)]+)\)", text)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


@pytest.mark.slow
def test_the_readme_s_example_prints_just_what_it_shows_and_no_warning(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "110")
    explore, fit = re.findall(r"```console\n\$ errbound (.*?)\n(.*?)```", PAGES[0].read_text("utf-8"), re.DOTALL)
    explored, fitted = (run(*shlex.split(line)) for line, _ in (explore, fit))
    assert set(explore[1].splitlines()) - set(explored.out.splitlines()) == {"..."}
    assert fitted.out == fit[1]
    assert "Warning" not in explored.err + fitted.err


def test_no_two_pages_run_fit_on_one_table_so_they_may_be_read_in_any_order():
    texts = (page.read_text(encoding="utf-8") for page in PAGES)
    tables = [
        table
        for text in texts
        for table in set(re.findall(r"^\$ errbound (?:fit|explore) (\S+\.csv)", text, re.MULTILINE))
    ]
    assert len(tables) == len(set(tables)) > 1


def test_the_first_tutorial_explains_each_line_of_the_certificate():
    text = (ROOT / "docs" / TUTORIALS[0]).read_text(encoding="utf-8")
    shown = labels(re.search(r"\$ errbound fit .*?```", text, re.DOTALL)[0])
    assert len(shown) > 5
    assert [label for label in shown if f"\n| `{label}` |" not in text] == []


def test_the_api_pages_draw_every_public_name():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES if page.name.startswith("api"))
    drawn = re.findall(r"^::: errbound\.(\w+)$", text, re.MULTILINE)
    assert sorted(drawn) == sorted(name for name in dir(errbound) if name != "__version__")


def flag_line(command, parameter):
    names = " / ".join([*parameter.opts, *parameter.secondary_opts]) if parameter.opts[0].startswith("-") else ""
    choices = re.search(r"\w+(\|\w+)+", parameter.get_help_record(typer.Context(command))[0])
    return f"- `{' '.join(filter(None, [names, choices[0] if choices else parameter.metavar]))}`: {parameter.help}\n"


def current_reference():
    """A flag that means the same in several commands is described once."""
    commands = typer.main.get_command(build_app()).commands
    lines = {}
    for name in (name for names in JOBS.values() for name in names):
        groups = in_groups(commands[name], import_module(f"errbound.cli.commands.{name}").GROUPS).values()
        skipped = {each.name for each in commands["fit"].params} if name == "explore" else vars(DETECTED)
        own = [each for group in groups for each in group if each.name not in skipped]
        lines[name] = {each.opts[0]: flag_line(commands[name], each) for each in own}
    shared = {}
    for (flag, line), n in Counter(pair for own in lines.values() for pair in own.items()).most_common():
        if n > 1 and flag.startswith("--"):
            shared.setdefault(flag, line)
    sections = []
    for name, own in lines.items():
        common = [flag for flag, line in own.items() if shared.get(flag) == line]
        borrowed = [flag for flag, line in own.items() if line.endswith("coverage: as for fit.\n")]
        parts = [
            f"### {name}\n",
            "The flags of `fit`, less `--out`, and:\n" * (name == "explore"),
            "".join(line for flag, line in own.items() if flag not in common + borrowed),
            borrowed and f"For `coverage`, as in `fit`: `{'`, `'.join(borrowed)}`.\n",
            common and f"[Shared](#shared-flags): `{'`, `'.join(common)}`.\n",
        ]
        sections += filter(None, parts)
    sections.append("### Shared flags\n\n" + "".join(sorted(shared.values())))
    sections.append(
        "### Any command that reads a table\n\n`--type` is for `explore`, `fit` and `simulate`.\n\n"
        + "".join(flag_line(commands["fit"], each) for each in commands["fit"].params if each.name in vars(DETECTED))
    )
    return REFERENCE.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER + "\n".join(sections)


def test_the_reference_is_current():
    page = REFERENCE.read_text(encoding="utf-8")
    assert page == current_reference()
    assert [name for name in errbound.__all__ if f"`{name}`" not in page] == []
    commands = typer.main.get_command(build_app()).commands.values()
    flags = {flag for command in commands for each in command.params for flag in each.opts if not each.hidden}
    assert [flag for flag in flags if flag.startswith("--") and not re.search(f"`{flag}[ `]", page)] == []


def current_method():
    constants = {
        "The proposal share of the first stage": f"{tuning.FIRST_SHARE:.0%}, up to {tuning.MOST_FIRST_DRAWS:,} draws",
        "The most that later stages raise it to": f"{tuning.MOST_SHARE:.0%}, up to {MOST_TRAINING_ROWS:,} rows",
        f"The share under {tuning.FEWEST_TO_FORECAST} draws, or with your own estimators": f"{tuning.USUAL_SHARE:.0%}",
        "The share that `explore` opens": f"{tuning.OPEN_SHARE:.0%}, up to {MOST_TRAINING_ROWS:,} rows",
        "The proposal share for a number": f"{tuning.SHARE_FOR_NUMBERS:.0%}, or less if few would be left to judge",
        "Proposal rows under `--no-holdout`": f"About {tuning.VOCABULARY_FACTOR} sqrt(n)",
        "The favourite's own share of the weight": (
            f"{tuning.FAVOURITE_SHARE:.0%}; under a request, {tuning.FAVOURITE_SHARE_FOR_SCORES:.0%}"
        ),
        "The share of the rest that is kept for the frontier": (
            f"{tuning.FRONTIER_SHARE:.0%}; beside large families or under a request, {tuning.LESSER_FRONTIER_SHARE:.0%}"
        ),
        "How many more mistakes than the best the default pick may make": f"{CLEAR_MARGIN:.0%}",
        "The most models that get a path": tuning.MOST_PATHS,
        f"Candidates judged, from {tuning.HUGE_DRAWS:,} draws on": tuning.MOST_OF_HUGE,
        "A readable model's largest size, without `--max-size`": f"{tuning.SIZE_PER_LABEL} for each class, or "
        f"{tuning.USUAL_REGRESSOR_SIZE} for a number",
        "Columns that the search sees": f"As many as the proposal rows, from {FEWEST_SCREENED} to {MOST_SCREENED:,}",
        "The most rows that train a kernel machine": f"{MOST_VECTORS:,}",
    }
    table = "| Constant | Value |\n|---|---|\n" + "".join(f"| {key} | {value} |\n" for key, value in constants.items())
    return METHOD.read_text(encoding="utf-8").partition(METHOD_MARKER)[0] + METHOD_MARKER + table


def test_the_constants_are_current():
    assert METHOD.read_text(encoding="utf-8") == current_method()


if __name__ == "__main__":
    METHOD.write_text(current_method(), encoding="utf-8")
    REFERENCE.write_text(current_reference(), encoding="utf-8")
