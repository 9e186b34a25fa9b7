"""The formats of other MIL tools: real files, and small ones written here."""

import io

import numpy as np
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array
from scipy.spatial.distance import cdist
from sklearn.datasets import dump_svmlight_file

from bagspace import load_dataset
from bagspace.utils.machine import TooLargeError

MUSK = (92, 476, 166, 47)
REAL = {
    "clean1.data": MUSK,
    "musk1.arff": MUSK,
    "musk1_prtools.mat": MUSK,
    "musk1_cells.mat": MUSK,
    "mill_sparse_example.data": MUSK,
    "musk1norm_matlab.mat": MUSK,
    "musk1norm.svm": MUSK,
    "eastWest.arff": (20, 213, 24, 10),
    "fox_prtools.mat": (200, 1320, 230, 100),
    "trec_1_200x200_matlab.mat": (400, 3224, 66552, 200),
}
A, B = [[1.5, 0], [3, 4]], [[0, -6]]
BAGS = [("1", 1, A), ("2", 0, B)]
ARFF = """% A comment
@RELATION toy
@attribute id {1,2}
@attribute bag relational
  @attribute 'f 1' numeric
  @attribute f2 real
@end bag
@attribute class {0,1}
@data
1,'1.5,0\\n3,4',1,{2}
'2', "0,-6,", 0 % Another
"""
SPARSE_BAGS = ARFF.replace("1.5,0\\n3,4", "{0 1.5}\\n{0 3, 1 4}").replace("0,-6,", "{1 -6}")
# The first bag leaves out its id and the second its class, which are the first ones declared.
SPARSE_ROWS = ARFF.split("1,'1.5")[0] + "{1 '{0 1.5}\\n3,4',2 1},{2}\n{0 '2', 1 '{1 -6}'} % More\n"
QID = "# A comment\n1 qid:1 1:1.5\n0 qid:2 2:-6 #docid = 7\n1 qid:1 1:3 2:4#Another\n"
C45 = "| A comment\n1,a,1.5,0,1.\n1,b,3,4,1.\n2,c,0,-6,0.\n"
SVM = "# A comment\na:1:1 1:1.5\nc:2:0 2:-6 # Another\nb:1:1 2:4 1:3\n"
MILL = "a,1,1,1:1.5\nb,1,1,1:3,2:4\nc,2,0,2:-6\n"


def cells(*rows):
    array = np.empty((len(rows), len(rows[0])), dtype=object)
    for i, j in np.ndindex(array.shape):
        array[i, j] = np.array(rows[i][j])
    return array


def mat(**variables):
    savemat(buffer := io.BytesIO(), variables)
    return buffer.getvalue()


def prtools(classes, numbers):
    ident = {"milbag": ["1 ", "1 ", "2 "]}
    return mat(x={"data": A + B, "nlab": np.c_[numbers], "lablist": classes, "ident": ident})


def meanmin_in_canonical_order(bags, y):
    dense = [bag.toarray() if bags.is_sparse else bag for bag in bags]
    order = sorted(range(len(bags)), key=lambda i: dense[i].sum(axis=0).tolist())
    matrix = [
        [cdist(dense[i], dense[j], "sqeuclidean").min(1).mean() for j in order] for i in order
    ]
    return matrix, (y == max(y))[order]


@pytest.mark.parametrize("name", REAL)
def test_real_files_have_their_counts(read, formats, name):
    data = read(formats / name)
    bags, positive = data.bags, (data.y == max(data.y)).sum()
    assert (len(bags), bags.n_instances, bags.n_features, positive) == REAL[name]


@pytest.mark.parametrize("name", list(REAL)[:5])
def test_every_unscaled_musk1_is_the_benchmark(read, formats, name):
    data = read(formats / name)
    matrix, positive = meanmin_in_canonical_order(data.bags, data.y)
    expected, labels = meanmin_in_canonical_order(*load_dataset("musk1"))
    np.testing.assert_allclose(matrix, expected, rtol=1e-12)
    np.testing.assert_array_equal(positive, labels)


def test_real_file_with_19_labels(read, refused, formats):
    path = formats / "miml_birds_random_20test.arff"
    refused(path, "'BRCR', .*'CONI'. Choose one or several with label=")
    data = read(path, label="SWTH")
    assert (len(data.bags), data.bags.n_instances, data.bags.n_features) == (56, 396, 38)
    assert set(data.y) == {0, 1}


