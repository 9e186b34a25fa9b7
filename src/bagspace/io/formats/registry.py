"""The formats that are read, and telling which one a file has."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from bagspace.io import delimited
from bagspace.io.delimited import PACKED_SUFFIX, records, zipped_file
from bagspace.io.errors import NotTextError, ReadError, reading
from bagspace.io.formats import arff, bag_files, c45, folder, h5ad, matlab, parquet, svmlight, xlsx
from bagspace.io.input_table import InputTable
from bagspace.io.options import ReadOptions, check_choice
from bagspace.utils.messages import option


@dataclass(frozen=True)
class Format:
    """A reader, and how its files are known.

    Attributes
    ----------
    alias : str
        A second name that `format=` takes.
    signature : bytes
        The bytes with which its files start. They count for more than a suffix.
    recognises : callable
        It says whether text has this format, given its first lines, its suffix and the options.
    is_table : bool
        Its files have plain rows and columns, so that one can be a label table.
    """

    name: str
    read: Callable[[Path, ReadOptions], InputTable]
    suffixes: tuple[str, ...] = ()
    alias: str | None = None
    signature: bytes | None = None
    recognises: Callable[[list[str], str, ReadOptions], bool] | None = None
    is_table: bool = False


CSV = Format("csv", delimited.read, (".csv", ".tsv"), alias="tsv", is_table=True)
FOLDER = Format("folder", folder.read)
ANNDATA = Format("h5ad", h5ad.read, h5ad.SUFFIXES, alias="zarr")
_FORMATS = (
    CSV,
    Format("xlsx", xlsx.read, (".xlsx", ".xlsm"), signature=b"PK\x03\x04", is_table=True),
    Format("parquet", parquet.read, (".parquet", ".pq"), signature=b"PAR1\x15", is_table=True),
    Format("arff", arff.read, (".arff",), recognises=arff.recognises),
    Format("c45", c45.read, alias="c4.5", recognises=c45.recognises),
    Format("matlab", matlab.read, (".mat",), alias="mat", signature=b"MATLAB 5.0 MAT"),
    Format(
        "svmlight",
        svmlight.read,
        (".svm", ".svmlight", ".libsvm"),
        alias="svm",
        recognises=svmlight.recognises,
    ),
    FOLDER,
    ANNDATA,
)
#: The names of the formats that are read, which the option `format` of `read_dataset` takes.
FORMATS = tuple(kind.name for kind in _FORMATS)

_AS_TABLE = "Save it as CSV or Parquet, with a row per instance"
_UNREAD = {
    **dict.fromkeys(
        set(bag_files.SUFFIXES) - set(h5ad.SUFFIXES),
        "holds only one bag. Give the folder that has a file for each bag",
    ),
    **dict.fromkeys(
        (".pkl", ".pickle", ".joblib"),
        "is a pickle, which could run code and is never loaded. Save each bag as an .npy file, in "
        "one folder",
    ),
    **dict.fromkeys(
        (".ods", ".numbers"), "is a kind of spreadsheet that is not read. Save it as .xlsx or CSV"
    ),
    **dict.fromkeys((".rda", ".rdata", ".rds"), f"is an R file, which is not read. {_AS_TABLE}"),
    **dict.fromkeys((".jld", ".jld2"), f"is a Julia file, which is not read. {_AS_TABLE}"),
    ".names": "only names the attributes. Give the .data file beside it",
}


def detect(path: Path, options: ReadOptions) -> Format:
    """The format: as asked for, or else by the first bytes, the suffix and the first lines."""
    wanted = str(options.format or "").lower()
    if not (asked := next((kind for kind in _FORMATS if wanted in (kind.name, kind.alias)), None)):
        check_choice("format", wanted, FORMATS)
    with reading(path, "a file"):
        path.stat()  # Raises if there is nothing there.
        if path.suffix.lower() == ".zarr" and asked in (None, ANNDATA):
            return ANNDATA
        if asked and path.is_dir() != (asked is FOLDER):
            what = "a folder" if path.is_dir() else "a file"
            raise ReadError(
                f"{path} is {what}, so it cannot be read with " + option("format", asked.name)
            )
        if path.is_dir():
            return FOLDER
        if not path.is_file():
            raise ReadError(
                f"{path} is a pipe or device, which cannot be read. Save its contents to a file"
            )
        with path.open("rb") as file:
            start = file.read(16)
    return asked or _recognise(path, start, options)


def _recognise(path: Path, start: bytes, options: ReadOptions) -> Format:
    suffix = Path(re.sub(f"{PACKED_SUFFIX}$", "", path.name.lower())).suffix
    h5ad.refuse_10x(path)
    if suffix in _UNREAD:
        raise ReadError(f"{path} {_UNREAD[suffix]}")
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise ReadError(f"{path} is an old or encrypted workbook. Save it as plain .xlsx or CSV")
    found = [kind for kind in _FORMATS if kind.signature and start.startswith(kind.signature)]
    with reading(path, "a zip archive"):
        if zipped_file(path):  # A workbook is an archive of several files.
            found = []
    found += [kind for kind in _FORMATS if suffix in kind.suffixes]
    if not found:
        lines = _first_lines(path, suffix, options)
        found = [k for k in _FORMATS if k.recognises and k.recognises(lines, suffix, options)]
    return found[0] if found else CSV


def _first_lines(path: Path, suffix: str, options: ReadOptions) -> list[str]:
    try:
        return [line for _, line in islice(records(path, options, "#%|"), 20)] or [""]
    except NotTextError:
        if suffix in (".txt", ".data"):
            raise
        raise ReadError(
            f"{path} is {f'a {suffix} file' if suffix else 'a kind of file'} that is not read. "
            f"{_AS_TABLE}. If it is text in an unusual encoding, give " + option("encoding")
        ) from None
