"""The server that forks a study's jobs, and the forks in which a job draws its figures."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from bagspace.study.run import fork_server
from bagspace.study.run.processes import map_in_forks

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its jobs")

TELLS_IMPORTS = "import sys; print('sklearn' in sys.modules, 'matplotlib' in sys.modules)"


@pytest.fixture(scope="module")
def python():
    with fork_server.running() as program:
        until(Path(program).with_name("drawing").exists)
        yield program
    assert not Path(program).parent.exists()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def start(python, folder, text, name="fit_folds"):
    script = folder / f".snakemake/scripts/tmp.{name}.py"
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text(text)
    return subprocess.Popen([python, script], stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize(("name", "draws"), [("fit_folds", False), ("make_report", True)])
def test_a_job_waits_for_the_imports_and_only_drawing_has_matplotlib(python, tmp_path, name, draws):
    assert start(python, tmp_path, TELLS_IMPORTS, name).communicate()[0] == f"True {draws}\n"


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("pass", 0),
        ("raise SystemExit(3)", 3),
        ("import os; os.kill(os.getpid(), 9)", 1),
        # A child that outlives the job must not keep the client waiting.
        ("import os, time; os.kill(os.getpid(), 9) if os.fork() else time.sleep(5)", 1),
    ],
)
def test_the_client_ends_as_its_job_does(python, tmp_path, text, status):
    with start(python, tmp_path, text) as client:
        assert client.wait(4) == status


def test_a_job_dies_with_its_client(python, tmp_path):
    endless = "import os; print(os.getpid(), flush=True); sum(range(10**12))"
    with start(python, tmp_path, endless) as client:
        job = psutil.Process(int(client.stdout.readline()))
        client.kill()
    until(lambda: job.status() == psutil.STATUS_ZOMBIE)


def test_a_server_that_was_started_early_is_the_only_one(python):
    with fork_server.running() as inner:
        assert inner == python
    assert Path(python).exists()


def test_forks_map_a_closure_in_order_and_pass_on_its_errors(forked_workers):
    here = os.getpid()
    found = map_in_forks(2, lambda number: (number**2, os.getpid() == here), range(5))
    assert found == [(number**2, False) for number in range(5)]
    assert map_in_forks(1, lambda _: os.getpid(), range(2)) == [here, here]
    with pytest.raises(ZeroDivisionError):
        map_in_forks(2, lambda number: 1 / number, range(3))
