"""Leaves and branches."""

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeAlias, final

from attrs import frozen

from purtree.support.by_value import Restorable
from purtree.tree.formula import Formula
from purtree.tree.splits import MissingRoute, Split
from purtree.tree.stats import S, S_co

Answer: TypeAlias = tuple[float, ...] | None


@final
@frozen(repr=False, weakref_slot=False, getstate_setstate=False)
class Leaf(Restorable, Generic[S_co]):
    """A node that answers by its stats, or by a `formula` or an `answer` (such as a median)."""

    stats: S_co
    impurity: float
    answer: Answer = None
    formula: Formula | None = None

    def __repr__(self) -> str:
        return f"Leaf(stats={self.stats!r}, impurity={self.impurity!r}{_if_held(self)})"


@final
@frozen(eq=False, repr=False, weakref_slot=False)
class Branch(Generic[S_co]):
    """A node that asks. `gain` is the fall in impurity that its split brought in training.

    Equality, hashing, printing and pickling go by the preorder listing, so depth is no limit.
    `gain` follows from the rest, and its last digits from how it was found, so it is not compared.
    """

    stats: S_co
    impurity: float
    split: Split
    children: "tuple[Leaf[S_co] | Branch[S_co], ...]"
    missing: MissingRoute
    gain: float
    answer: Answer = None
    formula: Formula | None = None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Branch):
            return NotImplemented
        return self is other or _compared(self) == _compared(other)

    def __hash__(self) -> int:
        return hash(_compared(self))

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        return from_listing, (_listing(self),)

    def __repr__(self) -> str:
        pieces: list[str] = []
        waiting: list[Node[S_co] | str] = [self]
        while waiting:
            item = waiting.pop()
            if isinstance(item, Branch):
                pieces.append(
                    f"Branch(stats={item.stats!r}, impurity={item.impurity!r}, "
                    f"split={item.split!r}, children=("
                )
                held = _if_held(item)
                waiting.append(f"), missing={item.missing!r}, gain={item.gain!r}{held})")
                waiting += [part for child in item.children[::-1] for part in (child, ", ")][:-1]
            else:
                pieces.append(item if isinstance(item, str) else repr(item))
        return "".join(pieces)


Node: TypeAlias = Leaf[S_co] | Branch[S_co]

# A leaf, or a branch's fields with the number of its children in place of them.
ListedNode: TypeAlias = (
    Leaf[S] | tuple[S, float, Split, int, MissingRoute, float, Answer, Formula | None]
)


def preorder(root: Node[S]) -> Iterator[Node[S]]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        if isinstance(node, Branch):
            waiting += node.children[::-1]


def as_leaf(node: Node[S]) -> Leaf[S]:
    """The node as a leaf. It keeps all that it needs to answer, such as its formula."""
    if isinstance(node, Leaf):
        return node
    return Leaf(node.stats, node.impurity, node.answer, node.formula)


def with_children(branch: Branch[S], children: tuple[Node[S], ...]) -> Branch[S]:
    """The branch over these children: the same object if they are the ones that it has."""
    if all(new is old for new, old in zip(children, branch.children, strict=True)):
        return branch
    stats, impurity, split = branch.stats, branch.impurity, branch.split
    held = branch.answer, branch.formula
    return Branch(stats, impurity, split, children, branch.missing, branch.gain, *held)


def from_listing(listing: Iterable[ListedNode[S]]) -> Node[S]:
    built: list[Node[S]] = []
    for item in reversed(list(listing)):
        if isinstance(item, Leaf):
            built.append(item)
        else:
            stats, impurity, split, n_children, missing, gain = item[:6]
            held = item[6:]  # an older pickle has fewer of these
            children = tuple(built.pop() for _ in range(n_children))
            built.append(Branch(stats, impurity, split, children, missing, gain, *held))
    return built[0]


def _compared(root: Node[S]) -> tuple[object, ...]:
    return tuple(item if isinstance(item, Leaf) else item[:5] + item[6:] for item in _listing(root))


def _listing(root: Node[S]) -> tuple[ListedNode[S], ...]:
    def listed(node: Branch[S]) -> ListedNode[S]:
        stats, impurity, n_children = node.stats, node.impurity, len(node.children)
        held = node.answer, node.formula
        return stats, impurity, node.split, n_children, node.missing, node.gain, *held

    return tuple(node if isinstance(node, Leaf) else listed(node) for node in preorder(root))


def _if_held(node: Node[S]) -> str:
    held = {"answer": node.answer, "formula": node.formula}
    return "".join(f", {name}={value!r}" for name, value in held.items() if value is not None)