SMALL = {
    "x.arff": ARFF,
    "no_id.arff": ARFF.replace("@attribute id {1,2}\n", "")
    .replace("\n1,", "\n")
    .replace("'2', ", ""),
    "flat.arff": "@relation r\n@attribute bag string\n@attribute a real\n@attribute b real\n"
    "@attribute class {0,1}\n@data\n1,1.5,0,1\n1,3,4,1\n2,0,-6,0\n",
    "sparse_bags.arff": SPARSE_BAGS,
    "sparse_rows.arff": SPARSE_ROWS,
    "x.data": C45,
    "qid.svm": QID,
    "qid.data": QID,
    "x.svm": SVM,
    "mill.data": MILL,
    "flat.mat": mat(features=csc_array(A + B), bag_ids=[1, 1, 2], labels=csc_array([[1.0, 1, 0]])),
    "per_bag.mat": mat(features=A + B, bag_ids=[1.0, 1.0, 2.0], labels=[1, 0]),
    "cells.mat": mat(data=cells([A, 1], [B, 0])),
    "apart.mat": mat(bags=cells([A, B]), labels=[1, 0]),
    "leak.mat": mat(data=cells([np.c_[A, [0, 1]], 1], [np.c_[B, 0], 0])),
    "prtools.mat": prtools(np.c_[[0, 1]], [2, 2, 1]),
}


@pytest.mark.parametrize("name", SMALL)
def test_small_files_by_suffix_and_by_content(read, contents, name):
    assert contents(read(SMALL[name], name)) == BAGS
    assert contents(read(SMALL[name], "no_suffix")) == BAGS


