"""A study replaces and removes only what it wrote, and knows the data that it was of."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from bagspace.study.provenance.folder import (
    COMPARE_LOG,
    LEDGER,
    ResultsFolder,
    other_data,
    replaces_other_study,
)
from bagspace.study.provenance.records import read_records, write_record
from bagspace.utils.files import write_text
from bagspace.utils.hashing import stamp

OUT = Path("out")


class Files(list):
    """Stands for the inputs of Snakemake's job."""

    def get(self, name, default):
        return default


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def made(name, *inputs, text="made", beside=(), output=None, rule="step", **params):
    """Write a file as a job does."""
    for file in (name, *beside):
        write_text(OUT / file, text)
    read, outputs = Files(OUT / file for file in inputs), [OUT / (output or name)]
    job = SimpleNamespace(rule=rule, input=read, output=outputs, params=params)
    write_record(OUT, job, [OUT / file for file in beside])


def settled(*planned):
    return sorted(ResultsFolder(OUT).settle([OUT / name for name in planned] or None))


def is_refused(name):
    try:
        ResultsFolder(OUT).require_ours([OUT / name])
    except ValueError as error:
        return "did not write" in str(error)
    return False


def test_a_users_file_is_refused_also_within_a_folder_of_ours():
    made("predictions/c/d/mind.csv", output="predictions/c")
    assert not is_refused("predictions/c")
    for name in ("scores.csv", "predictions/c/d/pathologist.csv"):
        write_text(OUT / name, "mine")
    assert is_refused("scores.csv") and is_refused("predictions/c")


def test_results_stay_ours_without_the_work_folder():
    made("scores.csv")
    settled()
    shutil.rmtree(OUT / "work")
    assert not is_refused("scores.csv")
    (OUT / LEDGER).unlink()
    assert is_refused("scores.csv")
    write_text(OUT / "logs/write_provenance.log", "")  # As an earlier release leaves it.
    assert not is_refused("scores.csv")


def test_what_a_killed_job_wrote_is_ours_and_what_it_did_not_write_is_not():
    ResultsFolder(OUT).claim([OUT / "predictions/c", OUT / "scores.csv"])
    write_text(OUT / "predictions/c/d/mind.csv", "half")
    assert not is_refused("predictions/c")
    settled()
    write_text(OUT / "scores.csv", "mine")
    assert is_refused("scores.csv") and not is_refused("predictions/c")


def test_results_that_the_config_no_longer_has_go_unless_they_were_edited():
    made("work/folds/curves/0.json")
    made("tables/curves.csv", "work/folds/curves/0.json", beside=["tables/curves.tex"])
    made("tables/summary.csv", beside=["figures/predicted.png"])
    write_text(OUT / "figures/.snakemake_timestamp", "")
    write_text(OUT / "tables/curves.tex", "edited")
    write_text(OUT / "tables/mine.csv", "mine")
    assert settled("tables/summary.csv") == ["tables/curves.csv"]
    assert "tables/curves.csv" not in read_records(OUT)
    assert settled("tables/summary.csv") == [] and (OUT / "tables/curves.tex").exists()

    made("tables/summary.csv")  # The labels are classes now.
    assert settled("tables/summary.csv") == ["figures/predicted.png"]
    assert not (OUT / "figures").exists() and (OUT / "work/folds/curves/0.json").exists()


def test_results_go_when_what_they_descend_from_has_changed():
    made("splits/d.csv")
    made("work/0.json", "splits/d.csv")
    made("scores.csv", "work/0.json")
    made("report.html", "scores.csv")
    made("splits/d.csv")
    assert settled() == []
    made("splits/d.csv", text="other splits")
    assert settled() == ["report.html", "scores.csv"]
    assert (OUT / "work/0.json").exists()


def test_clearing_leaves_the_users_files():
    made("work/folds/c/d/m/0.json")
    made("scores.csv")
    mine = {"work/notes.txt", "logs/lab.log", "tables/mine.csv"}
    for name in (*mine, "work/folds/c/d/m/0.journal", "logs/fit_folds/c/d/m/0.log"):
        write_text(OUT / name, "text")
    ResultsFolder(OUT).clear()
    left = {file.relative_to(OUT).as_posix() for file in OUT.rglob("*") if file.is_file()}
    assert left == {*mine, LEDGER}


def studied(name, path=None):
    source = {"name": name, "path": path, "stamps": {path: stamp(path)} if path else "digest"}
    made(f"work/bags/{name}/none.npz", rule="build_bags", source=source)


def test_a_file_that_was_edited_copied_or_moved_is_the_same_data():
    for name, text in (("a/d.csv", "first"), ("copy.csv", "first"), ("b/d.csv", "second")):
        write_text(name, text)
    studied("d", "a/d.csv")
    write_text("a/d.csv", "edited")
    assert other_data(OUT, [{"path": Path("a/d.csv").absolute()}]) == []
    assert other_data(OUT, [{"path": "copy.csv"}]) == []
    assert other_data(OUT, [{"name": "d", "path": "b/d.csv"}]) == ["a/d.csv"]
    Path("a/d.csv").unlink()
    assert other_data(OUT, [{"path": "copy.csv"}]) == []
    assert other_data(OUT, [{"path": "b/d.csv"}]) == ["a/d.csv"]


def test_a_study_replaces_that_of_other_data_only_on_request():
    studied("musk1")
    config = {"name": "s", "datasets": [{"name": "fox"}]}
    with pytest.raises(ValueError, match=r"other data \('musk1'\).*overwrite=true"):
        replaces_other_study(OUT, config)
    assert replaces_other_study(OUT, config | {"overwrite": True})
    config["datasets"].append({"name": "musk1"})
    assert not replaces_other_study(OUT, config)
    write_text(OUT / COMPARE_LOG, "")
    with pytest.raises(ValueError, match="results of `compare`"):
        replaces_other_study(OUT, config)
