"""Merging leaves that give the same answer."""

import numpy as np

from purtree.prediction.table import cut, node_table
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
    table = node_table(tree)
    predicted = table.predictions.reshape(len(table), -1)
    dissents = np.any(predicted != predicted[table.parent], axis=1).astype(np.float64)
    return cut(tree, table.subtree_sums(table.child_sums(dissents)) == 0)
