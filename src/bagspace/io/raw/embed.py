"""`bagspace.embed`."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from bagspace.io.checks import checked
from bagspace.io.errors import ReadWarning
from bagspace.io.options import ReadOptions
from bagspace.io.raw.embedded import scratch
from bagspace.io.raw.write import embed_into
from bagspace.io.read import read_quietly
from bagspace.utils.console import progress
from bagspace.utils.files import PathLike


def embed(
    path: PathLike,
    out: PathLike | None = None,
    *,
    encoder: PathLike | None = None,
    bag: str | None = None,
    column: str | None = None,
    label: str | None = None,
    label_table: PathLike | Sequence[PathLike] | None = None,
    keep: str | None = None,
    device: str = "cpu",
    sheet: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
    return_y: bool = False,
) -> Any:
    """Make bags from images, texts or molecules, as the command `bagspace embed` does.

    An image becomes a bag of its regions, a document a bag of its paragraphs, and a molecule a bag
    of its conformers (3-D shapes). A pretrained network, the *encoder*, computes the features of
    images and texts, and RDKit those of molecules. Images and texts need the `embed` extra, and
    molecules need the `chem` extra.

    Parameters
    ----------
    path : str or path
        A folder of images or texts, or a table with a column of texts or SMILES.
    out : str or path, optional
        A folder in which to keep the result. `read_bags` and every command can read it. A second
        call with the same folder embeds only the objects that are new or have changed.
    encoder : str or path, optional
        The name of a model on Hugging Face, perhaps as "name@revision", or the model's folder. The
        default is DINOv2-small for images and all-MiniLM-L6-v2 for texts.
    bag : str, optional
        For a folder, "file" or "subfolder", whichever is a bag. For a table, the column of bag ids.
    column : str, optional
        The column of texts or SMILES, if it is not recognised.
    label : str, optional
        The column of labels, if it is not recognised by its name.
    label_table : path or list of paths, optional
        Tables with a row per bag or per patient. For a folder, the default is its own labels.csv.
    keep : {"matched"}, optional
        Leave out the objects that cannot be embedded and, with `return_y`, those that have no
        label. By default, such an object is an error.
    device : str, default="cpu"
        "cuda" runs the encoder on an NVIDIA GPU.
    sheet, encoding : str, optional
        As for `bagspace.io.read_dataset`.
    overwrite : bool, default=False
        Whether to replace the bags in `out` if they were made from another input or with another
        encoder. By default, that is an error.
    return_y : bool, default=False
        Whether to return the labels too, as `read_bags` does.

    Returns
    -------
    bags : Bags
        They record how they were made, so a model that is fitted on them can embed new objects in
        the same way. Regions have `coords`, and molecules have their fingerprints as `covariates`.
    y : ndarray or None
        Each bag's label. It is returned only with `return_y`.

    Raises
    ------
    ValueError
        If an image is damaged, a text is empty or a SMILES is invalid. The message names it.
    """
    source = Path(path).expanduser()
    folder = Path(mkdtemp(dir=scratch().name) if out is None else out).expanduser()
    given: Any = {"bag": bag, "label": label, "label_table": label_table, "keep": keep}
    with progress(f"Embedding {source.name}") as advance:
        options = ReadOptions(
            **given, sheet=sheet, encoding=encoding, device=device, progress=advance
        )
        name = None if encoder is None else str(encoder)
        embed_into(source, folder, options, encoder=name, column=column, overwrite=overwrite)
    if return_y:
        dataset = read_quietly(folder, keep=keep)
    else:
        dataset = read_quietly(folder, label=False, label_table=options.label_table, keep=keep)
        dataset = checked(dataset, ReadOptions())
    for notice in (*options.notices, *dataset.notices):
        warnings.warn(notice, ReadWarning, stacklevel=2)
    return (dataset.bags, dataset.y) if return_y else dataset.bags
