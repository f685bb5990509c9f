"""Which nodes a picture shows, and the words beside them."""

import math
from collections import Counter
from typing import final

from attrs import frozen

from purtree.export.svg.canvas import wrapped
from purtree.export.wording import Stop, answer, deviation, evidence, percent, stops, verbatim
from purtree.prediction.batch import node_predictions
from purtree.support.layout import brief, counted, exact
from purtree.tree.node import Branch
from purtree.tree.schema import Column
from purtree.tree.splits import Presence, Threshold
from purtree.tree.stats import ClassStats, Stats
from purtree.tree.whole import Tree

_ROOM = 210
_MOST_ENDS, _MOST_FIRST_BRANCHES, _DEEPEST, _DEEPEST_HIGHLIGHT = 32, 200, 6, 30


@final
@frozen
class Caption:
    """The words of one node that is shown. `answer` and `details` are for ends only."""

    stop: Stop
    condition: list[str]
    note: list[str]
    takes_missing: bool
    answer: list[str]
    details: list[str]
    hidden_leaves: int
    tooltip: str


def fitting_depth(tree: Tree[Stats]) -> int:
    """The greatest depth at which the picture stays readable."""
    outline = tree._outline
    at_depth = Counter(outline.depth)
    leaves_at = Counter(
        depth for depth, is_leaf in zip(outline.depth, outline.is_leaf, strict=True) if is_leaf
    )
    depth = int(at_depth[1] <= _MOST_FIRST_BRANCHES)
    while (
        0 < depth < _DEEPEST
        and at_depth[depth + 1] + sum(leaves_at[d] for d in range(depth + 1)) <= _MOST_ENDS
    ):
        depth += 1
    return depth


def captions(tree: Tree[Stats], max_depth: int, highlighted: set[int]) -> list[Caption]:
    """In preorder. A highlighted path is followed below the fold."""
    outline = tree._outline
    leaves = [int(is_leaf) for is_leaf in outline.is_leaf]
    for index in reversed(range(1, len(leaves))):
        leaves[outline.parent[index]] += leaves[index]

    def is_open(index: int) -> bool:
        return outline.depth[index] < max(max_depth, _DEEPEST_HIGHLIGHT * (index in highlighted))

    def caption(stop: Stop) -> Caption:
        is_branch = isinstance(stop.node, Branch)
        is_end = not is_branch or not is_open(stop.index)
        hidden = leaves[stop.index] if is_branch and is_end else 0
        label, parent = answer(tree, stop.index, verbatim), stop.parent
        details = [
            _details(tree, stop),
            *[f"{counted(hidden, 'leaf', 'leaves')} folded"] * bool(hidden),
        ]
        return Caption(
            stop,
            wrapped(_condition(tree, stop), _ROOM, 5),
            wrapped(note, _ROOM, 2) if (note := _missing_note(stop)) else [],
            parent is not None
            and parent.missing.to == stop.child
            and not isinstance(parent.split, Presence),
            wrapped(label, _ROOM, 3) * is_end,
            details * is_end,
            hidden,
            (
                f"{stop.test or verbatim(tree.schema.target.name)}\n"
                f"{label}\n{evidence(tree, stop.node.stats, verbatim)}"
            ),
        )

    return list(map(caption, stops(tree, verbatim, is_open)))


def _condition(tree: Tree[Stats], stop: Stop) -> str:
    if stop.parent is None:
        return counted(stop.node.stats.weight, "row")
    split = stop.parent.split
    name = "".join(wrapped(stop.feature, _ROOM, 3))  # so that it cannot crowd out the test
    if isinstance(split, Threshold):
        return f"{name} {_bound(split.value, tree.schema[split.feature], above=stop.child == 1)}"
    words = stop.condition
    return f"{name} {'≠' + words[2:] if words.startswith('!=') else words}"


def _bound(threshold: float, column: Column, *, above: bool) -> str:
    if column.kind == "integer" and abs(threshold) < 1e15:
        return f"≥ {math.floor(threshold) + 1}" if above else f"≤ {math.floor(threshold)}"
    value = verbatim(column.decode(threshold))
    if not column.is_temporal and float(short := brief(threshold, 6)) != threshold:
        value = min(exact(threshold), f"≈{short}", key=len)
    return f"{'>' if above else '≤'} {value}"


def _missing_note(stop: Stop) -> str:
    route = stop.parent and stop.parent.missing
    if route and route.weight and route.surrogates and route.to == stop.child:
        return f"if missing, ask {verbatim(route.surrogates[0].split.feature)} first"
    return stop.missing_note.strip("()")


def _details(tree: Tree[Stats], stop: Stop) -> str:
    stats = stop.node.stats
    rows = counted(stats.weight, "row")
    if isinstance(stats, ClassStats):
        return f"{percent(stats.shares[int(node_predictions(tree)[stop.index])])} of {rows}"
    return f"{rows}, sd {brief(deviation(stats), 3)}"
