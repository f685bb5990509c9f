"""A numeric target whose nodes answer a quantile, such as the median."""

from typing import Self, cast, final

import numpy as np
from attrs import evolve, frozen

from purtree.criteria.quantiles import QuantileCriterion, absolute_error, quantile, quantiles_of
from purtree.data.rows import Rows, Targets
from purtree.support.arrays import TIE, Floats, Ints, quotient, sizes_of
from purtree.targets.measure import Measure, Totals
from purtree.targets.number_measure import moments_of, run_sums
from purtree.targets.numbers import NumberTarget
from purtree.tree.meaning import Meaning
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree


@final
@frozen(eq=False)
class QuantileTarget(NumberTarget):
    @classmethod
    def serves(cls, criterion: object, is_several: bool) -> bool:
        return isinstance(criterion, QuantileCriterion) and not is_several

    @classmethod
    def describes(cls, tree: Tree[Stats]) -> bool:
        return tree.meaning.kind == "quantile" and type(tree.root.stats) is cls.stats_type

    @classmethod
    def check_criterion(cls, criterion: object) -> None:
        """It is the kind only for its own criterion."""

    def trained(self, criterion: QuantileCriterion, rows: Rows) -> Self:
        name = "median" if criterion == absolute_error else f"quantile {criterion.q:g}"
        return evolve(self, criterion=criterion, meaning=Meaning("quantile", name, criterion.q))

    @property
    def own_criterion(self) -> QuantileCriterion:
        return (
            absolute_error
            if self.meaning.name == "median"
            else quantile(self.meaning.quantile or 0)
        )

    def measure(self, y: Targets, weights: Floats | None) -> Measure:
        return QuantileMeasure(self.own_criterion)

    def losses(self, truth: Targets, predictions: Targets) -> Floats:
        return self.own_criterion.losses(cast("Floats", truth), cast("Floats", predictions))

    def training_losses(self, figures: Floats, impurity: Floats) -> Floats:
        return self.weights(figures) * impurity


@final
@frozen(eq=False)
class QuantileMeasure(Measure):
    """The sums are the weight and Σ w (y − centre), and then the same two for each distinct y.

    Those add up, so levels can be grouped and scored as usual. A row's loss is linear on each side
    of the quantile, which makes the risk q Σ w y, less Σ w y over the lowest share q of the weight.
    """

    criterion: QuantileCriterion

    def totals(self, y: Targets, weights: Floats | None, starts: Ints) -> Totals:
        y = y.astype(np.float64, copy=False)
        weight, mean, _, squares, is_pure = moments_of(y, weights, starts)
        answer = quantiles_of(y, weights, starts, self.criterion.q)
        centre = answer.repeat(sizes_of(starts))
        risk, excess = run_sums(
            np.array([self.criterion.losses(y, centre), y - centre]), weights, starts
        )
        figures, sums = np.array([weight, mean, squares]).T, np.array([weight, excess])
        return Totals(
            figures, risk / weight, weight, weight, answer, is_pure, sums, answer[:, None]
        )

    def statistics(self, y: Targets, centre: Floats) -> Floats:
        """For the rows of one node. The engine has a form that is not quadratic in them."""
        is_value = np.unique(y)[:, None] == y
        return np.vstack([np.ones(len(y)), y - centre, is_value, is_value * (y - centre)])

    def impurity(self, sums: Floats) -> Floats:
        lowest = (self._share_below(sums) * np.split(sums[2:], 2)[1]).sum(axis=0)
        impurity: Floats = self.criterion.scale * (self.criterion.q * sums[1] - lowest) / sums[0]
        return impurity

    def order_keys(self, sums: Floats) -> Floats:
        """Each level's own quantile."""
        weights, excesses = np.split(sums[2:], 2)
        place = (weights.cumsum(axis=0) < (self.criterion.q - TIE) * sums[0]).sum(axis=0)[None]
        place = place.clip(max=len(weights) - 1)
        keys: Floats = np.take_along_axis(excesses, place, 0) / np.take_along_axis(
            weights, place, 0
        )
        return keys

    def most_levels_exhaustive(self, n_statistics: int) -> int:
        return min(super().most_levels_exhaustive(n_statistics), 23 - n_statistics.bit_length())

    def _share_below(self, sums: Floats) -> Floats:
        """How much of each distinct value's weight is among the lowest share q."""
        weights = np.split(sums[2:], 2)[0]
        room = self.criterion.q * sums[0] - (weights.cumsum(axis=0) - weights)
        return quotient(room, weights).clip(0, 1)
