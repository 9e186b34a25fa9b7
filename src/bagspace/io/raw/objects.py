"""What the kinds of raw object have in common: a bag's parts before and after their encoding."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

from numpy.typing import NDArray


@dataclass(frozen=True)
class Part:
    """One file, or one row of a table.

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
    """The instances that one part gave. Without `ids` they are numbered within their bag."""

    features: NDArray[Any]
    notes: dict[str, list[str]]
    ids: list[str] | None = None
    coords: NDArray[Any] | None = None
    columns: dict[str, Any] = field(default_factory=dict)  # These describe the whole bag.


class Encoder(Protocol):
    """Turns parts into instances. No part's features depend on the others."""

    feature_names: list[str] | None

    def encode(self, parts: Iterable[Part]) -> Iterator[Encoded | ValueError]:
        """Yield each part's instances in order, or the error that says why it has none."""
