import numpy as np
import pandas as pd
import pytest

from bagspace import Bags, bag_distances
from bagspace.distances import PrecomputedMeasure
from bagspace.utils.text import write_csv

BAGS = Bags(np.zeros((3, 1, 1)), ids=["7", "NA", "007"])
TEXT = "id,007,7,NA\n007,0,1,2\n7,3,0,4\nNA,6,8,0\n"


@pytest.mark.parametrize("delimiter", [",", "\t", ";"])
def test_a_file_is_looked_up_by_id(tmp_path, delimiter):
    (path := tmp_path / "d.csv").write_text(TEXT.replace(",", delimiter), encoding="utf-8-sig")
    measure = PrecomputedMeasure(path)
    assert bag_distances(BAGS[:1], BAGS, measure=measure, symmetrize=None).tolist() == [[0, 4, 3]]
    assert bag_distances(BAGS[:1], BAGS, measure=measure).tolist() == [[0, 6, 2]]


@pytest.mark.parametrize("ids", ["ab", "21"])
def test_a_header_may_lack_its_corner_as_r_writes_it(tmp_path, ids):
    (tmp_path / "d.csv").write_text("{0},{1}\n{0},0,7\n{1},3,0\n".format(*ids))
    bags = Bags([[[0.0]], [[0.0]]], ids=ids)
    assert PrecomputedMeasure(tmp_path / "d.csv").lookup(bags, bags).tolist() == [[0, 7], [3, 0]]


def test_ids_guarded_against_spreadsheets_are_restored(tmp_path):
    write_csv(tmp_path / "d.csv", ["id", "=1+1"], [["=1+1", 2.5]])
    measure = PrecomputedMeasure(tmp_path / "d.csv")
    assert bag_distances(Bags([[[0]]], ["=1+1"]), measure=measure).item() == 2.5


def test_a_missing_bag_is_named():
    measure = PrecomputedMeasure(pd.DataFrame([[0]], index=[7], columns=[7]))
    with pytest.raises(ValueError, match="no row for bag 'NA', or for 1 more"):
        bag_distances(BAGS, measure=measure)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace("8", "x"), "d.csv, row 4, column '7': 'x' is not a finite number"),
        (TEXT[:-3], "d.csv, row 4: this row has 3 cells, but the table has 4"),
        (TEXT.replace("\nNA", "\n7"), "2 rows with the id '7'"),
        ("", "d.csv is empty"),
        (None, "d.csv does not exist"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    if text is not None:
        (tmp_path / "d.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        PrecomputedMeasure(tmp_path / "d.csv")


def test_a_bad_cell_of_a_frame_is_named():
    frame = pd.DataFrame([[0, 1], ["x", 0]], index=[7, 8], columns=[7, 8])
    with pytest.raises(ValueError, match=r"Row '8', column '7' of .* holds 'x'"):
        PrecomputedMeasure(frame)


def test_a_matrix_needs_ids():
    with pytest.raises(ValueError, match="bag ids"):
        PrecomputedMeasure(np.zeros((2, 2)))
