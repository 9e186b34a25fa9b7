"""How a run ends: with the ranking, its failures and the page's path. The Snakefile calls this."""

from collections.abc import Iterable
from pathlib import Path

from bagspace.experiments.summary import SUMMARY
from bagspace.launch.folder import read_failures
from bagspace.reporting.page.section import Section
from bagspace.utils.console import say, show_table, tell
from bagspace.utils.files import PathLike, read_typed


def show_ranking(sections: Iterable[PathLike]) -> None:
    """That of one dataset's report, if it is among these files, and else that over datasets."""
    ranked = [own for file in sections if (own := read_typed(file, Section)).standings]
    section = max(ranked, key=lambda own: bool(own.opening), default=Section())
    if table := section.standings:
        rows = ([*names, *(e.text + e.mark for e in entries)] for names, entries in table.rows)
        numbers = [0, len(table.stubs)] if section.opening else range(1, len(table.columns) + 1)
        say()
        show_table([*table.stubs, *table.columns], rows, right=numbers)
        say()
        say(" ".join(section.verdict))


def show_comparison(folder: Path) -> None:
    """The end of `compare`."""
    show_ranking([folder / f"work/sections/{SUMMARY.name}.json"])
    failures, is_any_ok = read_failures(folder)
    for text in failures:
        tell("warning", text)
    say(f"Report: {folder / 'report.html'}")
    if not is_any_ok:
        raise ValueError("Every fold failed")
