"""Snakemake's options for a finished study do what Snakemake documents."""

import os
import zipfile

import pytest
from workflow_runner import BLANK_FIGURES, Workdir, fits_in

SCORES = "results/tiny/scores.csv"
FOLDS = "results/tiny/work/folds/comparison/{}/mean_pool/0.json"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    workdir = Workdir(tmp_path_factory.mktemp("options"), folds=2, methods=["mean_pool"])
    for name, period in (("a", 1), ("b", 6)):
        rows = (f"b{i},{i // period % 2},{i * 7 % 12 / 9},{i % 5}\n" for i in range(12))
        (workdir.path / f"{name}.csv").write_text("bag,label,f1,f2\n" + "".join(rows))
    workdir.config |= {"datasets": [{"name": name, "path": f"{name}.csv"} for name in "ab"]}
    workdir.config |= {"measures": [], "experiments": {}}
    workdir.env |= BLANK_FIGURES
    workdir.run()
    return workdir


@pytest.fixture
def study(original, tmp_path):
    return original.copy_to(tmp_path / "copy")


def timed_folds(study):
    """A fold that is fitted again has other timings."""
    return [(study.path / FOLDS.format(name)).read_text() for name in "ab"]


def summary(study):
    """The status and the plan of each output."""
    rows = (line.split("\t") for line in study.run("--summary").splitlines())
    return {row[0]: tuple(row[-2:]) for row in rows if row[0].startswith("results/")}


def test_delete_all_output_leaves_no_result_and_the_next_run_fits_again(study):
    before = timed_folds(study)
    study.run("--delete-all-output")
    left = [file.relative_to(study.results) for file in study.results.rglob("*") if file.is_file()]
    assert {file.parts[0] for file in left} == {"logs", "work", ".bagspace-files.json"}
    assert not list(study.results.glob("work/folds/**/*.json"))
    study.run("splits")
    study.run(SCORES)
    assert not set(before) & set(timed_folds(study))


def test_forcing_fits_again_what_it_names(study):
    first = timed_folds(study)
    study.run(FOLDS.format("a"), "--force")
    second = timed_folds(study)
    assert second[0] != first[0] and second[1] == first[1]
    study.run(SCORES, "--forceall")
    assert not set(second) & set(timed_folds(study))


@pytest.mark.parametrize("options", [[], ["--forceall"]])
def test_touch_fits_nothing_and_loses_nothing(study, options):
    def kept():
        files = [*sorted(study.results.glob("work/folds/**/*.j*")), study.path / SCORES]
        return [file.read_bytes() for file in files]

    before = kept()
    study.config["time_limit"] = 77
    assert fits_in(study.run(SCORES, "--dry-run"))
    study.run(SCORES, "--touch", *options)
    assert "Nothing to be done" in study.run(SCORES)
    assert kept() == before and len(before) == 5


def test_summary_says_what_the_next_run_would_update(study):
    assert set(summary(study).values()) == {("ok", "no update")}
    with (study.path / "b.csv").open("a") as file:
        file.write("b0,0,1,1\n")
    for file in study.results.rglob("*"):  # As a copy from a machine with a wrong clock has them.
        os.utime(file, (4e9, 4e9))
    after = summary(study)
    assert after[FOLDS.format("a")] == ("ok", "no update")
    assert after["results/tiny/work/bags/b/none.npz"] == ("updated input files", "update pending")
    assert after[FOLDS.format("b")][1] == after[SCORES][1] == "update pending"


def test_report_holds_the_tables_and_the_page(study):
    study.run("--report", "snakemake.zip")
    with zipfile.ZipFile(study.path / "snakemake.zip") as archive:
        packed = set(map(archive.read, archive.namelist()))
    for name in ("tables/table5_comparison.csv", "figures/critical_difference.png", "report.html"):
        assert (study.results / name).read_bytes() in packed, name
