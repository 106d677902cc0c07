"""An option that cannot take effect is refused."""

import pytest
import typer
from samples import loans

from errbound.cli.app import build_app

COMMANDS = typer.main.get_command(build_app()).commands


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_that_takes_one_value_is_refused_twice(run, name):
    for each in COMMANDS[name].params:
        if each.param_type_name == "option" and not each.multiple and not each.is_flag:
            done = run(name, each.opts[0], "1", f"{each.opts[0]}=2")
            assert (done.code, f"{each.opts[0]} was given 2 times" in done.err) == (2, True)


def test_a_switch_may_repeat_but_not_contradict_itself(run):
    assert run("plan", "--max-error", "5%", "--json", "--json").code == 0
    assert "--header or --no-header was given" in run("check", "rows.csv", "--header", "--no-header").err


def test_a_value_that_looks_like_a_flag_is_no_repeat(run, tmp_path):
    (tmp_path / "rows.csv").write_text("--pred,p\n" + "a,a\nb,b\n" * 9)
    assert run("check", tmp_path / "rows.csv", "--truth", "--pred", "--pred", "p").code == 0


@pytest.mark.parametrize(
    ("writer", "flags"),
    [
        ("write_csv", ("--sheet", "1")),
        ("write_parquet", ("--footer-rows", "1")),
        ("write_ndjson", ("--no-header",)),
        ("write_excel", ("--separator", ";")),
    ],
)
def test_a_flag_that_the_format_has_no_use_for(run, tmp_path, writer, flags):
    getattr(loans(30), writer)(tmp_path / "rows.xlsx")
    done = run("check", tmp_path / "rows.xlsx", "--truth", "repaid", "--pred", "job", *flags)
    assert (done.code, f"{flags[0]} does not apply" in done.err) == (2, True)


@pytest.mark.parametrize(
    "command", [("capacity", "intervals"), ("simulate", "pac"), ("check", "--errors", 1, "--rows", 9)]
)
def test_a_flag_for_reading_with_nothing_to_read(run, command):
    assert "--title-lines says how to read" in run(*command, "--title-lines", 0).err


def test_local_processes_and_a_cluster_exclude_each_other(run, tmp_path):
    assert "Keep one" in run("simulate", "pac", "--jobs", 2, "--scheduler", tmp_path / "none").err
