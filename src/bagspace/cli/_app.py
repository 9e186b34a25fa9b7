"""The `bagspace` command: its subcommands, their help, and how an error becomes one line."""

import functools
import io
import os
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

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
_WIDEST_OPTION = 20  # The help of a longer one starts on the next line.


class _WithHeadings(TyperCommand):
    """Lists options under their `rich_help_panel`, as plain text.

    Typer's own panels are tables, which at 80 columns leave a few words to each line of help.
    """

    def format_options(self, ctx: Any, formatter: Any) -> None:
        panels = defaultdict(list)
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                usual = f"{parameter.param_type_name}s".title()
                panels[getattr(parameter, "rich_help_panel", None) or usual].append(record)
        for title in sorted(panels, key=lambda title: title not in ("Arguments", "Options")):
            with formatter.section(title):
                formatter.write_dl(panels[title], col_max=_WIDEST_OPTION)


def _with_home_expanded(command: Callable[..., None]) -> Callable[..., None]:
    """Expand the ~ in every path, which a shell leaves as it is in `--out=~/results`."""

    def expanded(value: Any) -> Any:
        if isinstance(value, list):
            return [*map(expanded, value)]
        return Path(os.path.expanduser(value)) if isinstance(value, Path) else value  # noqa: PTH111  (never raises)

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        command(**{name: expanded(value) for name, value in arguments.items()})

    return run


app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (example, embed, inspect, compare, fit, predict, evaluate, explain, distances):
    app.command(cls=_WithHeadings)(_with_home_expanded(command))
app.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})(
    study
)
for command in (trace, verify):
    app.command(cls=_WithHeadings)(_with_home_expanded(command))


@app.callback(invoke_without_command=True)
def _start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Multiple instance learning on your own data.

    In multiple instance learning, each sample is a bag: a set of instances, such as the tiles of a
    slide, the cells of a blood sample or the shapes of a molecule. Every instance has features, but
    only the whole bag has a label. `bagspace COMMAND --help` describes each command.

    Results go to standard output, and notes, warnings and progress to standard error. Bad input
    ends a command with one line that starts with `bagspace: error:`. The exit status is then 1, or
    2 for a misused option. Set BAGSPACE_DEBUG=1 to see the traceback.

    A command replaces its own earlier output, but no other file, and it never writes inside a
    folder of bags. In a CSV file, text that a spreadsheet would run as a formula gets a leading
    apostrophe.

    \b
    To try it on made-up data:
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
    """Return the one line that a user is shown of an error."""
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
        return f"The memory ran out. {error}"
    return f"{type(error).__name__}: {error} (set BAGSPACE_DEBUG=1 to see the traceback)"
