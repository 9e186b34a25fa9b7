"""The definitions as written, one pair of bags at a time, and bags to try them on."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array, issparse
from scipy.spatial.distance import cdist
from scipy.special import logsumexp


def dense(bag):
    return bag.toarray() if issparse(bag) else np.asarray(bag, dtype=float)


def transport(costs):
    """Uniform transport is an assignment among copies of the rows and of the columns."""
    n, m = costs.shape
    copies = np.lcm(n, m)
    costs = costs.repeat(copies // n, axis=0).repeat(copies // m, axis=1)
    return costs[linear_sum_assignment(costs)].mean()


def mahalanobis(a, b, shrinkage=0.0):
    d = a.shape[1]
    pooled = sum(np.cov(x.T).reshape(d, d) / 2 if len(x) > 1 else np.zeros((d, d)) for x in (a, b))
    pooled = (1 - shrinkage) * pooled + shrinkage * np.trace(pooled) / d * np.eye(d)
    gap = a.mean(axis=0) - b.mean(axis=0)
    return gap @ np.linalg.pinv(pooled, rtol=1e-10, hermitian=True) @ gap


def pair(a, b, measure, metric="sqeuclidean", squared=False, sigma=None, **params):
    costs = cdist(a, b, metric)
    if measure == "mahalanobis":
        return mahalanobis(a, b, **params)
    if measure == "emd":
        ground = np.sqrt(costs) if metric == "sqeuclidean" else costs
        return transport(ground**2 if squared else ground)
    if measure == "matching":
        return costs[linear_sum_assignment(costs)].mean()
    if measure == "cauchy_schwarz":
        width = (sigma or np.sqrt(a.shape[1])) * params.get("sigma_scale", 1)
        ab, aa, bb = (
            logsumexp(-cdist(x, y, metric) / (2 * (2 * width) ** 2))
            for x, y in ((a, b), (a, a), (b, b))
        )
        return (aa + bb) / 2 - ab
    nearest = costs.min(axis=1)
    return {
        "minmin": nearest.min(),
        "meanmin": nearest.mean(),
        "maxmin": nearest.max(),
        "meanmean": costs.mean(),
    }[measure]


def matrix(bags, others, measure, **params):
    return np.array([[pair(dense(a), dense(b), measure, **params) for b in others] for a in bags])


def random_bags(seed, count=8, sizes=(2, 9), width=5):
    rng = np.random.default_rng(seed)
    return [
        rng.normal(size=(rng.integers(*sizes), width)) + rng.normal(size=width)
        for _ in range(count)
    ]


def sparse_bags(seed, count=8, sizes=(2, 9), width=500):
    """Wide and empty enough to be multiplied as sparse matrices."""
    rng = np.random.default_rng(seed)
    bags = random_bags(seed, count, sizes, width)
    return [csr_array(bag * (rng.random(bag.shape) < 0.03)) for bag in bags]
