"""Running `bagspace` commands in the test's own process."""

import contextlib
import csv
import io
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import typer

from bagspace.cli import main

# A real process builds the commands once too, and that takes longer than many of them do.
typer.main.get_command = cache(typer.main.get_command)


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def attempt(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main([str(argument) for argument in arguments])
    return Outcome(status, out.getvalue(), err.getvalue())


def succeed(*arguments):
    outcome = attempt(*arguments)
    assert outcome.status == 0, outcome.err
    return outcome


def refusal(*arguments):
    """The one line with which a command refuses its input."""
    outcome = attempt(*arguments)
    remarks = ("bagspace: note: ", "bagspace: warning: ")
    errors = [line for line in outcome.err.splitlines() if not line.startswith(remarks)]
    assert outcome.status != 0
    assert len(errors) == 1 and errors[0].startswith("bagspace: error: "), outcome.err
    assert "BAGSPACE_DEBUG" not in errors[0], "That is a crash, not a refusal"
    return errors[0]


def read_rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows, *, without=(), **dialect):
    names = [name for name in rows[0] if name not in without]
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, names, extrasaction="ignore", **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path
