"""A dataset: bags, their targets, and all else that is known of them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.gaps import filled_from
from bagspace.bags.scaling import apply_scaling, learn_scaling
from bagspace.bags.splits import Split, as_sides
from bagspace.io.dataset_file import read_fields, write_dataset
from bagspace.tasks.catalog import CLASSIFICATION, TASKS
from bagspace.tasks.multilabel import named
from bagspace.tasks.target import Labels, Target
from bagspace.utils.files import PathLike

# The two reasons for which bags can be kept together.
RELATED, COPIES = "related", "copies"


@dataclass(frozen=True, eq=False)
class Dataset:
    """Bags with all else that their file says about them.

    Attributes
    ----------
    bags : Bags
        With `feature_names`, `instance_ids`, `coords` and `annotations` where the file has them,
        and the `covariates` that were asked for.
    y : ndarray or None
        Each bag's label as the file has it: a whole number, number, truth value or text. For
        survival, a structured array of `event` and `time`. Of several labels, a 0/1 matrix with a
        column for each of `columns["label"]`.
    groups : ndarray of str, or None
        `bags.groups`: a name that related bags share, such as a patient's, and so do copies.
    instance_labels : ndarray or None
        For each row of `bags.instances`: 1, 0, or −1 for unlabelled.
    columns : dict of str to tuple of str
        The columns taken for "bag", "label", "time", "event", "censored", "covariates", "group",
        "merge_by", "splits", "by", "instance", "instance_label", "coords" and "features", and those
        "ignored". A role without a column has no key.
    notices : tuple of str
        The choices that the reader made.
    format : str
        One of `FORMATS`, or "benchmark". It is empty for bags that came from no file.
    splits : tuple of (train, test), or None
        The bags' indices in each split that `splits` gave, as scikit-learn takes them for `cv`.
    bag_columns : dict of str to ndarray
        The columns without a role that have one value for each bag: its text, or None.
    left_out : dict of str to tuple of str
        The ids of the bags that were left out, by the reason.
    leaks : tuple of str
        Those of the `notices` that point to a way in which scores could be too good.
    task : str
        "classification", "regression", "survival" or "multilabel".
    positive : str or None
        In a study, the class that is to be detected.
    grouped_as : tuple of str
        Why bags share a group: "related", "copies", both or neither.
    merged_from : ndarray of str, or None
        With `merge_by`, the id of the file's bag that each instance came from. It is not saved.

    Examples
    --------
    See `read_dataset`.
    """

    bags: Bags
    y: NDArray[Any] | None
    instance_labels: NDArray[np.int64] | None = None
    columns: dict[str, tuple[str, ...]] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    format: str = ""
    splits: tuple[Split, ...] | None = None
    bag_columns: dict[str, NDArray[np.object_]] = field(default_factory=dict)
    left_out: dict[str, tuple[str, ...]] = field(default_factory=dict)
    leaks: tuple[str, ...] = ()
    task: str = CLASSIFICATION.name
    positive: str | None = None
    grouped_as: tuple[str, ...] = ()
    merged_from: NDArray[np.object_] | None = None

    @property
    def groups(self) -> NDArray[np.object_] | None:
        return self.bags.groups

    @property
    def subgroups(self) -> NDArray[np.object_] | None:
        """Each bag's value in the column by which a report divides the bags, if there is one."""
        return self.bag_columns[self.columns["by"][0]] if "by" in self.columns else None

    @property
    def named_y(self) -> Any:
        """`y`; of several labels, as a data frame that has their names."""
        return None if self.y is None else named(self.y, self.columns.get("label", ()))

    @property
    def feature_columns(self) -> list[str]:
        """What the options call each feature: its name, or its number in the file."""
        if (names := self.columns.get("features") or self.bags.feature_names) is None:
            return [str(number) for number in range(1, self.bags.n_features + 1)]
        return list(names)

    @cached_property
    def labels(self) -> Labels:
        """Each bag's target as text."""
        return TASKS[self.task].target_class().texts(self.named_y)

    @cached_property
    def target(self) -> Target:
        """What the labels mean in this task: how they are predicted and scored."""
        return TASKS[self.task].target_class().of(self.labels, self.positive)

    @cached_property
    def study_y(self) -> NDArray[Any]:
        """The targets as a study gives them to its methods, such as 1 for the positive class."""
        return self.target.y(self.labels)

    @property
    def strata(self) -> NDArray[Any]:
        """The kinds of bag that a split keeps in proportion."""
        return self.target.strata(self.study_y)

    @property
    def sides(self) -> NDArray[np.int8] | None:
        """`splits` as a row for each, with every bag's `Side`."""
        return None if self.splits is None else as_sides(self.splits, len(self.bags))

    def with_bags(self, bags: Bags) -> "Dataset":
        """The same dataset with other instances. The groups stay."""
        return replace(self, bags=bags.replace(groups=self.groups))

    def with_notice(self, text: str, *, is_leak: bool = False) -> "Dataset":
        leaks = (*self.leaks, text) if is_leak else self.leaks
        return replace(self, notices=(*self.notices, text), leaks=leaks)

    def scaled_on(self, train: NDArray[np.int64]) -> Bags:
        """All the bags, filled and z-scored from the training bags alone."""
        bags = filled_from(self.bags, train)
        return apply_scaling(bags, *learn_scaling(bags[train]))

    def save(self, path: PathLike) -> None:
        """Write the dataset to one .npz file, which `load` reads. Nothing is pickled."""
        write_dataset(path, self)

    @classmethod
    def load(cls, path: PathLike) -> "Dataset":
        """Read what `save` wrote. Large dense instances are mapped from the file, not read."""
        return cls(**read_fields(path))
