"""Comparing trees and numbers up to rounding."""

import numpy as np
from attrs import astuple
from numpy.typing import ArrayLike

from purtree.tree.node import Branch, Node
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree, nodes

TOLERANCE = 1e-9


def close(first: ArrayLike, second: ArrayLike, scale: float = 0.0) -> bool:
    """Equal within the tolerance, relative to their own size or to `scale`, if that is larger."""
    a, b = np.asarray(first, dtype=np.float64), np.asarray(second, dtype=np.float64)
    if a.shape != b.shape:
        return False
    size = np.maximum(np.maximum(np.abs(a), np.abs(b)), scale)
    return bool((np.abs(a - b) <= TOLERANCE * size).all())


def at_most(small: float, large: float, scale: float = 0.0) -> bool:
    return small <= large or close(small, large, scale)


def questions(tree: Tree[Stats]) -> list[object]:
    """Each node's split and routes in preorder, without any statistics."""
    return [
        (node.split, node.missing.to, [(s.split, s.children) for s in node.missing.surrogates])
        if isinstance(node, Branch)
        else None
        for node in nodes(tree)
    ]


def same_tree(first: Tree[Stats], second: Tree[Stats]) -> bool:
    """The same questions, and the same statistics up to rounding."""

    def figures(node: Node[Stats]) -> list[float]:
        own = np.hstack(astuple(node.stats)).tolist()
        return [
            *own,
            node.impurity,
            *(node.answer or ()),
            *([node.gain, node.missing.weight] if isinstance(node, Branch) else []),
        ]

    scale = max(map(abs, figures(first.root)))
    return questions(first) == questions(second) and all(
        close(figures(a), figures(b), scale)
        for a, b in zip(nodes(first), nodes(second), strict=True)
    )
