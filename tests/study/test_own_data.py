import pytest

from bagspace.study.jobs import Source
from bagspace.study.steps.own_data import read_problem
from bagspace.tasks.labels import find_positive

TRAIN = "bag,label,patient,x,z\n1,yes,p,1,10\n2,no,q,2,20\n"


@pytest.fixture
def read(tmp_path):
    def read(test):
        (tmp_path / "train.csv").write_text(TRAIN)
        (tmp_path / "test.csv").write_text("bag,label,patient,z,x\n" + test)
        paths = {"path": tmp_path / "train.csv", "test": tmp_path / "test.csv"}
        return read_problem(Source("d", {}, **paths, reading={"group": "patient"}))

    return read


def test_a_test_file_is_matched_by_column_name_and_may_number_its_bags_anew(read):
    problem = read("1,no,r,30,3\n")
    assert problem.bags.ids.tolist() == ["1", "2", "test:1"]
    assert problem.bags[2].tolist() == [[3, 30]]
    assert (problem.y.tolist(), problem.is_test.tolist()) == ([1, 0, 0], [False, False, True])


def test_a_test_file_keeps_its_instance_ids_and_coordinates(tmp_path):
    for name, number in ("a", 1), ("b", 2):
        rows = "".join(f"{name}{y},{y},{name},{number},{y},{number + y}\n" for y in (0, 1))
        (tmp_path / f"{name}.csv").write_text("bag,label,instance,u,v,f\n" + rows)
    files = tmp_path / "a.csv", tmp_path / "b.csv"
    bags = read_problem(Source("d", {}, *files, reading={"coords": ["u", "v"]})).bags
    assert bags.instance_ids.tolist() == [*"aabb"]
    assert bags.coords.tolist() == [[1, 0], [1, 1], [2, 0], [2, 1]]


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
