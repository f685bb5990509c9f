"""What the page's script needs to send a typed row down the tree, and to word its answer."""

import json
import math

import numpy as np

from purtree.export.html.sheet import Sheet
from purtree.export.html.words import Json, class_name
from purtree.export.svg.placing import fitting_depth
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
from purtree.wording.conditions import verbatim

_WAYS = {MISSING: "missing", STOP: "stop", BLEND: "blend"}


def script_data(sheet: Sheet, cards: list[Json]) -> Json:
    """The nodes are listed by their numbers, as the `cards` are."""
    tree, table = sheet.tree, node_table(sheet.tree)
    predicted = [column for column in sheet.columns if column.key == "prediction"]
    outputs = [column.heading for column in predicted]
    spreads = zip(table.answers.max(axis=0), np.ptp(table.answers, axis=0), strict=True)
    by_number = zip(cards, table.number.argsort().tolist(), strict=True)
    return {
        "classes": [class_name(tree, label) for label in tree.classes],
        "event": None if tree.event is None else table.target.followed,
        "costs": tree.costs,
        "saysLabel": bool(predicted) or (bool(table.formulas) and tree.cutoff is None),
        "cutoff": None if tree.cutoff is None else least_flagged(float(tree.cutoff)),
        "tie": TIE,
        "outputs": [f"predicted {sheet.words.names['target']}"] if table.formulas else outputs,
        "unit": "×" if tree.meaning.kind == "survival" else "",
        "digits": [digits_for(*spread, 6 if table.formulas else 4) for spread in spreads],
        "columns": [_column(tree.schema[name]) for name in table.tested],
        "openDepth": fitting_depth(tree),
        "headings": [column.heading for column in sheet.columns],
        "nodes": [card | _routes(table, index) for card, index in by_number],
    }


def _column(column: Column) -> Json:
    levels = list(map(verbatim, column.levels))
    return {"name": verbatim(column.name), "kind": column.kind, "levels": levels}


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
