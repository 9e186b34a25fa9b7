"""Compensating the light that each dye of a flow cytometry sample spills into other detectors."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bagspace.io.errors import ReadError, counted, quoted
from bagspace.io.formats.fcs import Sample
from bagspace.io.options import ReadOptions
from bagspace.utils.messages import option

# How FlowJo and flowCore rename the channels that they have compensated.
_RENAMING = re.compile(r"^(FJ)?Comp[-_ ]|^<|>$", re.IGNORECASE)
# A dye's spillover is judged on its brightest events, if it is at least this share of its signal.
_BRIGHTEST, _FEWEST_EVENTS, _LEAST_SPILLOVER = 0.02, 10, 0.05
_WITHOUT = "To read the values as they are, give " + option("compensate", False)


class Spillover(NamedTuple):
    """A detector sees its own dye and a share of each other dye: seen = true @ matrix."""

    columns: list[int]
    matrix: NDArray[np.float64]


def to_apply(
    folder: Path, samples: Sequence[Sample], options: ReadOptions
) -> dict[Path, Spillover]:
    """Return the spillover of each file that is to be compensated, as asked or as in training."""
    is_wanted = options.compensate
    if is_wanted is None:
        is_wanted = options.found_in_training.get("compensated")
    found = {}
    for sample in samples if is_wanted is not False else ():
        if spillover := _declared(sample, is_asked=bool(options.compensate)):
            found[sample.path] = spillover
        elif is_wanted and not options.compensate:
            raise ReadError(
                f"{sample.path} has no spillover matrix to compensate with, though every training "
                "file had one. If its values are compensated already, give "
                + option("compensate", False)
            )
    if len(found) in (0, len(samples)):
        options.found["compensated"] = bool(found)
    if found and options.compensate is None:
        options.notice(
            f"In {folder}, {len(found):,} of {counted(len(samples), 'file')} had a spillover "
            "matrix, and each was compensated with its own. " + _WITHOUT
        )
    return found


def compensate(
    values: NDArray[Any], sample: Sample, spillover: Spillover, *, is_asked: bool
) -> None:
    """Undo the spillover in `values` in place.

    Values that look compensated already are an error, unless the user asked to compensate.
    """
    columns, matrix = spillover
    seen = values[:, columns].astype(np.float64)
    try:
        true = np.linalg.solve(matrix.T, seen.T).T
    except np.linalg.LinAlgError:
        fault = f"The spillover matrix of {sample.path} has no inverse. "
        raise ReadError(fault + _WITHOUT) from None
    if not is_asked and (pair := _absent_spillover(seen, true, matrix)):
        dye, other = (quoted(sample.detectors[columns[index]]) for index in pair)
        sign = f"events that are bright in {dye} show no spillover in {other}"
        raise _in_doubt(sample.path, sign)
    values[:, columns] = true


def _declared(sample: Sample, *, is_asked: bool) -> Spillover | None:
    path = sample.path
    names, matrix = _from_keyword(sample)
    if not names and is_asked:
        raise ReadError(f"{path} has no spillover matrix to compensate with. " + _WITHOUT)
    if not names or np.allclose(matrix, np.eye(len(names))):
        return None
    if not is_asked and (renamed := [*filter(_RENAMING.match, sample.detectors)]):
        raise _in_doubt(path, f"it has the channel {quoted(renamed[0])}")
    if not is_asked and sample.keywords.get("originality", "").lower() == "datamodified":
        raise _in_doubt(path, "it says that its values were modified")
    return Spillover([_column(name, sample) for name in names], matrix)


def _from_keyword(sample: Sample) -> tuple[list[str], NDArray[np.float64]]:
    """Parse the spillover keyword, which has a count n, n detectors, and the matrix row by row."""
    text = sample.keywords.get("spillover") or sample.keywords.get("spill") or ""
    count, *cells = (cell.strip() for cell in text.strip(", ").split(","))
    try:
        size = int(count or 0)
        if not cells[size:]:  # Some instruments list the detectors though no matrix was set.
            return [], np.empty(0)
        return cells[:size], np.asarray_chkfinite(cells[size:], np.float64).reshape(size, size)
    except ValueError:
        fault = f"The spillover keyword of {sample.path} holds no matrix. "
        raise ReadError(fault + _WITHOUT) from None


def _column(name: str, sample: Sample) -> int:
    """Find a channel that the matrix names by its detector, its marker or its original name."""
    plain = [_RENAMING.sub("", own) for own in sample.detectors]
    for known in (sample.detectors, sample.names, plain):
        if name in known:
            return known.index(name)
    raise ReadError(
        f"The spillover matrix of {sample.path} names {quoted(name)}, which is none of its "
        "channels. " + _WITHOUT
    )


def _absent_spillover(
    seen: NDArray[Any], true: NDArray[Any], spillover: NDArray[Any]
) -> tuple[int, int] | None:
    """Find a dye and a detector that sees less than half of the spillover expected from it."""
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
        f"{path} has a spillover matrix, but looks compensated already, since {sign}. If it is, "
        "give " + option("compensate", False) + ". If it is not, give " + option("compensate", True)
    )
