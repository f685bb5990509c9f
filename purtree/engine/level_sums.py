"""The statistics of each level of some categorical columns in each node."""

import numpy as np
from attrs import frozen

from purtree.engine.fixed_point import OneHotStatistics, RowStatistics
from purtree.engine.quantiles import ValueCounts
from purtree.support.arrays import Floats, Ints, ranges, sizes_of, starts_of, sum_by


@frozen(eq=False)
class LevelRuns:
    """A run for each (feature, node) `pair`, with a cell for each level that occurs, in order.

    `sums` is `[statistic, cell]`. `missing` is `[statistic, run]`, for the entries without a level.
    """

    level: Ints
    sums: Floats
    rows: Floats  # how many each cell has
    starts: Ints
    node: Ints
    pair: Ints
    missing: Floats
    missing_rows: Floats

    def take(self, runs: Ints) -> "LevelRuns":
        sizes = sizes_of(self.starts).take(runs)
        cell = ranges(self.starts.take(runs), sizes)
        by_cell = self.level.take(cell), self.sums.take(cell, axis=1), self.rows.take(cell)
        missing = self.missing.take(runs, axis=1), self.missing_rows.take(runs)
        return LevelRuns(*by_cell, starts_of(sizes), self.node[runs], self.pair[runs], *missing)


def tabulate(
    statistics: RowStatistics | ValueCounts,
    entry: Ints,
    key: Ints,
    n_codes: int,
    node: Ints,
    pair: Ints,
    n_levels: Ints,
) -> LevelRuns:
    """Add up entries by `key[column, entry]`, which is the run × `n_codes` + the entry's code.

    A code is a level's position, or for a missing value the run's `n_levels`.
    """
    n_runs = len(node)
    keys, cell = _places(key, n_runs * n_codes, statistics.n_statistics)
    sums = statistics.sums(entry, cell, len(keys))
    if isinstance(statistics, OneHotStatistics) and statistics.weights is None:
        rows = sums.sum(axis=0)
    else:
        counts_as = None if statistics.rows is None else statistics.rows.take(entry)
        rows = sum_by(cell, counts_as, len(keys))
    run, code = np.divmod(keys, n_codes)
    if statistics.unit is not None:
        sums *= statistics.unit.take(node.take(run), axis=1)
    is_missing = code == n_levels.take(run)
    missing, missing_rows = np.zeros((len(sums), n_runs)), np.zeros(n_runs)
    missing[:, run[is_missing]] = sums[:, is_missing]
    missing_rows[run[is_missing]] = rows[is_missing]
    known = ((rows > 0) & ~is_missing).nonzero()[0]
    starts = run.take(known).searchsorted(np.arange(n_runs + 1))
    by_level = code.take(known), sums.take(known, axis=1), rows.take(known)
    return LevelRuns(*by_level, starts, node, pair, missing, missing_rows)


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
