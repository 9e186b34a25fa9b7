"""The quick study with its jobs forked from one Python, and with a new Python for each job."""

import os
from pathlib import Path

from bagspace.study.provenance.verify import compare_runs
from benchmarks.commands import bagspace
from benchmarks.harness import Finding, Timed, Trial

_SPEEDUP = 1.5


def with_and_without(_thin: int, folder: Path) -> Timed:
    """Each run has an empty cache. The datasets come from `BAGSPACE_MIRROR` or the internet."""

    def run() -> Finding:
        usages = []
        for switch in ("1", "0"):
            os.environ["BAGSPACE_FORK_SERVER"] = switch
            (folder / switch).mkdir()
            usages.append(bagspace(folder / switch, "study", "--config", "quick"))
        if differences := compare_runs(*sorted(folder.glob("*/results/quick"))).differences:
            raise ValueError(differences[0])
        forked, plain = usages
        speedup = plain.seconds / forked.seconds
        found = f"{plain.seconds:.3g} s without it, so {speedup:.2g} × faster; the same scores"
        return Finding(found, speedup >= _SPEEDUP, forked[:2])

    return run


CASES = [
    Trial(
        name="fork-server",
        work="The quick study with the fork server",
        trial=with_and_without,
        target=f"{_SPEEDUP} × faster",
    )
]
