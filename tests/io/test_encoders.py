"""Each kind of raw object with its real default encoder, which is downloaded on first use."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from command_line import read_rows, refusal, succeed, write_rows
from PIL import Image

from bagspace import embed, read_bags
from bagspace.datasets.example_photos import write_photos
from bagspace.io.raw import images, texts
from bagspace.io.raw.pretrained import Pretrained

pytestmark = pytest.mark.filterwarnings("ignore::bagspace.io.ReadWarning")
SMILES = {
    "ibuprofen": "CC(C)Cc1ccc(cc1)[C@H](C)C(=O)O",
    "its salt": "[Na+].[O-]C(=O)[C@@H](C)c1ccc(CC(C)C)cc1",
    "its mirror image": "CC(C)Cc1ccc(cc1)[C@@H](C)C(=O)O",
    "$$$$": "CCCCO",
    "methanol": "CO",
    "piperidine": "C1CCNCC1",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def molecules(smiles=SMILES):
    rows = [{"name": name, "smiles": smiles[name], "pKi": i + 0.5} for i, name in enumerate(smiles)]
    return write_rows("molecules.csv", rows)


def test_a_missing_extra_gives_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    monkeypatch.setitem(sys.modules, "rdkit", None)
    write_photos(Path("photos"), 1, size=(50, 40))
    assert "pip install 'bagspace[embed]'" in refusal("embed", "photos", "--out", "out")
    assert "pip install 'bagspace[chem]'" in refusal("embed", molecules(), "--out", "out")


def test_images(blank_figures):
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    write_photos(Path("photos"), 4, size=(320, 160))
    succeed("embed", "photos", "--out", "out")
    bags, _ = read_bags("out")
    assert bags.sizes.tolist() == [64] * 4 and bags.coords[63].tolist() == [280, 140]

    square = Image.open("photos/plain/tray00.jpg").resize((224, 224), Image.Resampling.BICUBIC)
    pixels = (np.asarray(square) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.inference_mode():
        network = transformers.AutoModel.from_pretrained(images.DEFAULT)
        states = network(torch.tensor(pixels).permute(2, 0, 1)[None].float()).last_hidden_state
    expected = states[0, 1:].reshape(8, 2, 8, 2, -1).mean((1, 3)).reshape(64, -1)
    assert np.allclose(bags[0], expected, atol=2e-3)

    succeed("fit", "out", "--method", "mean_pool", "--positive", "star", "--out", "m.skops")
    succeed("explain", "m.skops", "photos/star/tray03.jpg")
    assert read_rows("explanation/explained_bags.csv")[0]["in_training"] == "1"
    assert Path("explanation/images/tray03.png").is_file()


def test_texts():
    transformers = pytest.importorskip("transformers")
    long = " ".join(f"This is sentence number {i}." for i in range(70))
    rows = [{"id": "a", "text": "The match ended in a draw."}, {"id": "b", "text": long}]
    rows += [{"id": "a", "text": text} for text in ("Shares fell.", "Banks raised all their rates")]
    bags = embed(write_rows("texts.csv", rows))
    shown = bags.annotations["paragraph_text"].tolist()
    assert bags.sizes.tolist() == [3, 2] and " ".join(shown[3:]) == long

    tokenizer = transformers.AutoTokenizer.from_pretrained(texts.DEFAULT)
    network = transformers.AutoModel.from_pretrained(texts.DEFAULT)
    for text, found in zip(shown, bags.instances, strict=True):
        states = network(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].detach()
        assert len(states) <= 256
        assert np.allclose(found, states.mean(0) / states.mean(0).norm(), atol=1e-5)
    for row, found in zip(rows[2:], bags[0][1:], strict=True):
        assert np.array_equal(embed(write_rows("alone.csv", [row]))[0][0], found)


def test_a_folder_is_an_encoder_if_it_needs_no_code_and_no_pickle():
    pytest.importorskip("transformers")
    original = Pretrained.find(texts.DEFAULT)
    shutil.copytree(original.folder, "own")
    assert Pretrained.find("own").digest == original.digest
    write_photos(Path("photos"), 1, size=(50, 40))
    assert "not a model of images" in refusal("embed", "photos", "--out", "out", "--encoder", "own")

    table = write_rows("texts.csv", [{"text": f"Text {i}", "label": i % 2} for i in range(4)])
    succeed(*(command := ("embed", table, "--encoder", "own", "--out")), "out")
    succeed("fit", "out", "--method", "mean_pool", "--out", "m.skops")
    succeed(*(predict := ("predict", "m.skops", table, "--out", "p.csv")))
    Path("own/mine.py").write_text("open('ran', 'w')")
    classes = {"AutoConfig": "mine.Config", "AutoModel": "mine.Model"}
    Path("own/config.json").write_text(json.dumps({"model_type": "mine", "auto_map": classes}))
    assert "has changed" in refusal(*predict)
    assert "never run" in refusal(*command, "other") and not Path("ran").exists()
    Path("own/model.safetensors").rename("own/pytorch_model.bin")
    assert "has no model.safetensors" in refusal(*command, "other")


def test_molecules(blank_figures):
    chem = pytest.importorskip("rdkit.Chem")
    from rdkit.Chem import Descriptors3D

    bags, y = embed(molecules(), "out", return_y=True)
    bits = bags.covariates.to_numpy()
    assert y.tolist() == [0.5, 1.5, 2.5, 3.5, 4.5, 5.5] and bits.shape == (6, 1024)
    assert np.array_equal(bags[0], bags[1]) and (bits[0] == bits[1]).all()
    assert (bits[0] != bits[2]).any()
    assert bags.groups.tolist() == ["c1ccccc1"] * 3 + ["acyclic"] * 2 + ["C1CCNCC1"]
    assert read_bags("out", ignore="morgan*")[0].covariates is None

    succeed("fit", "out", "--method", "mean_pool", "--out", "m.skops")
    succeed("explain", "m.skops", "molecules.csv", "--top", 2)
    entries = list(chem.SDMolSupplier("explanation/conformers.sdf", removeHs=False))
    assert len(entries) == np.minimum(bags.sizes, 2).sum() > len(bags)
    column = bags.feature_names.tolist().index("RadiusOfGyration")
    for entry in entries:
        own = bags[bags.ids.tolist().index(entry.GetProp("bag").strip())]
        stored = own[int(entry.GetProp("instance")) - 1, column]
        assert Descriptors3D.RadiusOfGyration(entry) == pytest.approx(stored, rel=1e-3)
    assert chem.MolToSmiles(chem.RemoveHs(entries[0])) == chem.CanonSmiles(SMILES["ibuprofen"])


def test_moments_are_rdkits_without_their_rounding_errors():
    chem = pytest.importorskip("rdkit.Chem")
    from rdkit.Chem.rdMolDescriptors import GetUSRCAT

    bags = embed(molecules({"diol": "OCCCCO"}))
    (settings := chem.SmilesParserParams()).removeHs = False
    shown = [chem.MolFromSmiles(line, settings) for line in bags.annotations["conformer_cxsmiles"]]
    moments = np.array([GetUSRCAT(molecule) for molecule in shown])
    assert np.allclose(bags[0][:, :60:3], moments[:, ::3], atol=1e-3)
    skews = [bool(re.fullmatch("donor.*skew", name)) for name in bags.feature_names]
    assert sum(skews) == 4 and moments[:, skews[:60]].any() and not bags[0][:, skews].any()


@pytest.mark.parametrize("smiles", ["C1CC", "CC O", "", "[Na+]", "C1C[C@H]2C[C@H]12"])
def test_a_molecule_without_conformers_is_named_or_left_out(smiles):
    pytest.importorskip("rdkit")
    table = molecules({"methanol": "CO", "odd": smiles})
    assert "row 3, bag 'odd'" in refusal("embed", table, "--out", "out")
    assert embed(table, keep="matched").ids.tolist() == ["methanol"]
