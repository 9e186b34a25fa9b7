"""`bagspace explain`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bagspace.cli._inputs import input_files, model_and_dataset, read_training
from bagspace.cli._objects import Objects
from bagspace.cli._options import Cores, Device, File, ModelFile, Trust
from bagspace.cli._outputs import (
    Inputs,
    check_file,
    check_folder,
    check_replaceable,
    is_replaceable,
    picture_with,
    table_with,
)
from bagspace.cli._reading import Reading, reads_bags
from bagspace.io.errors import counted
from bagspace.utils.console import first_few, progress, say, tell
from bagspace.utils.messages import option
from bagspace.utils.text import write_csv

if TYPE_CHECKING:
    from bagspace.bags import Bags
    from bagspace.io import Dataset
    from bagspace.io.slides import Slide
    from bagspace.models import Explanation

_PICTURE, _HEAT_MAPS = "explanation.png", "heat_maps"
# Each file, and how an earlier one is told from a user's file of that name.
_FILES = {
    _PICTURE: picture_with(),
    "explained_bags.csv": table_with("bag,label,score(,towards)?(,in_training)?", "score"),
    "instances.csv": table_with("bag,instance,(contribution|score)(,.*)?", "contribution|score"),
    "prototypes.csv": table_with("bag,prototype,prototype_label,contribution", "contribution"),
}
# Only some models and bags have these.
_FURTHER_FILES = {
    "covariates.csv": table_with("bag,covariate,contribution", "contribution"),
    "features.csv": table_with("bag,n_top,name,value,top,others,difference", "difference"),
}
_MOST_DRAWN = 8

_heat_map_option = partial(typer.Option, rich_help_panel="Heat maps")


@reads_bags(labels=False)
def explain(
    model: ModelFile,
    file: File,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder to write the tables and pictures in.")
    ] = Path("explanation"),
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID", help="Explain only this bag, or this patient's bags. Can be repeated."
        ),
    ] = None,
    towards: Annotated[
        str | None,
        typer.Option(
            "--class",
            metavar="LABEL",
            help="Explain the score of this class or label. The default is the positive one, or "
            "else the likeliest.",
        ),
    ] = None,
    top: Annotated[
        int,
        typer.Option(
            min=1, metavar="N", help="How many instances and prototypes to list for each bag."
        ),
    ] = 3,
    training: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The model's training data, which gives the prototypes their ids and labels. "
            "Without it they are called #1, #2 and so on.",
        ),
    ] = None,
    training_table: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="The label table of the training data, if it had one. Can be repeated.",
        ),
    ] = None,
    trust: Trust = None,
    images: Annotated[
        Path | None,
        _heat_map_option(
            metavar="FOLDER",
            help="Draw each slide's scores over its thumbnail, which is a small image of the whole "
            "slide. Name each image in this folder after its slide. For bags from `embed`, give "
            "the folder of photos if it has moved.",
        ),
    ] = None,
    patches: Annotated[
        Path | None,
        _heat_map_option(
            metavar="FOLDER",
            help="The folder of .h5 files that state the size of each slide and its tiles, if FILE "
            "does not. CLAM calls this folder patches.",
        ),
    ] = None,
    tile_size: Annotated[
        float | None,
        _heat_map_option(
            metavar="PIXELS",
            help="The side of a tile, if no file states it. Count in pixels of level 0, which is "
            "the slide's full resolution.",
        ),
    ] = None,
    slide_sizes: Annotated[
        Path | None,
        _heat_map_option(
            metavar="FILE",
            help="A table with the columns slide, width and height in pixels of level 0, if no "
            "file states them. For STAMP's features, add the column mpp, the microns per pixel.",
        ),
    ] = None,
    downsample: Annotated[
        float | None,
        _heat_map_option(
            metavar="FACTOR",
            help="In place of --slide-sizes, how many times smaller the images are than level 0.",
        ),
    ] = None,
    centres: Annotated[
        bool | None,
        _heat_map_option(
            "--centres/--corners",
            help="Whether the coordinates are the centres of tiles or their top left corners. By "
            "default, AnnData's are centres and all others are corners.",
        ),
    ] = None,
    cores: Cores = None,
    device: Device = "cpu",
    *,
    reading: Reading,
) -> None:
    """Show which instances led to each bag's score.

    Every instance gets a value. For the methods mean_pool, proportions, abmil and mind (with its
    defaults), that is a contribution. A bag's contributions add up to its score: one above 0
    (orange) raises it, and one below 0 (blue) lowers it. Other methods give a score that only ranks
    a bag's instances. If a method cannot score instances, each is scored as a bag of its own, which
    is only a hint. In regression the contributions include the mean of the training targets, which
    is left out of the printed values and the picture.

    The method mind also has prototypes, which are the training bags that it compares a new bag
    with. A prototype of the other class can speak for a bag by being unusually far from it.

    A bag with over 30 instances is summarised by comparing its highest-scoring 5 % with its other
    instances. Features are compared by their means, in the bag's standard deviations, and
    annotations such as a cell's type by their shares. The summary is no test, and it does not show
    that the model uses those features. Instances with equal scores stay on one side of the cut.
    Features that are only numbered, such as emb_0, are neither printed nor drawn.

    \b
    It prints the strongest instances, and writes these files in DIR:
      explained_bags.csv  each bag's label and score, and whether it was in
                          training, which makes its score optimistic
      instances.csv       each instance's value, coordinates and annotations
      prototypes.csv      what each bag's top prototypes add to its score
      covariates.csv      what each covariate adds, if the model can tell
      features.csv        the 20 largest differences of each summary
      explanation.png     up to 40 bags of --only, or else those with the
                          four highest and the four lowest scores
      heat_maps/          if instances have coordinates, a GeoJSON file of
                          each slide for QuPath, and a picture with --images

    Each bag is drawn on its own scale, so compare bags by the numbers. Bags from `embed` also show
    the instances themselves, in images/, paragraphs.html or conformers.sdf.

    \b
    Examples:
      bagspace explain model.skops new.csv --training bags.csv
      bagspace explain model.skops slides/ --only slide_12 --images thumbnails/
    """
    if training_table and not training:
        raise ValueError("--training-table describes the bags of --training. Give that too")
    inputs = [model, training, *(training_table or ()), slide_sizes, *input_files(file, reading)]
    for name in _FILES:
        _check(out / name, inputs)
    estimator, dataset = model_and_dataset(model, file, reading, cores, trust, device)

    from bagspace.cli._explanations import show_explanations
    from bagspace.models import explain_bags, plot_explanations
    from bagspace.models.heat_maps import check_targets, earlier_files, write_slides
    from bagspace.models.marks import LARGEST_LISTED
    from bagspace.models.plot import MOST_BAGS

    chosen, label = _chosen(dataset, only, file), _class(estimator, towards)
    sizes = {"tile_size": tile_size, "slide_sizes": slide_sizes, "downsample": downsample}
    objects, maps = Objects.of(chosen, file, images, out, inputs), out / _HEAT_MAPS
    asked = {"images": None if objects.root else images, "patches": patches, **sizes}
    slides = _slides(chosen, file, are_tiles=not objects.name, centres=centres, **asked)
    if slides:
        check_folder(maps)
        check_targets(slides, maps)
    if chosen.covariates is not None:
        _check(out / "covariates.csv", inputs)
    if chosen.sizes.max() > LARGEST_LISTED:
        _check(out / "features.csv", inputs)
    known = None if training is None else read_training(model, training, training_table or [])

    with progress("Explaining") as advance:
        found = explain_bags(estimator, chosen, label=label, progress=advance, training=known)
    drawn = found[:MOST_BAGS] if only else _extremes(found)
    with progress("Drawing"):
        plot_explanations(drawn, out / _PICTURE)
    with progress("Writing heat maps") as advance:
        written = write_slides(found, slides, maps, advance)
    for path in set(earlier_files(maps)) - set(written):
        path.unlink()
    tables = _write_tables(found, top, out)

    show_explanations(found, top)
    if known is None and any(name.startswith("#") for name in found[0].prototype_ids[:1]):
        tell("note", "A model file holds no ids. To name the prototypes, give --training FILE.")
    say(f"Wrote {first_few(tables)} in {out}.")
    say(f"The picture of {counted(len(drawn), 'bag')} is {out / _PICTURE}")
    if len(drawn) > 1:
        say("Each bag is drawn on its own scale, so compare bags by the numbers.")
    objects.write(found, found if only else drawn, top)
    if slides:
        n_drawn = sum(slide.image is not None for slide in slides)
        over = f", and {counted(n_drawn, 'heat map')} over thumbnails" if n_drawn else ""
        say(f"{maps} has GeoJSON for QuPath of {counted(len(slides), 'slide')}{over}.")


def _check(path: Path, inputs: Inputs) -> None:
    check_file(path, inputs)
    check_replaceable(path, (_FILES | _FURTHER_FILES)[path.name], "explain")


def _write_tables(found: list["Explanation"], top: int, out: Path) -> list[str]:
    """Write the tables, remove those that only an earlier run had, and return the files' names."""
    from bagspace.models.tables import explanation_tables

    tables = explanation_tables(found, top)
    for name, (header, rows) in tables.items():
        write_csv(out / name, header, rows)
    for name, is_ours in _FURTHER_FILES.items():
        if name not in tables and is_replaceable(out / name, is_ours):
            (out / name).unlink(missing_ok=True)
    return list(tables)


