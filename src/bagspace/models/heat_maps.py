"""Each slide's scores as GeoJSON for QuPath, and as a picture over its thumbnail."""

import hashlib
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from bagspace.io.errors import ReadWarning, counted, quoted
from bagspace.io.formats import h5ad
from bagspace.io.slides import Placed, Slide, find_slides
from bagspace.models.explain import Explanation
from bagspace.models.predict import Progress
from bagspace.models.regions import CORNERS, Colours, regions_over_image
from bagspace.utils.files import PathLike, atomic_path
from bagspace.utils.style import save, style

# By this start, a file of ours is told from one that a user drew or edited in QuPath.
_START = b'{"type":"FeatureCollection","generator":"bagspace","features":['
_AT_A_TIME = 2000


def write_heat_maps(
    explanations: Sequence[Explanation],
    out: PathLike,
    *,
    images: PathLike | None = None,
    patches: PathLike | None = None,
    tile_size: float | None = None,
    slide_sizes: PathLike | Mapping[str, Any] | None = None,
    downsample: float | None = None,
    centres: bool | None = None,
) -> list[Path]:
    """Write each slide's scores as GeoJSON for QuPath, and draw them over its thumbnail.

    A thumbnail is a small image of the whole slide. Coordinates and sizes count pixels of level 0,
    which is the slide's full resolution. A bag that was merged from several slides gets files for
    each of them.

    Parameters
    ----------
    explanations : list of Explanation
        What `explain_bags` returned for bags with `coords`.
    out : path
        The folder to write `<slide>.geojson` and `<slide>.png` in.
    images : path, optional
        A folder with each slide's thumbnail, named after the slide. Without it, nothing is drawn.
    patches : path, optional
        A folder of .h5 files that state the size of each slide and its tiles. By default it is the
        folder that the bags were read from, which is right for TRIDENT and STAMP. For CLAM, give
        its folder `patches`.
    tile_size : float, optional
        A tile's side, if no file states it. By default it is the step between tiles.
    slide_sizes : dict or path, optional
        Each slide's width and height, if no file states them. A table has the slides' names
        first, and the columns `width` and `height`. Coordinates in microns also need the column
        `mpp`, or a third number: the microns per pixel of level 0.
    downsample : float, optional
        In place of `slide_sizes`, how many times smaller the images are than level 0.
    centres : bool, optional
        Whether the coordinates are the centres of tiles, and not their top left corners. By default
        they are centres if the bags were read from AnnData.

    Returns
    -------
    list of Path
        The files that were written.

    Raises
    ------
    ValueError
        Before anything is written, if an image is damaged or ambiguous, if its scale is unknown,
        or if it does not fit its slide.

    Warns
    -----
    ReadWarning
        If a slide has no image, or the size of its tiles is not stated.
    """
    if not explanations:
        raise ValueError("There are no explanations")
    if unplaced := [why.bag for why in explanations if why.coords is None]:
        raise ValueError(f"A heat map needs `coords`, and the bag {quoted(unplaced[0])} has none")
    name, times = Counter(why.bag for why in explanations).most_common(1)[0]
    if times > 1:
        raise ValueError(
            f"The bag {quoted(name)} has {times} explanations. Write each to its own folder"
        )
    by_path = defaultdict[str | None, list[Placed]](list)
    for why in explanations:
        by_path[why.path].append((why.bag, np.asarray(why.coords), why.annotations))
    warn = partial(warnings.warn, category=ReadWarning, stacklevel=4)
    sizes = {"tile_size": tile_size, "slide_sizes": slide_sizes, "downsample": downsample}
    slides = []
    for path, bags in by_path.items():
        slides += place_tiles(
            bags, path, warn, images=images, patches=patches, centres=centres, **sizes
        )
    check_targets(slides, folder := Path(out).expanduser())
    return write_slides(explanations, slides, folder)


def place_tiles(
    bags: Iterable[Placed],
    path: PathLike | None,
    warn: Callable[[str], None],
    *,
    patches: PathLike | None,
    centres: bool | None,
    **options: Any,
) -> list[Slide]:
    """Find the slides of bags that were read from `path`, with the options of `write_heat_maps`.

    The files at `path` settle `patches` and `centres` where those are not given.
    """
    if path is not None:
        source = Path(path)
        if patches is None and source.is_dir():
            patches = source
        if centres is None:
            files = (source, *source.glob("*"), *source.glob("*/*"))
            centres = any(file.suffix.lower() in h5ad.SUFFIXES for file in files)
    return find_slides(bags, warn, patches=patches, centres=bool(centres), **options)


