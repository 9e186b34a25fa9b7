"""What in a dataset could mislead a study of it."""

from bagspace.evaluation.checks import batches, sanity, sizes
from bagspace.io import Dataset
from bagspace.tasks.catalog import CLASSIFICATION, TASKS
from bagspace.tasks.contrasts import contrasts
from bagspace.tasks.target import Values
from bagspace.utils.messages import message_of


def check_dataset(dataset: Dataset) -> list[str]:
    """The warnings of `inspect`, `compare` and `fit`, with the dataset's `leaks` first.

    They say how to read a result that is right as it stands. What would make a result wrong was
    already mended or refused when the dataset was read.

    Parameters
    ----------
    dataset : Dataset
        As from `read_dataset`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from bagspace.io import read_dataset
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "bags.csv")
    ...     _ = path.write_text("bag,f1\\na,1\\nb,5\\n")
    ...     print(check_dataset(read_dataset(path))[0])
    Every bag has one instance. Is the bag column the right one?
    """
    found = list(dataset.leaks)
    if dataset.y is not None:
        found += _of_targets(dataset, dataset.y)
    return [*found, *sizes.unequal_sizes(dataset.bags), *sanity.scales(dataset)]


def with_warnings(dataset: Dataset) -> Dataset:
    """The dataset with all that `check_dataset` says among its `leaks`, where a report finds it."""
    for warning in check_dataset(dataset)[len(dataset.leaks) :]:
        dataset = dataset.with_notice(warning, is_leak=True)
    return dataset


def _of_targets(dataset: Dataset, y: Values) -> list[str]:
    try:
        TASKS[dataset.task].target_class().read([("", dataset.named_y)], dataset.bags.ids, None)
    except ValueError as error:
        return [message_of(error)]
    targets = list(contrasts(dataset.task, y, dataset.columns.get("label", ())))
    return [
        *batches.telling_batches(dataset, targets),
        *sizes.telling_sizes(dataset.bags, targets),
        *sanity.balance(targets, has_classes=dataset.task == CLASSIFICATION.name),
    ]
