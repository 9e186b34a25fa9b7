"""The options for reading a file, and the notices that are gathered while it is read."""

import math
import os
from collections.abc import Callable, Collection, Container, Iterable, Sequence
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

# The options that take one name, and those that take a name or a list of names.
_ONE_NAME = ("bag", "group", "instance", "sheet", "merge_by", "layer", "by")
_MANY_NAMES = ("covariates", "classes", "where", "coords", "features", "ignore")


@dataclass
class ReadOptions:
    """The validated options of `read_dataset`, and the state of the reading that they direct."""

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

    # No user sets the rest.
    labels: Sequence[str] = ()  # The entries of `label`, if they may name several columns.
    times: Sequence[str] = ()  # The same for `time`.
    is_event_confirmed: bool = False  # The column of events was given as "name=1".
    recipe: Recipe | None = None  # How the training data was read, if these are new bags.
    withheld: Sequence[str] = ()  # The columns of targets, which must not become features.
    bag_ids: Container[str] | None = None  # The bags that a label table is about.
    bags_sheet: str | None = None  # The sheet that has the bags, and so is no label table.
    has_header: bool = False
    is_ragged: bool = False  # Columns may differ in length, as lists of ids do.
    counts_by_chance: bool = False  # A first row of 0, 1, 2 is data.
    has_sentences: bool = False  # Cells are free text, with spaces, commas and line breaks.
    device: str = "cpu"  # It embeds raw objects.
    progress: Callable[[float, float], None] | None = None  # It is told how many are embedded.
    # Copies of the options share these.
    found: dict[str, Any] = field(default_factory=dict)  # It becomes `Recipe.found`.
    notices: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for keyword in _ONE_NAME:
            setattr(self, keyword, _one_name(keyword, getattr(self, keyword)))
        for keyword in _MANY_NAMES:
            setattr(self, keyword, many_names(keyword, getattr(self, keyword)))
        self._check_labels()
        self._check_survival()
        self.group = False if self.group == "none" else self.group
        self.merge_by = False if self.merge_by == "none" else self.merge_by
        self.impute = "median" if self.impute is True else self.impute
        self.label_table = _paths(self.label_table)
        self.arcsinh = _cofactor(self.arcsinh)
        check_choice("keep", self.keep, ("matched",))
        check_choice("decimal", self.decimal, (".", ","))
        check_choice("impute", self.impute, ("median", "mean", "zero"))
        if not (self.max_instances is None or is_count(self.max_instances)):
            raise _bad_value("max_instances", "a whole number above 0", self.max_instances)
        if self.compensate not in (None, True, False):
            raise _bad_value("compensate", "True or False", self.compensate)
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, TypeError):
            raise _bad_value("encoding", "an encoding such as 'cp1251'", self.encoding) from None

    def _check_labels(self) -> None:
        check_choice("task", self.task, list(TASKS))
        if self.labels or not (names := many_names("label", self.label)):
            self.label = self.label if isinstance(self.label, str | bool) else None
            return
        self.label = ",".join(names)
        if self.task == MULTILABEL.name or set(self.label) & set(",*"):
            self.labels = names

    def _check_survival(self) -> None:
        if names := many_names("time", self.time):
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
                "Times and events are for survival. Leave them out, or leave out "
                + option("task", self.task)
            )
        if not self.time or bool(self.event) == bool(self.censored):
            either = option("event") + " (1 where the event happened) or "
            either += option("censored") + " (1 where it did not)"
            raise ValueError(
                "Survival needs " + option("time") + " and one of two columns: " + either
            )
        if self.label and not self.classes:
            advice = (
                "Name the classes to keep with "
                + option("classes")
                + ", or leave out "
                + option("label")
            )
            raise ValueError("In survival analysis, the label only chooses bags. " + advice)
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
        """Whether any option needs the labels.csv that a folder may have."""
        asked = self.per_bag_columns, self.covariates, self.keep, self.where
        return self.wants_target or any(asked)

    def notice(self, text: str) -> None:
        """Tell the user of a choice, once."""
        if text not in self.notices:
            self.notices.append(text)

    def leave_out(self, ids: list[str], reason: str, fault: str) -> None:
        """Go on without these bags if `keep` allows it, and otherwise raise the `fault`."""
        if not (ids := self.kept(ids)):
            return
        if not self.keep:
            these = f"these {len(ids):,} bags" if ids[1:] else "this bag"
            raise ReadError(
                fault + f". To go on without {these}, give " + option("keep", "matched")
            )
        self.record_left_out(ids, reason, f"with {reason}. " + fault)

    def record_left_out(self, ids: list[str], reason: str, why: str) -> None:
        """Leave out these bags, with a notice that ends in `why`."""
        self.left_out.setdefault(reason, []).extend(ids)
        self.notice(f"Left out {counted(len(ids), 'bag')} " + why)

    def leave_out_empty(self, folder: Path, ids: Iterable[str], filled: Collection[str]) -> None:
        """Leave out those of a folder's bags that are not `filled` with any instances."""
        if not filled:
            raise ReadError(f"{folder} has no bag with instances, since all its files are empty")
        empty = [bag for bag in ids if bag not in filled]
        fault = f"In {folder}, the files of these bags have no rows: {listed(empty, 5)}"
        self.leave_out(empty, "no instances", fault)

    def kept(self, ids: Iterable[str]) -> list[str]:
        """Those of the bags that have not been left out so far."""
        gone = {bag for some in self.left_out.values() for bag in some}
        return [bag for bag in ids if bag not in gone]

    @property
    def splits_path(self) -> Path | None:
        """The file, folder or pattern that `splits` names, or None if it names columns."""
        return splits_path(self.splits)

    @property
    def split_columns(self) -> list[str]:
        """The option `splits`, if it is a list or pattern of columns."""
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
        raise _bad_value(keyword, f"one of {listed(allowed)}", value)


def _bad_value(keyword: str, expected: str, value: object) -> ValueError:
    return ValueError(option(keyword) + f" takes {expected}, not {value!r}")


def _paths(value: Any) -> list[Path]:
    paths = [value] if isinstance(value, str | os.PathLike) else value or ()
    return [Path(path).expanduser() for path in paths if path]


def _cofactor(value: Any) -> float | None:
    if value is None or value is False:
        return None
    if isinstance(value, bool) or not (isinstance(value, Real) and 0 < float(value) < math.inf):
        expected = "a cofactor above 0, such as 5 for mass and 150 for flow cytometry"
        raise _bad_value("arcsinh", expected, value)
    return float(value)


def _one_name(keyword: str, value: object) -> Any:
    if value is None or value is False:
        return value
    # YAML hands over a name such as 2024 as a number.
    if value is True or not isinstance(value, str | int):
        raise _bad_value(keyword, "one name", value)
    return str(value)


def many_names(keyword: str, value: object) -> Any:
    """Return an option's name or names as a list. None and False are returned as they are."""
    if value is None or value is False:
        return value
    names = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return [str(_one_name(keyword, name)) for name in names] or None
