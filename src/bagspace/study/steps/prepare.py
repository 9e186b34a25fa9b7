"""The steps that scale and split stored bags."""

from dataclasses import replace

from bagspace.bags.rows import is_large
from bagspace.bags.scaling import apply_scaling, learn_scaling
from bagspace.evaluation.splits import write_splits
from bagspace.io.dataset import Dataset
from bagspace.io.dataset_file import write_scaling
from bagspace.study.jobs import SplitJob
from bagspace.utils.files import PathLike


def scale_bags(bags: PathLike, output: PathLike) -> None:
    """Z-score over the whole dataset, as the paper does. No label takes part."""
    dataset = Dataset.load(bags)
    scaling = learn_scaling(dataset.bags)
    if is_large(dataset.bags.matrix.shape) and not dataset.bags.is_sparse:
        write_scaling(output, bags, *scaling)
    else:
        replace(dataset, bags=apply_scaling(dataset.bags, *scaling)).save(output)


def split_bags(job: SplitJob, bags: PathLike, output: PathLike) -> None:
    write_splits(output, Dataset.load(bags), job.splitting, key=(job.seed, job.dataset))
