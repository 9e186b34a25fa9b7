"""The report of one dataset, from the workflow's steps run in this process."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from command_line import succeed
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import brier_score_loss, precision_recall_curve, roc_auc_score, roc_curve

from bagspace.evaluation.fold import FoldRunner
from bagspace.evaluation.inference import over_folds
from bagspace.evaluation.records import Outcome
from bagspace.io import Dataset
from bagspace.reporting.build import compose_report
from bagspace.reporting.context import Context
from bagspace.reporting.markup import to_markdown
from bagspace.reporting.one_dataset.classification import (
    GRID,
    binned,
    precision_heights,
    roc_heights,
)
from bagspace.reporting.one_dataset.opening import result_sentences
from bagspace.reporting.one_dataset.subject import Subject
from bagspace.reporting.one_dataset.survival import survival_curve
from bagspace.reporting.page.build import write_page
from bagspace.reporting.page.section import Remarks
from bagspace.reporting.scores import read_scores
from bagspace.study.config import load_config
from bagspace.study.jobs import Places
from bagspace.study.plan import Plan
from bagspace.study.provenance.summary import read_provenance, write_provenance
from bagspace.study.reports import examinations, report_context
from bagspace.study.steps.bag_map import write_map
from bagspace.study.steps.bags import build_bags
from bagspace.study.steps.collect import collect_scores
from bagspace.study.steps.evidence import read_evidence
from bagspace.study.steps.examine import best_method
from bagspace.study.steps.folds import folds_of, write_outcomes
from bagspace.study.steps.prepare import split_bags
from bagspace.tasks.target import OneClass
from bagspace.utils import style

pytestmark = pytest.mark.filterwarnings("ignore::bagspace.io.ReadWarning")
ODD = r"=$\nosuch$ <b>"


class Study:
    """Runs a comparison of `d.csv` in a folder. The methods in `failing` fail a fold."""

    def __init__(self, folder, entry=(), methods=("mind", "mean_pool"), failing=(), **settings):
        entry = {"name": "d", "path": str(folder / "d.csv"), "scaling": "none", **dict(entry)}
        config = {"name": "s", "folds": 5, "repeats": 1, "datasets": [entry], **settings}
        self.plan = plan = Plan(
            load_config([], config | {"methods": [{"name": m} for m in methods]})
        )
        self.folder, self.failing = folder, failing
        self.bags, *_ = files = [str(folder / n) for n in ("b.npz", "s", "c")]
        build_bags(plan.source("d"), Places("cache"), *files)
        split_bags(plan.split_job("d"), self.bags, folder / "splits.csv")
        write_map(self.bags, folder / "map")
        fitted = {"comparison": [], "permutations": []}
        for key, job in plan.jobs.items():
            fitted[job.experiment].append(self._run(job, "-".join(key)))
        collect_scores(fitted["comparison"], folder / "scores.csv", folder / "predictions")
        self.scores, task = read_scores(folder / "scores.csv"), Dataset.load(self.bags).task
        best = best_method(folder / "scores.csv", methods, task, plan.config["metric"])
        self.evidence = read_evidence(
            dataset=self.bags,
            bag_map=folder / "map",
            compared=fitted["comparison"],
            permuted=fitted["permutations"],
            examined=[
                self._run(jobs[best], i) for i, jobs in enumerate(examinations(plan)) if best
            ],
        )
        self.context = report_context(plan, "summary")
        self.report = compose_report("summary", self.context, evidence=self.evidence)
        self.text = " ".join([*self.report.section.opening, *self.report.section.verdict])

    def _run(self, job, name):
        runner = FoldRunner(self.bags, str(self.folder / "store"), None, None)
        folds = folds_of(job, self.folder / "splits.csv", self.bags)
        fails = job.cells[0].method in self.failing
        results = [
            (fold, Outcome(status="error") if fails and not fold.fold else runner.run(fold), {})
            for fold in folds
        ]
        write_outcomes(path := self.folder / f"{name}.json", job, Dataset.load(self.bags), results)
        return path

    def data(self, stem):
        return self.report.data[stem][0]

    def drawn(self):
        """The text in each figure."""
        with style.style():
            figures = {name: draw() for name, draw in self.report.figures.items()}
        texts = {k: f.findobj(lambda a: hasattr(a, "get_text")) for k, f in figures.items()}
        return {name: " ".join(a.get_text() for a in found) for name, found in texts.items()}

    def shown(self):
        return [anchor.partition("-")[2] for anchor in self.report.section.order]


def cohort(path, first=0, n_patients=30, n_classes=2):
    """Two samples of 20 cells a patient. A blast raises `marker`, and a site shifts `drift`."""
    rng, rows = np.random.default_rng(first), []
    for patient in range(first, first + n_patients):
        kind, site = patient % n_classes, "AB"[patient // n_classes % 2]
        for sample in range(2):
            cells = pd.DataFrame(rng.normal(size=(20, 3)), columns=["marker", "drift", "noise"])
            cells["drift"] += 6 * (site == "B")
            cells["cell_type"] = rng.choice(["T", "B"], 20)
            if kind or patient == 4:  # Patient 4 has the wrong label.
                cells.loc[:3, "marker"] += 8 if kind < 2 else -8
                cells.loc[:3, "cell_type"] = "blast"
            label = ["well", ODD, "other"][kind]
            rows.append(
                cells.assign(
                    bag=f"s{patient}_{sample}", patient=f"p{patient}", site=site, label=label
                )
            )
    pd.concat(rows).to_csv(path, index=False)
    return str(path)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    cohort((folder := tmp_path_factory.mktemp("cohort")) / "d.csv")
    settings = {"repeats": 2, "experiments": {"summary": {"permutations": 19}}}
    return Study(folder, {"group": "patient", "positive": ODD}, ("mind", "minimax"), **settings)


def example(folder, task):
    succeed("example", folder, "--task", task)
    (folder / "bags.csv").rename(folder / "d.csv")
    return folder


def marks_in_both_tables(study):
    """Each method's bold mark and p-value against the best, in Table 5 and in the summary."""
    context = report_context(study.plan, "comparison")
    table = compose_report("comparison", context, scores=study.scores)
    cells = table.data["tables/table5_extended"][0].set_index("method")
    shown = table.tables["table5_extended"]
    bold = {title: entry.bold for title, entry in zip(shown.columns, shown.rows[0][1], strict=True)}
    summary = study.data("tables/summary")
    summary = summary[summary["metric"] == summary["metric"][0]].set_index("method")
    expected = {names[0]: row[0].bold for names, row in study.report.tables["summary"].rows}
    return (
        (bold, cells["p_corrected"].dropna().to_dict()),
        (expected, summary["p_best"].dropna().to_dict()),
    )


