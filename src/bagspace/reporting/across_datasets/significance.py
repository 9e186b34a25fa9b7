"""The ranks and tests of a comparison over datasets, as JSON and as sentences."""

import math
from dataclasses import replace
from itertools import combinations
from typing import Any

import pandas as pd

from bagspace.evaluation.statistics import friedman_test, rank_results, wilcoxon_holm
from bagspace.reporting.context import Context
from bagspace.reporting.names import ordered
from bagspace.reporting.tables import p_clause
from bagspace.tasks.catalog import METRICS

_FORMAT_VERSION = 2


class Significance:
    """Friedman's and Wilcoxon's tests of the cells of `summarize`, where there are enough.

    `scores` has a row for each dataset and a column for each method. `results` has what is ranked:
    the same, or a row for each family if the context has families. With `names_metric`, the
    sentences name the metric, because the study has others too.
    """

    def __init__(
        self, cells: pd.DataFrame, context: Context, *, names_metric: bool = False
    ) -> None:
        self.cells, self.context, self.names_metric = cells, context, names_metric
        # Under some metrics chance depends on the classes, which the scores do not tell.
        self.missing = "last" if context.chance is None else context.missing
        complete = cells[cells["complete"].astype(bool)]
        # A dataset on which nothing finished says nothing about the methods.
        self.scores = complete.pivot(index="dataset", columns="method", values="mean").reindex(
            index=ordered("dataset", complete["dataset"]),
            columns=ordered("method", cells["method"]),
        )
        self.unit = "family" if context.families else "dataset"
        self.units = "families" if context.families else "datasets"
        self.members = self._members()
        self.results = self._unit_means(self.scores)
        sign = context.scored_by.sign
        self._rule: dict[str, Any] = {
            "missing": self.missing,
            "chance": sign * (context.chance or 0),
        }
        # Chance stands in for the dataset that is missing, and not for its whole family.
        ranked = self.results
        if self.missing == "chance":
            ranked = self._unit_means(self.scores.fillna(context.chance))
        self.ranks = self.mean_ranks(ranked).dropna()
        n_datasets, n_methods = self.results.shape
        self.friedman, self.wilcoxon = None, None
        if n_datasets > 1 and n_methods > 1 and context.reference in self.results.columns:
            self.wilcoxon = wilcoxon_holm(sign * ranked, context.reference, **self._rule)
            self.wilcoxon["significant"] = self.wilcoxon["p_holm"] < context.alpha
        if n_datasets > 1 and n_methods > 2:
            self.friedman = friedman_test(sign * ranked, alpha=context.alpha, **self._rule)

    def _members(self) -> dict[str, list[str]]:
        units = {name: self.context.families.get(name, name) for name in self.scores.index}
        return {
            unit: [name for name in units if units[name] == unit]
            for unit in ordered(self.unit, units.values())
        }

    def _unit_means(self, scores: pd.DataFrame) -> pd.DataFrame:
        """Average each family. A method that lacks one of its datasets has no mean there."""
        if not self.context.families:
            return scores
        means = [scores.loc[names].mean(skipna=False) for names in self.members.values()]
        return pd.DataFrame(means, index=list(self.members), columns=scores.columns)

    @property
    def counted(self) -> str:
        """Such as "14 datasets", or "12 families (60 datasets, by AUC)"."""
        count, details = len(self.results), []
        if len(self.scores) > count:
            details.append(f"{len(self.scores)} datasets")
        if self.names_metric:
            details.append(f"by {self.context.scored_by.spoken}")
        text = f"{count} {self.unit if count == 1 else self.units}"
        return f"{text} ({', '.join(details)})" if details else text

    @property
    def best(self) -> pd.DataFrame:
        """Whether each of the `results` is the best of its row."""
        ranks = rank_results(self.context.scored_by.sign * self.results)
        return ranks.eq(ranks.min(axis=1), axis=0) & self.results.notna()

    @property
    def sorted_ranks(self) -> pd.Series:
        """The best first, and equals in their declared order."""
        return self.ranks.sort_values(kind="stable")

    def mean_ranks(self, results: pd.DataFrame) -> pd.Series:
        return rank_results(self.context.scored_by.sign * results, **self._rule).mean()

    @property
    def methods_differ(self) -> bool:
        return self.friedman is not None and self.friedman.f_p_value < self.context.alpha

    @property
    def shown_p(self) -> str:
        assert self.friedman is not None
        return p_clause(self.friedman.f_p_value)

    def separates(self, a: str, b: str) -> bool:
        """Whether Nemenyi's test tells two methods apart."""
        assert self.friedman is not None
        return bool(self.friedman.nemenyi.loc[a, b] < self.context.alpha)

    def grid(self) -> pd.DataFrame:
        """A row for every ranked pair of dataset and method, with NaN where it is missing."""
        return self.scores.melt(var_name="method", ignore_index=False).reset_index(names="dataset")

    def record(self) -> dict[str, Any]:
        """The contents of friedman.json."""
        results, grid = self.scores, self.grid()
        paired = self.cells.dropna(subset="p_corrected")
        record = {
            "version": _FORMAT_VERSION,
            "test": "friedman" if self.friedman else "paired" if len(paired) else "none",
            "note": " ".join(self.sentences()),
            "metric": self.context.metric,
            "alpha": self.context.alpha,
            "missing": self.missing,
            "datasets": list(results.index),
            "methods": list(results.columns),
            "skipped": list(self.context.skipped),
            "left_out": [dict(entry) for entry in self.context.excluded],
            "missing_results": _rows(grid.loc[grid["value"].isna(), ["dataset", "method"]]),
            "ranks": self.ranks.to_dict(),
            **dict.fromkeys(["statistic", "p_value", "iman_davenport", "critical_difference"]),
            "pairwise": [],
            "wilcoxon_holm": self._wilcoxon_record(),
            "paired": _rows(paired[["dataset", "method", "p_corrected"]]),
        }
        if self.context.families:
            record["families"] = self.members
        return record | self._friedman_record()

    def sentences(self) -> list[str]:
        """What was tested and what came of it."""
        n_datasets, n_methods = self.results.shape
        if not n_datasets:
            return ["No method has a complete result, so nothing is tested."]
        if n_methods == 1:
            return ["With one method there is nothing to test."]
        if not (test := self.friedman):
            table = "the table of datasets" if self.context.families else "the table"
            return [
                f"Friedman's test needs two {self.units} and three methods, so {table} has "
                "paired tests against the best of each dataset.",
                *self._wilcoxon_sentences(),
            ]
        finding = "differ" if self.methods_differ else "are not shown to differ"
        return [
            f"Friedman's test over {self.counted}: the methods {finding} "
            f"(Iman-Davenport {self.shown_p}). Nemenyi's critical difference at "
            f"{self.context.shown_alpha} is {test.critical_difference:.3f}.",
            *self._wilcoxon_sentences(),
            *self.missing_sentences(),
        ]

    def missing_sentences(self) -> list[str]:
        if not (count := int(self.results.isna().to_numpy().sum())):
            return []
        share = f"{count} of {self.results.size}"
        if not self.context.families:
            rule = "last" if self.missing == "last" else "as chance"
            return [f"Results that failed or were not run ({share}) rank {rule}."]
        rule = "ranks last in" if self.missing == "last" else "is ranked as if it scored chance on"
        place = "that family" if self.missing == "last" else "that dataset"
        return [
            f"A method without a complete result on a dataset {rule} {place}, which affects "
            f"{share} family means."
        ]

    def _friedman_record(self) -> dict[str, Any]:
        if not (test := self.friedman):
            return {}
        pairs = [
            {
                "a": a,
                "b": b,
                "rank_difference": float(test.ranks[a] - test.ranks[b]),
                "p_value": float(test.nemenyi.loc[a, b]),
                "significant": self.separates(a, b),
            }
            for a, b in combinations(test.ranks.index, 2)
        ]
        return {
            "statistic": test.statistic,
            "p_value": test.p_value,
            "iman_davenport": {"statistic": _json(test.f_statistic), "p_value": test.f_p_value},
            "critical_difference": test.critical_difference,
            "pairwise": pairs,
        }

    def _wilcoxon_record(self) -> dict[str, Any] | None:
        if self.wilcoxon is None:
            return None
        tests = _rows(self.wilcoxon.reset_index(names="method"))
        return {"reference": self.context.reference, "tests": tests}

    def _wilcoxon_sentences(self) -> list[str]:
        if self.wilcoxon is None:
            return []
        names = self.wilcoxon.index[self.wilcoxon["significant"]]
        others = (
            ", ".join(self.context.title("method", name) for name in names) or "no other method"
        )
        reference = self.context.title("method", self.context.reference)
        return [f"By Wilcoxon-Holm, {reference} differs significantly from {others}."]


def _rows(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    return [{key: _json(value) for key, value in row.items()} for row in frame.to_dict("records")]


def _json(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def rankings(cells: pd.DataFrame, context: Context) -> list[Significance]:
    """Rank the methods once for each metric, starting with the metric of the most families.

    A family's mean must not mix metrics. Without families, all datasets are ranked together.
    """
    if not context.families or context.mixed is None or cells.empty:
        return [Significance(cells, context)]
    found = []
    for name, part in cells.groupby(cells["dataset"].map(dict(context.metrics)), sort=False):
        metric = METRICS[str(name)]
        factor = metric.scale / context.mixed.scale
        scaled = part.assign(mean=factor * part["mean"], se=factor * part["se"])
        own = replace(context, metric=metric.name, mixed=None)
        found.append(Significance(scaled, own, names_metric=True))
    return sorted(found, key=lambda tests: -len(tests.results))


def record(ranked: list[Significance]) -> dict[str, Any]:
    """Return the contents of friedman.json: the first ranking, with the others nested in it."""
    first, *others = (tests.record() for tests in ranked)
    return first | {"other_metrics": others} if others else first
