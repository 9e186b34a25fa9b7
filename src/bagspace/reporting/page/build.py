"""Putting the page together."""

import base64
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bagspace._files import PathLike, write_text
from bagspace.reporting._markup import without_repeats
from bagspace.reporting.catalog import REPORTS
from bagspace.reporting.page import findings, overviews
from bagspace.reporting.page.caption import caption, position
from bagspace.reporting.page.overviews import COMPARISON
from bagspace.reporting.page.results import Results

# Figures are saved at 200 dots per inch, and their small print wants about 125 on a screen.
_SCREEN_SCALE = 0.625


def write_page(
    folder: PathLike,
    contexts: Mapping[str, Mapping[str, Any]],
    scores: pd.DataFrame,
    provenance: Mapping[str, Any],
) -> None:
    """Write `report.html` from the tables and figures that lie in `folder`.

    Parameters
    ----------
    folder : path
    contexts : dict
        The context that each report of the study was built with, by its key in the catalog.
    scores : DataFrame
        As from `read_scores`.
    provenance : dict
        The contents of `provenance.json`.
    """
    results = Results(Path(folder), contexts, scores)
    has_comparison, has_paper = results.has(COMPARISON), results.has("reproduction")
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.html").render(
        without_repeats=without_repeats,
        datasets=list(results.contexts["datasets"].titles.values()),
        n_folds=len(scores),
        verdict=findings.verdict(results) if has_comparison else [],
        standings=overviews.standings(results) if has_comparison else None,
        findings=findings.findings(results),
        tables=[_table(results, name) for name in _shown(results, ".md") if name != "reproduction"],
        figures=[_figure(results, name) for name in _shown(results, ".png")],
        paper=_table(results, "reproduction") if has_paper else None,
        differing=overviews.differing_cells(results) if has_paper else None,
        failures=overviews.failures(results),
        omissions=overviews.omissions(results.contexts),
        provenance=provenance,
        config=yaml.safe_dump(provenance["config"], sort_keys=False, allow_unicode=True),
    )
    write_text(results.folder / "report.html", page)


def _shown(results: Results, suffix: str) -> Iterator[str]:
    """The tables or figures in reading order, without empty tables or the same thing twice."""
    hidden = set()
    if results.has(COMPARISON):
        narrow, full = results.tests("friedman"), results.tests()
        is_own = set(results.data(COMPARISON)["dataset"]) <= set(results.context(COMPARISON).own)
        if is_own or narrow["methods"] in ([], full["methods"]):
            hidden = {"table5_comparison", "critical_difference"}
    for key in sorted(results.contexts, key=position):
        for file in map(Path, REPORTS[key].outputs):
            is_wanted = file.suffix == suffix and file.stem not in hidden
            if is_wanted and (suffix == ".png" or results.has(file.stem)):
                yield file.stem


def _table(results: Results, name: str) -> dict[str, Any]:
    return {"name": name, "caption": caption(name), "table": results.table(name)}


def _figure(results: Results, name: str) -> dict[str, Any]:
    png = (results.folder / "figures" / f"{name}.png").read_bytes()
    # A PNG's header holds its width and height at these places.
    width, height = (round(_SCREEN_SCALE * int.from_bytes(png[i : i + 4])) for i in (16, 20))
    tests = name.replace("critical_difference", "friedman")
    is_unranked = tests != name and results.tests(tests)["test"] != "friedman"
    return {
        "name": name,
        "caption": caption("unranked" if is_unranked else name),
        "png": base64.b64encode(png).decode(),
        "width": width,
        "height": height,
    }