@pytest.mark.parametrize("splits", ["grouped", "ungrouped", "overlapping"])
def test_a_tables_bold_marks_agree_with_the_summary(tmp_path, splits):
    cells = pd.read_csv(cohort(tmp_path / "d.csv"))
    cells.assign(age=cells["bag"].str.len()).to_csv(tmp_path / "d.csv", index=False)
    entry = {"group": False if splits == "ungrouped" else "patient"}
    if splits == "overlapping":  # Patients 0 to 9, 4 to 13, and so on are tested.
        bags, entry["splits"] = cells.drop_duplicates("bag"), str(tmp_path / "given")
        (tmp_path / "given").mkdir()
        for k in range(5):
            is_tested = bags["patient"].str[1:].astype(int).between(4 * k, 4 * k + 9)
            sides = {"train": bags["bag"][~is_tested], "test": bags["bag"][is_tested]}
            table = pd.DataFrame({side: pd.Series([*ids]) for side, ids in sides.items()})
            table.to_csv(tmp_path / f"given/splits_{k}.csv", index=False)
    methods, asked = ("mind", "mean_pool", "covariates"), {"summary": {"refit": False}}
    study = Study(tmp_path, entry | {"covariates": ["age"]}, methods, experiments=asked)
    (bold, p_values), (expected_bold, expected_p_values) = marks_in_both_tables(study)
    assert bold == expected_bold and set(bold.values()) == {True, False}
    assert p_values == pytest.approx(expected_p_values) and len(p_values) == 2
    groups = {"grouped": 30, "ungrouped": 0, "overlapping": 26}[splits]
    assert set(study.scores["repeat_groups"].fillna(0)) == {groups}


