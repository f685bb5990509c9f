"""A tree in Graphviz's DOT language."""

from purtree.prediction.table import node_table
from purtree.tree.node import Branch
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree, check_tree
from purtree.wording.answers import answer, evidence, own_rate
from purtree.wording.conditions import ROOM, numbered, printed_nodes, surrogate_note, verbatim
from purtree.wording.formulas import formula_parts
from purtree.wording.notes import footnotes

# Graphviz reads backslashes and HTML entities in labels.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "&#13;", "&": "&amp;"})
_LONGEST_STRING = 2000  # characters: Graphviz reads at most 16 KB in one pair of quotes


def to_dot(tree: Tree[Stats], *, numbers: bool = False) -> str:
    """Source for Graphviz's `dot`: a box for each question, rounded for an answer.

    Long lists of levels are shortened. With `numbers`, each box gives its node's number.
    """
    check_tree(tree)
    lines = ["digraph tree {", "  rankdir=LR;"]
    lines += ['  node [shape=box, fontname="Helvetica"];', '  edge [fontname="Helvetica"];']
    for printed in printed_nodes(tree, verbatim, room=ROOM):
        node = printed.node
        if isinstance(node, Branch):
            parts = verbatim(node.split.feature), own_rate(tree, printed.index, verbatim)
            title = "\n".join(filter(None, parts))
        elif formula := node_table(tree).formulas.get(printed.index):
            title = "\n".join(formula_parts(formula, verbatim, tree.schema.target.name))
        else:
            title = answer(tree, printed.index, verbatim)
        title = numbered(tree, printed.index, numbers) + title
        label = _quoted(f"{title}\n{evidence(tree, node.stats, verbatim)}")
        style = "" if isinstance(node, Branch) else ", style=rounded"
        lines.append(f"  n{printed.index} [label={label}{style}];")
        if printed.parent is not None:
            stand_ins = surrogate_note(tree, printed.parent, printed.child, verbatim, ROOM)
            in_lines = stand_ins.replace(", else ", ",\nelse ")
            notes = [printed.condition, printed.missing_note, in_lines]
            label = _quoted("\n".join(filter(None, notes)))
            parent = node_table(tree).parent[printed.index]
            lines.append(f"  n{parent} -> n{printed.index} [label={label}];")
    if notes := footnotes(tree):
        lines.append(f"  label={_quoted(chr(10).join(notes))};")
    return "\n".join([*lines, "}\n"])


def _quoted(text: str) -> str:
    firsts = range(0, len(text), _LONGEST_STRING)
    pieces = (text[first : first + _LONGEST_STRING] for first in firsts)
    return " + ".join(f'"{piece.translate(_ESCAPES)}"' for piece in pieces)
