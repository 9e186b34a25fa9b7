"""The values that the MInD paper printed.

A few printed cells hold another measure or dataset than their headings say.
`data/paper/readings.yaml` lists those, and the causes of our differences from the paper.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

import pandas as pd

from bagspace.reporting.context import Context
from bagspace.utils.files import project_file, read_project_yaml

TABLE1_COLUMNS = {
    "positive_bags": "Positive bags",
    "negative_bags": "Negative bags",
    "features": "Features",
    "instances": "Instances",
    "mean_bag_size": "Mean size",
    "min_bag_size": "Min size",
    "max_bag_size": "Max size",
}


@dataclass(frozen=True)
class _Remark:
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def fits(self, cell: Mapping[Any, Any]) -> bool:
        return all(cell.get(key) in names for key, names in self.where.items())


@dataclass(frozen=True)
class Reading(_Remark):
    """What a printed cell `holds`, where that is not what its headings say."""

    holds: Mapping[str, str] = field(default_factory=dict)
    comparable: bool = True
    note: str = ""


@dataclass(frozen=True)
class Cause(_Remark):
    """Why our value differs from a printed one. `certainty` is exact, likely or unknown."""

    certainty: str = "unknown"
    cause: str = ""


_R = TypeVar("_R", bound=_Remark)


def paper_table(name: str) -> pd.DataFrame:
    """One of the paper's tables, with NaN where it left a cell empty."""
    return pd.read_csv(project_file(f"data/paper/{name}.csv"))


def printed_scores(name: str) -> pd.DataFrame:
    """Read one of the paper's tables of AUCs, and fill in the key columns that it implies."""
    table, implied = paper_table(name), {"method": "mind", "classifier": "", "measure": ""}
    return table.assign(**{key: value for key, value in implied.items() if key not in table})


def printed_values(name: str, keys: Sequence[str]) -> pd.DataFrame:
    """Read a table as a row per printed cell, with the `keys`, `paper_value` and `paper_se`."""
    table = paper_table(name).rename(columns={"property": "quantity"})
    if "auc" in table:
        table = printed_scores(name).rename(columns={"auc": "value"}).assign(quantity="auc")
    elif "quantity" not in table:
        table = table.melt("dataset", var_name="quantity")
    table = table.dropna(subset="value").reset_index(drop=True)
    table = table.rename(columns={"value": "paper_value", "se": "paper_se"})
    return table.assign(**{key: "" for key in keys if key not in table})


def reading_of(cell: Mapping[Any, Any]) -> Reading:
    return _first(Reading, "readings", cell)


def cause_of(cell: Mapping[Any, Any]) -> Cause:
    return _first(Cause, "causes", cell)


def as_held(paper: pd.DataFrame) -> pd.DataFrame:
    """Relabel the mislabelled cells with the measure or dataset that they really hold."""
    cells = [cell | reading_of(cell).holds for cell in paper.to_dict("records")]
    return pd.DataFrame(cells, columns=paper.columns)


def footnotes(paper: pd.DataFrame, datasets: Iterable[str], context: Context) -> list[str]:
    """Return the notes on the paper's mislabelled cells among these datasets."""
    shown = set(datasets) - set(context.own)
    cells = paper[paper["dataset"].isin(shown)].to_dict("records")
    return list(dict.fromkeys(filter(None, (reading_of(cell).note for cell in cells))))


def beside_paper(
    frame: pd.DataFrame, paper: pd.DataFrame, keys: Sequence[str], context: Context
) -> pd.DataFrame:
    """Add a `paper_*` column for each of the printed table's columns of values."""
    values = paper.set_index(list(keys)).dropna(how="all").add_prefix("paper_").reset_index()
    # A user's dataset or measure may have the name of one of ours.
    applies = ~values["dataset"].isin(list(context.own))
    if "measure" in keys:
        applies &= ~values["measure"].isin(list(context.own_measures))
    applies &= "auc" not in paper or context.metric == "auc"
    text = dict.fromkeys(keys, str)
    return frame.astype(text).merge(values[applies].astype(text), on=list(keys), how="left")


def _first(kind: type[_R], section: str, cell: Mapping[Any, Any]) -> _R:
    remarks = (kind(**entry) for entry in _remarks()[section])
    return next((remark for remark in remarks if remark.fits(cell)), kind())


@cache
def _remarks() -> dict[str, Any]:
    return dict(read_project_yaml(project_file("data/paper/readings.yaml")))
