"""A rare class, or a rare category of a covariate, that is most likely another one mistyped."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from bagspace.io.checks.decisions import Decisions, GoOn, Stop
from bagspace.io.columns.numbers import is_number
from bagspace.io.dataset import Dataset
from bagspace.io.errors import counted, quoted
from bagspace.io.options import ReadOptions
from bagspace.tasks.catalog import CLASSIFICATION
from bagspace.utils.messages import option

# A class is rare beside another that has this many times as many bags.
_RARITY = 5
_MOST_CLASSES = 200
# Shorter words that differ by a letter are usually codes, such as KIRC and KIRP.
_FEWEST_LETTERS = 5
# The letter or Roman numeral that tells "Luminal A" from "Luminal B", or "typeI" from "typeII".
_VARIANT = re.compile(r"(?<=[\W_])([a-zA-Z]|(?i:[ivx]+[a-c]?))$|(?<=[a-z])[A-Z]+$")


def misspelt_classes(dataset: Dataset, options: ReadOptions) -> Decisions:
    y = dataset.y
    if y is None or dataset.task != CLASSIFICATION.name or y.dtype.kind != "U":
        return
    if options.classes or not dataset.format:  # A program's own labels were not typed.
        return
    for rare, text in _misspellings(y.tolist()):
        ids = dataset.bags.ids[y == rare]
        yield Stop(
            f"The label {quoted(rare)} of {counted(len(ids), 'bag')}, such as {quoted(ids[0])}, "
            f"{text}. Correct it, or list the classes that you mean with " + option("classes")
        )


def misspelt_categories(dataset: Dataset, _options: ReadOptions) -> Decisions:
    """Only give a notice, since one category too many costs a model little."""
    covariates = dataset.bags.covariates
    for name, column in () if covariates is None else covariates.items():
        for rare, text in _misspellings(value for value in column if isinstance(value, str)):
            yield GoOn(
                f"The category {quoted(rare)} of the covariate {quoted(str(name))} {text}. "
                "They stay two categories unless you correct it"
            )


def _misspellings(values: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield each rare value that resembles a common one, and the words that say so."""
    counts = Counter(values).most_common(_MOST_CLASSES)
    for usual, many in counts:
        for rare, few in counts:
            if _RARITY * few <= many and (_is_typo(rare, usual) or _has_remark(rare, usual)):
                yield rare, f"looks like a misspelling of {quoted(usual)}, which {many:,} have"


def _has_remark(rare: str, usual: str) -> bool:
    """Whether a label is another with a remark: a question mark, a second line, or "about 1"."""
    is_among_words = is_number(usual) and usual in rare.split()
    return is_among_words or re.split(r"\s*[?\t\n]", rare)[0] == usual


def _is_typo(first: str, second: str) -> bool:
    """Whether two names differ only in spacing, or by one letter, or by two that are swapped.

    Examples
    --------
    >>> _is_typo("tumour", "tumor"), _is_typo("non tumor", "non-tumor")
    (True, True)
    >>> _is_typo("grade1", "grade2"), _is_typo("Stage II", "Stage III")
    (False, False)
    """
    if all(map(_VARIANT.search, (first, second))) and _stem(first) == _stem(second):
        return False
    a, b = (re.sub(r"(?<=\w)[\s_-]+(?=[^\W\d])", "", name.casefold()) for name in (first, second))
    if a == b or max(len(a), len(b)) < _FEWEST_LETTERS:
        return a == b
    start = _shared_start(a, b)
    end = _shared_start(a[start:][::-1], b[start:][::-1])
    a, b = a[start : len(a) - end], b[start : len(b) - end]
    is_small = max(len(a), len(b)) == 1 or (len(a) == 2 and a == b[::-1])
    # A first letter can make a word's opposite, as in "atypical".
    return is_small and (a + b).isalpha() and (start, a + b) != (0, "a")


def _stem(name: str) -> str:
    return _VARIANT.sub("", name).casefold()


def _shared_start(a: str, b: str) -> int:
    """How many characters at the start are the same."""
    return len(os.path.commonprefix([a, b]))  # noqa: RUF071  (These are words, and no paths.)
