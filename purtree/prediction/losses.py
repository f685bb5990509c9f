"""How each node of a tree would do on labelled rows."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import TypeAlias

import numpy as np
from attrs import evolve, frozen

from purtree.criteria.scores import custom_target_of
from purtree.data.errors import DataError, warn
from purtree.data.rows import Rows, Targets, scoring_rows
from purtree.data.tables import Table, Values, read_table
from purtree.data.warnings import LEAST_ROWS
from purtree.prediction.forest import FlatForest
from purtree.prediction.routing import Visits, gathered, travel
from purtree.prediction.table import NodeTable, node_table
from purtree.support.arrays import Bools, Floats, Ints, sum_by
from purtree.support.checks import suggestion
from purtree.tree.schema import Label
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


def rows_for(table: NodeTable, X: Table, y: str | Values, weights: str | Values | None) -> Rows:
    """Labelled rows, in the form that the tree's losses take."""
    return table.target.prepared(labelled_rows(table, X, y, weights))


def labelled_rows(
    table: NodeTable,
    X: Table,
    y: str | Values,
    weights: str | Values | None,
    read: tuple[str, ...] = (),
) -> Rows:
    """By default, only the features that the tree tests are `read`."""
    needed, target, classes = read or table.tested, table.target, table.schema.target.levels
    rows = scoring_rows(
        X, y, weights, table.schema, needed, target.read_new, as_table=target.reads_table
    )
    if classes and rows.classes.max() >= len(classes):
        _check_new_labels(classes, rows)
    table.check_feed(rows.features)
    return rows


def unlabelled_rows(table: NodeTable, X: Table, weights: str | Values | None) -> Rows:
    """Zeros stand in for their target."""
    schema, zeros = table.schema, np.zeros(read_table(X).n_rows)
    return scoring_rows(
        X, zeros, weights, schema, table.tested, lambda c: (schema.target, c.floats())
    )


def given_rows(
    table: NodeTable, X: Table | None, y: str | Values | None, weights: str | Values | None
) -> Rows | None:
    """For a function whose rows are optional, and so are their labels."""
    if X is None and y is None and weights is None:
        return None
    if X is None or y is not None:
        return rows_for(table, *require_X_and_y(X, y), weights)
    table.check_feed((rows := unlabelled_rows(table, X, weights)).features)
    return rows


def _check_new_labels(classes: tuple[Label, ...], rows: Rows) -> None:
    """Refuse rows of no known class, and warn where one of two classes looks renamed."""
    is_new = rows.classes >= len(classes)
    label = rows.schema.target.levels[rows.classes[is_new][0]]
    hint = suggestion(label, classes)
    if is_new.all():
        raise DataError(f"None of these labels, such as {label!r}, is a class of the tree. {hint}")
    if len(classes) == 2 and len(rows) >= LEAST_ROWS and not np.ptp(rows.classes[~is_new]):
        warn(f"One class of the tree has no rows, and the label {label!r} is new to it. {hint}")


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
    parts = [(v.row[e], v.node[e], v.shares()[e]) for v, e in travel(table.routes, rows.features)]
    row, node, share = map(np.concatenate, zip(*parts, strict=True))
    y, order = rows.target if rows.given_target is None else rows.given_target, node.argsort()
    weights = rows.weights_or_ones()[row] * share
    for own in np.split(order, np.diff(node[order]).nonzero()[0] + 1):
        yield int(node[own[0]]), y[row[own]].astype(np.float64), weights[own]


def require_X_and_y(X: Table | None, y: str | Values | None) -> tuple[Table, str | Values]:
    """For a function whose labelled rows are optional."""
    if X is None or y is None:
        raise ValueError("Counting on other rows takes both X and y. Give both, or no rows at all.")
    return X, y
