"""A command replaces its own earlier output, and no other file."""

from pathlib import Path

import numpy as np
import pytest
from command_line import read_rows, refusal, succeed, write_rows
from matplotlib.figure import Figure

from bagspace import compare, read_bags

QUICKLY = ("--methods=mean_pool", "--folds=2", "--no-refit", "--cores=1")


def is_refused(path, *command):
    before = Path(path).read_bytes()
    return "did not write it" in refusal(*command) and Path(path).read_bytes() == before


@pytest.mark.parametrize(
    "text",
    [
        b"bag,label\nmol1,1\n",
        b"bag,label,score\nmol1,1,7\n",
        b"bag,risk\nmol1,severe\n",
        b"bag,label,score,checked by\nmol1,1,0.25,Ann\n",
        b"bag,weight,height\nmol1,0.5,0.25\nmol2,0.5,0.75\n",
        "bag,label\nmol1,1\n".encode("utf-16"),
        b"\n",
    ],
)
def test_a_users_table_is_not_replaced(text):
    Path("mine.csv").write_bytes(text)
    assert is_refused("mine.csv", "predict", "bags.csv", "new.csv", "--out=mine.csv")
    assert is_refused("mine.csv", "distances", "new.csv", "--out=mine.csv")


@pytest.mark.parametrize(
    "earlier",
    [
        'bag,label,score,in_training\nb,"1",-1.25e-07,\n',
        "bag,label,score,probability_a,probability_b,in_training\nb,a,0.5,0.5,0.5,0\n",
        "bag,label,score_a,score_b,in_training\nb,a;b,0.5,1.0,0\n",
        "bag,predicted,lower,upper,far,in_training\nb,2.0,-inf,inf,0,0\n",
        "bag,risk,in_training\nb,0.125,1\n",
    ],
)
def test_predictions_of_any_task_are_replaced(model, earlier):
    Path("out.csv").write_text(earlier)
    succeed("predict", model, "new.csv", "--out=out.csv", "--probabilities")
    succeed("predict", model, "new.csv", "--out=out.csv")
    assert len(read_rows("out.csv")) > 1
    assert is_refused("out.csv", "distances", "new.csv", "--out=out.csv")


@pytest.mark.parametrize("name", ["d.csv", "d.npy", "d.npz"])
def test_distances_replace_distances(name):
    for files in (["new.csv"], ["bags.csv"], ["new.csv", "--to=bags.csv"], ["bags.csv"]):
        assert f"to {name}" in succeed("distances", *files, "--out", name).out


def test_distances_spare_a_users_arrays():
    np.save("features.npy", np.ones((7, 3)))
    np.savez("features.npz", distances=np.ones((7, 7)))
    for name in ("features.npy", "features.npz"):
        assert is_refused(name, "distances", "new.csv", "--out", name)


@pytest.mark.parametrize("name", ["p.png", "p.pdf", "p.svg"])
def test_a_picture_replaces_only_its_like(name):
    Figure().savefig(name, dpi=200)
    assert is_refused(name, "inspect", "bags.csv", "--plot", name)
    Path(name).unlink()
    succeed("inspect", "bags.csv", "--plot", name)
    assert name in succeed("inspect", "bags.csv", "--plot", name).out


def test_an_explanation_leaves_nothing_of_the_earlier_one(model, rows):
    write_rows("large.csv", [row | {"bag": "all"} for row in rows], without=["label"])
    succeed("explain", model, "large.csv", "--out=why")
    assert Path("why/features.csv").exists()
    Path("why/covariates.csv").write_text("bag,age\nmol1,50\n")
    succeed("explain", model, "new.csv", "--out=why")
    assert not Path("why/features.csv").exists() and Path("why/covariates.csv").exists()

    for name in ("features.csv", "instances.csv"):
        Path("why", name).write_text("bag,instance,weight\nmol1,1,0.5\n")
        assert is_refused(f"why/{name}", "explain", model, "large.csv", "--out=why")
        Path("why", name).unlink()


def test_the_comparison_of_other_data_is_replaced_only_on_request(blank_figures, rows):
    succeed("compare", "bags.csv", "--out=out", *QUICKLY)
    Path("out/figures/mine.txt").write_text("mine")
    write_rows("other.csv", rows[:-1])
    command = ("compare", "other.csv", "--out=out", *QUICKLY)
    assert "--overwrite" in refusal(*command)
    with pytest.raises(ValueError, match="overwrite=True"):
        compare(*read_bags("bags.csv"), out="out")

    Path("elsewhere").mkdir()
    write_rows("elsewhere/bags.csv", rows[:-1])
    Path("bags.csv").unlink()
    assert "--overwrite" in refusal("compare", "elsewhere/bags.csv", "--out=out", *QUICKLY)

    succeed(*command, "--overwrite")
    left = [file for file in Path("out").rglob("*") if ".snakemake" not in file.parts]
    assert [file for file in left if file.stem == "bags" and file != Path("out/work/bags")] == []
    assert Path("out/splits/other.csv").exists() and Path("out/figures/mine.txt").exists()


def test_bags_in_memory_are_known_by_their_instances(blank_figures):
    bags, y = read_bags("bags.csv")
    options = {"methods": ["mean_pool"], "folds": 2, "refit": False, "out": "out", "cores": 1}
    compare(bags, y, **options)
    others = [bag + 1 for bag in bags]
    with pytest.raises(ValueError, match="holds the comparison of other bags"):
        compare(others, y, **options)
    assert len(compare(others, y, overwrite=True, **options).predictions) == len(y)
    assert len(compare(others[2:], y[2:], **options).predictions) == len(y) - 2
