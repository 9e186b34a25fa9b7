"""The ways in which a table may spell the id of a bag or of a patient."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import partial

_FILE_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,4}(\.gz)?$")
_SEPARATOR = re.compile(r"[\W_]")
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
# In SMILES, the text for a molecule, c1ccccc1 is benzene and C1CCCCC1 is cyclohexane.
_MOLECULE = re.compile(r"(?=(?:[^cC]*[cC]){3})(?:[BCNOPSFIbcnopslr\d()=#%/\\.+-]|\[[^]]+]){7,}")
# The barcodes of TCGA, TARGET, CPTAC and GTEx, and ids such as patient_012_node_3 or P07-b.
_PATIENT = re.compile(
    r"(?<![a-z0-9])(TCGA[-._]\w\w[-._][a-z0-9]{4}|TARGET-\d\d-[a-z0-9]{6}|C3[LN]-\d{5}"
    r"|GTEX-[a-z0-9]{4,5}|(patient|pat|pt|subject|subj|sub|case|donor|participant|mouse|animal)"
    r"[-_ ]?\d+|^p\d+(?=[-_ .]))",
    re.IGNORECASE,
)
_composed = partial(unicodedata.normalize, "NFC")


class Spellings:
    """Finds which of the `ids` a cell means, although it may be spelt differently.

    If the ids `are_files`, the id "a" may be written as slides/a.svs or a.npy. If they `are_loose`,
    as the ids of patients are, letter case and a trailing .0 make no difference.
    """

    def __init__(
        self, ids: Iterable[str], *, are_files: bool = False, are_loose: bool = False
    ) -> None:
        names = list(ids)
        self._known = {_normal(name): name for name in names} | {name: name for name in names}
        if are_loose:
            self._known = {plain_key(name): name for name in reversed(names)} | self._known
        self._are_files, self._are_loose = are_files, are_loose

    def find(self, cell: str) -> str | None:
        return next((self._known[s] for s in self._readings(cell) if s in self._known), None)

    def _readings(self, cell: str) -> Iterator[str]:
        yield cell
        yield (name := _normal(cell))
        if re.fullmatch(r"\d+\.0", name):  # pandas writes whole numbers so beside an empty cell.
            yield name[:-2]
        if self._are_loose:
            yield plain_key(cell)
        if self._are_files:
            parts = re.split(r"[/\\]", name)
            for tail in ("/".join(parts), "/".join(parts[-2:]), parts[-1]):
                yield from (tail, _FILE_SUFFIX.sub("", tail))


def plain_key(text: str) -> str:
    """Return an id without its letter case, extra spaces and a whole number's trailing .0.

    Examples
    --------
    >>> plain_key(" P1 "), plain_key("12.0"), plain_key("007")
    ('p1', '12', '007')
    """
    if _MOLECULE.fullmatch(text):
        return text
    plain = " ".join(_normal(text).casefold().split())
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(plain)) else plain


def unify(texts: list[str], common_form: Callable[[str], str] = _composed) -> list[str]:
    """Give the texts that have the same `common_form` the spelling of the first of them.

    By default, texts are the same if they differ only in how an accent is encoded.

    Examples
    --------
    >>> unify(["P1", "p1", "p2"], plain_key)
    ['P1', 'P1', 'p2']
    """
    first: dict[str, str] = {}
    spelling = {text: first.setdefault(common_form(text), text) for text in dict.fromkeys(texts)}
    return [spelling[text] for text in texts]


def patient_in(name: str) -> str | None:
    """The patient whom a bag's id names, if it names any.

    Examples
    --------
    >>> patient_in("TCGA-3C-AALI-01Z-00-DX1"), patient_in("slide_12")
    ('TCGA-3C-AALI', None)
    """
    return match[0] if (match := _PATIENT.search(name)) else None


def starts(name: str) -> list[str]:
    """The prefixes of an id that end before a separator, the longest first.

    Examples
    --------
    >>> starts("TCGA-3C-AALI_2")
    ['TCGA-3C-AALI', 'TCGA-3C', 'TCGA']
    """
    return [name[: mark.start()] for mark in _SEPARATOR.finditer(name, 1)][::-1]


def _normal(name: str) -> str:
    """Normalise accents, which macOS splits in a file's name, and the odd spaces of pasted text."""
    return unicodedata.normalize("NFKC", name)
