import pytest

from bagspace.study.own_data import find_positive, read_problem

TRAIN = "bag,label,patient,x,z\n1,yes,p,1,10\n2,no,q,2,20\n"


@pytest.fixture
def read(tmp_path):
    def read(test):
        (tmp_path / "train.csv").write_text(TRAIN)
        (tmp_path / "test.csv").write_text("bag,label,patient,z,x\n" + test)
        paths = {"path": tmp_path / "train.csv", "test": tmp_path / "test.csv"}
        return read_problem({"name": "d", "group": "patient", **paths})

    return read


def test_a_test_file_is_matched_by_column_name_and_may_number_its_bags_anew(read):
    problem = read("1,no,r,30,3\n")
    assert problem.bags.ids.tolist() == ["1", "2", "test:1"]
    assert problem.bags[2].tolist() == [[3, 30]]
    assert (problem.y.tolist(), problem.is_test.tolist()) == ([1, 0, 0], [False, False, True])


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("1,yes,r,10,1\n", "Bag '1' is in both"),
        ("3,no,q,30,3\n", "group 'q' is in both"),
        ("3,maybe,r,30,3\n", "'maybe', which no training bag has"),
    ],
)
def test_a_test_file_that_leaks_or_strays_is_refused(read, test, message):
    with pytest.raises(ValueError, match=message):
        read(test)


def test_the_positive_label_is_found_as_the_user_spells_it():
    assert find_positive(["Active", "inactive"], "active") == "Active"
    assert find_positive(["1", "2"], "2.0") == "2"
    assert find_positive(["active", "inactive"], None) is None
    with pytest.raises(ValueError, match="'c' is none of 'a', 'b'"):
        find_positive(["a", "b"], "c")
