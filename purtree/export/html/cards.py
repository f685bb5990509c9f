"""What each node's box in the tree shows, on a screen and on paper."""

import math

import numpy as np

from purtree.export.html.columns import PageColumn
from purtree.export.html.sheet import Sheet
from purtree.export.html.words import Json
from purtree.export.svg.canvas import GREY, Colouring
from purtree.export.svg.placing import heading, missing_note
from purtree.prediction.table import node_table
from purtree.wording.conditions import ROOM, PrintedNode, printed_nodes, verbatim
from purtree.wording.formulas import formula_text

_MOST_REMARKS = 3  # since a tree may have many outputs


def cards(sheet: Sheet) -> tuple[list[Json], list[tuple[str, str]]]:
    """The boxes by their nodes' numbers, and the key to the colours, which show the main figure."""
    tree, table = sheet.tree, node_table(sheet.tree)
    main = np.array(list(map(sheet.main.number, sheet.node_lines)))
    values = None if sheet.main.key == "weight" else np.nan_to_num(main, nan=main[0])
    colouring = Colouring.of(tree, table.is_leaf.nonzero()[0].tolist(), values)

    def colours(index: int) -> Json:
        if math.isnan(main[index]) and not math.isnan(main[0]):  # no row reaches the node
            return {"colour": GREY, "bar": []}
        widest, _ = max(colouring.ribbon(index), key=lambda stripe: stripe[1])
        return {"colour": widest, "bar": colouring.bar(index)}

    nodes = printed_nodes(tree, verbatim, room=ROOM)
    event = "" if tree.event is None else verbatim(tree.event)
    key = [(colour, words.removeprefix(event)) for colour, words in colouring.key]
    return [_words(sheet, printed) | colours(printed.index) for printed in nodes], key


def _words(sheet: Sheet, printed: PrintedNode) -> Json:
    table, line, main = node_table(sheet.tree), sheet.node_lines[printed.index], sheet.main
    is_leaf, formula = table.is_leaf[printed.index], table.formulas.get(printed.index)

    def fact(column: PageColumn) -> str:
        """A branch's rows get the predictions of its leaves, and not its own."""
        applies = is_leaf or column is main or not column.spec.get("of_prediction")
        return column.texts[line] if applies else ""

    remarks = [
        sheet.words.fill(column.spec["on_card"], figure=fact(column), heading=column.heading)
        for column in sheet.columns
        if "on_card" in column.spec and fact(column) not in ("", fact(main))
    ]
    written = formula_text(formula, verbatim, table.schema.target.name) if formula else ""
    return {
        "heading": f"{heading(sheet.tree, printed)} {missing_note(printed)}".strip(),
        "lead": fact(main) and f"{main.heading}: {fact(main)}",
        "size": sheet.size(line),
        "remarks": ["; ".join(remarks[:_MOST_REMARKS]), written] if is_leaf else [],
        "facts": list(map(fact, sheet.columns)),
    }
