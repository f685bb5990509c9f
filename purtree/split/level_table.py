"""The table of statistics that a splitter for categories works on."""

from collections.abc import Callable
from typing import final

import numpy as np
from attrs import field, frozen

from purtree.split.objective import Objective
from purtree.support.arrays import Floats, Ints, first_best


@frozen(eq=False)
class LevelSums:
    """All that is known of a categorical column in a batch of nodes.

    For a splitter that takes padding, levels without rows may follow a node's own.
    """

    sums: Floats  # [statistic, node, level]
    rows: Floats  # [node, level]
    missing: Floats  # [statistic, node, 1]
    missing_rows: Floats  # [node, 1]
    node_weight: Floats  # [node, 1], adjusted
    tolerance: Floats  # [node, 1], within which gains tie
    key_scale: Floats  # [node, 1]
    objective: Objective

    def table(self, *, ordered: bool) -> "LevelTable":
        self.sums.flags.writeable = False
        return LevelTable(self.sums, ordered, self)

    def gains(self, one_side: Callable[[Floats], Floats]) -> Floats:
        """See `LevelTable.gains`."""
        has_gaps = self.missing_rows.any()

        def sets(statistics: Ints) -> Floats:
            known, sides = _known_and_sides(self.sums[statistics], one_side)
            parts = np.concatenate([known, *sides.swapaxes(0, 1)], axis=-1)
            return np.hstack([parts, parts + self.missing[statistics]]) if has_gaps else parts

        needed = self.objective.measure.needed_statistics(len(self.sums), sets)
        known, sides = _known_and_sides(self.sums[needed], one_side)
        rows, missing = _known_and_sides(self.rows[None], one_side)[1][0], self.missing[needed]
        lacking = missing, self.missing_rows
        decreases = self.objective.decreases(sides, rows, known, lacking, self.key_scale)
        best: Floats = decreases.max(axis=0)
        return best / self.node_weight

    def best(self, gains: Floats) -> Ints:
        return first_best(gains, self.tolerance)

    def n_levels(self) -> Ints:
        return np.asarray(np.count_nonzero(self.rows, axis=1))

    def take(self, nodes: Ints, n_levels: int) -> "LevelSums":
        """The first levels of some nodes."""
        known = self.sums[..., :n_levels].take(nodes, axis=1), self.rows[nodes, :n_levels]
        missing = self.missing.take(nodes, axis=1), self.missing_rows[nodes]
        by_node = self.node_weight[nodes], self.tolerance[nodes], self.key_scale[nodes]
        return LevelSums(*known, *missing, *by_node, self.objective)


@final
@frozen(eq=False)
class LevelTable:
    """The levels of a categorical column in a batch of nodes, each holding equally many.

    `stats[statistic, node, level]` are sums over rows: class weights, or for regression the
    weight and then the criterion's statistics. Only levels present in a node are listed, in
    their declared order, which means something if the column is `ordered`.
    """

    stats: Floats
    ordered: bool
    _levels: LevelSums = field(repr=False)

    @property
    def weights(self) -> Floats:
        """The weight of each level, `[node, level]`."""
        return self._levels.objective.measure.weight(self.stats)

    def gains(self, one_side: Callable[[Floats], Floats]) -> Floats:
        """The gains `[node, candidate]` of two-way splits, and −∞ for one that breaks a limit.

        `one_side` adds up the levels on one side of each candidate: it maps any array
        `[..., node, level]` to `[..., node, candidate]`.
        """
        return self._levels.gains(one_side)

    def best(self, gains: Floats) -> Ints:
        """Each node's first candidate whose gain ties with the highest."""
        return self._levels.best(gains)


def level_sums(table: LevelTable) -> LevelSums:
    return table._levels


def _known_and_sides(sums: Floats, one_side: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
    """The sums over all levels, and over the two sides, `[statistic, side, node, candidate]`."""
    known, left = sums.sum(axis=-1, keepdims=True), one_side(sums)
    sides = np.empty((len(left), 2, *left.shape[1:]))
    sides[:, 0] = left
    np.subtract(known, left, out=sides[:, 1])
    return known, sides
