"""The made-up cohort of `bagspace example`: blood samples of patients at three sites."""

from pathlib import Path
from typing import Any

import numpy as np

from bagspace.utils.text import write_csv

_MARKERS = ("CD3", "CD19", "CD38", "Ki67")
# The mean of each marker, and the share of the cells.
_CELL_TYPES = {"T": ((5, 1, 2, 2), 0.6), "B": ((1, 5, 3, 2), 0.2), "monocyte": ((1, 1, 3, 2), 0.2)}
# Each site's instrument reads every marker this much too high.
_SITES = {"north": 0.0, "south": 0.2, "west": -0.1}
_PATIENTS = 72
# The share of patients whose cells point to the wrong response.
_EXCEPTIONS = 0.1


def write_cohort(samples: Path, clinical: Path) -> None:
    """Write a table of cells for each sample, and a table of the patients."""
    patients = []
    for number in range(_PATIENTS):
        rng, name = np.random.default_rng(number), f"P{number + 1:02}"
        site, responds = list(_SITES)[number % len(_SITES)], rng.random() < 0.5
        patients.append([name, site, int(rng.integers(40, 80)), "yes" if responds else "no"])
        # A patient's samples resemble each other, which is why they must stay in one fold.
        shift = rng.normal(_SITES[site], 0.25, len(_MARKERS))
        has_sign = responds != (rng.random() < _EXCEPTIONS)
        for visit in "ab":
            cells = _cells(rng, shift, has_sign=has_sign)
            write_csv(samples / f"{name}-{visit}.csv", ["cell_type", *_MARKERS], cells)
    write_csv(clinical, ["patient", "site", "age", "response"], patients)


def _cells(rng: np.random.Generator, shift: Any, *, has_sign: bool) -> list[list[Any]]:
    """Some T cells have raised CD38, and some raised Ki67. The sign is that the same have both.

    The mean cell of a sample is therefore the same with and without the sign.
    """
    means, shares = map(np.array, zip(*_CELL_TYPES.values(), strict=True))
    kinds = rng.choice(len(shares), rng.integers(60, 100), p=shares)
    values = rng.normal(means[kinds] + shift, 0.7)
    count = rng.integers(1, 7)
    t_cells = rng.permutation(np.flatnonzero(kinds == 0))
    values[t_cells[:count], _MARKERS.index("CD38")] += 3
    values[(t_cells if has_sign else t_cells[::-1])[:count], _MARKERS.index("Ki67")] += 3
    names = list(_CELL_TYPES)
    return [[names[kind], *row] for kind, row in zip(kinds, values.round(2).tolist(), strict=True)]
