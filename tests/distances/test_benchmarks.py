import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fnmatch import filter as matching
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from bagspace import bag_distances
from benchmarks import __main__ as command
from benchmarks import screens
from benchmarks.harness import Outcome, Race
from benchmarks.timings import FOLDER, read_timings, store_timing
from tools import timing_blocks

ROOT = Path(__file__).resolve().parents[2]


def benchmarks(*arguments):
    line = [sys.executable, "-m", "benchmarks", *map(str, arguments)]
    return subprocess.run(line, cwd=ROOT, capture_output=True, text=True, timeout=300)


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


def test_publishing_replaces_only_measured_rows(tmp_path, monkeypatch, capsys):
    def publish(*rows, seconds="1", is_sound=True):
        cells = ("work", seconds and "peer", seconds, *"abcde", "target")
        monkeypatch.setattr(Race, "run", lambda *_: Outcome(Race.header, cells, is_sound))
        command.main([*rows, "--publish", "--output", str(tmp_path / "page.md")])
        return [(name, row["Ours, s"]) for name, row in read_timings(tmp_path, "races").items()]

    monkeypatch.setattr(command, "FOLDER", tmp_path)
    monkeypatch.setattr(command, "process", ThreadPoolExecutor)
    monkeypatch.setattr(command.os, "environ", dict(command.os.environ))
    publish("emd-musk2", "mind-african")
    expected = [("meanmin-web1", "2"), ("emd-musk2", "2"), ("mind-african", "1")]
    assert publish("emd-musk2", "meanmin-web1", seconds="2") == expected
    assert publish("emd-musk2", is_sound=False) == publish("emd-musk2", seconds="") == expected

    with pytest.raises(SystemExit):
        publish("--thin", "2")
    assert "leave out --thin" in capsys.readouterr().err


def test_a_table_of_timings_names_its_machine_and_refuses_a_second(tmp_path, monkeypatch):
    def table(name, machine):
        row = {"Row": name, "Work": name, "Ours, s": "1", "Machine": machine}
        store_timing(tmp_path, "release", row, list(command.CASES))
        return timing_blocks.TIMING_BLOCKS["timings_example"](None)

    monkeypatch.setattr(timing_blocks, "FOLDER", tmp_path)
    assert table("example-compare", "an abacus").endswith("Machine: an abacus.")
    with pytest.raises(ValueError, match="from an abacus and from a slide rule"):
        table("example-predict", "a slide rule")
    assert table("example-compare", "a slide rule").endswith("Machine: a slide rule.")


def test_the_docs_show_rows_that_can_be_measured_again():
    for table, columns, patterns in timing_blocks.TIMINGS.values():
        cases = {name: case for name, case in command.CASES.items() if case.table == table}
        assert set(read_timings(FOLDER, table)) <= set(cases)
        for pattern in patterns.split():
            assert set(columns) <= set(cases[matching(cases, pattern)[0]].header)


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
