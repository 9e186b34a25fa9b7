"""A bag's prediction depends on that bag and the model, and never on the rest of its file."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import read_rows, refusal, succeed, write_rows
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline

from bagspace import Bags, read_bags
from bagspace.bags.gaps import Gaps, fill_values, filled
from bagspace.io.read import read_quietly
from bagspace.learners import BagScaler, MeanPoolingRegressor
from bagspace.models import load_model, predict_bags, read_new_bags, save_model

pytestmark = pytest.mark.filterwarnings("ignore::bagspace.io.ReadWarning", "ignore:No training bag")

TASKS = {
    "classification": "--label ill",
    "regression": "--label dose",
    "survival": "--time months --event ill",
    "multilabel": "--label ill,old",
}
OPTIONS = {
    "plain": "",
    "median": "--impute median",
    "mean": "--impute mean --arcsinh 2",
    "zero": "--impute zero",
    "sampled": "--max-instances 3 --impute median",
    "merged": "--merge-by patient --max-instances 7",
    "covariates": "--covariates stage,age,smokes",
    "chosen": "--features f1,flag --coords u,v --instance tile --decimal .",
}
NEW = 6


def cohort(seed, count, gaps):
    """Patients of two slides, so different that a file's median depends on who is in it."""
    rng, rows = np.random.default_rng(seed), []
    for number in range(count):
        level = rng.uniform(0, 10)
        of_patient = {
            "patient": f"p{seed}x{number}",
            **{
                "ill": number % 2,
                "old": number // 2 % 2,
                "dose": level,
                "months": rng.uniform(1, 9),
            },
            # Alone, some of these would pass for numbers, and others for another spelling.
            "stage": ["1.50", "02", "high", "High", "-", "true"][number % 6],
            "age": ["61", "007", "", "55.5", "70"][number % 5],
            "smokes": ["true", "", "false"][number % 3],
        }
        for slide, tile in np.ndindex(2, 5):
            values = dict(
                zip(("f1", "f2", "u", "v"), rng.normal(level, 3, 4).round(3), strict=True)
            )
            values["flag"] = bool(rng.integers(2))
            for name in ("f1", "flag") if gaps else ():
                # Some bags have no value of a feature at all.
                values[name] = None if rng.random() < 0.3 or number % 4 == 3 else values[name]
            rows.append(
                {"slide": f"s{seed}x{number}x{slide}", "tile": tile, **of_patient, **values}
            )
    return pd.DataFrame(rows)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """For a task and options: the model's file, the model, new rows, and their predictions."""

    @cache
    def fitted(task, options):
        folder, flags = tmp_path_factory.mktemp("model"), f"{TASKS[task]} {OPTIONS[options]}"
        others = {"ill", "old", "dose", "months", "stage", "age", "smokes"}
        unused = [name for name in others if name not in flags]
        cohort(0, 24, "impute" in flags).drop(columns=unused).to_csv(folder / "d.csv", index=False)
        path = folder / "m.skops"
        succeed(
            "fit", folder / "d.csv", *flags.split(), "--method=mind", "--cores=1", "--out", path
        )
        model, new = load_model(path), cohort(1, NEW, "impute" in flags)
        return path, model, new, predicted(path, model, new)

    return fitted


