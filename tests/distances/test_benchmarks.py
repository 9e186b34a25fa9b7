import subprocess
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from bagspace import bag_distances
from benchmarks import screens

ROOT = Path(__file__).resolve().parents[2]


def benchmarks(*arguments):
    command = [sys.executable, "-m", "benchmarks", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)


def test_chosen_rows_are_checked_and_written(tmp_path, mirror):
    output = tmp_path / "table.md"
    run = benchmarks("meanmin-brown", "images-blocks", "--thin", 40, "--output", output)
    assert run.returncode == 0, run.stdout + run.stderr
    hardware, race, trial = output.read_text().split("\n\n")
    assert "cores" in hardware
    cells = dict(zip(*(line.split(" | ") for line in race.splitlines()[::2]), strict=True))
    assert cells["Peer"] == "`cdist` loop"
    assert cells["Difference"] == "none" or float(cells["Difference"]) < 1e-12
    assert "bit for bit" in trial


def test_an_unknown_row_is_refused():
    run = benchmarks("meanmax")
    assert run.returncode == 2
    assert "no row begins with 'meanmax'" in run.stderr


def test_blas_may_choose_its_kernel_and_the_page_names_it(tmp_path, monkeypatch):
    ask = [sys.executable, "-c", "from benchmarks import peers; print(peers.blas_kernels())"]
    monkeypatch.delenv("OPENBLAS_CORETYPE", raising=False)
    best = subprocess.run(ask, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Nehalem")
    output = tmp_path / "table.md"
    run = benchmarks("meanmin-faiss", "miles-noise", "--thin", 20, "--output", output)
    assert run.returncode == 0, run.stdout + run.stderr
    assert f"with the kernel {best.strip()}." in output.read_text()
    assert "instances kept" in output.read_text()


def test_the_row_of_faiss_says_when_it_is_skipped(monkeypatch):
    monkeypatch.setattr(screens, "find_spec", lambda name: None)
    outcome = next(case for case in screens.CASES if case.name == "meanmin-faiss").run(1)
    assert outcome.is_sound
    assert len(outcome.cells) == len(outcome.header)
    assert "**skipped**: FAISS is absent" in outcome.cells[-1]


def test_the_peer_of_the_gpu_computes_meanmin():
    pytest.importorskip("torch")
    expected = bag_distances(*screens._slides(64, 100))
    assert_allclose(screens.cdist_slides(64, 100, "cpu")(), expected, rtol=1e-4)
