"""Impurities of a numeric target."""

import math
from collections.abc import Callable
from typing import final

import numpy as np
from attrs import field, frozen
from numpy.typing import ArrayLike

from purtree.criteria.classes import Impurities
from purtree.support.arrays import Floats, quotient
from purtree.traits import Trait, declares


@final
@frozen
class RegressionCriterion:
    """A pair of functions: additive row statistics, and the impurity of their weighted means.

    `statistics(y, centre)` maps targets `[row]` to `[statistic, row]`. `centre` is the mean of the
    node being split: subtract it to keep precision, but the impurity must not depend on it.
    `impurity(means)` maps `[statistic, ...]` to `[...]`. Targets below `least_target` are refused.

    >>> float(squared_error([1, 3]))
    1.0
    """

    statistics: Callable[[Floats, Floats], Floats]
    impurity: Callable[[Floats], Impurities]
    least_target: float = field(default=-math.inf, kw_only=True)

    def __call__(self, y: ArrayLike, weights: Floats | None = None) -> Impurities:
        """The impurity of one set of targets."""
        targets = np.asarray(y, dtype=np.float64)
        centre = np.full_like(targets, np.average(targets, weights=weights))
        return self.impurity(np.average(self.statistics(targets, centre), axis=1, weights=weights))


@declares(Trait.VARIANCE)
def _deviations(y: Floats, centre: Floats) -> Floats:
    deviation = y - centre
    return np.array([deviation, np.square(deviation)])


@declares(Trait.CONCAVE | Trait.TRUSTED | Trait.ORDERS_LEVELS | Trait.VARIANCE)
def _variance(means: Floats) -> Impurities:
    variance: Impurities = means[1] - np.square(means[0])
    return variance


def _half_deviance(excess: Floats, centre: Floats) -> Floats:
    """y log(y / centre) − (y − centre), from the excess y − centre, which keeps its digits."""
    just_above_zero = np.nextafter(-1, 0)
    log_ratio = np.log1p(np.maximum(quotient(excess, centre), just_above_zero))
    return (centre + excess) * log_ratio - excess


def _poisson_statistics(y: Floats, centre: Floats) -> Floats:
    return np.array([y - centre, centre, _half_deviance(y - centre, centre)])


@declares(Trait.CONCAVE | Trait.TRUSTED | Trait.ORDERS_LEVELS)
def _poisson_impurity(means: Floats) -> Impurities:
    excess, centre, about_centre = means
    about_mean: Impurities = about_centre - _half_deviance(excess, centre)
    return about_mean


squared_error = RegressionCriterion(_deviations, _variance)
"""The variance: the mean of (y − ȳ)²."""

poisson = RegressionCriterion(_poisson_statistics, _poisson_impurity, least_target=0.0)
"""Half the mean Poisson deviance, for counts and rates: the mean of y log(y / ȳ)."""
