"""The best cut of numeric columns, and the place of missing values in it."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple, TypeAlias

import numpy as np
from attrs import evolve, frozen

from purtree.engine import bounds
from purtree.engine.fixed_point import DenseStatistics, OneHotStatistics, RowStatistics, accumulated
from purtree.engine.quantiles import Quantiles
from purtree.engine.results import (
    BestSoFar,
    BestSplits,
    NodeBatch,
    RunBounds,
    branch_stats_of,
    counts_only,
)
from purtree.engine.runs import SortedRuns, admissible_cuts, keeps_direction
from purtree.engine.scorers import (
    SideSums,
    is_separable,
    risk_unit,
    separable_risks,
    variance_risks,
)
from purtree.prediction.split_table import SplitTable
from purtree.split.numbers import Cuts
from purtree.split.objective import Objective
from purtree.split.selection import degrees_of_freedom
from purtree.support.arrays import Bools, Floats, Ints, first_least_in_runs, sizes_of
from purtree.targets.measure import Measure
from purtree.targets.quantiles import QuantileMeasure
from purtree.traits import Trait

# Makes the splits on some features that fall between the entries `below` and `above`.
SplitsBetween: TypeAlias = Callable[[Ints, Ints, Ints], SplitTable]


@frozen(eq=False)
class BestCuts:
    """The best cut of each run that has an admissible one. `run` and the next two are `[item]`."""

    run: Ints
    position: Ints
    decrease: Floats
    runs: SortedRuns
    scorer: SideSums | None  # unless a shortcut did without one
    _count_cuts: Callable[[], Ints]  # of every run
    _weight_before: Ints | None
    _weight_unit: Floats

    @property
    def pair(self) -> Ints:
        return self.runs.pair.take(self.run)

    @property
    def node(self) -> Ints:
        return self.runs.node.take(self.run)

    def take(self, items: Bools) -> "BestCuts":
        run, position, decrease = self.run[items], self.position[items], self.decrease[items]
        return evolve(self, run=run, position=position, decrease=decrease)

    def neighbours(self) -> tuple[Ints, Ints]:
        """The entries on either side of each cut."""
        return self.runs.entry.take(self.position - 1), self.runs.entry.take(self.position)

    def rank_below(self) -> Ints:
        assert self.runs.rank is not None
        return self.runs.rank.take(self.position - 1)

    def side_weights(self) -> Floats:
        """`[side, item]`"""
        starts = self.runs.starts
        edges = np.array([starts.take(self.run), self.position, starts.take(self.run + 1)])
        before = edges if self._weight_before is None else self._weight_before.take(edges)
        weights: Floats = (before[1:] - before[:-1]) * self._weight_unit.take(self.run)
        return weights

    def n_cuts(self) -> Ints:
        """How many cuts were admissible."""
        return self._count_cuts()[self.run]


def search_numbers(
    batch: NodeBatch,
    statistics: RowStatistics,
    runs: SortedRuns,
    rules: Cuts,
    splits_between: SplitsBetween,
    best_so_far: BestSoFar | None = None,
) -> list[BestSplits[SplitTable]]:
    """The best split of each run.

    Under missing="learned", the missing entries are tried on both sides. One scan has them at the
    end of each run, where they go right and the last cut parts them from all the rest. A second
    scan has them at the front. Under the other policies, they are left out of the search.
    """
    objective = batch.objective
    tolerance = np.maximum(batch.tolerance, rules.tolerance) * batch.adjusted_weight

    def scan(runs: SortedRuns) -> BestCuts:
        return best_cuts(statistics, runs, objective, tolerance, rules.least_side, best_so_far)

    def result(
        best: BestCuts, n_cuts: Callable[[], Ints], missing_to: Ints | int
    ) -> BestSplits[SplitTable]:
        pair, node, (below, above) = best.pair, best.node, best.neighbours()
        branch_stats = None
        if best_so_far is None:
            branch_stats = branch_stats_of(best.side_weights(), batch.weight.take(node), n_cuts())
        elif best_so_far.charges:
            branch_stats = counts_only(n_cuts())
        gain = best.decrease / batch.adjusted_weight.take(node)

        def make_splits(items: Ints) -> SplitTable:
            return splits_between(pair[items] // len(batch), below[items], above[items])

        return BestSplits(pair, gain, make_splits, missing_to, branch_stats)

    n_missing = runs.n_missing()
    if not (objective.places_missing and n_missing.any()):
        best = scan(runs.known(n_missing))
        return [result(best, best.n_cuts, -1)]

    on_right, on_left = scan(runs), scan(runs.missing_first(n_missing))
    left_run = runs.pair.searchsorted(on_left.pair)
    wins = _left_wins(on_left, left_run, on_right, tolerance.take(on_left.node))

    @cache
    def n_cuts() -> Ints:
        both = np.zeros(len(runs.pair), dtype=np.intp)
        both[on_right.run] = on_right.n_cuts()
        both[left_run] += on_left.n_cuts()
        return both

    return [
        result(on_right, lambda: n_cuts()[on_right.run], np.where(n_missing[on_right.run], 1, -1)),
        result(on_left.take(wins), lambda: n_cuts()[left_run[wins]], 0),
    ]


def _left_wins(on_left: BestCuts, run: Ints, on_right: BestCuts, tolerance: Floats) -> Bools:
    """Where missing rows do better on the left. In a tie, the lower cut wins, and then the left."""
    n_runs = len(on_right.runs.pair)
    to_beat, rank_to_beat = np.full(n_runs, -np.inf), np.zeros(n_runs, dtype=np.int32)
    to_beat[on_right.run], rank_to_beat[on_right.run] = on_right.decrease, on_right.rank_below()
    lead, is_lower = on_left.decrease - to_beat[run], on_left.rank_below() <= rank_to_beat[run]
    wins: Bools = (lead > tolerance) | ((lead >= -tolerance) & is_lower)
    return wins


class _Scores(NamedTuple):
    """The cuts worth scoring, in runs, with the risk `before` each run and `after` each cut."""

    cuts: Ints
    cut_starts: Ints
    before: Floats
    after: Floats
    unit: Floats  # of each run's risks
    scorer: SideSums | None = None


def best_cuts(
    statistics: RowStatistics,
    runs: SortedRuns,
    objective: Objective,
    tolerance: Floats,
    least_side: Callable[[Floats, int], Floats] | None = None,
    best_so_far: BestSoFar | None = None,
) -> BestCuts:
    """The best admissible cut of each run: of those that tie within `tolerance[node]`, the first.

    Given `best_so_far`, this raises it and skips the cuts that cannot reach it. A run that cannot
    win its node may then get a worse cut than its best.
    """
    unit, weights = statistics.unit, statistics.weights
    weight_unit = np.ones(len(runs.node)) if unit is None else unit[0].take(runs.node)
    weight_before = None if weights is None else accumulated(weights.take(runs.entry))
    weighing = weight_before, weight_unit
    admissible = admissible_cuts(statistics, runs, objective, least_side, *weighing)
    if objective.direction:
        admissible &= keeps_direction(statistics, runs, weight_before, objective.direction)
    tolerance, measure = tolerance.take(runs.node), objective.measure
    count_cuts = cache(lambda: runs.count(admissible))

    def freedom() -> tuple[Floats, Floats]:
        n_cuts = count_cuts()
        # Missing rows that are to be placed are tried in a second scan, whose cuts count too.
        n_rows = sizes_of(runs.starts)
        most = n_cuts + n_rows if objective.places_missing and runs.rank is not None else n_cuts
        return degrees_of_freedom(n_cuts, True), degrees_of_freedom(most, True)

    run_bounds = best_so_far.among(runs.node, freedom) if best_so_far and len(runs.node) else None
    if isinstance(statistics, OneHotStatistics):
        scores = _score_one_hot(
            statistics, measure, runs, admissible, *weighing, tolerance, run_bounds
        )
    elif isinstance(measure, QuantileMeasure):
        scores = _score_quantiles(statistics, measure, runs, admissible, tolerance, run_bounds)
    else:
        scores = _score_dense(statistics, measure, runs, admissible, weight_before)

    run = sizes_of(scores.cut_starts).nonzero()[0]
    risk_unit = scores.unit.take(run)
    firsts = scores.cut_starts.take(run)
    best = first_least_in_runs(scores.after, firsts, tolerance.take(run) / risk_unit)
    decrease = (scores.before.take(run) - scores.after.take(best)) * risk_unit
    if run_bounds is not None:
        run_bounds.update_best(run, decrease)
    position = scores.cuts.take(best)
    if measure.is_score:  # which may forbid every cut of a run
        allowed = decrease > -np.inf
        run, position, decrease = run[allowed], position[allowed], decrease[allowed]
    return BestCuts(run, position, decrease, runs, scores.scorer, count_cuts, *weighing)


def _score_one_hot(
    statistics: OneHotStatistics,
    measure: Measure,
    runs: SortedRuns,
    admissible: Bools,
    weight_before: Ints | None,
    unit: Floats,
    tolerance: Floats,
    run_bounds: RunBounds | None,
) -> _Scores:
    """For classes: by bounds in long runs, by a formula for many classes, or else by sums."""
    labels, starts = statistics.labels.take(runs.entry), runs.starts
    worthwhile = admissible
    if measure.has(Trait.CONCAVE) and statistics.rows is None:
        worthwhile = _class_boundaries(labels, admissible)

    def scorer(cuts: Ints | None = None) -> SideSums:
        marks = None if cuts is None else (cuts, starts)
        running = statistics.running(runs.entry, labels, weight_before, marks)
        return SideSums.of(measure, running, starts, unit[None] if measure.is_score else None)

    if run_bounds is not None and bounds.suit_classes(measure, statistics.n_statistics, starts):
        bounding = scorer()
        bounded = partial(bounding.at_cuts, measure.risk), measure.risk(bounding.total)
        cuts = bounds.contenders(*bounded, starts, admissible, unit, run_bounds, tolerance)
        return _scored(bounding, cuts.compress(worthwhile.take(cuts)), starts, unit)
    cuts = worthwhile.nonzero()[0]
    if is_separable(statistics, measure, len(labels), len(cuts)):
        cut_starts = cuts.searchsorted(starts)
        risks = separable_risks(measure, labels, starts, cuts, sizes_of(cut_starts))
        return _Scores(cuts, cut_starts, *risks, unit)
    return _scored(scorer(cuts), cuts, starts, np.ones(len(unit)) if measure.is_score else unit)


def _score_dense(
    statistics: DenseStatistics,
    measure: Measure,
    runs: SortedRuns,
    admissible: Bools,
    weight_before: Ints | None,
) -> _Scores:
    cuts, starts = admissible.nonzero()[0], runs.starts
    if measure.has(Trait.VARIANCE):
        cut_starts = cuts.searchsorted(starts)
        risks = variance_risks(statistics, runs, weight_before, cuts, sizes_of(cut_starts))
        return _Scores(cuts, cut_starts, *risks, risk_unit(statistics).take(runs.node))
    unit = statistics.unit.take(runs.node, axis=1)
    scorer = SideSums.of(measure, statistics.running(runs.entry), starts, unit)
    return _scored(scorer, cuts, starts, np.ones(len(runs.node)))


def _score_quantiles(
    statistics: DenseStatistics,
    measure: QuantileMeasure,
    runs: SortedRuns,
    admissible: Bools,
    tolerance: Floats,
    run_bounds: RunBounds | None,
) -> _Scores:
    starts, unit = runs.starts, measure.criterion.scale * statistics.unit[1].take(runs.node)
    quantiles = Quantiles.of(statistics, runs.entry, starts, measure.criterion.q)
    whole = quantiles.whole()
    cuts: Ints = admissible.nonzero()[0]
    if run_bounds is not None and bounds.are_worthwhile(starts):
        bounded = quantiles.sides, whole
        cuts = bounds.contenders(*bounded, starts, admissible, unit, run_bounds, tolerance)
        cuts = cuts.compress(admissible.take(cuts))
    cut_starts = cuts.searchsorted(starts)
    return _Scores(cuts, cut_starts, whole, quantiles.sides(cuts, cut_starts).sum(axis=0), unit)


def _scored(scorer: SideSums, cuts: Ints, starts: Ints, unit: Floats) -> _Scores:
    cut_starts = cuts.searchsorted(starts)
    after = scorer.at_cuts(scorer.measure.after, cuts, cut_starts)
    return _Scores(cuts, cut_starts, scorer.measure.before(scorer.total), after, unit, scorer)


def _class_boundaries(labels: Ints, admissible: Bools) -> Bools:
    """Skip a cut if the entries beside it share a class, and the cuts beside it are admissible.

    From one neighbour to the other only that class moves, and along such a line the remaining
    risk under a concave criterion is concave too, so it is least at an end (Fayyad and Irani).
    """
    is_inner = (labels[1:] == labels[:-1]) & admissible[:-2] & admissible[2:]
    boundaries = admissible.copy()
    boundaries[1:-1] &= ~is_inner
    return boundaries
