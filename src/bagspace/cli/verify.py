"""`bagspace verify`."""

from pathlib import Path
from typing import Annotated

import typer

from bagspace.io.errors import counted
from bagspace.utils.console import progress, say
from bagspace.utils.machine import require_fork

_SHOWN = 20


def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The results of a finished study.")],
    other: Annotated[
        Path | None,
        typer.Argument(metavar="OTHER", help="The results of another run, to compare with."),
    ] = None,
    sample: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many folds to recompute.")
    ] = 10,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, help="The random seed that chooses those folds.")
    ] = 0,
) -> None:
    """Check that a study's results can be reproduced.

    With one folder, it recomputes a sample of the study's folds without any cached distances, and
    names the files that were edited after their job wrote them. This runs the methods that the
    study's config names, so verify only folders that you trust. With two folders, it compares their
    scores, and lists how their code, packages and configs differ.

    It names each fold whose status differs, or whose metrics differ by more than 1e-6. The exit
    status is 1 if anything differs. A folder from another release is recomputed on its own splits.
    Its scores can still differ where the changelog says that a method has changed.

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
