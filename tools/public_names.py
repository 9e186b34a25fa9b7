"""The public names, as docs/reference/api.md lists them."""

import re
from pathlib import Path

API_PAGE = Path(__file__).parents[1] / "docs/reference/api.md"


def public_names() -> set[str]:
    """Return the import path of every name in the first column of the page's tables.

    A name belongs to the package that its section's heading names, unless it is a full path.
    """
    paths = set()
    for section in API_PAGE.read_text(encoding="utf-8").split("\n## ")[1:]:
        package = re.match(r"`([\w.]+)`\n", section)
        cells = " ".join(re.findall(r"^\| (.*?) \|", section, re.MULTILINE))
        names = re.findall(r"`([\w.]+)`", cells)
        paths |= {f"{package[1]}.{name}" if package else name for name in names}
    return {path for path in paths if path.startswith("bagspace.")}
