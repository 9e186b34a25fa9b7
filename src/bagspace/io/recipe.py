"""Reading new data as a model's training data was read, and matching the features."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from bagspace.bags import Bags, as_bags
from bagspace.bags.rows import by_blocks, is_dense
from bagspace.io.columns.names import caseless, snake_case
from bagspace.io.errors import ReadWarning, listed

# Other options, such as the sheet or the label table, describe the training file alone.
_CARRIED_OVER = (
    *("bag", "instance", "coords", "features", "ignore", "merge_by", "decimal", "encoding"),
    *("impute", "layer", "arcsinh", "max_instances", "compensate"),
)
_ROLES_OF_TARGETS = ("label", "group", "time", "event", "censored")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How a model's training data was read, so that new data can be read in the same way.

    The values that fill missing features are not here, but in the model's `fill_values_`.

    Attributes
    ----------
    options : dict
        The options of `read_dataset` that were given.
    columns : dict of str to list of str
        The columns that had a role, such as "bag" or "label", whether named or found.
    found : dict
        What was detected in the training file: its "delimiter", its "decimal" mark, whether digits
        were "grouped" in thousands, and whether its FCS files were "compensated". FCS files have
        the "standard_scale" unless an earlier release read them.
    features : list of str or None
        The names of the features, if they had any.
    n_features : int or None
        The number of features.
    covariates : dict
        The categories of each covariate, or None for one that holds numbers.
    samples_by_position : bool
        Whether `max_instances` chose rows by their place in the file, as it did for model files of
        versions 1 and 2.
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
        lacking = {snake_case(name) for name in trained - set(names)}
        return {i for i, name in enumerate(names) if name in trained or snake_case(name) in lacking}

    def covariate(self, column: str) -> str | None:
        """What a column of a new file was called as a covariate in training, if it was one."""
        if column in self.covariates:
            return column
        return next(
            (name for name in self.covariates if snake_case(name) == snake_case(column)), None
        )


def match_features(bags: Bags, feature_names: Iterable[str] | None, n_features: int) -> Bags:
    """Give new bags the features of the training bags, in the same order.

    Features are matched by name if both sides have names, and otherwise by position. Features that
    the training bags did not have are dropped. Sparse bags are padded with zeros, because a sparse
    file ends at the last index that it uses.

    Parameters
    ----------
    bags : Bags
        The new bags.
    feature_names : sequence of str, or None
        The names of the training bags' features, or None if they had none.
    n_features : int
        The number of the training bags' features.

    Returns
    -------
    Bags
        The new bags with the training bags' features.

    Raises
    ------
    ValueError
        If a named feature is missing, or if dense bags without names have another number of
        features.

    Warns
    -----
    ReadWarning
        If features are dropped.

    Examples
    --------
    >>> bags = Bags([[[1, 2]]], feature_names=["b", "a"])
    >>> match_features(bags, ["a", "b"], 2)[0].tolist()
    [[2.0, 1.0]]
    """
    warn = partial(warnings.warn, category=ReadWarning, stacklevel=3)
    return with_features(as_bags(bags), feature_names, n_features, warn)


def with_features(
    bags: Bags, feature_names: Iterable[str] | None, n_features: int, tell: Callable[[str], None]
) -> Bags:
    """Do `match_features`, and `tell` which columns are left out."""
    wanted = None if feature_names is None else [str(name) for name in feature_names]
    have = None if bags.feature_names is None else bags.feature_names.tolist()
    if wanted is not None and len(wanted) != n_features:
        raise ValueError(f"feature_names has {len(wanted)} names, but n_features is {n_features}")
    if have == wanted and bags.n_features == n_features:
        return bags
    # The features of a sparse file are named by their indices, which match only other indices.
    by_index = bags.is_sparse and have is not None and all(map(str.isdigit, have))
    if wanted is None or have is None or (by_index and not all(map(str.isdigit, wanted))):
        if bags.n_features == n_features:
            return bags
        sources = _by_position(bags, n_features)
    else:
        sources = _by_name(have, wanted, pad=by_index)
    if len(extra := np.setdiff1d(np.arange(bags.n_features), sources)):
        names = listed([have[index] if have else index + 1 for index in extra.tolist()])
        tell(f"The model was not trained on these columns, which are left out: {names}")
    matched = bags.with_instances(_take_columns(bags.matrix, np.array(sources)))
    matched.feature_names = None if wanted is None else np.array(wanted, dtype=object)
    if gaps := bags.gaps:
        matched.gaps = replace(gaps, cells=_take_columns(gaps.cells, np.array(sources)))
    return matched


def _by_position(bags: Bags, n_features: int) -> list[int]:
    if not bags.is_sparse:
        raise ValueError(
            f"The bags have {bags.n_features} features, but the model was trained on {n_features}"
        )
    return [index if index < bags.n_features else -1 for index in range(n_features)]


def _by_name(have: list[str], wanted: list[str], pad: bool) -> list[int]:
    """Each wanted column's position, or −1 for one of zeros."""
    exact = {name: index for index, name in enumerate(have)}
    if len(exact) < len(have):
        twice = [name for name, times in Counter(have).items() if times > 1]
        raise ValueError(
            f"The features cannot be matched by name, because several are named {listed(twice)}. "
            "Give each a name of its own"
        )
    sources = [exact.get(name, -1) for name in wanted]
    if pad:
        return sources
    spare: dict[str, list[int]] = {}
    for name in exact.keys() - set(wanted):
        spare.setdefault(caseless(name), []).append(exact[name])
    for position, name in enumerate(wanted):
        if sources[position] < 0 and len(spare.get(caseless(name), ())) == 1:
            sources[position] = spare.pop(caseless(name))[0]
    if missing := [name for name, source in zip(wanted, sources, strict=True) if source < 0]:
        raise ValueError(f"The bags lack columns that the model was trained on: {listed(missing)}")
    return sources


def _take_columns(matrix: Any, sources: Any) -> Any:
    if is_dense(matrix):
        return by_blocks(matrix, lambda rows: rows.take(sources, axis=1))
    from scipy.sparse import csr_array

    wider = (matrix.shape[0], matrix.shape[1] + 1)  # Its last column is all zeros.
    return csr_array((matrix.data, matrix.indices, matrix.indptr), shape=wider)[:, sources]
