"""A tree as one HTML page, for a reader who knows neither Python nor the manual."""

import json
import re
from html import escape
from string import Template

from purtree.data.errors import DataError
from purtree.data.tables import Table, Values
from purtree.export.html import summary
from purtree.export.html.curves import survival_charts
from purtree.export.html.markup import definitions, each, glossary, table, tag
from purtree.export.html.outline import outline
from purtree.export.html.policy import policy
from purtree.export.html.script_data import script_data
from purtree.export.html.sheet import Sheet
from purtree.export.html.words import asset
from purtree.inspection.cutoffs import cutoffs
from purtree.inspection.scores import evaluate
from purtree.inspection.segmenting import Counts
from purtree.prediction.table import node_table
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.conditions import verbatim
from purtree.wording.formulas import formula_limits, formula_parts

_MOST_NODES = 20_000
_STYLES = "page", "tables", "picture", "form", "outline"
_HELPERS = "dom", "numbers", "reading", "routing", "answer"
_SCRIPTS = *_HELPERS, "picture", "panel", "search", "form", "segments", "main"


def to_html(
    tree: Tree[Stats],
    X: Table | None = None,
    y: str | Values | None = None,
    *,
    weights: str | Values | None = None,
) -> str:
    """One page that works offline and explains itself, to send to a colleague.

    It has a summary, the segments, the tree, a form to try a row, the cut-offs and the scores. Its
    figures are counted on the given rows, or else on the training rows. The page holds those
    summaries and the levels of the columns that the tree tests, but no row.
    """
    if (n_nodes := len(node_table(tree))) > _MOST_NODES:
        raise DataError(
            f"A page holds at most {_MOST_NODES:,} nodes, and this tree has {n_nodes:,}. "
            f"Prune it, as with prune.to_leaves."
        )
    sheet = Sheet.of(counts := Counts.of(tree, X, y, weights))
    words, scores, choices = sheet.words, None, None
    if X is not None and y is not None and tree.meaning.kind != "custom":
        scores = evaluate(tree, X, y, weights=weights)
    if tree.event is not None and tree.classes[1:] and (counts.rows or not tree.root.formula):
        choices = cutoffs(tree, X, y, weights=weights)
    flagging, cutoff_section = policy(counts, choices, words)
    data, columns = script_data(sheet), sheet.columns
    rows = {r: "small" if summary.is_small(sheet, r) else "" for r in summary.from_highest(sheet)}
    lines = summary.score_lines(scores, words, len(tree.classes)) if scores else ()
    script = "".join(asset(f"{name}.js") for name in _SCRIPTS)
    return Template(asset("page.html")).substitute(
        target=escape(words.names["target"]),
        ranked=escape(sheet.ranked.heading),
        rows=words.names["rows"],
        opening=each("p", " ".join(summary.opening(sheet, scores))),
        standouts=each("li", *summary.standouts(sheet), flagging),
        segments=table("segment-table", columns, rows),
        legend=glossary(columns) + each("p", *summary.notes(sheet, counts)),
        figures=_figures(sheet, counts),
        colours=escape(words.say("colours", figure=sheet.lead.heading)),
        bars=words.say("bars"),
        key="".join(tag("span", escape(said), style=f"--colour:{c}") for c, said in data["key"]),
        outline=outline(tree, data),
        cutoffs=cutoff_section,
        scores=each("p", words.say("scores" if scores else "no_scores"))
        + definitions(lines, "scores"),
        # No text of the user's can then close the element that holds it.
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
        style="".join(asset(f"{name}.css") for name in _STYLES),
        script=re.sub(r"(?m)^(import .*\n|export )", "", script),  # the modules become one
    )


def _figures(sheet: Sheet, counts: Counts) -> str:
    """A section with each segment's formula or survival curve, if the tree has those."""
    nodes, say = node_table(sheet.tree), sheet.words.say
    title, how, bodies = "formula_title", say("formula"), {}
    for index, formula in nodes.final_formulas.items():
        written = each("b", *formula_parts(formula, verbatim, sheet.tree.schema.target.name))
        bodies[index] = written + each("small", *formula_limits(formula, verbatim))
    if sheet.tree.meaning.kind == "survival":
        title, (how, bodies) = "curve_title", survival_charts(counts, sheet.words)
    by_number, figures = {nodes.number[index]: body for index, body in bodies.items()}, ""
    for row in summary.from_highest(sheet):
        if (number := sheet.found["node"][row]) in by_number:
            caption = each("figcaption", f"Segment {number}: {sheet.found['rule'][row]}")
            figures += tag("figure", caption + by_number[number], id=f"figure-{number}")
    opening = each("h2", say(title)) + each("p", how) if figures else ""
    return figures and tag("section", opening + tag("div", figures), id="figures")
