"""Warnings that the test bags are unlike the training bags, or that bags gather by their site."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from bagspace.evaluation.bag_map import BagMap
from bagspace.io.columns.names import is_batch
from bagspace.io.dataset import Dataset
from bagspace.reporting.names import in_prose
from bagspace.reporting.one_dataset.subject import Subject
from bagspace.utils.messages import for_command, option

_P_VALUE = 0.01
# Of the way from chance to all bags, the share of alike neighbours must have gone this far.
_LEAST_ALIKE = 1 / 3


def cautions(subject: Subject) -> Iterator[str]:
    yield from _far_bags(subject)
    yield from _alike_neighbours(subject)


def _far_bags(subject: Subject) -> Iterator[str]:
    models: dict[str, list[str]] = {}
    for method, far in subject.evidence.far.items():
        if fact := far.excess():
            models.setdefault(fact, []).append(subject.title(method))
    for fact, titles in models.items():
        whose = f" of {in_prose(titles)}" if len(subject.evidence.far) > 1 else ""
        yield (
            f"Many test bags lie far from the training bags{whose}: {fact}. They may have been "
            "prepared or measured in another way. Thresholds and probabilities seldom carry over "
            "to such bags, even where the ranking of the bags does."
        )


def site_columns(dataset: Dataset) -> dict[str, Any]:
    """The column that divides the report, and those that say where or how a bag was measured."""
    names = [*dataset.columns.get("by", ()), *filter(is_batch, dataset.bag_columns)]
    labels = dataset.columns.get("label", ())
    return {name: dataset.bag_columns[name] for name in names if name not in labels}


def likeness(mapped: BagMap, values: Any) -> tuple[float, float]:
    """The share of the mapped bags whose nearest bag has their value, and that share by chance."""
    codes = pd.factorize(values, use_na_sentinel=False)[0]
    counts = np.bincount(codes)
    by_chance = (counts * (counts - 1)).sum() / (len(codes) * (len(codes) - 1))
    return float(np.mean(codes == codes[mapped.nearest])), float(by_chance)


def _alike_neighbours(subject: Subject) -> Iterator[str]:
    evidence, mapped = subject.evidence, subject.evidence.bag_map
    count = len(np.unique(evidence.units[mapped.bags]))
    for name, cells in site_columns(evidence.dataset).items() if mapped.bags else ():
        alike, chance = likeness(mapped, cells[mapped.bags])
        if alike <= 0.5 or alike - chance < _LEAST_ALIKE * (1 - chance):
            continue
        if bdtrc(round(alike * count) - 1, count, chance) < _P_VALUE:
            advice = "The subgroups show the score within each value."
            if name not in evidence.dataset.columns.get("by", ()):
                advice = f"To score each value apart, give {for_command(option('by', name))}."
            yield (
                f"Nearest bags mostly share their “{name}”: {alike:.0%} do, against {chance:.0%} "
                f"by chance. A score over all bags may therefore partly reflect “{name}”, and not "
                f"the target. {advice}"
            )
