"""Squared error at every cut from one running sum.

A side's cost is Σ w d² − (Σ w d)² / Σ w. The first term adds up to the same for every cut of a
run, so it cancels from the gain and is left out.
"""

import numpy as np

from purtree.criteria.measures import Measure
from purtree.criteria.regression import squared_error
from purtree.split.tally import Tally, VectorTally, accumulated
from purtree.support.arrays import Floats, Ints, sizes_of


def applies(tally: Tally, measure: Measure) -> bool:
    return isinstance(tally, VectorTally) and measure.criterion == squared_error


def costs(
    tally: VectorTally,
    entry: Ints,
    starts: Ints,
    weight_before: Ints | None,
    cuts: Ints,
    n_cuts: Ints,
) -> tuple[Floats, Floats]:
    """Each run's cost, and what remains after each of its cuts, less that common term."""

    def sides(before: Ints | None) -> tuple[Floats, Floats, Floats]:
        at_starts = starts if before is None else before.take(starts)
        total = sizes_of(at_starts).astype(np.float64)
        left = (
            (cuts if before is None else before.take(cuts)) - at_starts[:-1].repeat(n_cuts)
        ).astype(np.float64)
        right = total.repeat(n_cuts)
        right -= left
        return total, left, right

    total, left, right = sides(accumulated(tally.statistics[1].take(entry)))
    total_weight, left_weight, right_weight = sides(weight_before)
    for side, weight in (left, left_weight), (right, right_weight):
        side *= side
        side /= weight
    left += right
    return -total * total / total_weight, np.negative(left, out=left)


def cost_unit(tally: VectorTally) -> Floats:
    """What one unit of those costs is worth in each node."""
    unit: Floats = tally.unit[1] * (tally.unit[1] / tally.unit[0])
    return unit
