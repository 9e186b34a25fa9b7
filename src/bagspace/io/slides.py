"""Where a bag's tiles lie: on which slide, how large they are, and where on its thumbnail."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from bagspace.bags import Bags
from bagspace.io.errors import MissingFileError, ReadError, counted, listed, quoted
from bagspace.io.input_table import SLIDE, cell_text
from bagspace.io.slide_files import (
    IMAGE_SUFFIXES,
    TILING_SUFFIXES,
    FilesByName,
    Size,
    SlideSizes,
    Tiling,
    read_image,
    read_tiling,
)
from bagspace.utils.files import PathLike
from bagspace.utils.messages import option

Floats = NDArray[np.float64]
# A bag's id, its instances' coordinates and their annotations.
Placed = tuple[str, Floats, Mapping[str, NDArray[Any]]]

# By how many pixels a thumbnail's side may miss the slide's proportions, through rounding.
_ROUNDING = 2
_PATCHES = "Give the folder of .h5 files that CLAM or TRIDENT calls patches as " + option("patches")
_TILE_SIZE = option("tile_size")
# The notices about slides. Each follows a list of the slides that it concerns.
_NOTES = {
    "microns": "the coordinates are in microns, so no heat map can be placed. Give a table with "
    "the columns slide, width, height and mpp (microns per pixel at full resolution) as "
    + option("slide_sizes"),
    "unknown": "the coordinates are those of STAMP 1 and not pixels at full resolution, so no heat "
    "map can be placed. Extract the features with a later version of STAMP",
    "step": "no file states the size of the tiles, so the step between them is used as their size. "
    "That is too small if they overlap. " + _PATCHES + ", or a tile's side as " + _TILE_SIZE,
    "points": "the instances lie on no grid and no file states their size, so they are written as "
    "points. If they are tiles, give their side as " + _TILE_SIZE,
    "apart": "the tiles lie further apart than their side. Sides are in pixels at full resolution, "
    "so 256 pixels at 20× are 512 on a slide that was scanned at 40×. Check " + _TILE_SIZE,
    "other tile": "the tiles' size in the files is used, which differs from " + _TILE_SIZE,
    "other slide": "the size in the files is used, which differs from " + option("slide_sizes"),
    "other scale": "the slide's size sets the scale, which differs from " + option("downsample"),
    "sampled": "only some of the tiles were scored, so a gap in the heat map is not a low score",
    "no image": "no image was found, so only GeoJSON is written",
}


@dataclass(frozen=True, eq=False)
class Slide:
    """The instances of a `bag` that lie on one slide, and so share one frame of coordinates.

    Attributes
    ----------
    rows : ndarray
        Their rows in the bag.
    coords : ndarray of shape (n_rows, 2)
        The top left corner of each tile, or each point, in pixels of level 0.
    tile_size : (width, height) or None
        None where the instances are points.
    is_estimated : bool
        No file states the tiles' size, so it is taken from the step between them.
    size : (width, height) or None
        The size of the whole slide. It is always known if the slide has an `image`.
    """

    bag: str
    name: str
    rows: NDArray[np.intp]
    coords: Floats
    tile_size: Size | None = None
    is_estimated: bool = False
    size: Size | None = None
    image: Path | None = None

    @property
    def boxes(self) -> Floats:
        """The left, top, right and bottom of each tile, or of a square around each point."""
        if self.tile_size is None:
            return squares_around(self.coords)
        return np.hstack([self.coords, self.coords + self.tile_size])


def placed(bags: Bags) -> Iterator[Placed]:
    """Yield each bag's id, coordinates and annotations, or nothing if there are no coordinates."""
    notes = {name: bags.split(values) for name, values in (bags.annotations or {}).items()}
    for index, coords in enumerate(() if bags.coords is None else bags.split(bags.coords)):
        yield bags.ids[index], coords, {name: parts[index] for name, parts in notes.items()}


def rows_by_slide(
    bag: str, size: int, annotations: Mapping[str, NDArray[Any]]
) -> dict[str, NDArray[np.intp]]:
    """The rows of each of a bag's slides. Unless its instances name theirs, it is one slide."""
    if SLIDE not in annotations:
        return {bag: np.arange(size)}
    codes, names = pd.factorize(annotations[SLIDE], use_na_sentinel=False)
    return {cell_text(name): np.flatnonzero(codes == code) for code, name in enumerate(names)}


