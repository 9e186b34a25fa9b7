"""What `embed` takes for bags, and its folder. A stand-in that needs no extra is the encoder."""

import json
import shutil
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from command_line import read_rows, refusal, succeed, write_rows
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from bagspace import MInD, embed, read_bags
from bagspace.io import read_dataset
from bagspace.io.options import ReadOptions
from bagspace.io.raw import images, tables, texts, write
from bagspace.io.raw.pretrained import Pretrained
from bagspace.io.read import read_quietly
from bagspace.models import model_info

pytestmark = pytest.mark.filterwarnings("ignore::bagspace.io.ReadWarning")
quick = settings(
    max_examples=40,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
SCRIPT = "<script>alert(1)</script> =1+1"


class Pixels(images.ImageEncoder):
    """Its patches are the pixels of a 16 × 16 thumbnail."""

    def __init__(self, model, device, *, by_region):
        self._by_region, self._side, self._batch = by_region, 16, 3
        self._processor = type("Processor", (), {"resample": Image.Resampling.BOX})

    def _run(self, squares):
        patches = np.array(squares, np.float32)
        return patches if self._by_region else patches.mean(axis=(1, 2))


class Letters(texts.TextEncoder):
    """Its tokens are words, of which it takes 20, and its features count letters."""

    def __init__(self, model, device, options):
        self._device, self._options, self._limit = device, options, 20

    def _tokens(self, some):
        return [text.split() for text in some]

    def _run(self, batch):
        return np.array([[*map("".join(words).count, "aeostz")] for words in batch], np.float32)


@pytest.fixture(autouse=True)
def encoded(tmp_path, monkeypatch):
    """All that has been given to an encoder."""
    seen = []
    monkeypatch.chdir(tmp_path)
    for module, name, own in ((images, "ImageEncoder", Pixels), (texts, "TextEncoder", Letters)):
        monkeypatch.setattr(module, name, own)
        monkeypatch.setattr(
            module, "in_batches", lambda run, some, _: seen.extend(some) or run(some)
        )
    monkeypatch.setattr(Pretrained, "find", lambda name, _: Pretrained(tmp_path, name, None, name))
    monkeypatch.setattr(write, "version", lambda _: "1")
    return seen


def photo(path, seed=0, spot=None, **saving):
    pixels = np.random.default_rng(seed).integers(100, size=(32, 64, 3), dtype=np.uint8)
    if spot:
        pixels[spot[1] : spot[1] + 4, spot[0] : spot[0] + 8] = 255
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **saving)


def photos(folder="photos", first=0, count=8):
    for seed in range(first, first + count):
        photo(f"{folder}/{'yes' if seed % 2 else 'no'}/p{seed}.png", seed, seed % 2 and (40, 8))
    return folder


