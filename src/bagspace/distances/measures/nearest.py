"""The distance from each instance to its nearest neighbour in each bag."""

from bagspace.distances._work import Matrix, Run, Work


def compute(work: Work) -> Matrix:
    """The table, with a row per instance of `work.bags` and a column per bag of `work.others`."""
    from bagspace.distances._metrics import instance_distances
    from bagspace.distances._tiles import reduce_instances

    table = work.allocate(work.bags.n_instances)
    distances = instance_distances(work)

    def task(a: Run, b: Run) -> None:
        forward, backward = reduce_instances(distances, a, b, "min", both=work.is_mirrored)
        table[a.rows, b.bags] = forward
        if work.is_mirrored:
            table[b.rows, a.bags] = backward.T

    work.each_tile(task)
    return table
