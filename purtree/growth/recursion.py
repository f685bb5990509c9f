"""The algorithm: `textbook/recursion.py`, but for all the nodes of one depth at once."""

from collections.abc import Callable
from functools import reduce
from typing import TypeAlias

import numpy as np

from purtree.growth.frontier import Batch, Choices, Frontier, Summary
from purtree.growth.grown import Layer, SplitNodes
from purtree.growth.position import Position
from purtree.growth.recipe import Recipe
from purtree.support.arrays import TIE, Bools
from purtree.support.trampoline import Recursion
from purtree.tree.stats import Stats

# Says which nodes of a frontier become leaves without a search.
MustStop: TypeAlias = Callable[[Summary, Position], Bools]
# Says which nodes of a batch split, and by which splits.
Choose: TypeAlias = Callable[[Batch, Position], Choices]


def grow_frontier(
    frontier: Frontier, position: Position, must_stop: MustStop, choose: Choose
) -> Recursion[Layer]:
    """The subtrees of a frontier's nodes, as a `Layer` of arrays that holds the layers below.

    Read `(yield f(...))` as the recursive call `f(...)`. `run` makes it, with no limit on depth.
    """
    summary = frontier.summary()
    open_nodes = (~must_stop(summary, position)).nonzero()[0]
    if not len(open_nodes):
        return Layer(summary.totals)

    batch = frontier.batch(summary, open_nodes)
    del frontier  # frees the sorted rows of the depth above
    choices = choose(batch, position.take(open_nodes))
    if not len(choices.node):
        return Layer(summary.totals)

    parents = open_nodes.take(choices.node)
    # The children are one frontier, unless they have so many entries that it is cut into parts.
    children, parts, frontiers = batch.divide(choices)
    del batch  # or a deep tree would hold the sorted rows of every depth at once
    below = []
    for part in position.below(*children.descent_from(parents), parts):
        below.append((yield grow_frontier(next(frontiers), part, must_stop, choose)))
    branches = SplitNodes(parents, choices.splits, choices.gain, children)
    return Layer(summary.totals, branches, below)


def stopping_rules(summary: Summary, recipe: Recipe[Stats], depth: int) -> dict[str, Bools]:
    """The nodes that each rule makes a leaf before any search, by the rule's name."""
    if recipe.first_split and not depth:
        return {}
    has_few_rows = summary.rows <= (recipe.min_split - 1) * (1 + TIE)
    rules = {"pure": summary.totals.is_pure, "min_split": has_few_rows}
    if recipe.max_depth is not None and depth >= recipe.max_depth:
        rules["max_depth"] = np.ones(len(summary.rows), dtype=bool)
    if recipe.min_leaf > 1:
        rules["min_leaf"] = summary.n_entries < 2 * recipe.min_leaf
    if recipe.min_impurity:
        rules["min_impurity"] = summary.totals.impurity < recipe.min_impurity * (1 - TIE)
    return rules


def must_stop(recipe: Recipe[Stats], summary: Summary, position: Position) -> Bools:
    rules = stopping_rules(summary, recipe, position.depth).values()
    return reduce(np.logical_or, rules, np.zeros(len(summary.rows), dtype=bool))
