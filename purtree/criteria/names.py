"""The built-in criteria by name, for saved trees, the command line and the estimators."""

import math
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from purtree.criteria.calling import called
from purtree.criteria.classes import ClassCriterion, entropy, gini, misclassification
from purtree.criteria.custom import CustomTarget
from purtree.criteria.quantiles import QuantileCriterion, absolute_error
from purtree.criteria.regression import (
    RegressionCriterion,
    gamma,
    poisson,
    power_of,
    squared_error,
    tweedie,
)
from purtree.criteria.scores import SplitScore, chi_square, hellinger, node_criterion, twoing
from purtree.criteria.survival import relative_rate
from purtree.support.arrays import quotient

NumberCriterion: TypeAlias = RegressionCriterion | QuantileCriterion | CustomTarget | SplitScore
Criterion: TypeAlias = ClassCriterion | NumberCriterion

IMPURITIES: dict[str, ClassCriterion] = {
    "gini": gini,
    "entropy": entropy,
    "misclassification": misclassification,
}
FOR_CLASSES = IMPURITIES | {"twoing": twoing, "hellinger": hellinger, "chi_square": chi_square}
FOR_NUMBERS: dict[str, Criterion] = {
    "squared_error": squared_error,
    "poisson": poisson,
    "gamma": gamma,
    "tweedie": tweedie(1.5),
    "absolute_error": absolute_error,
}


def built_ins(power: float = 0.0, q: float | None = None) -> dict[str, Criterion]:
    """All of them, given the Tweedie power and the quantile that a tree holds."""
    held: dict[str, Criterion] = {
        "tweedie": tweedie(power),
        "quantile": QuantileCriterion(q or 0.5),
    }
    return {**FOR_CLASSES, **FOR_NUMBERS, **held, "survival": relative_rate}


def name_of(criterion: object, n_classes: int) -> str:
    """The name of the built-in criterion that gives the nodes the same figures, or else ""."""
    of_nodes = node_criterion(criterion, "classification" if n_classes else "regression")
    known = built_ins(power_of(of_nodes), getattr(of_nodes, "q", None))
    equal = (name for part in (criterion, of_nodes) for name in known if known[name] == part)
    alike = (
        name
        for name, impurity in IMPURITIES.items()
        if n_classes and math.isclose(ratio_to(impurity, of_nodes, n_classes), 1)
    )
    return next(chain(equal, alike), "")


def ratio_to(known: ClassCriterion, criterion: Any, n_classes: int) -> float:
    """known / criterion, or 0 if that is not constant. Trying them finds anyone's entropy."""
    uneven = np.arange(1.0, n_classes + 1)[:, None] ** np.array([0, 1, -2.5])
    shares = uneven / uneven.sum(axis=0)
    ratio = quotient(known(shares), called(criterion, shares.copy()))
    return float(ratio[0]) if ratio[0] > 0 and np.ptp(ratio) <= 1e-9 * ratio[0] else 0.0
