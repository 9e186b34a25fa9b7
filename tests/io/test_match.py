import pytest
from scipy.sparse import csr_array

from bagspace import Bags
from bagspace.io import ReadWarning, match_features

NAMED = Bags(
    [[[1, 2, 3]]], ["m"], feature_names=["c", "A", "b"], instance_ids=["i"], coords=[[7, 8]]
)


def test_columns_are_matched_by_name():
    bags = match_features(NAMED, ["a", "b", "c"], 3)
    assert bags[0].tolist() == [[2, 3, 1]]
    assert (bags.ids[0], bags.instance_ids[0], bags.coords.tolist()) == ("m", "i", [[7, 8]])
    assert match_features(NAMED, None, 3) is NAMED


def test_extra_column_is_dropped_with_a_warning():
    with pytest.warns(ReadWarning, match="'A'"):
        assert match_features(NAMED, ["b", "c"], 2)[0].tolist() == [[3, 1]]


def test_missing_column_is_named():
    with pytest.raises(ValueError, match=r"lack columns.*'d'"):
        match_features(NAMED, ["b", "c", "d"], 3)
    with pytest.raises(ValueError, match=r"have 3 features.*trained on 4"):
        match_features(NAMED, None, 4)
    with pytest.raises(ValueError, match=r"lack columns.*'v'"):
        match_features(Bags([csr_array([[1.0]])], feature_names=["u"]), ["u", "v"], 2)


@pytest.mark.parametrize("names", [None, ["1", "2", "3"], ["f1", "f2", "f3"]])
def test_narrower_sparse_file_is_padded(read, names):
    bags = match_features(read("a:b:1 2:5\n", "x.svm").bags, names, 3)
    assert bags[0].toarray().tolist() == [[0, 5, 0]]


def test_sparse_files_agree_when_only_one_uses_index_zero(read):
    zero, one = (read(text, "x.svm").bags for text in ("a:b:1 0:4 1:6\n", "a:b:1 1:5\n"))
    assert match_features(one, zero.feature_names, 2)[0].toarray().tolist() == [[0, 5]]
    with pytest.warns(ReadWarning, match="'0'"):
        assert match_features(zero, one.feature_names, 1)[0].toarray().tolist() == [[6]]
