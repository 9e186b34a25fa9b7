"""`bagspace embed`."""

from functools import partial
from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from bagspace.cli._outputs import check_folder
from bagspace.cli._reading import COLUMNS, reading_option
from bagspace.io.errors import counted
from bagspace.utils.console import progress, say, tell

_column_option = partial(typer.Option, rich_help_panel=COLUMNS)


def embed(
    objects: Annotated[
        Path,
        typer.Argument(
            metavar="INPUT",
            help="A folder of images or texts, or a table with a column of texts or SMILES.",
        ),
    ],
    out: Annotated[
        Path,
        typer.Option(
            metavar="DIR",
            help="The folder to write the bags in. An interrupted run resumes where it stopped.",
        ),
    ],
    encoder: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The pretrained network: a name on Hugging Face, NAME@REVISION, or a folder. The "
            "default is facebook/dinov2-small for images, and "
            "sentence-transformers/all-MiniLM-L6-v2 for texts.",
        ),
    ] = None,
    keep: Annotated[
        str | None,
        typer.Option(
            metavar="matched",
            help="Leave out the objects that cannot be embedded, such as a damaged image, instead "
            "of stopping.",
        ),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the bags in DIR if they are of other data.")
    ] = False,
    device: Annotated[
        str, typer.Option(metavar="cpu|cuda", help="With cuda, the encoder runs on an NVIDIA GPU.")
    ] = "cpu",
    bag: Annotated[
        str | None,
        _column_option(
            metavar="file|subfolder|COLUMN",
            help="For a folder, whether each file or each subfolder is a bag. For a table, the "
            "column of bag ids.",
        ),
    ] = None,
    column: Annotated[
        str | None, _column_option(metavar="NAME", help="The table's column of texts or SMILES.")
    ] = None,
    label: Annotated[
        str | None, _column_option(metavar="COLUMN", help="The column of labels.")
    ] = None,
    label_table: Annotated[list[Path] | None, reading_option("label_table")] = None,
    sheet: Annotated[str | None, reading_option("sheet")] = None,
    encoding: Annotated[str | None, reading_option("encoding")] = None,
) -> None:
    """Make bags from images, texts or molecules.

    The methods need a vector of features for each instance. This command computes those with an
    encoder, which is a pretrained network for images and texts, and RDKit for molecules. It writes
    a folder of bags that every other command reads as it is. A model that is fitted on that folder
    remembers the encoder, so it takes new images, texts or molecules directly.

    \b
    A bag is       and its instances are
      an image       8 by 8 regions of it
      a subfolder    the images in it
      a document     its paragraphs
      a molecule     up to 10 conformers (shapes)

    Labels come from the names of the subfolders, as in photos/CLASS/a.jpg, or from a table. Images
    and texts need `pip install 'bagspace[embed]'`, and molecules need 'bagspace[chem]'. For
    whole-slide images use a tool such as TRIDENT, whose output bagspace reads.

    \b
    Examples:
      bagspace embed photos/ --out photo_bags
      bagspace embed reviews.csv --bag product --out review_bags
      bagspace embed molecules.csv --label pKi --out molecule_bags
    """
    from bagspace.io.options import ReadOptions
    from bagspace.io.raw.write import embed_into

    check_folder(out)
    options = ReadOptions(
        bag=bag,
        label=label,
        label_table=label_table or [],
        keep=keep,
        sheet=sheet,
        encoding=encoding,
        device=device,
    )
    with progress(f"Embedding {objects.name}") as options.progress:
        written = embed_into(
            objects, out, options, encoder=encoder, column=column, overwrite=overwrite
        )
    for notice in options.notices:
        tell("note", notice)
    reused = f" An earlier run had made {written.n_reused:,} of them." if written.n_reused else ""
    say(f"Wrote {counted(written.n_bags, 'bag')} of {written.manifest.embedding} to {out}.{reused}")
    command = f"bagspace compare {quote(str(out))}{' --splits split' if written.has_split else ''}"
    say(f"To compare methods on them, run `{command} --out comparison`.")
