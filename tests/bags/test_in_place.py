"""Folders count as large here from 50 values, and must give what they give when read whole."""

import os
import pickle
import tracemalloc
import warnings
from operator import itemgetter

import h5py
import numpy as np
import pytest
from command_line import write_rows
from hypothesis import given, settings
from hypothesis import strategies as st
from joblib import Parallel, delayed

from bagspace import Bags, learners
from bagspace.bags import files, rows
from bagspace.bags.digests import bag_digests
from bagspace.bags.files import FileRows
from bagspace.bags.order import bag_order, row_order
from bagspace.bags.scaling import learn_scaling
from bagspace.bags.summary import Summary
from bagspace.bags.survey import bag_statistics
from bagspace.evaluation.checks import with_warnings
from bagspace.io import Dataset
from bagspace.io.dataset_file import stored_digest, write_dataset
from bagspace.io.formats import folder as folder_format
from bagspace.io.read import read_quietly
from bagspace.models import explain_bags, predict_bags

SIZES = (70, 90, 64, 80, 75, 66, 100, 72)


def slide(index, dtype="f2"):
    return np.random.default_rng(index).normal(3, 2, size=(SIZES[index % 8], 5)).astype(dtype)


def save_h5(path, values, **options):
    with h5py.File(path.with_suffix(".h5"), "w") as file:
        file.create_dataset("features", data=values, **options)
        file["coords"] = np.arange(2 * values.shape[-2]).reshape(-1, 2)


def save_pt(path, values, dtype="float16"):
    torch = pytest.importorskip("torch")
    torch.save(torch.from_numpy(values).to(getattr(torch, dtype)), path.with_suffix(".pt"))


WRITERS = {
    "h5": save_h5,
    "h5 in chunks": lambda path, values: save_h5(path, values, chunks=(1, 5), compression="gzip"),
    "h5 in a batch of one": lambda path, values: save_h5(path, values[None].astype(">f4")),
    "npy by column": lambda path, values: np.save(path, np.asfortranarray(values, "f8")),
    "npy of integers": lambda path, values: np.save(path, (10 * values).astype("i2")),
    "npz": lambda path, values: np.savez_compressed(path, features=values),
    "pt": save_pt,
    "pt in bfloat16": lambda path, values: save_pt(path, values, "bfloat16"),
}


def cohort(folder, write=save_h5, indices=range(8)):
    folder.mkdir(exist_ok=True)
    for index in indices:
        write(folder / f"s{index}", slide(index))
    table = [{"bag": f"s{i}", "label": i % 2, "donor": f"p{i % 4}"} for i in indices]
    write_rows(folder / "labels.csv", table)
    return folder


@pytest.fixture
def read(monkeypatch):
    """Reads a folder in place. From then on, no temporary copy can be made."""

    def in_place(path, *test, **options):
        monkeypatch.setattr(rows, "SMALL", 50)
        monkeypatch.setattr(rows, "tempfile", None)
        dataset = with_warnings(read_quietly(path, *test, **options))
        assert isinstance(dataset.bags.matrix, FileRows)
        return dataset

    return in_place


@pytest.fixture
def whole_reads(monkeypatch):
    """The name of each file that is read whole."""
    names, reader = [], folder_format.read_rows
    monkeypatch.setattr(files, "_SCATTERED", 0)  # Here, any sample is much of each file.
    monkeypatch.setattr("bagspace.io.columns.features.GLANCE", 50)

    def counting(path, chosen):
        names.extend([path.stem] if chosen is None else [])
        return reader(path, chosen)

    monkeypatch.setattr(folder_format, "read_rows", counting)
    return names


def test_every_float16_is_widened_as_numpy_does():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    found, expected = rows.widened(halves), halves.astype(np.float32)
    assert np.array_equal(found, expected, equal_nan=True)
    assert np.array_equal(np.signbit(found), np.signbit(expected))


