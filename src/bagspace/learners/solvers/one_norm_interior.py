"""The 1-norm SVM by an interior-point method, for optima that keep hundreds of features.

The simplex method then takes thousands of pivots on a dense basis, and this a dozen matrix
products. It is Mehrotra's predictor-corrector on

    minimise Σ (u + v) + cost · ξ  with  sign · ((u − v)·row + b) + ξ − t = 1  and  u, v, ξ, t ≥ 0.

A rough solution by ADMM is its start, so that only the features near their bound in the dual
enter a step. At the end the primal and the dual point are moved onto the optimal face, and the
gap between their objectives, over all features, is the proof.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import LinAlgError, get_blas_funcs, get_lapack_funcs
from threadpoolctl import threadpool_limits

from bagspace.learners.solvers.arrays import Floats

_ROUGH_STEPS = 50
_RELAXATION = 1.7
# ADMM's penalty on the samples' bounds, beside that on the features'.
_SAMPLE_PENALTY = 0.05
_MAX_STEPS = 50
_TO_BOUNDARY = 0.99
# Gaps between the two objectives, as shares of them.
_START = 2e-2
_COARSE = 2e-3  # above it, float32 serves
_CLOSE = 2e-6  # below it, the optimal face may show
_OPTIMAL = 1e-9
_STALLED = 1e-14
_LEAST_SLACK = 0.01
_BLOCK = 512
# Added to a diagonal, as a share of it, where duplicates make the matrix singular.
_RIDGE = 1e-13


class LinearProgramme(NamedTuple):
    """`signed` has a row per feature: its centred values times the samples' signs."""

    signed: Floats
    signs: Floats
    costs: Floats


class Solution(NamedTuple):
    weights: Floats
    bias: float


def solve_interior(programme: LinearProgramme) -> Solution | None:
    """The optimum, or None if rounding keeps it from being proved."""
    # NumPy and SciPy each bring a BLAS, whose idle threads would spin in the other's way.
    with threadpool_limits(1, "blas"), suppress(LinAlgError), np.errstate(all="ignore"):
        point = _Point(programme)
        for _ in range(_MAX_STEPS):
            point.step()
            if point.gap < _CLOSE and (found := _on_face(point)):
                return found
            if not point.gap > _STALLED:
                break
    return None


def _rough(programme: LinearProgramme) -> tuple[Floats, float, Floats, Floats, float, float]:
    """ADMM on the dual, in float32. Returns w, b, a, ξ − t and its two penalties."""
    signed, signs, costs = (array.astype(np.float32) for array in programme)
    matrix = get_blas_funcs("syrk", [signed])(1, signed.T, lower=True)
    size = float(matrix.trace()) / len(signs)
    # About a typical weight, if as many features as samples share a margin of 1.
    rho = 2 * (len(signed) / len(signs) / size) ** 0.5
    sigma, tau = rho * _SAMPLE_PENALTY * size, rho * size / len(signs)
    matrix[np.diag_indices_from(matrix)] += sigma / rho
    solve = _solver(_with_outer(matrix, tau / rho, signs))
    weights, pulls, boxed_pulls = np.zeros((3, len(signed)), np.float32)
    errors, a, boxed_a = np.zeros((3, len(signs)), np.float32)
    bias = 0.0
    for _ in range(_ROUGH_STEPS):
        fitted = (weights + rho * (pulls - boxed_pulls)) @ signed + signs * (bias + tau * signs @ a)
        a += solve(1 - fitted - errors - sigma * (a - boxed_a)) / rho
        pulls = signed @ a
        aim = boxed_pulls + _RELAXATION * (pulls - boxed_pulls) + weights / rho
        boxed_pulls = aim.clip(-1, 1)
        weights = rho * (aim - boxed_pulls)
        aim = boxed_a + _RELAXATION * (a - boxed_a) + errors / sigma
        boxed_a = aim.clip(0, costs)
        errors = sigma * (aim - boxed_a)
        bias += _RELAXATION * tau * float(signs @ a)
    return weights.astype(float), bias, a.astype(float), errors.astype(float), rho, sigma


