import importlib
import json
import subprocess
import sys
import zlib
from itertools import product

import numpy as np
import pandas as pd
import pytest
from distances import naive
from numpy.testing import assert_array_equal

from bagspace import Bags, bag_distances
from bagspace.distances import MEASURES, DistanceSource, DistanceStore, PrecomputedMeasure
from bagspace.distances.catalog import CATALOG, values_hash
from bagspace.distances.source import BoundMeasure

POINT_SET = [name for name, entry in CATALOG.items() if entry.statistic]
BAGS = Bags(naive.random_bags(0, 30, (2, 40)))
TEST, TRAIN = BAGS[[17, 3, 29]], BAGS[np.arange(28, 3, -2)]


@pytest.fixture
def store(tmp_path):
    return DistanceStore(tmp_path / "store")


@pytest.fixture
def computed(monkeypatch):
    """The measure and the number of rows of everything that gets computed."""
    calls, directed = [], BoundMeasure.directed

    def spy(measure, work):
        calls.append((measure.definition, len(work.bags)))
        return directed(measure, work)

    monkeypatch.setattr(BoundMeasure, "directed", spy)
    return calls


def python(code, folder):
    setup = (
        "import sys; import numpy as np; from bagspace import Bags\n"
        "from bagspace.distances import *\n"
        "store = DistanceStore('store'); bags = Bags(np.arange(24.).reshape(4, 3, 2) ** 2)\n"
    )
    command = [sys.executable, "-c", setup + code]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("symmetrize", [None, "mean", "max"])
def test_store_equals_source(store, measure, symmetrize):
    for bags, others in ((TEST, TRAIN), (TRAIN, TRAIN), (TRAIN, TEST[:1])):
        options = {"measure": measure, "symmetrize": symmetrize}
        found = store.distances(bags, others, **options)
        assert_array_equal(found, DistanceSource().distances(bags, others, **options))
        found[:] = -1
    assert list(store.path.glob(f"{measure}-*.npy"))


def test_table_and_kernel_equal_the_source(store):
    source, options = DistanceSource(), {"gamma": 0.1, "weighting": "graph"}
    assert_array_equal(store.nearest(TEST, TRAIN), source.nearest(TEST, TRAIN))
    for giver, bags in product([store, source], [TEST, TRAIN]):
        table, back = giver.nearest_both_ways(bags, TRAIN)
        assert_array_equal(table, source.nearest(bags, TRAIN))
        assert_array_equal(back, source.nearest(TRAIN, bags))
    assert_array_equal(store.kernel(TEST, TRAIN, **options), source.kernel(TEST, TRAIN, **options))
    assert len(list(store.path.glob("*.npy"))) == 2


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_one_table_serves_every_point_set_measure_and_fold(store, computed, dtype):
    store.build(BAGS, "nearest", dtype=dtype)
    options = {"symmetrize": None, "dtype": dtype}
    found = [store.distances(TEST, TRAIN, measure=name, **options) for name in POINT_SET]
    assert computed == [("nearest", 30)]
    assert_array_equal(found, [bag_distances(TEST, TRAIN, measure=m, **options) for m in POINT_SET])


def test_other_bags_are_computed(store):
    scaled = TEST.with_instances(TEST.instances * 2)
    found = store.distances(scaled, TRAIN, measure="meanmin", symmetrize="mean")
    assert_array_equal(found, bag_distances(scaled, TRAIN))
    assert not store.path.exists()


def test_a_slice_is_computed_where_the_whole_is_too_large(store, monkeypatch):
    monkeypatch.setenv("BAGSPACE_MEMORY_GB", "0.001")
    bags = Bags(np.arange(500.0).reshape(-1, 1, 1))
    assert store.nearest(bags[:2], bags[[3]]).tolist() == [[9], [4]]
    assert not list(store.path.glob("*.npy"))


def test_the_name_follows_what_decides_the_values(store):
    first = store.build(BAGS, "emd")
    assert store.build(TEST, "emd", params={"squared": False}, n_jobs=2) == first
    others = [
        store.build(BAGS.with_instances(BAGS.instances * 2), "emd"),
        store.build(BAGS, "emd", params={"squared": True}),
        store.build(BAGS, "emd", metric="cityblock"),
        store.build(BAGS, "emd", dtype="float32"),
    ]
    assert len({first, *others}) == 5
    assert json.loads(first.with_suffix(".json").read_text())["code"] == values_hash("emd")


