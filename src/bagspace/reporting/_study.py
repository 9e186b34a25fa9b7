"""What a report is given."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from bagspace.reporting._names import METRICS, TITLES


@dataclass(frozen=True)
class Context:
    """The settings of a study that decide how its results are shown; see `build_report`."""

    skipped: Sequence[str] = ()
    excluded: Sequence[Mapping[str, str]] = ()
    titles: Mapping[str, str] = field(default_factory=dict)
    own: Collection[str] = ()
    metric: str = "auc"
    folds: int | None = None
    repeats: int | None = None
    fixed_test: Collection[str] = ()
    missing: str = "last"
    alpha: float = 0.05
    reference: str = "mind"
    published: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.metric not in METRICS:
            raise ValueError(f"metric must be one of {', '.join(METRICS)}, not {self.metric!r}")
        if not 0 < self.alpha < 1:
            raise ValueError(f"alpha must lie between 0 and 1, not {self.alpha}")

    @property
    def score_label(self) -> str:
        return f"{METRICS[self.metric]} × 100"

    def title(self, key: str, name: str) -> str:
        """What readers call a value of a key column."""
        if key == "dataset" and (name in self.titles or name in self.own):
            return self.titles.get(name) or name
        return TITLES.get(key, {}).get(name, name)

    def about(self, experiment: str, methods: Collection[str] | None = None) -> Context:
        """The same, with only the omissions that bear on an experiment and these methods."""
        excluded = [
            entry
            for entry in self.excluded
            if entry["experiment"] == experiment and (methods is None or entry["method"] in methods)
        ]
        published = [
            name
            for name in self.published
            if experiment == "comparison" and (methods is None or name in methods)
        ]
        return replace(self, excluded=excluded, published=published)

    def omissions(self) -> list[str]:
        """Sentences that say what is absent on purpose."""
        sentences = []
        if self.skipped:
            titles = ", ".join(self.title("dataset", name) for name in self.skipped)
            sentences.append(f"Skipped datasets: {titles}.")
        places: dict[str, list[str]] = {}
        for entry in self.excluded:
            method = self.title("method", entry["method"])
            if entry.get("measure"):
                method += f" with {self.title('measure', entry['measure'])}"
            places.setdefault(method, []).append(self.title("dataset", entry["dataset"]))
        if places:
            pairs = "; ".join(f"{method} on {', '.join(on)}" for method, on in places.items())
            sentences.append(f"Left out by the configuration: {pairs}.")
        if self.published:
            titles = ", ".join(self.title("method", name) for name in self.published)
            sentences.append(
                f"Published fold scores on the same splits, not refitted here: {titles}."
            )
        return sentences


@dataclass(frozen=True)
class Study:
    """A study's folder, settings and results."""

    folder: Path
    context: Context
    scores: pd.DataFrame
    datasets: pd.DataFrame
    properties: pd.DataFrame
    bags: Mapping[str, tuple[Any, Any]]

    def experiment(self, name: str) -> pd.DataFrame:
        return self.scores[self.scores["experiment"] == name]

    def table(self, name: str) -> Path:
        return self.folder / "tables" / name

    def figure(self, name: str) -> Path:
        return self.folder / "figures" / name
