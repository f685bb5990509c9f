"""The recipes, criteria and kinds of tree that the second release added. Only public names."""

from functools import partial

import numpy as np

import purtree as pt
from purtree import criteria, prune
from purtree.sklearn import TreeClassifier, TreeRegressor

# A pickle names these functions, so they must stay in this module.


def balance(counts):
    return counts.sum(axis=0).min(axis=0)


def logs(y, centre):
    return np.vstack([np.log1p(y), np.log1p(y) ** 2])


def variance(means):
    return means[1] - means[0] ** 2


def typical(means, weight):
    return np.expm1(means[0])


CLASS_CRITERIA = {
    "twoing": criteria.twoing,
    "hellinger": criteria.hellinger,
    "chi_square": criteria.chi_square,
    "own score": criteria.SplitScore(balance, impurity=criteria.entropy),
}
NUMBER_CRITERIA = {
    "gamma": criteria.gamma,
    "tweedie": criteria.tweedie(1.5),
    "median": criteria.absolute_error,
    "quantile": criteria.quantile(0.8),
    "own target": criteria.CustomTarget(logs, variance, typical, name="typical"),
}
UNPRUNED = {"prune": None, "max_depth": 4}
LIMITS = {"max_leaves": 6, "min_leaf": 0.03, "max_features": "sqrt", "seed": 3}
JOINT = partial(prune.cross_validated, loss="brier", shrink=True, order="best_first", price=0.01)

# Each is a recipe's name, its options, and a target. "classes" has two, and "number" is above 0.
RECIPES = {
    **{
        name: ("cart", {"criterion": c, **UNPRUNED}, "classes")
        for name, c in CLASS_CRITERIA.items()
    },
    **{
        name: ("cart_regression", {"criterion": c}, "number") for name, c in NUMBER_CRITERIA.items()
    },
    "limits": ("cart", LIMITS | UNPRUNED, "classes"),
    "monotone": ("cart", {"event": 1, "monotone": {"whole": 1, "size": -1}, **UNPRUNED}, "classes"),
    "fair gain": ("cart", {"select": partial(pt.split.fair_gain, strictness=1)}, "classes"),
    "joint": ("cart", {"prune": JOINT}, "classes"),
    "best first": ("id3", {"prune": prune.lift(partial(prune.best_first, n=20))}, "classes"),
    "several": ("cart_regression", {}, "several"),
    "survival": ("survival", {"min_split": 10}, "times"),
    "classifier": ("classifier", {"folds": 3}, "classes"),
    "balanced": ("classifier", {"class_weight": "balanced", "missing": "surrogate"}, "classes"),
    "regressor": ("regressor", {"monotone": {"real": 1}}, "number"),
    "rates": ("regressor", {"criterion": criteria.poisson}, "number"),
}
MAY_IMPROVE = [name for name, case in RECIPES.items() if case[0] in ("classifier", "regressor")]
DISTILLED = ["classifier", "regressor"]

ESTIMATORS = {
    "auto": lambda: TreeClassifier("auto", event=1, monotonic_cst={"whole": 1}),
    "distilled": lambda: TreeRegressor("distilled", max_leaf_nodes=5),
    "median": lambda: TreeRegressor(criterion="absolute_error", max_leaf_nodes=6),
    "drawn": lambda: TreeClassifier(criterion="twoing", max_features=3, min_impurity_decrease=0.01),
}


def recipe(name):
    algorithm, options, _ = RECIPES[name]
    return getattr(pt, algorithm)(**options)


def target(name, y):
    """The target of a recipe, made from that of a mixed table."""
    number = np.add(y, 0.5)
    return {
        "classes": y,
        "number": number,
        "several": {"first": number, "second": np.sqrt(number)},
        "times": {"time": 10 / number, "event": np.arange(len(number)) % 4 > 0},
    }[RECIPES[name][2]]
