"""What a result was made with: code, packages and hardware. It names no person, host or path."""

import os
import platform
import subprocess
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import bagspace

_PACKAGES = ("highspy", "numba", "numpy", "pot", "scikit-learn", "scipy", "snakemake")


@cache
def made_by() -> dict[str, Any]:
    """Describe this process. `commit` and `dirty` are None where bagspace is not a checkout."""
    return {
        "bagspace": bagspace.__version__,
        **_commit(),
        "python": platform.python_version(),
        "packages": {name: _version(name) for name in _PACKAGES},
        "blas": _blas(),
        "hardware": {
            "system": f"{platform.system()} {platform.machine()}",
            "cpu": _cpu(),
            "cores": os.cpu_count(),
            "memory_gb": _memory_gb(),
        },
    }


def _commit() -> dict[str, Any]:
    root = Path(__file__).resolve().parents[3]
    if (root / ".git").exists() and (root / "Snakefile").exists():
        command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno"]
        try:
            status = subprocess.run(command, cwd=root, capture_output=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError):
            pass
        else:
            lines = status.decode(errors="replace").splitlines()
            dirty = any(not line.startswith("#") for line in lines)
            return {"commit": lines[0].removeprefix("# branch.oid "), "dirty": dirty}
    return {"commit": None, "dirty": None}


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _blas() -> str | None:
    """NumPy's BLAS, in a process that has any use for it."""
    if (numpy := sys.modules.get("numpy")) is None:
        return None
    blas = numpy.show_config(mode="dicts").get("Build Dependencies", {}).get("blas", {})
    return f"{blas.get('name')} {blas.get('version')}"


def _cpu() -> str:
    try:
        with Path("/proc/cpuinfo").open() as file:
            return next(line for line in file if "model name" in line).partition(":")[2].strip()
    except (OSError, StopIteration):
        return platform.processor()


def _memory_gb() -> int | None:
    if not hasattr(os, "sysconf"):
        return None
    return round(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30)
