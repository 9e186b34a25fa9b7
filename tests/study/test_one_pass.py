"""The pass against landmarks that serves all folds, run as its steps."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from command_line import write_rows
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from snakemake.iocontainers import Wildcards

from bagspace import Bags
from bagspace.bags import rows
from bagspace.bags.digests import bag_digests
from bagspace.distances import DistanceStore, landmark_pass
from bagspace.distances.landmarks import Landmarks
from bagspace.evaluation.bag_map import BagMap
from bagspace.evaluation.fold import FoldRunner
from bagspace.evaluation.records import Level
from bagspace.io import Dataset
from bagspace.study import sizes
from bagspace.study.config import load_config
from bagspace.study.jobs import Places
from bagspace.study.plan import Plan
from bagspace.study.resources import Needs
from bagspace.study.steps.bag_map import write_map_of_pass
from bagspace.study.steps.bags import build_bags
from bagspace.study.steps.folds import folds_of
from bagspace.study.steps.prepare import split_bags
from bagspace.study.steps.sketches import draw_landmarks, sketch_bags
from bagspace.utils.files import read_typed

N, COUNT, EMBEDDING, FEW = 14, 25, 128, 6


def slide(index, width):
    tiles = np.random.default_rng(index).normal(size=(70 + index, width)).astype(np.float32)
    tiles[: 7 * (index % 2)] += 3
    return tiles


class Study:
    """Fourteen slides that are read in place, and the steps of a study of them."""

    def __init__(self, width=EMBEDDING, methods=("mind",), repeats=1, **entry):
        if not Path("slides").exists():
            Path("slides").mkdir()
            for index in range(N):
                np.save(f"slides/s{index}.npy", slide(index, width))
        table = [
            {"bag": f"s{i}", "label": i % 2, "donor": f"p{i % 6}", "time": 20 - i % 2 * 9 - i / 9}
            for i in range(N)
        ]
        write_rows("labels.csv", [row | {"event": 1} for row in table])
        dataset = {"name": "d", "path": "slides", "label_table": "labels.csv", "group": False}
        entries = [{"name": m, "method": m, "params": {"landmarks": COUNT}} for m in methods]
        config = {"name": "s", "folds": 3, "repeats": repeats, "cache": "cache", "methods": entries}
        self.plan = plan = Plan(load_config([], config | {"datasets": [dataset | entry]}))
        self.places, (self.job,) = Places.of(plan.config), plan.sketches.values()
        self.store, self.files = DistanceStore(self.places.make_store()), ("bags.npz", "splits.csv")
        build_bags(plan.source("d"), self.places, "bags.npz", "summary.json", "checks.json")
        split_bags(plan.split_job("d"), *self.files)
        self.bags = Dataset.load("bags.npz").bags

    def sketch(self, batches=(0, 1, 2)):
        draw_landmarks(self.store, self.job, *self.files, "landmarks.json")
        for index in batches:
            sketch_bags(self.store, self.job, *self.files, "batch.json", batch=(index, 3))

    def folds(self):
        return [fold for job in self.plan.jobs.values() for fold in folds_of(job, "splits.csv")]

    def runner(self, store=None):
        return FoldRunner("bags.npz", store or self.places.make_store(), None, None)

    def model(self, fold):
        runner, train = self.runner(), np.array(fold.train)
        return runner._fit(fold, runner._bags_for(fold)[train], runner._dataset.study_y[train])[0]


@pytest.fixture(autouse=True)
def _small_counts_as_large(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(rows, "SMALL", 50)


@pytest.fixture
def searches(monkeypatch):
    """The number of landmarks in each search of a bag."""
    counts, locate = [], landmark_pass._Pool.locate
    monkeypatch.setattr(
        landmark_pass._Pool,
        "locate",
        lambda *given: counts.append(len(given[0]._all)) or locate(*given),
    )
    return counts


def test_one_product_serves_all_folds_methods_the_examination_and_the_map(searches):
    study = Study(methods=("mind", "auto", "proportions"), repeats=2)
    study.sketch()
    assert len(searches) == N and 2 * COUNT < searches[0] <= 2 * 1.7 * COUNT
    runner = study.runner()
    for fold in (fold for fold in study.folds() if fold.fold == 1):
        outcome = runner.run(fold)
        assert outcome.approximation == f"{COUNT} landmarks" and outcome.metrics["auc"] > 0.7
        if not fold.repeat:
            examined = replace(fold, cell=replace(fold.cell, level=Level.EXAMINED))
            assert np.mean(runner.run(examined).drivers[0].features) > 0.5
    write_map_of_pass(study.plan.mapped_pass("d"), study.places, *study.files, "map.json")
    mapped = read_typed("map.json", BagMap)
    assert mapped.landmarks == COUNT and np.mean(np.array(mapped.nearest) % 2 == [0, 1] * 7) > 0.8
    assert len(searches) == N


@pytest.mark.parametrize("width", [EMBEDDING, FEW])
@pytest.mark.parametrize("method", ["mind", "auto", "proportions"])
def test_changing_a_test_bag_changes_nothing_in_its_folds_model(method, width):
    def fitted():
        (study := Study(width, [method])).sketch()
        first, other = study.folds()[:2]
        model, probes = study.model(first), Bags([slide(90, width), slide(91, width)])
        scores = model.decision_function(study.bags[first.test[1:]])
        own = model.landmarks_.digest, scores.tolist(), model.decision_function(probes).tolist()
        return first.test[0], own, study.model(other).landmarks_.digest

    changed, before, others = fitted()
    np.save(f"slides/s{changed}.npy", slide(99, width) * np.geomspace(1, 1e4, width, dtype="f4"))
    _, after, others_after = fitted()
    assert after == before and others_after != others


def monte_carlo():
    Path("splits").mkdir()
    for index, (test, unused) in enumerate([((0, 1, 2), (3,)), ((2, 5, 7, 8), ()), ((1, 2), (9,))]):
        train = [i for i in range(N) if i not in (*test, *unused)]
        pairs = zip(train, [*test, *[""] * N], strict=False)
        table = [{"train": f"s{a}", "test": "" if b == "" else f"s{b}"} for a, b in pairs]
        write_rows(f"splits/splits_{index}.csv", table)
    return {"splits": "splits"}


def with_gaps():
    tiles = np.load("slides/s4.npy")
    tiles[::2, 0] = np.nan
    np.save("slides/s4.npy", tiles)
    return {"impute": "mean"}


WAYS = {
    "repeats": lambda: {"repeats": 2},
    "overlapping splits": monte_carlo,
    "groups": lambda: {"group": "donor"},
    "merged": lambda: {"merge_by": "donor"},
    "regression": lambda: {"label": "time", "task": "regression"},
    "survival": lambda: {"time": "time", "event": "event"},
    "unscaled": lambda: {"scaling": "none"},
    "gaps": with_gaps,
}


@pytest.mark.parametrize(
    ("way", "width"), [*((way, EMBEDDING) for way in WAYS), ("repeats", FEW), ("unscaled", FEW)]
)
def test_the_pass_gives_each_fold_what_it_would_compute_alone(way, width, searches):
    Study(width)
    (study := Study(width, **WAYS[way]())).sketch()
    is_shared = way == "unscaled" or (width == EMBEDDING and way != "gaps")
    assert len(searches) == len(study.bags) * (1 if is_shared else len(study.job.folds))
    del searches[:]
    found = [study.runner().run(fold).scores for fold in study.folds()]
    assert not searches
    assert found == [study.runner("empty").run(fold).scores for fold in study.folds()]
    for fold in study.folds() if way != "gaps" else ():
        owners = study.model(fold).landmarks_.owners
        assert len(owners) == COUNT and {*owners} <= {*bag_digests(study.bags[fold.train])}


def test_an_interrupted_pass_repeats_no_finished_batch(searches):
    (study := Study()).sketch([0, 2])
    done = len(searches)
    study.sketch()
    assert 0 < done < len(searches) == N
    expected = study.runner().run(fold := study.folds()[0]).scores
    for file in sorted(Path("cache/distances").glob("sketches-*"))[::3]:
        file.write_bytes(b"damaged")
    assert study.runner().run(fold).scores == expected


@settings(max_examples=25, deadline=None)
@given(seed=st.integers(0, 10**6), is_sparse=st.booleans())
def test_each_selection_is_located_as_scipy_finds(seed, is_sparse):
    rng = np.random.default_rng(seed)
    values = [rng.integers(3, size=(size, 5)).astype(float) for size in rng.integers(1, 30, 6)]
    bags = Bags([csr_array(bag) if is_sparse else bag for bag in values])
    parts = [Landmarks.draw(Bags(values[start::3]), 6) for start in range(3)]
    selections = [
        [(parts[i], rng.integers(1, len(parts[i]) + 1)) for i in rng.permutation(3)[:count]]
        for count in (1, 2, 3, 2)
    ]
    each = landmark_pass.locate_each(bags, selections)
    for bag, digest, found in zip(values, bag_digests(bags), each, strict=True):
        for selection, located in zip(selections, found, strict=True):
            landmarks = Landmarks.joined(selection)
            table = cdist(bag, landmarks.points, "sqeuclidean")
            rank = ((landmarks.owners == digest) & (len(bag) > 1)).astype(int)
            holders = table.argsort(axis=0, kind="stable")[rank, range(len(rank))]
            assert np.array_equal(located.cells, table.argmin(axis=1))
            assert np.array_equal(located.holders, holders)
            assert np.array_equal(located.reach, table[holders, range(len(rank))])


def test_features_are_z_scored_unless_they_are_many_and_alike():
    def is_plain(width, factors=1.0):
        bags = Bags([slide(index, width) * factors for index in (0, 2)])
        return Landmarks.draw(bags, 8, standardize=True).is_plain

    assert is_plain(EMBEDDING) and is_plain(EMBEDDING, np.linspace(1, 4, EMBEDDING))
    assert not is_plain(FEW) and not is_plain(EMBEDDING, np.r_[10, np.ones(EMBEDDING - 1)])


def leave_one_out():
    Path("splits").mkdir()
    for test in range(N):
        table = [{"train": f"s{i}", "test": ""} for i in range(N) if i != test]
        table[0]["test"] = f"s{test}"
        write_rows(f"splits/splits_{test}.csv", table)
    return {"splits": "splits"}


@pytest.mark.parametrize("is_alike", [True, False])
def test_a_fold_scales_as_a_fit_to_its_training_bags_does(is_alike, searches):
    """Each slide is a part here, and says the opposite of all the slides together."""
    Study()
    for index in range(N):
        tiles = slide(2 * index, EMBEDDING)
        if is_alike:
            tiles[:, 8 * index : 8 * index + 8] *= 10
        else:
            tiles[:, 0] += 80 * (index % 2)
        np.save(f"slides/s{index}.npy", tiles)
    (study := Study(**leave_one_out())).sketch()
    assert len(searches) == N * (1 if is_alike else N)
    fold = study.folds()[0]
    alone = Landmarks.draw(study.bags[fold.train], COUNT, standardize=True)
    assert study.model(fold).landmarks_.is_plain == alone.is_plain == is_alike


def test_constant_features_do_not_count_against_an_embedding():
    bags = Bags([np.c_[slide(index, EMBEDDING) / 100, np.ones(70 + index)] for index in (0, 2)])
    assert sizes.Shape.of(bags).are_alike


@pytest.mark.parametrize("folder", ["slides", "slides/features/features_UNI"])
def test_the_plan_notices_a_slide_that_is_swapped_under_its_old_time(folder, monkeypatch):
    monkeypatch.setattr(sizes, "MAPPED_ABOVE", 50)
    plan, file = Study().plan, Path(folder, "s3.npy")
    file.parent.mkdir(parents=True, exist_ok=True)
    Path("slides/s3.npy").rename(file)
    before, times = plan.source("d").in_place, file.stat()
    assert before and plan.source("d").in_place == before
    np.save(file, np.load(file)[::-1])
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert plan.source("d").in_place != before


def test_batches_follow_the_size_of_the_files_also_behind_links(monkeypatch):
    Study()
    entries = {"path": "slides"}, {"path": "bags.npz", "format": "bagspace"}
    assert [*map(sizes.batch_count, entries)] == [1, 1]
    monkeypatch.setattr(sizes, "_BATCH_BYTES", 200_000)
    assert [*map(sizes.batch_count, entries)] == [4, 4]
    assert sizes.batch_count({"path": "slides", "row_blocks": 3}) == 3


def test_only_the_jobs_that_use_the_device_ask_for_a_gpu():
    def variant(name, **params):
        return {"name": name, "method": "mind", "params": params}

    methods = [
        "mind",
        "abmil",
        "milboost",
        variant("few", prototypes=5),
        variant("emd", measure="emd"),
    ]
    methods += [variant("large", landmarks=8), variant("own", prototypes=5, device="cuda")]
    config = {"name": "s", "datasets": ["musk1"], "methods": methods}
    for device, fits in {"cuda": {"abmil", "few", "own"}, "cpu": {"own"}}.items():
        plan, is_on = Plan(load_config([], config | {"device": device})), device == "cuda"
        needs = Needs(plan, str)

        def asking(request, names, keys):
            jobs = (Wildcards(fromdict=dict(zip(names.split(), key, strict=True))) for key in keys)
            return {job[-1 - (len(job) == 4)] for job in jobs if request(job)}

        assert asking(needs.fit_gpus, "experiment dataset unit batch", plan.jobs) == fits
        matrices = asking(needs.distance_gpus, "dataset scale matrix", plan.matrices)
        assert matrices == ({"meanmin"} if is_on else set())
        assert bool(asking(needs.sketch_gpus, "dataset sketch", plan.sketches)) == is_on
        assert "device" not in plan.saved_config
        settings = plan.config | {"cache": "cache"}
        assert [Places.of(settings, {"gpu": n}).device for n in (0, 1)] == ["cpu", device]


def test_slides_that_are_streamed_ask_for_little_memory():
    Path("slides").mkdir()
    for index in range(20):  # Files of holes, which take no disk.
        np.lib.format.open_memmap(f"slides/s{index}.npy", "w+", "f4", (50_000, 1024))
    config = {"name": "s", "datasets": [{"name": "d", "path": "slides"}], "methods": ["mean_pool"]}
    needs, job = Needs(Plan(load_config([], config)), str), Wildcards(fromdict={"dataset": "d"})
    assert 2 * 205 < needs.data_memory(job, 1) < needs.reading_memory(job, 1) < 2 * 4096
    assert needs.data_memory(job, 1) < needs.examination_memory(job, 1) < 2 * 4096


def test_sparse_data_asks_for_its_stored_values_once_it_is_read():
    matrix = csr_array(([1.0] * 40, (range(40), range(40))), shape=(40, 4_000_000))
    Dataset(Bags.from_offsets(matrix, range(0, 41, 2)), np.arange(20) % 2).save("words.npz")
    entry = {"name": "d", "path": "words.npz", "format": "bagspace"}
    plan = Plan(load_config([], {"name": "s", "datasets": [entry], "methods": ["milboost"]}))
    build_bags(plan.source("d"), None, "bags.npz", "summary.json", "checks.json", "shape.json")
    job = Wildcards(
        fromdict={"experiment": "comparison", "dataset": "d", "unit": "milboost", "batch": "0"}
    )
    assert Needs(plan, lambda _: "shape.json").fit_memory(job, 1) < 1010  # Dense, it has 1.3 GB.
