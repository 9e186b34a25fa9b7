"""The docs' numbers and figures are those of the published study."""

import re
from pathlib import Path

import pytest
from synthetic_study import exported_study

from bagspace.study.published.manifest import MANIFEST
from tools.doc_blocks import block
from tools.published_study import Published
from tools.refresh_docs import refresh_docs

ROOT = Path(__file__).resolve().parents[2]
PAGE = "Before.\n\n<!-- generated: {} -->\nold\n<!-- end -->\n\nAfter `<!-- generated: x -->`.\n"


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    return exported_study(tmp_path_factory.getbasetemp()) / "published"


@pytest.fixture(scope="module")
def results(published):
    return Published(published)


def lines_of(markdown):
    rows = [line.strip("| ").split(" | ") for line in markdown.splitlines() if line[:1] == "|"]
    return rows[2:]


def rows_of(markdown):
    return {name: cells for name, *cells in lines_of(markdown)}


def test_the_docs_agree_with_the_published_study():
    if not (ROOT / "data/published" / MANIFEST).exists():
        pytest.skip("data/published holds no study")
    assert refresh_docs(ROOT, ROOT / "data/published", write=False) == [], "Run `make docs`."


def test_an_edited_number_or_figure_is_noticed(published, tmp_path, monkeypatch):
    monkeypatch.setattr("tools.refresh_docs._FIGURES", {("paper", "noise"): ("noise",)})
    page, figure = tmp_path / "README.md", tmp_path / "docs/figures/noise.png"
    page.write_text(PAGE.format("headline"))
    assert refresh_docs(tmp_path, published) == [page, figure]
    text = page.read_text("utf-8")
    assert re.sub(r"(?s)-->\n.*\n<!-- end", "-->\nold\n<!-- end", text) == PAGE.format("headline")
    assert refresh_docs(tmp_path, published, write=False) == []

    for file in (page, figure.with_suffix(".csv")):
        file.write_text(re.sub(r"\d", "00", file.read_text("utf-8"), count=1), "utf-8")
    assert refresh_docs(tmp_path, published, write=False) == [page, figure]
    assert page.read_text("utf-8") != text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PAGE.format("headlin"), "line 3: unknown block 'headlin'. Did you mean 'headline'"),
        (PAGE.format("sigma"), "needs sigma, which the published study lacks"),
        (
            "<!-- generated: noise -->\nProse.\n" + PAGE.format("headline"),
            "'noise' has no <!-- end",
        ),
    ],
)
def test_a_faulty_marker_is_named_and_changes_nothing(published, tmp_path, text, message):
    (tmp_path / "README.md").write_text(text)
    with pytest.raises(ValueError, match=message):
        refresh_docs(tmp_path, published)
    assert (tmp_path / "README.md").read_text() == text


def test_an_empty_block_waits_for_its_experiment(published, tmp_path, monkeypatch):
    monkeypatch.setattr("tools.refresh_docs._FIGURES", {("paper", "sigma"): ("sigma",)})
    (tmp_path / "README.md").write_text("<!-- generated: sigma -->\n<!-- end -->\n")
    assert refresh_docs(tmp_path, published) == []


def test_blocks_hold_what_the_fold_scores_give(results):
    def mean(query):
        return 100 * results.scores.query(query)["auc"].mean()

    noisy = mean("experiment == 'noise' and value == '30'")
    assert rows_of(block("noise", results))["MInD"][1] == f"{noisy:.1f}"

    # Fold i of six takes 0.11 i seconds, on each of two datasets.
    times = rows_of(block("cpu_time", results))
    assert [*map(float, times["MInD"][:2])] == pytest.approx([0.385, 0.66], 0.02)
    assert times["MILES"][-1] == "11 of 12"
    minutes = results.scores[["fit_seconds", "predict_seconds"]].sum().sum() / 60
    assert f"took {minutes:.0f} CPU minutes" in " ".join(block("run_cost", results).split())


def test_every_differing_cell_is_listed_and_counted(results):
    cells = results.report("reproduction").data["tables/reproduction"][0]
    verdicts = cells["verdict"]
    differing, same = verdicts.isin(["higher", "lower"]).sum(), (verdicts == "matches").sum()
    assert len(results.report("reproduction").section.differing.rows) == differing > 0
    headline, findings = (" ".join(block(n, results).split()) for n in ("headline", "findings"))
    aucs = verdicts[(cells["quantity"] == "auc") & verdicts.isin(["higher", "lower", "matches"])]
    assert f"check {len(aucs)} AUCs in its tables, and {sum(aucs == 'matches')} of" in headline
    assert f"check {same + differing} numbers" in findings and f"match {same} of them" in findings
