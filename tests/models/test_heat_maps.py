import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from cohort_files import write_h5ad
from command_line import read_rows, refusal, succeed, write_rows
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from bagspace import MInD, read_bags
from bagspace.io import ReadWarning
from bagspace.io.slides import grid_step
from bagspace.models import Explanation, explain_bags, load_model, read_new_bags, save_model
from bagspace.models.heat_maps import write_heat_maps

# A slide of 12 by 8 tiles, whose thumbnail is 64 times smaller. The tiles leave a margin.
SIDE, SIZE = 1024, (12288, 8192)
COORDS = SIDE * (np.argwhere(np.ones((9, 5))) + np.array([2, 1]))
IS_HOT = (COORDS[:, 0] >= 9 * SIDE) & (COORDS[:, 1] == 2 * SIDE)
TRIDENT = {"patch_size": 256, "patch_size_level0": SIDE}
TRIDENT |= {"level0_width": SIZE[0], "level0_height": SIZE[1]}
CLAM = {"patch_size": 256, "patch_level": 1, "downsample": (4.0, 4.0), "level_dim": (3072, 2048)}
BY_HAND = {"tile_size": SIDE, "downsample": 64}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("images", "patches", "slides"):
        Path(name).mkdir()


def explained(bag="s1", coords=COORDS):
    ids, nothing = np.arange(1, len(coords) + 1).astype(str), np.empty(0)
    values = 1.0 * IS_HOT[: len(coords)]
    return Explanation(bag, 1, 2.0, 1, "contribution", ids, values, 1.0 * coords, *[nothing] * 3)


def thumbnail(name="s1.png", size=(192, 128)):
    """White, and green under the hot tiles."""
    image = Image.new("RGB", size, "white")
    image.paste((0, 255, 0), (144, 32, 176, 48))
    image.save(Path("images", name))


def tiles(path, attributes, coords=COORDS, **arrays):
    with h5py.File(path, "w") as file:
        file.update(coords=coords, **arrays)
        file["coords"].attrs.update(attributes)


def shapes(path):
    return json.loads(Path(path).read_text())["features"]


@pytest.mark.parametrize(
    ("file", "attributes", "options"),
    [
        ("s1_patches.h5", TRIDENT, {}),
        ("s1.h5", CLAM, {}),
        ("s1.h5", {}, BY_HAND),
        ("s1.h5", {"patch_size_level0": SIDE}, {"slide_sizes": "sizes.csv"}),
    ],
)
def test_the_hot_tiles_cover_the_planted_region(file, attributes, options, monkeypatch):
    figures = []
    monkeypatch.setattr("bagspace.models.heat_maps.save", lambda figure, _: figures.append(figure))
    thumbnail()
    tiles(f"patches/{file}", attributes)
    write_rows("sizes.csv", [{"slide": "s1.svs", "height": SIZE[1], "width": SIZE[0]}])
    write_heat_maps([explained()], "out", images="images", patches="patches", **options)
    figures[0].canvas.draw()
    red, green, blue = np.asarray(figures[0].canvas.buffer_rgba(), int)[::-1].T[:3]

    def outline(is_shown, axes):
        (left, bottom), (right, top) = axes.bbox.get_points().astype(int)
        found = np.argwhere(is_shown[left:right, bottom:top]) / (right - left, top - bottom)
        return [*found.min(axis=0), *found.max(axis=0)]

    plain, scored = figures[0].axes[:2]
    planted = outline(green - red > 128, plain)
    assert planted == pytest.approx([9 / 12, 5 / 8, 11 / 12, 6 / 8], abs=0.005)
    assert outline(red - blue > 60, scored) == pytest.approx(planted, abs=0.005)


def test_qupath_gets_a_closed_tile_for_each_instance(monkeypatch):
    monkeypatch.setattr("bagspace.models.heat_maps._AT_A_TIME", 7)
    tiles("patches/s1.h5", CLAM)
    found = shapes(*write_heat_maps([explained()], "out", patches="patches"))
    assert [shape["geometry"]["coordinates"][0][0] for shape in found] == COORDS.tolist()
    ring = [[9216, 2048], [10240, 2048], [10240, 3072], [9216, 3072], [9216, 2048]]
    assert found[36] == {
        "type": "Feature",
        "geometry": {"type": "Polygon", "coordinates": [ring]},
        "properties": {
            "objectType": "tile",
            "name": "37",
            "color": [213, 94, 0],
            "measurements": {"contribution": 1.0},
        },
    }


