"""The step that fits the best method again, for its probabilities and what drove its scores."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from statistics import fmean
from typing import Any

from bagspace.io.dataset_file import stored_task
from bagspace.study.jobs import FitJob, Places
from bagspace.study.outcomes import Outcomes
from bagspace.study.steps.fit import fit_folds
from bagspace.tasks.catalog import TASKS
from bagspace.utils.files import PathLike
from bagspace.utils.text import read_csv


def examine_best(
    jobs: Mapping[str, FitJob],
    metric: str,
    places: Places,
    files: Mapping[str, Any],
    output: PathLike,
    **options: Any,
) -> None:
    """Run the job of the best method, or write empty outcomes if no method has a score.

    `files` has the paths of the "scores", of the "splits", and of the bags under each scaling.
    """
    some = next(iter(jobs.values()))
    if (best := best_method(files["scores"], jobs, stored_task(files[some.scale]), metric)) is None:
        Outcomes(experiment=some.experiment, dataset=some.dataset, folds=[]).write(output)
        return
    fit_folds(jobs[best], places, files[jobs[best].scale], files["splits"], output, **options)


def best_method(scores: PathLike, methods: Collection[str], task: str, wanted: str) -> str | None:
    """Return the best method with a score in every fold. Of equals, the first is chosen."""
    (header, rows), metric = read_csv(scores), TASKS[task].metric(wanted)
    cells: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        cells[row[header.index("method")]].append(row[header.index(metric.name)])
    means = {m: fmean(map(float, own)) for m, own in cells.items() if m in methods and all(own)}
    return max(means, key=lambda name: metric.sign * round(means[name], 10), default=None)