@settings(max_examples=30, deadline=None)
@given(
    seed=st.integers(0, 10**6),
    shape=st.tuples(st.integers(1, 40), st.integers(1, 40)),
    dtype=st.sampled_from(["f2", "f4", "f8"]),
    cut=st.integers(1, 39),
)
def test_a_summary_agrees_with_numpy_and_with_the_digests(seed, shape, dtype, cut):
    values = (1000 + np.random.default_rng(seed).normal(size=shape).round(1)).astype(dtype)
    values[::3, -1] = -0.0
    bags, exact, summary = Bags([values]), values.astype("f8"), Summary.of(values)
    assert np.array_equal(summary.order, row_order(bags))
    halves = [Summary.of(part) for part in np.split(values, [cut]) if len(part)]
    for found in (summary, Summary.joined(halves)):
        assert found.digest == bag_digests(bags)[0]
        assert np.array_equal([found.low, found.high], [exact.min(axis=0), exact.max(axis=0)])
        np.testing.assert_allclose(found.mean, exact.mean(axis=0), rtol=1e-12)
        np.testing.assert_allclose(found.variance, exact.var(axis=0), rtol=1e-9, atol=1e-18)
        assert sorted(found.order) == [*range(len(values))]


def test_a_checksum_sees_the_order_and_the_last_digit():
    values = slide(0, "f8")
    nudged = values.copy()
    nudged[9, 2] = np.nextafter(nudged[9, 2], 99)
    variants = values, values[::-1], nudged, slide(0), slide(0)[::-1]
    assert len({Summary.of(variant).checksum for variant in variants}) == 5


@pytest.mark.parametrize("kind", WRITERS)
def test_any_rows_of_any_format_are_those_of_the_matrix(kind, tmp_path, read):
    expected = read_quietly(cohort(tmp_path, WRITERS[kind])).bags
    found, matrix = read(tmp_path).bags, expected.instances
    few, mask = [400, 3, 3, -1, 70], np.arange(len(matrix)) % 3 == 0
    for key in (5, -1, slice(60, 170), slice(9, 9), slice(None, None, 50), few, mask, (few, 2)):
        assert np.array_equal(found.matrix[key], matrix[key]), key
    assert found.matrix[:].dtype == matrix.dtype
    with pytest.raises(IndexError):
        found.matrix[[len(matrix)]]


def test_statistics_orders_and_slices_need_no_second_reading(tmp_path, read, whole_reads):
    some = read_quietly(cohort(tmp_path)).bags[[6, 1, 2]]
    names = "low", "high", "mean", "variance"
    facts = bag_digests, bag_order, row_order, learn_scaling, lambda b: bag_statistics(b, *names)
    expected = [fact(some) for fact in facts]
    found = read(tmp_path).bags[[6, 1, 2]]
    for fact, values in zip(facts, expected, strict=True):
        np.testing.assert_allclose(fact(found), values, rtol=1e-12)
    assert np.array_equal(found.coords, some.coords)
    assert sorted(whole_reads) == [f"s{index}" for index in range(8)]


def test_merged_patients_and_a_test_folder_stay_in_place(tmp_path, read):
    train, test = cohort(tmp_path / "train"), cohort(tmp_path / "test", indices=range(8, 12))
    ways = [((train,), {"merge_by": "donor"}), ((train, test), {"group": False})]
    expected = [read_quietly(*paths, **options).bags for paths, options in ways]
    for (paths, options), bags in zip(ways, expected, strict=True):
        write_dataset(tmp_path / "linked.npz", read(*paths, **options), link=True)
        found = Dataset.load(tmp_path / "linked.npz").bags
        assert isinstance(found.matrix, FileRows) and np.array_equal(found.coords, bags.coords)
        assert all(map(np.array_equal, found, bags)) and found.ids.tolist() == bags.ids.tolist()
        assert np.array_equal(bag_digests(found), bag_digests(bags))
        for name, values in (bags.annotations or {}).items():
            assert found.annotations[name].tolist() == values.tolist()


def test_a_saved_or_pickled_dataset_outlives_its_files(tmp_path, read, monkeypatch):
    dataset = read(cohort(tmp_path / "slides"))
    monkeypatch.undo()
    dataset.save(tmp_path / "saved.npz")
    pickled = pickle.dumps(dataset.bags[[3, 0]])
    (tmp_path / "slides").rename(tmp_path / "gone")
    assert np.array_equal(Dataset.load(tmp_path / "saved.npz").bags[3], slide(3))
    assert np.array_equal(pickle.loads(pickled)[0], slide(3))
    assert pickle.loads(pickled).coords.shape == (150, 2)


