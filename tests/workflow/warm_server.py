"""Forks a Python for each client that connects, until its standard input closes.

Importing the libraries takes longer than the tests' small jobs do, so it is paid once. Snakemake
and each job are still processes of their own, which import the workflow's code anew.
"""

import runpy
import socket
import sys
import threading
from functools import partial
from importlib import import_module
from pathlib import Path

from bagspace.study.run.fork_server import run_script, serve

PRELOADED = (
    *("snakemake.cli", "snakemake.report", "snakemake.iocontainers", "smart_open", "jsonschema"),
    *("matplotlib.figure", "pandas", "sklearn.linear_model", "sklearn.svm"),
)


def warm_up():
    import numba

    import bagspace
    from bagspace.utils.syntax import read_source

    for module in PRELOADED:
        import_module(module)
    numba.njit(lambda: 0)()  # Numba loads most of itself at the first call.
    # Parsed code is remembered by its content, so a run still sees every edit.
    package = Path(bagspace.__file__).parent
    for file in package.rglob("*.py"):
        name = ".".join(file.relative_to(package.parent).with_suffix("").parts)
        read_source(file, name.removesuffix(".__init__"))


def run_python(*arguments):
    """Do what `python` does with these arguments. The server's own `sys.path` is that of `-P`."""
    match arguments:
        case ["-P", "-m", module, *rest]:
            sys.argv[1:] = rest
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case ["-m", *_]:
            sys.path.insert(0, str(Path.cwd()))
            run_python("-P", *arguments)
        case _:
            run_script(arguments)


def run(wrapper, arguments):
    if "snakemake" in arguments[:3]:
        sys.executable = wrapper
    try:
        run_python(*arguments)
    finally:
        threading._shutdown()


if __name__ == "__main__":
    warm_up()
    serve(socket.socket(fileno=int(sys.argv[1])), partial(run, sys.argv[2]))