def check_targets(slides: Sequence[Slide], folder: Path) -> None:
    """Refuse to write over a file that is not an earlier heat map."""
    earlier = set(earlier_files(folder))
    for slide, (shapes, picture) in zip(slides, _paths(slides, folder), strict=True):
        if slide.image and picture.exists() and picture.samefile(slide.image):
            raise ValueError(f"Writing {picture} would replace that image. Write somewhere else")
        for path in (shapes, picture) if slide.image else (shapes,):
            if path.exists() and path not in earlier:
                raise ValueError(
                    f"{path} exists, and is not a heat map that bagspace wrote. Write somewhere "
                    "else, or move that file"
                )


def earlier_files(folder: Path) -> list[Path]:
    """Return the GeoJSON files in a folder that `write_slides` wrote, and their pictures."""
    shapes = [path for path in folder.glob("*.geojson") if _start_of(path).startswith(_START)]
    pictures = (path.with_suffix(".png") for path in shapes)
    return shapes + [path for path in pictures if b"Software\0Matplotlib" in _start_of(path)]


def _start_of(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(200)


def _paths(slides: Sequence[Slide], folder: Path) -> list[tuple[Path, Path]]:
    """Return the paths of each slide's GeoJSON file and picture."""
    stems = safe_stems([slide.name for slide in slides], [slide.bag for slide in slides])
    return [(folder / f"{stem}.geojson", folder / f"{stem}.png") for stem in stems]


def safe_stems(names: Sequence[str], bags: Sequence[str]) -> list[str]:
    """Make names safe for files. One that had to change, or is not unique, gets a short hash."""
    stems = [re.sub(r"[^\w .+-]|^[ .-]", "_", name) for name in names]
    stems = [stem.encode()[:200].decode(errors="ignore") for stem in stems]
    counts, safe = Counter(stem.casefold() for stem in stems), []
    for name, bag, stem in zip(names, bags, stems, strict=True):
        if not stem or stem != name or counts[stem.casefold()] > 1:
            stem += "-" + hashlib.sha256(ascii((bag, name)).encode()).hexdigest()[:8]
        safe.append(stem)
    return safe


def write_slides(
    explanations: Sequence[Explanation],
    slides: Sequence[Slide],
    folder: Path,
    progress: Progress | None = None,
) -> list[Path]:
    """Write the files of slides that `find_slides` and `check_targets` have passed."""
    by_bag, earlier = {why.bag: why for why in explanations}, set(earlier_files(folder))
    written = []
    for done, (slide, paths) in enumerate(zip(slides, _paths(slides, folder), strict=True), 1):
        (shapes, picture), why = paths, by_bag[slide.bag]
        if picture in earlier:  # It must not stay beside scores that it does not show.
            picture.unlink()
        _write_geojson(why, slide, shapes)
        written.append(shapes)
        if slide.image:
            _draw(why, slide, slide.image, picture)
            written.append(picture)
        if progress:
            progress(done, len(slides))
    return written


def _write_geojson(why: Explanation, slide: Slide, path: Path) -> None:
    """Write tiles or points. Without an `objectType` they would be annotations, which are slow."""
    is_tiled = slide.tile_size is not None
    kind, shape = ("tile", "Polygon") if is_tiled else ("detection", "Point")
    places: Any = slide.boxes[:, [[*CORNERS, CORNERS[0]]]] if is_tiled else slide.coords
    if (places == places.round()).all():
        places = places.astype(np.int64)
    names, values = why.instance_ids[slide.rows], why.instance_scores[slide.rows]
    columns = places, names, Colours.of(why).rgb(why.departures[slide.rows]), values
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        file.write(_START)
        for start in range(0, len(places), _AT_A_TIME):
            rows = zip(
                *(some[start : start + _AT_A_TIME].tolist() for some in columns), strict=True
            )
            features = [
                {
                    "type": "Feature",
                    "geometry": {"type": shape, "coordinates": place},
                    "properties": {
                        "objectType": kind,
                        "name": name,
                        "color": colour,
                        "measurements": {why.value_name: value},
                    },
                }
                for place, name, colour, value in rows
            ]
            file.write((b"," if start else b"") + msgspec.json.encode(features)[1:-1])
        file.write(b"]}\n")


def _draw(why: Explanation, slide: Slide, image: Path, path: Path) -> None:
    title, unit = _tiles(slide), "pixels of level 0"
    with style():
        figure = regions_over_image(
            why, slide.rows, slide.boxes, image, size=slide.size, title=title, unit=unit
        )
        save(figure, path)


def _tiles(slide: Slide) -> str:
    if slide.tile_size is None:
        return counted(len(slide.rows), "instance")
    size = f"{slide.tile_size[0]:,.5g} pixels" + (" (estimated)" if slide.is_estimated else "")
    return f"{counted(len(slide.rows), 'tile')} of {size}"
