"""The words for a tree's values, conditions and answers, shared by every form that people read."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import TypeAlias, final

from attrs import frozen

from purtree.prediction.single import node_labels
from purtree.support.layout import brief, counted, exact
from purtree.tree.node import Branch, Node
from purtree.tree.schema import Column, Label
from purtree.tree.splits import Groups, Presence, Split, Threshold
from purtree.tree.stats import ClassStats, RegressionStats, Stats
from purtree.tree.whole import Tree, derived

_MOST_CLASSES_LISTED = 5
_MISLEADING = re.compile(r"[,{}]|(^| or )missing$")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


Show: TypeAlias = Callable[[Label | None], str]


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


@final
@frozen
class Stop:
    """A node on a walk through a tree in preorder, and the way that led to it."""

    index: int  # in the outline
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


def stops(
    tree: Tree[Stats], show: Show = shown, enter: Callable[[int], bool] = lambda index: True
) -> Iterator[Stop]:
    """Each node within those to `enter`. A condition lists only levels that can reach it."""
    outline = tree._outline
    waiting: list[tuple[Stop, dict[str, frozenset[Label]]]] = [(Stop(0, tree.root, 0), {})]
    while waiting:
        stop, gone = waiting.pop()
        yield stop
        node = stop.node
        if not isinstance(node, Branch) or not enter(stop.index):
            continue
        split, column = node.split, tree.schema[node.split.feature]
        barred = gone.get(column.name, frozenset())
        for child in reversed(range(len(node.children))):
            words = show(column.name), condition(split, child, column, show, barred)
            index = outline.first_child[stop.index] + child
            gone_below = gone
            if isinstance(split, Groups) and column.kind == "ordinal":
                others = (group for i, group in enumerate(split.groups) if i != child)
                gone_below = gone | {column.name: barred.union(*others)}
            waiting.append(
                (Stop(index, node.children[child], stop.depth + 1, node, child, *words), gone_below)
            )


def condition(
    split: Split,
    outcome: int,
    column: Column,
    show: Show = shown,
    barred: frozenset[Label] = frozenset(),
) -> str:
    if isinstance(split, Threshold):
        return f"{'>' if outcome else '<='} {show(column.decode(split.value))}"
    if isinstance(split, Presence):
        return "is missing" if outcome else "is present"
    if split.unseen == "last" and outcome == len(split.groups) - 1:
        return among([level for group in split.groups for level in group], show, negated=True)
    return among([level for level in split.groups[outcome] if level not in barred], show)


def among(levels: Iterable[Label], show: Show = shown, *, negated: bool = False) -> str:
    listed = list(map(show, levels))
    if len(listed) == 1:
        return f"{'!=' if negated else '='} {listed[0]}"
    return f"{'not in' if negated else 'in'} {{{', '.join(listed)}}}"


def describe_split(split: Split, column: Column) -> str:
    """A split in a few words, without its feature's name."""
    if isinstance(split, Groups) and split.unseen != "last":
        return " | ".join(", ".join(map(shown, group)) for group in split.groups)
    return condition(split, 0, column)


def surrogate_note(tree: Tree[Stats], branch: Branch[Stats], child: int, show: Show = shown) -> str:
    """If training had missing values here: the surrogates' conditions for this child, in order."""
    route = branch.missing
    if not route.weight or not route.surrogates:
        return ""
    ways = [
        f"{show(s.split.feature)} {condition(s.split, outcome, tree.schema[s.split.feature], show)}"
        for s in route.surrogates
        for outcome, to in enumerate(s.children)
        if to == child
    ]
    ways += ["here"] * (route.to == child)
    return f"(if missing: {', else '.join(ways)})" if ways else ""


def percent(share: float) -> str:
    """Never 0% or 100% unless it is exactly that."""
    for digits in range(2, 17):
        if (text := f"{100 * share:.{digits}g}") != "1e+02" and float(text) != 100:
            return f"{text}%"
    return "100%"


def answer(tree: Tree[Stats], index: int, show: Show = shown) -> str:
    """What a node of the outline predicts."""
    label = derived(tree, node_labels)[index]
    return show(label) if tree.classes or not isinstance(label, float) else mean_text(tree, label)


def mean_text(tree: Tree[Stats], mean: float, digits: int = 6) -> str:
    """To so many digits, and more where the target varies little for its size."""
    root = tree.root.stats
    assert isinstance(root, RegressionStats)
    if mean and root.squared_deviation:
        digits += max(int(math.log10(abs(mean)) - math.log10(deviation(root))) - 1, 0)
    return brief(mean, min(digits, 15))


def deviation(stats: RegressionStats) -> float:
    return math.sqrt(stats.squared_deviation / stats.weight)


def evidence(tree: Tree[Stats], stats: Stats, show: Show = shown) -> str:
    """A node's weight, and its class mix or standard deviation."""
    rows = counted(stats.weight, "row")
    if isinstance(stats, ClassStats):
        return f"{rows}: {class_mix(tree, stats, show)}"
    mean = f", mean {mean_text(tree, stats.mean)}" if tree.shrinkage else ""
    return f"{rows}{mean}, sd {brief(deviation(stats), 3)}"


def class_mix(tree: Tree[Stats], stats: ClassStats, show: Show) -> str:
    present = [k for k, count in enumerate(stats.counts) if count]
    listed = sorted(sorted(present, key=lambda k: -stats.counts[k])[:_MOST_CLASSES_LISTED])
    words = [f"{show(tree.classes[k])} ×{brief(stats.counts[k])}" for k in listed]
    if len(present) > len(listed):
        words.append(f"and {counted(len(present) - len(listed), 'more class', 'more classes')}")
    return ", ".join(words)
