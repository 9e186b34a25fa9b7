"""The step that places a dataset's bags in a plane."""

from bagspace._files import PathLike, write_typed
from bagspace.evaluation.bag_map import map_bags
from bagspace.io.dataset import Dataset


def write_map(bags: PathLike, output: PathLike) -> None:
    dataset = Dataset.load(bags)
    write_typed(output, map_bags(dataset.bags, dataset.groups))
