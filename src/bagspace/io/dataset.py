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
from bagspace.io.input_table import column_numbers
from bagspace.tasks.catalog import CLASSIFICATION, TASKS
from bagspace.tasks.multilabel import named
from bagspace.tasks.target import Labels, Target
from bagspace.utils.files import PathLike

# The two reasons for which bags can be kept together.
RELATED, COPIES = "related", "copies"


@dataclass(frozen=True, eq=False)
class Dataset:
    """Bags, their labels, and everything else that their file says about them.

    `read_dataset` returns one. `save` writes it to a single file, and `load` reads that.

    Attributes
    ----------
    bags : Bags
        The bags, in the order in which they first appear in the file. They have `feature_names`,
        `instance_ids`, `coords` and `annotations` if the file does, and the `covariates` that were
        asked for.
    y : ndarray or None
        Each bag's label as the file has it: a number, a truth value or text. For survival, it is a
        structured array with the fields `event` and `time`. For several labels, it is a matrix of 0
        and 1 with a column for each name in `columns["label"]`. It is None if the file has no
        labels.
    groups : ndarray of str, or None
        The same as `bags.groups`. Related bags, such as one patient's slides or copies of a bag,
        have the same value and stay on one side of every split.
    instance_labels : ndarray or None
        The label of each row of `bags.instances`: 1, 0, or −1 if it has none.
    columns : dict of str to tuple of str
        The names of the columns that have each role. The roles are "bag", "label", "time", "event",
        "censored", "covariates", "group", "merge_by", "splits", "by", "instance", "instance_label",
        "coords", "features" and "ignored". A role that no column has is left out.
    notices : tuple of str
        A message for each choice that was made while reading.
    format : str
        One of `FORMATS`, or "benchmark". It is empty for bags that came from no file.
    splits : tuple of (train, test), or None
        The indices of the training and test bags in each split that the option `splits` gave. It
        can be passed to scikit-learn as `cv`.
    bag_columns : dict of str to ndarray
        The columns that have no role and one value for each bag, such as its site. Each value is
        text, or None for an empty cell.
    left_out : dict of str to tuple of str
        For each reason, such as "no label", the ids of the bags that were left out for it.
    leaks : tuple of str
        Those of the `notices` which warn that scores on this dataset could be too good.
    task : str
        "classification", "regression", "survival" or "multilabel".
    positive : str or None
        The class to detect, if a study has chosen one.
    grouped_as : tuple of str
        Why bags share a group. It holds "related", "copies", both or neither.
    merged_from : ndarray of str, or None
        If bags were merged with `merge_by`, the id of the original bag of each instance. It is not
        saved.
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
        """The group of each bag, such as its patient, or None if the bags are unrelated."""
        return self.bags.groups

    @property
    def subgroups(self) -> NDArray[np.object_] | None:
        """Each bag's value in the column by which a report divides the bags, if there is one."""
        return self.bag_columns[self.columns["by"][0]] if "by" in self.columns else None

    @property
    def named_y(self) -> Any:
        """`y`, as a data frame with the labels' names if each bag has several labels."""
        return None if self.y is None else named(self.y, self.columns.get("label", ()))

    @property
    def feature_columns(self) -> list[str]:
        """The name by which an option refers to each feature, or else its number in the file."""
        names = self.columns.get("features") or self.bags.feature_names
        return column_numbers(self.bags.n_features) if names is None else list(names)

    @cached_property
    def labels(self) -> Labels:
        """Each bag's target as text."""
        return TASKS[self.task].target_class().texts(self.named_y)

    @cached_property
    def target(self) -> Target:
        """The object that says how this task's labels are predicted and scored."""
        return TASKS[self.task].target_class().of(self.labels, self.positive)

    @cached_property
    def study_y(self) -> NDArray[Any]:
        """The targets as a study gives them to its methods, such as 1 for the positive class."""
        return self.target.y(self.labels)

    @property
    def strata(self) -> NDArray[Any]:
        """A value for each bag, such as its class, whose proportions a stratified split keeps."""
        return self.target.strata(self.study_y)

    @property
    def sides(self) -> NDArray[np.int8] | None:
        """`splits` as a matrix, which has a row for each split with the `Side` of every bag."""
        return None if self.splits is None else as_sides(self.splits, len(self.bags))

    def with_bags(self, bags: Bags) -> "Dataset":
        """Return the same dataset with other instances, and with the same groups."""
        return replace(self, bags=bags.replace(groups=self.groups))

    def with_notice(self, text: str, *, is_leak: bool = False) -> "Dataset":
        """Return the dataset with one more notice, which is also among `leaks` if `is_leak`."""
        leaks = (*self.leaks, text) if is_leak else self.leaks
        return replace(self, notices=(*self.notices, text), leaks=leaks)

    def scaled_on(self, train: NDArray[np.int64]) -> Bags:
        """Return all the bags, imputed and z-scored with the statistics of the bags at `train`."""
        bags = filled_from(self.bags, train)
        return apply_scaling(bags, *learn_scaling(bags[train]))

    def save(self, path: PathLike) -> None:
        """Write the dataset to one file, which `load` reads. Nothing is pickled.

        Parameters
        ----------
        path : str or path
            The .npz file to write.
        """
        write_dataset(path, self)

    @classmethod
    def load(cls, path: PathLike) -> "Dataset":
        """Read a dataset that `save` wrote.

        Parameters
        ----------
        path : str or path
            The .npz file. A large dense matrix stays in it, and is mapped into memory.

        Returns
        -------
        Dataset
        """
        return cls(**read_fields(path))
