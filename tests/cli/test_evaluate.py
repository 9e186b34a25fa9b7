"""`bagspace evaluate`, and `bagspace.evaluate`."""

import hashlib
import json
import re
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import refusal, succeed
from sklearn import metrics
from sklearn.pipeline import make_pipeline

from bagspace import Bags, evaluate, read_bags
from bagspace.learners import BagScaler, MeanPooling, MeanPoolingRegressor, MeanPoolingSurvival
from bagspace.models import load_model, save_model
from bagspace.tasks.survival import outcomes
from benchmarks.intervals import coverage, simulated

QUICK = "--method", "mean_pool"


@pytest.fixture(autouse=True)
def blank_pictures(monkeypatch):
    """Figures are made, and saved as one pixel."""
    from PIL import Image

    def save(_, *paths):
        for path in paths:
            path.parent.mkdir(exist_ok=True)
            Image.new("1", (1, 1)).save(path, "PNG", dpi=(200, 200))

    monkeypatch.setattr("bagspace.utils.style.save", save)


def cohort(path, patients, slides=(0, 1), shift=0):
    """A patient's slides share their label, and a site shifts the feature `stain`."""
    rows = []
    for patient, slide in ((patient, slide) for patient in patients for slide in slides):
        rng, site = np.random.default_rng([patient, slide]), "ABCD"[patient // 2 % 4]
        tiles = pd.DataFrame(rng.normal(size=(5, 3)) + shift, columns=["atypia", "stain", "noise"])
        tiles += [0.8 * (patient % 2), 4 * "ABCD".index(site), 0]
        label = "benign" if patient % 2 == 0 else "atypical"
        rows.append(
            tiles.assign(
                bag=f"s{patient}{'abc'[slide]}", donor=f"d{patient}", site=site, label=label
            )
        )
    pd.concat(rows).to_csv(path, index=False)
    return path


def table(path):
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def page(folder):
    return re.sub(r"base64,[^\"]*", "", Path(folder, "report.html").read_text("utf-8"))


@pytest.fixture
def trained():
    options = "--where", "site=A,B", "--positive", "atypical", "--sensitivity", "0.9"
    succeed("fit", cohort("all.csv", range(64)), *options, *QUICK, "--out", "m.skops")
    return "m.skops"


def test_the_other_sites_get_the_scores_of_predicts_output(trained, monkeypatch):
    succeed("predict", trained, "all.csv", "--out", "p.csv")
    monkeypatch.setattr(MeanPooling, "fit", None)
    said = succeed("evaluate", trained, "all.csv", "--by", "site", "--out", "v")
    new = (
        table("p.csv")
        .query("in_training == 0")
        .merge(table("all.csv").drop_duplicates("bag"), on="bag")
    )
    has, given = new["label_y"] == "atypical", new["label_x"] == "atypical"
    expected = {
        "auc": metrics.roc_auc_score(has, new["score"]),
        "average_precision": metrics.average_precision_score(has, new["score"]),
        "accuracy": metrics.accuracy_score(has, given),
        "balanced_accuracy": metrics.balanced_accuracy_score(has, given),
        "sensitivity": metrics.recall_score(has, given),
        "specificity": metrics.recall_score(~has, ~given),
        "ppv": metrics.precision_score(has, given),
        "npv": metrics.precision_score(~has, ~given),
    }
    summary = table("v/tables/summary.csv").set_index("metric")
    assert (
        summary["value"].to_dict() == pytest.approx(expected)
        and (given != (new["score"] > 0)).any()
    )
    assert (summary["ci_low"] < summary["value"]).all()

    subgroups = table("v/tables/subgroups.csv")
    assert ",".join(subgroups) == "subgroup,bags,method,metric,value,ci_low,ci_high"
    for row in subgroups.query("metric == 'auc'").itertuples():
        own = new["site"] == row.subgroup
        assert (row.bags, row.value) == (
            32,
            pytest.approx(metrics.roc_auc_score(has[own], new["score"][own])),
        )
    assert set(subgroups["subgroup"]) == {"C", "D"}
    counts = re.search(r"\| C +\| +32 \| +(\d+) ", Path("v/tables/subgroups.md").read_text("utf-8"))
    assert int(counts[1]) == has[new["site"] == "C"].sum()
    assert f"(“C”, 32 bags, {counts[1]} of “atypical”)" in said.out
    for words in (
        "64 bags in 32 groups",
        "64 bags in training",
        "All, pooled",
        "for 90% sensitivity",
    ):
        assert words in page("v")
    assert "lie far from the training bags" in said.err and "pooled over the 2 values" in said.out
    record = json.loads(Path("v/provenance.json").read_text("utf-8"))
    assert (
        record["left_out"] == {"in training": 64}
        and record["models"]["m"]["checksum"][:7] == "sha256:"
    )


def test_other_slides_of_training_patients_are_left_out():
    succeed("fit", cohort("a.csv", range(20), [0]), *QUICK, "--out", "m.skops")
    arguments = "evaluate", "m.skops", cohort("b.csv", range(15, 40), [1, 2]), "--out", "v"
    said = succeed(*arguments).err
    assert "Left out 10 bags of patients or groups" in said and "far from" not in said
    assert set(table("v/predictions.csv")["group"]) == {f"d{n}" for n in range(20, 40)}
    assert "share their “site”: 100% do" in said and "--by site" in said
    succeed(*arguments, "--new-patients")
    assert "give --new-patients" in said and "50 bags in 25 groups" in page("v")


@pytest.mark.filterwarnings("ignore:.*not used as features")
def test_python_too_knows_patients_that_have_a_single_bag():
    bags, y = read_bags(cohort("a.csv", range(20), [0]))
    new, truth = read_bags(cohort("b.csv", range(15, 40), [1]))
    assert bags.groups is new.groups is None
    model = MeanPooling(pos_label="atypical").fit(bags[:18], y[:18])
    with pytest.warns(UserWarning, match="Left out 3 bags of patients"):
        assert len(evaluate(model, new, truth).predictions) == 22


def test_models_with_other_recipes_and_positive_classes_are_compared_in_pairs():
    cohort("a.csv", range(24))
    ways = {
        "a": ["--positive=atypical"],
        "b": ["--positive=benign", "--sensitivity=0.8"],
        "c": ["--features=noise", "--arcsinh=1"],
    }
    for name, options in ways.items():
        succeed("fit", "a.csv", *options, *QUICK, "--out", f"{name}.skops")
    succeed(
        "evaluate", "a.skops", "b.skops", "c.skops", cohort("b.csv", range(20, 64)), "--out", "v"
    )
    pairs = table("v/tables/pairs.csv").query("metric == 'auc'").set_index(["method", "other"])
    assert pairs.loc[("a", "b"), "difference"] == pytest.approx(0, abs=1e-3) and len(pairs) == 3
    assert pairs.loc[("a", "c"), "ci_low"] > 0 and pairs.loc[("a", "c"), "p_value"] < 0.05
    assert len(table("v/predictions.csv")) == 3 * 80
    assert "80% sensitivity in detecting “benign”" in page("v")


def test_the_order_of_models_changes_neither_the_groups_nor_the_covariates():
    for name, patients in {"a.csv": range(40), "b.csv": range(30, 80)}.items():
        data = table(cohort(name, patients, [int(name == "b.csv")]))
        number = data.pop("donor").str[1:].astype(int)
        more = {"months": 1 + number * 7 % 31, "dead": 1, "age": 40 + number * 5 % 13}
        data.drop(columns="label").assign(kin=number // 2, **more).to_csv(name, index=False)
    fit = "fit", "a.csv", "--time=months", "--event=dead", "--features=atypia", *QUICK
    succeed(*fit, "--out", "plain.skops")
    succeed(*fit, "--covariates=age", "--group=kin", "--out", "kin.skops")
    both = "evaluate", "plain.skops", "kin.skops", "b.csv", "--out", "v"
    assert "or groups of this data" in refusal(*both)
    assert "Left out 10 bags of patients or groups" in succeed(*both, "--group=kin").err
    assert set(table("v/tables/hazard_ratios.csv")["adjusted_for"].dropna()) == {"age"}
    table("b.csv").drop(columns="kin").to_csv("b.csv", index=False)
    assert "the test bags name no patients" in refusal(*both)
    assert "so it does not group these bags" in succeed(*both, "--new-patients").err


def test_bad_input_is_named_and_writes_nothing(trained):
    new = table(cohort("new.csv", range(100, 130)))
    succeed("example", "other", "--task", "regression")
    succeed("fit", "other/bags.csv", "--label", "pKi", *QUICK, "--out", "r.skops")
    numbers = new["bag"].factorize()[0] / 7
    changes = {
        "has no labels": new.drop(columns="label"),
        "does not know the class 'normal'": new.replace("benign", "normal"),
        "is for classification, but the labels are 60 different numbers": new.assign(label=numbers),
        "No bag is left": table("all.csv").query("site in ['A', 'B']"),
    }
    for words, data in changes.items():
        data.to_csv("bad.csv", index=False)
        assert words in refusal("evaluate", trained, "bad.csv", "--out", "v")
    for words, options in {
        "the options are for survival": ["--time=noise", "--event=label"],
        "has no column 'place'": ["--by=place"],
        "not one for classification": ["--metric=r2"],
        "cannot use the style": ["--style=nosuch"],
    }.items():
        assert words in refusal("evaluate", trained, "new.csv", *options, "--out", "v")
    assert "cannot be compared" in refusal("evaluate", trained, "r.skops", "new.csv", "--out", "v")
    assert "has no labels where" in refusal("evaluate", "r.skops", "bags.csv", "--out", "v")
    assert not Path("v").exists()


def test_a_folder_holds_one_evaluation_and_the_users_own_files(trained):
    new, out = cohort("new.csv", range(100, 116)), ["--out", "v"]
    Path("v/tables").mkdir(parents=True)
    assert "no evaluation wrote" in refusal("evaluate", trained, new, *out)
    Path("v/tables").rmdir()
    succeed("evaluate", trained, new, "--by", "site", *out)
    Path("v/tables/mine.csv").write_text("mine")
    Path(trained).rename("other.skops")
    assert "--overwrite" in refusal("evaluate", "other.skops", "all.csv", *out)
    assert "would replace" in refusal("compare", "all.csv", *out)
    succeed("evaluate", "other.skops", new, *out)
    assert not [*Path("v").glob("*/subgroups.*"), *Path("v").glob(".*")]
    assert set(table("v/tables/summary.csv")["method"]) == {"other"}
    Path("v/tables/mine.csv").rename("v/tables/subgroups.csv")
    assert "subgroups.csv, which no" in refusal("evaluate", "other.skops", new, "--by=site", *out)
    assert Path("v/tables/subgroups.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("task", "options", "figure"),
    [
        ("regression", ["--label=pKi"], "predicted"),
        ("survival", ["--time=months", "--event=relapse", "--covariates=age"], "kaplan_meier"),
        ("multilabel", ["--label=wren,thrush,warbler"], "roc"),
    ],
)
def test_every_task_is_read_as_in_training(task, options, figure):
    succeed("example", task, "--task", task)
    data = table(f"{task}/bags.csv")
    data[data.iloc[:, 0].factorize()[0] < 30].to_csv("a.csv", index=False)
    succeed("fit", "a.csv", *options, *QUICK, "--out", "m.skops")
    succeed("evaluate", "m.skops", f"{task}/bags.csv", "--out", "v")
    found, first = table("v/predictions.csv"), table("v/tables/summary.csv").iloc[0]
    assert f'id="figure-{figure}"' in page("v") and first["ci_low"] < first["value"]
    assert not set(found["bag"]) & set(table("a.csv").iloc[:, 0])
    if task == "regression":
        assert first["value"] == pytest.approx(metrics.r2_score(found["label"], found["score"]))
    elif task == "survival":
        concordance = pytest.importorskip("lifelines.utils").concordance_index
        assert first["value"] == pytest.approx(
            concordance(found["time"], -found["score"], found["event"])
        )
    else:
        labels = found["label"].fillna("").str.get_dummies(";")
        assert first["value"] == pytest.approx(
            metrics.roc_auc_score(labels, found["score_" + labels.columns])
        )


@pytest.mark.parametrize("organ", ["brca", "kidney"])
def test_tcgas_slides_as_they_lie(mirror, organ):
    pytest.importorskip("torch")
    concordance = pytest.importorskip("lifelines.utils").concordance_index
    labels = mirror / f"HIPT/dataset_csv/tcga_{organ}_subset.csv.zip"
    data = mirror / "HIPT/embeddings", "--label-table", labels
    sites, options = "A2,AO,AR,B6,BH,D8,E2,E9", ["--classes=IDC,ILC"]
    if organ == "kidney":
        sites, options = "B0,BP", ["--classes=CCRCC", "--merge-by=case_id"]
        options += ["--time=survival_months", "--censored=censorship"]
    options += ["--label=oncotree_code", "--keep=matched", f"--where=site={sites}"]
    succeed("fit", *data, *options, *QUICK, "--out=m.skops")
    succeed("evaluate", "m.skops", *data, f"--where=site!={sites}", "--out=v")
    found, known = table("v/predictions.csv"), table(labels).drop_duplicates("case_id")
    found = found.assign(case_id=found["bag"].str[:12]).merge(known)
    if organ == "kidney":
        expected = concordance(found["survival_months"], -found["score"], 1 - found["censorship"])
    else:
        expected = metrics.roc_auc_score(found["oncotree_code"] == "ILC", found["score"])
    assert table("v/tables/summary.csv")["value"][0] == pytest.approx(expected)
    assert len(found) == {"brca": 339, "kidney": 248}[organ]


def sample(task, count, seed):
    return simulated(task, count, np.random.default_rng(seed), grouped=False)


def test_three_classes_through_a_pipeline_of_which_the_test_set_lacks_one():
    (bags, y), (new, truth) = sample("regression", 60, 0), sample("regression", 60, 1)
    y, truth = (np.array([*"cab"])[np.digitize(own, [-0.5, 0.5])] for own in (y, truth))
    model = make_pipeline(BagScaler(), MeanPooling()).fit(bags, y)
    found = evaluate({"mine": model}, new, truth, by=pd.Series(truth == "a", name="is a"))
    scores = model.decision_function(new)
    assert found.summary["value"][0] == pytest.approx(
        metrics.roc_auc_score(pd.get_dummies(truth), scores)
    )
    assert found.predictions["predicted"].tolist() == model.predict(new).tolist()
    assert found.subgroups.query("metric == 'auc'")["value"].isna().all() and "“is a”" in found.text
    with pytest.warns(UserWarning, match="AUC is not defined"):
        found = evaluate(model, new[truth != "a"], truth[truth != "a"])
    assert found.summary["metric"][0] == "accuracy" and found.subgroups is found.report is None


def test_halving_the_test_bags_is_owned_up_to():
    model, new = MeanPoolingSurvival().fit(*sample("survival", 40, 0)), sample("survival", 40, 1)
    text = evaluate(model, *new).text
    assert "no threshold was chosen on them" in text and "none could be checked" in text
    del model.baseline_hazard_, model.risk_cutoff_  # As in a file of an earlier release.
    assert "halved at their median" in evaluate(model, *new).text


def test_labels_that_count_as_the_rest_are_listed():
    (bags, y), (new, truth) = sample("classification", 40, 0), sample("classification", 40, 1)
    model = MeanPooling(pos_label="ILC").fit(bags, np.where(y, "ILC", "not ILC"))
    labels = np.where(truth, ["ILC", "lobular"] * 20, "IDC")
    with pytest.warns(UserWarning, match="count as 'not ILC': 'IDC', 'lobular'"):
        evaluate(model, new, labels)


def test_python_refuses_what_the_command_does():
    (bags, y), (new, truth) = sample("regression", 30, 0), sample("regression", 30, 1)
    classifier, regressor = MeanPooling().fit(bags, y > 0), MeanPoolingRegressor().fit(bags, y)
    survival = MeanPoolingSurvival().fit(bags, outcomes(y > -1, np.exp(y)))
    for words, arguments in {
        "no labels": (classifier, new, None),
        "not fitted": (MeanPooling(), new, truth > 0),
        "No bag is left": (classifier, bags, y > 0),
        "look like classes": (regressor, new, 1 * (truth > 0)),
        "are events and times": (regressor, new, outcomes(truth > 0, np.exp(truth))),
        "not events and times": (survival, new, truth),
        "C-index is not defined": (survival, new, outcomes(truth > 9, np.exp(truth))),
        "each of 30 bags": (classifier, new, truth > 0, "ab" * np.ones(3, object)),
        "no covariate 'site'": (classifier, new, truth > 0, "site"),
    }.items():
        with pytest.raises(ValueError, match=words):
            evaluate(*arguments)
    assert len(evaluate(regressor, new, 1 * (truth > 0), task="regression").predictions) == 30


def test_a_model_that_does_worse_than_guessing_is_called_so():
    (bags, y), (new, truth) = sample("classification", 60, 0), sample("classification", 90, 1)
    text = evaluate(MeanPooling().fit(bags, y > 0), new, 1 - truth).text
    assert "worse than guessing" in text and "may be chance" not in text


def test_numbered_patients_are_the_same_until_they_are_called_new():
    (bags, y), (new, truth) = sample("classification", 40, 0), sample("classification", 60, 1)
    model, groups = MeanPooling().fit(bags, y, groups=np.arange(40) // 2), np.arange(60) // 2
    with pytest.warns(UserWarning, match="Left out 40 bags .* give new_patients=True"):
        assert len(evaluate(model, new, truth, groups=groups).predictions) == 20
    found = evaluate(model, new, truth, groups=groups, new_patients=True)
    assert "60 bags in 30 groups" in found.text and "ids were not checked" in found.text


def test_python_asks_if_only_one_side_names_patients():
    (bags, y), (new, truth) = sample("classification", 40, 0), sample("classification", 60, 1)
    plain, grouped = (MeanPooling().fit(bags, y, groups=g) for g in (None, np.arange(40) // 2))
    with pytest.raises(ValueError, match=r"name no patients.* groups= or.* new_patients=True"):
        evaluate(grouped, new, truth)
    with pytest.warns(UserWarning, match="groups=False, the test bags were not checked"):
        evaluate(grouped, new, truth, groups=False)
    with pytest.raises(ValueError, match=r"does not know the ids.* new_patients=True"):
        evaluate(plain, new, truth, groups=np.arange(60) // 2)
    for model, groups in (grouped, None), (plain, np.arange(60) // 2):
        assert "declared new" in evaluate(model, new, truth, groups=groups, new_patients=True).text


def test_the_command_asks_for_the_patients_unless_the_model_knows_their_column():
    for name, patients, slides in ("a.csv", range(30), [0]), ("b.csv", range(25, 50), [1]):
        data = table(cohort(name, patients, slides))
        data.rename(columns={"donor": "kin"}).to_csv(name, index=False)
    data.rename(columns={"donor": "other"}).to_csv("c.csv", index=False)
    succeed("fit", "a.csv", "--group=kin", *QUICK, "--out", "m.skops")
    succeed("fit", "a.csv", "--group=kin", *QUICK, "--forget-patients", "--out", "none.skops")
    line = refusal("evaluate", "m.skops", "c.csv", "--out", "v")
    assert "--group or" in line and line.endswith("--new-patients")
    assert "does not know the ids" in refusal("evaluate", "none.skops", "c.csv", "--out", "v")
    assert not Path("v").exists()
    for data in ["b.csv"], ["c.csv", "--group=other", "--overwrite"]:
        assert "Left out 5 bags of pat" in succeed("evaluate", "m.skops", *data, "--out=v").err


def test_a_file_holds_salted_digests_of_patients_unless_it_is_to_forget_them():
    fit = "fit", cohort("a.csv", range(1000, 1020), [0]), *QUICK
    assert "digests of 20 ids of patients" in succeed(*fit, "--out", "a.skops").out
    assert "digests" not in succeed(*fit, "--forget-patients", "--out", "none.skops").out
    succeed(*fit, "--out", "b.skops")
    a, b = (load_model(f"{name}.skops") for name in "ab")
    assert not set(a._patients.digests) & set(b._patients.digests)
    salt, cost = a._patients.salt.encode(), a._patients.cost
    digest = hashlib.scrypt(b"d1007", salt=salt, n=cost, r=8, p=1, dklen=8)
    assert int.from_bytes(digest) in a._patients.digests.tolist() and cost == 512
    with zipfile.ZipFile("a.skops") as archive:
        assert not any(b"d1007" in archive.read(name) for name in archive.namelist())
    assert save_model(a, "again.skops").n_patients == 20
    assert save_model(a, "again.skops", forget_patients=True).n_patients == 0
    assert load_model("again.skops")._patients is load_model("none.skops")._patients is None
    line = refusal("evaluate", "none.skops", cohort("b.csv", range(1015, 1030), [1]), "--out", "v")
    assert "does not know the ids of its training patients" in line and "--new-patients" in line
    # Data that has every training bag names the training patients by itself.
    said = succeed("evaluate", "none.skops", cohort("c.csv", range(1000, 1030)), "--out", "v")
    assert "20 bags that trained the model and 20 bags of patients" in said.err


@pytest.mark.parametrize("n_features", [2, 300])
def test_only_shifted_bags_are_called_far(n_features):
    rng, y = np.random.default_rng(0), np.arange(30) % 2
    model = MeanPooling().fit(Bags(rng.normal(size=(30, 16, n_features))), y)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for _ in range(5):
            evaluate(model, rng.normal(size=(30, 16, n_features)), y)
    with pytest.warns(UserWarning, match="lie far from the training bags: 30 of 30"):
        evaluate(model, 1.5 + rng.normal(size=(30, 16, n_features)), y)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_intervals_of_grouped_bags_hold_the_truth():
    """`benchmarks/intervals.py` measures this for every task, on more test sets."""
    assert coverage("regression", 50, 120, grouped=True, n_parts=3).mean() >= 0.9
