"""Tables with one flaw or one oddity, which must not switch a safe default off."""

import numpy as np
import pandas as pd
import pytest
from command_line import refusal, succeed

from bagspace.io.read import read_by_recipe, read_quietly
from bagspace.io.recipe import Recipe

BAG = np.repeat(np.arange(40), 4)
PATIENT = BAG // 2
LABEL = PATIENT % 2
PATIENTS = [f"X{number}" for number in PATIENT]


@pytest.fixture
def table(tmp_path):
    """Write 40 bags of noise, with these further columns."""

    def write(name="bags.csv", rows=slice(None), **columns):
        noise = np.random.default_rng(0).normal(size=(2, len(BAG)))
        own = {"bag": [f"s{n}" for n in BAG], "label": LABEL, "f1": noise[0], "f2": noise[1]}
        pd.DataFrame(own | columns)[rows].to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write


def n_groups(dataset):
    return None if dataset.groups is None else len(set(dataset.groups))


def test_one_mistyped_patient_is_an_error(table):
    file = table(patient=["X99", *PATIENTS[1:]])
    with pytest.raises(ValueError, match="'X0' here and 'X99' above"):
        read_quietly(file)
    assert n_groups(read_quietly(file, group=False)) is None


def test_a_mistyped_patient_is_found_where_only_first_rows_name_one(table):
    cells = [name if row % 4 == 0 else "" for row, name in enumerate(PATIENTS)]
    with pytest.raises(ValueError, match="'X99' here and 'X0' above"):
        read_quietly(table(patient=[cells[0], "X99", *cells[2:]]))


def test_bags_that_pool_several_donors_are_read(table):
    assert n_groups(read_quietly(table(donor=[f"D{n % 7}" for n in range(160)]))) is None


@pytest.mark.parametrize(
    "name",
    ["Metadata_Patient", "bcr_patient_barcode", "Sample_Donor", "patient_uid", "USUBJID"],
)
def test_whole_numbers_under_a_name_for_patients_are_groups(table, name):
    dataset = read_quietly(table(label=BAG % 2, **{name: 7 * PATIENT + 100}))
    assert (n_groups(dataset), dataset.feature_columns) == (20, ["f1", "f2"])


@pytest.mark.parametrize(
    ("name", "values", "count"),
    [
        ("living_donor", ("yes", "no"), None),
        ("sex_of_patient", ("m", "f"), None),
        ("animal", ("cat", "dog"), None),
        ("animal", ("r1", "r2"), 2),
        ("patient", ("A", "B"), 2),
    ],
)
def test_two_values_are_groups_only_if_they_are_ids(table, name, values, count):
    assert n_groups(read_quietly(table(**{name: np.take(values, BAG % 2)}))) == count


def test_merged_samples_keep_the_patient_of_their_slides(table):
    slides = [f"TCGA-AA-{bag // 4:04}-01Z-DX{bag}" for bag in BAG]
    file = table(bag=slides, sample=[f"S{n}" for n in PATIENT])
    assert n_groups(read_quietly(file, merge_by="sample")) == 10


def test_unknown_patients_are_not_merged_into_one(table):
    with pytest.raises(ValueError, match="no value to merge by: 's0', 's1'"):
        read_quietly(table(patient=["unknown"] * 8 + PATIENTS[8:]), merge_by="patient")


def test_a_test_file_may_spell_scaffolds_otherwise_and_lack_a_column_or_a_class(table):
    train = table(rows=BAG < 31, scaffold=PATIENTS, pKi=BAG)
    test = table("test.csv", rows=(BAG > 30) & (LABEL == 1), MurckoScaffold=PATIENTS)
    dataset = read_quietly(train, test, ignore="pKi", classes="0,1")
    assert dataset.bags.ids[dataset.splits[0][0]].tolist() == [f"s{n}" for n in range(30)]


POTENCY = LABEL + BAG / 100


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"pKi": POTENCY, "scaffold": [f"X{n % 8}" for n in PATIENT]}, {}),
        ({"pKi": np.where(np.arange(160) == 9, np.nan, POTENCY)}, {"impute": True}),
        ({"pKi": np.where(np.arange(160) % 4, np.nan, POTENCY)}, {"impute": True}),
        ({"pKi": POTENCY, "patient": PATIENTS}, {"merge_by": "patient"}),
    ],
    ids=["few groups", "one gap", "first rows only", "merged"],
)
def test_the_potency_behind_the_label_is_still_found(table, columns, options):
    with pytest.raises(ValueError, match="'pKi', which is constant within every bag"):
        read_quietly(table(**columns), **options)


def test_a_doubtful_number_is_read_with_the_decimal_mark_of_training(tmp_path):
    (train := tmp_path / "train.csv").write_text("bag;label;area\na;0;1,900.5\nb;1;2,100.5\n")
    (new := tmp_path / "new.csv").write_text("bag;area\nc;2,400\nc;2,450\n")
    bags = read_by_recipe(new, Recipe.of(read_quietly(train).bags)).bags
    assert bags[0].ravel().tolist() == [2400, 2450]


def test_one_word_does_not_turn_ages_into_classes(table):
    with pytest.raises(ValueError, match=r"39 different numbers and also '90\+'"):
        read_quietly(table(label=np.where(BAG == 39, "90+", (BAG + 40).astype(str))))


def test_an_id_is_no_covariate(table):
    with pytest.raises(ValueError, match="'accession' has 40 different texts for 40 bags"):
        read_quietly(table(accession=[f"A{n}" for n in BAG]), covariates="accession")


@pytest.mark.parametrize(
    ("option", "name"), [("event", "survived"), ("event", "event_free"), ("censored", "OS_STATUS")]
)
def test_a_column_whose_name_reverses_the_outcome_is_refused(table, option, name):
    with pytest.raises(ValueError, match=r"the name of .* suggests that 1 means"):
        read_quietly(table(days=BAG + 1, **{name: LABEL}), time="days", **{option: name})


def test_a_model_of_merged_bags_refuses_what_it_cannot_do(table, tmp_path):
    file, model, out = table(), tmp_path / "model.skops", tmp_path / "risks.csv"
    patients = tmp_path / "patients.csv"
    patients.write_text("bag,patient\n" + "".join(f"s{n},X{n // 2}\n" for n in range(40)))
    given = ["--label-table", patients]
    succeed("fit", file, *given, "--merge-by", "patient", "--method", "mind", "--out", model)
    explain = ["explain", model, file, *given, "--training", file, "--out", tmp_path / "why"]
    assert "--training-table" in refusal(*explain)
    assert ".fcs" in refusal("predict", model, file, *given, "--no-compensate", "--out", out)
    out.write_text(mine := "bag,risk\na,0.5\n")
    assert "did not write it" in refusal("predict", model, file, *given, "--out", out)
    assert out.read_text() == mine


@pytest.mark.parametrize(("asked", "names"), [("dose", ["age", "dose"]), (None, ["age"])])
def test_new_bags_take_covariates_as_training_bags_do(table, asked, names):
    file = table(age=BAG % 7, dose=BAG % 5)
    recipe = Recipe.of(read_quietly(file, covariates="age", ignore="dose").bags)
    assert list(read_by_recipe(file, recipe, covariates=asked).bags.covariates) == names