def documents(folder="documents", count=8):
    for number in range(count):
        path = Path(folder, "yes" if number % 2 else "no", f"{number // 2}.txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        last = f"zzzzzzzzzzzz {SCRIPT}" if number % 2 else "oo"
        path.write_text(f"A private sentence{'s' * number}.\n\n{last}\n")
    return folder


def test_regions_lie_where_a_viewer_shows_them():
    photo("in/upright.png", spot=(40, 8))
    turned = Image.open("in/upright.png").transpose(Image.Transpose.ROTATE_90)
    (exif := turned.getexif())[274] = 6
    turned.save("in/turned.png", exif=exif)
    Path("in/._upright.png").write_bytes(b"what macOS adds")
    bags = embed("in")
    assert bags.ids.tolist() == ["turned", "upright"] and np.array_equal(bags[0], bags[1])
    assert bags.coords[bags[0].sum(axis=1).argmax()].tolist() == [40, 8]


def test_one_picture_in_any_mode_has_the_same_features():
    grey = np.random.default_rng(0).integers(256, size=(16, 16), dtype=np.uint8)
    grey[0, 0] = 255
    Path("in").mkdir()
    for mode in ("L", "RGB", "P", "LA", "RGBA"):
        Image.fromarray(grey).convert(mode).save(f"in/{mode}.png")
    Image.fromarray(grey.astype(np.uint16) * 257).save("in/deep.tif")
    first, *others = embed("in")
    assert len(others) == 5 and all(np.array_equal(first, other) for other in others)


@quick
@given(st.integers(1, 20))
def test_a_region_is_the_mean_over_its_area(side):
    patches, grid = np.random.default_rng(side).random((side, side, 2)), min(side, 8)
    fine = patches.repeat(grid, 0).repeat(grid, 1).reshape(grid, side, grid, side, 2)
    assert np.allclose(images.regions(patches, (8, 8))[0], fine.mean((1, 3)).reshape(-1, 2))


@quick
@given(st.text("ab. 。", min_size=1).map(lambda text: " ".join(text.split())), st.integers(1, 9))
def test_a_long_paragraph_is_split_and_loses_nothing(text, limit):
    found = texts.pieces(text, lambda piece: len(piece) <= limit)
    assert "".join(found).replace(" ", "") == text.replace(" ", "")
    assert all(0 < len(piece) <= limit for piece in found) or not text


def test_subfolders_give_labels_splits_and_bags():
    bags, y = embed(documents(), return_y=True)
    assert bags.ids[[0, 4]].tolist() == ["no/0", "yes/0"] and y.tolist() == ["no"] * 4 + ["yes"] * 4
    photos("sides/train"), photos("sides/test", 8, 2)
    embed("sides", "out")
    data = read_dataset("out", splits="split")
    assert data.bags.ids[data.splits[0][1]].tolist() == ["p8", "p9"] and set(data.y) == {
        "no",
        "yes",
    }
    for seed in range(6):
        photo(f"deep/kind{seed % 2}/plant{seed % 4}/{seed}.png", seed)
    bags, y = embed("deep", return_y=True)
    assert bags.ids.tolist() == ["plant0", "plant2", "plant1", "plant3"] and y[-1] == "kind1"
    assert bags.instance_ids[:2].tolist() == ["0.png", "4.png"]
    assert len(embed("deep", bag="file")) == 6


def test_a_folders_label_table_is_kept_and_can_show_that_subfolders_are_bags():
    for seed in range(8):
        photo(f"in/plot{seed // 2}/{seed}.png", seed)
    rows = [{"plot": f"plot{i}", "label": i % 2, "donor": f"d{i // 2}"} for i in range(4)]
    write_rows("in/labels.csv", rows)
    embed("in", "out")
    shutil.rmtree("in")
    bags, y = read_bags("out")
    assert (bags.sizes.tolist(), y.tolist()) == ([2] * 4, [0, 1, 0, 1])
    assert bags.groups.tolist() == ["d0", "d0", "d1", "d1"]


def test_a_table_of_texts_keeps_its_columns_and_none_becomes_a_feature():
    long = "A word or two. " * 9
    rows = [
        {"id": name, "day": day, "stars": "1,5", "age": 30, "text": text}
        for name, day, text in [("=a", 1, "So.\n\nSo on."), ("007", 1, long), ("=a", 2, "Late")]
    ]
    write_rows("reviews.csv", rows, delimiter=";")
    succeed("embed", "reviews.csv", "--label", "stars", "--out", "out")
    data = read_dataset("out", task="regression")
    bags = data.bags
    assert (bags.ids.tolist(), data.y.tolist(), bags.n_features) == (["=a", "007"], [1.5, 1.5], 6)
    assert bags.annotations["day"][:3].tolist() == ["1", "1", "2"] and "age" in data.bag_columns
    assert bags.sizes[1] > 1 and " ".join(bags.annotations["paragraph_text"][3:]) == long.strip()
    write_rows("mixed.csv", [row | {"label": row["day"]} for row in rows])
    assert "'=a' has the value '2' here" in refusal("embed", "mixed.csv", "--out", "other")


@pytest.mark.parametrize("columns", [["text"], ["text", "label"], ["id", "text"]])
def test_no_text_is_taken_for_a_note_or_for_several_cells(columns):
    cells = [
        "#first of all",
        "# A tag",
        "Total",
        'He said "no"; so, no',
        "Two\nlines",
        "Source: me",
    ]
    rows = [{"id": f"t{i}", "text": cell, "label": i % 2} for i, cell in enumerate(cells)]
    table = write_rows("texts.csv", [{name: row[name] for name in columns} for row in rows])
    assert embed(table).annotations["paragraph_text"].tolist() == [
        " ".join(c.split()) for c in cells
    ]


def test_a_first_row_of_data_is_not_taken_for_a_header():
    Path("bare.csv").write_text("CCO\nCCCN\nc1ccccc1\n")
    assert "Add a header" in refusal("embed", "bare.csv", "--out", "out")


def test_merged_and_sampled_regions_keep_their_photos():
    write_rows("nests.csv", [{"bag": f"p{i}", "nest": i % 4, "label": i % 2} for i in range(8)])
    embed(photos(), "out", label_table="nests.csv")
    bags, _ = read_bags("out", merge_by="nest", max_instances=20)
    files = [Path(file).stem for file in bags.annotations["image_file"]]
    assert bags.sizes.tolist() == [20] * 4
    assert files == [name.partition("/")[0] for name in bags.instance_ids]


def test_a_raw_test_set_is_embedded_as_the_training_set_was():
    embed(photos(), "out", encoder="b")
    data = read_quietly("out", photos("new", 10, 2))
    assert data.bags.ids[data.splits[0][1]].tolist() == ["p10", "p11"]


def test_a_faulty_object_is_named_or_left_out():
    photo("photos/no/cut.jpg")
    Path("photos/no/cut.jpg").write_bytes(Path("photos/no/cut.jpg").read_bytes()[:-200])
    frame = Image.new("L", (4, 4))
    frame.save("photos/no/stack.tif", save_all=True, append_images=[frame])
    Path(documents(), "no/blank.txt").write_text(" \n")
    for folder, named in ((photos(), ["cut.jpg", "stack.tif"]), ("documents", ["blank.txt"])):
        error = refusal("embed", folder, "--out", out := Path(f"{folder}_out"))
        assert all(name in error for name in [*named, "--keep matched"]) and not out.exists()
        assert named[0] in succeed("embed", folder, "--out", out, "--keep", "matched").err
        assert len(read_bags(out)[0]) == 8


def test_a_second_run_does_only_what_is_missing_or_changed(encoded, monkeypatch):
    run, save = partial(succeed, "embed", photos(), "--out", "out"), write._save

    def save_three(path, pairs):
        if len([*Path("out").glob("*/*.npz")]) == 3:
            raise ValueError("The power failed")
        save(path, pairs)

    with monkeypatch.context() as patch:
        patch.setattr(write, "_save", save_three)
        refusal(*run.args)
    assert "has not finished" in refusal("inspect", "out")
    encoded.clear()
    assert "had made 3" in run().out and len(encoded) == 5
    photo("photos/no/p0.png", 99)
    Path("photos/no/p2.png").unlink()
    Path("photos/no/p4.png").rename("photos/yes/p4.png")
    assert "had made 5" in run().out and len([*Path("out/features").iterdir()]) == 7
    (bags, y), (fresh, labels) = read_bags("out"), embed("photos", return_y=True)
    assert np.array_equal(bags.instances, fresh.instances) and y.tolist() == labels.tolist()
    assert "had made" not in run("--encoder", "another", "--overwrite").out


def test_the_features_of_other_data_are_replaced_only_on_request(encoded):
    embed(photos(), "out")
    held = {path: path.read_bytes() for path in Path("out").rglob("*.*")}
    shutil.copytree("photos", "moved")
    assert "--overwrite" in refusal("embed", photos("other", 10), "--out", "out")
    assert "8 of the 8 bags" in refusal("embed", "photos", "--out", "out", "--encoder", "b")
    shutil.rmtree("photos")
    with pytest.raises(ValueError, match=r"8 of the 8 bags.*overwrite=True"):
        embed(photos(first=20), "out")
    assert held == {path: path.read_bytes() for path in Path("out").rglob("*.*")}
    assert "had made 8" in succeed("embed", "moved", "--out", "out", "--overwrite").out
    assert embed("other", "out", overwrite=True).ids[0] == "p10"
    assert len([*Path("out/features").iterdir()]) == 8


def test_a_shared_folder_has_no_absolute_path_and_moves_with_its_photos(tmp_path, blank_figures):
    Path(photos("project/photos"), "no/bad.png").write_text("no image")
    embed(tmp_path / "project/photos", "project/out", keep="matched")
    succeed("fit", "project/out", "--method", "mean_pool", "--out", "m.skops")
    manifest = Path("project/out/embedding.json").read_text()
    assert "photos/no/bad.png" in manifest and tmp_path.name not in manifest
    Path("project").rename("moved")
    succeed("explain", "m.skops", "moved/out", "--only", "p1")
    assert Path("explanation/images/p1.png").is_file()


def test_an_image_that_fails_late_takes_no_other_with_it():
    for seed in range(4):
        photo(f"in/plant{seed // 2}/{seed}.bmp", seed)
    (cut := Path("in/plant0/0.bmp")).write_bytes(cut.read_bytes()[:-200])
    assert embed("in", "out", bag="subfolder", keep="matched").sizes.tolist() == [1, 2]
    assert "0.bmp" in refusal("embed", "in", "--out", "out", "--bag", "subfolder")
    for number in (1, 2):
        shutil.copyfile(cut, f"in/plant0/{number}.bmp")
    assert "'plant0' would be lost" in refusal("embed", "in", "--out", "b", "--keep", "matched")


@pytest.mark.parametrize("layout", ["{c}/{s}", "all/{c}/{s}", "{side}/{c}/{s}", "{c}/{side}/{s}"])
def test_files_of_one_specimen_keep_their_class_and_stay_together(layout):
    for i in range(8):
        folder = layout.format(c=f"kind{i % 2}", s=f"s{i % 4}", side=("train", "test")[i % 4 > 1])
        photo(f"in/{folder}/{i}.png", i)
    bags, y = embed("in", bag="file", return_y=True)
    assert y.tolist() == [f"kind{int(name) % 2}" for name in bags.ids]
    assert bags.groups.tolist() == [f"s{int(name) % 4}" for name in bags.ids]


def test_a_division_into_train_and_test_is_not_passed_over_in_silence():
    documents("in/train"), documents("in/test", 2), Path("in/README.txt").write_text("About.")
    assert "compare out --splits split" in succeed("embed", "in", "--out", "out").out
    assert "--splits split, and fit with --where split=train" in succeed("inspect", "out").err
    assert len(read_bags("out", where="split=train")[0]) == 8
    assert "test bags are used" not in " ".join(read_quietly("out", splits="split").notices)


def test_files_of_notes_beside_the_photos_stop_nothing():
    embed(photos(), "out")
    for path in [*Path(photos("new", 10, 2)).glob("*/*")]:
        path.with_suffix(".xml").touch()
    assert "`bagspace embed new" in refusal("inspect", "new")
    assert len(read_quietly("out", "new").bags) == 10


def test_a_named_label_is_the_label_in_any_table():
    write_rows("a.csv", [{"bag": f"p{i}", "grade": i % 3, "size": i} for i in range(8)])
    write_rows("b.csv", [{"bag": f"p{i}", "label": i % 2, "donor": i // 2} for i in range(8)])
    bags, y = embed(photos(), label_table=["a.csv", "b.csv"], label="Grade", return_y=True)
    numbers = [int(name[1:]) for name in bags.ids]
    assert y.tolist() == [i % 3 for i in numbers] and len(set(bags.groups)) == 4
    assert "no column 'age'" in refusal("embed", "photos", "--label", "age", "--out", "out")

    rows = [{"id": i, "text": "s" * i, "mood": i % 2, "class": i // 2 % 2} for i in range(1, 9)]
    embed(write_rows("train.csv", rows[:4]), "out", label="mood")
    assert read_quietly("out", write_rows("test.csv", rows[4:])).y.tolist() == [1, 0] * 4


@pytest.mark.parametrize("delimiter", ",;\t")
def test_ids_and_targets_come_back_unchanged(delimiter):
    ids, targets = ["-x", "=1", "007", "7", "'=1", "@a", "+1"], [-1.5, -0.25, 1e-7, 2, -3, 0, 1.234]
    cells = [str(value).replace(".", "," if delimiter == ";" else ".") for value in targets]
    rows = [
        {"id": name, "text": f"Text {'s' * i}", "y": cell, "zip": f"0{i}"}
        for i, (name, cell) in enumerate(zip(ids, cells, strict=True))
    ]
    embed(write_rows("texts.csv", rows, delimiter=delimiter), "out")
    data = read_dataset("out")
    assert (data.bags.ids.tolist(), data.y.tolist()) == (ids, targets)
    assert data.bag_columns["zip"].tolist() == [row["zip"] for row in rows]


@quick
@given(
    st.lists(st.text('ab ,;|"#\n\t', max_size=20).map("a{}b".format), min_size=1, max_size=5),
    st.sampled_from([["text"], ["text", "label"], ["id", "text", "label"]]),
)
def test_any_text_that_a_csv_writer_wrote_is_read_whole(cells, columns):
    rows = [{"id": f"t{i}", "text": cell, "label": "image"} for i, cell in enumerate(cells)]
    table = write_rows("texts.csv", [{name: row[name] for name in columns} for row in rows])
    source = tables.from_table(Path(table), None, None, ReadOptions())
    assert [item.content for (item,) in source.objects.values()] == cells


def test_a_table_may_hold_whole_documents_but_no_stray_quote():
    cells = ["One, two, three.\n\nFour, five.", "a" * 2**18]
    rows = [{"id": i, "text": cell, "label": i, "original": cell} for i, cell in enumerate(cells)]
    assert embed(write_rows("texts.csv", rows)).sizes.tolist() == [2, 1]
    assert "`bagspace embed texts.csv" in refusal("inspect", "texts.csv")
    Path("stray.csv").write_text('id,text,label\na,"So,1\nb,Well,0\nc,He said "no" twice,1\n')
    assert "never closed" in refusal("embed", "stray.csv", "--out", "out")


def test_no_other_folder_is_written_in():
    Path("mine").mkdir(), Path("mine/bags.csv").write_text("mine")
    assert "did not write it" in refusal("embed", photos(), "--out", "mine")
    assert "within each other" in refusal("embed", "photos", "--out", "photos/out")


def test_other_commands_name_the_next_step():
    write_rows("mols.csv", [{"name": i, "smiles": "C" * i, "pKi": i / 3} for i in range(1, 5)])
    write_rows("posts.csv", [{"post": f"Five words or more: {i}", "label": i} for i in range(2)])
    for given_ in (photos(), documents(), "mols.csv", "posts.csv"):
        assert f"`bagspace embed {given_} --out" in refusal("fit", given_, "--out", "m.skops")
    assert "`bagspace embed mols.csv" in refusal("distances", "mols.csv", "--out", "d.csv")
    Path("slides").mkdir(), Path("slides/a.svs").touch()
    assert "TRIDENT" in refusal("inspect", "slides")
    assert "TRIDENT" in refusal("embed", "slides", "--out", "out")


def test_a_model_takes_raw_objects_and_refuses_another_encoder(blank_figures):
    embed(photos(), "out"), embed(photos("new", 10, 4), "same"), embed("new", "other", encoder="b")
    succeed("fit", "out", "--method", "mind", "--out", "m.skops")
    assert model_info("m.skops").recipe.found["embedding"]["encoder"] == images.DEFAULT
    for data in ("new", "same", "new/yes/p11.png"):
        succeed("predict", "m.skops", data, "--out", f"{Path(data).stem}.csv")
    assert read_rows("new.csv") == read_rows("same.csv")
    assert [row["label"] for row in read_rows("new.csv")] == ["no", "no", "yes", "yes"]
    assert read_rows("p11.csv")[0]["label"] == "yes"
    assert "on 4 bags" in succeed("evaluate", "m.skops", "new", "--out", "scores").out
    write_rows("table.csv", [{"bag": "a", "r": 1.5, "g": 2.5, "b": 3.5}])
    for data in ("other", "other/features", "table.csv"):
        assert "was trained on features of" in refusal("predict", "m.skops", data, "--out", "p.csv")
    with pytest.raises(ValueError, match="has features of regions by b"):
        MInD().fit(*read_bags("out")).predict(embed("new", encoder="b"))

    succeed("explain", "m.skops", "same", "--only", "p11", "--training", "photos")
    assert [path.name for path in Path("explanation").glob("*/*")] == ["p11.png"]
    assert read_rows("explanation/prototypes.csv")[0]["prototype"].startswith("p")
    photo("new/yes/p11.png", 99)
    assert "moved or changed" in succeed("explain", "m.skops", "same", "--only", "p11").err
    assert not [*Path("explanation").glob("*/*")]


def test_paragraphs_are_shown_as_text_and_stay_out_of_the_model(blank_figures):
    embed(documents(), "out")
    succeed("fit", "out", "--method", "mind", "--out", "m.skops")
    with zipfile.ZipFile("m.skops") as archive:
        assert not any(b"private" in archive.read(name) for name in archive.namelist())
    assert SCRIPT in succeed("explain", "m.skops", "documents").out
    page = Path("explanation/paragraphs.html").read_text("utf-8")
    assert page.count("&lt;script&gt;") == 4 and "<script" not in page
    Path("explanation/paragraphs.html").write_text("mine")
    assert "did not write it" in refusal("explain", "m.skops", "out")


def test_a_newer_folder_is_refused():
    embed(photos(count=2), "out")
    Path("out/embedding.json").write_text(json.dumps({"version": 2}))
    assert "needs a newer bagspace" in refusal("inspect", "out")


def test_the_cause_for_leaving_a_text_out_spells_its_option_as_the_command_does():
    Path(documents(), "no/odd.txt").write_bytes("Text".encode("utf-16-be"))
    for command in (["embed", "documents", "--keep", "matched", "--out"], ["inspect"]):
        assert "give --encoding" in succeed(*command, "out").err
