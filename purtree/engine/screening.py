"""Ruling out whole categorical columns, for all nodes at once.

For two classes or regression under a concave criterion, no two groups of levels do better than the
best cut in their order by class share or mean, with the missing rows as one more level. A column
whose best such cut cannot beat the node's best so far need not be put to the splitter.
"""

import numpy as np

from purtree.engine.cells import LevelCells
from purtree.engine.fixed_point import RowStatistics, accumulated
from purtree.engine.results import BestSoFar, NodeBatch
from purtree.split.selection import degrees_of_freedom
from purtree.support.arrays import Floats, Ints, run_of, sizes_of, stable_order, starts_of

_DISTINCT = 2e-9  # keys this far apart keep their order when `subsets` rounds them


def contenders(
    batch: NodeBatch, cells: LevelCells, statistics: RowStatistics, best_so_far: BestSoFar
) -> Ints:
    """The runs in which `subsets` may find a winner."""
    objective = batch.objective
    run, sums, rows = _levels(cells, with_missing=objective.places_missing)
    key_scale = batch.key_scale(statistics).take(cells.node.take(run))
    key = objective.measure.order_keys(sums)[0] / key_scale
    by_key = key.argsort()
    order = by_key.take(stable_order(run.take(by_key), len(cells.node)))
    run, key = run.take(order), key.take(order)
    cut = (run[1:] == run[:-1]).nonzero()[0] + 1
    unit = None if statistics.unit is None else statistics.unit.take(cells.node, axis=1)
    sides, side_rows = _sides(run, sums.take(order, axis=1), rows.take(order), cut, unit)

    decrease, run_of_cut = objective.measure.decrease(sides), run.take(cut)
    is_admissible = objective.admits(sides, side_rows).all(axis=0)
    freedom = degrees_of_freedom(sizes_of(cells.starts) - 1, False)
    race = best_so_far.among(cells.node, lambda: (freedom, freedom))
    # `subsets` tries these cuts itself, so it is sure to do as well.
    sure = (is_admissible & (key.take(cut) - key.take(cut - 1) > _DISTINCT)).nonzero()[0]
    race.reach(run_of_cut.take(sure), decrease.take(sure))
    needed = race.needed((batch.tolerance * batch.adjusted_weight).take(cells.node)).take(
        run_of_cut
    )
    return np.bincount(run_of_cut.compress(decrease >= needed)).nonzero()[0]


def _levels(cells: LevelCells, *, with_missing: bool) -> tuple[Ints, Floats, Floats]:
    """Each level's run, sums and rows."""
    gap = (cells.missing_rows * with_missing).nonzero()[0]
    return (
        np.append(run_of(sizes_of(cells.starts)), gap),
        np.hstack([cells.sums, cells.missing.take(gap, axis=1)]),
        np.append(cells.rows, cells.missing_rows.take(gap)),
    )


def _sides(
    run: Ints, sums: Floats, rows: Floats, cut: Ints, unit: Floats | None
) -> tuple[Floats, Floats]:
    """The sums `[statistic, side, cut]` and rows `[side, cut]` at each cut in the levels."""
    starts, run_of_cut = starts_of(np.bincount(run)), run.take(cut)
    whole = sums if unit is None else sums / unit.take(run, axis=1)
    before = accumulated(np.vstack([rows, whole]).astype(np.int64))
    edges = before.take([starts.take(run_of_cut), cut, starts.take(run_of_cut + 1)], axis=1)
    sides = (edges[:, 1:] - edges[:, :-1]).astype(np.float64)
    if unit is not None:
        sides[1:] *= unit.take(run_of_cut, axis=1)[:, None]
    return sides[1:], sides[0]
