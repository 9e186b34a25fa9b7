"""The folder of an evaluation. Only the files that its `provenance.json` lists are replaced."""

import tempfile
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from bagspace.experiments.summary import SUMMARY
from bagspace.io import Dataset
from bagspace.reporting.page.build import write_page
from bagspace.reporting.page.section import Remarks
from bagspace.reporting.report import Report
from bagspace.reporting.scores import read_scores
from bagspace.study.provenance.summary import FORMAT_VERSION, read_provenance
from bagspace.utils.environment import made_by
from bagspace.utils.files import write_json
from bagspace.utils.messages import for_command, option
from bagspace.utils.text import write_csv

_PROVENANCE = "provenance.json"
# What an evaluation writes in its folder, and so replaces.
RESULTS = (_PROVENANCE, "report.html", "predictions.csv", "tables", "figures")
_FILES = ("report.html", "predictions.csv", *(f for view in SUMMARY.views for f in view.files))


def check(out: Path, source: Mapping[str, str], *, overwrite: bool) -> None:
    """Refuse a folder with files that the results would replace, or with those of other data.

    The data is the same if it has the `source` or the `checksum` of the earlier data.
    """
    if out.exists() and not out.is_dir():
        raise ValueError(f"{out} is a file, not a folder")
    earlier = _earlier(out)
    # Once it is an evaluation's, the user may keep files of their own in `tables` and `figures`.
    for name in (_PROVENANCE, *_FILES) if earlier else RESULTS:
        if (out / name).exists() and name not in earlier.get("files", ()):
            raise ValueError(
                f"The results would replace {out / name}, which no evaluation wrote. Choose "
                "another folder"
            )
    if earlier and not overwrite:
        (data,) = earlier["datasets"].values()
        held = data["files"][0]
        if not any(held[key] and held[key] == source[key] for key in ("source", "checksum")):
            raise ValueError(
                f"{out} holds an evaluation of other data ({held['source'] or 'bags in memory'}). "
                "Choose another folder, or give " + option("overwrite", True) + " to replace it"
            )


def write(
    out: Path,
    report: Report,
    style: Any,
    context: Mapping[str, Any],
    predictions: pd.DataFrame,
    inputs: Mapping[str, Any],
    dataset: Dataset,
) -> None:
    """Write the results aside, and only then put them in place of any earlier ones."""
    finished = datetime.now(UTC).isoformat(timespec="seconds")
    record = {"version": FORMAT_VERSION, "command": "evaluate", "finished": finished}
    record |= {**made_by(), **inputs, "environments": {}}
    notes = [notice for notice in dataset.notices if notice not in dataset.leaks]
    remarks = Remarks([*map(for_command, dataset.leaks)], [*map(for_command, notes)])
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=out) as scratch:
        report.write(fresh := Path(scratch), style)
        write_csv(fresh / "predictions.csv", predictions, predictions.itertuples(index=False))
        sections, contexts = {SUMMARY.name: report.section}, {SUMMARY.name: context}
        write_page(fresh, sections, contexts, read_scores(), record, {"test": remarks})

        new = sorted(f.relative_to(fresh).as_posix() for f in fresh.rglob("*") if f.is_file())
        old = set(_FILES).intersection(_earlier(out).get("files", ()))
        # Should the moving be interrupted, the next run still knows all these files for its own.
        write_json(out / _PROVENANCE, record | {"files": [_PROVENANCE, *sorted({*old, *new})]})
        for name in old:
            (out / name).unlink(missing_ok=True)
        for name in new:
            (out / name).parent.mkdir(exist_ok=True)
            (fresh / name).replace(out / name)
        write_json(out / _PROVENANCE, record | {"files": [_PROVENANCE, *new]})


def _earlier(out: Path) -> dict[str, Any]:
    """Return the provenance of the evaluation in a folder, or an empty dict if it holds none."""
    with suppress(ValueError, OSError):
        if (provenance := read_provenance(out)).get("command") == "evaluate":
            return provenance
    return {}
