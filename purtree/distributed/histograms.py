"""What a partition reports about some nodes: their totals, and their sums by feature and bin."""

import math
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple, TypeAlias, TypeVar, cast

import numpy as np
from attrs import frozen

from purtree.data.rows import Rows, Targets
from purtree.engine.fixed_point import unit_for
from purtree.prediction.routing import Routes, Visits, step
from purtree.support.arrays import Floats, Ints, quotient, starts_of, sum_by
from purtree.targets.classes import ClassMeasure
from purtree.targets.measure import Measure, Totals
from purtree.targets.numbers import NumberMeasure
from purtree.targets.scored import ScoreMeasure

Array = TypeVar("Array", Floats, Ints)
_ROWS_AT_ONCE = 1 << 17

# Every set of sums opens with the counts of entries and of rows. The target's own sums follow.
ENTRIES, ROWS, OWN = 0, 1, 2


@frozen(eq=False)
class Moments:
    """Of a numeric target, `[node]`. `sizes[statistic, node]` adds up absolute values."""

    weight: Floats
    mean: Floats
    squares: Floats
    least: Floats
    most: Floats
    sizes: Floats

    def merged(self, other: "Moments") -> "Moments":
        """By the difference of the means, which loses no digits however large they are."""
        weight = self.weight + other.weight
        share, apart = quotient(other.weight, weight), other.mean - self.mean
        mean = np.where(self.weight == 0, other.mean, self.mean + apart * share)
        squares = self.squares + other.squares + apart * (apart * share * self.weight)
        least, most = np.minimum(self.least, other.least), np.maximum(self.most, other.most)
        return Moments(weight, mean, squares, least, most, self.sizes + other.sizes)


class RowTerms(NamedTuple):
    """Each entry adds its `values` (None for 1) to the sums of its `group`, one of `n_groups`."""

    group: Ints | int
    n_groups: int
    values: list[Floats | None]
    moments: Moments | None = None


@frozen(eq=False)
class ClassSumming:
    """The sums are the weight of each class."""

    measure: ClassMeasure

    @property
    def n_sums(self) -> int:
        return self.measure.n_classes

    def terms(self, y: Targets, weights: Floats | None, node: Ints, centre: Floats) -> RowTerms:
        return RowTerms(cast("Ints", y), self.n_sums, [weights])

    def totals(self, sums: Floats, moments: Moments | None) -> Totals:
        return self.measure.of_counts(sums)

    def units(self, totals: Totals, moments: Moments | None) -> Floats:
        """`[statistic, node]`, for the search's whole numbers."""
        return np.broadcast_to(unit_for(totals.weight), (self.n_sums, len(totals.weight)))

    def weighing(self, statistics: Array) -> Array:
        """Those that make up the weight."""
        return statistics

    def child_centres(self, parent_centre: Floats, sums: Floats) -> Floats:
        return parent_centre


@frozen(eq=False)
class NumberSumming:
    """The sums are the measure's, and then Σ w (y − centre), which gives the children's centres."""

    measure: NumberMeasure
    n_sums: int

    def terms(self, y: Targets, weights: Floats | None, node: Ints, centre: Floats) -> RowTerms:
        y, own_centre = y.astype(np.float64), centre.take(node)
        values = np.vstack([self.measure.statistics(y, own_centre), y - own_centre])
        values = values if weights is None else values * weights
        return RowTerms(0, 1, list(values), _moments(y, node, values, centre))

    def totals(self, sums: Floats, moments: Moments | None) -> Totals:
        assert moments is not None
        is_pure = moments.least == moments.most
        mean = moments.mean.clip(moments.least, moments.most)
        squares = np.where(is_pure, 0.0, moments.squares)
        return self.measure.of_moments(moments.weight, mean, squares, sums[:-1], is_pure)

    def units(self, totals: Totals, moments: Moments | None) -> Floats:
        assert moments is not None
        return unit_for(moments.sizes[:-1])

    def weighing(self, statistics: Array) -> Array:
        return statistics[:1]

    def child_centres(self, parent_centre: Floats, sums: Floats) -> Floats:
        centres: Floats = parent_centre + sums[-1] / sums[0]
        return centres


Summing: TypeAlias = ClassSumming | NumberSumming


def summing_for(measure: Measure, typical_target: float) -> Summing:
    measure = measure.nodes if isinstance(measure, ScoreMeasure) else measure
    if isinstance(measure, ClassMeasure):
        return ClassSumming(measure)
    assert isinstance(measure, NumberMeasure)
    return NumberSumming(measure, 1 + len(measure.statistics(*np.full((2, 1), typical_target))))


def _moments(y: Floats, node: Ints, own: Floats, centre: Floats) -> Moments:
    n_nodes, weights = len(centre), own[0]
    least, most = np.full(n_nodes, np.inf), np.full(n_nodes, -np.inf)
    np.minimum.at(least, node, y)
    np.maximum.at(most, node, y)
    weight = sum_by(node, weights, n_nodes)
    mean = centre + quotient(sum_by(node, weights * (y - centre.take(node)), n_nodes), weight)
    squares = sum_by(node, weights * np.square(y - mean.take(node)), n_nodes)
    sizes = np.array([sum_by(node, size, n_nodes) for size in np.abs(own)])
    return Moments(weight, mean, squares, least, most, sizes)


