"""The built-in laws by name, and the built-in parts with the functions that list their laws."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from attrs import evolve

from purtree import criteria, prune, split
from purtree.growth.recipe import Recipe
from purtree.laws import (
    of_criteria,
    of_growth,
    of_pruners,
    of_regression,
    of_scores,
    of_splitters,
    of_targets,
)
from purtree.laws.checking import Law, raises
from purtree.laws.of_criteria import criterion_laws
from purtree.laws.of_growth import recipe_laws
from purtree.laws.of_pruners import pruner_laws
from purtree.laws.of_splitters import splitter_laws
from purtree.recipes import c45, cart, cart_regression, classifier, id3, regressor, survival
from purtree.support.checks import check_choice
from purtree.traits import unwrapped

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
_SPLITTERS = ["multiway", "one_vs_rest", "subsets", "midpoint", "observed"]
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

_KINDS = of_criteria, of_regression, of_scores, of_splitters, of_growth, of_pruners, of_targets


def named(name: str) -> Law[object]:
    """One built-in law, to check alone, even on a part that lies outside its usual scope.

    >>> named("entropy_bounds").check(lambda p: criteria.entropy(p), examples=5)
    """
    check_choice("name", name, tuple(law.name for kind in _KINDS for law in kind.LAWS))

    def for_part(part: object) -> Law[object]:
        for law in _laws_of_its_kind(part):
            if law.name == name:
                return law
        raise TypeError(f"The law {name!r} is not for this kind of part. See the manual's laws.")

    first: Law[object] = next(law for kind in _KINDS for law in kind.LAWS if law.name == name)
    return evolve(first, namesake=for_part)


def _laws_of_its_kind(part: Any) -> tuple[Law[Any], ...]:
    if isinstance(part, Recipe):
        return of_growth.LAWS
    is_function = callable(part) and hasattr(unwrapped(part), "__name__")
    if not is_function or not raises(lambda: float(part(np.array([0.5, 0.5])))):
        return of_criteria.laws_of_its_kind(part)
    return of_splitters.LAWS if of_splitters.is_splitter(part) else of_pruners.LAWS
