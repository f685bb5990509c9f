"""Which features a tree leans on, and where rows land in it."""

from purtree.data.tables import Table
from purtree.prediction.batch import features_for, undivided_endings
from purtree.prediction.table import node_table
from purtree.support.arrays import Ints
from purtree.tree.node import Branch
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree


def importance(tree: Tree[Stats]) -> dict[str, float]:
    """Each feature's share of the fall in impurity, in the order of the columns.

    A split credits weight × gain to its feature, and as in rpart, that amount times its `adjusted`
    agreement to each surrogate. The shares sum to 1, unless nothing gains and all are 0.

    >>> import purtree as pt
    >>> importance(pt.grow({"x": [1, 2], "same": [7, 7]}, ["a", "b"], pt.cart()))
    {'x': 1.0, 'same': 0.0}
    """
    table = node_table(tree)
    weights = table.adjusted_weight.tolist()
    credit = {column.name: 0.0 for column in tree.schema.features}
    for node, weight in zip(table.nodes, weights, strict=True):
        if isinstance(node, Branch):
            credit[node.split.feature] += weight * node.gain
            for surrogate in node.missing.surrogates:
                credit[surrogate.split.feature] += weight * node.gain * surrogate.adjusted
    total = sum(credit.values()) or 1.0
    return {name: amount / total for name, amount in credit.items()}


def apply(tree: Tree[Stats], X: Table) -> Ints:
    """The node that answers each row, as its position in `nodes(tree)`.

    That is a leaf, except for a row that divides or stops at a branch.

    >>> import purtree as pt
    >>> apply(pt.grow({"x": [1, 2, 3]}, ["a", "b", "c"], pt.cart()), {"x": [0, 9]}).tolist()
    [1, 4]
    """
    table = node_table(tree)
    return table.number.take(undivided_endings(table, features_for(table, X)))
