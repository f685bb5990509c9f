"""Keeping each numeric column's order from one depth to the next, without sorting again."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from purtree.support.arrays import Ints, batches, ranges, stable_order, starts_of
from purtree.support.threads import Workers

_CELLS_AT_ONCE = 1 << 17


def inherited_order(
    parent_order: Ints, source: Ints, branch: Ints, sizes: Ints, workers: Workers
) -> Ints:
    """The order `[column, position]` of entries that came from the parents' entries `source`.

    The nodes are listed by `branch` and hold `sizes` entries each.
    """
    n_columns, n_parent_entries = parent_order.shape
    order = np.empty((n_columns, len(source)), dtype=np.int32)
    if not n_columns:
        return order
    heir = np.full(n_parent_entries, -1, dtype=np.int32)
    heir[source] = np.arange(len(source), dtype=np.int32)
    if branch[-1] <= 1 and np.count_nonzero(heir >= 0) == len(source):
        fill = _by_filtering(heir, int(sizes[branch == 0].sum()))
    else:
        fill = _by_radix_sort(source, n_parent_entries, branch.repeat(sizes))
    blocks = batches(np.full(n_columns, n_parent_entries), _CELLS_AT_ONCE)
    workers.map(lambda block: fill(parent_order[block], order[block]), blocks)
    return order


def _by_filtering(heir: Ints, n_left: int) -> Callable[[Ints, Ints], None]:
    """Two branches and no copies: an entry's new number also tells its side."""

    def fill(parent_order: Ints, order: Ints) -> None:
        entry = heir.take(parent_order, mode="wrap").ravel()
        # Read as unsigned, the -1 of a dropped entry is on neither side.
        sides = (
            (entry.view(np.uint32) < n_left, order[:, :n_left]),
            (entry >= n_left, order[:, n_left:]),
        )
        for is_on_side, side in sides:
            entry.take(is_on_side.nonzero()[0].reshape(side.shape), out=side, mode="wrap")

    return fill


def _by_radix_sort(
    source: Ints, n_parent_entries: int, branch: Ints
) -> Callable[[Ints, Ints], None]:
    heirs = source.argsort(kind="stable")
    n_heirs = np.bincount(source, minlength=n_parent_entries)
    first_heir = starts_of(n_heirs)
    narrow_branch = branch.astype(np.min_scalar_type(branch[-1]))

    def fill(parent_order: Ints, order: Ints) -> None:
        for parents, column in zip(parent_order, order, strict=True):
            entry = heirs.take(ranges(first_heir.take(parents), n_heirs.take(parents)))
            column[:] = entry.take(stable_order(narrow_branch.take(entry), int(branch[-1])))

    return fill


def order_of_samples(order: Ints, samples: Sequence[Ints]) -> Ints:
    """The order `[column, position]` of entries that are several samples of rows, end to end."""
    n_columns, n_rows = order.shape
    if len(samples) == 1 and len(samples[0]) == n_rows:
        return order
    starts = starts_of(np.array(list(map(len, samples)))).tolist()
    joined = np.empty((n_columns, starts[-1]), dtype=np.int32)
    for rows, (first, stop) in zip(samples, pairwise(starts), strict=True):
        heir = np.full(n_rows, -1, dtype=np.int32)
        heir[rows] = np.arange(first, stop, dtype=np.int32)
        for block in batches(np.full(n_columns, n_rows), _CELLS_AT_ONCE):
            entry = heir.take(order[block]).ravel()
            joined[block, first:stop] = entry.compress(entry >= 0).reshape(-1, len(rows))
    return joined
