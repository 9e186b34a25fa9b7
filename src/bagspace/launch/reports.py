"""What `compare` and `evaluate` share about their reports."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bagspace.tasks.catalog import Metric, Task

if TYPE_CHECKING:
    import pandas as pd


def title_of(data: Path) -> str:
    """Return what a report calls a file or a folder of bags, unless the user gives a title."""
    return data.resolve().name if data.is_dir() else data.stem


def chosen_metric(name: str | None, task: Task) -> Metric:
    """Return the metric that was asked for, or else the task's first."""
    if name is not None and task.metric(name).name != name:
        known = ", ".join(metric.name for metric in task.metrics)
        raise ValueError(f"The metric {name!r} is not one for {task.name}. Choose from {known}")
    return task.metric(name)


def checked_style(style: Any) -> Any:
    """Return a Matplotlib style as a config holds it.

    A dict of settings is tried now, so that it does not fail after the fits. The config itself
    checks a name or a file.
    """
    if not isinstance(style, Mapping):
        return (
            str(Path(style).expanduser().absolute())
            if Path(style).suffix == ".mplstyle"
            else str(style)
        )
    from bagspace.utils import style as _style

    with _style.style(style):
        return dict(style)


def in_brief(summary: "pd.DataFrame", text: str) -> str:
    """Return the ranking by the first metric, and the last paragraph of a report's opening."""
    first = summary[summary["metric"] == summary["metric"].iloc[0]]
    return f"{first.iloc[:, :6].round(3).to_string(index=False)}\n\n{text.splitlines()[-1]}"
