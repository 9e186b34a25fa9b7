"""The commands on the example's 60 bags, where starting takes longer than fitting."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.commands import RELEASE, bagspace, release
from benchmarks.harness import Case, verdict

_SHARE = 0.5


@dataclass(frozen=True, kw_only=True)
class AgainstRelease(Case):
    """A command of ours and of the release, in turns. Each side writes its own example first.

    `line` gives the arguments for the turn with a number. Every turn has an empty cache, and the
    first, which compiles, is not timed.
    """

    line: Callable[[int], str]
    turns: int
    first: str | None = None

    table = "release"
    header = ("Work", "Ours, s", f"{RELEASE}, s", "Result", "Target")

    def _measure(self, thin: int) -> tuple[tuple[str, ...], bool]:
        times: dict[Path | None, list[float]] = {None: [], release(): []}
        with TemporaryDirectory() as scratch:
            folders = {checkout: Path(scratch, str(side)) for side, checkout in enumerate(times)}
            for checkout, folder in folders.items():
                bagspace(folder.parent, "example", folder, checkout=checkout, cores=None)
                if self.first:
                    bagspace(folder, *self.first.split(), checkout=checkout)
            for turn in range(1 + max(1, self.turns // thin)):
                for checkout, folder in folders.items():
                    line, cache = self.line(turn).split(), folder / f"cache{turn}"
                    times[checkout].append(
                        bagspace(folder, *line, cache=cache, checkout=checkout)[0]
                    )
        ours, theirs = (median(seconds[1:]) for seconds in times.values())
        target = verdict(f"{_SHARE} × its time", ours <= _SHARE * theirs, thin)
        return (f"{ours:.3g}", f"{theirs:.3g}", f"{ours / theirs:.2f} × its time", target), True


CASES = [
    AgainstRelease(
        name="example-compare",
        work="`compare` on the example",
        line="compare bags.csv --out comparison{}".format,
        turns=3,
    ),
    AgainstRelease(
        name="example-predict",
        work="`predict` with the default model of the example",
        first="fit bags.csv --out model.skops",
        line="predict model.skops new.csv --out predictions{}.csv".format,
        turns=7,
    ),
]
