"""Experiments on methods that look for a concept, the kind of instance that makes a bag positive.

Two test MILD's claims that wrong labels harm it little and that it finds the concept quickly. The
third asks whether unlabelled bags help MILD. The last asks how well methods that saw only the
labels of bags find the positive instances.
"""

from collections.abc import Iterator

from bagspace.evaluation.records import Cell, Level
from bagspace.evaluation.specs import instance
from bagspace.experiments._experiment import (
    NAME,
    ON_DATASETS,
    REPEATED,
    Experiment,
    held_out,
    several,
)
from bagspace.experiments._scope import Scope, StudyDataset
from bagspace.experiments._views import (
    ByMethod,
    FitTimes,
    HeadToHead,
    Output,
    TableOutput,
    table_and_plot,
)
from bagspace.experiments.curves import along_curve, curve_settings
from bagspace.learners.catalog import builtin_methods

_FLIPPED = "flipped_percent"
_MILD, _RIVALS = ("mild_b", "mild_i"), ("apr", "diverse_density")


def _flipped(scope: Scope) -> Iterator[Cell]:
    for name in scope.settings["methods"]:
        for share in scope.settings[_FLIPPED]:
            yield from scope.named([name], setting=_FLIPPED, value=share, flipped_percent=share)


def _timed(scope: Scope) -> Iterator[Cell]:
    chosen = scope.settings["methods"]
    if set(_MILD) & set(chosen):
        yield scope.variant("mild_disambiguation", level=Level.FIT)
    yield from scope.named([name for name in _RIVALS if name in chosen], level=Level.FIT)


_SCORES = ByMethod(
    setting=_FLIPPED,
    setting_title="Flipped (%)",
    condition="With {}% of the training labels flipped",
    **table_and_plot(
        "noise",
        "Label noise",
        "The methods train on bags of which some have the wrong label. The same share of each "
        "class's training labels is flipped. The test labels stay as they are.",
        axis="Flipped training labels (%)",
    ),
)
_TIME = (
    "concept_time",
    "Time to find the concept",
    "The concept is the kind of instance that makes a bag positive. This is the CPU time that each "
    "method needs to locate it in the training bags.",
)
_PERCENT = {"type": "integer", "minimum": 0, "maximum": 50}
_LABEL_NOISE = Experiment(
    name="noise",
    about="Scores the methods after some training labels are flipped, and times how long they take "
    "to find the concept. The MILD paper makes claims about both.",
    place=80,
    settings={
        **REPEATED,
        "methods": several("The methods to compare.", NAME, [*_MILD, *_RIVALS, "mind"]),
        _FLIPPED: several("The percentages of labels to flip.", _PERCENT, [0, 10, 20, 30]),
    },
    cells=_flipped,
    views=(_SCORES,),
)
_CONCEPT_TIME = Experiment(
    name="concept_time",
    place=81,
    part_of="noise",
    cells=_timed,
    repeats=1,
    uses_store=False,
    views=(FitTimes(tables=(TableOutput(*_TIME),), figures=(Output(*_TIME),)),),
)


_ALONE, _CO_TRAINED = "mild_labelled_only", "mild_co_trained"


def _with_and_without_unlabelled(scope: Scope) -> Iterator[Cell]:
    estimator = instance("bagspace.learners.MILDCoTraining")
    alone = scope.cell(_ALONE, estimator)
    return along_curve(scope, [alone, scope.cell(_CO_TRAINED, estimator, takes_unlabelled=True)])


_UNLABELLED = table_and_plot(
    "unlabelled",
    "Learning from unlabelled bags",
    "MILD-I and MILD-B learn from a few labelled bags, and their scores are averaged. In "
    "co-training, they also get the remaining training bags without their labels, and label some "
    "of them for each other. The labelled bags and the test bags are the same either way. "
    "Co-training is our reading of the MILD paper's semi-supervised method.",
    axis="Labelled bags per class",
    log=True,
)
_CO_TRAINING = Experiment(
    name="unlabelled",
    about="Tests whether MILD gains from training bags that have no labels.",
    place=85,
    settings=ON_DATASETS | curve_settings([2, 5, 10, 20]),
    cells=_with_and_without_unlabelled,
    repeats="iterations",
    splits=held_out,
    views=(
        HeadToHead(
            baseline=_ALONE,
            challenger=_CO_TRAINED,
            spoken=("training on the labelled bags alone", "co-training"),
            **_UNLABELLED,
        ),
    ),
)


_ABLE = [
    name
    for name, method in builtin_methods().items()
    if method.scores_instances and not method.baseline
]
_FOUND = table_and_plot(
    "instances",
    "Finding the positive instances",
    "Methods train on the labels of bags alone, and are scored here on the labelled instances of "
    "the test bags.",
    score_label="{} over instances",
)


def _is_scored_unasked(dataset: StudyDataset) -> bool:
    info = dataset.info
    return not info or (info.has_instance_labels and not info.instance_labels_on_request)


_INSTANCES = Experiment(
    name="instances",
    about="Scores how well methods that saw only the labels of bags find the positive instances. "
    "It runs on your own datasets, which must have instance labels, and on the benchmarks that "
    "have them. The Newsgroups take part only if you name them under `datasets`.",
    place=100,
    settings=REPEATED | {"methods": several("The methods to compare.", NAME, _ABLE)},
    datasets=lambda some: [*filter(_is_scored_unasked, some)],
    cells=lambda scope: scope.named(scope.settings["methods"], level=Level.INSTANCES),
    views=(ByMethod(**_FOUND),),
)
EXPERIMENTS = [_LABEL_NOISE, _CONCEPT_TIME, _CO_TRAINING, _INSTANCES]
