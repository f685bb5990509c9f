"""The cut-off that a tree uses, and a short table of the others that it could use."""

import numpy as np

from purtree.export.html.columns import columns_of
from purtree.export.html.markup import elements, glossary, section, table
from purtree.export.html.sheet import Sheet
from purtree.export.html.words import Json
from purtree.inspection.cutoffs import leaves_miscount, spread_rows
from purtree.prediction.table import node_table
from purtree.support.layout import ResultTable
from purtree.targets.classes import least_flagged
from purtree.wording.notes import cutoff_as_percentage, cutoff_in_words

_MOST_LINES = 15


def cutoff_section(sheet: Sheet, cutoffs: ResultTable[list[float]] | None) -> tuple[str, str]:
    """Sentences on the cut-off in use, if there is one, and the markup of the section."""
    tree, say, nodes = sheet.tree, sheet.words.say, node_table(sheet.tree)
    falling = np.array(cutoffs["cutoff"] if cutoffs else [])
    chances = np.append(nodes.answers[:, nodes.target.followed], falling)
    rule, chosen, in_use = "", cutoff_in_words(tree, chances), -1
    if tree.cutoff is not None:
        rule = say("flagging", cutoff=chosen)
        in_use = int((falling >= least_flagged(tree.cutoff)).sum()) - 1
    if not cutoffs:
        return rule, ""
    is_long = len(falling) > _MOST_LINES
    spread = spread_rows(np.array(cutoffs["flagged"])).tolist() if is_long else range(len(falling))
    rows = sorted({*spread, in_use} - {-1})
    figures: Json = {name: [cutoffs[name][row] for row in rows] for name in cutoffs}
    others = {row: cutoff_as_percentage(falling[row], chances) for row in rows}
    figures["cutoff"] = [f"{chosen} (in use)" if row == in_use else others[row] for row in rows]
    columns = list(columns_of(sheet.words.phrases["cutoff_columns"], figures, sheet.words))
    if rule:
        effect = {c.key: c.texts[rows.index(in_use)] for c in columns if in_use in rows}
        phrase = "catching" if effect.get("sensitivity") else "flagged"
        rule += " " + say(phrase, **{"flagged": "none"} | effect)
    caveat = say("miscounted") if not sheet.counts.rows and leaves_miscount(tree) else ""
    opening = elements("p", f"{rule or say('no_cutoff')} {say('choices')}", caveat)
    classes = {line: "chosen" if row == in_use else "" for line, row in enumerate(rows)}
    body = opening + table("cutoff-table", columns, classes) + glossary(columns)
    return rule, section("cutoffs", say("cutoff_title"), body)
