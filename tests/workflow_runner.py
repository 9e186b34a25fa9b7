"""Running the real workflow in a folder, for the tests."""

import atexit
import csv
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml

from bagspace.study.run.fork_server import CLIENT

ROOT = Path(__file__).resolve().parents[1]
TINY = ROOT / "tests/workflow/tiny.yaml"
COMPARISON = "results/tiny/scores/comparison.csv"
TIMINGS = ("fit_seconds", "predict_seconds")
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")}
# With this in its environment, a warm run builds each figure but saves a placeholder. Rendering
# is most of the time of a small study, so it is left to the tests that are about it.
BLANK_FIGURES = {"BLANK_FIGURES": "1"}
# Python looks for garbage after this many new objects, and by default after 700.
RARE_COLLECTIONS = 100_000
# Snakemake, its fork server and its scripts are forked, unless they may use more threads.
WRAPPER = """#!/bin/sh
case "$OMP_NUM_THREADS $*" in
    *" -m snakemake "* | "1 /"*.snakemake/scripts/*.py | "1 -P -m "*" --listen "*)
        exec {client} "$@" ;;
esac
exec {python} "$@"
"""

# In no test may a report catch an error and print it in place of a table or a figure.
os.environ["BAGSPACE_STRICT"] = "1"

_wrappers = {}


def read_rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def untimed(rows):
    return [{key: value for key, value in row.items() if key not in TIMINGS} for row in rows]


def warm_python(env):
    """A stand-in for `sys.executable` that has the libraries imported already."""
    if sys.platform != "linux":  # Elsewhere system libraries do not survive a fork.
        return sys.executable
    # Python reads these as it starts, so a fork cannot take them on.
    key = frozenset(item for item in env.items() if item[0].startswith("PYTHON"))
    if key not in _wrappers:
        folder, here = Path(tempfile.mkdtemp(prefix="bagspace-")), ROOT / "tests/workflow"
        atexit.register(shutil.rmtree, folder)
        address, wrapper = str(folder / "socket"), folder / "python"
        client = [sys.executable, "-I", "-S", str(CLIENT), address]
        wrapper.write_text(WRAPPER.format(client=shlex.join(client), python=shlex.quote(client[0])))
        wrapper.chmod(0o700)
        with socket.create_server(address, family=socket.AF_UNIX) as listener:
            arguments = [str(listener.fileno()), wrapper, str(RARE_COLLECTIONS)]
            server = subprocess.Popen(
                [sys.executable, "-P", here / "warm_server.py", *arguments],
                env=env | ONE_THREAD,
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
            )
        atexit.register(server.communicate)
        _wrappers[key] = str(wrapper)
    return _wrappers[key]


class Workdir:
    """A working folder with its own cache, and the tiny config with some keys replaced."""

    def __init__(self, path, **settings):
        self.path, self.results, self.root = path, path / "results/tiny", ROOT
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("BAGSPACE_")}
        self.env |= {"BAGSPACE_OFFLINE": "1", "BAGSPACE_STRICT": "1"}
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

    def start(self, *arguments, prefix=(), cold=True, **options):
        """A `cold` run starts a new Python for Snakemake and for each job, as a user's does."""
        command = self.command(*arguments, **options)
        if not (cold or prefix):
            command[0] = warm_python(self.env)
        return subprocess.Popen(
            [*prefix, *command],
            cwd=self.path,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, succeeds=True, cold=False, **options):
        """Return what Snakemake printed."""
        process = self.start(*arguments, cold=cold, **options)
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
