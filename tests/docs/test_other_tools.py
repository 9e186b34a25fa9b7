"""Runs the commands of "Other tools' output", on small files that are laid out as each tool's."""

import re
import shlex
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from cohort_files import write_fcs, write_h5ad
from command_line import succeed
from scipy.sparse import csr_matrix

from bagspace.io import read

PAGE = (Path(__file__).parents[2] / "docs/reference/file-formats.md").read_text(encoding="utf-8")
COMMANDS = dict(
    re.findall(r"^\| ([^|]+) \|[^|]+\| `bagspace (inspect [^`]+)` \|$", PAGE, re.MULTILINE)
)

# Six patients have two slides each. Fold k tests patients 2k and 2k + 1, one of each class.
N = np.arange(12)
SLIDES, CASES = [f"slide_{n}" for n in N], [f"patient_{n // 2}" for n in N]
Y, FOLD = N // 2 % 2, N // 4
FEATURES = np.random.default_rng(0).normal(size=(12, 5, 3)).astype(np.float16).astype(np.float32)
COORDS = 256 * np.arange(10).reshape(5, 2)
IDS = pd.DataFrame({"case_id": CASES, "slide_id": SLIDES})
FOLDS = [np.flatnonzero(k == FOLD).tolist() for k in range(3)]


def made(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return path


def h5_files(folder, name="features", values=FEATURES):
    for slide, features in zip(SLIDES, values, strict=True):
        with h5py.File(made(f"{folder}/{slide}.h5"), "w") as file:
            file.update({name: features, "coords": COORDS})


def clam():
    h5_files("features/h5_files")
    labels = np.array(["normal_tissue", "tumor_tissue"])[Y]
    IDS.assign(label=labels).to_csv(made("dataset_csv/tumor_vs_normal.csv"), index=False)
    for k in range(3):
        sides = dict(
            zip(["test", "val", "train"], [(FOLD - k) % 3 == i for i in range(3)], strict=True)
        )
        name = made(f"splits/task_1_100/splits_{k}")
        ids = {side: pd.Series(np.array(SLIDES)[sides[side]]) for side in reversed(sides)}
        pd.DataFrame(ids).to_csv(f"{name}.csv")
        pd.DataFrame(sides, SLIDES).to_csv(f"{name}_bool.csv")
        pd.DataFrame(2, np.unique(labels), list(ids)).to_csv(f"{name}_descriptor.csv")
    return {"y": labels, "groups": CASES, "tested": FOLDS, "coords": True}


def trident():
    h5_files("trident_processed/20x_256px_0px_overlap/features_uni_v1")
    pd.DataFrame({"wsi": [f"{s}.svs" for s in SLIDES], "label": Y}).to_csv(
        "labels.csv", index=False
    )
    return {"y": Y, "coords": True}


def stamp():
    h5_files("features/ctranspath", "feats", FEATURES.astype(np.float16))
    for slide in SLIDES:
        Path(f"features/ctranspath/{slide}.jpg").touch()
    files = [f"{slide}.h5" for slide in SLIDES]
    pd.DataFrame({"PATIENT": CASES, "FILENAME": files}).to_csv("slide.csv", index=False)
    labels = np.array(["no", "yes"])[Y]
    clinical = pd.DataFrame({"PATIENT": CASES, "AGE": 50 + N // 2, "isMSIH": labels})
    clinical.drop_duplicates().to_excel("clini.xlsx", index=False)
    return {"y": labels, "groups": CASES, "coords": True}


def patho_bench():
    h5_files("features_uni_v1")
    folds = {f"fold_{k}": np.where(k == FOLD, "test", "train") for k in range(3)}
    table = IDS.assign(KRAS_mutation=Y, **folds)
    table.to_csv(made("KRAS_mutation/k=all.tsv"), sep="\t", index=False)
    return {"y": Y, "groups": CASES, "tested": FOLDS, "coords": True}


def panther():
    h5_files("feats_h5")
    days = 100.0 + 30 * (N // 2)
    table = IDS.assign(dss_survival_days=days, dss_censorship=1.0 - Y, os_survival_days=days + 5)
    for k in range(3):
        folder = f"splits/TCGA_BRCA_overall_survival_k={k}"
        table[k != FOLD].to_csv(made(f"{folder}/train.csv"), index=False)
        table[k == FOLD].to_csv(f"{folder}/test.csv", index=False)
    table[:1].to_csv(made("splits/TCGA_LUAD_overall_survival_k=0/train.csv"), index=False)
    outcomes = np.rec.fromarrays([Y == 1, days])
    return {"y": outcomes, "groups": CASES, "tested": FOLDS, "coords": True}


def torchmil():
    for slide, features, label in zip(SLIDES, FEATURES, Y, strict=True):
        parts = {"features/features_UNI": features, "features/features_resnet50_bt": -features}
        parts |= {"labels": [label], "patch_labels": [label] * 5, "coords": COORDS}
        for folder, values in parts.items():
            np.save(made(f"patches_512/{folder}/{slide}.npy"), values)
    sides = np.where(FOLD == 0, "test", "train")
    pd.DataFrame({"bag_name": SLIDES, "split": sides}).to_csv("splits.csv", index=False)
    return {"y": Y, "tested": FOLDS[:1], "coords": True}


def scanpy():
    labels = np.array(["normal", "COVID-19"])[Y]
    obs = {"sample": SLIDES, "donor_id": CASES, "disease": labels}
    obs = {name: pd.Categorical(np.repeat(values, 5)) for name, values in obs.items()}
    obs |= {"n_genes": np.arange(60) % 7, "leiden": pd.Categorical([*"01201"] * 12)}
    write_h5ad("atlas.h5ad", csr_matrix(np.eye(60)), obs, obsm={"X_pca": np.vstack(FEATURES)})
    return {"y": labels, "groups": CASES}


def pycytominer():
    labels = np.array(["DMSO", "taxol"])[Y]
    wells = {"Plate": [f"BR0011699{k}" for k in FOLD], "Well": [f"A0{n % 4 + 1}" for n in N]}
    wells |= {"treatment": labels, "mmoles_per_liter": 10.0 * Y, "ImageNumber": N + 1}
    table = pd.DataFrame({f"Metadata_{name}": np.repeat(v, 5) for name, v in wells.items()})
    table["Metadata_ObjectNumber"] = [1, 2, 3, 4, 5] * 12
    names = [
        "Cells_AreaShape_Area",
        "Cytoplasm_Texture_Entropy_ER_3_00",
        "Nuclei_Granularity_1_DNA",
    ]
    table[names] = np.vstack(FEATURES)
    table.to_parquet("single_cells.parquet", index=False)
    return {"y": labels}


def cytometer():
    spillover = np.array([[1, 0.04, 0], [0.02, 1, 0], [0, 0.03, 1]])
    detectors = ["FITC-A", "PE-A", "APC-A"]
    keyword = ",".join(map(str, [3, *detectors, *spillover.ravel()]))
    for slide, features in zip(SLIDES, FEATURES, strict=True):
        events = np.c_[range(5), range(5, 0, -1), 150 * np.sinh(features) @ spillover]
        channels = ["Time", "FSC-A", *detectors], ["", "", "CD3", "CD4", "CD8"]
        write_fcs(f"fcs/{slide}.fcs", events, *channels, spill=keyword)
    samples = {"file": [f"{slide}.fcs" for slide in SLIDES], "donor": CASES, "diagnosis": Y}
    pd.DataFrame(samples).to_csv("samples.csv", index=False)
    return {"y": Y, "groups": CASES}


TOOLS = {"CLAM": clam, "TRIDENT": trident, "STAMP": stamp, "Patho-Bench": patho_bench}
TOOLS |= {"PANTHER": panther, "torchmil": torchmil, "scanpy": scanpy}
TOOLS |= {"pycytominer": pycytominer, "A cytometer": cytometer}


@pytest.mark.parametrize("tool", TOOLS | COMMANDS)
def test_the_command_reads_what_the_tool_wrote(tool, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expected, seen, check = TOOLS[tool](), [], read.checked
    monkeypatch.setattr(read, "checked", lambda *given: seen.append(check(*given)) or seen[-1])
    succeed(*shlex.split(COMMANDS[tool]))
    (data,) = seen
    np.testing.assert_allclose(data.bags.instances, np.vstack(FEATURES), atol=1e-5)
    assert data.bags.sizes.tolist() == [5] * 12
    assert data.y.tolist() == expected["y"].tolist()
    assert (None if data.groups is None else data.groups.tolist()) == expected.get("groups")
    tested = data.splits and [test.tolist() for _, test in data.splits]
    assert tested == expected.get("tested")
    assert np.array_equal(data.bags.coords, np.tile(COORDS, (12, 1))) == ("coords" in expected)
