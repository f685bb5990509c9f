"""Finding a node, and putting another in its place."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from attrs import evolve

from purtree.prediction.table import node_table
from purtree.tree.node import Branch, Node, as_leaf
from purtree.tree.stats import S
from purtree.tree.whole import NodePath, Tree, check_tree

NodePlace: TypeAlias = Sequence[int] | int | np.integer


def node_at(tree: Tree[S], path: NodePlace) -> Node[S]:
    """The node of a number or a path: `()` is the root, `(1, 0)` the first child of its second.

    >>> import purtree as pt
    >>> tree = pt.grow(pt.datasets.weather(), "play", pt.id3())
    >>> node_at(tree, (0,)).split.feature
    'humidity'
    """
    return lineage(tree, path)[-1]


def collapse(tree: Tree[S], path: NodePlace) -> Tree[S]:
    """The tree with the node at this path as a leaf.

    >>> import purtree as pt
    >>> tree = pt.grow(pt.datasets.weather(), "play", pt.id3())
    >>> tree.n_leaves, collapse(tree, (0,)).n_leaves
    (5, 4)
    """
    return replaced(tree, path, as_leaf(node_at(tree, path)))


def path_of(tree: Tree[S], path: NodePlace) -> NodePath:
    check_tree(tree)
    if isinstance(path, Sequence):
        return tuple(path)
    if not isinstance(path, int | np.integer) or isinstance(path, bool):
        raise TypeError(f"path={path!r} is no path. Give a node's number, or a tuple such as (0,).")
    table = node_table(tree)
    if not 0 <= path < len(table):
        raise ValueError(f"There is no node {path}. Give a number from 0 to {len(table) - 1}.")
    return table.path(int(table.number.argsort()[path]))


def lineage(tree: Tree[S], path: NodePlace) -> list[Node[S]]:
    """The nodes from the root down to this one."""
    path = path_of(tree, path)
    nodes = [tree.root]
    for depth, child in enumerate(path):
        children: tuple[Node[S], ...] = getattr(nodes[-1], "children", ())
        if child not in range(len(children)):
            raise ValueError(
                f"path={path!r:.60} leads nowhere: the node at {tuple(path[:depth])!r:.60} has "
                f"{len(children)} children. Number them from 0."
            )
        nodes.append(children[child])
    return nodes


def replaced(tree: Tree[S], path: NodePlace, node: Node[S]) -> Tree[S]:
    for parent, child in zip(lineage(tree, path)[-2::-1], path_of(tree, path)[::-1], strict=True):
        assert isinstance(parent, Branch)
        children = (*parent.children[:child], node, *parent.children[child + 1 :])
        node = evolve(parent, children=children)
    return evolve(tree, root=node)
