"""The options for reading a file, checked, and the notices that reading gathers."""

import math
import os
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, Literal

from bagspace.io.errors import ReadError, counted, listed
from bagspace.io.input_table import Role
from bagspace.io.recipe import Recipe
from bagspace.io.split_folder import splits_path
from bagspace.tasks.catalog import MULTILABEL, SURVIVAL, TASKS
from bagspace.utils.files import PathLike
from bagspace.utils.messages import option
from bagspace.utils.validation import is_count

Name = str | Literal[False] | None  # A column; False for none, and None to leave it to the reader.


@dataclass
class ReadOptions:
    """The options of `read_dataset`, checked, and what reading has had to say so far."""

    bag: str | None = None
    label: Name = None
    group: Name = None
    instance: Name = None
    coords: Sequence[str] | Literal[False] | None = None
    features: Sequence[str] | None = None
    ignore: Sequence[str] | None = None
    label_table: Sequence[Path] = ()
    sheet: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    impute: str | bool | None = None
    format: str | None = None
    keep: str | None = None
    classes: Sequence[str] | None = None
    merge_by: Name = None
    splits: PathLike | None = None
    layer: str | None = None
    arcsinh: float | None = None
    task: str | None = None
    time: Any = None
    event: str | None = None
    censored: str | None = None
    covariates: Sequence[str] | None = None
    max_instances: int | None = None
    compensate: bool | None = None
    where: Sequence[str] | None = None
    by: str | None = None

    # No user sets the rest. These are what the caller already knows of a table.
    labels: Sequence[str] = ()  # What `label` was given as, if that may name several columns.
    times: Sequence[str] = ()  # Likewise for `time`.
    is_event_confirmed: bool = False
    recipe: Recipe | None = None
    withheld: Sequence[str] = ()
    bag_ids: Container[str] | None = None
    bags_sheet: str | None = None
    has_header: bool = False
    is_ragged: bool = False
    counts_by_chance: bool = False
    has_sentences: bool = False  # Cells are free text, with spaces, commas and line breaks.
    # The device that embeds raw objects, and a function that is told the progress.
    device: str = "cpu"
    progress: Callable[[float, float], None] | None = None
    # Copies of the options share these.
    found: dict[str, Any] = field(default_factory=dict)  # It becomes `Recipe.found`.
    notices: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.bag = _one_name("bag", self.bag)
        self._check_labels()
        self._check_survival()
        self.covariates = _many_names("covariates", self.covariates)
        self.group = False if self.group == "none" else _one_name("group", self.group)
        self.instance = _one_name("instance", self.instance)
        self.sheet = _one_name("sheet", self.sheet)
        self.merge_by = False if self.merge_by == "none" else _one_name("merge_by", self.merge_by)
        self.layer = _one_name("layer", self.layer)
        self.classes = _many_names("classes", self.classes)
        self.where = _many_names("where", self.where)
        self.by = _one_name("by", self.by)
        self.label_table = _paths(self.label_table)
        self.arcsinh = _cofactor(self.arcsinh)
        _check_size(self.max_instances)
        check_choice("keep", self.keep, ("matched",))
        self.coords = _many_names("coords", self.coords)
        self.features = _many_names("features", self.features)
        self.ignore = _many_names("ignore", self.ignore)
        self.impute = "median" if self.impute is True else self.impute
        if self.compensate not in (None, True, False):
            raise ValueError(
                option("compensate") + f" takes True or False, not {self.compensate!r}"
            )
        check_choice("decimal", self.decimal, (".", ","))
        check_choice("impute", self.impute, ("median", "mean", "zero"))
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, TypeError):
            raise ValueError(
                option("encoding") + f" names no known encoding: {self.encoding!r}"
            ) from None

    def _check_labels(self) -> None:
        check_choice("task", self.task, list(TASKS))
        if self.labels or not (names := _many_names("label", self.label)):
            self.label = self.label if isinstance(self.label, str | bool) else None
            return
        self.label = ",".join(names)
        if self.task == MULTILABEL.name or set(self.label) & set(",*"):
            self.labels = names

    def _check_survival(self) -> None:
        if names := _many_names("time", self.time):
            self.time = ",".join(names)
            self.times = self.times or (names if "," in self.time else ())
        for keyword in ("event", "censored"):
            name = _one_name(keyword, getattr(self, keyword))
            # "cens=1" says that 1 means what the option says, whatever the column is called.
            self.is_event_confirmed |= bool(name and name.endswith("=1"))
            setattr(self, keyword, name and name.removesuffix("=1"))
        if not (self.time or self.event or self.censored or self.task == SURVIVAL.name):
            return
        if self.task not in (None, SURVIVAL.name):
            raise ValueError(
                "Times and events are for survival, and not for " + option("task", self.task)
            )
        if not self.time or bool(self.event) == bool(self.censored):
            either = option("event") + " (1 where the event happened) or "
            either += option("censored") + " (1 where it did not)"
            raise ValueError(
                "Survival needs " + option("time") + " and one of two columns: " + either
            )
        if self.label and not self.classes:
            advice = "Give " + option("classes") + " or no " + option("label")
            raise ValueError("Beside " + option("time") + " the label only chooses bags. " + advice)
        self.task, self.label = SURVIVAL.name, self.label if self.classes else False

    @cached_property
    def trained_on(self) -> Container[str]:
        """The names of the features that new bags must have."""
        return set(self.recipe.features or ()) if self.recipe else ()

    @property
    def found_in_training(self) -> dict[str, Any]:
        return self.recipe.found if self.recipe else {}

    @property
    def wants_target(self) -> bool:
        return self.label is not False or bool(self.time)

    @property
    def needs_label_table(self) -> bool:
        """Whether a folder's own table could matter."""
        asked = self.per_bag_columns, self.covariates, self.keep, self.where
        return self.wants_target or any(asked)

    def notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)

    def leave_out(self, ids: list[str], reason: str, fault: str) -> None:
        """Go on without these bags, if there are any and that is allowed."""
        if not (ids := self.kept(ids)):
            return
        if not self.keep:
            these = f"these {len(ids):,} bags" if ids[1:] else "this bag"
            raise ReadError(
                fault + f". To go on without {these}, give " + option("keep", "matched")
            )
        self.left_out.setdefault(reason, []).extend(ids)
        self.notice(f"Left out {counted(len(ids), 'bag')} with {reason}. " + fault)

    def kept(self, ids: Iterable[str]) -> list[str]:
        gone = {bag for some in self.left_out.values() for bag in some}
        return [bag for bag in ids if bag not in gone]

    @property
    def splits_path(self) -> Path | None:
        """Where the splits are, unless they are a column."""
        return splits_path(self.splits)

    @property
    def split_columns(self) -> list[str]:
        """What `splits` was given as, if that may name several columns."""
        is_list = isinstance(self.splits, str) and set(self.splits) & set(",*")
        return [str(self.splits)] if is_list and not self.splits_path else []

    @property
    def per_bag_columns(self) -> dict[Role, str]:
        """The columns that are asked for, and may be in the main file or in a label table."""
        names: dict[Role, Any] = {"group": self.group, "merge_by": self.merge_by}
        names["splits"] = None if self.splits_path or self.split_columns else self.splits
        names["label"] = None if self.labels else self.label
        names["time"] = None if self.times else self.time
        names |= {"event": self.event, "censored": self.censored}
        return {role: str(name) for role, name in names.items() if name}


