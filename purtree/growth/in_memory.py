"""Frontiers whose rows are in memory, with every numeric column kept in order."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import final

import numpy as np
from attrs import frozen

from purtree.engine.context import Entries, GrowthContext
from purtree.engine.ordering import inherited_order, order_of_samples
from purtree.engine.results import NodeBatch
from purtree.engine.search import search
from purtree.engine.surrogates import find_surrogates
from purtree.growth.choosing import Choices, Decision, decide
from purtree.growth.division import Descent, divide
from purtree.growth.drawing import Place
from purtree.growth.grown import Children
from purtree.growth.limits import check_copies
from purtree.growth.recipe import Recipe
from purtree.growth.recursion import Frontier
from purtree.growth.summary import Summary, summarise
from purtree.prediction.questions import MISSING, Surrogates
from purtree.support.arrays import Floats, Ints, starts_of
from purtree.tree.stats import Stats


@final
@frozen(eq=False)
class MemoryFrontier:
    """`order_of(entries, nodes, kept)` sorts the entries of some nodes, at the places `kept`.

    `room` is these nodes' share of the limit on copies of fractional rows at their depth.
    """

    context: GrowthContext
    entries: Entries
    order_of: Callable[[Entries, Ints, Ints | slice], Ints]
    room: float

    @staticmethod
    def of_samples(
        context: GrowthContext, order: Ints, samples: Sequence[Ints], limit: float
    ) -> "MemoryFrontier":
        """A root for each sample of rows, given in rising order."""

        def order_of(entries: Entries, nodes: Ints, kept: Ints | slice) -> Ints:
            return order_of_samples(order, [samples[node] for node in nodes.tolist()])

        starts = starts_of(np.array(list(map(len, samples))))
        return MemoryFrontier(
            context, Entries(np.concatenate(samples), None, starts), order_of, limit * len(samples)
        )

    @staticmethod
    def below(
        context: GrowthContext, order: Ints, descent: Descent, room: float
    ) -> "MemoryFrontier":
        """The children of entries that had this order."""

        def order_of(entries: Entries, nodes: Ints, kept: Ints | slice) -> Ints:
            source, branch = descent.source[kept], descent.branch.take(nodes)
            workers = context.workers_for(entries)
            return inherited_order(order, source, branch, entries.sizes, workers)

        return MemoryFrontier(context, descent.entries, order_of, room)

    def summary(self) -> Summary:
        return summarise(self.context, self.entries)

    def batches(self, nodes: Ints) -> list[Ints]:
        return [nodes] if len(nodes) else []

    def open(self, summary: Summary, nodes: Ints) -> "MemoryBatch":
        entries, kept = self.entries.select(nodes)
        batch = NodeBatch.of(summary.totals, summary.rows, nodes, self.context.objective)
        centre = summary.totals.centre.take(nodes, axis=0)
        return MemoryBatch(
            self.context, entries, self.order_of(entries, nodes, kept), batch, centre, self.room
        )


@final
@frozen(eq=False)
class MemoryBatch:
    context: GrowthContext
    entries: Entries
    order: Ints
    nodes: NodeBatch
    centre: Floats
    room: float

    def decide(self, recipe: Recipe[Stats], place: Place, *, winners_only: bool) -> Decision:
        context, entries = self.context, self.entries
        statistics = context.statistics(entries, self.centre)
        searching = partial(
            search, context, entries, self.order, self.nodes, statistics, context.strictness
        )
        return decide(
            searching, self.nodes, context.columns, recipe, place, winners_only=winners_only
        )

    def divide(self, choices: Choices) -> tuple[Children, list[Callable[[], Frontier]]]:
        context, order = self.context, self.order
        entries, kept = self.entries.select(choices.node)

        def surrogates_for(outcome: Ints) -> Surrogates:
            primary = np.full(len(self.entries), MISSING)
            primary[kept] = outcome
            features = choices.questions.feature
            return find_surrogates(context, self.entries, order, primary, choices.node, features)

        finder = surrogates_for if context.missing == "surrogate" else None
        division = divide(context, entries, choices.questions, choices.missing_to, finder)
        check_copies(division, choices.questions, context.rows.schema, self.room)
        room_an_entry = self.room / int(division.sizes.sum())

        def frontier(places: Ints) -> MemoryFrontier:
            descent = division.descend(places)
            if not isinstance(kept, slice):
                descent = descent._replace(source=kept.take(descent.source))
            return MemoryFrontier.below(
                context, order, descent, room_an_entry * len(descent.source)
            )

        return division.children, [partial(frontier, p) for p in division.parts(len(context.rows))]
