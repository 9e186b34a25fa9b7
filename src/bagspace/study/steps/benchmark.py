"""Reading a dataset that a config gives by a benchmark's name."""

from dataclasses import replace

import numpy as np

from bagspace.bags.sides import Side, as_splits, count_shared, keep_apart
from bagspace.datasets import dataset_info, load_dataset
from bagspace.datasets.splits import published_sides
from bagspace.io.dataset import COPIES, RELATED, Dataset
from bagspace.io.errors import counted
from bagspace.study.jobs import Places, Source
from bagspace.tasks.catalog import TASKS


def read_benchmark(source: Source, places: Places) -> Dataset:
    """Load it, on its published splits if the config asks for them."""
    bags, y = load_dataset(source.name, cache=places.cache, mirror=places.mirror)
    info = dataset_info(source.name)
    reasons = {RELATED: info.has_patients, COPIES: info.has_copies}
    dataset = Dataset(
        bags,
        y,
        columns={"label": tuple(info.labels)} if info.labels else {},
        task=info.task,
        grouped_as=tuple(reason for reason, holds in reasons.items() if holds),
    )
    files = [(source.name, dataset.named_y)]
    dataset = replace(
        dataset, positive=TASKS[info.task].target_class().read(files, bags.ids, None)[1]
    )
    if "splits" in source.reading:
        dataset = _on_published_splits(dataset, source, places)
    return _without_patients(dataset) if "group" in source.reading else _kept_apart(dataset)


def _on_published_splits(whole: Dataset, source: Source, places: Places) -> Dataset:
    assert whole.y is not None
    sides = published_sides(source.name, whole.bags.ids, cache=places.cache, mirror=places.mirror)
    kept = np.flatnonzero((sides != Side.UNUSED).any(axis=0))
    splits = as_splits(sides[:, kept])
    dataset = replace(whole, bags=whole.bags[kept], y=whole.y[kept], splits=splits)
    if unlisted := len(whole.bags) - len(kept):
        left_out = f"Left out {counted(unlisted, 'bag')} that no published split lists"
        dataset = dataset.with_notice(left_out)
    return dataset


def _kept_apart(dataset: Dataset) -> Dataset:
    if dataset.groups is None:
        return dataset
    if dataset.splits is None:
        return dataset.with_notice(
            "Identical bags stay on one side of every split"
            if COPIES in dataset.grouped_as
            else "A patient's slides stay on one side of every split. "
            "To treat them as unrelated, set `group: none`"
        )
    if not (shared := max(count_shared(dataset.splits, dataset.groups))):
        return dataset
    return replace(dataset, splits=keep_apart(dataset.splits, dataset.groups)).with_notice(
        f"The published splits put up to {counted(shared, 'patient')} on both sides of a split. "
        "The test sets stay, and those patients do not train. "
        "`group: none` uses the splits as they are"
    )


def _without_patients(dataset: Dataset) -> Dataset:
    """Apply `group: none`."""
    leak = (
        "With `group: none`, one patient's slides may be in both the training and the test set, "
        "which flatters the scores"
    )
    ungrouped = replace(dataset, bags=dataset.bags.replace(groups=None), grouped_as=())
    return ungrouped.with_notice(leak, is_leak=True)
