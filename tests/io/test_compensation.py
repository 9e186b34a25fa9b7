"""Spillover between the channels of an FCS file."""

import shutil

import numpy as np
import pytest
from command_line import read_rows, refusal, succeed

from bagspace.io.read import read_by_recipe
from bagspace.io.recipe import Recipe
from bagspace.models import read_new_bags

flowio = pytest.importorskip("flowio")
pytestmark = pytest.mark.filterwarnings("ignore::bagspace.io.ReadWarning")

SPILLOVER = np.array([[1, 0.4], [0.1, 1]])
# The matrix lists its channels in another order than the file, and leaves one out.
KEYWORD = "2,FL2-A,FL1-A,1,0.1,0.4,1"


def cells(seed=0):
    """Half of the cells have the first marker, a tenth the second, and none has both."""
    rng = np.random.default_rng(seed)
    kind = rng.choice(3, 500, p=[0.5, 0.1, 0.4])
    return rng.normal(0, 20, (500, 2)) + (kind[:, None] == [0, 1]) * rng.uniform(2e3, 9e3, (500, 1))


def write_fcs(path, values, detectors=("FL1-A", "FL2-A"), **keywords):
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        events = np.c_[np.arange(len(values)) % 7, values].ravel().tolist()
        flowio.create_fcs(file, events, ["FSC-A", *detectors], ["", "CD4", "CD8"], keywords)
    return path.parent


@pytest.mark.parametrize("keyword", ["spillover", "spill"])
def test_the_matrix_is_applied(read, tmp_path, keyword):
    folder = write_fcs(tmp_path / "fcs/a.fcs", cells() @ SPILLOVER, **{keyword: KEYWORD})
    data = read(folder)
    np.testing.assert_allclose(data.bags[0], np.c_[np.arange(500) % 7, cells()], atol=2e-3)
    assert "compensate=False" in data.notices[0]
    np.testing.assert_allclose(read(folder, features="CD8").bags[0][:, 0], cells()[:, 1], atol=2e-3)
    raw = read(folder, compensate=False).bags[0][:, 1:]
    np.testing.assert_allclose(raw, cells() @ SPILLOVER, atol=2e-3)


@pytest.mark.parametrize(
    ("values", "more", "sign"),
    [
        (cells(), {}, "bright in 'FL.-A' show no spillover"),
        (cells() @ SPILLOVER, {"detectors": ["Comp-FL1-A", "Comp-FL2-A"]}, "'Comp-FL1-A'"),
        (cells() @ SPILLOVER, {"originality": "DataModified"}, "were modified"),
    ],
)
def test_a_file_that_looks_compensated_is_asked_about(read, refused, tmp_path, values, more, sign):
    folder = write_fcs(tmp_path / "fcs/a.fcs", values, spillover=KEYWORD, **more)
    refused(folder, f"looks compensated already, since .*{sign}")
    assert "--no-compensate. If it is not, give --compensate" in refusal("inspect", folder)
    for compensate, expected in (False, values), (True, values @ np.linalg.inv(SPILLOVER)):
        found = read(folder, compensate=compensate).bags[0][:, 1:]
        np.testing.assert_allclose(found, expected, atol=2e-3)


@pytest.mark.parametrize("keyword", ["2,FL1-A,FL2-A,1,0,0,1", "2,FL1-A,FL2-A"])
def test_no_spillover_changes_nothing(read, tmp_path, keyword):
    data = read(write_fcs(tmp_path / "fcs/a.fcs", cells(), spillover=keyword))
    assert data.notices == ()
    np.testing.assert_allclose(data.bags[0][:, 1:], cells(), atol=2e-3)


@pytest.mark.parametrize(
    ("keyword", "cause"),
    [
        ("2,FL1-A,FL2-A,1,0.4,0", "holds no matrix"),
        ("2,FL1-A,FL9-A,1,0.4,0,1", "'FL9-A', which is none of its channels"),
        ("2,FL1-A,FL2-A,1,1,1,1", "no inverse"),
        ("0", "no spillover matrix"),
    ],
)
def test_a_matrix_that_cannot_be_applied(refused, tmp_path, keyword, cause):
    refused(write_fcs(tmp_path / "fcs/a.fcs", cells(), spillover=keyword), cause, compensate=True)


@pytest.mark.parametrize("flags", [[], ["--no-compensate"]])
def test_a_model_reads_new_files_as_it_did_in_training(tmp_path, flags):
    for number in range(8):
        values = cells(number) @ SPILLOVER
        folder = write_fcs(tmp_path / f"fcs/s{number}.fcs", values, spillover=KEYWORD)
    (folder / "labels.csv").write_text(
        "file,label\n" + "".join(f"s{i},{i % 2}\n" for i in range(8))
    )
    succeed("fit", folder, *flags, "--method=mean_pool", "--out", model := tmp_path / "m.skops")
    expected = cells() @ SPILLOVER if flags else cells()
    np.testing.assert_allclose(read_new_bags(model, folder)[0][:, 1:], expected, atol=2e-3)
    succeed("predict", model, folder, "--out", tmp_path / "p.csv")
    assert {row["in_training"] for row in read_rows(tmp_path / "p.csv")} == {"1"}


def test_whether_the_training_files_had_a_matrix_decides_for_new_files(read, tmp_path):
    seen = cells() @ SPILLOVER
    plain = write_fcs(tmp_path / "plain/a.fcs", seen)
    with_matrix = write_fcs(tmp_path / "matrix/a.fcs", seen, spillover=KEYWORD)
    bags = read_by_recipe(with_matrix, Recipe.of(read(plain).bags)).bags
    np.testing.assert_allclose(bags[0][:, 1:], seen, atol=2e-3)
    with pytest.raises(ValueError, match="though every training file had"):
        read_by_recipe(plain, Recipe.of(read(with_matrix).bags))


def test_a_real_file_before_and_after_compensation(read, refused, formats, tmp_path):
    (tmp_path / "raw").mkdir()
    file = flowio.FlowData(shutil.copy(formats / "fcs/facs_diva.fcs", tmp_path / "raw"))
    count, *rest = file.text["spill"].split(",")
    spillover = np.array(rest[int(count) :], float).reshape(8, 8)
    true = read(tmp_path / "raw").bags[0][:, 3:].astype(float)
    np.testing.assert_allclose(true @ spillover, file.as_array()[:, 4:], atol=0.1)
    (tmp_path / "done").mkdir()
    with (tmp_path / "done/a.fcs").open("wb") as out:
        flowio.create_fcs(out, true.ravel().tolist(), rest[:8], None, {"spill": file.text["spill"]})
    refused(tmp_path / "done", "looks compensated already")
