"""What an encoder takes and returns, for images, texts and molecules alike."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

from numpy.typing import NDArray


@dataclass(frozen=True)
class Part:
    """One raw object: a file, or a row of a table. A bag is made of one part or of several.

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


@dataclass(frozen=True)
class Encoded:
    """The instances that an encoder made of one part.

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
    """Turns parts into instances. No part's features depend on the others."""

    def encode(self, parts: Iterable[Part]) -> Iterator[Encoded | ValueError]:
        """Yield each part's instances in order, or the error that says why it has none."""
