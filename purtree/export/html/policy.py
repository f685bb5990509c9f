"""The cut-off that a tree uses, and a short table of the others that it could use."""

import numpy as np

from purtree.export.html.columns import columns_of
from purtree.export.html.markup import each, glossary, table, tag
from purtree.export.html.words import Json, Words
from purtree.inspection.cutoffs import leaves_miscount, spread_rows
from purtree.inspection.segmenting import Counts
from purtree.prediction.table import node_table
from purtree.support.layout import ResultTable
from purtree.targets.classes import least_flagged
from purtree.wording.notes import cutoff_in_words, rounded_cutoff

_MOST_LINES = 15


def policy(
    counts: Counts, cutoffs: ResultTable[list[float]] | None, words: Words
) -> tuple[str, str]:
    """Sentences on the cut-off in use, if there is one, and the markup of the page's section."""
    tree, nodes = counts.tree, node_table(counts.tree)
    every = np.array(cutoffs["cutoff"] if cutoffs else [])
    chances = np.append(nodes.answers[:, nodes.target.followed], every)
    said, in_use = "", []
    if tree.cutoff is not None:
        said = words.say("flagging", cutoff=(own := cutoff_in_words(tree, chances)))
        in_use = (every >= least_flagged(tree.cutoff)).nonzero()[0][-1:].tolist()
    if not cutoffs:
        return said, ""
    is_long = len(every) > _MOST_LINES
    spread = spread_rows(np.array(cutoffs["flagged"])).tolist() if is_long else range(len(every))
    rows = sorted({*spread, *in_use})
    found: Json = {name: [cutoffs[name][row] for row in rows] for name in cutoffs}
    found["cutoff"] = [
        f"{own} (in use)" if row in in_use else f"{100 * rounded_cutoff(every[row], chances):.14g}%"
        for row in rows
    ]
    columns = list(columns_of(words.book["cutoff_columns"], found, words))
    if in_use and "sensitivity" in cutoffs:
        line = {column.key: column.texts[rows.index(in_use[0])] for column in columns}
        said += " " + words.say("flagged", **line)
    styles = {place: "chosen" if row in in_use else "" for place, row in enumerate(rows)}
    opening = f"{said} {words.say('choices')}" if said else words.say("no_cutoff")
    caveat = words.say("miscounted") if not counts.rows and leaves_miscount(tree) else ""
    parts = each("h2", words.say("cutoff_title")) + each("p", opening, caveat)
    parts += table("cutoff-table", columns, styles) + glossary(columns)
    return said, tag("section", parts, id="cutoffs")
