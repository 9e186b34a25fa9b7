"""What the docs' blocks are made from."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from bagspace.reporting.across_datasets.cells import summarize
from bagspace.reporting.build import Report
from bagspace.reporting.context import Context
from bagspace.reporting.markup import Table, to_markdown
from bagspace.reporting.scores import read_scores
from bagspace.study.published.manifest import SCORES, read_manifest
from bagspace.study.published.redraw import published_report


class NotPublishedError(ValueError):
    """The published study did not run an experiment."""


class Published:
    """A published study's scores and reports."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.scores = folder, read_scores(folder / SCORES)
        self.contexts = {key: Context(**c) for key, c in read_manifest(folder).contexts.items()}
        self._reports: dict[str, Report] = {}

    def report(self, key: str) -> Report:
        if key not in self.contexts:
            raise NotPublishedError(f"this needs {key}, which the published study lacks")
        if key not in self._reports:
            self._reports[key] = published_report(self.folder, key, self.scores)
        return self._reports[key]

    def cells(self, experiment: str) -> pd.DataFrame:
        self.report(experiment)
        scores = self.scores[self.scores["experiment"] == experiment]
        return summarize(scores, ["dataset", "value"], ["method"], self.contexts[experiment])


def markdown(table: Table | None) -> str:
    assert table is not None
    return to_markdown(replace(table, caption="")).strip()
