"""Survival: how long each bag was followed, and whether that ended in the event."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bagspace.tasks.catalog import SURVIVAL
from bagspace.tasks.regression import as_numbers
from bagspace.tasks.target import Labels, Predictions, Target, Values, refuse_positive

OUTCOME = np.dtype([("event", bool), ("time", np.float64)])
CENSORED = "+"  # After a time, as clinical papers print it.


def outcomes(event: Any, time: Any) -> Values:
    """The structured array that survival models take as `y`."""
    y = np.empty(len(time), OUTCOME)
    y["event"], y["time"] = event, time
    return y


def outcome_texts(y: Values) -> Labels:
    """Write outcomes as text: 12.5 for an event, and 12.5+ for a bag that had none by then."""
    return np.array([f"{time}{'' if event else CENSORED}" for event, time in y.tolist()])


def are_outcomes(y: Any) -> bool:
    """Whether `y` is a structured array, or a data frame with the columns event and time."""
    fields = getattr(getattr(y, "dtype", None), "names", None)
    return bool(fields) or {"event", "time"} <= set(getattr(y, "columns", ()))


def as_outcomes(y: Any, ids: Values) -> Values:
    """Check a structured array or data frame. Its fields are event and time, by name or order."""
    names = list(getattr(getattr(y, "dtype", None), "names", None) or getattr(y, "columns", ()))
    if {"event", "time"} <= set(names):
        names = ["event", "time"]
    elif len(names) != 2 or np.asarray(y[names[0]]).dtype != bool:
        raise ValueError(
            "A survival model needs an event and a time for each bag, as in "
            "np.array([(True, 3.5), ...], dtype=[('event', bool), ('time', float)])"
        )
    event, time = as_numbers(y[names[0]], ids, "event"), as_numbers(y[names[1]], ids, "time")
    if len(odd := np.flatnonzero((event != 0) & (event != 1))):
        raise ValueError(f"Bag {ids[odd[0]]!r} has the event {event[odd[0]]:g}, not 0 or 1")
    if len(odd := np.flatnonzero(time < 0)):
        raise ValueError(f"Bag {ids[odd[0]]!r} has the negative time {time[odd[0]]:g}")
    return outcomes(event, time)


def training_outcomes(y: Any, ids: Values) -> Values:
    """Do `as_outcomes` for training bags, of which at least one pair must be comparable."""
    y = as_outcomes(y, ids)
    if not y["event"].any():
        raise ValueError(
            f"None of the {len(y)} bags has an event, so there is nothing to learn. Check "
            "whether the column of events marks the censored bags instead"
        )
    if not _has_pairs(_columns(y)):
        raise ValueError("No bag is known to outlast another's event, so there is nothing to learn")
    return y


def concordance(truth: Values, risk: Values) -> float:
    """Harrell's C of a row of (time, event) per bag; NaN where no pair can be compared.

    A pair counts if one bag has its event and the other is followed for longer, or is censored at
    that very time. C is the share in which the first has the higher risk; equal risks count half.
    """
    agreeing, pairs = _pairs(truth, risk).sum(axis=1)
    return float(agreeing / pairs) if pairs else math.nan


def _pairs(truth: Values, risk: Values) -> Values:
    """Two rows: how many of each bag's pairs are in order, and how many it has."""
    event, everyone = truth[:, 1] > 0, np.ones(len(truth), bool)
    # A bag that is censored at the time of an event comes after it.
    moment = 2 * np.unique(truth[:, 0], return_inverse=True)[1] + ~event
    rank, last = np.unique(risk, return_inverse=True)[1], 2 * len(truth)
    as_first = _later_and_lower(moment, rank, everyone)
    counts = event * as_first + _later_and_lower(last - moment, len(truth) - rank, event)
    if np.isnan(risk).any():
        counts[0] = math.nan
    return counts


def _later_and_lower(moment: Values, rank: Values, among: Values) -> Values:
    """Two rows: for each bag, how many of `among` are later and rank lower, and how many are later.

    Equal ranks count half. Two moments share their leading bits up to one that only the later has,
    so a sort for each bit counts every pair once, in n log² n steps.
    """
    counts, width = np.zeros((2, len(moment))), rank.max(initial=0) + 1
    for bit in range(int(moment.max(initial=0)).bit_length()):
        leading = moment >> bit
        keys = np.sort((leading * width + rank)[among])
        earlier = np.flatnonzero(leading % 2 == 0)
        start = (leading[earlier] + 1) * width
        own = start + rank[earlier]
        first, low, high, end = keys.searchsorted([start, own, own + 1, start + width])
        counts[:, earlier] += (low + high) / 2 - first, end - first
    return counts


def _columns(y: Values) -> Values:
    return np.column_stack([y["time"], y["event"]])


def _has_pairs(truth: Values) -> bool:
    return not math.isnan(concordance(truth, np.zeros(len(truth))))


@dataclass(frozen=True)
class Survival(Target):
    """A method's score is the risk: higher where the event comes sooner."""

    truth_columns = ("time", "event")
    score_alias = "risk"
    error_title = "Pairs out of order"
    label_note = f"A time with {CENSORED} is censored."

    @staticmethod
    def read(
        files: Sequence[tuple[str, Values]], ids: Values, positive: str | None
    ) -> tuple[Labels, str | None]:
        refuse_positive(positive, SURVIVAL.name)
        training_outcomes(files[0][1], ids)
        return outcome_texts(np.concatenate([part for _, part in files])), None

    @staticmethod
    def texts(y: Any) -> Labels:
        return outcome_texts(y)

    def y(self, labels: Labels) -> Values:
        return outcomes(~np.char.endswith(labels, CENSORED), np.char.rstrip(labels, CENSORED))

    def truth(self, y: Values) -> Values:
        return _columns(y)

    def strata(self, y: Values) -> Values:
        return y["event"].astype(np.int64)

    def needed(self, y: Values) -> dict[str, Values]:
        return {"The event": y["event"]}

    def suffices(self, truth: Values) -> bool:
        return _has_pairs(truth)

    def summary(self, y: Values) -> dict[str, Any]:
        events, times = int(y["event"].sum()), f"{y['time'].min():.4g} to {y['time'].max():.4g}"
        return {"target": f"{events:,} with the event, {len(y) - events:,} censored; times {times}"}

    def predicted(self, model: Any, bags: Any, scores: Values) -> None:
        return None

    def metrics(self, predictions: Predictions) -> dict[str, float]:
        value = concordance(predictions.truth, predictions.scores)
        return {} if math.isnan(value) else {SURVIVAL.metrics[0].name: value}

    def errors(self, predictions: Predictions) -> Values:
        agreeing, pairs = _pairs(predictions.truth, predictions.scores)
        return 1 - agreeing / np.where(pairs > 0, pairs, np.nan)

    def in_words(self, y: Values) -> str:
        events, longest = int(y["event"].sum()), y["time"].max()
        return (
            f"{events:,} with the event and {len(y) - events:,} censored, at times up to "
            f"{longest:.4g}, median {np.median(y['time']):.4g}"
        )

    @property
    def outputs(self) -> dict[str, Any]:
        return {"a higher risk": None}

    def colourings(self, y: Values) -> dict[str, Values]:
        return {"outcome": np.where(y["event"], "event", "censored")}

    def truth_cells(self, value: Any) -> list[Any]:
        return [value[0], int(value[1])]
