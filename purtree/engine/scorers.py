"""Three ways to score the cuts of a sorted column: a general one, and two shortcuts."""

from collections.abc import Callable

import numpy as np
from attrs import frozen

from purtree.engine.fixed_point import DenseStatistics, OneHotStatistics, Running, accumulated
from purtree.engine.runs import SortedRuns
from purtree.support.arrays import Floats, Ints, run_of, sizes_of
from purtree.targets.measure import Measure
from purtree.traits import Trait

_CELLS_AT_ONCE = 1 << 16
_LEAST_CLASSES = 5  # with fewer, counting each class is quicker


@frozen(eq=False)
class SideSums:
    """The sums on both sides of any cut, from running sums. This serves every criterion.

    `base` is the running sum at each run's start, and `total` is each run's own sum, times `unit`.
    """

    measure: Measure
    running: Running
    base: Ints
    total: Floats
    unit: Floats | None

    @staticmethod
    def of(measure: Measure, running: Running, starts: Ints, unit: Floats | None) -> "SideSums":
        edges = running(starts)
        total = (edges[:, 1:] - edges[:, :-1]).astype(np.float64)
        scaled = total if unit is None else total * unit
        return SideSums(measure, running, edges[:, :-1], scaled, unit)

    def at_cuts(self, f: Callable[[Floats], Floats], cuts: Ints, cut_starts: Ints) -> Floats:
        """`f(sums[statistic, side, cut])`, whose last axis is the cut.

        It is called on blocks that fit the cache, and that bound the memory with many classes.
        """
        block = max(_CELLS_AT_ONCE // len(self.total), 1024)
        if len(cuts) <= block:
            return f(self._sides(cuts, sizes_of(cut_starts)))
        results = []
        for first in range(0, len(cuts), block):
            n_cuts = sizes_of(cut_starts.clip(first, first + block))
            results.append(f(self._sides(cuts[first : first + block], n_cuts)))
        return np.concatenate(results, axis=-1)

    def _sides(self, cuts: Ints, n_cuts: Ints) -> Floats:
        sides = np.empty((len(self.total), 2, len(cuts)))
        if len(cuts):
            whole_left = self.running(cuts)
            whole_left -= self.base.repeat(n_cuts, axis=1)
            sides[:, 0] = whole_left
            if self.unit is not None:
                sides[:, 0] *= self.unit.repeat(n_cuts, axis=1)
            np.subtract(self.total.repeat(n_cuts, axis=1), sides[:, 0], out=sides[:, 1])
        return sides


def variance_risks(
    statistics: DenseStatistics,
    runs: SortedRuns,
    weight_before: Ints | None,
    cuts: Ints,
    n_cuts: Ints,
) -> tuple[Floats, Floats]:
    """Squared error from one running sum: each run's risk, and what remains after each cut.

    A side's risk is Σ w d² − (Σ w d)² / Σ w, where d is a target less its node's mean. The first
    term adds up to the same for every cut of a run, so it cancels from the gain and is left out.
    Several outputs add their risks.
    """
    starts = runs.starts

    def sides(before: Ints | None) -> tuple[Floats, Floats, Floats]:
        at_starts = starts if before is None else before.take(starts)
        total = sizes_of(at_starts).astype(np.float64)
        left, base = np.empty(len(cuts)), at_starts[:-1]
        np.subtract(cuts if before is None else before.take(cuts), base.repeat(n_cuts), out=left)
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
    worths = (units / units.max(axis=0)) ** 2
    for values, worth in zip(statistics.values[1:-1], worths, strict=True):
        own_before, own_after = of_output(values)
        before += own_before * worth
        after += own_after * worth.repeat(n_cuts)
    return before, after


def risk_unit(statistics: DenseStatistics) -> Floats:
    """What one unit of those risks is worth in each node."""
    largest = statistics.unit[1:-1].max(axis=0)
    unit: Floats = largest * (largest / statistics.unit[0])
    return unit


def is_separable(
    statistics: OneHotStatistics, measure: Measure, n_entries: int, n_cuts: int
) -> bool:
    """With few cuts, as among tied values, counting each class at each is quicker."""
    n_classes = statistics.n_statistics
    pays = n_classes >= _LEAST_CLASSES and n_classes * n_cuts > 2 * n_entries
    has_formula = pays and (measure.has(Trait.GINI) or measure.has(Trait.ENTROPY))
    return has_formula and statistics.weights is None


def separable_risks(
    measure: Measure, labels: Ints, starts: Ints, cuts: Ints, n_cuts: Ints
) -> tuple[Floats, Floats]:
    """The same for Gini and entropy, in time that does not grow with the number of classes.

    Both depend on a side's class counts only through Σ φ(count), with φ(c) = c² or c log₂ c. A row
    that joins a side changes one term of that sum, by φ(c + 1) − φ(c), where c counts the earlier
    rows of its class. The terms are whole numbers, so the running sums are exact.
    """
    sizes, is_gini = sizes_of(starts), measure.has(Trait.GINI)
    count = np.arange(sizes.max() + 1)
    if is_gini:
        unit, term = 1.0, count * count
    else:
        bits = count * np.log2(np.maximum(count, 1))
        unit = max(bits[-1], 1.0) / 2.0**62
        term = np.rint(bits / unit).astype(np.int64)
        unit /= measure.in_bits()

    def risk(size: Ints, terms: Ints) -> Floats:
        return size - terms / size if is_gini else (term.take(size) - terms) * unit

    from_left, from_right = _running_terms(labels, sizes, np.diff(term))
    first, last = starts[:-1], starts[1:]
    left = from_left.take(cuts) - from_left.take(first).repeat(n_cuts)
    right = from_right.take(last).repeat(n_cuts) - from_right.take(cuts)
    remaining = risk(cuts - first.repeat(n_cuts), left) + risk(last.repeat(n_cuts) - cuts, right)
    return risk(sizes, sizes_of(from_left.take(starts))), remaining


def _running_terms(labels: Ints, sizes: Ints, step: Ints) -> tuple[Ints, Ints]:
    """Running sums of what each row adds to Σ φ when its run is read from each end."""
    by_class = labels.argsort(kind="stable")
    run, label = run_of(sizes).take(by_class), labels.take(by_class)
    opens = np.ones(len(labels) + 1, dtype=bool)
    opens[1:-1] = (run[1:] != run[:-1]) | (label[1:] != label[:-1])
    group_starts = opens.nonzero()[0]
    group_sizes = sizes_of(group_starts)
    earlier = np.arange(len(labels)) - group_starts[:-1].repeat(group_sizes)
    later = (group_sizes - 1).repeat(group_sizes) - earlier
    steps = np.empty((2, len(labels)), dtype=np.int64)
    steps[0][by_class], steps[1][by_class] = step.take(earlier), step.take(later)
    from_left, from_right = accumulated(steps)
    return from_left, from_right