def check_choice(keyword: str, value: object, allowed: Sequence[str]) -> None:
    if value and value not in allowed:
        raise ValueError(option(keyword) + f" takes one of {listed(allowed)}, not {value!r}")


def _check_size(value: Any) -> None:
    if not (value is None or is_count(value)):
        raise ValueError(option("max_instances") + f" takes a whole number above 0, not {value!r}")


def _paths(value: Any) -> list[Path]:
    paths = [value] if isinstance(value, str | os.PathLike) else value or ()
    return [Path(path).expanduser() for path in paths if path]


def _cofactor(value: Any) -> float | None:
    if value is None or value is False:
        return None
    if isinstance(value, bool) or not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise ValueError(
            option("arcsinh")
            + f" takes a cofactor above 0, such as 5 for mass and 150 for flow cytometry, "
            f"not {value!r}"
        )
    return float(value)


def _one_name(keyword: str, value: object) -> Any:
    if value is None or value is False:
        return value
    # YAML hands over a name such as 2024 as a number.
    if value is True or not isinstance(value, str | int):
        raise ValueError(option(keyword) + f" takes one name, not {value!r}")
    return str(value)


def _many_names(keyword: str, value: object) -> Any:
    if value is None or value is False:
        return value
    names = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return [str(_one_name(keyword, name)) for name in names] or None
