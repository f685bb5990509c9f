"""The entries of nodes in the order of numeric columns, and the cuts that are open among them."""

from collections.abc import Callable

import numpy as np
from attrs import evolve, frozen

from purtree.engine.fixed_point import FULL_COUNT, OneHotStatistics, RowStatistics, accumulated
from purtree.split.objective import Objective
from purtree.support.arrays import TIE, Bools, Floats, Ints, ranges, sizes_of, starts_of

MISSING_RANK = np.iinfo(np.int32).max


@frozen(eq=False)
class SortedRuns:
    """A run of entries for each (feature, node) `pair`, by value. See `NumericIndex.rank`."""

    entry: Ints
    starts: Ints
    node: Ints
    pair: Ints
    rank: Ints | None  # None if all are distinct and none is missing
    missing_leads: bool = False  # the missing entries come first in each run, and not last

    def may_cut(self) -> Bools:
        """Whether each position, the end included, lies between two values of one run."""
        between = np.ones(len(self.entry) + 1, dtype=bool)
        if self.rank is not None:
            np.not_equal(self.rank[1:], self.rank[:-1], out=between[1:-1])
            if self.missing_leads:  # missing against present is tried with the missing ones last
                between[1:] &= self.rank != MISSING_RANK
        between[self.starts] = False
        return between

    def count(self, admissible: Bools) -> Ints:
        """The admissible cuts of each run. It is quicker to count the others, often few."""
        return sizes_of(self.starts - (~admissible).nonzero()[0].searchsorted(self.starts))

    def n_missing(self) -> Ints:
        if self.rank is None:
            return np.zeros(len(self.node), dtype=np.intp)
        return sizes_of((self.rank == MISSING_RANK).nonzero()[0].searchsorted(self.starts))

    def known(self, n_missing: Ints) -> "SortedRuns":
        """Without the missing entries, and without the runs that have no others."""
        if not n_missing.any():
            return self
        n_known = sizes_of(self.starts) - n_missing
        run = n_known.nonzero()[0]
        return self._at(ranges(self.starts[run], n_known[run]), run, n_known[run])

    def missing_first(self, n_missing: Ints) -> "SortedRuns":
        """The runs that have both kinds of entry, with the missing ones moved to the front."""
        sizes = sizes_of(self.starts)
        run = ((n_missing > 0) & (n_missing < sizes)).nonzero()[0]
        first, n_known = self.starts[run], (sizes - n_missing)[run]
        firsts = np.column_stack([first + n_known, first]).ravel()
        lengths = np.column_stack([n_missing[run], n_known]).ravel()
        return evolve(self._at(ranges(firsts, lengths), run, sizes[run]), missing_leads=True)

    def _at(self, positions: Ints, run: Ints, sizes: Ints) -> "SortedRuns":
        assert self.rank is not None
        entry, rank = self.entry.take(positions), self.rank.take(positions)
        return SortedRuns(entry, starts_of(sizes), self.node[run], self.pair[run], rank)


def admissible_cuts(
    statistics: RowStatistics,
    runs: SortedRuns,
    objective: Objective,
    least_side: Callable[[Floats, int], Floats] | None,
    weight_before: Ints | None,
    weight_unit: Floats,
) -> Bools:
    """Whether a cut at each position parts two values, and leaves both sides large enough.

    `weight_before` is the running weight at each position, in `weight_unit[run]`. None means that
    every entry weighs 1. `least_side` is C4.5's own rule for the least weight.
    """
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
    running_weight = np.arange(starts[-1] + 1) if weight_before is None else weight_before
    weight, total_weight = left_and_total(running_weight)
    # The left side has less than its share exactly if its mean is the lower one.
    left -= weight * (total / total_weight).repeat(sizes)
    scale = total_weight if isinstance(statistics, OneHotStatistics) else FULL_COUNT
    weight *= (scale / total_weight).repeat(sizes) * (TIE / 1e3)
    kept = np.append((left <= weight) if direction > 0 else (left >= -weight), False)
    if runs.rank is not None and not runs.missing_leads:  # missing against present has no order
        kept[:-1] |= runs.rank == MISSING_RANK
    return kept
