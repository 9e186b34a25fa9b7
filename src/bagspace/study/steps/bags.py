"""The steps from a dataset's source to its stored bags."""

import shutil

import numpy as np

from bagspace.datasets import load_instance_labels
from bagspace.io.dataset import Dataset
from bagspace.study.jobs import Places, Source
from bagspace.study.steps.benchmark import read_benchmark
from bagspace.study.steps.own_data import read_already, read_own_data
from bagspace.utils.files import PathLike, atomic_path, write_json
from bagspace.utils.messages import for_command


def build_bags(
    source: Source, places: Places, bags: PathLike, summary: PathLike, checks: PathLike
) -> None:
    """Store a dataset, its row of Table 1, and what the checks say of it."""
    if ready := read_already(source):
        dataset = Dataset.load(shutil.move(ready, bags))
    else:
        dataset = read_own_data(source) if source.path else read_benchmark(source, places)
        dataset.save(bags)
    notes = [notice for notice in dataset.notices if notice not in dataset.leaks]
    notes += dataset.target.remarks if source.path else []
    remarks = {"warnings": [*map(for_command, dataset.leaks)], "notes": [*map(for_command, notes)]}
    write_json(checks, {"version": 1, **remarks})
    sizes = dataset.bags.sizes
    row = {
        "dataset": source.name,
        **dataset.target.summary(dataset.study_y),
        "features": dataset.bags.n_features,
        "instances": dataset.bags.n_instances,
        "mean_bag_size": float(sizes.mean()),
        "min_bag_size": int(sizes.min()),
        "max_bag_size": int(sizes.max()),
    }
    write_json(summary, row)


def label_instances(source: Source, places: Places, output: PathLike) -> None:
    """Store each instance's label: 1, 0, or -1 for none."""
    if not source.path:
        labels = load_instance_labels(source.name, cache=places.cache, mirror=places.mirror)
    elif (found := read_own_data(source).instance_labels) is None:
        files = " or ".join(filter(None, (source.path, source.test)))
        raise ValueError(f"{files} has no instance labels for the `instances` experiment")
    else:
        labels = found
    with atomic_path(output) as scratch:
        np.save(scratch, labels)
