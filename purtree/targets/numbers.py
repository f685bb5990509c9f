"""A numeric target. A node holds its weight, mean and squared deviation, and answers the mean."""

import math
from typing import final

import numpy as np
from attrs import frozen

from purtree.criteria.calling import called, checked_impurity, function_name
from purtree.criteria.regression import RegressionCriterion
from purtree.data.cells import Cells
from purtree.data.errors import DataError
from purtree.data.rows import Targets, check_complete
from purtree.data.scalars import family
from purtree.support.arrays import Bools, Floats, Ints, sizes_of
from purtree.support.faults import require, require_figure
from purtree.support.layout import brief
from purtree.targets.measure import Measure, Totals
from purtree.targets.target import Show, Target
from purtree.traits import Trait, has
from purtree.tree.schema import Column
from purtree.tree.stats import RegressionStats

# Squares of targets beyond this size, summed over rows, leave the range of a float.
_LARGEST_TARGET = 1e140


@frozen(eq=False)
class NumberTarget(Target[RegressionStats]):
    task = "regression"
    stats_type = RegressionStats

    @classmethod
    def check_criterion(cls, criterion: object) -> None:
        if not isinstance(criterion, RegressionCriterion):
            raise ValueError(
                f"criterion={criterion!r} is not for regression. Give criteria.squared_error, "
                "criteria.poisson or another RegressionCriterion."
            )

    @staticmethod
    def read(cells: Cells, weights: Floats | None) -> tuple[Column, Targets]:
        numbers = _finite_numbers(cells)
        spread, weight = float(np.ptp(numbers)), 1.0 if weights is None else float(weights.max())
        if spread and not all(1e-280 < spread * spread * w < 1e290 for w in (1, weight)):
            raise DataError(
                f"The target {cells.name!r} varies by {spread:g} and the weights reach {weight:g}, "
                "which puts weighted squares beyond the range of a float. Rescale them."
            )
        return Column(cells.name, "real"), numbers

    def read_new(self, cells: Cells) -> tuple[Column, Targets]:
        return self.column, _finite_numbers(cells)

    def measure(
        self, criterion: RegressionCriterion, y: Targets, weights: Floats | None
    ) -> Measure:
        if (least := float(y.min())) < criterion.least_target:
            raise DataError(
                f"The target {self.column.name!r} holds {least}, but this criterion needs "
                f"{criterion.least_target:g} or more. Correct it, or use criteria.squared_error."
            )
        return NumberMeasure(criterion)

    def check(self, stats: RegressionStats) -> None:
        require(self.column.kind == "real", f"the target is {self.column.kind}")
        require_figure("weight", stats.weight)
        require_figure("mean", stats.mean, signed=True)
        require_figure("squared_deviation", stats.squared_deviation)

    def answers(self, figures: Floats) -> Floats:
        return figures[:, 1:2]

    def losses(self, truth: Targets, predictions: Targets) -> Floats:
        return np.square(truth - predictions, dtype=np.float64)

    def training_losses(self, figures: Floats) -> Floats:
        return figures[:, 2]

    def answer_text(
        self, answer: Floats, root: RegressionStats, show: Show, digits: int = 6
    ) -> str:
        """To so many digits, and more where the target varies little for its size."""
        mean = float(answer[0])
        if mean and root.squared_deviation:
            digits += max(int(math.log10(abs(mean)) - math.log10(_deviation(root))) - 1, 0)
        return brief(mean, min(digits, 15))

    def evidence_text(
        self, stats: RegressionStats, root: RegressionStats, show: Show, *, shrunk: bool
    ) -> str:
        mean = f", mean {self.answer_text(np.array([stats.mean]), root, show)}" if shrunk else ""
        return f"{mean}, sd {brief(_deviation(stats), 3)}"

    def certainty_text(self, stats: RegressionStats, answer: Floats, size: str = "") -> str:
        return f"{size}{', ' if size else ''}sd {brief(_deviation(stats), 3)}"


@final
@frozen(eq=False)
class NumberMeasure(Measure):
    """The sums are the weight, then the weighted sum of each of the criterion's statistics."""

    criterion: RegressionCriterion

    def totals(self, y: Targets, weights: Floats | None, starts: Ints) -> Totals:
        y, firsts, sizes = y.astype(np.float64, copy=False), starts[:-1], sizes_of(starts)

        def total(values: Floats) -> Floats:
            return np.add.reduceat(values if weights is None else values * weights, firsts, axis=-1)

        least, most = np.minimum.reduceat(y, firsts), np.maximum.reduceat(y, firsts)
        weight = sizes.astype(np.float64) if weights is None else np.add.reduceat(weights, firsts)
        # Measuring from a value of the node keeps the digits, and a pure node's mean exact.
        origin = np.clip(0.0, least, most)
        mean = (origin + total(y - origin.repeat(sizes)) / weight).clip(least, most)
        centre = mean.repeat(sizes)
        sums = np.vstack([weight, total(self._own_statistics(y, centre))])
        return self.of_moments(weight, mean, total(np.square(y - centre)), sums, least == most)

    def of_moments(
        self, weight: Floats, mean: Floats, squares: Floats, sums: Floats, is_pure: Bools
    ) -> Totals:
        impurity = np.where(is_pure, 0.0, np.maximum(self.impurity(sums), 0.0))
        return Totals(np.array([weight, mean, squares]).T, impurity, weight, weight, mean, is_pure)

    def statistics(self, y: Targets, centre: Floats) -> Floats:
        own = self._own_statistics(y.astype(np.float64, copy=False), centre)
        return np.concatenate([np.ones((1, len(y))), own])

    def impurity(self, sums: Floats) -> Floats:
        return checked_impurity(self.criterion.impurity, sums[1:] / sums[0])

    def orders_levels(self, n_statistics: int) -> bool:
        # Concavity is enough for one statistic. The built-in criteria have more, but the others
        # enter linearly or are constant, so they cannot sway the choice.
        is_simple = n_statistics == 2 and self.has(Trait.CONCAVE)
        return is_simple or self.has(Trait.ORDERS_LEVELS)

    def has(self, trait: Trait) -> bool:
        if trait is Trait.VARIANCE and not has(self.criterion.statistics, trait):
            return False
        return has(self.criterion.impurity, trait)

    def _own_statistics(self, y: Floats, centre: Floats) -> Floats:
        statistics = called(self.criterion.statistics, y, centre)
        if statistics.shape[1:] != y.shape or not np.isfinite(statistics).all():
            raise ValueError(
                f"The criterion's statistics, {function_name(self.criterion.statistics)}, gave the "
                f"shape {statistics.shape} or a value that is not finite, for {len(y)} targets. "
                "Return finite numbers, [statistic, row]."
            )
        return statistics


def _deviation(stats: RegressionStats) -> float:
    return math.sqrt(stats.squared_deviation / stats.weight)


def _finite_numbers(cells: Cells) -> Floats:
    example = cells.example()
    if example is not None and family(example) not in ("numbers", "booleans"):
        raise DataError(
            f"The target {cells.name!r} holds {family(example)} ({example!r}), but regression "
            "needs numbers. Convert it, or use cart, c45 or id3 to predict a class."
        )
    numbers = cells.floats()
    check_complete(cells.name, np.isnan(numbers))
    if (largest := np.abs(numbers).max()) > _LARGEST_TARGET:
        raise DataError(
            f"The target {cells.name!r} holds a value of size {largest}, too large to square. "
            f"Rescale it to finite values within ±{_LARGEST_TARGET:g}."
        )
    return numbers
