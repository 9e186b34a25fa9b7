"""Telling a file's format, and handing it to that format's reader."""

import re
from collections.abc import Callable
from pathlib import Path

from bagspace.io import _arff, _c45, _csv, _folder, _matlab, _parquet, _svmlight, _xlsx
from bagspace.io._grid import names_bag
from bagspace.io._request import MissingFileError, ReadError, Request, reading
from bagspace.io._table import Table
from bagspace.io._text import peek

READERS: dict[str, Callable[[Path, Request], Table]] = {
    "csv": _csv.read,
    "xlsx": _xlsx.read,
    "parquet": _parquet.read,
    "arff": _arff.read,
    "c45": _c45.read,
    "matlab": _matlab.read,
    "svmlight": _svmlight.read,
    "folder": _folder.read,
}
_SUFFIXES = {
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".svm", ".svmlight", ".libsvm"), "svmlight"),
    ".arff": "arff",
    ".mat": "matlab",
}
_SIGNATURES = {b"PK\x03\x04": "xlsx", b"PAR1\x15": "parquet", b"MATLAB 5.0 MAT": "matlab"}
_ONE_BAG = "holds one bag; give the folder that has a file for each"
_UNREAD = {
    **dict.fromkeys((".npy", ".npz", ".h5", ".hdf5"), _ONE_BAG),
    **dict.fromkeys(
        (".pt", ".pth", ".pkl", ".pickle", ".joblib"),
        "is a pickle, which is never loaded; save each bag as .npy in one folder",
    ),
    **dict.fromkeys((".ods", ".numbers"), "is not read; save it as .xlsx or CSV"),
    ".names": "only names the attributes; give the .data file beside it",
}


def detect(path: Path, request: Request) -> str:
    """The format: as asked for, or else by the first bytes, the suffix and the first line."""
    with reading(path, "a file"):
        if not path.exists():
            raise MissingFileError(f"{path}: there is no such file or folder")
        if request.format and path.is_dir() != (request.format == "folder"):
            raise ReadError(f"{path}: is not what format= says, {request.format!r}")
        if path.is_dir():
            return "folder"
        if not path.is_file():
            raise ReadError(f"{path}: is a pipe or device; save its contents to a file")
        with path.open("rb") as file:
            start = file.read(16)
    if request.format:
        return str(request.format)
    suffix = Path(re.sub(r"\.(gz|bz2|xz)$", "", path.name.lower())).suffix
    if suffix in _UNREAD:
        raise ReadError(f"{path}: {_UNREAD[suffix]}")
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise ReadError(f"{path}: is an old or encrypted workbook; save it as plain .xlsx or CSV")
    signed = next((name for magic, name in _SIGNATURES.items() if start.startswith(magic)), None)
    return signed or _SUFFIXES.get(suffix) or _by_content(peek(path, request), suffix, request)


def _by_content(text: str, suffix: str, request: Request) -> str:
    lines = [line for line in map(str.strip, text.splitlines()) if line and line[0] not in "#%|"]
    first = lines[0] if lines else ""
    if first.lower().startswith("@relation"):
        return "arff"
    if any(map(_svmlight.recognises, lines[:20])):
        return "svmlight"
    has_header = names_bag(re.split(r"[,;\t]", first), request)
    ends_in_stop = re.search(r",\s*[-+]?\w+\.$", first)
    return "c45" if not has_header and (suffix == ".data" or ends_in_stop) else "csv"
