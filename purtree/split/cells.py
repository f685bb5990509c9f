"""The statistics of each level of some categorical columns in each node."""

from typing import final

import numpy as np
from attrs import frozen

from purtree.split.tally import ClassTally, Tally
from purtree.support.arrays import Floats, Ints, ranges, sizes_of, starts_of, sum_by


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

    def take(self, pairs: Ints) -> "LevelCells":
        sizes = sizes_of(self.starts).take(pairs)
        cell = ranges(self.starts.take(pairs), sizes)
        return LevelCells(
            self.level.take(cell),
            self.sums.take(cell, axis=1),
            self.rows.take(cell),
            starts_of(sizes),
            self.node.take(pairs),
            self.missing.take(pairs, axis=1),
            self.missing_rows.take(pairs),
        )


def tabulate(tally: Tally, entry: Ints, key: Ints, n_codes: int, node_of_pair: Ints) -> LevelCells:
    """Add up entries by `key[column, entry]`: pair × `n_codes`, plus 0 if missing or level + 1."""
    n_pairs = len(node_of_pair)
    keys, cell = _places(key, n_pairs * n_codes, tally.n_statistics)
    sums = tally.sums(entry, cell, len(keys))
    if isinstance(tally, ClassTally) and tally.weights is None:
        rows = sums.sum(axis=0)
    else:
        rows = sum_by(cell, None if tally.rows is None else tally.rows.take(entry), len(keys))
    occupied = rows.nonzero()[0]
    sums, rows = sums.take(occupied, axis=1), rows.take(occupied)
    pair_of_cell, code = np.divmod(keys.take(occupied), n_codes)
    if tally.unit is not None:
        sums *= tally.unit.take(node_of_pair.take(pair_of_cell), axis=1)

    is_missing = code == 0
    missing, missing_rows = np.zeros((len(sums), n_pairs)), np.zeros(n_pairs)
    missing[:, pair_of_cell[is_missing]] = sums[:, is_missing]
    missing_rows[pair_of_cell[is_missing]] = rows[is_missing]
    known = (~is_missing).nonzero()[0]
    starts = pair_of_cell.take(known).searchsorted(np.arange(n_pairs + 1))
    return LevelCells(
        code.take(known) - 1,
        sums.take(known, axis=1),
        rows.take(known),
        starts,
        node_of_pair,
        missing,
        missing_rows,
    )


def _places(keys: Ints, n_keys: int, n_statistics: int) -> tuple[Ints, Ints]:
    """A rising list that holds all the keys, and the place of each in it.

    That is every possible key if those are few. Else they are marked or, if very sparse, sorted.
    """
    if n_keys * n_statistics <= 2 * keys.size:
        return np.arange(n_keys), keys
    if n_keys > 16 * keys.size:
        distinct, place = np.unique(keys.ravel(), return_inverse=True)
        return distinct, place.reshape(keys.shape)
    occurs = np.zeros(n_keys, dtype=bool)
    occurs[keys] = True
    distinct = occurs.nonzero()[0]
    place = np.empty(n_keys, dtype=np.intp)
    place[distinct] = np.arange(len(distinct))
    return distinct, place.take(keys)
