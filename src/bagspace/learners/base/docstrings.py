"""The entries that several learners' docstrings share, so that each is written once.

In the docstring of one of our learners, a line such as `{scale}` or `{n_jobs, source}` is replaced
by the entries of those names.
"""

import inspect
import re

_SHARED = """
scale : {"standard", None}, default="standard"
    With "standard", each feature is z-scored on the training bags, as :class:`BagScaler` does.
    Sparse bags are not centred. With None, the features are used as they are.
pos_label : label, optional
    The class to detect, such as "tumour". It is not needed if that class is called 1, yes, true or
    positive.
class_weight : "balanced" or dict, optional
    The weight of each class's errors, as in scikit-learn. By default all bags weigh the same.
use_covariates : bool, default=True
    Whether to also use the bags' ``covariates``, such as a patient's age, if they have any.
landmarks : int, optional
    If given, distances are **approximate**, which is much faster on large bags. This many training
    instances, such as 1024, are chosen as landmarks, and each instance is replaced by its nearest
    landmark. Features that are many and alike in spread, as those of an embedding are, are then not
    z-scored even under ``scale="standard"``. To z-score those too, put a :class:`BagScaler` before
    the model.
n_jobs : int, optional
    The number of threads that compute distances. The default is 1, and -1 uses all cores.
source : DistanceSource, optional
    Where distances come from. By default they are computed whenever they are needed, whereas a
    :class:`~bagspace.distances.DistanceStore` keeps them on disk. The source is kept by ``clone``,
    but is dropped when the model is saved, pickled or deep-copied.
device : str, default="cpu"
    With "cuda", a GPU finds the nearest instances, which needs the ``deep`` extra. The results are
    the same, and a saved model runs on the processor.
measure : str, callable or PrecomputedMeasure, default="meanmin"
    The dissimilarity from one bag to another. The default takes each instance of the first bag,
    finds the distance to its nearest instance in the second, and averages those distances.
    :func:`~bagspace.bag_distances` describes all the measures.
measure_params : dict, optional
    The parameters of the measure, such as ``{"shrinkage": 0.1}`` for "mahalanobis".
direction : {"mean", "max", "min", "to", "from", "both"}, default="mean"
    "to" measures from the bag to the prototype, and "from" measures the other way. "mean", "max"
    and "min" combine those two values into one, and "both" keeps them as two columns.
prototypes : int, str, list of int or bags, optional
    The bags to which every bag is compared. By default these are all the training bags. A number
    draws at most that many at random, which makes the work grow only linearly with the number of
    bags. "log" draws log₂ of the number of training bags. "sparse" keeps those that a 1-norm SVM
    uses, and so needs class labels. You can also give indices of training bags, or other bags.
metric : str or callable, default="sqeuclidean"
    The distance between two instances: "sqeuclidean", "euclidean", "tanimoto", a metric of
    :func:`scipy.spatial.distance.cdist`, or a function of two instances, which then need not be
    vectors. Features are never scaled under a function of your own, a precomputed measure, or a
    metric for bits or shares, such as "tanimoto", "jaccard", "hamming" or "braycurtis".
dtype : {"float64", "float32"}, default="float64"
    The precision in which distances are computed.
criterion : {"accuracy", "balanced_accuracy"}, default="accuracy"
    The score by which one instance is chosen from each positive bag. Use "balanced_accuracy" if a
    class is rare, since no instance's accuracy is then much above the larger class's share.
n_clusters : int, optional
    The number of k-means clusters. The default is the square root of the number of training
    instances, up to 50. The clusters are found in a sample of at most 50,000 instances.
n_starts : int, default=10
    The number of searches. Each starts at a random instance of a positive bag, and the one with the
    lowest training loss is kept. Ten can miss a concept that few instances hold, so raise it then.
initial_scale : float, default=0.1
    The scale s of every feature at the start of a search.
prototypes_ : Bags
    The prototypes after scaling, with their ids. With ``landmarks``, this holds only their ids and
    their distances to the landmarks.
prototype_indices_ : ndarray of int, or None
    The indices of the prototypes among the training bags, or None if they were given as bags.
approximation_ : str
    A description of the approximation, such as "1,024 landmarks". It is set only with
    ``landmarks``.
"""
_ENTRIES = {entry.split()[0]: entry for entry in re.findall(r"\w.*(?:\n .*)+", _SHARED)}
_ENTRIES["pos_label_to_explain"] = """pos_label : label, optional
    The class that explanations speak for. By default it is the one called 1, yes, true or
    positive, or else ``classes_[1]``."""


def with_shared_entries(docstring: str) -> str:
    """Write out each line such as `{scale}` or `{n_jobs, source}`."""

    def entries(line: re.Match[str]) -> str:
        return "\n".join(_ENTRIES[name] for name in line[1].split(", "))

    return re.sub(r"^\{([\w, ]+)\}$", entries, inspect.cleandoc(docstring), flags=re.MULTILINE)
