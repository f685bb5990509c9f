"""A tree as indented text."""

from purtree.export.wording import Stop, answer, evidence, shown, stops, surrogate_note
from purtree.support.layout import brief, counted
from purtree.tree.node import Leaf
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree, check_tree

_DEEPEST_INDENT = 40


def to_text(tree: Tree[Stats]) -> str:
    """One line for each node. Thresholds are exact. Below depth 40, a line states its depth.

    >>> import purtree as pt
    >>> print(to_text(pt.grow({"x": [1, 2, None, 8]}, ["a", "a", "a", "b"], pt.cart())))
    y  [4 rows: a ×3, b ×1]
    ├─ x <= 5 or missing → a  [3 rows: a ×3]
    └─ x > 5 → b  [1 row: b ×1]
    """
    check_tree(tree)
    lines: list[str] = []
    guides: list[str] = []
    for stop in stops(tree):
        if stop.parent is None:
            lines.append(shown(tree.schema.target.name) + _outcome(tree, stop))
            continue
        del guides[stop.depth - 1 :]
        indent = "".join(guides) + (
            f"(depth {stop.depth}) " if stop.depth > _DEEPEST_INDENT else ""
        )
        lines.append(f"{indent}{'└─' if stop.is_last else '├─'} {stop.test}{_outcome(tree, stop)}")
        guide = "   " if stop.is_last else "│  "
        if note := surrogate_note(tree, stop.parent, stop.child):
            lines.append(f"{indent}{guide}{note}")
        if stop.depth < _DEEPEST_INDENT:
            guides.append(guide)
    if tree.shrinkage:
        lines.append(
            f"Answers are shrunk toward their ancestors' means (strength {brief(tree.shrinkage)})."
        )
    return "\n".join(lines)


def _outcome(tree: Tree[Stats], stop: Stop) -> str:
    stats = stop.node.stats
    if isinstance(stop.node, Leaf):
        return f" → {answer(tree, stop.index)}  [{evidence(tree, stats)}]"
    return f"  [{counted(stats.weight, 'row') if stop.depth else evidence(tree, stats)}]"
