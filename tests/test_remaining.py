"""`pytest --remaining`, with which `.ci/run` runs the tests that had to wait for the extras."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

TESTS = """
import os
import pytest

def test_plain(): pass

def test_skipping(): pytest.importorskip("an_extra")

@pytest.mark.parametrize("case", ["plain", "rare"] if os.path.exists("an_extra.py") else ["plain"])
def test_collected(case): pass

def test_never(): pytest.importorskip("another_extra")

def test_folder(): pytest.skip("BAGSPACE_MIRROR is not set")
"""


def outcomes(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-v", *arguments]
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    output = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True).stdout
    return dict(re.findall(r"^test_\w+\.py::test_(\S+) ([A-Z]+)", output, re.MULTILINE))


def test_all_that_did_not_pass_is_run_again_and_may_not_skip(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "conftest.py", tmp_path)
    (tmp_path / "test_some.py").write_text(TESTS)
    # Joined here, so that this file does not itself seem to ask for an extra.
    (tmp_path / "test_less.py").write_text("def test_asking(): pass  # find_spec(" + "'torch')")
    assert outcomes(tmp_path)["never"] == "SKIPPED"
    (tmp_path / "an_extra.py").touch()
    assert outcomes(tmp_path, "--remaining") == {
        "asking": "PASSED",
        "skipping": "PASSED",
        "collected[rare]": "PASSED",
        "never": "FAILED",
        "folder": "SKIPPED",
    }
