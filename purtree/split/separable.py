"""Gini and entropy at every cut in time that does not grow with the number of classes.

Both depend on a side's class counts only through Σ φ(count), with φ(c) = c² or c log₂ c. A row
that joins a side changes one term of that sum, by φ(c + 1) − φ(c), where c counts the earlier
rows of its class. The terms are whole numbers, so the running sums are exact.
"""

import numpy as np

from purtree.criteria.classes import entropy, gini
from purtree.criteria.measures import ClassMeasure, Measure
from purtree.split.tally import ClassTally, Tally, accumulated
from purtree.support.arrays import Floats, Ints, run_of, sizes_of

_LEAST_CLASSES = 5  # with fewer, counting each class is quicker


def applies(tally: Tally, measure: Measure) -> bool:
    return (
        isinstance(tally, ClassTally)
        and isinstance(measure, ClassMeasure)
        and tally.n_statistics >= _LEAST_CLASSES
        and tally.weights is None
        and measure.emphasis is None
        and measure.criterion in (gini, entropy)
    )


def pays(tally: Tally, n_entries: int, n_cuts: int) -> bool:
    """With few cuts, as among tied values, counting each class at each is quicker."""
    return tally.n_statistics * n_cuts > 2 * n_entries


def costs(
    measure: Measure, labels: Ints, starts: Ints, cuts: Ints, n_cuts: Ints
) -> tuple[Floats, Floats]:
    """The cost of each run, and the cost that remains after each of its `n_cuts` cuts."""
    sizes = sizes_of(starts)
    count = np.arange(sizes.max() + 1)
    if measure.criterion is gini:
        unit, term = 1.0, count * count
    else:
        bits = count * np.log2(np.maximum(count, 1))
        unit = max(bits[-1], 1.0) / 2.0**62
        term = np.rint(bits / unit).astype(np.int64)

    def cost(size: Ints, terms: Ints) -> Floats:
        return (
            size - terms / size if measure.criterion is gini else (term.take(size) - terms) * unit
        )

    from_left, from_right = _running_terms(labels, sizes, np.diff(term))
    first, last = starts[:-1], starts[1:]
    left = from_left.take(cuts) - from_left.take(first).repeat(n_cuts)
    right = from_right.take(last).repeat(n_cuts) - from_right.take(cuts)
    remaining = cost(cuts - first.repeat(n_cuts), left) + cost(last.repeat(n_cuts) - cuts, right)
    return cost(sizes, sizes_of(from_left.take(starts))), remaining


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
