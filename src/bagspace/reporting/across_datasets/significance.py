"""The ranks and tests of a comparison over datasets, as JSON and as sentences."""

import math
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import pandas as pd

from bagspace.evaluation.statistics import friedman_test, rank_results, wilcoxon_holm
from bagspace.reporting.context import Context
from bagspace.reporting.names import in_prose, ordered
from bagspace.reporting.tables import p_clause
from bagspace.tasks.catalog import METRICS

_FORMAT_VERSION = 2
_MOST_NAMED = 5


class Significance:
    """Friedman's and Wilcoxon's tests of the cells of `summarize`, where there are enough.

    `scores` has a row for each dataset and a column for each method. `results` has what is ranked:
    the same, or a row for each family if the context has families. With `names_metric`, the
    sentences name the metric, because the study has others too.

    Methods are compared only on datasets that they all ran on, which `_comparable` chooses.
    `unranked` has the number of datasets of each method that this leaves out. If the study has a
    `lone_family`, its datasets are ranked singly, and are too closely related to be tested.
    """

    def __init__(
        self,
        cells: pd.DataFrame,
        context: Context,
        *,
        names_metric: bool = False,
        of_all: bool = False,
        lone_family: str | None = None,
    ) -> None:
        self.offered, cells = cells, _comparable(cells, context, of_all=of_all)
        others = self.offered[~self.offered["method"].isin(cells["method"])]
        self.unranked = others.groupby("method", sort=False).size().to_dict()
        if lone_family:
            context = replace(context, families={})
        self.cells, self.context, self.names_metric = cells, context, names_metric
        self.of_all, self.lone_family = of_all, lone_family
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
        if lone_family:
            return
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
            "unranked": list(self.unranked),
            "missing_results": _rows(grid.loc[grid["value"].isna(), ["dataset", "method"]]),
            "ranks": self.ranks.to_dict(),
            **dict.fromkeys(["statistic", "p_value", "iman_davenport", "critical_difference"]),
            "pairwise": [],
            "wilcoxon_holm": self._wilcoxon_record(),
            "paired": _rows(paired[["dataset", "method", "p_corrected"]]),
        }
        if self.lone_family:
            record["families"] = {self.lone_family: list(results.index)}
        elif self.context.families:
            record["families"] = self.members
        return record | self._friedman_record()

    def sentences(self, *, of_reference: bool = True) -> list[str]:
        """What was tested and what came of it, with Wilcoxon's tests `of_reference` or without."""
        if self.results.empty:
            return ["No method has a complete result, so nothing is tested."]
        return [
            self._friedman_sentence(),
            *(self.wilcoxon_sentences() if of_reference else ()),
            *self.missing_sentences(),
            *self.scope_sentences(),
        ]

    def _friedman_sentence(self) -> str:
        if len(self.ranks) == 1:
            return "With one method there is nothing to test."
        if self.lone_family and len(self.results) > 1:
            return "The datasets are all of one family, so the ranks are not tested."
        if not (test := self.friedman):
            return f"The ranks are not tested, which needs two {self.units} and three methods."
        finding = "differ" if self.methods_differ else "are not shown to differ"
        return (
            f"Friedman's test over {self.counted}: the methods {finding} "
            f"(Iman-Davenport {self.shown_p}). Nemenyi's critical difference at "
            f"{self.context.shown_alpha} is {test.critical_difference:.2f}."
        )

    def missing_sentences(self) -> list[str]:
        if not (count := int(self.results.isna().to_numpy().sum())):
            return []
        share = f"{count} of {self.results.size}"
        if not self.context.families:
            rule = "last" if self.missing == "last" else "as chance"
            return [f"Results that failed or were excluded ({share}) rank {rule}."]
        rule = "ranks last in" if self.missing == "last" else "is ranked as if it scored chance on"
        place = "that family" if self.missing == "last" else "that dataset"
        return [
            f"A method without a complete result on a dataset {rule} {place}, which affects "
            f"{share} family means."
        ]

    def scope_sentences(self) -> list[str]:
        """Which datasets and methods this ranking leaves out, since not all ran on all."""
        context, sentences = self.context, []
        every, kept = self.offered["dataset"].unique(), set(self.cells["dataset"])
        scored = f" that are scored by {context.scored_by.spoken}" if self.names_metric else ""
        if not self.of_all and (unused := [name for name in every if name not in kept]):
            which = in_prose(context.title("dataset", name) for name in unused)
            if len(unused) > _MOST_NAMED:
                which = f"{len(unused)} of the {len(every)} datasets{scored}"
            counts = self.offered.groupby("method", sort=False).size()[self.scores.columns]
            lacking = in_prose(
                context.title("method", n) for n in counts.index[counts == counts.min()]
            )
            sentences.append(f"{lacking} did not run on {which}, which this ranking leaves out.")
        by_count: dict[int, list[str]] = {}
        for name, count in self.unranked.items():
            by_count.setdefault(int(count), []).append(context.title("method", str(name)))
        for count, names in by_count.items():
            sentences.append(
                f"{in_prose(names)} ran on only {count} of the {len(every)} datasets{scored}, and "
                f"{'is' if len(names) == 1 else 'are'} left out of this ranking."
            )
        return sentences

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

    def wilcoxon_sentences(self) -> list[str]:
        if self.wilcoxon is None:
            return []
        context, is_apart = self.context, self.wilcoxon["significant"]
        name = context.title("method", context.reference)
        apart, alike = (
            in_prose(context.title("method", other) for other in is_apart.index[which])
            for which in (is_apart, ~is_apart)
        )
        if not apart:
            outcome = f"does not separate {name} from any other method"
        elif 2 * is_apart.sum() <= len(is_apart):
            outcome = f"separates {name} only from {apart}"
        else:
            outcome = f"separates {name} from every other method{alike and f' but {alike}'}"
        sentences = [f"Wilcoxon's test, with Holm's correction, {outcome}."]
        ranks = self.ranks[is_apart.index[is_apart]]
        if len(better := ranks.index[ranks < self.ranks[context.reference]]):
            titles = in_prose(context.title("method", other) for other in better)
            sentences.append(f"Among those that it separates, {name} ranks below {titles}.")
        return sentences


