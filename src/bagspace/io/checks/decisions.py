"""What a check can decide: to go on, to change the dataset, or to stop and ask."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bagspace.io.dataset import Dataset
from bagspace.io.options import ReadOptions


@dataclass(frozen=True)
class GoOn:
    """The result will be right, but the user should know `text`. A warning heads the report."""

    text: str
    is_warning: bool = False


@dataclass(frozen=True)
class Change:
    """The result would be wrong, so `dataset` is used. The `text` says how to overrule that."""

    dataset: Dataset
    text: str = ""
    is_warning: bool = False


@dataclass(frozen=True)
class Stop:
    """Only the user can know what is right. The `text` names the options that say it."""

    text: str


Decisions = Iterator[GoOn | Change | Stop]
Check = Callable[[Dataset, ReadOptions], Decisions]
