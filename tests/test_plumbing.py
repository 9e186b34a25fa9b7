import getpass
import os
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from bagspace.utils.files import atomic_path, cache_folder, cache_lock, write_text
from bagspace.utils.hashing import stamp
from bagspace.utils.machine import (
    TooLargeError,
    _cgroup_limits,
    prepare_environment,
    require_memory,
)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_text(tmp_path / "out.txt", "old")
    with pytest.raises(RuntimeError), atomic_path(tmp_path / "out.txt") as scratch:
        scratch.write_text("half")
        raise RuntimeError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.txt", "old")]


def test_what_cannot_fit_is_refused_with_the_way_out(monkeypatch):
    monkeypatch.setenv("BAGSPACE_MEMORY_GB", "1")
    require_memory(2**29, "The matrix", "Use prototypes.")
    with pytest.raises(TooLargeError, match=r"The matrix needs about 2 GB.*Use prototypes"):
        require_memory(2**31, "The matrix", "Use prototypes.")


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/", {"memory.max": 5}),
        (
            "0::/job/step",
            {"job/memory.max": 5, "job/step/memory.max": "max", "other/memory.max": 1},
        ),
        ("3:cpu:/a\n2:memory:/slurm/job", {"memory/slurm/job/memory.limit_in_bytes": 5}),
        ("2:memory:/docker/unseen", {"memory/memory.limit_in_bytes": 5}),
    ],
)
def test_the_memory_limit_of_a_container_or_a_job(tmp_path, own, files):
    write_text(tmp_path / "proc/self/cgroup", f"{own}\n")
    for name, limit in files.items():
        write_text(tmp_path / "sys/fs/cgroup" / name, f"{limit}\n")
    assert list(_cgroup_limits(tmp_path)) == [5]


def test_an_account_without_a_name_gets_one(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})
    monkeypatch.setattr(os, "getuid", lambda: 1_987_654)
    prepare_environment()
    assert getpass.getuser() == "user"


def test_without_a_home_caches_go_to_a_private_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})
    prepare_environment()
    assert "XDG_CACHE_HOME" not in os.environ
    monkeypatch.setattr(os, "access", lambda *_: False)  # Root may write anywhere.
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    prepare_environment()
    home = Path(os.environ["XDG_CACHE_HOME"])
    assert (home.parent, stat.S_IMODE(home.stat().st_mode)) == (tmp_path, 0o700)


def test_only_prepare_environment_sets_variables(tmp_path):
    code = (
        "import os; before = dict(os.environ); import bagspace.utils.machine as machine\n"
        "print(os.environ == before); machine.prepare_environment(); print(os.environ == before)"
    )
    homeless = {**os.environ, "XDG_CACHE_HOME": "not/absolute", "TMPDIR": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", code], text=True, env=homeless)
    assert output.split() == ["True", "False"]


@pytest.mark.parametrize("mode", [0o700, 0o2775])
def test_a_caches_folders_are_as_open_as_it_is(tmp_path, mode):
    tmp_path.chmod(mode)
    folder = cache_folder(tmp_path, "downloads/more")
    assert {stat.S_IMODE(path.stat().st_mode) for path in (folder, folder.parent)} == {mode}
    with cache_lock(folder / "lock"):
        assert stat.S_IMODE((folder / "lock").stat().st_mode) == 0o666


def test_planning_a_study_imports_nothing_heavy():
    code = (
        "import sys, bagspace, bagspace.study.resources, bagspace.study.run.job, "
        "bagspace.study.run.supervisor, bagspace.study.provenance.folder;"
        "print({'numpy', 'scipy', 'sklearn', 'pandas', 'numba', 'snakemake'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_stamp_sees_into_linked_subfolders_and_ends_at_a_loop(tmp_path):
    for name in ("cohort", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "cohort/tumour").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "cohort")
    (tmp_path / "cohort/up").symlink_to(tmp_path)
    (slide := tmp_path / "elsewhere/slide.csv").write_text("1")
    before = stamp(tmp_path / "cohort")
    (tmp_path / "unrelated.txt").write_text("1")
    assert stamp(tmp_path / "cohort") == before
    slide.write_text("2")
    assert stamp(tmp_path / "cohort") != before
