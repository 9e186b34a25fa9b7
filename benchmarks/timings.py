"""The timings that the docs show: a CSV file for each kind of row, all from one machine."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bagspace.utils.text import read_csv, write_csv

FOLDER = Path(__file__).resolve().parents[1] / "data/timings"


def describe(hardware: Mapping[str, Any]) -> str:
    return "{cpu}, {cores} cores, {memory_gb} GB, {system}".format_map(hardware)


def read_timings(folder: Path, table: str) -> dict[str, dict[str, str]]:
    """Return the cells of each row under their headings, by the row's name."""
    if not (file := folder / f"{table}.csv").exists():
        return {}
    header, rows = read_csv(file)
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def other_machines(folder: Path, machine: str) -> set[str]:
    tables = (read_timings(folder, file.stem) for file in folder.glob("*.csv"))
    return {row["Machine"] for rows in tables for row in rows.values()} - {machine}


def store_timing(folder: Path, table: str, row: Mapping[str, str], order: Sequence[str]) -> None:
    """Add a row or replace its earlier timing. Only rows that `order` names are kept."""
    rows = read_timings(folder, table) | {row["Row"]: dict(row)}
    kept = ([rows[name].get(heading, "") for heading in row] for name in order if name in rows)
    write_csv(folder / f"{table}.csv", row, kept)
