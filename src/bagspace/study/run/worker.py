"""The process that fits folds. Run as a module with a file descriptor, it serves that socket."""

import contextlib
import faulthandler
import os
import signal
import sys
import traceback
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import NoReturn

from bagspace.evaluation.records import Outcome
from bagspace.evaluation.specs import is_built_in
from bagspace.study.run.processes import die_with_parent, log_to
from bagspace.utils.loaded import imported_packages, loaded_user_code, watch_files


@dataclass(frozen=True)
class Greeting:
    """What a worker is told first: the arguments of its `FoldRunner`, its log, users' folders."""

    bags: str
    store: str
    metric: str | None
    instance_labels: str | None
    log: str | None
    search_path: list[str]


def serve(connection: Connection) -> None:
    """Answer each `(fold, is_trial)` with the outcome, and the code and packages behind it."""
    die_with_parent()  # A fit stuck in compiled code must not outlive the run.
    told: Greeting = connection.recv()
    if told.log:
        log_to(told.log, anew=False)
    faulthandler.enable()
    sys.path[:0] = told.search_path

    runner = None
    while True:
        fold, is_trial = connection.recv()
        if not (is_ours := is_built_in([fold.cell.estimator, fold.cell.grid])):
            watch_files()
        try:
            from bagspace.evaluation.fold import FoldRunner  # The supervisor needs no NumPy.

            runner = runner or FoldRunner(told.bags, told.store, told.metric, told.instance_labels)
            outcome = runner.warm_up(fold) if is_trial else runner.run(fold)
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            outcome = Outcome(status="error", message=f"{type(error).__name__}: {error}")
        sys.stdout.flush()
        connection.send((outcome, imported_packages() if is_ours else loaded_user_code()))


def serve_and_exit(descriptor: int) -> NoReturn:
    try:
        with contextlib.suppress(EOFError, OSError):
            serve(Connection(descriptor))
    finally:
        os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    serve_and_exit(int(sys.argv[1]))
