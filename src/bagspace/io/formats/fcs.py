"""The events of a flow or mass cytometry file, and their compensation."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.io.errors import ReadError, quoted
from bagspace.io.formats.arrays import Arrays, StoredArray
from bagspace.utils.messages import option
from bagspace.utils.validation import import_extra

# How FlowJo and flowCore rename the channels that they have compensated.
_RENAMING = re.compile(r"^(FJ)?Comp[-_ ]|^<|>$", re.IGNORECASE)
# A dye's spillover is judged on its brightest events, if it is at least this share of its signal.
_BRIGHTEST, _FEWEST_EVENTS, _LEAST_SPILLOVER = 0.02, 10, 0.05
_WITHOUT = "To read the values as they are, give " + option("compensate", False)


@dataclass(frozen=True)
class Events(StoredArray):
    """An FCS file's events, with each column's detector and the file's keywords."""

    detectors: list[str] = field(default_factory=list)
    keywords: dict[str, str] = field(default_factory=dict)


@contextmanager
def open_fcs(path: Path) -> Iterator[Arrays]:
    """Every channel but the time, on the linear scale that the file's gains and decades give."""
    flowio = import_extra("flowio", "cells", f"Reading {path}")
    head = flowio.FlowData(str(path), only_text=True)
    channels = [index for index in range(head.channel_count) if index != head.time_index]
    markers = Counter(head.pns_labels)
    # A marker means the same on another instrument, where a detector does not.
    names = [
        (marker.strip() if markers[marker] == 1 else "") or detector.strip()
        for marker, detector in zip(head.pns_labels, head.pnn_labels, strict=True)
    ]

    def read(out: Any) -> None:
        out[...] = flowio.FlowData(str(path)).as_array()[:, channels]

    dtype = np.dtype(np.float64 if head.data_type.upper() == "D" else np.float32)
    shape = head.event_count, len(channels)
    detectors = [head.pnn_labels[index].strip() for index in channels]
    events = Events(shape, dtype, read, [names[i] for i in channels], detectors, head.text)
    yield {"features": lambda: events}


def compensate(values: NDArray[Any], events: Events, path: Path, *, is_asked: bool) -> bool:
    """Undo the spillover in `values` in place, and return whether the file declares any.

    A detector sees its own dye and a share of each other dye: seen = true @ spillover.
    """
    names, spillover = _spillover(events, path)
    if not names:
        if is_asked:
            raise ReadError(f"{path}: has no spillover matrix to compensate with. " + _WITHOUT)
        return False
    if np.allclose(spillover, np.eye(len(names))):
        return False
    if not is_asked and (renamed := [*filter(_RENAMING.match, events.detectors)]):
        raise _in_doubt(path, f"it has the channel {quoted(renamed[0])}")
    if not is_asked and events.keywords.get("originality", "").lower() == "datamodified":
        raise _in_doubt(path, "it says that its values were modified")
    columns = [_column(name, events, path) for name in names]
    seen = values[:, columns].astype(np.float64)
    try:
        true = np.linalg.solve(spillover.T, seen.T).T
    except np.linalg.LinAlgError:
        raise ReadError(f"{path}: its spillover matrix has no inverse. " + _WITHOUT) from None
    if not is_asked and (pair := _absent_spillover(seen, true, spillover)):
        dye, detector = (quoted(names[index]) for index in pair)
        raise _in_doubt(path, f"events that are bright in {dye} show no spillover in {detector}")
    values[:, columns] = true
    return True


def _spillover(events: Events, path: Path) -> tuple[list[str], NDArray[np.float64]]:
    """The keyword holds a count n, then n detectors, then the matrix row by row."""
    text = events.keywords.get("spillover") or events.keywords.get("spill") or ""
    count, *cells = (cell.strip() for cell in text.strip(", ").split(","))
    try:
        size = int(count or 0)
        if not cells[size:]:  # Some instruments list the detectors though no matrix was set.
            return [], np.empty(0)
        return cells[:size], np.asarray_chkfinite(cells[size:], np.float64).reshape(size, size)
    except ValueError:
        raise ReadError(f"{path}: its spillover keyword holds no matrix. " + _WITHOUT) from None


def _column(name: str, events: Events, path: Path) -> int:
    """The matrix may know a channel by its marker, or by the name that it had before renaming."""
    plain = [_RENAMING.sub("", own) for own in events.detectors]
    for known in (events.detectors, events.names or [], plain):
        if name in known:
            return known.index(name)
    raise ReadError(
        f"{path}: its spillover matrix names {quoted(name)}, which is none of its channels. "
        + _WITHOUT
    )


def _absent_spillover(
    seen: NDArray[Any], true: NDArray[Any], spillover: NDArray[Any]
) -> tuple[int, int] | None:
    """A dye, and a detector that sees under half of the light that the dye should spill into it."""
    count = max(_FEWEST_EVENTS, int(_BRIGHTEST * len(seen)))
    for dye, shares in enumerate(spillover if len(seen) >= count else ()):
        bright = np.argpartition(true[:, dye], -count)[-count:]
        expected, found = shares * np.median(true[bright, dye]), np.median(seen[bright], axis=0)
        noise = np.median(np.abs(seen[bright] - found), axis=0)
        is_absent = (shares >= _LEAST_SPILLOVER) & (found < expected / 2) & (expected > 6 * noise)
        is_absent[dye] = False
        if is_absent.any():
            return dye, int(is_absent.argmax())
    return None


def _in_doubt(path: Path, sign: str) -> ReadError:
    return ReadError(
        f"{path}: has a spillover matrix, but looks compensated already, since {sign}. If it is, "
        "give " + option("compensate", False) + ". If it is not, give " + option("compensate", True)
    )
