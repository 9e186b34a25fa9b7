"""Reading a dataset that a config gives by a benchmark's name."""

from dataclasses import replace

import numpy as np

from bagspace.bags.groups import duplicate_sets, groups_with_copies
from bagspace.bags.sides import Side, as_splits, count_shared, keep_apart
from bagspace.datasets import dataset_info
from bagspace.datasets.load import load_benchmark
from bagspace.datasets.splits import published_sides
from bagspace.io.dataset import COPIES, RELATED, Dataset
from bagspace.io.errors import counted
from bagspace.study.jobs import GROUPS_APART, Places, Source
from bagspace.tasks.catalog import TASKS


def read_benchmark(source: Source, places: Places) -> Dataset:
    """Load it, on its published splits if the config asks for them."""
    bags, y, groups = load_benchmark(source.name, cache=places.cache, mirror=places.mirror)
    info = dataset_info(source.name)
    reasons = {RELATED: groups is not None, COPIES: bool(duplicate_sets(bags))}
    dataset = Dataset(
        bags.replace(groups=groups_with_copies(bags, groups)),
        y,
        columns={"label": tuple(info.labels)} if info.labels else {},
        task=info.task,
        grouped_as=tuple(reason for reason, holds in reasons.items() if holds),
    )
    files = [(source.name, dataset.named_y)]
    dataset = replace(
        dataset, positive=TASKS[info.task].target_class().read(files, bags.ids, None)[1]
    )
    return _on_published_splits(dataset, source, places) if "splits" in source.reading else dataset


def _on_published_splits(whole: Dataset, source: Source, places: Places) -> Dataset:
    assert whole.y is not None
    sides = published_sides(source.name, whole.bags.ids, cache=places.cache, mirror=places.mirror)
    kept = np.flatnonzero((sides != Side.UNUSED).any(axis=0))
    splits = as_splits(sides[:, kept])
    dataset = replace(whole, bags=whole.bags[kept], y=whole.y[kept], splits=splits)
    if unlisted := len(whole.bags) - len(kept):
        left_out = f"Left out {counted(unlisted, 'bag')} that no published split lists"
        dataset = dataset.with_notice(left_out)
    if dataset.groups is None or not (shared := max(count_shared(splits, dataset.groups))):
        return dataset
    leak = f"The published splits put up to {counted(shared, 'group')} on both sides of a split"
    if source.reading["splits"] == GROUPS_APART:
        dataset = replace(dataset, splits=keep_apart(splits, dataset.groups))
        return dataset.with_notice(f"{leak}. Each is only tested there, and does not train")
    advice = f"`splits: {GROUPS_APART}` parts them"
    return dataset.with_notice(f"{leak}, which may flatter. {advice}", is_leak=True)
