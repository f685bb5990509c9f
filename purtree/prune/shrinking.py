"""Hierarchical shrinkage of a regression tree's answers."""

import math

import numpy as np
from attrs import evolve

from purtree.prediction.answers import node_answers, shifts
from purtree.prediction.losses import Losses
from purtree.support.arrays import Floats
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


def with_shrunk_losses(tree: Tree[Stats], losses: Losses, strengths: Floats) -> Losses:
    """The loss and its square, then the loss under each strength, from the same sums."""
    if not len(strengths):
        return Losses(losses.as_leaf[:2], losses.ending[:2])
    shift = shifts(tree, node_answers(tree)[:, 0], strengths)

    def extended(sums: Floats) -> Floats:
        loss, _, residual, weight = sums
        return np.vstack([sums[:2], loss - 2 * shift * residual + shift * (shift * weight)])

    return Losses(extended(losses.as_leaf), extended(losses.ending))


def best_strength(sums: Floats, strengths: Floats) -> float:
    """From one step's sums of `with_shrunk_losses`."""
    is_better = len(strengths) and sums[2:].min() < sums[0] * (1 - _LEAST_BENEFIT)
    return float(strengths[sums[2:].argmin()]) if is_better else 0.0
