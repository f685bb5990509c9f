"""The subtrees that cross-validation chooses among, from the largest to the lone root."""

import math
from collections.abc import Callable
from typing import Literal, TypeAlias, final

import numpy as np
from attrs import frozen

from purtree.prediction.forest import Forest
from purtree.prediction.losses import Losses
from purtree.prediction.table import node_table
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
    """`becomes_leaf(forest)` is the first step at which each node of other trees is no branch."""

    alphas: tuple[float, ...]
    risks: tuple[float, ...]
    n_leaves: tuple[int, ...]
    becomes_leaf: Callable[[Forest], Ints]
    own: Ints  # the same for the tree itself

    @staticmethod
    def of(tree: Tree[Stats], order: Order, risk: Risk) -> "Steps":
        return (_weakest_link if order == "weakest_link" else _best_first)(node_table(tree), risk)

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


def _best_first(table: Forest, risk: Risk) -> Steps:
    """Sizes on a geometric grid. A step's α is what the step before saves for each further leaf."""
    risks, branch = node_risks(table, risk), (~table.is_leaf).nonzero()[0]
    leaves = leaves_after(table, risks)
    branch = branch[leaves[branch].argsort()]
    sizes = np.append(1, leaves[branch])
    totals = risks[0] + np.append(0, (table.child_sums(risks) - risks)[branch].cumsum())
    grid = np.rint(_SIZE_RATIO ** np.arange(math.log(sizes[-1], _SIZE_RATIO) + 1))
    kept = np.unique(sizes.searchsorted(grid, "right") - 1)[::-1]
    sizes, totals = sizes[kept], np.maximum(totals[kept], 0)
    alphas = np.append(0, np.diff(totals) / -np.diff(sizes))

    def first_steps(forest: Forest, leaves: Ints) -> Ints:
        return np.asarray((-sizes).searchsorted(-leaves, "right") * ~forest.is_leaf)

    def becomes_leaf(forest: Forest) -> Ints:
        return first_steps(forest, leaves_after(forest, node_risks(forest, risk)))

    return Steps(
        tuple(alphas.tolist()),
        tuple(totals.tolist()),
        tuple(sizes.tolist()),
        becomes_leaf,
        first_steps(table, leaves),
    )
