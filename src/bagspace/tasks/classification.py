"""Classification: one of two or more classes for each bag."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bagspace.tasks.catalog import CLASSIFICATION
from bagspace.tasks.labels import as_text, encode_labels, find_positive, rest_of
from bagspace.tasks.target import Labels, OneClass, Predictions, Target, Values, finite_scores


@dataclass(frozen=True)
class Classes(Target):
    """The user's names of the classes. With `has_positive` there are two, the positive one last.

    Methods are then given 1 and 0, and otherwise the names. The truth is an index into `classes`.
    If neither of two classes is positive, the metrics are those of the `rarer` one.
    """

    error_title = "Wrong class"

    classes: list[str]
    has_positive: bool
    rarer: int | None = None

    @staticmethod
    def read(
        files: Sequence[tuple[str, Values]], ids: Values, positive: str | None
    ) -> tuple[Labels, str | None]:
        training = files[0][1]
        encode_labels(training, ids)  # Refuses one class, and continuous targets.
        for name, labels in files:
            if unseen := np.setdiff1d(as_text(labels), as_text(training)).tolist():
                raise ValueError(f"{name} has the label {unseen[0]!r}, which no training bag has")
        labels = np.concatenate([as_text(part) for _, part in files])
        return labels, find_positive(np.unique(labels).tolist(), positive)

    @staticmethod
    def texts(y: Any) -> Labels:
        return as_text(y)

    @classmethod
    def of(cls, labels: Labels, positive: str | None) -> Self:
        names, counts = (part.tolist() for part in np.unique(labels, return_counts=True))
        if positive is None:
            return cls(names, False, int(counts[1] <= counts[0]) if len(names) == 2 else None)
        return cls([rest_of(names, positive), positive], has_positive=True)

    def y(self, labels: Labels) -> Values:
        return (labels == self.classes[1]).astype(np.int64) if self.has_positive else labels

    def truth(self, y: Values) -> Values:
        index = {label: code for code, label in enumerate(self._given)}
        try:
            return np.array([index[label] for label in np.asarray(y).tolist()], dtype=np.int64)
        except (KeyError, TypeError) as error:
            raise ValueError(
                f"The method predicted {error}, which is none of {list(index)}"
            ) from None

    def strata(self, y: Values) -> Values:
        return y

    def needed(self, y: Values) -> dict[str, Values]:
        return {f"Class {name!r}": self.truth(y) == code for code, name in enumerate(self.classes)}

    def suffices(self, truth: Values) -> bool:
        return len(np.unique(truth)) == len(self.classes)

    def summary(self, y: Values) -> dict[str, Any]:
        counts = np.bincount(self.truth(y)).tolist()
        if self.has_positive:
            return {"positive_bags": counts[1], "negative_bags": counts[0]}
        listed = ", ".join(f"{c}: {n}" for c, n in zip(self.classes, counts, strict=True))
        return {"positive_bags": None, "negative_bags": None, "classes": listed}

    def scores(self, model: Any, bags: Any, trained_on: Values, *, probabilities: bool) -> Values:
        """With two classes, the scores are for the second. With more, each class has a column."""
        if hasattr(model, "decision_function") and not probabilities:
            scores = model.decision_function(bags)
        elif hasattr(model, "predict_proba"):
            scores = model.predict_proba(bags)
        else:
            raise ValueError(f"{type(model).__name__} has no decision_function or predict_proba")
        scores, count = np.asarray(scores, dtype=np.float64), len(self.classes)
        if missing := np.setdiff1d(self._given, trained_on).tolist():
            raise ValueError(f"The training bags have none of class {missing[0]!r}")
        if scores.shape == (len(bags), 1):
            scores = scores[:, 0]
        order = np.argsort(np.asarray(getattr(model, "classes_", self._given)))
        if scores.shape == (len(bags), count):
            scores = scores[:, order[1]] if count == 2 else scores[:, order]
        elif scores.shape == (len(bags),) and count == 2:
            scores = scores if order[1] == 1 else -scores
        else:
            raise ValueError(
                f"Got scores of shape {scores.shape} for {len(bags)} bags and {count} classes"
            )
        return finite_scores(scores, scores.shape)

    def metrics(self, predictions: Predictions) -> dict[str, float]:
        truth, _, predicted = predictions
        found = {}
        for metric in CLASSIFICATION.metrics:
            if metric.uses == "scores" and self.suffices(truth):
                found[metric.name] = self._mean_over_classes(metric, predictions)
            elif metric.uses == "predictions" and predicted is not None:
                found[metric.name] = metric.compute(truth, predicted)
        return found

    def errors(self, predictions: Predictions) -> Values:
        truth, _, predicted = predictions
        return np.full(len(truth), np.nan) if predicted is None else 1.0 * (predicted != truth)

    def in_words(self, y: Values) -> str:
        counts = np.bincount(self.truth(y), minlength=len(self.classes))
        each = [f"{n:,} of class “{name}”" for name, n in zip(self.classes, counts, strict=True)]
        if self.has_positive:
            return f"{counts[1]:,} of the positive class, “{self.classes[1]}”, and {each[0]}"
        return f"{', '.join(each[:-1])} and {each[-1]}"

    @property
    def outputs(self) -> dict[str, Any]:
        every = dict(zip(self.classes, self._given, strict=True))
        return dict([every.popitem()]) if len(every) == 2 else every

    def colourings(self, y: Values) -> dict[str, Values]:
        return {"label": np.array(self.classes)[self.truth(y)]}

    def per_class(self, predictions: Predictions) -> dict[str, OneClass]:
        truth, scores, predicted = predictions
        columns = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return {
            name: OneClass(truth == k, columns[:, k], None if predicted is None else predicted == k)
            for k, name in enumerate(self.classes)
        }

    @property
    def focus(self) -> str | None:
        code = 1 if self.has_positive else self.rarer
        return None if code is None else self.classes[code]

    @property
    def remarks(self) -> list[str]:
        if self.rarer is None:
            return []
        name = self.classes[self.rarer]
        return [f"No class is named as positive, so average precision is that of {name!r}."]

    @property
    def score_columns(self) -> list[str]:
        return ["score"] if len(self.classes) == 2 else [f"score_{name}" for name in self.classes]

    def show(self, value: int) -> str:
        return self.classes[value]

    def parse(self, cell: str) -> int | None:
        if not cell:
            return None
        if cell not in self.classes:
            raise ValueError(f"the predicted label {cell!r} is none of {self.classes}")
        return self.classes.index(cell)

    @property
    def _given(self) -> list[Any]:
        """The classes as methods know them."""
        return [0, 1] if self.has_positive else list(self.classes)