def predicted(path, model, rows):
    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(file := Path(folder, "new.csv"), index=False)
        return predict_bags(model, read_new_bags(path, file)).set_index("bag")


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("task", TASKS)
@settings(
    max_examples=4,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(chosen=st.sets(st.integers(0, NEW - 1), min_size=1), seed=st.integers(0, 99))
def test_a_prediction_is_the_same_alone_among_others_and_in_any_order(
    fitted, task, options, chosen, seed
):
    path, model, new, expected = fitted(task, options)
    some = new[new["patient"].isin([f"p1x{number}" for number in chosen])]
    unit = "patient" if options == "merged" else "slide"
    alone = new[new[unit] == new[unit].iloc[seed * 7 % len(new)]]
    shuffled = some.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    for rows in (alone, shuffled):
        found = predicted(path, model, rows)
        assert set(found.index) == set(rows[unit])
        pd.testing.assert_frame_equal(found, expected.loc[found.index], rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("rule", ["median", "mean"])
@pytest.mark.parametrize(
    "learner", [MeanPoolingRegressor(), make_pipeline(BagScaler(), MeanPoolingRegressor())]
)
def test_cross_validation_fills_gaps_from_the_training_bags(rule, learner):
    table = cohort(0, 12, gaps=True)[["slide", "dose", "f2", "f1"]]
    table.to_csv("d.csv", index=False)
    data = read_quietly("d.csv", label="dose", impute=rule)
    found = cross_val_predict(learner, data.bags, data.y, cv=KFold(2))
    for train, test in KFold(2).split(data.y):
        value = table["f1"][table["slide"].isin(data.bags.ids[train])].agg(rule)
        bags = Bags.from_table(table[["f2", "f1"]].fillna(value), table["slide"])
        by_hand = clone(learner).fit(bags[train], data.y[train]).predict(bags[test])
        np.testing.assert_allclose(found[test], by_hand, rtol=1e-9)
        scaled = BagScaler().fit(bags[train]).transform(bags)
        np.testing.assert_allclose(data.scaled_on(train).instances, scaled.instances, atol=1e-12)


@settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(seed=st.integers(0, 999), storage=st.sampled_from([np.asarray, csr_array]))
def test_fill_values_against_pandas(seed, storage):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(7, 5)) * (rng.random((7, 5)) < rng.random(5))
    table = pd.DataFrame(values).mask(is_gap := rng.random((7, 5)) < rng.random(5) ** 3)
    bags = Bags.from_offsets(storage(values), [0, 3, 7])
    for rule in ("median", "mean"):
        bags.gaps, expected = Gaps.at(*is_gap.nonzero(), (7, 5), rule), table.agg(rule).fillna(0)
        np.testing.assert_allclose(fill_values(bags)[rule], expected, atol=1e-12)
        found = csr_array(filled(bags, fill_values(bags)).instances).toarray()
        np.testing.assert_allclose(found, table.fillna(expected), atol=1e-12)


@pytest.mark.parametrize("rule", ["median", "mean"])
def test_gaps_in_a_new_file_of_a_model_that_had_none(model, rows, rule):
    value = pd.DataFrame(rows)["width"].astype(float).agg(rule)
    for name, cell in ("gaps.csv", ""), ("filled.csv", value):
        write_rows(name, [row | {"width": cell} for row in rows[:3]])
    assert "--impute" in refusal("predict", model, "gaps.csv", "--out=p.csv")
    succeed("predict", model, "gaps.csv", "--impute", rule, "--out=p.csv")
    succeed("predict", model, "filled.csv", "--out=q.csv")
    assert float(read_rows("p.csv")[0]["score"]) == pytest.approx(
        float(read_rows("q.csv")[0]["score"])
    )


def test_a_model_from_python_knows_how_its_bags_were_read():
    bags, y = read_bags("bags.csv", arcsinh=5, max_instances=4)
    save_model(model := MeanPoolingRegressor().fit(bags, y), "m.skops")
    succeed("predict", "m.skops", "bags.csv", "--out=p.csv")
    np.testing.assert_allclose(pd.read_csv("p.csv")["predicted"], model.predict(bags))


def test_a_label_table_chooses_the_bags_to_predict(model):
    write_rows("some.csv", [{"bag": "mol61", "site": "a"}, {"bag": "mol63", "site": "b"}])
    arguments = "predict", model, "new.csv", "--label-table=some.csv", "--out=p.csv"
    assert "--keep matched" in refusal(*arguments)
    succeed(*arguments, "--keep=matched")
    assert [row["bag"] for row in read_rows("p.csv")] == ["mol61", "mol63"]


@pytest.mark.parametrize("option", ["--layer=X_pca", "--sheet=one", "--compensate"])
@pytest.mark.parametrize("command", ["predict", "explain"])
def test_an_option_that_could_change_nothing_is_refused(model, command, option):
    assert option.split("=")[0] in refusal(command, model, "new.csv", option, "--out=p.csv")


def test_a_fault_in_a_column_that_the_model_does_not_use_stops_nothing(model):
    new = read_rows("new.csv")
    write_rows("more.csv", [row | {"weight": i or "<0.5"} for i, row in enumerate(new)])
    assert "'weight'" in succeed("predict", model, "more.csv", "--out=p.csv").err
