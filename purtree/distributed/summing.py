"""What a partition adds up for each kind of target that works on Dask."""

from typing import NamedTuple, TypeAlias, TypeVar, cast, final

import numpy as np
from attrs import frozen

from purtree.data.rows import Targets
from purtree.engine.fixed_point import unit_for
from purtree.support.arrays import Floats, Ints, quotient, sum_by
from purtree.targets.class_measure import ClassMeasure
from purtree.targets.measure import Measure, Totals
from purtree.targets.number_measure import NumberMeasure
from purtree.targets.scored import ScoreMeasure

Array = TypeVar("Array", Floats, Ints)


@final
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
        return Moments(
            weight,
            np.where(self.weight == 0, other.mean, self.mean + apart * share),
            self.squares + other.squares + apart * (apart * share * self.weight),
            np.minimum(self.least, other.least),
            np.maximum(self.most, other.most),
            self.sizes + other.sizes,
        )


class Terms(NamedTuple):
    """Each entry adds its `values` (None for 1) to the sums of its `group`, one of `n_groups`."""

    group: Ints | int
    n_groups: int
    values: list[Floats | None]
    moments: Moments | None = None


@final
@frozen(eq=False)
class ClassSumming:
    """The sums are the weight of each class."""

    measure: ClassMeasure

    @property
    def n_sums(self) -> int:
        return self.measure.n_classes

    def terms(self, y: Targets, weights: Floats | None, node: Ints, centre: Floats) -> Terms:
        return Terms(cast("Ints", y), self.n_sums, [weights])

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


@final
@frozen(eq=False)
class NumberSumming:
    """The sums are the measure's, and then Σ w (y − centre), which gives the children's centres."""

    measure: NumberMeasure
    n_sums: int

    def terms(self, y: Targets, weights: Floats | None, node: Ints, centre: Floats) -> Terms:
        y, own_centre = y.astype(np.float64), centre.take(node)
        values = np.vstack([self.measure.statistics(y, own_centre), y - own_centre])
        values = values if weights is None else values * weights
        return Terms(0, 1, list(values), _moments(y, node, values, centre))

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
    return Moments(
        weight,
        mean,
        squares,
        least,
        most,
        np.array([sum_by(node, size, n_nodes) for size in np.abs(own)]),
    )
