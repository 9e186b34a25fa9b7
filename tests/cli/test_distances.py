import numpy as np
import pytest
from command_line import read_rows, refusal, succeed, write_rows
from scipy.spatial.distance import cdist

from bagspace import bag_distances, read_bags
from bagspace.distances import PrecomputedMeasure


def test_a_csv_is_a_precomputed_measure(rows):
    odd = {"mol1": "007", "mol2": 'a,"b', "mol3": "=1+1"}
    file = write_rows("odd.csv", [row | {"bag": odd.get(row["bag"], row["bag"])} for row in rows])
    succeed("distances", file, "--measure", "maxmin", "--symmetrize", "none", "--out", "d.csv")
    bags = read_bags(file)[0]
    stored = bag_distances(bags, measure=PrecomputedMeasure("d.csv"), symmetrize=None)
    expected = [[cdist(a, b, "sqeuclidean").min(axis=1).max() for b in bags] for a in bags]
    np.testing.assert_allclose(stored, expected, atol=1e-12)


def test_to_other_bags_scaled_by_those():
    new = write_rows("turned.csv", [dict(reversed(row.items())) for row in read_rows("new.csv")])
    succeed("distances", new, "--to", "bags.csv", "--measure=minmin", "--scale", "--out", "d.npz")
    rows, columns = read_bags("new.csv")[0], read_bags("bags.csv")[0]
    spread = columns.instances.std(axis=0)
    expected = [[cdist(a / spread, b / spread).min() ** 2 for b in columns] for a in rows]
    with np.load("d.npz") as file:
        np.testing.assert_allclose(file["distances"], expected)
        assert file["rows"].tolist() == rows.ids.tolist()
        assert file["columns"].tolist() == columns.ids.tolist()


def test_gaps_are_filled_from_the_bags_of_the_columns(rows):
    median = np.median([float(row["width"]) for row in rows])
    new = read_rows("new.csv")
    for name, cell in ("gaps", ""), ("filled", median):
        file = write_rows(f"{name}.csv", [new[0] | {"width": cell}, *new[1:]])
        succeed("distances", file, "--to=bags.csv", "--impute=median", f"--out={name}.npy")
    np.testing.assert_allclose(np.load("gaps.npy"), np.load("filled.npy"))


def test_parameters_reach_the_measure():
    options = ["--measure", "cauchy_schwarz", "--param", "sigma=0.7", "--out", "d.NPY"]
    succeed("distances", "new.csv", *options)
    expected = bag_distances(read_bags("new.csv")[0], measure="cauchy_schwarz", sigma=0.7)
    np.testing.assert_array_equal(np.load("d.NPY"), expected)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--measure nearest --out d.csv", "nearest"),
        ("--param sigma=2 --out d.csv", "sigma"),
        ("--symmetrize both --out d.csv", "both"),
        ("--metric far --out d.csv", "far"),
        ("--dtype int --out d.csv", "int"),
        ("--out d.xlsx", "must end in .csv or .npy or .npz"),
        ("--out bags.csv/d.csv", "not a folder"),
    ],
)
def test_refusals(options, cause):
    assert cause in refusal("distances", "new.csv", *options.split())
