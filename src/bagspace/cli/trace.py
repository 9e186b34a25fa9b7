"""`bagspace trace`."""

from pathlib import Path
from typing import Annotated

import typer

from bagspace.utils.console import say


def trace(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Any file that a study wrote.")],
    everything: Annotated[
        bool, typer.Option("--all", help="List every job, without shortening long lists.")
    ] = False,
) -> None:
    """Show what made a study's table, figure or other file.

    It prints the job that wrote FILE, then the jobs that wrote that job's inputs, and so on back to
    the downloaded data.

    \b
    Examples:
      bagspace trace results/quick/tables/table5_comparison.csv
      bagspace trace results/quick/figures/noise.pdf --all
    """
    from bagspace.study.provenance.trace import trace as chain

    for line in chain(file, everything=everything):
        say(line)
