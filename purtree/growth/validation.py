"""Pre-pruning: a split is kept only if it improves the validation score."""

import numpy as np

from purtree.prediction.losses import Losses
from purtree.support.arrays import TIE, sum_by
from purtree.tree.cutting import cut
from purtree.tree.stats import S
from purtree.tree.whole import Tree


def pre_pruned(tree: Tree[S], losses: Losses) -> Tree[S]:
    """Validation never sways which split is best, so cutting afterwards gives the same tree."""
    as_leaf, parent = losses.as_leaf[0], np.array(tree._outline.parent[1:], dtype=np.intp)
    if_split = losses.ending[0] + sum_by(parent, as_leaf[1:], len(as_leaf))
    return cut(tree, (if_split >= as_leaf * (1 - TIE)).tolist())
