"""The titles of datasets, methods and measures, and the order in which they are shown."""

import math
from collections.abc import Iterable, Sequence

import pandas as pd

from bagspace.datasets.registry import family_titles, registry
from bagspace.distances.catalog import CATALOG, MEASURES
from bagspace.learners.catalog import declared_methods

_DATASETS = sorted(registry().values(), key=lambda info: not info.artificial)
TITLES: dict[str, dict[str, str]] = {
    "dataset": {info.name: info.title for info in _DATASETS},
    "family": family_titles(),
    "method": {name: method.title or name for name, method in declared_methods().items()},
    "measure": {name: CATALOG[name].title for name in MEASURES},
    "classifier": {"logistic": "Logistic", "svm": "SVM", "sparse": "1-norm SVM"},
    "property": {"nef": "NEF (%)", "ner": "NER", "nmf": "NMF (%)"},
}


def ordered(key: str, names: Iterable[str]) -> list[str]:
    """Return the distinct values of a key column, with the built-in ones first.

    The other names keep their order of appearance. The values of a setting are sorted as numbers,
    with any words last.
    """
    distinct = list(dict.fromkeys(names))
    if key not in TITLES:
        return sorted(distinct, key=lambda name: number(name, otherwise=math.inf))
    known = [name for name in TITLES[key] if name in distinct]
    return known + [name for name in distinct if name not in known]


def in_order(frame: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Sort rows by the key columns, each as `ordered` does."""

    def position(column: pd.Series) -> pd.Series:
        return column.map({name: i for i, name in enumerate(ordered(str(column.name), column))})

    return frame.sort_values(list(keys), key=position, kind="stable", ignore_index=True)


def number(text: str, *, otherwise: float = math.nan) -> float:
    """Read a setting's value as a number, or return `otherwise` if it is a word."""
    try:
        return float(text)
    except ValueError:
        return otherwise


def in_prose(items: Iterable[str]) -> str:
    """Join items as in "a, b and c"."""
    words = list(items)
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
