import json
import os
import runpy
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from workflow_runner import COMPARISON, ROOT, fits_in, read_rows, rules_in

from bagspace import MInD, load_dataset
from bagspace.evaluation.score_format import KEY
from bagspace.learners import MILES, BagScaler
from bagspace.study.config import load_config
from bagspace.study.provenance.trace import trace
from bagspace.study.provenance.verify import compare_runs, recompute
from bagspace.utils.text import write_csv

HEADER = (
    "experiment,dataset,method,measure,classifier,setting,value,n_train,repeat,fold,status,message,"
    "auc,average_precision,accuracy,balanced_accuracy,fit_seconds,predict_seconds,"
    "r2,rmse,mae,spearman,c_index,pooled,n_test,repeat_bags,repeat_groups,held_out,fold_score"
)


def test_every_planned_fold_has_a_row(clean):
    assert (clean.results / "scores.csv").read_text().splitlines()[0] == HEADER
    scores = pd.read_csv(clean.results / "scores.csv")
    assert set(scores.status) == {"ok"}
    assert scores.experiment.value_counts().to_dict() == {
        "comparison": 2 * 3 * 3,
        "measures": 2 * 3,
        "curves": 2 * 2,
        "noise": 2 * 3,
        "concept_time": 3,
        "neighbours": 2 * 3,
        "instances": 3,
    }
    assert scores.query("experiment == 'curves'").n_train.tolist() == [10, 10, 20, 20]


@pytest.mark.parametrize("method", ["mind", "miles"])
def test_the_library_alone_gives_the_workflows_scores(clean, method):
    bags, y = load_dataset("musk1", cache=clean.path / "cache")
    if method == "miles":
        bags = BagScaler().fit_transform(bags)
    folds = pd.read_csv(clean.results / "splits/musk1.csv").fold.to_numpy()
    stored = pd.read_csv(
        clean.results / f"predictions/comparison/musk1/{method}.csv", dtype={"bag": str}
    )
    rows = [row for row in clean.scores(methods=[method]) if row["dataset"] == "musk1"]
    for fold in range(3):
        model = {"mind": MInD, "miles": MILES}[method](scale=None)
        test = folds == fold
        scores = model.fit(bags[~test], y[~test]).decision_function(bags[test])
        assert stored.bag[stored.fold == fold].tolist() == bags.ids[test].tolist()
        np.testing.assert_allclose(stored.score[stored.fold == fold], scores, atol=1e-2)
        assert float(rows[fold]["auc"]) == pytest.approx(roc_auc_score(y[test], scores))


def test_tables_stand_beside_the_paper(clean):
    table = pd.read_csv(clean.results / "tables/table4_properties.csv")
    nef = table.query("property == 'nef' and dataset == 'musk1' and measure == 'meanmin'").iloc[0]
    assert nef.paper_value == 25.5
    assert nef.value == pytest.approx(25.5, abs=0.1)


def test_a_second_run_does_nothing(finished):
    assert "Nothing to be done" in finished.run()


def test_the_saved_config_is_the_resolved_one(clean):
    assert load_config([clean.results / "config.yaml"]) == load_config([clean.path / "study.yaml"])


def test_adding_a_method_runs_its_own_fits_and_the_summaries(finished):
    finished.config["methods"] = [*finished.config["methods"], "simple_mil"]
    output = finished.run("--dry-run")
    assert fits_in(output) == {"comparison/musk1/simple_mil", "comparison/concept25/simple_mil"}
    summaries = {"collect_scores", "merge_scores", "draw_comparison", "reproduction", "report"}
    assert set(rules_in(output)) == {
        "fit_folds",
        "save_config",
        "write_provenance",
        "all",
        *summaries,
    }


def test_more_repeats_keep_the_folds_already_fitted(finished):
    before = read_rows(finished.path / COMPARISON)
    finished.config["repeats"] = 2
    finished.run(COMPARISON)
    after = read_rows(finished.path / COMPARISON)
    assert len(after) == 2 * len(before)
    assert [row for row in after if row["repeat"] == "0"] == before  # The timings too.


def test_scores_do_not_depend_on_cores_batches_blocks_or_order(clean, fresh):
    fresh.config |= {
        "folds_per_job": 2,
        "datasets": ["concept25", "musk1"],
        "methods": ["miles", "mind"],
    }
    fresh.run(COMPARISON, cores=1)
    assert sorted(map(str, fresh.scores())) == sorted(
        map(str, clean.scores(methods=["miles", "mind"]))
    )


