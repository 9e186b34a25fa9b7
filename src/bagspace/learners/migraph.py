"""miGraph."""

from bagspace.learners.set_kernel import SetKernelSVM


class MiGraph(SetKernelSVM):
    """miGraph: an SVM on a kernel between bags, in which a cluster of instances counts once.

    This is the method of Zhou, Sun and Li (2009). It is :class:`SetKernelSVM` with weighted
    instances. An instance's weight is 1 divided by its number of neighbours, itself included. These
    are the instances of its bag that lie within that bag's mean distance between two instances.

    Parameters
    ----------
    {C_of_kernel, gamma, scale, ignored_pos_label, class_weight, n_jobs, source, use_covariates}

    Attributes
    ----------
    {support_bags_, dual_coef_, gamma_}

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[5.1], [1.0]], [[0.0], [1.0]], [[0.5]]]
    >>> MiGraph().fit(bags, [1, 1, 0, 0]).predict([[[0.3]] * 20 + [[4.9]]]).tolist()
    [1]
    """

    _weighting = "graph"