def squares_around(coords: Floats) -> Floats:
    """The left, top, right and bottom of squares that are as wide as the points' usual distance."""
    distances = _to_nearest(coords).max(axis=1)
    half = np.median(distances) / 2 if len(distances) else 0.5
    return np.hstack([coords - half, coords + half])


def _to_nearest(coords: Floats) -> Floats:
    """How far it is along x and along y from each place to the nearest other."""
    places = np.unique(coords, axis=0)
    if len(places) < 2:
        return np.empty((0, 2))
    return np.abs(places[KDTree(places).query(places, k=2, p=np.inf)[1][:, 1]] - places)


def grid_step(coords: Floats) -> float | None:
    """The step of the square grid on which nearly all places lie, or None. It may have gaps."""
    if not len(moves := _to_nearest(coords)):
        return None
    distances = moves.max(axis=1)
    step = float(np.quantile(distances, 0.05, method="lower"))
    is_on_grid = (abs(moves / step - (moves / step).round()) < 0.02).all(axis=1)
    # Any whole numbers are multiples of 1, so that step counts only if it is the usual one.
    is_trivial = step == 1 and np.median(distances) > 1
    return None if is_trivial or is_on_grid.mean() < 0.9 else step


def find_slides(
    bags: Iterable[Placed],
    warn: Callable[[str], None],
    *,
    images: PathLike | None = None,
    patches: PathLike | None = None,
    tile_size: float | None = None,
    slide_sizes: PathLike | Mapping[str, Any] | None = None,
    downsample: float | None = None,
    centres: bool = False,
) -> list[Slide]:
    """Find and check all that heat maps need. `bagspace.models.write_heat_maps` has the options."""
    for name, number in (("tile_size", tile_size), ("downsample", downsample)):
        if number is not None and not 0 < number < np.inf:
            raise ValueError(option(name) + f" must be above 0, not {number}")
    if downsample is not None and images is None:
        raise ValueError(
            option("downsample")
            + " is the scale of the thumbnails. Give their folder as "
            + option("images")
        )
    thumbnails = _files_in(images, IMAGE_SUFFIXES, "images")
    tilings = _files_in(patches, TILING_SUFFIXES, "patches")
    sizes = SlideSizes({} if slide_sizes is None else slide_sizes)
    slides, noted = [], {note: list[str]() for note in _NOTES}
    for bag, coords, annotations in bags:
        for name, rows in rows_by_slide(bag, len(coords), annotations).items():
            slide, notes = Slide(bag, name, rows, coords[rows]), list[str]()
            tiling = read_tiling(tilings.of(name) if tilings else [], name, slide.coords)
            size, mpp = sizes.of(name)
            if tiling.unit == "microns" and mpp:
                slide, tiling = _in_pixels(slide, tiling, mpp)
            elif tiling.unit != "pixels":
                if thumbnails and thumbnails.of(name):
                    raise ReadError(f"For the slide {quoted(name)}, " + _NOTES[tiling.unit])
                noted[tiling.unit].append(name)
                continue
            slide = _with_sizes(slide, tiling, tile_size, size, notes)
            if centres and slide.tile_size:
                slide = replace(slide, coords=slide.coords - np.divide(slide.tile_size, 2))
            if thumbnails:
                slide = _with_image(slide, thumbnails.of(name), downsample, notes)
            slides.append(slide)
            for note in notes:
                noted[note].append(name)
    if thumbnails:
        _check_matches(slides, thumbnails.files, images)
    for note, names in noted.items():
        if names:
            warn(f"For {counted(len(names), 'slide')} ({listed(names, 3)}), " + _NOTES[note])
    return slides


def _files_in(folder: PathLike | None, suffixes: tuple[str, ...], name: str) -> FilesByName | None:
    if folder is None:
        return None
    if not (path := Path(folder).expanduser()).is_dir():
        raise MissingFileError(option(name) + f" takes a folder, but there is no folder {folder}")
    return FilesByName(path, suffixes)


def _in_pixels(slide: Slide, tiling: Tiling, mpp: float) -> tuple[Slide, Tiling]:
    """Convert from microns, for a slide that has `mpp` microns per pixel."""
    width, height = np.divide(tiling.tile_size or (), mpp).tolist()
    return replace(slide, coords=slide.coords / mpp), tiling._replace(tile_size=(width, height))


