import json

from bagspace.evaluation.records import Outcome
from bagspace.study.outcomes import read_outcomes
from bagspace.study.run.journal import Journal, JournalLine, count_retries, forget
from bagspace.study.steps.collect import collect_scores
from bagspace.utils.code import file_hash


def finished(path, user_code=None, **statuses):
    journal = Journal(path, list(statuses))
    for key, status in statuses.items():
        journal.add(JournalLine(key, Outcome(status=status), {}, user_code or {}))


def test_only_folds_that_are_ok_are_kept(tmp_path):
    finished(tmp_path / "j", a="ok", b="timeout")
    assert (count_retries(tmp_path / "j", False), count_retries(tmp_path / "j", True)) == (0, 1)
    assert list(Journal(tmp_path / "j", ["a", "b"]).kept) == ["a"]


def test_half_a_line_costs_that_fold_alone(tmp_path):
    finished(tmp_path / "j", a="ok", b="ok")
    file = tmp_path / "j.journal"
    file.write_bytes(file.read_bytes()[:-5])
    assert list(Journal(tmp_path / "j", ["a", "b"]).kept) == ["a"]


def test_a_finished_job_keeps_its_folds_until_it_is_forced(tmp_path):
    finished(tmp_path / "j", a="ok")
    assert list(Journal(tmp_path / "j", ["a"]).kept) == ["a"]
    forget(tmp_path / "j")
    assert not Journal(tmp_path / "j", ["a"]).kept


def test_a_fold_goes_with_an_edit_to_code_that_it_ran(tmp_path):
    (helper := tmp_path / "helper.py").write_text("x = 1")
    finished(tmp_path / "j", {str(helper): file_hash(helper)}, a="ok")
    helper.write_text("x = 1  # One.")
    assert Journal(tmp_path / "j", ["a"]).kept
    helper.write_text("x = 2")
    assert not Journal(tmp_path / "j", ["a"]).kept


def test_the_work_files_of_version_1_open(tmp_path):
    fold = {"method": "m", "measure": "", "classifier": "", "setting": "", "value": ""}
    fold |= {"repeat": 0, "fold": 0, "n_train": 8, "key": "k", "status": "ok", "message": ""}
    fold |= {"auc": 1.0, "fit_seconds": 0.5, "made_by": "e", "bags": ["a", "b"], "truth": [0, 1]}
    fold |= {"scores": [-1.5, 2.0], "predicted": [0, 0]}
    record = {"version": 1, "experiment": "comparison", "dataset": "d", "job": {}, "folds": [fold]}
    record |= {"classes": ["no", "yes"], "has_positive": True, "environments": {"e": {}}}
    (tmp_path / "0.json").write_text(json.dumps(record))
    assert read_outcomes(tmp_path / "0.json").folds[0].metrics == {"auc": 1.0}
    collect_scores([tmp_path / "0.json"], tmp_path / "scores.csv", tmp_path)
    assert (tmp_path / "d/m.csv").read_text().endswith(",b,yes,no,2.0\n")

    header = {"version": 1, "job": "j", "retries": 2}
    (tmp_path / "0.journal").write_text(f"{json.dumps(header)}\n{json.dumps(fold)}\n")
    assert count_retries(tmp_path / "0.json", False) == 2
    assert not Journal(tmp_path / "0.json", ["k"]).kept
