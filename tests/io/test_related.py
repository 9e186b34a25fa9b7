"""Related bags are found and kept together without being asked."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from bagspace import Bags
from bagspace.bags.groups import groups_with_copies, joined, sharing
from bagspace.io import Dataset
from bagspace.io.in_memory import dataset_of
from bagspace.io.read import read_quietly

BAG = np.arange(60)
PATIENT = BAG // 3
TRIPLES = BAG.reshape(20, 3).tolist()


@pytest.fixture
def table(tmp_path):
    """Write a table of bags with two rows of noise each, and these columns with a value per bag."""

    def table(name="d.csv", rows=slice(None), **columns):
        frame = pd.DataFrame({"bag": [f"s{i}" for i in BAG], "label": PATIENT % 2} | columns)
        frame = pd.concat([frame, frame]).assign(f=np.random.default_rng(0).normal(size=120))
        frame.loc[BAG[rows]].to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return table


def together(data):
    return None if data.groups is None else sharing(data.groups)


@pytest.mark.parametrize(
    "name", ["case_id", "bcr_patient_barcode", "scaffold_smiles", "block_id", "litter", "Donor"]
)
def test_a_column_that_repeats_is_the_group(table, name):
    path = table(**{name: [f"x{p}" for p in PATIENT]})
    data = read_quietly(path)
    assert (together(data), data.columns["group"], data.leaks) == (TRIPLES, (name,), ())
    assert "60 bags form 20 groups" in data.notices[-1] and "group=False" in data.notices[-1]
    assert data.bags[[4, 0]].groups.tolist() == ["x1", "x0"]
    assert together(read_quietly(path, ignore=name)) == TRIPLES
    for none in (False, "none"):
        overruled = read_quietly(path, group=none)
        assert overruled.groups is None and "as you chose" in overruled.leaks[0]


@pytest.mark.parametrize("options", [{}, {"covariates": "pid"}])
def test_numbered_patients_are_a_group_and_no_feature(table, options):
    data = read_quietly(table(pid=100 + PATIENT * 7 % 20), **options)
    assert (together(data), data.bags.n_features) == (TRIPLES, 1)


@pytest.mark.parametrize(
    "columns",
    [
        {"town": [f"t{bag % 15}" for bag in BAG]},
        {"patient": [f"p{bag}" if bag < 30 else "NA" for bag in BAG]},
        {"label": BAG % 12, "kind_id": [f"k{bag % 12}" for bag in BAG]},
        {"bag": [f"{bag // 2:0{1 + 3 * (bag % 2)}d}" for bag in BAG]},
    ],
    ids=["unrelated words", "unknown patients", "names of the classes", "007 and 7"],
)
def test_what_relates_no_bags(table, columns):
    data = read_quietly(table(**columns))
    assert (len(data.bags), data.groups) == (60, None)


@pytest.mark.parametrize(
    "form", ["TCGA-A1-{:04d}-01Z-00-DX{}", "C3L-{:05d}-2{}", "patient_{:03d}_node_{}", "P{}-{}"]
)
def test_ids_that_name_their_patient(table, form):
    ids = [form.format(bag // 3, bag % 3) for bag in BAG]
    data = read_quietly(table(bag=ids))
    assert together(data) == TRIPLES
    assert together(dataset_of(Bags(data.bags, ids), data.y, None, None, None)) == TRIPLES
    assert dataset_of(data.bags, data.y, False, None, None).groups is None


def test_several_columns_join_their_groups_unless_too_few_are_left(table):
    data = read_quietly(table(patient=PATIENT, scaffold=[f"c{bag // 2}" for bag in BAG]))
    assert together(data) == BAG.reshape(10, 6).tolist()
    crossed = table(patient=PATIENT, donor=BAG % 20)
    with pytest.raises(ValueError, match="'patient' or 'donor' leaves only 1 group"):
        read_quietly(crossed)
    assert together(read_quietly(crossed, group="patient")) == TRIPLES


def test_grouping_by_site_keeps_patients_together_too(table):
    data = read_quietly(table(patient=PATIENT, site=BAG // 2), group="site")
    assert together(data) == BAG.reshape(10, 6).tolist()


@pytest.mark.parametrize("forms", [("{}", "{}.0", " {} "), ("p{}", "P{}", "p{}\xa0")])
@pytest.mark.parametrize("options", [{}, {"group": "patient"}, {"merge_by": "patient"}])
def test_one_key_in_two_spellings(table, forms, options):
    data = read_quietly(table(patient=[forms[b % 3].format(b // 3) for b in BAG]), **options)
    if "merge_by" in options:
        assert data.bags.sizes.tolist() == [6] * 20
    else:
        assert together(data) == TRIPLES


def test_a_table_of_patients_may_spell_them_otherwise(table, write):
    labels = write("patient,grade\n" + "".join(f"P{p},{p % 2}\n" for p in range(20)), "l.csv")
    data = read_quietly(
        table(patient=[f"p{p}" for p in PATIENT]), label_table=labels, label="grade"
    )
    assert (data.y.tolist(), together(data)) == ((PATIENT % 2).tolist(), TRIPLES)


def test_bag_ids_in_two_spellings_stay_two_bags_of_one_group(table):
    data = read_quietly(table(bag=[f"{'sS'[bag % 2]}{bag // 2}" for bag in BAG]))
    assert together(data) == BAG.reshape(30, 2).tolist()


def test_molecules_that_differ_only_in_case_are_not_merged(table):
    rings = ["c1ccccc1", "C1CCCCC1"] * 30
    data = read_quietly(table(scaffold=rings, label=BAG % 2), merge_by="scaffold")
    assert len(data.bags) == 2


def test_given_splits_keep_their_test_sets(table):
    path = table(patient=PATIENT, split=np.where((BAG % 3 == 0) & (BAG < 30), "test", "train"))
    ((train, test),) = read_quietly(path, splits="split").splits
    assert (train.tolist(), test.tolist()) == ([*range(30, 60)], [*range(0, 30, 3)])
    assert len(read_quietly(path, splits="split", group=False).splits[0][0]) == 50
    with pytest.raises(ValueError, match=r"no training bags.*group=False"):
        read_quietly(table(patient=PATIENT, fold=BAG % 3), splits="fold")


@pytest.mark.parametrize(
    ("column", "options"), [("PatientID", {}), ("patient", {"group": "patient"})]
)
def test_a_patient_in_a_training_and_a_test_file_does_not_train(table, column, options):
    train = table("train.csv", slice(31), patient=PATIENT)
    test = table("test.csv", slice(31, None), **{column: PATIENT * 1.0})
    ((trained, tested),) = read_quietly(train, test, **options).splits
    assert (trained.tolist(), tested.tolist()) == ([*range(30)], [*range(31, 60)])


def test_ids_in_both_files_are_the_same_objects_unless_they_count_rows(table):
    train = table("train.csv", slice(30), bag=BAG % 30 + 1)
    data = read_quietly(train, table("test.csv", slice(30, None), bag=BAG % 30 + 1))
    assert data.bags.ids[[0, 30]].tolist() == ["1", "test:1"]
    for ids in ([f"m{bag % 30}" for bag in BAG], 100 + BAG % 30):
        files = table("train.csv", slice(30), bag=ids), table("test.csv", slice(30, None), bag=ids)
        with pytest.raises(ValueError, match=r"in both the training and the test set.*30 ids"):
            read_quietly(*files)


def test_copies_join_their_groups():
    bags = Bags([[[1], [2]], [[3]], [[2], [1]], [[4]], [[1], [1]]], ids=[*"abcde"])
    assert groups_with_copies(bags, None).tolist() == [*"abade"]
    assert groups_with_copies(bags, np.array([*"pqqrr"])).tolist() == [*"ppprr"]
    assert groups_with_copies(bags[:2], None) is None
    assert groups_with_copies(Bags([[[1e9]], [[1e9 + 1]]]), None) is None


def test_placeholders_beside_covariates_are_no_copies():
    bags = Bags(np.zeros((60, 1, 1)), covariates={"age": BAG % 7})
    assert dataset_of(bags, BAG % 2, None, None, None).groups is None


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=15))
def test_joined_groups_are_the_connected_components(pairs):
    first, second = np.array(pairs).T
    groups = joined(first.astype(str), sharing(second.tolist()))
    components = connected_components((first[:, None] == first) | (second[:, None] == second))[1]
    assert sharing(groups) == sharing(components.tolist())


def test_a_dataset_is_stored_whole(table, tmp_path):
    path = table(patient=PATIENT, site=BAG % 2, fold=PATIENT % 4, g=np.where(BAG == 5, np.nan, 1))
    data = read_quietly(path, splits="fold", impute="mean", classes="0,1")
    assert data.bags.patients["s4"] == ["1"]
    data.save(tmp_path / "d.npz")
    loaded = Dataset.load(tmp_path / "d.npz")
    np.testing.assert_equal(vars(loaded) | {"bags": 0}, vars(data) | {"bags": 0})
    for name in ("instances", "ids", "groups", "reading", "patients"):
        np.testing.assert_equal(getattr(loaded.bags, name), getattr(data.bags, name))
    assert (loaded.bags.gaps.rule, loaded.bags.gaps.cells.nonzero()[0].tolist()) == (
        "mean",
        [10, 11],
    )
