"""Impurities, and the textbook formulas built on them."""

from purtree.criteria.classes import (
    ClassCriterion,
    Impurities,
    Shares,
    concave,
    entropy,
    gini,
    misclassification,
)
from purtree.criteria.formulas import (
    conditional,
    gain,
    gain_ratio,
    information,
    relative_gain,
    split_information,
)
from purtree.criteria.regression import RegressionCriterion, poisson, squared_error

__all__ = [
    "ClassCriterion",
    "Impurities",
    "RegressionCriterion",
    "Shares",
    "concave",
    "conditional",
    "entropy",
    "gain",
    "gain_ratio",
    "gini",
    "information",
    "misclassification",
    "poisson",
    "relative_gain",
    "split_information",
    "squared_error",
]
