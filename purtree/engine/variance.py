"""Squared error at every cut from one running sum.

A side's risk is Σ w d² − (Σ w d)² / Σ w. The first term adds up to the same for every cut of a
run, so it cancels from the gain and is left out.
"""

import numpy as np

from purtree.engine.fixed_point import DenseStatistics, accumulated
from purtree.support.arrays import Floats, Ints, sizes_of


def risks(
    statistics: DenseStatistics,
    entry: Ints,
    starts: Ints,
    weight_before: Ints | None,
    cuts: Ints,
    n_cuts: Ints,
) -> tuple[Floats, Floats]:
    """Each run's risk, and what remains after each of its cuts, less that common term."""

    def sides(before: Ints | None) -> tuple[Floats, Floats, Floats]:
        at_starts = starts if before is None else before.take(starts)
        total = sizes_of(at_starts).astype(np.float64)
        left = (
            (cuts if before is None else before.take(cuts)) - at_starts[:-1].repeat(n_cuts)
        ).astype(np.float64)
        right = total.repeat(n_cuts)
        right -= left
        return total, left, right

    total, left, right = sides(accumulated(statistics.values[1].take(entry)))
    total_weight, left_weight, right_weight = sides(weight_before)
    for side, weight in (left, left_weight), (right, right_weight):
        side *= side
        side /= weight
    left += right
    return -total * total / total_weight, np.negative(left, out=left)


def risk_unit(statistics: DenseStatistics) -> Floats:
    """What one unit of those risks is worth in each node."""
    unit: Floats = statistics.unit[1] * (statistics.unit[1] / statistics.unit[0])
    return unit
