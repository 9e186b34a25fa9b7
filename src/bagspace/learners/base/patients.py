"""The patients that trained a model, which an evaluation leaves out.

A model in memory knows their names. Its file holds only digests of those.
"""

import hashlib
import secrets
from collections.abc import Collection, Iterable
from itertools import zip_longest
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.io.ids import patient_in, plain_key
from bagspace.learners.base.parts import part

# At this cost scrypt takes about a millisecond for a name. It is halved whenever the number of
# names doubles beyond `_MANY_NAMES`, so that saving a model takes at most a few seconds.
_COST, _MANY_NAMES = 2**9, 2048


def patients_of(bags: Bags) -> list[set[str]]:
    """Return, for each bag, every name by which its patient or other group is known.

    These are its group, the patient that its id names, its id if each bag is a patient, and its
    cells in a file's columns of patients. A site is no patient.
    """
    names: list[Iterable[Any]] = [map(patient_in, bags.ids)]
    groups = None if bags.groups is None else bags.groups.astype(str)
    # Groups that only hold copies of a bag have the id of one of them.
    has_groups = groups is not None and set(groups[groups == bags.ids]) != set(groups)
    if bags.reading:
        from bagspace.io.columns.names import is_batch, is_person

        roles = bags.reading["columns"]
        if bags.reading["options"].get("group") in (False, "none") and not has_groups:
            return [set() for _ in bags.ids]
        if "group" in roles:
            has_groups = groups is not None and not any(map(is_batch, roles["group"]))
        if "merge_by" in roles or any(map(is_person, roles.get("bag", ()))):
            names.append(bags.ids)
        if bags.patients:
            names += zip_longest(*(bags.patients.get(bag, ()) for bag in bags.ids))
    each = zip(*names, *([groups] if has_groups else []), strict=True)
    return [{plain_key(name) for name in own if name} - {"na"} for own in each]


class PatientNames:
    """The names of the training patients, as `patients_of` gives them."""

    def __init__(self, patients: Iterable[set[str]]) -> None:
        self.names = frozenset[str]().union(*patients)

    def __len__(self) -> int:
        return len(self.names)

    def among(self, names: Collection[str]) -> set[str]:
        """Return those of the names that a training patient has."""
        return {name for name in names if name in self.names}


@part("patient digests")
class PatientDigests:
    """Stands for `PatientNames` in a model file. A name can be looked up in it, but not read.

    Patients' ids are short, so that every possible one could be tried. The hash is therefore slow,
    and each file has a salt of its own, so that work on one file is of no use for another.
    """

    def __init__(self, patients: PatientNames) -> None:
        self.salt = secrets.token_hex(16)
        self.cost = max(2, _COST >> (len(patients) // _MANY_NAMES).bit_length())
        self.digests = np.array(sorted(map(self._digest, patients.names)), np.uint64)

    def __len__(self) -> int:
        return len(self.digests)

    def among(self, names: Collection[str]) -> set[str]:
        """Return those of the names that a training patient has."""
        known = set(self.digests.tolist())
        return {name for name in names if self._digest(name) in known}

    def _digest(self, name: str) -> int:
        """Model files depend on this formula, so it must not change."""
        text, salt = name.encode(errors="replace"), self.salt.encode()
        return int.from_bytes(hashlib.scrypt(text, salt=salt, n=self.cost, r=8, p=1, dklen=8))
