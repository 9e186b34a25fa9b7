"""Running a local study's jobs in forks of one Python, since imports take longer than most jobs.

Each job is still a process of its own, with its own streams, folder and environment.
"""

import atexit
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
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from bagspace.study.run import processes

CLIENT = Path(__file__).with_name("fork_client.py")
# Until the server is ready, and for anything but a script, it is the Python that it stands for.
_STAND_IN = """#!/bin/sh
case "$1" in
    *.snakemake/scripts/*.py) [ -S {address} ] && exec {client} "$@" ;;
esac
exec {python} "$@"
"""
_PRELOADED = (
    *("snakemake.script", "bagspace.evaluation.fold", "bagspace.reporting.build"),
    *(f"bagspace.study.steps.{step}" for step in ("bags", "distances", "fit", "report")),
)


def is_wanted() -> bool:
    """`BAGSPACE_FORK_SERVER=0` turns it off. Only on Linux do system libraries survive a fork."""
    return sys.platform == "linux" and os.environ.get("BAGSPACE_FORK_SERVER") != "0"


def start() -> str:
    """Start the server, and return a program that runs scripts as Python does, but in its forks."""
    folder = Path(tempfile.mkdtemp(prefix="bagspace-"))  # Only its owner can reach the socket.
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    address, stand_in = str(folder / "socket"), folder / "python"
    client = shlex.join([sys.executable, "-I", "-S", str(CLIENT), address])
    python = shlex.quote(sys.executable)
    stand_in.write_text(_STAND_IN.format(address=address, client=client, python=python))
    stand_in.chmod(0o700)
    # Snakemake does not quote the path, and a temporary folder may forbid programs.
    if shlex.quote(str(stand_in)) != str(stand_in) or not os.access(stand_in, os.X_OK):
        return sys.executable
    server = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, "--listen", address],
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # Without a server, each job starts a Python of its own.
        env=processes.for_fitting(),
    )
    atexit.register(server.kill)
    return str(stand_in)


def serve(server: socket.socket, run: Callable[[list[str]], object]) -> None:
    """Call `run` with each client's arguments in a fork, until standard input closes."""
    gc.freeze()  # Collections in the forks would otherwise copy every imported page.
    while sys.stdin not in select.select([server, sys.stdin], [], [])[0]:
        client, _ = server.accept()
        if not os.fork():
            server.close()
            try:
                os._exit(_supervise(client, run))
            finally:
                os._exit(1)
        client.close()
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _supervise(client: socket.socket, run: Callable[[list[str]], object]) -> int:
    """Run the client's command in a fork, which dies with the client, and send its exit status."""
    processes.die_with_parent()
    _, streams, _, _ = socket.recv_fds(client, 1, 3)
    with client.makefile("rb") as request:
        arguments, folder, environment = marshal.load(request)
    if child := os.fork():
        for stream in streams:
            os.close(stream)
        threading.Thread(target=lambda: client.recv(1) or os._exit(1), daemon=True).start()
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        client.send(bytes([status % 256]))
        return 0
    processes.die_with_parent()
    client.close()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    import_module("numpy.random").seed()  # Or unseeded code would repeat itself in every job.
    return _exit_status(run, arguments)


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


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _warm_up()
    # Clients go by the socket's name, which must not be there before it listens.
    path = sys.argv[-1]
    listener = socket.create_server(f"{path}~", family=socket.AF_UNIX, backlog=128)
    Path(f"{path}~").rename(path)
    serve(listener, run_script)
