"""Running the real workflow in a folder, for the tests."""

import csv
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]
TINY = ROOT / "tests/workflow/tiny.yaml"
COMPARISON = "results/tiny/scores/comparison.csv"
TIMINGS = ("fit_seconds", "predict_seconds")


def read_rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def untimed(rows):
    return [{key: value for key, value in row.items() if key not in TIMINGS} for row in rows]


class Workdir:
    """A working folder with its own cache, and the tiny config with some keys replaced."""

    def __init__(self, path, **settings):
        self.path, self.results, self.root = path, path / "results/tiny", ROOT
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("BAGSPACE_")}
        self.env["BAGSPACE_OFFLINE"] = "1"
        self.config = yaml.safe_load(TINY.read_text()) | settings
        path.mkdir(parents=True, exist_ok=True)

    def copy_to(self, path):
        shutil.copytree(self.path, path)
        copy = Workdir(path, **self.config)
        copy.env = dict(self.env)
        return copy

    def command(self, *arguments, cores=2):
        (self.path / "study.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False))
        snakemake = [sys.executable, "-m", "snakemake", "--snakefile", self.root / "Snakefile"]
        return [*snakemake, *arguments, "--cores", str(cores), "--configfile", "study.yaml"]

    def start(self, *arguments, prefix=(), **options):
        return subprocess.Popen(
            [*prefix, *self.command(*arguments, **options)],
            cwd=self.path,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, succeeds=True, **options):
        """Return what Snakemake printed."""
        process = self.start(*arguments, **options)
        output, _ = process.communicate(timeout=900)
        assert (process.returncode == 0) == succeeds, output[-6000:]
        return output

    def scores(self, name="scores/comparison.csv", methods=None):
        rows = untimed(read_rows(self.results / name))
        return [row for row in rows if methods is None or row["method"] in methods]


def rules_in(output):
    """How many jobs of each rule were run, or would be."""
    return Counter(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE))


def fits_in(output):
    """The experiment, dataset and method or measure of each fitting job."""
    return set(re.findall(r"output: \S*/work/folds/(\S+)/\d+\.json", output))
