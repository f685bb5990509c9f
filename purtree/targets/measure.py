"""A criterion applied to sums of row statistics: all that the search knows of the target.

The *risk* of some rows is their weight times their impurity. A split's *decrease* is the risk
before it less the risk after it, and its *gain* is that decrease over the node's weight. The
engine computes every gain from the methods here, or by a shortcut that a trait allows.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from attrs import frozen

from purtree.data.rows import Targets
from purtree.support.arrays import Bools, Floats, Ints, quotient
from purtree.traits import Trait


@frozen(eq=False)
class Totals:
    """What the rows of each node add up to. The arrays are `[node]`, or `[node, figure]`."""

    figures: Floats  # the numbers that make up the node's stats
    impurity: Floats
    weight: Floats
    adjusted_weight: Floats  # what the impurity is multiplied by: under costs, not the weight
    centre: Floats  # what the rows' statistics are measured from, to keep their precision
    is_pure: Bools
    sums: Floats  # [statistic, node]
    answers: Floats | None = None  # [node, output], if the nodes are to hold their own
    chance: Floats | None = None  # what a random split would save, if the impurity does not say
    halves: Floats | None = None  # [statistic, half, way, node]: see `ScoreMeasure.totals`


class Measure(ABC):
    """Arrays of sums are `[statistic, ...]`. By default, the first statistic is the weight."""

    # The gain is a score of the whole split, and no fall in impurity. It needs sums in true units.
    is_score: ClassVar[bool] = False

    @property
    def has_floor(self) -> bool:
        """Whether a single row has an impurity other than 0, as under a log-likelihood."""
        return False

    @abstractmethod
    def totals(self, y: Targets, weights: Floats | None, starts: Ints) -> Totals:
        """Of nodes whose rows are the runs given by `starts`."""

    @abstractmethod
    def statistics(self, y: Targets, centre: Floats) -> Floats:
        """`[statistic, row]` for rows of weight 1. `centre` is that of each row's node."""

    @abstractmethod
    def impurity(self, sums: Floats) -> Floats: ...

    def weight(self, sums: Floats) -> Floats:
        weight: Floats = sums[0]
        return weight

    def adjusted_weight(self, sums: Floats) -> Floats:
        return self.weight(sums)

    def risk(self, sums: Floats) -> Floats:
        return self.adjusted_weight(sums) * self.impurity(sums)

    def before(self, whole: Floats) -> Floats:
        """What the risk after a split is subtracted from."""
        return self.risk(whole)

    def after(self, branches: Floats, exists: Bools | None = None) -> Floats:
        """The risk left in `branches[statistic, branch, ...]`, of which all or some `exist`."""
        total: Floats = self._branch_risks(branches, exists).sum(axis=0)
        return total

    def after_joining(self, branches: Floats, exists: Bools, extra: Floats) -> Floats:
        """The same, `[branch, ...]`, as the rows `extra[statistic, ...]` join each branch."""
        risks = self._branch_risks(branches, exists)
        others: Floats = risks.sum(axis=0) - risks
        return others + self._branch_risks(branches + extra[:, None], exists)

    def decrease(self, branches: Floats, exists: Bools | None = None) -> Floats:
        return self.before(branches.sum(axis=1)) - self.after(branches, exists)

    def order_keys(self, sums: Floats) -> Floats:
        """Keys `[key, ...]` to sort a column's levels by: the mean of the first statistic."""
        return sums[1:2] / self.weight(sums)

    def key_scale(self, sizes: Floats, weight: Floats) -> Floats:
        """The size of a typical key, given the sums of the statistics' absolute values."""
        scale: Floats = sizes[1] / weight
        return scale

    def orders_levels(self, n_statistics: int) -> bool:
        """Whether the best two groups of levels are a cut in their order by `order_keys`."""
        return False

    def has(self, trait: Trait) -> bool:
        """Whether the risk has a trait that allows a shortcut."""
        return False

    def rises_with_rows(self) -> bool:
        """Whether the risk is sure not to fall when more rows join."""
        return False

    def in_bits(self) -> float:
        """How many bits an impurity of 1 is, or 0 if the criterion is not entropy."""
        return 0.0

    def _branch_risks(self, branches: Floats, exists: Bools | None) -> Floats:
        if exists is None or exists.all():
            return self.risk(branches)
        # No rows have no impurity, so the criterion is shown the whole node in their place.
        risks: Floats = self.risk(np.where(exists, branches, branches.sum(axis=1, keepdims=True)))
        return risks * exists

    def gain_scale(self, totals: Totals) -> Floats:
        """The size of a large gain in each node. Gains tie within a tiny share of it."""
        return np.abs(totals.impurity)

    def gain_unit(self, totals: Totals, rows: Floats) -> Floats:
        """How many times larger each node's gains are than its impurity suggests: usually 1."""
        if totals.chance is None:
            return np.ones(len(rows))
        return np.abs(quotient(totals.chance, totals.impurity))

    def trend(self, sums: Floats) -> Floats:
        """What a monotone constraint compares: the second class's share, or the first statistic."""
        trend: Floats = quotient(sums[1], self.weight(sums))
        return trend

    def most_levels_exhaustive(self, n_statistics: int) -> int:
        """Up to so many levels, `subsets` can afford to try every two groups."""
        return 12

    def needed_statistics(self, n_statistics: int, sets: Callable[[Ints], Floats]) -> Ints | slice:
        """The statistics that the risks of some sets of rows depend on: usually all of them.

        `sets(statistics)` gives the sums `[statistic, ...]` of those sets, for any statistics.
        """
        return slice(None)
