"""Downloading files and folders, verified by checksum, into a cache that processes may share."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bagspace.datasets.registry import FileInfo, file_info, registry
from bagspace.utils.files import PathLike, atomic_path, cache_folder, cache_lock
from bagspace.utils.hashing import file_digest

if TYPE_CHECKING:
    from urllib3 import Retry

# Seconds of silence from a server, and seconds for all of pip's work.
_TIMEOUT = 15
_PIP_TIMEOUT = 600
# These answers mean "try again later". The waits are 0, 2, 4, ... seconds, or what the server asks.
_BUSY = (408, 429, 502, 503, 504)
_BACKOFF, _LONGEST_WAIT = 1, 300
_WRONG_CHECKSUM = "wrong checksum: the file is damaged or another version"

_Transfer = Callable[[str, Path], object]


class DatasetUnavailableError(OSError):
    """Raised when a benchmark's file is not in the cache and cannot be downloaded intact.

    The message lists each address that was tried, and why it failed.
    """


def fetch(
    file_key: str,
    *,
    cache: PathLike | None = None,
    mirror: PathLike | None = None,
    needed_by: Iterable[str] = (),
) -> Path:
    """Return a verified copy of a manifest's file: from the cache, the mirror or its source.

    `needed_by` names the datasets for the error message; the default is all that use the file.
    """
    file, needed_by = file_info(file_key), list(needed_by)
    root, place = _cache_root(cache), Path("downloads", file.path)
    target = root / place
    members = list(file.names) or None
    if file.members:
        table = fetch(file.members["table"], cache=cache, mirror=mirror, needed_by=needed_by)
        members = member_names(table, file.members)
    if _is_intact(target, file.checksum, members):
        return target

    mirror = os.fspath(mirror or os.environ.get("BAGSPACE_MIRROR", ""))
    cache_folder(root, place if members else place.parent)
    failures = []
    with cache_lock(f"{target}.lock"):
        # Another process may have got it while this one waited.
        if _is_intact(target, file.checksum, members):
            return target
        for address, transfer in _routes(file, mirror):
            try:
                if members is None:
                    _get_file(address, transfer, target, file.checksum)
                else:
                    _get_folder(address, transfer, target, file.checksum, members)
            except OSError as error:
                failures.append(f"{_without_password(address)} ({error.strerror or error})")
            else:
                return target
    raise DatasetUnavailableError(_explain(file_key, needed_by, failures, mirror))


def _get_file(address: str, transfer: _Transfer, target: Path, checksum: str) -> None:
    with atomic_path(target) as scratch:
        transfer(address, scratch)
        if not _is_intact(scratch, checksum):
            raise OSError(_WRONG_CHECKSUM)


def _get_folder(
    address: str, transfer: _Transfer, target: Path, checksum: str, members: list[str]
) -> None:
    """Get the missing files first. If the folder's checksum then fails, get the others again."""
    present = {name for name in members if (target / name).is_file()}
    for names in (set(members) - present, present):
        for name in sorted(names):
            with atomic_path(target / name) as scratch:
                transfer(f"{address.rstrip('/')}/{name}", scratch)
        if _is_intact(target, checksum, members):
            return
    raise OSError(_WRONG_CHECKSUM)


def _cache_root(cache: PathLike | None) -> Path:
    if folder := cache or os.environ.get("BAGSPACE_CACHE"):
        return Path(folder).expanduser()
    import pooch

    return Path(pooch.os_cache("bagspace"))


def _is_intact(path: Path, checksum: str, members: list[str] | None = None) -> bool:
    kind, _, expected = checksum.partition(":")
    if members is not None:
        is_whole = all((path / name).is_file() for name in members)
        return is_whole and folder_digest(path, members) == expected
    if not path.is_file():
        return False
    content = path.read_bytes()
    if kind == "git-sha1":
        blob = b"blob %d\0" % len(content) + content
        return hashlib.sha1(blob, usedforsecurity=False).hexdigest() == expected
    return hashlib.new(kind, content).hexdigest() == expected


def _routes(file: FileInfo, mirror: str) -> Iterator[tuple[str, _Transfer]]:
    if mirror.lower().startswith(("http://", "https://")):
        yield f"{mirror.rstrip('/')}/{file.path}", _from_http
    elif mirror:
        yield str(Path(mirror).expanduser() / file.path), shutil.copyfile
    offline = os.environ.get("BAGSPACE_OFFLINE", "").lower() not in ("", "0", "false", "no")
    if file.url:
        yield file.url, _refuse if offline else _from_http
    else:
        yield f"pip download {file.requirement}", _refuse if offline else _from_pip


