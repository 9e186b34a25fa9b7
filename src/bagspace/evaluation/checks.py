"""Warnings about what could mislead a study: batches, bag sizes, scales and rare classes."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.rows import densified
from bagspace.bags.scaling import are_alike, learn_scaling, standardize
from bagspace.bags.splits import count_shared
from bagspace.bags.survey import bag_statistics, summaries
from bagspace.io import Dataset
from bagspace.io.checks.related import Codes, are_parted, class_counts, is_associated, numbered
from bagspace.io.columns.names import is_batch
from bagspace.io.errors import counted, listed, quoted
from bagspace.tasks.catalog import CLASSIFICATION, TASKS
from bagspace.tasks.contrasts import Contrast, contrasts
from bagspace.tasks.target import Values
from bagspace.utils.messages import message_of, option


def check_dataset(dataset: Dataset) -> list[str]:
    """List what could mislead an analysis of a dataset.

    These are the warnings that the commands ``inspect``, ``compare`` and ``fit`` print. They say,
    for example, that the site or the size of a bag predicts its label, that the features are on
    very different scales, or that a class is rare. Such things do not make a result wrong, but they
    change what it means. Anything that would make it wrong was already mended or refused when the
    dataset was read.

    Parameters
    ----------
    dataset : Dataset
        A dataset, as :func:`bagspace.io.read_dataset` returns it.

    Returns
    -------
    list of str
        The text of each warning. Those that the reader put in ``dataset.leaks`` come first.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from bagspace.io import read_dataset
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "bags.csv")
    ...     _ = path.write_text("bag,f1\\na,1\\nb,5\\n")
    ...     print(check_dataset(read_dataset(path))[0])
    Every bag has one instance. Is the bag column the right one?
    """
    found = list(dataset.leaks)
    if dataset.y is not None:
        found += _of_targets(dataset, dataset.y)
    return [*found, *_unequal_sizes(dataset.bags), *_scales(dataset)]


def with_warnings(dataset: Dataset) -> Dataset:
    """Return the dataset with every warning added to its `leaks`, where a report finds them."""
    for warning in check_dataset(dataset)[len(dataset.leaks) :]:
        dataset = dataset.with_notice(warning, is_leak=True)
    return dataset


def _of_targets(dataset: Dataset, y: Values) -> list[str]:
    try:
        TASKS[dataset.task].target_class().read([("", dataset.named_y)], dataset.bags.ids, None)
    except ValueError as error:
        return [message_of(error)]
    targets = list(contrasts(dataset.task, y, dataset.columns.get("label", ())))
    return [
        *_telling_batches(dataset, targets),
        *_telling_sizes(dataset.bags, targets),
        *_balance(targets, has_classes=dataset.task == CLASSIFICATION.name),
    ]


_BATCH_AUC = 0.7


def _telling_batches(dataset: Dataset, targets: list[Contrast]) -> Iterator[str]:
    """Warn of a site, a scanner or another batch that predicts the label."""
    for name, column in dataset.bag_columns.items():
        if not (is_batch(name) and _may_be_parted(values := numbered(column), dataset)):
            continue
        if (auc := max((_predicts(values, t.codes) for t in targets), default=0)) >= _BATCH_AUC:
            yield (
                f"{quoted(name)} predicts the label, with an AUC of {100 * auc:.0f}. A method may "
                "learn where a bag comes from, and not what it is. To test only on values of this "
                "column that training has not seen, give " + option("group", name)
            )


def _may_be_parted(values: Codes, dataset: Dataset) -> bool:
    """Whether bags that share a value can end up on both sides of a split."""
    if dataset.splits is not None:
        return any(count_shared(dataset.splits, values))
    return are_parted(values, dataset.groups)


def _predicts(values: Codes, codes: Codes) -> float:
    """Return how well a batch predicts the best-predicted class, as an AUC.

    A bag's score is the share of that class among the other bags of its batch. The result is 0 if
    the association could be chance.
    """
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


_SIZE_AUC, _SIZE_P = 0.7, 0.01
# The sizes of the largest and the smallest tenth, and their rank correlation with distance.
_SIZE_RATIO, _CORRELATION = 5, 0.8
_FEWEST_BAGS, _MOST_BAGS, _PROBES_PER_BAG = 10, 40, 5


def _telling_sizes(bags: Bags, targets: list[Contrast]) -> Iterator[str]:
    """Warn if a bag's size predicts its class."""
    if np.ptp(bags.sizes) == 0:
        return
    found = []
    members = ((label, t.codes == code) for t in targets for code, label in enumerate(t.classes))
    for label, is_member in members:
        own, rest = bags.sizes[is_member], np.sort(bags.sizes[~is_member])
        smaller = (rest.searchsorted(own, "left") + rest.searchsorted(own, "right")) / 2
        auc = smaller.sum() / (len(own) * len(rest))
        if max(auc, 1 - auc) < _SIZE_AUC:
            continue
        from scipy.stats import mannwhitneyu  # Takes half a second, and most data needs no test.

        if mannwhitneyu(own, rest).pvalue < _SIZE_P / len(targets):
            found.append((round(max(auc, 1 - auc), 9), auc > 0.5, label))
    if found:
        auc, is_larger, label = max(found)
        yield (
            f"Bag size predicts the label, with an AUC of {100 * auc:.0f}: bags of class {label!r} "
            f"are {'larger' if is_larger else 'smaller'}. A method may learn only that. To rule it "
            "out, sample the bags to one size with "
            + option("max_instances", int(bags.sizes.min()))
        )


