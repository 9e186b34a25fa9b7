"""What the planner hands to each kind of job. A result is redone when its job changes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from bagspace.datasets.registry import AS_PUBLISHED
from bagspace.evaluation.records import Cell, Diluted, Level, MatrixSpec, SketchSpec, Splitting
from bagspace.learners.catalog import require_task
from bagspace.tasks.catalog import TASKS
from bagspace.utils.files import cache_folder
from bagspace.utils.hashing import seed_from

STORED = "bagspace"  # The `format` in which `bagspace.compare` hands over its bags.


def is_table_storable(n_bags: int, n_instances: int) -> bool:
    """Whether the table of nearest instances takes at most 4 GB.

    A larger one is not stored, and minmin, meanmin and maxmin are computed without it.
    """
    return 8 * n_instances * n_bags <= 4 * 2**30


def is_optional_table_built(n_bags: int, n_instances: int, n_values: int) -> bool:
    """Whether the data is small enough to build a nearest-neighbour table that AutoMIL may use.

    On larger data, AutoMIL would read only a few of the table's columns, or none.
    """
    return (
        8 * n_instances * n_bags <= 2**28 and n_instances * (n_values + 100 * n_instances) <= 5e11
    )


def _fold_seed(seed: int, dataset: str, repeat: int, fold: int) -> int:
    """The seed of one fold, which all methods, experiments and runs of a dataset share."""
    return seed_from(seed, dataset.removesuffix(AS_PUBLISHED), repeat, fold)


@dataclass(frozen=True)
class Places:
    """Where a run keeps and finds things, and where it computes. No result depends on them."""

    cache: str
    mirror: str | None = None
    import_paths: tuple[str, ...] = ()
    device: str = "cpu"

    @classmethod
    def of(cls, config: Mapping[str, Any], resources: Any = None) -> Self:
        """A job works on the config's `device` only if its `resources` have a GPU."""
        device = config["device"] if resources and resources.get("gpu") else "cpu"
        return cls(config["cache"], config.get("mirror"), tuple(config["import_paths"]), device)

    def make_store(self) -> str:
        """The folder of matrices that all studies with this cache share."""
        return str(cache_folder(Path(self.cache), "distances"))


@dataclass(frozen=True)
class DatasetSource:
    """What a dataset's bags are built from: a benchmark's name, or files and how to read them.

    `stamps` changes when the data does: it is the manifest's digest, or a stamp of each file. Of
    large bags, which stay in their files, `in_place` changes when those are moved or touched.
    """

    name: str
    stamps: str | dict[str, str]
    path: str | None = None
    test: str | None = None
    positive: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    in_place: str | None = None


@dataclass(frozen=True)
class SplitJob:
    dataset: str
    seed: int
    splitting: Splitting


@dataclass(frozen=True)
class MatrixJob:
    """One matrix, or one for each fold. It is reduced from the matrix named `table`, if any.

    It is built only if the dataset's task is among `read_in`. If that is empty, the matrix is
    optional, and is built only for small data.
    """

    spec: MatrixSpec
    code: str
    table: str | None = None
    read_in: tuple[str, ...] = tuple(TASKS)


@dataclass(frozen=True)
class SketchJob:
    """The pass of a dataset's bags against the landmarks of some `folds`: a repeat and a fold."""

    dataset: str
    spec: SketchSpec
    folds: tuple[tuple[int, int], ...]
    seed: int

    def seed_of(self, repeat: int, fold: int) -> int:
        return _fold_seed(self.seed, self.dataset, repeat, fold)


@dataclass(frozen=True)
class PropertyJob:
    """A dataset's part of Table 4. `matrices` has each measure's matrix: name, scaling and job."""

    dataset: str
    is_benchmark: bool
    matrices: dict[str, tuple[str, str, MatrixJob]]


@dataclass(frozen=True)
class FitJob:
    """Folds of some cells on one dataset, each as its cell's index, its repeat and its fold.

    `codes` has a hash of what each cell runs. `splits_of` names the experiment whose own splits
    it uses, if not the study's folds. Only a grid's choice depends on the `metric`.
    With `stop_after_timeout`, a cell's folds after one that passes the `time_limit` are not run.
    """

    experiment: str
    dataset: str
    cells: tuple[Cell, ...]
    codes: tuple[str, ...]
    folds: tuple[tuple[int, int, int], ...]
    splits_of: str | None
    matrices: tuple[str, ...]
    seed: int
    time_limit: float
    metric: str | None
    tasks: tuple[str, ...]
    stop_after_timeout: bool = False

    def require(self, task: str) -> None:
        """Refuse a task that the experiment or one of the methods cannot serve."""
        if task not in self.tasks:
            raise ValueError(
                f"The experiment {self.experiment} cannot take {self.dataset}, whose task is {task}"
            )
        for cell in self.cells:
            require_task(cell.method, cell.tasks or self.tasks, task)

    def seed_of(self, repeat: int, fold: int) -> int:
        return _fold_seed(self.seed, self.dataset, repeat, fold)

    @property
    def sketches(self) -> list[tuple[SketchSpec, int, int]]:
        """The landmarks' distances that it reads. They are stored for the study's folds only."""
        found = (
            (spec, 0 if self.cells[index].permuted else repeat, fold)
            for index, repeat, fold in self.folds
            for spec in self.cells[index].sketches
            if self.cells[index].uses_store and not self.splits_of
        )
        return list(dict.fromkeys(found))

    @property
    def scale(self) -> str:
        return self.cells[0].scale

    @property
    def reads_instance_labels(self) -> bool:
        return any(
            cell.level == Level.INSTANCES or isinstance(cell.resampling, Diluted)
            for cell in self.cells
        )

    @property
    def is_imported(self) -> bool:
        return self.cells[0].predictions is not None
