"""The figures of each segment and each node, in the page's columns."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np
from attrs import frozen

from purtree.criteria.survival import median_times
from purtree.export.html.columns import PageColumn, columns_of
from purtree.export.html.words import Json, Words, class_name
from purtree.inspection.segmenting import Counts
from purtree.prediction.table import node_table
from purtree.support.layout import rate
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.conditions import verbatim
from purtree.wording.notes import label_says_nothing

LEAST_ROWS = 10  # below which a segment's observed figures are mostly chance
_MOST_CLASS_COLUMNS = 12


@frozen
class Sheet:
    """A *line* for each segment, and then one for each node, which counts all rows that reach it.

    The `columns` are the number, the rule, the main figure, and the other figures.
    """

    counts: Counts
    words: Words
    figures: Json
    columns: list[PageColumn]
    n_segments: int

    @staticmethod
    def of(counts: Counts) -> Sheet:
        tree, words = counts.tree, Words.of(counts)
        segments, nodes = counts.segments(), counts.nodes()
        n_segments, blank = len(segments["node"]), [None] * len(nodes["node"])
        figures: Json = {name: segments[name] + nodes.get(name, blank) for name in segments}
        figures["rule"] = ["All rows" if rule == "ALWAYS" else rule for rule in figures["rule"]]
        figures |= (
            _of_classes(counts, figures, n_segments) if tree.classes else _of_numbers(tree, figures)
        )
        main = next((key for key in words.phrases["main"] if figures.get(key)), "weight")
        keys = "node", "rule", main, *words.phrases["order"]
        columns = columns_of({key: words.phrases["columns"][key] for key in keys}, figures, words)
        return Sheet(counts, words, figures, list(columns), n_segments)

    @property
    def tree(self) -> Tree[Stats]:
        return self.counts.tree

    @property
    def main(self) -> PageColumn:
        return self.columns[2]

    @property
    def root_line(self) -> int:
        return self.n_segments

    @cached_property
    def node_lines(self) -> list[int]:
        """For each node's index, the line that describes it. A leaf has its segment's."""
        table, rising = node_table(self.tree), self.figures["node"][: self.n_segments]
        lines = self.root_line + table.number
        lines[table.is_leaf] = np.searchsorted(rising, table.number[table.is_leaf])
        return list(map(int, lines))

    @cached_property
    def ranked(self) -> PageColumn:
        """The column by which segments are compared. Of two classes, that is the rarer one's."""
        is_pair = len(self.tree.classes) == 2
        keys = (key for key in self.words.phrases["ranked"] if key != "classes" or is_pair)
        first = next(key for key in keys if self.figures.get(key))
        named = [column for column in self.columns if column.key == first]
        return min(named, key=lambda c: c.number(self.root_line)) if is_pair else named[0]

    @cached_property
    def from_highest(self) -> list[int]:
        """The segments' lines by the ranked figure. Those of few rows or none come last."""

        def place(line: int) -> tuple[bool, bool, float, float]:
            figure, weight = self.ranked.number(line), self.figures["weight"][line]
            return math.isnan(figure), self.has_few_rows(line), -np.nan_to_num(figure), -weight

        return sorted(range(self.n_segments), key=place)

    def has_few_rows(self, line: int) -> bool:
        """Only where outcomes are counted, and in rows: a weight has no known unit."""
        is_counted = self.counts.is_labelled and not self.words.is_weighted
        return is_counted and 0 < self.figures["weight"][line] < LEAST_ROWS

    def size(self, line: int) -> str:
        weight, words = self.figures["weight"][line], self.words
        return words.amount(weight, words.names["rows"], is_weighted=words.is_weighted)


def _of_classes(counts: Counts, figures: Json, n_segments: int) -> Json:
    """The decision or the label, and each class's share unless the event's rate says it all."""
    tree, table, labels = counts.tree, node_table(counts.tree), figures.get("prediction")
    added: Json = {"probability": figures.get(tree.meaning.name or "probability")}
    if labels and tree.cutoff is not None:
        added["decision"] = ["flagged" if k == tree.event else "not flagged" for k in labels]
    is_needless = label_says_nothing(tree) or ("decision" in added and len(tree.classes) == 2)
    added["prediction"] = None if is_needless or not labels else list(map(verbatim, labels))
    if not counts.is_labelled or (tree.event is not None and len(tree.classes) == 2):
        return added
    index = table.number.argsort()[figures["node"]]
    by_class = np.vstack([counts.ending[index[:n_segments]], counts.reaching[index[n_segments:]]])
    with np.errstate(invalid="ignore"):
        shares = (by_class / by_class.sum(axis=1, keepdims=True))[:, : len(tree.classes)]
    if len(tree.classes) <= _MOST_CLASS_COLUMNS:
        names = (class_name(tree, label) for label in tree.classes)
        return added | {"classes": dict(zip(names, shares.T.tolist(), strict=True))}
    present = ([(k, own[k]) for k in (-own).argsort(stable=True) if own[k] > 0] for own in shares)
    mix = [", ".join(f"{verbatim(tree.classes[k])}: {rate(p)}" for k, p in own) for own in present]
    return added | {"mix": mix}


def _of_numbers(tree: Tree[Stats], figures: Json) -> Json:
    """A column for each output, if the target has several."""
    if tree.meaning.kind == "survival":
        return _of_survival(tree, figures)
    if not (columns := tree.meaning.columns):
        return {}
    means = {verbatim(c): figures[key] for c in columns if (key := f"mean({c})") in figures}
    outputs = np.reshape(figures["prediction"], (len(figures["node"]), -1)).T.tolist()
    numbers = map(str, range(1, len(outputs) + 1)) if len(outputs) > 1 else [""]
    names = map(verbatim, columns) if tree.meaning.kind == "plain" else numbers
    return {"mean": means or None, "prediction": dict(zip(names, outputs, strict=True))}


def _of_survival(tree: Tree[Stats], figures: Json) -> Json:
    added: Json = {}
    if "median" in figures:
        pairs = zip(figures["median"], figures["weight"], strict=True)
        added["median"] = ["not reached" if weight and t != t else t for t, weight in pairs]
    if tree.origin and tree.origin.baseline:
        times = median_times(np.array(figures["prediction"]), tree.origin.baseline).tolist()
        added["predicted_median"] = ["not reached" if math.isnan(t) else t for t in times]
    return added
