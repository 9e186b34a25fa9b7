"""What the final bags are to predict, the task that this makes, and their covariates."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bagspace.io.cohort.cohort import Cohort
from bagspace.io.cohort.facts import Fact, Facts
from bagspace.io.columns.numbers import is_number
from bagspace.io.errors import counted, listed, quoted
from bagspace.io.options import ReadOptions
from bagspace.tasks.catalog import CLASSIFICATION, MULTILABEL, REGRESSION, SURVIVAL
from bagspace.tasks.labels import looks_continuous, looks_like_quantity
from bagspace.tasks.survival import outcomes
from bagspace.utils.messages import option

_MOST_LISTED = 5
# More different values than this are no codes of classes or categories.
_MOST_CODES = 20
_NAMED_AS_CLASSES = re.compile(r"class|category|species|type", re.IGNORECASE)


def find_target(
    cohort: Cohort, facts: Facts, options: ReadOptions
) -> tuple[NDArray[Any] | None, str]:
    """`Dataset.y` and `Dataset.task`."""
    if options.time:
        event = cohort.values("event" if options.event else "censored")
        return outcomes(event, cohort.values("time")), SURVIVAL.name
    if several := facts.lists.get("label"):
        return np.column_stack([cohort.of(fact, "label") for fact in several]), MULTILABEL.name
    y = cohort.values("label")
    if y is not None and y.dtype.kind in "UO" and not (options.task or options.classes):
        _refuse_words_among_quantities(y, facts.by_role["label"])
    if options.task or y is None or y.dtype.kind not in "if":
        return y, options.task or CLASSIFICATION.name
    label = facts.by_role["label"]
    are_codes = options.classes or _NAMED_AS_CLASSES.search(label.column)
    if not (looks_continuous(y) if are_codes else looks_like_quantity(y)):
        return y, CLASSIFICATION.name
    advice = ". If they are classes, give " + option("task", "classification")
    options.notice(
        f"{label.table.path}: {quoted(label.column)} has {counted(len(np.unique(y)), 'value')} "
        f"from {y.min():g} to {y.max():g}, so the task is regression"
        + ("" if looks_continuous(y) else advice)
    )
    return y, REGRESSION.name


def _refuse_words_among_quantities(y: NDArray[Any], label: Fact) -> None:
    """One age that is written as 90+ must not turn all the ages into classes."""
    words = sorted({cell for cell in map(str, y) if not is_number(cell)})
    numbers = np.array([cell for cell in map(str, y) if cell not in words])
    if words and len(set(numbers)) > max(_MOST_CODES, 2 * len(words)):
        raise label.table.error(
            f"the labels in {quoted(label.column)} are {len(set(numbers))} different numbers and "
            f"also {listed(words)}. Write those as numbers or, if all of them are classes, give "
            + option("task", "classification")
        )


def find_covariates(cohort: Cohort, facts: Facts, options: ReadOptions) -> pd.DataFrame | None:
    """Numbers as floats and categories as text. What is missing stays so, for models to fill."""
    if not (found := facts.lists.get("covariates")):
        return None
    columns = {
        fact.column: _column(cohort.of(fact, f"covariate {quoted(fact.column)}")) for fact in found
    }
    table = pd.DataFrame(columns)
    for fact in () if options.recipe else found:
        column = table[fact.column]
        if column.dtype.kind != "f" and column.nunique() == len(column) > _MOST_CODES:
            raise fact.table.error(
                f"the covariate {quoted(fact.column)} has another text for each bag, as an id "
                "has. A model could learn nothing from it, and would store it. Leave it out"
            )
    if options.recipe:
        table.columns = [options.recipe.covariate(name) or name for name in columns]
    if len(gaps := table.isna().sum().loc[lambda counts: counts > 0]):
        shown = [f"{quoted(name)} in {counted(count, 'bag')}" for name, count in gaps.items()]
        more = f" and {len(shown) - _MOST_LISTED:,} more" if shown[_MOST_LISTED:] else ""
        options.notice(
            f"Covariates are missing: {', '.join(shown[:_MOST_LISTED])}{more}. A model fills them "
            "in from its training bags"
        )
    return table


def _column(values: list[Any]) -> pd.Series:
    return pd.Series(values, dtype=object if any(isinstance(v, str) for v in values) else float)
