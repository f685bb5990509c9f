"""How each node of a tree would do on labelled rows."""

from typing import final

import numpy as np
from attrs import frozen

from purtree.data.errors import DataError
from purtree.data.rows import Rows, scoring_rows
from purtree.data.tables import Table, Values
from purtree.prediction.batch import node_predictions
from purtree.prediction.routing import flat, travel
from purtree.support.arrays import Floats, Ints
from purtree.support.options import suggestion
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree, check_tree


@final
@frozen(eq=False)
class Losses:
    """Weighted sums `[figure, node]`, in which a divided row counts by its share.

    The figures are the loss and its square, then for regression the residual and 1.
    `as_leaf` is over all rows that reach the node, and `ending` over those that end at it.
    """

    as_leaf: Floats
    ending: Floats


def rows_for(tree: Tree[Stats], X: Table, y: str | Values, weights: str | Values | None) -> Rows:
    check_tree(tree)
    rows = scoring_rows(X, y, weights, tree.schema, flat(tree).tested)
    if tree.classes and rows.classes.min() >= len(tree.classes):
        label = rows.schema.target.levels[rows.classes[0]]
        raise DataError(
            f"None of these labels, such as {label!r}, is a "
            f"class of the tree. {suggestion(label, tree.classes)}"
        )
    return rows


def node_losses(tree: Tree[Stats], rows: Rows) -> Losses:
    predicted, row_weights = node_predictions(tree), rows.weights_or_ones()
    as_leaf, ending = np.zeros((2, 2 if tree.classes else 4, len(predicted)))
    for visits, ends in travel(tree, rows.features):
        truth, answer = rows.target.take(visits.row), predicted.take(visits.node)
        loss = row_losses(tree, truth, answer)
        weight = row_weights.take(visits.row) * visits.shares()
        # Squares are only used for standard errors, which may be infinite.
        with np.errstate(over="ignore"):
            figures = [weight * loss, weight * loss * loss]
            figures += [] if tree.classes else [weight * (truth - answer), weight]
            for number, figure in enumerate(figures):
                np.add.at(as_leaf[number], visits.node, figure)
                np.add.at(ending[number], visits.node[ends], figure[ends])
    return Losses(as_leaf, ending)


def row_losses(tree: Tree[Stats], truth: Ints | Floats, predicted: Ints | Floats) -> Floats:
    """The squared error, or the cost of each mistake: 1 for a class that the tree never saw."""
    if not tree.classes:
        return np.square(truth - predicted, dtype=np.float64)
    if tree.costs is None:
        return np.not_equal(truth, predicted).astype(np.float64)
    costs = np.vstack([tree.costs, np.ones(len(tree.classes))])
    return costs[np.minimum(truth.astype(np.intp), len(tree.classes)), predicted.astype(np.intp)]