@pytest.mark.parametrize("measure", [*MEASURES, "nearest"])
@pytest.mark.parametrize("count", [3, 40])
def test_merged_blocks_equal_the_whole(tmp_path, computed, measure, count):
    store = DistanceStore(tmp_path / "blocks")
    for index in range(count):
        store.build(BAGS, measure, block=(index, count))
    computed.clear()
    merged = store.build(BAGS, measure)
    assert not computed
    assert list(store.path.glob("*.npy")) == [merged]
    assert merged.read_bytes() == DistanceStore(tmp_path).build(BAGS, measure).read_bytes()


def test_only_missing_and_damaged_blocks_are_computed(store, computed):
    first, second = (store.build(BAGS, "meanmin", block=(i, 3)) for i in (0, 1))
    kept = len(np.load(first))
    second.write_bytes(b"")
    computed.clear()
    merged = np.load(store.build(BAGS, "meanmin"))
    assert sum(rows for _, rows in computed) == 30 - kept
    assert_array_equal(merged, bag_distances(BAGS, symmetrize=None))
    with pytest.raises(ValueError, match="block must be"):
        store.build(BAGS, "meanmin", block=(3, 3))


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        (".npy", lambda data: data[:-100]),
        (".npy", lambda data: data[:-20] + bytes([data[-20] ^ 1]) + data[-19:]),
        (".npy", lambda data: b""),
        (".npy", None),
        (".json", lambda data: data[:20]),
        (".json", lambda data: b"[]"),
        (".json", None),
    ],
)
def test_a_damaged_matrix_is_computed_again(store, computed, suffix, damage):
    options = {"measure": "meanmin", "symmetrize": None}
    path = store.build(BAGS, "meanmin").with_suffix(suffix)
    expected = store.distances(BAGS, BAGS, **options)
    if damage:
        path.with_name("damaged").write_bytes(damage(path.read_bytes()))
        path.with_name("damaged").replace(path)
    else:
        path.unlink()
    for _ in range(2):
        assert_array_equal(store.distances(BAGS, BAGS, **options), expected)
    assert len(computed) == 2


def test_a_newer_format_is_refused(store):
    store.build(BAGS, "meanmean").with_suffix(".json").write_text('{"format": 99}')
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        store.build(BAGS, "meanmean")


def test_two_processes_compute_once(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import time\n"
        "def gap(a, b):\n"
        "    time.sleep(0.05)\n"
        "    with open('calls', 'a') as log: log.write('.')\n"
        "    return abs(a.sum() - b.sum())\n"
    )
    code = "import slow; print(store.distances(bags, bags, measure=slow.gap, symmetrize='max')[0])"
    workers = [python(code, tmp_path) for _ in range(2)]
    first, second = (worker.communicate(timeout=120)[0] for worker in workers)
    assert first == second
    assert "396" in first
    assert len((tmp_path / "calls").read_text()) == 16


def test_reading_and_reducing_load_no_compiler(store, tmp_path):
    bags = Bags(np.arange(24.0).reshape(4, 3, 2) ** 2)
    for name in ("nearest", "emd", "mahalanobis", "cauchy_schwarz", "matching"):
        store.build(bags, name)
    code = (
        "for m in MEASURES:\n"
        "    matrix_properties(store.distances(bags, bags, measure=m, symmetrize='mean'))\n"
        "print([name in sys.modules for name in ('numba', 'scipy', 'sklearn')])\n"
        "bag_distances(bags, measure='emd'); print('ot' in sys.modules)"
    )
    output = python(code, tmp_path).communicate(timeout=120)[0]
    assert output.splitlines() == ["[False, False, False]", "False"]


