"""Choosing bags with `where`, and the column by which a report divides them."""

import pandas as pd
import pytest

from bagspace.io import Dataset
from bagspace.io.read import read_by_recipe, read_quietly
from bagspace.io.recipe import Recipe


@pytest.fixture
def file(tmp_path):
    rows = [
        {"bag": f"s{i}", "patient": f"p{i // 2}", "site": ["A", "B", "C", ""][i // 12]}
        | {"fold": i // 2 % 3, "label": i // 2 % 2, "f1": (i * i + j) % 11 + i / 97}
        for i in range(48)
        for j in range(2)
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "a.csv", index=False)
    return tmp_path / "a.csv"


def test_a_condition_and_its_opposite_share_out_the_bags(file):
    chosen, others = (read_quietly(file, where=f"site{sign}a, B") for sign in ("=", "!="))
    assert chosen.bags.ids.tolist() == [f"s{i}" for i in range(24)]
    assert others.bags.ids.tolist() == [f"s{i}" for i in range(24, 48)]
    assert others.left_out == {"not chosen": tuple(chosen.bags.ids)}
    assert "where" not in chosen.bags.reading["options"]
    assert len(read_quietly(file, where=["site=A", "bag!=s0,s1"]).bags) == 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "site=D"}, "no bag has 'D' in the column 'site'. They have 'A', 'B', 'C'"),
        ({"where": "site"}, "takes COLUMN=A,B"),
        ({"where": "place=A"}, "has no column 'place'"),
        ({"where": ["site=A", "site=B"]}, "no bag is left"),
        ({"where": "f1=1"}, "f1"),
        ({"by": "bag"}, "48 values for 48 bags"),
        ({"by": "site", "merge_by": "label"}, "merged differ in 'site'"),
    ],
)
def test_a_bad_column_or_condition_is_named(file, options, message):
    with pytest.raises(ValueError, match=message):
        read_quietly(file, **options)


def test_new_bags_may_lack_a_value_that_is_named(file):
    found = read_by_recipe(file, Recipe.of(read_quietly(file).bags), where="site!=A,D")
    assert len(found.bags) == 36 and "no bag has 'D'" in found.notices[0]


@pytest.mark.parametrize(
    "options", [{}, {"covariates": "site"}, {"group": "site", "where": "site=A,B,C"}]
)
def test_the_subgroups_column_keeps_its_other_roles_and_is_stored(file, options):
    plain, divided = read_quietly(file, **options), read_quietly(file, by="site", **options)
    assert divided.columns == plain.columns | {"by": ("site",)} and plain.subgroups is None
    divided.save(file.with_suffix(".npz"))
    expected = [site for site in ["A", "B", "C", None] for _ in range(12)]
    assert Dataset.load(file.with_suffix(".npz")).subgroups.tolist() == expected[: len(plain.bags)]


def test_splits_by_site_are_subgroups_and_numbered_folds_are_not(file):
    assert set(read_quietly(file, splits="site", keep="matched").subgroups) == {"A", "B", "C"}
    assert read_quietly(file, splits="fold").subgroups is None
    by_fold = read_quietly(file, splits="site", keep="matched", by="fold")
    assert by_fold.columns["by"] == ("fold",) and "site" in by_fold.bag_columns