@pytest.mark.parametrize("name", SMALL)
def test_file_cut_anywhere_is_read_or_refused_in_one_line(read, name):
    content, messages = SMALL[name], []
    for end in range(0, len(content), 1 + len(content) // 60):
        try:
            read(content[:end], name)
        except ValueError as error:
            messages.append(str(error))
    assert messages
    assert [message for message in messages if name not in message or "\n" in message] == []


def test_format_option(read, contents):
    assert contents(read(C45, "misnamed.csv", format="c45")) == BAGS
    assert read("bag,f1\na,1\n", "table.data").format == "csv"


def test_c45_names(read, write):
    assert read(C45, "x.data").bags.feature_names is None
    write(
        "| Notes: none\n0,1.\nmol: 1,2.\nconf: a,b,c.\nu: continuous.\nv: continuous.\n", "x.names"
    )
    bags = read(C45, "x.data").bags
    assert (bags.feature_names.tolist(), bags.instance_ids.tolist()) == (["u", "v"], list("abc"))


def test_label_in_the_last_column_is_removed_only_if_it_is_one(read):
    data = read(SMALL["leak.mat"], "x.mat")
    assert "last column holds their labels" in data.notices[0]
    assert data.instance_labels.tolist() == [0, 1, 0]
    bits = mat(data=cells([np.c_[A, [0, 1]], 1], [np.c_[B, 1], 0]))
    assert read(bits, "x.mat").bags.n_features == 3


def test_prtools_instance_labels(read):
    data = read(prtools(["negative", "positive"], [1, 2, 1]), "x.mat")
    assert (data.y.tolist(), data.instance_labels.tolist()) == (["positive", "negative"], [0, 1, 0])


def test_sparse_arff_leaves_out_zeros_and_first_categories(read):
    text = SPARSE_BAGS.replace("f2 real", "f2 {-6, 4}").replace("{1 -6}", "{}")
    data = read(text, "x.arff")
    assert [bag.tolist() for bag in data.bags] == [[[1.5, -6], [3, 4]], [[0, -6]]]
    assert data.notices == ()


@pytest.mark.parametrize(
    "text", [ARFF.replace("3,4", "3,4,{5}"), SPARSE_BAGS.replace("1 4}", "1 4}, {5}")]
)
def test_weights_of_instances_get_a_notice(read, contents, text):
    data = read(text, "x.arff")
    assert contents(data) == BAGS
    assert ["weights" in notice for notice in data.notices] == [True]


def test_sparse_arff_too_large_to_write_out_is_refused(read, monkeypatch):
    monkeypatch.setenv("BAGSPACE_MEMORY_GB", "0.5")
    attributes = "".join(f"@attribute word{i} numeric\n" for i in range(5000))
    text = f"@relation r\n{attributes}@data\n" + "{0 1}\n" * 10_000
    with pytest.raises(TooLargeError, match="svmlight text, which stays sparse"):
        read(text, "x.arff")


@pytest.mark.parametrize("name", ["x.arff", "flat.arff"])
def test_nominal_numbers_get_a_notice_only_as_features(read, contents, name):
    text = SMALL[name].replace("f2 real", "b real").replace("b real", "b {4,0,-6}")
    text = text.replace("{1,2}", "{1,2,3}").replace("{0,1}", "{0,1,2}")
    data = read(text, name)
    assert contents(data) == BAGS
    (notice,) = data.notices
    assert "nominal and were read as magnitudes: 'b'." in notice
    assert read(text, name, ignore="b").notices == ()


def test_svmlight_as_scikit_learn_writes_it(read):
    buffer = io.BytesIO()
    dump_svmlight_file(np.array(A + B), [-1, 1, -1], buffer, query_id=[7, 7, 3], comment="Toy")
    data = read(buffer.getvalue(), "train.dat")
    assert data.bags.is_sparse
    assert [bag.toarray().tolist() for bag in data.bags] == [A, B]
    assert (list(data.bags.ids), data.y.tolist()) == (["7", "3"], [1, -1])


def test_imputing(read):
    assert read(ARFF.replace("1.5", "?"), "x.arff", impute="mean").bags[0][0, 0] == 1.5
    assert read(SVM.replace("1.5", "?"), "x.svm", impute="mean").bags[0][0, 0] == 1.5


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.arff", ARFF.replace("3,4", "3"), "row 10: bag '1' has an instance with 1 of 2"),
        ("x.arff", ARFF.replace("3,4", "?,4"), "row 10, column 'f 1'"),
        ("x.arff", ARFF.replace("0,-6,", ""), "row 11: bag '2' is empty"),
        ("x.arff", ARFF.replace("'2'", "1"), "bag '1' is already on row 10"),
        ("x.arff", ARFF[:-20], "row 11: a quotation mark"),
        ("x.arff", ARFF[:60], "truncated|expected an ARFF attribute"),
        (
            "x.arff",
            SPARSE_BAGS.replace("1 4", "2 4"),
            "row 10: this row gives index 2, .* are 0 to 1",
        ),
        ("x.arff", SPARSE_BAGS.replace("1 4", "0 4"), "row 10: this row gives index 0 twice"),
        (
            "x.arff",
            SPARSE_BAGS.replace("1 4", "1:4"),
            "an index and a value were expected, not '1:4'",
        ),
        ("x.arff", SPARSE_BAGS.replace("1 4}", "1 4"), "row 10: a brace .* never closed"),
        ("x.arff", SPARSE_ROWS.replace(", 1 '{1 -6}'", ""), "row 11: bag '2' is empty"),
        ("x.svm", QID.replace(" qid:2", ""), "row 3: a row must start .* qid:bag"),
        ("x.svm", QID.replace("0 qid", "0,3 qid"), "row 3: a row must start .* one label"),
        ("x.svm", QID + "d:3:0 1:1\n", "row 5: only one of this row and row 2 has a qid"),
        ("x.data", C45[:-5], "row 4: .* 4 values, but the first row has 5"),
        ("x.svm", SVM.replace("2:4", "1:4"), "row 4: this row gives index 1 twice"),
        ("x.svm", SVM.replace("2:4", "2:nan"), "row 4, column '2': the value is NaN"),
        ("x.svm", SVM.replace("2:4", "2:x"), "row 4, column '2': 'x' is not a number"),
        ("x.svm", SVM.replace("2:4", "9999999999:4"), "the limit is 5,000,000"),
        ("x.svm", "1 1:0.5\n", "must start with instance:bag:label"),
        ("x.mat", mat(other=[1]), "Its variables are 'other'"),
        ("x.mat", mat(features=A, bag_ids=[1, 1, 2]), "3 bag entries for 2 instances"),
        ("x.mat", mat(data=cells([A, 1], [[[1, 2, 3]], 0])), "bag 2 has shape"),
        ("x.mat", b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM", "-v7"),
    ],
    ids=range(24),
)
def test_faults_are_named(refused, name, content, message):
    refused(content, message, name)
