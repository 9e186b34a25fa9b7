"""Writing one report of the catalog."""

from collections.abc import Mapping
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from bagspace._files import PathLike
from bagspace.reporting._study import Context, Study
from bagspace.reporting.catalog import REPORTS
from bagspace.reporting.scores import read_scores


def build_report(
    key: str,
    folder: PathLike,
    context: Mapping[str, Any],
    *,
    scores: pd.DataFrame | None = None,
    datasets: pd.DataFrame | None = None,
    properties: pd.DataFrame | None = None,
    bags: Mapping[str, tuple[Any, Any]] | None = None,
) -> None:
    """Write all of `REPORTS[key].outputs` under `folder`, even if there is little to show.

    Parameters
    ----------
    key : str
    folder : path
    context : dict
        Any of `skipped` (names of datasets), `excluded` (dicts of experiment, method and
        dataset), `titles` (of datasets), `own` (users' datasets, which the paper has no value
        for), `metric`, `folds`, `repeats`, `fixed_test` (datasets with one test set), `missing`
        ("last" or "chance"), `alpha`, `reference` (the method that others are tested against) and
        `published` (methods whose comparison scores were taken from the published study).
    scores : DataFrame, optional
        As from `read_scores`.
    datasets : DataFrame, optional
        Table 1's columns as measured, and `classes` where no class is the positive one.
    properties : DataFrame, optional
        With the columns property, dataset, measure and value.
    bags : dict, optional
        `(Bags, y)` by the dataset's name.

    Examples
    --------
    >>> import tempfile
    >>> nef = pd.DataFrame([dict(property="nef", dataset="musk1", measure="minmin", value=31.0)])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     build_report("properties", folder, {}, properties=nef)
    ...     "31.0 [31.2]" in Path(folder, "tables/table4_properties.md").read_text("utf-8")
    True
    """
    if key not in REPORTS:
        raise ValueError(f"There is no report {key!r}; choose from {', '.join(REPORTS)}")
    if unknown := set(context) - {field.name for field in fields(Context)}:
        raise ValueError(f"The context has unknown keys: {', '.join(sorted(unknown))}")
    study = Study(
        Path(folder),
        Context(**context),
        read_scores() if scores is None else scores,
        pd.DataFrame() if datasets is None else datasets,
        pd.DataFrame() if properties is None else properties,
        bags or {},
    )
    getattr(import_module(REPORTS[key].modules[0]), f"report_{key}")(study)
