"""Hazard ratios and Kaplan-Meier bands, against lifelines, and the report's section of them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import t

from bagspace import Bags
from bagspace.evaluation import inference
from bagspace.evaluation.bag_map import BagMap
from bagspace.evaluation.hazards import NoEstimateError, hazard_ratio, survival_curve
from bagspace.experiments import declared_experiments
from bagspace.io import Dataset
from bagspace.learners.base.baseline_hazard import BaselineHazard
from bagspace.learners.base.objectives import PartialLikelihood
from bagspace.reporting.context import Context
from bagspace.reporting.one_dataset.evidence import Evidence, MethodFolds
from bagspace.reporting.one_dataset.subject import Subject
from bagspace.reporting.one_dataset.survival import add_kaplan_meier
from bagspace.reporting.report import Report
from bagspace.tasks.survival import outcomes
from bagspace.tasks.target import Predictions
from bagspace.utils import style

COUNT = 80
EACH = np.arange(COUNT)


@pytest.fixture
def patients():
    rng = np.random.default_rng(0)
    age, stage = rng.normal(60, 10, COUNT), rng.choice(["I", "II", "III"], COUNT)
    risk = (age - 60) / 20 + rng.normal(size=COUNT)
    event, end = rng.exponential(np.exp(-risk)), rng.uniform(0, 4, COUNT)
    end[0] = 0  # This one leaves before the first event.
    columns = {"time": np.fmin(event, end), "event": event < end}
    return pd.DataFrame(columns | {"risk": risk, "age": age, "stage": stage})


@pytest.fixture
def cox():
    fitter = pytest.importorskip("lifelines").CoxPHFitter

    def fit(table, formula, **options):
        row = fitter().fit(table, "time", "event", formula=formula, **options).summary
        return row.loc[formula.split()[0]]

    return fit


def ends(row):
    return row[["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%", "p"]].to_numpy(float)


def y_of(table):
    return outcomes(table["event"], table["time"])


def section(table, scores, *, folds=1, covariates=("age", "stage"), cutoff=None):
    """The report's section for one method with these scores, on a test set or over folds."""
    bags = Bags(np.zeros((COUNT, 1, 1)), covariates=table[list(covariates)] if covariates else None)
    splits = ((EACH[:0], EACH),) if folds == 1 else None
    dataset, tested = Dataset(bags, y_of(table), splits=splits, task="survival"), []
    for test in np.array_split(EACH, folds):
        truth = dataset.target.truth(dataset.y[test])
        said = Predictions(truth, np.asarray(scores)[test], None)
        tested.append(inference.TestedFold(0, test, said, dataset.target.metrics(said)))
    no_map = BagMap(bags=[], points=[], nearest=[], explained=(0, 0))
    found = Evidence(dataset, {"mind": MethodFolds(tested, folds, 60)}, {}, None, no_map)
    if cutoff is not None:
        baseline = BaselineHazard(PartialLikelihood(dataset.y, None), np.full(COUNT, cutoff), 1.0)
        found = replace(found, baseline_hazards={"mind": baseline})
    subject, report = Subject(found, Context()), Report()
    vars(subject)["ranked"] = ["mind"]  # This spares the bootstrap.
    (view,) = (v for v in declared_experiments()["summary"].views if v.part == "kaplan_meier")
    add_kaplan_meier.__wrapped__(view, subject, report)
    return report, report.data["tables/hazard_ratios"][0]


def test_the_reports_ratios_are_those_of_lifelines(patients, cox):
    patients["time"] = patients["time"].round(1)
    report, ratios = section(patients, patients["risk"], cutoff=0.4)
    table = patients.assign(high=1 * (patients["risk"] > 0.4))
    table["z"] = table["risk"] / table["risk"].std()
    formulas = ["high", "high + age + stage", "z", "z + age + stage"]
    found = ratios[["hazard_ratio", "ci_low", "ci_high", "p_value"]]
    assert_allclose(found, [ends(cox(table, formula)) for formula in formulas], rtol=2e-3)
    assert f"{ratios['hazard_ratio'][1]:.2f}" in report.section.verdict[1]
    assert "above 0.4, the cut-off that it fixed" in report.section.figures[0].caption


def test_related_bags_get_the_sandwich_of_lifelines(patients, cox):
    # Each patient's second bag has nearly the same time, since the two treat ties differently.
    twins = patients.assign(time=patients["time"] + 1e-9, risk=patients["risk"] + 0.1)
    table = pd.concat([patients, twins]).rename_axis("patient").reset_index()
    theirs = cox(table, "risk", cluster_col="patient")
    found = hazard_ratio(y_of(table), table["risk"].to_numpy(), table["patient"].to_numpy(), 0.05)
    margin = t.ppf(0.975, COUNT - 2) * theirs["se(coef)"]
    assert_allclose(np.log(found[:3]), theirs["coef"] + np.array([0, -margin, margin]), rtol=1e-3)


