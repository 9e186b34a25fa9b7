"""The metrics of classification.

They equal scikit-learn's, whose checks of the input take longer than many a fold's fit.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def auc(has: NDArray[Any], scores: NDArray[Any]) -> float:
    """The share of pairs in which the positive bag scores higher; a tie counts half."""
    positives, negatives = scores[has > 0], np.sort(scores[has == 0])
    below = negatives.searchsorted(positives) + negatives.searchsorted(positives, side="right")
    return float(below.mean() / (2 * len(negatives)))


def average_precision(has: NDArray[Any], scores: NDArray[Any]) -> float:
    """Over the positive bags, the mean share of positives among those that score as high."""
    positives = np.sort(scores[has > 0])
    hits, flagged = (len(v) - v.searchsorted(positives) for v in (positives, np.sort(scores)))
    return float(np.mean(hits / flagged))


def accuracy(truth: NDArray[Any], predicted: NDArray[Any]) -> float:
    return float(np.mean(truth == predicted))


def balanced_accuracy(truth: NDArray[Any], predicted: NDArray[Any]) -> float:
    """The mean recall of the classes that occur."""
    return float(np.mean([np.mean(predicted[truth == code] == code) for code in np.unique(truth)]))