def _chosen(dataset: "Dataset", ids: list[str] | None, file: Path) -> "Bags":
    """Return the bags that --only names, or all of them."""
    if not ids:
        return dataset.bags
    bags, places = dataset.bags, list[int]()
    for name in ids:
        if not (found := _bags_of(name, dataset)):
            raise ValueError(
                f"{file} has no bag {name!r}, and no patient of that name. It has "
                + first_few(bags.ids.tolist())
            )
        if (names := bags.ids[found].tolist()) != [name]:
            tell(
                "note", f"For {name!r}, explaining {counted(len(names), 'bag')}: {first_few(names)}"
            )
        places += found
    chosen: Bags = bags[list(dict.fromkeys(places))]
    return chosen


def _bags_of(name: str, dataset: "Dataset") -> list[int]:
    """Find the bag of this name, or the bag that holds this slide, or this patient's bags."""
    import numpy as np

    from bagspace.io.columns.names import is_group
    from bagspace.io.ids import patient_in, starts
    from bagspace.io.input_table import SLIDE

    def matches() -> Iterator[Any]:
        yield bags.ids == name
        if (slides := (bags.annotations or {}).get(SLIDE)) is not None:
            yield np.logical_or.reduceat(slides == name, bags.offsets[:-1])
        yield from (cells == name for column, cells in columns if is_group(column))
        # A word alone, such as "slide" or "TCGA", is no patient.
        yield [not name.isalpha() and name in (patient_in(bag), *starts(bag)) for bag in bags.ids]

    bags, columns = dataset.bags, dataset.bag_columns.items()
    return next((np.flatnonzero(found).tolist() for found in matches() if any(found)), [])


