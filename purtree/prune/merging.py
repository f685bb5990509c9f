"""Merging leaves that give the same answer."""

from purtree.prediction.batch import node_predictions
from purtree.tree.cutting import cut
from purtree.tree.stats import S
from purtree.tree.whole import Tree, check_tree


def merge_leaves(tree: Tree[S]) -> Tree[S]:
    """Replace each subtree whose leaves all predict the same by one leaf.

    The merged leaves' probabilities, which may have differed, are pooled.
    """
    check_tree(tree)
    predicted, parent = node_predictions(tree).tolist(), tree._outline.parent
    agrees = [True] * len(parent)
    for index in reversed(range(1, len(parent))):
        agrees[parent[index]] &= agrees[index] and predicted[index] == predicted[parent[index]]
    return cut(tree, agrees)
