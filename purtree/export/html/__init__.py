"""A tree as one HTML page, for a reader who knows neither Python nor the manual."""

import json
import re
from html import escape
from string import Template

from purtree.data.errors import DataError
from purtree.data.tables import Table, Values
from purtree.export.html import summary
from purtree.export.html.cards import cards
from purtree.export.html.cutoff_section import cutoff_section
from purtree.export.html.leaf_models import leaf_models
from purtree.export.html.markup import definitions, elements, glossary, table, tag
from purtree.export.html.outline import outline
from purtree.export.html.routes import script_data
from purtree.export.html.sheet import Sheet
from purtree.export.html.spreadsheet import segments_csv
from purtree.export.html.words import asset
from purtree.inspection.cutoffs import cutoffs
from purtree.inspection.scores import evaluate
from purtree.inspection.segmenting import Counts
from purtree.prediction.table import node_table
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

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
    if len(nodes := node_table(tree)) > _MOST_NODES:
        raise DataError(
            f"A page holds at most {_MOST_NODES:,} nodes, and this tree has {len(nodes):,}. "
            f"Prune it, as with prune.to_leaves."
        )
    counts, scores, choices = Counts.of(tree, X, y, weights), None, None
    if not counts.rows:  # The page calls these figures observed, so class weights are undone.
        counts = Counts(tree, nodes.real_figures, nodes.real_figures * nodes.is_leaf[:, None])
    if X is not None and y is not None and tree.meaning.kind != "custom":
        scores = evaluate(tree, X, y, weights=weights)
    if tree.event is not None and len(tree.classes) > 1 and (counts.rows or not nodes.formulas):
        choices = cutoffs(tree, X, y, weights=weights)
    sheet = Sheet.of(counts)
    return _page(sheet, scores, *cutoff_section(sheet, choices))


def _page(sheet: Sheet, scores: summary.Scores | None, flagging: str, cutoff_markup: str) -> str:
    words, (boxes, key) = sheet.words, cards(sheet)
    data = script_data(sheet, boxes) | {"csv": segments_csv(sheet)}
    classes = {line: "few" if sheet.has_few_rows(line) else "" for line in sheet.from_highest}
    script = "".join(asset(f"{name}.js") for name in _SCRIPTS)
    return Template(asset("page.html")).substitute(
        target=escape(words.names["target"]),
        rows=words.names["rows"],
        opening=elements("p", " ".join(summary.opening(sheet, scores))),
        standouts=elements("li", *summary.standouts(sheet), flagging),
        ranked=escape(sheet.ranked.heading),
        segments=table("segment-table", sheet.columns, classes),
        legend=glossary(sheet.columns) + elements("p", *summary.notes(sheet)),
        leaf_models=leaf_models(sheet),
        colours=escape(words.say("colours", figure=sheet.main.heading)),
        bars=words.say("bars"),
        key="".join(tag("span", escape(text), style=f"--colour:{colour}") for colour, text in key),
        outline=outline(sheet.tree, data),
        cutoffs=cutoff_markup,
        scored_on=words.say("scores" if scores else "no_scores"),
        scores=definitions(summary.score_lines(sheet, scores) if scores else (), "scores"),
        # No text of the user's can then close the element that holds it.
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
        style="".join(asset(f"{name}.css") for name in _STYLES),
        script=re.sub(r"(?m)^(import .*\n|export )", "", script),  # the modules become one
    )
