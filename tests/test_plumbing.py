import subprocess
import sys

import pytest

from bagspace._files import atomic_path, write_text
from bagspace._memory import TooLargeError, require_memory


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


def test_planning_a_study_imports_nothing_heavy():
    code = (
        "import sys, bagspace, bagspace.study.resources, bagspace.study.run.job, "
        "bagspace.study.run.supervisor;"
        "print({'numpy', 'scipy', 'sklearn', 'pandas', 'numba', 'snakemake'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
