"""The built-in parts, each with its name and the function that lists its laws."""

from collections.abc import Callable
from functools import partial
from typing import Any

from purtree import criteria, prune, split
from purtree.laws.checking import Law
from purtree.laws.checks import criterion_laws, pruner_laws, recipe_laws, splitter_laws
from purtree.recipes import c45, cart, cart_regression, classifier, id3, regressor, survival

_CRITERIA = [
    "entropy",
    "gini",
    "misclassification",
    "squared_error",
    "poisson",
    "gamma",
    "absolute_error",
    "twoing",
    "hellinger",
    "chi_square",
]
_SPLITTERS = ["multiway", "one_vs_rest", "subsets", "midpoint", "observed", "rounded"]
_PRUNERS = [
    "cost_complexity",
    "reduced_error",
    "collapse",
    "merge_leaves",
    "pessimistic",
    "error_based",
]

Part = tuple[str, object, Callable[[Any], tuple[Law[Any], ...]]]
PARTS: list[Part] = [
    *((name, getattr(criteria, name), criterion_laws) for name in _CRITERIA),
    *((name, getattr(split, name), splitter_laws) for name in _SPLITTERS),
    ("binned", partial(split.binned, bins=4), splitter_laws),
    *((name, getattr(prune, name), pruner_laws) for name in _PRUNERS),
    ("cost_complexity by error", partial(prune.cost_complexity, risk="error"), pruner_laws),
    ("pessimistic without raising", partial(prune.pessimistic, raising=False), pruner_laws),
    ("cross_validated", partial(prune.cross_validated, folds=2), pruner_laws),
    ("to_leaves", partial(prune.to_leaves, n=3), pruner_laws),
    ("best_first", partial(prune.best_first, n=3), pruner_laws),
    ("tweedie", criteria.tweedie(1.5), criterion_laws),
    ("quantile", criteria.quantile(0.9), criterion_laws),
    ("classifier", classifier(min_leaf=2), recipe_laws),
    ("regressor with a constraint", regressor(min_leaf=1, monotone={"dose": 1}), recipe_laws),
    ("survival", survival(min_split=2, min_leaf=1), recipe_laws),
    ("id3", id3(), recipe_laws),
    ("c45", c45(), recipe_laws),
    ("cart", cart(), recipe_laws),
    (
        "cart with costs and surrogates",
        cart(costs={("a", "b"): 3}, missing="surrogate"),
        recipe_laws,
    ),
    ("cart_regression", cart_regression(), recipe_laws),
    (
        "cart_regression by poisson",
        cart_regression(criterion=criteria.poisson, missing="impute"),
        recipe_laws,
    ),
]