@pytest.mark.parametrize("side", ["tile_size", "tile_size_um"])
def test_stamps_microns_become_pixels(side):
    tiles("patches/s1.h5", {}, COORDS / 4)
    with h5py.File("patches/s1.h5", "r+") as file:
        file.attrs.update({"unit": "um", side: SIDE / 4})
    given = [explained(coords=COORDS / 4)], "out"
    with pytest.warns(ReadWarning, match="in microns, so no heat map"):
        assert write_heat_maps(*given, patches="patches") == []
    thumbnail()
    with pytest.raises(ValueError, match="in microns, so no heat map"):
        write_heat_maps(*given, patches="patches", images="images", slide_sizes={"s1": SIZE})
    sizes = write_rows("sizes.csv", [{"slide": "s1", "mpp": 0.25, "width": 12288, "height": 8192}])
    found = shapes(*write_heat_maps(*given, patches="patches", slide_sizes=sizes))
    corners = np.array([shape["geometry"]["coordinates"][0] for shape in found])
    assert (corners[:, 0] == COORDS).all() and (corners[:, 2] == COORDS + SIDE).all()


def test_the_first_stamps_coordinates_are_not_taken_for_pixels():
    tiles("patches/s1.h5", {}, coords := COORDS / SIDE * 224)
    with h5py.File("patches/s1.h5", "r+") as file:
        file.attrs["extractor"] = "ctranspath"
    with pytest.warns(ReadWarning, match="STAMP 1"):
        assert write_heat_maps([explained(coords=coords)], "out", patches="patches") == []


def test_visiums_hexagonal_spots_are_no_tiles():
    rows, columns = np.argwhere(np.ones((6, 6))).T
    assert grid_step(np.c_[200 * columns + 100 * (rows % 2), 173.0 * rows]) is None


def test_cells_become_points():
    coords = np.random.default_rng(0).random((40, 2)) * 100
    with pytest.warns(ReadWarning, match="written as points"):
        found = shapes(*write_heat_maps([explained(coords=coords)], "out"))
    assert [shape["geometry"]["coordinates"] for shape in found] == coords.tolist()


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.integers(1, 4096), st.integers(0, 10**5), st.integers(0, 99))
def test_the_step_of_a_grid_with_gaps_is_found(step, start, seed):
    places = np.argwhere(np.random.default_rng(seed).random((12, 12)) < 0.5)
    assert grid_step(start + step * 1.0 * places) == step


@pytest.mark.parametrize(
    ("attributes", "options", "warning", "side"),
    [
        ({}, {}, "the step between them", SIDE),
        ({"patch_size": 256, "patch_level": 1}, {}, "the step between them", SIDE),
        ({}, {"tile_size": 256}, "further apart", 256),
        (TRIDENT, {"tile_size": 256}, "size in the files is used", SIDE),
    ],
)
def test_a_doubtful_tile_size_is_told(attributes, options, warning, side):
    tiles("patches/s1.h5", attributes)
    with pytest.warns(ReadWarning, match=warning):
        found = shapes(*write_heat_maps([explained()], "out", patches="patches", **options))
    assert np.ptp(found[0]["geometry"]["coordinates"][0], axis=0).tolist() == [side, side]


@pytest.mark.parametrize(
    ("prepare", "options", "message"),
    [
        (thumbnail, {"downsample": None}, "no file states the size.*slide_sizes=.*downsample="),
        (thumbnail, {"downsample": 16}, "covers 3072 × 2048"),
        (thumbnail, {"slide_sizes": {"s1": SIZE[::-1]}}, "not the proportions"),
        (thumbnail, {"slide_sizes": {"s1": (0, 5)}}, "above 0"),
        (thumbnail, {"images": "nowhere"}, "takes a folder"),
        (thumbnail, {"out": "images"}, "would replace that image"),
        (lambda: thumbnail("s10.png"), {}, "no image that is named after a slide"),
        (lambda: [thumbnail(), thumbnail("s1_thumb.jpg")], {}, "several images"),
        (lambda: Path("images/s1.png").write_text("no"), {}, "s1.png is truncated, damaged"),
        (lambda: tiles("patches/s1.h5", CLAM, COORDS + 1), {}, "has other tiles"),
    ],
)
def test_what_cannot_be_aligned_is_refused(prepare, options, message):
    prepare()
    usual = {"out": "out", "images": "images", "patches": "patches"} | BY_HAND
    with pytest.raises(ValueError, match=message):
        write_heat_maps([explained()], **usual | options)
    assert not list(Path().rglob("*.geojson"))


