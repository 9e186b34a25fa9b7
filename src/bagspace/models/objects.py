"""Showing the instances themselves, where bags were made from images, texts or molecules."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bagspace.io.errors import counted, listed
from bagspace.io.raw.images import digest_of
from bagspace.io.raw.molecules import sdf_record
from bagspace.io.raw.record import CONFORMER, IMAGE, IMAGE_DIGEST, TEXT
from bagspace.io.slide_files import read_image
from bagspace.models.explain import Explanation
from bagspace.models.heat_maps import safe_stems
from bagspace.models.regions import Colours, photo_regions, regions_over_image
from bagspace.models.wording import (
    heading,
    reading_guide,
    short,
    signed,
    value_label,
    verdict,
)
from bagspace.utils.console import plain
from bagspace.utils.files import atomic_path, write_text
from bagspace.utils.style import new_figure, save, style

_IMAGES_IN_A_ROW, _THUMBNAIL = 4, (600, 600)


def write_paragraphs(found: Sequence[Explanation], path: Path) -> None:
    """Write a page with each document's paragraphs in their order, and their values beside them."""

    def rows(why: Explanation) -> Iterator[dict[str, Any]]:
        colours = Colours.of(why).rgb(why.departures).tolist()
        columns = why.instance_ids, why.departures, colours, why.annotations[TEXT]
        for name, value, colour, text in zip(*columns, strict=True):
            yield {"name": name, "value": signed(value), "rgb": colour, "text": text}

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    bags = [{"name": why.bag, "verdict": verdict(why), "rows": rows(why)} for why in found]
    value = value_label(found[0]).partition("\n")[0]
    page = environment.get_template("paragraphs.html")
    write_text(path, page.render(bags=bags, guide=reading_guide(list(found)), value=value))


def write_conformers(found: Sequence[Explanation], top: int, path: Path) -> None:
    """Write each molecule's `top` conformers as an SDF file, the most decisive first."""
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        for why in found:
            name = plain(why.bag)
            for rank, row in enumerate(why.top_instances(top), 1):
                conformer = plain(why.instance_ids[row])
                fields = {"bagspace_rank": rank, "bag": name, "instance": conformer}
                fields |= {why.value_name: why.instance_scores[row], "bag_score": why.score}
                # A line that starts with $$$$ would end the entry.
                fields = {k: f" {v}" if str(v).startswith("$$$$") else v for k, v in fields.items()}
                title = f"{fields['bag']} conformer {conformer}"[:80]
                file.write(sdf_record(why.annotations[CONFORMER][row], title, fields))


def image_paths(bags: Sequence[str], folder: Path) -> dict[str, Path]:
    """Return the path of each bag's picture."""
    stems = safe_stems(bags, bags)
    return {bag: folder / f"{stem}.png" for bag, stem in zip(bags, stems, strict=True)}


def draw_images(
    found: Sequence[Explanation],
    root: Path,
    top: int,
    paths: Mapping[str, Path],
    warn: Callable[[str], None],
) -> list[Path]:
    """Draw each bag's regions over its image, or its `top` images, which lie under `root`."""
    written, lacking = [], []
    for why in found:
        names, digests = why.annotations[IMAGE], why.annotations[IMAGE_DIGEST]
        rows = why.top_instances(top if why.coords is None else 1)
        files = [root / names[row] for row in rows]
        pairs = zip(files, digests[rows], strict=True)
        if gone := [file for file, own in pairs if not (file.is_file() and digest_of(file) == own)]:
            lacking += gone
            continue
        with style():
            if why.coords is None:
                figure = _top_images(why, rows, files)
            else:
                shown = names == names[rows[0]]  # A merged bag has the regions of several images.
                boxes, title = photo_regions(why)[shown], counted(shown.sum(), "region")
                figure = regions_over_image(why, shown, boxes, files[0], title=title, unit="pixels")
            save(figure, paths[why.bag])
        written.append(paths[why.bag])
    if lacking:
        warn(
            f"Cannot draw {counted(len(lacking), 'image')}, which moved or changed after the "
            f"embedding: {listed([file.relative_to(root) for file in lacking], 3)} in {root}. Give "
            "the folder that was embedded with --images"
        )
    return written


def _top_images(why: Explanation, rows: Any, files: list[Path]) -> Any:
    across, down = min(len(rows), _IMAGES_IN_A_ROW), -(-len(rows) // _IMAGES_IN_A_ROW)
    figure = new_figure(max(6, 2.6 * across), 2.6 * down + 1.2)
    for place, (row, file) in enumerate(zip(rows, files, strict=True), 1):
        (image := read_image(file)).thumbnail(_THUMBNAIL)
        axes = figure.add_subplot(down, across, place)
        axes.imshow(image)
        axes.set_title(f"{short(why.instance_ids[row])} ({signed(why.departures[row])})")
        axes.set_axis_off()
    figure.suptitle(heading(why, figure.get_figwidth()), fontsize="large")
    value = " ".join(value_label(why).split())
    figure.supxlabel(f"Top {len(rows)} of {len(why.instance_ids):,} images\n{value}", size="medium")
    return figure
