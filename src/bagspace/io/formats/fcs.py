"""One flow or mass cytometry file: its channels and its events, as FlowIO reads them."""

import io
import warnings
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.io.errors import ReadError, counted, listed, quoted, reading
from bagspace.io.options import ReadOptions
from bagspace.utils.messages import option
from bagspace.utils.validation import import_extra

SUFFIXES = (".fcs", ".lmd")
_KIND = "an FCS file"
_BIG_ENDIAN = ("4,3,2,1", "2,1")


@dataclass(frozen=True)
class Sample:
    """One data set of an FCS file, from the byte `offset`. `head` has FlowIO's metadata of it.

    A channel has a *detector*, such as FITC-A, and may have a *marker*, such as CD3.
    """

    path: Path
    offset: int
    head: Any

    def __len__(self) -> int:
        return int(self.head.event_count)

    @property
    def keywords(self) -> dict[str, str]:
        return dict(self.head.text)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float64 if self.head.data_type.upper() == "D" else np.float32)

    @cached_property
    def detectors(self) -> list[str]:
        return _numbered([detector.strip() for detector in self.head.pnn_labels])

    @cached_property
    def markers(self) -> list[str]:
        """Each channel's marker, or "" if the file gives none or only repeats the detector."""
        pairs = zip(self.head.pns_labels, self.head.pnn_labels, strict=True)
        return ["" if marker.strip() == own.strip() else marker.strip() for marker, own in pairs]

    @cached_property
    def names(self) -> list[str]:
        """Each channel's marker, or else its detector. If two channels share that, they get both.

        A marker means the same on another instrument, where a detector does not.
        """
        pairs = list(zip(self.markers, self.detectors, strict=True))
        times = Counter(marker or detector for marker, detector in pairs)
        return [m if m and times[m] == 1 else f"{m} {detector}".strip() for m, detector in pairs]

    @property
    def logarithmic(self) -> list[int]:
        """The channels that declare the decades of a logarithmic amplifier."""
        return [n - 1 for n, channel in sorted(self.head.channels.items()) if channel["pne"][0] > 0]

    @property
    def has_integers(self) -> bool:
        return bool(self.head.data_type.upper() == "I")

    def events(self, *, is_standard: bool = True) -> NDArray[np.float64]:
        """The values of every channel, with its amplifier undone.

        In the FCS standard, a gain belongs only to a linear channel, and decades only to one of
        integers. FlowIO applies both to every channel, and so does this unless `is_standard`.
        """
        with reading(self.path, _KIND), warnings.catch_warnings():
            # `_check_storage` and `_locate` have already made sure of both.
            warnings.filterwarnings("ignore", ".*(incorrect data offset|unsupported byte order)")
            bits = [int(self.head.text[f"p{n}b"]) for n in self.head.channels]
            self._check_storage(bits)
            start, is_in_header = self._locate(len(self) * sum(bits) // 8)
            has_24_bits = self.has_integers and 24 in bits
            content = _open(
                self.path, self.offset, only_text=has_24_bits, use_header_offsets=is_in_header
            )
            if has_24_bits:
                content.events = self._integers_of_24_bits(start)
            for index in self.logarithmic if is_standard else ():
                channel = content.channels[index + 1]
                channel["png"] = 1.0
                if not self.has_integers:
                    channel["pne"] = 0.0, 0.0
            return np.asarray(content.as_array())

    def _check_storage(self, bits: list[int]) -> None:
        """Refuse the rare ways of storing events that FlowIO would fail on, or misread."""
        text, kind = self.head.text, self.head.data_type.upper()
        order = text["byteord"].replace(" ", "").split(",")
        own_kinds = {text.get(f"p{n}datatype", kind).upper() for n in self.head.channels}
        is_usual = kind != "I" or set(bits) <= {8, 16, 32} or set(bits) == {24}
        unread = {
            "histograms": text["mode"].upper() in ("C", "U"),
            "text": kind == "A",
            "numbers of several types": own_kinds != {kind},
            f"integers of {' and '.join(map(str, sorted(set(bits))))} bits": not is_usual,
            f"bytes in the order {quoted(text['byteord'])}": order != sorted(order)
            and text["byteord"] not in _BIG_ENDIAN,
        }
        if way := next((way for way, is_so in unread.items() if is_so), None):
            raise ReadError(
                f"{self.path} stores its values as {way}, which are not read. Export it from the "
                "cytometer's software as FCS 3.1 or CSV"
            )

    def _locate(self, n_bytes: int) -> tuple[int, bool]:
        """The byte at which the events start, and whether that was taken from the header.

        A file says where its events lie twice, in its header and in its keywords, and one of these
        may be wrong. Many instruments also put the end one byte too far.
        """
        text, header = self.head.text, self.head.header
        spans = {True: (header["data_start"], header["data_stop"])}
        if self.head.version != "2.0":
            spans = {False: (int(text["begindata"]), int(text["enddata"]))} | spans
        for is_in_header, (start, last) in spans.items():
            is_whole = self.offset + start + n_bytes <= self.head.file_size
            if is_whole and last + 1 - start in (n_bytes, n_bytes + 1):
                return self.offset + start, is_in_header
        raise ReadError(
            f"{self.path} does not hold the {counted(len(self), 'event')} that it declares. It may "
            "be truncated, so copy or export it again"
        )

    def _integers_of_24_bits(self, start: int) -> NDArray[np.int64]:
        """Unpack 24-bit integers, which FlowIO cannot. Bits above a channel's range are ignored."""
        shape = len(self), self.head.channel_count, 3
        stored = np.fromfile(self.path, np.uint8, np.prod(shape), offset=start).reshape(shape)
        weights = 256 ** np.arange(3)
        values = stored @ (weights[::-1] if self.head.text["byteord"] in _BIG_ENDIAN else weights)
        return np.asarray(values % [2 ** int(n - 1).bit_length() for n in self.head.pnr_values])


def read_samples(paths: list[Path], options: ReadOptions) -> list[Sample]:
    """From each file, the first data set or the one whose number `layer` gives."""
    by_file = [_data_sets(path) for path in paths]
    wanted = options.layer or "1"
    for sets in by_file:
        if wanted not in map(str, range(1, len(sets) + 1)):
            raise ReadError(
                f"{sets[0].path} has {counted(len(sets), 'data set')}, numbered from 1, so it has "
                "none for " + option("layer", wanted)
            )
    if not options.layer and (several := [sets for sets in by_file if sets[1:]]):
        sizes = ", ".join(str(len(sample)) for sample in several[0][:10])
        options.notice(
            "Only the first of several data sets is read from "
            f"{listed([s[0].path.name for s in several], 3)}. Those of {several[0][0].path.name} "
            f"have {sizes} events. To choose another, give " + option("layer", "2")
        )
    return [sets[int(wanted) - 1] for sets in by_file]


def _data_sets(path: Path) -> list[Sample]:
    """List a file's data sets. One that was exported again may point to a data set that it lost."""
    found: list[Sample] = []
    offset, step = 0, 1
    with reading(path, _KIND):
        while step > 0 and (not found or offset < found[0].head.file_size):
            found.append(Sample(path, offset, head := _open(path, offset, only_text=True)))
            offset += (step := int(head.text.get("nextdata", 0)))
    return found


class _File(io.BufferedReader):
    """A file in which blank offsets of the events read as 0, since FlowIO fails on blanks.

    Offsets of over eight digits do not fit in the header, and only the keywords give them.
    """

    def __init__(self, path: Path, offset: int) -> None:
        super().__init__(io.FileIO(path))
        self._fields = offset + 26, offset + 34

    def read(self, size: int | None = -1, /) -> bytes:
        is_offset, content = self.tell() in self._fields, super().read(size)
        return b"0" if is_offset and content.isspace() else content


def _open(path: Path, offset: int, **how: bool) -> Any:
    flowio = import_extra("flowio", "cells", f"Reading {path}")
    with _File(path, offset) as file:
        return flowio.FlowData(
            file,
            ignore_offset_error=True,
            ignore_offset_discrepancy=True,
            nextdata_offset=offset,
            **how,
        )


def _numbered(names: list[str]) -> list[str]:
    """Make repeated names distinct, so that a second FL1 becomes FL1 #2."""
    ranks = (names[:index].count(name) + 1 for index, name in enumerate(names))
    return [name if n == 1 else f"{name} #{n}" for name, n in zip(names, ranks, strict=True)]
