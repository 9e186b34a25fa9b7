import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from synthetic_scores import TABLE5, cell, every_experiment, grid, join

from bagspace.bags import Bags
from bagspace.experiments import declared_experiments
from bagspace.learners.catalog import builtin_methods
from bagspace.reporting.across_datasets.paper import paper_table
from bagspace.reporting.build import build_report, compose_report, renderer_of
from bagspace.reporting.looks import look_of
from bagspace.utils import style
from bagspace.utils.text import read_csv

# As a formula, in a spreadsheet or in Matplotlib, this name fails.
OWN = r"=$\nosuch$"
DATA_REPORTS = sorted(
    {e.report for e in declared_experiments().values()} - {"illustrations", "summary"}
)


@pytest.fixture
def figures(monkeypatch):
    """Keeps the figures by name and saves empty files, as rendering is most of a report's time."""
    kept = {}

    def keep(figure, *paths):
        kept[paths[0].stem] = figure
        for path in paths:
            path.touch()

    monkeypatch.setattr(style, "save", keep)
    return kept


@pytest.fixture(scope="module")
def results():
    return {
        "scores": every_experiment([OWN], ["mind", "miles", OWN]),
        "datasets": paper_table("table1_datasets")[:1].assign(dataset=OWN),
        "properties": paper_table("table4_properties")[:3].assign(dataset=OWN),
        "bags": {OWN: (Bags(np.arange(12).reshape(2, 2, 3) ** 2), [0, 1])},
    }


