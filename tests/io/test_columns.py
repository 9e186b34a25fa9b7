"""Which column is taken for what, and what becomes of its values."""

import pytest

from bagspace.io.errors import MissingColumnError

GAP = "bag,f1,f2\na,1,5\n\na,{},6\nb,2,7\nb,9,8\n"
BARE = "bag,f1\na,1\nb,2\na,3\n007,4\n"


def test_named_columns(read):
    text = "m,pIC50,who,pose,u,v,d1,d2,extra\n"
    text += "a,6.5,p,x,1,2,3,4,5\nb,7,q,y,6,7,8,9,0\na,6.5,p,z,0,1,2,3,4"
    options = {"bag": "M", "label": "pic50", "group": "who", "instance": "pose", "coords": "u,v"}
    for choice in ({"features": "d*"}, {"features": ["d1", "d2"]}, {"ignore": "extra"}):
        data = read(text, **options, **choice)
        assert data.bags.instances.tolist() == [[3, 4], [2, 3], [8, 9]]
        assert data.bags.coords.tolist() == [[1, 2], [0, 1], [6, 7]]
        assert data.bags.instance_ids.tolist() == ["x", "z", "y"]
        assert (data.y.tolist(), data.groups.tolist()) == ([6.5, 7], ["p", "q"])
        assert data.columns["ignored"] == ("extra",)
        assert [notice.endswith("the task is regression") for notice in data.notices] == [True]


@pytest.mark.parametrize(
    ("header", "options", "message"),
    [
        ("bag,bag_id,f1", {}, "could be the bag: 'bag', 'bag_id'.*bag="),
        ("molecule,slide,f1", {}, "could be the bag: 'molecule', 'slide'"),
        ("bag,label,class", {}, "could be the label: 'label', 'class'.*label="),
        ("bag,label_a,label_b", {}, "could be the label: 'label_a', 'label_b'"),
        ("foo,bar,f1", {}, "no bag column among 'foo', 'bar', 'f1'"),
        ("bag,label,f1", {"group": "patient"}, "no column 'patient', which group= names"),
        ("bag,label,f1", {"ignore": "f1,f9"}, "no column 'f9', which ignore= names"),
        ("bag,label,f1", {"coords": "f1"}, "takes two columns"),
        ("bag,label,f1", {"label": "label", "features": "label"}, "bag or label column"),
    ],
)
def test_ambiguous_or_absent_columns(refused, header, options, message):
    refused(f"{header}\na,1,1\nb,0,0\n", message, **options)


@pytest.mark.parametrize("option", ["instance", "coords", "features", "ignore"])
def test_absent_column_tells_which_option_named_it(read, option):
    with pytest.raises(MissingColumnError) as caught:
        read(BARE, **{option: "absent"})
    assert caught.value.option == option


@pytest.mark.parametrize("options", [{"label": "label_b"}, {"label": False}])
def test_other_label_columns_are_no_features(read, options):
    data = read("bag,label_a,label_b,f1\na,1,0,5\nb,0,1,6\n", **options)
    assert data.columns["features"] == ("f1",)
    assert (data.y is None) if options["label"] is False else data.y.tolist() == [0, 1]


def test_label_under_an_unusual_name_is_pointed_out(read):
    data = read("bag,musk,f1\n" + "a,1,.5\na,1,.7\nb,0,.1\nb,0,.2\n" * 2)
    assert data.y is None
    assert "constant within every bag: 'musk'" in data.notices[0]


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("", lambda i: i),
        ("Unnamed: 0", lambda i: 3 * i),
        ("index", lambda i: 7 - i),
        ("patient", lambda i: i // 6),
        ("assay_id", lambda i: 5),
        ("n", lambda i: i + 1),
        ("shot", lambda i: i % 3),
        ("smiles", lambda i: "CCO"),
        ("remark", lambda i: "fine" if i else 5),
        ("day", lambda i: f"0{i % 9 + 1}.02.2024"),
        ("pose", lambda i: f"12_{i}"),
        ("unused", lambda i: ""),
    ],
)
def test_index_id_or_text_is_never_silently_a_feature(read, name, cell):
    data = read(f"{name},bag,f1\n" + "".join(f"{cell(i)},b{i // 3},{i}.5\n" for i in range(12)))
    assert data.columns["features"] == ("f1",)
    assert data.columns["group" if name == "patient" else "ignored"] == (name,)
    assert repr(name or "column 1") in data.notices[0]


