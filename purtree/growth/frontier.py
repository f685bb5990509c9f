"""What growth needs from the training rows, wherever they are kept."""

from collections.abc import Iterator
from typing import Protocol

from attrs import frozen

from purtree.engine.context import SearchColumns
from purtree.engine.results import BestSoFar, BestSplits, NodeBatch
from purtree.prediction.split_table import BLEND, STOP, SplitTable, Surrogates
from purtree.support.arrays import Bools, Floats, Ints, inverse_of, ranges, sizes_of
from purtree.targets.measure import Totals
from purtree.tree.splits import MissingRoute, Way

# Most branches share one of these.
_PLAIN_ROUTES = {0: MissingRoute(0), 1: MissingRoute(1), BLEND: MissingRoute("blend")}


@frozen(eq=False)
class Summary:
    """The size and the impurity of each node of a frontier. The arrays are `[node]`."""

    totals: Totals
    rows: Floats  # a fraction of a row counts as that fraction
    n_entries: Floats  # a fraction of a row counts as 1


@frozen(eq=False)
class Choices:
    """The nodes of a batch that split, by their positions in it, and the split and gain of each."""

    node: Ints
    splits: SplitTable
    gain: Floats
    missing_to: Ints  # the child that the search chose for missing values; -1 if none


@frozen(eq=False)
class Children:
    """The children of the nodes that split, and each such node's route for missing values.

    The next frontier lists every first child, then every second child, and so on. The children of
    the i-th node that splits are at `places[starts[i] : starts[i + 1]]` in that list.
    """

    starts: Ints
    places: Ints
    fallback: Ints  # where a missing value goes if no surrogate applies: a child, BLEND or STOP
    missing_weight: Floats
    surrogates: Surrogates | None = None

    def descent_from(self, parents: Ints) -> tuple[Ints, Ints]:
        """For each node of the next depth: its parent, and which child of that parent it is."""
        sizes, child = sizes_of(self.starts), inverse_of(self.places)
        return parents.repeat(sizes)[child], ranges(sizes * 0, sizes)[child]

    def routes(self, which: Ints) -> list[MissingRoute]:
        """The routes of some of the splits, as a tree holds them."""

        def route(to: int, weight: float, number: int) -> MissingRoute:
            if not weight and not self.surrogates and to in _PLAIN_ROUTES:
                return _PLAIN_ROUTES[to]
            stand_ins = self.surrogates[number] if self.surrogates else ()
            way: Way = "blend" if to == BLEND else "stop" if to == STOP else to
            return MissingRoute(way, weight, stand_ins)

        listed = self.fallback[which], self.missing_weight[which], which
        return list(map(route, *(column.tolist() for column in listed)))


class Frontier(Protocol):
    """The nodes of one depth, with their training rows, which may be in memory or on Dask."""

    def summary(self) -> Summary:
        """The size and the impurity of each node."""

    def batch(self, summary: Summary, nodes: Ints) -> "Batch":
        """Some of the nodes, made ready for the search for splits."""


class Batch(Protocol):
    """The nodes of a frontier that no stopping rule has made leaves."""

    @property
    def nodes(self) -> NodeBatch: ...

    @property
    def columns(self) -> SearchColumns: ...

    def search(self, wanted: Bools | None, best: BestSoFar | None) -> list[BestSplits[SplitTable]]:
        """Each feature's best split in each node, or only where `wanted[feature, node]`.

        The list has an item for each block of the search. Given `best`, the search may skip any
        split that cannot be its node's best.
        """

    def divide(self, choices: Choices) -> tuple[Children, list[Ints], Iterator[Frontier]]:
        """Send the rows of the nodes that split to their children.

        The children normally form one frontier. If that would take too much memory, they are cut
        into parts. The list holds each part's children, and the iterator makes its frontier.
        """
