"""Pruning from the leaves up, and its simplest use: merging leaves that give the same answer."""

from collections.abc import Callable

import numpy as np

from purtree.prediction.table import cut, node_table, refuse_formulas
from purtree.support.arrays import Bools, Floats
from purtree.tree.stats import S
from purtree.tree.whole import Tree


def merge_leaves(tree: Tree[S]) -> Tree[S]:
    """Replace each subtree whose leaves all predict the same by one leaf.

    The merged leaves' probabilities, which may have differed, are pooled.

    >>> import purtree as pt
    >>> tree = pt.grow({"x": [1, 1, 2, 2, 2]}, list("aaaab"), pt.cart())
    >>> tree.n_leaves, merge_leaves(tree).n_leaves
    (2, 1)
    """
    refuse_formulas(tree, "merge_leaves")
    table = node_table(tree)
    predicted = table.predictions.reshape(len(table), -1)
    dissents = np.any(predicted != predicted[table.parent], axis=1).astype(np.float64)
    return cut(tree, table.subtree_sums(table.child_sums(dissents)) == 0)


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
