import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bagspace.utils.text import read_csv, write_csv

awkward = st.text("'=+-@ \t\r\n\",;1e.aé\ufeff", max_size=6)


@given(st.lists(st.lists(awkward, min_size=1, max_size=3), min_size=1, max_size=8))
def test_any_text_comes_back_unchanged(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("csv") / "a.csv"
    write_csv(path, rows[0], rows[1:])
    assert read_csv(path) == (rows[0], rows[1:])


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+1", "@SUM(A1)", " =1", "\t=1", "'=1"])
def test_no_cell_starts_a_formula(tmp_path, text):
    write_csv(tmp_path / "a.csv", [text], [[text]])
    with (tmp_path / "a.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [[f"'{text}"]] * 2
    assert read_csv(tmp_path / "a.csv") == ([text], [[text]])


def test_compressed_file_holds_the_plain_one_and_no_name_or_time(tmp_path):
    for name in ("a.csv", "a.csv.gz", "b.csv.gz"):
        write_csv(tmp_path / name, ["bag", "score"], [["=é", 0.5]])
    packed = (tmp_path / "a.csv.gz").read_bytes()
    assert gzip.decompress(packed) == (tmp_path / "a.csv").read_bytes()
    assert packed == (tmp_path / "b.csv.gz").read_bytes()
    assert packed[4:8] == bytes(4)
    assert read_csv(tmp_path / "a.csv.gz") == (["bag", "score"], [["=é", "0.5"]])


PACKED = gzip.compress(b"bag,score\na,0.5\n")


@pytest.mark.parametrize(
    "content",
    [
        PACKED[:-9],
        PACKED[:10] + b"\xff" * 20,
        PACKED[:-8] + bytes(8),
        b"bag",
        gzip.compress(b"\xff"),
    ],
    ids=["cut", "garbled", "wrong checksum", "not compressed", "not text"],
)
def test_damaged_file_is_named(tmp_path, content):
    (tmp_path / "a.csv.gz").write_bytes(content)
    with pytest.raises(ValueError, match=r"a\.csv\.gz is damaged"):
        read_csv(tmp_path / "a.csv.gz")


def test_other_programs_read_ids_and_numbers(tmp_path):
    ids = ["007", "7", "1e3", "NA", "-1"]
    numbers = [-0.1, np.float64(1 / 3), np.int64(2), None, float("nan")]
    write_csv(tmp_path / "a.csv", ["bag", "score"], zip(ids, numbers, strict=True))
    assert '\n"007",-0.1\n' in (tmp_path / "a.csv").read_text()
    table = pd.read_csv(tmp_path / "a.csv", dtype={"bag": str}, keep_default_na=False, na_values="")
    assert table["bag"].tolist() == ids
    np.testing.assert_allclose(table["score"], [-0.1, 1 / 3, 2, np.nan, np.nan])


def test_only_text_that_could_be_misread_is_quoted(tmp_path):
    rows = [["musk1", "3", 3, None, True], ["a,b", "a;b", " a", "", np.float32(0.1)], [None]]
    write_csv(tmp_path / "a.csv", ["bag"], rows)
    assert (tmp_path / "a.csv").read_text() == 'bag\nmusk1,"3",3,,True\n"a,b","a;b"," a",,0.1\n""\n'
