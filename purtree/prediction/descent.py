"""The quick way down a tree, for rows that meet only thresholds and lack no value."""

import numpy as np

from purtree.data.features import Matrix
from purtree.prediction.table import NodeTable
from purtree.support.arrays import Floats, Ints
from purtree.support.threads import Workers

_ROWS_AT_ONCE = 1 << 14
_STEPS_BETWEEN_CHECKS = 8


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
    questions, is_branch = table.routes.questions, ~table.is_leaf
    feature, threshold = np.zeros(len(table), dtype=np.intp), np.full(len(table), np.inf)
    feature[is_branch], threshold[is_branch] = questions.feature, questions.threshold
    return (
        feature,
        threshold,
        np.where(threshold < np.inf, table.first_child, np.arange(len(table))),
    )