def test_counting_feature_is_kept_if_named_or_one_of_a_series(read):
    text = "bag,time,f1,f2\n" + "".join(f"a,{i},{i},.5\n" for i in range(12))
    assert read(text).columns["features"] == ("f1", "f2")
    assert "'f1' counts rows" in read(text).notices[0]
    assert read(text, features="time,*").columns["features"] == ("time", "f1", "f2")


@pytest.mark.parametrize(
    ("header", "options", "features"),
    [
        ("label,x,y,f1", {}, ("f1",)),
        ("label,tile_x,tile_y,f1", {}, ("f1",)),
        ("label,x,y,f1", {"coords": False}, ("x", "y", "f1")),
        ("label,x,y,f1", {"features": "x,y,f1"}, ("x", "y", "f1")),
        ("label,x,y,f1", {"features": "x,f1"}, ("x", "f1")),
        ("label,x,y,f1", {"features": "f*"}, ("f1",)),
        ("label,x,y,z", {}, ("x", "y", "z")),
        ("label,x,y,tile", {}, ("x", "y")),
        ("y,x,f1,f2", {}, ("x", "f1", "f2")),
    ],
)
def test_x_and_y(read, header, options, features):
    data = read(f"bag,{header}\na,1,5,6,7\na,1,8,9,3\nb,0,2,2,2\n", **options)
    assert (data.columns["features"], data.y.tolist()) == (features, [1, 0])
    assert (data.bags.coords is not None) == (features == ("f1",))


@pytest.mark.parametrize("cell", ["", "NA", "nan", "inf", "abc", "#DIV/0!"])
def test_missing_feature_is_an_error_unless_imputed(read, refused, cell):
    refused(GAP.format(cell), r"bags.csv, row 4, column 'f1'.*impute=")
    for way, value in ((True, 2), ("mean", 4), ("zero", 0)):
        data = read(GAP.format(cell), impute=way)
        assert data.bags.instances[:, 0].tolist() == [1, value, 2, 9]
        assert "has 1 missing value." in data.notices[0]


@pytest.mark.parametrize("cell", ["<0.5", "3 mg", "1_0", "1e999"])
def test_imputing_never_discards_digits(refused, cell):
    refused(GAP.format(cell), "row 4, column 'f1'", impute=True)


@pytest.mark.parametrize("form", ["{}%", "${}", "{} mg", "{}.5kg"])
def test_column_of_amounts_is_not_dropped_as_text(refused, form):
    refused(f"bag,f1,f2\na,1,{form.format(2)}\nb,3,{form.format(4)}\n", "row 2, column 'f2'")


def test_truth_values_are_features(read):
    assert read("bag,f1\na,TRUE\na,false\n").bags[0].tolist() == [[1], [0]]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        ("-1 +1", [-1, 1]),
        ("0.0 1.0", [0, 1]),
        ("6,5 7", [6.5, 7.0]),
        ("TRUE false", [True, False]),
        ("01 02", ["01", "02"]),
        ("inactive none", ["inactive", "none"]),
        ("active Active", ["active", "active"]),
    ],
)
def test_labels_keep_their_values(read, cells, labels):
    y = read("bag;label;f1\na;{};1\nb;{};2\n".format(*cells.split())).y.tolist()
    assert (y, type(y[0])) == (labels, type(labels[0]))


@pytest.mark.parametrize(("no", "yes"), [(0, 1), (-1, 1), (False, True)])
def test_varying_binary_label_is_an_instance_label(read, no, yes):
    data = read(f"bag,label,f1\na,{no},5\nb,{no},2\na,{yes},3\na,,4\n")
    assert data.y.tolist() == [yes, no]
    assert data.instance_labels.tolist() == [0, 1, -1, 0]
    assert "positive if any" in data.notices[0]


