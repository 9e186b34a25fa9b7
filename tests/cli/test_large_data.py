import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from command_line import read_rows, refusal, succeed, write_rows

from bagspace.launch import sizing
from bagspace.launch.defaults import METHODS
from bagspace.launch.sizing import in_bytes, in_words
from bagspace.learners import MInD
from bagspace.models import load_model
from bagspace.study.costs import demand, forecast
from bagspace.study.sizes import Shape

TASK = "classification"


def shape(bags, size, width):
    return Shape(bags, bags * size, bags * size * width, 4, False, bags * size * width > 2**24)


@pytest.fixture
def slides(monkeypatch):
    """Twelve small slides, which count as large."""
    monkeypatch.setattr(sizing, "_PASS_SECONDS", 0)
    monkeypatch.setattr(sizing, "LANDMARKS", 32)
    monkeypatch.setattr(sizing, "_MOST_SORTED", 0)
    monkeypatch.setattr(sizing, "QUANTILE_SAMPLE", 20)
    Path("slides").mkdir()
    for index, tiles in enumerate(np.random.default_rng(0).normal(size=(12, 120, 4))):
        tiles[: 6 * (index % 2)] += 5
        np.save(f"slides/s{index}.npy", tiles)
    write_rows("slides/labels.csv", [{"bag": f"s{i}", "label": i % 2} for i in range(12)])
    return "slides"


@pytest.mark.parametrize(
    ("size", "chosen", "kept"),
    [
        ((102, 65, 166), {}, METHODS),
        ((2000, 4, 9), {}, METHODS),
        ((875, 30, 192), {}, METHODS),
        ((300, 5000, 64), {"landmarks": 1024}, None),
        (
            (300, 5000, 512),
            {"landmarks": 1024, "quantile_sample": 500},
            ("mind", "auto", "trees", "mean_pool", "covariates"),
        ),
        ((20_000, 5, 10), {"prototypes": 500}, set(METHODS) - {"miles", "mild_b"}),
        ((4000, 500, 64), {"landmarks": 1024, "prototypes": 500}, None),
    ],
)
def test_the_shape_decides(size, chosen, kept):
    assert sizing.shortcuts(shape(*size)) == chosen
    entries = [{"name": name} for name in METHODS]
    found = sizing.affordable(entries, shape(*size), TASK, "fold", lambda *_: None)
    assert kept is None or {entry["name"] for entry in found} == set(kept)


def test_a_users_own_choice_stands():
    entries = [
        {"name": "a", "method": "mind", "params": {"measure": "emd"}},
        {"name": "b", "method": "mind", "params": {"prototypes": 20}},
        {"name": "c", "class": "bagspace.learners.MInD"},
        {"name": "miles"},
    ]
    assert sizing.with_shortcuts(entries, shape(300, 5000, 512), None) == entries


def test_a_comparison_of_large_bags_is_labelled_everywhere(slides, blank_figures, forked_workers):
    options = "--out", "out", "--folds", 2, "--methods", "mind,proportions,trees,bag_size"
    outcome = succeed("compare", slides, *options, "--max-instances", 110)
    assert "will approximate" in outcome.err and "give --exact" in outcome.err
    assert "MInD (approximate)" in outcome.out and "statistics (approximate)" in outcome.out
    messages = {(row["method"], row["message"]) for row in read_rows("out/scores.csv")}
    label = "approximate: 32 landmarks"
    sampled = "trees", "approximate: quantiles from a sample of 20 instances"
    assert messages == {("mind", label), ("proportions", label), sampled, ("bag_size", "")}
    provenance = json.loads(Path("out/provenance.json").read_text())
    assert provenance["approximations"]["comparison/slides/mind"] == "32 landmarks"
    page = Path("out/report.html").read_text("utf-8")
    assert "through 32 landmarks" in page and "sampled down to 110 instances" in page
    assert "quantiles from at most 20 of" in page and "saw the sizes of those samples" in page
    assert "Judged on all the bags, that is not so here." in page
    stored = sorted(file.name for file in Path("out/cache/distances").glob("sketches-*.npy"))
    (batch,) = Path("out/work/sketches").rglob("0-of-1.json")
    assert len(stored) == 2 and sorted(json.loads(batch.read_text())["files"]) == stored
    assert "approximation, through 32 landmarks" in page
    assert "the same" in succeed("verify", "out", "--sample", 1).out


def test_fit_and_predict_say_that_they_approximate(slides):
    assert "32 landmarks" in succeed("fit", slides, "--method=mind", "--out=a.skops").out
    assert "approximate" in succeed("predict", "a.skops", slides, "--out=p.csv").err
    assert "approximate" in succeed("distances", slides, "--landmarks=8", "--out=d.csv").out
    succeed("fit", slides, "--method=mind", "--out=b.skops", "--exact")
    assert load_model("b.skops").landmarks is None


def test_what_cannot_fit_is_refused_before_any_job(slides, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("BAGSPACE_MEMORY_GB", "0.1")
        for command in ("compare", "fit"):
            assert "on 12 bags of 1,440 instances needs" in refusal(command, slides, "--out=out")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1e5))
    assert "GB of disk" in refusal("compare", slides, "--out=out")
    assert not Path("out").exists()


def test_mind_counts_its_copies_of_the_matrix(monkeypatch):
    monkeypatch.setenv("BAGSPACE_MEMORY_GB", "0.1")  # The matrix itself takes 0.03.
    with pytest.raises(ValueError, match=r"2,000 prototypes needs .* prototypes=500"):
        MInD().fit(np.zeros((2000, 1, 1)), np.arange(2000) % 2)


def test_the_estimate_follows_the_work():
    def expected(size, scaling="fold", cores=2, **params):
        data, entry = shape(100, size, 50), {"name": "mind", "params": params}
        return forecast([demand(entry, data, TASK, scaling)], data, 10, cores)

    assert in_words(expected(5).seconds) == "about 5 seconds"
    slow = expected(8000).seconds
    assert slow > 3 * expected(4000).seconds and slow > 50 * expected(8000, landmarks=1024).seconds
    assert slow > max(5 * expected(8000, "dataset").seconds, 2 * expected(8000, cores=8).seconds)
    assert expected(5).cache == 10 * 2 * 8 * 100**2 and expected(5, prototypes=9).cache == 0
    assert [*map(in_words, (23, 70, 790, 7300))] == [
        "about 20 seconds",
        "about 1 minute",
        "about 15 minutes",
        "about 2 hours",
    ]
    assert [*map(in_bytes, (3e4, 3.46e8, 6.4e10))] == ["1 MB", "350 MB", "64 GB"]


@pytest.mark.parametrize(
    ("entry", "is_known"),
    [
        ({"class": "bagspace.learners.MInD"}, False),
        ({"class": "bagspace.learners.MInD", "cost": {"per_fit": 3}}, True),
        ({"method": "mind", "params": {"measure": "emd"}}, False),
        ({"method": "mind", "params": {"measure": "minmin", "C": 3}}, True),
        ({"method": "mind", "grid": {"C": [1, 2]}}, False),
    ],
)
def test_an_estimate_says_when_it_does_not_know(entry, is_known):
    assert demand({"name": "own", **entry}, shape(9, 9, 9), TASK).is_known == is_known
