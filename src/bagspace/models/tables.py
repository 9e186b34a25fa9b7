"""The tables that `bagspace explain` writes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from bagspace.models.explain import Explanation
from bagspace.tasks.catalog import MULTILABEL

# A header, and the rows.
Table = tuple[Iterable[str], Iterable[Iterable[Any]]]


def explanation_tables(found: Sequence[Explanation], top: int) -> dict[str, Table]:
    """Return each table by its file's name. Those of covariates and features only if not empty."""
    bags = [_bag_row(why) for why in found]
    prototypes = (
        (why.bag, why.prototype_ids[i], why.prototype_labels[i], why.prototype_scores[i])
        for why in found
        for i in why.top_prototypes(top)
    )
    tables: dict[str, Table] = {
        "explained_bags.csv": (bags[0], (row.values() for row in bags)),
        "instances.csv": (_instance_header(found[0]), _instance_rows(found)),
        "prototypes.csv": (("bag", "prototype", "prototype_label", "contribution"), prototypes),
    }
    if covariates := [(why.bag, *pair) for why in found for pair in why.covariate_scores.items()]:
        tables["covariates.csv"] = ("bag", "covariate", "contribution"), covariates
    features = [
        (why.bag, why.marks.n_top, mark.name, mark.value, mark.top, mark.others, mark.difference)
        for why in found
        if why.marks
        for mark in (*why.marks.features, *why.marks.annotations)
    ]
    if features:
        header = "bag", "n_top", "name", "value", "top", "others", "difference"
        tables["features.csv"] = header, features
    return tables


def _bag_row(why: Explanation) -> dict[str, Any]:
    row = {"bag": why.bag, "label": why.label, "score": why.score}
    if why.task == MULTILABEL.name:
        row["towards"] = why.towards
    return row | {"in_training": None if why.in_training is None else int(why.in_training)}


def _instance_header(why: Explanation) -> list[str]:
    """An annotation that is named like one of our columns gets an underscore."""
    header = ["bag", "instance", why.value_name, *(() if why.coords is None else ("x", "y"))]
    return header + [f"{name}_" if name in header else name for name in why.annotations]


def _instance_rows(found: Sequence[Explanation]) -> Iterator[list[Any]]:
    for why in found:
        for row, name in enumerate(why.instance_ids):
            place = () if why.coords is None else why.coords[row]
            notes = (values[row] for values in why.annotations.values())
            yield [why.bag, name, why.instance_scores[row], *place, *notes]