def test_the_opening_says_what_a_methods_section_must(study):
    for words in (
        "(d.csv) are 60 bags in 30 groups, with 1,200 instances",
        f"30 of the positive class, “{ODD}”",
        "3 features (marker, drift, noise)",
        "5-fold cross-validation, repeated 2 times",
        "no group (“patient”) was on both sides",
        "better than chance (p = 0.050, by 19 permutations",
    ):
        assert words in study.text


def test_the_summary_has_the_scores_means(study):
    summary = study.data("tables/summary")
    assert list(summary)[:6] == ["method", "metric", "value", "ci_low", "ci_high", "p_value"]
    for row in summary.itertuples():
        assert row.value == pytest.approx(
            study.scores.query("method == @row.method")[row.metric].mean()
        )
        assert 0 < row.ci_low < row.value <= row.ci_high <= 1
    assert set(summary["p_value"]) == {1 / 20}
    best, other = summary[summary["metric"] == "auc"].itertuples()
    assert other.diff_best == pytest.approx(other.value - best.value) and np.isnan(best.diff_best)


def test_permuted_targets_score_at_chance(study):
    aucs = [fold.metrics["auc"] for fold in study.evidence.permuted["mind"].folds]
    assert len(aucs) == 95 and 0.4 < np.mean(aucs) < 0.6


def test_the_curves_areas_are_the_scores(study):
    means = study.scores.groupby("method")[["auc", "average_precision"]].mean()
    roc = study.data("figures/roc").groupby("method")["true_positive_rate"].mean()
    precision = study.data("figures/precision_recall").groupby("method")["precision"].mean()
    np.testing.assert_allclose(np.c_[roc, precision], means, atol=0.002)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), max_size=12))
def test_the_curves_are_scikit_learns(pairs):
    has, scores = map(np.array, zip((True, 2), (False, 3), *pairs, strict=True))
    one, (false, true, _) = OneClass(has, scores, None), roc_curve(has, scores)
    np.testing.assert_allclose(roc_heights(one), np.interp(GRID, false, true))
    precision, recall, _ = precision_recall_curve(has, scores)
    np.testing.assert_allclose(
        precision_heights(one), precision[::-1][recall[::-1].searchsorted(GRID)]
    )


def test_the_confusion_matrix_counts_one_repeats_predictions(study):
    counts = study.data("figures/confusion")
    file = study.folder / f"predictions/d/{counts['method'][0]}.csv"
    first = pd.read_csv(file).query("repeat == 0")
    assert counts["bags"].sum() == 60
    assert counts.query("label != predicted")["bags"].sum() == sum(
        first["label"] != first["predicted"]
    )


def test_a_mislabelled_patient_heads_the_errors(study):
    assert set(study.data("tables/errors")["bag"][:2]) == {"s4_0", "s4_1"}
    assert study.data("tables/groups").iloc[0].tolist() == ["p4", 2, 1, 1]
    assert set(study.data("tables/metrics")["per"]) == {"bag", "group"}


def test_the_map_shows_the_batch(study):
    points = study.data("figures/bag_map")
    assert list(points) == ["bag", "x", "y", "label", "group", "site"]
    assert (points["x"] > 0).groupby(points["site"]).mean().sort_values().tolist() == [0, 1]
    assert "By site\n100% alike, 49% by chance" in study.drawn()["bag_map"]


