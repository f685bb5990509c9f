"""Which features a tree leans on, and where rows land in it."""

import numpy as np

from purtree.data.tables import Table
from purtree.prediction.batch import features_for, undivided_endings
from purtree.prune.risks import node_masses
from purtree.support.arrays import Ints
from purtree.tree.node import Branch
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree, check_tree


def importance(tree: Tree[Stats]) -> dict[str, float]:
    """Each feature's share of the fall in impurity, in the order of the columns.

    A split credits weight × gain to its feature, and as in rpart, that amount times its `adjusted`
    agreement to each surrogate. The shares sum to 1, unless nothing gains and all are 0.

    >>> import purtree as pt
    >>> importance(pt.grow({"x": [1, 2], "same": [7, 7]}, ["a", "b"], pt.cart()))
    {'x': 1.0, 'same': 0.0}
    """
    check_tree(tree)
    credit = {column.name: 0.0 for column in tree.schema.features}
    for node, mass in zip(tree._outline.nodes, node_masses(tree).tolist(), strict=True):
        if isinstance(node, Branch):
            credit[node.split.feature] += mass * node.gain
            for surrogate in node.missing.surrogates:
                credit[surrogate.split.feature] += mass * node.gain * surrogate.adjusted
    total = sum(credit.values()) or 1.0
    return {name: amount / total for name, amount in credit.items()}


def apply(tree: Tree[Stats], X: Table) -> Ints:
    """The node that answers each row, as its position in `nodes(tree)`.

    That is a leaf, except for a row that divides or stops at a branch.
    """
    endings, outline = undivided_endings(tree, features_for(tree, X)), tree._outline
    position, waiting = np.empty(len(outline.nodes), dtype=np.intp), [0]
    for number in range(len(position)):
        index = waiting.pop()
        position[index], first = number, outline.first_child[index]
        waiting += reversed(
            range(first, first + len(getattr(outline.nodes[index], "children", ())))
        )
    return position.take(endings)
