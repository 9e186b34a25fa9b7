"""A record of how training data was read, by which new data is read in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from bagspace.bags import Bags
from bagspace.io.columns.names import key

# Other options, such as the sheet or the label table, describe the training file alone.
_CARRIED_OVER = (
    *("bag", "instance", "coords", "features", "ignore", "merge_by", "decimal", "encoding"),
    *("impute", "layer", "arcsinh", "max_instances", "compensate"),
)
_ROLES_OF_TARGETS = ("label", "group", "time", "event", "censored")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How a model's training data was read. The values that fill gaps are its `fill_values_`.

    Attributes
    ----------
    options : dict
        The options of `read_dataset` that were given.
    columns : dict of str to list of str
        The columns that had a role, such as "bag" or "label", whether named or found.
    found : dict
        What the training file showed by itself: its "delimiter", its "decimal" mark, whether
        digits were "grouped", and whether all its FCS files were "compensated" or none.
    features : list of str or None
    n_features : int or None
    covariates : dict
        The categories of each covariate, or None for one that holds numbers.
    samples_by_position : bool
        In model files of format 1 and 2, `max_instances` chose rows by their place in the file.
    """

    options: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, list[str]] = field(default_factory=dict)
    found: dict[str, Any] = field(default_factory=dict)
    features: list[str] | None = None
    n_features: int | None = None
    covariates: dict[str, list[str] | None] = field(default_factory=dict)
    samples_by_position: bool = False

    @classmethod
    def of(cls, bags: Bags) -> Self:
        """The recipe of bags that were just read."""
        covariates = () if bags.covariates is None else bags.covariates.items()
        return cls(
            **bags.reading or {},
            features=None if bags.feature_names is None else list(bags.feature_names),
            n_features=bags.n_features,
            covariates={
                name: None if column.dtype.kind == "f" else sorted(set(column.dropna()))
                for name, column in covariates
            },
        )

    @property
    def carried_over(self) -> dict[str, Any]:
        """The options that hold for a new file too."""
        return {name: self.options[name] for name in _CARRIED_OVER if name in self.options}

    @property
    def withheld(self) -> list[str]:
        """The columns of targets and groups, which a new file may have and a model never sees."""
        found = (self.columns.get(role) or self.options.get(role) for role in _ROLES_OF_TARGETS)
        return [n for some in found if some for n in ([some] if isinstance(some, str) else some)]

    def feature_columns(self, names: Sequence[str]) -> set[int]:
        """Which of a new file's columns are the features, though case and spacing may differ."""
        trained = set(self.features or ())
        lacking = {key(name) for name in trained - set(names)}
        return {i for i, name in enumerate(names) if name in trained or key(name) in lacking}

    def covariate(self, column: str) -> str | None:
        """What a column of a new file was called as a covariate in training, if it was one."""
        if column in self.covariates:
            return column
        return next((name for name in self.covariates if key(name) == key(column)), None)
