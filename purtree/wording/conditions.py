"""Names and values as text, and the condition on each branch of a tree in words."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import accumulate
from typing import TypeAlias

from attrs import frozen

from purtree.prediction.split_table import unseen_outcome
from purtree.prediction.table import node_table
from purtree.support.layout import exact, percent
from purtree.tree.node import Branch, Node
from purtree.tree.schema import Column, Label
from purtree.tree.splits import Groups, Presence, Split, Threshold
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

_MISLEADING = re.compile(r"[,{}]|(^| or )missing$")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# How a name or a value is to be written.
Show: TypeAlias = Callable[[Label | None], str]
ROOM = 60  # characters for a list of levels, where it may be shortened


def verbatim(value: Label | None) -> str:
    """A name or a value as it is, but for characters that no XML file can hold."""
    if isinstance(value, str):
        return _NOT_XML.sub(lambda found: repr(found[0])[1:-1], value) or "''"
    if isinstance(value, datetime):
        return value.isoformat(sep=" ")
    return exact(value) if isinstance(value, float) else str(value)


def shown(value: Label | None) -> str:
    """A name or a value on one line, in quotes where bare text would be unclear.

    >>> print(shown("men's"), shown("a, b"), shown(""), shown("a\\nb"))
    men's 'a, b' '' 'a\\nb'
    """
    if not isinstance(value, str):
        return verbatim(value)
    if not value.isprintable():
        return repr(value)
    is_plain = value and value == value.strip() and not _MISLEADING.search(value)
    return value if is_plain else f"'{value}'"


@frozen
class PrintedNode:
    """A node on a walk through a tree in preorder, and the way that led to it."""

    index: int  # in the node table
    node: Node[Stats]
    depth: int
    parent: Branch[Stats] | None = None
    child: int = 0  # which of its parent's children
    feature: str = ""
    condition: str = ""

    @property
    def is_last(self) -> bool:
        return self.parent is None or self.child == len(self.parent.children) - 1

    @property
    def missing_note(self) -> str:
        """How missing values come here, if training had any and no surrogate speaks for them."""
        if self.parent is None or isinstance(self.parent.split, Presence):
            return ""
        route = self.parent.missing
        if not route.weight or route.surrogates:
            return ""
        if route.to == "blend":
            return f"(and {percent(self.node.stats.weight / self.parent.stats.weight)} of missing)"
        return "or missing" if route.to == self.child else ""

    @property
    def test(self) -> str:
        return " ".join(filter(None, [self.feature, self.condition, self.missing_note]))


def printed_nodes(
    tree: Tree[Stats],
    show: Show = shown,
    enter: Callable[[int], bool] = lambda index: True,
    room: float = math.inf,
) -> Iterator[PrintedNode]:
    """Each node within those to `enter`. A condition lists only levels that can reach it."""
    table = node_table(tree)
    waiting: list[tuple[PrintedNode, dict[str, frozenset[Label]]]] = [
        (PrintedNode(0, tree.root, 0), {})
    ]
    while waiting:
        printed, gone = waiting.pop()
        yield printed
        node = printed.node
        if not isinstance(node, Branch) or not enter(printed.index):
            continue
        split, column = node.split, tree.schema[node.split.feature]
        barred = gone.get(column.name, frozenset())
        for child in reversed(range(len(node.children))):
            words = show(column.name), condition(split, child, column, show, barred, room)
            index = table.children(printed.index)[child]
            gone_below = gone
            if isinstance(split, Groups) and (column.kind == "ordinal" or len(split.groups) == 2):
                others = (group for i, group in enumerate(split.groups) if i != child)
                gone_below = gone | {column.name: barred.union(*others)}
            below = PrintedNode(index, node.children[child], printed.depth + 1, node, child, *words)
            waiting.append((below, gone_below))


def condition(
    split: Split,
    outcome: int,
    column: Column,
    show: Show = shown,
    barred: frozenset[Label] = frozenset(),
    room: float = math.inf,
) -> str:
    """A list of levels that is longer than the `room` is shortened."""
    if isinstance(split, Threshold):
        return f"{'>' if outcome else '<='} {show(column.decode(split.value))}"
    if isinstance(split, Presence):
        return "is missing" if outcome else "is present"
    if outcome == unseen_outcome(split):
        named = [level for group in split.groups for level in group]
        return among(named, show, negated=True, room=room)
    own = [level for level in split.groups[outcome] if level not in barred]
    if len(own) > 1 and len(among(own, show)) > room:
        unlisted = barred.union(own)
        others = [show(level) for level in column.levels if level not in unlisted]
        if len(others) < len(own) and len(listed := ", ".join(others)) <= room:
            return f"in all but {{{listed}}}"
    return among(own, show, room=room)


def among(
    levels: Iterable[Label], show: Show = shown, *, negated: bool = False, room: float = math.inf
) -> str:
    listed = list(map(show, levels))
    if len(listed) == 1:
        return f"{'!=' if negated else '='} {listed[0]}"
    lengths = accumulate(len(word) + 2 for word in listed)
    n_fitting = max(sum(length <= room for length in lengths), 1)
    if n_fitting < len(listed) - 1:
        listed[n_fitting:] = [f"and {len(listed) - n_fitting} more"]
    return f"{'not in' if negated else 'in'} {{{', '.join(listed)}}}"


def describe_split(split: Split, column: Column) -> str:
    """A split in a few words, without its feature's name."""
    if isinstance(split, Groups) and unseen_outcome(split) < 0:
        return " | ".join(", ".join(map(shown, group)) for group in split.groups)
    return condition(split, 0, column)


def surrogate_note(
    tree: Tree[Stats], branch: Branch[Stats], child: int, show: Show = shown, room: float = math.inf
) -> str:
    """If training had missing values here: the surrogates' conditions for this child, in order."""
    route = branch.missing
    if not route.weight or not route.surrogates:
        return ""
    ways = [
        f"{show(s.split.feature)} "
        f"{condition(s.split, outcome, tree.schema[s.split.feature], show, room=room)}"
        for s in route.surrogates
        for outcome, to in enumerate(s.children)
        if to == child
    ]
    ways += ["here"] if route.to == child else []
    return f"(if missing: {', else '.join(ways)})" if ways else ""


def numbered(tree: Tree[Stats], index: int, wanted: bool) -> str:
    return f"#{node_table(tree).number[index]} " if wanted else ""
