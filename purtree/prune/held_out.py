"""Reduced-error pruning (Quinlan, 1987)."""

from __future__ import annotations

from typing import Literal

from purtree.criteria.names import Criterion
from purtree.data.tables import Table, Values
from purtree.prediction.losses import node_losses, scored_by
from purtree.prediction.new_rows import rows_for
from purtree.prediction.table import refuse_formulas
from purtree.prune.merging import prune_bottom_up
from purtree.support.arrays import TIE, Bools, Floats
from purtree.support.checks import check_choice
from purtree.tree.stats import S
from purtree.tree.whole import Tree


def reduced_error(
    tree: Tree[S],
    X: Table,
    y: str | Values,
    *,
    weights: str | Values | None = None,
    ties: Literal["prune", "keep"] = "prune",
    criterion: Criterion | None = None,
) -> Tree[S]:
    """From the bottom up, make a leaf of each subtree that does worse than one on these rows.

    The loss is the cost of the mistakes, or the squared error. For the loss of a `CustomTarget`,
    pass that as `criterion`. Where the leaf and the subtree do equally well, Quinlan prunes;
    `ties="keep"` does not, as in Zhou's textbook.

    >>> import purtree as pt
    >>> tree = pt.grow({"x": [1, 2, 3]}, list("aab"), pt.cart())
    >>> reduced_error(tree, {"x": [1, 3]}, ["a", "a"]).n_leaves
    1
    """
    check_choice("ties", ties, ("prune", "keep"))
    refuse_formulas(tree, "reduced_error")
    table = scored_by(tree, criterion)
    losses = node_losses(table, rows_for(table, X, y, weights))

    def prefers_leaf(leaf: Floats, subtree: Floats) -> Bools:
        rounding = TIE * abs(subtree)
        return leaf <= subtree + rounding if ties == "prune" else leaf < subtree - rounding

    return prune_bottom_up(tree, losses.as_leaf[0], prefers_leaf, losses.ending[0])
