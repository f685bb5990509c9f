"""The search under a quantile's loss, which no fixed number of running sums can give.

A side's risk is q Σ w y, less Σ w y over its lowest share q of the weight.
For cuts, that sum comes from a wavelet matrix: the entries are parted by each bit of their
target's rank in turn, and every side follows its quantile down, in O(log n) steps for all at once.
"""

from typing import NamedTuple

import numpy as np
from attrs import frozen

from purtree.engine.fixed_point import DenseStatistics, accumulated
from purtree.support.arrays import Floats, Ints, order_within, quotient, sizes_of, sum_by


def ranks_within(y: Floats, starts: Ints) -> Ints:
    """Each target's place among the distinct ones of its run."""
    order = order_within(y, starts)
    rising, ranks = y.take(order), np.empty(len(y), dtype=np.int32)
    overall = np.append(0, (rising[1:] != rising[:-1]).cumsum())
    ranks[order] = overall - overall.take(starts[:-1]).repeat(sizes_of(starts))
    return ranks


class _Bit(NamedTuple):
    """Running counts of the zeros before parting by a bit, and running sums after it."""

    zeros: Ints
    weight: Ints | None
    excess: Ints


@frozen(eq=False)
class Quantiles:
    """The risks of stretches of some runs' entries, in units of the second statistic."""

    q: float
    starts: Ints
    top: _Bit
    bits: list[_Bit]

    @staticmethod
    def of(statistics: DenseStatistics, entry: Ints, starts: Ints, q: float) -> "Quantiles":
        assert statistics.rank is not None
        rank, excess = statistics.rank.take(entry), statistics.values[1].take(entry)
        weights = None if statistics.weights is None else statistics.weights.take(entry)

        def running(zeros: Ints) -> _Bit:
            weight = None if weights is None else accumulated(weights)
            return _Bit(zeros, weight, accumulated(excess))

        top, bits = running(starts), []
        for bit in reversed(range(int(rank.max(initial=0)).bit_length())):
            is_zero = (rank & (1 << bit)) == 0
            order = np.concatenate([is_zero.nonzero()[0], (~is_zero).nonzero()[0]])
            rank, excess = rank.take(order), excess.take(order)
            weights = None if weights is None else weights.take(order)
            bits.append(running(accumulated(is_zero)))
        return Quantiles(q, starts, top, bits)

    def whole(self) -> Floats:
        return self._risks(np.array([self.starts[:-1], self.starts[1:]]))

    def sides(self, cuts: Ints, cut_starts: Ints) -> Floats:
        """`[side, cut]`"""
        n_cuts = sizes_of(cut_starts)
        first, last = self.starts[:-1].repeat(n_cuts), self.starts[1:].repeat(n_cuts)
        return self._risks(np.array([[first, cuts], [cuts, last]]))

    def _risks(self, ends: Ints) -> Floats:
        """Of the stretches from `ends[0]` to `ends[1]`."""

        def between(running: Ints | None, ends: Ints) -> Floats:
            at = ends if running is None else running.take(ends)
            sums: Floats = (at[1] - at[0]).astype(np.float64)
            return sums

        wanted, last = self.q * between(self.top.weight, ends), self.top
        risk = self.q * between(self.top.excess, ends)
        for last in self.bits:
            low = last.zeros.take(ends)
            weight = between(last.weight, low)
            is_higher = wanted > weight
            risk -= is_higher * between(last.excess, low)
            wanted -= is_higher * weight
            ends = np.where(is_higher, last.zeros[-1] + ends - low, low)
        return risk - wanted * quotient(between(last.excess, ends), between(last.weight, ends))


@frozen(eq=False)
class ValueCounts:
    """The statistics of `QuantileMeasure`, for nodes of at most `n_values` distinct targets."""

    dense: DenseStatistics
    node: Ints  # of each entry
    n_values: int
    rows: None = None
    unit: None = None  # the sums are in true units, and exact since a unit is a power of two

    @property
    def n_statistics(self) -> int:
        return 2 + 2 * self.n_values

    def sums(self, entry: Ints, group: Ints, n_groups: int) -> Floats:
        assert self.dense.rank is not None
        values = self.dense.values[:, entry] * self.dense.unit[:, self.node.take(entry)]
        cell = self.dense.rank.take(entry) * np.intp(n_groups) + group
        sums = np.empty((self.n_statistics, n_groups))
        for total, up_to, own in zip(sums, np.split(sums[2:], 2), values, strict=False):
            sum_by(cell, own, up_to.size).reshape(up_to.shape).cumsum(axis=0, out=up_to)
            total[:] = up_to[-1]
        return sums
