"""Each node's risk as a leaf, and the cost-complexity of a tree."""

import math
from typing import Literal, TypeAlias, get_args

import numpy as np

from purtree.prediction.forest import FlatForest
from purtree.prediction.table import node_table
from purtree.support.arrays import Floats
from purtree.support.checks import check_amount, check_choice
from purtree.tree.stats import Stats
from purtree.tree.whole import CostMatrix, Tree

Risk: TypeAlias = Literal["impurity", "error", "both"]


def cost(tree: Tree[Stats], alpha: float, risk: Risk = "impurity") -> float:
    """C_α: the risk of the leaves, plus α for each.

    A leaf's risk is its weight times its impurity, or with `risk="error"` the cost of its
    training mistakes (for regression, their squares). For classes, "both" adds the two, with
    the mistakes scaled by the root's impurity over its Gini, so that they count alike under any
    criterion. The impurity of a node with a formula is what the formula leaves unexplained.

    >>> import purtree as pt
    >>> cost(pt.grow({"x": [1, 2]}, ["a", "b"], pt.cart()), alpha=0.25)
    0.5
    """
    check_amount("alpha", alpha)
    leaf_risks = node_risks(node_table(tree), risk)[node_table(tree).is_leaf]
    return math.fsum(leaf_risks.tolist()) + alpha * len(leaf_risks)


def node_risks(forest: FlatForest, risk: Risk) -> Floats:
    """Each node's risk as a leaf."""
    check_choice("risk", risk, get_args(Risk))
    impurities = forest.adjusted_weight * forest.impurity
    if risk == "impurity" or (risk == "both" and not forest.schema.target.levels):
        return impurities
    if getattr(forest, "formulas", None):
        raise ValueError(
            "This pruning counts the mistakes of constant answers, but the tree's nodes hold "
            'formulas. Use prune.to_leaves or prune.cost_complexity, with risk="impurity".'
        )
    errors = forest.target.training_losses(forest.figures, forest.impurity)
    if risk == "error":
        return errors
    gini = 1 - np.square(forest.figures[0] / forest.weight[0]).sum()
    scale = forest.impurity[0] / gini if gini > 0 else 1.0
    both: Floats = impurities + errors * scale / typical_cost(forest.target.costs)
    return both


def typical_cost(costs: CostMatrix | None) -> float:
    return 1.0 if costs is None else float(np.sum(costs)) / (len(costs) * (len(costs) - 1))
