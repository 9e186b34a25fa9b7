"""The `bagspace` command: its subcommands, and how an error becomes one line and a status."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer

import bagspace
from bagspace.cli.compare import compare
from bagspace.cli.distances import distances
from bagspace.cli.embed import embed
from bagspace.cli.evaluate import evaluate
from bagspace.cli.example import example
from bagspace.cli.explain import explain
from bagspace.cli.fit import fit
from bagspace.cli.inspect import inspect
from bagspace.cli.predict import predict
from bagspace.cli.study import study
from bagspace.cli.trace import trace
from bagspace.cli.verify import verify
from bagspace.utils.console import say, tell
from bagspace.utils.machine import prepare_environment
from bagspace.utils.messages import for_command
from bagspace.utils.startup import collect_seldom

_BAD_INPUT, _INTERRUPTED = 1, 130

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (example, embed, inspect, compare, fit, predict, evaluate, explain, distances):
    app.command()(command)
app.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})(
    study
)
for command in (trace, verify):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Multiple instance learning on your own bags.

    \b
    Examples:
      bagspace example demo
      bagspace inspect demo/bags.csv
      bagspace compare demo/bags.csv --out demo/comparison
    """
    if version:
        say(f"bagspace {bagspace.__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, by default that of `sys.argv`, and return its exit status."""
    prepare_environment()
    if arguments is None:  # The process is the command's own.
        collect_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    command = typer.main.get_command(app)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            return int(command.main(arguments, "bagspace", standalone_mode=False) or 0)
    except (KeyboardInterrupt, typer.Abort):
        return _INTERRUPTED
    except Exception as error:
        if os.environ.get("BAGSPACE_DEBUG"):
            raise
        tell("error", _describe(error))
        return int(getattr(error, "exit_code", _BAD_INPUT))


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    tell("warning", message)


def _describe(error: Exception) -> str:
    # Typer's versions differ in which module defines its usage errors.
    if hasattr(error, "format_message"):
        context = getattr(error, "ctx", None)
        path = context.command_path if context else "bagspace"
        return f"{error.format_message()} (see `{path} --help`)"
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename2 or error.filename}: {error.strerror}"
    if isinstance(error, ValueError | OSError):
        return for_command(error)
    if isinstance(error, MemoryError):
        return f"Out of memory. {error}"
    return f"{type(error).__name__}: {error} (BAGSPACE_DEBUG=1 shows where)"
