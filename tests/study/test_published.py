import gzip
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from synthetic_study import exported_study, plan_of, write_splits
from workflow_runner import Workdir, fits_in, rules_in

from bagspace.reporting.scores import read_scores
from bagspace.study.config import ConfigError, load_config
from bagspace.study.published.export import import_published, without_paths
from bagspace.study.published.manifest import (
    MANIFEST,
    REDRAWN,
    SCORES,
    read_manifest,
    report_to_redraw,
)
from bagspace.study.reports import report_context
from bagspace.study.steps.collect import collect_scores
from bagspace.utils.files import write_json

MINE = {"name": "mine", "method": "mind", "params": {"C": 0.1}}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return exported_study(tmp_path_factory.getbasetemp())


@pytest.fixture
def ranking(study):
    """The plan of a study that ranks one method against the export."""
    against = {"published": True, "published_folder": str(study / "published"), "methods": [MINE]}
    return lambda **settings: plan_of(**against | settings)


def test_the_export_names_no_folder_of_this_machine(study):
    files = [file for file in (study / "published").rglob("*") if file.is_file()]
    assert {file.suffix for file in files} == {".csv", ".gz", ".json", ".md", ".tex"}
    for file in files:
        content = gzip.decompress(file.read_bytes()) if file.name == SCORES else file.read_bytes()
        assert study.parent.name.encode() not in content, file
        assert study.name.split()[-1].encode() + b"/" not in content, file
    assert "OSError: no file a.npy" in set(read_scores(study / "published" / SCORES)["message"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/home/me/x.csv", "x.csv"),
        ("~/data/x.csv", "x.csv"),
        (r"cannot open C:\Users\me\x.csv", "cannot open x.csv"),
        ("in (/opt/env/lib/a.py), line 3", "in (a.py), line 3"),
        ("no file /my data/set 1/deep/x.csv", "no file x.csv"),
        ("https://example.org/a/b.zip", "https://example.org/a/b.zip"),
        ("comparison/musk1/mind, 2/3 and a / b", "comparison/musk1/mind, 2/3 and a / b"),
    ],
)
def test_only_absolute_paths_are_cut(text, expected):
    assert without_paths({text: [text, 1]}, ["/my data/set 1"]) == {expected: [expected, 1]}


def test_the_target_published_redraws_the_study_and_touches_nothing_else(study, tmp_path):
    workdir = Workdir(tmp_path, published_folder=str(study / "published"))
    output = workdir.run("published", cores=1)
    redrawn = tmp_path / "results/published"
    assert rules_in(output) == {"published": 1}
    assert f"The results are in {redrawn}" in output
    assert [path.name for path in redrawn.parent.iterdir()] == ["published"]
    for original in (*study.glob("tables/*"), *study.glob("figures/*")):
        content = (redrawn / original.relative_to(study)).read_bytes()
        is_drawn = original.suffix in (".pdf", ".png", ".svg")  # From points with fewer digits.
        assert content == original.read_bytes() or is_drawn, original
    findings = [(f / "report.html").read_text("utf-8").split("<h2>")[1] for f in (study, redrawn)]
    assert findings[0] == findings[1]
    scores = [read_scores(f / "scores.csv").drop(columns="message") for f in (study, redrawn)]
    pd.testing.assert_frame_equal(*scores)


def test_one_figure_is_redrawn_alone_in_another_style_and_leaves_nothing_stale(study, tmp_path):
    workdir = Workdir(tmp_path, published_folder=str(study / "published"))
    redrawn, styled = tmp_path / "results/published", ("--config", "style=dark_background")
    figure = "results/published/figures/figure6_projections.png"

    def corner():
        return Image.open(tmp_path / figure).convert("L").getpixel((0, 0))

    output = workdir.run("published_figure6", "published_table5", *styled)
    ran = {"redraw_figure", "redraw_table", "published_figure6", "published_table5"}
    assert set(rules_in(output)) == ran and corner() == 0
    written = {path.stem for path in redrawn.glob("[ft]*/*")}
    assert written == {"figure6_projections", "table5_comparison"}
    table = "tables/table5_comparison.md"
    assert (redrawn / table).read_bytes() == (study / table).read_bytes()

    # The whole study and one figure share files, and each must notice the other.
    workdir.run("published", cores=1)
    assert corner() == 255
    workdir.run(figure, *styled)
    assert corner() == 0 and (redrawn / table).exists()
    assert rules_in(workdir.run("published", "--dry-run")) == {"published": 1}


