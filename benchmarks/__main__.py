"""Time bagspace beside its peers and at scale, and write the tables as Markdown."""

import argparse
import os
import sys
from fnmatch import fnmatch
from pathlib import Path

from bagspace.utils.environment import made_by
from bagspace.utils.files import write_text
from benchmarks import (
    automil,
    breadth,
    cohorts,
    embedding,
    fork_server,
    networks,
    one_pass,
    peers,
    scale,
    screens,
    small_data,
    solvers,
)
from benchmarks.commands import RELEASE, RELEASE_VARIABLE
from benchmarks.harness import Case, Outcome, process
from benchmarks.timings import FOLDER, store_timing, this_machine

_MODULES = (
    peers,
    screens,
    solvers,
    scale,
    automil,
    cohorts,
    one_pass,
    embedding,
    fork_server,
    small_data,
    breadth,
    networks,
)
CASES = {case.name: case for module in _MODULES for case in module.CASES}
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# They hold OpenBLAS to a slower kernel, which would flatter whatever is set beside it.
_KERNEL_LIMITS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
_PACKAGES = ("numpy", "scipy", "numba", "pot", "scikit-learn")


def main(arguments: list[str] | None = None) -> int:
    """Return 1 if a row failed or its results differ. A missed target is only reported."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", help="rows, or how their names begin (default: all)")
    parser.add_argument("--list", action="store_true", help="name the rows and stop")
    parser.add_argument("--output", type=Path, default=Path("results/benchmarks.md"))
    parser.add_argument(
        "--thin", type=int, default=1, metavar="N", help="use every Nth bag, and judge no target"
    )
    parser.add_argument(
        "--release",
        type=Path,
        metavar="CHECKOUT",
        help=f"the release to set commands against (default: {RELEASE}, from git's history)",
    )
    parser.add_argument(
        "--publish", action="store_true", help="also put the rows in data/timings, for the docs"
    )
    options = parser.parse_args(arguments)
    if options.list:
        for case in CASES.values():
            note = " (only when named)" if case.on_request else ""
            print(f"{case.name:50}{case.work}{note}")
        return 0
    if options.thin < 1:
        parser.error("--thin must be 1 or more")
    if options.publish and options.thin > 1:
        parser.error("--publish needs all the bags, so leave out --thin")
    for pattern in options.rows:
        if not any(fnmatch(name, f"{pattern}*") for name in CASES):
            parser.error(f"no row begins with {pattern!r}; see --list")

    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))
    if options.release:
        os.environ[RELEASE_VARIABLE] = str(options.release.resolve())
    for name in _KERNEL_LIMITS:
        os.environ.pop(name, None)
    # This process chose its kernel already, so a new one is asked, like those of the rows.
    with process() as pool:
        kernel = pool.submit(peers.blas_kernels).result()
    outcomes = []
    for case in CASES.values():
        matches = not options.rows or any(fnmatch(case.name, f"{row}*") for row in options.rows)
        if case.name in options.rows or (matches and not case.on_request):
            outcomes.append(case.run(options.thin))
            print(_line(outcomes[-1].cells), flush=True)
            # After every row, so that an interrupted run keeps what it measured.
            write_text(options.output, _page(outcomes, options.thin, kernel))
            if options.publish and outcomes[-1].is_measured:
                _publish(case, outcomes[-1])
    print(f"Wrote {options.output}")
    return int(not all(outcome.is_sound for outcome in outcomes))


def _publish(case: Case, outcome: Outcome) -> None:
    """Store the cells between the work and the target, with the code and the machine."""
    made, cells = made_by(), dict(zip(outcome.header[1:-1], outcome.cells[1:-1], strict=True))
    origin = {"Commit": (made["commit"] or "")[:7], "Machine": this_machine()}
    row = {"Row": case.name, "Work": case.work, **cells, **origin}
    store_timing(FOLDER, case.table, row, list(CASES))


def _page(outcomes: list[Outcome], thin: int, kernel: str) -> str:
    made = made_by()
    versions = ", ".join(f"{name} {made['packages'][name]}" for name in _PACKAGES)
    parts = [
        f"Measured on {this_machine()}; Python {made['python']}, {versions}, "
        f"{made['blas']} with the kernel {kernel}."
        + (f" Only one bag in {thin} was used." if thin > 1 else "")
    ]
    for header in dict.fromkeys(outcome.header for outcome in outcomes):
        rows = [outcome.cells for outcome in outcomes if outcome.header == header]
        parts.append("\n".join(map(_line, (header, ("---",) * len(header), *rows))))
    return "\n\n".join(parts) + "\n"


def _line(cells: tuple[str, ...]) -> str:
    return "| " + " | ".join(cells) + " |"


if __name__ == "__main__":
    sys.exit(main())
