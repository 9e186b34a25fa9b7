"""Runs each page's fenced blocks in order, in one folder.

A block whose first line is `# name.py` or `# name.yaml` is that file. Other Python blocks share
their variables, and a shell block holds `bagspace` and `cd` commands.
"""

import os
import re
import runpy
import shlex
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from cohort_files import write_fcs, write_h5ad
from command_line import read_rows, succeed, write_rows
from synthetic_scores import grid

from bagspace.datasets.example_photos import write_photos
from bagspace.experiments import declared_experiments
from bagspace.models import load_model, model_info
from bagspace.reporting.build import compose_report
from bagspace.study.config import load_config
from bagspace.study.plan import Plan
from bagspace.study.schema import config_schema
from bagspace.utils.files import project_file
from tools.example_slides import write_slide

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"^```(python|yaml|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE = re.compile(r"# (\w+\.(?:py|yaml))(, continued)?\n")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", *sys.path])  # As in an interactive session.


@pytest.fixture
def own_cache(monkeypatch):
    monkeypatch.delenv("BAGSPACE_CACHE", raising=False)


def run_page(name, should_run=lambda block: True):
    """Return the variables that the page leaves, and the `outcomes` of its commands."""
    variables = {"__name__": "example", "outcomes": []}
    for language, block in BLOCK.findall((DOCS / name).read_text(encoding="utf-8")):
        if not should_run(block):
            continue
        if file := FILE.match(block):
            with Path(file[1]).open("a" if file[2] else "w", encoding="utf-8") as target:
                target.write(block)
        elif language == "python":
            exec(compile(block, name, "exec"), variables)
        else:
            assert language == "sh", "A YAML block must name its file"
            lines = block.replace("\\\n", "").splitlines()
            for program, *arguments in (shlex.split(line, True) for line in lines):
                outcome = {"bagspace": succeed, "cd": os.chdir}[program](*arguments)
                variables["outcomes"].append(outcome)
    return variables


def methods_that_ran(study):
    scores = read_rows(Path(study, "scores.csv"))
    assert {row["status"] for row in scores} == {"ok"}
    return {row["measure"] or row["method"] for row in scores}


def molecules():
    rings = ("c1ccccc1", "C1CCCCC1", "c1ccncc1")
    tails = {"C": 5.1, "CC": 5.5, "CCCCC": 7.2, "CCCCCO": 8}
    rows = [
        {"name": ring + tail, "smiles": ring + tail, "pKi": potency}
        | {"activity": "active" if potency > 6.5 else "inactive"}
        for ring in rings
        for tail, potency in tails.items()
    ]
    write_rows("molecules.csv", rows)


def run_section(title):
    """Run the blocks under one heading of use-your-data.md."""
    page = (DOCS / "how-to/use-your-data.md").read_text(encoding="utf-8")
    (section,) = (part for part in page.split("\n## ") if part.startswith(title))
    return run_page("how-to/use-your-data.md", lambda block: block in section)


def test_your_data(blank_figures):
    for title in ("Inspect", "Fit a model", "Explain", "Add covariates"):
        run_section(title)
    in_python = run_section("Choose a threshold")["model"]
    assert [row["label"] for row in read_rows("predictions.csv")] == [*"101010"]
    assert load_model("screen.skops").decision_threshold_ < 0 > in_python.decision_threshold_
    assert Path("why/prototypes.csv").is_file() and Path("relapse.skops").is_file()


def test_preparing_a_cohort():
    rng = np.random.default_rng(0)
    Path("slides").mkdir()
    for name in (f"P{number:02}-{part}" for number in range(24) for part in "ab"):
        np.save(f"slides/{name}.npy", rng.random((5, 3)))
    rows = [
        {"patient": f"P{i:02}", "grade": ["low", "high"][i % 2], "site": "ABC"[i % 3]}
        | {"family": f"F{i // 2}"}
        for i in range(24)
    ]
    write_rows("clinical.csv", rows)
    outcomes = run_page("how-to/prepare-a-cohort.md")["outcomes"]
    sizes = [int(re.search(r"Bags +(\d+)", outcome.out)[1]) for outcome in outcomes]
    assert sizes == [48, 32, 48, 24, 48]


