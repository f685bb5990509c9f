"""A whole tree, and the ways to walk it."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Generic, NewType, Protocol, TypeAlias, TypeVar

from attrs import evolve, field, fields, frozen

from purtree.support.by_value import Restorable
from purtree.tree.meaning import PLAIN, Meaning, Origin
from purtree.tree.node import Branch, Leaf, Node, preorder, with_children
from purtree.tree.schema import Label, Schema
from purtree.tree.stats import S, S_co, Stats

R = TypeVar("R")
NodePath: TypeAlias = tuple[int, ...]
CostMatrix: TypeAlias = tuple[tuple[float, ...], ...]


class _Printer(Protocol):
    def text(self, text: str, /) -> object: ...


@frozen(repr=False, getstate_setstate=False)
class Tree(Restorable, Generic[S_co]):
    """A decision tree: an immutable value that compares, hashes and pickles by content.

    `costs[i][j]`, if given, is the cost of predicting class j for a row of class i.
    With `shrinkage`, it predicts less than the full step from a node's answer to its child's: see
    `prune.shrink`. `event` is the class of interest. `monotone` pairs features with the direction,
    +1 or -1, in which the answers are held to move. With a `cutoff`, the tree predicts the event
    wherever its probability is at least that: see `edit.set_cutoff`.

    The last three fields change no answer, and are not compared: whether the rows were `weighted`,
    the Tweedie `power` of the deviance that the tree was grown by, and its `origin`: what later
    steps need to know of its training. That is None in a tree from an older file.
    """

    root: Node[S_co]
    schema: Schema
    costs: CostMatrix | None = None
    shrinkage: float = 0.0
    event: Label | None = field(default=None, kw_only=True)
    monotone: tuple[tuple[str, int], ...] = field(default=(), kw_only=True)
    meaning: Meaning = field(default=PLAIN, kw_only=True)
    cutoff: float | None = field(default=None, kw_only=True)
    weighted: bool = field(default=False, kw_only=True, eq=False)
    power: float = field(default=0.0, kw_only=True, eq=False)
    origin: Origin | None = field(default=None, kw_only=True, eq=False, repr=False)

    @property
    def classes(self) -> tuple[Label, ...]:
        """The class labels, in the order of counts and probabilities; none for regression."""
        return self.schema.target.levels

    @property
    def n_leaves(self) -> int:
        return sum(self._leaves_by_depth)

    @property
    def depth(self) -> int:
        """The most questions that a row is asked: 0 for a lone leaf."""
        return len(self._leaves_by_depth) - 1

    def __repr__(self) -> str:
        printed = (f for f in fields(Tree) if f.repr)
        shown = (f.name for f in printed if not f.kw_only or getattr(self, f.name) != f.default)
        return f"Tree({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    def __str__(self) -> str:
        from purtree.export.text import to_text

        return to_text(self)

    def _repr_svg_(self) -> str:
        from purtree.export.svg import to_svg

        return to_svg(self)

    def _repr_pretty_(self, printer: "_Printer", cycle: bool) -> None:
        """IPython shows, and a notebook stores, this in place of the long `repr`."""
        printer.text(str(self) if self.n_leaves <= 200 else f"<Tree of {self.n_leaves} leaves>")

    @cached_property
    def _leaves_by_depth(self) -> list[int]:
        counts, layer = [], [self.root]
        while layer:
            branches = [node for node in layer if isinstance(node, Branch)]
            counts.append(len(layer) - len(branches))
            layer = [child for branch in branches for child in branch.children]
        return counts

    @cached_property
    def _derived(self) -> dict[object, Any]:
        return {}


# A tree whose kind a type checker cannot know, so it lets it pass for one of classes.
LoadedTree = NewType("LoadedTree", Tree[Stats])


def derived(tree: Tree[S], derive: Callable[[Tree[S]], R]) -> R:
    """`derive(tree)`, worked out once and kept out of equality, hashing and pickles."""
    known = tree._derived
    if derive not in known:
        known[derive] = derive(tree)
    found: R = known[derive]
    return found


def nodes(tree: Tree[S] | Node[S]) -> Iterator[Node[S]]:
    """Every node of a tree or a subtree, each before its children (preorder).

    >>> import purtree as pt
    >>> tree = pt.grow(pt.datasets.weather(), "play", pt.id3())
    >>> [node.stats.weight for node in nodes(tree)]
    [14.0, 5.0, 3.0, 2.0, 4.0, 5.0, 3.0, 2.0]
    """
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


def transform(tree: Tree[S], f: Callable[[Node[S]], Node[S]]) -> Tree[S]:
    """Rebuild a tree from the leaves up: `f` gets each node, over its new children.

    The tree's other fields are kept, and so is every subtree that `f` leaves alone. The result is
    not checked; `validate` does that.

    >>> import purtree as pt
    >>> def unless_small(node):
    ...     return pt.as_leaf(node) if node.stats.weight < 10 else node
    >>> transform(pt.grow(pt.datasets.weather(), "play", pt.id3()), unless_small).n_leaves
    3
    """
    check_tree(tree)

    def checked(node: Node[S]) -> Node[S]:
        new = f(node)
        if not isinstance(new, Leaf | Branch):
            raise TypeError(f"The function gave {new!r:.60} for a node. Return a Leaf or a Branch.")
        return new

    root = fold(tree, checked, lambda branch, children: checked(with_children(branch, children)))
    return evolve(tree, root=root)


def check_tree(tree: object) -> None:
    if not isinstance(tree, Tree):
        raise TypeError(f"Expected a Tree first, not {tree!r:.60}. Make one with grow or fit.")
