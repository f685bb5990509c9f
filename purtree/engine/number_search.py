"""The best cut of numeric columns, and the place of missing values in it."""

from collections.abc import Callable
from functools import cache
from typing import TypeAlias

import numpy as np

from purtree.engine.fixed_point import RowStatistics
from purtree.engine.results import BestSoFar, BestSplits, NodeBatch, counts_only, shapes_of
from purtree.engine.runs import SortedRuns
from purtree.engine.scan import BestCuts, best_cuts
from purtree.prediction.questions import Questions
from purtree.split.numbers import Cuts
from purtree.support.arrays import Bools, Floats, Ints

# Makes the splits on some features that fall between the entries `below` and `above`.
SplitsBetween: TypeAlias = Callable[[Ints, Ints, Ints], Questions]


def search_numbers(
    batch: NodeBatch,
    statistics: RowStatistics,
    runs: SortedRuns,
    cuts: Cuts,
    splits_between: SplitsBetween,
    best_so_far: BestSoFar | None = None,
) -> list[BestSplits[Questions]]:
    """Missing rows that are to join a side are tried at the end of each run, then at its front.

    At the end, the last cut parts them from all the rest.
    """
    tolerance = np.maximum(batch.tolerance, cuts.tolerance) * batch.adjusted_weight

    def scan(runs: SortedRuns) -> BestCuts:
        return best_cuts(statistics, runs, batch.objective, tolerance, cuts.least_side, best_so_far)

    def result(
        best: BestCuts, n_cuts: Callable[[], Ints], missing_to: Ints | int
    ) -> BestSplits[Questions]:
        pair, node, (below, above) = best.pair, best.node, best.neighbours()
        shapes = None
        if best_so_far is None:
            shapes = shapes_of(best.side_weights(), batch.weight.take(node), n_cuts())
        elif best_so_far.charges:
            shapes = counts_only(n_cuts())
        return BestSplits(
            pair,
            best.decrease / batch.adjusted_weight.take(node),
            lambda items: splits_between(pair[items] // len(batch), below[items], above[items]),
            missing_to,
            shapes,
        )

    n_missing = runs.n_missing()
    if not (batch.objective.places_missing and n_missing.any()):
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
