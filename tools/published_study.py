"""What the docs' blocks are made from."""

import textwrap
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from bagspace.reporting.across_datasets.cells import summarize
from bagspace.reporting.build import Report
from bagspace.reporting.context import Context
from bagspace.reporting.markup import Row, Table, TableEntry, to_markdown
from bagspace.reporting.names import in_prose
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

    def titles(self, names: Iterable[str], kind: str = "method") -> str:
        """The titles of methods, datasets or families, as a list in a sentence."""
        return in_prose(self.contexts["comparison"].title(kind, name) for name in names)


def markdown(table: Table) -> str:
    """The table without its caption and notes, since the page's own text introduces it."""
    return to_markdown(replace(table, caption="", notes=[])).strip()


def text_table(texts: pd.DataFrame, stub: str) -> str:
    """A table of texts. Its index is the first column, under the heading `stub`."""
    rows: list[Row] = [([str(name)], [*map(TableEntry, row)]) for name, row in texts.iterrows()]
    return markdown(Table([stub], list(texts.columns), rows))


def paragraph(*sentences: str) -> str:
    """Sentences of Markdown, in lines as wide as those that are written by hand."""
    text = " ".join(filter(None, sentences)).replace("<", "&lt;")
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)


def parts(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
