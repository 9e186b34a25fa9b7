"""The entries that several learners' docstrings share, so that each is written once.

In the docstring of one of our learners, a line such as `{scale}` or `{n_jobs, source}` is replaced
by the entries of those names. A second entry for the same parameter has a name of its own in
brackets before it.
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
classifier : {"svm", "logistic", "sparse"} or scikit-learn classifier, default="svm"
    The classifier of the vectors. "svm" is the model of ``SVC(kernel="linear")``, "logistic" is
    logistic regression, and "sparse" is :class:`OneNormSVM`. None also means "svm".
gamma : float or "auto", optional
    The kernel between two instances is exp(−gamma ‖x − x′‖²). The default is 1 divided by the
    number of features, which suits z-scores. "auto" suits features in any unit. It is 1 divided by
    the sum of their variances, rounded to a power of two so that folds can share one matrix.
n_hidden : int, default=128
    The number of units in which each instance is embedded.
n_attention : int, default=64
    The number of units from which an instance's attention is computed.
dropout : float, default=0.25
    The share of the embedding that each training step drops.
learning_rate : float, default=0.001
    The step size of the optimiser, which is AdamW.
weight_decay : float, default=0.01
    How strongly AdamW shrinks the weights.
batch_size : int, default=32
    The largest number of bags in a training step. Lower it to save memory on large bags.
max_epochs : int, default=100
    The largest number of passes over the training bags.
patience : int, optional
    Training stops after this many epochs without a lower loss on the held-out bags. The default is
    about 200 steps' worth, and between 6 and 20 epochs.
[patience_of_ten] patience : int, default=10
    Training stops after this many epochs without a lower loss on the held-out bags.
rescale : bool, default=True
    Whether to centre the features and divide them all by one factor, so that their mean variance is
    1. This lets a network train on features that are not z-scored, such as word weights.
[network_jobs] n_jobs : int, optional
    The number of threads. It can change the rounding, and through that the fitted model.
[network_seed] random_state : int, RandomState or None, default=0
    The seed of the first weights, the batches and the dropout.
[network_device] device : str, default="cpu"
    With "cuda", the network runs on a GPU, which rounds differently. A saved model runs on the
    processor.
n_epochs_ : int
    The epoch whose weights were kept. It had the lowest loss on a fifth of the training bags, which
    was held out.
[C_of_kernel] C : float, default=10.0
    The SVM's cost of errors.
[pos_label_to_explain] pos_label : label, optional
    The class that explanations speak for. By default it is the one called 1, yes, true or
    positive, or else ``classes_[1]``.
[ignored_pos_label] pos_label : label, optional
    The positive class. It makes no difference to this method.
[ignored_scale] scale : {"standard", None}, default="standard"
    This has no effect, since the instances are not used. Covariates are always z-scored.
[scale_of_means] scale : {"standard", None}, default="standard"
    With "standard", the bags' means are z-scored on the training bags. With None, they are not.
[euclidean_metric] metric : str or callable, default="euclidean"
    The distance between two instances, as in :class:`MInD`. Here the default is not squared, since
    the prediction for an outlying bag would then grow with the square of its distance.
[seed_of_clusters] random_state : int, RandomState or None, default=0
    The seed of k-means, and of the sample or the landmarks that it clusters.
[clustered_landmarks] landmarks : int, optional
    If given, the clusters are **approximate**, which is much faster on large bags. This many
    training instances, such as 1024, are chosen as landmarks and clustered, and each instance gets
    the cluster of its nearest landmark. The features of an embedding are then not z-scored.
centres_ : ndarray of shape (n_clusters, n_features)
    The centres of the clusters, after scaling.
support_bags_ : Bags
    The training bags that the SVM uses, after scaling.
[dual_coef_] dual_coef_, intercept_ : ndarray of shape (n_support_bags,), and float
    The weight of each of those bags, and the bias. With more than two classes, each has a further
    axis for the class.
gamma_ : float
    The value of `gamma` that was used.
estimators_ : list
    With more than two classes, or several labels, a model for each one against the rest. The
    attributes above are then on those models, and are in scaled units.
prototypes_ : Bags
    The prototypes after scaling, with their ids. With ``landmarks``, this holds only their ids and
    their distances to the landmarks.
prototype_indices_ : ndarray of int, or None
    The indices of the prototypes among the training bags, or None if they were given as bags.
approximation_ : str
    A description of the approximation, such as "1,024 landmarks". It is set only with
    ``landmarks``.
"""
_ENTRY = re.compile(r"(?:\[(\w+)\] )?((\w+).*(?:\n .*)+)")
_ENTRIES = {alias or name: entry for alias, entry, name in _ENTRY.findall(_SHARED)}


def with_shared_entries(docstring: str) -> str:
    """Write out each line such as `{scale}` or `{n_jobs, source}`."""

    def entries(line: re.Match[str]) -> str:
        return "\n".join(_ENTRIES[name] for name in line[1].split(", "))

    return re.sub(r"^\{([\w, ]+)\}$", entries, inspect.cleandoc(docstring), flags=re.MULTILINE)
