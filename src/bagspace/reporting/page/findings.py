"""The results in words. Every sentence is computed, and says when a lead is not significant."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
from scipy.special import stdtrit

from bagspace.evaluation.score_format import POOLED
from bagspace.reporting._names import METRICS, number, ordered
from bagspace.reporting._significance import CHANCE_AUC
from bagspace.reporting._study import Context
from bagspace.reporting.page.caption import caption
from bagspace.reporting.page.overviews import COMPARISON, estimate, seconds
from bagspace.reporting.page.results import Results

_Describe = Callable[[Results, str], str]


@dataclass(frozen=True)
class Finding:
    """A few sentences, and the anchor of their evidence on the page."""

    title: str
    text: str
    anchor: str


def verdict(results: Results) -> list[str]:
    """What the comparison of methods shows."""
    data, context = results.data(COMPARISON), results.context(COMPARISON)
    if not data["complete"].any():
        return ["No method has a score on all its folds, so there is nothing to compare."]
    if (tests := results.tests())["test"] == "friedman":
        sentences = [*_over_datasets(tests, context), *_against_reference(tests, context)]
    else:
        parts = (part for _, part in data.groupby("dataset", sort=False))
        sentences = [sentence for part in parts for sentence in _on_dataset(part, context)]
    if context.published:
        fitted = [name for name in data["method"].unique() if name not in context.published]
        sentences.append(
            f"Only {_methods(fitted, context)} ran here. The fold scores of the other methods are "
            "the published ones, on the same splits, and their times come from another run."
        )
        if tests["test"] == "friedman":
            sentences += [_place(name, tests, context) for name in fitted]
    return sentences


def findings(results: Results) -> list[Finding]:
    """Failures, the agreement with the paper, and what each further experiment shows."""
    found = []
    if failed := int((results.scores["status"] != "ok").sum()):
        text = f"{failed:,} of {len(results.scores):,} folds did not finish."
        found.append(Finding("Failures", text, "failures"))
    if results.has("reproduction"):
        found.append(Finding("Against the paper", agreement(results), "paper"))
    for name, describe in _EXPERIMENTS.items():
        if results.has(name) and (text := describe(results, name)):
            found.append(Finding(caption(name).title, text, f"table-{name}"))
    return found


def agreement(results: Results) -> str:
    """How many of the paper's cells ours match."""
    data = results.data("reproduction")
    counts = data["verdict"].value_counts()
    same, higher, lower = (int(counts.get(name, 0)) for name in ("matches", "higher", "lower"))
    if not (compared := same + higher + lower):
        return "No cell of the MInD paper's tables can be compared with this study."
    aucs = data.loc[(data["quantity"] == "auc") & (data["verdict"] != "not comparable"), "verdict"]
    among = f" Among the AUCs, {(aucs == 'matches').sum()} of {len(aucs)} match." * (len(aucs) > 0)
    return (
        f"Ours match {same} of the {compared} cells of the MInD paper's tables that can be "
        f"compared, and are higher in {higher} and lower in {lower}.{among} "
        f"Its other {len(data) - compared} cells were not run or are not comparable."
    )


def _on_dataset(cells: pd.DataFrame, context: Context) -> Iterator[str]:
    dataset = context.title("dataset", cells["dataset"].iloc[0])
    done = cells[cells["complete"]].sort_values("mean", ascending=False, kind="stable")
    if len(done):
        best = done.iloc[0]
        tied = done[done["mean"] == best["mean"]]
        lead = "share the highest" if len(tied) > 1 else "has the highest"
        lead = lead if len(done) > 1 else "has the only complete"
        score = estimate(best["mean"], best["se"])
        names = _methods(tied["method"], context)
        yield f"On {dataset}, {names} {lead} {_metric(context)}: {score} out of 100."
        yield from _against_best(done.drop(tied.index), context)
        if context.metric == "auc" and not _beats_chance(best, context.alpha):
            yield "Even this score is not clearly above the 50 that guessing gives."
    if len(failed := cells[~cells["complete"]]):
        yield f"{dataset} has no complete result for {_methods(failed['method'], context)}."


