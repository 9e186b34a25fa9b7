import numpy as np
import pytest

from bagspace.bags.splits import Side
from bagspace.evaluation.records import CrossValidation
from bagspace.evaluation.splits import SplitFile, write_splits
from bagspace.io import Dataset
from bagspace.study.config import load_config
from bagspace.study.jobs import DatasetSource
from bagspace.study.plan import Plan
from bagspace.study.steps.bags import read_own_data
from bagspace.tasks.classification import Classes
from bagspace.tasks.labels import find_positive
from bagspace.tasks.target import Predictions
from bagspace.utils.text import read_csv

TRAIN = "bag,label,patient,x,z\n1,yes,p,1,10\n2,no,q,2,20\n"


@pytest.fixture
def read(tmp_path):
    def read(test):
        (tmp_path / "train.csv").write_text(TRAIN)
        (tmp_path / "test.csv").write_text("bag,label,patient,z,x\n" + test)
        paths = {"path": tmp_path / "train.csv", "test": tmp_path / "test.csv"}
        return read_own_data(DatasetSource("d", {}, **paths, reading={"group": "patient"}))

    return read


def test_a_test_file_is_matched_by_column_name_and_may_number_its_bags_anew(read):
    dataset = read("1,no,r,30,3\n")
    assert dataset.bags.ids.tolist() == ["1", "2", "test:1"]
    assert dataset.bags[2].tolist() == [[3, 30]]
    assert dataset.study_y.tolist() == [1, 0, 0]
    assert dataset.sides.tolist() == [[Side.TRAIN, Side.TRAIN, Side.TEST]]


def test_a_test_file_keeps_its_instance_ids_and_coordinates(tmp_path):
    for name, number in ("a", 1), ("b", 2):
        rows = "".join(f"{name}{y},{y},{name},{number},{y},{number + y}\n" for y in (0, 1))
        (tmp_path / f"{name}.csv").write_text("bag,label,instance,u,v,f\n" + rows)
    files = tmp_path / "a.csv", tmp_path / "b.csv"
    bags = read_own_data(DatasetSource("d", {}, *files, reading={"coords": ["u", "v"]})).bags
    assert bags.instance_ids.tolist() == [*"aabb"]
    assert bags.coords.tolist() == [[1, 0], [1, 1], [2, 0], [2, 1]]


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("1,yes,r,10,1\n", "Bag '1' is in both"),
        ("3,maybe,r,30,3\n", "'maybe', which no training bag has"),
    ],
)
def test_a_test_file_that_leaks_or_strays_is_refused(read, test, message):
    with pytest.raises(ValueError, match=message):
        read(test)


def test_a_merged_patient_in_both_files_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text(TRAIN)
    (tmp_path / "b.csv").write_text("bag,label,patient,x,z\n3,no,q,3,30\n")
    source = DatasetSource(
        "d", {}, tmp_path / "a.csv", tmp_path / "b.csv", reading={"merge_by": "patient"}
    )
    with pytest.raises(ValueError, match="'q' is in both"):
        read_own_data(source)


def test_the_positive_label_is_found_as_the_user_spells_it():
    assert find_positive(["Active", "inactive"], "active") == "Active"
    assert find_positive(["1", "2"], "2.0") == "2"
    assert find_positive(["active", "inactive"], None) is None
    with pytest.raises(ValueError, match="'c' is none of 'a', 'b'"):
        find_positive(["a", "b"], "c")


def folds_of(tmp_path, text, n_folds, **reading):
    """The ids of the training and test bags of each fold, by way of the stored files."""
    (tmp_path / "d.csv").write_text(text)
    read_own_data(DatasetSource("d", {}, tmp_path / "d.csv", reading=reading)).save(
        tmp_path / "d.npz"
    )
    dataset = Dataset.load(tmp_path / "d.npz")
    write_splits(tmp_path / "splits.csv", dataset, CrossValidation(1, n_folds), key=0)
    folds = SplitFile(tmp_path / "splits.csv").folds()
    return [tuple("".join(dataset.bags.ids[side]) for side in fold) for fold in folds]


