"""FCS files as instruments write them, and the choice of their channels."""

import shutil

import numpy as np
import pytest
from cohort_files import write_fcs
from hypothesis import given, settings
from hypothesis import strategies as st

from bagspace.io.read import read_by_recipe, read_quietly
from bagspace.io.recipe import Recipe

pytest.importorskip("flowio")


def data_set(stored, n_events, detectors, *, extra_bytes=0, header_start=1024, **keywords):
    """The bytes of a data set as the FCS 3.0 standard lays them out, written without FlowIO."""
    last = 1023 + len(stored) + extra_bytes
    text = {"BYTEORD": "1,2,3,4", "DATATYPE": "F", "MODE": "L", "NEXTDATA": "0" * 8}
    text |= {"PAR": len(detectors), "TOT": n_events, "BEGINDATA": 1024, "ENDDATA": last}
    for n, name in enumerate(detectors, 1):
        text |= {f"P{n}N": name, f"P{n}B": keywords.get("B", 32), f"P{n}R": keywords.get("R", 1024)}
    body = "/" + "".join(f"${key}/{value}/" for key, value in (text | keywords).items())
    offsets = (58, 57 + len(body), header_start, last, 0, 0)
    return ("FCS3.0    " + "".join(f"{n:8}" for n in offsets) + body).ljust(1024).encode() + stored


def floats(rows, **more):
    return data_set(np.array(rows, "<f4").tobytes(), len(rows), ["FSC", "SSC"], **more)


def panel(path, channels):
    """One event, in which "B1-A:CD3" is a detector with its marker and channel i has value i."""
    detectors, _, markers = zip(*(channel.partition(":") for channel in channels.split(",")))  # noqa: B905
    write_fcs(path, [range(len(detectors))], list(detectors), list(markers))
    return path.parent


def features(data):
    return dict(zip(data.bags.feature_names, data.bags.instances.T.tolist(), strict=True))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(*[st.integers(0, 2**24 - 1)] * 2), min_size=1, max_size=4),
    st.sampled_from(["little", "big"]),
    st.sampled_from([(1000, 2**10), (2**18, 2**18), (2**24, 2**24)]),
    st.sampled_from([3, 4]),
    st.integers(0, 1),
)
def test_integers(tmp_path_factory, rows, order, ranges, size, extra_bytes):
    stored = b"".join(value.to_bytes(size, order) for row in rows for value in row)
    keywords = {"BYTEORD": "4,3,2,1" if order == "big" else "1,2,3,4", "DATATYPE": "I"}
    keywords |= {"B": 8 * size, "R": ranges[0], "extra_bytes": extra_bytes}
    folder = tmp_path_factory.mktemp("fcs")
    (folder / "a.fcs").write_bytes(data_set(stored, len(rows), ["FSC", "SSC"], **keywords))
    assert read_quietly(folder).bags[0].tolist() == (np.array(rows) % ranges[1]).tolist()


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    "quirk", [{"extra_bytes": 1}, {"header_start": 7}, {"ENDDATA": 1030}, {"NEXTDATA": 90000}]
)
def test_a_sound_file_with_a_wrong_offset(write, quirk):
    folder = write(floats([[1, 2], [3, 4]], **quirk), "f/a.fcs").parent
    assert read_quietly(folder).bags[0].tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("quirk", "cause"),
    [
        ({"MODE": "U"}, "as histograms, which are not read"),
        ({"DATATYPE": "A"}, "as text, which"),
        ({"DATATYPE": "I", "B": 10}, "integers of 10 bits"),
        ({"BYTEORD": "3,4,1,2"}, "in the order '3,4,1,2'"),
        ({"P2DATATYPE": "I"}, "of several types"),
        ({"TOT": 3}, "does not hold the 3 events"),
    ],
)
def test_what_would_be_misread_is_refused(write, refused, quirk, cause):
    refused(write(floats([[1, 2], [3, 4]], **quirk), "f/a.fcs").parent, f"^(?!.*damaged).*{cause}")


def test_blank_offsets_in_the_header(write):
    content = floats([[1, 2], [3, 4]])
    folder = write(content[:26] + b" " * 16 + content[42:], "f/a.fcs").parent
    assert read_quietly(folder).bags[0].tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("kind", "dtype", "expected", "earlier"),
    [("I", "<u4", 100, 100 / 5), ("F", "<f4", 2, 100 / 5)],
)
def test_gain_is_for_linear_channels_and_decades_for_integers(
    write, kind, dtype, expected, earlier
):
    keywords = {"DATATYPE": kind, "R": 4, "P1G": 2, "P2G": 5, "P2E": "4,1"}
    content = data_set(np.array([3, 2], dtype).tobytes(), 1, ["Lin", "Log"], **keywords)
    data = read_quietly(folder := write(content, "f/a.fcs").parent)
    assert features(data) == {"Lin": [1.5], "Log": [expected]}
    assert any("'Log' declare a logarithmic" in notice for notice in data.notices) == (kind == "F")
    assert features(read_by_recipe(folder, Recipe.of(data.bags))) == features(data)
    assert features(read_by_recipe(folder, Recipe())) == features(data)
    of_earlier_model = Recipe(features=["Lin", "Log"], n_features=2)
    assert features(read_by_recipe(folder, of_earlier_model)) == {"Lin": [1.5], "Log": [earlier]}


