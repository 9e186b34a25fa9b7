"""The tasks and their metrics, as plain data. The planner reads this, so it imports little."""

import math
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from bagspace.tasks.target import Target


@dataclass(frozen=True)
class Metric:
    """A column of `scores.csv`.

    `function` is the import path of `f(truth, values)`, and `uses` says whether the values are a
    method's continuous scores or its predictions. Tables multiply the result by `scale`. `chance`
    is what guessing scores, where that does not depend on the data. Its tables carry the `note`.
    A `pooled` metric is taken of a whole repeat's predictions, and stands in each of its folds.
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

    @property
    def sign(self) -> int:
        """Multiplied by this, higher is better."""
        return 1 if self.higher_is_better else -1

    @property
    def spoken(self) -> str:
        """Its title within a sentence."""
        is_words = self.title.replace(" ", "").isalpha() and self.title[1:].islower()
        return self.title.lower() if is_words else self.title

    def shown(self, scaled: float, beside: float | None = None) -> str:
        """A scaled value as tables print it, to the digits of the one `beside` it. NaN is blank."""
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

    `strata` says what stands for the classes in a learning curve. Its tables carry the `note`.
    """

    name: str
    target: str
    metrics: tuple[Metric, ...]
    strata: str = ""
    note: str = ""

    def metric(self, wanted: str | None) -> Metric:
        """The metric of that name if it is one of this task's, and else its first."""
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
