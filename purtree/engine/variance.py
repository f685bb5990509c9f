"""Squared error at every cut from one running sum.

A side's risk is Σ w d² − (Σ w d)² / Σ w. The first term adds up to the same for every cut of a
run, so it cancels from the gain and is left out. Several outputs add their risks.
"""

import numpy as np

from purtree.engine.fixed_point import DenseStatistics, accumulated
from purtree.engine.runs import SortedRuns
from purtree.support.arrays import Floats, Ints, sizes_of


def risks(
    statistics: DenseStatistics,
    runs: SortedRuns,
    weight_before: Ints | None,
    cuts: Ints,
    n_cuts: Ints,
) -> tuple[Floats, Floats]:
    """Each run's risk, and what remains after each of its cuts, less that common term."""
    starts = runs.starts

    def sides(before: Ints | None) -> tuple[Floats, Floats, Floats]:
        at_starts = starts if before is None else before.take(starts)
        total = sizes_of(at_starts).astype(np.float64)
        left = (
            (cuts if before is None else before.take(cuts)) - at_starts[:-1].repeat(n_cuts)
        ).astype(np.float64)
        right = total.repeat(n_cuts)
        right -= left
        return total, left, right

    total_weight, left_weight, right_weight = sides(weight_before)

    def of_output(values: Ints) -> tuple[Floats, Floats]:
        total, left, right = sides(accumulated(values.take(runs.entry)))
        for side, weight in (left, left_weight), (right, right_weight):
            side *= side
            side /= weight
        left += right
        return -total * total / total_weight, np.negative(left, out=left)

    if statistics.n_statistics == 3:
        return of_output(statistics.values[1])
    before, after = np.zeros(len(n_cuts)), np.zeros(len(cuts))
    units = statistics.unit[1:-1].take(runs.node, axis=1)
    for values, worth in zip(
        statistics.values[1:-1], (units / units.max(axis=0)) ** 2, strict=True
    ):
        own_before, own_after = of_output(values)
        before += own_before * worth
        after += own_after * worth.repeat(n_cuts)
    return before, after


def risk_unit(statistics: DenseStatistics) -> Floats:
    """What one unit of those risks is worth in each node."""
    largest = statistics.unit[1:-1].max(axis=0)
    unit: Floats = largest * (largest / statistics.unit[0])
    return unit
