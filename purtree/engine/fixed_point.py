"""Row statistics as integers, so that every sum of them is exact.

Each node counts in its own unit, a power of two, chosen so that its total is near 2⁵². Sums then
do not depend on the order of the rows, no rounding leaks from one node into the next, and a
class that is absent from a side has a share of exactly zero. A running total across nodes may
wrap around, which leaves its differences intact.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from attrs import frozen

from purtree.support.arrays import Bools, Floats, Ints, run_of, sizes_of, sum_by

# Maps rising positions in an ordering of entries to the sums before them, `[statistic, position]`.
Running: TypeAlias = Callable[[Ints], Ints]

FULL_COUNT = 2.0**52  # a node's total is from half of this many units up to all
_FEW_CLASSES, _MOST_KEPT = 8, 1 << 19


@frozen(eq=False)
class OneHotStatistics:
    """For classes: each entry's class and integer weight (None for 1), in `unit[0, node]`."""

    labels: Ints
    n_statistics: int
    weights: Ints | None = None
    unit: Floats | None = None
    rows: Ints | None = None  # how many rows each entry counts as: a bin on Dask is many

    @staticmethod
    def of(
        labels: Ints, n_classes: int, weights: Floats | None, starts: Ints
    ) -> "OneHotStatistics":
        if weights is None:
            return OneHotStatistics(labels, n_classes)
        whole, unit = to_integers(weights[None], starts)
        return OneHotStatistics(labels, n_classes, np.maximum(whole[0], weights > 0), unit)

    def sums(self, entry: Ints, group: Ints, n_groups: int) -> Floats:
        """Sums in units, `[class, group]`. A group must lie within one node."""
        cell = self.labels.take(entry) * np.intp(n_groups) + group
        weights = None if self.weights is None else self.weights.take(entry).astype(np.float64)
        return sum_by(cell, weights, self.n_statistics * n_groups).reshape(self.n_statistics, -1)

    def running(
        self, entry: Ints, labels: Ints, overall: Ints | None, marks: tuple[Ints, ...] | None
    ) -> Running:
        """Running sums over these entries. `overall` is their running weight; None if each is 1.

        `marks` holds all the positions that will be asked for, if those are known.
        """
        weights = None if self.weights is None else self.weights.take(entry)
        if self.n_statistics > _FEW_CLASSES:
            counted = partial(_sums_before, labels, weights, self.n_statistics)
            if marks is None or len(marks[0]) * self.n_statistics > _MOST_KEPT:
                return counted
            known = np.sort(np.concatenate(marks), kind="stable")
            table = counted(known)
            return lambda positions: table.take(known.searchsorted(positions), axis=1)
        later_classes = labels == np.arange(1, self.n_statistics, dtype=labels.dtype)[:, None]
        totals = accumulated(later_classes if weights is None else later_classes * weights)

        def before(positions: Ints) -> Ints:
            sums = np.empty((self.n_statistics, len(positions)), dtype=np.int64)
            totals.take(positions, axis=1, out=sums[1:], mode="clip")
            whole = positions if overall is None else overall.take(positions)
            np.subtract(whole, sums[1] if len(sums) == 2 else sums[1:].sum(axis=0), out=sums[0])
            return sums

        return before


@frozen(eq=False)
class DenseStatistics:
    """For numbers: each entry's integer `values[statistic, entry]`, in `unit[statistic, node]`."""

    values: Ints
    unit: Floats
    weights: Ints | None  # in the first statistic's unit; None if each is 1
    rows: Ints | None = None
    rank: Ints | None = None  # of each entry's target in its node, for quantiles

    @staticmethod
    def of(statistics: Floats, weights: Floats | None, starts: Ints) -> "DenseStatistics":
        """From `statistics[statistic, entry]` at weight 1, of which the first is that 1."""
        if weights is None:
            whole, unit = to_integers(statistics[1:], starts)
            values = np.ones(statistics.shape, np.int64)
            units = np.ones((len(statistics), len(starts) - 1))
            values[1:], units[1:] = whole, unit
            return DenseStatistics(values, units, None)
        whole, unit = to_integers(statistics * weights, starts)
        np.maximum(whole[0], 1, out=whole[0])
        return DenseStatistics(whole, unit, whole[0])

    @property
    def n_statistics(self) -> int:
        return len(self.values)

    def sums(self, entry: Ints, group: Ints, n_groups: int) -> Floats:
        """Sums in units, `[statistic, group]`. A group must lie within one node."""
        return np.array([sum_by(group, row.take(entry), n_groups) for row in self.values])

    def running(self, entry: Ints) -> Running:
        totals = accumulated(self.values.take(entry, axis=1))
        return lambda positions: totals.take(positions, axis=1)


RowStatistics: TypeAlias = OneHotStatistics | DenseStatistics


def to_integers(values: Floats, starts: Ints) -> tuple[Ints, Floats]:
    """`values[statistic, entry]` as integers, and their `unit[statistic, node]`."""
    unit = unit_for(np.add.reduceat(np.abs(values), starts[:-1], axis=1))
    return np.rint(values / unit.repeat(sizes_of(starts), axis=1)).astype(np.int64), unit


def unit_for(totals: Floats) -> Floats:
    unit: Floats = np.ldexp(1.0, np.maximum(np.frexp(totals)[1] - 52, -1074))
    return unit


def accumulated(values: Ints | Bools) -> Ints:
    """Along the last axis, the sum before each position, and then the total."""
    totals = np.empty((*values.shape[:-1], values.shape[-1] + 1), dtype=np.int64)
    totals[..., 0] = 0
    totals[..., 1:] = values
    for row in totals.reshape(-1, totals.shape[-1]):  # a 2-D cumsum would hold the GIL
        row.cumsum(out=row)
    return totals


def _sums_before(labels: Ints, weights: Ints | None, n_classes: int, positions: Ints) -> Ints:
    """Running sums for many classes, in memory that grows with the positions asked for."""
    end = positions[-1]
    cell = np.multiply(labels[:end], len(positions), dtype=np.intp)
    cell += run_of(sizes_of(np.concatenate(((0,), positions))))
    if weights is None:
        sums = np.bincount(cell, minlength=n_classes * len(positions))
    else:
        sums = np.zeros(n_classes * len(positions), dtype=np.int64)
        np.add.at(sums, cell, weights[:end])
    return sums.reshape(n_classes, -1).cumsum(axis=1)
