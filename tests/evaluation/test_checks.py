import numpy as np
import pandas as pd
import pytest

from bagspace.evaluation.checks import check_dataset
from bagspace.io.read import read_quietly

BAG, ROW = np.repeat(np.arange(60), 4), np.tile(np.arange(4), 60)
Y = BAG // 30
NOISE = np.random.default_rng(0).normal(size=(240, 3))


@pytest.fixture
def check(tmp_path):
    """The warnings for 60 bags of noise, sorted by label, with further columns."""

    def check(options=None, header=True, **columns):
        table = pd.DataFrame({"bag": BAG, "label": Y, "f1": NOISE[:, 0], "f2": NOISE[:, 1]})
        pd.DataFrame(dict(table) | columns).to_csv(tmp_path / "d.csv", index=False, header=header)
        return " ".join(check_dataset(read_quietly(tmp_path / "d.csv", **options or {})))

    return check


def test_noise_alone_has_no_warning(check):
    assert check() == ""


def test_one_tiny_feature_is_a_warning_only_outside_an_embedding(check):
    many = {f"e{i}": own for i, own in enumerate(np.random.default_rng(1).normal(size=(130, 240)))}
    assert "different scales" in check(tiny=1e-30 * NOISE[:, 2])
    assert "different scales" not in check(tiny=1e-30 * NOISE[:, 2], **many)
    assert "different scales" in check(huge=1e6 * NOISE[:, 2], **many)


def test_a_column_that_is_constant_within_bags(check):
    assert "constant within every bag: 'age'" in check(age=NOISE[BAG, 2])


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
