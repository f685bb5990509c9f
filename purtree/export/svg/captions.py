"""Which nodes a picture shows, and the words beside them."""

import math
from collections import Counter
from typing import final

from attrs import frozen

from purtree.export.svg.canvas import wrapped
from purtree.export.wording import PrintedNode, answer, evidence, printed_nodes, size, verbatim
from purtree.prediction.table import node_table
from purtree.support.layout import brief, counted, exact
from purtree.tree.node import Branch
from purtree.tree.schema import Column
from purtree.tree.splits import Presence, Threshold
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

_ROOM = 210
_MOST_ENDS, _MOST_FIRST_BRANCHES, _DEEPEST, _DEEPEST_HIGHLIGHT = 32, 200, 6, 30


@final
@frozen
class Caption:
    """The words of one node that is shown. `answer` and `details` are for ends only."""

    printed: PrintedNode
    condition: list[str]
    note: list[str]
    takes_missing: bool
    answer: list[str]
    details: list[str]
    hidden_leaves: int
    tooltip: str


def fitting_depth(tree: Tree[Stats]) -> int:
    """The greatest depth at which the picture stays readable."""
    table = node_table(tree)
    at_depth, leaves_at = (
        Counter(table.depth.tolist()),
        Counter(table.depth[table.is_leaf].tolist()),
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
    table = node_table(tree)
    leaves, depth = table.subtree_sums(table.is_leaf), table.depth.tolist()

    def is_open(index: int) -> bool:
        return bool(depth[index] < max(max_depth, _DEEPEST_HIGHLIGHT * (index in highlighted)))

    def caption(printed: PrintedNode) -> Caption:
        is_branch = isinstance(printed.node, Branch)
        is_end = not is_branch or not is_open(printed.index)
        hidden = int(leaves[printed.index]) if is_branch and is_end else 0
        label, parent = answer(tree, printed.index, verbatim), printed.parent
        details = [
            table.target.certainty_text(
                printed.node.stats, table.answers[printed.index], size(tree, printed.node.stats)
            ),
            *[f"{counted(hidden, 'leaf', 'leaves')} folded"] * bool(hidden),
        ]
        return Caption(
            printed,
            wrapped(_condition(tree, printed), _ROOM, 5),
            wrapped(note, _ROOM, 2) if (note := _missing_note(printed)) else [],
            parent is not None
            and parent.missing.to == printed.child
            and not isinstance(parent.split, Presence),
            wrapped(label, _ROOM, 3) * is_end,
            details * is_end,
            hidden,
            (
                f"{printed.test or verbatim(tree.schema.target.name)}\n"
                f"{label}\n{evidence(tree, printed.node.stats, verbatim)}"
            ),
        )

    return list(map(caption, printed_nodes(tree, verbatim, is_open)))


def _condition(tree: Tree[Stats], printed: PrintedNode) -> str:
    if printed.parent is None:
        return size(tree, printed.node.stats)
    split = printed.parent.split
    name = "".join(wrapped(printed.feature, _ROOM, 3))  # so that it cannot crowd out the test
    if isinstance(split, Threshold):
        return f"{name} {_bound(split.value, tree.schema[split.feature], above=printed.child == 1)}"
    words = printed.condition
    return f"{name} {'≠' + words[2:] if words.startswith('!=') else words}"


def _bound(threshold: float, column: Column, *, above: bool) -> str:
    if column.kind == "integer" and abs(threshold) < 1e15:
        return f"≥ {math.floor(threshold) + 1}" if above else f"≤ {math.floor(threshold)}"
    value = verbatim(column.decode(threshold))
    if not column.is_temporal and float(short := brief(threshold, 6)) != threshold:
        value = min(exact(threshold), f"≈{short}", key=len)
    return f"{'>' if above else '≤'} {value}"


def _missing_note(printed: PrintedNode) -> str:
    route = printed.parent and printed.parent.missing
    if route and route.weight and route.surrogates and route.to == printed.child:
        return f"if missing, ask {verbatim(route.surrogates[0].split.feature)} first"
    return printed.missing_note.strip("()")
