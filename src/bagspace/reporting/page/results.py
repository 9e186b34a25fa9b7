"""Reading back what the reports wrote, so that the page can say nothing that they do not."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from bagspace._csv import read_csv
from bagspace.reporting._markup import Cell, Table
from bagspace.reporting._names import number
from bagspace.reporting._study import Context
from bagspace.reporting.catalog import REPORTS

_NUMBERS = (
    *("mean", "se", "folds_ok", "folds", "p_paired", "p_corrected", "fit_seconds"),
    *("value", "paper_value", "paper_se", "difference", "tolerance"),
)
_CELL = re.compile(r"(.*?)(†| \(\d+/\d+\))?(?: \[([-\d.]+)\])?")
# Markdown does not mark labels off from values, and estimates stand to the left as labels do.
_ESTIMATE = re.compile(r"\d+(\.\d| ±)|failed|no score|–")


class Results:
    """The tables in a study's folder, with its fold scores and each report's context."""

    def __init__(
        self, folder: Path, contexts: Mapping[str, Mapping[str, Any]], scores: pd.DataFrame
    ) -> None:
        self.folder, self.scores = folder, scores
        self.contexts = {key: Context(**context) for key, context in contexts.items()}
        # Files that an earlier config left in the folder belong to no report.
        self._owners = {Path(name).stem: key for key in contexts for name in REPORTS[key].outputs}

    def context(self, name: str) -> Context:
        """The context in which a table was written."""
        return self.contexts[self._owners[name]]

    def has(self, name: str) -> bool:
        """Whether the study has this table, with something in it."""
        return name in self._owners and bool(self.table(name).rows)

    def data(self, name: str) -> pd.DataFrame:
        """A table's CSV file, with the score as `mean`, and `complete` where no fold failed."""
        header, rows = read_csv(self.folder / "tables" / f"{name}.csv")
        data = pd.DataFrame(rows, columns=header)
        data = data[data["dataset"] != ""].rename(columns={self.context(name).metric: "mean"})
        for column in data.columns.intersection(_NUMBERS):
            data[column] = data[column].map(number).astype(float)
        if "mean" in data:
            data["bold"] = data["bold"] == "True"
            data["complete"] = (data["folds_ok"] == data["folds"]) & data["mean"].notna()
        return data

    def table(self, name: str) -> Table:
        """A table as its Markdown file sets it."""
        return parse_table((self.folder / "tables" / f"{name}.md").read_text(encoding="utf-8"))

    def tests(self, name: str = "friedman_extended") -> dict[str, Any]:
        """The tests over datasets."""
        return dict(json.loads((self.folder / "tables" / f"{name}.json").read_bytes()))


def parse_table(markdown: str) -> Table:
    """Undo `to_markdown`. The notes come back as one."""
    blocks = SyntaxTreeNode(MarkdownIt("js-default").parse(markdown)).children
    table = Table(_text(blocks[0]), [], [], [], [_text(blocks[-1])])
    if len(blocks) < 3:
        return table
    header, *body = [row.children for part in blocks[1].children for row in part.children]
    holds_values = [
        heading.attrs["style"] == "text-align:right"
        or all(_ESTIMATE.match(_text(c)) for c in cells)
        for heading, *cells in zip(header, *body, strict=True)
    ]
    n_stubs = [*holds_values[1:], True].index(True) + 1
    rows = [([*map(_text, row[:n_stubs])], [*map(_cell, row[n_stubs:])]) for row in body]
    names = [_text(cell) for cell in header]
    return replace(table, stubs=names[:n_stubs], columns=names[n_stubs:], rows=rows)


def _text(node: SyntaxTreeNode) -> str:
    return "".join(part.content for part in node.walk() if part.type == "text")


def _cell(node: SyntaxTreeNode) -> Cell:
    match = _CELL.fullmatch(_text(node))
    assert match is not None
    text, mark, paper = match.groups(default="")
    return Cell(text, any(part.type == "strong" for part in node.walk()), mark, paper)
