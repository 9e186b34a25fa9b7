"""`bagspace example`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from bagspace._csv import write_csv
from bagspace._files import write_text
from bagspace.cli._console import say

_FEATURES = ("length", "width", "charge", "polarity")
_CONFIG = """\
# A study of bags.csv. `bagspace study` runs it from this folder, and writes results/example/.
version: 1
name: example
folds: 5
repeats: 1

datasets:
  - name: molecules
    path: bags.csv # A row per instance. The columns `bag` and `label` are found by their names.
    # positive: active # The class that holds the concept, unless it is 1, yes, true or positive.
    # group: scaffold # A column whose bags must stay on one side of every split.

methods:
  - mind
  - minimax
  - miles
  - name: mind_minmin # A built-in method with other parameters.
    method: mind
    params: {measure: minmin}
"""


def example(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the files.")],
) -> None:
    """Write a sample table and a config to start from.

    The molecules are made up: each is a bag of conformers, and is active if one of them has the
    right shape. new.csv holds more of them, without labels.

    \b
    Example:
      bagspace example demo
    """
    paths = train, new, config = [folder / name for name in ("bags.csv", "new.csv", "config.yaml")]
    if taken := [path for path in paths if path.exists()]:
        raise ValueError(f"{taken[0]} exists already. Choose another folder")
    write_csv(train, ("bag", "instance", "label", *_FEATURES), _molecules(range(1, 61)))
    unlabelled = ([*row[:2], *row[3:]] for row in _molecules(range(61, 67)))
    write_csv(new, ("bag", "instance", *_FEATURES), unlabelled)
    write_text(config, _CONFIG)
    say(f"Wrote bags.csv, new.csv and config.yaml in {folder}. Next:")
    say(f"  cd {shlex.quote(str(folder))}")
    say("  bagspace inspect bags.csv")
    say("  bagspace compare bags.csv --out comparison")


def _molecules(numbers: range) -> list[list[Any]]:
    """Rows of bag, instance, label and features. A molecule with an odd number is active."""
    import numpy as np

    rows = []
    for number in numbers:
        rng = np.random.default_rng(number)
        shapes = rng.normal(size=(rng.integers(4, 10), len(_FEATURES)))
        if number % 2:
            shapes[rng.integers(len(shapes))] = rng.normal([2, -2, 1.5, 0], 0.5)
        values = np.round(shapes * [1.5, 0.8, 0.4, 1] + [11, 6, 0, 4], 3).tolist()
        rows += [[f"mol{number}", f"conf{i}", number % 2, *row] for i, row in enumerate(values, 1)]
    return rows
