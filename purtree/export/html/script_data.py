"""What the page's script needs to draw the tree, and to answer for a row."""

import json
import math

import numpy as np

from purtree.export.html.columns import as_csv
from purtree.export.html.sheet import Sheet
from purtree.export.html.words import Json, class_name
from purtree.export.svg.canvas import Colouring
from purtree.export.svg.placing import fitting_depth, heading, missing_note
from purtree.prediction.formulas import bounds_of, numbers_of
from purtree.prediction.split_table import BLEND, MISSING, STOP, outcome_by_code, unseen_outcome
from purtree.prediction.table import NodeTable, node_table
from purtree.support.arrays import TIE
from purtree.support.layout import digits_for
from purtree.targets.classes import least_flagged
from purtree.tree.formula import Formula, Term
from purtree.tree.node import Branch
from purtree.tree.schema import Column, codes_of
from purtree.tree.splits import Groups, Split, Threshold
from purtree.wording.conditions import ROOM, PrintedNode, printed_nodes, verbatim
from purtree.wording.formulas import formula_text

_WAYS = {MISSING: "missing", STOP: "stop", BLEND: "blend"}
_MOST_REMARKS = 3  # on a card, since a tree may have many outputs


def script_data(sheet: Sheet) -> Json:
    """The nodes are listed by their numbers."""
    tree, table = sheet.tree, node_table(sheet.tree)
    colouring, event = _colouring(sheet), "" if tree.event is None else verbatim(tree.event)
    outputs = [column.heading for column in sheet.columns if column.key == "prediction"]
    spreads = zip(table.answers.max(axis=0), np.ptp(table.answers, axis=0), strict=True)
    return {
        "classes": [class_name(tree, label) for label in tree.classes],
        "event": None if tree.event is None else table.target.followed,
        "costs": tree.costs,
        "saysLabel": bool(outputs) or (bool(table.formulas) and tree.cutoff is None),
        "cutoff": None if tree.cutoff is None else least_flagged(float(tree.cutoff)),
        "tie": TIE,
        "outputs": [f"predicted {sheet.words.names['target']}"] if table.formulas else outputs,
        "digits": [digits_for(*spread, 6 if table.formulas else 4) for spread in spreads],
        "columns": [_column(tree.schema[name]) for name in table.tested],
        "key": [(colour, said.removeprefix(event)) for colour, said in colouring.key],
        "openDepth": fitting_depth(tree),
        "headings": [column.heading for column in sheet.columns[2:]],
        "csv": as_csv(sheet.columns, sheet.n_segments),
        "nodes": [
            _words(sheet, printed)
            | _routes(table, printed.index)
            | {
                "colour": max(colouring.ribbon(printed.index), key=lambda stripe: stripe[1])[0],
                "bar": colouring.bar(printed.index),
            }
            for printed in printed_nodes(tree, verbatim, room=ROOM)
        ],
    }


def _colouring(sheet: Sheet) -> Colouring:
    """By the figure that leads. A node that no row reaches gets the colour of the whole."""
    table = node_table(sheet.tree)
    values = np.array([sheet.lead.number(sheet.rows[number]) for number in table.number])
    is_observed = not sheet.leads_with_prediction and sheet.lead.key != "weight"
    observed = np.nan_to_num(values, nan=values[0]) if is_observed else None
    return Colouring.of(sheet.tree, table.is_leaf.nonzero()[0].tolist(), observed)


def _column(column: Column) -> Json:
    levels = list(map(verbatim, column.levels))
    return {"name": verbatim(column.name), "kind": column.kind, "levels": levels}


def _words(sheet: Sheet, printed: PrintedNode) -> Json:
    table = node_table(sheet.tree)
    row = sheet.rows[table.number[printed.index]]
    _, _, lead, *others = sheet.columns
    said = (
        each for each in others if each.on_card and each.texts[row] not in ("", lead.texts[row])
    )
    remarks = [
        sheet.words.fill(each.on_card, figure=each.texts[row], heading=each.heading)
        for each in said
    ][:_MOST_REMARKS]
    formula = table.formulas.get(printed.index)
    lines = [
        " · ".join(remarks),
        formula_text(formula, verbatim, table.schema.target.name) if formula else "",
    ]
    return {
        "heading": f"{heading(sheet.tree, printed)} {missing_note(printed)}".strip(),
        "lead": lead.texts[row] and f"{lead.heading}: {lead.texts[row]}",
        "size": sheet.size(row),
        "remarks": lines if table.is_leaf[printed.index] else [],
        "rule": sheet.found["rule"][row],
        "facts": [each.texts[row] if sheet.applies(each, row) else "" for each in (lead, *others)],
    }


def _routes(table: NodeTable, index: int) -> Json:
    node = table.nodes[index]
    own: Json = {
        "children": table.number[table.children(index)].tolist(),
        "share": table.weight[index] / table.weight[0],
        "shareOfParent": table.routes.share_of_parent[index],
        "answer": table.answers[index].tolist(),
    }
    if formula := table.final_formulas.get(index):
        own["formula"] = _formula(table, formula)
    if not isinstance(node, Branch):
        return own
    route, question = node.missing, _question(table, node.split)
    surrogates = [_question(table, s.split) | {"children": s.children} for s in route.surrogates]
    return own | {"question": question, "surrogates": surrogates, "fallback": route.to}


def _formula(table: NodeTable, formula: Formula) -> Json:
    def term_data(term: Term) -> Json:
        own: Json = {"column": table.tested.index(term.feature), "slope": term.slope}
        if term.level is None:
            return own | dict(zip(("fill", "low", "high"), numbers_of(term), strict=True))
        return own | {"level": codes_of(table.schema[term.feature])[term.level]}

    return {
        "intercept": formula.intercept,
        "terms": list(map(term_data, formula.terms)),
        "bounds": list(map(json.dumps, bounds_of(formula))),  # as text, since JSON has no infinity
        "event": table.target.followed if table.schema.target.levels else None,
    }


def _question(table: NodeTable, split: Split) -> Json:
    asked: Json = {"column": table.tested.index(split.feature)}
    if isinstance(split, Groups):
        outcomes = outcome_by_code(split, table.schema[split.feature])
        unseen = unseen_outcome(split)
        return asked | {"outcomes": outcomes, "unseen": _WAYS.get(unseen, unseen)}
    # As text, since JSON has no infinity. Every value that is present is at most that.
    threshold = split.value if isinstance(split, Threshold) else math.inf
    return asked | {"threshold": json.dumps(threshold)}
