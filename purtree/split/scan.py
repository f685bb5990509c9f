"""The best cut in each of many sorted runs of entries, all at once.

An entry is a row at a node. A run is one node's entries in the order of one column. A cut at
position p sends the entries of its run before p to the left.
"""

from collections.abc import Callable
from typing import NamedTuple, final

import numpy as np
from attrs import frozen

from purtree.criteria.measures import Measure
from purtree.split import bounds, separable, variance
from purtree.split.limits import Rules, margin_for
from purtree.split.scoring import Scorer
from purtree.split.tally import ClassTally, Tally, VectorTally, accumulated
from purtree.support.arrays import Bools, Floats, Ints, first_least_in_runs, ranges, sizes_of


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
    remaining: Floats  # cost, for classes
    _starts: Ints
    _admissible: Bools
    _weight_before: Ints | None
    _weight_unit: Floats

    def side_weights(self) -> Floats:
        """`[side, item]`"""
        edges = np.array(
            [self._starts.take(self.run), self.position, self._starts.take(self.run + 1)]
        )
        before = edges if self._weight_before is None else self._weight_before.take(edges)
        weights: Floats = (before[1:] - before[:-1]) * self._weight_unit.take(self.run)
        return weights

    def n_cuts(self) -> Ints:
        """How many cuts were admissible."""
        return np.add.reduceat(self._admissible, self._starts[:-1], dtype=np.intp).take(self.run)


def best_cuts(
    tally: Tally,
    runs: Runs,
    rules: Rules,
    tolerance: Floats,
    least_side: Callable[[Floats, int], Floats] | None = None,
    record: Floats | None = None,
) -> BestCuts:
    """Each run's first admissible cut within `tolerance[node]` of its least remaining cost.

    With a `record` of each node's greatest fall so far, which this raises, only the best run of
    a node is sure to get its true best cut.
    """
    starts, entry, measure = runs.starts, runs.entry, rules.measure
    weight_unit = np.ones(len(runs.node)) if tally.unit is None else tally.unit[0].take(runs.node)
    weight_before = None if tally.weights is None else accumulated(tally.weights.take(entry))
    admissible = _admissible(tally, runs, rules, least_side, weight_before, weight_unit)
    if isinstance(tally, ClassTally):
        scores = _score_classes(
            tally, measure, runs, admissible, weight_before, weight_unit, tolerance, record
        )
    else:
        scores = _score_vectors(tally, measure, runs, admissible, weight_before)

    run = sizes_of(scores.cut_starts).nonzero()[0]
    firsts, unit = scores.cut_starts.take(run), scores.unit.take(run)
    best = first_least_in_runs(scores.remaining, firsts, tolerance.take(runs.node.take(run)) / unit)
    remaining = scores.remaining.take(best) * unit
    fall = scores.whole.take(run) * unit - remaining
    return BestCuts(
        run, scores.cuts.take(best), fall, remaining, starts, admissible, weight_before, weight_unit
    )


class _Scores(NamedTuple):
    """The cuts worth scoring, in runs; each run's `whole` cost; and what remains after each cut."""

    cuts: Ints
    cut_starts: Ints
    whole: Floats
    remaining: Floats
    unit: Floats  # of each run's costs


def _score_classes(
    tally: ClassTally,
    measure: Measure,
    runs: Runs,
    admissible: Bools,
    weight_before: Ints | None,
    unit: Floats,
    tolerance: Floats,
    record: Floats | None,
) -> _Scores:
    labels, starts = tally.labels.take(runs.entry), runs.starts
    worthwhile = admissible
    if measure.concave and tally.rows is None:
        worthwhile = _class_boundaries(labels, admissible)

    def scorer() -> Scorer:
        return Scorer.of(measure, tally.running(runs.entry, labels, weight_before), starts, None)

    if record is not None and bounds.apply(measure, tally.n_statistics, starts):
        bounding, margin = scorer(), margin_for(tolerance)
        cuts = bounds.contenders(bounding, starts, admissible, unit, runs.node, record, margin)
        return _scored(bounding, cuts.compress(worthwhile.take(cuts)), starts, unit)
    cuts = worthwhile.nonzero()[0]
    if separable.applies(tally, measure) and separable.pays(tally, len(labels), len(cuts)):
        cut_starts = cuts.searchsorted(starts)
        whole, remaining = separable.costs(measure, labels, starts, cuts, sizes_of(cut_starts))
        return _Scores(cuts, cut_starts, whole, remaining, unit)
    return _scored(scorer(), cuts, starts, unit)


def _score_vectors(
    tally: VectorTally, measure: Measure, runs: Runs, admissible: Bools, weight_before: Ints | None
) -> _Scores:
    cuts, starts = admissible.nonzero()[0], runs.starts
    if variance.applies(tally, measure):
        cut_starts = cuts.searchsorted(starts)
        costs = variance.costs(tally, runs.entry, starts, weight_before, cuts, sizes_of(cut_starts))
        return _Scores(cuts, cut_starts, *costs, variance.cost_unit(tally).take(runs.node))
    scorer = Scorer.of(
        measure, tally.running(runs.entry), starts, tally.unit.take(runs.node, axis=1)
    )
    return _scored(scorer, cuts, starts, np.ones(len(runs.node)))


def _scored(scorer: Scorer, cuts: Ints, starts: Ints, unit: Floats) -> _Scores:
    cut_starts = cuts.searchsorted(starts)
    left, right = scorer.side_costs(cuts, cut_starts)
    return _Scores(cuts, cut_starts, scorer.whole_costs(), left + right, unit)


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