def test_tasks():
    page = run_page("how-to/predict-other-targets.md")
    survival, is_high = page["survival"][:, 0], page["is_high"]
    assert page["c_index"] > 0.5 and survival[is_high].max() < survival[~is_high].min()
    assert ",".join(read_rows("potency.csv")[0]) == "bag,predicted,lower,upper,far,in_training"


def test_the_chemists_recipe(blank_figures):
    pytest.importorskip("rdkit")
    molecules()
    run_section("For a chemist")
    assert "RadiusOfGyration" in model_info("shapes.skops").feature_names
    assert Path("why/conformers.sdf").is_file()


def test_raw_objects():
    pytest.importorskip("transformers")
    write_photos(Path("photos"), 6, size=(100, 80))
    write_photos(Path("new_photos"), 2, first=6, size=(100, 80))
    reviews = [{"product": f"p{i // 2}", "text": f"It broke after {i} days."} for i in range(4)]
    write_rows("reviews.csv", reviews)
    assert len(run_page("how-to/embed-raw-objects.md")["predicted"]) == 2
    assert len(read_rows("review_bags/bags.csv")) == 2


def test_the_pathologists_recipe():
    torch = pytest.importorskip("torch")
    subtypes = ["IDC", "ILC"] * 4 + ["MBC", "[Not Available]"]
    rows = [{"case_id": f"TCGA-AA-{i:04}", "subtype": name} for i, name in enumerate(subtypes)]
    write_rows("clinical.csv", rows)
    Path("slides").mkdir()
    for index, tiles in enumerate(np.random.default_rng(0).random((20, 20, 6), "f4"), 2):
        torch.save(torch.tensor(tiles), f"slides/TCGA-AA-{index // 2:04}-DX{index % 2 + 1}.pt")
    run_section("For a pathologist")
    assert len(read_rows("why/instances.csv")) == 20
    assert len(load_model("slides.skops").prototypes_) == 14


def test_the_cytometrists_recipe():
    rng, diagnoses = np.random.default_rng(0), ["aml", "normal"] * 4
    for index, name in enumerate(diagnoses):
        events = rng.lognormal(6 + (name == "aml"), size=(50, 3))
        write_fcs(f"fcs/s{index}.fcs", events, ["FSC-A", "B1", "B2"], ["", "CD3", "CD4"])
    rows = [{"file": f"s{i}.fcs", "donor": i % 4, "diagnosis": d} for i, d in enumerate(diagnoses)]
    write_rows("samples.csv", rows)
    obs = {"sample": np.repeat([*"abcd"], 5), "disease": np.repeat(["no", "yes"], 10)}
    obs["cell_type"] = [*"TB"] * 10
    write_h5ad("atlas.h5ad", np.ones((20, 9)), obs, obsm={"X_pca": rng.normal(size=(20, 2))})
    run_section("For a cytometrist")
    assert model_info("cells.skops").feature_names == ["CD3", "CD4"]
    assert [row["label"] for row in read_rows("samples_predicted.csv")] == diagnoses
    assert [row["cell_type"] for row in read_rows("cell_types/instances.csv")] == obs["cell_type"]


def test_your_method(own_cache, blank_figures):
    is_published = project_file("data/published").is_dir()
    run_page("how-to/add-your-method.md", lambda block: is_published or "ranked.yaml" not in block)
    assert methods_that_ran("comparison") == {"mind", "my_method.QuantileSVM"}
    assert methods_that_ran("results/mine") == {"quantile_svm", "network", "medianmin"}


def test_comparison_on_the_command_line(own_cache, blank_figures):
    run_page("how-to/compare-methods.md", lambda block: block.startswith("bagspace"))
    assert methods_that_ran("comparison") == {"mind", "trees", "mean_pool", "bag_size"}


def test_comparison_in_python(own_cache, warm):
    result = run_page("how-to/compare-methods.md", lambda block: "import" in block)["result"]
    assert set(result.summary["method"]) == {"mind", "mean_pool"} and result.report.is_file()
    assert "</svg>" in Path("report/figures/drivers.svg").read_text("utf-8")


def test_validation(blank_figures):
    succeed("example", "demo")
    rows = read_rows("demo/bags.csv")
    write_rows("bags.csv", [row for row in rows if int(row["bag"][3:]) > 10])
    write_rows("external.csv", [row for row in rows if int(row["bag"][3:]) <= 12])
    page = run_page("how-to/validate-a-model.md", lambda block: "tcga" not in block)
    assert set(page["by_site"]["subgroup"]) == {"north", "south"}
    assert len(read_rows("validation/predictions.csv")) == 10


