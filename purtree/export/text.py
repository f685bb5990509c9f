"""A tree as indented text."""

from purtree.export.wording import (
    PrintedNode,
    answer,
    evidence,
    footnotes,
    numbered,
    own_rate,
    printed_nodes,
    shown,
    size,
    surrogate_note,
)
from purtree.tree.node import Leaf
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree, check_tree

_DEEPEST_INDENT = 40


def to_text(tree: Tree[Stats], *, numbers: bool = False) -> str:
    """One line for each node. Thresholds are exact. Below depth 40, a line states its depth.

    With `numbers`, each line gives its node's number, which `apply`, `segments` and the edits use.

    >>> import purtree as pt
    >>> print(to_text(pt.grow({"x": [1, 2, None, 8]}, ["a", "a", "a", "b"], pt.cart())))
    y  [4 rows: a ×3, b ×1]
    ├─ x <= 5 or missing → a  [3 rows: a ×3]
    └─ x > 5 → b  [1 row: b ×1]
    """
    check_tree(tree)
    lines: list[str] = []
    guides: list[str] = []
    for printed in printed_nodes(tree):
        number = numbered(tree, printed.index, numbers)
        if printed.parent is None:
            lines.append(number + shown(tree.schema.target.name) + _outcome(tree, printed))
            continue
        del guides[printed.depth - 1 :]
        indent = "".join(guides) + (
            f"(depth {printed.depth}) " if printed.depth > _DEEPEST_INDENT else ""
        )
        lines.append(
            f"{indent}{'└─' if printed.is_last else '├─'} {number}{printed.test}"
            + _outcome(tree, printed)
        )
        guide = "   " if printed.is_last else "│  "
        if note := surrogate_note(tree, printed.parent, printed.child):
            lines.append(f"{indent}{guide}{note}")
        if printed.depth < _DEEPEST_INDENT:
            guides.append(guide)
    return "\n".join([*lines, *footnotes(tree)])


def _outcome(tree: Tree[Stats], printed: PrintedNode) -> str:
    stats = printed.node.stats
    if isinstance(printed.node, Leaf):
        return f" → {answer(tree, printed.index)}  [{evidence(tree, stats)}]"
    lead = f": {rate}" if (rate := own_rate(tree, printed.index)) else ""
    return f"{lead}  [{size(tree, stats) if printed.depth else evidence(tree, stats)}]"