def _refuse(_address: str, _scratch: Path) -> None:
    raise OSError("not contacted, because BAGSPACE_OFFLINE is set")


def _from_http(url: str, scratch: Path) -> None:
    """`Retry` is applied here, since within a request it would miss a body that stops halfway."""
    import pooch
    from urllib3 import Retry

    # A firewall lets every attempt to connect time out, so few of those are made.
    retry = Retry(total=6, connect=1, read=2, backoff_factor=_BACKOFF)
    while True:
        try:
            pooch.HTTPDownloader(timeout=_TIMEOUT, chunk_size=2**16)(url, str(scratch), None)
        except OSError as error:
            if error.errno:
                raise  # The disk's fault, not the server's.
            retry = _wait_or_give_up(retry, error)
        else:
            return


def _wait_or_give_up(retry: "Retry", error: OSError) -> "Retry":
    """Wait after a fault that may pass. The library's own messages run to several lines."""
    from urllib3 import exceptions

    answer = getattr(getattr(error, "response", None), "raw", None)
    cause = f"HTTP {answer.status}" if answer else f"connection failed: {type(error).__name__}"
    fault = next(iter(error.args), None)
    fault = fault.reason if isinstance(fault, exceptions.MaxRetryError) else fault
    lapses = (exceptions.ConnectTimeoutError, exceptions.ReadTimeoutError, exceptions.ProtocolError)
    # The exact type counts, since a refused connection is a kind of timeout to urllib3.
    if not (answer.status in _BUSY if answer else type(fault) in lapses):
        raise OSError(cause) from error
    try:
        retry = retry.increment("GET", response=answer, error=None if answer else fault)
        if answer and (wait := retry.get_retry_after(answer) or 0) > _LONGEST_WAIT:
            raise OSError(f"{cause}: the server asks to come back in {wait / 60:.0f} minutes")
    except exceptions.MaxRetryError:
        raise OSError(f"{cause}, after {len(retry.history) + 1} attempts") from error
    except exceptions.InvalidHeader:
        answer = None
    retry.sleep(answer)
    return retry


def _from_pip(command: str, scratch: Path) -> None:
    """Go through pip, so that the user's index settings apply. Nothing is installed or run."""
    options = ["--no-deps", "--only-binary=:all:", "--no-input", "--disable-pip-version-check"]
    options += ["--quiet", "--retries=1", f"--timeout={_TIMEOUT}"]
    with tempfile.TemporaryDirectory(dir=scratch.parent, prefix=".partial-") as folder:
        arguments = [sys.executable, "-m", *command.split(), *options, "--dest", folder]
        try:
            done = subprocess.run(arguments, capture_output=True, timeout=_PIP_TIMEOUT)
        except subprocess.TimeoutExpired:
            raise OSError(f"not finished after {_PIP_TIMEOUT} s") from None
        if done.returncode or not (wheels := list(Path(folder).glob("*.whl"))):
            lines = done.stderr.decode(errors="replace").strip().splitlines()
            raise OSError(lines[-1] if lines else "pip gave no wheel")
        wheels[0].replace(scratch)


def _without_password(address: str) -> str:
    return re.sub(r"://[^/]*@", "://", address)


def _explain(file_key: str, needed_by: list[str], failures: list[str], mirror: str) -> str:
    names = needed_by or [
        name
        for name, info in registry().items()
        if file_key in info.files + info.instance_label_files
    ]
    path = file_info(file_key).path
    setting = repr(_without_password(mirror)) if mirror else "not set"
    return (
        f"Cannot get {path}, needed by {', '.join(names)}. These places were tried: "
        f"{'; '.join(failures)}. Set BAGSPACE_MIRROR (now {setting}) to a folder or address that "
        f"holds {path}, or run the study with `--config skip={','.join(names)}`."
    )


def member_names(table: Path, members: Mapping[str, Any]) -> list[str]:
    """The files that a table's `column` names, under their own `suffix`, in the rows `where`."""
    from bagspace.io.delimited import read_cells

    cells = read_cells(table)
    ((by, wanted),) = members["where"].items()
    names, values = (cells.text(cells.header.index(name)) for name in (members["column"], by))
    pairs = zip(names, values, strict=True)
    return [Path(name).stem + members["suffix"] for name, value in pairs if value in wanted]


def folder_digest(folder: Path, names: Iterable[str]) -> str:
    """The SHA-256 of what `sha256sum` prints for these files in sorted order."""
    listing = "".join(f"{file_digest(folder / name)}  {name}\n" for name in sorted(names))
    return hashlib.sha256(listing.encode()).hexdigest()