def test_joblibs_workers_are_given_the_bags(tmp_path, read, monkeypatch):
    bags = read(cohort(tmp_path)).bags
    monkeypatch.undo()
    monkeypatch.setattr(rows, "SMALL", 50)
    (found,) = Parallel(2)([delayed(itemgetter(3))(bags)])
    assert np.array_equal(found, slide(3))


def test_reading_takes_little_memory_beside_the_coordinates(tmp_path, read):
    def peak(count):
        folder, tiles = tmp_path / str(count), np.tile(slide(0), (30, 1))
        folder.mkdir()
        for index in range(count):
            save_h5(folder / f"s{index}", tiles + index)
        tracemalloc.start()
        write_dataset(folder / "linked.npz", read(folder), link=True)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most / len(tiles)

    _, few, many = map(peak, (2, 30, 90))
    assert (many - few) / 60 < 16 + 24  # Bytes for each instance. NumPy copies what it saves.


def test_a_changed_file_is_refused_and_a_touched_one_is_not(tmp_path, read):
    folder, linked = cohort(tmp_path / "slides", np.save), tmp_path / "linked.npz"
    write_dataset(linked, read(folder), link=True)
    before, file, times = stored_digest(linked), folder / "s2.npy", (folder / "s2.npy").stat()
    os.utime(folder / "s1.npy", (0, 0))
    np.save(file, slide(2)[::-1])  # The same size, instances and, below, time.
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    np.save(folder / "s3.npy", slide(3)[:5])
    (folder / "s4.npy").rename(tmp_path / "s4.npy")
    np.save(folder / "s5.npy", slide(5)[:0])
    bags = Dataset.load(linked).bags
    assert np.array_equal(bags[1], slide(1))
    faults = dict.fromkeys([2, 3, 5], "has changed") | {4: "was moved or deleted"}
    for index, fault in faults.items():
        for key in (slice(*bags.offsets[index : index + 2]), [bags.offsets[index] + 60]):
            with pytest.raises(ValueError, match=rf"s{index}\.npy {fault} since its folder was"):
                bags.matrix[key]
    cohort(folder, np.save)
    write_dataset(linked, read(folder), link=True)
    assert stored_digest(linked) == before
    np.save(file, slide(2)[::-1])
    write_dataset(linked, read(folder), link=True)
    assert stored_digest(linked) != before


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinite")])
def test_a_value_that_is_no_number_is_named_or_filled(value, word, tmp_path, read, monkeypatch):
    faulty = slide(5)
    faulty[7, 3] = value
    np.save(cohort(tmp_path, np.save) / "s5", faulty)
    with pytest.raises(ValueError, match=rf"s5\.npy, row 8, column '4': the value is {word}"):
        read(tmp_path)
    monkeypatch.undo()
    monkeypatch.setattr(rows, "SMALL", 50)
    assert read_quietly(tmp_path, impute="zero").bags[5][7, 3] == 0


@pytest.mark.parametrize("name", ["AutoMIL", "MInDRegressor", "Proportions", "MeanPooling"])
def test_a_fit_and_all_its_predictions_read_each_file_once_more(name, tmp_path, read, whole_reads):
    model = getattr(learners, name)(**({} if name == "MeanPooling" else {"landmarks": 8}))
    dataset = read_quietly(cohort(tmp_path))
    expected = predict_bags(model.fit(dataset.bags, dataset.y), dataset.bags)
    bags = read(tmp_path).bags
    with warnings.catch_warnings(action="ignore"):
        found = predict_bags(model.fit(bags, dataset.y), bags)
    np.testing.assert_allclose(*(f.select_dtypes(float) for f in (found, expected)), atol=1e-6)
    assert whole_reads.count("s3") == (1 if name == "MeanPooling" else 2)
    assert len(explain_bags(model, bags[[3]])[0].instance_scores) == 80
