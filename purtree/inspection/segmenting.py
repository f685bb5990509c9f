"""The leaves as a table: each one's rule, and what some rows show there."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
from attrs import frozen

from purtree.data.tables import Table, Values
from purtree.prediction.losses import node_losses, require_X_and_y, rows_for
from purtree.prediction.table import node_table
from purtree.support.arrays import Floats, Ints
from purtree.support.layout import ResultTable, rate
from purtree.tree.schema import Label, positions_of
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.answers import footnotes
from purtree.wording.conditions import shown
from purtree.wording.rules import conditions, missing_notes

Cell: TypeAlias = Label | list[float] | None
_PERCENTAGES = ("share", "confidence", "rate", "low", "high")


def segments(
    tree: Tree[Stats],
    X: Table | None = None,
    y: str | Values | None = None,
    *,
    weights: str | Values | None = None,
) -> ResultTable[list[Cell]]:
    """A row for each leaf, counted on the given rows, or else on the training rows.

    The columns are `node`, `rule`, `weight`, `share` and `prediction`. With an event they go on:
    `events`, its `rate`, Wilson's 95% interval from `low` to `high`, the `lift` over all these
    rows, and the tree's own `probability`. Other classes get `confidence`, and numbers `mean` and
    `sd`. A leaf that no row reaches has NaN. A divided row counts by its shares, and a branch at
    which some rows stop gets a row too.

    >>> import purtree as pt
    >>> tree = pt.grow({"age": [20] * 10 + [50] * 30}, [1] * 6 + [0] * 34, pt.cart(event=1))
    >>> table = segments(tree)
    >>> table["rule"], table["rate"], table["lift"]
    (['age <= 35', 'age > 35'], [0.6, 0.0], [4.0, 0.0])
    """
    return Counts.of(tree, X, y, weights).segments()


@frozen(eq=False)
class Counts:
    """The figures `[index, figure]` of the rows that reach each node, and that end there."""

    tree: Tree[Stats]
    reaching: Floats
    ending: Floats
    weighted: bool
    incomplete: tuple[str, ...] = ()  # the columns in which these rows lack values
    renewed: tuple[str, ...] = ()  # and those in which they have new levels

    @staticmethod
    def of(
        tree: Tree[Stats], X: Table | None, y: str | Values | None, weights: str | Values | None
    ) -> Counts:
        table = node_table(tree)
        target, figures = table.target, table.figures
        if X is None and y is None and weights is None:
            return Counts(tree, figures, figures * table.is_leaf[:, None], target.weighted)
        rows = rows_for(table, *require_X_and_y(X, y), weights)
        sums = node_losses(table, rows, lambda truth, node: target.row_sums(truth, figures[node]))
        with np.errstate(invalid="ignore"):
            reaching, ending = (target.recounted(s, figures) for s in (sums.as_leaf, sums.ending))
        position = positions_of(tree.schema)
        values = {name: rows.features.column(position[name]) for name in table.tested}
        incomplete = tuple(name for name in values if np.isnan(values[name]).any())
        n_levels = {name: len(tree.schema[name].levels) for name in values}
        renewed = tuple(name for name, n in n_levels.items() if n and (values[name] == n).any())
        return Counts(tree, reaching, ending, rows.weights is not None, incomplete, renewed)

    def segments(self) -> ResultTable[list[Cell]]:
        table = node_table(self.tree)
        index = (table.is_leaf | (table.target.weights(self.ending) > 0)).nonzero()[0]
        return self._table(index[table.number[index].argsort()], self.ending, stopped=True)

    def nodes(self) -> ResultTable[list[Cell]]:
        """The same for every node, on all the rows that reach it."""
        return self._table(node_table(self.tree).number.argsort(), self.reaching, stopped=False)

    def _table(self, index: Ints, figures: Floats, *, stopped: bool) -> ResultTable[list[Cell]]:
        tree, table = self.tree, node_table(self.tree)
        figures = np.vstack([self.reaching[0], figures[index]])
        weight = table.target.weights(figures)
        rules = conditions(tree, index.tolist(), stopped=stopped, incomplete=self.incomplete)
        with np.errstate(invalid="ignore", divide="ignore"):
            found = table.target.findings(figures, table.answers[np.append(0, index)])
        columns: dict[str, list[Cell]] = {
            "node": table.number[index].tolist(),
            "rule": [rules[i] or "ALWAYS" for i in index.tolist()],
            "weight": weight[1:].tolist(),
            "share": (weight[1:] / weight[0]).tolist(),
            "prediction": [table.labels[i] for i in index.tolist()],
        } | {name: values[1:].tolist() for name, values in found.items()}
        chance = [tree.meaning.name or "probability"] if tree.classes else []
        return ResultTable(columns, self._notes(found), [*_PERCENTAGES, *chance])

    def _notes(self, found: dict[str, Floats]) -> list[str]:
        tree, notes = self.tree, []
        if tree.event is not None:
            basis = " The interval takes each unit of weight for a row." if self.weighted else ""
            overall = rate(found["rate"][0])
            notes.append(f"The rate of {shown(tree.event)} is {overall} overall.{basis}")
        if self.renewed:
            names = ", ".join(map(shown, self.renewed))
            notes.append(f"Rows with a new level of {names} are counted where predict sends them.")
        return [*notes, *missing_notes(tree, self.incomplete), *footnotes(tree)]
