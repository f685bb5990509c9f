"""Predictions for a whole table."""

from __future__ import annotations

from typing import overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from purtree.criteria.survival import survival_at
from purtree.data.errors import DataError
from purtree.data.features import Matrix, encode_features
from purtree.data.rows import Targets
from purtree.data.tables import Table, read_table
from purtree.prediction.routing import Visits, arrivals
from purtree.prediction.table import NodeTable, node_table
from purtree.support.arrays import Floats, Ints, sum_by
from purtree.support.threads import ALONE, Workers
from purtree.tree.stats import ClassStats, RegressionStats, Stats
from purtree.tree.whole import LoadedTree, Tree

_ROWS_AT_ONCE = 1 << 14
_STEPS_BETWEEN_CHECKS = 8


@overload
def predict(tree: Tree[RegressionStats], X: Table, *, threads: int | None = None) -> Floats: ...
@overload
def predict(tree: Tree[Stats], X: Table, *, threads: int | None = None) -> NDArray[np.generic]: ...
def predict(tree: Tree[Stats], X: Table, *, threads: int | None = None) -> NDArray[np.generic]:
    """Each row's label, of the type that it had in training, or its predicted number.

    Columns are matched by name; those that the tree does not test are ignored. An array must
    have the columns of training. A large table is shared among `threads`, by default the
    usable cores.

    >>> import purtree as pt
    >>> tree = pt.grow({"x": [1, 2, 3]}, ["low", "low", "high"], pt.cart())
    >>> predict(tree, {"x": [0, 9, None]}).tolist()
    ['low', 'high', 'low']
    """
    table = node_table(tree)
    return table.target.labels(predictions(table, features_for(table, X), Workers.of(threads)))


def predict_proba(
    tree: Tree[ClassStats] | LoadedTree, X: Table, *, threads: int | None = None
) -> Floats:
    """Class probabilities `[row, class]`, with the columns in the order of `tree.classes`.

    >>> import purtree as pt
    >>> tree = pt.grow({"x": [1, 1, 2]}, ["a", "b", "b"], pt.cart())
    >>> predict_proba(tree, {"x": [1, 2]}).tolist()
    [[0.5, 0.5], [0.0, 1.0]]
    """
    table = node_table(tree)
    features = features_for(table, X)
    if not tree.classes:
        raise TypeError("A regression tree has no class probabilities. Use predict.")
    return answers_for(table, features, Workers.of(threads))


def predict_survival(tree: Tree[Stats], X: Table, times: ArrayLike) -> Floats:
    """For a `survival` tree, the chance of having had no event by each time, `[row, time]`.

    That is exp(−rate × the cumulative hazard of all the training rows). Beyond the longest training
    time nothing is known, and the curve stays level.

    >>> import purtree as pt
    >>> table = {"ill": [0, 1] * 20, "time": [9, 2, 8, 1] * 10, "died": [0, 1, 1, 1] * 10}
    >>> tree = pt.fit(table, ["time", "died"], pt.survival())
    >>> predict_survival(tree, {"ill": [0, 1]}, [0, 2]).round(2).tolist()
    [[1.0, 0.75], [1.0, 0.27]]
    """
    table, at = node_table(tree), np.atleast_1d(times)
    if tree.meaning.kind != "survival":
        raise TypeError("Only a tree of survival() has survival curves. Use predict.")
    if tree.origin is None:
        raise DataError(
            "This tree was saved without its baseline hazard. To store that, pass the tree and its "
            "training rows to edit.refit."
        )
    if at.ndim > 1 or at.dtype.kind not in "iuf" or not (at >= 0).all():
        raise ValueError(f"times={times!r:.60} is not understood. List numbers, 0 or more.")
    return survival_at(at, answers_for(table, features_for(table, X))[:, 0], tree.origin.baseline)