def files(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def table(folder, name):
    return pd.read_csv(folder / "tables" / f"{name}.csv")


def text(folder, name):
    return (folder / "tables" / name).read_text(encoding="utf-8")


def test_every_view_has_its_renderer_and_every_file_one_view():
    views = [view for experiment in declared_experiments().values() for view in experiment.views]
    assert all(callable(renderer_of(view)) for view in views)
    # A study against published scores has no report of one dataset.
    usual = [view for view in views if view.only_with != "published_run"]
    against = [view for view in views if not view.never_with and "evidence" not in view.needs]
    for together in (usual, against):
        files = [file for view in together for file in view.files]
        assert len(files) == len(set(files))


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("key", DATA_REPORTS)
def test_a_report_writes_its_outputs_and_keeps_names_as_text(tmp_path, results, key):
    build_report(key, tmp_path, {"skipped": ["web4"], "own": [OWN]}, **results)
    assert files(tmp_path) == set(declared_experiments()[key].outputs)
    for path in tmp_path.glob("tables/*"):
        assert "web4" in path.read_text(encoding="utf-8").lower(), path
    for path in tmp_path.glob("*/*.csv"):
        assert not pd.read_csv(path).astype(str).eq(OWN).any(axis=None)
        is_unlisted = key in ("reproduction", "hipt") or path.stem == "common_datasets"
        assert is_unlisted or OWN in read_csv(path)[1][0]
    for path in tmp_path.glob("figures/*.pdf"):
        assert b"/Type3" not in path.read_bytes()
        assert b"/Subtype /Image" not in path.read_bytes()


@pytest.mark.parametrize("failed", [False, True])
@pytest.mark.parametrize("key", DATA_REPORTS)
def test_with_nothing_to_show_a_report_says_so(tmp_path, results, figures, key, failed):
    scores = results["scores"].assign(status="error") if failed else None
    build_report(key, tmp_path, {"skipped": ["web4"]}, scores=scores)
    assert files(tmp_path) == set(declared_experiments()[key].outputs)
    for figure in figures.values():
        assert not figure.axes
        assert figure.texts[0].get_text().startswith("There ")
    for path in tmp_path.glob("tables/*.md"):
        words = ("no results", "| failed (0/", "| 0 | 0 | 0 | 0 |")
        assert any(word in path.read_text(encoding="utf-8") for word in words), path
        assert set(pd.read_csv(path.with_suffix(".csv"))["skipped"]) == {"web4"}


def test_the_papers_own_table_5_goes_through_the_whole_report(tmp_path, figures):
    cells = (
        cell(["timeout" if np.isnan(auc) else auc / 100], dataset=dataset, method=method)
        for dataset, method, auc, _ in paper_table("table5_comparison").to_numpy()[::-1]
    )
    build_report("comparison", tmp_path, {}, scores=join(*cells))
    ours = table(tmp_path, "table5_comparison")
    pd.testing.assert_frame_equal(ours.iloc[:, :3], paper_table("table5_comparison").iloc[:, :3])
    np.testing.assert_array_equal(ours["auc"], ours["paper_auc"])
    tests = json.loads(text(tmp_path, "friedman.json"))
    ranks = [4.1786, 4.3571, 3.9286, 3.1786, 3.5714, 1.7857]
    assert tests["ranks"] == pytest.approx(dict(zip(TABLE5, ranks, strict=True)), abs=5e-5)
    assert round(tests["critical_difference"], 3) == 2.015
    assert [pair["a"] for pair in tests["pairwise"] if pair["significant"]] == TABLE5[:3]
    assert len(tests["missing_results"]) == 4
    assert [test["method"] for test in tests["wilcoxon_holm"]["tests"]] == TABLE5[:5]
    assert "| Mean rank | 4.18 [4.18] | 4.36 [4.36] |" in text(tmp_path, "table5_comparison.md")
    labels = [label.get_text() for label in figures["critical_difference"].axes[0].texts]
    assert "MInD (1.79)" in labels


def test_cells_show_bold_failures_and_the_paper(tmp_path, figures):
    scores = join(
        cell([0.9, 0.8, 0.9, 0.8]),
        cell([0.8, 0.75, 0.75, 0.75], method="miles"),
        cell([1.0, 1.0, 1.0, "crashed"], method="minimax"),
        cell(["error"] * 4, method="em_dd"),
        cell([0.5] * 4, method="apr"),
    )
    excluded = [{"experiment": "comparison", "method": "mi_svm", "dataset": "musk1"}]
    build_report("comparison", tmp_path, {"excluded": excluded}, scores=scores)
    assert (
        "| Musk1 | failed (0/4) [87.4] | **76.2 ± 1.2** [92.8] | 100.0 ± 0.0 (3/4) [89.1] "
        "| **85.0 ± 2.9**† [93.4] |\n"
    ) in text(tmp_path, "table5_comparison.md")
    assert r"\textbf{85.0\,$\pm$\,2.9}" in text(tmp_path, "table5_comparison.tex")
    assert "mi-SVM on Musk1" in text(tmp_path, "table5_comparison.tex")
    assert "apr" in table(tmp_path, "table5_extended")["method"].tolist()
    tests = json.loads(text(tmp_path, "friedman.json"))
    assert (tests["test"], tests["critical_difference"]) == ("paired", None)
    assert tests["ranks"] == {"em_dd": 3.5, "miles": 2, "minimax": 3.5, "mind": 1}
    t = stats.ttest_rel([0.9, 0.8, 0.9, 0.8], [0.8, 0.75, 0.75, 0.75]).statistic
    assert tests["paired"][0]["p_corrected"] == pytest.approx(2 * stats.t.sf(t / (7 / 3) ** 0.5, 3))
    assert "| **85.0 ± 2.9**† [93.4] | 50.0 ± 0.0 |" in text(tmp_path, "table5_extended.md")


def test_two_methods_from_outside_table_5(tmp_path, figures):
    scores = grid("comparison", dataset=["fox", "tiger", "musk1"], method=["apr", "mine"])
    build_report("comparison", tmp_path, {"reference": "mine"}, scores=scores)
    assert json.loads(text(tmp_path, "friedman.json"))["test"] == "none"
    assert "no results" in text(tmp_path, "table5_comparison.tex")
    tests = json.loads(text(tmp_path, "friedman_extended.json"))
    assert (tests["test"], tests["wilcoxon_holm"]["reference"]) == ("paired", "mine")


@pytest.mark.parametrize(
    ("context", "rank"),
    [({}, 3), ({"missing": "chance"}, 1), ({"missing": "chance", "metric": "accuracy"}, 3)],
)
def test_the_rule_for_missing_results(tmp_path, figures, context, rank):
    scores = join(cell(["error"]), cell([0.4], method="miles"), cell([0.3], method="minimax"))
    build_report("comparison", tmp_path, context, scores=scores)
    assert json.loads(text(tmp_path, "friedman.json"))["ranks"]["mind"] == rank


@pytest.mark.parametrize("context", [{"own": ["musk1"]}, {"metric": "accuracy"}])
def test_the_papers_value_stands_only_beside_its_like(tmp_path, figures, context):
    build_report("comparison", tmp_path, context, scores=cell([0.8, 0.9]))
    ours = table(tmp_path, "table5_comparison")
    assert ours["paper_auc"].isna().all()
    assert ours[context.get("metric", "auc")][0] == (42.5 if "metric" in context else 85)


def test_scores_that_were_not_refitted_are_marked(tmp_path, figures):
    scores = grid("comparison", dataset=["fox", "tiger"], method=["mind", "apr", "mine"])
    build_report("comparison", tmp_path, {"published": ["apr"]}, scores=scores)
    assert table(tmp_path, "table5_extended")["published"].tolist() == [False, True, False] * 2
    assert "scores of APR are published ones" in text(tmp_path, "table5_extended.tex")
    assert "published" not in text(tmp_path, "table5_comparison.tex")
    ranks = pd.read_csv(tmp_path / "figures/critical_difference_extended.csv")
    assert ranks.loc[ranks["published"], "method"].tolist() == ["apr"]


def test_tables_2_and_3_divide_the_measures(tmp_path, figures):
    scores = grid("measures", measure=["mine", "matching", "meanmin"], classifier=["svm"])
    build_report("measures", tmp_path, {}, scores=scores)
    second, third = table(tmp_path, "table2_point_set"), table(tmp_path, "table3_distribution")
    assert second["measure"].tolist() == ["meanmin", "mine"]
    assert (second["paper_auc"][0], third["paper_auc"][0]) == (93.4, 89.8)


def test_one_output_can_be_written_alone_or_be_left_out(tmp_path, figures):
    scores = grid("measures", measure=["meanmin"], classifier=["svm"])
    stem = "tables/table2_point_set"
    compose_report("measures", {}, scores=scores, only=stem).write(tmp_path / "alone")
    alone = {f"{stem}.{suffix}" for suffix in ("csv", "md", "tex")}
    assert files(tmp_path / "alone") == alone and not figures
    compose_report("measures", {}, scores=scores).write(tmp_path / "rest", skip=[stem])
    assert files(tmp_path / "rest") == set(declared_experiments()["measures"].outputs) - alone


def test_table_1_shows_other_classes(tmp_path):
    own = pd.DataFrame([{"dataset": "007", "instances": 12345678, "classes": "a: 3, b: 4"}])
    datasets = pd.concat([own, paper_table("table1_datasets")[2:3].assign(instances=1320)])
    build_report("datasets", tmp_path, {"titles": {"007": "Mine"}}, datasets=datasets)
    page = text(tmp_path, "table1_datasets.md")
    assert "| 1320 [1302] |" in page
    assert "| Mine | – | – | – | 12345678 | – | – | – | a: 3, b: 4 |" in page
    assert read_csv(tmp_path / "tables/table1_datasets.csv")[1][1][:2] == ["007", ""]


def test_verdicts(tmp_path):
    scores = join(
        cell([0.97]),  # The paper has 93.4 ± 1.2.
        cell([0.971], dataset="musk1", method="miles"),  # 92.8 ± 1.2
        cell([0.986], dataset="winter_wren"),  # 99.5 ± 0.1
        cell([0.984], dataset="african"),  # 96.7 ± 0.4
        cell([0.5], dataset="musk2"),
        cell([0.76], dataset="web1"),
        cell([0.6, "error"], dataset="fox"),
        cell([0.6], experiment="measures", dataset="concept25", measure="minmin", classifier="svm"),
    )
    properties = paper_table("table4_properties").query("dataset == 'musk1' & measure == 'minmin'")
    build_report(
        "reproduction",
        tmp_path,
        {"skipped": ["beach"]},
        scores=scores,
        properties=properties.assign(value=properties["value"] + [0.1, 0.11, -0.1]),
        datasets=paper_table("table1_datasets")[:1].assign(positive_bags=46),
    )
    cells = table(tmp_path, "reproduction")
    ours = cells.dropna(subset="value").groupby("table")["verdict"].agg(list)
    assert ours["table1_datasets"] == ["lower"] + ["matches"] * 6
    assert ours["table2_point_set"] == ["not comparable"]
    assert ours["table4_properties"] == ["matches", "higher", "matches"]
    assert ours["table5_comparison"] == [
        *("higher", "matches", "lower", "not comparable", "higher", "matches", "matches")
    ]
    np.testing.assert_allclose(cells["difference"], cells["value"] - cells["paper_value"])
    assert set(cells.query("dataset == 'beach'")["note"]) == {"skipped"}
    assert (cells["table"] == "table5_comparison").sum() == 14 * 6 - 4


def test_a_mislabelled_cell_is_set_against_what_it_holds(tmp_path, figures):
    measures = ["mahalanobis", "emd", "matching", "cauchy_schwarz"]
    scores = join(
        grid("measures", dataset=["musk1", "musk2", "web1"], measure=measures, classifier=["svm"]),
        cell([0.5], dataset="web1", method="minimax"),
        cell([0.9], experiment="fixed_split", dataset="web1_full", method="minimax"),
    )
    for key in ("measures", "fixed_split", "reproduction"):
        build_report(key, tmp_path, {}, scores=scores)
    third = table(tmp_path, "table3_distribution").set_index(["dataset", "measure"])
    assert third["paper_auc"].dropna().to_dict() == {
        ("musk1", "mahalanobis"): paper_table("table3_distribution")["auc"][21],
        ("musk1", "matching"): 89.8,
        ("musk1", "cauchy_schwarz"): paper_table("table3_distribution")["auc"][23],
        ("musk2", "cauchy_schwarz"): 96.0,
        ("web1", "cauchy_schwarz"): 77.7,
    }
    assert "“Mahalanobis” on Musk2 is the Cauchy" in text(tmp_path, "table3_distribution.md")
    assert table(tmp_path, "fixed_split")["paper_auc"].tolist() == [90.4]

    cells = table(tmp_path, "reproduction")
    svm = cells.query("table == 'table3_distribution' and classifier == 'svm'")
    svm = svm.set_index(["dataset", "measure"])
    for dataset, heading, held in [
        ("musk1", "emd", "matching"),
        ("musk2", "mahalanobis", "cauchy_schwarz"),
        ("web1", "emd", "cauchy_schwarz"),
    ]:
        assert svm["compared_with"][dataset, heading] == held
        assert svm["value"][dataset, heading] == third["auc"][dataset, held]
    assert svm["verdict"]["musk2", "cauchy_schwarz"] == "not comparable"
    assert cells.query("dataset == 'web1' and method == 'minimax'")["value"].tolist() == [90]


def test_curves_draw_their_csv(tmp_path, figures):
    scores = grid("curves", n=3, folds=1, method=["miles"], value=[40, 5, 10])
    build_report("curves", tmp_path, {}, scores=scores)
    for name, column in [
        ("figure7_learning_curves", "auc"),
        ("figure8_training_time", "fit_seconds"),
        ("test_time", "predict_seconds"),
    ]:
        means = scores.groupby(scores["value"].astype(int))[column].mean()
        expected = np.column_stack([means.index, means * (100 if column == "auc" else 1)])
        (line,) = figures[name].axes[0].lines
        drawn = pd.read_csv(tmp_path / "figures" / f"{name}.csv")[["bags_per_class", column]]
        np.testing.assert_allclose(line.get_xydata(), expected)
        np.testing.assert_allclose(drawn, expected, rtol=1e-6)
        assert line.get_color() == look_of("miles")["color"]


def test_all_prototypes_are_as_many_as_the_training_bags(tmp_path, figures):
    build_report("prototypes", tmp_path, {}, scores=grid("prototypes", value=["all", 100, 10, 2]))
    assert table(tmp_path, "prototypes")["n_prototypes"].tolist() == [2, 10, 80, 80]


def test_every_method_has_its_own_colour_and_marker():
    looks = [look_of(name) for name in builtin_methods()]
    assert len({look["color"] for look in looks}) == len(looks)
    markers = [method.marker for method in builtin_methods().values() if not method.baseline]
    assert len(set(markers)) == len(markers)
    assert look_of("mine") not in [*looks, look_of("yours")]


@pytest.mark.parametrize(
    ("key", "context", "cause"),
    [
        ("table9", {}, "no report 'table9'"),
        ("datasets", {"skip": []}, "unknown keys: skip"),
        ("datasets", {"metric": "f1"}, "not 'f1'"),
        ("datasets", {"alpha": 5}, "between 0 and 1"),
    ],
)
def test_bad_arguments_are_named(tmp_path, key, context, cause):
    with pytest.raises(ValueError, match=cause):
        build_report(key, tmp_path, context)


def test_a_users_method_is_shown_as_its_entry_says(tmp_path, figures):
    scores = grid("curves", n=2, folds=1, method=["auto"], value=[5, 10])
    own = {"auto": {"title": "Ours", "colour": "#123456"}}
    build_report("curves", tmp_path, {"own_methods": own}, scores=scores)
    assert "| Ours |" in text(tmp_path, "curves.md")
    assert figures["test_time"].axes[0].lines[0].get_color() == "#123456"


def test_a_users_measure_with_the_name_of_ours_is_not_set_against_the_paper(tmp_path, figures):
    scores = grid("measures", measure=["matching"], classifier=["svm"])
    for key in ("measures", "reproduction"):
        build_report(key, tmp_path, {"own_measures": ["matching"]}, scores=scores)
    assert table(tmp_path, "table2_point_set")["measure"].tolist() == ["matching"]
    assert table(tmp_path, "reproduction")["value"].isna().all()
