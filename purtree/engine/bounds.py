"""Ruling out whole stretches of cuts at once.

Under a concave, non-negative criterion, a side's risk never falls when rows join it. Any cut in a
stretch has at least the rows before the stretch on its left, and those after it on its right, so
their two risks bound what it can leave. A stretch whose bound cannot beat the node's best cut so
far, on any column, need not be scored.
"""

from collections.abc import Callable

import numpy as np

from purtree.engine.results import RunBounds
from purtree.support.arrays import Bools, Floats, Ints, ranges, sizes_of, starts_of
from purtree.targets.measure import Measure

_LEAST_ENTRIES, _LEAST_RUN, _MOST_CLASSES = 5000, 200, 8


def typical_run(starts: Ints) -> float:
    """The size of the run that the average entry lies in."""
    sizes = sizes_of(starts)
    return float(sizes @ sizes) / int(starts[-1])


def are_worthwhile(starts: Ints) -> bool:
    return bool(starts[-1] > _LEAST_ENTRIES and typical_run(starts) >= _LEAST_RUN)


def suit_classes(measure: Measure, n_classes: int, starts: Ints) -> bool:
    """Whether the bounds are both true and worth their time, for classes."""
    return are_worthwhile(starts) and n_classes <= _MOST_CLASSES and measure.rises_with_rows()


def contenders(
    side_risks: Callable[[Ints, Ints], Floats],
    whole: Floats,
    starts: Ints,
    admissible: Bools,
    unit: Floats,
    run_bounds: RunBounds,
    tolerance: Floats,
) -> Ints:
    """The positions that may yet win in their node. The other arrays are `[run]`.

    `side_risks(cuts, cut_starts)` gives `[side, cut]`, and `whole` is each run's risk.
    The ends of the stretches are cuts too, so they raise the best so far first.
    """
    length = max(int(typical_run(starts) ** 0.5 / 2), 8)
    n_stretches = (sizes_of(starts) + length - 1) // length
    stretch_starts = starts_of(n_stretches)
    first = np.arange(stretch_starts[-1]) * length
    first += (starts[:-1] - stretch_starts[:-1] * length).repeat(n_stretches)
    is_inner = np.ones(len(first), dtype=bool)
    is_inner[stretch_starts[:-1]] = False
    inner = is_inner.nonzero()[0]

    # The risks of the two sides at the start of each stretch; both count as 0 where a run starts.
    left, right = np.zeros((2, len(first) + 1))
    inner_starts = stretch_starts - np.arange(len(starts))
    left[inner], right[inner] = side_risks(first.take(inner), inner_starts)
    reached = np.where(admissible.take(first), (left + right)[:-1], np.inf)
    decrease = (whole - np.minimum.reduceat(reached, stretch_starts[:-1])) * unit
    run_bounds.update_best(
        slice(None), decrease - tolerance
    )  # the run may settle for a tie with that cut

    most = whole - run_bounds.least_to_win(tolerance) / unit
    open_ = (left[:-1] + right[1:] <= most.repeat(n_stretches)).nonzero()[0]
    return ranges(first.take(open_), sizes_of(np.append(first, starts[-1])).take(open_))
