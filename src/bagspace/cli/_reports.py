"""The options of the commands that write a report."""

from typing import Annotated

import typer

By = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN", help="Also give the metrics for each value of a column, such as site."
    ),
]
Style = Annotated[
    str | None,
    typer.Option(metavar="NAME|FILE", help="A Matplotlib style, or a .mplstyle file."),
]
Title = Annotated[
    str | None,
    typer.Option(metavar="TEXT", help="What the report calls the data.  [default: its name]"),
]
