"""The step that fits a batch of folds."""

import sys
from dataclasses import asdict, replace
from pathlib import Path

from bagspace.evaluation.records import Fold, Outcome
from bagspace.evaluation.score_format import LABELS
from bagspace.evaluation.specs import imported_modules, is_built_in
from bagspace.io.dataset import Dataset
from bagspace.io.dataset_file import stored_digest, stored_task
from bagspace.study.jobs import FitJob, Places
from bagspace.study.run.journal import Journal, JournalLine
from bagspace.study.run.supervisor import Supervisor, WorkerSetup
from bagspace.study.steps.folds import folds_of, write_outcomes
from bagspace.utils.code import Owner, locate, owner_of
from bagspace.utils.environment import made_by
from bagspace.utils.files import PathLike
from bagspace.utils.hashing import digest, file_digest
from bagspace.utils.loaded import borrow_user_code, folder_states

_NOT_RUN = Outcome(status="timeout", message="not run, since an earlier fold passed the time limit")


def fit_folds(
    job: FitJob,
    places: Places,
    bags: str,
    splits: str,
    output: PathLike,
    *,
    instance_labels: str | None = None,
    log: str | None = None,
    code: str = "",
    retries: int = 0,
) -> None:
    """Fit the job's folds in a supervised worker, and write each one's outcome.

    Folds of an earlier run are kept if they had the same data, cell, bags and `code`.
    """
    job.require(stored_task(bags))
    folds = folds_of(job, splits, bags, instance_labels)
    data = [stored_digest(bags), instance_labels and file_digest(instance_labels)]
    shared = [code, job.metric, data]
    keys = [
        digest(shared, job.codes[index], vars(fold) | {"cell": asdict(fold.cell)})
        for (index, *_), fold in zip(job.folds, folds, strict=True)
    ]
    search_path = [str(Path(folder).resolve()) for folder in (".", *places.import_paths)]
    # The journal looks there for the modules that its folds imported.
    sys.path += [folder for folder in places.import_paths if folder not in sys.path]
    journal = Journal(output, keys, retries)
    setup = WorkerSetup(bags, places.make_store(), job.metric, instance_labels, log, search_path)

    results = []
    stopped: dict[int, JournalLine] = {}
    with Supervisor(setup, job.time_limit) as supervisor:
        for (cell, *_), key, fold in zip(job.folds, keys, folds, strict=True):
            if cell in stopped:
                line = replace(stopped[cell], outcome=_NOT_RUN)
            elif (kept := journal.kept.get(key)) is not None:
                line = kept
            else:
                outcome, user_code = supervisor.run(replace(fold, device=places.device))
                if outcome.status in ("timeout", "crashed"):
                    user_code = user_code | _possible_user_code(fold, search_path)
                journal.add(line := JournalLine(key, outcome, made_by(), user_code))
                if outcome.status == "timeout" and job.stop_after_timeout:
                    stopped[cell] = line
            borrow_user_code(line.user_code)
            if log:
                _note(log, fold, line.outcome)
            results.append((fold, line.outcome, line.made_by))
    write_outcomes(output, job, Dataset.load(bags), results)


def _possible_user_code(fold: Fold, search_path: list[str]) -> dict[str, str]:
    """A worker that died cannot tell what it loaded, so any of the user's modules may matter."""
    spec = [fold.cell.estimator, fold.cell.grid]
    if is_built_in(spec):
        return {}
    folders = set(search_path)
    for module in imported_modules(spec):
        file = locate(module.partition(".")[0])
        if file and owner_of(str(file.parent)) is Owner.USER:
            folders.add(str(file.parent))
    return folder_states(sorted(folders))


def _note(log: str, fold: Fold, outcome: Outcome) -> None:
    labels = {name: getattr(fold.cell, name) for name in LABELS}
    labels |= {"repeat": fold.repeat, "fold": fold.fold}
    place = ", ".join(f"{name} {value}" for name, value in labels.items() if value != "")
    with Path(log).open("a", encoding="utf-8") as file:
        print(f"{place}: {outcome.status} {outcome.message}", file=file)
