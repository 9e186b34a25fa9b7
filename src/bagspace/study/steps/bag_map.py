"""The step that places a dataset's bags in a plane."""

from bagspace.distances import DistanceStore
from bagspace.evaluation.bag_map import map_bags, map_sketches
from bagspace.io.dataset import Dataset
from bagspace.study.jobs import Places, SketchJob
from bagspace.study.steps.sketches import first_sketches
from bagspace.utils.files import PathLike, write_typed


def write_map(bags: PathLike, output: PathLike) -> None:
    dataset = Dataset.load(bags)
    write_typed(output, map_bags(dataset.bags, dataset.groups))


def write_map_of_pass(
    job: SketchJob, places: Places, bags: PathLike, splits: PathLike, output: PathLike
) -> None:
    """Write the map of large bags, from the sketches that the study has made anyway."""
    dataset = Dataset.load(bags)
    sketches = first_sketches(DistanceStore(places.make_store()), job, dataset.bags, splits)
    write_typed(output, map_sketches(sketches, dataset.groups))
