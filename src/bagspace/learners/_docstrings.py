"""Docstring entries that several learners share."""

import inspect
import re

_SHARED = """
scale : {"standard", None}
    Whether to z-score features on the training bags.
pos_label : optional
    The class that holds the concept, where the labels do not tell.
class_weight : None, "balanced" or dict
    The weight of each class's errors.
use_covariates : bool
    Whether to use the bags' `covariates`, where they have any.
landmarks : int, optional
    **Approximate** the distances through so many training instances, such as 1024, for large bags.
n_jobs : int, optional
    Threads for the distances.
source : DistanceSource, optional
    Where distances come from. It is not saved with the model.
"""
_ENTRIES = {entry.split()[0]: entry for entry in re.findall(r"\w.*\n .*", _SHARED)}
_ENTRIES["pos_label_to_explain"] = """pos_label : optional
    The class that explanations speak for, if not the usual one or else `classes_[1]`."""


def with_shared_entries(docstring: str) -> str:
    """Write out each line such as `{scale}` or `{n_jobs, source}`."""

    def entries(line: re.Match[str]) -> str:
        return "\n".join(_ENTRIES[name] for name in line[1].split(", "))

    return re.sub(r"^\{([\w, ]+)\}$", entries, inspect.cleandoc(docstring), flags=re.MULTILINE)