@frozen(eq=False)
class Bins:
    """Each feature's bins, as a run of all the bins. Its last is for missing values.

    A number's bin is the count of its `edges` below it. A category has a bin for each level.
    """

    edges: dict[int, Floats]
    starts: Ints

    @staticmethod
    def of(edges: dict[int, Floats], n_levels: Ints) -> "Bins":
        sizes = [len(edges[f]) + 1 if f in edges else n for f, n in enumerate(n_levels.tolist())]
        return Bins(edges, starts_of(np.array(sizes) + 1))

    def codes(self, feature: int, values: Floats) -> Ints:
        edges, last = self.edges.get(feature), self.starts[feature + 1] - self.starts[feature] - 1
        if edges is None:
            return np.asarray(np.fmin(values, last), dtype=np.intp)
        codes = _count_below(edges, values)
        codes[np.isnan(values)] = last
        return codes


@frozen(eq=False)
class PartitionSums:
    """Until it is `completed`, its counts may be held as narrow unsigned integers."""

    totals: Floats  # [sum, node]
    moments: Moments | None
    histograms: list[Floats]  # for each feature, [sum, node, bin]

    def merged(self, other: "PartitionSums") -> "PartitionSums":
        moments = self.moments and other.moments and self.moments.merged(other.moments)
        histograms = list(map(_added, self.histograms, other.histograms))
        return PartitionSums(_added(self.totals, other.totals), moments, histograms)


@frozen(eq=False)
class Request:
    """The way to a frontier's nodes, each one's `place` in the report (or -1), and their `centre`s.

    Without `bins`, only the totals are wanted. If every entry `is_whole`, of weight 1, the weight
    counts the entries and rows too, so those sums are left out until `completed`.
    """

    way: tuple[Routes, ...]
    place: Ints
    centre: Floats
    summing: Summing
    bins: Bins | None
    is_whole: bool

    def __call__(self, rows: Rows) -> PartitionSums:
        reports = (self._report(rows, visits) for visits in self._arrivals(rows))
        return reduce(PartitionSums.merged, reports)

    def completed(self, report: PartitionSums) -> PartitionSums:
        def with_counts(sums: Floats) -> Floats:
            sums = sums.astype(np.float64, copy=False)
            if not self.is_whole:
                return sums
            return np.concatenate([[self.summing.measure.weight(sums)] * OWN, sums])

        histograms = list(map(with_counts, report.histograms))
        return PartitionSums(with_counts(report.totals), report.moments, histograms)

    def _arrivals(self, rows: Rows) -> Iterator[Visits]:
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            row = np.arange(first, min(first + _ROWS_AT_ONCE, len(rows)))
            waiting = [(Visits(row, np.zeros(len(row), dtype=np.intp)), 0)]
            while waiting:
                visits, depth = waiting.pop()
                most = 2 * _ROWS_AT_ONCE
                if depth < len(self.way) and self.way[depth].may_overflow(visits, most):
                    waiting += [(half, depth) for half in visits.halves()]
                elif depth < len(self.way):
                    _, onward = step(self.way[depth], visits, rows.features, divide=True)
                    waiting.append((onward, depth + 1))
                else:
                    placed = Visits(visits.row, self.place.take(visits.node), visits.share)
                    yield placed.take((placed.node >= 0).nonzero()[0])

    def _report(self, rows: Rows, visits: Visits) -> PartitionSums:
        n_nodes, node, row = len(self.centre), visits.node, visits.row
        weights = None if self.is_whole else visits.shares() * rows.weights_or_ones().take(row)
        terms = self.summing.terms(rows.target.take(visits.row), weights, node, self.centre)
        group, own, moments = terms.group * np.intp(n_nodes) + node, terms.values, terms.moments

        def by_bin(code: Ints, n_bins: int) -> Floats:
            """`[sum, node, bin]`. The codes are overwritten."""
            code += group * n_bins
            shape = (terms.n_groups, n_nodes, n_bins)

            def total(values: Floats | None) -> Floats:
                return sum_by(code, values, math.prod(shape)).reshape(shape)

            if own[0] is None:
                return _narrowed(total(None))
            counted = [] if self.is_whole else [None, visits.share]
            counts = [total(values).sum(axis=0, keepdims=True) for values in counted]
            return np.concatenate([*counts, *map(total, own)], dtype=np.float64)

        histograms = []
        for feature, n_bins in enumerate(np.diff(self.bins.starts).tolist() if self.bins else []):
            assert self.bins
            code = self.bins.codes(feature, rows.features.column(feature).take(visits.row))
            histograms.append(by_bin(code, n_bins))
        return PartitionSums(by_bin(np.zeros_like(node), 1)[..., 0], moments, histograms)


def _narrowed(counts: Floats) -> Floats:
    """Counts in the smallest type that holds them, since many reports wait for their merge."""
    return counts.astype(np.min_scalar_type(int(counts.max())))


def _added(first: Floats, second: Floats) -> Floats:
    total: Floats = np.add(first, second, dtype=np.float64)
    return _narrowed(total) if first.dtype.kind == "u" else total


def _count_below(edges: Floats, values: Floats) -> Ints:
    """`edges.searchsorted(values)`, several times quicker by halving for all values at once."""
    padded = np.pad(edges, (0, 2 ** len(edges).bit_length() - len(edges)), constant_values=np.inf)
    count = np.zeros(len(values), dtype=np.intp)
    # Buffers are reused: Dask's workers hand freed memory back at once, so new arrays are slow.
    edge, is_below = np.empty(len(values)), np.empty(len(values), dtype=bool)
    for bit in reversed(range(len(edges).bit_length())):
        padded[2**bit - 1 :: 2 ** (bit + 1)].take(count, out=edge, mode="wrap")
        count <<= 1
        count += np.less(edge, values, out=is_below)
    return count