def test_the_planted_cells_drove_the_scores_in_every_fold(study):
    first = study.data("tables/drivers").groupby("kind").first()
    assert first["name"].to_dict() == {"annotation": "cell_type = blast", "feature": "marker"}
    assert first["leading"].tolist() == [5, 5] and first.loc["annotation", "value"] > 75


def test_the_probabilities_are_the_refitted_models(study):
    folds = [fold.predictions for fold in study.evidence.examined.probabilities.folds]
    truth, said = (np.concatenate([part[i] for part in folds]) for i in (0, 1))
    assert study.data("figures/calibration")["predictions"].sum() == 60
    (caption,) = (o.caption for o in study.report.section.figures if o.name == "calibration")
    assert f"Brier score is {brier_score_loss(truth, said):.3f}" in caption


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
def test_the_page_leads_with_the_report_and_obeys_a_style(study):
    folder, plan = study.folder, study.plan
    study.report.write(folder, {"font.family": "monospace", "savefig.dpi": 50, "text.usetex": True})
    written = {path.relative_to(folder).as_posix() for path in folder.glob("[tf]*s/*")}
    assert written == set(plan.outputs("summary"))
    assert (
        "monospace" in (svg := (folder / "figures/roc.svg").read_text()) and "nosuch$ &lt;b" in svg
    )

    write_provenance(plan.saved_config, [plan.source("d")], [], folder / "provenance.json")
    contexts = {name: report_context(plan, name) for name in ("comparison", "summary")}
    old = compose_report("comparison", contexts["comparison"], scores=study.scores).section
    sections, remarks = {"comparison": old, "summary": study.report.section}, Remarks(["Mind!"], [])
    write_page(folder, sections, contexts, study.scores, read_provenance(folder), {"d": remarks})
    page = re.sub(r"base64,[^\"]*", "", (folder / "report.html").read_text(encoding="utf-8"))
    assert re.findall("<h2>(.*?)<", page)[:3] == ["Summary", "Warnings", "Results"]
    assert re.findall(r'id="(?:table|figure)-(\w+)', page) == study.shown()
    assert not re.search("table5|[Tt]he paper|MInD paper|nosuch. <b>", page)
    assert 'width="875"' in page  # The map is as wide as at any other resolution.


def test_a_fixed_test_set_is_described_as_one(tmp_path):
    cohort(tmp_path / "d.csv")
    entry = {"test": cohort(tmp_path / "later.csv", 100, 10), "group": "patient", "positive": ODD}
    study = Study(tmp_path, entry, ["mean_pool"])
    assert "The training set (d.csv) has 60 bags in 30 groups" in study.text
    assert "The test set (later.csv) has 20 bags in 10 groups" in study.text
    assert "bootstrap samples of the test groups" in study.text and "cross-val" not in study.text
    assert study.evidence.estimates["mean_pool"]["auc"].df == 9
    assert len(study.data("tables/errors")) == 20 and len(study.evidence.far[""].bags) == 20
    assert study.data("tables/decisions")["bags"][:2].tolist() == [10, 10]
    assert study.data("tables/drivers")["name"][0] == "cell_type = blast"
    assert study.data("figures/bag_map")["set"].value_counts().to_dict() == {
        "train": 60,
        "test": 20,
    }


