"""A model's label and score for each bag."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bagspace.bags import Bags, as_bags

Progress = Callable[[int, int], None]

# Enough for full speed, and few enough that memory does not grow with the file.
_INSTANCES_AT_ONCE = 10_000


def predict_bags(
    model: Any, bags: Any, *, probabilities: bool = False, progress: Progress | None = None
) -> pd.DataFrame:
    """Return a row per bag with the columns `bag`, `label` and `score`.

    Parameters
    ----------
    model : fitted classifier of bags
        A learner, or a pipeline or search that ends in one.
    bags : Bags or list of 2-D arrays
    probabilities : bool, optional
        Add a column `probability_<class>` for each class.
    progress : callable, optional
        Called as `progress(done, total)`.

    Returns
    -------
    DataFrame
        Of two classes, the score is above zero for the positive one, whichever way the labels
        sort. Of several, it is the score of the predicted class.

    Examples
    --------
    >>> from bagspace import MInD
    >>> bags, y = [[[0], [9]], [[1], [8]], [[0]], [[1]]], ["active"] * 2 + ["inactive"] * 2
    >>> table = predict_bags(MInD(pos_label="active").fit(bags, y), [[[1], [9]], [[0]]])
    >>> table["label"].tolist(), (table["score"] > 0).tolist()
    (['active', 'inactive'], [True, False])
    """
    parts = []
    for batch in batches(as_bags(bags, objects=True), progress):
        labels, scores = labels_and_scores(model, batch)
        columns = {"bag": batch.ids, "label": labels, "score": scores}
        if probabilities:
            names = (f"probability_{label}" for label in model.classes_)
            columns |= dict(zip(names, model.predict_proba(batch).T, strict=True))
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def batches(bags: Bags, progress: Progress | None) -> Iterator[Bags]:
    """Runs of whole bags, each reported to `progress` when the caller is done with it."""
    starts = np.unique(bags.offsets[:-1] // _INSTANCES_AT_ONCE, return_index=True)[1].tolist()
    for start, stop in zip(starts, [*starts[1:], len(bags)], strict=True):
        yield bags[start:stop]
        if progress:
            progress(int(bags.offsets[stop]), bags.n_instances)


def positive_class(model: Any) -> Any:
    """The class that a high score speaks for; None where there are more than two."""
    classes = model.classes_.tolist()
    if len(classes) > 2:
        return None
    label = getattr(final_estimator(model), "pos_label_", None)
    return classes[1] if label is None else label


def final_estimator(model: Any) -> Any:
    """The estimator that gives the scores, inside any searches and pipelines."""
    if hasattr(model, "best_estimator_"):
        return final_estimator(model.best_estimator_)
    return final_estimator(model.steps[-1][1]) if hasattr(model, "steps") else model


def class_scores(model: Any, bags: Bags) -> NDArray[np.float64]:
    """Scores for the positive class or, of several classes, a column for each."""
    if hasattr(model, "decision_function"):
        scores = model.decision_function(bags)
    else:
        scores = model.predict_proba(bags)
        scores = scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores
    is_reversed = positive_class(model) == model.classes_.tolist()[0]
    return np.asarray(-scores if is_reversed else scores, dtype=np.float64)


def labels_and_scores(model: Any, bags: Bags) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """Both from one pass over the bags, where `predict` would compute every distance again."""
    scores = class_scores(model, bags)
    if scores.ndim == 2:
        return model.classes_[scores.argmax(axis=1)], scores.max(axis=1)
    positive = model.classes_.tolist().index(positive_class(model))
    return model.classes_[np.where(scores > 0, positive, 1 - positive)], scores
