"""The subtrees that cross-validation chooses among, from the largest to the lone root."""

import math
from collections.abc import Callable
from typing import Literal, TypeAlias, final

import numpy as np
from attrs import frozen

from purtree.prediction.forest import Forest
from purtree.prediction.losses import Losses
from purtree.prediction.table import node_table
from purtree.prune.budget import best_branches
from purtree.prune.greedy import leaves_after
from purtree.prune.risks import Risk, node_risks
from purtree.prune.weakest_link import Links
from purtree.support.arrays import TIE, Floats, Ints, sum_by
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

Order: TypeAlias = Literal["weakest_link", "best_first"]
_SIZE_RATIO = 1.12


@final
@frozen(eq=False)
class Steps:
    """A list of ever smaller subtrees of one tree, and the matching subtrees of other trees."""

    alphas: tuple[float, ...]
    risks: tuple[float, ...]
    n_leaves: tuple[int, ...]
    # For each node of the folds' trees, the first step that makes it a leaf.
    becomes_leaf: Callable[[Forest], Ints]
    own: Ints  # the same for the tree itself

    @staticmethod
    def of(tree: Tree[Stats], order: Order, risk: Risk, max_leaves: int | None) -> "Steps":
        """Under `max_leaves`, best-first steps pass through a tree's best subtree of that size."""
        if order == "weakest_link":
            return _weakest_link(node_table(tree), risk)
        return _best_first(node_table(tree), risk, max_leaves)

    def sums(self, forest: Forest, losses: Losses, becomes_leaf: Ints) -> Floats:
        """The held-out sums `[figure, step]`.

        A node is a branch before its own step, and a leaf from there up to its parent's, so its
        losses count over two stretches of the list.
        """
        n_steps = len(self.alphas)
        vanishes = np.where(forest.parent < 0, n_steps, becomes_leaf[forest.parent])
        ever_leaf = (becomes_leaf < vanishes).nonzero()[0]
        first, last = becomes_leaf.take(ever_leaf), vanishes.take(ever_leaf)
        with np.errstate(invalid="ignore"):
            changes = [
                sum_by(first, as_leaf, n_steps + 1)
                - sum_by(last, as_leaf, n_steps + 1)
                + sum_by(becomes_leaf * 0, ending, n_steps + 1)
                - sum_by(becomes_leaf, ending, n_steps + 1)
                for as_leaf, ending in zip(
                    losses.as_leaf.take(ever_leaf, axis=1), losses.ending, strict=True
                )
            ]
            return np.maximum(np.cumsum(changes, axis=1)[:, :-1], 0)


def _weakest_link(table: Forest, risk: Risk) -> Steps:
    """Other trees are tried at the geometric mean of each step's range of α, by unit of weight."""
    links = Links.of(table, risk)
    alphas, risks, n_leaves = links.steps()
    typical = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), np.inf) / table.weight[0]

    def becomes_leaf(forest: Forest) -> Ints:
        return np.asarray(
            (typical * (1 + TIE)).searchsorted(
                Links.of(forest, risk).alpha / forest.weight[forest.root]
            )
        )

    return Steps(alphas, risks, n_leaves, becomes_leaf, np.searchsorted(alphas, links.alpha))


def _best_first(table: Forest, risk: Risk, most: int | None) -> Steps:
    """Sizes on a geometric grid. A step's α is what the step before saves for each further leaf."""

    def leaves_in(forest: Forest) -> Ints:
        best = best_branches(forest, node_risks(forest, "impurity"), most) if most else None
        return leaves_after(forest, node_risks(forest, risk), best)

    risks, leaves = node_risks(table, risk), leaves_in(table)
    branch = leaves.argsort()[: (~table.is_leaf).sum()]
    sizes = np.append(1, leaves[branch])
    totals = risks[0] + np.append(0, (table.child_sums(risks) - risks)[branch].cumsum())
    grid = np.rint(_SIZE_RATIO ** np.arange(math.log(sizes[-1], _SIZE_RATIO) + 1))
    kept = np.unique(sizes.searchsorted(np.append(grid, most or 1), "right") - 1)[::-1]
    sizes, totals = sizes[kept], np.maximum(totals[kept], 0)
    alphas = np.append(0, np.diff(totals) / -np.diff(sizes))
    return Steps(
        tuple(alphas.tolist()),
        tuple(totals.tolist()),
        tuple(sizes.tolist()),
        lambda forest: (-sizes).searchsorted(-leaves_in(forest), "right"),
        (-sizes).searchsorted(-leaves, "right"),
    )
