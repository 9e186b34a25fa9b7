import numpy as np
import pytest

from bagspace import Bags


@pytest.fixture
def planted():
    """Make bags in which the second instance shows the class, except in the last class."""

    def make(labels=("active", "inactive"), count=18):
        rng = np.random.default_rng(0)
        instances = rng.normal(size=(count, 4, 3))
        codes = np.arange(count) % len(labels)
        for code in range(len(labels) - 1):
            instances[codes == code, 1, code] += 8
        ids = [f"bag{index}" for index in range(count)]
        return Bags(instances, ids, feature_names="abc"), np.array(labels)[codes]

    return make
