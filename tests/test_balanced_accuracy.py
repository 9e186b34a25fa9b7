import numpy as np
import pytest

from bagspace.tasks.classification import balanced_accuracy


@pytest.mark.filterwarnings("error")
def test_a_class_that_a_fold_lacks_is_left_out_without_a_warning():
    truth = np.array([0, 0, 1, 1, 1, 1])
    assert balanced_accuracy(truth, np.array([0, 2, 1, 1, 1, 0])) == (1 / 2 + 3 / 4) / 2
    assert balanced_accuracy(truth[:2], truth[:2]) == 1
