import csv
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from bagspace import bag_distances, load_dataset
from bagspace.distances import matrix_properties, properties
from bagspace.utils.files import project_file


@pytest.mark.parametrize("few", [0, 100], ids=["compiled", "numpy"])
def test_equals_the_definitions(few, monkeypatch):
    monkeypatch.setattr(properties, "_FEW", few)
    n = 29
    d = np.random.default_rng(0).random((n, n))
    d += d.T
    centring = np.eye(n) - 1 / n
    values = np.linalg.eigvalsh(-centring @ d**2 @ centring / 2)
    broken = [
        d[i, j] > d[i, k] + d[k, j]
        for i, j in combinations(range(n), 2)
        for k in set(range(n)) - {i, j}
    ]
    assert matrix_properties(d) == pytest.approx(
        {
            "nef": 100 * -values[values < 0].sum() / np.abs(values).sum(),
            "ner": -values[0] / values[-1],
            "nmf": 100 * np.mean(broken),
        }
    )


@pytest.mark.parametrize("n", [1, 2, 40])
def test_points_on_a_line_are_euclidean_and_metric(n):
    points = np.random.default_rng(0).random((n, 1))
    assert matrix_properties(cdist(points, points)) == {"nef": 0, "ner": 0, "nmf": 0}


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0, 1]], "square"),
        ([[0, 1], [2, 0]], "not symmetric at row 0, column 1"),
        ([[0, np.nan], [1, 0]], "Row 0, column 1 holds nan"),
    ],
)
def test_bad_matrix(matrix, message):
    with pytest.raises(ValueError, match=message):
        matrix_properties(matrix)


@pytest.mark.parametrize(
    "name", ["musk1", "musk2", "african", "alt_atheism", "brown_creeper", "web1"]
)
def test_table_4_of_the_paper(name, mirror):
    with project_file("data/paper/table4_properties.csv").open() as file:
        printed = {tuple(row[:3]): row[3] for row in csv.reader(file)}
    bags, _ = load_dataset(name, mirror=mirror)
    measures = ["minmin", "meanmin", "maxmin", "meanmean"]
    if name in ("brown_creeper", "web1"):
        spread = (bags.instances.toarray() if bags.is_sparse else bags.instances).std(axis=0)
        bags = bags.with_instances(bags.instances / np.where(spread > 0, spread, 1))
        measures.remove("meanmean")  # The paper scaled these two cells otherwise.
    for measure in measures:
        found = matrix_properties(bag_distances(bags, measure=measure))
        assert found["nef"] == pytest.approx(float(printed["nef", name, measure]), abs=0.1)
        # The printed shares count the pair's own two bags among the third bags.
        share = found["nmf"] * (len(bags) - 2) / len(bags)
        assert share == pytest.approx(float(printed["nmf", name, measure]), abs=0.06)
