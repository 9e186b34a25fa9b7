"""Tables, figures and the page from a published study, with no dataset and no fit."""

import gzip
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed

from bagspace.reporting.build import Report, compose_report
from bagspace.reporting.page.build import write_page
from bagspace.reporting.page.section import Section
from bagspace.reporting.scores import read_scores
from bagspace.study.provenance import records
from bagspace.study.provenance.summary import read_provenance
from bagspace.study.published.manifest import SCORES, read_manifest
from bagspace.utils.files import PathLike, write_json, write_text


def redraw_study(source: Path, folder: Path, *, n_jobs: int = 1, style: Any = None) -> None:
    """Write under `folder` all that the study in `source` showed its readers."""
    contexts, provenance = read_manifest(source).contexts, read_provenance(source)
    scores = read_scores(source / SCORES)
    # These would vouch for single tables and figures, which are about to be replaced.
    for record in (folder / records.FOLDER).glob("*.json"):
        record.unlink()
    write_json(folder / "provenance.json", provenance)
    write_text(folder / "scores.csv", gzip.decompress((source / SCORES).read_bytes()).decode())
    sections = Parallel(n_jobs)(
        delayed(_redraw)(source, folder, key, scores, style) for key in contexts
    )
    write_page(folder, dict(zip(contexts, sections, strict=True)), contexts, scores, provenance)


def redraw_one(source: Path, folder: Path, key: str, stem: str, style: Any = None) -> None:
    """Write under `folder` one table or figure of the report `key`, such as `figures/noise`."""
    # This may replace a file of `redraw_study`, which must then no longer count as up to date.
    records.record_path(folder, folder / "report.html").unlink(missing_ok=True)
    report = published_report(source, key, read_scores(source / SCORES), only=stem)
    report.write(folder, style)
    if faults := report.section.faults:  # There is no page to say so.
        raise ValueError(" ".join(faults))


def published_report(
    source: PathLike, key: str, scores: pd.DataFrame, only: str | None = None
) -> Report:
    """An experiment's tables and figures, or `only` one, computed anew from the fold scores."""
    manifest = read_manifest(source)
    return compose_report(
        key,
        manifest.contexts[key],
        only=only,
        scores=scores,
        datasets=pd.DataFrame(manifest.summaries),
        properties=pd.DataFrame(manifest.properties),
        drawn=Path(source, "figures"),
    )


def _redraw(source: Path, folder: Path, key: str, scores: pd.DataFrame, style: Any) -> Section:
    report = published_report(source, key, scores)
    report.write(folder, style)
    return report.section
