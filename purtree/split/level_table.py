"""The table of statistics that a splitter for categories works on."""

from collections.abc import Callable
from typing import final

import numpy as np
from attrs import evolve, field, frozen

from purtree.split.limits import Rules
from purtree.support.arrays import Floats, Ints, first_best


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
    _rows: Floats = field(repr=False)  # [node, level]
    _missing: Floats = field(repr=False)  # [statistic, node, 1]
    _missing_rows: Floats = field(repr=False)  # [node, 1]
    _mass: Floats = field(repr=False)  # [node, 1]
    _tolerance: Floats = field(repr=False)  # [node, 1]
    _key_scale: Floats = field(repr=False)  # [node, 1]: the size of a typical key to order by
    _rules: Rules = field(repr=False)

    @property
    def weights(self) -> Floats:
        """The weight of each level, `[node, level]`."""
        return self._rules.measure.weight(self.stats)

    def gains(self, one_side: Callable[[Floats], Floats]) -> Floats:
        """The gains `[node, candidate]` of two-way splits, and −∞ for one that breaks a limit.

        `one_side` adds up the levels on one side of each candidate: it maps any array
        `[..., node, level]` to `[..., node, candidate]`.
        """
        known = self.stats.sum(axis=-1, keepdims=True)
        left, left_rows = one_side(self.stats), one_side(self._rows)
        right, right_rows = known - left, self._rows.sum(axis=-1, keepdims=True) - left_rows
        divides = (left_rows > 0) & (right_rows > 0)
        if not divides.all():  # an empty side has no impurity
            left, right = np.where(divides, left, known), np.where(divides, right, known)
        left_cost, right_cost = self._cost(left, left_rows), self._cost(right, right_rows)
        remaining = left_cost + right_cost
        if self._rules.places_missing and self._missing_rows.any():
            known = known + self._missing
            remaining = np.minimum(
                self._cost(left + self._missing, left_rows + self._missing_rows) + right_cost,
                left_cost + self._cost(right + self._missing, right_rows + self._missing_rows),
            )
        return np.where(divides, self._rules.measure.cost(known) - remaining, -np.inf) / self._mass

    def best(self, gains: Floats) -> Ints:
        """Each node's first candidate whose gain ties with the highest."""
        return first_best(gains, self._tolerance)

    def _cost(self, sums: Floats, rows: Floats) -> Floats:
        """The cost of a child, and ∞ if it is too small."""
        measure = self._rules.measure
        return np.where(self._rules.admits(rows, measure.weight(sums)), measure.cost(sums), np.inf)

    def _presence_gain(self) -> Floats:
        """Of parting missing from present, whatever the limits, `[node]`; else 0."""
        gain = np.zeros(len(self._mass))
        if self._rules.places_missing and (node := self._missing_rows[:, 0] > 0).any():
            fall = self._rules.fall(self.stats[:, node].sum(axis=-1), self._missing[:, node, 0])
            gain[node] = fall / self._mass[node, 0]
        return gain

    def _n_levels(self) -> Ints:
        """`[node]`. For a built-in splitter, empty levels may follow these."""
        return np.asarray(np.count_nonzero(self._rows, axis=1))

    def _take(self, nodes: Ints, n_levels: int) -> "LevelTable":
        return LevelTable(
            self.stats[..., :n_levels].take(nodes, axis=1),
            self.ordered,
            self._rows[nodes, :n_levels],
            self._missing.take(nodes, axis=1),
            self._missing_rows[nodes],
            self._mass[nodes],
            self._tolerance[nodes],
            self._key_scale[nodes],
            self._rules,
        )

    def _without_limits(self) -> "LevelTable":
        return evolve(self, rules=evolve(self._rules, min_leaf=1, min_leaf_weight=0.0))
