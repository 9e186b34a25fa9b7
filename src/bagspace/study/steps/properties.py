"""The step that measures how far a dataset's matrices are from Euclidean and from metric."""

from collections.abc import Mapping
from dataclasses import asdict
from math import isfinite

from bagspace.distances import DistanceStore, matrix_properties
from bagspace.evaluation.specs import build
from bagspace.io.dataset import Dataset
from bagspace.study.jobs import PropertyJob
from bagspace.utils.files import PathLike, write_json


def measure_properties(
    store: DistanceStore, job: PropertyJob, scaled: Mapping[str, PathLike], output: PathLike
) -> None:
    """Write NEF, NER and NMF of each matrix. `scaled` has the file of bags at each scaling."""
    scales = {scale for _, scale, _ in job.matrices.values()}
    loaded = {scale: Dataset.load(scaled[scale]).bags for scale in scales}
    rows = []
    for measure, (_, scale, matrix) in job.matrices.items():
        bags = loaded[scale]
        options = build(asdict(matrix.spec))
        found = matrix_properties(store.distances(bags, bags, symmetrize="mean", **options))
        if job.is_benchmark:
            # The paper counts a pair's own two bags among the third bags.
            found["nmf"] *= (len(bags) - 2) / len(bags)
        for name, value in found.items():
            place = {"property": name, "dataset": job.dataset, "measure": measure}
            rows.append(place | {"value": value if isfinite(value) else None})
    write_json(output, rows)
