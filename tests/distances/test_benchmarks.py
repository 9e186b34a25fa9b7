import subprocess
import sys
from pathlib import Path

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