class _Point:
    """The primal x = (u, v, ξ, t) on the features in use, and the dual a with its slacks z."""

    def __init__(self, programme: LinearProgramme) -> None:
        self.programme = programme
        weights, self.bias, self.a, errors, self.rho, sigma = _rough(programme)
        self.pulls, self.gap = programme.signed @ self.a, _START
        self.used = np.flatnonzero(self._is_near() | (weights != 0))
        self.drops = np.zeros(len(self.pulls), int)
        self.rows, weights = programme.signed[self.used], weights[self.used]
        x = np.concatenate([weights, -weights, errors, -errors]).clip(0)
        units = np.repeat([self.rho, sigma], [2 * len(self.used), 2 * len(self.a)])
        mean = _START * np.abs(self.a).sum() / len(x)
        self.x = _centred(x, self._slacks().clip(0), units, mean)
        self.z = mean / self.x

    def parts(self, values: Any) -> list[Any]:
        return np.split(values, np.cumsum([len(self.used), len(self.used), len(self.a)]))

    def step(self) -> None:
        x, z, signs = self.x, self.z, self.programme.signs
        ratios, mean, drift = x / z, x @ z / len(x), self._slacks() - z
        solve = self._normal_equations(ratios)
        along_signs = solve(signs)

        def direction(target: Floats) -> tuple[Floats, Floats, Floats, float]:
            """Newton's step towards x z = target z."""
            u, v, errors, surplus = self.parts(target - ratios * drift)
            da = solve(1 - (u - v) @ self.rows - errors + surplus - self.bias * signs)
            db = float(signs @ (da + self.a) / (signs @ along_signs))
            da = da - db * along_signs
            pulls = self.rows @ da
            dz = drift + np.concatenate([-pulls, pulls, -da, da])
            return target - x - ratios * dz, dz, da, db

        dx, dz, _, _ = direction(np.zeros(len(x)))
        reachable = (x + _reach(x, dx) * dx) @ (z + _reach(z, dz) * dz) / len(x)
        dx, dz, da, db = direction((mean * (reachable / mean) ** 3 - dx * dz) / z)
        primal, dual = _TO_BOUNDARY * _reach(x, dx), _TO_BOUNDARY * _reach(z, dz)
        self.x, self.bias = x + primal * dx, self.bias + primal * db
        self.z, self.a = z + dual * dz, self.a + dual * da
        self.pulls = self.programme.signed @ self.a
        self.gap = self.x @ self.z / np.abs(self.a).sum()
        self._choose_features()

    def _slacks(self) -> Floats:
        pulls = self.pulls[self.used]
        return np.concatenate([1 - pulls, 1 + pulls, self.programme.costs - self.a, self.a])

    def _is_near(self) -> Any:
        """A feature of the optimum is seldom further from its bound than the gap's root."""
        return 1 - np.abs(self.pulls) < np.sqrt(self.gap) + _LEAST_SLACK

    def _choose_features(self) -> None:
        """Those in use keep their values, and newcomers start on the central path."""
        is_near, mean = self._is_near(), self.x @ self.z / len(self.x)
        slacks = np.stack([1 - self.pulls, 1 + self.pulls]).clip(0)
        x = _centred(0, slacks, self.rho, mean)
        z, cut = mean / x, 2 * len(self.used)
        x[:, self.used], z[:, self.used] = self.x[:cut].reshape(2, -1), self.z[:cut].reshape(2, -1)
        # Whatever has come back stays, or a step without it would violate it again.
        is_near[self.used] |= self.drops[self.used] > 0
        self.drops[self.used] += ~is_near[self.used]
        self.used = np.flatnonzero(is_near)
        self.x = np.append(x[:, self.used], self.x[cut:])
        self.z = np.append(z[:, self.used], self.z[cut:])
        self.rows = self.programme.signed[self.used]

    def _normal_equations(self, ratios: Floats) -> Callable[[Floats], Floats]:
        u, v, errors, surplus = self.parts(ratios)

        def factorized(dtype: Any, ridge: float = 0) -> Callable[[Floats], Floats]:
            matrix = _gram(self.rows, np.sqrt(u + v), dtype)
            matrix[np.diag_indices_from(matrix)] += errors + surplus + ridge * matrix.diagonal()
            # Centred features give no curvature along the signs, where the step is fixed anyway.
            return _solver(
                _with_outer(matrix, matrix.trace() / len(matrix) ** 2, self.programme.signs)
            )

        if self.gap > _COARSE:
            with suppress(LinAlgError):
                return factorized(np.float32)
        with suppress(LinAlgError):
            return factorized(np.float64)
        return factorized(np.float64, _RIDGE)


