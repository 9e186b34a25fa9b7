"""The baseline hazard, which turns a survival model's risks into probabilities."""

from decimal import ROUND_DOWN, ROUND_UP, Context
from typing import TYPE_CHECKING, Any

import numpy as np

from bagspace.learners.base.parts import part
from bagspace.learners.solvers.arrays import Floats
from bagspace.utils.messages import option

if TYPE_CHECKING:
    from bagspace.learners.base.objectives import PartialLikelihood

_EVENTS_PER_STEP, _MOST_STEPS = 5, 40


@part("baseline hazard")
class BaselineHazard:
    """The cumulative hazard H(t) of a bag whose risk is `centre`, the median of the given risks.

    A bag of risk r has no event by t with probability exp(−H(t) · exp(slope · (r − centre))).

    H is Breslow's estimate, with Efron's rule for tied times. In full it has a step at each event,
    and would list the training bags' outcomes. So only its `values` at a few round `times` are
    kept, about five events or more apart, and straight lines join them. The last of these is the
    longest follow-up, rounded up to two digits.
    """

    def __init__(self, objective: "PartialLikelihood", risks: Floats, slope: float) -> None:
        self.centre, self.slope, y = float(np.median(risks)), slope, objective.y
        events, last = np.sort(y["time"][y["event"]]), y["time"].max()
        steps = int(np.clip(len(events) // _EVENTS_PER_STEP, 1, _MOST_STEPS))
        ends = [*np.quantile(events, np.arange(1, steps) / steps), last]
        self.times = np.unique([0.0, *map(_rounded, ends), _rounded(last, ROUND_UP)])
        totals = np.r_[0, np.cumsum(1 / objective.denominators(self._ratios(risks)))]
        self.values = totals[events.searchsorted(self.times, "right")]

    def survival(self, risks: Floats, times: Any) -> Floats:
        """The probability of no event yet, with a row for each risk and a column for each time."""
        hazards = np.interp(self.checked_times(times), self.times, self.values)
        return np.exp(-np.outer(self._ratios(risks), hazards))

    def checked_times(self, times: Any) -> Floats:
        """The times as an array. Those of which the training bags tell nothing are refused."""
        try:
            given = np.array(times, dtype=np.float64, ndmin=1)
        except (TypeError, ValueError):
            given = np.empty(0)
        if given.ndim > 1 or not given.size or not (given >= 0).all():
            raise ValueError(option("times") + f" takes numbers from 0 up, and not {times!r}")
        if given.max() > self.times[-1]:
            raise ValueError(
                f"The training bags were followed to about {self.times[-1]:g}, so the model cannot "
                f"tell survival at {given.max():g}. Give "
                + option("times")
                + " up to that, in the unit of the training data"
            )
        return given

    def _ratios(self, risks: Floats) -> Floats:
        """Each bag's hazard over the baseline. The bounds prevent an overflow."""
        return np.exp(np.clip(self.slope * (risks - self.centre), -100, 100))


def _rounded(time: float, rounding: str = ROUND_DOWN) -> float:
    """To two significant digits."""
    return float(Context(prec=2, rounding=rounding).create_decimal(str(time)))


def baseline_hazard_of(model: Any) -> BaselineHazard:
    """That of a fitted survival model, which an earlier release did not store."""
    if not hasattr(model, "baseline_hazard_"):
        raise ValueError(
            "This model has no baseline hazard, because an earlier release saved it. Its risks "
            "still hold. To get probabilities of survival, fit it again"
        )
    found: BaselineHazard = model.baseline_hazard_
    return found
