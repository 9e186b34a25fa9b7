"""Public cohorts, as their owners keep them."""

import re

import pandas as pd
import pytest
from command_line import refusal, succeed

from bagspace.io.read import read_quietly


def facts(*arguments):
    text = succeed("inspect", *arguments).out
    return dict(re.findall(r"^(\S.*?)  +(.*)$", text, re.MULTILINE)), re.findall(
        "Warning: .*", text
    )


def test_hipts_breast_slides_on_its_own_splits(mirror):
    pytest.importorskip("torch")
    folder = mirror / "HIPT/splits/10foldcv_subtype/tcga_brca"
    data = read_quietly(
        mirror / "HIPT/embeddings",
        label_table=mirror / "HIPT/dataset_csv/tcga_brca_subset.csv.zip",
        label="oncotree_code",
        classes="IDC,ILC",
        group="case_id",
        keep="matched",
        splits=folder,
    )
    ids = data.bags.ids
    assert (len(ids), len(data.left_out["no row"]), len(data.splits)) == (875, 905, 10)
    for number, (train, test) in enumerate(data.splits):
        listed = pd.read_csv(folder / f"splits_{number}.csv")
        assert set(ids[test]) == set(listed["test"]) & set(ids)
        tested = {slide[:12] for slide in ids[test]}
        assert set(ids[train]) == {slide for slide in ids if slide[:12] not in tested}


def test_hipts_kidney_slides_by_patient(mirror):
    pytest.importorskip("torch")
    table = mirror / "HIPT/dataset_csv/tcga_kidney_subset.csv.zip"
    options = ["--label=oncotree_code", "--merge-by=case_id", "--keep=matched"]
    found, (warning,) = facts(mirror / "HIPT/embeddings", "--label-table", table, *options)
    assert (found["Bags"], found["Instances"]) == ("866", "37,728")
    assert "'site' predicts the label" in warning


def test_cytometry(cohorts):
    pytest.importorskip("flowio")
    found, warnings = facts(cohorts / "aml", "--label-table", cohorts / "aml/fcs_info.csv")
    assert (found["Instances"], found["Class aml"], warnings) == ("10,000", "10 bags (50 %)", [])
    assert "CD45-ECD" in found["Feature columns"]


def test_conformers_beside_their_potency(cohorts):
    arguments = cohorts / "androgen/conformers.csv.gz", "--label", "activity"
    assert "with --ignore pKi" in refusal("inspect", *arguments)
    found, _ = facts(*arguments, "--ignore", "pKi")
    assert (found["Bags"], found["Group column"]) == ("267", "scaffold")


def test_cells_beside_their_patients_clinical_columns(cohorts):
    outcome = "--time", "RECFREESURV_MO", "--event", "RECURRENCE"
    found, _ = facts(cohorts / "ki67.csv.gz", *outcome, "--features", "Marker")
    assert (found["Bags"], found["Target"][:18]) == ("622", "118 with the event")
