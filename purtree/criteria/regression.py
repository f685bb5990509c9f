"""Impurities of a numeric target."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import final

import numpy as np
from attrs import field, frozen
from numpy.typing import ArrayLike
from toolz import curry

from purtree.criteria.classes import Impurities
from purtree.support.arrays import Floats, quotient
from purtree.support.by_value import value_key
from purtree.support.checks import check_amount
from purtree.traits import Trait, declares, has, options_of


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

    statistics: Callable[[Floats, Floats], Floats] = field(eq=value_key)
    impurity: Callable[[Floats], Impurities] = field(eq=value_key)
    least_target: float = field(default=-math.inf, kw_only=True)

    def __call__(self, y: ArrayLike, weights: Floats | None = None) -> np.float64:
        """The impurity of one set of targets."""
        targets = np.asarray(y, dtype=np.float64)
        centre = np.full_like(targets, np.average(targets, weights=weights))
        means = np.average(self.statistics(targets, centre), axis=1, weights=weights)
        return np.float64(self.impurity(means))


@declares(Trait.VARIANCE)
def _deviations(y: Floats, centre: Floats) -> Floats:
    deviation = y - centre
    return np.array([deviation, np.square(deviation)])


@declares(Trait.CONCAVE | Trait.TRUSTED | Trait.ORDERS_LEVELS | Trait.VARIANCE)
def _variance(means: Floats) -> Impurities:
    variance: Impurities = means[1] - np.square(means[0])
    return variance


def _half_deviance(excess: Floats, centre: Floats, power: float = 1.0) -> Floats:
    """Half the Tweedie deviance of y from `centre`. The excess y − centre keeps its digits."""
    just_above_zero = np.nextafter(-1, 0)
    relative = np.maximum(quotient(excess, centre), just_above_zero)
    log_ratio = np.log1p(relative)
    if power == 1:
        return (centre + excess) * log_ratio - excess
    if power == 2:
        return relative - log_ratio
    with np.errstate(divide="ignore"):
        grown = np.expm1((2 - power) * np.log1p(np.maximum(quotient(excess, centre), -1)))
    deviance: Floats = centre ** (2 - power) * (grown / (2 - power) - relative) / (1 - power)
    return deviance


def deviance(y: Floats, predicted: Floats, power: float) -> Floats:
    """Each row's Tweedie deviance: its squared error at power 0, Poisson's at 1, Gamma's at 2."""
    if not power:
        return np.square(y - predicted)
    above_zero = np.maximum(predicted, 1e-15 * y)  # so that a prediction of 0 is not free
    return 2 * _half_deviance(y - above_zero, above_zero, power)


@declares(Trait.TWEEDIE)
def _poisson_statistics(y: Floats, centre: Floats, *, power: float = 1.0) -> Floats:
    return np.array([y - centre, centre, _half_deviance(y - centre, centre, power)])


@declares(Trait.CONCAVE | Trait.TRUSTED | Trait.ORDERS_LEVELS)
def _poisson_impurity(means: Floats, *, power: float = 1.0) -> Impurities:
    excess, centre, about_centre = means
    about_mean: Impurities = about_centre - _half_deviance(excess, centre, power)
    return about_mean


squared_error = RegressionCriterion(_deviations, _variance)
"""The variance: the mean of (y − ȳ)²."""

poisson = RegressionCriterion(_poisson_statistics, _poisson_impurity, least_target=0.0)
"""Half the mean Poisson deviance, for counts and rates: the mean of y log(y / ȳ)."""


def tweedie(power: float) -> RegressionCriterion:
    """Half the mean deviance of a target whose variance grows as its mean to this power.

    0 is `squared_error`, 1 `poisson` and 2 `gamma`. Between 1 and 2 it suits amounts that are
    often exactly zero, such as insurance claims (Jørgensen, 1997).

    >>> round(float(tweedie(1.5)([0, 2])), 3)
    1.172
    """
    check_amount("power", power, most=10)
    if 0 < power < 1:
        raise ValueError(f"power={power!r} is out of range: give 0, or a number from 1 to 10.")
    if power <= 1:
        return poisson if power else squared_error
    statistics = curry(_poisson_statistics, power=float(power))
    impurity = curry(_poisson_impurity, power=float(power))
    return RegressionCriterion(statistics, impurity, least_target=ABOVE_ZERO if power >= 2 else 0.0)


ABOVE_ZERO = math.ulp(0.0)
gamma = tweedie(2)
"""Half the mean Gamma deviance, for positive amounts: the mean of log(ȳ / y)."""


def power_of(criterion: object) -> float:
    """That of a Tweedie deviance, or else 0."""
    statistics = getattr(criterion, "statistics", None)
    return float(options_of(statistics)["power"]) if has(statistics, Trait.TWEEDIE) else 0.0
