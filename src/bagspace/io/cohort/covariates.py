"""Reading covariates, which are numbers, percentages, dates or categories with a value per bag."""

import math
import re
from calendar import isleap
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from bagspace.io.cohort.bag_table import BagColumn, Place
from bagspace.io.cohort.final_bags import Cohort
from bagspace.io.cohort.values import (
    finite_numbers,
    is_missing,
    parse_numbers,
    read_values,
    without_markup,
)
from bagspace.io.columns.numbers import TRUTH, is_amount, is_number
from bagspace.io.errors import ReadError, counted, quoted
from bagspace.io.ids import Spellings, unify
from bagspace.io.input_table import as_column
from bagspace.io.options import ReadOptions
from bagspace.tasks.labels import MOST_CODES
from bagspace.utils.console import first_few

# Among more distinct numbers than this, a word is a typo and not a category.
_MOST_CODES = 10
_MOST_LISTED = 5
_PERCENT = "%"
# A code such as the morphology 8140/3/1 is no date.
_YEARS = range(1800, 2200)
# Three fields, of which the first or second may be a month's name, and perhaps a time of day.
_DATE = re.compile(
    r"(\d{1,4}|[a-z]{3,9})[-/., ]+(\d{1,2}|[a-z]{3,9})[-/., ]+(\d{4}|\d\d?)([ T]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_MONTH = re.compile(r"[\d\W]*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)
_SURE_ORDERS = ("%Y %m %d", "%Y %b %d", "%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y")
_DOUBTFUL_ORDERS = ("%d %m %Y", "%m %d %Y")
_WRITE_DATES = "Write the dates as 2024-01-31"


def read_covariate(place: Place, options: ReadOptions) -> BagColumn:
    """Each bag's number or category. New bags are read as the training bags were."""
    table, name = place.table, place.name
    if options.recipe and (trained := options.recipe.covariate(name)):
        if (categories := options.recipe.covariates[trained]) is not None:
            return place.per_bag(_as_categories(place.cells, categories), "covariate")
        form = options.found_in_training.get("covariates", {}).get(trained)
        numbers = _as_numbers(place, form, options, "this covariate's values in training")
        return place.per_bag(numbers, "covariate")
    if form := _find_form(place, options):
        options.found.setdefault("covariates", {})[name] = form
        way = (
            "percentages, so 45% is read as 45"
            if form == _PERCENT
            else "dates, which are read as years with a fraction, such as 2020.5"
        )
        options.notice(f"In {table.path}, the covariate {quoted(name)} holds {way}")
        values = _as_numbers(place, form, options, "the column's other values")
    else:
        values = read_values(table, place.index, options, "value")
        _refuse_words_among_amounts(place, values, options)
    return place.per_bag(values, "covariate")


def _find_form(place: Place, options: ReadOptions) -> str | None:
    """How most of a column is written: `_PERCENT`, the format of its dates, or None for neither."""
    texts = place.cells
    cells = {cell for cell in texts if not is_missing(cell, doubtful=True)}
    percentages = {cell for cell in cells if is_number(_before_percent(cell))}
    dates = sorted(filter(_is_like_date, cells))
    orders = (*_SURE_ORDERS, *_DOUBTFUL_ORDERS)
    # A few values that recur, such as the versions 1.2.10 and 2.0.14, or <1% beside 50%, are
    # categories unless every one of them can be read.
    are_few = len(cells) <= min(_MOST_CODES, len(place.part.keys) / 2)
    if are_few and percentages != cells and np.isnan([_year(c, orders) for c in cells]).any():
        return None
    if 2 * len(percentages - {"0"}) > len(cells - {"0"}):
        return _PERCENT
    if 2 * len(dates) <= len(cells):
        return None
    years = {order: [_year(cell, [order]) for cell in dates] for order in _DOUBTFUL_ORDERS}
    first, second = sorted(years, key=lambda order: np.isnan(years[order]).sum())
    if np.isnan(years[first]).all():
        return _SURE_ORDERS[0]
    if np.isnan(years[first]).sum() == np.isnan(years[second]).sum():
        complaint = f"may start with its day or with its month. {_WRITE_DATES}"
        cells = {cell for cell in dates if math.isnan(_year(cell, _SURE_ORDERS))}
        place.refuse_cells(texts, options, cells.__contains__, complaint)
    return first


def _before_percent(cell: str) -> str:
    """What stands before the percent sign, or "" if there is none. A zero needs no sign."""
    return cell.removesuffix(_PERCENT).strip() if cell.endswith(_PERCENT) or cell == "0" else ""


