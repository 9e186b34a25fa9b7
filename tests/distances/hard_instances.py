"""Instances that are hard for a screen, and an int8 product that needs no PyTorch."""

import numpy as np


def near_ties(rng, x, dtype):
    """Half the rows lie on a sphere around the rest, so that rounding decides the nearest."""
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    x[::2] *= np.finfo(dtype).eps * 10 ** rng.uniform(0, 3)
    return x


def with_outliers(rng, x, dtype):
    return x * np.where(rng.random((len(x), 1)) < 0.05, 1e6, 1)


KINDS = {
    "plain": lambda rng, x, dtype: x,
    "ties": lambda rng, x, dtype: np.sign(x),
    "near ties": near_ties,
    "duplicates": lambda rng, x, dtype: x[rng.integers(len(x) // 4 + 1, size=len(x))],
    "near duplicates": lambda rng, x, dtype: x[rng.integers(3, size=len(x)) % len(x)] + 1e-6 * x,
    "constant": lambda rng, x, dtype: 0 * x + 0.1,
    "offset": lambda rng, x, dtype: x + (1e8 if dtype == "float64" else 1e5),
    "far clusters": lambda rng, x, dtype: x + 10 ** rng.uniform(1, 8) * np.sign(x[:, :1]),
    "outliers": with_outliers,
    "uneven features": lambda rng, x, dtype: x * 10 ** rng.uniform(-30, 8, x.shape[1]),
    "one loud feature": lambda rng, x, dtype: x * np.r_[1e3, np.ones(x.shape[1] - 1)],
    # Every value rounds by almost half a step in int8, and those of a row all in one direction.
    "half steps": lambda rng, x, dtype: np.c_[
        127 * np.sign(x[:, 0]), np.round(x[:, 1:]) + 0.499 * rng.choice([-1, 1], (len(x), 1))
    ],
    "tiny": lambda rng, x, dtype: x * float(np.finfo(dtype).tiny) ** rng.uniform(0.4, 0.5),
    "underflowing": lambda rng, x, dtype: x * float(np.finfo(dtype).tiny) ** rng.uniform(0.5, 0.62),
    "subnormal": lambda rng, x, dtype: x * float(np.finfo(dtype).tiny) / 8,
    "huge": lambda rng, x, dtype: x * float(np.finfo(dtype).max) ** 0.5 / 1e4,
}


def strict_product(y, height):
    """Takes only what CUDA's product takes."""

    def multiply(x):
        assert 16 < len(x) <= height
        for side in (x, y):
            assert side.dtype == np.int8
            assert side.flags.c_contiguous
            assert side.shape[0] % 8 == side.shape[1] % 8 == 0
        result = np.zeros((len(x) + 1, len(y)), np.int32)
        result[:-1] = x.astype(float) @ y.astype(float).T
        return result[:-1]

    return multiply
