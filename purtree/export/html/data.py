"""What the page's script is told: the node table, with each node's words and colours."""

import json
import math
from typing import TypeAlias

from purtree.export.svg.captions import fitting_depth, heading, inner_line, leaf_lines, missing_note
from purtree.export.svg.colouring import Colouring
from purtree.inspection.segmenting import Cell
from purtree.prediction.questions import BLEND, MISSING, STOP, outcome_by_code, unseen_outcome
from purtree.prediction.table import NodeTable, node_table
from purtree.support.arrays import TIE
from purtree.support.results import ResultTable
from purtree.tree.node import Branch, Leaf
from purtree.tree.schema import Column
from purtree.tree.splits import Groups, Split, Threshold
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.answers import evidence
from purtree.wording.conditions import ROOM, PrintedNode, printed_nodes
from purtree.wording.values import verbatim

Json: TypeAlias = dict[str, object]
_WAYS = {MISSING: "missing", STOP: "stop", BLEND: "blend"}


def page_data(tree: Tree[Stats], every_node: ResultTable[list[Cell]]) -> Json:
    """The nodes are listed by their numbers."""
    table = node_table(tree)
    colouring = Colouring.of(tree, table.is_leaf.nonzero()[0].tolist())
    exact_tests = (printed.test for printed in printed_nodes(tree, verbatim))
    listed = zip(
        printed_nodes(tree, verbatim, room=ROOM),
        exact_tests,
        every_node.printed_rows(),
        strict=True,
    )
    return {
        "target": verbatim(tree.schema.target.name),
        "classes": list(map(verbatim, tree.classes)),
        "event": None if tree.event is None else table.target.followed,
        "costs": tree.costs,
        "tie": TIE,
        "answerName": tree.meaning.name,
        "columns": [_column(tree.schema[name]) for name in table.tested],
        "key": colouring.key,
        "openDepth": fitting_depth(tree),
        "facts": list(every_node),
        "nodes": [
            _words(tree, printed)
            | _routes(table, printed.index)
            | {
                "test": test,
                "facts": facts,
                "ribbon": colouring.ribbon(printed.index),
                "bar": colouring.bar(printed.index),
            }
            for printed, test, facts in listed
        ],
    }


def _column(column: Column) -> Json:
    return {
        "name": verbatim(column.name),
        "kind": column.kind,
        "levels": list(map(verbatim, column.levels)),
    }


def _words(tree: Tree[Stats], printed: PrintedNode) -> Json:
    return {
        "heading": heading(tree, printed),
        "missingNote": missing_note(printed),
        "lines": leaf_lines(tree, printed.index)
        if isinstance(printed.node, Leaf)
        else [inner_line(tree, printed.index)],
        "evidence": evidence(tree, printed.node.stats, verbatim),
    }


def _routes(table: NodeTable, index: int) -> Json:
    node = table.nodes[index]
    own: Json = {
        "children": table.number[table.children(index)].tolist(),
        "share": table.weight[index] / table.weight[0],
        "shareOfParent": table.routes.share_of_parent[index],
        "answer": table.answers[index].tolist(),
    }
    if not isinstance(node, Branch):
        return own
    return own | {
        "question": _question(table, node.split),
        "surrogates": [
            _question(table, s.split) | {"children": s.children} for s in node.missing.surrogates
        ],
        "fallback": node.missing.to,
    }


def _question(table: NodeTable, split: Split) -> Json:
    asked: Json = {"column": table.tested.index(split.feature)}
    if isinstance(split, Groups):
        outcomes, unseen = (
            outcome_by_code(split, table.schema[split.feature]),
            unseen_outcome(split),
        )
        return asked | {"outcomes": outcomes, "unseen": _WAYS.get(unseen, unseen)}
    # As text, since JSON has no infinity. Every value that is present is at most that.
    return asked | {
        "threshold": json.dumps(split.value if isinstance(split, Threshold) else math.inf)
    }
