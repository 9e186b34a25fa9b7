"""The docs' blocks on time: the benchmarks' timings, and what the published studies took."""

from collections.abc import Callable
from fnmatch import fnmatch
from functools import partial

import pandas as pd

from bagspace.reporting.tables import ABSENT, seconds
from bagspace.study.provenance.summary import read_provenance
from benchmarks.timings import FOLDER, describe, read_timings
from tools.published_study import Published, paragraph, text_table

_RACE = ("Peer", "Ours, s", "Peer, s", "Result")
_TRIAL = ("Seconds", "Peak MB", "Found")
_GROWTH = ("Small, s", "10 × the bags, s", "10 × their size, s")
# Each table's file in `FOLDER`, its columns, and patterns for the names of its rows.
TIMINGS = {
    "example": ("release", ("Ours, s",), "example-*"),
    "commands": ("growth", _GROWTH, "breadth-command-*-classification"),
    "learners": ("growth", _GROWTH, "breadth-python-*-classification"),
    "slides": ("side_by_side", ("Ours", "Beside it", "Result"), "pass-*"),
    "cohorts": ("trials", _TRIAL, "cohort-compare cohort-fit cohort-many"),
    "approximations": ("trials", ("Found",), "cohort-distinct cohort-faint slides-[sk]*"),
    "scale": ("trials", _TRIAL, "images-meanmin images-emd tenfold"),
    "automil": ("trials", ("Peak MB", "Found"), "auto-*"),
    "study": ("trials", ("Seconds", "Found"), "fork-server"),
    "embedding": ("races", ("Ours, s", "Peer, s", "Ours, MB"), "embed-*"),
    "distances": ("races", _RACE, "meanmin-[abw]* meanmin-musk2 emd-* matching-* mind-*"),
    "screens": (
        "races",
        _RACE,
        "meanmin-slides-512 meanmin-slides-plain meanmin-faiss meanmin-numkong-512 landmarks-int8",
    ),
    "solvers": ("races", _RACE, "solver-*"),
    "networks": ("networks", ("Ours", "A plain loop", "Difference ± its error"), "networks-*"),
}


def _timings(_: Published, table: str, columns: tuple[str, ...], patterns: str) -> str:
    """The rows that have been measured, and their machine. The cells are Markdown already."""
    rows = [
        row
        for name, row in read_timings(FOLDER, table).items()
        if any(fnmatch(name, pattern) for pattern in patterns.split())
    ]
    machine, *others = dict.fromkeys(row["Machine"] for row in rows)
    if others:
        raise ValueError(
            f"The timings of {patterns} are from {machine} and from {others[0]}. A table shows "
            "one machine, so measure all its rows again."
        )
    lines = [["Work", *columns], [":--"] * (1 + len(columns))]
    for row in rows:
        # The page says once what all the rows of a table have in common.
        work = row["Work"].replace(", classification", "").removesuffix(", in Python")
        lines.append([work, *(row[column] or ABSENT for column in columns)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + f"\n\nMachine: {machine}."


def _seconds(study: Published) -> pd.Series:
    return study.scores[["fit_seconds", "predict_seconds"]].sum(axis=1, min_count=1)


def _run_cost(study: Published) -> str:
    provenance = read_provenance(study.folder)
    return paragraph(
        f"The published run of `{provenance['study']}` has {len(study.scores):,} folds.",
        f"Fitting and predicting them took {_seconds(study).sum() / 60:.0f} CPU minutes",
        f"({describe(provenance['hardware'])}).",
    )


def _cpu_time(study: Published) -> str:
    folds, rows = study.scores.assign(time=_seconds(study)).query("experiment == 'comparison'"), {}
    for method in folds.groupby("method")["time"].mean().sort_values().index:
        own = folds[folds["method"] == method]
        times = own.loc[own["status"] == "ok", "time"].dropna()
        longest = [own["dataset"][times.idxmax()]] if len(times) else []
        rows[study.titles([method])] = {
            "Mean fold, s": seconds(times.mean()),
            "Longest fold, s": seconds(times.max()),
            "Longest on": study.titles(longest, "dataset") or ABSENT,
            "Folds finished": f"{len(times)} of {len(own)}" if len(times) < len(own) else "all",
        }
    return text_table(pd.DataFrame.from_dict(rows, orient="index"), "Method")


TIMING_BLOCKS: dict[str, Callable[[Published], str]] = {
    **{
        f"timings_{name}": partial(_timings, table=table, columns=columns, patterns=patterns)
        for name, (table, columns, patterns) in TIMINGS.items()
    },
    "run_cost": _run_cost,
    "cpu_time": _cpu_time,
}