def test_a_figure_that_cannot_be_redrawn_is_refused(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = study / "published"
    assert report_to_redraw(source, "tables/concept_time") == "noise"
    for absent in ("figure7_learning_curves", "critical_difference_held_out"):
        with pytest.raises(ConfigError, match=f"has no {absent}. Its figures are critical_diff"):
            report_to_redraw(source, f"figures/{absent}")
    write_json(REDRAWN / "provenance.json", {"study": "another"})
    with pytest.raises(ConfigError, match="holds another published study"):
        report_to_redraw(source, "figures/noise")


def test_a_new_method_takes_the_published_protocol_and_is_the_only_one_fitted(ranking, tmp_path):
    plan = ranking()
    config = plan.config
    assert (config["seed"], config["folds"], config["repeats"]) == (7, 3, 2)
    assert plan.published["comparison"] == {
        "musk1": ["mind", "miles", "apr", "auto"],
        "elephant": ["mind", "miles", "auto"],
    }
    context = report_context(plan, "comparison")
    assert context["published"] == ["mind", "miles", "apr", "auto"]
    assert context["excluded"] == [
        {"experiment": "comparison", "dataset": "elephant", "method": "apr"}
    ]
    assert load_config([], config) == config

    workdir = Workdir(tmp_path)
    workdir.config = config
    output = workdir.run("--dry-run")
    assert fits_in(output) == {"comparison/musk1/mine", "comparison/elephant/mine"}
    assert not {"reproduction", "table1", "table5"} & set(rules_in(output))
    assert (rules_in(output)["import_published"], rules_in(output)["report"]) == (2, 1)


def test_a_listed_or_excluded_method_is_not_taken(ranking):
    plan = ranking(methods=[MINE, "mind"], exclude=[{"method": ["apr"]}], skip=["elephant"])
    assert plan.published["comparison"] == {"musk1": ["miles", "auto"]}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seed": 0}, "`seed: 7`.*`seed: 0`"),
        ({"folds": 5}, "`folds: 3`.*`folds: 5`"),
        ({"scaling": "fold"}, "`scaling: dataset`.*`scaling: fold`"),
        ({"datasets": [{"name": "musk1", "scaling": "none"}]}, "`scaling: none`"),
        ({"repeats": 3}, "`repeats: 2`"),
        ({"datasets": ["fox"]}, "no published scores for the dataset 'fox'"),
        ({"methods": []}, "list a method"),
        ({"published_folder": "nowhere"}, "nowhere holds no published study"),
        ({"published_folder": ""}, "published"),
        ({"name": "published"}, "Choose another name"),
    ],
)
def test_what_cannot_be_compared_is_refused(ranking, settings, message):
    with pytest.raises(ConfigError, match=message):
        ranking(**settings)


def test_taken_folds_keep_their_scores_and_say_that_they_are_published(study, tmp_path):
    write_splits(tmp_path / "splits.csv", repeats=1)
    taken = tmp_path / "taken.json"
    import_published(
        study / "published",
        "comparison",
        "musk1",
        ["mind", "miles"],
        1,
        tmp_path / "splits.csv",
        taken,
    )
    collect_scores([taken], tmp_path / "scores.csv", tmp_path / "predictions")
    ours = read_scores(tmp_path / "scores.csv")
    theirs = read_scores(study / "scores.csv").query(
        "experiment == 'comparison' and dataset == 'musk1' and method in ('mind', 'miles')"
    )
    theirs = theirs[theirs["repeat"] == 0].reset_index(drop=True)
    pd.testing.assert_frame_equal(ours.drop(columns="message"), theirs.drop(columns="message"))
    assert set(ours["message"]) == {"published", "published; OSError: no file a.npy"}


def test_other_splits_are_refused(study, tmp_path):
    splits, taken = tmp_path / "splits.csv", tmp_path / "taken.json"
    write_splits(splits, repeats=2, shift=1)
    with pytest.raises(ValueError, match="splits of musk1 are not the published ones"):
        import_published(study / "published", "comparison", "musk1", ["mind"], 2, splits, taken)
    assert not taken.exists()


def test_a_newer_or_damaged_export_is_refused(study, tmp_path):
    folder = Path(shutil.copytree(study / "published", tmp_path / "copy"))
    (folder / MANIFEST).write_text(json.dumps({"version": 3, "more": 1}))
    with pytest.raises(ValueError, match="newer bagspace"):
        read_manifest(folder)
    for name, read in ((MANIFEST, read_manifest), (SCORES, lambda f: read_scores(f / SCORES))):
        (folder / name).write_bytes((study / "published" / name).read_bytes()[:200])
        with pytest.raises(ValueError, match=f"{name} is damaged"):
            read(folder)
