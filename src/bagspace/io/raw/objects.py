"""Raw objects and what an encoder makes of them, for images, texts and molecules alike."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

from numpy.typing import NDArray

from bagspace.io.raw.record import Kind


@dataclass(frozen=True)
class RawObject:
    """One raw object, which is a file or a row of a table. A bag is made of one or of several.

    Attributes
    ----------
    place : str
        Where a user finds it, for a message.
    content : Path or str
        The file, or the cell.
    name : str
        A file's path within the folder that was given.
    notes : dict
        A row's cells in the columns that vary within a bag.
    """

    place: str
    content: Any
    name: str = ""
    notes: dict[str, str] = field(default_factory=dict)


@dataclass
class Source:
    """The raw objects of a folder or a table.

    Attributes
    ----------
    objects : dict
        Each bag's files or rows, by its id.
    columns : dict
        The columns of bags.csv, each with a value by the bag's id. The first holds the ids.
    bag, column, label, delimiter
        As in `Embedding` and `Manifest`.
    """

    instances: Kind
    objects: dict[str, list[RawObject]]
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
    bag: str | None = None
    column: str | None = None
    label: str | None = None
    delimiter: str | None = None


@dataclass(frozen=True)
class Encoded:
    """The instances that an encoder made of one object.

    Attributes
    ----------
    features, coords : ndarray
        A row for each instance.
    notes : dict
        The instances' annotations, such as the text of each paragraph.
    ids : list of str or None
        Without ids, the instances are numbered within their bag.
    columns : dict
        Values that describe the whole bag, such as a molecule's scaffold.
    """

    features: NDArray[Any]
    notes: dict[str, list[str]]
    ids: list[str] | None = None
    coords: NDArray[Any] | None = None
    columns: dict[str, Any] = field(default_factory=dict)


class Encoder(Protocol):
    """Turns raw objects into instances. No object's features depend on the others."""

    def encode(self, objects: Iterable[RawObject]) -> Iterator[Encoded | ValueError]:
        """Yield each object's instances in order, or the error that says why it has none."""