def _against_best(others: pd.DataFrame, context: Context) -> Iterator[str]:
    tested = others.dropna(subset="p_paired")
    if len(others) and tested.empty:
        is_pooled = others["note"].str.contains(POOLED, regex=False).any()
        cause = "pooled predictions" if is_pooled else "one test set"
        yield f"With {cause} there is no test of significance, so the order may be chance."
    worse = tested[~tested["bold"]]
    doubtful = worse["p_corrected"] >= context.alpha
    for part, words in (
        (tested[tested["bold"]], "The lead over {} is not significant."),
        (worse[~doubtful], "The lead over {} is significant."),
        (
            worse[doubtful],
            "The lead over {} is significant in a plain paired t-test, but not once the test "
            "allows for overlapping training sets.",
        ),
    ):
        if len(part):
            yield words.format(_methods(part["method"], context))


def _beats_chance(cell: Any, alpha: float) -> bool:
    error = 0 if pd.isna(cell["se"]) else cell["se"] * stdtrit(cell["folds"] - 1, 1 - alpha / 2)
    return bool(cell["mean"] - error > CHANCE_AUC)


def _over_datasets(tests: dict[str, Any], context: Context) -> Iterator[str]:
    ranks, p_value = tests["ranks"], tests["iman_davenport"]["p_value"]
    best, *others = sorted(ranks, key=ranks.get)
    tied = [name for name in (best, *others) if ranks[name] == ranks[best]]
    yield (
        f"Of {len(ranks)} methods on {len(tests['datasets'])} datasets, {_methods(tied, context)} "
        f"{'has' if len(tied) == 1 else 'share'} the best mean rank, {ranks[best]:.2f}."
    )
    shown = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
    if p_value >= context.alpha:
        yield f"Friedman's test does not show that the methods differ ({shown})."
    else:
        behind = [name for name in others if _differ(best, name, tests)]
        yield f"Friedman's test finds that the methods differ ({shown})."
        if not behind:
            yield "Yet Nemenyi's test does not separate the best from any other method."
        else:
            rest = len(ranks) - len(behind) - len(tied)
            but = f", but not of the other {rest if rest > 1 else 'one'}" if rest else ""
            yield f"Nemenyi's test puts the best ahead of {_methods(behind, context)}{but}."
    if count := len(tests["missing_results"]):
        rule = "last" if tests["missing"] == "last" else "as chance"
        total = len(ranks) * len(tests["datasets"])
        yield f"Results that failed or were not run ({count} of {total}) rank {rule}."


def _against_reference(tests: dict[str, Any], context: Context) -> Iterator[str]:
    if not (record := tests["wilcoxon_holm"]):
        return
    name = context.title("method", record["reference"])
    apart = [test["method"] for test in record["tests"] if test["significant"]]
    alike = [test["method"] for test in record["tests"] if not test["significant"]]
    if not apart:
        outcome = f"does not separate {name} from any other method"
    elif len(apart) <= len(alike):
        outcome = f"separates {name} only from {_methods(apart, context)}"
    else:
        but = f" but {_methods(alike, context)}" if alike else ""
        outcome = f"separates {name} from every other method{but}"
    yield f"Wilcoxon's test, with Holm's correction, {outcome}."


def _place(name: str, tests: dict[str, Any], context: Context) -> str:
    ranks = tests["ranks"]
    place = 1 + sum(rank < ranks[name] for rank in ranks.values())
    differs = tests["iman_davenport"]["p_value"] < context.alpha
    apart = [other for other in ranks if differs and _differ(name, other, tests)]
    ahead = sum(ranks[name] < ranks[other] for other in apart)
    return (
        f"{context.title('method', name)} is number {place} of {len(ranks)}, with a mean rank of "
        f"{ranks[name]:.2f}: significantly ahead of {ahead or 'none'} of the others, and "
        f"significantly behind {len(apart) - ahead or 'none'}."
    )


def _differ(a: str, b: str, tests: dict[str, Any]) -> bool:
    return any(
        pair["significant"] and {pair["a"], pair["b"]} == {a, b} for pair in tests["pairwise"]
    )


