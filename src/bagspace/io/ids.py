"""The ways in which a table may spell the id of a bag or of a patient."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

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


class Spellings:
    """Finds which of `ids` a cell means. Files may be listed as slides/a.svs or a.npy.

    Ids of patients `are_loose`: letter case and a trailing .0 make no other patient.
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
    """What is left of a key when letter case, spacing and a number's .0 make no difference.

    Examples
    --------
    >>> plain_key(" P1 "), plain_key("12.0"), plain_key("007")
    ('p1', '12', '007')
    """
    if _MOLECULE.fullmatch(text):
        return text
    plain = " ".join(_normal(text).casefold().split())
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(plain)) else plain


def unify_keys(texts: list[str]) -> list[str]:
    """Spell alike the texts that have one `plain_key`, as the first of them does."""
    first: dict[str, str] = {}
    spelling = {text: first.setdefault(plain_key(text), text) for text in dict.fromkeys(texts)}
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
    """The starts of an id that end before a separator, the longest first.

    Examples
    --------
    >>> starts("TCGA-3C-AALI_2")
    ['TCGA-3C-AALI', 'TCGA-3C', 'TCGA']
    """
    return [name[: mark.start()] for mark in _SEPARATOR.finditer(name, 1)][::-1]


def _normal(name: str) -> str:
    """macOS spells the é of a file's name in two characters, and pasted text has odd spaces."""
    return unicodedata.normalize("NFKC", name)
