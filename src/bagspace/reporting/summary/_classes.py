"""A run's predictions, class by class."""

from collections import defaultdict

from bagspace.evaluation.inference import by_repeat, lacks_a_class, pooled_predictions
from bagspace.reporting.summary.evidence import Run
from bagspace.tasks.target import OneClass, Target


def scored_parts(target: Target, run: Run) -> dict[str, list[OneClass]]:
    """Each class in each fold; or in each repeat, where that is what the metrics are taken of."""
    parts = [fold.predictions for fold in run.folds]
    if lacks_a_class(target, run.folds):
        parts = [pooled_predictions(own) for own in by_repeat(run.folds).values()]
    found = defaultdict(list)
    for part in parts:
        for name, one in target.per_class(part).items():
            if one.has.any() and not one.has.all():
                found[name].append(one)
    return found
