import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from bagspace.tasks.labels import bag_weights, encode_labels, infer_pos_label

IDS = np.array(list("abcd"), dtype=object)


@pytest.mark.parametrize(
    ("classes", "positive"),
    [
        ([1, 0], 1),
        (np.array([-1.0, 1.0]), 1.0),
        ([True, False], True),
        (["+1", "-1"], "+1"),
        (["FALSE", "TRUE"], "TRUE"),
        (["Positive", "Negative"], "Positive"),
        (["active", "inactive"], None),
        ([1, 2], None),
        ([0, 1, 2], None),
        (["yes", "Yes"], None),
        (["no", "positive"], None),
        ([1], None),
    ],
)
def test_inference(classes, positive):
    assert infer_pos_label(classes) == positive


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["x", np.nan, "y", "x"], "Bag 'b' has no label"),
        (pd.Series([1, 0, None, 1], dtype="Int64"), "Bag 'c' has no label"),
        (np.array(["x", 1, "x", 1], dtype=object), "mix text and numbers"),
        (np.eye(4), r"shape \(4, 4\)"),
    ],
)
def test_bad_labels(y, message):
    with pytest.raises(ValueError, match=message):
        encode_labels(y, IDS)


def test_whole_numbers_that_hardly_repeat_are_measurements():
    with pytest.raises(ValueError, match="continuous: 30 values for 30 bags"):
        encode_labels(np.arange(30), np.arange(30).astype(str))


@pytest.mark.parametrize("wrap", [pd.Series, pd.Categorical, pd.DataFrame, tuple])
def test_containers(wrap):
    classes, codes = encode_labels(wrap(["y", "x", "x", "y"]), IDS)
    assert (classes.tolist(), codes.tolist()) == (["x", "y"], [1, 0, 0, 1])


def test_weights():
    classes, codes = encode_labels(["x", "x", "x", "y"], IDS)
    assert bag_weights("balanced", classes, codes).tolist() == [2 / 3, 2 / 3, 2 / 3, 2]
    assert bag_weights({"y": 5}, classes, codes).tolist() == [1, 1, 1, 5]
    for bad in ({"z": 1}, {"x": 0}, "equal"):
        with pytest.raises(ValueError, match="class_weight"):
            bag_weights(bad, classes, codes)


def test_labels_and_scaling_need_no_scikit_learn():
    code = "import sys, bagspace.tasks.labels, bagspace.bags.scaling; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "sklearn" not in modules
