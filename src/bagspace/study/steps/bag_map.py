"""The step that places a dataset's bags in a plane."""

from bagspace.evaluation.bag_map import map_bags
from bagspace.io.dataset import Dataset
from bagspace.utils.files import PathLike, write_typed


def write_map(bags: PathLike, output: PathLike) -> None:
    dataset = Dataset.load(bags)
    write_typed(output, map_bags(dataset.bags, dataset.groups))
