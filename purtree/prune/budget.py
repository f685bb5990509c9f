"""Pruning to a number of leaves."""

import numpy as np

from purtree.prediction.table import cut, node_table
from purtree.prune.risks import Risk, node_risks
from purtree.support.arrays import TIE, Floats, first_best
from purtree.support.options import check_count
from purtree.tree.stats import S
from purtree.tree.whole import Tree


def to_leaves(tree: Tree[S], n: int, risk: Risk = "impurity") -> Tree[S]:
    """The subtree of least risk among those with at most n leaves; the smallest, if several.

    A tree that is small enough already is returned as it is. Unlike `path`, this can reach any
    size, so the results for different n need not be nested.

    >>> import purtree as pt
    >>> tree = pt.grow(pt.datasets.penguins(), "species", pt.cart())
    >>> tree.n_leaves, to_leaves(tree, 4).n_leaves
    (15, 4)
    """
    check_count("n", n, 1)
    risks, table = node_risks(node_table(tree), risk), node_table(tree)
    if tree.n_leaves <= n:
        return tree
    # least[node][k] is the node's least risk with exactly k leaves; partial[node][j] is the same
    # for its first j + 1 children together.
    least: dict[int, Floats] = {}
    partial: dict[int, list[Floats]] = {}
    for index in reversed(range(table.depth.searchsorted(n))):
        children, room = table.children(index), n - table.depth[index]
        least[index] = np.array([np.inf, risks[index]])
        if 0 < len(children) <= room:
            partial[index] = [least[children[0]]]
            for child in children[1:]:
                partial[index].append(_together(partial[index][-1], least[child])[: room + 1])
            least[index] = np.append(least[index], partial[index][-1][2:])

    to_leaf = np.ones(len(table), dtype=bool)
    waiting = [(0, int(first_best(-least[0], TIE * abs(risks[0]))))]
    for index, leaves in waiting:
        if leaves > 1:
            to_leaf[index], first = False, table.children(index)[0]
            for j in reversed(range(1, len(partial[index]))):
                own = _best_share(partial[index][j - 1], least[first + j], leaves)
                waiting.append((first + j, own))
                leaves -= own
            waiting.append((first, leaves))
    return cut(tree, to_leaf)


def _together(first: Floats, second: Floats) -> Floats:
    """The least risk of two forests for each total of leaves."""
    shorter, longer = sorted([first, second], key=len)
    total = np.full(len(first) + len(second) - 1, np.inf)
    for leaves in range(1, len(shorter)):
        window = total[leaves : leaves + len(longer)]
        np.minimum(window, longer + shorter[leaves], out=window)
    return total


def _best_share(earlier: Floats, child: Floats, leaves: int) -> int:
    own = np.arange(max(leaves - len(earlier) + 1, 0), min(len(child), leaves))
    return int(own[(child[own] + earlier[leaves - own]).argmin()])
