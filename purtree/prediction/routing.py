"""Rows on their way down a tree, all at once."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
from attrs import frozen

from purtree.data.features import Matrix
from purtree.prediction.split_table import BLEND, MISSING, MissingRoutes, SplitTable
from purtree.support.arrays import Bools, Floats, Ints, ranges

_ROWS_AT_ONCE = 1 << 14
_MOST_FRAGMENTS = 1 << 19


@frozen(eq=False)
class Visits:
    """Rows at nodes, numbered as in the node table. `share` is a row's fraction; None if whole."""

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


@frozen(eq=False)
class Routes:
    """The ways on from each node. `question[node]` is -1 at a leaf."""

    question: Ints
    splits: SplitTable
    if_missing: MissingRoutes
    first_child: Ints
    n_children: Ints
    share_of_parent: Floats  # [child]: what it gets of a row that is divided

    def may_overflow(self, visits: Visits, most: float) -> bool:
        """Whether several visits could become more than so many in one step."""
        if len(visits) < 2 or len(visits) * self._most_copies <= most:
            return False
        return bool(self._copies.take(visits.node).sum() > most)

    @cached_property
    def _copies(self) -> Ints:
        blends = np.append(self.if_missing.fallback == BLEND, False).take(self.question)
        return np.where(blends, self.n_children, 1)

    @cached_property
    def _most_copies(self) -> int:
        return int(self._copies.max())


def travel(
    routes: Routes, features: Matrix, start: Visits | None = None, *, divide: bool = True
) -> Iterator[tuple[Visits, Bools]]:
    """Every visit of a row to a node, in batches, with whether the row ends there.

    By default all rows start at the root. Without `divide`, a row ends where it would divide.
    """
    if start is None:
        start = Visits(np.arange(features.n_rows), np.zeros(features.n_rows, dtype=np.intp))
    for first in range(0, len(start), _ROWS_AT_ONCE):
        waiting = [start.take(np.arange(first, min(first + _ROWS_AT_ONCE, len(start))))]
        while waiting:
            visits = waiting.pop()
            if routes.may_overflow(visits, _MOST_FRAGMENTS if divide else math.inf):
                waiting += visits.halves()
            elif len(visits):
                ends, onward = step(routes, visits, features, divide=divide)
                yield visits, ends
                waiting.append(onward)


def gathered(batches: Iterable[tuple[Visits, Bools]]) -> Iterator[tuple[Visits, Bools]]:
    """What `travel` gives, in fewer and larger batches."""
    waiting: list[tuple[Ints, Ints, Floats, Bools]] = []
    n_waiting = 0

    def joined() -> tuple[Visits, Bools]:
        row, node, share, ends = map(np.concatenate, zip(*waiting, strict=True))
        return Visits(row, node, share), ends

    for visits, ends in batches:
        if n_waiting > _ROWS_AT_ONCE:
            yield joined()
            waiting, n_waiting = [], 0
        waiting.append((visits.row, visits.node, visits.shares(), ends))
        n_waiting += len(visits)
    yield joined()


def arrivals(
    routes: Routes, features: Matrix, start: Visits | None = None, *, divide: bool
) -> Iterator[Visits]:
    """Where each row, or each fraction of one, ends."""
    for visits, ends in travel(routes, features, start, divide=divide):
        if ends.any():
            yield visits.take(ends.nonzero()[0])


def step(routes: Routes, visits: Visits, features: Matrix, *, divide: bool) -> tuple[Bools, Visits]:
    """Which visits end where they are, and the visits to children that the others lead to."""
    question = routes.question.take(visits.node)
    ends = question < 0
    asked = (~ends).nonzero()[0]
    if len(asked) < len(visits):
        visits, question = visits.take(asked), question.take(asked)
    outcome = routes.splits.ask(question, visits.row, features)
    if outcome.min(initial=0) >= 0:
        reached = routes.first_child.take(visits.node) + outcome
        return ends, Visits(visits.row, reached, visits.share)

    lost = (outcome == MISSING).nonzero()[0]
    outcome[lost] = routes.if_missing.follow(question[lost], visits.row[lost], features)
    blends = (outcome == BLEND) & divide
    n_copies = np.where(blends, routes.n_children.take(visits.node), outcome >= 0)
    ends[asked[n_copies == 0]] = True
    child = ranges(routes.first_child.take(visits.node) + np.maximum(outcome, 0), n_copies)
    share = None if visits.share is None else visits.share.repeat(n_copies)
    if blends.any():
        fraction = np.where(blends.repeat(n_copies), routes.share_of_parent.take(child), 1.0)
        share = fraction if share is None else share * fraction
    return ends, Visits(visits.row.repeat(n_copies), child, share)
