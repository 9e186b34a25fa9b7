"""The README and the tutorials work as they are written, and print what they show.

What installs packages or runs a whole study is only planned. The pages still take minutes, so they
run in the second pass, `make test ARGS=--remaining`.
"""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import typer
from command_line import read_rows, succeed
from learner_checks import planted

from bagspace.cli._app import app
from bagspace.evaluation.specs import build
from bagspace.study.config import load_config
from bagspace.study.plan import Plan
from tools.tutorials import ROOT, blocks, follow, output_of

NUMBER = re.compile(r"[-+−]?\d+(?:[.,]\d+)*")
WHOLE_STUDY = {"--cores", "--profile"}


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("ARGS", "MAKEFLAGS"):  # Those of `make test` would reach the pages' own `make`.
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def second_pass(request):
    if not request.config.getoption("remaining"):
        pytest.skip("it is slow, and runs with --remaining")
    request.getfixturevalue("blank_figures")


def run(words):
    match words:
        case ["make", *arguments]:
            plan = output_of(["make", "--dry-run", "-C", str(ROOT), *arguments])
            studies = re.findall(r"tools\.run_quietly (.*)", plan)
            return "".join(run(["snakemake", *shlex.split(study)]) for study in studies)
        case ["snakemake", *arguments]:
            dry = ["--dry-run"] if WHOLE_STUDY & set(arguments) else []
            return output_of([sys.executable, "-m", "snakemake", *dry, *arguments])
        case ["bagspace", "verify", *arguments]:  # Its study was only planned.
            typer.main.get_command(app).commands["verify"].make_context("verify", arguments)
            return ""
        case ["bagspace", *arguments]:
            return succeed(*arguments).out
        case ["pdflatex", *_] if not shutil.which("pdflatex"):
            pytest.skip("pdflatex is not installed")
    return output_of(words)


def wording(text):
    """Numbers can differ between processors and between versions of a library."""
    return " ".join(NUMBER.sub("0", text).split())


def check(name):
    """Follow a page, and return what it printed. In the output that it shows, … is a gap."""
    printed = follow(ROOT / name, run)
    shown = "".join(block for language, block in blocks(ROOT / name) if language == "text")
    parts, found = re.split("[…\n]", shown), wording(printed)
    assert shown and [part for part in parts if wording(part) not in found] == []
    return printed


def ranking(folder):
    rows = read_rows(Path(folder, "tables/summary.csv"))
    return {row["method"]: float(row["value"]) for row in rows if row["metric"] == "auc"}


def test_the_worked_example_of_meanmin():
    name = "docs/explanation/bags.md"
    assert ("text", check(name)) in blocks(ROOT / name)


def test_a_new_network_takes_under_twenty_lines():
    page = blocks(ROOT / "docs/tutorials/benchmark-a-new-method.md")
    needed = [block for _, block in page if re.match(r"# my_net|pdflatex|.*deep\.yaml", block)]
    lines = [line for block in needed for line in block.splitlines() if line[:1] not in "#"]
    assert len(needed) == 4 and len(lines) < 20


def test_the_readme(second_pass):
    assert float(re.search(r"AUC: (\S+)", check("README.md"))[1]) > 0.9
    assert len(read_rows("demo/predictions.csv")) == 6
    assert Path("results/published/figures/figure7_learning_curves.pdf").is_file()


def test_reproducing_the_paper(second_pass):
    assert "results/paper/report.html" in check("docs/tutorials/reproduce-the-paper.md")
    assert Path("results/published/report.html").is_file()


def test_analysing_a_cohort(second_pass):
    check("docs/tutorials/analyse-a-cohort.md")
    scores, (external,) = ranking("comparison"), ranking("validation").values()
    assert scores["mind"] > external > max(scores["mean_pool"], scores["trees"])
    assert read_rows("why/features.csv")[0]["name"] == "Ki67"
    top = max(read_rows("why/instances.csv"), key=lambda row: float(row["contribution"]))
    assert top["cell_type"] == "T"


def test_starting_from_raw_objects(second_pass):
    pytest.importorskip("transformers")
    assert "62 (+" in check("docs/tutorials/start-from-raw-objects.md")
    assert [row["label"] for row in read_rows("predictions.csv")] == ["plain", "star"] * 2
    assert Path("why/images/tray41.png").is_file()


def test_benchmarking_a_new_method(second_pass, monkeypatch):
    pytest.importorskip("torch")
    check("docs/tutorials/benchmark-a-new-method.md")
    own = [row for row in read_rows("results/deep/scores.csv") if row["method"] == "DeepSet"]
    assert [row["status"] for row in own] == ["ok"] * 30
    assert Path("ranking.pdf").is_file()
    monkeypatch.syspath_prepend(Path.cwd())
    jobs = Plan(load_config([Path("deep.yaml")])).jobs.values()
    (cell,) = next(job for job in jobs if job.dataset == "musk1").cells
    model = build(cell.estimator, task="classification").fit(*planted())
    assert model.score(*planted(seed=1)) > 0.85
