"""`bagspace trace`."""

from pathlib import Path
from typing import Annotated

import typer

from bagspace.utils.console import say


def trace(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Any file that a study wrote.")],
    everything: Annotated[bool, typer.Option("--all", help="List every job.")] = False,
) -> None:
    """Show the jobs behind a table or figure, back to the downloads.

    \b
    Examples:
      bagspace trace results/quick/tables/table5_comparison.csv
      bagspace trace results/quick/figures/noise.pdf --all
    """
    from bagspace.study.provenance.trace import trace as chain

    for line in chain(file, everything=everything):
        say(line)
