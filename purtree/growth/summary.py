"""The statistics of the nodes of one depth, and the rules that stop them."""

from functools import reduce

import numpy as np

from purtree.growth.frontier import Summary
from purtree.growth.position import Position
from purtree.growth.recipe import Recipe
from purtree.support.arrays import TIE, Bools
from purtree.tree.stats import Stats


def stopping_rules(summary: Summary, recipe: Recipe[Stats], depth: int) -> dict[str, Bools]:
    """The nodes that each rule makes a leaf before any search, by the rule's name."""
    rules = {
        "pure": summary.totals.is_pure,
        "min_split": summary.rows <= (recipe.min_split - 1) * (1 + TIE),
    }
    if recipe.max_depth is not None and depth >= recipe.max_depth:
        rules["max_depth"] = np.ones(len(summary.rows), dtype=bool)
    if recipe.min_leaf > 1:
        rules["min_leaf"] = summary.n_entries < 2 * recipe.min_leaf
    if recipe.min_impurity:
        rules["min_impurity"] = summary.totals.impurity < recipe.min_impurity * (1 - TIE)
    return rules


def must_stop(recipe: Recipe[Stats], summary: Summary, position: Position) -> Bools:
    return reduce(np.logical_or, stopping_rules(summary, recipe, position.depth).values())
