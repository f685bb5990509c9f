"""A tree as one HTML page, with the table of nodes that its script reads."""

import json
import math
import re
from html import escape
from importlib.resources import files
from string import Template
from typing import TypeAlias

from purtree.data.errors import DataError
from purtree.data.tables import Table, Values
from purtree.export.svg import to_svg
from purtree.export.svg.canvas import Colouring
from purtree.export.svg.placing import fitting_depth, heading, inner_line, leaf_lines, missing_note
from purtree.inspection.scores import evaluate, size_of
from purtree.inspection.segmenting import Cell, Counts
from purtree.prediction.formulas import bounds_of, numbers_of
from purtree.prediction.split_table import BLEND, MISSING, STOP, outcome_by_code, unseen_outcome
from purtree.prediction.table import NodeTable, node_table
from purtree.support.arrays import TIE
from purtree.support.layout import Figure, ResultTable, counted, csv_lines, with_separators
from purtree.targets.classes import least_flagged
from purtree.tree.formula import Formula, Term
from purtree.tree.node import Branch, Leaf
from purtree.tree.schema import Column, codes_of
from purtree.tree.splits import Groups, Split, Threshold
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.answers import evidence
from purtree.wording.conditions import ROOM, PrintedNode, printed_nodes, verbatim
from purtree.wording.formulas import formula_limits
from purtree.wording.notes import HOW_TO_FLAG, label_says_nothing

_MOST_NODES = 20_000
_SCRIPTS = ("routing.js", "picture.js", "controls.js")
Json: TypeAlias = dict[str, object]
_WAYS = {MISSING: "missing", STOP: "stop", BLEND: "blend"}


def to_html(
    tree: Tree[Stats],
    X: Table | None = None,
    y: str | Values | None = None,
    *,
    weights: str | Values | None = None,
) -> str:
    """One page that works offline: the picture, the segments, the scores, and a form to try a row.

    The segments and the scores are counted on the given rows, or else on the training rows. The
    page holds those summaries and the levels of the columns that the tree tests, but no row.
    """
    if len(table := node_table(tree)) > _MOST_NODES:
        raise DataError(
            f"A page holds at most {_MOST_NODES:,} nodes, and this tree has {len(table):,}. "
            f"Prune it, as with prune.to_leaves."
        )
    counts = Counts.of(tree, X, y, weights)
    segments = counts.segments()
    lines = csv_lines(segments, zip(*segments.values(), strict=True))
    data = page_data(tree, counts.nodes()) | {"csv": list(lines)}
    scores = "" if X is None or y is None else _scores(tree, X, y, weights)
    return Template(_asset("page.html")).substitute(
        target=_text(verbatim(tree.schema.target.name)),
        summary=_text(
            f"{counted(tree.n_leaves, 'leaf', 'leaves')}, grown on {inner_line(tree, 0)}"
        ),
        basis="the training rows" if X is None else "the rows given for checking",
        scores=scores or "<p>No rows were given for checking, so there are no held-out scores.</p>",
        segments=_table(segments),
        notes="".join(f"<p>{_text(note.removesuffix(HOW_TO_FLAG))}</p>" for note in segments.notes),
        svg=to_svg(tree, numbers=True),
        # No text of the user's can then close the element that holds it.
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
        style=_asset("page.css"),
        script="\n".join(map(_as_part, _SCRIPTS)),
    )


def _scores(tree: Tree[Stats], X: Table, y: str | Values, weights: str | Values | None) -> str:
    if tree.meaning.kind == "custom":
        return "<p>A tree does not hold its own target's loss, so there are no scores.</p>"
    scores = evaluate(tree, X, y, weights=weights)
    figures = scores.figures().items()
    tiles = "".join(f"<div><dt>{_text(name)}</dt><dd>{n}</dd></div>" for name, n in figures)
    size = with_separators(size_of(scores))
    about = ""
    if (event := getattr(scores, "event", None)) is not None:
        about = f" Sensitivity, specificity, precision and NPV are for {_text(verbatim(event))}."
    return f'<p>On {size} given for checking.{about}</p><dl class="tiles">{tiles}</dl>'


def _table(segments: ResultTable[list[Cell]]) -> str:
    def style(name: str) -> str:
        return ' class="formula"' if name == "formula" else ""

    def cell(name: str, printed: str, value: Cell) -> str:
        if name == "node":
            printed = f'<button type="button" data-node="{value}">#{value}</button>'
            return f'<td data-value="{value}">{printed}</td>'
        if not isinstance(printed, Figure):
            return f"<td{style(name)}>{_text(printed)}</td>"
        return f'<td data-value="{value}">{with_separators(printed, 5)}</td>'

    button = '<th scope="col"{}><button type="button">{}</button></th>'
    head = "".join(button.format(style(name), _text(name)) for name in segments)
    rows = zip(segments.printed_rows(), zip(*segments.values(), strict=True), strict=True)
    body = "\n".join(f"<tr>{''.join(map(cell, segments, *row))}</tr>" for row in rows)
    return f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody>"


def _text(words: str) -> str:
    return escape(verbatim(words))


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _as_part(name: str) -> str:
    """A module's source, to stand in one script with the others."""
    return re.sub(r"(?m)^(import .*\n|export )", "", _asset(name))


def page_data(tree: Tree[Stats], every_node: ResultTable[list[Cell]]) -> Json:
    """The nodes are listed by their numbers."""
    table = node_table(tree)
    colouring = Colouring.of(tree, table.is_leaf.nonzero()[0].tolist())
    exact_tests = (printed.test for printed in printed_nodes(tree, verbatim))
    in_print = printed_nodes(tree, verbatim, room=ROOM)
    listed = zip(in_print, exact_tests, every_node.printed_rows(), strict=True)
    return {
        "target": verbatim(tree.schema.target.name),
        "classes": list(map(verbatim, tree.classes)),
        "event": None if tree.event is None else table.target.followed,
        "costs": tree.costs,
        "saysLabel": not label_says_nothing(tree),
        "cutoff": None if tree.cutoff is None else least_flagged(float(tree.cutoff)),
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
    levels = list(map(verbatim, column.levels))
    return {"name": verbatim(column.name), "kind": column.kind, "levels": levels}


def _words(tree: Tree[Stats], printed: PrintedNode) -> Json:
    is_leaf, index = isinstance(printed.node, Leaf), printed.index
    lead, lines = leaf_lines(tree, index) if is_leaf else ([], [inner_line(tree, index)])
    return {
        "heading": heading(tree, printed),
        "missingNote": missing_note(printed),
        "lead": lead,
        "lines": lines,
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
        "limits": formula_limits(formula, verbatim),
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
