"""The leaves as a table: each one's rule, and what some rows show there."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np
from attrs import frozen

from purtree.data.rows import Rows
from purtree.data.tables import Table, Values
from purtree.prediction.batch import answers_for, undivided_endings
from purtree.prediction.losses import by_ending, node_losses
from purtree.prediction.new_rows import given_rows
from purtree.prediction.table import NodeTable, node_table
from purtree.support.arrays import Floats, Ints, sum_by
from purtree.support.layout import ResultTable, brief, rate
from purtree.tree.schema import Label, positions_of
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.conditions import shown
from purtree.wording.formulas import formula_text
from purtree.wording.notes import cutoff_hints, footnotes, label_says_nothing
from purtree.wording.rules import conditions, missing_notes

Cell: TypeAlias = Label | list[float] | None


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
    `sd`. The manual's page on inspecting lists the further columns of each kind of target. Without
    `y`, the columns that need it are left out. A leaf that no row reaches has NaN.

    A tree with formulas lists each leaf's `formula`. Its `prediction` or `probability` is the mean
    over the given rows, and is left out if there are none.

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
    rows: Rows | None = None  # unless they are the training rows
    is_labelled: bool = True

    @staticmethod
    def of(
        tree: Tree[Stats], X: Table | None, y: str | Values | None, weights: str | Values | None
    ) -> Counts:
        table = node_table(tree)
        target, figures = table.target, table.figures
        if (rows := given_rows(table, X, y, weights)) is None:
            return Counts(tree, figures, figures * table.is_leaf[:, None])
        if y is None:
            return Counts.unlabelled(tree, rows)
        sums = node_losses(table, rows, lambda truth, node: target.row_sums(truth, figures[node]))
        with np.errstate(invalid="ignore"):
            reaching, ending = (target.recounted(s, figures) for s in (sums.as_leaf, sums.ending))
        return Counts(tree, reaching, ending, rows)

    @staticmethod
    def unlabelled(tree: Tree[Stats], rows: Rows) -> Counts:
        """The one figure is the weight."""
        sums = node_losses(node_table(tree), rows, lambda truth, node: np.ones((1, len(node))))
        return Counts(tree, sums.as_leaf.T, sums.ending.T, rows, is_labelled=False)

    @cached_property
    def strange_shares(self) -> dict[str, tuple[float, float]]:
        """For each tested column, the shares of these rows with no value and with a new level."""
        if (rows := self.rows) is None:
            return {}
        schema, share_of = self.tree.schema, partial(np.average, weights=rows.weights)

        def of(name: str) -> tuple[float, float]:
            values, levels = rows.features.column(positions_of(schema)[name]), schema[name].levels
            is_new = (values == len(levels)) & schema[name].is_categorical
            return float(share_of(np.isnan(values))), float(share_of(is_new))

        return {name: of(name) for name in node_table(self.tree).tested}

    @property
    def incomplete(self) -> list[str]:
        """The tested columns in which these rows lack a value."""
        return [name for name, (missing, _) in self.strange_shares.items() if missing]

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
        answers, found = table.answers[np.append(0, index)], {}
        if self.is_labelled:
            with np.errstate(invalid="ignore", divide="ignore"):
                found = table.target.findings(figures, answers)
        if tree.event is not None:
            found[tree.meaning.name or "probability"] = answers[:, table.target.followed]
        columns: dict[str, list[Cell]] = {
            "node": table.number[index].tolist(),
            "rule": [rules[i] or "ALWAYS" for i in index.tolist()],
            "weight": weight[1:].tolist(),
            "share": (weight[1:] / weight[0]).tolist(),
            "prediction": [table.labels[i] for i in index.tolist()],
        } | {name: values[1:].tolist() for name, values in found.items()}
        if table.formulas:
            columns = self._with_formulas(columns, index, stopped=stopped)
        if stopped and self.rows is not None and self.is_labelled and not tree.classes:
            columns |= _of_each_ending(table, self.rows, index)
        notes = [*self._notes(found), *missing_notes(tree, self.incomplete), *footnotes(tree)]
        hidden = ["weight", "sd"] if "exposure" in columns else []
        hidden += ["prediction"] if label_says_nothing(tree) else []
        printed = {name: columns[name] for name in columns if name not in hidden} if hidden else {}
        shares = [*found] if tree.classes else ["coverage"]
        percentages = ["share", *(name for name in shares if name not in ("events", "lift"))]
        return ResultTable(columns, notes + cutoff_hints(tree), percentages, printed=printed)

    def _with_formulas(
        self, columns: dict[str, list[Cell]], index: Ints, *, stopped: bool
    ) -> dict[str, list[Cell]]:
        """Each node's formula in place of its one answer, and the mean answer of given rows."""
        table, name = node_table(self.tree), "probability" if self.tree.classes else "prediction"
        columns = {key: columns[key] for key in columns if key not in ("prediction", name)}
        if self.rows:
            columns[name] = _mean_answers(table, self.rows, stopped=stopped)[index].tolist()
        formulas = map(table.final_formulas.get, index.tolist())
        return columns | {"formula": [formula and formula_text(formula) for formula in formulas]}

    def weight_notes(self) -> list[str]:
        target = node_table(self.tree).target
        lacks = (
            self.rows and self.rows.weights is None and target.weighted and not target.class_weights
        )
        return ["The tree was fitted with weights, but these rows have none."] if lacks else []

    def _notes(self, found: dict[str, Floats]) -> Iterator[str]:
        tree, rows = self.tree, self.rows
        if "rate" in found:
            is_weighted = rows.weights is not None if rows else node_table(tree).target.weighted
            basis = " The interval takes each unit of weight for a row." if is_weighted else ""
            yield f"The rate of {shown(tree.event)} is {rate(found['rate'][0])} overall.{basis}"
        if "relativity" in found:
            overall = brief(found["events"][0] / found["exposure"][0])
            yield f"The relativity is the mean divided by the overall {overall}."
            yield "Its 95% interval runs from low to high. The ratio is events divided by expected."
        if found and tree.meaning.kind == "survival":
            yield "The ratio is events divided by those expected at the overall rate in training."
            if rows:
                yield "Each median is that of a Kaplan–Meier curve. It is empty if not reached."
        if rows and node_table(tree).formulas:
            name = "probability" if tree.classes else "prediction"
            yield f"Each {name} is the mean of what the formula gives for the segment's rows."
        if "exposure" in found:
            yield from self.weight_notes()
        if renewed := [shown(name) for name, (_, new) in self.strange_shares.items() if new]:
            names = ", ".join(renewed)
            yield f"Rows with a new level of {names} are counted where predict sends them."


def _mean_answers(table: NodeTable, rows: Rows, *, stopped: bool) -> Floats:
    """For each node, over the rows that reach it, or if `stopped` over those that end at it."""
    ending, weights = undivided_endings(table, rows.features), rows.weights_or_ones()
    answers = answers_for(table, rows.features)[:, table.target.followed]
    sums = [sum_by(ending, values, len(table)) for values in (weights * answers, weights)]
    total, weight = sums if stopped else map(table.subtree_sums, sums)
    return total / np.where(weight > 0, weight, np.nan)


def _of_each_ending(table: NodeTable, rows: Rows, index: Ints) -> dict[str, list[Cell]]:
    """The figures that are no sums, such as quantiles, of the rows that end at these nodes."""
    found = {
        node: table.target.row_findings(y, weights, table.answers[node])
        for node, y, weights in by_ending(table, rows)
    }
    listed = [found.get(node, {}) for node in index.tolist()]
    return {
        name: [own.get(name, math.nan) for own in listed] for name in next(iter(found.values()))
    }