def test_bands_are_those_of_lifelines(patients):
    fitter = pytest.importorskip("lifelines").KaplanMeierFitter()
    patients["time"] = patients["time"].round(1)
    theirs, curve = fitter.fit(patients["time"], patients["event"]), survival_curve(patients)
    assert_allclose(curve["survival"], theirs.survival_function_.iloc[:, 0])
    assert_allclose(curve[["ci_low", "ci_high"]], theirs.confidence_interval_)
    assert_allclose(curve["at_risk"], theirs.event_table["at_risk"])


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 6), st.booleans()), min_size=1, max_size=12))
def test_copies_of_a_patient_narrow_no_band(rows):
    once = pd.DataFrame(rows, columns=["time", "event"]).rename_axis("unit").reset_index()
    curve, columns = survival_curve(once), ["ci_low", "survival", "ci_high"]
    assert_allclose(survival_curve(pd.concat([once] * 3))[columns], curve[columns], atol=1e-12)
    assert (np.diff(curve[columns]) >= 0).all()


def test_copies_of_a_patient_narrow_no_interval(patients):
    y, risk = y_of(patients), patients["risk"].to_numpy()
    once = hazard_ratio(y, risk, EACH, 0.05)
    related = hazard_ratio(y.repeat(4), risk.repeat(4), EACH.repeat(4), 0.05)
    assert np.log(related.high / related.low) == pytest.approx(
        np.log(once.high / once.low), rel=0.2
    )


def test_a_category_without_an_event_spoils_no_ratio(patients):
    y, risk = y_of(patients), patients["risk"].to_numpy()
    spared = np.isin(EACH, np.flatnonzero(~y["event"])[:5])
    found = hazard_ratio(y, risk, EACH, 0.05, covariates=1.0 * np.c_[spared, ~spared])
    assert_allclose(
        found[:3], hazard_ratio(y[~spared], risk[~spared], EACH[~spared], 0.05)[:3], 1e-3
    )


def test_what_has_no_ratio_says_why(patients):
    y, risk = y_of(patients), patients["risk"].to_numpy()
    for arguments, cause in [
        ((y[:4], risk[:4], EACH[:4]), "needs 5 events"),
        ((y, np.ones(COUNT), EACH), "all in one risk group"),
        ((y, 1.0 * y["event"], EACH), "no bound"),
        ((y, risk, 0 * EACH), "related to each other"),
    ]:
        with pytest.raises(NoEstimateError, match=cause):
            hazard_ratio(*arguments, 0.05)


def test_folds_widen_the_interval(patients):
    ratios = [section(patients, patients["risk"], folds=k, covariates=())[1] for k in (1, 4)]
    fixed, folded = (np.log(each["ci_high"] / each["ci_low"])[1] for each in ratios)
    assert folded / fixed == pytest.approx(np.sqrt(1 + 80 / 60), rel=0.1)


def test_a_model_of_the_covariates_has_nothing_beyond_them(patients):
    report, ratios = section(patients, patients["age"] * (1 + EACH // 20), folds=4)
    assert ratios["hazard_ratio"].isna().tolist() == [False, True] * 2
    assert "the covariates alone determine" in report.tables["hazard_ratios"].notes[-1]


def test_the_figure_has_what_a_saved_model_predicts(patients):
    # The low half is at the cut-off, where the baseline is about the whole cohort's survival.
    report = section(patients, 2.0 * (EACH % 2), cutoff=0)[0]
    curves = report.data["figures/kaplan_meier"][0].set_index(["risk", "time"])["predicted"]
    overall = survival_curve(patients).set_index("time")["survival"]
    for group, ratio in {"low": 1, "high": np.exp(2)}.items():
        assert (curves[group] - overall[curves[group].index] ** ratio).abs().mean() < 0.02


def test_a_risk_group_without_an_event_is_named(patients):
    ratios = section(patients, patients["risk"] + 9 * patients["event"], cutoff=0)[1]
    assert ratios["note"][0] == "no bag of low risk had the event"


def test_a_cut_off_that_no_bag_reaches_leaves_one_curve(patients):
    report, ratios = section(patients, patients["risk"], cutoff=99)
    assert ratios["hazard_ratio"].isna().tolist() == [True, True, False, False]
    assert "only one curve" in report.section.figures[0].caption
    assert "per standard deviation" in report.section.verdict[0]
    with style.style():
        assert len(report.figures["kaplan_meier"]().axes[0].collections) == 1
