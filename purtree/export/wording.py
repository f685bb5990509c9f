"""The words for a tree's values, conditions and answers, shared by every form that people read."""

import math
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from typing import final

from attrs import frozen

from purtree.prediction.single import node_labels
from purtree.support.layout import brief, counted, exact
from purtree.tree.node import Branch, Node
from purtree.tree.schema import Column, Label
from purtree.tree.splits import Groups, Presence, Split, Threshold
from purtree.tree.stats import ClassStats, RegressionStats, Stats
from purtree.tree.whole import Tree, derived

_MOST_CLASSES_LISTED = 5


@final
@frozen
class Stop:
    """A node on a walk through a tree in preorder, and the way that led to it."""

    index: int  # in the outline
    node: Node[Stats]
    depth: int
    parent: Branch[Stats] | None
    child: int  # which of its parent's children
    condition: str  # without the feature's name

    @property
    def is_last(self) -> bool:
        return self.parent is None or self.child == len(self.parent.children) - 1

    @property
    def feature(self) -> str:
        return "" if self.parent is None else shown(self.parent.split.feature)

    @property
    def test(self) -> str:
        """The whole condition, with the route of missing values if training had any here."""
        if self.parent is None:
            return ""
        return f"{self.feature} {self.condition} {missing_note(self.parent, self.child)}".rstrip()


def stops(tree: Tree[Stats]) -> Iterator[Stop]:
    """Every node, under conditions that list only the levels that can reach them."""
    outline = tree._outline
    waiting: list[tuple[Stop, dict[str, frozenset[Label]]]]
    waiting = [(Stop(0, tree.root, 0, None, 0, ""), {})]
    while waiting:
        stop, gone = waiting.pop()
        yield stop
        node = stop.node
        if not isinstance(node, Branch):
            continue
        split, column = node.split, tree.schema[node.split.feature]
        barred = gone.get(column.name, frozenset())
        for child in reversed(range(len(node.children))):
            words = condition(split, child, column, barred)
            index = outline.first_child[stop.index] + child
            gone_below = gone
            if isinstance(split, Groups) and column.kind == "ordinal":
                others = (group for i, group in enumerate(split.groups) if i != child)
                gone_below = gone | {column.name: barred.union(*others)}
            waiting.append(
                (Stop(index, node.children[child], stop.depth + 1, node, child, words), gone_below)
            )


def shown(value: Label | None) -> str:
    """A name or a value on one line, in quotes where bare text would be unclear.

    >>> print(shown("men's"), shown("a, b"), shown(""))
    men's 'a, b' ''
    """
    if isinstance(value, str):
        is_clear = value == value.strip() and value.isprintable() and not set(value) & set(",{}")
        return value if is_clear and value[:1] not in "'\"" else repr(value)
    if isinstance(value, datetime):
        return value.isoformat(sep=" ")
    if isinstance(value, date):
        return value.isoformat()
    return exact(value) if isinstance(value, float) else str(value)


def condition(
    split: Split, outcome: int, column: Column, barred: frozenset[Label] = frozenset()
) -> str:
    if isinstance(split, Threshold):
        return f"{'>' if outcome else '<='} {shown(column.decode(split.value))}"
    if isinstance(split, Presence):
        return "is missing" if outcome else "is present"
    if split.unseen == "last" and outcome == len(split.groups) - 1:
        return among([level for group in split.groups for level in group], negated=True)
    return among(level for level in split.groups[outcome] if level not in barred)


def among(levels: Iterable[Label], *, negated: bool = False) -> str:
    listed = [shown(level) for level in levels]
    if len(listed) == 1:
        return f"{'!=' if negated else '='} {listed[0]}"
    return f"{'not in' if negated else 'in'} {{{', '.join(listed)}}}"


def describe_split(split: Split, column: Column) -> str:
    """A split in a few words, without its feature's name."""
    if isinstance(split, Groups) and split.unseen != "last":
        return " | ".join(", ".join(map(shown, group)) for group in split.groups)
    return condition(split, 0, column)


def missing_note(branch: Branch[Stats], child: int) -> str:
    route = branch.missing
    if not route.weight or isinstance(branch.split, Presence):
        return ""
    if route.to == "blend":
        return (
            f"(and {percent(branch.children[child].stats.weight / branch.stats.weight)} of missing)"
        )
    if not route.surrogates:
        return "or missing" if route.to == child else ""
    return ""


def surrogate_note(tree: Tree[Stats], branch: Branch[Stats], child: int) -> str:
    """The surrogates' conditions that lead to this child, in the order that they are tried."""
    ways = [
        f"{shown(s.split.feature)} {condition(s.split, outcome, tree.schema[s.split.feature])}"
        for s in branch.missing.surrogates
        for outcome, to in enumerate(s.children)
        if to == child
    ]
    return ", else ".join([*ways, "here"] if branch.missing.to == child else ways)


def percent(share: float) -> str:
    """Never 0% or 100% unless it is exactly that."""
    for digits in range(2, 17):
        if (text := f"{100 * share:.{digits}g}") != "1e+02" and float(text) != 100:
            return f"{text}%"
    return "100%"


def answer(tree: Tree[Stats], index: int) -> str:
    """What a node of the outline predicts."""
    label = derived(tree, node_labels)[index]
    return shown(label) if tree.classes or not isinstance(label, float) else mean_text(tree, label)


def mean_text(tree: Tree[Stats], mean: float, digits: int = 6) -> str:
    """To so many digits, and more where the target varies little for its size."""
    root = tree.root.stats
    assert isinstance(root, RegressionStats)
    if mean and root.squared_deviation:
        digits += max(int(math.log10(abs(mean)) - math.log10(deviation(root))) - 1, 0)
    return brief(mean, min(digits, 15))


def deviation(stats: RegressionStats) -> float:
    return math.sqrt(stats.squared_deviation / stats.weight)


def evidence(tree: Tree[Stats], stats: Stats) -> str:
    """A node's weight, and its class mix or standard deviation."""
    rows = counted(stats.weight, "row")
    if isinstance(stats, ClassStats):
        return f"{rows}: {class_mix(tree, stats)}"
    mean = f", mean {mean_text(tree, stats.mean)}" if tree.shrinkage else ""
    return f"{rows}{mean}, sd {brief(deviation(stats), 3)}"


def class_mix(tree: Tree[Stats], stats: ClassStats) -> str:
    present = [k for k, count in enumerate(stats.counts) if count]
    listed = sorted(sorted(present, key=lambda k: -stats.counts[k])[:_MOST_CLASSES_LISTED])
    words = [f"{shown(tree.classes[k])} ×{brief(stats.counts[k])}" for k in listed]
    if len(present) > len(listed):
        words.append(f"and {counted(len(present) - len(listed), 'more class', 'more classes')}")
    return ", ".join(words)
