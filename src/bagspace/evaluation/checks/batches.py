"""A site, a scanner or another batch that predicts the label."""

from collections.abc import Iterator

import numpy as np

from bagspace.bags.sides import count_shared
from bagspace.io import Dataset
from bagspace.io.checks.related import Codes, are_parted, class_counts, is_associated, numbered
from bagspace.io.columns.names import is_batch
from bagspace.io.errors import quoted
from bagspace.tasks.contrasts import Contrast
from bagspace.utils.messages import option

_BATCH_AUC = 0.7


def telling_batches(dataset: Dataset, targets: list[Contrast]) -> Iterator[str]:
    for name, column in dataset.bag_columns.items():
        if not (is_batch(name) and _may_be_parted(values := numbered(column), dataset)):
            continue
        if (auc := max((_predicts(values, t.codes) for t in targets), default=0)) >= _BATCH_AUC:
            yield (
                f"{quoted(name)} predicts the label, with an AUC of {100 * auc:.0f}. A method may "
                "learn where a bag comes from, and not what it is. To test on values of it that "
                "training has not seen, give " + option("group", name)
            )


def _may_be_parted(values: Codes, dataset: Dataset) -> bool:
    """Whether bags with one value can come to lie on both sides of a split."""
    if dataset.splits is not None:
        return any(count_shared(dataset.splits, values))
    return are_parted(values, dataset.groups)


def _predicts(values: Codes, codes: Codes) -> float:
    """The best AUC of a class's share among the other bags with the same value; 0 if by chance."""
    from scipy.stats import mannwhitneyu

    if not is_associated(values, codes):
        return 0.0
    best, others = 0.0, np.bincount(values)[values] - 1
    for code, column in enumerate(class_counts(values, codes).T):
        own = codes == code
        shares = (column[values] - own + own.mean()) / (others + 1)
        statistic = mannwhitneyu(shares[own], shares[~own]).statistic
        best = max(best, statistic / (own.sum() * (~own).sum()))
    return best
