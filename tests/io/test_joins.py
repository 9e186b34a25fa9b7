import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bagspace.io.read import read_quietly

IDS = ["P-1", "P-2", "P-3"]
LABELS = {"P-1": "Positive", "P-2": "Negative", "P-3": "Positive"}
ROWS = "P-1\t41\tPositive\nP-2\t42\tNegative\nP-3\t43\tPositive\n"
TCGA = ["TCGA-A1-01-DX1.u", "TCGA-A1-01-DX2.v", "TCGA-A1-010-DX1.w", "TCGA-B2-02-DX1.x"]


def labels(data):
    return dict(zip(data.bags.ids, data.y.tolist(), strict=True))


def zipped(text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("../table.csv.zip", text)
        archive.writestr("__MACOSX/._table.csv", b"\0")
    return buffer.getvalue()


TABLES = {
    "cBioPortal": "#Patient Identifier\tAge\tER\n#Who\tYears\tReceptor\n#STRING\tNUMBER\tSTRING\n"
    "#1\t1\t1\nPATIENT_ID\tAGE\tER\n" + ROWS,
    "GDC": "bcr_patient_barcode\tage\ter\nbcr_patient_barcode\tyears\treceptor\n"
    "CDE_ID:1\tCDE_ID:2\tCDE_ID:\n" + ROWS,
    "spare rows first": "who\tsex\ter\nx\tf\tNegative\ny\tm\tNegative\n" + ROWS,
    "write.table": '"age" "er"\n"P-1" 41 "Positive"\n"P-2" 42 "Negative"\n"P-3" 43 "Positive"\n',
    "write.table of one column": '"er"\n"P-1" "Positive"\n"P-2" "Negative"\n"P-3" "Positive"\n',
    "write.csv": '"","er"\n"P-1","Positive"\n"P-2","Negative"\n"P-3","Positive"\n',
    "patients without a slide": "slide\tage\ter\n\t50\tNegative\n\t51\tPositive\n" + ROWS,
    "spare rows that disagree": "slide\tage\ter\nx\t1\tNegative\nx\t1\tPositive\n" + ROWS,
    "zipped": zipped("slide\tage\ter\n" + ROWS),
}


@pytest.mark.parametrize("kind", TABLES)
def test_tables_as_other_tools_write_them(read, write, slides, kind):
    table = write(TABLES[kind], "clinical.csv.zip" if kind == "zipped" else "clinical.txt")
    assert labels(read(slides(IDS), label_table=table, label="er")) == LABELS


@pytest.mark.parametrize("head", ["", "0,1\n"])
def test_a_table_without_names_loses_no_row(read, write, slides, head):
    table = write(head + "P-1.tif,Positive\nP-2.tif,Negative\nP-3.tif,Positive\n", "reference.csv")
    assert labels(read(slides(IDS), label_table=table)) == LABELS


def test_further_header_rows_leave_numbers_numbers(read, write, slides):
    data = read(slides(IDS), label_table=write(TABLES["GDC"], "clinical.txt"), label="age")
    assert (data.y.tolist(), data.notices) == ([41, 42, 43], ())


@pytest.mark.parametrize("mark", ["", "NA", "[Not Available]", "[Unknown]", "'--", "not reported"])
def test_a_missing_label_is_never_a_class(read, refused, write, slides, mark):
    folder, table = slides(IDS), write(f"slide,label\nP-1,1\nP-2,{mark}\nP-3,0\n", "t.csv")
    refused(folder, "no label: 'P-2'.*keep='matched'", label_table=table)
    data = read(folder, label_table=table, keep="matched")
    assert (labels(data), data.left_out) == ({"P-1": 1, "P-3": 0}, {"no label": ("P-2",)})
    assert [bag[0, 0] for bag in data.bags] == [0.5, 2.5]


@pytest.mark.parametrize("classes", [("+", "-"), ("[high]", "[poor]"), ("[1, 5)", "none")])
def test_classes_that_look_like_marks(read, classes):
    assert read('bag,label,f\na,"{}",1.5\nb,{},2.5\n'.format(*classes)).y.tolist() == [*classes]


def test_a_mark_is_a_class_on_request(read):
    data = read("bag,label,f\na,x,1.5\nb,missing,2.5\n", classes="x,missing")
    assert data.y.tolist() == ["x", "missing"]


def test_every_reason_to_leave_a_bag_out_is_counted(read, write, slides):
    folder = slides([*"abcdefg"])
    np.save(folder / "c.npy", np.zeros((0, 2)))
    (folder / "g.npy").write_text("damaged, and never opened")
    table = write("slide,site,label\na,x,A\nb,x,B\nc,x,A\nd,,A\ne,x,\nf,x,C\n", "t.csv")
    data = read(folder, label_table=table, group="site", classes=["a", "B"], keep="matched")
    assert labels(data) == {"a": "A", "b": "B"}
    reasons = ("no row", "no label", "other class", "no group", "no instances")
    assert data.left_out == {reason: (bag,) for reason, bag in zip(reasons, "gefdc", strict=True)}
    assert sum(notice.startswith("Left out 1 bag") for notice in data.notices) == 5


def test_the_features_of_a_bag_that_is_left_out_are_not_read(read, refused, contents):
    text = "bag,label,instance_label,f\na,x,1,1.5\nb,z,0,\na,x,0,2.5\nc,y,0,7\n"
    data = read(text, classes="x,y")
    assert contents(data) == [("a", "x", [[1.5], [2.5]]), ("c", "y", [[7]])]
    assert data.instance_labels.tolist() == [1, 0, 0]
    refused(text, "row 3, column 'f'", classes="y,z")
    refused(text, "The class 'w' is none of 'x', 'y', 'z'", classes="x,w")


def test_keep_does_not_hide_a_table_of_other_bags(refused, write, slides):
    table = write("slide,label\n01,a\n02,b\n", "t.csv")
    refused(slides("12"), "'1' is not '01'", label_table=table, keep="matched")


def test_patients_by_the_start_of_the_ids(read, write, slides):
    folder = slides(TCGA)
    table = write("barcode,label\nTCGA-B2-02,c\nTCGA-A1-010,b\nTCGA-A1-01,a\n", "t.csv")
    data = read(folder, label_table=table)
    assert data.y.tolist() == [*"aabc"]
    assert data.groups.tolist() == ["TCGA-A1-01", "TCGA-A1-01", "TCGA-A1-010", "TCGA-B2-02"]
    assert read(folder, label_table=table, group=False).groups is None


def test_a_bag_without_a_row_does_not_borrow_one(refused, write, slides):
    table = write("slide,label\ns1,a\ns2,b\n", "t.csv")
    refused(slides(["s1", "s1_rescan", "s2"]), "no row for the bags 's1_rescan'", label_table=table)


@pytest.mark.parametrize("step", [1, -1])
def test_patients_through_a_second_table(read, write, slides, step):
    tables = [
        write("PATIENT,FILENAME\n2,1.h5\n2,2.h5\n1,3.h5\n", "slide.csv"),
        write("PATIENT,age,grade\n1,50,low\n2,60,high\n3,70,none\n", "clini.csv"),
    ]
    data = read(slides("123"), label_table=tables[::step], label="grade")
    assert (data.y.tolist(), data.groups.tolist()) == (["high", "high", "low"], [*"221"])
    assert data.bag_columns["age"].tolist() == ["60", "60", "50"]


def test_patients_through_a_column_of_the_main_table(read, write):
    table = write("case_id,label\n1,a\n2,b\n3,c\n", "t.csv")
    data = read("slide,patient,f\n1,3,.5\n2,3,.7\n3,1,.9\n", label_table=table)
    assert (data.y.tolist(), data.groups.tolist()) == ([*"cca"], [*"331"])


@pytest.mark.parametrize(
    ("name", "cells"),
    [("PATIENT", "p{}"), ("kfold", "{}"), ("set", "train"), ("barcode", "b{1}")],
)
def test_an_id_or_a_fold_is_not_the_label_unasked(read, refused, write, slides, name, cells):
    folder = slides(f"s{i}" for i in range(10))
    rows = "".join(f"s{i},{cells.format(i % 2, i)}\n" for i in range(10))
    table = write(f"FILENAME,{name}\n{rows}", "t.csv")
    refused(folder, f"no column of labels.*{name}.*label=", label_table=table)
    assert len(read(folder, label_table=table, label=name).y) == 10


def test_patients_whose_first_slide_has_their_name(read, write, slides):
    table = write("patient,label\nA,x\nB,y\nC,x\n", "t.csv")
    assert read(slides(["A", "A_2", "B", "C"]), label_table=table).y.tolist() == [*"xxyx"]


def test_numbered_patients_that_are_the_bags(read, write):
    table = write("case_id,label\n1,a\n2,b\n3,c\n", "t.csv")
    data = read("patient,scaffold,f\n1,3,.5\n2,3,.7\n3,1,.9\n", label_table=table)
    assert (data.y.tolist(), data.groups.tolist()) == ([*"abc"], [*"331"])


def test_row_numbers_are_not_the_ids(read, write, slides):
    table = write('"","code","label"\n"1",3,"c"\n"2",2,"b"\n"3",9,"z"\n', "t.csv")
    assert labels(read(slides("123"), label_table=table, keep="matched")) == {"2": "b", "3": "c"}


@pytest.mark.parametrize("head", ["", "0,1\n"])
def test_the_bag_0_under_a_numbered_header_or_none(read, write, slides, head):
    table = write(head + "0,1\n1,1\n", "t.csv")
    assert labels(read(slides("01"), label_table=table)) == {"0": 1, "1": 1}


def test_a_table_of_groups_leaves_the_label_alone(read, write):
    table = write("bag,patient,site\na,p,x\nb,q,z\n", "t.csv")
    data = read("bag,label,f\na,0,.5\nb,1,.7\n", label_table=table, group="patient")
    assert data.y.tolist() == [0, 1]


def test_merging(read, refused, write, contents):
    text = "slide,case_id,label,tile_x,tile_y,f\n"
    text += "s1,p,1,0,0,1\ns2,q,0,0,0,2\ns3,p,1,0,0,3\ns1,p,1,0,1,4\n"
    data = read(text, merge_by="case_id")
    assert contents(data) == [("p", 1, [[1], [3], [4]]), ("q", 0, [[2]])]
    assert data.bags.instance_ids.tolist() == ["s1/1", "s3/1", "s1/2", "s2/1"]
    assert data.bags.coords.tolist() == [[0, 0], [0, 0], [0, 1], [0, 0]]
    assert data.bags.annotations["slide"].tolist() == ["s1", "s3", "s1", "s2"]
    refused(text.replace(",q,", ",NA,"), "no value to merge by: 's2'", merge_by="case_id")
    clash = text.replace("s3,p,1", "s3,p,0")
    refused(clash, "'p' cannot become one bag.*'s1'.*'s3'.*group=", merge_by="case_id")


@given(st.permutations(range(12)), st.sets(st.integers(0, 7), max_size=3))
def test_a_join_equals_a_lookup(tmp_path_factory, order, unlisted):
    folder = tmp_path_factory.mktemp("join")
    (folder / "m.csv").write_text("bag,f\n" + "".join(f"b{i},{i}.5\n" for i in range(8)))
    rows = "".join(f"b{i},c{i % 3}\n" for i in order if i not in unlisted)
    (folder / "t.csv").write_text("id,label\n" + rows)
    data = read_quietly(folder / "m.csv", label_table=folder / "t.csv", keep="matched")
    kept = [i for i in range(8) if i not in unlisted]
    assert labels(data) == {f"b{i}": f"c{i % 3}" for i in kept}
    assert data.bags.instances.ravel().tolist() == [i + 0.5 for i in kept]
