from bagspace.study.journal import Journal


def finished(path, **statuses):
    journal = Journal(path, "job", list(statuses))
    for key, status in statuses.items():
        journal.add({"key": key, "status": status})


def test_only_folds_that_are_ok_are_kept(tmp_path):
    finished(tmp_path / "j", a="ok", b="timeout")
    assert list(Journal(tmp_path / "j", "job", ["a", "b"]).kept) == ["a"]


def test_half_a_line_costs_that_fold_alone(tmp_path):
    finished(tmp_path / "j", a="ok", b="ok")
    file = tmp_path / "j.journal"
    file.write_bytes(file.read_bytes()[:-5])
    assert list(Journal(tmp_path / "j", "job", ["a", "b"]).kept) == ["a"]


def test_a_changed_job_keeps_its_folds_and_a_forced_one_does_not(tmp_path):
    finished(tmp_path / "j", a="ok")
    assert list(Journal(tmp_path / "j", "changed", ["a"]).kept) == ["a"]
    assert not Journal(tmp_path / "j", "changed", ["a"]).kept
