"""`bagspace explain`."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bagspace.cli._inputs import input_files, model_and_dataset, read_training
from bagspace.cli._models import Trust
from bagspace.cli._objects import Objects
from bagspace.cli._options import Cores, Device, File, ModelFile, Reading, reads_bags
from bagspace.cli._outputs import (
    Inputs,
    check_file,
    check_folder,
    check_replaceable,
    is_replaceable,
    picture_with,
    table_with,
)
from bagspace.io.errors import counted
from bagspace.tasks.catalog import MULTILABEL
from bagspace.utils.console import listed, progress, say, show_table, tell
from bagspace.utils.messages import option
from bagspace.utils.text import write_csv

if TYPE_CHECKING:
    from bagspace.bags import Bags
    from bagspace.io import Dataset
    from bagspace.io.slides import Slide
    from bagspace.models import Explanation
    from bagspace.models.marks import Marks

# Each file, and how an earlier one is told from a user's file of that name.
_FILES = {
    "explanation.png": picture_with(),
    "explained_bags.csv": table_with("bag,label,score(,towards)?(,in_training)?", "score"),
    "instances.csv": table_with("bag,instance,(contribution|score)(,.*)?", "contribution|score"),
    "prototypes.csv": table_with("bag,prototype,prototype_label,contribution", "contribution"),
}
_FURTHER_FILES = {
    "covariates.csv": table_with("bag,covariate,contribution", "contribution"),
    "features.csv": table_with("bag,n_top,name,value,top,others,difference", "difference"),
}
_LARGEST_WITHOUT_FEATURES = 30
_MOST_PRINTED, _MOST_DRAWN = 200, 8
_SUMMARISED = "see below"
_HEAT_MAPS = "heat_maps"


@reads_bags(labels=False)
def explain(
    model: ModelFile,
    file: File,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for the tables and the picture.")
    ] = Path("explanation"),
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID", help="Explain just this bag, or this patient's bags. Can be repeated."
        ),
    ] = None,
    images: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Draw each slide's scores over its thumbnail in this folder."
        ),
    ] = None,
    patches: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="The .h5 files that state the size of each slide and its tiles, if FILE does "
            "not. CLAM calls this folder patches.",
        ),
    ] = None,
    tile_size: Annotated[
        float | None,
        typer.Option(
            metavar="PIXELS", help="A tile's side in pixels of level 0, if no file states it."
        ),
    ] = None,
    slide_sizes: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A table of slide, width and height in pixels of level 0, if no file states them. "
            "For STAMP's features, add mpp, the microns per pixel.",
        ),
    ] = None,
    downsample: Annotated[
        float | None,
        typer.Option(
            metavar="FACTOR",
            help="In place of --slide-sizes: how many times smaller the images are than level 0.",
        ),
    ] = None,
    centres: Annotated[
        bool | None,
        typer.Option(
            "--centres/--corners",
            help="Whether coordinates are the centres of tiles or their top left corners. By "
            "default, AnnData's are centres and all others are corners.",
        ),
    ] = None,
    towards: Annotated[
        str | None,
        typer.Option("--class", metavar="LABEL", help="Explain the score of this class or label."),
    ] = None,
    top: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many instances and prototypes to list.")
    ] = 3,
    training: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The model's training data, so that prototypes are shown with their ids.",
        ),
    ] = None,
    training_table: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A label table of the training data. Can be repeated."),
    ] = None,
    trust: Trust = None,
    cores: Cores = None,
    device: Device = "cpu",
    *,
    reading: Reading,
) -> None:
    """Show the instances and prototypes behind each score.

    The picture is a heat map where instances have coordinates. It shows the bags named by --only,
    or else the four highest and four lowest scores. Of a bag with over 30 instances, it also shows
    the features and annotations that set the highest-scoring 5 % apart.

    Each slide with coordinates also gets a GeoJSON file for QuPath and, with --images, a picture
    of its scores over its thumbnail. Bags from `bagspace embed` show their instances themselves:
    regions over the photo, the paragraphs on a page, and conformers in an SDF file.

    \b
    Examples:
      bagspace explain model.skops new.csv --training bags.csv
      bagspace explain model.skops slides/ --only slide_12 --images thumbnails/
    """
    picture, *tables = (out / name for name in _FILES)
    if training_table and not training:
        raise ValueError("--training-table describes the bags of --training. Give that too")
    inputs = [model, training, *(training_table or ()), slide_sizes, *input_files(file, reading)]
    _check(out, _FILES, inputs)
    estimator, dataset = model_and_dataset(model, file, reading, cores, trust, device)

    from bagspace.models import explain_bags, plot_explanations
    from bagspace.models.heat_maps import check_targets, earlier_files, write_slides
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
        _check(out, ["covariates.csv"], inputs)
    if chosen.sizes.max() > _LARGEST_WITHOUT_FEATURES:
        _check(out, ["features.csv"], inputs)
    known = None if training is None else read_training(model, training, training_table or [])
    with progress("Explaining") as advance:
        found = explain_bags(estimator, chosen, label=label, progress=advance, training=known)
    further = {out / name: rows for name, rows in _further_tables(found).items() if rows[1:]}
    drawn = found[:MOST_BAGS] if only else _extremes(found)
    with progress("Drawing"):
        plot_explanations(drawn, picture)
    with progress("Writing heat maps") as advance:
        written = write_slides(found, slides, maps, advance)
    for path in set(earlier_files(maps)) - set(written):
        path.unlink()
    _write_tables(found, top, *tables)
    for name, is_ours in _FURTHER_FILES.items():  # Those of an earlier model or file must not stay.
        if is_replaceable(out / name, is_ours):
            (out / name).unlink(missing_ok=True)
    for path, (header, *rows) in further.items():
        write_csv(path, header, rows)
    _show(found, top)
    _show_marks(found[:_MOST_PRINTED], top)
    _warn_of_training_bags(found)
    if known is None and any(name.startswith("#") for name in found[0].prototype_ids[:1]):
        tell("note", "A model file holds no ids. To name the prototypes, give --training FILE.")
    say(f"Wrote {listed([path.name for path in (*tables, *further)])} in {out}.")
    say(f"The picture of {counted(len(drawn), 'bag')} is {picture}")
    if len(drawn) > 1:
        say("Each bag is drawn on its own scale, so compare bags by the numbers.")
    objects.write(found, found if only else drawn, top)
    if slides:
        n_drawn = sum(slide.image is not None for slide in slides)
        over = f", and {counted(n_drawn, 'heat map')} over thumbnails" if n_drawn else ""
        say(f"{maps} has GeoJSON for QuPath of {counted(len(slides), 'slide')}{over}.")


def _check(out: Path, names: Iterable[str], inputs: Inputs) -> None:
    for name in names:
        check_file(out / name, inputs)
        check_replaceable(out / name, (_FILES | _FURTHER_FILES)[name], "explain")


def _chosen(dataset: "Dataset", ids: list[str] | None, file: Path) -> "Bags":
    if not ids:
        return dataset.bags
    bags, places = dataset.bags, list[int]()
    for name in ids:
        if not (found := _bags_of(name, dataset)):
            raise ValueError(
                f"{file} has no bag {name!r}, and no patient of that name. It has "
                + listed(bags.ids.tolist())
            )
        if (names := bags.ids[found].tolist()) != [name]:
            tell("note", f"For {name!r}, explaining {counted(len(names), 'bag')}: {listed(names)}")
        places += found
    chosen: Bags = bags[list(dict.fromkeys(places))]
    return chosen


def _bags_of(name: str, dataset: "Dataset") -> list[int]:
    """The bag of this name, or that which holds this slide, or else those of this patient."""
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
    """Check the images and sizes now, since explaining may take long."""
    from bagspace.io.slides import placed
    from bagspace.models.heat_maps import place_tiles

    asked = [name for name, value in options.items() if value is not None]
    if asked and not are_tiles:
        raise ValueError(
            option(asked[0]) + f" is for the tiles of slides, which {file} has none of"
        )
    if bags.coords is None or not are_tiles:
        if asked:
            raise ValueError(
                option(asked[0]) + f" is for instances with coordinates, and {file} has none. "
                "Name their columns with --coords, or give files that have `coords`, such as "
                "CLAM's h5_files"
            )
        return []
    with progress("Placing the tiles"):
        return place_tiles(placed(bags), bags.path, partial(tell, "warning"), **options)


def _class(estimator: Any, wanted: str | None) -> Any:
    from bagspace.tasks.labels import find_class

    if wanted is None or not hasattr(estimator, "classes_"):
        return wanted
    classes = {str(label): label for label in estimator.classes_.tolist()}
    return classes[find_class(list(classes), wanted, "class")]


def _extremes(found: list["Explanation"]) -> list["Explanation"]:
    ranked, half = sorted(found, key=lambda why: -why.score), _MOST_DRAWN // 2
    return ranked if len(ranked) <= _MOST_DRAWN else ranked[:half] + ranked[-half:]


def _write_tables(
    found: list["Explanation"], top: int, bags: Path, instances: Path, prototypes: Path
) -> None:
    verdicts = [_verdict(why) for why in found]
    write_csv(bags, verdicts[0], (verdict.values() for verdict in verdicts))
    axes = () if found[0].coords is None else ("x", "y")
    value = "contribution" if found[0].kind == "contribution" else "score"
    header = ["bag", "instance", value, *axes]
    header += [f"{name}_" if name in header else name for name in found[0].annotations]
    write_csv(instances, header, _instance_rows(found))
    rows = (
        (why.bag, why.prototype_ids[i], why.prototype_labels[i], why.prototype_scores[i])
        for why in found
        for i in why.top_prototypes(top)
    )
    write_csv(prototypes, ("bag", "prototype", "prototype_label", "contribution"), rows)


def _verdict(why: "Explanation") -> dict[str, Any]:
    row = {"bag": why.bag, "label": why.label, "score": why.score}
    if why.task == MULTILABEL.name:
        row["towards"] = why.towards
    return row | {"in_training": None if why.in_training is None else int(why.in_training)}


def _further_tables(found: list["Explanation"]) -> dict[str, list[tuple[Any, ...]]]:
    """The header and rows of each file that only some models and bags have."""
    covariates = [(why.bag, *pair) for why in found for pair in why.covariate_scores.items()]
    features = [
        (why.bag, why.marks.n_top, mark.name, mark.value, mark.top, mark.others, mark.difference)
        for why in found
        if why.marks
        for mark in (*why.marks.features, *why.marks.annotations)
    ]
    return {
        "covariates.csv": [("bag", "covariate", "contribution"), *covariates],
        "features.csv": [
            ("bag", "n_top", "name", "value", "top", "others", "difference"),
            *features,
        ],
    }


def _instance_rows(found: list["Explanation"]) -> Iterator[list[Any]]:
    for why in found:
        for row, name in enumerate(why.instance_ids):
            place = () if why.coords is None else why.coords[row]
            notes = (values[row] for values in why.annotations.values())
            yield [why.bag, name, why.instance_scores[row], *place, *notes]


def _show(found: list["Explanation"], top: int) -> None:
    from bagspace.models.wording import reading_guide

    rows = [_row(why, top) for why in found[:_MOST_PRINTED]]
    header = [name for name in rows[0] if name != "Instances" or not _all_summarised(rows)]
    show_table(
        header, ([row[name] for name in header] for row in rows), right=[header.index("Score")]
    )
    if len(found) > len(rows):
        say(f"... and {counted(len(found) - len(rows), 'more bag')}.")
    say()
    for sentence in reading_guide(found):
        say(sentence)


def _all_summarised(rows: list[dict[str, Any]]) -> bool:
    return all(row["Instances"] == _SUMMARISED for row in rows)


def _show_marks(found: list["Explanation"], top: int) -> None:
    rows = [_marks_row(why, why.marks, top) for why in found if why.marks and _has_names(why)]
    if not rows:
        return
    header = [name for name in rows[0] if any(row[name] for row in rows)]
    say()
    say("What sets each large bag's highest-scoring instances apart from its others:")
    show_table(header, ([row[name] for name in header] for row in rows))
    say()


def _has_names(why: "Explanation") -> bool:
    """Whether any of a bag's marks has a name that a reader could know."""
    return bool(why.marks and (why.marks.annotations or why.has_feature_names))


