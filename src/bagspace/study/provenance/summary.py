"""`provenance.json`: what produced a study's results."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from bagspace.datasets.registry import dataset_info, file_info, needed_files
from bagspace.study.jobs import DatasetSource
from bagspace.utils.environment import made_by
from bagspace.utils.files import PathLike, write_json

FORMAT_VERSION = 1


def write_provenance(
    config: Mapping[str, Any],
    sources: Sequence[DatasetSource],
    outcomes: Sequence[PathLike],
    output: PathLike,
) -> None:
    """Describe the run that finished the study, and every environment that fitted a fold.

    `fitted_by` counts, for each experiment, dataset and method, the folds from each of the
    `environments`: a study that was resumed or spread over machines has several.
    """
    # This loads NumPy, which the planner must not, and without which `made_by` names no BLAS.
    from bagspace.study.outcomes import read_outcomes

    environments: dict[str, Any] = {}
    fitted_by: dict[str, Counter[str]] = defaultdict(Counter)
    approximations = {}
    for record in map(read_outcomes, outcomes):
        environments |= record.environments
        for fold in record.folds:
            place = f"{record.experiment}/{record.dataset}/{fold.method}"
            fitted_by[place][fold.made_by] += 1
            if fold.approximation:
                approximations[place] = fold.approximation
    provenance = {
        "version": FORMAT_VERSION,
        "study": config["name"],
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        **made_by(),
        "seeds": {
            "study": config["seed"],
            "splits": "from the study's seed, the dataset's name and the repeat",
            "fits": "from the study's seed, the dataset's name, the repeat and the fold",
        },
        "config": config,
        "datasets": {source.name: describe_source(source) for source in sources},
        "environments": environments,
        "fitted_by": fitted_by,
        "approximations": approximations,
    }
    write_json(output, provenance)


def describe_source(source: DatasetSource) -> dict[str, Any]:
    """Where a dataset came from: its `files`, each with a `source` and a `checksum`."""
    if isinstance(source.stamps, dict):
        files = [{"source": path, "checksum": mark} for path, mark in source.stamps.items()]
        return {"kind": "own", "files": files}
    info = dataset_info(source.name)
    keys = needed_files(source.name, with_splits="splits" in source.reading)
    files = [
        {"source": file.url or f"pip download {file.requirement}", "checksum": file.checksum}
        for file in map(file_info, keys)
    ]
    kind = "generated" if info.artificial else "benchmark"
    return {"kind": kind, "credit": info.credit, "files": files}


def read_provenance(folder: Path) -> dict[str, Any]:
    """Read a study's `provenance.json`."""
    path = folder / "provenance.json"
    try:
        provenance: dict[str, Any] = json.loads(path.read_bytes())
        version = provenance["version"]
    except FileNotFoundError:
        raise ValueError(f"{folder} is not a finished study: it has no provenance.json") from None
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{path} is damaged. Delete it and run the study again") from None
    if version > FORMAT_VERSION:
        raise ValueError(f"{path} was written by a newer bagspace. Upgrade bagspace to read it")
    return provenance
