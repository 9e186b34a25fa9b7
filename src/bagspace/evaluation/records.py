"""What is asked of an evaluation, and what comes of it. The planner reads this."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from bagspace.tasks.catalog import TASKS

# An object as a config describes it, in nested `class` and `params`.
Spec = dict[str, Any]


class Level(StrEnum):
    """What is taken of a cell."""

    BAGS = "bags"
    PROBABILITIES = "probabilities"  # The bags' scores are these, even where there are margins.
    EXAMINED = "examined"  # Probabilities, where there are any, and what drove the scores.
    INSTANCES = "instances"
    FIT = "fit"  # The time alone.
    MATRIX = "matrix"  # Nothing is fitted: the properties of its matrix are measured.


@dataclass(frozen=True)
class MatrixSpec:
    """What the store is asked for. A measure or a metric is a name or a spec."""

    measure: Any
    metric: Any = "sqeuclidean"
    params: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class SketchSpec:
    """A pass of all bags against so many landmarks, drawn from a fold's training bags."""

    landmarks: int
    standardize: bool

    @property
    def name(self) -> str:
        return f"{self.landmarks}-{'standard' if self.standardize else 'none'}"


@dataclass(frozen=True)
class Sampled:
    """Each bag keeps at most `size` of its instances, chosen without any label."""

    size: int


@dataclass(frozen=True)
class Diluted:
    """Each bag keeps `size` of its instances, of which just one is informative in a positive bag.

    An instance is informative if it is labelled so. A bag that has too few of a kind is not used.
    """

    size: int


@dataclass(frozen=True)
class Redrawn:
    """An artificial problem's bags at another `size`, and with another informative `share`."""

    problem: str
    size: int
    share: float | None = None


Resampling = Sampled | Diluted | Redrawn


@dataclass(frozen=True, kw_only=True)
class Labelled:
    """The columns of `scores.csv` that tell the cells of an experiment apart."""

    method: str
    measure: str = ""
    classifier: str = ""
    setting: str = ""
    value: str | int | float = ""


@dataclass(frozen=True, kw_only=True)
class Cell(Labelled):
    """One estimator on one dataset, or a file of `predictions`. Its folds fill a table's cell.

    Its bags are z-scored over the dataset (`standard`), on each training `fold`, or not at all
    (`none`). It reads `matrices` from the store if it `uses_store`, and its values pass through
    the code of `measures`, stored or not. With `tasks`, it serves only those. If `permuted`, each
    of its repeats has the folds of the study's first, and targets that the bags have exchanged.

    It is sure to read the matrices only in the tasks `reads_in`, and with none only of small data.
    If it `is_approximate`, it reads `sketches` instead.

    With a `resampling`, each fold draws its own bags, which no store has, and `bags_per_class`
    limits the test bags too. If it `times_measure`, its times are those of the dissimilarities.
    """

    estimator: Spec | None = None
    grid: dict[str, list[Any]] = field(default_factory=dict)
    inner_folds: int = 3
    predictions: str | None = None
    scale: str = "none"
    matrices: tuple[MatrixSpec, ...] = ()
    reads_in: tuple[str, ...] = tuple(TASKS)
    is_approximate: bool = False
    sketches: tuple[SketchSpec, ...] = ()
    measures: tuple[str, ...] = ()
    uses_store: bool = True
    level: Level = Level.BAGS
    bags_per_class: int | None = None
    flipped_percent: int = 0
    permuted: bool = False
    resampling: Resampling | None = None
    times_measure: bool = False
    tasks: tuple[str, ...] | None = None


@dataclass(frozen=True)
class CrossValidation:
    """Stratified folds, unless the dataset has a test set of its own."""

    repeats: int
    folds: int


@dataclass(frozen=True)
class Subsamples:
    """Test bags held out, and the others ranked so that any number per class can be drawn."""

    repeats: int
    test_fraction: float
    folds: int = 1


@dataclass(frozen=True)
class FixedSplit:
    """The first so many bags train, and the rest are tested."""

    n_training_bags: int
    repeats: int = 1
    folds: int = 1


Splitting = CrossValidation | Subsamples | FixedSplit


@dataclass(frozen=True)
class Fold:
    """One fit: a cell, the indices of its training and test bags, and its seed.

    With `donors`, each bag has the target of the bag at that index.
    """

    cell: Cell
    repeat: int
    fold: int
    seed: int
    train: list[int]
    test: list[int]
    donors: list[int] | None = None


@dataclass(frozen=True)
class Drivers:
    """What marks the instances that spoke most `towards` one output, on one fold's test bags.

    `features` are how far they lie from the mean instance, in standard deviations. `annotations`
    have a value's share among them and among all. `covariates` have the standard deviation of what
    each adds to the scores.
    """

    towards: str
    features: list[float]
    annotations: dict[str, tuple[float, float]]
    covariates: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The result of one fold.

    `status` is "ok", "error", "timeout" or "crashed". If `pooled`, the metrics are those of the
    whole repeat's predictions together, because some fold lacks a class. `test_groups` has the
    distinct groups of the test bags, and is empty if the bags have no groups.
    """

    status: str = "ok"
    message: str = ""
    approximation: str = ""
    metrics: dict[str, float] = field(default_factory=dict)
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    scores: list[Any] | None = None
    predicted: list[Any] | None = None
    drivers: list[Drivers] | None = None
    pooled: bool = False
    test_groups: list[str] = field(default_factory=list)
