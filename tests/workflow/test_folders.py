"""What a run does to the folder of an earlier one."""

import pytest
from workflow_runner import Workdir, fits_in

SCORES = "results/tiny/scores.csv"


def write_table(path, label):
    rows = (f"b{i},{label(i)},{i * 7 % 12 / 9},{i % 5}\n" for i in range(12))
    path.write_text("bag,label,f1,f2\n" + "".join(rows))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    workdir = Workdir(tmp_path_factory.mktemp("folders"), folds=2, methods=["mean_pool"])
    write_table(workdir.path / "a.csv", lambda i: i % 2)
    write_table(workdir.path / "b.csv", lambda i: i // 6)
    workdir.config |= {"datasets": [{"name": name, "path": f"{name}.csv"} for name in "ab"]}
    workdir.config |= {"measures": [], "experiments": {}}
    workdir.run(SCORES, "results/tiny/config.yaml")
    return workdir


@pytest.fixture
def study(original, tmp_path):
    return original.copy_to(tmp_path / "copy")


def timed_scores(study):
    return (study.path / SCORES).read_text()


def test_some_targets_leave_no_outdated_result_and_a_skip_costs_no_fold(study):
    before = timed_scores(study)
    study.config["skip"] = ["b"]
    assert "Removed results of an earlier run" in study.run("results/tiny/scores/comparison.csv")
    assert not (study.path / SCORES).exists()
    assert "skip:\n- b" in (study.results / "config.yaml").read_text()
    study.config["skip"] = []
    assert not fits_in(study.run(SCORES))
    assert timed_scores(study) == before


def test_a_users_file_and_the_study_of_other_data_are_not_replaced(study):
    (mine := study.results / "predictions/comparison/mine.csv").write_text("mine")
    assert f"{mine.name}, which" in study.run(SCORES, "--delete-all-output", succeeds=False)
    assert mine.exists()
    write_table(study.path / "c.csv", lambda i: i % 3)
    study.config["datasets"] = [{"name": "a", "path": "c.csv"}]
    assert "other data ('a.csv', 'b.csv')" in study.run("splits", succeeds=False)


def test_a_second_run_on_the_published_splits_is_not_taken_for_an_earlier_study(tmp_path, mirror):
    datasets = [{"name": "tcga_brca", "splits": "published"}]
    study = Workdir(tmp_path, datasets=datasets, methods=["bag_size"], measures=[])
    study.config["experiments"] = {"hipt": {"as_published": True}}
    study.env["BAGSPACE_MIRROR"] = str(mirror)
    for target in (SCORES, "results/tiny/config.yaml"):
        assert "Removed results" not in study.run(target)
        assert "as_published,tcga_brca+as_published,bag_size" in timed_scores(study)
