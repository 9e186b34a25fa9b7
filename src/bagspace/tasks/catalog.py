"""The tasks and their metrics, as plain data. The planner reads this, so it imports little."""

import math
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from bagspace.tasks.target import Target


@dataclass(frozen=True)
class Metric:
    """A measure of how good predictions are. Each is a column of `scores.csv`.

    Attributes
    ----------
    function : str
        The import path of `f(truth, values)`.
    uses : {"scores", "predictions"}
        Whether those values are a method's continuous scores or its decisions.
    scale : int
        Tables multiply the metric by this.
    chance : float or None
        What guessing scores, if that does not depend on the data.
    note : str
        A sentence for the metric's tables.
    pooled : bool
        Whether it is computed from all the predictions of a repeat, and not fold by fold. Each fold
        then has the repeat's value.
    """

    name: str
    title: str
    function: str
    uses: Literal["scores", "predictions"]
    higher_is_better: bool = True
    scale: int = 100
    chance: float | None = None
    bounds: tuple[float, float] = (0, 1)
    note: str = ""
    pooled: bool = False

    def compute(self, truth: Any, values: Any) -> float:
        """Return the metric of these scores or predictions."""
        return float(resolve_name(self.function)(truth, values))

    @property
    def sign(self) -> int:
        """1 if higher is better, and −1 if lower is."""
        return 1 if self.higher_is_better else -1

    @property
    def spoken(self) -> str:
        """Its title as it is written within a sentence."""
        is_words = self.title.replace(" ", "").isalpha() and self.title[1:].islower()
        return self.title.lower() if is_words else self.title

    def shown(self, scaled: float, beside: float | None = None) -> str:
        """Format a scaled value for a table, with the digits that the value `beside` it needs."""
        if math.isnan(scaled):
            return ""
        digits, size = 3 - round(math.log10(self.scale)), abs(scaled if beside is None else beside)
        if self.bounds[1] == math.inf and 0 < size < 0.1:  # It has the target's unit.
            digits = 2 - math.floor(math.log10(size))
        return f"{scaled:.{digits}f}"

    @property
    def label(self) -> str:
        return self.title if self.scale == 1 else f"{self.title} × {self.scale}"


@dataclass(frozen=True)
class Task:
    """A kind of learning. `target` is the import path of the `Target` that does its work.

    `strata` says in words what a learning curve keeps in proportion, if that is not the classes.
    `note` is a sentence for the task's tables.
    """

    name: str
    target: str
    metrics: tuple[Metric, ...]
    strata: str = ""
    note: str = ""

    def metric(self, wanted: str | None) -> Metric:
        """Return the metric of that name if the task has it, and otherwise the task's first."""
        return next((metric for metric in self.metrics if metric.name == wanted), self.metrics[0])

    def target_class(self) -> "type[Target]":
        found: type[Target] = resolve_name(self.target)
        return found


_AUC = Metric("auc", "AUC", "bagspace.tasks.class_metrics.auc", "scores", chance=0.5)
_AVERAGE_PRECISION = Metric(
    "average_precision",
    "Average precision",
    "bagspace.tasks.class_metrics.average_precision",
    "scores",
    note="Average precision is the positive class's, or else the rarer class's; of three "
    "or more classes, it is the mean of each against the rest.",
)
_error = partial(Metric, uses="scores", higher_is_better=False, scale=1, bounds=(0, math.inf))
_pooled = partial(Metric, uses="scores", scale=1, chance=0.0, pooled=True)

CLASSIFICATION = Task(
    "classification",
    "bagspace.tasks.classification.Classes",
    (
        _AUC,
        _AVERAGE_PRECISION,
        Metric("accuracy", "Accuracy", "bagspace.tasks.class_metrics.accuracy", "predictions"),
        Metric(
            "balanced_accuracy",
            "Balanced accuracy",
            "bagspace.tasks.class_metrics.balanced_accuracy",
            "predictions",
        ),
    ),
)
REGRESSION = Task(
    "regression",
    "bagspace.tasks.regression.Numbers",
    (
        _pooled("r2", "R²", "sklearn.metrics.r2_score", bounds=(-math.inf, 1)),
        _error("rmse", "RMSE", "sklearn.metrics.root_mean_squared_error"),
        _error("mae", "MAE", "sklearn.metrics.mean_absolute_error"),
        _pooled("spearman", "Spearman's ρ", "bagspace.tasks.regression.spearman", bounds=(-1, 1)),
    ),
    strata="the quarters of the bags, sorted by their target",
)
SURVIVAL = Task(
    "survival",
    "bagspace.tasks.survival.Survival",
    (Metric("c_index", "C-index", "bagspace.tasks.survival.concordance", "scores", chance=0.5),),
    strata="the bags with an event, and those without",
)
MULTILABEL = Task(
    "multilabel",
    "bagspace.tasks.multilabel.LabelSets",
    (_AUC, _AVERAGE_PRECISION),
    strata="the labels, and a bag counts for the rarest that it has",
    note="Of several labels, a score is the mean over the labels.",
)

TASKS = {task.name: task for task in (CLASSIFICATION, REGRESSION, SURVIVAL, MULTILABEL)}
METRICS = {metric.name: metric for task in TASKS.values() for metric in task.metrics}
DEFAULT_METRIC = _AUC.name
# How often the decisions for one class of two are right. Reports give these, and `scores.csv` not.
RATES = tuple(
    Metric(name, title, "", "predictions")
    for name, title in (
        ("sensitivity", "Sensitivity"),
        ("specificity", "Specificity"),
        ("ppv", "Positive predictive value"),
        ("npv", "Negative predictive value"),
    )
)
