"""A kind of target that a user defines, and the built-in one for several numeric outputs."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import final

import numpy as np
from attrs import field, frozen

from purtree.criteria.regression import RegressionCriterion, deviance, power_of
from purtree.support.arrays import Floats
from purtree.support.by_value import value_key
from purtree.traits import Trait, check_part, declares, has


@final
@frozen
class CustomTarget:
    """A target of one or more numeric columns, from plain functions. Pass it as `criterion=`.

    - `statistics(y, centre)` maps `y[column, row]` to `[statistic, row]`, which add up over rows.
      `centre` is like `y`, and holds the node's means: subtracting it keeps precision.
    - `impurity(means)` maps the statistics' weighted means `[statistic, ...]` to `[...]`.
    - `answer(means, weight)` gives each node's answer, `[node]` or `[output, node]`, which the tree
      keeps and calls `name`. By default a node answers the means of the columns.
    - `loss(y, answers)` maps `[column, row]` and `[output, row]` to `[row]`, for cross-validation
      and `evaluate`. Lower is better, and it may be negative. By default it is the squared error.
    - `prepare(y, weights)` checks or transforms `y` once, before growth.
    - `order(means)` gives the key that sorts a column's levels: by default, the first statistic.

    >>> import purtree as pt
    >>> geometric = CustomTarget(
    ...     lambda y, centre: np.vstack([np.log(y), np.log(y) ** 2]),
    ...     lambda means: means[1] - means[0] ** 2,
    ...     answer=lambda means, weight: np.exp(means[0]),
    ... )
    >>> tree = pt.grow({"x": [0, 0]}, [1, 100], pt.cart_regression(criterion=geometric))
    >>> round(pt.predict_one(tree, {"x": 0}), 9)
    10.0
    """

    statistics: Callable[[Floats, Floats], Floats] = field(eq=value_key)
    impurity: Callable[[Floats], Floats] = field(eq=value_key)
    answer: Callable[[Floats, Floats], Floats] | None = field(default=None, eq=value_key)
    loss: Callable[[Floats, Floats], Floats] | None = field(default=None, eq=value_key)
    name: str = field(default="answer", kw_only=True)
    prepare: Callable[[Floats, Floats], Floats] | None = field(
        default=None, kw_only=True, eq=value_key
    )
    order: Callable[[Floats], Floats] | None = field(default=None, kw_only=True, eq=value_key)

    def __attrs_post_init__(self) -> None:
        for name in "statistics", "impurity", "answer", "loss", "prepare", "order":
            if name in ("statistics", "impurity") or getattr(self, name) is not None:
                n_arguments = 1 if name in ("impurity", "order") else 2
                check_part(name, getattr(self, name), n_arguments, "those in help(CustomTarget)")


def several(criterion: RegressionCriterion, n_columns: int) -> CustomTarget:
    """A criterion averaged over several columns."""
    if has(criterion.statistics, Trait.VARIANCE) and has(criterion.impurity, Trait.VARIANCE):
        return CustomTarget(_joint_deviations, _joint_variance)
    return column_by_column(criterion, n_columns)


def column_by_column(criterion: RegressionCriterion, n_columns: int) -> CustomTarget:
    """As `several`, always with all the statistics of the first column, then the second's."""

    def statistics(y: Floats, centre: Floats) -> Floats:
        return np.vstack(list(map(criterion.statistics, y, centre)))

    def impurity(means: Floats) -> Floats:
        average: Floats = np.mean(list(map(criterion.impurity, np.split(means, n_columns))), axis=0)
        return average

    def loss(y: Floats, answers: Floats) -> Floats:
        average: Floats = deviance(y, answers, power_of(criterion)).mean(axis=0)
        return average

    return CustomTarget(statistics, impurity, loss=loss)


@declares(Trait.VARIANCE)
def _joint_deviations(y: Floats, centre: Floats) -> Floats:
    deviations = (y - centre) / math.sqrt(len(y))
    return np.vstack([deviations, np.square(deviations).sum(axis=0)])


@declares(Trait.VARIANCE | Trait.TRUSTED)
def _joint_variance(means: Floats) -> Floats:
    variance: Floats = means[-1] - np.square(means[:-1]).sum(axis=0)
    return variance
