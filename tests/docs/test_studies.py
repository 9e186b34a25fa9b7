"""Publishing the benchmark and the pathology study, and the docs' blocks on them."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from synthetic_families import SCORES, exported_families, folds_of

from bagspace.study.published.manifest import MANIFEST, STUDIES
from tools import publish, refresh_docs
from tools.doc_blocks import block
from tools.published_study import Published

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    return exported_families(tmp_path_factory.getbasetemp()) / "results"


@pytest.fixture(scope="module")
def benchmark(exports):
    return Published(exports / "benchmark/published")


@pytest.mark.parametrize("study", STUDIES)
def test_a_published_study_is_small(study):
    assert publish.size_of(ROOT / STUDIES[study]) < publish.MOST_BYTES


def test_publishing_replaces_the_whole_folder_or_nothing(exports, tmp_path, monkeypatch):
    export = Path(shutil.copytree(exports / "pathology", tmp_path / "results/pathology"))
    (export / "published/.snakemake_timestamp").touch()
    old = tmp_path / "data/pathology/old.csv"
    old.parent.mkdir(parents=True)
    old.touch()
    with pytest.raises(ValueError, match="holds no published study"):
        publish.publish("benchmark", tmp_path)
    with pytest.raises(ValueError, match="of the study 'benchmark', not of 'pathology'"):
        publish.publish("pathology", tmp_path, exports / "benchmark/published")
    with monkeypatch.context() as patch, pytest.raises(ValueError, match="stay under 100"):
        patch.setattr(publish, "MOST_BYTES", 100)
        publish.publish("pathology", tmp_path)
    assert old.exists()

    assert publish.publish("pathology", tmp_path) == old.parent
    names = {path.name for path in (tmp_path / "data").rglob("*")}
    assert names == {"pathology", MANIFEST, "provenance.json", "scores.csv.gz"}


def said(name, study):
    return " ".join(block(name, study).split())


def test_the_blocks_hold_what_the_scores_give(benchmark, exports):
    line, leaders = said("ranking_line", benchmark), said("leaders", benchmark)
    assert "We ranked 5 methods on 5 datasets that were held out" in line
    assert line.endswith(
        "AutoMIL has the best mean rank (1.75), followed by MInD (2.25) and Attention MIL (3.00)."
    )
    assert "on 5 datasets in 4 families" in leaders and "best score on 2 of the 4" in leaders
    assert leaders.endswith("“Mean pooling” beats it on Musk.")
    assert "| AutoMIL | 81.5 | 1.75 | 1.38 |" in block("ranks", benchmark)
    margins = block("margins", benchmark)
    assert "| Musk (1) | 71.0 | 80.0 | MInD, 90.0 |" in margins
    assert "| Animals (2) | 85.0 | 71.0 | MInD, 84.0 |" in margins
    assert "| TCGA (1), C-index | 70.0 | 77.0 | Mean pooling, 77.0 |" in margins
    assert "| AutoMIL | 77.0 | 74.0 | 80.0 |" in block("instance_means", benchmark)
    assert "none of 5 methods" in said("newsgroups", benchmark)
    pathology = Published(exports / "pathology/published")
    line = said("hipt_line", pathology)
    assert "90.0 on breast and 97.0 on kidney" in line and "reports 87.4 and 98.0" in line
    assert "61.0 on breast, 65.0 on clear cell kidney and 75.0 on papillary kidney" in line
    assert line.endswith("HIPT reports 63.4, 64.2 and 67.0.")
    findings = said("hipt_findings", pathology)
    assert "on 3 of 5 problems" in findings and "from -2.4 to +8.0 points" in findings
    assert "| AutoMIL | **90.0** | **97.0** | 61.0 | 65.0 | **75.0** |" in block("hipt", pathology)


def test_the_blocks_show_the_baselines_and_a_method_of_few_datasets(exports):
    study = Published(exports / "benchmark/published")
    few = pd.Series({"musk2": 99, "tiger": 99, "sci_med": 99})
    baselines = {"trees": SCORES["auto"] - 3, "bag_size": SCORES["miles"] + 10}
    study.scores = folds_of(SCORES.assign(**baselines, slow=few, apr=55))
    leaders = said("leaders", study)
    assert "that slow also ran on, slow has the best mean rank" in leaders
    assert "“Trees on statistics” beats it on no family" in leaders
    assert "| slow | – | – | 1.00 | – |" in block("ranks", study)
    margins = said("margins", study)
    assert "| Musk (1) | 71.0 | 68.0 | 80.0 | 70.0 | MInD, 90.0 |" in margins
    assert "of 8 datasets, and reaches 80.0 on Scene" in margins
    assert said("newsgroups", study).endswith("have a mean AUC under 60: APR.")


def test_the_page_is_empty_of_figures_until_the_studies_are_published(
    exports, tmp_path, monkeypatch
):
    figures = {key: names for key, names in refresh_docs._FIGURES.items() if key[0] != "paper"}
    monkeypatch.setattr(refresh_docs, "_FIGURES", figures)
    page, paper = tmp_path / "docs/explanation/benchmark.md", exports / "benchmark/published"
    page.parent.mkdir(parents=True)
    shutil.copyfile(ROOT / "docs/explanation/benchmark.md", page)
    refresh_docs.refresh_docs(tmp_path, paper)
    empty = page.read_text("utf-8")
    of_studies = re.findall(r"generated: (?:benchmark|pathology):", empty)
    assert len(of_studies) == empty.count("-->\n<!-- end -->") > 0

    for study in ("benchmark", "pathology"):
        publish.publish(study, tmp_path, exports / study / "published")
    diagram = tmp_path / "docs/figures/critical_difference_held_out.png"
    assert refresh_docs.refresh_docs(tmp_path, paper) == [page, diagram]
    assert "-->\n<!-- end -->" not in page.read_text("utf-8") and diagram.is_file()


@pytest.mark.parametrize(
    ("marker", "message"),
    [
        ("benchmarks:ranks", "unknown study 'benchmarks'"),
        ("pathology:rank", "unknown block 'rank'"),
    ],
)
def test_a_faulty_marker_is_named_before_its_study_is_published(exports, tmp_path, marker, message):
    (tmp_path / "README.md").write_text(f"<!-- generated: {marker} -->\n<!-- end -->\n")
    with pytest.raises(ValueError, match=f"line 1: {message}"):
        refresh_docs.refresh_docs(tmp_path, exports / "benchmark/published")
