"""Frontiers whose rows are in memory, with every numeric column kept in order."""

from typing import final

import numpy as np
from attrs import evolve, frozen

from purtree.engine.context import Entries, GrowthContext
from purtree.engine.ordering import inherited_order
from purtree.engine.results import NodeBatch
from purtree.engine.search import search
from purtree.engine.surrogates import find_surrogates
from purtree.growth.choosing import Choices, Decision, decide
from purtree.growth.division import Division, Surrogates, divide
from purtree.growth.recipe import Recipe
from purtree.growth.recursion import Children
from purtree.growth.summary import Summary, summarise
from purtree.prediction.questions import MISSING
from purtree.support.arrays import Floats, Ints, batches
from purtree.tree.stats import Stats

_LEAST_BUDGET = 1 << 18


@final
@frozen(eq=False)
class MemoryFrontier:
    """Entries that came from the entries `source` of a frontier that had `parent_order`."""

    context: GrowthContext
    entries: Entries
    parent_order: Ints
    source: Ints | None  # None if they are the same entries
    branch: Ints

    def summary(self) -> Summary:
        return summarise(self.context, self.entries)

    def batches(self, nodes: Ints) -> list[Ints]:
        """Fractional rows multiply from depth to depth; batches keep them near the table's size."""
        budget = max(2 * len(self.context.rows), _LEAST_BUDGET)
        return [nodes[batch] for batch in batches(self.entries.sizes.take(nodes), budget)]

    def open(self, summary: Summary, nodes: Ints) -> "MemoryBatch":
        context, order = self.context, self.parent_order
        entries, kept = self.entries.select(nodes)
        if self.source is not None and len(order):
            branch, workers = self.branch.take(nodes), context.workers_for(entries)
            order = inherited_order(order, self.source[kept], branch, entries.sizes, workers)
        batch = NodeBatch.of(summary.totals, nodes, context.objective)
        return MemoryBatch(
            context, entries, order, batch, summary.totals.centre.take(nodes, axis=0)
        )


@final
@frozen(eq=False)
class MemoryBatch:
    context: GrowthContext
    entries: Entries
    order: Ints
    nodes: NodeBatch
    centre: Floats

    def decide(self, recipe: Recipe[Stats], *, winners_only: bool) -> Decision:
        context, entries = self.context, self.entries
        statistics = context.statistics(entries, self.centre)
        found = search(
            context, entries, self.order, self.nodes, statistics, winners_only=winners_only
        )
        return decide(found, self.nodes, context.columns, recipe)

    def divide(self, choices: Choices) -> tuple[Children, MemoryFrontier]:
        division = self.division(choices)
        return division.children, self.below(division)

    def below(self, division: Division) -> MemoryFrontier:
        return MemoryFrontier(
            self.context, division.entries, self.order, division.source, division.branch
        )

    def division(self, choices: Choices) -> Division:
        context = self.context
        entries, kept = self.entries.select(choices.node)

        def surrogates_for(outcome: Ints) -> Surrogates:
            primary = np.full(len(self.entries), MISSING)
            primary[kept] = outcome
            return find_surrogates(
                context, self.entries, self.order, primary, choices.node, choices.splits
            )

        finder = surrogates_for if context.missing == "surrogate" else None
        division = divide(context, entries, choices.splits, choices.missing_to, finder)
        if isinstance(kept, slice):
            return division
        return evolve(division, source=kept.take(division.source))
