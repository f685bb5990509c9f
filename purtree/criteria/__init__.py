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
from purtree.criteria.custom import CustomTarget
from purtree.criteria.formulas import (
    conditional,
    gain,
    gain_ratio,
    information,
    relative_gain,
    split_information,
)
from purtree.criteria.quantiles import absolute_error, quantile
from purtree.criteria.regression import RegressionCriterion, gamma, poisson, squared_error, tweedie
from purtree.criteria.scores import SplitScore, chi_square, hellinger, twoing

__all__ = [
    "ClassCriterion",
    "CustomTarget",
    "Impurities",
    "RegressionCriterion",
    "Shares",
    "SplitScore",
    "absolute_error",
    "chi_square",
    "concave",
    "conditional",
    "entropy",
    "gain",
    "gain_ratio",
    "gamma",
    "gini",
    "hellinger",
    "information",
    "misclassification",
    "poisson",
    "quantile",
    "relative_gain",
    "split_information",
    "squared_error",
    "tweedie",
    "twoing",
]
