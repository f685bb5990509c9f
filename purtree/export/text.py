"""A tree as plain text: indented, or as a list of rules."""

from purtree.prediction.table import node_table
from purtree.support.layout import percent
from purtree.tree.node import Leaf
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree, check_tree
from purtree.wording.answers import answer, certainty, evidence, own_rate, size
from purtree.wording.conditions import PrintedNode, numbered, printed_nodes, shown, surrogate_note
from purtree.wording.formulas import formula_limits
from purtree.wording.notes import footnotes
from purtree.wording.rules import conditions, missing_notes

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
        too_deep = f"(depth {printed.depth}) " if printed.depth > _DEEPEST_INDENT else ""
        indent = "".join(guides) + too_deep
        fork = "└─" if printed.is_last else "├─"
        lines.append(f"{indent}{fork} {number}{printed.test}{_outcome(tree, printed)}")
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


def to_rules(tree: Tree[Stats], *, numbers: bool = False) -> str:
    """One rule for each leaf, with the conditions on each feature merged into one.

    Support is the leaf's training weight, and confidence the share of it that the rule gets right.
    With `numbers`, each rule begins with its node's number. A formula is followed by its ranges.

    >>> import purtree as pt
    >>> print(to_rules(pt.grow({"x": [1, 2, 3, 3]}, ["a", "b", "a", "a"], pt.cart())))
    IF x <= 1.5 THEN y = a  [support 1 row, 25%; confidence 100%]
    IF 1.5 < x <= 2.5 THEN y = b  [support 1 row, 25%; confidence 100%]
    IF x > 2.5 THEN y = a  [support 2 rows, 50%; confidence 100%]
    """
    table, lines = node_table(tree), []
    for index, tests in conditions(tree, table.is_leaf.nonzero()[0].tolist()).items():
        subject = shown(tree.schema.target.name) + (" =" if tree.event is None else ":")
        outcome = f"{subject} {answer(tree, index)}  [{_evidence(tree, index)}]"
        rule = f"IF {tests} THEN {outcome}" if tests else f"ALWAYS {outcome}"
        lines.append(numbered(tree, index, numbers) + rule)
        if formula := table.formulas.get(index):
            lines += [f"  {sentence}" for sentence in formula_limits(formula)]
    return "\n".join([*lines, *missing_notes(tree), *footnotes(tree)])


def _evidence(tree: Tree[Stats], index: int) -> str:
    stats = node_table(tree).nodes[index].stats
    support = f"support {size(tree, stats)}, {percent(stats.weight / tree.root.stats.weight)}"
    return f"{support}; {certainty(tree, index)}"
