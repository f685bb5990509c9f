"""A numeric target. A node holds its weight, mean and squared deviation, and answers the mean."""

from functools import partial
from typing import ClassVar

import numpy as np
from attrs import frozen

from purtree.criteria.regression import ABOVE_ZERO, RegressionCriterion, deviance
from purtree.criteria.scores import SplitScore, node_criterion
from purtree.data.cells import Cells
from purtree.data.errors import DataError
from purtree.data.rows import Targets, check_complete
from purtree.data.scalars import family
from purtree.support.arrays import Floats
from purtree.support.faults import require, require_figure
from purtree.targets.measure import Measure
from purtree.targets.number_measure import NumberMeasure
from purtree.targets.target import Loss, Target
from purtree.traits import Trait, has
from purtree.tree.schema import Column
from purtree.tree.stats import RegressionStats

# Squares of targets beyond this size, summed over rows, leave the range of a float.
_LARGEST_TARGET = 1e140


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
        return {"mean": figures[:, 1], "sd": np.sqrt(figures[:, 2] / figures[:, 0])}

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
