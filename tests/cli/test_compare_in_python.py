from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import succeed
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from bagspace import Bags, MInD, compare, read_bags
from bagspace.io.in_memory import dataset_of
from bagspace.launch.methods import entries_of
from bagspace.learners import BagDissimilarity, MInDRegressor
from bagspace.study.jobs import DatasetSource
from bagspace.study.steps.bags import STORED, read_own_data
from bagspace.tasks.survival import outcomes


def test_it_is_the_commands_study(blank_figures, forked_workers):
    options = {"folds": 3, "permutations": 3, "scaling": "none"}
    flags = [f"--{name}={value}" for name, value in options.items()]
    flags += ["--methods=mind,mean_pool", "--param=measure=minmin", "--no-refit"]
    table = pd.read_csv("bags.csv")
    table["site"] = np.where(table["bag"].str[3:].astype(int) > 25, "north", "south")
    table.to_csv("bags.csv", index=False)
    printed = succeed("compare", "bags.csv", "--out=cli", "--by=site", *flags).out
    options["by"] = table.drop_duplicates("bag")["site"]
    result = compare(*read_bags("bags.csv"), [MInD("minmin"), "mean_pool"], **options)

    pd.testing.assert_frame_equal(result.subgroups, pd.read_csv("cli/tables/subgroups.csv"))
    pd.testing.assert_frame_equal(result.summary, pd.read_csv("cli/tables/summary.csv"))
    assert result.summary["p_value"][0] == 1 / 4 and "MInD (measure=minmin)" in repr(result)
    assert result.text.splitlines()[-1] in printed
    assert result.scores.groupby("method")["auc"].count().tolist() == [3, 3]
    assert len(result.predictions) == 120 and result.predictions["score"].dtype == float
    assert result.report is None and not Path("results").exists()
    assert "differ" not in succeed("verify", "cli").out.replace("no difference", "")


@pytest.mark.parametrize(
    ("y", "task", "first"),
    [
        (["007", "NA"] * 6, "classification", "007"),
        (np.arange(12) / 4, "regression", "0.0"),
        (outcomes(np.arange(12) % 2, np.arange(12)), "survival", "0.0+"),
        (pd.DataFrame({"z": [1, 0] * 6, "a": [1, 1, 0] * 4}), "multilabel", "a;z"),
    ],
)
def test_bags_reach_the_workflow_whole(y, task, first):
    values, types = np.random.default_rng(0).random((24, 2)), {"type": [*"TB"] * 12}
    given = {"annotations": types, "covariates": {"age": range(12)}, "feature_names": ["u", "v"]}
    bags = Bags.from_offsets(values, np.arange(0, 25, 2), **given)
    splits = [(np.arange(8), [8, 9, 10, 11])]
    dataset_of(bags, y, np.arange(12) // 2, splits, None).save("bags.npz")
    dataset = read_own_data(DatasetSource("d", "", "bags.npz", reading={"format": STORED}))
    assert (dataset.task, dataset.labels[0], dataset.groups[-1]) == (task, first, "5")
    assert dataset.sides.tolist() == [[1] * 8 + [2] * 4]
    assert (dataset.bags.instances == values).all() and [*dataset.bags.feature_names] == ["u", "v"]
    assert dataset.bags.annotations["type"][1] == "B" and dataset.bags.covariates["age"].sum() == 66


def test_estimators_become_a_configs_entries():
    pipeline = make_pipeline(BagDissimilarity(), LogisticRegression(C=np.float64(2)))
    first, second, third = entries_of(["mind", MInDRegressor(prototypes=5), pipeline])
    assert first == {"name": "mind"}
    assert second == {
        "name": "mind_2",
        "method": "mind",
        "params": {"prototypes": 5},
        "title": "MInD (prototypes=5)",
    }
    assert third["params"]["steps"][1][1]["params"] == {"C": 2}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"methods": [MInD(lambda a, b: 0)]}, "cannot import it"),
        ({"methods": [3]}, "a name or an estimator"),
        ({"methods": ["mnid"]}, "Did you mean 'mind'"),
        ({"groups": [1, 2]}, "group"),
        ({"splits": [([0, 1], [1, 2])]}, "'mol2' on both sides"),
        ({"splits": [([0, 1], [99])]}, "not a pair"),
        ({"style": "gglpot"}, "Did you mean 'ggplot'"),
        ({"style": {"font.sise": 3}}, "font.sise"),
        ({"metric": "r2"}, "not one for classification"),
        ({"out": "."}, "would replace"),
    ],
)
def test_bad_input_is_refused_before_any_fit(options, cause):
    with pytest.raises(ValueError, match=cause):
        compare(*read_bags("bags.csv"), **options)
    assert not Path("work").exists()
