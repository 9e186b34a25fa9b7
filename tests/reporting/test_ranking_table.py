"""The table and the diagram of a study that ranks new methods against published scores."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from synthetic_families import SCORES, exported_families, folds_of
from synthetic_study import finish, plan_of

from bagspace.datasets.registry import registry
from bagspace.reporting.build import compose_report
from bagspace.reporting.markup import to_latex, to_markdown
from bagspace.study.reports import report_context, why_absent
from bagspace.study.run.messages import show_place

MINE = {"name": "mine", "method": "mind", "title": r"My_net & 50% \input{x}"}


@pytest.fixture(scope="module")
def against(tmp_path_factory):
    exports = exported_families(tmp_path_factory.getbasetemp()) / "results"

    def plan(study="benchmark", **settings):
        folder = str(exports / study / "published")
        return plan_of(published=True, published_folder=folder, methods=[MINE], **settings)

    return plan


def report_of(plan, table, **changes):
    context = report_context(plan, "comparison") | changes
    return compose_report("comparison", context, scores=folds_of(table))


def test_the_study_opens_with_the_table_and_leaves_the_paper_out(
    against, tmp_path, monkeypatch, capsys
):
    plan = against(results=str(tmp_path))
    assert plan.reports == ["comparison"] and "`published: true`" in why_absent(plan, "table5")
    monkeypatch.setattr("bagspace.reporting.report.PICTURE_FORMATS", ["png"])
    plan.superseded = []  # `finish` would draw these too.
    finish(plan, folds_of(SCORES.assign(mine=83)))
    written = {file.relative_to(tmp_path).as_posix() for file in tmp_path.glob("tables/*")}
    assert written == {file for file in plan.outputs("comparison") if file.startswith("tables")}
    assert "tables/table5_comparison.csv" not in written
    page = (tmp_path / "report.html").read_text("utf-8")
    assert re.findall('id="((?:table|figure)-.*?)"', page)[:2] == [
        "table-ranking",
        "figure-ranking",
    ]
    assert "MInD paper" not in page
    show_place(tmp_path, {tmp_path / file for file in written})
    assert "ranking.tex" in capsys.readouterr().out.replace("\n", "")


def test_the_table_marks_the_new_method_and_says_whose_the_other_scores_are(against):
    report = report_of(against(), SCORES.assign(mine=83))
    table = report.tables["ranking"]
    # It is third on Musk, second on Animals and Newsgroups, and fourth on Scene.
    (place,) = table.marked
    labels, entries = table.rows[place]
    assert (labels, entries[0].text) == ([MINE["title"] + " ★"], "2.75")
    ranks = [float(entries[0].text) for _, entries in table.rows]
    assert ranks == sorted(ranks)
    assert re.search(r"run by bagspace \d.*not the authors' figures.*2-fold", table.caption)
    assert "AutoMIL was shaped by Musk1, Musk2, Fox," in " ".join(table.notes)
    texts = report.figures["ranking"]().axes[0].texts
    assert ["★" in text.get_text() for text in texts if text.get_fontweight() == "bold"] == [True]


def test_a_new_method_is_ranked_on_the_datasets_that_it_ran_on(against):
    table = SCORES.assign(mine=83).drop(["scene", "tcga_kirp_survival"])
    report = report_of(against(), pd.concat([table, SCORES.iloc[-2:]]))
    assert report.data["tables/ranking"][0].equals(
        report_of(against(), table).data["tables/ranking"][0]
    )
    assert "did not run on Scene" in to_markdown(report.tables["ranking"])


def test_a_method_for_survival_alone_is_ranked_by_its_own_metric(against):
    report = report_of(against(), SCORES.assign(mine=pd.Series({"tcga_kirp_survival": 90})))
    assert report.tables["ranking"].marked == [0]
    assert report.data["figures/ranking"][0]["method"].iloc[0] == "mine"


def test_one_family_is_shown_by_dataset_and_is_not_tested(against):
    plan = against("pathology")
    scores = {"mine": [90, 70, 60, 60, 60], "auto": [80, 99, 70, 70, 50], "mind": [70] + [80] * 4}
    report = report_of(plan, pd.DataFrame(scores, index=list(plan.datasets)))
    text = to_markdown(report.tables["ranking"])
    assert "| Mean rank | TCGA breast | TCGA kidney | Mean rank, C-index |" in text
    assert "| AutoMIL | **1.50** | 80.0 | **99.0** | 2.33 |" in text
    assert report.documents["friedman_extended"]["test"] != "friedman"
    assert report.figures["ranking"]().axes


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_a_table_of_the_benchmarks_size_fits_one_page(against, tmp_path):
    real = (info for info in registry().values() if info.task == "classification")
    families = {info.family: info.name for info in real}
    methods = ["mine", "auto", *(f"Method number {i}" for i in range(23))]
    values = np.random.default_rng(0).uniform(50, 95, (len(families), len(methods)))
    table = pd.DataFrame(values, list(families.values()), methods)
    scores = folds_of(table.iloc[:1, :1])
    rows = table.stack().rename_axis(["dataset", "method"]).div(100).rename("auc").reset_index()
    scores = rows.merge(scores.drop(columns=[*rows]), how="cross")
    changes = {"families": {d: f for f, d in families.items()}, "published": methods[1:]}
    context = report_context(against(), "comparison") | changes | {"reference": "none"}
    report = compose_report("comparison", context, scores=scores, only="tables/ranking")
    (tmp_path / "ranking.tex").write_text(to_latex(report.tables["ranking"], "r"), encoding="utf-8")
    for name in ("onecolumn", "twocolumn"):
        (tmp_path / f"{name}.tex").write_text(
            rf"\documentclass[{name}]{{article}}\usepackage{{booktabs,graphicx}}"
            r"\begin{document}\input{ranking}\typeout{The paper goes on}\end{document}"
        )
    for name in ("ranking", "onecolumn", "twocolumn"):
        command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=batchmode", name]
        subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
        log = (tmp_path / f"{name}.log").read_text(errors="replace")
        assert "(1 page" in log and "Overfull" not in log and "too large" not in log, log[-1500:]
        assert ("The paper goes on" in log) == (name != "ranking")
