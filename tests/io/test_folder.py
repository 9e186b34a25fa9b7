import io
import pickle
import tracemalloc

import h5py
import numpy as np
import pytest

A, B = [[0.5, 1], [2, 3]], [[4, 5.5]]


def npy(values, **options):
    np.save(buffer := io.BytesIO(), np.array(values, **options))
    return buffer.getvalue()


def save(path, values, coords=None):
    extra = {} if coords is None else {"coords": coords}
    if path.suffix == ".npy":
        np.save(path, np.asfortranarray(values))
    elif path.suffix == ".npz":
        np.savez_compressed(path, features=values, other=[1], **extra)
    elif path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            file.update(features=values, **extra)
    else:
        np.savetxt(path, values, delimiter=",")


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".h5", ".csv"])
def test_bags_are_named_by_file(read, write, contents, tmp_path, suffix):
    save(tmp_path / f"s10{suffix}", B)
    save(tmp_path / f"s2{suffix}", A)
    write("junk", f"._s2{suffix}")
    assert contents(read(tmp_path)) == [("s2", None, A), ("s10", None, B)]
    write("patient,slide_id,label\np,wsi/s10.svs,1\nq,s2,0\n", "labels.csv")
    data = read(tmp_path, group="patient")
    assert contents(data) == [("s2", 0, A), ("s10", 1, B)]
    assert (data.groups.tolist(), data.notices) == (["q", "p"], ())
    assert read(tmp_path, label=False).y is None


@pytest.mark.parametrize("suffix", [".npz", ".h5"])
def test_coords(read, refused, tmp_path, suffix):
    save(tmp_path / f"a{suffix}", A, [[0, 256], [256, 0]])
    save(tmp_path / f"b{suffix}", B, [[7, 8]])
    assert read(tmp_path).bags.coords.tolist() == [[0, 256], [256, 0], [7, 8]]
    save(tmp_path / f"b{suffix}", B)
    assert read(tmp_path).bags.coords is None
    save(tmp_path / f"b{suffix}", B, [[7, 8], [9, 9]])
    refused(tmp_path, f"b{suffix} has coords of shape")


def test_missing_file_and_missing_label_are_named(read, refused, write, tmp_path):
    write(npy(A), "a.npy")
    table = write("name,grade\na,1\nlost,0\n", "grades.csv")
    assert "1 id with no file: 'lost'" in read(tmp_path, label_table=table).notices[0]
    write(npy(A), "lost.npy")
    write(npy(A), "new.npy")
    refused(tmp_path, "no row for the bags 'new'", label_table=table, bag="name", label="grade")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("z.npy", npy(A)[:-3], "z.npy is truncated"),
        ("z.npy", b"", "z.npy is truncated, damaged"),
        ("z.npz", b"PK\x03\x04", "z.npz is truncated, damaged"),
        ("z.h5", b"\x89HDF\r\n", "z.h5 is truncated, damaged"),
        ("z.npy", npy([[1, 2, 3]]), "z.npy has 3 features, but other bags have 2"),
        ("z.npy", npy([1, 2]), r"z.npy has shape \(2,\)"),
        ("z.npy", npy(np.zeros((0, 2))), "no rows: 'z'.*keep='matched'"),
        ("z.npy", npy([["a", "b"]]), "z.npy holds <U1 values"),
        ("z.npy", npy([[1, 2], [np.nan, 3]]), "z.npy, row 2, column '1': the value is NaN"),
        ("a.npz", b"", "bag 'a' has several files"),
    ],
    ids=range(10),
)
def test_faulty_file_is_named(refused, write, tmp_path, name, content, message):
    write(npy(A), "a.npy")
    write(content, name)
    refused(tmp_path, message)


def test_nothing_is_unpickled(refused, write, tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "unpickled").touch, ()

    refused(write(npy([[Marker()]], dtype=object), "one/a.npy").parent, "holds a pickle")
    refused(write(pickle.dumps(Marker()), "two/a.npy").parent, "not a .npy file")
    refused(write(pickle.dumps(Marker()), "three/a.pt").parent, "no other pickle|`deep` extra")
    refused(write(pickle.dumps(Marker()), "a.pkl"), "is a pickle")
    assert not (tmp_path / "unpickled").exists()


def test_imputing_and_choosing_columns(read, write, tmp_path):
    write(npy([[1, 7, 2], [np.nan, 7, 3], [4, 7, 5]]), "a.npy")
    assert read(tmp_path, impute="mean", ignore="2").bags[0].tolist() == [[1, 2], [2.5, 3], [4, 5]]


def test_float32_is_read_into_one_matrix(read, tmp_path):
    values = np.random.default_rng(0).random((12, 3000, 128), dtype=np.float32)
    for number, bag in enumerate(values):
        np.save(tmp_path / f"{number}.npy", bag)
    tracemalloc.start()
    matrix = read(tmp_path).bags.instances
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert matrix.dtype == np.float32
    np.testing.assert_array_equal(matrix, values.reshape(-1, 128))
    assert peak < 1.3 * values.nbytes


def test_one_float64_file_keeps_its_precision(read, write, tmp_path):
    write(npy([[0.5]], dtype=np.float16), "a.npy")
    write(npy([[0.1]], dtype=">f8"), "b.npy")
    assert read(tmp_path).bags.instances.tolist() == [[0.5], [0.1]]


def test_size_is_refused_from_the_headers(refused, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("features", shape=(10**10, 1000), dtype="f4", chunks=True)
    refused(tmp_path, "needs about.*fewer instances")


def test_tables_are_matched_by_name(read, refused, write, contents, tmp_path):
    write("tile,f1,f2\nt1,0.5,1\nt2,2,3\n", "a.csv")
    write("F2;Remark;F1;Tile\n5.5;blurred;4;t9\n", "b.csv")
    data = read(tmp_path)
    assert contents(data) == [("a", None, A), ("b", None, B)]
    assert data.bags.instance_ids.tolist() == ["t1", "t2", "t9"]
    write("tile,f1\nt1,4\n", "b.csv")
    refused(tmp_path, "b.csv has no column 'f2'")
    write("tile,f1,f2\nt1,4,\n", "b.csv")
    refused(tmp_path, "b.csv, row 2, column 'f2'")
    write("tile,f1,f2\nt1,4,5\nTotal,4,5\n", "b.csv")
    refused(tmp_path, "b.csv, row 3.*summary")


@pytest.mark.parametrize(
    "texts", [("0,1\n0.5,1\n2,3\n", "0,1\n4,5.5\n"), (",0,1\n0,0.5,1\n1,2,3\n", ",0,1\n0,4,5.5\n")]
)
def test_header_of_numbers_is_no_instance(read, write, contents, tmp_path, texts):
    write(texts[0], "a.csv")
    write(texts[1], "b.csv")
    assert contents(read(tmp_path)) == [("a", None, A), ("b", None, B)]