def _with_sizes(
    slide: Slide, tiling: Tiling, side: float | None, size: Size | None, notes: list[str]
) -> Slide:
    """Set the sizes of a slide and its tiles: from its files, else as given, else from the grid."""
    if tiling.slide_size and size and not np.allclose(tiling.slide_size, size, rtol=0.001):
        notes.append("other slide")
    if (tiling.n_tiles or 0) > len(slide.rows):
        notes.append("sampled")
    slide = replace(slide, size=tiling.slide_size or size)
    if tiling.tile_size:
        if side and not np.allclose(tiling.tile_size, side, rtol=0.01):
            notes.append("other tile")
        return replace(slide, tile_size=tiling.tile_size)
    step = grid_step(slide.coords)
    if side:
        if step and step > 1.5 * side:
            notes.append("apart")
        return replace(slide, tile_size=(side, side))
    notes.append("step" if step else "points")
    return replace(slide, tile_size=(step, step), is_estimated=True) if step else slide


def _with_image(slide: Slide, files: list[Path], factor: float | None, notes: list[str]) -> Slide:
    """Attach the slide's thumbnail. Refuse it if its scale is unknown or does not fit the slide."""
    name = quoted(slide.name)
    if not files:
        notes.append("no image")
        return slide
    if len(files) > 1:
        raise ReadError(
            f"The slide {name} has several images: {listed(files, 4)}. Keep one, or give the "
            "folder that has only the thumbnails as " + option("images")
        )
    (file,) = files
    pixels = np.array(read_image(file).size, np.float64)
    if slide.size is None and factor is None:
        ways = (
            _PATCHES + "; or a table with the columns slide, width and height, in pixels at full "
            "resolution, as " + option("slide_sizes")
        )
        ways += "; or how many times smaller the images are than the slides as "
        raise ReadError(
            f"The scores cannot be placed on {file}, because no file states the size of the slide "
            f"{name}. " + ways + option("downsample")
        )
    size = np.array(slide.size) if slide.size else pixels * (factor or 1)
    scale = size.max() / pixels[size.argmax()]
    if abs(size / scale - pixels).max() > max(_ROUNDING, 0.002 * pixels.min()):
        raise ReadError(
            f"{file} has {_by(pixels)} pixels, which are not the proportions of the slide {name}, "
            f"{_by(size)}. It must show the whole slide, and not be cropped, padded or turned"
        )
    if factor and not np.isclose(scale, factor, rtol=0.01):
        notes.append("other scale")
    if slide.coords.min() < -max(slide.tile_size or [0]) or (slide.coords > size + scale).any():
        raise ReadError(
            f"The coordinates of {name} run from {_by(slide.coords.min(axis=0), ',')} to "
            f"{_by(slide.coords.max(axis=0), ',')}, but {file} covers {_by(size)} from 0, 0. The "
            "coordinates and the slide's size must both be in pixels at full resolution (level 0)"
        )
    if slide.tile_size == (1, 1) and scale > 2:
        raise ReadError(
            f"The coordinates of {name} seem to count rows and columns of tiles. To place them on "
            f"{file}, multiply them by the step between tiles, in pixels at full resolution"
        )
    return replace(slide, size=(float(size[0]), float(size[1])), image=file)


def _by(pair: Floats, sign: str = " ×") -> str:
    return f"{pair[0]:.0f}{sign} {pair[1]:.0f}"


def _check_matches(slides: list[Slide], files: list[Path], folder: PathLike | None) -> None:
    first: dict[Path, Slide] = {}
    for slide in slides:
        if slide.image and (other := first.setdefault(slide.image, slide)) is not slide:
            raise ReadError(
                f"{slide.image} could show the slide {quoted(other.name)} of {quoted(other.bag)} "
                f"or {quoted(slide.name)} of {quoted(slide.bag)}. Give each slide its own name"
            )
    if not first:
        found = listed([file.name for file in files], 3) or "no PNG, JPEG or TIFF file"
        example = (slides[0].name if slides else "slide_1") + ".jpg"
        raise ReadError(
            f"{folder} has no image that is named after a slide, such as {quoted(example)}. It has "
            f"{found}. Whole-slide files are not read, so export a thumbnail of each"
        )