@pytest.mark.parametrize("role", ["measure", "metric"])
def test_editing_an_own_function_changes_the_name(store, tmp_path, monkeypatch, role):
    monkeypatch.syspath_prepend(tmp_path)
    paths = []
    for value in (1, 22):
        (tmp_path / f"own_{role}.py").write_text(f"def constant(a, b):\n    return {value}\n")
        importlib.invalidate_caches()
        module = importlib.reload(importlib.import_module(f"own_{role}"))
        paths.append(store.build([[[0]], [[1]]], **{"measure": "minmin", role: module.constant}))
    del sys.modules[f"own_{role}"]
    assert [np.load(path)[0, 1] for path in paths] == [1, 22]


def test_closures_are_computed_and_never_stored(store):
    for value in (1, 2):
        options = {"measure": lambda a, b, value=value: value, "symmetrize": None}
        assert (store.distances(TEST, TEST, **options) == value).all()
    assert not store.path.exists()
    with pytest.raises(ValueError, match="top level of a module"):
        store.build(BAGS, options["measure"])


def test_precomputed_content_and_bag_ids_enter_the_name(store, tmp_path):
    for value, ids, expected in ((1, "ab", 1), (2, "ab", 2), (2, "ba", 5)):
        table = pd.DataFrame([[0, value], [5, 0]], index=["a", "b"], columns=["a", "b"])
        table.to_csv(tmp_path / "d.csv")
        bags, measure = Bags(np.zeros((2, 1, 1)), ids), PrecomputedMeasure(tmp_path / "d.csv")
        assert store.distances(bags[:1], bags[1:], measure=measure, symmetrize=None) == expected


def test_precomputed_values_follow_the_ids_of_both_sides(store):
    measure = PrecomputedMeasure(pd.DataFrame([[0, 3], [5, 0]], index=[*"ab"], columns=[*"ab"]))
    a, b = (Bags([[[0]]], name) for name in "ab")
    assert store.distances(a, b, measure=measure, symmetrize=None) == 3


HIDDEN_HELPER = """
import importlib
def gap(a, b):
    with open("calls", "a") as log: log.write(".")
    return importlib.import_module("hel" + "per").VALUE
"""


def run(code, folder):
    process = python(code, folder)
    output = process.communicate(timeout=120)[0]
    assert process.returncode == 0
    return output.strip()


@pytest.mark.parametrize("options", ["measure=own.gap", "measure='meanmin', metric=own.gap"])
def test_a_helper_seen_only_at_run_time_is_noticed(tmp_path, options):
    (tmp_path / "own.py").write_text(HIDDEN_HELPER)
    (tmp_path / "helper.py").write_text("VALUE = 1")
    first = "measure='nearest', metric=own.gap" if "metric" in options else options
    run(f"import own; store.build(bags, {first}, block=(0, 1))", tmp_path)
    # Merging, reducing and symmetrising never call the function, and so never load its helper.
    run(f"import own; store.build(bags, {first})", tmp_path)
    read = (
        "import own; from bagspace.utils.loaded import loaded_user_code\n"
        f"print(store.distances(bags, bags, {options}, symmetrize='max')[0, 1])\n"
        "print(any(file.endswith('helper.py') for file in loaded_user_code()))"
    )
    (tmp_path / "calls").unlink()
    (tmp_path / "helper.py").write_text("VALUE = 1  # as before")
    assert run(read, tmp_path).split() == ["1.0", "True"]
    assert not (tmp_path / "calls").exists()
    (tmp_path / "helper.py").write_text("VALUE = 22")
    assert run(read, tmp_path).split() == ["22.0", "True"]


@pytest.mark.parametrize("has_helper", [True, False])
def test_a_copied_project_shares_matrices_only_if_it_has_no_helpers(tmp_path, has_helper):
    read = (
        f"import own; store = DistanceStore({str(tmp_path / 'store')!r})\n"
        "print(store.distances(bags, bags, measure=own.gap, symmetrize=None)[0, 1])"
    )
    for name, value in (("first", 1), ("copy", 2 if has_helper else 1)):
        (folder := tmp_path / name).mkdir()
        alone = HIDDEN_HELPER.replace('importlib.import_module("hel" + "per").VALUE', "1")
        (folder / "own.py").write_text(HIDDEN_HELPER if has_helper else alone)
        (folder / "helper.py").write_text(f"VALUE = {value}")
        assert float(run(read, folder)) == value
    assert (folder / "calls").exists() == has_helper


