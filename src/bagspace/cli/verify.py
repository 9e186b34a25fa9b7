"""`bagspace verify`."""

from pathlib import Path
from typing import Annotated

import typer

from bagspace.io.errors import counted
from bagspace.utils.console import progress, say
from bagspace.utils.machine import require_fork

_SHOWN = 20


def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A finished study's folder.")],
    other: Annotated[
        Path | None, typer.Argument(metavar="[OTHER]", help="Another run to compare it with.")
    ] = None,
    sample: Annotated[int, typer.Option(metavar="N", min=1, help="Folds to recompute.")] = 10,
    seed: Annotated[int, typer.Option(metavar="N", help="Chooses the sample.")] = 0,
) -> None:
    """Recompute a sample of a study's folds, or compare two runs.

    The exit status is 1 if anything differs. Recomputing runs the methods that the study's
    config names, so verify only folders that you would trust to run.

    \b
    Examples:
      bagspace verify results/quick --sample 20
      bagspace verify results/paper data/published
    """
    require_fork("`bagspace verify`")
    from bagspace.study.provenance.verify import compare_runs, recompute

    if other is None:
        with progress("Recomputing folds") as advance:
            verdict = recompute(folder, sample, seed, advance)
    else:
        verdict = compare_runs(folder, other)
    for kind, lines in ("differs", verdict.differences), ("note", verdict.notes):
        for line in lines[:_SHOWN]:
            say(f"{kind}: {line}")
        if len(lines) > _SHOWN:
            say(f"{kind}: and {len(lines) - _SHOWN:,} more")
    count = len(verdict.differences)
    found = counted(count, "difference") if count else "the scores are the same"
    say(f"Compared {counted(verdict.compared, 'fold')}: {found}.")
    if count:
        raise typer.Exit(1)
