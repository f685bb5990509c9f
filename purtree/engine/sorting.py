"""The columns are sorted once, and each depth inherits its order from the depth above."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from attrs import frozen

from purtree.data.features import Matrix
from purtree.engine.runs import MISSING_RANK
from purtree.split.numbers import Cuts, NumberSplitter, ValueTable, ask_for_cuts
from purtree.support.arrays import Floats, Ints, batches, ranges, stable_order, starts_of
from purtree.support.threads import Workers
from purtree.tree.schema import Schema, count_levels

_CELLS_AT_ONCE = 1 << 17
_MOST_KEY = 2.0**32 - 1


@frozen(eq=False)
class NumericIndex:
    """For each numeric column: its place among the features, and where the splitter allows cuts.

    `rank[column][row]` rises with the value, and no cut may part two rows of equal rank. It is None
    for a column whose values are all present and may all be parted.
    """

    feature: Ints
    cuts: list[Cuts]
    rank: list[Ints | None]


def sort_columns(
    schema: Schema,
    features: Matrix,
    weights: Floats | None,
    splitter: NumberSplitter,
    workers: Workers,
) -> tuple[NumericIndex, Ints]:
    """The index, and the rows in each column's order, `[column, position]`, missing ones last."""
    numeric = [f for f, column in enumerate(schema.features) if not column.is_categorical]
    order = np.empty((len(numeric), features.n_rows), dtype=np.int32)

    def sort(block: slice) -> list[tuple[Cuts, Ints | None]]:
        by_value, values = _sorted(np.array([features.column(f) for f in numeric[block]]))
        order[block] = by_value
        has_ties = np.asarray(~(values[:, 1:] > values[:, :-1]).all(axis=1)).tolist()
        described: list[tuple[Cuts, Ints | None]] = []
        for f, rising, row, tied in zip(numeric[block], values, by_value, has_ties, strict=True):
            tabulate = partial(_tabulate, rising, row, weights)
            cuts = ask_for_cuts(splitter, ValueTable(schema.features[f].name, tabulate))
            rank = None
            if tied or cuts.thresholds is not None:
                rank = np.empty(len(row), dtype=np.int32)
                rank[row] = _ranks(rising, cuts)
            described.append((cuts, rank))
        return described

    blocks = batches(np.full(len(numeric), features.n_rows), _CELLS_AT_ONCE)
    described = [item for block in workers.map(sort, blocks) for item in block]
    cuts, ranks = [c for c, _ in described], [rank for _, rank in described]
    return NumericIndex(np.array(numeric, dtype=np.intp), cuts, ranks), order


def level_codes(schema: Schema, features: Matrix) -> dict[int, Ints]:
    """For each categorical feature, every row's level, or one past the last if it is missing."""
    n_levels = {f: count_levels(c) for f, c in enumerate(schema.features) if c.is_categorical}
    return {
        f: np.fmin(features.column(f), n).astype(np.min_scalar_type(n)) for f, n in n_levels.items()
    }


def _sorted(values: Floats) -> tuple[Ints, Floats]:
    """Each column's order, missing values last, and its values in that order.

    Two radix passes over a 32-bit key give nearly the right order. numpy's stable sort then makes
    it exact whatever the key was, and on nearly sorted values takes about one pass.
    """
    least, most = (f.reduce(values, axis=1, keepdims=True) for f in (np.fmin, np.fmax))
    with np.errstate(all="ignore"):
        key = np.fmin((values - least) * (_MOST_KEY / (most - least)), _MOST_KEY).astype(np.uint32)
    first = np.arange(0, values.size, values.shape[1])[:, None]
    cell = key.astype(np.uint16).argsort(kind="stable") + first
    for finer in (key >> 16).astype(np.uint16), values:
        cell = cell.take(finer.take(cell).argsort(kind="stable") + first)
    return cell - first, values.take(cell)


def _tabulate(rising: Floats, row: Ints, weights: Floats | None) -> tuple[Floats, Floats]:
    known = rising[: rising.searchsorted(np.nan)]
    firsts = np.append(True, known[1:] != known[:-1])[: len(known)].nonzero()[0]
    row_weights = np.ones(len(known)) if weights is None else weights[row[: len(known)]]
    return known[firsts] + 0.0, np.add.reduceat(row_weights, firsts)


def _ranks(rising: Floats, cuts: Cuts) -> Ints:
    if cuts.thresholds is None:
        ranks = np.zeros(len(rising), dtype=np.intp)
        (rising[1:] != rising[:-1]).cumsum(out=ranks[1:])
    else:
        ranks = cuts.thresholds.searchsorted(rising)
    ranks[rising.searchsorted(np.nan) :] = MISSING_RANK
    return ranks


def inherited_order(
    parent_order: Ints, source: Ints, branch: Ints, sizes: Ints, workers: Workers
) -> Ints:
    """Each column's order for the children, from their parents' order, without sorting again.

    `source` is each entry's position among the parents' entries. The children are listed by
    `branch`, and hold `sizes` entries each. So it is enough to pick out, in the old order, the
    entries that take the first branch, then those that take the second, and so on.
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
    """For two branches and no copies. `heir` is the new position of each old entry, or -1."""

    def fill(parent_order: Ints, order: Ints) -> None:
        entry = heir.take(parent_order, mode="wrap").ravel()
        # Read as unsigned, the -1 of a dropped entry is on neither side.
        left, right = entry.view(np.uint32) < n_left, entry >= n_left
        sides = (left, order[:, :n_left]), (right, order[:, n_left:])
        for is_on_side, side in sides:
            entry.take(is_on_side.nonzero()[0].reshape(side.shape), out=side, mode="wrap")

    return fill


def _by_radix_sort(
    source: Ints, n_parent_entries: int, branch: Ints
) -> Callable[[Ints, Ints], None]:
    """For more branches, or where an entry is copied into several."""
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
