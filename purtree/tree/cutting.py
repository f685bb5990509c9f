"""Turning branches into leaves."""

from collections.abc import Sequence

from attrs import evolve

from purtree.tree.node import Branch, as_leaf, with_children
from purtree.tree.stats import S
from purtree.tree.whole import Tree


def cut(tree: Tree[S], to_leaf: Sequence[bool]) -> Tree[S]:
    """The tree with the marked nodes of its outline as leaves, sharing all that is unchanged."""
    outline = tree._outline
    kept = [0]
    for index in kept:
        node, first = outline.nodes[index], outline.first_child[index]
        if isinstance(node, Branch) and not to_leaf[index]:
            kept += range(first, first + len(node.children))
    built = list(outline.nodes)
    for index in reversed(kept):
        node, first = built[index], outline.first_child[index]
        if to_leaf[index]:
            built[index] = as_leaf(node)
        elif isinstance(node, Branch):
            built[index] = with_children(node, tuple(built[first : first + len(node.children)]))
    return tree if built[0] is tree.root else evolve(tree, root=built[0])
