"""Hazard ratios and Kaplan-Meier curves, with intervals that allow for groups of related bags."""

import math
import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import orth
from scipy.optimize import minimize
from scipy.special import ndtri, stdtr, stdtrit
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight

from bagspace.evaluation.inference import Floats, Interval
from bagspace.learners.base.objectives import PartialLikelihood
from bagspace.tasks.target import Values

# With fewer events than this for each coefficient, a Cox model's intervals cannot be trusted.
EVENTS_PER_COEFFICIENT = 5
# Where one side has all the events, the coefficient and its error grow without bound.
_LARGEST_ERROR = 10.0
# With so many degrees of freedom, Student's t is the normal distribution.
_NORMAL = 10**9


class NoEstimateError(ValueError):
    """These bags give no hazard ratio. The message says why, as a clause."""


def hazard_ratio(
    y: Values,
    exposure: Floats,
    units: NDArray[np.intp],
    alpha: float,
    *,
    covariates: Floats | None = None,
    variance_factor: float = 1.0,
) -> Interval:
    """The hazard ratio for one unit of `exposure` in a Cox model, with Wald's interval and test.

    Bags that share one of the `units` are not independent. The variance is then Lin and Wei's
    sandwich by unit if that is larger, and Student's t counts the units.
    """
    others = np.empty((len(y), 0)) if covariates is None else basis(covariates)
    design = np.column_stack([exposure, others * math.sqrt(len(y))])
    # The slides of one patient all have that patient's event.
    events = len(np.unique(np.column_stack([units, y["time"]])[y["event"]], axis=0))
    if events < (needed := EVENTS_PER_COEFFICIENT * design.shape[1]):
        raise NoEstimateError(f"it needs {needed:,} events, and there are {events:,}")
    # Bags that left before the first event tell nothing, and make statsmodels' sandwich NaN.
    kept = y["time"] >= y["time"][y["event"]].min()
    y, design, units = y[kept], design[kept], np.unique(units[kept], return_inverse=True)[1]
    if not np.ptp(design[:, 0]):
        raise NoEstimateError("the bags are all in one risk group")
    if not units.any():
        raise NoEstimateError("all the bags are related to each other")
    model = PHReg(y["time"], design, y["event"], ties="efron")
    with warnings.catch_warnings(action="ignore"):
        # Unlike Newton's method, this stops in time if a category of a covariate has no event.
        found = model.fit(start_params=_start(y, design), method="bfgs", gtol=1e-6)
    slope, variance, df = found.params[0], found.cov_params()[0, 0], _NORMAL
    if not 0 < variance < _LARGEST_ERROR**2:
        raise NoEstimateError("it has no bound: the risks put the events in perfect order")
    if units.max() + 1 < len(units):
        model.groups = units
        variance, df = max(variance, model.robust_covariance(found.params)[0, 0]), units.max()
    error = math.sqrt(variance_factor * variance)
    low, high = np.exp(slope + error * stdtrit(df, [alpha / 2, 1 - alpha / 2]))
    return Interval(math.exp(slope), low, high, 2 * stdtr(df, -abs(slope) / error))


def _start(y: Values, design: Floats) -> Floats:
    """The coefficients by our learners' likelihood, which spares statsmodels its slow steps."""
    likelihood = PartialLikelihood(y, None)

    def loss(slopes: Floats) -> tuple[float, Floats]:
        values, gradient = likelihood.loss((design @ slopes)[:, None])
        return values[0] / len(y), gradient[:, 0] @ design / len(y)

    return minimize(loss, np.zeros(design.shape[1]), jac=True, tol=1e-7).x


def basis(columns: Floats) -> Floats:
    """Orthonormal columns that span the centred ones, less any that the others determine."""
    centred = columns - columns.mean(axis=0)
    return orth(centred, rcond=1e-8) if np.ptp(columns, axis=0).any() else centred[:, :0]


def survival_curve(bags: pd.DataFrame, alpha: float = 0.05) -> pd.DataFrame:
    """A row for the start, and for each time at which a bag has its event or is censored.

    `bags` has a `time` and an `event` for each, and a `unit` if some are related. The band from
    `ci_low` to `ci_high` holds at each time by itself. It is computed on the scale of log(−log S).
    """
    estimate = SurvfuncRight(bags["time"].to_numpy(), bags["event"].to_numpy(np.int64))
    counts = bags.groupby("time")["event"].agg(events="sum", leaving="size")
    counts = counts.reindex(np.union1d(0.0, counts.index), fill_value=0)
    times = counts.index.to_numpy()
    step = estimate.surv_times.searchsorted(times, "right")
    survival = np.r_[1, estimate.surv_prob][step]
    errors = np.sqrt(np.r_[0, _log_variances(bags, estimate.surv_times)][step])
    with np.errstate(divide="ignore", invalid="ignore"):  # There is no band where S is 1 or 0.
        power = np.exp(ndtri(1 - alpha / 2) * errors / -np.log(survival))
    power[(survival == 0) | (survival == 1) | (errors < 1e-9)] = 1.0
    return pd.DataFrame(
        {
            "time": times,
            "survival": survival,
            "ci_low": survival**power,
            "ci_high": survival ** (1 / power),
            "at_risk": at_risk(bags, times),
            "events": counts["events"].to_numpy(),
            "censored": (counts["leaving"] - counts["events"]).to_numpy(),
        }
    )


def _log_variances(bags: pd.DataFrame, times: Floats) -> list[float]:
    """The variance of log S at each time of an event, from each unit's influence on it.

    Where every bag is a unit of its own, this is Greenwood's formula.
    """
    time, event = bags["time"].to_numpy(), bags["event"].to_numpy(bool)
    units = np.unique(bags.get("unit", bags.index), return_inverse=True)[1]
    influence, variances = np.zeros(units.max() + 1), []
    for moment in times:
        is_followed, has_event = time >= moment, event & (time == moment)
        surplus = has_event - is_followed * has_event.sum() / is_followed.sum()
        influence += np.bincount(units, surplus) / max(is_followed.sum() - has_event.sum(), 1)
        variances.append(float(influence @ influence))
    return variances


def at_risk(bags: pd.DataFrame, times: Values) -> Values:
    """How many of the bags are still followed at each time."""
    return len(bags) - np.sort(bags["time"]).searchsorted(times)
