"""What a search is given, and what it returns."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from attrs import evolve, frozen

from purtree.criteria.classes import entropy
from purtree.engine.fixed_point import FULL_COUNT, RowStatistics
from purtree.prediction.split_table import SplitTable
from purtree.split.objective import Objective
from purtree.split.selection import chance_scale
from purtree.support.arrays import TIE, Floats, Ints, inverse_of, stable_order, starts_of
from purtree.targets.measure import Totals

T = TypeVar("T")


@frozen(eq=False)
class NodeBatch:
    """Some nodes to search. The arrays are `[node]`, and `sums` is `[statistic, node]`."""

    weight: Floats
    adjusted_weight: Floats  # the weight, unless `costs` make some classes count for more
    impurity: Floats
    rows: Floats  # how many
    sums: Floats
    tolerance: Floats  # within which gains tie
    gain_unit: Floats  # see `Measure.gain_unit`
    objective: Objective

    @staticmethod
    def of(totals: Totals, rows: Floats, nodes: Ints, objective: Objective) -> "NodeBatch":
        return NodeBatch(
            totals.weight.take(nodes),
            totals.adjusted_weight.take(nodes),
            totals.impurity.take(nodes),
            rows.take(nodes),
            totals.sums.take(nodes, axis=1),
            TIE * objective.measure.gain_scale(totals).take(nodes),
            objective.measure.gain_unit(totals, rows).take(nodes),
            objective,
        )

    def __len__(self) -> int:
        return len(self.weight)

    def toward(self, direction: int) -> "NodeBatch":
        """The batch with an objective that enforces a monotone constraint in this direction."""
        if not direction:
            return self
        return evolve(self, objective=evolve(self.objective, direction=direction))

    def key_scale(self, statistics: RowStatistics) -> Floats:
        """The size of a typical key by which levels are ordered, so that ties can be judged."""
        sizes = self.weight[None] if statistics.unit is None else statistics.unit * FULL_COUNT
        return self.objective.measure.key_scale(sizes, self.weight)


class BestSoFar:
    """The greatest decrease in risk found so far in each node, on any feature.

    Where only the winning feature matters, the searches of all the columns share this, and skip
    cuts that cannot come near it. It only ever rises, so the winners do not depend on the order in
    which threads raise it. `split.fair_gain` deducts a *charge* from each decrease: `price` times
    the split's degrees of freedom.
    """

    def __init__(self, batch: NodeBatch, strictness: float) -> None:
        self.decrease = np.full(len(batch), -np.inf)
        self.charges = strictness != 0
        scale = chance_scale(batch.impurity, batch.objective.measure.in_bits()) * batch.gain_unit
        self.price = strictness * scale * batch.adjusted_weight / batch.rows

    def among(self, node: Ints, freedom: Callable[[], tuple[Floats, Floats]]) -> "RunBounds":
        """The view of runs in these nodes. `freedom()` bounds their degrees of freedom."""
        if not self.charges:
            return RunBounds(self, node, *np.zeros((2, len(node))))
        return RunBounds(self, node, *np.sort(np.array(freedom()) * self.price.take(node), axis=0))


class RunBounds(NamedTuple):
    """The best decrease so far, as seen by one block of (feature, node) pairs.

    The arrays are `[run]`. A run's charge is a range, since not all its cuts are counted yet.
    """

    best: BestSoFar
    node: Ints
    least_charge: Floats
    most_charge: Floats

    def update_best(self, run: Ints | slice, decrease: Floats) -> None:
        """Record that some runs have cuts with these decreases."""
        np.maximum.at(self.best.decrease, self.node[run], decrease - self.most_charge[run])

    def least_to_win(self, tolerance: Floats) -> Floats:
        """The least decrease with which each run might still win.

        A winner can be behind the best by one tolerance for each choice in which a tie is let
        through: of the cut or the groups, of the side for missing rows, between that and parting
        missing from present, and of the feature.
        """
        least: Floats = self.best.decrease.take(self.node) + self.least_charge - 4 * tolerance
        return least


@frozen(eq=False)
class BestSplits(Generic[T]):
    """The best split of some (feature, node) pairs.

    Few of them will be chosen, so the splits themselves are made only on request:
    `make_splits(items)` makes those at some positions in these arrays.
    """

    pair: Ints
    gain: Floats
    make_splits: Callable[[Ints], T]
    missing_to: Ints | int = -1  # the child that rows without a value joined, if any
    branch_stats: Floats | None = None  # see `branch_stats_of`


def branch_stats_of(branch_weight: Floats, node_weight: Floats, n_choices: Ints) -> Floats:
    """What selection rules read beside the gain, from `branch_weight[branch, item]`.

    The result is `[figure, item]`. The figures are the split information, the weight of the second
    heaviest branch, and the number of cuts or of levels.
    """
    branch_stats = np.empty((3, len(node_weight)))
    outside = np.maximum(node_weight - branch_weight.sum(axis=0), 0)  # counts as one more branch
    branch_stats[0] = entropy(np.vstack([branch_weight, outside]) / node_weight)
    is_binary = len(branch_weight) == 2
    branch_stats[1] = branch_weight.min(axis=0) if is_binary else np.sort(branch_weight, axis=0)[-2]
    branch_stats[2] = n_choices
    return branch_stats


@frozen(eq=False)
class SearchResult(Generic[T]):
    """Each feature's best split in each node, as `[feature, node]`. Without one, the gain is −∞."""

    gain: Floats
    missing_to: Ints
    branch_stats: Floats  # [figure, feature, node]
    _parts: Sequence[BestSplits[T]]
    _part: Ints  # [pair]
    _item: Ints  # [pair]

    @staticmethod
    def of(parts: Sequence[BestSplits[T]], n_features: int, n_nodes: int) -> "SearchResult[T]":
        """Where two parts hold the same pair, the later one has the better split."""
        n_pairs = n_features * n_nodes
        gain, branch_stats = np.full(n_pairs, -np.inf), np.zeros((3, n_pairs))
        missing_to, part_of, item_of = np.full((3, n_pairs), -1, dtype=np.int32)
        for number, part in enumerate(parts):
            gain[part.pair], missing_to[part.pair] = part.gain, part.missing_to
            part_of[part.pair], item_of[part.pair] = number, np.arange(len(part.pair))
            if part.branch_stats is not None:
                branch_stats[:, part.pair] = part.branch_stats
        grid = n_features, n_nodes
        by_pair = gain.reshape(grid), missing_to.reshape(grid), branch_stats.reshape(3, *grid)
        return SearchResult(*by_pair, parts, part_of, item_of)

    def make_splits(self, pair: Ints) -> tuple[list[T], Ints]:
        """The splits of some pairs that have one, in pieces, and each one's place among those."""
        part_of, item = self._part.take(pair), self._item.take(pair)
        by_part = stable_order(part_of, len(self._parts))
        starts = starts_of(np.bincount(part_of, minlength=len(self._parts))).tolist()
        pieces = [
            part.make_splits(item.take(by_part[first:stop]))
            for part, (first, stop) in zip(self._parts, pairwise(starts), strict=True)
            if first < stop
        ]
        return pieces, inverse_of(by_part)


def splits_of(found: SearchResult[SplitTable], pair: Ints) -> SplitTable:
    """The splits of some pairs, in their order."""
    pieces, place = found.make_splits(pair)
    return pieces[0] if len(pieces) == 1 else SplitTable.joined(pieces).take(place)


def counts_only(n_choices: Ints) -> Floats:
    """A cheaper `branch_stats_of`, for a rule that reads only the number of cuts or of levels."""
    branch_stats = np.zeros((3, len(n_choices)))
    branch_stats[2] = n_choices
    return branch_stats
