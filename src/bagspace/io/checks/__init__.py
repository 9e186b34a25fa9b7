"""The checks that every dataset passes before any work. Each of them returns decisions."""

from bagspace.io.checks import leaks, related, spelling
from bagspace.io.checks.decisions import Change, Check, Stop
from bagspace.io.dataset import Dataset
from bagspace.io.errors import ReadError
from bagspace.io.options import ReadOptions

# In this order, since the later ones read the groups that the earlier ones make.
_CHECKS: tuple[Check, ...] = (
    spelling.misspelt_classes,
    spelling.misspelt_categories,
    related.group_related_bags,
    related.group_copies,
    related.keep_splits_apart,
    leaks.find_leaks,
)


def checked(dataset: Dataset, options: ReadOptions, checks: tuple[Check, ...] = _CHECKS) -> Dataset:
    """The dataset with every decision carried out and noted. A `Stop` is raised as an error."""
    for check in checks:
        for decision in check(dataset, options):
            if isinstance(decision, Stop):
                raise ReadError(decision.text)
            if isinstance(decision, Change):
                dataset = decision.dataset
            if decision.text:
                dataset = dataset.with_notice(decision.text, is_leak=decision.is_warning)
    return dataset
