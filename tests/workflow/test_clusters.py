import csv
import os
import re
import shutil
import sys

import pytest
from snakemake.iocontainers import Wildcards
from snakemake.utils import available_cpu_count
from workflow_runner import COMPARISON, ROOT

from bagspace.bags.rows import SMALL
from bagspace.study.config import load_config
from bagspace.study.plan import Plan
from bagspace.study.resources import Needs
from bagspace.study.sizes import MAPPED_ABOVE

# Stands in for PBS: notes what was asked for, and runs the job script in the background.
QSUB = """#!/bin/sh
echo "$*" >> requests
for script; do :; done
sh "$script" >> jobs.log 2>&1 &
echo $!
"""
# Snakemake waits ten seconds longer each time it finds a job unfinished, so this waits for the job.
SQUEUE = """#!/bin/sh
while [ -n "$({squeue} --noheader)" ]; do sleep 0.2; done
exec {squeue} "$@"
"""
WITNESS = """
import os
import psutil
from bagspace import MInD

class Witness(MInD):
    def fit(self, bags, y):
        above = [process.name() for process in psutil.Process().parents()]
        with open("jobs", "a") as file:
            print(os.environ.get("SLURM_JOB_ID"), "slurmstepd" in above, file=file)
        return super().fit(bags, y)
"""


@pytest.fixture
def unfitted(clean, tmp_path):
    """The tiny study with one matrix and the fits on it left to do."""
    workdir = clean.copy_to(tmp_path / "cluster")
    workdir.config["methods"] = ["mind"]
    shutil.rmtree(workdir.path / "cache/distances")
    for stage in ("distances/concept25", "folds/comparison/concept25"):
        shutil.rmtree(workdir.results / "work" / stage)
    (workdir.path / COMPARISON).unlink()
    workdir.env["PATH"] = os.pathsep.join([str(tmp_path), f"{sys.prefix}/bin", workdir.env["PATH"]])
    return workdir


def test_cluster_generic_asks_for_threads_and_gives_the_local_scores(clean, unfitted, tmp_path):
    (tmp_path / "qsub").write_text(QSUB)
    (tmp_path / "qsub").chmod(0o755)
    profile = ROOT / "profiles/cluster-generic"
    threads = available_cpu_count() + 1  # More than the login node has.
    unfitted.run(
        *(COMPARISON, "--profile", profile, "--seconds-between-status-checks", "1"),
        *("--set-threads", f"build_distances={threads}", "--max-threads", str(threads)),
        *("--max-jobs-per-timespan", "100/1s"),  # Snakemake waits one such span before it ends.
        cores="all",
    )
    assert unfitted.scores() == clean.scores(methods=["mind"])
    requests = (unfitted.path / "requests").read_text().splitlines()
    assert [request.split()[2] for request in requests] == ["build_distances", "fit_folds"]
    assert f"ncpus={threads}:" in requests[0]
    assert "select=1:ncpus=1:mem=10" in requests[-1]


def test_slurm_fits_within_its_jobs_and_gives_the_local_scores(clean, unfitted, tmp_path):
    if os.geteuid() or not all(map(shutil.which, ("slurmctld", "slurmd", "sbatch", "munged"))):
        pytest.skip("starting Slurm needs root, slurmctld, slurmd, slurm-client and munge")
    (tmp_path / "squeue").write_text(SQUEUE.format(squeue=shutil.which("squeue")))
    (tmp_path / "squeue").chmod(0o755)
    (unfitted.path / "witness.py").write_text(WITNESS)
    unfitted.config["methods"] = [{"name": "witness", "class": "witness.Witness"}]
    unfitted.config["exclude"] = [{"dataset": "musk1", "method": "witness"}]
    output = unfitted.run(
        *(COMPARISON, "--profile", ROOT / "profiles/slurm", "--slurm-no-account"),
        *("--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "1"),
        *("--seconds-between-status-checks", "1", "--max-jobs-per-timespan", "100/1s"),
        prefix=[ROOT / ".ci/with-slurm"],
    )
    _, fitting = re.findall(r"submitted with SLURM jobid (\d+)", output)
    assert set((unfitted.path / "jobs").read_text().splitlines()) == {f"{fitting} True"}
    local = [row for row in clean.scores(methods=["mind"]) if row["dataset"] == "concept25"]
    assert unfitted.scores() == [row | {"method": "witness"} for row in local]
    with (unfitted.results / "logs/fit_folds/comparison/concept25/witness/0.tsv").open() as file:
        assert 100 < float(next(csv.DictReader(file, delimiter="\t"))["max_rss"]) < 1000


def test_the_report_of_one_dataset_asks_for_the_memory_to_load_it():
    config = {"name": "s", "datasets": [{"name": "ajax_orange"}], "methods": [{"name": "mind"}]}
    needs = Needs(Plan(load_config([], config)), str)
    assert needs.report_memory("comparison", 1) == 2000
    assert 2000 + 47414 * 30 * 8 / 1e6 < needs.report_memory("summary", 1) < 2100


def test_a_fit_asks_for_what_its_method_declares_and_an_unknown_one_for_more():
    tuned = {"name": "tuned", "method": "mean_pool", "grid": {"C": [1, 10]}}
    config = {"name": "s", "datasets": ["ajax_orange"], "methods": ["mean_pool", "miles", tuned]}
    needs = Needs(Plan(load_config([], config)), str)
    place = {"experiment": "comparison", "dataset": "ajax_orange", "batch": "0"}
    jobs = [Wildcards(fromdict=place | {"unit": unit}) for unit in ("mean_pool", "miles", "tuned")]
    for request in (needs.fit_memory, needs.fit_time):
        pooled, miles, unknown = (request(job, 1) for job in jobs)
        assert pooled < min(miles, unknown)
    assert MAPPED_ABOVE == SMALL
