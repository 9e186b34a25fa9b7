"""Tables, figures and the page from a published study, with no dataset and no fit."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

from bagspace._csv import read_csv
from bagspace._files import PathLike, write_json, write_text
from bagspace.reporting._plots import write_figure
from bagspace.reporting._study import Context
from bagspace.reporting.build import build_report
from bagspace.reporting.page.build import write_page
from bagspace.reporting.scores import read_scores
from bagspace.study.provenance import read_provenance
from bagspace.study.published import read_manifest
from bagspace.study.published_steps import published_scores

_TEXT_COLUMNS = ("dataset", "bag")


def redraw_study(source: PathLike, folder: PathLike, *, n_jobs: int = 1) -> None:
    """Write under `folder` all that the study in `source` showed its readers."""
    contexts, provenance = read_manifest(source).contexts, read_provenance(Path(source))
    write_json(Path(folder, "provenance.json"), provenance)
    scores = unpack_scores(source, folder)
    Parallel(n_jobs)(delayed(redraw_reports)(source, folder, [key], scores) for key in contexts)
    write_page(folder, contexts, scores, provenance)


def unpack_scores(source: PathLike, folder: PathLike) -> pd.DataFrame:
    """Write the published `scores.csv` under `folder`, and return its rows."""
    write_text(Path(folder, "scores.csv"), published_scores(source))
    return read_scores(Path(folder, "scores.csv"))


def redraw_reports(
    source: PathLike, folder: PathLike, keys: Iterable[str], scores: pd.DataFrame
) -> None:
    """Write the tables and figures of these reports, computed anew from the fold scores."""
    manifest = read_manifest(source)
    rows = {
        "datasets": pd.DataFrame(manifest.summaries),
        "properties": pd.DataFrame(manifest.properties),
    }
    figures = Path(source, "figures"), Path(folder, "figures")
    for key in keys:
        if key == "illustrations":
            _redraw_illustrations(*figures)
        elif key == "projections":
            _redraw_projections(*figures, Context(**manifest.contexts[key]))
        else:
            build_report(key, folder, manifest.contexts[key], scores=scores, **rows)


def _redraw_illustrations(source: Path, folder: Path) -> None:
    from bagspace.reporting._reports.illustrations import FIGURES  # It brings in scikit-learn.

    for name, (_, draw) in FIGURES.items():
        data = _drawn_data(source / f"{name}.csv", _TEXT_COLUMNS)
        write_figure(folder / name, partial(draw, data), data)


def _redraw_projections(source: Path, folder: Path, context: Context) -> None:
    from bagspace.reporting._reports.projections import draw_projections

    name = "figure6_projections"
    data = _drawn_data(source / f"{name}.csv", (*_TEXT_COLUMNS, "label"))
    parts = [part for _, part in data.dropna(subset="x").groupby("dataset", sort=False)]
    write_figure(folder / name, partial(draw_projections, parts, context), data)


def _drawn_data(path: Path, text: Iterable[str]) -> pd.DataFrame:
    """A figure's CSV file, in which a name such as 007 or NA stays as it is."""
    header, rows = read_csv(path)
    data, cells = pd.read_csv(path), pd.DataFrame(rows, columns=header)
    return data.assign(**{name: cells[name] for name in text if name in cells})
