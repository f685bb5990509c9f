"""Entropy for targets that are probabilities: their mean divergence from their own mean."""

import numpy as np

from purtree.criteria.custom import CustomTarget
from purtree.criteria.regression import RegressionCriterion
from purtree.support.arrays import Floats
from purtree.traits import Trait, declares


def _nats(chances: Floats) -> Floats:
    """The entropy of `[class, ...]`. One row is the probability of one class of two."""
    full = np.concatenate([chances, 1 - chances]) if len(chances) == 1 else chances
    nats: Floats = -(full * np.log(np.maximum(full, 1e-300))).sum(axis=0)
    return nats


def _statistics(y: Floats, centre: Floats) -> Floats:
    return np.vstack([y, _nats(np.atleast_2d(y))])


def _divergence(means: Floats) -> Floats:
    excess: Floats = np.maximum(_nats(means[:-1]) - means[-1], 0)
    return excess


@declares(Trait.CONCAVE | Trait.ORDERS_LEVELS)
def _divergence_of_two(means: Floats) -> Floats:
    return _divergence(means)


def divergence(n_classes: int) -> RegressionCriterion | CustomTarget:
    return (
        CustomTarget(_statistics, _divergence)
        if n_classes > 2
        else RegressionCriterion(_statistics, _divergence_of_two)
    )
