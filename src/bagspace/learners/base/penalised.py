"""The linear head of every task: ridge, logistic or Cox regression, tuned on held-out bags."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from bagspace.bags.scaling import learn_scaling
from bagspace.learners.base.objectives import Objective, Squares
from bagspace.learners.base.parts import part
from bagspace.learners.solvers.arrays import Floats

# These are per bag, for rows of length 1. They range from a nearly constant model to a free one.
_PENALTIES = 4.0 ** np.arange(1, -12, -1)
_UNTUNED_PENALTY = 4.0**-3
# The shares of the total variance that the covariates may get. A tie goes to the first.
_SHARES = (1.0, 0.0, 0.99, 0.9, 0.5, 0.1)


@part("penalised head")
class PenalisedHead:
    """Scores are `(vectors - mean) @ weights + covariates @ covariate_weights + bias`.

    The vectors and the centred covariates are a block each. Held-out bags choose the penalty and
    how the blocks weigh against each other, so that neither drowns the other by its width.
    """

    mean: Floats

    def fit(
        self,
        vectors: Floats | None,
        covariates: Floats | None,
        objective: Objective,
        *,
        standardize: bool = True,
    ) -> Floats:
        """Return each bag's score from a fit without its target, if there are enough bags.

        These scores chose the penalty, so their errors are smaller than those of new bags.
        """
        empty = np.empty((len(objective.y), 0))
        self.mean, spread = (
            (np.empty(0), np.empty(0)) if vectors is None else learn_scaling(vectors)
        )
        scale = spread if standardize else np.ones_like(spread)
        blocks: list[Floats] = [
            empty if vectors is None else (vectors - self.mean) / scale,
            empty if covariates is None else covariates,
        ]
        fits = [_tuned(blocks, share, objective) for share in _shares(blocks, objective)]
        best, columns = np.argmin([fit.loss for fit in fits], axis=0), range(len(objective.usual))
        slopes = np.column_stack([fits[best[k]].slopes[:, k] for k in columns])
        self.weights, self.covariate_weights = (
            slopes[: len(scale)] / scale[:, None],
            slopes[len(scale) : -1],
        )
        self.bias = slopes[-1]
        return np.column_stack([fits[best[k]].held_out[:, k] for k in columns])

    def scores(self, vectors: Floats | None, covariates: Floats | None = None) -> Floats:
        """A score per bag; of several outputs, a column for each."""
        own = 0.0 if vectors is None else (vectors - self.mean) @ self.weights
        return squeezed(own + self.rest(covariates))

    def rest(self, covariates: Floats | None) -> Floats:
        """The part of the scores that is not due to the vectors: the covariates and the bias."""
        return self.bias if covariates is None else covariates @ self.covariate_weights + self.bias

    def slopes(self) -> tuple[Floats, Floats | float]:
        """The weights of the vectors and the bias, as `Head.slopes` gives them."""
        return squeezed(self.weights), float(self.bias[0]) if len(self.bias) == 1 else self.bias


def squeezed(columns: Floats) -> Floats:
    """Drop the last axis if there is only one output."""
    return columns[..., 0] if columns.shape[-1] == 1 else columns


def solve_low_rank(left: Floats, right: Floats, values: Floats) -> Any:
    """(I − left · right)⁻¹ values, through the smaller of the two products (Woodbury)."""
    if len(left) <= len(right):
        return np.linalg.solve(np.eye(len(left)) - left @ right, values)
    return values + left @ np.linalg.solve(np.eye(len(right)) - right @ left, right @ values)


class _Fit(NamedTuple):
    slopes: Floats  # A row for each column of the blocks, and last the bias.
    held_out: Floats
    loss: Floats


def _shares(blocks: list[Floats], objective: Objective) -> tuple[float, ...]:
    return _SHARES if objective.folds and all(block.any() for block in blocks) else (0.5,)


def _tuned(blocks: list[Floats], share: float, objective: Objective) -> _Fit:
    """The fit at one share, with the best penalty for each output."""
    count, sizes = len(objective.y), np.array([(block**2).sum() for block in blocks])
    shares = np.array([1 - share, share]) if sizes.all() else np.sign(sizes)
    factors = np.sqrt(count * shares / np.where(sizes > 0, sizes, 1))
    stretch = np.repeat(factors, [block.shape[1] for block in blocks])
    design = np.hstack(blocks) * stretch
    axes = PrincipalAxes(design)
    penalties = np.full(len(objective.usual), count * _UNTUNED_PENALTY)
    held_out, least = np.empty((count, len(penalties))), np.full(len(penalties), np.inf)
    for penalty, scores in _path(axes, objective):
        loss = objective.loss(scores)[0]
        better = loss < least - objective.negligible
        penalties[better], held_out[:, better], least[better] = (
            penalty,
            scores[:, better],
            loss[better],
        )
        # Past its best the loss only rises, and each fit is slower than the last.
        if ((loss > least + 5 + 0.03 * count) | (least < objective.negligible)).all():
            break
    coefficients = axes.solve(objective, penalties)
    if np.isinf(least).all():
        held_out = axes.points @ coefficients
    slopes = stretch[:, None] * axes.in_columns(design, coefficients)
    return _Fit(np.vstack([slopes, coefficients[-1]]), held_out, least)


def _path(axes: "PrincipalAxes", objective: Objective) -> Iterator[tuple[float, Floats]]:
    """Yield each penalty, strongest first, with its held-out scores."""
    starts: list[Floats | None] = [None] * len(objective.folds)
    parts = [(objective.take(train), axes.points[train]) for train, _ in objective.folds]
    for penalty in len(objective.y) * _PENALTIES if objective.folds else ():
        if isinstance(objective, Squares):
            yield penalty, axes.held_out_ridge(objective, penalty)
            continue
        scores = np.empty((len(objective.y), len(objective.usual)))
        for fold, (_, test) in enumerate(objective.folds):
            starts[fold] = fitted = axes.descend(
                *parts[fold], penalty, starts[fold], tolerance=1e-3
            )
            scores[test] = axes.points[test] @ fitted
        yield penalty, scores


class PrincipalAxes:
    """A centred design along its principal axes, where a ridge penalty is easy to solve for.

    The loss is the objective's plus ½ · penalty · ‖slopes / unit‖². `points` end in a column of
    ones, whose coefficient is free.
    """

    def __init__(self, design: Floats) -> None:
        is_tall = design.shape[0] >= design.shape[1]
        values, vectors = np.linalg.eigh(design.T @ design if is_tall else design @ design.T)
        kept = values > 1e-10 * values.max(initial=0)
        points = design @ vectors[:, kept] if is_tall else vectors[:, kept] * np.sqrt(values[kept])
        self.points = np.c_[points, np.ones(len(design))]
        self.spectrum = np.r_[values[kept], len(design)][:, None]
        self._is_penalised = np.r_[np.ones(kept.sum()), 0][:, None]

    def in_columns(self, design: Floats, coefficients: Floats) -> Floats:
        """The same slopes, for the columns of the design."""
        return design.T @ (self.points[:, :-1] @ (coefficients / self.spectrum)[:-1])

    def solve(self, objective: Objective, penalty: Floats | float) -> Floats:
        if isinstance(objective, Squares):
            return self.points.T @ objective.y[:, None] / self._diagonal(penalty)
        return self.descend(objective, self.points, penalty, None, tolerance=1e-7)

    def held_out_ridge(self, objective: Squares, penalty: float) -> Floats:
        """Leave-one-out predictions in closed form. With groups, one fold is left out instead."""
        y, shrunk = objective.y[:, None], self.points / self._diagonal(penalty).T
        errors = y - self.points @ self.solve(objective, penalty)
        if objective.groups is None:
            return y - errors / (1 - (shrunk * self.points).sum(axis=1, keepdims=True))
        for _, test in objective.folds:
            errors[test] = solve_low_rank(shrunk[test], self.points[test].T, errors[test])
        return y - errors

    def descend(
        self,
        objective: Objective,
        points: Floats,
        penalty: Floats | float,
        start: Floats | None,
        *,
        tolerance: float,
    ) -> Floats:
        """Minimise by SciPy's L-BFGS, in units that give all directions about equal curvature."""
        from scipy.optimize import minimize

        steps = objective.unit / np.sqrt(self._diagonal(penalty))
        stiffness = self._is_penalised * penalty / objective.unit**2
        start = (1 - self._is_penalised) * objective.usual if start is None else start

        def loss(flat: Floats) -> tuple[float, Floats]:
            slopes = flat.reshape(steps.shape) * steps
            values, gradient = objective.loss(points @ slopes)
            total = values.sum() + (stiffness * slopes**2).sum() / 2
            return total, ((points.T @ gradient + stiffness * slopes) * steps).ravel()

        options = {"gtol": tolerance, "ftol": tolerance**2, "maxiter": 500}
        found = minimize(
            loss, (start / steps).ravel(), jac=True, method="L-BFGS-B", options=options
        )
        return found.x.reshape(steps.shape) * steps

    def _diagonal(self, penalty: Floats | float) -> Floats:
        return self.spectrum + self._is_penalised * penalty
