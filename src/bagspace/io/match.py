"""Giving new bags the columns that a model was trained on."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bagspace.bags import Bags, as_bags
from bagspace.bags.rows import by_blocks, is_dense
from bagspace.io.errors import ReadWarning, listed


def match_features(bags: Bags, feature_names: Iterable[str] | None, n_features: int) -> Bags:
    """Arrange the columns of `bags` as those of the training bags were.

    Columns are matched by name if both sides have names, and otherwise by position. A sparse
    file ends at the last index that it uses, so it is padded with zeros. Columns that training
    did not have are dropped, with a `ReadWarning`.

    Parameters
    ----------
    bags : Bags
    feature_names : sequence of str, or None
    n_features : int
        Those of the training bags.

    Raises
    ------
    ValueError
        Naming the columns that are missing, or if unnamed dense columns differ in number.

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
        raise ValueError(f"Got {len(wanted)} feature names for {n_features} features")
    if have == wanted and bags.n_features == n_features:
        return bags
    # The indices of a sparse file are names only to other indices.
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
            f"The bags have {bags.n_features} features and the model was trained on {n_features}"
        )
    return [index if index < bags.n_features else -1 for index in range(n_features)]


def _by_name(have: list[str], wanted: list[str], pad: bool) -> list[int]:
    """Each wanted column's position, or −1 for one of zeros."""
    exact = {name: index for index, name in enumerate(have)}
    if len(exact) < len(have):
        twice = [name for name, times in Counter(have).items() if times > 1]
        raise ValueError(f"Columns cannot be matched by name, as several are named {listed(twice)}")
    sources = [exact.get(name, -1) for name in wanted]
    if pad:
        return sources
    # Case and spacing may differ, but not signs: logP+ is not logP-.
    spare: dict[str, list[int]] = {}
    for name in exact.keys() - set(wanted):
        spare.setdefault(_loose(name), []).append(exact[name])
    for position, name in enumerate(wanted):
        if sources[position] < 0 and len(spare.get(_loose(name), ())) == 1:
            sources[position] = spare.pop(_loose(name))[0]
    if missing := [name for name, source in zip(wanted, sources, strict=True) if source < 0]:
        raise ValueError(f"The bags lack columns that the model was trained on: {listed(missing)}")
    return sources


def _loose(name: str) -> str:
    return "_".join(name.casefold().split())


def _take_columns(matrix: Any, sources: Any) -> Any:
    if is_dense(matrix):
        return by_blocks(matrix, lambda rows: rows.take(sources, axis=1))
    from scipy.sparse import csr_array

    wider = (matrix.shape[0], matrix.shape[1] + 1)  # Its last column is all zeros.
    return csr_array((matrix.data, matrix.indices, matrix.indptr), shape=wider)[:, sources]
