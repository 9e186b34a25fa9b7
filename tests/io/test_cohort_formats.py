import gzip
import struct
import sys

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from cohort_files import write_fcs, write_h5ad
from pyarrow import parquet
from scipy.io import savemat
from scipy.sparse import csc_matrix

A, B = [[0.5, 1, 2], [2, 3, 0.25]], [[4, 5.5, 6]]
PLACES = [[0, 256], [256, 0], [7, 8]]


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_tensors(read, contents, tmp_path, torch):
    torch.save(torch.tensor([A], requires_grad=True).bfloat16(), tmp_path / "a.pt")
    torch.save(
        {"features": torch.tensor(B), "name": "b"},
        tmp_path / "b.pth",
        _use_new_zipfile_serialization=False,
    )
    data = read(tmp_path)
    assert contents(data) == [("a", None, A), ("b", None, B)]
    assert data.bags.instances.dtype == np.float32


@pytest.mark.parametrize("ending", [".index.npz", "_xy.npy", ".h5"])
def test_positions_beside_tensors_are_coordinates(read, contents, tmp_path, torch, ending):
    for name, bag, places in ("a", A, PLACES[:2]), ("b", B, PLACES[2:]), ("lost", None, PLACES):
        if bag:
            torch.save(torch.tensor(bag), tmp_path / f"{name}.pt")
        if ending == ".h5":
            with h5py.File(tmp_path / f"{name}.h5", "w") as file:
                file["coords"] = places
        else:
            (np.savez if ending.endswith("z") else np.save)(tmp_path / f"{name}{ending}", places)
    data = read(tmp_path)
    assert contents(data) == [("a", None, A), ("b", None, B)]
    assert data.bags.coords.tolist() == PLACES


@pytest.mark.parametrize(
    "names", [("{}_f", "{}_boxes"), ("{}.features", "{}"), ("features/{}", "coords/{}")]
)
@pytest.mark.parametrize("width", [2, 4])
def test_positions_are_never_the_bags(read, tmp_path, names, width):
    for slide, size in {"a": 0, "b": 2, "c": 3}.items():
        for name, shape in zip(names, [(size, 6), (size, width) if size else 0], strict=True):
            (file := tmp_path / f"{name.format(slide)}.npy").parent.mkdir(exist_ok=True)
            np.save(file, np.ones(shape))
    bags = read(tmp_path, keep="matched").bags
    assert (bags.instances.shape, bags.coords is not None) == ((5, 6), width == 2)


def test_a_bag_whose_numbers_match_the_files_is_no_list(read, write, tmp_path):
    for number in "123":
        write(
            "tile,f1,f2\n1,.5,.5\n2,.5,.5\n" if number < "3" else "tile,f2,f1\n1,1,2\n2,3,4\n",
            f"{number}.csv",
        )
    assert len(read(tmp_path).bags) == 3


def test_a_subfolder_of_copies_does_not_replace_the_bags(read, write, tmp_path):
    for name in ("1", "2", "old/1", "old/2", "old/3"):
        write("tile,f\n1,.5\n2,.5\n", f"{name}.csv")
    assert read(tmp_path).bags.ids.tolist() == ["1", "2"]


def test_a_narrow_bag_is_no_file_of_positions(refused, tmp_path):
    np.save(tmp_path / "s_1.npy", np.ones((4, 6)))
    np.save(tmp_path / "s_2.npy", np.ones((3, 2)))
    refused(tmp_path, "s_2.npy has 2 features")


def test_a_table_of_patients_among_tables(read, write, tmp_path):
    for name in ("p1_a", "p1_b", "p2_a"):
        write("f,g\n.5,.5\n", f"{name}.csv")
    write("patient,label\np1,0\np2,1\n", "clinical.csv")
    assert len(read(tmp_path, label=False).bags) == 3


def test_bags_of_two_features_are_not_each_others_positions(read, slides):
    assert len(read(slides(["a", "a_2", "b", "b_2"])).bags) == 4


def test_a_tensor_file_runs_no_code(refused, tmp_path, torch):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "unpickled").touch, ()

    torch.save({"features": torch.ones(2, 2), "extra": Marker()}, tmp_path / "a.pt")
    refused(tmp_path, "a.pt is not a file of plain tensors")
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize(
    ("name", "package", "extra"),
    [("f/a.pt", "torch", "deep"), ("f/a.fcs", "flowio", "cells"), ("a.h5ad", "anndata", "cells")],
)
def test_a_missing_extra_says_how_to_install_it(refused, write, monkeypatch, name, package, extra):
    monkeypatch.setitem(sys.modules, package, None)
    file = write("x", name)
    refused(file.parent if "/" in name else file, rf"pip install 'bagspace\[{extra}\]'")


@pytest.mark.parametrize("order", "CF")
def test_a_batch_of_one(read, contents, tmp_path, order):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update(features=[A], coords=[PLACES[:2]])
    np.savez(tmp_path / "b.npz", features=np.array([A], order=order), coords=[PLACES[1:]])
    data = read(tmp_path)
    assert contents(data) == [("a", None, A), ("b", None, A)]
    assert data.bags.coords.tolist() == PLACES[:2] + PLACES[1:]


