import contextlib
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from command_line import attempt, refusal, succeed, write_rows

import bagspace
from bagspace.cli._app import app

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_that_parse(name):
    lines = [line.strip() for line in succeed(name, "--help").out.splitlines()]
    examples = [shlex.split(line) for line in lines if line.startswith(f"bagspace {name}")]
    assert examples
    for words in examples:
        COMMANDS[name].make_context(name, words[2:])


@pytest.mark.parametrize("name", COMMANDS)
def test_help_fits_80_columns_and_describes_every_option(name, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    shown = succeed(name, "--help").out
    assert (
        max(map(len, shown.splitlines())) <= 80 and "..." not in succeed().out.split("Commands")[1]
    )
    for part in (part for part in COMMANDS[name].params if not part.hidden):
        assert part.help.endswith(".") and (part.opts[0] in shown or part.metavar in shown)


def test_a_tilde_that_the_shell_left_means_the_home_folder(monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    succeed("distances", "new.csv", "--out=~/d.csv")
    assert Path("home/d.csv").exists() and not Path("~").exists()


def test_no_command_lists_the_commands():
    assert all(name in succeed().out for name in COMMANDS)
    assert succeed("--version").out == f"bagspace {bagspace.__version__}\n"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "bagspace", "compare", "--help"]
    trace = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in trace.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "pandas", "sklearn", "matplotlib", "snakemake", "yaml"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fitt", "fitt"),
        ("fit bags.csv", "--out"),
        ("inspect bags.csv --colour", "--colour"),
        ("inspect absent.csv", "absent.csv"),
        ("inspect bags.csv --label activity", "no column 'activity', which --label names"),
        ("compare bags.csv --out c --folds many", "--folds"),
        ("predict absent.skops new.csv --out p.csv", "absent.skops: No such file"),
        ("predict bags.csv new.csv --out p.csv", "not a bagspace model"),
        ("example .", "exists already"),
        ("example bags.csv", "bags.csv"),
        ("example other --kind photo", "Did you mean 'photos'"),
        ("example other --kind cohort --task survival", "only for classification"),
    ],
)
def test_bad_input_is_one_line(arguments, cause):
    assert cause in refusal(*arguments.split())


def test_a_crash_is_one_line_unless_debugging(monkeypatch):
    monkeypatch.setattr("bagspace.cli.example.write_csv", lambda *_: {}["key"])
    outcome = attempt("example", "other")
    assert outcome.status == 1 and outcome.err.startswith("bagspace: error: KeyError")
    monkeypatch.setenv("BAGSPACE_DEBUG", "1")
    with pytest.raises(KeyError):
        attempt("example", "other")


@pytest.mark.parametrize(
    "arguments",
    [
        "fit bags.csv --out bags.csv",
        "fit bags.csv --out new.csv",
        "fit bags.csv --out link.csv",
        "fit new.csv --label-table bags.csv --out bags.csv",
        "predict model.skops new.csv --out new.csv",
        "predict model.skops bags.csv --out sub/../link.csv",
        "distances bags.csv --out link.csv",
        "distances new.csv --to bags.csv --out bags.csv",
        "distances sub --out sub/d.csv",
        "explain model.skops sub/instances.csv --out sub",
        "inspect bags.csv --plot new.csv",
        "compare bags.csv --out .",
        "compare sub --out sub/results",
        "compare tables/bags.csv --out .",
    ],
)
def test_no_command_overwrites_an_input(arguments, rows):
    for copy in map(Path, ("sub/instances.csv", "tables/bags.csv")):
        copy.parent.mkdir()
        write_rows(copy, rows)
    Path("link.csv").symlink_to("bags.csv")

    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = files()
    assert any(
        word in refusal(*arguments.split()) for word in ("Choose a", "must end in", "did not write")
    )
    assert files() == before


def test_advice_names_options_but_the_users_text_stays():
    Path("label=.csv").write_text("keep='all',group=False\n1,2\n")
    line = refusal("inspect", "label=.csv")
    assert """label=.csv has no bag column among "keep='all'", 'group=False'.""" in line
    assert line.strip().endswith("each row belongs to with --bag")


def test_text_is_neither_markup_nor_a_terminal_command(rows):
    names = {"length": "[bold]x[/red]", "width": ":smile:", "charge": "a\x1b[2Jb"}
    write_rows("odd.csv", [{names.get(key, key): row[key] for key in row} for row in rows])
    assert "[bold]x[/red], :smile:, a\\x1b[2Jb" in succeed("inspect", "odd.csv").out


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar():
    Path("bags.csv").rename("[bold]bags.csv")
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "bagspace", "distances", "[bold]bags.csv", "--out", "d.csv"]
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # How Linux says that the other end is closed.
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0
    assert b"Reading [bold]bags.csv" in shown
    assert b"Computing meanmin" in shown and b"99%" in shown
