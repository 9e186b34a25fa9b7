"""Reading a dataset that a config gives by path."""

from dataclasses import replace

from bagspace.bags.groups import duplicate_sets, groups_with_copies
from bagspace.bags.sides import keep_apart
from bagspace.io import Dataset, read_dataset
from bagspace.io.cohort.held_out import with_test_set
from bagspace.io.dataset import COPIES, RELATED
from bagspace.study.jobs import STORED, Source
from bagspace.tasks.catalog import TASKS


def read_own_data(source: Source) -> Dataset:
    """Read the file, and its fixed test set if there is one."""
    assert source.path is not None
    if source.reading.get("format") == STORED:
        parts = [(source.path, Dataset.load(source.path))]
    else:
        paths = filter(None, (source.path, source.test))
        parts = [(path, read_dataset(path, **source.reading)) for path in paths]
    for path, part in parts:
        if part.y is None:
            raise ValueError(f"{path} has no labels. Name their column with `label`")
    files = [(path, part.named_y) for path, part in parts]
    train, *tests = (part for _, part in parts)
    dataset = with_test_set(train, tests[0]) if tests else train
    _, positive = TASKS[train.task].target_class().read(files, train.bags.ids, source.positive)
    reasons = {RELATED: dataset.groups is not None, COPIES: bool(duplicate_sets(dataset.bags))}
    groups, splits = groups_with_copies(dataset.bags, dataset.groups), dataset.splits
    return replace(
        dataset,
        bags=dataset.bags.replace(groups=groups),
        positive=positive,
        splits=splits if splits is None or groups is None else keep_apart(splits, groups),
        grouped_as=tuple(reason for reason, holds in reasons.items() if holds),
    )
