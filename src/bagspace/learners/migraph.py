"""miGraph."""

from bagspace.learners.set_kernel import SetKernelSVM


class MiGraph(SetKernelSVM):
    """The set kernel's SVM, with each clique of a bag counting once (Zhou, Sun and Li, 2009).

    An instance weighs 1 / the number of its neighbours: the instances of its own bag, itself
    included, that lie within the bag's mean distance. Parameters and attributes are those of
    `SetKernelSVM`.

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[5.1], [1.0]], [[0.0], [1.0]], [[0.5]]]
    >>> MiGraph().fit(bags, [1, 1, 0, 0]).predict([[[0.3]] * 20 + [[4.9]]]).tolist()
    [1]
    """

    _weighting = "graph"
