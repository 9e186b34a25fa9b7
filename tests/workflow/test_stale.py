"""No edit leaves an old score standing, whatever has become of the folders and their times."""

import os
import shutil

import pytest
from workflow_runner import Workdir, fits_in, rules_in

SCORES = "results/tiny/scores.csv"
METHOD = """
import importlib
import numpy as np
from bagspace import MInD

def sign(name):
    factor = float(np.loadtxt(f"{name}.txt"))
    # No reading of this finds the module.
    return factor * importlib.import_module("".join(reversed(name))).SIGN

class Mine(MInD):
    pass

class Mean:
    def fit(self, bags, y):
        return self
    def decision_function(self, bags):
        return sign("repleh") * np.array([bag[:, 0].mean() for bag in bags])
    def predict(self, bags):
        return (self.decision_function(bags) > 0).astype(int)

def gap(a, b):
    return float(abs(a[0, 0] - b[0, 0])) * sign("thgiew")
"""


def write_table(folder, shift):
    rows = (f"b{i},{i % 2},{shift * (i % 2) + i / 50},{i % 5}\n" for i in range(18))
    (folder / "d.csv").write_text("bag,label,f1,f2\n" + "".join(rows))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    workdir = Workdir(tmp_path_factory.mktemp("stale"))
    write_table(workdir.path, 4)
    (workdir.path / "mine.py").write_text(METHOD)
    (workdir.path / "lib").mkdir()
    for name in ("helper", "weight"):
        (workdir.path / f"lib/{name}.py").write_text("SIGN = 1\n")
        (workdir.path / f"{name[::-1]}.txt").write_text("1")
    workdir.config |= {
        "import_paths": ["lib"],
        "datasets": [{"name": "d", "path": "d.csv", "scaling": "none", "features": "*,f1"}],
        "methods": [
            "mind",
            {"name": "heir", "class": "mine.Mine"},
            {"name": "mean", "class": "mine.Mean"},
        ],
        "measures": [{"name": "gap", "function": "mine.gap"}],
        "experiments": {"measures": {"classifiers": ["svm"]}, "properties": False},
    }
    workdir.run(SCORES)
    return workdir


@pytest.fixture
def moved(original, tmp_path):
    """A copy without Snakemake's memory, in which no file's time tells anything."""
    copy = original.copy_to(tmp_path / "copy")
    shutil.rmtree(copy.path / ".snakemake")
    return copy


def level_times(workdir):
    for path in workdir.results.rglob("*"):
        os.utime(path, (1e9, 1e9))


def aucs(workdir, name):
    rows = workdir.scores("scores.csv")
    return {float(row["auc"]) for row in rows if (row["measure"] or row["method"]) == name}


def test_a_subclass_scores_as_its_base(original):
    folder = original.results / "predictions/comparison/d"
    assert (folder / "heir.csv").read_text() == (folder / "mind.csv").read_text()


def test_renaming_and_comments_redo_no_fit(moved):
    moved.results.rename(moved.path / "results/other")
    moved.config["name"] = "other"
    (moved.path / "mine.py").write_text('"""Mine."""\n' + METHOD + "# The end.\n")
    (moved.path / "lib/helper.py").write_text("SIGN = 1  # Positive.\n")
    # Forks share the order of their sets, on which no hash may depend.
    assert "Nothing to be done" in moved.run("results/other/scores.csv", cold=True)


def test_new_data_is_noticed_even_if_its_bags_were_rebuilt_already(moved):
    assert aucs(moved, "mean") == {1}
    write_table(moved.path, -4)
    assert set(rules_in(moved.run("splits"))) == {"build_bags", "split_folds", "splits"}
    level_times(moved)
    moved.run(SCORES)
    assert aucs(moved, "mean") == {0}


@pytest.mark.parametrize(
    "edits",
    [
        {"lib/helper.py": "SIGN = -1\n", "lib/weight.py": "SIGN = 0.0\n"},
        {"repleh.txt": "-1", "thgiew.txt": "0"},
    ],
)
def test_helpers_and_files_that_only_running_reveals_are_followed(moved, edits):
    assert aucs(moved, "gap") == {1}
    for name, text in edits.items():
        (moved.path / name).write_text(text)
    level_times(moved)
    assert fits_in(moved.run(SCORES)) == {"comparison/d/mean", "measures/d/gap"}
    assert (aucs(moved, "mean"), aucs(moved, "gap")) == ({0}, {0.5})
    assert "Nothing to be done" in moved.run(SCORES)


def test_a_result_without_its_record_is_redone_and_keeps_the_folds_that_hold(moved):
    before = (moved.path / SCORES).read_text()
    shutil.rmtree(moved.results / "work/records")
    assert len(fits_in(moved.run(SCORES))) == 4
    assert (moved.path / SCORES).read_text() == before  # The timings too.
    moved.run(SCORES, "--forcerun", "fit_folds")
    assert (moved.path / SCORES).read_text() != before