def test_subgroups_pool_each_repeats_held_out_predictions(tmp_path):
    table = pd.read_csv(cohort(tmp_path / "d.csv")).drop(columns="marker")
    table.to_csv(tmp_path / "d.csv", index=False)
    asked = {"repeats": 2, "experiments": {"summary": {"refit": False}}}
    study = Study(tmp_path, {"by": "site", "positive": ODD}, ["mean_pool"], **asked)
    found = study.data("tables/subgroups").query("metric == 'auc'").set_index("subgroup")
    scored = pd.read_csv(tmp_path / "predictions/d/mean_pool.csv")
    scored = scored.merge(table[["bag", "site"]].drop_duplicates())
    for site, own in scored.groupby("site"):
        each = [roc_auc_score(r["label"] != "well", r["score"]) for _, r in own.groupby("repeat")]
        assert found.loc[site, ["bags", "value"]].tolist() == pytest.approx(
            [len(own) / 2, np.mean(each)]
        )
    assert (
        "All, mean of the folds (60)" in study.drawn()["subgroups"] and "pooled" not in study.text
    )
    assert "tables/subgroups.csv" in study.plan.outputs("summary")
    assert "share their “site”: 100% do, against 49%" in study.report.section.cautions[0]


def test_splits_by_site_name_each_site_and_call_a_pooled_score_so(tmp_path):
    table = pd.read_csv(cohort(tmp_path / "d.csv"))
    table.loc[table["patient"].isin(["p0", "p2"]), "site"] = "only well"
    table.to_csv(tmp_path / "d.csv", index=False)
    entry = {"splits": "site", "folds": 3, "positive": ODD}
    study = Study(tmp_path, entry, experiments={"summary": {"refit": False}})
    found = (
        study.data("tables/subgroups").query("method == 'mind'").set_index(["subgroup", "metric"])
    )
    assert (
        np.isnan(found.loc[("only well", "auc"), "value"])
        and found.loc[("A", "auc"), "value"] > 0.5
    )
    assert found.loc[("only well", "specificity"), "bags"] == 4
    assert "the highest pooled AUC" in study.text and "each of 3 values of “site”" in study.text
    assert (
        study.data("tables/summary")["pooled"].all() and "All, pooled" in study.drawn()["subgroups"]
    )
    rows = study.scores.query("method == 'mind'").set_index("held_out")
    assert rows["pooled"].all() and sorted(rows.index) == ["A", "B", "only well"]
    own = found["value"].xs("auc", level="metric")
    np.testing.assert_allclose(rows["fold_score"][own.index], own)
    assert "100.0 to +100" not in to_markdown(study.report.tables["summary"]) + study.text


def test_an_interval_above_chance_is_reconciled_with_a_test_that_is_not_significant(study):
    subject = Subject(replace(study.evidence, permuted={}), Context(**study.context))
    draws = np.array([[0.6, 0.7, 0.8, 0.9, 0.7]])
    for own in subject.evidence.estimates.values():
        own["auc"] = over_folds(0.7, draws, 0.1, 60)
    score, test = [*result_sentences(subject, [])][:2]
    low, wider = (float(re.search(r"(\d+\.\d) to", text)[1]) for text in (score, test))
    assert wider < 50 < low and "picking the best of 2 methods" in test and "may be chance" in test


def test_no_figure_holds_small_print(study):
    with style.style():
        assert not any(draw().get_supxlabel() for draw in study.report.figures.values())


def test_three_classes_have_a_curve_each_and_a_failure_no_place(tmp_path):
    cohort(tmp_path / "d.csv", n_classes=3)
    study = Study(tmp_path, {"ignore": ["patient"]}, failing=["mind"], metric="accuracy")
    assert study.data("figures/roc")["class"].nunique() == len(study.data("tables/classes")) == 3
    assert study.data("tables/drivers")["towards"].nunique() == 3
    assert "The AUC is better than chance" in study.text
    assert study.text.endswith("There is no complete result for MInD.")
    assert study.report.tables["summary"].rows[-1][1][0].text == "1 of 5 folds failed"
    assert "Mean pooling" in study.drawn()["confusion"]


def test_noise_is_called_so(tmp_path):
    table = pd.read_csv(cohort(tmp_path / "d.csv"))
    table[["bag", "label", "noise"]].to_csv(tmp_path / "d.csv", index=False)
    study = Study(tmp_path, repeats=3)
    assert "so it may be chance" in study.text and "is significant" not in study.text
    assert "may be noise" in study.report.section.figures[-1].caption


