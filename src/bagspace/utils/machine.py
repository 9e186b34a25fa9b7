"""What the machine must offer: enough memory and disk, `fork`, a user name and a cache folder."""

import getpass
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_GIB = 2**30
# Below this a request is not worth a look at the machine.
_ALWAYS_FITS = 2**20


class TooLargeError(ValueError):
    """The work needs more memory or disk than there is."""


def memory_limit() -> int:
    """Bytes that may be used: `BAGSPACE_MEMORY_GB`, or else the machine's or the job's total."""
    if setting := os.environ.get("BAGSPACE_MEMORY_GB"):
        try:
            return int(float(setting) * _GIB)
        except (ValueError, OverflowError):
            raise ValueError(f"BAGSPACE_MEMORY_GB must be a number, not {setting!r}") from None
    import psutil

    return min([int(psutil.virtual_memory().total), *_cgroup_limits()])


def _cgroup_limits(root: Path = Path("/")) -> Iterator[int]:
    """The limits of this process's control groups and of those above: a container's, a job's."""
    own = root / "proc/self/cgroup"
    for line in own.read_text().splitlines() if own.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, name = ("memory", "memory.limit_in_bytes") if controllers else ("", "memory.max")
        # A container may be told the host's name of its group, and see that group as the top.
        for folder in (path := Path(group.lstrip("/")), *path.parents):
            with suppress(OSError, ValueError):  # Absent, or "max".
                yield int((root / "sys/fs/cgroup" / mount / folder / name).read_text())


def require_memory(n_bytes: float, what: str, way_out: str) -> None:
    """Raise `TooLargeError` if `what` needs more than the limit, and say what to do instead."""
    if n_bytes > _ALWAYS_FITS and n_bytes > (limit := memory_limit()):
        raise TooLargeError(
            f"{what} needs about {n_bytes / _GIB:.3g} GB of memory and the limit is "
            f"{limit / _GIB:.3g} GB (BAGSPACE_MEMORY_GB sets it). " + way_out
        )


def require_disk(folder: str | Path, n_bytes: float, what: str, way_out: str) -> None:
    """Do as `require_memory`, for the free disk space of a folder, which need not exist yet."""
    place = Path(folder).absolute()
    free = shutil.disk_usage(next(p for p in (place, *place.parents) if p.exists())).free
    if n_bytes > free:
        raise TooLargeError(
            f"{what} needs about {n_bytes / _GIB:.3g} GB of disk and {folder} has "
            f"{free / _GIB:.3g} GB left. " + way_out
        )


def require_fork(what: str) -> None:
    """The workflow fits in forked processes. Call this before importing the code that does."""
    if not hasattr(os, "fork"):
        raise OSError(
            f"{what} needs Linux or macOS. On Windows, install bagspace in WSL (`wsl --install`) "
            "and run it there"
        )


def prepare_environment() -> None:
    """Set the environment variables that an account needs if it has no name or no writable home.

    Containers and cluster nodes often run such accounts. On any other, this changes nothing.
    The command and the Snakefile call it, and importing bagspace does not.
    """
    _ensure_user_name()
    _ensure_cache_home()


def _ensure_user_name() -> None:
    """Snakemake and PyTorch stop if the account has no name."""
    try:
        getpass.getuser()
    except (KeyError, OSError, ImportError):
        os.environ["USER"] = "user"


def _ensure_cache_home() -> None:
    """Numba, Snakemake and pooch stop if they cannot write to the user's cache folder."""
    wanted = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111  (never raises)
    existing = (p for p in (wanted, *wanted.parents) if os.path.exists(p))  # noqa: PTH110  (nor this)
    if os.name != "posix" or (wanted.is_absolute() and os.access(next(existing), os.W_OK)):
        return
    import tempfile

    folder = Path(tempfile.gettempdir(), f"bagspace-cache-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    # Numba runs what it finds there, so a folder that another account has made will not do.
    is_own = folder.lstat().st_uid == os.getuid()
    os.environ["XDG_CACHE_HOME"] = home = str(folder) if is_own else tempfile.mkdtemp()
    os.environ.setdefault("MPLCONFIGDIR", f"{home}/matplotlib")
