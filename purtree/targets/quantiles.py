"""A numeric target whose nodes answer a quantile, such as the median."""

import math
from collections.abc import Callable
from typing import Self, cast

import numpy as np
from attrs import evolve, frozen

from purtree.criteria.quantiles import QuantileCriterion, absolute_error, quantile, quantiles_of
from purtree.data.rows import Rows, Targets
from purtree.support.arrays import TIE, Floats, Ints, sizes_of
from purtree.targets.measure import Measure, Totals
from purtree.targets.numbers import NumberTarget, moments_of, run_sums
from purtree.tree.meaning import Meaning
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

_MANY_VALUES, _FINE_GRID_FROM, _FINE_STEP = 64, 1000, 4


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
        is_median = self.meaning.name == "median"
        return absolute_error if is_median else quantile(self.meaning.quantile or 0)

    def measure(self, y: Targets, weights: Floats | None) -> Measure:
        return QuantileMeasure(self.own_criterion)

    def losses(self, truth: Targets, predictions: Targets) -> Floats:
        return self.own_criterion.losses(cast("Floats", truth), cast("Floats", predictions))

    def training_losses(self, figures: Floats, impurity: Floats) -> Floats:
        return self.weights(figures) * impurity

    def row_findings(self, y: Floats, weights: Floats, answer: Floats) -> dict[str, float]:
        return super().row_findings(y, weights, answer) | self.scores(y, weights, answer)

    def scores(self, y: Floats, weights: Floats, answers: Floats) -> dict[str, float]:
        pinball = quantile(self.own_criterion.q).losses(y, answers)
        by_row = {"coverage": (y <= answers) * 1.0, "pinball_loss": pinball}
        return {name: float(np.average(each, weights=weights)) for name, each in by_row.items()}


@frozen(eq=False)
class QuantileMeasure(Measure):
    """The sums are the weight and Σ w (y − centre), then the weight up to each distinct y in rising
    order, and then that second sum up to each.

    All of those add up over rows, so levels can be grouped and scored as usual. A row's loss is
    linear on each side of the quantile, which makes the risk q Σ w y, less Σ w y over the lowest
    share q of the weight.
    """

    criterion: QuantileCriterion

    def totals(self, y: Targets, weights: Floats | None, starts: Ints) -> Totals:
        y = y.astype(np.float64, copy=False)
        weight, mean, _, squares, is_pure = moments_of(y, weights, starts)
        answer = quantiles_of(y, weights, starts, self.criterion.q)
        centre = answer.repeat(sizes_of(starts))
        by_row = np.array([self.criterion.losses(y, centre), y - centre])
        risk, excess = run_sums(by_row, weights, starts)
        figures, sums = np.array([weight, mean, squares]).T, np.array([weight, excess])
        impurity = risk / weight
        return Totals(figures, impurity, weight, weight, answer, is_pure, sums, answer[:, None])

    def statistics(self, y: Targets, centre: Floats) -> Floats:
        """For the rows of one node. The engine has a form that is not quadratic in them."""
        is_up_to = np.unique(y)[:, None] >= y
        return np.vstack([np.ones(len(y)), y - centre, is_up_to, is_up_to * (y - centre)])

    def impurity(self, sums: Floats) -> Floats:
        q = self.criterion.q
        weight, excess, value = _reaching(sums, q * sums[0])
        lowest = excess - (weight - q * sums[0]) * value
        impurity: Floats = self.criterion.scale * (q * sums[1] - lowest) / sums[0]
        return impurity

    def order_keys(self, sums: Floats) -> Floats:
        """Each level's own quantile."""
        return _reaching(sums, (self.criterion.q - TIE) * sums[0])[2:]

    def most_levels_exhaustive(self, n_statistics: int) -> int:
        n_bits = (n_statistics // 2 - 2).bit_length()  # of the number of distinct targets
        return min(super().most_levels_exhaustive(n_statistics), 21 - n_bits)

    def needed_statistics(self, n_statistics: int, sets: Callable[[Ints], Floats]) -> Ints | slice:
        """Only the sums near a quantile matter. A coarse grid of the targets finds those.

        If the sets' quantiles lie so far apart that many targets remain, a fine grid follows.
        """
        if (n_values := n_statistics // 2 - 1) < _MANY_VALUES:
            return slice(None)

        def near_quantiles(value: Ints, step: int) -> Ints:
            weights = sets(np.append(value[step - 1 : -1 : step] + 2, 0))
            stretch = np.bincount((weights < self.criterion.q * weights[-1]).sum(axis=0).ravel())
            near = stretch.nonzero()[0][:, None] * step + np.arange(-1, step)
            return np.unique(value.take(near, mode="clip"))

        value = near_quantiles(np.arange(n_values), math.isqrt(n_values))
        if len(value) > _FINE_GRID_FROM:
            value = near_quantiles(value, _FINE_STEP)
        return np.concatenate([[0, 1], value + 2, value + 2 + n_values])


def _reaching(sums: Floats, weight: Floats) -> Floats:
    """The two sums up to the first target at which so much weight is reached, and that target."""
    n_values, flat = len(sums) // 2 - 1, sums.reshape(len(sums), -1)
    place = (flat[2 : n_values + 1] < weight.ravel()).sum(axis=0, dtype=np.int32)
    row, column = place + np.array([[2], [n_values + 2]]), np.arange(len(place))
    up_to = flat[row, column]
    own = up_to - flat[row - 1, column] * (place > 0)
    found: Floats = np.array([*up_to, own[1] / own[0]]).reshape(3, *weight.shape)
    return found
