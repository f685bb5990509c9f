"""A tree as a flat table, and rows on their way through it."""

from collections.abc import Iterator
from typing import final

import numpy as np
from attrs import frozen

from purtree.data.features import Matrix
from purtree.prediction.answers import node_weights
from purtree.prediction.questions import BLEND, MISSING, Detours, Questions, features_of
from purtree.support.arrays import Bools, Floats, Ints, ranges
from purtree.support.threads import Workers
from purtree.tree.node import Branch
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree, derived

_ROWS_AT_ONCE = 1 << 14
_STEPS_BETWEEN_CHECKS = 8
_MOST_FRAGMENTS = 1 << 19


@final
@frozen(eq=False)
class Visits:
    """Rows at nodes, numbered as in the outline. `share` is a row's fraction; None if whole."""

    row: Ints
    node: Ints
    share: Floats | None = None

    def __len__(self) -> int:
        return len(self.row)

    def take(self, which: Ints) -> "Visits":
        share = None if self.share is None else self.share.take(which)
        return Visits(self.row.take(which), self.node.take(which), share)

    def halves(self) -> list["Visits"]:
        return [self.take(half) for half in np.array_split(np.arange(len(self)), 2)]

    def shares(self) -> Floats:
        return np.ones(len(self)) if self.share is None else self.share


@final
@frozen(eq=False)
class Junctions:
    """Arrays over nodes, but for `share_of_parent[child]`. `question[node]` is -1 at a leaf."""

    question: Ints
    questions: Questions
    detours: Detours
    first_child: Ints
    n_children: Ints
    share_of_parent: Floats


@final
@frozen(eq=False)
class FlatTree:
    """Arrays over the nodes of the outline."""

    junctions: Junctions
    tested: tuple[str, ...]
    # For `shortcut`: a node that does not ask about a threshold leads back to itself.
    feature: Ints
    threshold: Floats
    below: Ints


def flat(tree: Tree[Stats]) -> FlatTree:
    return derived(tree, _flatten)


def shortcut(tree: Tree[Stats], features: Matrix, workers: Workers) -> Ints:
    """How far each row gets by thresholds alone, which is usually all the way, in few steps."""
    table, reached = flat(tree), np.zeros(features.n_rows, dtype=np.intp)
    offset = features.offset.take(table.feature)
    n_steps = min(tree.depth - 1, _STEPS_BETWEEN_CHECKS)

    def descend(first: int) -> None:
        row = np.arange(first, min(first + _ROWS_AT_ONCE, features.n_rows))
        at_root = features.column(table.feature[0])[first : first + len(row)]
        node: Ints = np.where(np.isnan(at_root), 0, table.below[0] + (at_root > table.threshold[0]))
        while len(row):
            row_start, before = row * features.stride, node
            for _ in range(n_steps):
                # Every index is in range, and numpy's loop for "wrap" is its quickest.
                cell = offset.take(node, mode="wrap")
                cell += row_start
                value = features.cells.take(cell, mode="wrap")
                before, node = node, table.below.take(node, mode="wrap")
                node += value > table.threshold.take(before, mode="wrap")
                if np.isnan(value.max()):
                    node = np.where(np.isnan(value), before, node)
            reached[row] = node
            moving = ((node != before) & (table.below.take(node) != node)).nonzero()[0]
            row, node = row.take(moving), node.take(moving)

    workers.map(descend, range(0, features.n_rows, _ROWS_AT_ONCE))
    return reached


def travel(
    tree: Tree[Stats], features: Matrix, start: Visits | None = None, *, divide: bool = True
) -> Iterator[tuple[Visits, Bools]]:
    """Every visit of a row to a node, in batches, with whether the row ends there.

    By default all rows start at the root. Without `divide`, a row ends where it would divide.
    """
    table = flat(tree)
    if start is None:
        start = Visits(np.arange(features.n_rows), np.zeros(features.n_rows, dtype=np.intp))
    for first in range(0, len(start), _ROWS_AT_ONCE):
        waiting = [start.take(np.arange(first, min(first + _ROWS_AT_ONCE, len(start))))]
        while waiting:
            visits = waiting.pop()
            if len(visits) > _MOST_FRAGMENTS:
                waiting += visits.halves()
            elif len(visits):
                ends, onward = step(table.junctions, visits, features, divide=divide)
                yield visits, ends
                waiting.append(onward)


def arrivals(
    tree: Tree[Stats], features: Matrix, start: Visits, *, divide: bool
) -> Iterator[Visits]:
    """Where each row, or each fraction of one, ends."""
    for visits, ends in travel(tree, features, start, divide=divide):
        if ends.any():
            yield visits.take(ends.nonzero()[0])


def step(
    table: Junctions, visits: Visits, features: Matrix, *, divide: bool
) -> tuple[Bools, Visits]:
    """Which visits end where they are, and the visits to children that the others lead to."""
    question = table.question.take(visits.node)
    ends = question < 0
    asked = (~ends).nonzero()[0]
    if len(asked) < len(visits):
        visits, question = visits.take(asked), question.take(asked)
    outcome = table.questions.ask(question, visits.row, features)
    if outcome.min(initial=0) >= 0:
        return ends, Visits(visits.row, table.first_child.take(visits.node) + outcome, visits.share)

    lost = (outcome == MISSING).nonzero()[0]
    outcome[lost] = table.detours.follow(question[lost], visits.row[lost], features)
    blends = (outcome == BLEND) & divide
    n_copies = np.where(blends, table.n_children.take(visits.node), outcome >= 0)
    ends[asked[n_copies == 0]] = True
    child = ranges(table.first_child.take(visits.node) + np.maximum(outcome, 0), n_copies)
    share = None if visits.share is None else visits.share.repeat(n_copies)
    if blends.any():
        fraction = np.where(blends.repeat(n_copies), table.share_of_parent.take(child), 1.0)
        share = fraction if share is None else share * fraction
    return ends, Visits(visits.row.repeat(n_copies), child, share)


def _flatten(tree: Tree[Stats]) -> FlatTree:
    outline = tree._outline
    branches = [node for node in outline.nodes if isinstance(node, Branch)]
    is_branch = ~np.array(outline.is_leaf)
    parent, weight = np.array(outline.parent[1:], dtype=np.intp), node_weights(tree)
    siblings_weight = np.bincount(parent, weight[1:], len(weight))
    tested = {name for node in branches for name in features_of(node.split, node.missing)}
    questions = Questions.of([node.split for node in branches], tree.schema)
    first_child, at_branch = np.array(outline.first_child), is_branch.nonzero()[0]
    feature, threshold = np.zeros(len(weight), dtype=np.intp), np.full(len(weight), np.inf)
    feature[at_branch], threshold[at_branch] = questions.feature, questions.threshold
    junctions = Junctions(
        np.where(is_branch, is_branch.cumsum() - 1, -1),
        questions,
        Detours.of([node.missing for node in branches], tree.schema),
        first_child,
        np.bincount(parent, minlength=len(weight)),
        np.append(1.0, weight[1:] / siblings_weight[parent]),
    )
    return FlatTree(
        junctions,
        tuple(column.name for column in tree.schema.features if column.name in tested),
        feature,
        threshold,
        np.where(threshold < np.inf, first_child, np.arange(len(weight))),
    )
