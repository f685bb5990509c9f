"""What a node would cost as a leaf."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

import numpy as np

from purtree.criteria.measures import emphasis_of
from purtree.prediction.answers import counts_of, node_weights
from purtree.support.arrays import Floats
from purtree.support.options import check_amount, check_choice
from purtree.tree.stats import RegressionStats, Stats
from purtree.tree.whole import CostMatrix, Tree, check_tree

Risk: TypeAlias = Literal["impurity", "error"]


def cost(tree: Tree[Stats], alpha: float, risk: Risk = "impurity") -> float:
    """C_α: the risk of the leaves, plus α for each.

    A leaf's risk is its weight times its impurity, or with `risk="error"` the cost of its
    training mistakes (for regression, their squares).

    >>> import purtree as pt
    >>> cost(pt.grow({"x": [1, 2]}, ["a", "b"], pt.cart()), alpha=0.25)
    0.5
    """
    check_amount("alpha", alpha)
    return math.fsum(node_risks(tree, risk)[tree._outline.is_leaf].tolist()) + alpha * tree.n_leaves


def node_risks(tree: Tree[Stats], risk: Risk) -> Floats:
    """Each node's risk as a leaf, in the outline's order."""
    check_tree(tree)
    check_choice("risk", risk, get_args(Risk))
    nodes = tree._outline.nodes
    if risk == "error":
        return training_errors([node.stats for node in nodes], tree.costs)
    impurity: Floats = np.array([node.impurity for node in nodes])
    return node_masses(tree) * impurity


def node_masses(tree: Tree[Stats]) -> Floats:
    """The weights that impurities are multiplied by: under costs, the adjusted ones."""
    if tree.costs is None:
        return node_weights(tree)
    counts = counts_of([node.stats for node in tree._outline.nodes])
    return counts @ emphasis_of(tree.costs, counts[0])


def training_errors(stats: Sequence[Stats], costs: CostMatrix | None) -> Floats:
    if isinstance(stats[0], RegressionStats):
        return np.array([s.squared_deviation for s in stats if isinstance(s, RegressionStats)])
    counts = counts_of(stats)
    errors: Floats
    if costs is None:
        # Adding the others keeps a small minority that subtracting the majority would lose.
        counts[np.arange(len(counts)), counts.argmax(axis=1)] = 0
        errors = counts.sum(axis=1)
    else:
        errors = (counts @ np.array(costs)).min(axis=1)
    return np.asarray(errors)
