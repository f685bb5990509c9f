"""A criterion for a numeric target of one or more columns, applied to sums of row statistics."""

import numpy as np
from attrs import frozen

from purtree.criteria.calling import called, checked_impurity, checked_statistics
from purtree.criteria.custom import CustomTarget
from purtree.criteria.regression import RegressionCriterion
from purtree.data.rows import Targets
from purtree.support.arrays import Bools, Floats, Ints, sizes_of
from purtree.targets.measure import Measure, Totals
from purtree.traits import Trait, has


@frozen(eq=False)
class NumberMeasure(Measure):
    """The sums are the weight, then the weighted sum of each of the criterion's statistics.

    The targets are `[row]` for a `RegressionCriterion`, and `[row, column]` for a `CustomTarget`.
    """

    criterion: RegressionCriterion | CustomTarget
    weight_unit: float = 1.0  # the unit in which a custom `answer` is given a node's weight

    def totals(self, y: Targets, weights: Floats | None, starts: Ints) -> Totals:
        columns = np.ascontiguousarray(y.T, dtype=np.float64)
        weight, mean, centre, squares, is_constant = moments_of(columns, weights, starts)
        own = checked_statistics(self.criterion.statistics, columns, centre)
        sums = np.concatenate([weight[None], run_sums(own, weights, starts)])
        return self.of_moments(weight, mean, squares, sums, is_constant)

    def of_moments(
        self, weight: Floats, mean: Floats, squares: Floats, sums: Floats, is_constant: Bools
    ) -> Totals:
        impurity, is_pure = self.impurity(sums), is_constant
        if isinstance(self.criterion, CustomTarget):
            figures = [weight, mean.mean(axis=0), squares.mean(axis=0), *mean]
            is_pure = np.asarray(is_constant.all(axis=0))
        else:
            figures = [weight, mean, squares]
            impurity = np.where(is_pure, 0.0, np.maximum(impurity, 0.0))
        answers = self._answers(sums)
        return Totals(np.array(figures).T, impurity, weight, weight, mean.T, is_pure, sums, answers)

    def statistics(self, y: Targets, centre: Floats) -> Floats:
        own = checked_statistics(
            self.criterion.statistics, y.T.astype(np.float64, copy=False), centre.T
        )
        return np.concatenate([np.ones((1, len(y))), own])

    def impurity(self, sums: Floats) -> Floats:
        return checked_impurity(self.criterion.impurity, sums[1:] / sums[0])

    def order_keys(self, sums: Floats) -> Floats:
        order = getattr(self.criterion, "order", None)
        return called(order, sums[1:] / sums[0])[None] if order else super().order_keys(sums)

    def key_scale(self, sizes: Floats, weight: Floats) -> Floats:
        has_order = getattr(self.criterion, "order", None)
        return np.ones_like(weight) if has_order else super().key_scale(sizes, weight)

    def orders_levels(self, n_statistics: int) -> bool:
        # Concavity is enough for one statistic. The built-in criteria have more, but the others
        # enter linearly or are constant, so they cannot sway the choice.
        is_simple = n_statistics == 2 and isinstance(self.criterion, RegressionCriterion)
        return (is_simple and self.has(Trait.CONCAVE)) or self.has(Trait.ORDERS_LEVELS)

    def has(self, trait: Trait) -> bool:
        if trait is Trait.VARIANCE and not has(self.criterion.statistics, trait):
            return False
        return has(self.criterion.impurity, trait)

    def _answers(self, sums: Floats) -> Floats | None:
        if not (answer := getattr(self.criterion, "answer", None)):
            return None
        answers = np.atleast_2d(called(answer, sums[1:] / sums[0], sums[0] / self.weight_unit))
        if answers.shape[1:] != sums.shape[1:] or not np.isfinite(answers).all():
            raise ValueError(
                f"The target's answer gave the shape {answers.shape} or a value that is not "
                f"finite, for {sums.shape[1]} node(s). Return finite numbers, [node] or "
                "[output, node]."
            )
        return answers.T


def moments_of(
    y: Floats, weights: Floats | None, starts: Ints
) -> tuple[Floats, Floats, Floats, Floats, Bools]:
    """For runs of targets `y[..., row]`: their weights, means and squared deviations.

    The result is the weight, the mean, the mean again for each row, the squared deviation, and
    whether all the run's targets are equal.
    """
    firsts, sizes = starts[:-1], sizes_of(starts)
    least, most = (f.reduceat(y, firsts, axis=-1) for f in (np.minimum, np.maximum))
    weight = sizes.astype(np.float64) if weights is None else np.add.reduceat(weights, firsts)
    # Measuring from a value of the node keeps the digits, and a pure node's mean exact.
    origin = np.minimum(np.maximum(least, 0.0), most)
    mean = origin + run_sums(y - origin.repeat(sizes, axis=-1), weights, starts) / weight
    mean = np.minimum(np.maximum(least, mean), most)
    centre = mean.repeat(sizes, axis=-1)
    return weight, mean, centre, run_sums(np.square(y - centre), weights, starts), least == most


def run_sums(values: Floats, weights: Floats | None, starts: Ints) -> Floats:
    return np.add.reduceat(values if weights is None else values * weights, starts[:-1], axis=-1)