def test_several_data_sets(write, read, refused):
    first = floats([[1, 2]], NEXTDATA=f"{len(floats([[1, 2]])):08}")
    folder = write(first + floats([[3, 4], [5, 6]]), "f/a.LMD").parent
    data = read(folder)
    assert data.bags[0].tolist() == [[1, 2]] and "have 1, 2 events" in data.notices[0]
    second = read(folder, layer="2").bags
    assert second[0].tolist() == [[3, 4], [5, 6]]
    assert read_by_recipe(folder, Recipe.of(second)).bags[0].tolist() == [[3, 4], [5, 6]]
    refused(folder, "has 2 data sets", layer="3")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"FSC-A": 2, "CD3 B1-A": 3, "CD3 B1-H": 4, "CD8": 5, "FL": 6, "FL #2": 7, "Timer": 8}),
        ({"features": "CD*"}, {"CD3 B1-A": 3, "CD3 B1-H": 4, "CD8": 5}),
        ({"features": "cd3", "ignore": "*-H"}, {"CD3 B1-A": 3}),
        ({"features": "*-A"}, {"FSC-A": 2, "B1-A": 3, "R1-A": 5}),
        ({"features": "CD8,R1-A,Time"}, {"CD8": 5, "Time": 0}),
        ({"features": "CD8", "coords": "FL,FL #2"}, {"CD8": 5}),
    ],
)
def test_choosing_channels(read, tmp_path, options, expected):
    channels = "Time:HDR-T,HDR-CE,FSC-A,B1-A:CD3,B1-H:CD3,R1-A:CD8,FL,FL,Y1:Timer"
    data = read(panel(tmp_path / "a.fcs", channels), **options)
    assert list(features(data).items()) == [(name, [value]) for name, value in expected.items()]
    again = read_by_recipe(tmp_path, Recipe.of(data.bags))
    assert features(again) == features(data)


def test_a_pattern_prefers_markers_to_detectors(read, refused, tmp_path):
    data = read(panel(tmp_path / "a.fcs", "Cd106Di:barcode,Nd142Di:CD19"), features="CD*")
    assert features(data) == {"CD19": [1]} and "'Cd106Di (barcode)'" in data.notices[0]
    refused(tmp_path, "no column 'CD4'.*'CD19'", features="CD4")
    refused(tmp_path, "no column 'CD4'", ignore="CD4")


def test_files_that_spell_markers_differently(read, refused, tmp_path):
    panel(tmp_path / "a.fcs", "B1:HLA-DR,B2:CD4,V1,V1")
    panel(tmp_path / "b.fcs", "B2:CD4 FITC,R1:hladr")
    refused(
        tmp_path, "a.fcs has no channel 'CD4 FITC', which b.fcs has. Its detector 'B2' has 'CD4'"
    )
    data = read(tmp_path, features="HLA-DR,B2")
    assert features(data) == {"HLA-DR": [0, 1], "B2": [1, 0]}
    assert "'HLA-DR', 'hladr'" in data.notices[0] and "'CD4', 'CD4 FITC'" in data.notices[1]


def test_a_new_file_may_have_a_marker_on_fewer_channels(read, tmp_path):
    trained = read(panel(tmp_path / "old/a.fcs", "B1-H:CD3,B1-A:CD3"), ignore="*-H")
    new = panel(tmp_path / "new/a.fcs", "R1-A:CD8,V1-A,B1-A:CD3")
    assert features(read_by_recipe(new, Recipe.of(trained.bags))) == {"CD3 B1-A": [2]}


def test_an_earlier_model_gets_the_channels_that_it_was_trained_on(tmp_path):
    """It took HDR-T for a feature, and knew a marker on two channels only by their detectors."""
    folder = panel(tmp_path / "a.fcs", "HDR-T,B1-A:CD3,B1-H:CD3,R1-A:CD8")
    for options, expected in [
        ({}, {"HDR-T": [0], "B1-A": [1], "B1-H": [2], "CD8": [3]}),
        ({"features": "CD*"}, {"CD8": [3]}),
        ({"ignore": ["*-A"]}, {"HDR-T": [0], "B1-H": [2], "CD8": [3]}),
    ]:
        recipe = Recipe(options=options, features=[*expected], n_features=len(expected))
        assert features(read_by_recipe(folder, recipe)) == expected
    with pytest.raises(ValueError, match=r"trained on: 'CD8'"):
        read_by_recipe(folder, Recipe(features=["B1-H", "CD8"], n_features=2), ignore="CD8")
    with pytest.raises(ValueError, match="no channel 'CD3', which the model was trained on"):
        read_by_recipe(folder, Recipe(features=["CD3"], n_features=1))


def test_a_file_without_events(write, read, refused):
    write(floats([[1, 2]]), "f/a.fcs")
    folder = write(data_set(b"", 0, ["other"]), "f/b.fcs").parent
    refused(folder, "no rows: 'b'")
    assert features(read(folder, keep="matched")) == {"FSC": [1], "SSC": [2]}


@pytest.mark.parametrize(
    ("name", "shape", "expected"),
    [
        ("coulter.lmd", (18_110, 8), [10.05744, 67, 14_296_460]),
        ("cytek_xp5.fcs", (23_126, 7), [1018.152, 330, 21_337_540]),
        ("facs_diva.fcs", (83_411, 11), [678.16, 71992.72, 30_504_950_000]),
        ("macsquant_3_0.fcs", (10_000, 15), [38717.89, -455.9509, 2_625_779_000]),
        ("macsquant_3_1.fcs", (10_000, 15), [-579.1443, 0.8483754, 5_715_215]),
    ],
)
def test_real_files_agree_with_flowcal(read, formats, tmp_path, name, shape, expected):
    """The figures are two corners and the sum of `to_rfi(FCSData(file))` in FlowCal 1.3.1."""
    shutil.copy(formats / "fcs" / name, tmp_path)
    values = read(tmp_path, compensate=False).bags[0].astype(float)
    assert values.shape == shape
    np.testing.assert_allclose([values[0, -1], values[-1, 0], values.sum()], expected, rtol=1e-6)
