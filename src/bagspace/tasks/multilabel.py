"""Several labels: each bag has any number of them."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import numpy as np

from bagspace.tasks.catalog import MULTILABEL
from bagspace.tasks.labels import is_missing
from bagspace.tasks.target import (
    Labels,
    OneClass,
    Predictions,
    Target,
    Values,
    finite_scores,
    refuse_positive,
)

_SEPARATOR = ";"


def has_several_labels(y: Any) -> bool:
    """Whether `y` is a matrix with a column per label."""
    shape = y.shape if hasattr(y, "shape") else np.asarray(y, dtype=object).shape
    return len(shape) == 2 and shape[1] > 1


def named(y: Values, names: Sequence[str]) -> Any:
    """Turn a matrix of labels into a data frame with their names. Any other `y` stays as it is."""
    if y.ndim == 1:
        return y
    import pandas as pd

    return pd.DataFrame(y, columns=list(names))


def encode_label_matrix(y: Any, ids: Values) -> tuple[Values, Values]:
    """Return the labels' names or numbers, and the matrix of 0 and 1; or say what is wrong."""
    cells = np.asarray(y.toarray() if hasattr(y, "toarray") else y, dtype=object)
    names = np.array(list(getattr(y, "columns", range(cells.shape[1]))))
    if len(cells) != len(ids):
        raise ValueError(f"Expected labels for each of {len(ids)} bags, got shape {cells.shape}")
    matrix = as_zeros_and_ones(cells, names.tolist(), ids)
    for name, count in zip(names.tolist(), matrix.sum(axis=0), strict=True):
        if count in (0, len(ids)):
            which = "Every" if count else "No"
            raise ValueError(f"{which} bag has the label {name!r}, so it cannot be learned")
    return names, matrix


def as_zeros_and_ones(cells: Values, names: Sequence[Any], ids: Values) -> Values:
    """Return a matrix of labels as integers, or name a bag that has another value than 0 or 1."""
    for (row, column), cell in np.ndenumerate(cells):
        if is_missing(cell) or cell not in (0, 1):
            raise ValueError(
                f"Bag {ids[row]!r} has {cell!r} for the label {names[column]!r}. Give several "
                "labels as a matrix of 0 and 1"
            )
    return cells.astype(np.int64)


def join_labels(names: Iterable[Any]) -> str:
    """A bag's labels as one text. A name that holds the separator is quoted."""
    line = io.StringIO()
    csv.writer(line, delimiter=_SEPARATOR).writerow(names)
    return line.getvalue().removesuffix("\r\n")


def _split_labels(text: str) -> list[str]:
    return next(csv.reader([text], delimiter=_SEPARATOR))


def rarest_labels(y: Values) -> Values:
    """The column of each bag's rarest label, or −1 where it has none."""
    return np.where(y.any(axis=1), np.where(y, y.sum(axis=0), np.inf).argmin(axis=1), -1)


@dataclass(frozen=True)
class LabelSets(Target):
    """Methods are given a 0/1 column for each of the `names`, which are sorted."""

    error_title = "Wrong labels"

    names: list[str]

    @staticmethod
    def read(
        files: Sequence[tuple[str, Any]], ids: Values, positive: str | None
    ) -> tuple[Labels, str | None]:
        """Each file's labels are a data frame, as `named` returns it."""
        refuse_positive(positive, MULTILABEL.name)
        names = encode_label_matrix(files[0][1], ids)[0].tolist()
        return np.concatenate([LabelSets.texts(part[names]) for _, part in files]), None

    @staticmethod
    def texts(y: Any) -> Labels:
        names = sorted(y.columns)
        return np.array([join_labels(compress(names, row)) for row in y[names].to_numpy()])

    @classmethod
    def of(cls, labels: Labels, positive: str | None) -> Self:
        return cls(sorted({name for text in labels.tolist() for name in _split_labels(text)}))

    def y(self, labels: Labels) -> Values:
        return np.array([self.parse(text) for text in labels.tolist()], dtype=np.int64)

    def truth(self, y: Values) -> Values:
        return np.asarray(y).astype(np.int64)

    def strata(self, y: Values) -> Values:
        return rarest_labels(y)

    def balanced(self, y: Values) -> Values:
        return y

    def needed(self, y: Values) -> dict[str, Values]:
        columns = list(zip(self.names, y.T, strict=True))
        present = {f"The label {name!r}": column == 1 for name, column in columns}
        return present | {f"The lack of {name!r}": column == 0 for name, column in columns}

    def suffices(self, truth: Values) -> bool:
        return bool(np.ptp(truth, axis=0).all())

    def summary(self, y: Values) -> dict[str, Any]:
        counts = zip(self.names, y.sum(axis=0).tolist(), strict=True)
        return {"target": ", ".join(f"{name}: {count}" for name, count in counts)}

    def scores(self, model: Any, bags: Any, trained_on: Values, *, probabilities: bool) -> Values:
        if hasattr(model, "decision_function") and not probabilities:
            scores = model.decision_function(bags)
        elif isinstance(scores := model.predict_proba(bags), list):  # As forests give them.
            scores = np.column_stack([part[:, -1] for part in scores])
        return finite_scores(scores, (len(bags), len(self.names)))

    def metrics(self, predictions: Predictions) -> dict[str, float]:
        defined = MULTILABEL.metrics if self.suffices(predictions.truth) else ()
        return {metric.name: self._mean_over_classes(metric, predictions) for metric in defined}

    def errors(self, predictions: Predictions) -> Values:
        truth, _, predicted = predictions
        return np.full(len(truth), np.nan) if predicted is None else (predicted != truth).mean(1)

    def in_words(self, y: Values) -> str:
        counts = zip(self.names, y.sum(axis=0).tolist(), strict=True)
        each = ", ".join(f"“{name}” in {count:,}" for name, count in counts)
        return f"{len(self.names)} labels, of which a bag may have several ({each})"

    @property
    def outputs(self) -> dict[str, Any]:
        return {name: column for column, name in enumerate(self.names)}

    def colourings(self, y: Values) -> dict[str, Values]:
        return {"rarest label": np.array([*self.names, ""])[rarest_labels(y)]}

    def per_class(self, predictions: Predictions) -> dict[str, OneClass]:
        truth, scores, given = predictions
        return {
            name: OneClass(
                truth[:, k] > 0, scores[:, k], None if given is None else given[:, k] > 0
            )
            for k, name in enumerate(self.names)
        }

    @property
    def score_columns(self) -> list[str]:
        return [f"score_{name}" for name in self.names]

    def show(self, value: Any) -> str:
        return join_labels(compress(self.names, value))

    def parse(self, cell: str) -> list[int]:
        present = _split_labels(cell)
        if unknown := [name for name in present if name not in self.names]:
            raise ValueError(f"the predicted label {unknown[0]!r} is none of {self.names}")
        return [int(name in present) for name in self.names]
