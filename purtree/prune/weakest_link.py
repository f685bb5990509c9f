"""Cost-complexity pruning (Breiman, Friedman, Olshen and Stone, 1984, chapter 3)."""

import math
from heapq import heappop, heappush
from typing import Generic, final

import numpy as np
from attrs import field, frozen

from purtree.prediction.forest import FlatForest
from purtree.prediction.table import cut, node_table
from purtree.prune.risks import Risk, node_risks
from purtree.support import layout
from purtree.support.arrays import TIE, Floats, sum_by
from purtree.support.checks import check_amount
from purtree.tree.stats import S, S_co
from purtree.tree.whole import Tree

_ROUNDING = 1e-13  # a saving below this share of a node's risk is no saving

# Minus its α, its node, the risk that it saves, the leaves that it adds, and the links below it.
_Link = tuple[float, int, float, float, "list[_Link] | None"]


@final
@frozen
class Path(Generic[S_co]):
    """The nested optimal subtrees: step i is the best from `alphas[i]` up to the next alpha."""

    alphas: tuple[float, ...]
    risks: tuple[float, ...]
    n_leaves: tuple[int, ...]
    _tree: Tree[S_co] = field(repr=False)
    _risk: Risk = field(repr=False)

    def __len__(self) -> int:
        return len(self.alphas)

    def tree(self, step: int) -> Tree[S_co]:
        return cost_complexity(self._tree, self.alphas[step], self._risk)

    def __str__(self) -> str:
        rows = zip(range(len(self)), self.alphas, self.n_leaves, self.risks, strict=True)
        return layout.table(["step", "alpha", "leaves", "risk"], rows)


def cost_complexity(tree: Tree[S], alpha: float, risk: Risk = "impurity") -> Tree[S]:
    """The smallest of the subtrees that have the least `cost`, C_α = Σ Nₜ Hₜ + α |T|.

    α is in units of weight times impurity: scikit-learn's `ccp_alpha` is α over the root's weight.

    >>> import purtree as pt
    >>> tree = pt.grow(pt.datasets.penguins(), "species", pt.cart())
    >>> [cost_complexity(tree, alpha).n_leaves for alpha in (0, 2, 20)]
    [15, 8, 3]
    """
    check_amount("alpha", alpha)
    return cut(tree, Links.of(node_table(tree), risk).alpha <= alpha * (1 + TIE))


def path(tree: Tree[S], risk: Risk = "impurity") -> Path[S]:
    """Every subtree that `cost_complexity` can give, from α = 0 to the lone root.

    >>> import purtree as pt
    >>> print(path(pt.grow({"x": [1, 2, 3, 4]}, [0, 2, 10, 12], pt.cart_regression())))
    step  alpha  leaves  risk
       0      0       4     0
       1      2       2     4
       2    100       1   104
    """
    return Path(*Links.of(node_table(tree), risk).steps(), tree, risk)


@frozen(eq=False)
class Links:
    """Arrays over the node table. Each node stops being a branch at its `alpha`: 0 for a leaf."""

    alpha: Floats
    saving: Floats  # of its own split, in risk
    added_leaves: Floats
    leaf_risk: float

    @staticmethod
    def of(table: FlatForest, risk: Risk) -> "Links":
        risks = node_risks(table, risk)
        is_leaf, parent = table.is_leaf, table.parent.tolist()
        saving = np.where(is_leaf, 0.0, risks - table.child_sums(risks))
        saving[np.abs(saving) <= _ROUNDING * np.abs(risks)] = 0
        added = np.maximum(table.n_children - 1.0, 0)
        branches = (~is_leaf).nonzero()[0].tolist()
        alpha = np.array(_own_alphas(parent, branches, saving.tolist(), added.tolist()))
        alpha[table.is_forced] = np.inf
        for layer in table.layers():  # no branch outlasts its parent
            alpha[layer] = np.minimum(alpha[layer], alpha.take(table.parent[layer]))
        return Links(_with_ties_merged(alpha), saving, added, math.fsum(risks[is_leaf].tolist()))

    def steps(self) -> tuple[tuple[float, ...], tuple[float, ...], tuple[int, ...]]:
        """The path's alphas, risks and leaf counts."""
        alphas, step = np.unique(self.alpha, return_inverse=True)
        risks = self.leaf_risk + sum_by(step, self.saving, len(alphas)).cumsum()
        removed = sum_by(step, self.added_leaves, len(alphas)).cumsum()
        n_leaves = 1 + self.added_leaves.sum() - removed
        n_steps = np.isfinite(alphas).sum()  # no α removes a forced first split
        alphas, risks, n_leaves = alphas[:n_steps], risks[:n_steps], n_leaves[:n_steps]
        return tuple(alphas.tolist()), tuple(risks.tolist()), tuple(n_leaves.astype(int).tolist())


def _own_alphas(
    parent: list[int], branches: list[int], saving: list[float], added: list[float]
) -> list[float]:
    """The α at which each branch would give way to a leaf, were it the root.

    Each branch keeps a heap of the links just below it, strongest first. A link that is at least
    as strong as the branch can only go together with it, so the branch takes it over, heap and all.
    """
    alpha = [0.0] * len(parent)
    heaps: list[list[_Link] | None] = [None] * (len(parent) + 1)  # the last is above the roots
    for node in reversed(branches):
        heap, saved, leaves = heaps[node], saving[node], added[node]
        heaps[node] = None
        while heap and -heap[0][0] * leaves >= saved:
            _, _, more_saved, more_leaves, below = heappop(heap)
            saved += more_saved
            leaves += more_leaves
            heap = _melded(heap, below) if below else heap
        if saved > 0:
            alpha[node] = own = saved / leaves
            link = -own, node, saved, leaves, heap or None
            if siblings := heaps[parent[node]]:
                heappush(siblings, link)
            else:
                heaps[parent[node]] = [link]
    return alpha


def _melded(first: list[_Link], second: list[_Link]) -> list[_Link]:
    smaller, larger = (first, second) if len(first) < len(second) else (second, first)
    for link in smaller:
        heappush(larger, link)
    return larger


def _with_ties_merged(alpha: Floats) -> Floats:
    """Alphas that differ only by rounding take the least of them, so that they are cut together."""
    distinct, place = np.unique(alpha, return_inverse=True)
    is_new = np.append(True, distinct[1:] > distinct[:-1] * (1 + 2 * TIE))
    merged: Floats = distinct[is_new][is_new.cumsum() - 1][place]
    return merged