def _choice(data: pd.DataFrame, key: str, context: Context, label: str = "{}") -> str:
    """The best and the worst value of a key column, on the datasets where all have a result."""
    done = data[data["complete"]]
    means = done.pivot(index="dataset", columns=key, values="mean").dropna()
    if means.empty or means.shape[1] < 2:
        return ""
    order = means.mean().sort_values(ascending=False, kind="stable")
    (best, high), *_, (worst, low) = [
        (label.format(context.title(key, str(name))), f"{mean:.1f}") for name, mean in order.items()
    ]
    where = _where(means.index, context)
    if high == low:
        return f"The mean {_metric(context)} {where} is {high} for all {len(order)}."
    rivals = done[done["dataset"].isin(means.index) & (done[key] != order.index[0])]
    beaten = ~rivals["bold"] & (rivals["p_corrected"].fillna(rivals["p_paired"]) < context.alpha)
    clear = int(beaten.groupby(rivals["dataset"]).all().sum())
    if rivals["p_paired"].isna().all():
        outcome = "is not tested"
    elif len(means) == 1:
        outcome = "is significant" if clear else "is not significant"
    else:
        outcome = f"is significant on {clear or 'none'} of the {len(means)} datasets"
    return (
        f"The mean {_metric(context)} {where} is highest for {best} "
        f"({high}) and lowest for {worst} ({low}). "
        f"The lead{' over every rival' * (len(order) > 2)} {outcome}."
    )


def _measures(results: Results, name: str) -> str:
    data, context = results.data(name), results.context(name)
    classifier = "svm" if (data["classifier"] == "svm").any() else data["classifier"].iloc[0]
    text = _choice(data[data["classifier"] == classifier], "measure", context)
    return _given(f"Under the {classifier.replace('svm', 'SVM')} classifier", text)


def _setting(key: str, label: str = "{}") -> _Describe:
    return lambda results, name: _choice(results.data(name), key, results.context(name), label)


def _neighbours(results: Results, name: str) -> str:
    data = results.data(name)
    rules = [f"{k}-NN" if k else "MInD" for k in data["k"]]
    return _choice(data.assign(rule=rules), "rule", results.context(name))


def _at_extreme(key: str, index: int, words: str) -> _Describe:
    """Compares the methods at the first or last value of a setting."""

    def describe(results: Results, name: str) -> str:
        data = results.data(name)
        value = sorted(set(data[key]), key=number)[index]
        text = _choice(data[data[key] == value], "method", results.context(name))
        return _given(words.format(value), text)

    return describe


def _given(condition: str, text: str) -> str:
    return text and f"{condition}, {text[0].lower()}{text[1:]}"


def _concept_time(results: Results, name: str) -> str:
    data, context = results.data(name), results.context(name)
    done = data[data["folds_ok"] == data["folds"]]
    times = done.pivot(index="dataset", columns="method", values="fit_seconds").dropna()
    if times.empty:
        return ""
    each = [
        f"{seconds(time)} s for {context.title('method', str(method))}"
        for method, time in times.mean().sort_values().items()
    ]
    return f"The mean CPU time per fold {_where(times.index, context)} is {_listed(each)}."


def _where(datasets: pd.Index, context: Context) -> str:
    if len(datasets) > 2:
        return f"over {len(datasets)} datasets"
    return "on " + _listed([context.title("dataset", d) for d in ordered("dataset", datasets)])


def _metric(context: Context) -> str:
    return "AUC" if context.metric == "auc" else METRICS[context.metric].lower()


def _methods(names: Iterable[str], context: Context) -> str:
    return _listed([context.title("method", name) for name in names])


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


_EXPERIMENTS: dict[str, _Describe] = {
    "table2_point_set": _measures,
    "table3_distribution": _measures,
    "curves": _at_extreme("bags_per_class", 0, "With {} training bags per class"),
    "noise": _at_extreme("flipped_percent", -1, "With {}% of the training labels flipped"),
    "concept_time": _concept_time,
    "directions": _setting("direction", "“{}”"),
    "prototypes": _setting("prototypes", "{} prototypes"),
    "neighbours": _neighbours,
    "sigma": _setting("sigma_scale", "σ = {} √d"),
    "miles_kernel": _setting("kernel"),
    "instances": _setting("method"),
}