def test_heat_maps(blank_figures):
    for number in range(4):
        write_slide(Path("new"), f"s{number}", number, has_tumour=number > 1, grid=(8, 6))
    write_rows("labels.csv", [{"slide": f"s{i}", "label": int(i > 1)} for i in range(4)])
    succeed("fit", "new/features", "--label-table=labels.csv", "--method=mind", "--out=model.skops")
    for number in range(3):
        Path(f"new/features/s{number}.h5").unlink()
    files = run_page("how-to/draw-heat-maps.md")["files"]
    assert {file.name for file in files} == {"s3.png", "s3.geojson"}
    assert Path("why/heat_maps/s3.png").is_file()


def test_large_data():
    assert run_page("how-to/work-with-large-data.md")["model"].approximation_ == "256 landmarks"


def test_api():
    assert run_page("reference/api.md")["distances"].shape == (50, 50)


def test_extending(monkeypatch):
    run_page("../CONTRIBUTING.md")
    (experiment,) = runpy.run_path("costs.py")["EXPERIMENTS"]
    monkeypatch.setitem(declared_experiments(), experiment.name, experiment)
    monkeypatch.setattr("bagspace.study.config.config_schema", config_schema.__wrapped__)
    settings = {"name": "s", "datasets": ["musk1"], "experiments": {"costs": {"C": [1, 5]}}}
    (job,) = Plan(load_config([], settings)).jobs.values()
    assert [cell.estimator["params"] for cell in job.cells] == [{"C": 1}, {"C": 5}]
    report = compose_report("costs", {}, scores=grid("costs", value=[1, 5]))
    assert report.tables["costs"].columns == ["C = 1", "C = 5"]
    assert set(report.figures) == {"costs"}


def test_measures():
    page = run_page("explanation/measures.md")
    distances = partial(page["bag_distances"], page["two"])
    assert distances(symmetrize=None).tolist() == [[0, 11], [9, 0]]
    assert [distances(measure=name)[0, 1] for name in ("meanmin", "maxmin")] == [10, 13]
    assert page["approximate"].shape == (92, 92) and any(Path("distances").iterdir())


def test_automil():
    views = run_page("explanation/automil.md")["model"].views_
    page = (DOCS / "explanation/automil.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE)) == set(views)


def test_statistics(monkeypatch, capsys):
    monkeypatch.chdir(DOCS.parent)
    run_page("explanation/statistics.md")
    assert capsys.readouterr().out.split() == ["1.7857", "2.015"]


def test_config():
    run_page("reference/config.md")
    assert {"comparison", "curves"} <= set(Plan(load_config(["small.yaml"])).settings)


def test_file_formats():
    import pandas as pd

    write_rows("molecules.csv", [{"bag": i, "label": i % 2, "f1": i / 3} for i in range(4)])
    Path("slides").mkdir()
    for name in "ab":
        np.save(f"slides/{name}.npy", np.eye(3))
    clinical = {"slide": ["b", "a"], "grade": [2, 1], "patient": ["p", "q"]}
    pd.DataFrame(clinical).to_excel("clinical.xlsx", index=False)
    variables = run_page("reference/file-formats.md")
    assert (variables["y"].tolist(), variables["data"].y.tolist()) == ([0, 1, 0, 1], [1, 2])


def test_datasets():
    assert len(run_page("reference/datasets.md")["bags"]) == 92


def test_the_config_of_a_study():
    run_page("how-to/run-a-study.md", FILE.match)
    jobs = Plan(load_config([Path("small.yaml")])).jobs.values()
    fitted = {(job.dataset, cell.method) for job in jobs for cell in job.cells}
    assert len(fitted) == 6 and ("elephant", "miles") in fitted


def test_redrawing_from_scores(blank_figures):
    scores = grid("comparison", dataset=["musk1"], method=["mind", "miles"])
    Path("results/small").mkdir(parents=True)
    scores.assign(balanced_accuracy=0.75).to_csv("results/small/scores.csv", index=False)
    run_page("reference/results.md")
    rows = read_rows("redrawn/tables/table5_extended.csv")
    assert [float(row["balanced_accuracy"]) for row in rows] == [75, 75]
