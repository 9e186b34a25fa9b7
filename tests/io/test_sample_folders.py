"""AnnData for each sample or as a .zarr store, Cell Ranger's counts, torchmil's folders, clocks."""

import h5py
import numpy as np
import pandas as pd
import pytest
from cohort_files import write_h5ad
from scipy.sparse import csr_matrix

from bagspace.io.read import read_by_recipe
from bagspace.io.recipe import Recipe


def write_sample(path, rows, genes, **obs):
    anndata = pytest.importorskip("anndata")
    cells = pd.DataFrame(obs, index=[f"cell{i}" for i in range(rows.shape[0])])
    data = anndata.AnnData(rows, cells, pd.DataFrame(index=list(genes)))
    (data.write_zarr if path.suffix == ".zarr" else data.write_h5ad)(path)
    return path


@pytest.mark.parametrize("stored", [np.array, csr_matrix])
def test_an_h5ad_for_each_sample(read, refused, contents, tmp_path, stored):
    write_sample(
        tmp_path / "a.h5ad", stored([[1.0, 2, 3], [4, 5, 6]]), "uvw", disease="x", kind=[*"TB"]
    )
    write_sample(tmp_path / "b.h5ad", np.array([[7.0, 8]]), "wu", kind="T", disease="y", age=5)
    data = read(tmp_path)
    assert contents(data) == [("a", "x", [[1, 3], [4, 6]]), ("b", "y", [[8, 7]])]
    assert data.bags.is_sparse == (stored is csr_matrix)
    assert "some files lack them: 'v'" in data.notices[0]
    assert data.bags.annotations["kind"].tolist() == [*"TBT"]
    assert data.bags.instance_ids.tolist() == ["cell0", "cell1", "cell0"]
    write_sample(tmp_path / "c.h5ad", np.empty((0, 1)), "z")
    refused(tmp_path, "no rows: 'c'")
    (tmp_path / "labels.csv").write_text("file,label\na.h5ad,1\nb.h5ad,0\n")
    assert read(tmp_path, keep="matched").y.tolist() == [1, 0]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("stored", [np.array, csr_matrix])
def test_a_zarr_store(read, contents, tmp_path, stored):
    pytest.importorskip("zarr")
    path = write_sample(tmp_path / "a.zarr", stored([[1.0], [2], [0]]), "u", well=[*"pqp"])
    assert contents(read(path, bag="well")) == [("p", None, [[1], [0]]), ("q", None, [[2]])]
    assert contents(read(tmp_path)) == [("a", None, [[1], [2], [0]])]


def test_a_column_that_one_sample_lacks_still_keeps_donors_together(read, tmp_path):
    for n in range(12):
        obs = {"disease": "xy"[n // 2 % 2]} | ({"donor": f"D{n // 2}"} if n else {})
        write_sample(tmp_path / f"s{n}.h5ad", np.array([[n % 5, 0.5], [n % 3, n % 7]]), "uv", **obs)
    groups = read(tmp_path).groups
    assert groups[2] == groups[3] != groups[4]


def test_a_large_matrix_is_copied_in_blocks(read, tmp_path, monkeypatch):
    monkeypatch.setattr("bagspace.io.formats.h5ad.is_large", lambda shape: len(shape) == 2)
    matrix = np.arange(6.0).reshape(3, 2)
    path = write_h5ad(tmp_path / "a.h5ad", matrix, {"bag": [*"aab"]})
    assert read(path).bags.instances.tolist() == matrix.tolist()


def test_a_newer_anndatas_file_is_not_called_damaged(refused, tmp_path):
    path = write_h5ad(tmp_path / "a.h5ad", np.eye(2), {"bag": [*"ab"]})
    with h5py.File(path, "r+") as file:
        file["obs"].attrs["encoding-version"] = "9.0.0"
    refused(path, "a.h5ad was written by a newer anndata")


def test_cell_rangers_counts_are_named(refused, write, tmp_path):
    (tmp_path / "h5/s1").mkdir(parents=True)
    with h5py.File(counts := tmp_path / "h5/s1/filtered_feature_bc_matrix.h5", "w") as file:
        file["matrix/barcodes"] = [b"AAC-1"]
    for path in (counts, counts.parent, tmp_path / "h5"):
        refused(path, r"Cell Ranger.*read_10x_h5.*\.h5ad")
    for name in ("barcodes.tsv", "features.tsv", "matrix.mtx"):
        write("1\n", f"mtx/{name}")
    refused(tmp_path / "mtx", "read_10x_mtx")


def save_bags(folder, arrays):
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in zip("ab", arrays, strict=False):
        np.save(folder / name, array)


def test_torchmils_folders(read, refused, contents, tmp_path):
    save_bags(tmp_path / "features", [[[0.5, 1]], [[1.5, 2]]])
    save_bags(tmp_path / "labels", [np.float32(1), [0]])
    save_bags(tmp_path / "coords", [[[3, 4]], [[5, 6]]])
    data = read(tmp_path)
    assert contents(data) == [("a", 1, [[0.5, 1]]), ("b", 0, [[1.5, 2]])]
    assert data.bags.coords.tolist() == [[3, 4], [5, 6]]
    save_bags(tmp_path / "labels", [[1, 1]])
    refused(tmp_path, "b.npy has 1 label, but other bags have 2")
    save_bags(tmp_path / "labels", [[1, 1], [0, 1]])
    assert np.array(read(tmp_path, label="label_*").y).tolist() == [[1, 1], [0, 1]]
    save_bags(tmp_path / "labels", [[1]])
    (tmp_path / "labels/b.npy").unlink()
    refused(tmp_path, "no label.*'b'|'b'.*no label")


def test_torchmils_encoders(read, refused, tmp_path):
    save_bags(tmp_path / "labels", [[1], [0]])
    save_bags(tmp_path / "features/resnet", [[[0.5]], [[1.5]]])
    assert read(tmp_path).bags.instances.tolist() == [[0.5], [1.5]]
    save_bags(tmp_path / "features/uni", [[[2.5]], [[3.5]]])
    refused(tmp_path, "'resnet', 'uni'. Choose one with layer")
    recipe = Recipe.of(read(tmp_path, layer="uni").bags)
    assert read_by_recipe(tmp_path, recipe).bags.instances.tolist() == [[2.5], [3.5]]


def test_a_clock_in_a_table_of_signals(read, tmp_path):
    text = "bag,Time (s),x_acc,time_to_peak\na,0.1,5,2\na,0.2,6,1\n"
    data = read(text)
    assert data.bags.feature_names.tolist() == ["x_acc", "time_to_peak"]
    assert "like a clock: 'Time (s)'" in data.notices[0]
    recipe = Recipe.of(read(text, features="Time (s),x_acc").bags)
    earlier = Recipe(features=recipe.features, n_features=2)
    assert read_by_recipe(tmp_path / "bags.csv", earlier).bags[0].tolist() == [[0.1, 5], [0.2, 6]]


@pytest.mark.parametrize(
    ("times", "is_feature"),
    [([0.1, 0.4, 0.5, 1.7], False), ([2.5, 0.5, 3.5, 1.5], False), ([0.41, 0.32, 0.97, 0.5], True)],
    ids=["rising", "shuffled", "measured"],
)
def test_a_measured_time_is_no_clock(read, times, is_feature):
    rows = [f"{bag},{time},{i % 3}.5\n" for bag in "ab" for i, time in enumerate(times)]
    data = read("bag,time,f\n" + "".join(rows))
    assert ("time" in data.columns["features"]) == is_feature
    assert ("ignore=" if is_feature else "features='*,time'") in data.notices[0]
