"""Reduced-error pruning (Quinlan, 1987)."""

from typing import Literal

from purtree.data.tables import Table, Values
from purtree.prediction.losses import node_losses, rows_for
from purtree.support.arrays import TIE
from purtree.support.options import check_choice
from purtree.tree.cutting import cut
from purtree.tree.stats import S
from purtree.tree.whole import Tree


def reduced_error(
    tree: Tree[S],
    X: Table,
    y: str | Values,
    *,
    weights: str | Values | None = None,
    ties: Literal["prune", "keep"] = "prune",
) -> Tree[S]:
    """From the bottom up, make a leaf of each subtree that does worse than one on these rows.

    The loss is the cost of the mistakes, or the squared error. Where the two do equally well,
    Quinlan prunes; `ties="keep"` does not, as in Zhou's textbook.
    """
    check_choice("ties", ties, ("prune", "keep"))
    losses, outline = node_losses(tree, rows_for(tree, X, y, weights)), tree._outline
    as_leaf, as_subtree = losses.as_leaf[0].tolist(), losses.ending[0].tolist()
    to_leaf = [False] * len(as_leaf)
    for index in reversed(range(len(as_leaf))):
        leaf, subtree = as_leaf[index], as_subtree[index]
        to_leaf[index] = (
            leaf <= subtree * (1 + TIE) if ties == "prune" else leaf < subtree * (1 - TIE)
        )
        if index:
            as_subtree[outline.parent[index]] += leaf if to_leaf[index] else subtree
    return cut(tree, to_leaf)
