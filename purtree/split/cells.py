"""The statistics of each level of some categorical columns in each node."""

from typing import final

import numpy as np
from attrs import frozen

from purtree.split.tally import Tally
from purtree.support.arrays import Floats, Ints, sum_by


@final
@frozen(eq=False)
class LevelCells:
    """One run of cells for each pair of a column and a node: the levels present, in order.

    `sums` is `[statistic, cell]`, and `missing` is `[statistic, pair]`.
    """

    level: Ints
    sums: Floats
    rows: Floats
    starts: Ints
    node: Ints
    missing: Floats
    missing_rows: Floats


def tabulate(
    tally: Tally, entry: Ints, pair: Ints, code: Ints, n_codes: int, node_of_pair: Ints
) -> LevelCells:
    """Add up entries by pair and code. The last code, `n_codes - 1`, is a missing value."""
    n_pairs = len(node_of_pair)
    keys, cell = _distinct(pair * n_codes + code, n_pairs * n_codes)
    pair_of_cell, level = np.divmod(keys, n_codes)
    sums = tally.sums(entry, cell, len(keys))
    if tally.unit is not None:
        sums *= tally.unit.take(node_of_pair.take(pair_of_cell), axis=1)
    rows = sum_by(cell, None if tally.rows is None else tally.rows.take(entry), len(keys))

    is_missing = level == n_codes - 1
    missing, missing_rows = np.zeros((len(sums), n_pairs)), np.zeros(n_pairs)
    missing[:, pair_of_cell[is_missing]] = sums[:, is_missing]
    missing_rows[pair_of_cell[is_missing]] = rows[is_missing]
    known = (~is_missing & (rows > 0)).nonzero()[0]
    starts = pair_of_cell.take(known).searchsorted(np.arange(n_pairs + 1))
    return LevelCells(
        level.take(known),
        sums.take(known, axis=1),
        rows.take(known),
        starts,
        node_of_pair,
        missing,
        missing_rows,
    )


def _distinct(keys: Ints, n_keys: int) -> tuple[Ints, Ints]:
    """`np.unique` with the inverse, by marking instead of sorting when the keys are dense."""
    if n_keys > 16 * len(keys):
        return np.unique(keys, return_inverse=True)
    occurs = np.zeros(n_keys, dtype=bool)
    occurs[keys] = True
    distinct = occurs.nonzero()[0]
    place = np.empty(n_keys, dtype=np.intp)
    place[distinct] = np.arange(len(distinct))
    return distinct, place.take(keys)
