"""What readers call things, in the order of the paper."""

import math
from collections.abc import Iterable, Sequence

import pandas as pd

DATASETS = {
    "concept25": "Concept 25",
    "concept50": "Concept 50",
    "distribution25": "Distribution 25",
    "distribution50": "Distribution 50",
    "multiconcept25": "Multi-concept 25",
    "multiconcept50": "Multi-concept 50",
    "musk1": "Musk1",
    "musk2": "Musk2",
    "fox": "Fox",
    "tiger": "Tiger",
    "elephant": "Elephant",
    "african": "African",
    "beach": "Beach",
    "ajax_orange": "AjaxOrange",
    "alt_atheism": "alt.atheism",
    "comp_graphics": "comp.graphics",
    "brown_creeper": "Brown Creeper",
    "winter_wren": "Winter Wren",
    "web1": "Web1",
    "web4": "Web4",
    "web1_full": "Web1 (113 bags)",
    "web4_full": "Web4 (113 bags)",
}
METHODS = {
    "em_dd": "EM-DD",
    "mi_svm": "mi-SVM",
    "milboost": "MILBoost",
    "miles": "MILES",
    "minimax": "Minimax",
    "mind": "MInD",
    "simple_mil": "SimpleMIL",
    "mild_b": "MILD-B",
    "mild_i": "MILD-I",
    "mild_disambiguation": "MILD",
    "apr": "APR",
    "diverse_density": "Diverse Density",
    "citation_knn": "Citation-kNN",
    "set_kernel": "Set kernel",
    "migraph": "miGraph",
    "auto": "AutoMIL",
    "nearest_neighbours": "Nearest neighbours",
}
DISTRIBUTION_MEASURES = {
    "mahalanobis": "Mahalanobis",
    "emd": "EMD",
    "matching": "Matching",
    "cauchy_schwarz": "Cauchy-Schwarz",
}
METRICS = {
    "auc": "AUC",
    "average_precision": "Average precision",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
}
TITLES: dict[str, dict[str, str]] = {
    "dataset": DATASETS,
    "method": METHODS,
    "measure": {name: name for name in ("minmin", "meanmin", "maxmin", "meanmean")}
    | DISTRIBUTION_MEASURES,
    "classifier": {"logistic": "Logistic", "svm": "SVM", "sparse": "1-norm SVM"},
    "property": {"nef": "NEF (%)", "ner": "NER", "nmf": "NMF (%)"},
    "direction": {"to": "To", "from": "From", "both": "Both", "mean": "Averaged"},
    "convention": {"ours": "As in the study", "likely": "With the likely cause"},
    "kernel": {"rbf": "RBF", "linear": "Linear"},
}


def ordered(key: str, names: Iterable[str]) -> list[str]:
    """Distinct values of a key column: the paper's, then the rest as they come.

    A setting, which has no titles, starts with its numbers from the least.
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
    """The number that a setting's value spells."""
    try:
        return float(text)
    except ValueError:
        return otherwise