def test_coordinates_among_an_arrays_columns(read, tmp_path):
    rng = np.random.default_rng(0)
    tiles = np.c_[np.full(12, 16), rng.integers(300, size=(12, 2)), rng.normal(size=(12, 4))]
    np.save(tmp_path / "a.npy", tiles)
    assert "'1', '2', '3' are whole numbers" in read(tmp_path).notices[0]
    data = read(tmp_path, coords="2,3", ignore="1")
    np.testing.assert_array_equal(np.c_[data.bags.coords, data.bags.instances], tiles[:, 1:])
    assert (data.feature_columns, data.notices) == ([*"4567"], ())


def test_a_subfolder_for_each_class(read, slides, tmp_path):
    slides("12", "d/tumour")
    slides("1", "d/normal")
    data = read(tmp_path / "d")
    assert data.bags.ids.tolist() == ["normal/1", "tumour/1", "tumour/2"]
    assert data.y.tolist() == ["normal", "tumour", "tumour"]


def test_subfolders_of_a_split_are_no_classes(read, slides, tmp_path):
    slides("ab", "d/train")
    slides("c", "d/test")
    data = read(tmp_path / "d", splits="subfolder")
    assert data.y is None and data.bags.ids[data.splits[0][1]].tolist() == ["c"]


def test_dsmils_layout(read, write, contents, tmp_path):
    for number, (name, bag) in enumerate({"0": A, "1": B}.items()):
        (tmp_path / name).mkdir()
        pd.DataFrame(bag).to_csv(tmp_path / name / f"s{number}.csv", index=False)
        write(f"0,label\ndata/{name}/s{number}.csv,{number}\n", f"{name}.csv")
    table = write("0,label\ndata/0/s0.csv,x\ndata/1/s1.csv,y\n", "all.csv")
    assert contents(read(tmp_path, label_table=table)) == [("s0", "x", A), ("s1", "y", B)]
    assert contents(read(tmp_path, label=False)) == [("s0", None, A), ("s1", None, B)]


def test_a_list_and_an_empty_file_among_tables(read, refused, write, contents, tmp_path):
    for name, text in {"1": "f,g\n2,1\n", "2": "f,g\n1,3\n", "meta": "id,y\n1,a\n2,b\n"}.items():
        write(text, f"{name}.csv")
    expected = [("1", None, [[2, 1]]), ("2", None, [[1, 3]])]
    assert contents(read(tmp_path, label=False)) == expected
    write("f,g\n", "3.csv")
    refused(tmp_path, "no rows: '3'.*keep='matched'")
    assert contents(read(tmp_path, keep="matched")) == expected


def test_numbered_headers(read, write, contents, tmp_path):
    write("0,1,patch_name\n0.5,1,a.jpeg\n", "f/a.csv")
    write("0,1,patch_name\n2,3,b.jpeg\n", "f/b.csv")
    assert contents(read(tmp_path / "f")) == [("a", None, [[0.5, 1]]), ("b", None, [[2, 3]])]
    columns = {"bag": "1", "label": "2"}
    assert contents(read("0,1,2,3\n7,0,5,6\n", **columns)) == [("7", 0, [[5, 6]])]
    assert contents(read("0,1,2\n7,0,.5\n", **columns)) == [("7", 0, [[0.5]])]
    data = read("0,1,2\n0,1,5\n", **columns)
    assert contents(data) == [("0", 1, [[2], [5]])] and "read as data" in data.notices[0]
    write("0,1,2,3\n", "g/a.csv")
    assert read(write("4,5,6,7\n", "g/b.csv").parent).bags.n_instances == 2


@pytest.mark.parametrize("names", [("2", "5", "9"), ("3", "1", "2"), ("AAC-1", "AAG-1", "ACT-1")])
def test_rs_row_names(read, contents, names):
    text = 'bag label f\n"{}" "a" 1 0.5\n"{}" "a" 1 2\n"{}" "b" 0 3\n'.format(*names)
    assert contents(read(text)) == [("a", 1, [[0.5], [2]]), ("b", 0, [[3]])]


def test_fcs(read, refused, tmp_path):
    write_fcs(
        tmp_path / "a.fcs", np.c_[A, [1, 2]], ["FSC", "B1", "B2", "Time"], ["", "CD3", "CD4", ""]
    )
    write_fcs(tmp_path / "b.fcs", [[6, 5.5, 8]], ["R1", "R2", "FSC"], ["CD4", "CD3", ""], p3g="2")
    bags = read(tmp_path).bags
    assert (bags.feature_names.tolist(), bags.instances.tolist()) == (["FSC", "CD3", "CD4"], A + B)
    write_fcs(tmp_path / "c.fcs", [[1, 2]], ["CD3", "CD4"])
    refused(tmp_path, "c.fcs has no channel 'FSC'")
    values = np.array([[1, 2], [3, 0.25], [5.5, 6], [1, 2]]) / 5
    transformed = read(tmp_path, features="CD*", arcsinh=5).bags.instances
    np.testing.assert_allclose(transformed, np.log(values + np.sqrt(values**2 + 1)), rtol=1e-6)
    refused(tmp_path, "cofactor above 0", arcsinh=0)


