"""Put a study's export in the place of the one that comes with bagspace."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from bagspace.study.provenance.summary import read_provenance
from bagspace.study.published.manifest import STUDIES, read_manifest

# Every clone and every wheel carries these folders.
MOST_BYTES = 5_000_000


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def publish(study: str, root: Path, export: Path | None = None) -> Path:
    """Return the study's folder under `root`. No file of the earlier run is left in it."""
    export, target = export or root / "results" / study / "published", root / STUDIES[study]
    read_manifest(export)
    if (name := read_provenance(export)["config"]["name"]) != study:
        raise ValueError(f"{export} is the export of the study {name!r}, not of {study!r}")
    if (size := size_of(export)) >= MOST_BYTES:
        raise ValueError(f"{export} takes {size:,} bytes, and must stay under {MOST_BYTES:,}")
    target.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
        new = shutil.copytree(export, Path(scratch, "new"), ignore=shutil.ignore_patterns(".*"))
        if target.exists():
            target.rename(Path(scratch, "old"))
        new.rename(target)
    return target


def _main() -> None:
    parser = argparse.ArgumentParser("python -m tools.publish", description=__doc__)
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("--export", type=Path, help="default: results/STUDY/published")
    arguments = parser.parse_args()
    try:
        folder = publish(arguments.study, Path(), arguments.export)
    except (ValueError, OSError) as error:
        sys.exit(f"bagspace: error: {error}")
    print(f"Wrote {folder}, {size_of(folder):,} bytes. `make docs` brings the docs up to date.")


if __name__ == "__main__":
    _main()
