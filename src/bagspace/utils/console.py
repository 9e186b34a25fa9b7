"""Printing for the commands and the workflow. Users' text is never markup or terminal codes."""

import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

from bagspace.utils.messages import for_command

Advance = Callable[[float, float], None]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# A file or a pipe has no edge at which to fold a table.
_UNLIMITED_WIDTH = 10_000


def plain(text: Any) -> str:
    """Spell out control characters."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def say(text: str = "") -> None:
    """Print a line of the result."""
    print(plain(text), flush=True)


def tell(kind: str, text: Any) -> None:
    """Print a `note`, a `warning` or an `error` as one line of standard error."""
    line = " ".join(part.strip() for part in for_command(text).splitlines())
    print(f"bagspace: {kind}: {plain(line)}", file=sys.stderr, flush=True)


def first_few(items: Sequence[Any], most: int = 5) -> str:
    """List the first few items without quotes, and say how many more there are."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[Any]], *, right: Collection[int] = ()
) -> None:
    """Print a table, with the columns in `right` aligned as numbers."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(header))
    for index, title in enumerate(header):
        justify: Any = "right" if index in right else "left"
        table.add_column(Text(plain(title)), justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    console = _console(sys.stdout)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()), flush=True)


@contextmanager
def progress(description: str) -> Iterator[Advance]:
    """Show a bar on a terminal, and yield `advance(done, total)`. It pulses until then."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    title = TextColumn("{task.description}", markup=False)
    columns = (title, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=_console(sys.stderr), transient=True) as bar:
        task = bar.add_task(plain(description), total=None)
        # Rich stops the clock at 100 %, and the work that is counted is seldom the last.
        yield lambda done, total: bar.update(task, completed=0.99 * done, total=total)


def _console(file: TextIO) -> Any:
    from rich.console import Console

    width = None if file.isatty() else _UNLIMITED_WIDTH
    return Console(file=file, width=width, markup=False, emoji=False, highlight=False)
