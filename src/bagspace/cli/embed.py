"""`bagspace embed`."""

from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from bagspace.cli._outputs import check_folder
from bagspace.io.errors import counted
from bagspace.utils.console import progress, say, tell


def _option(metavar: str, text: str) -> object:
    return typer.Option(metavar=metavar, help=text)


def embed(
    objects: Annotated[
        Path,
        typer.Argument(
            metavar="INPUT", help="A folder of images or texts, or a table of texts or SMILES."
        ),
    ],
    out: Annotated[Path, _option("DIR", "The folder to write. A second run resumes.")],
    encoder: Annotated[
        str | None,
        _option(
            "NAME",
            "A model on Hugging Face, perhaps as NAME@REVISION, or its folder. The defaults are "
            "facebook/dinov2-small and sentence-transformers/all-MiniLM-L6-v2.",
        ),
    ] = None,
    bag: Annotated[
        str | None,
        _option(
            "file|subfolder|COLUMN", "What a bag is in a folder, or a table's column of bag ids."
        ),
    ] = None,
    column: Annotated[str | None, _option("NAME", "A table's column of texts or SMILES.")] = None,
    label: Annotated[str | None, _option("NAME", "The column of labels.")] = None,
    label_table: Annotated[
        list[Path] | None,
        _option("FILE", "A table of labels with a row per bag or patient. Can be repeated."),
    ] = None,
    keep: Annotated[
        str | None,
        _option("matched", "Leave out the objects that cannot be embedded, instead of stopping."),
    ] = None,
    device: Annotated[
        str, _option("cpu|cuda", "With cuda, run the encoder on an NVIDIA GPU.")
    ] = "cpu",
    sheet: Annotated[
        str | None, _option("NAME", "The sheet to read, if a workbook has several.")
    ] = None,
    encoding: Annotated[
        str | None,
        _option("NAME", "The text's encoding, if it is not UTF-8, UTF-16 or Windows-1252."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the bags of other data in DIR.")
    ] = False,
) -> None:
    """Make bags from images, texts or molecules, for the other commands to read.

    A bag is an image with its regions, a subfolder with its images, a document with its paragraphs,
    or a molecule with its conformers. Labels come from the subfolders or from the table. A model
    that is fitted on the result takes new raw objects as they are.

    Whole-slide images are the job of other tools, such as TRIDENT, whose output bagspace reads.

    \b
    Examples:
      bagspace embed photos/ --out photo_bags
      bagspace embed reviews.csv --bag product --out review_bags
      bagspace embed molecules.csv --label pKi --out molecule_bags
    """
    from bagspace.io.options import ReadOptions
    from bagspace.io.raw.write import embed_into

    check_folder(out := out.expanduser())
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
            objects.expanduser(), out, options, encoder=encoder, column=column, overwrite=overwrite
        )
    for notice in options.notices:
        tell("note", notice)
    reused = f" An earlier run had made {written.n_reused:,} of them." if written.n_reused else ""
    say(f"Wrote {counted(written.n_bags, 'bag')} of {written.manifest.embedding} to {out}.{reused}")
    command = f"bagspace compare {quote(str(out))}{' --splits split' if written.has_split else ''}"
    say(f"To compare methods on them, run `{command} --out comparison`.")