def _slides(bags: "Bags", file: Path, *, are_tiles: bool, **options: Any) -> list["Slide"]:
    """Find the slides for heat maps. Their images are checked now, since explaining takes long."""
    from bagspace.io.slides import placed
    from bagspace.models.heat_maps import place_tiles

    asked = [name for name, value in options.items() if value is not None]
    if asked and not are_tiles:
        raise ValueError(option(asked[0]) + f" is for the tiles of slides, and {file} has none")
    if bags.coords is None or not are_tiles:
        if asked:
            raise ValueError(
                option(asked[0]) + f" is for instances with coordinates, and {file} has none. "
                "Name their columns with --coords, or give files that have `coords`, such as "
                "CLAM's h5_files"
            )
        return []
    with progress("Placing the tiles"):
        return place_tiles(placed(bags), file, partial(tell, "warning"), **options)


def _class(estimator: Any, wanted: str | None) -> Any:
    """Return the class that --class names, as the model has it."""
    from bagspace.tasks.labels import find_class

    if wanted is None or not hasattr(estimator, "classes_"):
        return wanted
    classes = {str(label): label for label in estimator.classes_.tolist()}
    return classes[find_class(list(classes), wanted, "class")]


def _extremes(found: list["Explanation"]) -> list["Explanation"]:
    """Return the bags with the highest and the lowest scores."""
    ranked, half = sorted(found, key=lambda why: -why.score), _MOST_DRAWN // 2
    return ranked if len(ranked) <= _MOST_DRAWN else ranked[:half] + ranked[-half:]