def test_provenance_names_the_data_the_code_and_the_machine(clean):
    provenance = json.loads((clean.results / "provenance.json").read_text())
    (wheel,) = provenance["datasets"]["musk1"]["files"]
    assert wheel["checksum"].startswith("sha256:6fa58ea7")
    assert provenance["packages"]["numpy"] == np.__version__
    assert provenance["blas"] is not None
    assert provenance["config"]["folds"] == 3
    assert (provenance["commit"] is not None) == (ROOT / ".git").exists()
    assert sum(provenance["fitted_by"]["comparison/musk1/mind"].values()) == 3
    assert set(provenance["fitted_by"]["comparison/musk1/mind"]) <= set(provenance["environments"])
    for record in (clean.path / "cache/distances").glob("*.json"):
        assert json.loads(record.read_text())["made_by"]["python"] == provenance["python"]


def test_trace_leads_to_the_download_and_notices_an_edit(finished):
    table = finished.results / "tables/table5_extended.md"
    lines = list(trace(table))
    stages = [line.split()[1].rstrip(":") for line in lines if line.startswith("<-")]
    assert stages[:3] == ["draw_comparison", "collect_scores", "fit_folds"]
    assert {"build_nearest_table", "download_dataset"} <= set(stages)
    assert any("mil==1.0.5" in line for line in lines)
    assert not any(line.startswith("!") for line in lines)

    with (finished.results / "splits/musk1.csv").open("a") as file:
        file.write("\n")
    assert "! splits/musk1.csv has changed since split_folds wrote it" in trace(table)
    with pytest.raises(ValueError, match="not in the results of a study"):
        list(trace(finished.path / "study.yaml"))


@pytest.mark.usefixtures("forked_workers")
def test_verify_accepts_a_true_run_and_names_a_doctored_fold(clean, finished, monkeypatch):
    monkeypatch.setenv("BAGSPACE_CACHE", str(clean.path / "cache"))
    verdict = recompute(finished.results, 2, seed=0)
    assert (verdict.compared, verdict.differences) == (2, [])
    assert compare_runs(clean.results, finished.results).differences == []

    scores = pd.read_csv(finished.results / "scores.csv", dtype=str)
    scores.loc[0, "auc"] = "0.123"
    scores.to_csv(finished.results / "scores.csv", index=False)
    (difference,) = compare_runs(clean.results, finished.results).differences
    assert difference.startswith("comparison musk1 mind, repeat 0, fold 0: auc 0.")
    assert difference.endswith("against 0.123")

    scores["auc"] = "0.123"
    scores.to_csv(finished.results / "scores.csv", index=False)
    fold, file = recompute(finished.results, 1, seed=0).differences
    assert "auc 0.123 against" in fold
    assert file == "scores.csv has changed since merge_scores wrote it"

    shutil.rmtree(finished.results / "work")
    (note,) = recompute(finished.results, 1, seed=0).notes
    assert "no job records" in note and "not checked" in note


@pytest.mark.parametrize("score", ["inf", "nan"])
def test_verify_finds_no_difference_between_equal_scores_that_are_not_finite(tmp_path, score):
    for name, error in (("a", score), ("b", score), ("c", "1.0")):
        row = dict.fromkeys(KEY, "0") | {"status": "ok", "message": "", "rmse": error}
        write_csv(tmp_path / name / "scores.csv", row, [row.values()])
    assert compare_runs(tmp_path / "a", tmp_path / "b").differences == []
    assert len(compare_runs(tmp_path / "a", tmp_path / "c").differences) == 1


def test_a_misspelt_key_stops_the_run_with_one_line(fresh):
    fresh.config["repeets"] = 2
    last = fresh.run(succeeds=False).strip().splitlines()[-1]
    assert last.endswith("unknown key 'repeets'. Did you mean 'repeats'?")


def test_make_shows_no_log_and_ends_with_the_ranking(finished):
    command = [sys.executable, "-m", "tools.run_quietly", *finished.command()[3:]]
    env = finished.env | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])}
    done = subprocess.run(command, cwd=finished.path, env=env, capture_output=True, text=True)
    assert done.stdout.split()[:3] == ["Method", "Mean", "rank"] and "jobid" not in done.stderr
    assert done.stdout.endswith(f"Report: {finished.results / 'report.html'}\n")


def test_make_passes_on_snakemakes_refusal(fresh, warm, monkeypatch, capsys):
    monkeypatch.chdir(fresh.path)
    monkeypatch.setattr(sys, "argv", ["make", *map(str, fresh.command("no_such_target")[3:])])
    with pytest.raises(SystemExit) as stop:
        runpy.run_path(str(ROOT / "tools/run_quietly.py"), run_name="__main__")
    assert stop.value.code and "no_such_target" in capsys.readouterr().err
