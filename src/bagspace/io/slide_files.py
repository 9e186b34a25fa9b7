"""The files that go with a slide: its thumbnail, and what the tool that tiled it noted."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bagspace.io.columns.names import snake_case
from bagspace.io.delimited import read_cells
from bagspace.io.errors import ReadError, listed, quoted, reading
from bagspace.utils.files import PathLike
from bagspace.utils.messages import option

if TYPE_CHECKING:
    from PIL.Image import Image

Size = tuple[float, float]  # A width and a height.

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp")
TILING_SUFFIXES = (".h5", ".hdf5")
# What tools add to a slide's name, as in a.svs.png, a_thumbnail.jpg and a_patches.h5.
_ENDINGS = re.compile(
    r"(?<=.)([._-](thumb|thumbnail|patches)|\.(svs|ndpi|mrxs|scn|czi|bif|ome|tiff?|png|jpe?g))+$",
    re.IGNORECASE,
)


class FilesByName:
    """The files of some kinds in a folder and its subfolders, by the name of their slide."""

    def __init__(self, folder: Path, suffixes: Collection[str]) -> None:
        self.files = [
            file
            for file in sorted([*folder.glob("*"), *folder.glob("*/*")])
            if file.suffix.lower() in suffixes
            and not any(part.startswith((".", "__")) for part in file.relative_to(folder).parts)
        ]
        self._by_name: dict[str, list[Path]] = {}
        for file in self.files:
            for name in (file.stem, f"{file.parent.name}/{file.stem}"):
                self._by_name.setdefault(_bare(name), []).append(file)

    def of(self, slide: str) -> list[Path]:
        return self._by_name.get(_bare(slide), [])


def _bare(name: str) -> str:
    return _ENDINGS.sub("", unicodedata.normalize("NFKC", name))


class Tiling(NamedTuple):
    """What a file says about a slide and its tiles. A field is None if the file does not say it.

    The sizes and the coordinates have the same `unit`. Pixels are those of level 0, which is the
    slide at full resolution.
    """

    tile_size: Size | None = None
    slide_size: Size | None = None
    n_tiles: int | None = None
    unit: Literal["pixels", "microns", "unknown"] = "pixels"


def read_tiling(files: list[Path], slide: str, coords: NDArray[np.float64]) -> Tiling:
    """Read the first of a slide's .h5 files that has its tiles, with their size, at `coords`."""
    import h5py

    others = []
    for file in files:
        with reading(file, "a file of tiles"), h5py.File(file, "r") as content:
            stored = content.get("coords")
            if stored is None:
                continue
            microns = _tile_in_microns(content.attrs)
            if not any(sizes := (microns, None) if microns else _sizes(stored.attrs)):
                # STAMP 1 counts the pixels of a smaller image, on which a tile's side is 224.
                if "extractor" in content.attrs and not np.any(np.asarray(stored) % 224):
                    return Tiling(unit="unknown")
                continue
            places = np.asarray(stored, np.float64).reshape(-1, 2)
        if np.isin(coords @ [1, 1j], places @ [1, 1j]).all():
            return Tiling(*sizes, len(places), "microns" if microns else "pixels")
        others.append(file)
    if others:
        raise ReadError(
            f"{others[0]} has other tiles than the slide {quoted(slide)}, so its sizes do not "
            "apply. Give the folder from which these features were made as " + option("patches")
        )
    return Tiling()


def _tile_in_microns(attributes: Mapping[str, Any]) -> Size | None:
    """Read a tile's size from a file of STAMP's, which gives it in microns under two names."""
    side = attributes.get("tile_size") if attributes.get("unit") == "um" else None
    side = attributes.get("tile_size_um", side)
    return _as_size([side, side], "A tile's size") if side else None


def _sizes(attributes: Mapping[str, Any]) -> tuple[Size | None, Size | None]:
    """The size of a tile and of the slide, from the attributes of the array `coords`.

    TRIDENT states both for level 0, though early versions leave out the slide's. CLAM states them
    for `patch_level`, whose pixels are `downsample` times as large.
    """
    tile = slide = None
    is_level_0 = attributes.get("patch_level") == 0
    if (factor := attributes.get("downsample", 1 if is_level_0 else None)) is not None:
        if "patch_size" in attributes:
            tile = np.multiply(attributes["patch_size"], factor)
        if "level_dim" in attributes:
            slide = np.multiply(attributes["level_dim"], factor)
    if "level0_width" in attributes:
        slide = attributes["level0_width"], attributes["level0_height"]
    tile = attributes.get("patch_size_level0", tile)
    return _whole_pixels(tile), _whole_pixels(slide)


def _whole_pixels(size: Any) -> Size | None:
    if size is None:
        return None
    return _as_size(np.broadcast_to(np.asarray(size, np.float64), 2).round(), "A size")


def _as_size(size: Any, what: str) -> Size:
    pair = np.asarray(size, np.float64)
    if pair.shape != (2,) or not (np.isfinite(pair) & (pair > 0)).all():
        raise ValueError(f"{what} must be a width and a height above 0, not {pair.tolist()}")
    return float(pair[0]), float(pair[1])


class SlideSizes:
    """Slides' widths and heights and perhaps their microns per pixel, from a mapping or a table."""

    def __init__(self, given: PathLike | Mapping[str, Any]) -> None:
        self._known: dict[str, tuple[Size, float | None]] = {}
        for slide, row in given.items() if isinstance(given, Mapping) else _size_rows(given):
            size = _as_size(row[:2], f"The size of the slide {quoted(slide)}")
            mpp = float(row[2]) if len(row) > 2 else None
            if mpp is not None and not 0 < mpp < np.inf:
                raise ValueError(
                    f"The microns per pixel (mpp) of the slide {quoted(slide)} must be above 0, "
                    f"not {mpp}"
                )
            if self._known.setdefault(_bare(str(slide)), (size, mpp)) != (size, mpp):
                raise ValueError(
                    option("slide_sizes") + f" gives {quoted(slide)} two sizes. Keep one"
                )

    def of(self, slide: str) -> tuple[Size | None, float | None]:
        """A slide's size and its microns per pixel, or None for what is not known."""
        return self._known.get(_bare(slide), (None, None))


def _size_rows(path: PathLike) -> list[tuple[str, Any]]:
    with reading(Path(path), "a table"):
        table = read_cells(path)
    names = [snake_case(name) for name in table.header]
    if not {"width", "height"} <= set(names[1:]):
        raise ReadError(
            f"{path} needs the slides' names in its first column, and the columns 'width' and "
            f"'height'. It has {listed(table.header)}"
        )
    columns = [names.index(name) for name in ("width", "height", "mpp") if name in names]
    return list(zip(table.text(0), table.numbers(columns), strict=True))


def read_image(path: Path) -> "Image":
    """An image in RGB, as a viewer shows it: upright, and on white where it is transparent."""
    from PIL import Image, ImageOps

    with reading(path, "an image"):
        try:
            with Image.open(path) as stored:
                image = ImageOps.exif_transpose(stored) or stored
                image.load()
        except Image.DecompressionBombError:
            raise ReadError(
                f"{path} is too large to draw on. Export a thumbnail of the whole slide, about "
                "2,000 pixels wide"
            ) from None
        if image.mode.startswith(("I", "F")):  # Pillow would cut these off at 255.
            grey = np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(0)
            image = Image.fromarray((255 * grey / (grey.max() or 1)).astype(np.uint8))
        if image.mode in ("RGB", "L", "CMYK") and "transparency" not in image.info:
            return image if image.mode == "RGB" else image.convert("RGB")
        white = Image.new("RGBA", image.size, "white")
        return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
