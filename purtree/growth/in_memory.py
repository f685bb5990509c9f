"""Frontiers whose rows are in memory, with every numeric column kept in order."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from attrs import frozen

from purtree.engine.context import Entries, SearchColumns, SearchContext
from purtree.engine.results import BestSoFar, BestSplits, NodeBatch
from purtree.engine.search import search
from purtree.engine.sorting import inherited_order, order_of_samples
from purtree.engine.surrogates import find_surrogates
from purtree.growth.division import Descent, divide
from purtree.growth.frontier import Children, Choices, Frontier, Summary
from purtree.growth.size_limit import check_copies
from purtree.prediction.split_table import MISSING, SplitTable, Surrogates
from purtree.support.arrays import Bools, Floats, Ints, starts_of
from purtree.support.trampoline import drained


@frozen(eq=False)
class MemoryFrontier:
    """A frontier whose rows are in memory.

    `order_of(entries, nodes, kept)` gives each numeric column's order for only the nodes that will
    be searched. `kept` is the positions of their entries among all. `room` is how many entries
    these nodes may hand to their children, under the recipe's `size_limit`.
    """

    context: SearchContext
    entries: Entries
    order_of: Callable[[Entries, Ints, Ints | slice], Ints]
    room: float

    @staticmethod
    def of_samples(
        context: SearchContext, order: Ints, samples: Sequence[Ints], limit: float
    ) -> "MemoryFrontier":
        """A root for each sample of rows, given in rising order."""

        def order_of(entries: Entries, nodes: Ints, kept: Ints | slice) -> Ints:
            return order_of_samples(order, [samples[node] for node in nodes.tolist()])

        starts = starts_of(np.array(list(map(len, samples))))
        entries = Entries(np.concatenate(samples), None, starts)
        return MemoryFrontier(context, entries, order_of, limit * len(samples))

    @staticmethod
    def below(
        context: SearchContext, order: Ints, descent: Descent, room: float
    ) -> "MemoryFrontier":
        """The frontier of some children, whose parents' entries had this order."""

        def order_of(entries: Entries, nodes: Ints, kept: Ints | slice) -> Ints:
            source, branch = descent.source[kept], descent.branch.take(nodes)
            workers = context.workers_for(entries)
            return inherited_order(order, source, branch, entries.sizes, workers)

        return MemoryFrontier(context, descent.entries, order_of, room)

    def summary(self) -> Summary:
        return summarise(self.context, self.entries)

    def batch(self, summary: Summary, nodes: Ints) -> "MemoryBatch":
        entries, kept = self.entries.select(nodes)
        batch = NodeBatch.of(summary.totals, summary.rows, nodes, self.context.objective)
        centre = summary.totals.centre.take(nodes, axis=0)
        order = self.order_of(entries, nodes, kept)
        return MemoryBatch(self.context, entries, order, batch, centre, self.room)


@frozen(eq=False)
class MemoryBatch:
    """`order[column]` lists the entries node by node, and within a node by rising value."""

    context: SearchContext
    entries: Entries
    order: Ints
    nodes: NodeBatch
    centre: Floats  # [node]: what a numeric target is measured from, to keep its precision
    room: float

    @property
    def columns(self) -> SearchColumns:
        return self.context.columns

    def search(self, wanted: Bools | None, best: BestSoFar | None) -> list[BestSplits[SplitTable]]:
        statistics = self.context.statistics(self.entries, self.centre)
        return search(self.context, self.entries, self.order, self.nodes, statistics, wanted, best)

    def divide(self, choices: Choices) -> tuple[Children, list[Ints], Iterator[Frontier]]:
        context, order = self.context, self.order
        entries, kept = self.entries.select(choices.node)

        def surrogates_for(outcome: Ints) -> Surrogates:
            primary = np.full(len(self.entries), MISSING)
            primary[kept] = outcome
            features = choices.splits.feature
            return find_surrogates(context, self.entries, order, primary, choices.node, features)

        finder = surrogates_for if context.missing == "surrogate" else None
        division = divide(context, entries, choices.splits, choices.missing_to, finder)
        check_copies(division, choices.splits, context.rows.schema, self.room)
        room_an_entry = self.room / int(division.sizes.sum())

        def frontier(places: Ints) -> MemoryFrontier:
            descent = division.descend(places)
            if not isinstance(kept, slice):
                descent = descent._replace(source=kept.take(descent.source))
            room = room_an_entry * len(descent.source)
            return MemoryFrontier.below(context, order, descent, room)

        parts = division.parts(len(context.rows))
        return division.children, parts, drained([partial(frontier, part) for part in parts])


def summarise(context: SearchContext, entries: Entries) -> Summary:
    y, weights = context.rows.target.take(entries.row, axis=0), entries.weights(context.rows)
    totals = context.objective.measure.totals(y, weights, entries.starts)
    n_entries, firsts = entries.sizes.astype(np.float64), entries.starts[:-1]
    rows = n_entries if entries.share is None else np.add.reduceat(entries.share, firsts)
    return Summary(totals, rows, n_entries)
