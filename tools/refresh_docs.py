"""Bring the docs' tables and figures up to date with the published study."""

import argparse
import re
import shutil
import sys
import tempfile
from pathlib import Path

from bagspace._files import atomic_path, write_text
from bagspace.reporting.catalog import REPORTS
from bagspace.reporting.page.results import Results
from bagspace.study.doc_blocks import block
from bagspace.study.published import published_folder, read_manifest
from bagspace.study.redraw import redraw_reports, unpack_scores

_FIGURES = (
    "critical_difference",
    "critical_difference_extended",
    "figure7_learning_curves",
    "noise",
)
_START = re.compile(r"<!-- generated: (\S+) -->")
_END = "<!-- end -->"


def refresh_docs(root: Path, published: Path, *, write: bool = True) -> list[Path]:
    """Return the pages and figures under `root` that were out of date, and rewrite them.

    A figure is out of date if its picture is missing or the CSV file beside it differs: the
    picture's own bytes vary with Matplotlib and the fonts.
    """
    contexts = read_manifest(published).contexts
    keys = {
        name: key
        for key in contexts
        for name in _FIGURES
        if f"figures/{name}.png" in REPORTS[key].outputs
    }
    with tempfile.TemporaryDirectory() as scratch:
        scores = unpack_scores(published, scratch)
        results = Results(published, contexts, scores)
        pages = [page for page in (root / "README.md", *root.glob("docs/*.md")) if page.is_file()]
        # All are filled before any is written, so that a faulty marker changes nothing.
        filled = {page: _filled(page, results) for page in sorted(pages)}
        stale = [page for page, text in filled.items() if text != page.read_text(encoding="utf-8")]
        for page in stale if write else ():
            write_text(page, filled[page])

        redraw_reports(published, scratch, dict.fromkeys(keys.values()), scores)
        for name in keys:
            new, old = (Path(top, f"figures/{name}.png") for top in (scratch, root / "docs"))
            stale += [] if _draws_the_same(new, old) else [old]
            for suffix in (".png", ".csv") if write else ():
                with atomic_path(old.with_suffix(suffix)) as target:
                    shutil.copyfile(new.with_suffix(suffix), target)
    return stale


def _filled(page: Path, results: Results) -> str:
    lines: list[str] = []
    name = None
    for number, line in enumerate(page.read_text(encoding="utf-8").split("\n"), start=1):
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
                lines += ["", block(name, results), ""]
            except ValueError as error:
                raise ValueError(f"{page}, line {number}: {error}") from None
    if name:
        raise ValueError(f"{page}: the block {name!r} has no {_END}")
    return "\n".join(lines)


def _draws_the_same(new: Path, old: Path) -> bool:
    new_data, old_data = new.with_suffix(".csv"), old.with_suffix(".csv")
    if not (old.is_file() and old_data.is_file()):
        return False
    return new_data.read_text(encoding="utf-8") == old_data.read_text(encoding="utf-8")


def _main() -> None:
    parser = argparse.ArgumentParser("python -m bagspace.study.refresh_docs", description=__doc__)
    parser.add_argument("--root", type=Path, default=Path(), help="holds README.md and docs/")
    parser.add_argument("--published", type=Path, default=published_folder({}))
    arguments = parser.parse_args()
    try:
        for path in refresh_docs(arguments.root, arguments.published):
            print(f"Updated {path}")
    except (ValueError, OSError) as error:
        sys.exit(f"bagspace: error: {error}")


if __name__ == "__main__":
    _main()
