"""Which cells the MInD paper prints."""

from functools import cache

from bagspace.utils.files import project_file
from bagspace.utils.text import read_csv

_FOLDER = project_file("data/paper")


@cache
def printed_cells(table: str) -> list[dict[str, str]]:
    """The rows of a table in `data/paper`, as text."""
    header, rows = read_csv(_FOLDER / f"{table}.csv")
    return [dict(zip(header, row, strict=True)) for row in rows]


def printed_names(key: str) -> list[str]:
    """Every dataset, method or measure of the paper's tables, in their order."""
    cells = (cell for file in sorted(_FOLDER.glob("*.csv")) for cell in printed_cells(file.stem))
    return list(dict.fromkeys(cell[key] for cell in cells if key in cell))
