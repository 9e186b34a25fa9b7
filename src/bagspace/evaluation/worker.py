"""The process that fits folds, and the launcher that hands out such processes ready imported.

`python -m bagspace.evaluation.worker FD` is one worker on an inherited socket. With `--listen
PATH` it imports scikit-learn once and forks a worker for every job that connects, which spares
each job two seconds.
"""

import contextlib
import ctypes
import faulthandler
import gc
import os
import select
import signal
import socket
import sys
import traceback
from importlib import import_module
from multiprocessing.connection import Connection

_PRELOADED = (
    "bagspace.evaluation.fold",
    "bagspace.learners.mind",
    "numba",
    "sklearn.linear_model",
    "sklearn.svm",
)
_PR_SET_PDEATHSIG = 1


def serve(connection: Connection) -> None:
    """Answer one supervisor: its settings first, then `(action, task)` until it hangs up."""
    if sys.platform == "linux":  # A fit stuck in compiled code must not outlive the run.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    connection.send(os.getpid())
    log, search_path, settings = connection.recv()
    if log:
        descriptor = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
        os.dup2(descriptor, 1)
        os.dup2(descriptor, 2)
    faulthandler.enable()
    sys.path[:0] = search_path

    runner = None
    while True:
        action, task = connection.recv()
        try:
            runner = runner or import_module("bagspace.evaluation.fold").FoldRunner(**settings)
            reply = {"status": "ok", **(getattr(runner, action)(task) or {})}
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            reply = {"status": "error", "message": f"{type(error).__name__}: {error}"}
        sys.stdout.flush()
        connection.send(reply)


def listen(path: str) -> None:
    """Fork a worker for each connection, until standard input closes with the workflow."""
    server = socket.socket(socket.AF_UNIX)
    server.bind(path)
    server.listen(128)
    for module in _PRELOADED:
        import_module(module)
    gc.freeze()  # Collections in the workers would otherwise copy every imported page.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while sys.stdin not in select.select([server, sys.stdin], [], [])[0]:
        client, _ = server.accept()
        if os.fork() == 0:
            server.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            _serve_and_exit(client.detach())
        client.close()


def _serve_and_exit(descriptor: int) -> None:
    try:
        with contextlib.suppress(EOFError, OSError):
            serve(Connection(descriptor))
    finally:
        os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.argv[1] == "--listen":
        listen(sys.argv[2])
    else:
        _serve_and_exit(int(sys.argv[1]))
