"""The steps from a dataset's source to its stored bags."""

import numpy as np

from bagspace._files import PathLike, atomic_path, write_json
from bagspace.datasets import load_dataset, load_instance_labels
from bagspace.evaluation.problem import Problem
from bagspace.study.jobs import Places, Source
from bagspace.study.steps.own_data import read_instance_labels, read_problem


def build_bags(source: Source, places: Places, bags: PathLike, summary: PathLike) -> None:
    """Store a dataset, and its row of Table 1."""
    if source.path:
        problem = read_problem(source)
    else:
        loaded, y = load_dataset(source.name, cache=places.cache, mirror=places.mirror)
        problem = Problem(loaded, y.astype(str), positive="1", task=source.task)
    problem.save(bags)
    sizes = problem.bags.sizes
    row = {
        "dataset": source.name,
        **problem.target.summary(problem.y),
        "features": problem.bags.n_features,
        "instances": problem.bags.n_instances,
        "mean_bag_size": float(sizes.mean()),
        "min_bag_size": int(sizes.min()),
        "max_bag_size": int(sizes.max()),
    }
    write_json(summary, row)


def label_instances(source: Source, places: Places, output: PathLike) -> None:
    """Store each instance's label: 1, 0, or -1 for none."""
    if source.path:
        labels = read_instance_labels(source)
    else:
        labels = load_instance_labels(source.name, cache=places.cache, mirror=places.mirror)
    with atomic_path(output) as scratch:
        np.save(scratch, labels)
