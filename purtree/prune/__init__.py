"""Pruning. Each method returns a new tree that shares the subtrees that it leaves alone."""

from purtree.growth.recipe import Pruner
from purtree.prune.budget import to_leaves
from purtree.prune.error_estimates import collapse, error_based, pessimistic
from purtree.prune.folds import cross_validated, cross_validation
from purtree.prune.greedy import best_first
from purtree.prune.held_out import reduced_error
from purtree.prune.lifting import lift
from purtree.prune.merging import merge_leaves
from purtree.prune.risks import cost
from purtree.prune.shrinking import shrink
from purtree.prune.sizing import CrossValidation
from purtree.prune.weakest_link import Path, cost_complexity, path

__all__ = [
    "CrossValidation",
    "Path",
    "Pruner",
    "best_first",
    "collapse",
    "cost",
    "cost_complexity",
    "cross_validated",
    "cross_validation",
    "error_based",
    "lift",
    "merge_leaves",
    "path",
    "pessimistic",
    "reduced_error",
    "shrink",
    "to_leaves",
]