def _unequal_sizes(bags: Bags) -> Iterator[str]:
    """Warn if sizes are so unequal that distances between bags mostly measure size."""
    if bags.sizes.max() == 1:
        yield "Every bag has one instance. Is the bag column the right one?"
    small, large = np.quantile(bags.sizes, [0.1, 0.9], method="nearest")
    if len(bags) < _FEWEST_BAGS or large < _SIZE_RATIO * small:
        return
    from scipy.stats import spearmanr

    rng = np.random.default_rng(0)
    some = standardize(bags[np.sort(rng.permutation(len(bags))[:_MOST_BAGS])])
    distances = _mean_nearest(some, rng)
    if np.ptp(distances) == 0 or np.ptp(some.sizes) == 0:
        return
    if (correlation := spearmanr(some.sizes, distances).statistic) <= -_CORRELATION:
        yield (
            "Bag sizes are so unequal that distances to nearest instances mostly measure size "
            f"(rank correlation {correlation:.2f}). The middle 80 % of the bags have from "
            f"{small:,} to {large:,} instances. Sample the bags to one size with "
            + option("max_instances", int(small))
            + ", or use the measure meanmean or emd."
        )


def _mean_nearest(bags: Bags, rng: np.random.Generator) -> NDArray[np.float64]:
    """For each bag, the mean distance to its nearest instance from a sample of the others'."""
    from sklearn.metrics import euclidean_distances

    owners = np.repeat(np.arange(len(bags)), _PROBES_PER_BAG)
    probes = bags.matrix[bags.offsets[owners] + rng.integers(bags.sizes[owners])]
    nearest = (euclidean_distances(probes, bag).min(axis=1) for bag in bags)
    return np.array([values[owners != index].mean() for index, values in enumerate(nearest)])


_SCALE_RATIO = 100
_FEW_BAGS = 5
_IMBALANCE = 10


def _scales(dataset: Dataset) -> Iterator[str]:
    bags, names = dataset.bags, dataset.feature_columns
    if summaries(bags) is None:
        varies = densified(bags.instances.max(axis=0) - bags.instances.min(axis=0)).ravel() > 0
    else:
        minima, maxima = bag_statistics(bags, "low", "high")
        varies = maxima.max(axis=0) > minima.min(axis=0)
    # Sparse data is expected to have columns that are never used.
    if not (varies.all() or bags.is_sparse):
        constant = [names[index] for index in np.flatnonzero(~varies)]
        yield f"These features are constant, so they tell nothing: {listed(constant, 5)}."
    if not varies.any():
        return
    spread = np.where(varies, learn_scaling(bags)[1], np.nan)
    low, high = int(np.nanargmin(spread)), int(np.nanargmax(spread))
    # An embedding may have a few features that hardly vary, and no distance is the worse for them.
    if spread[high] > _SCALE_RATIO * spread[low] and not are_alike(bags):
        yield (
            f"Features are on very different scales: the standard deviation is {spread[high]:.3g} "
            f"for {names[high]!r} and {spread[low]:.3g} for {names[low]!r}. `fit` and `compare` "
            "z-score them, but `distances` does so only with --scale."
        )


def _balance(targets: list[Contrast], *, has_classes: bool) -> Iterator[str]:
    for classes, codes, numbers in targets:
        (_, most), *_, (code, least) = Counter(codes.tolist()).most_common()
        if least < _FEW_BAGS and numbers is None:
            few = f"has only {counted(least, 'bag')}"
            yield f"Class {classes[code]!r} {few}, so scores will be uncertain."
        elif most >= _IMBALANCE * least and has_classes:
            yield (
                f"Class {classes[code]!r} is outnumbered {most / least:.0f} to 1. Accuracy will "
                "mislead. To weigh the classes equally, use `fit --param class_weight=balanced`."
            )
