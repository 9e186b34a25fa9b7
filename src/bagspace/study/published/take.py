"""The step that takes a published study's fold scores into another."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from bagspace.evaluation.score_format import join_notes
from bagspace.study.outcomes import Outcomes, ScoredFold
from bagspace.study.published.manifest import SCORES, read_manifest
from bagspace.tasks.catalog import METRICS
from bagspace.utils.files import PathLike
from bagspace.utils.hashing import digest
from bagspace.utils.text import read_csv


def import_published(
    folder: PathLike,
    experiment: str,
    dataset: str,
    methods: Sequence[str],
    repeats: int,
    splits: PathLike,
    output: PathLike,
) -> None:
    """Write these methods' published folds of one dataset as the outcomes of a job."""
    published = read_manifest(folder).splits[dataset]["digests"]
    if split_digests(splits)[:repeats] != published[:repeats]:
        raise ValueError(
            f"The splits of {dataset} are not the published ones, so the scores cannot be "
            f"compared: its bags, labels or folds have changed. Skip {dataset}, or refit the "
            "other methods without `published`."
        )
    header, rows = read_csv(Path(folder, SCORES))
    folds = []
    for row in (dict(zip(header, cells, strict=True)) for cells in rows):
        is_here = (row["experiment"], row["dataset"]) == (experiment, dataset)
        if is_here and row["method"] in methods and int(row["repeat"]) < repeats:
            fold: dict[str, Any] = {name: cell for name, cell in row.items() if cell}
            fold["metrics"] = {name: fold[name] for name in METRICS if name in fold}
            fold["message"] = join_notes("published", row["message"])
            folds.append(msgspec.convert(fold, ScoredFold, strict=False))
    Outcomes(experiment=experiment, dataset=dataset, folds=folds).write(output)


def split_digests(path: PathLike) -> list[str]:
    """A hash of each repeat's bags, labels and folds, so that fewer repeats can be checked too."""
    repeats = defaultdict(list)
    for bag, label, repeat, *place in read_csv(path)[1]:
        repeats[repeat].append((bag, label, *place))
    return [digest(sorted(rows)) for rows in repeats.values()]