def test_column_of_instance_labels(read):
    data = read("bag,label,instance_label,f1\na,x,0,5\nb,y,-1,2\na,x,1,3\n")
    assert (data.y.tolist(), data.instance_labels.tolist()) == (["x", "y"], [0, 1, -1])
    assert read("bag,instance_label,f1\na,0,5\nb,0,2\na,1,3\n").y.tolist() == [1, 0]


@pytest.mark.parametrize("labels", [("active", "inactive"), (1, 2)])
def test_other_varying_label_names_the_bag(refused, labels):
    refused("bag,label,f1\nm7,{},1\nm7,{},2\n".format(*labels), "row 3.*bag 'm7'")


@pytest.mark.parametrize("cell", ["", "NA", "#REF!"])
def test_missing_label(read, refused, cell):
    refused(f"bag,label,f1\na,1,1\nb,{cell},2\n", "no label: 'b'")
    assert read(f"bag,label,f1\nb,{cell},2\n").y is None


def test_bag_in_two_groups_or_none(refused):
    refused("bag,patient,f1\na,p,1\na,q,2\n", "bag 'a' has the group 'q'", group="patient")
    refused("bag,patient,f1\na,p,1\nb,,2\n", "no group: 'b'", group="patient")


@pytest.mark.parametrize(
    "labels",
    [
        "bag,label\n007,no\nb,yes\na,no\n",
        "007,no\nb,yes\na,no\n",
        "My labels\n\nResult;Code\nno;007\nyes;b\nno;a\nno;a\n",
        "case_id,slide_id,age,label\np,007,3,no\np,b,4,yes\nq,a,5,no\n",
    ],
)
def test_label_table_is_joined_by_id(read, write, labels):
    data = read(BARE, label_table=str(write(labels, "labels.csv")))
    assert (data.bags.ids.tolist(), data.y.tolist()) == (["a", "b", "007"], ["no", "yes", "no"])


def test_label_table_and_main_file_share_the_roles(read, write):
    table = write("bag,site,score\nb,s2,0\na,s1,1\nc,s3,1\n", "labels.csv")
    text = "bag,score,ward,label,f1\na,0,w1,7,.5\nb,0,w2,8,.7\n"
    data = read(text, label_table=table, label="score", group="ward")
    assert (data.y.tolist(), data.groups.tolist()) == ([1, 0], ["w1", "w2"])
    assert data.columns["features"] == ("f1",)
    assert "1 id with no bag" in data.notices[0]
    data = read(text, label_table=table, label="label", group="site")
    assert (data.y.tolist(), data.groups.tolist()) == ([7, 8], ["s1", "s2"])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("bag,label\na,1\n7,0\nz,1\n", "bags 'b', '007'\\. .*'7', 'z'\\. .*'007' is not '7'"),
        ("bag,label\na,1\nb,0\n007,1\na,0\n", "row 5.*bag 'a' has the label '0' here and '1'"),
        ("bag,label\na,1\nb,\n007,1\n", "no label: 'b'"),
        ("bag,tox,sol\na,1,0\nb,0,0\n007,1,1\n", "could be the label: 'tox', 'sol'"),
        ("foo,bar\nx,1\ny,0\n", "no column that holds bag ids"),
    ],
)
def test_label_table_faults(refused, write, labels, message):
    refused(BARE, f"labels.csv.*{message}", label_table=write(labels, "labels.csv"))


def test_unused_columns_are_per_bag_or_annotations(read):
    data = read("bag,kind,age,dropped,f\na,T,5,1,.1\nb,T,,2,.2\na,B,5,3,.3\n", features="f")
    assert {name: v.tolist() for name, v in data.bag_columns.items()} == {"age": ["5", None]}
    assert {name: v.tolist() for name, v in data.bags.annotations.items()} == {"kind": [*"TBT"]}
