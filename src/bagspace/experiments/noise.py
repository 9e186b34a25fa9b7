"""MILD's claims: that wrong labels harm it little, and that it finds the concept quickly."""

from collections.abc import Iterator

from bagspace.evaluation.records import Cell, Level
from bagspace.experiments._experiment import NAME, REPEATED, Experiment, several
from bagspace.experiments._scope import Scope
from bagspace.experiments._views import ByMethod, FitTimes, Output, Plot, TableOutput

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


_NOISE = (
    "noise",
    "Label noise",
    "Scores after a share of each class's training labels is flipped. The test labels stay as they "
    "are.",
)
_SCORES = ByMethod(
    setting=_FLIPPED,
    setting_title="Flipped (%)",
    condition="With {}% of the training labels flipped",
    tables=(
        TableOutput(
            *_NOISE, "Label noise. The same share of each class's training labels is flipped."
        ),
    ),
    figures=(Plot(*_NOISE, axis="Flipped training labels (%)"),),
)
_TIME = (
    "concept_time",
    "Time to find the concept",
    "The CPU time that each method needs to locate the concept in the training bags.",
)
_PERCENT = {"type": "integer", "minimum": 0, "maximum": 50}
EXPERIMENTS = [
    Experiment(
        name="noise",
        place=80,
        settings={
            **REPEATED,
            "methods": several(NAME, default=[*_MILD, *_RIVALS, "mind"]),
            _FLIPPED: several(_PERCENT, default=[0, 10, 20, 30]),
        },
        cells=_flipped,
        views=(_SCORES,),
    ),
    Experiment(
        name="concept_time",
        place=81,
        part_of="noise",
        cells=_timed,
        repeats=1,
        uses_store=False,
        views=(FitTimes(tables=(TableOutput(*_TIME),), figures=(Output(*_TIME),)),),
    ),
]
