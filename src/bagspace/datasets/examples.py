"""The made-up data of `bagspace example`, for each task."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.tasks.catalog import CLASSIFICATION, MULTILABEL, REGRESSION, SURVIVAL

# A bag's instances, what is to be predicted of it, and its covariates.
Bag = tuple[NDArray[np.float64], dict[str, Any], dict[str, Any]]

_CONFORMER = ("length", "width", "charge", "polarity")
_RIGHT_SHAPE = np.array([2, -2, 1.5, 0])
_SONGS = {"wren": (1.5, 0, 1.5), "thrush": (-1.5, 1.5, 0), "warbler": (0, -1.5, -1.5)}


@dataclass(frozen=True)
class Example:
    """`draw` makes the bag with a given number. `options` are those that read the file."""

    name: str
    bag: str
    instance: str
    group: str
    features: tuple[str, ...]
    draw: Callable[[int, np.random.Generator], Bag]
    methods: tuple[str, ...]
    options: dict[str, str] = field(default_factory=dict)

    def table(self, numbers: range, *, labelled: bool) -> tuple[list[str], list[list[Any]]]:
        """The header, and a row per instance."""
        rows = []
        for number in numbers:
            instances, target, covariates = self.draw(number, np.random.default_rng(number))
            facts = target | covariates if labelled else covariates
            for index, values in enumerate(instances.round(3).tolist(), 1):
                rows.append(
                    [f"{self.bag}{number}", f"{self.instance}{index}", *facts.values(), *values]
                )
        return ["bag", "instance", *facts, *self.features], rows


def _conformers(rng: np.random.Generator, likeness: float) -> NDArray[np.float64]:
    """Draw a molecule's shapes. Unless `likeness` is 0, one has that much of the right shape."""
    shapes = rng.normal(size=(rng.integers(4, 10), len(_CONFORMER)))
    if likeness:
        shapes[rng.integers(len(shapes))] = rng.normal(likeness * _RIGHT_SHAPE, 0.5)
    return shapes * [1.5, 0.8, 0.4, 1] + [11, 6, 0, 4]


def _active_or_not(number: int, rng: np.random.Generator) -> Bag:
    return _conformers(rng, number % 2), {"label": number % 2}, {}


def _more_or_less_potent(_number: int, rng: np.random.Generator) -> Bag:
    likeness = rng.uniform(0.3, 2)
    return _conformers(rng, likeness), {"pKi": round(rng.normal(5 + 2 * likeness, 0.3), 2)}, {}


def _patient(_number: int, rng: np.random.Generator) -> Bag:
    share, age, stage = rng.uniform(0, 0.6), int(rng.integers(40, 80)), int(rng.integers(1, 4))
    cells = rng.normal(5, 1, size=(rng.integers(15, 25), 3))
    cells[rng.random(len(cells)) < share] += [4, 2, 0]
    relapse = rng.exponential(
        40 * np.exp(-7 * (share - 0.3) - 0.04 * (age - 60) - 0.6 * (stage - 2))
    )
    followed = rng.uniform(30, 120)
    outcome = {"months": round(min(relapse, followed), 1), "relapse": int(relapse <= followed)}
    return cells, outcome, {"age": age, "stage": "I" * stage}


def _recording(_number: int, rng: np.random.Generator) -> Bag:
    heard = {bird: int(rng.random() < 0.4) for bird in _SONGS}
    sounds = rng.normal(size=(rng.integers(6, 11), 3))
    for place, bird in enumerate(_SONGS):
        if heard[bird]:
            sounds[2 * place : 2 * place + 2] = rng.normal(_SONGS[bird], 0.3, (2, 3))
    return rng.permutation(sounds) + 6, heard, {}


_MOLECULES = ("molecules", "mol", "conf", "scaffold", _CONFORMER)
EXAMPLES = {
    CLASSIFICATION.name: Example(*_MOLECULES, _active_or_not, ("mind", "minimax", "miles")),
    REGRESSION.name: Example(
        *_MOLECULES, _more_or_less_potent, ("mind", "mean_pool"), {"label": "pKi"}
    ),
    SURVIVAL.name: Example(
        *("patients", "patient", "cell", "hospital", ("ki67", "size", "keratin")),
        _patient,
        ("mind", "mean_pool", "covariates"),
        {"time": "months", "event": "relapse", "covariates": "age,stage"},
    ),
    MULTILABEL.name: Example(
        *("recordings", "rec", "sound", "site", ("pitch", "duration", "bandwidth")),
        _recording,
        ("mind", "mean_pool"),
        {"label": ",".join(_SONGS)},
    ),
}
