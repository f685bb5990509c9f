"""Hierarchical shrinkage of a tree's answers (Agarwal et al., 2022)."""

import math

from attrs import evolve

from purtree.prediction.table import refuse_formulas
from purtree.support.checks import check_amount
from purtree.tree.stats import S
from purtree.tree.whole import Tree


def shrink(tree: Tree[S], strength: float) -> Tree[S]:
    """Pull each answer toward its ancestors' answers. The nodes and their statistics are kept.

    The step from a node of weight N to its child counts N / (N + strength) times, so splits that
    rest on few rows count least. A strength of 0 gives the plain means back.

    >>> import purtree as pt
    >>> tree = pt.grow({"x": [0, 1]}, [0, 8], pt.cart_regression())
    >>> pt.predict(shrink(tree, 2), {"x": [0, 1]}).tolist()
    [2.0, 6.0]
    """
    refuse_formulas(tree, "shrink", "Leave it out: fit has already shrunk the formulas.")
    check_amount("strength", strength)
    if math.isinf(strength):
        raise ValueError("shrink needs a finite strength. For the root alone, use to_leaves.")
    return evolve(tree, shrinkage=float(strength))
