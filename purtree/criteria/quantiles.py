"""Criteria whose answer is a quantile. They are no sums of row statistics: they need the rows."""

import math
from numbers import Real
from typing import ClassVar

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from purtree.support.arrays import TIE, Floats, Ints, order_within, shares_of


@frozen
class QuantileCriterion:
    """The mean pinball loss about the quantile q, times `scale`."""

    q: float
    scale: float = 1.0
    least_target: ClassVar[float] = -math.inf

    def __call__(self, y: ArrayLike, weights: Floats | None = None) -> np.float64:
        """The impurity of one set of targets."""
        targets = np.asarray(y, dtype=np.float64)
        answer = np.array(quantile_of(targets, weights, self.q))
        return np.float64(np.average(self.losses(targets, answer), weights=weights))

    def losses(self, y: Floats, predicted: Floats) -> Floats:
        excess = y - predicted
        return self.scale * np.maximum(self.q * excess, (self.q - 1) * excess)


def quantile(q: float) -> QuantileCriterion:
    """The mean of max(q (y − m), (q − 1)(y − m)), where the answer m is the quantile q.

    That is the loss of Koenker and Bassett (1978).

    >>> import purtree as pt
    >>> recipe = pt.cart_regression(criterion=quantile(0.7))
    >>> tree = pt.grow({"x": [0] * 5}, [1, 2, 3, 4, 50], recipe)
    >>> pt.predict_one(tree, {"x": 0})
    4.0
    """
    if isinstance(q, bool) or not isinstance(q, Real) or not 0 < float(q) < 1:
        raise ValueError(f"q={q!r} is out of range: give a number between 0 and 1, such as 0.9.")
    return QuantileCriterion(float(q))


absolute_error = QuantileCriterion(0.5, 2.0)
"""The mean of |y − m|, where the answer m is the median."""


def quantile_of(y: Floats, weights: Floats | None, q: float) -> float:
    return float(quantiles_of(y, weights, np.array([0, len(y)]), q)[0])


def quantiles_of(y: Floats, weights: Floats | None, starts: Ints, q: float) -> Floats:
    """The weighted quantile of each run. Between two values that are equally good, their middle."""
    order = order_within(y, starts)
    rising = y.take(order)
    shares = shares_of(np.ones(len(y)) if weights is None else weights.take(order), starts)
    so_far = np.append(0.0, shares.cumsum())
    goal = so_far.take(starts[:-1]) + q
    places = (so_far[1:].searchsorted(goal + slack) for slack in (-TIE, TIE))
    low, high = (rising.take(place.clip(starts[:-1], starts[1:] - 1)) for place in places)
    return np.asarray(low + (high - low) / 2)