def test_h5ad(read, refused, contents, tmp_path):
    matrix = np.array([A[0], B[0], A[1]])
    obs = {"sample": [*"aba"], "disease": [*"xyx"], "kind": [*"TBB"], "age": [5, 6, 5]}
    obsm = {"X_pca": matrix[:, :1], "spatial": np.array(PLACES)}
    layers = {"twice": csc_matrix(2 * matrix)}
    path = write_h5ad(tmp_path / "d.h5ad", matrix, obs, layers=layers, obsm=obsm)
    data = read(path)
    assert contents(data) == [("a", "x", A), ("b", "y", B)]
    assert data.bags.instance_ids.tolist() == ["cell0", "cell2", "cell1"]
    assert data.bags.coords.tolist() == [PLACES[0], PLACES[2], PLACES[1]]
    assert data.bags[[0]].annotations["kind"].tolist() == ["T", "B"]
    assert data.bag_columns["age"].tolist() == ["5", "6"]
    sparse = read(path, layer="twice", features="g1", classes="y")
    assert sparse.bags.is_sparse and contents(sparse) == [("b", "y", [[11]])]
    assert read(path, layer="X_pca").bags.feature_names.tolist() == ["X_pca_0"]
    refused(path, "no matrix 'counts'.*'X_pca'.*'twice'", layer="counts")
    path.write_bytes(path.read_bytes()[:2000])
    refused(path, "truncated")


def test_parquet_with_a_row_per_bag(read, refused, contents, tmp_path):
    columns = {"slide": ["a", "blank", "b"], "label": [1, 1, 0], "features": [A, [], B]}
    columns |= {"coords": [PLACES[:2], None, PLACES[2:]]}
    columns |= {"instance_labels": [[False, True], [], [False]]}
    parquet.write_table(pa.table(columns), path := tmp_path / "d.parquet")
    refused(path, "empty in the rows '2'.*keep='matched'")
    data = read(path, keep="matched")
    assert contents(data) == [("a", 1, A), ("b", 0, B)]
    assert (data.bags.coords.tolist(), data.instance_labels.tolist()) == (PLACES, [0, 1, 0])


def test_parquet_tensors_and_bits(read, contents, tmp_path):
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.array([A, A[::-1]]))
    parquet.write_table(pa.table({"x": tensors}), path := tmp_path / "d.parquet")
    assert contents(read(path)) == [("1", None, A), ("2", None, A[::-1])]
    parquet.write_table(pa.table({"bag": ["a", "a"], "fp": [[True, False], [False, False]]}), path)
    assert contents(read(path)) == [("a", None, [[1, 0], [0, 0]])]


def test_parquet_with_a_list_for_each_feature(read, contents, tmp_path):
    columns = {"bag": ["a", "b"], "u": [[0.5, 2], [4]], "v": [[1, 3], [5.5]]}
    parquet.write_table(pa.table(columns), path := tmp_path / "d.parquet")
    assert contents(read(path)) == [("a", None, [[0.5, 1], [2, 3]]), ("b", None, [[4, 5.5]])]


def test_matlab_variables_by_name(read, contents, tmp_path):
    path = tmp_path / "d.mat"
    savemat(path, {"features": B + A, "bag_ids": [9, 2, 2], "toxic": [1, 0], "donor": [5, 6, 6]})
    data = read(path, label="toxic", group="donor")
    assert contents(data) == [("9", 0, B), ("2", 1, A)] and data.groups.tolist() == ["5", "6"]
    assert "'toxic' is assumed to follow the bags' sorted ids" in data.notices[0]
    assert list(read(path).bag_columns) == ["toxic", "donor"]


def matlab_object():
    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    def flags(kind):
        return element(6, struct.pack("<II", kind, 0))

    handle = (
        flags(13) + element(5, struct.pack("<ii", 1, 1)) + element(1, b"") + element(6, bytes(4))
    )
    names = b"".join(element(1, name) for name in (b"T", b"MCOS", b"table"))
    head = b"MATLAB 5.0 MAT-file".ljust(124) + b"\x00\x01IM"
    return head + element(14, flags(17) + names + element(14, handle))


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("d.rda", gzip.compress(b"RDX2\nX\n\0\0"), "an R file"),
        ("d.jld2", b"HDF5-based Julia Data Format\0", "a Julia file"),
        ("d.sav", b"$FL2\0\0\x02\0\x81", r"a \.sav file"),
        ("d.mat", matlab_object(), "an object of the MATLAB class table,"),
    ],
    ids=["R", "Julia", "unknown", "MATLAB"],
)
def test_sound_files_of_other_kinds_are_not_called_damaged(refused, name, content, kind):
    refused(content, f"^(?!.*damaged).*{kind}.*(CSV|csv)", name)
