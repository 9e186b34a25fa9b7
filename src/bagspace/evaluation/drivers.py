"""What drove a fitted model's scores of bags that it has not seen. No label is read."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.scaling import learn_scaling
from bagspace.bags.segments import pooled
from bagspace.evaluation.records import Drivers
from bagspace.io.input_table import SLIDE
from bagspace.models import explain_bags
from bagspace.models.marks import annotation_columns, are_alike, top_instances

# Explaining costs more than predicting. A few bags are always explained, and more up to a limit.
_FEWEST_BAGS, _MOST_INSTANCES = 4, 10_000


def find_drivers(
    model: Any, bags: Bags, scores: NDArray[Any], outputs: Mapping[str, Any]
) -> list[Drivers]:
    """For each output (a column of `scores`), describe the top instances of the top bags.

    The top bags are the half that score highest, or with k outputs the highest 1/k. Every bag has
    the same weight.
    """
    # The slide that an instance of a merged bag came from is no kind of instance.
    kinds = {name: own for name, own in (bags.annotations or {}).items() if name != SLIDE}
    pairs, members = annotation_columns(kinds, bags.n_instances)
    usual, shares = (pooled(matrix, bags).mean(axis=0) for matrix in (bags.matrix, members))
    spread, found = learn_scaling(bags)[1], []
    columns = scores.reshape(len(bags), -1).T
    for (towards, label), column in zip(outputs.items(), columns, strict=True):
        chosen = _highest(column, bags.sizes, len(outputs))
        # A cohort's coordinates take much memory, and no driver needs them.
        explained = explain_bags(model, bags[chosen].replace(coords=None), label=label)
        tops = [
            bags.offsets[bag] + np.flatnonzero(top_instances(why.instance_scores))
            for bag, why in zip(chosen, explained, strict=True)
            if len(why.instance_scores) == 1 or not are_alike(why.instance_scores)
        ]
        features = (_mean_of(bags.matrix, tops) - usual) / spread if tops else np.empty(0)
        among = zip(pairs, _mean_of(members, tops), shares, strict=True) if tops else ()
        annotations = {f"{name} = {value}": (float(a), float(b)) for (name, value), a, b in among}
        found.append(
            Drivers(towards, features.round(4).tolist(), annotations, _parts(model, bags, label))
        )
    return found


def _highest(scores: NDArray[Any], sizes: NDArray[Any], n_outputs: int) -> NDArray[np.intp]:
    order = np.argsort(-scores, kind="stable")[: -(-len(scores) // max(2, n_outputs))]
    affordable = np.count_nonzero(sizes[order].cumsum() <= _MOST_INSTANCES / n_outputs)
    return order[: max(affordable, -(-_FEWEST_BAGS // n_outputs))]


def _mean_of(matrix: Any, rows_by_bag: list[NDArray[Any]]) -> NDArray[np.float64]:
    return np.mean([matrix[rows].mean(axis=0, dtype=np.float64) for rows in rows_by_bag], axis=0)


def _parts(model: Any, bags: Bags, label: Any) -> dict[str, float]:
    if not hasattr(model, "covariate_scores"):
        return {}
    spread = model.covariate_scores(bags, label=label).std(axis=0)
    return dict(zip(model.covariate_names_in_, spread.tolist(), strict=True))