@pytest.mark.parametrize("own", [HIDDEN_HELPER, "import helper\ndef gap(*_): return helper.VALUE"])
def test_projects_that_share_a_function_do_not_share_their_helpers(tmp_path, own):
    (tmp_path / "own.py").write_text(own)
    read = (
        "sys.path.append('..'); import own; store = DistanceStore('../store')\n"
        "print(np.load(store.build(bags, own.gap))[0, 1])"
    )
    for value in (1, 2):
        (folder := tmp_path / f"project{value}").mkdir()
        (folder / "helper.py").write_text(f"VALUE = {value}")
        assert float(run(read, folder)) == value


@pytest.mark.parametrize("load", ["import helper", "helper = __import__('hel' + 'per')"])
def test_an_edit_counts_from_when_it_is_reloaded(tmp_path, load):
    (tmp_path / "own.py").write_text(f"{load}\ndef gap(a, b): return helper.VALUE")
    (tmp_path / "helper.py").write_text("VALUE = 1")
    code = (
        "import importlib, own, pathlib\n"
        "def show(): print(store.distances(bags, bags, measure=own.gap, symmetrize=None)[0, 1])\n"
        "show(); pathlib.Path('helper.py').write_text('VALUE = 22')\n"
        "show(); importlib.reload(own.helper); show()"
    )
    assert run(code, tmp_path).split() == ["1.0", "1.0", "22.0"]


def test_reloading_a_helper_alone_stores_no_old_values_under_the_new_name(tmp_path):
    (tmp_path / "own.py").write_text("from helper import VALUE\ndef gap(a, b): return VALUE")
    (tmp_path / "helper.py").write_text("VALUE = 1")
    show = "print(store.distances(bags, bags, measure=own.gap, symmetrize=None)[0, 1])\n"
    edit = "pathlib.Path('helper.py').write_text('VALUE = 22'); importlib.reload(helper)\n"
    code = f"import importlib, helper, own, pathlib\n{show}{edit}{show}"
    assert run(code, tmp_path).split() == ["1.0", "1.0"]
    assert run(f"import own\n{show}", tmp_path) == "22.0"


def test_the_kernel_refuses_instances_that_are_not_vectors(store):
    with pytest.raises(ValueError, match="rows of numbers"):
        store.kernel([["a"]], [["b"]], gamma=1)
    with pytest.raises(ValueError, match="rows of numbers"):
        store.build([["a"]], "kernel")


def test_a_file_of_an_earlier_release_is_not_served(store):
    path = store.build(BAGS, "meanmean")
    expected = np.load(path)
    path.unlink()
    np.save(path, expected + 1)
    record = {"format": 1, "crc32": f"{zlib.crc32(path.read_bytes()):08x}"}
    path.with_suffix(".json").write_text(json.dumps(record))
    assert_array_equal(store.distances(BAGS, BAGS, measure="meanmean", symmetrize=None), expected)


def test_a_clone_shares_the_store(store):
    from sklearn.base import clone

    assert clone(store) is store


@pytest.mark.parametrize("symmetrize", ["mean", None])
def test_of_a_few_prototypes_only_their_columns_or_rows_are_stored(store, monkeypatch, symmetrize):
    monkeypatch.setattr("bagspace.distances.store._FEW_OPERATIONS", 0)
    few, options = BAGS[[8, 2]], {"measure": "meanmin", "symmetrize": symmetrize}
    requests = [(BAGS[5:], few), (TEST, few), (few, BAGS[:4:-1]), (few, TEST), (TEST, BAGS[[1]])]
    expected = [DistanceSource().distances(*pair, **options) for pair in requests]
    for index, (pair, values) in enumerate(zip(requests, expected, strict=True)):
        with monkeypatch.context() as patch:
            if index % 2:  # What prediction asks for is there since training.
                patch.setattr(BoundMeasure, "directed", None)
                patch.setattr(BoundMeasure, "values", None)
            assert_array_equal(store.distances(*pair, **options), values)
    assert sorted(np.load(file).shape for file in store.path.glob("*.npy")) == [(2, 30), (30, 2)]
