"""The timings that the docs show: a CSV file for each kind of row."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from llvmlite.binding import get_host_cpu_name

from bagspace.utils.environment import made_by
from bagspace.utils.text import read_csv, write_csv

FOLDER = Path(__file__).resolve().parents[1] / "data/timings"


def describe(hardware: Mapping[str, Any]) -> str:
    return "{cpu}, {cores} cores, {memory_gb} GB, {system}".format_map(hardware)


def this_machine() -> str:
    """Name the processor's generation too, since a virtual machine gives several the same name."""
    hardware = made_by()["hardware"]
    return describe(hardware | {"cpu": f"{hardware['cpu']} ({get_host_cpu_name()})"})


def read_timings(folder: Path, table: str) -> dict[str, dict[str, str]]:
    """Return the cells of each row under their headings, by the row's name."""
    if not (file := folder / f"{table}.csv").exists():
        return {}
    header, rows = read_csv(file)
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def store_timing(folder: Path, table: str, row: Mapping[str, str], order: Sequence[str]) -> None:
    """Add a row or replace its earlier timing. Only rows that `order` names are kept."""
    rows = read_timings(folder, table) | {row["Row"]: dict(row)}
    kept = ([rows[name].get(heading, "") for heading in row] for name in order if name in rows)
    write_csv(folder / f"{table}.csv", row, kept)
