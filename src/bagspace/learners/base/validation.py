"""Checks of new bags against those that an estimator was fitted on."""

import warnings
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from bagspace.bags import Bags
from bagspace.bags.gaps import FillValues, fill_values, filled
from bagspace.bags.rows import by_blocks
from bagspace.io.raw.record import refuse_other_features
from bagspace.utils.machine import require_memory
from bagspace.utils.messages import option


def record_features(estimator: Any, bags: Bags) -> Bags:
    """Remember the training bags' features on the estimator, and return the bags with gaps filled.

    The values that fill the gaps come from these bags alone, and are remembered too.
    """
    estimator.n_features_in_ = bags.n_features
    for name in ("feature_names_in_", "fill_values_", "reading_"):
        vars(estimator).pop(name, None)
    if bags.feature_names is not None:
        estimator.feature_names_in_ = bags.feature_names
    if bags.reading is not None:
        estimator.reading_ = bags.reading
    if bags.gaps is None:
        return bags
    estimator.fill_values_ = fill_values(bags)
    return filled(bags, estimator.fill_values_)


def align_features(estimator: Any, bags: Bags) -> Bags:
    """Return new bags with the columns that the estimator was fitted on, and with gaps filled.

    Columns are matched by name where both have names.
    """
    refuse_other_features(getattr(estimator, "reading_", None), bags.reading)
    gaps = bags.gaps
    wanted, given = getattr(estimator, "feature_names_in_", None), bags.feature_names
    if wanted is not None and given is not None and not np.array_equal(wanted, given):
        columns = {name: column for column, name in enumerate(given)}
        if missing := [name for name in wanted if name not in columns]:
            raise ValueError(f"The bags lack the feature {missing[0]!r}, which was used in fit")
        if len(columns) < len(given) or len(set(wanted)) < len(wanted):
            raise ValueError("Features that share a name must come in the order used in fit")
        order = [columns[name] for name in wanted]
        bags = bags.with_instances(by_blocks(bags.matrix, lambda rows: rows[:, order]))
        bags.feature_names, bags.gaps = wanted, None if gaps is None else gaps[:, order]
    if bags.n_features != estimator.n_features_in_:
        raise ValueError(
            f"Bag {bags.ids[0]!r} has {bags.n_features} features, but "
            f"{type(estimator).__name__} was fitted on {estimator.n_features_in_}"
        )
    return filled(bags, _stored_fill_values(estimator) if gaps and gaps.cells.nnz else {})


def _stored_fill_values(estimator: Any) -> FillValues:
    """The values for gaps. A model that was fitted without `impute` uses its scaler's means."""
    if hasattr(estimator, "fill_values_"):
        return estimator.fill_values_
    fact = "The bags have gaps, and the model stored no values to fill them with"
    if (means := getattr(getattr(estimator, "scaler_", estimator), "mean_", None)) is None:
        raise ValueError(f"{fact}. Fit it again on bags that were read with " + option("impute"))
    warnings.warn(f"{fact}, so they get the means of its training bags", stacklevel=2)
    return {"median": means, "mean": means}


def with_bags_as_input(tags: Any) -> Any:
    """Return scikit-learn's tags, changed to say that the estimator takes dense or sparse bags."""
    tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
    tags.input_tags.sparse = True
    return tags


def match_storage(bags: Bags, sparse: bool) -> Bags:
    """Return the bags with sparse or with dense instances; themselves if they are so already."""
    if bags.is_sparse == sparse:
        return bags
    if sparse:
        return bags.with_instances(csr_array(bags.instances))
    size = bags.n_instances * bags.n_features * bags.instances.dtype.itemsize
    require_memory(size, "A dense copy of these sparse bags", "Pass fewer bags at a time.")
    return bags.with_instances(bags.instances.toarray())
