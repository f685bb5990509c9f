"""The cuts that the limits on leaves, and a monotone constraint, leave open."""

from collections.abc import Callable

import numpy as np

from purtree.engine.fixed_point import FULL_COUNT, OneHotStatistics, RowStatistics, accumulated
from purtree.engine.runs import MISSING_RANK, SortedRuns
from purtree.split.objective import Objective
from purtree.support.arrays import TIE, Bools, Floats, Ints, ranges, sizes_of


def admissible_cuts(
    statistics: RowStatistics,
    runs: SortedRuns,
    objective: Objective,
    least_side: Callable[[Floats, int], Floats] | None,
    weight_before: Ints | None,
    weight_unit: Floats,
) -> Bools:
    """Whether each position, the end included, parts two values and leaves both sides enough."""
    starts, admissible = runs.starts, runs.may_cut()
    rows_before = None if statistics.rows is None else accumulated(statistics.rows.take(runs.entry))
    if objective.min_leaf > 1 or rows_before is not None:
        _require(admissible, starts, rows_before, np.full(len(runs.node), objective.min_leaf))
    if objective.min_leaf_weight or least_side:
        weight = sizes_of(starts if weight_before is None else weight_before.take(starts))
        least = np.full(len(runs.node), objective.least_weight)
        if least_side:
            side = least_side(weight * weight_unit, statistics.n_statistics)
            n_rows = sizes_of(starts if rows_before is None else rows_before.take(starts))
            least = np.where(n_rows < 2 * side, np.inf, np.maximum(least, side))
        least = np.minimum(least, weight * weight_unit) / weight_unit
        _require(admissible, starts, weight_before, np.ceil(least).astype(np.int64))
    return admissible


def _require(admissible: Bools, starts: Ints, before: Ints | None, least: Ints) -> None:
    """Strike out cuts with less than `least[run]` on a side. `before=None` counts entries."""
    sizes = sizes_of(starts)
    if before is None:
        margin = np.clip(least, 0, sizes)
        admissible[ranges(starts[:-1], margin)] = False
        admissible[ranges(starts[1:] - margin + 1, margin)] = False
    else:
        left = before[:-1] - before.take(starts[:-1]).repeat(sizes)
        most = sizes_of(before.take(starts)) - least
        admissible[:-1] &= (left >= least.repeat(sizes)) & (left <= most.repeat(sizes))


def keeps_direction(
    statistics: RowStatistics, runs: SortedRuns, weight_before: Ints | None, direction: int
) -> Bools:
    """Whether the sides' means are in order at each position: `Objective.keeps_direction`."""
    starts, sizes = runs.starts, sizes_of(runs.starts)
    if isinstance(statistics, OneHotStatistics):
        is_second = statistics.labels == 1
        trend = is_second if statistics.weights is None else is_second * statistics.weights
    else:
        trend = statistics.values[1]

    def left_and_total(before: Ints) -> tuple[Floats, Floats]:
        edges = before.take(starts)
        left = (before[:-1] - edges[:-1].repeat(sizes)).astype(np.float64)
        return left, sizes_of(edges).astype(np.float64)

    left, total = left_and_total(accumulated(trend.take(runs.entry)))
    weight, total_weight = left_and_total(
        np.arange(starts[-1] + 1) if weight_before is None else weight_before
    )
    # The left side has less than its share exactly if its mean is the lower one.
    left -= weight * (total / total_weight).repeat(sizes)
    scale = total_weight if isinstance(statistics, OneHotStatistics) else FULL_COUNT
    weight *= (scale / total_weight).repeat(sizes) * (TIE / 1e3)
    kept = np.append((left <= weight) if direction > 0 else (left >= -weight), False)
    if runs.rank is not None and not runs.missing_leads:  # missing against present has no order
        kept[:-1] |= runs.rank == MISSING_RANK
    return kept
