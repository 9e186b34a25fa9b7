"""A column that gives the label away stops the reading, unless it is a measurement."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from bagspace import Bags
from bagspace.io.checks import leaks
from bagspace.io.in_memory import dataset_of
from bagspace.io.read import read_quietly

BAG, ROW = np.repeat(np.arange(60), 4), np.tile(np.arange(4), 60)
Y = BAG // 30
NOISE = np.random.default_rng(0).normal(size=(240, 3))


@pytest.fixture
def read(tmp_path):
    """Read 60 bags of noise, sorted by label, with further columns."""

    def read(options=None, header=True, **columns):
        table = {"bag": BAG, "label": Y, "f1": NOISE[:, 0], "f2": NOISE[:, 1]}
        pd.DataFrame(table | columns).to_csv(tmp_path / "d.csv", index=False, header=header)
        return read_quietly(tmp_path / "d.csv", **options or {})

    return read


@pytest.mark.parametrize(
    ("column", "fault"),
    [
        (Y * (ROW == 2), "a label for each instance"),
        (1 - Y * (ROW == 2), "a label for each instance"),
        (255 * Y * (ROW == 2), "a label for each instance"),
        (5 - 3 * Y, "constant within every bag"),
        (np.where(BAG == 7, 1, Y), "constant within every bag"),
        (4 + BAG / 20, "constant within every bag"),
        ((np.arange(240) + 1000) / 100, "numbers the rows"),
        (np.random.default_rng(0).integers(1, 9, 240).cumsum(), "numbers the rows"),
    ],
    ids=["instances", "inverted", "mask", "copy", "corrected", "potency", "rows", "some rows"],
)
def test_a_column_that_is_no_measurement(read, column, fault):
    for options in ({}, {"features": "*"}):
        with pytest.raises(ValueError, match=f"label away: 'q', which .*{fault}.*ignore='q'"):
            read(options, q=column)
    with pytest.raises(ValueError, match="ignore='5'"):
        read({"bag": "1", "label": "2"}, header=False, q=column)
    assert read({"ignore": "q"}, q=column).notices == ()
    kept = read({"features": "*,q"}, q=column)
    assert kept.bags.n_features == 3 and "You kept 'q'" in kept.leaks[0]
    assert dataset_of(kept.bags, kept.y, None, None, None).bags.n_features == 3


@pytest.mark.parametrize("column", [Y * (ROW == 2) * np.abs(NOISE[:, 2]), Y + NOISE[:, 2] / 10])
def test_a_measurement_that_separates_the_classes_is_used(read, column):
    data = read(q=column)
    assert (data.bags.n_features, data.leaks) == (3, ())
    assert data.notices[0].endswith("measurements, so they are used: 'q'")


def test_one_bit_of_a_fingerprint_is_a_measurement_but_a_label_among_the_bits_is_not(read):
    bits = {f"fp{i}": np.random.default_rng(i).integers(2, size=240) for i in range(20)}
    assert read(**bits, fp20=Y * (ROW == 2)).leaks == ()
    with pytest.raises(ValueError, match="'is_tumour'"):
        read(**bits, is_tumour=Y * (ROW == 2))


def test_a_covariate_is_kept_by_its_name_and_not_by_a_pattern(read):
    assert "'pKi'" in read({"covariates": "pKi"}, pKi=BAG / 20).leaks[0]
    with pytest.raises(ValueError, match="covariate alone gives the label away: 'pKi'"):
        read({"covariates": "p*"}, pKi=BAG / 20, ph=BAG % 7)
    data = read({"covariates": "p*", "ignore": "pKi"}, pKi=BAG / 20, ph=BAG % 7)
    assert ([*data.bags.covariates], data.bags.n_features) == (["ph"], 2)


def test_a_code_for_one_of_three_classes(read):
    with pytest.raises(ValueError, match="label away: 'q'"):
        read(label=BAG % 3, q=BAG % 3 == 1)


def test_patients_are_counted_and_not_their_slides(read):
    """That three patients are older than three others is chance, however many slides they have."""
    age = {"age": 40 + BAG // 10, "patient": BAG // 10}
    assert read(**age).columns["group"] == ("patient",)
    with pytest.raises(ValueError, match="label away: 'age'"):
        read({"group": False}, **age)


def test_a_few_sites_do_not_hide_a_leak(read):
    with pytest.raises(ValueError, match="label away: 'q'"):
        read({"group": "site"}, site=BAG % 3, q=Y)


def test_bags_in_memory():
    y, values = np.arange(12) % 2, np.random.default_rng(0).normal(size=(12, 3, 512))
    values[:, :, 7] = np.outer(y, [0, 1, 0])
    with pytest.raises(ValueError, match=r"keep_features=\['8'\]"):
        dataset_of(values, y, None, None, None)
    assert "You kept '8'" in dataset_of(values, y, None, None, None, ["8"]).leaks[0]


def test_sparse_bags_are_judged_as_dense_ones():
    columns = np.c_[NOISE * (NOISE > 1), -Y * (ROW == 2), BAG % 7, Y * (7 + ROW)]
    dense, sparse = (
        dataset_of(Bags.from_table(matrix, BAG), Y[::4], None, None, None, ["4"]).notices
        for matrix in (columns, csr_array(columns))
    )
    assert dense == sparse
    assert all(f"'{n}'" in text for n, text in zip("465", dense[-3:], strict=True))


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
    datasets = (dataset_of(rng.normal(size=(16, 3, 30)), y, None, None, None) for _ in range(300))
    assert sum(bool(dataset.notices) for dataset in datasets) <= 8  # At 1 %, three are expected.
