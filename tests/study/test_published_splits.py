"""A study of benchmarks on the splits that their makers published."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bagspace.bags.groups import duplicate_sets
from bagspace.bags.splits import Side, as_splits, count_shared
from bagspace.datasets import dataset_info, load_splits
from bagspace.datasets.splits import published_sides
from bagspace.evaluation.splits import SplitFile, write_splits
from bagspace.study.config import ConfigError, load_config
from bagspace.study.jobs import Places
from bagspace.study.plan import Plan
from bagspace.study.provenance.summary import describe_source
from bagspace.study.published.export import split_digests
from bagspace.study.reports import planned_manifest
from bagspace.study.steps.bags import read_benchmark


def planned(*datasets, **settings):
    config = {"name": "s", "datasets": list(datasets), "methods": ["mean_pool"]}
    return Plan(load_config([], config | settings))


def read(name, **entry):
    pytest.importorskip("torch")
    plan = planned({"name": name, "splits": "published", **entry})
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
        (
            {"name": "musk1", "splits": "published"},
            "no published splits. These datasets do: tcga_brca",
        ),
        ({"name": "tcga_brca", "splits": "hipt"}, "benchmark takes are `splits: published`"),
        ({"name": "tcga_brca", "group": "site"}, "takes only `group: none`"),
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
    leaky = planned({"name": "tcga_brca", "splits": "published", "group": "none"})
    with pytest.raises(ConfigError, match="was run without `group`"):
        manifest.check("tcga_brca", plan.config | leaky.datasets["tcga_brca"].protocol)


@pytest.mark.parametrize(
    ("name", "given", "resolved"),
    [
        ("tcga_brca", {"splits": "published_grouped"}, {"splits": "published"}),
        ("tcga_brca", {"group": False}, {"group": "none"}),
        ("tcga_brca", {"group": "None"}, {"group": "none"}),
        ("mutagenesis2", {"group": "none"}, {}),
    ],
)
def test_a_benchmarks_entry_resolves_to_one_spelling(name, given, resolved):
    config = planned({"name": name, **given}).config
    assert config["datasets"] == [{"name": name, **resolved}]
    assert load_config([], config) == config


def test_copies_of_a_benchmarks_bag_share_a_fold(mirror, tmp_path):
    plan = planned("mutagenesis2")
    dataset = read_benchmark(plan.source("mutagenesis2"), Places(None))
    write_splits(path := tmp_path / "s.csv", dataset, plan.split_job("mutagenesis2").splitting, 0)
    folds, sets = list(SplitFile(path).folds()), duplicate_sets(dataset.bags)
    assert (len(folds), len(sets)) == (50, 6)
    assert all(len({i in test for i in copies}) == 1 for _, test in folds for copies in sets)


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


def test_a_tested_patient_trains_only_on_request(mirror, tmp_path):
    plan, parted, warnings, (note,) = read("tcga_brca")
    assert not warnings and "up to 12 bags" in note and "group=False" in note
    _, leaky, (warning,), _ = read("tcga_brca", group="none")
    assert "flatters" in warning and leaky.groups is None
    np.testing.assert_array_equal(leaky.sides == Side.TEST, parted.sides == Side.TEST)
    assert [max(count_shared(d.splits, parted.groups)) for d in (leaky, parted)] == [10, 0]
    for dataset, options in ((parted, {}), (leaky, {"group": False})):
        np.testing.assert_equal(load_splits("tcga_brca", **options), dataset.splits)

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


def test_load_splits_takes_no_word_for_its_group():
    with pytest.raises(ValueError, match="True or False"):
        load_splits("tcga_brca", group="none")
