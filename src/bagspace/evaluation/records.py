"""The plain data that describes what to evaluate, and what came of it.

The planner imports this module, so it must import nothing heavy.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from bagspace.tasks.catalog import TASKS

# An object as a config describes it, in nested `class` and `params`.
Spec = dict[str, Any]


class Level(StrEnum):
    """What is measured when a cell's folds are run."""

    BAGS = "bags"
    PROBABILITIES = "probabilities"  # As BAGS, but probabilities are preferred to margins.
    EXAMINED = "examined"  # Probabilities, where there are any, and what drove the scores.
    INSTANCES = "instances"
    FIT = "fit"  # Only the time to fit.
    MATRIX = "matrix"  # Nothing is fitted: the properties of its matrix are measured.


@dataclass(frozen=True)
class MatrixSpec:
    """A dissimilarity matrix in the store. A measure or a metric is a name or a spec."""

    measure: Any
    metric: Any = "sqeuclidean"
    params: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class SketchSpec:
    """The distances of all bags to `landmarks` instances drawn from a fold's training bags."""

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
    """Each bag keeps `size` of its instances. In a positive bag, exactly one is informative.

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

    `scale` says how the bags are z-scored: over the whole dataset ("standard"), on each fold's
    training bags ("fold"), or not at all ("none"). If `tasks` is given, the cell runs only on
    datasets of those tasks.

    If it `uses_store`, the estimator reads `matrices` from the store. It is certain to read them
    only in the tasks `reads_in`; if that is empty, it reads them only for small data. If it
    `is_approximate`, it reads `sketches` instead.

    If `permuted`, every repeat uses the folds of the study's first repeat, with the targets
    permuted. With a `resampling`, each fold draws new bags, which no store holds, and
    `bags_per_class` then limits the test bags too. If it `times_measure`, its times are those of
    the dissimilarities alone. If it `takes_unlabelled` bags, its fit also gets the training bags
    beyond `bags_per_class`, without their labels.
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
    uses_store: bool = True
    level: Level = Level.BAGS
    bags_per_class: int | None = None
    takes_unlabelled: bool = False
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
    """Held-out test bags, with training sets of any size per class drawn from the others."""

    repeats: int
    test_fraction: float
    folds: int = 1


@dataclass(frozen=True)
class FixedSplit:
    """The first `n_training_bags` bags are for training, and the rest for testing."""

    n_training_bags: int
    repeats: int = 1
    folds: int = 1


Splitting = CrossValidation | Subsamples | FixedSplit


@dataclass(frozen=True)
class Parts:
    """The parts of a fold's training bags. Bags that train in the same folds form one part.

    `of_bags` has the number of each training bag's part.
    `fewest_bags` is the size of the repeat's smallest training set, and `seed` is the repeat's.
    """

    of_bags: list[int]
    fewest_bags: int
    seed: int


@dataclass(frozen=True)
class Fold:
    """One fit: a cell, the indices of its training and test bags, and its seed.

    With `donors`, each bag has the target of the bag at that index. With `parts`, its landmarks
    are those of the study's pass. The `device` changes no result beyond rounding. The fit sees
    the `unlabelled` bags too, but not their targets.
    """

    cell: Cell
    repeat: int
    fold: int
    seed: int
    train: list[int]
    test: list[int]
    donors: list[int] | None = None
    parts: Parts | None = None
    device: str = "cpu"
    unlabelled: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Drivers:
    """What sets apart the instances that count most `towards` one output, in one fold's test bags.

    `features` has their mean distance from the mean instance along each feature, in standard
    deviations. `annotations` has, for each value of an annotation, its share among them and among
    all instances. `covariates` has the standard deviation of what each covariate adds to the
    scores.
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
