"""The format of `scores.csv`: its columns, and reading the files of every release."""

from collections.abc import Iterable
from dataclasses import fields

from bagspace.evaluation.records import Labelled
from bagspace.tasks.catalog import METRICS
from bagspace.utils.files import PathLike
from bagspace.utils.text import read_csv

LABELS = tuple(field.name for field in fields(Labelled))
# Together, these columns identify a row.
KEY = ("experiment", "dataset", *LABELS, "repeat", "fold")
TIMES = ("fit_seconds", "predict_seconds")
# What a test of significance must know of the splits: the number of test bags in the fold, and the
# numbers of distinct bags and of distinct groups that its whole repeat tests.
TEST_SIZES = ("n_test", "repeat_bags", "repeat_groups")
_CLASS_METRICS = ("auc", "average_precision", "accuracy", "balanced_accuracy")
# A new column goes at the end, so that no released column moves.
COLUMNS = (
    *("experiment", "dataset", *LABELS, "n_train", "repeat", "fold", "status", "message"),
    *_CLASS_METRICS,
    *TIMES,
    *(name for name in METRICS if name not in _CLASS_METRICS),
    "pooled",
    *TEST_SIZES,
    "held_out",
    "fold_score",
)
_SEPARATOR = "; "


def join_notes(*notes: str) -> str:
    """Join notes into the text of the column `message`, leaving out the empty ones."""
    return _SEPARATOR.join(filter(None, notes))


def read_rows(path: PathLike, required: Iterable[str] = ()) -> list[dict[str, str]]:
    """Read a file of scores as text, with a dict for each row.

    The file must have the columns of `KEY`, `status`, `message` and any that are `required`. Every
    row gets `pooled`, "True" or "False", even if the file was written before it had that column.
    """
    header, cells = read_csv(path)
    wanted = dict.fromkeys([*KEY, "status", "message", *required])
    if absent := [name for name in wanted if name not in header]:
        raise ValueError(f"{path} is not a file of scores: it has no column {', '.join(absent)}")
    rows = []
    for number, values in enumerate(cells, start=2):
        if len(values) != len(header):
            raise ValueError(
                f"{path}, row {number}: this row has {len(values)} cells, but the table has "
                f"{len(header)} columns"
            )
        row = dict(zip(header, values, strict=True))
        # A spreadsheet or R writes TRUE.
        is_pooled = row["pooled"].lower() == "true" if "pooled" in row else _was_pooled(row)
        rows.append(row | {"pooled": str(is_pooled)})
    return rows


def _was_pooled(row: dict[str, str]) -> bool:
    """Files without the column `pooled` say so in the last note of a finished fold's message."""
    last_note = row["message"].split(_SEPARATOR)[-1]
    return row["status"] == "ok" and last_note == "pooled over the repeat"
