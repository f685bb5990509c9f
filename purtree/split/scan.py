"""The best cut in each of many sorted runs of entries, all at once.

An entry is a row at a node. A run is one node's entries in the order of one column. A cut at
position p sends the entries of its run before p to the left.
"""

from collections.abc import Callable
from typing import final

import numpy as np
from attrs import frozen

from purtree.criteria.measures import Measure
from purtree.split import separable
from purtree.split.limits import Rules
from purtree.split.tally import ClassTally, Running, Tally, accumulated
from purtree.support.arrays import Bools, Floats, Ints, first_best_in_runs, ranges, sizes_of

_CELLS_AT_ONCE = 1 << 17


@final
@frozen(eq=False)
class Runs:
    """No run is empty. `differs[p]` says that the value at p differs from the one before it."""

    entry: Ints
    starts: Ints
    node: Ints
    differs: Bools | None = None  # None if all do


@final
@frozen(eq=False)
class BestCuts:
    """One item for each `run` that has an admissible cut."""

    run: Ints
    position: Ints
    fall: Floats  # in cost
    remaining: Floats
    left_weight: Floats
    right_weight: Floats
    n_cuts: Ints  # how many were admissible


def best_cuts(
    tally: Tally,
    runs: Runs,
    rules: Rules,
    tolerance: Floats,
    least_side: Callable[[Floats, int], Floats] | None = None,
) -> BestCuts:
    """Each run's first admissible cut within `tolerance[node]` of its least remaining cost."""
    starts, entry = runs.starts, runs.entry
    weight_unit = np.ones(len(runs.node)) if tally.unit is None else tally.unit[0].take(runs.node)
    weight_before = None if tally.weights is None else accumulated(tally.weights.take(entry))
    admissible = _admissible(tally, runs, rules, least_side, weight_before, weight_unit)
    labels = tally.labels.take(entry) if isinstance(tally, ClassTally) else None
    worth_scoring = admissible
    if labels is not None and rules.measure.concave and tally.rows is None:
        worth_scoring = _class_boundaries(labels, admissible)
    cuts = worth_scoring.nonzero()[0]
    cut_starts = cuts.searchsorted(starts)
    run = sizes_of(cut_starts).nonzero()[0]
    if not len(run):
        return BestCuts(run, run, np.empty(0), np.empty(0), np.empty(0), np.empty(0), run)

    whole, remaining, own_unit = _costs(tally, rules.measure, runs, labels, cuts, cut_starts)
    cost_unit = weight_unit.take(run) if own_unit is None else own_unit
    scored_starts = np.append(cut_starts.take(run), len(cuts))
    best = first_best_in_runs(-remaining, scored_starts, tolerance[runs.node[run]] / cost_unit)
    position = cuts.take(best)
    edges = np.array([starts.take(run), position, starts.take(run + 1)])
    sides = np.diff(edges if weight_before is None else weight_before.take(edges), axis=0)
    left_weight, right_weight = sides * weight_unit.take(run)
    n_cuts = np.add.reduceat(admissible, starts[:-1], dtype=np.intp).take(run)
    least = remaining.take(best) * cost_unit
    fall = whole.take(run) * cost_unit - least
    return BestCuts(run, position, fall, least, left_weight, right_weight, n_cuts)


def _admissible(
    tally: Tally,
    runs: Runs,
    rules: Rules,
    least_side: Callable[[Floats, int], Floats] | None,
    weight_before: Ints | None,
    weight_unit: Floats,
) -> Bools:
    """Whether each position, the end included, parts two values and leaves both sides enough."""
    starts = runs.starts
    admissible = np.ones(len(runs.entry) + 1, dtype=bool)
    if runs.differs is not None:
        admissible[:-1] = runs.differs
    admissible[starts] = False
    rows_before = None if tally.rows is None else accumulated(tally.rows.take(runs.entry))
    if rules.min_leaf > 1 or rows_before is not None:
        _require(admissible, starts, rows_before, np.full(len(runs.node), rules.min_leaf))
    if rules.min_leaf_weight or least_side:
        weight = sizes_of(starts if weight_before is None else weight_before.take(starts))
        least = np.full(len(runs.node), rules.least_weight)
        if least_side:
            side = least_side(weight * weight_unit, tally.n_statistics)
            n_rows = sizes_of(starts if rows_before is None else rows_before.take(starts))
            least = np.where(n_rows < 2 * side, np.inf, np.maximum(least, side))
        least = np.minimum(least, weight * weight_unit) / weight_unit
        _require(admissible, starts, weight_before, np.ceil(least).astype(np.int64))
    return admissible


def _require(admissible: Bools, starts: Ints, before: Ints | None, least: Ints) -> None:
    """Strike out cuts with less than `least[run]` on a side. `before=None` counts entries."""
    sizes = sizes_of(starts)
    if before is None:
        margin = np.clip(least, 0, sizes)
        admissible[ranges(starts[:-1], margin)] = False
        admissible[ranges(starts[1:] - margin + 1, margin)] = False
    else:
        left = before[:-1] - before.take(starts[:-1]).repeat(sizes)
        most = sizes_of(before.take(starts)) - least
        admissible[:-1] &= (left >= least.repeat(sizes)) & (left <= most.repeat(sizes))


def _class_boundaries(labels: Ints, admissible: Bools) -> Bools:
    """Drop each cut that has rows of one class, and admissible cuts, on both sides of it.

    From one neighbour to the other only that class moves, and along such a line the remaining
    cost under a concave criterion is concave too, so it is least at an end (Fayyad and Irani).
    """
    is_inner = (labels[1:] == labels[:-1]) & admissible[:-2] & admissible[2:]
    boundaries = admissible.copy()
    boundaries[1:-1] &= ~is_inner
    return boundaries


def _costs(
    tally: Tally, measure: Measure, runs: Runs, labels: Ints | None, cuts: Ints, cut_starts: Ints
) -> tuple[Floats, Floats, float | None]:
    """Each run's cost, the cost left after each cut, and their unit (None for the weights')."""
    if labels is not None and separable.applies(tally, measure):
        return *separable.costs(measure, labels, runs.starts, cuts, sizes_of(cut_starts)), None
    if isinstance(tally, ClassTally):
        assert labels is not None
        running = tally.running(runs.entry, labels)
        return *_costs_from_sums(measure, running, None, runs.starts, cuts, cut_starts), None
    unit = tally.unit.take(runs.node, axis=1)
    running = tally.running(runs.entry)
    return *_costs_from_sums(measure, running, unit, runs.starts, cuts, cut_starts), 1.0


def _costs_from_sums(
    measure: Measure,
    running: Running,
    unit: Floats | None,
    starts: Ints,
    cuts: Ints,
    cut_starts: Ints,
) -> tuple[Floats, Floats]:
    """Score the cuts in blocks, which fit the cache and bound the memory with many classes."""
    edges = running(starts)
    base = edges[:, :-1]
    total = (edges[:, 1:] - base).astype(np.float64)
    total = total if unit is None else total * unit
    remaining = np.empty(len(cuts))
    block = max(_CELLS_AT_ONCE // len(edges), 1024)
    for first in range(0, len(cuts), block):
        in_block = sizes_of(cut_starts.clip(first, first + block))
        whole_left = running(cuts[first : first + block])
        whole_left -= base.repeat(in_block, axis=1)
        left = whole_left.astype(np.float64)
        if unit is not None:
            left *= unit.repeat(in_block, axis=1)
        right = total.repeat(in_block, axis=1)
        right -= left
        np.add(measure.cost(left), measure.cost(right), out=remaining[first : first + block])
    return measure.cost(total), remaining
