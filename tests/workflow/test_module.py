"""The study as a module of another workflow."""

import shutil

import pytest
from workflow_runner import COMPARISON, Workdir, rules_in

MODULE = """
from bagspace import SNAKEFILE

module mil:
    snakefile: SNAKEFILE
    config: config

use rule * from mil as mil_*
"""
OWN_RULES = """
use rule fit_folds from mil as mil_fit_folds with:
    priority: 1

rule measure:
    output: config["table"]
    params: code="of the parent's own"
    shell: "cp raw.csv {output}"

onstart:
    print("The parent starts")

onsuccess:
    print("The parent ends")

assert "cache" not in config and "metric" not in config
"""


def as_parent(workdir, text):
    workdir.root = workdir.path
    (workdir.path / "Snakefile").write_text(text)
    return workdir


def test_a_module_gives_the_scores_of_the_main_workflow(clean, finished):
    parent = as_parent(finished, MODULE)
    parent.config |= {"samples": ["a key of the parent's"], "methods": ["mind"]}
    shutil.rmtree(parent.results / "work/folds")
    output = parent.run(COMPARISON)
    assert rules_in(output) == {"mil_fit_folds": 2, "mil_collect_scores": 1}
    assert output.count("keys that bagspace does not read: samples") == 1
    assert parent.scores() == clean.scores(methods=["mind"])
    assert "max_rss" in (parent.results / "logs/fit_folds/comparison/musk1/mind/0.tsv").read_text()


def test_a_parent_makes_the_data_and_changes_a_rule(tmp_path):
    parent = as_parent(Workdir(tmp_path), MODULE + OWN_RULES)
    parent.config = {"name": "tiny", "table": "made.csv", "folds": 2, "repeats": 1}
    parent.config |= {"datasets": [{"name": "d", "path": "made.csv"}], "methods": ["minimax"]}
    rows = (f"b{bag},{bag % 2},{bag % 2 * 9 + bag / 9 + row}" for bag in range(8) for row in (0, 1))
    (tmp_path / "raw.csv").write_text("\n".join(["bag,label,x", *rows]))
    output = parent.run(COMPARISON)
    assert rules_in(output)["measure"] == 1
    for said in ("The parent starts", "The parent ends", "The results are in"):
        assert output.count(said) == 1
    assert [row["auc"] for row in parent.scores()] == ["1.0", "1.0"]
    assert "Nothing to be done" in parent.run(COMPARISON)

    timed = (tmp_path / COMPARISON).read_text()
    parent.run(COMPARISON, "--forcerun", "mil_fit_folds")
    assert (tmp_path / COMPARISON).read_text() != timed
    shutil.rmtree(tmp_path / ".snakemake")
    parent.config["time_limit"] = 77
    assert set(rules_in(parent.run(COMPARISON, "--dry-run"))) == {
        "mil_fit_folds",
        "mil_collect_scores",
    }


@pytest.mark.parametrize("line", ['prefix: "sub"', 'replace_prefix: {"results": "sub"}'])
def test_a_prefix_is_refused(tmp_path, line):
    parent = as_parent(Workdir(tmp_path), MODULE.replace("    config:", f"    {line}\n    config:"))
    assert "Set `results`" in parent.run("--dry-run", succeeds=False)
