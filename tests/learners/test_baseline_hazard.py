"""Probabilities of survival. `benchmarks/decisions.py` measures their calibration at length."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.duration.hazard_regression import PHReg

from bagspace import Bags
from bagspace.learners import MeanPoolingSurvival
from bagspace.learners.base.baseline_hazard import BaselineHazard
from bagspace.learners.base.objectives import PartialLikelihood
from bagspace.models import fit_model
from bagspace.tasks.survival import outcomes


def cohort(count, seed):
    """The cumulative hazard at t is (t / 20)² · exp(x), where x is the first feature."""
    rng = np.random.default_rng(seed)
    instances = rng.normal(size=(count, 3))
    event = 20 * np.sqrt(rng.exponential(size=count) * np.exp(-instances[:, 0]))
    end = rng.uniform(0, 60, count)
    return Bags.from_offsets(instances, range(count + 1)), outcomes(
        event < end, np.fmin(event, end)
    )


def baseline(y, risks):
    return BaselineHazard(PartialLikelihood(y, None), risks, 1.0)


class InOtherUnits:
    def fit(self, bags, y):
        return self

    def predict(self, bags):
        return 1e4 + 300 * bags.instances[:, 0]


def test_it_is_breslows_estimate_at_the_times_that_it_keeps():
    bags, y = cohort(200, 0)
    risks = bags.instances[:, 0]
    found = baseline(y, risks)
    cox = PHReg(y["time"], (risks - found.centre)[:, None], y["event"])
    times, before, _ = cox.baseline_cumulative_hazard(np.ones(1))[0]  # Just before each event.
    early = found.times < times[-1]
    assert early.sum() > 10
    assert_allclose(found.values[early], before[times.searchsorted(found.times[early])], atol=1e-9)


def test_tied_times_are_counted_as_by_lifelines():
    lifelines = pytest.importorskip("lifelines")
    y = cohort(200, 0)[1]
    y["time"] = np.ceil(y["time"] / 10)
    found = baseline(y, np.zeros(200))
    theirs = lifelines.NelsonAalenFitter().fit(y["time"], y["event"])
    assert_allclose(found.values, theirs.predict(found.times), atol=1e-9)


@pytest.mark.parametrize("model", [MeanPoolingSurvival(), InOtherUnits()])
def test_probabilities_are_near_the_true_ones(model):
    new, times = cohort(200, 1)[0], np.array([5, 15, 30])
    fitted = fit_model(model, *cohort(1000, 0))
    truth = np.exp(-np.outer(np.exp(new.instances[:, 0]), (times / 20) ** 2))
    assert np.abs(fitted.predict_survival(new, times) - truth).mean(axis=0).max() < 0.03
    assert (fitted.predict(new) > fitted.risk_cutoff_).mean() == pytest.approx(0.5, abs=0.1)


def test_no_outcome_can_be_read_from_it():
    y = cohort(100, 0)[1]
    found = baseline(y, np.zeros(100))
    assert len(found.times) <= y["event"].sum() / 5 + 2
    assert not np.isin(y["time"], found.times).any()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 2000), st.floats(-500, 500)), max_size=30))
def test_survival_falls_with_time_and_with_risk(rows):
    event, time, risks = map(np.array, zip((True, 1, 0.0), *rows, strict=True))
    found = baseline(outcomes(event, time), risks)
    chances = found.survival(np.sort(risks), np.linspace(0, time.max(), 9))
    assert ((chances >= 0) & (chances <= 1)).all()
    assert (np.diff(chances, axis=0) <= 0).all() and (np.diff(chances, axis=1) <= 0).all()
