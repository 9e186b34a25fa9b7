"""Bring the docs' tables and figures up to date with the published studies."""

import argparse
import re
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bagspace.reporting.build import Report
from bagspace.study.config import unknown
from bagspace.study.published.manifest import PAPER, STUDIES, published_folder
from bagspace.utils.files import atomic_path, write_text
from tools.doc_blocks import block
from tools.published_study import NotPublishedError, Published

# The figures that the docs show, by the study and the target that draw them.
_FIGURES = {
    (PAPER, "comparison"): ("critical_difference",),
    (PAPER, "curves"): ("figure7_learning_curves",),
    (PAPER, "illustrations"): ("figure2_minimum_distances", "figure3_distributions", "mild_toy"),
    (PAPER, "noise"): ("noise",),
    (PAPER, "sival"): ("sival_nearest", "sival_curves"),
    (PAPER, "unlabelled"): ("unlabelled",),
    ("benchmark", "comparison"): ("critical_difference_held_out",),
}
# A block is `NAME` of the paper's study, or `STUDY:NAME`.
_START = re.compile(r"<!-- generated: (\S+) -->")
_END = "<!-- end -->"


def refresh_docs(root: Path, published: Path, *, write: bool = True) -> list[Path]:
    """Return the pages and figures under `root` that were out of date, and rewrite them.

    `published` is the paper's study. The others are in their places under `root`, if anywhere.
    A figure is out of date if its picture is missing or the CSV file beside it differs: the
    picture's own bytes vary with Matplotlib and the fonts.
    """
    others = {name: root / folder for name, folder in STUDIES.items() if name != PAPER}
    studies = {name: Published(folder) for name, folder in others.items() if folder.exists()}
    studies[PAPER] = Published(published)
    pages = [page for page in (root / "README.md", *root.glob("docs/**/*.md")) if page.is_file()]
    # All are filled before any is written, so that a faulty marker changes nothing.
    filled = {page: _filled(page, studies) for page in sorted(pages)}
    stale = [page for page, text in filled.items() if text != page.read_text(encoding="utf-8")]
    for page in stale if write else ():
        write_text(page, filled[page])
    for (study, key), names in _FIGURES.items():
        if study in studies and key in studies[study].contexts:
            stale += _refresh_figures(root, studies[study].report(key), names, write=write)
    return stale


def _refresh_figures(
    root: Path, report: Report, names: Sequence[str], *, write: bool
) -> list[Path]:
    stale = []
    with tempfile.TemporaryDirectory() as scratch:
        shown = {name: report.figures[name] for name in names} if write else {}
        replace(report, figures=shown).write(Path(scratch))
        for name in names:
            new, old = (Path(top, f"figures/{name}.png") for top in (scratch, root / "docs"))
            stale += [] if _draws_the_same(new, old) else [old]
            for suffix in (".png", ".csv") if write else ():
                with atomic_path(old.with_suffix(suffix)) as target:
                    shutil.copyfile(new.with_suffix(suffix), target)
    return stale


def _filled(page: Path, studies: Mapping[str, Published]) -> str:
    lines: list[str] = []
    name = None
    old = page.read_text(encoding="utf-8").split("\n")
    for number, line in enumerate(old, start=1):
        start = _START.fullmatch(line.rstrip())
        if start and name:
            break
        if name and line.rstrip() == _END:
            name = None
        if not name:
            lines.append(line)
        if start:
            name = start[1]
            try:
                lines += _block_lines(name, studies)
            except ValueError as error:
                # A block that is still empty may wait until its experiment is published.
                if isinstance(error, NotPublishedError) and old[number : number + 1] == [_END]:
                    continue
                raise ValueError(f"{page}, line {number}: {error}") from None
    if name:
        raise ValueError(f"{page}: the block {name!r} has no {_END}")
    return "\n".join(lines)


def _block_lines(marker: str, studies: Mapping[str, Published]) -> list[str]:
    study, _, name = marker.rpartition(":")
    if study and study not in STUDIES:
        raise unknown("study", study, STUDIES)
    text = block(name, studies.get(study or PAPER))
    return ["", text, ""] if text else []


def _draws_the_same(new: Path, old: Path) -> bool:
    new_data, old_data = new.with_suffix(".csv"), old.with_suffix(".csv")
    if not (old.is_file() and old_data.is_file()):
        return False
    return new_data.read_text(encoding="utf-8") == old_data.read_text(encoding="utf-8")


def _main() -> None:
    parser = argparse.ArgumentParser("python -m tools.refresh_docs", description=__doc__)
    parser.add_argument("--root", type=Path, default=Path(), help="holds README.md and docs/")
    parser.add_argument("--published", type=Path, default=published_folder({}), help="the paper's")
    arguments = parser.parse_args()
    try:
        for path in refresh_docs(arguments.root, arguments.published):
            print(f"Updated {path}")
    except (ValueError, OSError) as error:
        sys.exit(f"bagspace: error: {error}")


if __name__ == "__main__":
    _main()
