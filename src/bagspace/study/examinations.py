"""The jobs that fit a comparison's best method again. Which that is, only its scores can tell."""

from dataclasses import replace

from bagspace.evaluation.records import Level
from bagspace.experiments.summary import SUMMARY
from bagspace.study.jobs import FitJob
from bagspace.study.plan import Plan

# These fits come after all others, so they are split into two jobs to keep a second core busy.
_BATCHES, _FEWEST_TO_HALVE = 2, 4


def examinations(plan: Plan) -> list[dict[str, FitJob]]:
    """For each batch of the first repeat's folds, the job that would examine each method."""
    if SUMMARY.name not in plan.reports or not plan.settings[SUMMARY.name]["refit"]:
        return []
    jobs = {
        job.cells[0].method: job
        for job in plan.jobs.values()
        if job.experiment == SUMMARY.follows and not job.is_imported
    }
    count = plan.datasets[plan.settings[SUMMARY.name]["datasets"][0]].folds
    step = _BATCHES if count >= _FEWEST_TO_HALVE else 1
    return [
        {method: _examining(job, range(first, count, step)) for method, job in jobs.items()}
        for first in range(step if jobs else 0)
    ]


def _examining(job: FitJob, folds: range) -> FitJob:
    cells = (replace(job.cells[0], level=Level.EXAMINED),)
    return replace(job, cells=cells, folds=tuple((0, 0, fold) for fold in folds))
