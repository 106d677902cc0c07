"""Every name, flag, attribute and JSON key that the manual shows exists. Each list is read from the manual itself."""

import ast
import inspect
import json
import re
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
import typer
from promises.json_runs import RUNS, arguments
from sklearn.tree import DecisionTreeClassifier

import errbound
from errbound.cli.app import build_app
from errbound.cli.commands.simulate import EXPERIMENTS
from errbound.cli.output import ExitCode

ROOT = Path(__file__).parents[2]
PAGES = {
    page.stem: page.read_text(encoding="utf-8")
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))
    if page.stem not in ("architecture", "benchmarks")
}
MANUAL = "\n".join(PAGES.values())
COMMANDS = typer.main.get_command(build_app()).commands


def shown(pattern, text=MANUAL):
    found = set(re.findall(pattern, text, re.MULTILINE))
    assert found, f"The manual no longer has anything like {pattern}"
    return found


def table(page, header):
    """The first two cells of each row."""
    return [line.split(" | ")[:2] for line in PAGES[page].split(f"\n{header}")[1].split("\n\n")[0].splitlines()[2:]]


def first_column(page, header):
    return shown(r"`(\w[\w-]*)`", " ".join(first for first, _ in table(page, header)))


def test_the_python_names():
    for path in shown(r"(?:`|`help\(|^::: )(errbound(?:\.\w+)+)"):
        resolve_name(path)
    assert first_column("reference", "| Name in `errbound` |") <= set(dir(errbound))
    assert shown(r"`(\w+)`", str(table("theorems", "| Question | Functions |"))) <= set(errbound.theorems.__all__)


def test_the_estimators_arguments_and_defaults():
    for text in shown(r"`(\w+(?:Classifier|Neighbour)\([^`]*\))`", PAGES["fit"] + PAGES["training-bounds"]):
        call = ast.parse(text, mode="eval").body
        kind = getattr(errbound, call.func.id, None) or getattr(errbound.estimators, call.func.id)
        defaults = {name: each.default for name, each in inspect.signature(kind).parameters.items()}
        assert [each.id for each in call.args] == list(defaults)[: len(call.args)], text
        assert {each.arg: ast.literal_eval(each.value) for each in call.keywords}.items() <= defaults.items(), text


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::errbound.GuaranteeWarning")
def test_the_fitted_attributes_and_the_keys_of_a_model_file(tmp_path):
    X, tree = np.random.default_rng(0).integers(2, size=(60, 2)), DecisionTreeClassifier(max_depth=1, random_state=0)
    estimators = [
        errbound.CertifiedClassifier("tree", n_jobs=1),
        errbound.CertifiedClassifier(tree, n_jobs=1),
        errbound.SRMSearch(tree, {"max_depth": [1, 2]}),
        errbound.estimators.ExhaustiveClassifier(),
        errbound.estimators.BoxClassifier(),
    ]
    for each in estimators:
        each.fit(X, X[:, 0])
    assert [name for name in shown(r"`([a-z]\w*_)[`.]") if not any(hasattr(each, name) for each in estimators)] == []
    estimators[0].save(tmp_path / "model.json")
    assert first_column("model-file", "| Key | Holds |") <= json.loads((tmp_path / "model.json").read_text()).keys()


def test_the_flags_exit_codes_and_classes():
    options = [each for command in COMMANDS.values() for each in command.params]
    flags = {flag for each in options for flag in (*each.opts, *each.secondary_opts)}
    assert shown(r"`(--[a-z-]+)") - flags <= {"--help"}
    assert shown(r"\d+", " ".join(first for first, _ in table("reference", "| Exit code |"))) == {
        str(code.value) for code in ExitCode
    }
    assert first_column("capacity", "| NAME | Members |") <= set(errbound.classes.NAMES)


def keys_shown(command):
    """Yield "key", "key.inner" for one in braces after it, and ".inner" for one in braces that stand alone."""
    rows = table("reference", "| Command | Main keys |") + table("bound-and-plan", "| Result | Keys |")
    for first, cell in rows:
        if command in (re.findall(r"`(\w+)`", first) or (["plan"] if "plan" in first else ["plan", "bound"])):
            # Parentheses hold values, and not keys.
            for key, inner in re.findall(r"(?:`(\w+)` ?)?(?:\[?\{(.*?)\})?", re.sub(r"\(.*?\)|as in `\w+`", "", cell)):
                yield from filter(None, [key, *(f"{key}.{each}" for each in re.findall(r"`(\w+)`", inner))])


def keys_printed(value, parent=None):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from [key] if parent is None else [f"{parent}.{key}", f".{key}"]
            yield from keys_printed(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from keys_printed(inner, parent)


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_the_json_keys(run, tmp_path, command):
    printed = set()
    for name in (name for name, line in RUNS.items() if line.split()[0] == command):
        outcome = run(*arguments(name, tmp_path))
        assert outcome.code in (0, 3), outcome.err
        printed.update(keys_printed(outcome.json))
    # `show` shares its keys with `fit`, whose runs are those that fill every inner object.
    wanted = {key for key in keys_shown(command) if command != "show" or "." not in key}
    assert wanted
    assert sorted(wanted - printed) == []


def test_every_experiment_is_run():
    assert {line.split()[1] for line in RUNS.values() if line.startswith("simulate")} == set(EXPERIMENTS)


def test_each_command_has_an_example_and_the_program_a_version_and_completion(run):
    for name in COMMANDS:
        assert f"errbound {name} " in run(name, "--help").out.partition("Example:")[2]
    assert run("--version").out == f"errbound {errbound.__version__}\n"
    assert "--install-completion" in run("--help").out
