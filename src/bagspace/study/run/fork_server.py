"""Running a local study's jobs in forks of one Python, since imports take longer than most jobs.

Each job is still a process of its own, with its own streams, folder and environment.
"""

import atexit
import fcntl
import gc
import marshal
import os
import runpy
import select
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from pathlib import Path

from bagspace.study.run import processes

CLIENT = Path(__file__).with_name("fork_client.py")
# By this variable, a command tells the Snakemake that it starts of a server that is running.
STAND_IN = "BAGSPACE_FORKING_PYTHON"
# Until a server listens, and for anything but a script, it is the Python that it stands for.
_STAND_IN = """#!/bin/sh
case "$1" in
    *.make_report.py | *.write_page.py | *.redraw_*.py) address={folder}/drawing ;;
    *.snakemake/scripts/*.py) address={folder}/socket ;;
    *) address= ;;
esac
[ -S "$address" ] && exec {python} -I -S {client} "$address" "$@"
exec {python} "$@"
"""
_PRELOADED = (
    *("snakemake.iocontainers", "snakemake.logging", "filelock", "bagspace.evaluation.fold"),
    *(f"bagspace.study.steps.{step}" for step in ("bags", "distances", "examine", "report")),
    *("bagspace.study.run.job", "sklearn.tree", "sklearn.linear_model"),
)
# A job's record names each package that is imported. So drawing has a server of its own, and a new
# version of Matplotlib refits nothing.
_PRELOADED_TO_DRAW = (
    *("bagspace.utils.style", "bagspace.study.steps.page", "PIL.PngImagePlugin"),
    *("matplotlib.backends.backend_pdf", "matplotlib.backends.backend_svg"),
)
_running: ContextVar[str] = ContextVar("running", default="")


@contextmanager
def running() -> Iterator[str]:
    """Run a server, and yield a program that runs scripts as Python does, but in its forks.

    The server takes about a second to import, so start it early: an inner `running` yields the
    same program. Only on Linux do system libraries survive a fork. Elsewhere, and under
    `BAGSPACE_FORK_SERVER=0`, the program is Python itself.
    """
    is_wanted = sys.platform == "linux" and os.environ.get("BAGSPACE_FORK_SERVER") != "0"
    if (known := _running.get() or os.environ.pop(STAND_IN, "")) or not is_wanted:
        yield known or sys.executable
        return
    # Only its owner can reach the sockets in this folder.
    with tempfile.TemporaryDirectory(prefix="bagspace-", ignore_cleanup_errors=True) as folder:
        stand_in, python = Path(folder, "python"), shlex.quote(sys.executable)
        client = shlex.quote(str(CLIENT))
        stand_in.write_text(_STAND_IN.format(folder=folder, client=client, python=python))
        stand_in.chmod(0o700)
        # Snakemake does not quote the path, and a temporary folder may forbid programs.
        if shlex.quote(folder) != folder or not os.access(stand_in, os.X_OK):
            yield sys.executable
            return
        with subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, "--listen", folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,  # Without a server, each job starts a Python of its own.
            env=processes.for_fitting(),
        ) as server:
            token = _running.set(str(stand_in))
            try:
                yield str(stand_in)
            finally:
                _running.reset(token)
                server.kill()


def serve(server: socket.socket, run: Callable[[list[str]], object]) -> None:
    """Call `run` with each client's arguments in a fork, until standard input closes."""
    gc.freeze()  # Collections in the forks would otherwise copy every imported page.
    gc.enable()
    while sys.stdin not in select.select([server, sys.stdin], [], [])[0]:
        client, _ = server.accept()
        if not os.fork():
            server.close()
            try:
                status = _exit_status(run, _take_over(client))
                client.send(bytes([status % 256]))  # A client that gets none reports a failure.
            finally:
                os._exit(0)
        client.close()
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _take_over(client: socket.socket) -> list[str]:
    """Take on the client's streams, folder and environment, and return its arguments."""
    processes.die_with_parent()
    _, streams, _, _ = socket.recv_fds(client, 1, 3)
    with client.makefile("rb") as request:
        arguments, folder, environment = marshal.load(request)
    _die_with(client)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    import_module("numpy.random").seed()  # Or unseeded code would repeat itself in every job.
    return list(arguments)


def _die_with(client: socket.socket) -> None:
    """Have Linux kill this process when the client closes the connection, as it does in dying."""
    fcntl.fcntl(client, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(client, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(client, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([client], [], [], 0)[0]:
        raise ConnectionError("The client is gone already")
    os.register_at_fork(after_in_child=client.close)  # So the client sees this process end.


def _exit_status(run: Callable[[list[str]], object], arguments: list[str]) -> int:
    """Run a script and end as Python does, but skip the slow teardown of the modules."""
    status = 0
    try:
        run(arguments)
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
        status = 1
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    return status


def run_script(arguments: list[str]) -> None:
    sys.argv[:] = arguments
    sys.path.insert(0, str(Path(arguments[0]).resolve().parent))
    runpy.run_path(arguments[0], run_name="__main__")


def _warm_up() -> None:
    """Do once what each job would: import, load Numba, hash the code, describe the machine."""
    from bagspace import learners
    from bagspace.distances.catalog import CATALOG, values_hash
    from bagspace.distances.pairwise import bag_distances
    from bagspace.utils.environment import made_by
    from bagspace.utils.loaded import loaded_user_code

    for module in _PRELOADED:
        import_module(module)
    for name in learners.__all__:
        getattr(learners, name)
    for measure in CATALOG:
        values_hash(measure)
    bag_distances([[[0.0]]])
    loaded_user_code()
    made_by()
    processes.is_warm = True


def _warm_up_to_draw() -> None:
    for module in _PRELOADED_TO_DRAW:
        import_module(module)


def _listener(path: Path) -> socket.socket:
    """Clients go by the socket's name, which must not be there before it listens."""
    listener = socket.create_server(f"{path}~", family=socket.AF_UNIX, backlog=socket.SOMAXCONN)
    Path(f"{path}~").rename(path)
    return listener


def _main(folder: Path) -> None:
    """Listen at once, since a job does better to wait for the imports than to repeat them."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()
    listener, other = _listener(folder / "socket"), _listener(folder / "drawing")
    with suppress(Exception):  # The job that needs what failed here will report it.
        _warm_up()
    if not os.fork():
        processes.die_with_parent()
        listener, other = other, listener
        with suppress(Exception):
            _warm_up_to_draw()
    other.close()
    serve(listener, run_script)
    shutil.rmtree(folder, ignore_errors=True)  # The process that made it has been killed.


if __name__ == "__main__":
    _main(Path(sys.argv[-1]))
