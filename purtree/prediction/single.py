"""The prediction for one row, by a plain walk: arrays would cost more than they save."""

import math
from collections.abc import Iterator, Mapping
from copy import copy
from typing import TypeAlias, overload

import numpy as np

from purtree.data.errors import DataError
from purtree.data.features import Matrix, absent_column, encode_value
from purtree.prediction.split_table import MISSING, STOP, unseen_outcome
from purtree.prediction.table import NodeTable, node_table
from purtree.support.arrays import Floats
from purtree.tree.node import Branch, Node
from purtree.tree.schema import Label, Schema
from purtree.tree.splits import Groups, Split, Surrogate, Threshold, Way
from purtree.tree.stats import RegressionStats, Stats
from purtree.tree.whole import Tree, check_tree, derived

Row: TypeAlias = Mapping[str, object]


@overload
def predict_one(tree: Tree[RegressionStats], row: Row) -> float: ...
@overload
def predict_one(tree: Tree[Stats], row: Row) -> Label: ...
def predict_one(tree: Tree[Stats], row: Row) -> Label:
    """The prediction for one row, a mapping from names to values. Several outputs give a list.

    >>> import purtree as pt
    >>> tree = pt.grow({"x": [1, 2, 3]}, ["low", "low", "high"], pt.cart())
    >>> predict_one(tree, {"x": 7})
    'high'
    """
    check_tree(tree)
    tested, steps, leaf_labels = derived(tree, _plain_steps)
    if type(row) is dict and row.keys() >= tested:
        # The usual case, floats against thresholds, needs no encoding.
        index = 0
        while step := steps[index]:
            value = row[step[0]]
            if not isinstance(value, float) or value != value:
                break
            index = step[3] if value > step[1] else step[2]
        if index in leaf_labels:
            return copy(leaf_labels[index]) if tree.meaning.columns else leaf_labels[index]
    table = node_table(tree)
    check_row(table, row)
    prediction = table.target.decide(answer_for(table, row)[None])
    labels: list[Label] = table.target.labels(prediction).tolist()
    return labels[0]


def answer_for(table: NodeTable, row: Row) -> Floats:
    """The answers of the nodes at which the row ends, blended by its share at each."""
    ends = {node: share for node, share, way, _ in walk(table, row) if way in (None, "stop")}
    node, shares = np.array(list(ends)), np.array(list(ends.values()))
    answers = table.answers[node]
    if table.formulas:  # only they need the whole row encoded
        answers = table.answers_at(node, node * 0, row_features(table, row))
    return np.asarray(shares @ answers)


def row_features(table: NodeTable, row: Row) -> Matrix:
    """The row as a table of one row. A feature that the tree does not need counts as missing."""
    needed, columns = set(table.tested), table.schema.features
    cells = [encode_value(row[c.name], c) if c.name in needed else np.nan for c in columns]
    return Matrix.over(np.array([cells], dtype=np.float64), np.arange(len(cells)))


def _plain_steps(
    tree: Tree[Stats],
) -> tuple[frozenset[str], list[tuple[str, float, int, int] | None], dict[int, Label]]:
    """The columns tested, each node's plain threshold and children, and each constant's label."""

    def step(node: Node[Stats], first_child: int) -> tuple[str, float, int, int] | None:
        if not isinstance(node, Branch) or not isinstance(split := node.split, Threshold):
            return None
        is_plain = not tree.schema[split.feature].is_temporal
        return (split.feature, split.value, first_child, first_child + 1) if is_plain else None

    table = node_table(tree)
    steps = list(map(step, table.nodes, table.first_child.tolist()))
    leaves = table.is_leaf.nonzero()[0].tolist()
    labels = {leaf: table.labels[leaf] for leaf in leaves if leaf not in table.formulas}
    return frozenset(table.tested), steps, labels


def check_row(table: NodeTable, row: Row) -> None:
    if not hasattr(row, "keys") or getattr(row, "ndim", 1) != 1:
        raise DataError(
            f"The row is a {type(row).__name__}. Give one row, as a mapping from names to values."
        )
    for name in table.tested:
        if name not in row:
            raise absent_column(name, [str(key) for key in row.keys()], table.tested)  # noqa: SIM118


def walk(table: NodeTable, row: Row) -> Iterator[tuple[int, float, Way | None, Surrogate | None]]:
    """Each node that the row reaches, in preorder: its index, the row's share there, the way on
    (None at a leaf), and the surrogate that chose it."""
    share_of_parent = table.routes.share_of_parent
    waiting = [(0, 1.0)]
    while waiting:
        index, share = waiting.pop()
        node = table.nodes[index]
        if not isinstance(node, Branch):
            yield index, share, None, None
            continue
        way, surrogate = _way_on(node, row, table.schema)
        yield index, share, way, surrogate
        children = table.children(index)
        if way == "blend":
            waiting += [(child, share * float(share_of_parent[child])) for child in children[::-1]]
        elif way != "stop":
            waiting.append((children[way], share))


def _way_on(node: Branch[Stats], row: Row, schema: Schema) -> tuple[Way, Surrogate | None]:
    outcome = ask(node.split, row, schema)
    if outcome != MISSING:
        return "stop" if outcome == STOP else outcome, None
    for surrogate in node.missing.surrogates:
        if (outcome := ask(surrogate.split, row, schema)) >= 0:
            return surrogate.children[outcome], surrogate
    return node.missing.to, None


def ask(split: Split, row: Row, schema: Schema) -> int:
    """A split's outcome for one row: a number from 0, MISSING or STOP."""
    column = schema[split.feature]
    value = encode_value(row[split.feature], column)
    if math.isnan(value):
        return MISSING
    if isinstance(split, Threshold):
        return int(value > split.value)
    if not isinstance(split, Groups):
        return 0
    if value < len(column.levels):
        for outcome, group in enumerate(split.groups):
            if column.levels[int(value)] in group:
                return outcome
    return unseen_outcome(split)
