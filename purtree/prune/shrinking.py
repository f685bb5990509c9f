"""Hierarchical shrinkage of a regression tree's answers."""

import math

import numpy as np
from attrs import evolve

from purtree.data.rows import Targets
from purtree.prediction.forest import Forest
from purtree.prediction.losses import RowFigures
from purtree.support.arrays import Floats, Ints
from purtree.support.options import check_amount
from purtree.tree.stats import RegressionStats, Stats
from purtree.tree.whole import Tree, check_tree

_STRENGTHS = np.array([1.0, 3.0, 10.0, 30.0, 100.0])  # to choose from, in rows of average weight
_LEAST_BENEFIT = 0.002  # of the held-out loss: for less, plain means are the clearer answer


def shrink(tree: Tree[RegressionStats], strength: float) -> Tree[RegressionStats]:
    """Pull each answer toward its ancestors' means. The nodes and their statistics are kept.

    The step from a node of weight N to its child counts N / (N + strength) times, so splits that
    rest on few rows count least. A strength of 0 gives the plain means back.

    >>> import purtree as pt
    >>> tree = pt.grow({"x": [0, 1]}, [0, 8], pt.cart_regression())
    >>> pt.predict(shrink(tree, 2), {"x": [0, 1]}).tolist()
    [2.0, 6.0]
    """
    check_tree(tree)
    check_amount("strength", strength)
    if tree.classes or math.isinf(strength):
        raise ValueError("shrink needs a regression tree, and a finite strength.")
    return evolve(tree, shrinkage=float(strength))


def strengths_for(tree: Tree[Stats], n_rows: float) -> Floats:
    return np.empty(0) if tree.classes else _STRENGTHS * (tree.root.stats.weight / n_rows)


def shrunk_losses(table: Forest, strengths: Floats) -> RowFigures:
    """For each row: the loss, its square, and the loss at each strength."""
    target, shrunk_answers = table.target, map(table.shrunk_answers, strengths.tolist())
    predictions = [table.predictions, *map(target.decide, shrunk_answers)]

    def figures(truth: Targets, node: Ints) -> Floats:
        loss, *shrunk = (target.losses(truth, p.take(node, axis=0)) for p in predictions)
        return np.array([loss, loss * loss, *shrunk])

    return figures


def best_strength(sums: Floats, strengths: Floats) -> float:
    """From one step's sums of `shrunk_losses`."""
    is_better = len(strengths) and sums[2:].min() < sums[0] * (1 - _LEAST_BENEFIT)
    return float(strengths[sums[2:].argmin()]) if is_better else 0.0