def _is_like_date(cell: str) -> bool:
    """Whether a cell has the shape of a date. Codes such as 1-2-3 and T1-2-3 do not."""
    if not (match := _DATE.fullmatch(cell)) or is_number(cell):
        return False
    if any(map(str.isalpha, match[1] + match[2])):
        return bool(_MONTH.match(cell))
    return len(match[1]) == 4 or (len(match[1]) <= 2 and len(match[3]) > 1)


def _year(cell: str, orders: Iterable[str]) -> float:
    """A date as its year and the share of it that has passed, or NaN if it is in no such order."""
    if match := _DATE.fullmatch(cell):
        for order in orders:
            with suppress(ValueError):
                day = datetime.strptime(" ".join(match.groups()[:3]), order).timetuple()
                if day.tm_year in _YEARS:
                    return day.tm_year + (day.tm_yday - 1) / (365 + isleap(day.tm_year))
    return math.nan


def _as_numbers(
    place: Place, form: str | None, options: ReadOptions, others: str
) -> list[float | None]:
    """Read each cell as a number or None. It must be in the `form` that the `others` have."""
    cells = place.cells
    if form is None:
        parsed = parse_numbers(place.table, place.index, options)
        parsed = [TRUTH.get(cell.lower(), n) for cell, n in zip(cells, parsed, strict=True)]
        complaint = f"is not a number, like {others}"
    elif form == _PERCENT:
        columns = [*place.table.columns]
        columns[place.index] = as_column([_before_percent(cell) for cell in cells])
        parsed = parse_numbers(replace(place.table, columns=columns), place.index, options)
        complaint = f"is not a percentage such as 45%, like {others}"
    else:
        parsed = [_year(cell, [form, *_SURE_ORDERS]) for cell in cells]
        complaint = f"is not a date with a year of four digits, like {others}. {_WRITE_DATES}"
    numbers = [
        None if is_missing(cell, doubtful=bool(form)) else float(number)
        for cell, number in zip(cells, parsed, strict=True)
    ]
    return finite_numbers(place, numbers, options, complaint)


def _as_categories(texts: list[str], categories: list[str]) -> list[str | None]:
    """Each cell as one of the training categories, if it is one, whatever the other cells hold."""
    cells, known = unify(texts), Spellings(categories, are_loose=True)
    meant = {cell: known.find(cell) or known.find(without_markup(cell)) for cell in set(cells)}
    return [meant[cell] or (None if is_missing(cell) else cell) for cell in cells]


def _refuse_words_among_amounts(place: Place, values: list[Any], options: ReadOptions) -> None:
    """Refuse a column of quantities that a typo, or a unit as in 12 mg, would make categories."""
    words = {value for value in values if isinstance(value, str)}
    amounts = [word for word in words if is_amount(word)]
    # Stages such as 1a, 1b and 2a have few numbers among them.
    n_numbers = len({re.sub(r"\D", "", word) for word in amounts})
    if n_numbers > _MOST_CODES and 2 * len(amounts) > len(words):
        complaint = (
            "is not a number, though the column holds amounts. Write plain numbers or, if they "
            "are categories, start each with a letter"
        )
        place.refuse_cells(values, options, lambda word: not is_number(word), complaint)


def covariate_table(cohort: Cohort, found: list[BagColumn], options: ReadOptions) -> pd.DataFrame:
    """Make a table of floats and text with a row per bag. Missing values are left for a model."""
    columns = {
        column.name: _series(cohort.of(column, f"covariate {quoted(column.name)}"))
        for column in found
    }
    table = pd.DataFrame(columns)
    for column in () if options.recipe else found:
        cells = table[column.name]
        if cells.dtype.kind != "f" and cells.nunique() > max(MOST_CODES, cells.count() / 2):
            raise ReadError(
                f"In {column.table.path}, the covariate {quoted(column.name)} has "
                f"{cells.nunique():,} different texts for {cells.count():,} bags, such as "
                f"{quoted(cells.dropna().iloc[0])}. A model could learn nothing from so many "
                "categories, and would store them. Leave it out, or write it as numbers"
            )
    if options.recipe:
        table.columns = [options.recipe.covariate(name) or name for name in columns]
    if len(gaps := table.isna().sum().loc[lambda counts: counts > 0]):
        shown = [f"{quoted(name)} in {counted(count, 'bag')}" for name, count in gaps.items()]
        options.notice(
            f"Covariates are missing: {first_few(shown, _MOST_LISTED)}. A model fills them in "
            "from its training bags"
        )
    return table


def _series(values: list[Any]) -> pd.Series:
    return pd.Series(values, dtype=object if any(isinstance(v, str) for v in values) else float)