def answers_for(table: NodeTable, features: Matrix, workers: Workers = ALONE) -> Floats:
    """`[row, output]`"""
    ending, divided, blended = _endings(table, features, workers)
    answers = table.answers_at(ending, np.arange(len(ending)), features)
    answers[divided] = blended
    return answers


def features_for(table: NodeTable, X: Table) -> Matrix:
    features = encode_features(read_table(X), table.schema, table.tested)
    table.check_feed(features)
    return features


def predictions(table: NodeTable, features: Matrix, workers: Workers = ALONE) -> Targets:
    if table.formulas:
        return table.target.decide(answers_for(table, features, workers))
    ending, divided, blended = _endings(table, features, workers)
    predicted = table.predictions.take(ending, axis=0)
    predicted[divided] = table.target.decide(blended)
    return predicted


def undivided_endings(table: NodeTable, features: Matrix, workers: Workers = ALONE) -> Ints:
    """The node at which each row ends, or first divides."""
    ending = follow_thresholds(table, features, workers)
    row = (~table.is_leaf).take(ending).nonzero()[0]
    for visits in arrivals(table.routes, features, Visits(row, ending[row]), divide=False):
        ending[visits.row] = visits.node
    return ending


def _endings(table: NodeTable, features: Matrix, workers: Workers) -> tuple[Ints, Ints, Floats]:
    """Each row's last undivided node, the rows that end above a leaf, and their blended answers."""
    ending = undivided_endings(table, features, workers)
    divided = (~table.is_leaf).take(ending).nonzero()[0]
    blended = np.zeros((len(divided), table.answers.shape[1]))
    for visits in arrivals(table.routes, features, Visits(divided, ending[divided]), divide=True):
        place = divided.searchsorted(visits.row)
        first, stop = place.min(), place.max() + 1
        for column, answer in enumerate(table.answers_at(visits.node, visits.row, features).T):
            parts = answer * visits.shares()
            blended[first:stop, column] += sum_by(place - first, parts, stop - first)
    return ending, divided, blended


def follow_thresholds(table: NodeTable, features: Matrix, workers: Workers) -> Ints:
    """How far each row gets by thresholds alone, which is usually all the way, in few steps."""
    feature, threshold, below = _plain_thresholds(table)
    reached = np.zeros(features.n_rows, dtype=np.intp)
    offset = features.offset.take(feature)
    n_steps = min(len(table.layers()) - 1, _STEPS_BETWEEN_CHECKS)

    def descend(first: int) -> None:
        row = np.arange(first, min(first + _ROWS_AT_ONCE, features.n_rows))
        at_root = features.column(feature[0])[first : first + len(row)]
        node: Ints = np.where(np.isnan(at_root), 0, below[0] + (at_root > threshold[0]))
        while len(row):
            row_start, before = row * features.stride, node
            for _ in range(n_steps):
                # Every index is in range, and numpy's loop for "wrap" is its quickest.
                cell = offset.take(node, mode="wrap")
                cell += row_start
                value = features.cells.take(cell, mode="wrap")
                before, node = node, below.take(node, mode="wrap")
                node += value > threshold.take(before, mode="wrap")
                if np.isnan(value.max()):
                    node = np.where(np.isnan(value), before, node)
            reached[row] = node
            moving = ((node != before) & (below.take(node) != node)).nonzero()[0]
            row, node = row.take(moving), node.take(moving)

    workers.map(descend, range(0, features.n_rows, _ROWS_AT_ONCE))
    return reached


def _plain_thresholds(table: NodeTable) -> tuple[Ints, Floats, Ints]:
    """Each node's feature, threshold and first child. A node without one leads back to itself."""
    splits, is_branch = table.routes.splits, ~table.is_leaf
    feature, threshold = np.zeros(len(table), dtype=np.intp), np.full(len(table), np.inf)
    feature[is_branch], threshold[is_branch] = splits.feature, splits.threshold
    below = np.where(threshold < np.inf, table.first_child, np.arange(len(table)))
    return feature, threshold, below
