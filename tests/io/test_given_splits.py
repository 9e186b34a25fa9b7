import pytest

BAGS = "slide,patient,label,f\np1_a,p1,0,.1\np1_b,p1,0,.2\np2_a,p2,1,.3\np3_a,p3,1,.4\n"


def named(data):
    return [tuple(" ".join(data.bags.ids[side]) for side in split) for split in data.splits]


def test_clams_folder(read, write):
    write(",train,val,test\n0,p1_a,p2_a,p3_a\n1,p1_b,,\n2,lost,,\n", "s/splits_10.csv")
    write(",train,val,test\n0,p3_a,p2_a,p1_a\n1,,,p1_b\n", "s/splits_2.csv")
    folder = write(",train,val,test\np1_a,True,False,False\n", "s/splits_2_bool.csv").parent
    data = read(BAGS, splits=folder)
    assert named(data) == [("p2_a p3_a", "p1_a p1_b"), ("p1_a p1_b p2_a", "p3_a")]
    assert any("lists 1 id with no bag: 'lost'" in notice for notice in data.notices)


def test_splits_of_patients_without_a_test_column(read, write):
    file = write(",train,val\n0,p2,p1\n1,p3,\n", "split.csv")
    assert named(read(BAGS, splits=file)) == [("p2_a p3_a", "p1_a p1_b")]
    assert named(read(BAGS, splits=file, merge_by="patient")) == [("p2 p3", "p1")]


def test_numbers_as_pandas_pads_them(read, write):
    file = write("train,test\n1,3.0\n2,\n", "split.csv")
    assert named(read("bag,f\n1,.1\n2,.2\n3,.3\n", splits=file)) == [("1 2", "3")]


def test_a_patient_on_both_sides_does_not_train(read, write):
    file = write("train,test\np1_a,p1_b\np2_a,p3_a\n", "split.csv")
    assert named(read(BAGS, splits=file, group=False)) == [("p1_a p2_a", "p1_b p3_a")]
    grouped, merged = read(BAGS, splits=file), read(BAGS, splits=file, merge_by="patient")
    assert (named(grouped), named(merged)) == ([("p2_a", "p1_b p3_a")], [("p2", "p1 p3")])
    assert all("'patient' on both sides" in data.notices[-1] for data in (grouped, merged))


@pytest.mark.parametrize(
    ("cells", "splits"),
    [
        (("Train", "val", "test"), [("a b", "c")]),
        (("train", "val", "train"), [("a c", "b")]),
        ((10, 2, -1), [("a c", "b"), ("b c", "a")]),
    ],
)
def test_a_column(read, cells, splits):
    data = read("bag,part,f\na,{},.1\nb,{},.2\nc,{},.3\n".format(*cells), splits="part")
    assert (named(data), data.columns["features"]) == (splits, ("f",))


def test_a_word_beside_train_is_no_fold(refused):
    text = "bag,part,f\na,train,.1\nb,test,.2\nc,{},.3\n"
    refused(text.format("external"), "must be train, val or test", splits="part")
    refused(text.format("NA"), "no split has the bags 'c'", splits="part")


@pytest.mark.parametrize(
    "text",
    [",train,test\n1,True,False\n2,False,True\n", "train,val,test\n1,2,2\n"],
    ids=["marks", "validated on the test bags"],
)
def test_other_forms(read, write, text):
    assert named(read("bag,f\n1,.1\n2,.2\n", splits=write(text, "s.csv"))) == [("1", "2")]


def test_numbered_patients_that_reach_more_bags_than_their_ids(read, write):
    text = "slide,case_id,f\n1,1,.1\n2,1,.2\n3,2,.3\n"
    assert named(read(text, splits=write("train,test\n1,2\n", "s.csv"))) == [("1 2", "3")]


def test_a_bag_in_no_split(read, refused, write):
    file = write("train,test\np1_a,p2_a\np1_b,\n", "split.csv")
    refused(BAGS, "no split has the bags 'p3_a'.*keep='matched'", splits=file)
    assert named(read(BAGS, splits=file, keep="matched")) == [("p1_a p1_b", "p2_a")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("train,test\np1_a,p2_a\np2_a,p3_a\n", "'p2_a' is listed both"),
        ("slide,fold\np1_a,0\np2_a,1\n", "give the file as a label_table="),
        ("train,test\nx,y\n", "'x', 'y', match none of the bags'"),
        ("train,test\np1,gone\np2,\np3,\n", "split 0 has no test bags"),
    ],
)
def test_faulty_splits(refused, write, text, message):
    refused(BAGS, message, splits=write(text, "split.csv"))


def test_neither_a_file_nor_a_column(refused):
    refused(BAGS, "no column 'splts/'.*no such file or folder", splits="splts/")
