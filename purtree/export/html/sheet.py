"""What the page says of each segment and each node, in its columns."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from attrs import frozen

from purtree.export.html.columns import Column, columns_of
from purtree.export.html.words import Json, Words, amount, class_name
from purtree.inspection.segmenting import Counts
from purtree.prediction.table import node_table
from purtree.support.layout import rate, with_separators
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.answers import predicted_medians
from purtree.wording.conditions import verbatim
from purtree.wording.notes import label_says_nothing

_MOST_CLASS_COLUMNS = 12
_PREDICTED = ("prediction", "probability", "decision", "predicted_median")


@frozen
class Sheet:
    """A row for each segment, and then one for each node by its number, counting all that reach it.

    The `columns` are the number, the rule, the figure that leads, and the rest.
    `rows` gives the row to show for each node's number.
    """

    tree: Tree[Stats]
    words: Words
    found: Json
    columns: list[Column]
    n_segments: int
    rows: list[int]

    @staticmethod
    def of(counts: Counts) -> Sheet:
        tree, words = counts.tree, Words.of(counts)
        segments, nodes = counts.segments(), counts.nodes()
        n_segments, blank = len(segments["node"]), [None] * len(nodes["node"])
        found: Json = {name: segments[name] + nodes.get(name, blank) for name in segments}
        found["rule"][n_segments] = "All rows"
        if not tree.depth:
            found["rule"][0] = "All rows"
        found |= (
            _of_classes(counts, found, n_segments) if tree.classes else _of_numbers(tree, found)
        )
        lead = next((key for key in words.book["leads"] if found.get(key)), None)
        order = dict.fromkeys(["node", "rule", lead or "weight", *words.book["order"]])
        specs = {key: words.book["columns"][key] for key in order}
        columns = list(columns_of(specs, found, words))
        own_row = {n: row for row, n in enumerate(found["node"][:n_segments])}
        is_leaf = node_table(tree).is_leaf[node_table(tree).number.argsort()]
        rows = [own_row[n] if is_leaf[n] else n_segments + n for n in range(len(is_leaf))]
        return Sheet(tree, words, found, columns, n_segments, rows)

    def applies(self, column: Column, row: int) -> bool:
        """A branch's prediction is not one that its rows get, so it shows only if it leads."""
        is_idle = (
            column.key in _PREDICTED and row >= self.n_segments and not self.leads_with_prediction
        )
        return bool(column.texts[row]) and not is_idle

    @property
    def lead(self) -> Column:
        return self.columns[2]

    @property
    def leads_with_prediction(self) -> bool:
        return self.lead.key in _PREDICTED

    @cached_property
    def ranked(self) -> Column:
        """The column by which segments are compared. Of two classes, that is the rarer one's."""
        keys = [
            k for k in self.words.book["ranked"] if k != "classes" or len(self.tree.classes) == 2
        ]
        best = next(own for key in keys if (own := [c for c in self.columns if c.key == key]))
        return min(best, key=lambda c: c.number(self.n_segments)) if self.tree.classes else best[0]

    def size(self, row: int) -> str:
        weight, words = self.found["weight"][row], self.words
        return amount(weight, words.names["rows"], is_weighted=words.is_weighted)


def _of_classes(counts: Counts, found: Json, n_segments: int) -> Json:
    tree, table, labels = counts.tree, node_table(counts.tree), found.get("prediction")
    more: Json = {}
    if tree.event is not None:
        more["probability"] = found.get(tree.meaning.name or "probability")
        if labels and tree.cutoff is not None:
            more["decision"] = ["flagged" if k == tree.event else "not flagged" for k in labels]
    is_idle = label_says_nothing(tree) or (tree.cutoff is not None and len(tree.classes) == 2)
    more["prediction"] = None if is_idle or not labels else list(map(verbatim, labels))
    if not counts.is_labelled or (tree.event is not None and len(tree.classes) == 2):
        return more
    index = table.number.argsort()[found["node"]]
    figures = np.vstack([counts.ending[index[:n_segments]], counts.reaching[index[n_segments:]]])
    with np.errstate(invalid="ignore"):
        shares = (figures / figures.sum(axis=1, keepdims=True))[:, : len(tree.classes)]
    names = [class_name(tree, label) for label in tree.classes]
    if len(names) <= _MOST_CLASS_COLUMNS:
        return more | {"classes": dict(zip(names, shares.T.tolist(), strict=True))}
    listed = ([(names[k], own[k]) for k in (-own).argsort()[: (own > 0).sum()]] for own in shares)
    return more | {"mix": [", ".join(f"{k}: {rate(share)}" for k, share in row) for row in listed]}


def _of_numbers(tree: Tree[Stats], found: Json) -> Json:
    if tree.meaning.kind == "survival":
        return _of_survival(tree, found)
    if not (columns := tree.meaning.columns):
        return {}
    means = {verbatim(name): found[key] for name in columns if (key := f"mean({name})") in found}
    outputs = np.reshape(found["prediction"], (len(found["node"]), -1)).T.tolist()
    numbers = map(str, range(1, len(outputs) + 1)) if len(outputs) > 1 else [""]
    names = map(verbatim, columns) if tree.meaning.kind == "plain" else numbers
    return {"mean": means or None, "prediction": dict(zip(names, outputs, strict=True))}


def _of_survival(tree: Tree[Stats], found: Json) -> Json:
    def reached(times: list[float | None]) -> list[float | str | None]:
        pairs = zip(times, found["weight"], strict=True)
        return ["not reached" if weight and time != time else time for time, weight in pairs]

    more = {name: reached(found[name]) for name in found if name.startswith("median")}
    if medians := predicted_medians(tree):
        index = node_table(tree).number.argsort()[found["node"]]
        more["predicted_median"] = [with_separators(medians[i]) for i in index]
    return more
