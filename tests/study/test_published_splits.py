"""A study of benchmarks on the splits that their makers published."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bagspace.bags.sides import Side, as_splits, count_shared
from bagspace.datasets import dataset_info, load_splits
from bagspace.datasets.splits import published_sides
from bagspace.evaluation.split_files import SplitFile, write_splits
from bagspace.study.config import ConfigError, load_config
from bagspace.study.contexts import planned_manifest
from bagspace.study.jobs import Places
from bagspace.study.plan import Plan
from bagspace.study.provenance.summary import describe_source
from bagspace.study.published.take import split_digests
from bagspace.study.steps.benchmark import read_benchmark


def planned(*datasets, **settings):
    config = {"name": "s", "datasets": list(datasets), "methods": ["mean_pool"]}
    return Plan(load_config([], config | settings))


def read(name, splits="published"):
    pytest.importorskip("torch")
    plan = planned({"name": name, "splits": splits})
    dataset = read_benchmark(plan.source(name), Places(None))
    notes = [notice for notice in dataset.notices if notice not in dataset.leaks]
    return plan, dataset, list(dataset.leaks), notes


def test_the_splits_replace_folds_and_repeats():
    plan = planned({"name": "tcga_kirp_survival", "splits": "published"}, "tcga_kirc_survival")
    assert [len(job.folds) for job in plan.jobs.values()] == [5, 50]
    assert {dataset.task for dataset in plan.datasets.values()} == {"survival"}
    asked, plain = map(plan.source, plan.datasets)
    assert asked.stamps != dataset_info(asked.name).digest
    assert describe_source(asked)["files"][-1]["source"].endswith("5foldcv/tcga_kirp")
    assert len(describe_source(plain)["files"]) == 2


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"name": "musk1", "splits": "published"}, "no published splits. These have: tcga_brca"),
        ({"name": "tcga_brca", "splits": "hipt"}, "are published or published_grouped"),
        ({"name": "tcga_brca", "splits": "published", "folds": 5}, "has 10 published splits"),
    ],
)
def test_mistakes(entry, message):
    with pytest.raises(ConfigError, match=message):
        planned(entry)


def test_scores_on_other_splits_are_not_compared():
    plan = planned({"name": "tcga_brca", "splits": "published"})
    manifest = planned_manifest(plan)
    manifest.check("tcga_brca", plan.config | plan.datasets["tcga_brca"].protocol)
    with pytest.raises(ConfigError, match="was run with `splits: published`"):
        manifest.check("tcga_brca", plan.config)


def test_the_newsgroups_instances_are_scored_only_on_request():
    datasets = "alt_atheism", "concept25"
    for section, scored in (({}, ["concept25"]), ({"datasets": [*datasets]}, [*datasets])):
        plan = planned(*datasets, experiments={"instances": section})
        assert plan.settings["instances"]["datasets"] == scored


@pytest.mark.parametrize(
    ("name", "shared", "times_tested"),
    [("tcga_brca", (1, 10), (306, 370, 199)), ("tcga_kidney", (2, 6), (335, 349, 221))],
)
def test_the_subtypes_splits_leak_and_overlap_as_the_docs_say(mirror, name, shared, times_tested):
    table = pd.read_csv(mirror / f"HIPT/dataset_csv/{name}_subset.csv.zip")
    table = table[table["oncotree_code"].isin(dataset_info(name)._entry["classes"])]
    sides = published_sides(name, table["slide_id"].str.removesuffix(".svs"))
    counts = count_shared(as_splits(sides), table["case_id"].to_numpy())
    assert (len(sides), sides.min(), min(counts), max(counts)) == (10, Side.TRAIN, *shared)
    assert tuple(np.bincount((sides == Side.TEST).sum(axis=0).clip(max=2))) == times_tested


def test_patients_are_parted_only_on_request(mirror, tmp_path):
    plan, leaky, (warning,), _ = read("tcga_brca")
    assert "up to 10 groups on both sides" in warning
    _, parted, warnings, (note,) = read("tcga_brca", "published_grouped")
    assert not warnings and "only tested" in note
    np.testing.assert_array_equal(leaky.sides == Side.TEST, parted.sides == Side.TEST)
    assert [max(count_shared(d.splits, d.groups)) for d in (leaky, parted)] == [10, 0]

    digests, splitting = [], plan.split_job("tcga_brca").splitting
    for dataset in (parted, replace(leaky, splits=leaky.splits[::-1]), leaky):
        write_splits(path := tmp_path / "splits.csv", dataset, splitting, 0)
        digests += split_digests(path)
    assert len(set(digests)) == 3
    listed = pd.read_csv(mirror / "HIPT/splits/10foldcv_subtype/tcga_brca/splits_3.csv")
    assert set(leaky.bags.ids[SplitFile(path).fold(0, 3)[1]]) == {*listed["test"]} & {
        *leaky.bags.ids
    }


@pytest.mark.parametrize(
    ("name", "patients", "events"),
    [
        ("tcga_brca_survival", 694, 100),
        ("tcga_kirc_survival", 334, 89),
        ("tcga_kirp_survival", 257, 40),
    ],
)
def test_the_survival_splits_test_each_patient_that_they_list_once(mirror, name, patients, events):
    _, dataset, warnings, notes = read(name)
    assert (len(dataset.bags), dataset.study_y["event"].sum(), warnings) == (patients, events, [])
    assert len(notes) == (patients < dataset_info(name).n_bags)
    assert (len(dataset.sides), {*(dataset.sides == Side.TEST).sum(axis=0)}) == (5, {1})


def test_load_splits_counts_among_all_the_bags(mirror):
    pytest.importorskip("torch")
    for train, test in load_splits("tcga_kirp_survival"):
        assert (len({*train, *test}), max(*train, *test) > 257) == (257, True)
