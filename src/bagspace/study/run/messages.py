"""What a run of the workflow tells the user: its progress, notes and errors, and the ranking.

When one of our commands starts Snakemake, Snakemake's standard error goes to a log. The messages
then reach the command as events, one line of JSON each, in the file that `BAGSPACE_EVENTS` names.
"""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from bagspace.experiments.summary import SUMMARY
from bagspace.io.errors import counted
from bagspace.reporting.page.section import Section
from bagspace.utils.console import say, show_table, tell
from bagspace.utils.files import PathLike, read_typed
from bagspace.utils.text import read_csv

EVENTS = "BAGSPACE_EVENTS"
SUMMARY_SECTION = f"work/sections/{SUMMARY.name}.json"


def send(kind: str, text: object) -> None:
    """Pass a "note", a "warning" or an "error" to the command, or print it if there is none."""
    if not send_event(kind, str(text)):
        tell(kind, str(text))


def send_event(*event: Any) -> bool:
    """Pass an event to the command that started Snakemake, and return whether there is one."""
    if not (path := os.environ.get(EVENTS)):
        return False
    with Path(path).open("a", encoding="utf-8") as file:
        file.write(json.dumps(event) + "\n")
    return True


def show_study(folder: Path, made: Collection[Path], scores: Iterable[Path]) -> None:
    """Print the ranking, and warn of failures. `made` has the files that the targets need."""
    sections = sorted(file for file in made if file.parent == folder / "work/sections")
    show_ranking(sections)
    for fault in read_faults(sections):
        send("warning", f"{fault} The traceback is in {folder / 'logs/make_report'}.")
    tables = map(read_csv, scores)
    if count := sum(row[head.index("status")] != "ok" for head, rows in tables for row in rows):
        send(
            "warning",
            f"{counted(count, 'fold')} failed. The columns `status` and `message` of the scores "
            "say why. To fit failed folds again, add `--config retry_failed=true`.",
        )


def show_place(folder: Path, made: Collection[Path]) -> None:
    """Print where the results and the page are, if any of the files in `made` is in `folder`."""
    if any(folder in file.parents for file in made):
        say(f"The results are in {folder.resolve()}")
    if (table := folder / "tables/ranking.tex") in made:
        say(f"Table for your paper, to \\input or to compile with pdflatex: {table.resolve()}")
        say(f"Its rank diagram: {(folder / 'figures/ranking.pdf').resolve()}")
    if (page := folder / "report.html") in made:
        say(f"Report: {page.resolve()}")


def show_ranking(sections: Iterable[PathLike]) -> None:
    """Print the ranking on one dataset if these sections have it, or else that over datasets."""
    ranked = [own for file in sections if (own := read_typed(file, Section)).standings]
    section = max(ranked, key=lambda own: bool(own.opening), default=Section())
    if table := section.standings:
        rows = ([*names, *(e.text + e.mark for e in entries)] for names, entries in table.rows)
        numbers = [0, len(table.stubs)] if section.opening else range(1, len(table.columns) + 1)
        say()
        show_table([*table.stubs, *table.columns], rows, right=numbers)
        say()
        say(" ".join(section.verdict))


def read_faults(sections: Iterable[PathLike]) -> list[str]:
    """Return a sentence for each table or figure of these sections that could not be made."""
    faults = (fault for file in sections for fault in read_typed(file, Section).faults)
    return list(dict.fromkeys(faults))


def read_failures(folder: Path) -> tuple[list[str], bool]:
    """Return a sentence for each way in which a comparison failed, and whether any fold passed."""
    header, rows = read_csv(folder / "scores.csv")
    methods: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for row in (dict(zip(header, cells, strict=True)) for cells in rows):
        methods[row["status"], row["message"]][row["method"]] = None
    failures = [
        f"{', '.join(names)} failed with the status {status}: {message}"
        for (status, message), names in methods.items()
        if status != "ok"
    ]
    faults = read_faults([folder / SUMMARY_SECTION])
    return failures + faults, len(failures) < len(methods)
