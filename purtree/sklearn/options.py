"""From an estimator's parameters to a recipe."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, cast

import numpy as np
from attrs import evolve
from sklearn.utils import check_random_state

from purtree.growth.recipe import Recipe
from purtree.prediction.table import cut, node_table
from purtree.prune.greedy import best_first
from purtree.prune.lifting import lift
from purtree.prune.risks import node_risks
from purtree.prune.sizing import plan_of
from purtree.prune.weakest_link import cost_complexity
from purtree.support.arrays import TIE
from purtree.support.checks import check_amount, check_choice, check_count
from purtree.tree.stats import S
from purtree.tree.whole import Tree

_PASSED_ON = (
    "criterion",
    "split_numeric",
    "split_categorical",
    "select",
    "missing",
    "max_depth",
    "min_leaf_weight",
    "min_gain",
    "min_impurity",
    "max_features",
    "first_split",
    "max_terms",
)
# The library's remedies, and what the user of an estimator writes for each.
_TERMS = {
    "classifier() or regressor()": 'algorithm="auto"',
    "classifier()": 'algorithm="auto"',
    "regressor()": 'algorithm="auto"',
    "prune=None with max_leaves=": "ccp_alpha=0 with max_leaf_nodes=",
    "recipe's prune=": "estimator's ccp_alpha= or prune=",
    "use cart, c45 or id3": "use TreeClassifier",
    "criteria.tweedie(1.5)": 'criterion="tweedie"',
    "criteria.squared_error": 'criterion="squared_error"',
    "cart_regression": "TreeRegressor",
    "monotone": "monotonic_cst",
    "weights=": "sample_weight=",
    "min_leaf=": "min_samples_leaf=",
    "min_split=": "min_samples_split=",
    "price= or max_leaves=": "max_leaf_nodes=",
}
# The first branch passes over the user's own names, which are quoted.
_TERM = re.compile(rf"(?<!\w)(?:'[^']*'|{'|'.join(map(re.escape, _TERMS))})")


def in_parameters(message: str) -> str:
    return _TERM.sub(lambda found: _TERMS.get(found[0], found[0]), message)


def seed_of(random_state: object) -> int:
    return 0 if random_state is None else int(check_random_state(random_state).randint(2**31))


def recipe_for(
    make: Callable[..., Recipe[S]],
    given: dict[str, Any],
    names: Sequence[str],
    n_rows: int,
    weight: float,
    seed: int,
) -> Recipe[S]:
    """For a table with these columns, rows and total weight."""
    check_choice("splitter", given["splitter"], ("best",))
    options = {name: given[name] for name in _PASSED_ON if given[name] is not None}
    check_amount("min_weight_fraction_leaf", share := given["min_weight_fraction_leaf"], most=0.5)
    if share:
        options["min_leaf_weight"] = max(given["min_leaf_weight"], share * weight)
    if (rows := _rows(given["min_samples_leaf"], n_rows)) != 1:  # 1 leaves it to the algorithm
        options["min_leaf"] = rows
    if given["prune"] != "auto":
        options["prune"] = given["prune"]
    min_split = _rows(given["min_samples_split"], n_rows)
    monotone = _constraints(given["monotonic_cst"], names)
    recipe = make(min_split=min_split, monotone=monotone, seed=seed, **options)
    if given["prune"] == "auto" and recipe.prune and plan_of(recipe.prune):
        recipe = evolve(recipe, prune=partial(recipe.prune, seed=seed))
    return _sized(recipe, given)


def _sized(recipe: Recipe[S], given: dict[str, Any]) -> Recipe[S]:
    """scikit-learn's ways to set the size replace the algorithm's own."""
    alpha = given["ccp_alpha"]
    n_leaves = given["max_leaf_nodes"]
    least = given["min_impurity_decrease"]
    check_amount("ccp_alpha", alpha or 0)
    check_amount("min_impurity_decrease", least)
    if n_leaves is not None:
        check_count("max_leaf_nodes", n_leaves, 1)
    is_by_folds = given["algorithm"] in ("auto", "distilled") or callable(given["prune"])
    if alpha is None and not least and (n_leaves is None or is_by_folds):
        return evolve(recipe, max_leaves=n_leaves)
    if not (alpha or least or n_leaves):
        return evolve(recipe, prune=None)
    cut_back = partial(_cut_back, alpha=alpha, n_leaves=n_leaves, least=least)
    return evolve(recipe, prune=lift(cut_back))


def _cut_back(tree: Tree[S], *, alpha: float | None, n_leaves: int | None, least: float) -> Tree[S]:
    """In scikit-learn's order and units."""
    table = node_table(tree)
    risks = node_risks(table, "impurity") / tree.root.stats.weight
    tree = cut(tree, (risks - table.child_sums(risks) < least * (1 - TIE)) & (least > 0))
    tree = best_first(tree, n_leaves) if n_leaves else tree
    return cost_complexity(tree, alpha * tree.root.stats.weight) if alpha else tree


def _constraints(given: Any, names: Sequence[str]) -> Mapping[str, int] | None:
    if given is None or isinstance(given, Mapping):
        return given
    if np.shape(given) != (len(names),):
        raise ValueError(
            f"monotonic_cst has the shape {np.shape(given)}. Give -1, 0 or 1 for each of "
            f"{len(names)} columns."
        )
    return dict(zip(names, np.asarray(given).tolist(), strict=True))


def _rows(limit: object, n_rows: int) -> object:
    """scikit-learn reads a float as a share of the rows."""
    is_share = isinstance(limit, float | np.floating) and 0 < limit <= 1
    return math.ceil(cast("float", limit) * n_rows) if is_share else limit
