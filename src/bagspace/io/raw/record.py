"""How features were made from raw objects, as a folder of them and a model's recipe record it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec

from bagspace.io.errors import ReadError, reading

Kind = Literal["regions", "images", "paragraphs", "conformers"]

MANIFEST, BAGS, FEATURES = "embedding.json", "bags.csv", "features"
# This file is written first, so that an unfinished folder is recognised. It holds a hash of the
# input's path, so that a later run can tell whether it was given the same input.
MARKER = ".bagspace-embed"
# The annotations that hold or name an instance itself, for `explain` to show.
IMAGE, IMAGE_DIGEST, TEXT = "image_file", "image_sha256", "paragraph_text"
CONFORMER = "conformer_cxsmiles"
REGION_SIDES = "region_width", "region_height"
SHOWN = (IMAGE, IMAGE_DIGEST, *REGION_SIDES, TEXT, CONFORMER)
FINGERPRINT = "morgan_bit_"
# The key of the `Embedding` in `Recipe.found`.
FOUND = "embedding"
_VERSION = 1


@dataclass(frozen=True)
class Embedding:
    """The settings that a model needs to make the same features of new objects.

    Attributes
    ----------
    instances : str
        What an instance is: "regions", "images", "paragraphs" or "conformers".
    encoder : str
        A model's name on Hugging Face, or the absolute path of its folder.
    revision : str or None
        The commit of a model from Hugging Face.
    digest : str
        A hash of the encoder's files, so that a copy of them counts as the same encoder.
    bag, column : str or None
        What made a bag ("file", "subfolder" or a column of ids), and a table's column of objects.
    version : int
        It rises when bagspace changes how it prepares objects for an encoder.
    """

    instances: Kind
    encoder: str
    revision: str | None
    digest: str
    bag: str | None = None
    column: str | None = None
    version: int = _VERSION

    @property
    def identity(self) -> tuple[str, str, int]:
        """What two embeddings must share for their features to mean the same."""
        return self.instances, self.digest, self.version

    def __str__(self) -> str:
        return f"{self.instances} by {self.encoder} ({(self.revision or self.digest)[:8]})"


@dataclass(frozen=True)
class Manifest:
    """The content of `embedding.json`.

    Attributes
    ----------
    packages : dict
        The version of each package that made the features.
    images : str or None
        The folder of the original images, relative to the embedded folder.
    label : str or None
        The column of labels. If the user chose it, `is_label_named` is true.
    label_tables : list of str
        The names of the folder's copies of the label tables.
    delimiter : str or None
        That of the input table, which helps to tell a decimal comma.
    left_out : list of str
        For each object that could not be embedded, the message that says why.
    """

    embedding: Embedding
    packages: dict[str, str]
    images: str | None = None
    label: str | None = None
    is_label_named: bool = False
    label_tables: list[str] = field(default_factory=list)
    delimiter: str | None = None
    feature_names: list[str] | None = None
    left_out: list[str] = field(default_factory=list)
    version: int = _VERSION


def is_embedded(path: Path) -> bool:
    """Whether `bagspace embed` wrote this folder, or began to."""
    return (path / MARKER).is_file() or all((path / name).is_file() for name in (MANIFEST, BAGS))


def read_manifest(folder: Path) -> Manifest:
    if not (path := folder / MANIFEST).is_file():
        raise ReadError(
            f"`bagspace embed` has not finished writing {folder}. Run the same command again, and "
            "it goes on where it stopped"
        )
    with reading(path, "what `bagspace embed` writes"):
        stored = msgspec.json.decode(path.read_bytes())
        if stored["version"] > _VERSION:
            raise ReadError(f"{path} has version {stored['version']}, and needs a newer bagspace")
        return msgspec.convert(stored, Manifest)


def embedding_in(found: Mapping[str, Any]) -> Embedding | None:
    """The embedding that `Recipe.found` records, or None if the bags were not embedded."""
    return msgspec.convert(found[FOUND], Embedding) if FOUND in found else None


def refuse_another(trained: Embedding, given: Embedding | None, what: str) -> None:
    """Refuse the features of another encoder, even if their number fits the model."""
    if given is None or given.identity != trained.identity:
        has = f"has features of {given}" if given else "was not made by `bagspace embed`"
        raise ReadError(
            f"{what} {has}, but the model was trained on features of {trained}. Give the model the "
            "original images, texts or molecules, which it then embeds as in training"
        )


def refuse_other_features(
    trained: Mapping[str, Any] | None, given: Mapping[str, Any] | None
) -> None:
    """Compare the `reading` of training bags and of new bags, if both were embedded."""
    then, now = (embedding_in((reading or {}).get("found", {})) for reading in (trained, given))
    if then and now:
        refuse_another(then, now, "The input")
