"""The sentences that open the report: the data, the protocol and the result."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

import bagspace
from bagspace.bags.scaling import are_alike
from bagspace.bags.splits import count_shared
from bagspace.evaluation.bootstrap import RESAMPLES
from bagspace.evaluation.inference import interval
from bagspace.io.cohort.final_bags import NOT_CHOSEN
from bagspace.io.columns.names import is_bookkeeping
from bagspace.io.dataset import COPIES
from bagspace.io.errors import counted
from bagspace.reporting.names import in_prose
from bagspace.reporting.one_dataset.decisions import decision_sentences
from bagspace.reporting.one_dataset.evidence import BEST, Standing, standings
from bagspace.reporting.one_dataset.subgroups import subgroup_sentences
from bagspace.reporting.one_dataset.subject import Subject, shown, span, with_span
from bagspace.reporting.tables import NO_SCORE, p_clause
from bagspace.tasks.catalog import SURVIVAL, Metric

_MOST_NAMED, _FEW_FOLDS = 6, 5
_SCALINGS = {
    "fold": "For the methods that need it, features were z-scored on the training bags alone.",
    "dataset": "For the methods that need it, features were z-scored over all bags.",
    "none": "The study did not scale the features.",
}


def data_sentences(subject: Subject) -> Iterator[str]:
    dataset, protocol = subject.evidence.dataset, subject.context.protocol
    bags, roles = dataset.bags, dataset.columns
    file, every = _file(protocol.get("path")), np.arange(len(bags))
    if subject.context.models:
        yield f"The test set{file} has {_bags(subject, every)}."
    elif dataset.splits is None or dataset.splits[1:]:
        yield f"The data{file} are {_bags(subject, every)}."
    else:
        files = (protocol.get("path"), protocol.get("test")) if "test" in protocol else (None, None)
        for name, side, path in zip(("training", "test"), dataset.splits[0], files, strict=True):
            yield f"The {name} set{_file(path)} has {_bags(subject, side)}."
    of_target = ("time", "event", "censored") if "time" in roles else ("label",)
    if 0 < len(columns := [name for role in of_target for name in roles.get(role, ())]) < 4:
        yield f"The target was read from {in_prose(f'“{name}”' for name in columns)}."
    if merged := roles.get("merge_by"):
        yield f"Bags with the same “{merged[0]}” were merged into one."
    if size := protocol.get("max_instances"):
        yield f"Larger bags were sampled down to {counted(size, 'instance')}."
        if "bag_size" in subject.evidence.runs and not subject.context.models:
            yield (
                f"“{subject.title('bag_size')}” therefore saw the sizes of those samples, as every "
                "method did, and does not show what the original sizes would tell."
            )
    if left_out := {why: ids for why, ids in dataset.left_out.items() if ids}:
        each = (f"{counted(len(ids), 'bag')} {_why_left_out(why)}" for why, ids in left_out.items())
        yield f"The analysis left out {in_prose(each)}."
    names = "" if bags.feature_names is None else f" ({_some([*bags.feature_names])})"
    yield f"An instance has {counted(bags.n_features, 'feature')}{names}."
    if bags.covariates is not None:
        count = counted(bags.covariates.shape[1], "covariate")
        use = "" if subject.context.models else ", which the methods use too"
        yield f"A bag has {count} ({_some([*bags.covariates])}){use}."


def _why_left_out(reason: str) -> str:
    spelt = {"no row": "with no row in a table", "other class": "of other classes"}
    spelt[NOT_CHOSEN] = "outside the subset that was asked for"
    return spelt.get(reason, f"with {reason}" if reason.startswith("no ") else reason)


def _kind_of(subject: Subject, model: Mapping[str, Any]) -> str:
    facts = [model["estimator"]]
    if count := model.get("training_bags"):
        facts.append(f"fitted to {count:,} bags")
    if names := model.get("covariates"):
        facts.append(f"using the covariate{'s' if names[1:] else ''} {_some(names)}")
    elif subject.evidence.dataset.bags.covariates is not None:
        facts.append("using no covariate")
    return ", ".join(facts)


def protocol_sentences(subject: Subject) -> Iterator[str]:
    evidence, protocol = subject.evidence, subject.context.protocol
    verb = "were" if len(evidence.runs) > 1 else "was"
    evaluated = f"{verb} evaluated with bagspace {bagspace.__version__}"
    if models := subject.context.models:
        each = in_prose(f"“{name}” ({_kind_of(subject, own)})" for name, own in models.items())
        yield f"The model{'s' if verb == 'were' else ''} {each} {evaluated}."
        if evidence.task is SURVIVAL and len(evidence.baseline_hazards) < len(models):
            yield (
                "Nothing was fitted to the test bags, except that they were halved at their median "
                "risk for a model with no cut-off from training."
            )
        else:
            yield "Nothing was fitted to the test bags, and no threshold was chosen on them."
        yield from protocol.get("overlap", ())
        if evidence.groups is None:
            yield "Each test bag counts as independent of the others."
        elif names := in_prose(f"“{name}”" for name in evidence.dataset.columns.get("group", ())):
            yield f"Test bags with the same {names} form a group."
    else:
        yield f"{in_prose(map(subject.title, evidence.runs))} {evaluated}, {_splitting(subject)}."
        yield _grouping(subject)
    if "scaling" in protocol:
        yield _SCALINGS[protocol["scaling"]]
    if counts := protocol.get("landmarks"):
        many = in_prose(f"{count:,}" for count in counts)
        except_trees = ", other than the trees," if "quantile_sample" in protocol else ""
        yield (
            f"The methods marked as approximate{except_trees} compared bags through {many} "
            "landmarks, which are instances drawn from the training bags."
        )
        if protocol.get("scaling", "none") != "none":
            yield (
                "Landmarks leave features unscaled if they are many and alike in spread, as those "
                "of an embedding are. Judged on all the bags, "
                f"that is {'so' if are_alike(evidence.dataset.bags) else 'not so'} here."
            )
    if counts := protocol.get("quantile_sample"):
        yield (
            "The trees marked as approximate took each bag's quantiles from at most "
            f"{in_prose(f'{count:,}' for count in counts)} of its instances."
        )
    if evidence.is_fixed:
        units = "bags" if evidence.group_numbers is None else "groups"
        yield (
            f"Intervals and tests use the variance over {RESAMPLES} bootstrap samples of the test "
            f"{units}. They apply to the models as trained, and do not cover other training sets."
        )
    else:
        overlap = any(run.overlaps for run in evidence.runs.values())
        yield (
            "Intervals and tests use the variance estimated from the folds, corrected for their "
            "overlapping training sets (Nadeau and Bengio)."
        )
        if overlap:
            yield "Some bags are tested in several splits, and are counted only once."
        if subject.is_pooled:
            why = (
                "Some test set lacks a class or an event, so the"
                if subject.lacks_a_class
                else "The"
            )
            yield (
                f"{why} {subject.metric.spoken} is pooled: it is computed once, from the "
                "predictions of all folds together, and is not that of any one fold."
            )
    if subject.metric.bounds == (0, 1):
        yield (
            f"The {subject.metric.spoken} has a {subject.level} Wilson interval, whose width "
            "follows from its variance."
        )
    if len(evidence.target.outputs) > 1 and subject.metric.uses == "scores":
        each = f"The {subject.metric.spoken} is the mean over the classes, each against the rest."
        yield evidence.task.note or each
    if len(evidence.runs) > 1:
        yield "The tests are corrected for the number of methods."
        if evidence.is_fixed:
            yield "The best was picked on this test set, so its score is somewhat optimistic."


def result_sentences(subject: Subject, baselines: Collection[str]) -> Iterator[str]:
    metric, alpha = subject.metric, subject.context.alpha
    places = standings(subject.evidence, metric, alpha, baselines)
    if not places:
        yield NO_SCORE
        return
    best, *others = places
    value = best.score.value
    tied = [place.method for place in places if math.isclose(place.score.value, value)]
    most = "highest" if metric.higher_is_better else "lowest"
    spoken = f"pooled {metric.spoken}" if subject.lacks_a_class else metric.spoken
    lead = f"{'shared' if tied[1:] else 'had'} the {most} {spoken}:"
    score = shown(metric, value) + (f" out of {metric.scale}" if metric.scale > 1 else "")
    ends = span(metric, best.score, value)
    sure = f" ({subject.level} interval {ends})" if ends else ""
    who = in_prose(map(subject.title, tied))
    if subject.context.models:
        who = f"the model{'s' if tied[1:] else ''} {in_prose(f'“{name}”' for name in tied)}"
    if others:
        who = "The" + who.removeprefix("the") if subject.context.models else who
        yield f"{who} {lead} {score}{sure}."
    else:
        yield f"The {spoken} of {who} was {score}{sure}."
    yield from _against_chance(subject, best)
    yield from _against_others(subject, others[len(tied) - 1 :], best)
    yield from decision_sentences(subject)
    yield from subgroup_sentences(subject)
    if failed := [method for method in subject.evidence.runs if method not in subject.ranked]:
        yield f"There is no complete result for {in_prose(map(subject.title, failed))}."


def chance_standing(subject: Subject, method: str) -> tuple[Standing, Metric]:
    """Return a method's standing against chance, and the metric that was tested.

    Some metrics have no known chance level. The task's first metric is then tested instead.
    """
    found = []
    for metric in (subject.metric, subject.evidence.task.metrics[0]):
        places = standings(subject.evidence, metric, subject.context.alpha)
        found += [(place, metric) for place in places if place.method == method]
        if found and not math.isnan(found[-1][0].p_adjusted):
            break
    return found[-1]


def _against_chance(subject: Subject, best: Standing) -> Iterator[str]:
    """Give the test against chance, and say why wherever the interval seems to contradict it."""
    (place, metric), alpha = chance_standing(subject, best.method), subject.context.alpha
    if math.isnan(place.p_adjusted):
        yield "These test bags allow no test against chance, so this may be chance."
        return
    test, score = p_clause(place.p_adjusted), place.score
    if place.permutations:
        test += f", by {counted(place.permutations, 'permutation')} of the targets"
    if is_other := metric != subject.metric:
        yield (
            f"The {subject.metric.spoken} that guessing would give depends on the data, so the "
            f"{metric.spoken} is tested instead, which is {with_span(metric, score, score.value)}."
        )
    it, chance = f"the {metric.spoken}" if is_other else "this score", metric.chance
    clears = chance is not None and score.low > chance
    if place.p_adjusted <= alpha:
        yield f"{f'The {metric.spoken}' if is_other else 'That'} is better than chance ({test})."
        if place.permutations and chance is not None and score.low <= chance:
            yield "Its interval reaches chance because it is the more cautious of the two methods."
    elif chance is not None and score.high < chance:
        level = shown(metric, chance, score.value)
        yield f"The interval lies below chance ({level}), so {it} is worse than guessing."
        if subject.evidence.is_fixed:
            yield "Check that the test set's targets mean the same as those of training."
    elif place.permutations and 1 / (place.permutations + 1) > alpha:
        yield f"There were too few permutations to tell any score from chance ({test})."
    elif not clears:
        it = it[0].upper() + it[1:]
        yield f"{it} is not clearly beyond what guessing gives ({test}), so it may be chance."
        count = len(subject.best.first_repeat)
        if 1 < count < _FEW_FOLDS and not place.permutations:
            yield f"That test rests on only {count} folds, and so can miss a real effect."
    elif place.permutations:
        yield (
            f"Its interval lies above chance, but permuted targets too often gave such a score "
            f"({test}). That test assumes less than the interval, and allows for picking the best "
            "method, so the score may be chance."
        )
    else:
        estimate = subject.evidence.estimates[best.method][metric.name]
        count = sum(metric.name in own for own in subject.evidence.estimates.values())
        wider = span(metric, interval(estimate, metric, alpha / count), score.value)
        yield (
            f"That interval lies above chance, but it makes no allowance for picking the best of "
            f"{count} methods. With that allowance it runs from {wider}, which includes chance "
            f"({test}), so the score may be chance."
        )


def _against_others(subject: Subject, others: Sequence[Standing], best: Standing) -> Iterator[str]:
    alpha, metric = subject.context.alpha, subject.metric
    clear = [subject.title(p.method) for p in others if p.against[BEST].p_value <= alpha]
    close = [subject.title(p.method) for p in others if p.against[BEST].p_value > alpha]
    if clear:
        but = f", but not over {in_prose(close)}" if close else ""
        yield f"The lead is significant over {in_prose(clear)}{but}."
    elif close:
        yield f"The lead is not significant over {'any of the others' if close[1:] else close[0]}."
    for baseline, lead in best.against.items():
        difference = with_span(metric, lead, best.score.value, signed=True)
        but = ", which is too uncertain for an interval" if math.isnan(lead.low) else ""
        yield f"The difference from the baseline {subject.title(baseline)} is {difference}{but}."


def _bags(subject: Subject, bags: np.ndarray) -> str:
    evidence = subject.evidence
    sizes, n_groups = evidence.dataset.bags.sizes[bags], len(set(evidence.units[bags]))
    groups = "" if evidence.groups is None else f" in {counted(n_groups, 'group')}"
    each = f"{sizes.min():,} to {sizes.max():,} a bag" if np.ptp(sizes) else f"{sizes[0]:,} a bag"
    return (
        f"{counted(len(bags), 'bag')}{groups}, with {counted(int(sizes.sum()), 'instance')} "
        f"({each}): {evidence.target.in_words(evidence.y[bags])}"
    )


def _splitting(subject: Subject) -> str:
    protocol = subject.context.protocol
    planned = max(run.planned for run in subject.evidence.runs.values())
    given = f" (“{protocol['splits']}”)" if protocol.get("splits") else ""
    if subject.evidence.is_fixed:
        return f"trained once and tested once on a fixed test set{given}"
    if (column := subject.evidence.dataset.columns.get("splits")) and not is_bookkeeping(column[0]):
        return f"on each of {planned} values of “{column[0]}” in turn, after training on the others"
    if "splits" in protocol:
        return f"on {planned} given splits{given}"
    folds = subject.context.folds or planned
    again = f", repeated {repeats} times" if (repeats := planned // folds) > 1 else ""
    return f"by stratified {folds}-fold cross-validation{again} (seed {protocol.get('seed', 0)})"


def _grouping(subject: Subject) -> str:
    evidence, dataset = subject.evidence, subject.evidence.dataset
    has_copies = COPIES in dataset.grouped_as
    copies = " Copies of a bag also stayed on one side." if has_copies else ""
    if shared := max(count_shared(dataset.splits or (), evidence.units), default=0):
        return f"Up to {counted(shared, 'group')} lay on both sides of a split."
    if evidence.groups is not None:
        names = ", ".join(f"“{name}”" for name in dataset.columns.get("group", ()))
        column = f" ({names})" if names else ""
        return f"Splits were grouped: no group{column} was on both sides of one.{copies}"
    if has_copies:
        return "Bags were not grouped, except that copies of a bag stayed on one side of a split."
    return "Bags were not grouped, and so count as independent."


def _file(name: str | None) -> str:
    return f" ({name})" if name else ""


def _some(names: Sequence[str]) -> str:
    return ", ".join(names if len(names) <= _MOST_NAMED else [*names[:2], "…", names[-1]])
