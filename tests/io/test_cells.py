"""Tables that hold no bags, such as scores made elsewhere and matrices."""

import pytest

from bagspace.io import ReadWarning
from bagspace.io.delimited import read_cells
from bagspace.utils.text import write_csv

SCORES = "bag,score,predicted\ncafé,0.25,yes\n007,1,\nmean,-1.125,no\n"


@pytest.mark.parametrize(
    "content",
    [
        SCORES,
        SCORES.replace(",", ";").replace(".", ",").encode("utf-16"),
        SCORES.replace(",", "\t").replace("\n", "\r\n\r\n"),
    ],
)
def test_text_and_numbers(write, content):
    table = read_cells(write(content))
    assert table.header == ["bag", "score", "predicted"]
    assert (table.text(0), table.text(2)) == (["café", "007", "mean"], ["yes", "", "no"])
    assert table.numbers([1]).tolist() == [[0.25], [1], [-1.125]]


@pytest.mark.parametrize("ids", [["1", "2"], ["a"], ["a|1", "b|2"], ["a  b", "=1+1"], ["#1", "#2"]])
@pytest.mark.parametrize("corner", ["", "bag"])
def test_a_matrix_has_a_header_whatever_its_ids(tmp_path, ids, corner):
    write_csv(tmp_path / "d.csv", [corner, *ids], [[name, *[5] * len(ids)] for name in ids])
    table = read_cells(tmp_path / "d.csv")
    assert table.header[1:] == table.text(0) == ids


def test_a_point_is_a_decimal_point_where_there_is_no_comma(write):
    assert read_cells(write("bag;score\na;1.234\nb;5\n")).numbers([1]).tolist() == [[1.234], [5]]


def test_what_is_skipped_is_warned_of_and_rows_keep_their_numbers(write):
    with pytest.warns(ReadWarning, match="starts at row 3"):
        table = read_cells(write("My scores\n\n" + SCORES))
    assert table.row_name(1).endswith("bags.csv, row 5")


@pytest.mark.parametrize("cell", ["", "x", "nan", "inf"])
def test_a_cell_that_is_no_number_is_named(write, cell):
    with pytest.raises(ValueError, match=f"bags.csv, row 2, column 'score': '{cell}' is not"):
        read_cells(write(SCORES.replace("0.25", cell))).numbers([1])
