import numpy as np
import pytest
from distances import naive
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist

from bagspace import bag_distances
from bagspace.distances import DistanceSource


@pytest.mark.parametrize(
    ("bags", "params"),
    [
        (naive.random_bags(0), {"sigma": 0.3}),
        (naive.random_bags(0), {"sigma_scale": 3}),
        (naive.random_bags(0), {"sigma": 1e-3, "sigma_scale": 0.5}),
        ([bag + 1e4 * (i % 3) for i, bag in enumerate(naive.random_bags(1))], {}),
        ([bag * 100 for bag in naive.random_bags(2, 3, width=6000)], {}),
        ([bag + 1e3 * i for i, bag in enumerate(naive.random_bags(3, 2, (520, 600)))], {}),
    ],
    ids=["sigma", "scale", "narrow", "far apart", "6000 features", "large and far apart"],
)
def test_cauchy_schwarz(bags, params):
    found = bag_distances(bags, measure="cauchy_schwarz", **params)
    assert np.isfinite(found).all()
    assert_allclose(found, naive.matrix(bags, bags, "cauchy_schwarz", **params), rtol=1e-9)


def test_bag_sizes_cancel_in_cauchy_schwarz():
    a, b = naive.random_bags(0, 2)
    found = bag_distances([a, np.tile(a, (3, 1))], [b], measure="cauchy_schwarz")
    assert found[0] == pytest.approx(found[1], rel=1e-12)


@pytest.mark.parametrize("weighting", ["uniform", "graph"])
def test_kernel(weighting):
    def weights(bag):
        if weighting == "uniform" or len(bag) == 1:
            return np.ones(len(bag))
        return 1 / (cdist(bag, bag) <= pdist(bag).mean()).sum(axis=1)

    def total(a, b):
        return weights(a) @ np.exp(-0.2 * cdist(a, b, "sqeuclidean")) @ weights(b)

    bags = naive.random_bags(0, 5, (1, 9)) + naive.random_bags(1, 1, (520, 521))
    others = [*naive.random_bags(2, 2), bags[0][:1]]
    expected = [[total(a, b) / np.sqrt(total(a, a) * total(b, b)) for b in others] for a in bags]
    found = DistanceSource().kernel(bags, others, gamma=0.2, weighting=weighting)
    assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize("options", [{"gamma": -1}, {"gamma": 1, "weighting": "tree"}])
def test_bad_kernel_parameters(options):
    with pytest.raises(ValueError, match=f"{list(options)[-1]} must be"):
        DistanceSource().kernel([[[0]]], [[[1]]], **options)