def _on_face(point: _Point) -> Solution | None:
    """Zero the idle weights, and meet the active constraints exactly by the least change."""
    signed, signs, costs = point.programme
    up, down, is_wrong, is_safe = point.parts(point.x > point.z)
    u, v, _, _ = point.parts(point.x)
    kept, is_margin = up | down, ~(is_wrong | is_safe)
    if not is_margin.any():
        return None
    a, unknowns = (
        np.where(is_margin, point.a, costs * is_wrong),
        np.append((u - v)[kept], point.bias),
    )
    rows, bounds = np.vstack([point.rows[kept], signs]), np.append(np.sign(unknowns[:-1]), 0)
    square = rows.compress(is_margin, axis=1)
    matrix = get_blas_funcs("syrk", [square])(1, square.T, trans=True, lower=True)
    matrix[np.diag_indices_from(matrix)] *= 1 + _RIDGE
    solve = _solver(matrix)
    # Repeating the correction undoes the ridge.
    for _ in range(3):
        unknowns += solve(square @ (1 - unknowns @ square))
        a[is_margin] += solve(bounds - rows @ a) @ square
    upper = np.abs(unknowns[:-1]).sum() + costs @ np.maximum(0, 1 - unknowns @ rows)
    a, bias = a.clip(0, costs), float(unknowns[-1])
    lower = (a.sum() - abs(bias * (signs @ a))) / np.abs(signed @ a).max(initial=1)
    if not lower >= (1 - _OPTIMAL) * upper:
        return None
    weights = np.zeros(len(signed))
    weights[point.used[kept]] = unknowns[:-1]
    return Solution(weights, bias)


def _centred(x: Any, z: Floats, units: Any, mean: float) -> Floats:
    """The x′ with x′ z′ = `mean` and x′ − units z′ = x − units z."""
    apart = x - units * z
    larger = (np.abs(apart) + np.sqrt(apart**2 + 4 * units * mean)) / 2
    return np.where(apart > 0, larger, units * mean / larger)


def _gram(rows: Floats, scales: Floats, dtype: Any) -> Any:
    """The lower triangle of Σ scale² row rowᵀ, without a copy of all rows."""
    matrix = np.zeros((rows.shape[1],) * 2, dtype, order="F")
    add, room = get_blas_funcs("syrk", [matrix]), np.empty((_BLOCK, rows.shape[1]), dtype)
    for start in range(0, len(rows), _BLOCK):
        block = room[: len(rows) - start]
        np.multiply(rows[start : start + _BLOCK], scales[start : start + _BLOCK, None], out=block)
        matrix = add(1, block.T, 1, matrix, lower=True, overwrite_c=True)
    return matrix


def _with_outer(matrix: Any, factor: float, vector: Any) -> Any:
    """Add factor · vector vectorᵀ to the lower triangle, in place."""
    return get_blas_funcs("syr", [matrix])(factor, vector, a=matrix, lower=True, overwrite_a=True)


def _solver(matrix: Any) -> Callable[[Floats], Floats]:
    """Factorise in place. For one vector, LAPACK's solver is slower than two triangular ones."""
    factor, info = get_lapack_funcs("potrf", [matrix])(
        matrix, lower=True, clean=False, overwrite_a=True
    )
    if info:
        raise LinAlgError
    solve = get_blas_funcs("trsv", [factor])
    return lambda b: solve(factor, solve(factor, b, lower=True), lower=True, trans=1).astype(
        b.dtype
    )


def _reach(values: Floats, change: Floats) -> float:
    """The longest step, up to 1, that keeps the values positive."""
    return float(1 / (-change / values).max(initial=1))