SIX = "bag,label,fold,f\na,0,1,.1\nb,1,1,.2\nc,0,2,.3\nd,1,2,.4\ne,0,-1,.5\nf,1,-1,.6\n"


def test_given_folds_are_written_as_any_others(tmp_path):
    assert folds_of(tmp_path, SIX, 2, splits="fold") == [("cdef", "ab"), ("abef", "cd")]
    assert read_csv(tmp_path / "splits.csv")[0] == ["bag", "label", "repeat", "fold"]
    with pytest.raises(ValueError, match="`folds: 2`"):
        folds_of(tmp_path, SIX, 10, splits="fold")


def test_given_splits_may_overlap_and_leave_bags_out(tmp_path):
    (folder := tmp_path / "splits").mkdir()
    (folder / "s0.csv").write_text("train,test\na,e\nb,f\nc,\n")
    (folder / "s1.csv").write_text("train,test\nc,e\nd,b\n")
    assert folds_of(tmp_path, SIX, 2, splits=folder) == [("abc", "ef"), ("cd", "be")]
    entry = {"name": "d", "path": str(tmp_path / "d.csv"), "splits": str(folder)}
    plan = Plan(load_config([], {"name": "s", "datasets": [entry], "methods": ["minimax"]}))
    assert plan.split_job("d").splitting == CrossValidation(1, 2)
    stamps = plan.source("d").stamps
    (folder / "s1.csv").write_text("train,test\nc,e\nd,a\n")
    assert plan.source("d").stamps != stamps


def test_a_config_of_a_cohort(tmp_path, monkeypatch):
    """Files lie beside the config, and a folder has the name of the column of folds."""
    for name in ("d.csv", "a.csv", "b.csv", "fold/s1.csv"):
        (tmp_path / "study" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "study" / name).write_text(SIX)
    options = "label_table: [a.csv, b.csv], classes: [0, 01], group: false, splits: fold"
    config = f"name: s\ndatasets: [{{name: d, path: d.csv, {options}}}]"
    (tmp_path / "study/c.yaml").write_text(config)
    monkeypatch.chdir(tmp_path)
    source = Plan(load_config(["study/c.yaml"])).source("d")
    tables = ["study/a.csv", "study/b.csv"]
    expected = {"classes": ["0", "01"], "group": False, "splits": "fold"}
    assert source.reading == {"label_table": tables, **expected}
    assert list(source.stamps) == ["study/d.csv", *tables]


def test_copies_of_a_bag_are_never_parted(tmp_path):
    copies = SIX + "A,0,2,.1\nB,1,-1,.2\n"
    assert folds_of(tmp_path, copies, 2, splits="fold") == [("cdef", "ab"), ("befB", "cdA")]
    for train, test in folds_of(tmp_path, copies, 3):
        assert not set(train.lower()) & set(test.lower())


def test_the_test_set_of_a_version_1_file_is_kept(tmp_path):
    arrays = {"instances": np.eye(2), "offsets": [0, 1, 2], "ids": [*"ab"], "labels": [*"01"]}
    np.savez(tmp_path / "d.npz", version=1, is_test=[False, True], **arrays)
    assert Dataset.load(tmp_path / "d.npz").sides.tolist() == [[Side.TRAIN, Side.TEST]]


@pytest.mark.parametrize("rare", ["cancer", "tumour"])
def test_average_precision_is_the_rarer_classs(rare):
    labels = np.array([rare, "normal", "normal", rare, "normal"])
    target, towards_rare = Classes.of(labels, None), np.array([5.0, 4, 3, 2, 1])
    scores = towards_rare if target.classes[1] == rare else -towards_rare
    found = target.metrics(Predictions(target.truth(labels), scores, None))
    assert found["average_precision"] == pytest.approx((1 / 1 + 2 / 4) / 2)
    assert repr(rare) in target.remarks[0]
