"""The interface that every task implements. A study knows a task only through it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bagspace.tasks.catalog import Metric

Labels = NDArray[np.str_]
Values = NDArray[Any]


class Predictions(NamedTuple):
    """The true labels of some bags, with a method's scores and, if it made any, its decisions."""

    truth: Values
    scores: Values
    predicted: Values | None

    @classmethod
    def pooled(cls, parts: list[Self]) -> Self:
        """Join the predictions of several folds."""
        truth, scores, predicted = zip(*parts, strict=True)
        is_whole = all(part is not None for part in predicted)
        joined = np.concatenate(predicted) if is_whole else None
        return cls(np.concatenate(truth), np.concatenate(scores), joined)

    def take(self, rows: Values) -> Self:
        """Return the predictions of some of the bags."""
        predicted = None if self.predicted is None else self.predicted[rows]
        return type(self)(self.truth[rows], self.scores[rows], predicted)


class OneClass(NamedTuple):
    """One class against the rest: which bags have it, their scores, and which were predicted so."""

    has: Values
    scores: Values
    predicted: Values | None


@dataclass(frozen=True)
class Target(ABC):
    """Describes what one dataset's labels mean. Its fields are plain data, stored with results.

    Labels have three forms. A dataset keeps them as the user's own text. `y` turns that into what
    methods are given, and `truth` turns `y` into what predictions are compared with.
    """

    # In a file of predictions: the columns of the truth, and another name for a single score.
    truth_columns: ClassVar[tuple[str, ...]] = ("label",)
    score_alias: ClassVar[str | None] = None
    # What `errors` gives, and whether that is a share.
    error_title: ClassVar[str]
    error_is_share: ClassVar[bool] = True
    label_note: ClassVar[str] = ""  # How to read the labels as text, if that is not plain.

    @staticmethod
    @abstractmethod
    def read(
        files: Sequence[tuple[str, Values]], ids: Values, positive: str | None
    ) -> tuple[Labels, str | None]:
        """Check the labels of each named file, and return them all as text, and the positive one.

        The first file has the training bags, which `ids` name.
        """

    @staticmethod
    @abstractmethod
    def texts(y: Any) -> Labels:
        """The labels as text, unchecked. Several labels come as a data frame with their names."""

    @classmethod
    def of(cls, labels: Labels, positive: str | None) -> Self:
        """Describe the labels that `read` returned."""
        return cls()

    @abstractmethod
    def y(self, labels: Labels) -> Values:
        """Turn labels as text into what a method's `fit` is given."""

    @abstractmethod
    def truth(self, y: Values) -> Values:
        """Turn `y` into what predictions are compared with."""

    @abstractmethod
    def strata(self, y: Values) -> Values:
        """The classes of bags that a split keeps in proportion."""

    def balanced(self, y: Values) -> Values:
        """What folds keep in proportion: a class for each bag, or a 0/1 column for each label."""
        return self.strata(y)

    @abstractmethod
    def needed(self, y: Values) -> dict[str, Values]:
        """The kinds of bag that every fold needs: a name for messages, and a mask of those bags."""

    @abstractmethod
    def suffices(self, truth: Values) -> bool:
        """Whether these bags alone can train a method, and define every metric."""

    @abstractmethod
    def summary(self, y: Values) -> dict[str, Any]:
        """The columns that describe these labels in the table of datasets (Table 1)."""

    def scores(self, model: Any, bags: Any, trained_on: Values, *, probabilities: bool) -> Values:
        """A fitted model's continuous scores, checked. `trained_on` is its training `y`."""
        return finite_scores(model.predict(bags), (len(bags),))

    def predicted(self, model: Any, bags: Any, scores: Values) -> Values | None:
        """What a fitted model decides, in the form of `truth`, if it decides anything."""
        return self.truth(model.predict(bags))

    @abstractmethod
    def metrics(self, predictions: Predictions) -> dict[str, float]:
        """Those of the task's metrics that these bags define."""

    @abstractmethod
    def errors(self, predictions: Predictions) -> Values:
        """How wrong each of one fold's predictions is; NaN where that cannot be told."""

    @abstractmethod
    def in_words(self, y: Values) -> str:
        """Describe these bags' targets, in words that can follow a colon."""

    @property
    @abstractmethod
    def outputs(self) -> dict[str, Any]:
        """What each column of scores speaks for, with the `label` by which a model knows it."""

    @abstractmethod
    def colourings(self, y: Values) -> dict[str, Values]:
        """Numbers or names by which a picture can show the bags' targets."""

    def per_class(self, predictions: Predictions) -> dict[str, OneClass]:
        """The predictions of each class or label against the rest, if there are any."""
        return {}

    def scored_classes(self, predictions: Predictions) -> list[OneClass]:
        """The classes or labels over which a metric of scores is averaged: the `focus`, or all."""
        every = self.per_class(predictions)
        return list(every.values()) if self.focus is None else [every[self.focus]]

    def _mean_over_classes(self, metric: Metric, predictions: Predictions) -> float:
        each = self.scored_classes(predictions)
        return float(np.mean([metric.compute(one.has, one.scores) for one in each]))

    @property
    def focus(self) -> str | None:
        """With two classes, the one for which the AUC and the average precision are computed."""
        return None

    @property
    def remarks(self) -> list[str]:
        """What a reader must know to understand the metrics of this dataset."""
        return []

    @property
    def score_columns(self) -> list[str]:
        """What a file of predictions calls the scores."""
        return ["score"]

    def truth_cells(self, value: Any) -> list[Any]:
        """A bag's `truth` under the `truth_columns`."""
        return [self.show(value)]

    def show(self, value: Any) -> Any:
        """A value of `predicted` as a file of predictions has it."""
        return value

    def parse(self, cell: str) -> Any:
        """Undo `show`. None where the scores are all that counts."""
        return None


def finite_scores(scores: Any, shape: tuple[int, ...]) -> Values:
    """Return a method's scores as floats of that shape, or say what is wrong with them."""
    values = np.asarray(scores, dtype=np.float64)
    if values.shape not in (shape, (*shape, 1)):
        raise ValueError(f"The method gave scores of shape {values.shape}, and not {shape}")
    if not np.isfinite(values).all():
        raise ValueError("The method gave a score that is NaN or infinite")
    return values.reshape(shape)


def refuse_positive(positive: str | None, task: str) -> None:
    if positive is not None:
        raise ValueError(f"{positive!r} is named as the positive class, but the task is {task}")
