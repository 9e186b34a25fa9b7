"""From what the tables say of the bags to the bags that are kept, merged and split."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags.sides import Side, Split, as_splits, count_shared
from bagspace.io.cohort import splits
from bagspace.io.cohort.bag_table import PerBag, number_keys
from bagspace.io.cohort.facts import Fact
from bagspace.io.cohort.keys import BagKeys
from bagspace.io.cohort.selection import merged
from bagspace.io.errors import listed, quoted
from bagspace.io.input_table import InputTable, Role
from bagspace.io.options import ReadOptions
from bagspace.io.split_folder import split_files


def read_sides(
    main: InputTable, keys: BagKeys, facts: Mapping[Role, Fact], options: ReadOptions
) -> list[splits.Sides] | None:
    """The splits that were asked for, if any. A bag that is in none of them is left out."""
    kept = options.kept(keys.ids)
    if (path := options.splits_path) is not None:
        sides = splits.from_files(split_files(path), main, keys, options)
    elif (fact := facts.get("splits")) is not None:
        sides = splits.from_column({b: fact.values[b] for b in kept if b in fact.values}, options)
    else:
        return None
    lacking = [bag for bag in kept if not any(bag in split for split in sides)]
    fault = f"{options.splits}: no split has the bags {listed(lacking, 5)}"
    options.leave_out(lacking, "no split", fault)
    return sides


@dataclass(frozen=True)
class Cohort:
    """The final bags. `owners` gives the one that each kept bag of the file is, or is part of."""

    owners: dict[str, str]
    facts: Mapping[Role, Fact]

    def values(self, role: Role, dtype: type | None = None) -> NDArray[Any] | None:
        if role not in self.facts:
            return None
        return np.array(self.of(self.facts[role], role), dtype=dtype)

    def of(self, fact: Fact, what: str) -> list[Any]:
        """Each bag's value, or None. The parts of a merged bag must not differ in it."""
        values = merged(fact, self.owners, what)
        return [values.get(owner) for owner in dict.fromkeys(self.owners.values())]

    def column(self, values: PerBag) -> NDArray[np.object_] | None:
        """A value or None for each bag; or no column, if the parts of a merged bag differ."""
        found: PerBag = {}
        for bag, owner in self.owners.items():
            if found.setdefault(owner, values.get(bag)) != values.get(bag):
                return None
        return np.array(list(found.values()), dtype=object)

    def splits(self, sides: list[splits.Sides], options: ReadOptions) -> tuple[Split, ...]:
        """The splits as indices, with no merged bag on both sides of one."""
        codes, ids = number_keys(list(self.owners.values()))
        parts = np.array([[split.get(bag, Side.UNUSED) for bag in self.owners] for split in sides])
        whole = np.zeros((len(ids), len(sides)), dtype=np.int8)
        np.maximum.at(whole, codes, parts.T)
        found = as_splits(whole.T)
        if most := max(count_shared(as_splits(parts), codes), default=0):
            column = self.facts["merge_by"].column
            options.notice(
                f"The given splits put values of {quoted(column)} on both sides, up to {most} in a "
                "split. Such a merged bag is only tested there"
            )
        for number, (train, test) in enumerate(found):
            if not (len(train) and len(test)):
                lacking = "test" if len(train) else "training"
                raise ValueError(f"{options.splits}: split {number} has no {lacking} bags")
        return found