def test_ids_make_safe_and_distinct_names():
    found = [explained(name) for name in ("../up", "a", "A", "b.1")]
    files = write_heat_maps(found, "out", tile_size=SIDE)
    assert len({file.name.casefold() for file in files}) == 4
    assert set(files) == set(Path("out").iterdir()) and files[3].name == "b.1.geojson"


@pytest.mark.parametrize("merging", [[], ["--merge-by=patient"]])
def test_each_of_a_patients_slides_gets_its_files(merging, monkeypatch):
    for module in ("plot", "heat_maps"):
        monkeypatch.setattr(f"bagspace.models.{module}.save", lambda *_: None)
    rng, rows = np.random.default_rng(0), []
    for number in range(12):
        features = rng.normal(size=(len(COORDS), 3)) + 9 * (number % 4 == 3) * IS_HOT[:, None]
        tiles(f"slides/s{number}.h5", TRIDENT, features=features)
        rows.append({"slide": f"s{number}", "patient": f"x{number // 2}", "label": number // 2 % 2})
    table = ["--label-table", write_rows("clinic.csv", rows)]
    succeed("fit", "slides", *table, *merging, "--method=mind", "--out=m")
    command = ("explain", "m", "slides", *table, "--out=why")
    thumbnail("s3.jpg")
    told = succeed(*command, "--only=x1", "--images=images")
    assert "('s2'), no image" in told.err and "2 slides, and 1 heat map" in told.out
    assert "feature 1" not in told.out
    hot, cold = (shapes(f"why/heat_maps/{name}.geojson") for name in ("s3", "s2"))
    values = [shape["properties"]["measurements"]["contribution"] for shape in cold + hot]
    assert values == [float(row["contribution"]) for row in read_rows("why/instances.csv")]
    assert IS_HOT[np.argmax(values) - len(cold)]

    Path("why/heat_maps/s0.geojson").write_text("mine")
    succeed(*command, "--only=s5")
    left = {path.stem for path in Path("why/heat_maps").iterdir()}
    assert left == ({"s0", "s4", "s5"} if merging else {"s0", "s5"})
    assert "not a heat map that bagspace wrote" in refusal(*command)
    assert "has none" in refusal(*command, "--images=images", "--coords=none")


@pytest.mark.filterwarnings("ignore:.*X is used for the features")
def test_anndatas_coordinates_are_centres(monkeypatch):
    monkeypatch.setattr("bagspace.models.plot.save", lambda *_: None)
    rng = np.random.default_rng(0)
    for n in range(6):
        obs, places = {"disease": [n % 2] * len(COORDS)}, {"spatial": COORDS + SIDE / 2}
        write_h5ad(f"slides/s{n}.h5ad", rng.normal(size=(len(COORDS), 2)), obs, obsm=places)
    succeed("fit", "slides", "--method=mind", "--out=m")
    for flag, shift in ([], 0), (["--corners"], SIDE / 2):
        succeed("explain", "m", "slides", "--only=s1", "--out=why", *flag)
        found = shapes("why/heat_maps/s1.geojson")
        assert [s["geometry"]["coordinates"][0][0] for s in found] == (COORDS + shift).tolist()
    why = explain_bags(load_model("m"), read_new_bags("m", "slides")[[1]])
    found = shapes(*write_heat_maps(why, "maps", tile_size=SIDE))
    assert [s["geometry"]["coordinates"][0][0] for s in found] == COORDS.tolist()


def test_python_finds_stamps_microns_in_the_files_that_the_bags_came_from():
    rng = np.random.default_rng(0)
    for n in range(4):
        tiles(f"slides/s{n}.h5", {}, COORDS / 4, feats=rng.normal(size=(len(COORDS), 2)))
        with h5py.File(f"slides/s{n}.h5", "r+") as file:
            file.attrs["tile_size_um"] = SIDE / 4
    bags = read_bags("slides")[0]
    save_model(model := MInD().fit(bags, [0, 1, 0, 1]), "m")
    assert load_model("m").prototypes_.path is None
    sizes = {"s1": (*SIZE, 0.25)}
    found = shapes(*write_heat_maps(explain_bags(model, bags[[1]]), "maps", slide_sizes=sizes))
    assert [s["geometry"]["coordinates"][0][0] for s in found] == COORDS.tolist()
