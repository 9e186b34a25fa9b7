"""The steps that export a study, and that take its fold scores into another."""

import csv
import gzip
import io
import json
import re
import shutil
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bagspace._csv import read_csv, unguard, write_csv
from bagspace._files import PathLike, atomic_path, project_file, write_json
from bagspace._hashing import digest
from bagspace.evaluation.score_format import METRICS, TIMES
from bagspace.study import fit_steps
from bagspace.study.provenance import read_provenance
from bagspace.study.published import FORMAT_VERSION, MANIFEST, SCORES, Manifest, read_manifest

# The folders of an absolute path. The slashes of an address or a fraction follow other characters.
_FOLDERS = re.compile(r"""(?<![^\s'"(\[=,])(?:~|[A-Za-z]:)?(?:[/\\][^\s/\\'"]+)+[/\\]""")
_NUMBERS = {"n_train": int, "repeat": int, "fold": int}
_NUMBERS_IF_OK = (*METRICS, *TIMES)


def export_published(
    config: Mapping[str, Any],
    described: Mapping[str, Any],
    output: PathLike,
    *,
    scores: str,
    reports: Sequence[str],
    datasets: Sequence[str],
    properties: Sequence[str],
    splits: Sequence[str],
) -> None:
    """Write the folder to publish. `described` is the part of its manifest that the plan knows."""
    folder, study = Path(output), Path(scores).parent
    private = _private_folders(config)
    for file in map(Path, reports):
        if file.parent.name == "tables" or file.suffix == ".csv":
            with atomic_path(folder / file.relative_to(study)) as scratch:
                shutil.copyfile(file, scratch)
    write_json(folder / "provenance.json", without_paths(read_provenance(study), private))

    header, rows = read_csv(scores)
    message = header.index("message")
    for row in rows:
        row[message] = without_paths(row[message], private)
    with atomic_path(folder / SCORES) as scratch:
        write_csv(scratch, header, (_typed(header, row).values() for row in rows))
        scratch.write_bytes(gzip.compress(scratch.read_bytes(), mtime=0))

    digests = {Path(path).stem: split_digests(path) for path in splits}
    manifest = Manifest(
        protocol=described["protocol"],
        methods=described["methods"],
        splits={
            name: own | {"digests": digests[name]} for name, own in described["splits"].items()
        },
        contexts=described["contexts"],
        summaries=[json.loads(Path(path).read_bytes()) for path in datasets],
        properties=[row for path in properties for row in json.loads(Path(path).read_bytes())],
    )
    record = {"version": FORMAT_VERSION, **asdict(manifest)}
    write_json(folder / MANIFEST, without_paths(record, private))


def import_published(
    folder: PathLike,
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
    header, *rows = csv.reader(io.StringIO(published_scores(folder), newline=""))
    folds = []
    for fold in (_typed(header, map(unguard, row)) for row in rows):
        is_here = (fold.pop("experiment"), fold.pop("dataset")) == ("comparison", dataset)
        if is_here and fold["method"] in methods and fold["repeat"] < repeats:
            fold["message"] = "; ".join(filter(None, ["published", fold["message"]]))
            folds.append({name: value for name, value in fold.items() if value is not None})
    record = {"version": fit_steps.FORMAT_VERSION, "experiment": "comparison", "dataset": dataset}
    write_json(output, record | {"folds": folds})


def published_scores(folder: PathLike) -> str:
    """The text of a published study's `scores.csv`."""
    path = Path(folder, SCORES)
    try:
        return gzip.decompress(path.read_bytes()).decode()
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise ValueError(f"{path} is damaged") from None


def split_digests(path: PathLike) -> list[str]:
    """A hash of each repeat's bags, labels and folds, so that fewer repeats can be checked too."""
    repeats = defaultdict(list)
    for bag, label, repeat, fold in read_csv(path)[1]:
        repeats[repeat].append((bag, label, fold))
    return [digest(sorted(rows)) for rows in repeats.values()]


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


def _typed(header: Sequence[str], row: Iterable[str]) -> dict[str, Any]:
    fold: dict[str, Any] = dict(zip(header, row, strict=True))
    for name, kind in (_NUMBERS | dict.fromkeys(_NUMBERS_IF_OK, float)).items():
        fold[name] = kind(fold[name]) if fold[name] else None
    return fold
