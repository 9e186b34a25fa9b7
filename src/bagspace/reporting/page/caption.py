"""What each table and figure is called. The Snakefile reads this, so it imports nothing heavy.

The page and `snakemake --report` share the files in `captions/`: a title, its underline, and a
paragraph of plain text.
"""

from dataclasses import dataclass
from pathlib import Path, PurePath

FOLDER = Path(__file__).with_name("captions")
# Reports in the order of the page. Those that are not listed come before the illustrations.
_TOPICS = {
    "comparison": "Comparison of methods",
    "reproduction": "Comparison of methods",
    "measures": "Dissimilarity measures",
    "properties": "Dissimilarity measures",
    "datasets": "Data",
    "projections": "Data",
    "curves": "Learning curves",
}


@dataclass(frozen=True)
class Caption:
    """The title and text that go with a table or figure, and the file that holds them."""

    title: str
    text: str
    file: Path


def caption(output: str) -> Caption:
    """The caption of an output, by its name without folder or suffix.

    Examples
    --------
    >>> caption("figures/noise.png").title
    'Label noise'
    """
    file = FOLDER / f"{PurePath(output).stem}.rst"
    title, _, *text = file.read_text(encoding="utf-8").splitlines()
    return Caption(title, " ".join(text).strip(), file)


def topic(key: str) -> str:
    """The heading under which a report of the catalog is filed."""
    return _TOPICS.get(key, "Illustrations" if key == "illustrations" else "Further experiments")


def position(key: str) -> int:
    """Sorts reports into reading order."""
    return list(_TOPICS).index(key) if key in _TOPICS else len(_TOPICS) + (key == "illustrations")
