"""What rules/internals.smk takes from Snakemake beyond its documented means.

`test_clusters.py` tests the patch for a cluster's threads, `test_module.py` a module's handlers and
benchmarks, and `test_stale.py` the input that is added to every rule.
"""

import re
import sys
import tomllib
from importlib.metadata import version

import pytest
from packaging.requirements import Requirement
from workflow_runner import ROOT, Workdir

WITNESS = """
import psutil

with open(snakemake.output[0], "w") as file:
    print(snakemake.params.timers, psutil.Process().cmdline(), file=file)
"""
# A script that starts before the fork server listens gets a Python of its own, so one rule waits.
RULES = """
import threading

rule wait:
    output: touch("waited")
    params: folder=lambda _: Path(sys.executable).parent
    shell: "[[ {params.folder} != */bagspace-???????? ]] || until [ -S {params.folder}/socket ]; "
        "do sleep 0.1; (( SECONDS < 120 )); done"

rule witness:
    input: "waited"
    output: "seen"
    params: timers=lambda _: sum(isinstance(one, threading.Timer) for one in threading.enumerate())
    script: "witness.py"
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the fork server")
@pytest.mark.parametrize("is_forked", [True, False])
def test_local_jobs_are_forks_unless_told_otherwise_and_leave_no_timers(tmp_path, is_forked):
    study = Workdir(tmp_path)
    study.root = tmp_path
    (tmp_path / "Snakefile").write_text(f'include: "{ROOT}/Snakefile"\n{RULES}')
    (tmp_path / "witness.py").write_text(WITNESS)
    study.env |= {} if is_forked else {"BAGSPACE_FORK_SERVER": "0"}
    study.run("seen", cold=True)
    timers, command = (tmp_path / "seen").read_text().split(" ", 1)
    assert ("'--listen'" in command) == is_forked
    assert timers == "0"


def test_only_the_tested_release_of_snakemake_is_allowed():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (allowed,) = (one for one in map(Requirement, dependencies) if one.name == "snakemake")
    major, minor, *_ = map(int, version("snakemake").split("."))
    assert version("snakemake") in allowed.specifier
    assert not any(f"{major}.{minor + step}.99" in allowed.specifier for step in (-1, 1))
    (lowest,) = re.findall(r'min_version\("(.+)"\)', (ROOT / "Snakefile").read_text())
    assert f">={lowest}" in map(str, allowed.specifier)


def test_no_other_rule_file_reaches_into_snakemake_or_the_command():
    reaching = r"workflow\.(_|modifier|scheduler)|module_globals|sys\.executable|bagspace\.cli"
    files = [ROOT / "Snakefile", *ROOT.glob("rules/*.smk"), *ROOT.glob("scripts/*.py")]
    assert [file.name for file in files if re.search(reaching, file.read_text())] == [
        "internals.smk"
    ]
