"""Which features a tree leans on, and where rows land in it."""

from __future__ import annotations

import numpy as np

from purtree.criteria.names import Criterion
from purtree.data.rows import Rows
from purtree.data.tables import Table, Values
from purtree.prediction.batch import answers_for, features_for, undivided_endings
from purtree.prediction.losses import scored_by
from purtree.prediction.new_rows import require_X_and_y, rows_for
from purtree.prediction.table import NodeTable, node_table
from purtree.support.arrays import Ints, shares_of
from purtree.support.checks import check_count
from purtree.tree.node import Branch
from purtree.tree.schema import positions_of
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree


def importance(
    tree: Tree[Stats],
    X: Table | None = None,
    y: str | Values | None = None,
    *,
    weights: str | Values | None = None,
    repeats: int = 5,
    seed: int = 0,
    criterion: Criterion | None = None,
) -> dict[str, float]:
    """Each feature's share of the fall in impurity, or given rows, what shuffling it costs there.

    A split credits weight × gain to its feature, and as in rpart, that amount times its `adjusted`
    agreement to each surrogate. The shares sum to 1, unless nothing gains and all are 0.

    A leaf's formula credits weight × gain to each term's feature, and a split above it credits the
    fall in the formulas' loss, if that is the greater.

    With held-out rows, it is the rise in `evaluate`'s `brier` or `deviance` when the feature's
    values are shuffled among them, averaged over `repeats`. A useless feature may then fall below
    0. A tree of a `CustomTarget` needs that as `criterion`, for its loss.

    >>> import purtree as pt
    >>> importance(pt.grow({"x": [1, 2], "same": [7, 7]}, ["a", "b"], pt.cart()))
    {'x': 1.0, 'same': 0.0}
    """
    if X is None and y is None and weights is None:
        return _by_gain(tree)
    check_count("repeats", repeats, 1)
    check_count("seed", seed, 0)
    table = scored_by(tree, criterion)
    rows = rows_for(table, *require_X_and_y(X, y), weights)
    return _by_shuffling(table, rows, repeats, np.random.default_rng(seed))


def _by_gain(tree: Tree[Stats]) -> dict[str, float]:
    table = node_table(tree)
    weights = table.adjusted_weight.tolist()
    credit = {column.name: 0.0 for column in tree.schema.features}
    risks = table.adjusted_weight * table.impurity
    savings = (risks - table.child_sums(risks)).tolist()
    for node, weight, saving in zip(table.nodes, weights, savings, strict=True):
        if not isinstance(node, Branch):
            for term in node.formula.terms if node.formula else ():
                credit[term.feature] += weight * term.gain
        else:
            # A split may change the formula's slopes, and leave the mean as it is.
            credit[node.split.feature] += max(weight * node.gain, saving if node.formula else 0)
            for surrogate in node.missing.surrogates:
                credit[surrogate.split.feature] += weight * node.gain * surrogate.adjusted
    total = sum(credit.values()) or 1.0
    return {name: amount / total for name, amount in credit.items()}


def _by_shuffling(
    table: NodeTable, rows: Rows, repeats: int, draws: np.random.Generator
) -> dict[str, float]:
    features, has_two_classes = rows.copy().features, len(table.schema.target.levels) == 2
    row_loss, shares = table.target.answer_losses()["deviance"], shares_of(rows.weights_or_ones())

    def loss() -> float:
        total = float(row_loss(rows.target, answers_for(table, features)) @ shares)
        return total / 2 if has_two_classes else total  # of two classes, only the event's

    rises, usual = dict.fromkeys(positions_of(table.schema), 0.0), loss()
    for name in table.tested:
        values = features.column(positions_of(table.schema)[name])
        kept = values.copy()
        for _ in range(repeats):
            draws.shuffle(values)
            rises[name] += (loss() - usual) / repeats
        values[:] = kept
    return rises


def apply(tree: Tree[Stats], X: Table) -> Ints:
    """The node that answers each row, as its position in `nodes(tree)`.

    That is a leaf, except for a row that divides or stops at a branch.

    >>> import purtree as pt
    >>> apply(pt.grow({"x": [1, 2, 3]}, ["a", "b", "c"], pt.cart()), {"x": [0, 9]}).tolist()
    [1, 4]
    """
    table = node_table(tree)
    return table.number.take(undivided_endings(table, features_for(table, X)))
