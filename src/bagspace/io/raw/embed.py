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
    """Make bags from images, texts or molecules, as `bagspace embed` does.

    Images and texts need the `embed` extra, and molecules the `chem` extra.

    Parameters
    ----------
    path : path
        A folder of images or texts, or a table with a column of texts or SMILES.
    out : path, optional
        A folder in which to keep the result, which `read_bags` and every command read. A second
        call with the same folder embeds only the objects that are new or changed.
    encoder : str or path, optional
        A model's name on Hugging Face, perhaps as "name@revision", or its folder.
    bag : str, optional
        In a folder, whether each "file" or each "subfolder" is a bag. In a table, a column of ids.
    column, label : str, optional
        The columns of texts or SMILES, and of labels, if they are not found by their names.
    label_table : path or list of paths, optional
        Tables with a row per bag or patient. A folder's own labels.csv is the default.
    keep : "matched", optional
        Go on without the objects that cannot be embedded and, with `return_y`, that have no label.
    device : str
        "cuda" runs the encoder on an NVIDIA GPU.
    sheet, encoding : str, optional
        As for `read_dataset`.
    overwrite : bool
        Replace the bags of another input or encoder in `out`, which is otherwise refused.
    return_y : bool
        Return the bags and their labels, as `read_bags` does.

    Returns
    -------
    Bags
        They carry their `groups` and how they were made, and a model that is fitted on them keeps
        that. Regions have `coords`, and molecules have their fingerprints as `covariates`.

    Raises
    ------
    ValueError
        Naming a damaged image, an empty text or an invalid SMILES.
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
