"""Whatever goes wrong, the final scores are those of a clean run."""

import os
import shutil
import signal
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
from workflow_runner import (
    BLANK_FIGURES,
    COMPARISON,
    ROOT,
    TIMINGS,
    TINY,
    Workdir,
    fits_in,
    read_rows,
    rules_in,
)

from bagspace.datasets import DatasetUnavailableError
from bagspace.study.config import load_config
from bagspace.study.jobs import Places
from bagspace.study.plan import Plan
from bagspace.study.steps.bags import download_dataset

BUILT_IN = ["mind", "minimax", "miles"]
FAULTY = """
import ctypes, os, time
from bagspace.learners import Minimax

class Faulty(Minimax):
    def fit(self, bags, y):
        if os.path.exists("broken"):
            self.fail()
        return super().fit(bags, y)

class Raises(Faulty):
    def fail(self):
        raise RuntimeError("no\\nluck")

class Hangs(Faulty):
    def fail(self):
        if "0" not in os.listdir("broken"):
            open("broken/0", "w").close()
            sum(range(10**14))  # One call, which no Python signal handler interrupts.

class Crashes(Faulty):
    def fail(self):
        ctypes.string_at(0)

class Stalls(Faulty):
    def fail(self):
        open(f"broken/{len(os.listdir('broken'))}", "w").close()
        if len(os.listdir("broken")) == 2:
            time.sleep(600)
"""


def add_faulty(workdir, *names):
    (workdir.path / "faulty.py").write_text(FAULTY)
    (workdir.path / "broken").mkdir()
    own = [{"name": name.lower(), "class": f"faulty.{name}"} for name in names]
    workdir.config["methods"] = [*BUILT_IN, *own]
    workdir.config["exclude"] = [{"dataset": "musk1", "method": [name.lower() for name in names]}]


def wait_for_the_stall(workdir, process):
    deadline = time.monotonic() + 300
    while not (workdir.path / "broken/1").exists():
        assert process.poll() is None, process.stdout.read()
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_alive(process):
    """An orphan may stay a zombie, where nothing collects it."""
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def like_minimax(workdir, method):
    rows = [row | {"method": "minimax"} for row in workdir.scores(methods=[method])]
    return rows == [row for row in workdir.scores(methods=["minimax"]) if row["dataset"] != "musk1"]


def test_a_method_that_raises_hangs_or_crashes_spoils_nothing(clean, finished):
    add_faulty(finished, "Raises", "Hangs", "Crashes")
    finished.config["time_limit"] = 1
    finished.env |= BLANK_FIGURES
    assert "folds failed. The columns `status` and `message`" in finished.run("comparison")
    assert finished.scores(methods=BUILT_IN) == clean.scores()
    outcomes = {
        name: [(row["status"], bool(row["auc"])) for row in finished.scores(methods=[name])]
        for name in ("raises", "hangs", "crashes")
    }
    assert outcomes == {
        "raises": [("error", False)] * 3,
        "hangs": [("timeout", False), ("ok", True), ("ok", True)],
        "crashes": [("crashed", False)] * 3,
    }
    assert finished.scores(methods=["raises"])[0]["message"] == "RuntimeError: no luck"
    assert "2/3" in (finished.results / "tables/table5_extended.md").read_text().replace(
        " of ", "/"
    )

    def timed_folds():
        columns = ("dataset", "method", "fold", "auc", *TIMINGS)
        rows = [row for row in read_rows(finished.path / COMPARISON) if row["status"] == "ok"]
        return {tuple(row[name] for name in columns) for row in rows}

    before = timed_folds()
    shutil.rmtree(finished.path / "broken")
    output = finished.run(COMPARISON, "--config", "retry_failed=true")
    assert fits_in(output) == {f"comparison/concept25/{name}" for name in outcomes}
    assert all(like_minimax(finished, name) for name in outcomes)
    assert before < timed_folds()  # Their timings show that they were not refitted.
    assert "Nothing to be done" in finished.run(COMPARISON)


def test_a_killed_run_loses_only_the_fold_in_flight(clean, finished):
    add_faulty(finished, "Stalls")
    process = finished.start(COMPARISON)
    wait_for_the_stall(finished, process)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()

    assert "--unlock" in finished.run(COMPARISON, succeeds=False)
    finished.run("--unlock")
    assert fits_in(finished.run(COMPARISON)) == {"comparison/concept25/stalls"}
    assert len(list((finished.path / "broken").iterdir())) == 3 + 1  # Fits begun: one twice.
    assert finished.scores(methods=BUILT_IN) == clean.scores()
    assert like_minimax(finished, "stalls")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_a_killed_command(finished, number):
    add_faulty(finished, "Stalls")
    launch = "import sys; from bagspace.launch.process import run; run(sys.argv[1:])"
    process = finished.start(COMPARISON, prefix=[sys.executable, "-c", launch])
    wait_for_the_stall(finished, process)
    below = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(number)
    process.communicate(timeout=100)
    deadline = time.monotonic() + 60
    while left := [*filter(is_alive, below)]:
        assert time.monotonic() < deadline, left
        time.sleep(0.05)
    assert not list(finished.path.glob(".snakemake/locks/*"))
    assert "crashed" not in next(finished.results.rglob("stalls/0.journal")).read_text()


def test_damaged_work_files_are_made_again(clean, finished):
    os.truncate(finished.results / "work/folds/comparison/musk1/mind/0.json", 0)
    summary = finished.results / "work/bags/concept25/summary.json"
    summary.write_bytes(bytes(summary.stat().st_size))
    finished.run(COMPARISON)
    assert finished.scores() == clean.scores()
    assert (
        summary.read_bytes() == (clean.results / summary.relative_to(finished.results)).read_bytes()
    )


