"""The fold that bottom-up pruners share."""

from collections.abc import Callable

import numpy as np

from purtree.prediction.table import cut, node_table
from purtree.support.arrays import Bools, Floats
from purtree.tree.stats import S
from purtree.tree.whole import Tree


def prune_bottom_up(
    tree: Tree[S],
    as_leaf: Floats,
    prefers_leaf: Callable[[Floats, Floats], Bools],
    as_branch: Floats | float = 0.0,
) -> Tree[S]:
    """From the leaves up, make a leaf of each node where `prefers_leaf(as_leaf, as_subtree)`.

    The arrays are over the node table. A subtree is charged what its children are once they are
    pruned, plus `as_branch` for the node itself.
    """
    table = node_table(tree)
    as_subtree, to_leaf = np.zeros(len(table)) + as_branch, table.is_leaf.copy()
    for layer in reversed(table.layers()):
        to_leaf[layer] |= prefers_leaf(as_leaf[layer], as_subtree[layer])
        charge = np.where(to_leaf[layer], as_leaf[layer], as_subtree[layer])
        np.add.at(as_subtree, table.parent[layer], charge)
    to_leaf[:1] |= prefers_leaf(as_leaf[:1], as_subtree[:1])
    return cut(tree, to_leaf)
