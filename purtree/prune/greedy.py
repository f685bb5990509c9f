"""Subtrees in the order of best-first growth: the split that saves most is always the next."""

import sys
from heapq import heappop, heappush

import numpy as np

from purtree.prediction.forest import TreeShape
from purtree.prediction.table import cut, node_table
from purtree.prune.budget import check_leaves
from purtree.prune.risks import Risk, node_risks
from purtree.support.arrays import Bools, Floats, Ints, inverse_of
from purtree.tree.stats import S
from purtree.tree.whole import Tree


def leaves_after(shape: TreeShape, risks: Floats, goes_first: Bools | None = None) -> Ints:
    """How many leaves its tree has once each branch is split. A leaf gets too large a number.

    Any branches that `goes_first` marks are split before all the others.
    """
    loss, first = shape.child_sums(risks) - risks, shape.first_child.tolist()
    turn = inverse_of(np.lexsort([loss] if goes_first is None else [loss, ~goes_first])).tolist()
    n_children, leaves = shape.n_children.tolist(), [sys.maxsize] * len(shape)
    for root in range(shape.n_roots):
        n_leaves, waiting = 1, [(0, root)] if n_children[root] else []
        while waiting:
            _, node = heappop(waiting)
            leaves[node] = n_leaves = n_leaves + n_children[node] - 1
            for child in range(first[node], first[node] + n_children[node]):
                if n_children[child]:
                    heappush(waiting, (turn[child], child))
    return np.array(leaves)


def best_first(tree: Tree[S], n: int, risk: Risk = "impurity") -> Tree[S]:
    """The tree that best-first growth reaches within n leaves: scikit-learn's `max_leaf_nodes`.

    Unlike those of `to_leaves`, the results for different n are nested.

    >>> import purtree as pt
    >>> best_first(pt.grow(pt.datasets.penguins(), "species", pt.cart()), 4).n_leaves
    4
    """
    check_leaves(table := node_table(tree), n)
    return cut(tree, leaves_after(table, node_risks(table, risk)) > n)
