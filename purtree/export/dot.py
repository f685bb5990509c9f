"""A tree in Graphviz's DOT language."""

from purtree.prediction.table import node_table
from purtree.tree.node import Branch
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree, check_tree
from purtree.wording.answers import answer, evidence, footnotes, own_rate
from purtree.wording.conditions import ROOM, numbered, printed_nodes, surrogate_note, verbatim

# Graphviz reads backslashes and HTML entities in labels.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "&#13;", "&": "&amp;"})
_LONGEST_STRING = 2000  # characters: Graphviz reads at most 16 KB in one pair of quotes


def to_dot(tree: Tree[Stats], *, numbers: bool = False) -> str:
    """Source for Graphviz's `dot`: a box for each question, rounded for an answer.

    Long lists of levels are shortened. With `numbers`, each box gives its node's number.
    """
    check_tree(tree)
    lines = [
        "digraph tree {",
        "  rankdir=LR;",
        '  node [shape=box, fontname="Helvetica"];',
        '  edge [fontname="Helvetica"];',
    ]
    for printed in printed_nodes(tree, verbatim, room=ROOM):
        node = printed.node
        title = (
            "\n".join(
                filter(
                    None, [verbatim(node.split.feature), own_rate(tree, printed.index, verbatim)]
                )
            )
            if isinstance(node, Branch)
            else answer(tree, printed.index, verbatim)
        )
        title = numbered(tree, printed.index, numbers) + title
        label = _quoted(f"{title}\n{evidence(tree, node.stats, verbatim)}")
        lines.append(
            f"  n{printed.index} [label={label}"
            f"{'' if isinstance(node, Branch) else ', style=rounded'}];"
        )
        if printed.parent is not None:
            notes = [
                printed.condition,
                printed.missing_note,
                surrogate_note(tree, printed.parent, printed.child, verbatim, ROOM).replace(
                    ", else ", ",\nelse "
                ),
            ]
            label = _quoted("\n".join(filter(None, notes)))
            lines.append(
                f"  n{node_table(tree).parent[printed.index]} -> n{printed.index} [label={label}];"
            )
    if notes := footnotes(tree):
        lines.append(f"  label={_quoted(chr(10).join(notes))};")
    return "\n".join([*lines, "}\n"])


def _quoted(text: str) -> str:
    pieces = (
        text[first : first + _LONGEST_STRING] for first in range(0, len(text), _LONGEST_STRING)
    )
    return " + ".join(f'"{piece.translate(_ESCAPES)}"' for piece in pieces)
