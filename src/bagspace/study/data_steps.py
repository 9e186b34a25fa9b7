"""The steps from a dataset's source to its stored bags."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace._files import PathLike, atomic_path, write_json
from bagspace.bags.scaling import standardize
from bagspace.datasets.instance_labels import load_instance_labels
from bagspace.datasets.load import load_dataset
from bagspace.evaluation.problem import Problem
from bagspace.study.own_data import read_instance_labels, read_problem

Source = Mapping[str, Any]


def build_bags(source: Source, config: Source, bags: PathLike, summary: PathLike) -> None:
    """Store a dataset, and its row of Table 1."""
    if "path" in source:
        problem = read_problem(source)
    else:
        loaded, y = load_dataset(source["name"], cache=config["cache"], mirror=config.get("mirror"))
        problem = Problem(loaded, y.astype(str), positive="1")
    problem.save(bags)
    write_json(summary, {"dataset": source["name"], **_summarize(problem)})


def scale_bags(bags: PathLike, output: PathLike) -> None:
    """Z-score over the whole dataset, as the paper does. No label takes part."""
    problem = Problem.load(bags)
    problem.with_bags(standardize(problem.bags)).save(output)


def label_instances(source: Source, config: Source, output: PathLike) -> None:
    """Store each instance's label: 1, 0, or -1 for none."""
    labels: NDArray[Any]
    if "path" in source:
        labels = read_instance_labels(source)
    else:
        cache, mirror = config["cache"], config.get("mirror")
        labels = load_instance_labels(source["name"], cache=cache, mirror=mirror)
    with atomic_path(output) as scratch:
        np.save(scratch, labels)


def _summarize(problem: Problem) -> dict[str, Any]:
    bags = problem.bags
    counts = np.unique(problem.y, return_counts=True)[1].tolist()
    classes: dict[str, Any] = {"positive_bags": counts[1], "negative_bags": counts[0]}
    if problem.positive is None:
        listed = ", ".join(f"{c}: {n}" for c, n in zip(problem.class_names, counts, strict=True))
        classes = {"positive_bags": None, "negative_bags": None, "classes": listed}
    return classes | {
        "features": bags.n_features,
        "instances": bags.n_instances,
        "mean_bag_size": float(bags.sizes.mean()),
        "min_bag_size": int(bags.sizes.min()),
        "max_bag_size": int(bags.sizes.max()),
    }
