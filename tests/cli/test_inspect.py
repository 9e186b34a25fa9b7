import re
from pathlib import Path

import pytest
from command_line import refusal, succeed, write_rows


def report(rows, *options):
    return succeed("inspect", write_rows("data.csv", rows), *options).out


def number(row):
    return int(row["bag"][3:])


def test_counts_and_columns(rows):
    text = report([row | {"note": "fine", "site": number(row) % 7} for row in rows], "--group=site")
    facts = dict(re.findall(r"^(\S.*?)  +(.*)$", text, re.MULTILINE))
    sizes = [sum(number(row) == bag for row in rows) for bag in range(1, 61)]
    assert (facts["Bags"], facts["Instances"], facts["Groups"]) == ("60", str(len(rows)), "7")
    assert facts["Bag sizes"].startswith(f"{min(sizes)} to {max(sizes)},")
    assert facts["Class 1"] == "30 bags (50 %), positive"
    assert facts["Feature columns"] == "length, width, charge, polarity"
    assert facts["Not features"] == "note"
    assert text.endswith("No warnings.\n")


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        (lambda row: {"width": float(row["width"]) * 1e4}, "different scales.*'width'"),
        (lambda row: {"width": 3}, "constant, so they tell nothing: 'width'"),
        (lambda row: {"label": int(number(row) < 4)}, "Class 1 has only 3 bags"),
        (lambda row: {"label": int(number(row) < 6)}, "Class 1 is outnumbered 11 to 1"),
        (lambda row: {"label": 1}, "one class"),
        (lambda row: {"bag": row["bag"] + row["instance"]}, "Every bag has one instance"),
    ],
)
def test_warnings(rows, change, warning):
    assert re.search(f"Warning: .*{warning}", report([row | change(row) for row in rows]))


def test_bag_size_that_predicts_the_label(rows):
    kept = [row for row in rows if row["label"] == "1" or int(row["instance"][4:]) < 4]
    assert "AUC of 100: bags of class 1 are larger" in report(kept)


def test_duplicates_are_found_in_any_row_order(rows):
    twin = [row | {"bag": "twin", "label": "0"} for row in rows if row["bag"] == "mol1"][::-1]
    text = report(rows + twin)
    assert "mol1 = twin" in text and "labels differ in 1 such set" in text
    assert "Duplicate" not in report(rows + twin[1:])


def test_a_sparse_file():
    Path("bags.svm").write_text("1:a:1 1:1 3:2\n2:a:1 2:1\n3:b:0 2:1\n4:b:0 1:1 3:2\n5:c:0 9:1\n")
    text = succeed("inspect", "bags.svm").out
    assert "sparse" in text and "a = b" in text


def test_plot():
    succeed("inspect", "new.csv", "--plot")
    succeed("inspect", "bags.csv", "--plot", "pictures/bags.pdf")
    assert Path("projection.png").read_bytes().startswith(b"\x89PNG")
    assert Path("pictures/bags.pdf").read_bytes().startswith(b"%PDF")
    assert "one file" in refusal("inspect", "bags.csv", "new.csv")
