from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from bagspace import Bags
from bagspace.bags.groups import groups_with_copies
from bagspace.evaluation.checks import check_dataset
from bagspace.io import leaks
from bagspace.io.leaks import find_leaks
from bagspace.io.read import read_quietly
from bagspace.tasks.contrasts import contrasts

BAG, ROW = np.repeat(np.arange(60), 4), np.tile(np.arange(4), 60)
Y = BAG // 30
NOISE = np.random.default_rng(0).normal(size=(240, 3))


def classes(y):
    return list(contrasts("classification", y))


@pytest.fixture
def check(tmp_path):
    """The warnings for 60 bags of noise, sorted by label, with further columns."""

    def check(options=None, header=True, **columns):
        table = pd.DataFrame({"bag": BAG, "label": Y, "f1": NOISE[:, 0], "f2": NOISE[:, 1]})
        table.assign(**columns).to_csv(tmp_path / "d.csv", index=False, header=header)
        return " ".join(check_dataset(read_quietly(tmp_path / "d.csv", **options or {})))

    return check


def test_noise_alone_has_no_warning(check):
    assert check() == ""


@pytest.mark.parametrize(
    "column",
    [
        Y * (ROW == 2),
        1 - Y * (ROW == 2),
        Y * (ROW == 2) * np.abs(NOISE[:, 2]),
        5 - 3 * Y,
        np.where(BAG == 7, 1, Y),
        4 + BAG / 20,
        Y + NOISE[:, 2] / 10,
        (np.arange(240) + 1000) / 100,
    ],
    ids=["instances", "inverted", "share", "copy", "corrected", "potency", "noisy", "rows"],
)
def test_a_column_that_gives_the_label_away(check, column):
    assert "label away: 'q'. " in check(q=column)
    assert "ignore='5'" in check({"bag": "1", "label": "2"}, header=False, q=column)
    assert check({"ignore": "q"}, q=column) == ""


def test_a_code_for_one_of_three_classes(check):
    assert "label away: 'q'" in check(label=BAG % 3, q=BAG % 3 == 1)


def test_instance_labels_among_many_features_of_few_bags():
    y, values = np.arange(12) % 2, np.random.default_rng(0).normal(size=(12, 3, 512))
    values[:, :, 7] = np.outer(y, [0, 1, 0])
    (warning,) = find_leaks(Bags(values), classes(y), [str(i) for i in range(512)])
    assert warning.endswith("ignore='7'")


def test_a_good_marker_is_no_leak(check):
    assert check(q=Y + NOISE[:, 2]) == ""


def test_a_column_that_is_constant_within_bags(check):
    assert "constant within every bag: 'age'" in check(age=NOISE[BAG, 2])


def test_sparse_bags_give_the_same_warnings():
    columns = np.c_[NOISE * (NOISE > 1), -Y * (ROW == 2), BAG % 7, Y * (1 + ROW)]
    found = [
        list(find_leaks(Bags.from_table(matrix, BAG), classes(Y[::4]), "abcdef"))
        for matrix in (columns, csr_array(columns))
    ]
    assert found[0] == found[1] and "ignore='d,f'" in found[0][0] and "ignore='e'" in found[0][1]


@pytest.mark.parametrize(
    ("n_own", "n_rest", "n_tests"), [(7, 7, 1), (7, 7, 5), (3, 15, 9), (4, 14, 1)]
)
def test_the_limit_against_every_order(n_own, n_rest, n_tests):
    places = range(n_own + n_rest)
    changes = [np.diff(np.isin(places, own)).sum() for own in combinations(places, n_own)]
    rare = [most for most in range(3) if np.mean(np.less_equal(changes, most)) * n_tests <= 0.01]
    assert leaks._most_changes(n_own, n_rest, n_tests) == max(rare)


def test_false_alarms_are_rare_on_few_bags_of_many_features():
    rng, y = np.random.default_rng(0), np.arange(16) % 2
    alarms = [
        any(find_leaks(Bags(rng.normal(size=(16, 3, 30))), classes(y), "x" * 30))
        for _ in range(300)
    ]
    assert sum(alarms) <= 8  # At 1 %, three are expected.


@pytest.mark.parametrize(
    "name", ["case_id", "bcr_patient_barcode", "scaffold_smiles", "block_id", "litter"]
)
def test_patients_that_repeat(check, name):
    columns = {name: [f"p{bag // 3}" for bag in BAG]}
    assert "60 bags have 20 values of it" in check(**columns)
    assert check({"group": name}, **columns) == ""
    assert check({"splits": "fold"}, **columns, fold=BAG // 3 % 5) == ""
    assert f"group={name!r}" in check({"splits": "fold"}, **columns, fold=BAG % 5)


def test_words_that_have_nothing_to_do_with_the_label_are_no_patients(check):
    assert check(town=[f"t{bag % 15}" for bag in BAG]) == ""


def test_a_site_that_predicts_the_label(check):
    site = np.where((BAG < 27) | (BAG > 56), "north", "south")
    assert "'site' predicts the label" in check(site=site)
    assert check({"group": "site"}, site=site) == ""
    assert check(site=np.where(BAG % 2, "north", "south")) == ""


def test_distances_that_mostly_measure_size(tmp_path):
    def warnings(spread):
        rng = np.random.default_rng(0)
        for number, size in enumerate(np.geomspace(3, 300, 20).astype(int)):
            np.save(tmp_path / f"{number}.npy", rng.normal(rng.normal(0, spread, 3), 1, (size, 3)))
        return " ".join(check_dataset(read_quietly(tmp_path)))

    assert "mostly measure size" in warnings(spread=0)
    assert warnings(spread=10) == ""


def test_copies_join_their_groups():
    bags = Bags([[[1], [2]], [[3]], [[2], [1]], [[4]], [[1], [1]]], ids=[*"abcde"])
    assert groups_with_copies(bags, None).tolist() == [*"abade"]
    assert groups_with_copies(bags, np.array([*"pqqrr"])).tolist() == [*"ppprr"]
    assert groups_with_copies(bags[:2], None) is None
