"""Forks a Python for each client that connects, until its standard input closes.

Starting Python takes longer than the tests' small jobs do, so that is paid once. Snakemake and each
job are still processes of their own.
"""

import gc
import io
import os
import runpy
import socket
import sys
import threading
from functools import partial
from importlib import import_module
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

import bagspace
from bagspace.study.config import load_config
from bagspace.study.plan import Plan
from bagspace.study.run import processes
from bagspace.study.run.fork_server import run_script, serve
from bagspace.utils import style
from bagspace.utils.code import file_hash
from bagspace.utils.environment import made_by
from bagspace.utils.loaded import loaded_user_code

PRELOADED = ("snakemake.cli", "snakemake.report", "snakemake.iocontainers", "smart_open")


def warm_up():
    """Do the slow things that a process does once, unless a test could change their result."""
    for module in PRELOADED:
        import_module(module)
    package = Path(bagspace.__file__).parent
    for file in package.rglob("*.py"):
        file_hash(file)  # It is remembered by the file's content, so a run still sees every edit.
        if not file.stem.startswith("__") and file.parent.name != "networks":  # Those need torch.
            import_module(".".join(file.relative_to(package.parent).with_suffix("").parts))
    bagspace.MInD().fit([[[0.0]], [[1.0]]], [0, 1])  # Numba loads most of itself at the first call.
    figure = Figure()
    figure.add_subplot()
    for kind in ("png", "pdf", "svg"):
        figure.savefig(io.BytesIO(), format=kind)
    search_path = list(sys.path)
    Plan(load_config([Path(__file__).with_name("tiny.yaml")]))  # This reads all declarations.
    sys.path[:] = search_path
    made_by()
    loaded_user_code()
    processes.is_warm = True


def save_blank(_figure, *paths):
    """Stand in for `style.save`. The page needs a real PNG, and reads no other format."""
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        name = path.name.encode()  # Its pixels spell its name, so that no two files are alike.
        Image.frombytes("L", (len(name), 1), name).save(path, format="png", dpi=(200, 200))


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
    if os.environ.get("BLANK_FIGURES"):
        style.save = save_blank
    try:
        run_python(*arguments)
    finally:
        threading._shutdown()


if __name__ == "__main__":
    gc.set_threshold(int(sys.argv[3]))
    warm_up()
    serve(socket.socket(fileno=int(sys.argv[1])), partial(run, sys.argv[2]))