def _marks_row(why: "Explanation", marks: "Marks", top: int) -> dict[str, str]:
    features = marks.features[:top] if why.has_feature_names else []
    return {
        "Bag": why.bag,
        "Top": f"{marks.n_top:,} of {len(why.instance_ids):,}",
        "Features (standard deviations)": ", ".join(
            f"{mark.name} ({mark.difference:+.1f})" for mark in features
        ),
        "Annotations (top vs others)": ", ".join(
            f"{mark.name}: {mark.value} ({100 * mark.top:.0f} % vs {100 * mark.others:.0f} %)"
            for mark in marks.annotations[:top]
        ),
    }


def _warn_of_training_bags(found: list["Explanation"]) -> None:
    if seen := [why.bag for why in found if why.in_training]:
        tell(
            "warning",
            f"The model was trained on the instances of {counted(len(seen), 'bag')}, and "
            f"scores of training bags are optimistic: {listed(seen)}",
        )


def _row(why: "Explanation", top: int) -> dict[str, Any]:
    row = {"Bag": why.bag, "Label": why.label, "Score": f"{why.score:+.3f}"}
    if why.towards is None:
        row = {"Bag": why.bag, "Score": f"{why.score:.4g}"}
    if why.task == MULTILABEL.name:
        row["For"] = why.towards
    row["Instances"] = _instances(why, top)
    if len(why.prototype_ids):
        row["Prototypes"] = _drivers(
            why.prototype_ids, why.prototype_scores, why.top_prototypes(top)
        )
    if parts := why.covariate_scores:
        row["Covariates"] = _drivers(
            {name: name for name in parts},
            parts,
            sorted(parts, key=lambda name: -abs(parts[name]))[:top],
        )
    return row


def _instances(why: "Explanation", top: int) -> str:
    if _has_names(why) and why.coords is None:
        return _SUMMARISED
    rows, highest = why.top_instances(top), why.instance_scores.argmax()
    text = _drivers(why.instance_ids, why.departures, rows)
    if highest in rows:
        return text
    # The lowest decided this bag, but the highest is what speaks most for the class.
    return f"{text}; highest: {_drivers(why.instance_ids, why.departures, [highest])}"


def _drivers(ids: Any, values: Any, chosen: Any) -> str:
    from bagspace.models.wording import signed

    return ", ".join(f"{ids[index]} ({signed(values[index])})" for index in chosen)
