"""Ruling out whole stretches of cuts, and whole categorical columns, that cannot win their node.

Under a concave, non-negative criterion, a side's risk never falls when rows join it. Any cut in a
stretch has at least the rows before the stretch on its left, and those after it on its right, so
their two risks bound what it can leave. A stretch whose bound cannot beat the node's best cut so
far, on any column, need not be scored.
"""

from collections.abc import Callable

import numpy as np

from purtree.engine.fixed_point import RowStatistics, accumulated
from purtree.engine.level_sums import LevelRuns
from purtree.engine.results import BestSoFar, NodeBatch, RunBounds
from purtree.split.selection import degrees_of_freedom
from purtree.support.arrays import (
    Bools,
    Floats,
    Ints,
    ranges,
    run_of,
    sizes_of,
    stable_order,
    starts_of,
)
from purtree.targets.measure import Measure

_LEAST_ENTRIES, _LEAST_RUN, _MOST_CLASSES = 5000, 200, 8
_DISTINCT = 2e-9  # keys this far apart keep their order when `subsets` rounds them


def typical_run(starts: Ints) -> float:
    """The size of the run that the average entry lies in."""
    sizes = sizes_of(starts)
    return float(sizes @ sizes) / int(starts[-1])


def are_worthwhile(starts: Ints) -> bool:
    return bool(starts[-1] > _LEAST_ENTRIES and typical_run(starts) >= _LEAST_RUN)


def suit_classes(measure: Measure, n_classes: int, starts: Ints) -> bool:
    """Whether the bounds are both true and worth their time, for classes."""
    return are_worthwhile(starts) and n_classes <= _MOST_CLASSES and measure.rises_with_rows()


def contenders(
    side_risks: Callable[[Ints, Ints], Floats],
    whole: Floats,
    starts: Ints,
    admissible: Bools,
    unit: Floats,
    run_bounds: RunBounds,
    tolerance: Floats,
) -> Ints:
    """The positions that may yet win in their node. The other arrays are `[run]`.

    `side_risks(cuts, cut_starts)` gives `[side, cut]`, and `whole` is each run's risk.
    The ends of the stretches are cuts too, so they raise the best so far first.
    """
    length = max(int(typical_run(starts) ** 0.5 / 2), 8)
    n_stretches = (sizes_of(starts) + length - 1) // length
    stretch_starts = starts_of(n_stretches)
    first = np.arange(stretch_starts[-1]) * length
    first += (starts[:-1] - stretch_starts[:-1] * length).repeat(n_stretches)
    is_inner = np.ones(len(first), dtype=bool)
    is_inner[stretch_starts[:-1]] = False
    inner = is_inner.nonzero()[0]

    # The risks of the two sides at the start of each stretch; both count as 0 where a run starts.
    left, right = np.zeros((2, len(first) + 1))
    inner_starts = stretch_starts - np.arange(len(starts))
    left[inner], right[inner] = side_risks(first.take(inner), inner_starts)
    reached = np.where(admissible.take(first), (left + right)[:-1], np.inf)
    decrease = (whole - np.minimum.reduceat(reached, stretch_starts[:-1])) * unit
    run_bounds.update_best(slice(None), decrease - tolerance)  # the run may settle for a tie

    most = whole - run_bounds.least_to_win(tolerance) / unit
    open_ = (left[:-1] + right[1:] <= most.repeat(n_stretches)).nonzero()[0]
    return ranges(first.take(open_), sizes_of(np.append(first, starts[-1])).take(open_))


def contending_levels(
    batch: NodeBatch, statistics: RowStatistics, cells: LevelRuns, best_so_far: BestSoFar
) -> Ints:
    """The runs of levels in which `subsets` may yet find a winner.

    For two classes or a mean, no two groups do better than the best cut in the levels' order by
    class share or mean, with the missing rows as one more level and no limit on a leaf's size.
    """
    objective, measure, n_levels = batch.objective, batch.objective.measure, sizes_of(cells.starts)
    gap = (cells.missing_rows * objective.places_missing).nonzero()[0]
    run, rows = np.append(run_of(n_levels), gap), np.append(cells.rows, cells.missing_rows[gap])
    sums, node = np.hstack([cells.sums, cells.missing[:, gap]]), cells.node.take(run)
    key = measure.order_keys(sums)[0] / batch.key_scale(statistics).take(node)
    by_key = key.argsort()
    order = by_key.take(stable_order(run.take(by_key), len(n_levels)))

    # Whole units keep the running sums of one run from blurring those of the next.
    unit = np.ones((1, len(run))) if statistics.unit is None else statistics.unit.take(node, axis=1)
    before = accumulated(np.vstack([rows, sums / unit]).take(order, axis=1).astype(np.int64))
    cut = (np.diff(run.take(order)) == 0).nonzero()[0] + 1
    starts, run = starts_of(np.bincount(run)), run.take(order.take(cut))
    sides = np.diff(before.take([starts.take(run), cut, starts.take(run + 1)], axis=1), axis=1)
    side_rows, side_sums = sides[0], sides[1:] * unit.take(order.take(cut), axis=1)[:, None]

    decrease, freedom = measure.decrease(side_sums), degrees_of_freedom(n_levels - 1, False)
    run_bounds = best_so_far.among(cells.node, lambda: (freedom, freedom))
    # `subsets` tries the admissible cuts between distinct keys, so it is sure to do as well.
    is_sure = np.diff(key.take(order)).take(cut - 1) > _DISTINCT
    is_sure &= objective.admits(side_sums, side_rows).all(axis=0)
    run_bounds.update_best(run[is_sure], decrease[is_sure])
    least = run_bounds.least_to_win((batch.tolerance * batch.adjusted_weight).take(cells.node))
    return np.bincount(run[decrease >= least.take(run)]).nonzero()[0]