def _comparable(cells: pd.DataFrame, context: Context, *, of_all: bool) -> pd.DataFrame:
    """Keep some datasets, and the methods that were meant to run on every one of them.

    They are the datasets that all methods have in common if the ranking is `of_all`. Otherwise
    they are those of the methods that are ranked against a published study, or else those of the
    method with the most. A failed fold or an entry of `exclude` counts as a run without a result.
    """
    ran = {str(name): set(own) for name, own in cells.groupby("method", sort=False)["dataset"]}
    for entry in context.excluded:
        if entry["method"] in ran and entry["dataset"] in set(cells["dataset"]):
            ran[entry["method"]].add(entry["dataset"])
    order = sorted(ran, key=lambda name: (not context.ran_here(name), -len(ran[name])))
    datasets = set(cells["dataset"])
    for name in order if of_all else [*filter(context.ran_here, order)] or order[:1]:
        datasets = datasets & ran[name] or datasets  # One with no dataset in common stays out.
    methods = [name for name in ran if ran[name] >= datasets]
    return cells[cells["dataset"].isin(datasets) & cells["method"].isin(methods)]


def _rows(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    return [{key: _json(value) for key, value in row.items()} for row in frame.to_dict("records")]


def _json(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def rankings(cells: pd.DataFrame, context: Context, *, of_all: bool = False) -> list[Significance]:
    """Rank the methods once for each metric, since a family's mean must not mix metrics.

    The first ranking is that with the most families, among those with a method that is ranked
    against a published study. Without families, all datasets are ranked together.
    """

    def families_of(own: pd.DataFrame) -> set[str]:
        return {context.families.get(name, name) for name in own["dataset"]}

    families = families_of(cells)
    lone_family = families.pop() if context.families and len(families) == 1 else None
    ranking = partial(Significance, of_all=of_all, lone_family=lone_family)
    if not context.families or context.mixed is None or cells.empty:
        return [ranking(cells, context)]
    found = []
    for name, part in cells.groupby(cells["dataset"].map(dict(context.metrics)), sort=False):
        metric = METRICS[str(name)]
        factor = metric.scale / context.mixed.scale
        scaled = part.assign(mean=factor * part["mean"], se=factor * part["se"])
        own = replace(context, metric=metric.name, mixed=None)
        found.append(ranking(scaled, own, names_metric=True))

    def importance(tests: Significance) -> tuple[bool, int]:
        done = tests.cells[tests.cells["dataset"].isin(tests.scores.index)]
        return any(map(context.ran_here, done["method"])), len(families_of(done))

    return sorted(found, key=importance, reverse=True)


def record(ranked: list[Significance]) -> dict[str, Any]:
    """Return the contents of friedman.json: the first ranking, with the others nested in it."""
    first, *others = (tests.record() for tests in ranked)
    return first | {"other_metrics": others} if others else first
