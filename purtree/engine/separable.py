"""Gini and entropy at every cut in time that does not grow with the number of classes.

Both depend on a side's class counts only through Σ φ(count), with φ(c) = c² or c log₂ c. A row
that joins a side changes one term of that sum, by φ(c + 1) − φ(c), where c counts the earlier
rows of its class. The terms are whole numbers, so the running sums are exact.
"""

import numpy as np

from purtree.engine.fixed_point import OneHotStatistics, accumulated
from purtree.support.arrays import Floats, Ints, run_of, sizes_of
from purtree.targets.measure import Measure
from purtree.traits import Trait

_LEAST_CLASSES = 5  # with fewer, counting each class is quicker


def applies(statistics: OneHotStatistics, measure: Measure, n_entries: int, n_cuts: int) -> bool:
    """With few cuts, as among tied values, counting each class at each is quicker."""
    n_classes = statistics.n_statistics
    pays = n_classes >= _LEAST_CLASSES and n_classes * n_cuts > 2 * n_entries
    has_formula = pays and (measure.has(Trait.GINI) or measure.has(Trait.ENTROPY))
    return has_formula and statistics.weights is None


def risks(
    measure: Measure, labels: Ints, starts: Ints, cuts: Ints, n_cuts: Ints
) -> tuple[Floats, Floats]:
    """The risk of each run, and the risk that remains after each of its `n_cuts` cuts."""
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
