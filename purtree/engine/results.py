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
    adjusted_weight: Floats
    impurity: Floats
    rows: Floats
    sums: Floats
    tolerance: Floats  # within which gains tie
    gain_unit: Floats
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
        """The batch as a feature under this monotone constraint sees it."""
        if not direction:
            return self
        return evolve(self, objective=evolve(self.objective, direction=direction))

    def key_scale(self, statistics: RowStatistics) -> Floats:
        sizes = self.weight[None] if statistics.unit is None else statistics.unit * FULL_COUNT
        return self.objective.measure.key_scale(sizes, self.weight)


class BestSoFar:
    """Each node's greatest decrease in risk yet, which the searches of its columns share.

    Where only the highest gain matters, they skip what cannot come near it. It only ever rises,
    and the winners are the same in whatever order the threads raise it. Under the fair gain, each
    decrease counts less a charge for its degrees of freedom.
    """

    def __init__(self, batch: NodeBatch, strictness: float) -> None:
        self.decrease = np.full(len(batch), -np.inf)
        self.charges = strictness != 0
        scale = chance_scale(batch.impurity, batch.objective.measure.in_bits()) * batch.gain_unit
        self.price = strictness * scale * batch.adjusted_weight / batch.rows

    def among(self, node: Ints, freedom: Callable[[], tuple[Floats, Floats]]) -> "RunBounds":
        """For runs in these nodes, given the least and the most degrees of freedom of each."""
        if not self.charges:
            return RunBounds(self, node, *np.zeros((2, len(node))))
        return RunBounds(self, node, *np.sort(np.array(freedom()) * self.price.take(node), axis=0))


class RunBounds(NamedTuple):
    """Some runs' part in that. The arrays are `[run]`."""

    best: BestSoFar
    node: Ints
    least_charge: Floats
    most_charge: Floats

    def reach(self, run: Ints | slice, decrease: Floats) -> None:
        np.maximum.at(self.best.decrease, self.node[run], decrease - self.most_charge[run])

    def needed(self, tolerance: Floats) -> Floats:
        """The least decrease with which each run might still win.

        A winner can be behind the best by one tolerance for each choice in which a tie is let
        through: of the cut or the groups, of the side for missing rows, between that and parting
        missing from present, and of the feature.
        """
        least: Floats = self.best.decrease.take(self.node) + self.least_charge - 4 * tolerance
        return least


@frozen(eq=False)
class BestSplits(Generic[T]):
    """The best split of some pairs. Few are ever chosen, so `describe(items)` makes them later."""

    pair: Ints
    gain: Floats
    describe: Callable[[Ints], T]
    missing_to: Ints | int = -1  # the child that rows without a value joined, if any
    shapes: Floats | None = None  # see `shapes_of`


def shapes_of(branch_weight: Floats, node_weight: Floats, n_choices: Ints) -> Floats:
    """What selection rules read beside the gain, from `branch_weight[branch, item]`.

    The rows are the split information, the weight of the second heaviest branch, and the
    number of cuts or of levels.
    """
    shapes = np.empty((3, len(node_weight)))
    outside = np.maximum(node_weight - branch_weight.sum(axis=0), 0)  # counts as one more branch
    shapes[0] = entropy(np.vstack([branch_weight, outside]) / node_weight)
    is_binary = len(branch_weight) == 2
    shapes[1] = branch_weight.min(axis=0) if is_binary else np.sort(branch_weight, axis=0)[-2]
    shapes[2] = n_choices
    return shapes


@frozen(eq=False)
class SearchResult(Generic[T]):
    """Arrays `[feature, node]`. The gain is −∞ where a feature has no split."""

    gain: Floats
    missing_to: Ints
    shapes: Floats  # [figure, feature, node]
    _parts: Sequence[BestSplits[T]]
    _part: Ints  # [pair]
    _item: Ints  # [pair]

    @staticmethod
    def of(parts: Sequence[BestSplits[T]], n_features: int, n_nodes: int) -> "SearchResult[T]":
        """Where two parts hold the same pair, the later one has the better split."""
        n_pairs = n_features * n_nodes
        gain, shapes = np.full(n_pairs, -np.inf), np.zeros((3, n_pairs))
        missing_to, part_of, item_of = np.full((3, n_pairs), -1, dtype=np.int32)
        for number, part in enumerate(parts):
            gain[part.pair], missing_to[part.pair] = part.gain, part.missing_to
            part_of[part.pair], item_of[part.pair] = number, np.arange(len(part.pair))
            if part.shapes is not None:
                shapes[:, part.pair] = part.shapes
        grid = n_features, n_nodes
        by_pair = gain.reshape(grid), missing_to.reshape(grid), shapes.reshape(3, *grid)
        return SearchResult(*by_pair, parts, part_of, item_of)

    def describe(self, pair: Ints) -> tuple[list[T], Ints]:
        """The splits of some pairs that have one, in pieces, and each one's place among those."""
        part_of, item = self._part.take(pair), self._item.take(pair)
        by_part = stable_order(part_of, len(self._parts))
        starts = starts_of(np.bincount(part_of, minlength=len(self._parts))).tolist()
        pieces = [
            part.describe(item.take(by_part[first:stop]))
            for part, (first, stop) in zip(self._parts, pairwise(starts), strict=True)
            if first < stop
        ]
        return pieces, inverse_of(by_part)


def questions_of(found: SearchResult[SplitTable], pair: Ints) -> SplitTable:
    pieces, place = found.describe(pair)
    return pieces[0] if len(pieces) == 1 else SplitTable.joined(pieces).take(place)


def counts_only(n_choices: Ints) -> Floats:
    """`shapes_of`, for a rule that reads nothing else."""
    shapes = np.zeros((3, len(n_choices)))
    shapes[2] = n_choices
    return shapes
