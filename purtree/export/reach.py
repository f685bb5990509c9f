"""The conditions on the way to each answer, merged feature by feature.

Without surrogates, the share of a row that reaches a node is a product over features, each factor
depending on that feature's value alone. Rules print those factors, and SQL multiplies them.
"""

import math
from collections.abc import Iterator
from typing import final

from attrs import evolve, field, frozen

from purtree.tree.node import Branch
from purtree.tree.schema import Label
from purtree.tree.splits import Groups, Presence, Threshold
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

_STOP = -1  # as a child: the branch itself answers


@final
@frozen(eq=False)
class Reach:
    """The share that gets through, by a feature's value.

    A number needs `low < value <= high`, where None is no bound. A level has its share in
    `by_level`. Any other known value gets `other`.
    """

    missing: float = 1.0
    other: float = 1.0
    low: float | None = None
    high: float | None = None
    by_level: dict[Label, float] = field(factory=dict)
    saw_missing: bool = False  # in training, on the way here

    @property
    def is_closed(self) -> bool:
        return not (self.missing or self.other or any(self.by_level.values()))


def endings(tree: Tree[Stats], *, unseen: bool) -> Iterator[tuple[int, dict[str, Reach]]]:
    """Each leaf's place in the outline, and its reaches, in preorder.

    With `unseen`, levels that a node never saw are followed too, and so some branches answer.
    """
    outline = tree._outline
    waiting: list[tuple[int, dict[str, Reach]]] = [(0, {})]
    while waiting:
        index, reaches = waiting.pop()
        node = outline.nodes[index]
        if not isinstance(node, Branch):
            yield index, reaches
            continue
        name = node.split.feature
        before = reaches.get(name, Reach())
        if unseen and not (stopped := _narrowed(before, node, _STOP, unseen)).is_closed:
            yield index, reaches | {name: stopped}
        for child in reversed(range(len(node.children))):
            after = _narrowed(before, node, child, unseen)
            waiting.append((outline.first_child[index] + child, reaches | {name: after}))


def _narrowed(reach: Reach, branch: Branch[Stats], child: int, unseen: bool) -> Reach:
    split, share = branch.split, _missing_share(branch, child)
    reach = evolve(
        reach,
        missing=reach.missing * share,
        saw_missing=reach.saw_missing or branch.missing.weight > 0,
    )
    if isinstance(split, Groups):
        last = len(split.groups) - 1
        unlisted = {"missing": share * unseen, "stop": child == _STOP, "last": child == last}[
            split.unseen
        ]
        listed = {
            level: float(i == child)
            for i, group in enumerate(split.groups)
            if unlisted or i == child
            for level in group
        }
        other = reach.other * unlisted
        by_level = {
            level: reach.by_level.get(level, reach.other) * listed.get(level, unlisted)
            for level in reach.by_level | listed
        }
        return evolve(
            reach, other=other, by_level={k: v for k, v in by_level.items() if v != other}
        )
    if child == _STOP or (isinstance(split, Presence) and child == 1):
        return evolve(reach, other=0.0, by_level={})
    if isinstance(split, Threshold) and child == 0:
        return evolve(reach, high=min(split.value, math.inf if reach.high is None else reach.high))
    if isinstance(split, Threshold):
        return evolve(reach, low=max(split.value, -math.inf if reach.low is None else reach.low))
    return reach


def _missing_share(branch: Branch[Stats], child: int) -> float:
    to = branch.missing.to
    if branch.missing.surrogates:
        return 0.0
    if to == "blend":
        return 0.0 if child == _STOP else branch.children[child].stats.weight / branch.stats.weight
    return float(child == (_STOP if to == "stop" else to))