def test_if_every_method_fails_the_files_say_so(tmp_path):
    cohort(tmp_path / "d.csv")
    study = Study(tmp_path, methods=["mean_pool"], failing=["mean_pool"])
    assert study.shown() == ["summary", "bag_map"] and "nothing to compare" in study.text
    assert {f"{stem}.csv" for stem in study.report.data} <= set(study.plan.outputs("summary"))
    assert len(study.report.data) == sum(f.endswith(".csv") for f in study.plan.outputs("summary"))


def test_regression_whose_task_only_its_labels_tell(tmp_path):
    study = Study(example(tmp_path, "regression"), {"label": "pKi"})
    points = study.data("figures/predicted")
    best = study.data("tables/summary").iloc[0]
    unexplained = np.mean((points["observed"] - points["predicted"]) ** 2) / np.var(
        points["observed"]
    )
    assert (best["metric"], best["value"]) == ("r2", pytest.approx(1 - unexplained))
    assert best["ci_low"] < best["value"] < best["ci_high"]
    assert "predicted" in study.shown() and "roc" not in study.shown()
    # R² has no score per fold, so only the summary can test it, and the table names no winner.
    assert not any(marks_in_both_tables(study)[0][0].values())
    assert "no such result" in study.drawn()["roc"]  # The plan has promised the file.


def test_survival(tmp_path):
    entry = {"time": "months", "event": "relapse", "covariates": ["age", "stage"]}
    study = Study(example(tmp_path, "survival"), entry, ["mean_pool", "covariates"])
    curves = study.data("figures/kaplan_meier").groupby("risk")
    assert curves["at_risk"].first().tolist() == [30, 30]
    assert curves["survival"].last()["high"] < curves["survival"].last()["low"]
    assert "diff_covariates" in study.data("tables/summary")
    assert {"age", "stage"} < set(study.data("tables/drivers")["name"])
    assert "Number at risk" in study.drawn()["kaplan_meier"] and "roc" not in study.report.figures


def test_several_labels_without_a_second_fit(tmp_path):
    entry, asked = {"label": ["wren", "thrush", "warbler"]}, {"summary": {"refit": False}}
    study = Study(example(tmp_path, "multilabel"), entry, ["mean_pool"], experiments=asked)
    classes = study.data("tables/classes")
    assert classes["class"].tolist() == ["thrush", "warbler", "wren"]
    assert classes["auc"].mean() == pytest.approx(study.scores["auc"].mean())
    assert "no method was fitted again" in study.drawn()["calibration"]
    assert len(study.report.section.absences) == 2


def test_a_kaplan_meier_curve_worked_by_hand():
    curve = survival_curve(
        pd.DataFrame({"time": [1.0, 2, 2, 3], "event": [True, False, True, False]})
    )
    assert curve["survival"].tolist() == pytest.approx([1, 3 / 4, 1 / 2, 1 / 2])
    assert curve["at_risk"].tolist() == [4, 4, 3, 1]
    assert set(survival_curve(pd.DataFrame({"time": [1.0], "event": [False]}))["survival"]) == {1}


def test_thin_bins_of_probability_are_joined():
    said = np.repeat([0.05, 0.35, 0.55, 0.95], [20, 10, 10, 3])
    assert binned(said, said > 0.5)["predictions"].tolist() == [20, 23]


def test_only_a_comparison_of_one_dataset_has_the_report():
    def plan(*datasets, **more):
        entries = {"datasets": [{"name": d} for d in datasets], "methods": [{"name": "mind"}]}
        return Plan(load_config([], {"name": "s", **entries, **more}))

    assert "figures/predicted.svg" in plan("thrombin").outputs("summary")
    assert "summary" not in plan("musk1", experiments={"summary": {"enabled": False}}).reports
    two = plan("musk1", "musk2", experiments={"summary": {"permutations": 9}})
    assert two.fitted == ["comparison"] and "of one dataset" in two.notices[0]
