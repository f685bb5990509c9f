"""Pruning to a number of leaves."""

import math
from collections.abc import Iterator
from functools import partial, reduce
from itertools import accumulate, islice

import numpy as np

from purtree.data.errors import DataError
from purtree.prediction.forest import FlatForest
from purtree.prediction.table import NodeTable, cut, node_table
from purtree.prune.risks import Risk, node_risks
from purtree.support.arrays import TIE, Bools, Floats, first_best
from purtree.support.checks import check_count
from purtree.tree.stats import S
from purtree.tree.whole import Tree


def to_leaves(
    tree: Tree[S], n: int, risk: Risk = "impurity", *, size_limit: float = 3e10
) -> Tree[S]:
    """The subtree of least risk among those with at most n leaves; the smallest, if several.

    A tree that is small enough already is returned as it is. Unlike `path`, this can reach any
    size, so the results for different n need not be nested. Its steps number about the leaves
    times n, and more than `size_limit` are refused.

    >>> import purtree as pt
    >>> tree = pt.grow(pt.datasets.penguins(), "species", pt.cart())
    >>> tree.n_leaves, to_leaves(tree, 4).n_leaves
    (15, 4)
    """
    check_leaves(node_table(tree), n)
    risks, table = node_risks(node_table(tree), risk), node_table(tree)
    if tree.n_leaves <= n:
        return tree
    if _steps(table, n) > size_limit:
        raise DataError(
            f"Finding the best {n} of {tree.n_leaves} leaves would take too long. Use "
            "prune.best_first or cost_complexity, ask for fewer leaves, or raise size_limit=."
        )
    return cut(tree, ~best_branches(table, risks, n))


def check_leaves(table: NodeTable, n: int) -> None:
    check_count("n", n, 1)
    if table.is_forced[0] and n < table.n_children[0]:
        raise ValueError(
            f"Pruning keeps this tree's first split, which has {table.n_children[0]} branches. Ask "
            "for at least so many leaves, or use edit.collapse(tree, 0)."
        )


def best_branches(shape: FlatForest, risks: Floats, n: int) -> Bools:
    """The branches of each tree's subtree of least risk within n leaves."""
    # least[node][k] is the node's least risk with exactly k leaves.
    least = list(np.column_stack([np.full(len(risks), np.inf), risks]))
    can_split = ~shape.is_leaf & (shape.n_children <= n - shape.depth)
    for index in reversed(can_split.nonzero()[0].tolist()):
        children, room = shape.children(index), n - int(shape.depth[index])
        least[index] = reduce(partial(_together, room), least[children.start : children.stop])
        least[index][1] = np.inf if shape.is_forced[index] else risks[index]
    is_kept, roots = np.zeros(len(shape), dtype=bool), range(shape.n_roots)
    waiting = [(root, int(first_best(-least[root], TIE * abs(risks[root])))) for root in roots]
    for index, leaves in waiting:
        if leaves > 1:
            is_kept[index], children = True, shape.children(index)
            shares = _shared_out([least[child] for child in children], leaves)
            waiting += zip(reversed(children), shares, strict=True)
    return is_kept


def _steps(table: NodeTable, n: int) -> float:
    """Each child's sizes are tried with each size of its earlier siblings together."""
    leaves = table.subtree_sums(table.is_leaf)
    before = np.append(0, leaves.cumsum())
    earlier = before[1:-1] - before[table.first_child[table.parent[1:]]]
    return float(np.minimum(earlier, n) @ np.minimum(leaves[1:], n))


def _shared_out(children: list[Floats], leaves: int) -> Iterator[int]:
    """Each child's leaves, from the last child back.

    That needs the least risks of the first j children for every j. Of many children, only one j
    in √k is kept, and the others are worked out again.
    """
    join, stride = partial(_together, leaves), math.isqrt(len(children))
    kept = list(islice(accumulate(children[:-1], join), 0, None, stride))
    for first in reversed(range(0, len(children) - 1, stride)):
        later = children[first + 1 : first + 1 + stride]
        earlier = list(accumulate(later[:-1], join, initial=kept.pop()))
        for before, child in zip(earlier[::-1], later[::-1], strict=True):
            yield (own := _best_share(before, child, leaves))
            leaves -= own
    yield leaves


def _together(most: int, first: Floats, second: Floats) -> Floats:
    """The least risk of two forests for each total of leaves, up to the `most`."""
    shorter, longer = sorted([first, second], key=len)
    total = np.full(len(first) + len(second) - 1, np.inf)
    for leaves in range(1, len(shorter)):
        window = total[leaves : leaves + len(longer)]
        np.minimum(window, longer + shorter[leaves], out=window)
    return total[: most + 1]


def _best_share(earlier: Floats, child: Floats, leaves: int) -> int:
    own = np.arange(max(leaves - len(earlier) + 1, 0), min(len(child), leaves))
    return int(own[(child[own] + earlier[leaves - own]).argmin()])
