import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from bagspace.tasks import class_metrics
from bagspace.tasks.multilabel import LabelSets
from bagspace.tasks.target import Predictions


@settings(max_examples=30, deadline=None)
@given(seed=st.integers(0, 10**6), levels=st.sampled_from([1, 3, 10**6]))
@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_they_equal_scikit_learns(seed, levels):
    rng = np.random.default_rng(seed)
    has, scores = rng.integers(2, size=(20, 3)), rng.integers(levels, size=(20, 3)) / levels
    has[:2] = [[0], [1]]
    ranked = has[:, 0] > 0, scores[:, 0]
    decided = has[:, 0], has[:, 1] + has[:, 2]
    for ours, theirs, values in (
        (class_metrics.auc, metrics.roc_auc_score, ranked),
        (class_metrics.average_precision, metrics.average_precision_score, ranked),
        (class_metrics.accuracy, metrics.accuracy_score, decided),
        (class_metrics.balanced_accuracy, metrics.balanced_accuracy_score, decided),
    ):
        assert ours(*values) == pytest.approx(theirs(*values), abs=1e-12)
    several = LabelSets([*"abc"]).metrics(Predictions(has, scores, None))
    expected = metrics.roc_auc_score(has, scores), metrics.average_precision_score(has, scores)
    assert tuple(several.values()) == pytest.approx(expected, abs=1e-12)