def test_truncated_matrices_are_computed_again(clean, finished):
    matrices = {file: file.stat().st_size for file in finished.path.glob("cache/distances/*.npy")}
    for file, size in matrices.items():
        os.truncate(file, size // 2)
    finished.run(COMPARISON, "--forcerun", "fit_folds")
    assert finished.scores() == clean.scores()
    assert any(file.stat().st_size == size for file, size in matrices.items())


@pytest.fixture
def server(downloads):
    class Mirror(BaseHTTPRequestHandler):
        def do_GET(self):
            body, fault = Path(downloads + self.path).read_bytes(), self.server.fault
            self.send_response(fault if isinstance(fault, int) else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if not isinstance(fault, int):
                self.wfile.write({"cut": body[:1000], "other": body[::-1]}.get(fault, body))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as http:
        http.url = f"http://127.0.0.1:{http.server_port}"
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield http
        http.shutdown()


def assert_explained(message, address, cause):
    for part in ("musk1", address, cause, "BAGSPACE_MIRROR", "--config skip=musk1"):
        assert part in message


@pytest.mark.parametrize(
    ("fault", "cause"), [(404, "404"), (500, "500"), ("cut", "failed"), ("other", "checksum")]
)
def test_a_bad_download_is_explained_and_not_kept(server, tmp_path, monkeypatch, fault, cause):
    monkeypatch.setenv("BAGSPACE_OFFLINE", "1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    server.fault = fault
    source = Plan(load_config([TINY])).source("musk1")
    with pytest.raises(DatasetUnavailableError) as caught:
        download_dataset(source, Places(str(tmp_path), server.url), tmp_path / "pointer.json")
    assert_explained(str(caught.value), server.url, cause)
    assert not [*tmp_path.rglob("*.whl"), *tmp_path.glob("pointer.json")]


def test_a_bad_download_stops_the_run_and_is_never_used(clean, fresh, server):
    fresh.env |= {"BAGSPACE_MIRROR": server.url, "NO_PROXY": "127.0.0.1"} | BLANK_FIGURES
    fresh.config["methods"] = ["minimax"]
    server.fault = "other"
    output = fresh.run(COMPARISON, succeeds=False, cores=1)
    message = [line for line in output.splitlines() if line.startswith("bagspace: error")][-1]
    assert_explained(message, server.url, "checksum")
    assert set(rules_in(output)) == {"download_dataset"}
    assert not list(fresh.path.glob("cache/downloads/**/*.whl"))

    fresh.run("comparison", "datasets", "--config", "skip=musk1,fox")
    for table in fresh.results.glob("tables/table*"):
        assert "musk1" in table.read_text().lower(), table
    assert {row["dataset"] for row in fresh.scores()} == {"concept25"}

    server.fault = None
    fresh.run(COMPARISON)
    assert fresh.scores() == clean.scores(methods=["minimax"])


def test_two_studies_share_one_cache_at_once(clean, fresh, tmp_path):
    fresh.config |= {"cache": str(tmp_path / "one cache"), "methods": ["mind"]}
    other = Workdir(tmp_path / "another study", **fresh.config)
    other.env = fresh.env
    for process in [workdir.start(COMPARISON, cold=False) for workdir in (fresh, other)]:
        output, _ = process.communicate(timeout=600)
        assert process.returncode == 0, output
    assert fresh.scores() == other.scores() == clean.scores(methods=["mind"])
    assert len(list(tmp_path.glob("one cache/distances/*-mean.npy"))) == 2  # One per dataset.
    assert not list(tmp_path.glob("one cache/distances/nearest-*"))  # MInD alone needs no table.


def test_editing_the_library_reruns_what_depends_on_the_edit(clean, finished, tmp_path):
    finished.root = tmp_path / "checkout"
    for name in ("src", "config", "data", "profiles", "rules", "scripts"):
        shutil.copytree(ROOT / name, finished.root / name)
    shutil.copy2(ROOT / "Snakefile", finished.root)
    finished.env["PYTHONPATH"] = str(finished.root / "src")

    def rerun_after_editing(additions, *arguments):
        files = {finished.root / "src/bagspace" / name: text for name, text in additions.items()}
        originals = {file: file.read_text() for file in files}
        for file, addition in files.items():
            file.write_text(originals[file] + addition)
        output = finished.run(*arguments)
        for file, original in originals.items():
            file.write_text(original)
        return output

    edit, n_fits = "\nEDITED = 1\n", len(list(clean.results.glob("work/folds/*/*/*/*.json")))
    idle = {"evaluation/fold.py": "# Edited.\n", "cli/compare.py": edit}
    assert "Nothing to be done" in rerun_after_editing(idle, "--dry-run")
    plot = rules_in(rerun_after_editing({"reporting/build.py": edit}, "--dry-run"))
    assert {"noise", "table5", "report"} <= set(plot)
    assert not {"build_bags", "build_distances", "fit_folds"} & set(plot)
    for module in ("study/steps/fit.py", "learners/minimax.py"):
        rules = rules_in(rerun_after_editing({module: edit}, "--dry-run"))
        assert rules["fit_folds"] == n_fits, module
    assert not {"build_bags", "build_distances"} & set(rules)

    stored = set(finished.path.glob("cache/distances/*.npy"))
    measure = {"distances/measures/cauchy_schwarz.py": edit}
    output = rerun_after_editing(measure, "results/tiny/scores/measures.csv")
    assert fits_in(output) == {"measures/musk1/meanmin", "measures/musk1/cauchy_schwarz"}
    (added,) = set(finished.path.glob("cache/distances/*.npy")) ^ stored
    assert added.name.startswith("cauchy_schwarz-")
    assert finished.scores("scores/measures.csv") == clean.scores("scores/measures.csv")
