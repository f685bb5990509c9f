"""How each node of a tree would do on labelled rows."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import TypeAlias

import numpy as np
from attrs import evolve, frozen

from purtree.criteria.scores import custom_target_of
from purtree.data.rows import Rows, Targets
from purtree.prediction.forest import FlatForest
from purtree.prediction.routing import Visits, arrivals, gathered, travel
from purtree.prediction.table import NodeTable, node_table
from purtree.support.arrays import Bools, Floats, Ints, sum_by
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

# Maps the targets of rows, and the nodes that they are at, to figures `[figure, row]`.
RowFigures: TypeAlias = Callable[[Targets, Ints], Floats]


@frozen(eq=False)
class Losses:
    """Weighted sums `[figure, node]`, in which a divided row counts by its share.

    `as_leaf` is over all rows that reach the node, and `ending` over those that end at it.
    """

    as_leaf: Floats
    ending: Floats

    def __add__(self, other: "Losses") -> "Losses":
        return Losses(self.as_leaf + other.as_leaf, self.ending + other.ending)


def scored_by(tree: Tree[Stats], criterion: object) -> NodeTable:
    """The tree's table. A tree holds only data, so a `CustomTarget` must bring its loss again."""
    table, custom = node_table(tree), custom_target_of(criterion)
    if criterion is None:
        return table
    name = custom.name if custom and (custom.answer or custom.prepare) else ""
    if not (custom and table.target.reads_table and name == tree.meaning.name):
        raise ValueError(
            "criterion= must be the CustomTarget that grew this tree. For any other tree, leave "
            "it out."
        )
    return evolve(table, target=evolve(table.target, criterion=custom))


def node_losses(
    forest: FlatForest, rows: Rows, figures: RowFigures | None = None, start: Visits | None = None
) -> Losses:
    """By default all rows `start` at the root, and the one figure is the prediction's loss."""
    row_weights = rows.weights_or_ones()

    def plain_loss(truth: Targets, node: Ints) -> Floats:
        return forest.target.losses(truth, forest.predictions.take(node, axis=0))[None]

    def sums(visits: Visits, ends: Bools) -> Losses:
        weight = row_weights.take(visits.row) * visits.shares()
        truth, last = rows.target.take(visits.row, axis=0), ends.nonzero()[0]
        with np.errstate(over="ignore"):  # a squared loss, for a standard error, may be infinite
            weighted = (figures or plain_loss)(truth, visits.node) * weight
        last_node = visits.node.take(last)
        as_leaf = [sum_by(visits.node, figure, len(forest)) for figure in weighted]
        ending = [sum_by(last_node, figure.take(last), len(forest)) for figure in weighted]
        return Losses(np.array(as_leaf), np.array(ending))

    journey = gathered(travel(forest.routes, rows.features, start))
    return reduce(Losses.__add__, (sums(*batch) for batch in journey))


def by_ending(table: NodeTable, rows: Rows) -> Iterator[tuple[int, Floats, Floats]]:
    """Each node at which some rows end, with their targets as given, and their weights there."""
    parts = [
        (v.row, v.node, v.shares()) for v in arrivals(table.routes, rows.features, divide=True)
    ]
    row, node, share = map(np.concatenate, zip(*parts, strict=True))
    y, order = rows.target if rows.given_target is None else rows.given_target, node.argsort()
    weights = rows.weights_or_ones()[row] * share
    for own in np.split(order, np.diff(node[order]).nonzero()[0] + 1):
        yield int(node[own[0]]), y[row[own]].astype(np.float64), weights[own]
