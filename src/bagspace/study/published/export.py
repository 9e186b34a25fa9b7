"""Exporting a study in the form of `data/published`, and taking its scores into another study."""

import json
import re
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import msgspec

from bagspace.evaluation.score_format import TEST_SIZES, TIMES, join_notes, read_rows
from bagspace.study.outcomes import Outcomes, ScoredFold
from bagspace.study.provenance.summary import read_provenance
from bagspace.study.published.manifest import (
    FORMAT_VERSION,
    MANIFEST,
    SCORES,
    Manifest,
    read_manifest,
)
from bagspace.tasks.catalog import METRICS
from bagspace.utils.files import PathLike, atomic_path, project_file, write_json
from bagspace.utils.hashing import digest
from bagspace.utils.text import read_csv, write_csv

# The folders of an absolute path. The slashes of an address or a fraction follow other characters.
_FOLDERS = re.compile(r"""(?<![^\s'"(\[=,])(?:~|[A-Za-z]:)?(?:[/\\][^\s/\\'"]+)+[/\\]""")
_NUMBERS = {
    **dict.fromkeys(["n_train", "repeat", "fold", *TEST_SIZES], int),
    **dict.fromkeys([*METRICS, *TIMES, "fold_score"], float),
}


def export_published(
    config: Mapping[str, Any],
    planned: Manifest,
    output: PathLike,
    *,
    scores: str,
    reports: Sequence[str],
    datasets: Sequence[str],
    properties: Sequence[str],
    splits: Sequence[str],
) -> None:
    """Write the folder to publish. `planned` is as much of its manifest as the plan knows."""
    folder, study = Path(output), Path(scores).parent
    private = _private_folders(config)
    for file in map(Path, reports):
        if file.parent.name == "tables" or file.suffix == ".csv":
            with atomic_path(folder / file.relative_to(study)) as scratch:
                shutil.copyfile(file, scratch)
    write_json(folder / "provenance.json", without_paths(read_provenance(study), private))

    header, rows = read_csv(scores)
    kinds: dict[str, Any] = _NUMBERS | {"message": lambda text: without_paths(text, private)}
    cells = (zip(header, row, strict=True) for row in rows)
    typed = ([cell and kinds.get(name, str)(cell) for name, cell in row] for row in cells)
    write_csv(folder / SCORES, header, typed)

    digests = {Path(path).stem: split_digests(path) for path in splits}
    manifest = replace(
        planned,
        splits={name: own | {"digests": digests[name]} for name, own in planned.splits.items()},
        summaries=[json.loads(Path(path).read_bytes()) for path in datasets],
        properties=[row for path in properties for row in json.loads(Path(path).read_bytes())],
    )
    record = {"version": FORMAT_VERSION, **asdict(manifest)}
    write_json(folder / MANIFEST, without_paths(record, private))


def without_paths(value: Any, folders: Iterable[str] = ()) -> Any:
    """Cut every absolute path within a JSON-like value down to its last part.

    A path with spaces is recognised only if it starts with one of `folders`.

    Examples
    --------
    >>> without_paths({"error": "no file '/data/me/a.csv' at https://example.org/x/y"})
    {'error': "no file 'a.csv' at https://example.org/x/y"}
    """
    if isinstance(value, dict):
        return {without_paths(k, folders): without_paths(v, folders) for k, v in value.items()}
    if isinstance(value, list):
        return [without_paths(item, folders) for item in value]
    if not isinstance(value, str):
        return value
    for folder in folders:
        value = value.replace(folder, "/folder/folder")
    return _FOLDERS.sub("", value)


def _private_folders(config: Mapping[str, Any]) -> list[str]:
    """This machine's folders that have a space in them, longest first."""

    def paths(value: Any) -> Iterable[Path]:
        if isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                yield from paths(item)
        elif isinstance(value, str) and Path(value).is_absolute():
            yield Path(value).parent if Path(value).suffix else Path(value)

    folders = (Path.cwd(), Path.home(), project_file(""), Path(sys.prefix), *paths(dict(config)))
    return sorted({str(folder) for folder in folders if " " in str(folder)}, key=len, reverse=True)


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
    folds = []
    for row in read_rows(Path(folder, SCORES)):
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
