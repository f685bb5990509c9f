"""A numeric target. A node holds its weight, mean and squared deviation, and answers the mean."""

from functools import partial
from typing import ClassVar

import numpy as np
from attrs import evolve, frozen

from purtree.criteria.calling import called, check_result, checked_impurity, checked_statistics
from purtree.criteria.custom import CustomTarget
from purtree.criteria.quantiles import quantile_of
from purtree.criteria.regression import ABOVE_ZERO, RegressionCriterion, deviance
from purtree.criteria.scores import SplitScore, node_criterion
from purtree.data.cells import Cells
from purtree.data.errors import DataError
from purtree.data.rows import Targets, check_complete
from purtree.data.scalars import family
from purtree.support.arrays import TIE, Bools, Floats, Ints, sizes_of
from purtree.support.checks import require, require_figure
from purtree.support.intervals import byar
from purtree.targets.measure import Measure, Totals
from purtree.targets.target import Loss, Target
from purtree.traits import Trait, has
from purtree.tree.schema import Column
from purtree.tree.stats import RegressionStats

# Squares of targets beyond this size, summed over rows, leave the range of a float.
_LARGEST_TARGET = 1e140
_STEP = 0.01


@frozen(eq=False)
class NumberTarget(Target[RegressionStats]):
    task = "regression"
    stats_type: ClassVar[type] = RegressionStats

    @classmethod
    def check_criterion(cls, criterion: object) -> None:
        if isinstance(criterion, SplitScore):
            if has(criterion.score, Trait.NEEDS_CLASSES):
                raise ValueError(
                    "This split score needs classes. Use cart, or criteria.squared_error."
                )
            criterion = node_criterion(criterion, "regression")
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

    def measure(self, y: Targets, weights: Floats | None) -> Measure:
        check_least(self.column.name, float(y.min()), self.criterion.least_target)
        return NumberMeasure(self.criterion)

    def check(self, stats: RegressionStats) -> None:
        require(self.column.kind == "real", f"the target is {self.column.kind}")
        require_figure("weight", stats.weight)
        require_figure("mean", stats.mean, signed=True)
        require_figure("squared_deviation", stats.squared_deviation)

    def row_sums(self, y: Targets, figures: Floats) -> Floats:
        excess = y - figures[:, 1]
        return np.array([np.ones(len(y)), excess, excess * excess])

    def recounted(self, sums: Floats, figures: Floats) -> Floats:
        weight, excess, squares = sums
        shift = excess / weight
        return np.array([weight, figures[:, 1] + shift, np.maximum(squares - excess * shift, 0)]).T

    def findings(self, figures: Floats, answers: Floats) -> dict[str, Floats]:
        weight, mean, squares = figures.T
        found = {"mean": mean, "sd": np.sqrt(squares / weight)}
        if self.power != 1:
            return found
        # Under Poisson's deviance, the target is events over exposure, and the weight is exposure.
        events = np.array(list(map(event_count, np.nan_to_num(mean) * weight, weight)))
        expected, at_overall_rate = weight * answers[:, 0], weight * events[0] / weight[0]
        low, high = (np.where(weight > 0, end, np.nan) / at_overall_rate for end in byar(events))
        found |= {"exposure": weight, "events": events, "relativity": events / at_overall_rate}
        return found | {"low": low, "high": high, "expected": expected, "ratio": events / expected}

    def row_findings(self, y: Floats, weights: Floats, answer: Floats) -> dict[str, float]:
        if self.power == 1 or self.reads_table:
            return {}
        return {f"p{n}": quantile_of(y, weights, n / 100) for n in (10, 90)}

    def answers(self, figures: Floats) -> Floats:
        return figures[:, 1:2]

    def losses(self, truth: Targets, predictions: Targets) -> Floats:
        return np.square(truth - predictions, dtype=np.float64)

    def training_losses(self, figures: Floats, impurity: Floats) -> Floats:
        return figures[:, 2]

    def answer_losses(self) -> dict[str, Loss]:
        def by_power(power: float, truth: Targets, answers: Floats) -> Floats:
            return deviance(truth.astype(np.float64, copy=False), answers[:, 0], power)

        named: dict[str, Loss] = {"squared": partial(by_power, 0)}
        if self.power:
            named["deviance"] = partial(by_power, self.power)
        return super().answer_losses() | named


def event_count(events: float, weight: float) -> float:
    """A mean times a weight, as the plain sum of events that it stands for."""
    return float(f"{events:.10g}") if events > TIE * weight else 0.0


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


def check_least(name: str, least: float, allowed: float) -> None:
    if least < allowed:
        needed = "more than 0" if allowed == ABOVE_ZERO else f"{allowed:g} or more"
        other = "tweedie(1.5), which allows 0" if least == 0 else "squared_error"
        raise DataError(
            f"The target {name!r} holds {least}, but this criterion needs {needed}. "
            f"Correct it, or use criteria.{other}."
        )


@frozen(eq=False)
class NumberMeasure(Measure):
    """The sums are the weight, then the weighted sum of each of the criterion's statistics.

    The targets are `[row]` for a `RegressionCriterion`, and `[row, column]` for a `CustomTarget`.
    """

    criterion: RegressionCriterion | CustomTarget
    weight_unit: float = 1.0  # the unit in which a custom `answer` is given a node's weight
    has_floor: bool = False

    def totals(self, y: Targets, weights: Floats | None, starts: Ints) -> Totals:
        columns = np.ascontiguousarray(y.T, dtype=np.float64)
        weight, mean, centre, squares, is_constant = moments_of(columns, weights, starts)
        own = checked_statistics(self.criterion.statistics, columns, centre)
        sums = np.concatenate([weight[None], run_sums(own, weights, starts)])
        totals = self.of_moments(weight, mean, squares, sums, is_constant)
        if not self.has_floor:
            return totals
        # What chance saves follows from the curvature, which a small step toward each row shows.
        means = (sums[1:] / weight).repeat(sizes_of(starts), axis=1)
        stepped = checked_impurity(self.criterion.impurity, means + _STEP * (own - means))
        fall = totals.impurity - run_sums(stepped, weights, starts) / weight
        return evolve(totals, chance=fall / _STEP**2)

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
        columns = y.T.astype(np.float64, copy=False)
        own = checked_statistics(self.criterion.statistics, columns, centre.T)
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
        means = sums[1:] / sums[0]
        answers = np.atleast_2d(called(answer, means, sums[0] / self.weight_unit))
        axes = "[node] or [output, node]"
        check_result("The target's answer", answers, axes, 2, means, "the means")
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
