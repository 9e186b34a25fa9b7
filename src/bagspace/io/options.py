"""What the user asked for."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from bagspace._files import PathLike
from bagspace.io.errors import listed

Name = str | Literal[False] | None  # A column; False for none, and None to leave it to the reader.


@dataclass
class ReadOptions:
    """The options of `read_dataset`, checked, and the notices that reading has given so far."""

    bag: str | None = None
    label: Name = None
    group: Name = None
    instance: Name = None
    coords: Sequence[str] | Literal[False] | None = None
    features: Sequence[str] | None = None
    ignore: Sequence[str] | None = None
    label_table: PathLike | None = None
    sheet: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    impute: str | bool | None = None
    format: str | None = None
    # No user sets these three: they are what the caller already knows of a table.
    bag_ids: Container[str] = ()
    bags_sheet: str | None = None
    has_header: bool = False
    notices: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.bag = _one_name("bag", self.bag)
        self.label = _one_name("label", self.label)
        self.group = _one_name("group", self.group)
        self.instance = _one_name("instance", self.instance)
        self.sheet = _one_name("sheet", self.sheet)
        self.coords = _many_names("coords", self.coords)
        self.features = _many_names("features", self.features)
        self.ignore = _many_names("ignore", self.ignore)
        self.impute = "median" if self.impute is True else self.impute
        check_choice("decimal", self.decimal, (".", ","))
        check_choice("impute", self.impute, ("median", "mean", "zero"))
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, TypeError):
            raise ValueError(f"encoding= names no known encoding: {self.encoding!r}") from None

    def notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)


def check_choice(option: str, value: object, allowed: Sequence[str]) -> None:
    if value and value not in allowed:
        raise ValueError(f"{option}= takes one of {listed(allowed)}, not {value!r}")


def _one_name(option: str, value: object) -> Any:
    if value is None or value is False:
        return value
    # YAML hands over a name such as 2024 as a number.
    if value is True or not isinstance(value, str | int):
        raise ValueError(f"{option}= takes one name, not {value!r}")
    return str(value)


def _many_names(option: str, value: object) -> Any:
    if value is None or value is False:
        return value
    names = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return [str(_one_name(option, name)) for name in names] or None
