"""The distance from each instance to its nearest neighbour in each bag."""

from bagspace.distances._work import BagSpan, Matrix, Work


def compute(work: Work) -> Matrix:
    """The table, with a row per instance of `work.bags` and a column per bag of `work.others`."""
    table = work.allocate(work.bags.n_instances)
    _fill(work, table, table if work.is_mirrored else None)
    return table


def both_ways(work: Work) -> tuple[Matrix, Matrix]:
    """That table, and the one from the instances of `work.others` to `work.bags`."""
    table, back = (side.allocate(side.bags.n_instances) for side in (work, work.swapped()))
    if work.is_mirrored:
        _fill(work, table, table)
        back[:] = table
    else:
        _fill(work, table, back)
    return table, back


def _fill(work: Work, table: Matrix, back: Matrix | None) -> None:
    from bagspace.distances._minima import each_minima

    def task(a: BagSpan, b: BagSpan, to_b: Matrix, to_a: Matrix) -> None:
        table[a.rows, b.bags] = to_b.T
        if back is not None:
            back[b.rows, a.bags] = to_a.T

    each_minima(work, task, both=back is not None)
