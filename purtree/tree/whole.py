"""A whole tree, and the ways to walk it."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Generic, Protocol, TypeAlias, TypeVar, final

import numpy as np
from attrs import frozen

from purtree.support.arrays import run_of, starts_of
from purtree.tree.node import Branch, Leaf, Node, preorder
from purtree.tree.schema import Label, Schema
from purtree.tree.stats import S, S_co

R = TypeVar("R")
NodePath: TypeAlias = tuple[int, ...]
CostMatrix: TypeAlias = tuple[tuple[float, ...], ...]


class _Printer(Protocol):
    def text(self, text: str, /) -> object: ...


@final
@frozen
class Tree(Generic[S_co]):
    """A decision tree: an immutable value that compares, hashes and pickles by content.

    `costs[i][j]`, if given, is the cost of predicting class j for a row of class i.
    A regression tree with `shrinkage` predicts less than the full step from a node's mean to its
    child's: see `prune.shrink`.
    """

    root: Node[S_co]
    schema: Schema
    costs: CostMatrix | None = None
    shrinkage: float = 0.0

    @property
    def classes(self) -> tuple[Label, ...]:
        """The class labels, in the order of counts and probabilities; none for regression."""
        return self.schema.target.levels

    @property
    def n_leaves(self) -> int:
        return self._outline.is_leaf.count(True)

    @property
    def depth(self) -> int:
        """The most questions that a row is asked: 0 for a lone leaf."""
        return self._outline.depth[-1]

    def __str__(self) -> str:
        from purtree.export.text import to_text

        return to_text(self)

    def _repr_svg_(self) -> str:
        from purtree.export.svg.picture import to_svg

        return to_svg(self)

    def _repr_pretty_(self, printer: "_Printer", cycle: bool) -> None:
        """IPython shows, and a notebook stores, this in place of the long `repr`."""
        printer.text(str(self) if self.n_leaves <= 200 else f"<Tree of {self.n_leaves} leaves>")

    @cached_property
    def _outline(self) -> "Outline[S_co]":
        return Outline.of(self.root)

    @cached_property
    def _derived(self) -> dict[object, Any]:
        return {}


@final
@frozen(eq=False)
class Outline(Generic[S_co]):
    """The nodes level by level, so that a parent precedes its children, which are adjacent."""

    nodes: list[Node[S_co]]
    parent: list[int]
    first_child: list[int]
    depth: list[int]
    is_leaf: list[bool]

    @staticmethod
    def of(root: Node[S]) -> "Outline[S]":
        listed, level, widths = list[Node[S]](), [root], []
        while level:
            listed += level
            widths.append(len(level))
            level = [child for node in level if type(node) is Branch for child in node.children]
        n_children = np.array([len(n.children) if type(n) is Branch else 0 for n in listed])
        return Outline(
            listed,
            [-1, *run_of(n_children).tolist()],
            (starts_of(n_children)[:-1] + 1).tolist(),
            run_of(np.array(widths)).tolist(),
            (n_children == 0).tolist(),
        )


def derived(tree: Tree[S], derive: Callable[[Tree[S]], R]) -> R:
    """`derive(tree)`, worked out once and kept out of equality, hashing and pickles."""
    known = tree._derived
    if derive not in known:
        known[derive] = derive(tree)
    found: R = known[derive]
    return found


def path_of(tree: Tree[S], index: int) -> NodePath:
    """The child taken at each step from the root to a node of the outline."""
    outline, steps = tree._outline, []
    while index:
        steps.append(index - outline.first_child[outline.parent[index]])
        index = outline.parent[index]
    return tuple(steps[::-1])


def nodes(tree: Tree[S] | Node[S]) -> Iterator[Node[S]]:
    """Every node of a tree or a subtree, each before its children (preorder)."""
    return preorder(tree.root if isinstance(tree, Tree) else tree)


def fold(
    tree: Tree[S] | Node[S],
    leaf: Callable[[Leaf[S]], R],
    branch: Callable[[Branch[S], tuple[R, ...]], R],
) -> R:
    """Reduce a tree from the leaves up; `branch` gets a node and its children's results.

    >>> import purtree as pt
    >>> tree = pt.grow(pt.datasets.weather(), "play", pt.id3())
    >>> fold(tree, lambda leaf: 1, lambda branch, below: sum(below))
    5
    """
    results: list[R] = []
    for node in reversed(list(nodes(tree))):
        if isinstance(node, Leaf):
            results.append(leaf(node))
        else:
            results.append(branch(node, tuple([results.pop() for _ in node.children])))
    return results[0]


def check_tree(tree: object) -> None:
    if not isinstance(tree, Tree):
        raise TypeError(f"Expected a Tree first, not {tree!r:.60}. Make one with grow or fit.")
