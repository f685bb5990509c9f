"""Levels whose rows are in memory, with every numeric column kept in order."""

from collections.abc import Callable
from functools import partial
from typing import final

import numpy as np
from attrs import evolve, frozen

from purtree.criteria.measures import RegressionMeasure
from purtree.growth import blocks
from purtree.growth.division import Division, Surrogates, divide
from purtree.growth.ground import Entries, Ground
from purtree.growth.ordering import inherited_order
from purtree.growth.recursion import Fork
from purtree.growth.summary import Summary, summarise
from purtree.growth.surrogates import find_surrogates
from purtree.growth.survey import Choices, Survey
from purtree.prediction.questions import MISSING
from purtree.split.category_search import Groupings, search_categories
from purtree.split.findings import Findings, Nodes
from purtree.split.number_search import search_numbers
from purtree.split.tally import ClassTally, Tally, VectorTally
from purtree.support.arrays import TIE, Floats, Ints, batches
from purtree.support.threads import ALONE, Workers

_LEAST_BUDGET = 1 << 18
_CELLS_FOR_THREADS = 1 << 17


@final
@frozen(eq=False)
class MemoryLevel:
    """Entries that came from the entries `source` of a level that had `parent_order`."""

    ground: Ground
    entries: Entries
    parent_order: Ints
    source: Ints | None  # None if they are the same entries
    branch: Ints

    def summary(self) -> Summary:
        return summarise(self.ground, self.entries)

    def batches(self, nodes: Ints) -> list[Ints]:
        """Fractional rows multiply from level to level; batches keep them near the table's size."""
        budget = max(2 * len(self.ground.rows), _LEAST_BUDGET)
        return [nodes[batch] for batch in batches(self.entries.sizes.take(nodes), budget)]

    def open(self, summary: Summary, nodes: Ints) -> "MemoryBatch":
        ground, order = self.ground, self.parent_order
        entries, kept = self.entries.select(nodes)
        if self.source is not None and len(order):
            workers = _workers_for(ground, entries)
            order = inherited_order(
                order, self.source[kept], self.branch.take(nodes), entries.sizes, workers
            )
        impurity = summary.impurity.take(nodes)
        mean = None if summary.mean is None else summary.mean.take(nodes)
        searched = Nodes(
            tally_of(ground, entries, mean),
            summary.weight.take(nodes),
            summary.mass.take(nodes),
            TIE * np.abs(impurity),
            ground.rules,
        )
        return MemoryBatch(ground, entries, order, searched, impurity)


@final
@frozen(eq=False)
class MemoryBatch:
    ground: Ground
    entries: Entries
    order: Ints
    nodes: Nodes
    impurity: Floats

    def survey(self, *, winners_only: bool = False) -> Survey:
        nodes = self.nodes.with_record() if winners_only else self.nodes
        ground, entries, n_statistics = self.ground, self.entries, self.nodes.tally.n_statistics
        found = Findings.blank(len(ground.layout.names) * entries.n_nodes)
        categorical = [
            (block, kind == "ordinal")
            for kind in ("nominal", "ordinal")
            for block in blocks.categorical_blocks(ground, entries, n_statistics, kind)
        ]
        # Categories go first, since their blocks take longest.
        searches: list[Callable[[], Groupings | None]] = [
            partial(self._search_categories, nodes, found, i, *item)
            for i, item in enumerate(categorical)
        ]
        searches += [
            partial(self._search_numbers, nodes, found, block)
            for block in blocks.numeric_blocks(ground, entries, n_statistics)
        ]
        results = _workers_for(ground, entries).call(searches)
        groupings = [result for result in results if result is not None]
        return Survey(ground.layout, self.nodes, self.impurity, found, groupings, self._neighbours)

    def divide(self, choices: Choices) -> tuple[Fork, MemoryLevel]:
        division = self.division(choices)
        return division.fork, self.below(division)

    def below(self, division: Division) -> MemoryLevel:
        return MemoryLevel(
            self.ground, division.entries, self.order, division.source, division.branch
        )

    def division(self, choices: Choices) -> Division:
        entries, kept = self.entries.select(choices.node)

        def surrogates_for(outcome: Ints) -> Surrogates:
            primary = np.full(len(self.entries), MISSING)
            primary[kept] = outcome
            workers = _workers_for(self.ground, entries)
            return find_surrogates(self.ground, self.entries, self.order, primary, choices, workers)

        finder = surrogates_for if self.ground.recipe.missing == "surrogate" else None
        division = divide(self.ground, entries, choices.splits, choices.missing_to, finder)
        return (
            division
            if isinstance(kept, slice)
            else evolve(division, source=kept.take(division.source))
        )

    def _search_numbers(self, nodes: Nodes, found: Findings, block: blocks.Block) -> None:
        columns = blocks.sorted_block(self.ground, self.entries, self.order, block)
        search_numbers(nodes, columns, self.ground.index.cuts[block.columns[0]], found)

    def _search_categories(
        self, nodes: Nodes, found: Findings, number: int, block: blocks.Block, ordered: bool
    ) -> Groupings:
        cells, slot = blocks.tabulated_block(self.ground, self.entries, nodes.tally, block)
        found.above[slot] = number
        splitter = self.ground.recipe.split_categorical
        return search_categories(nodes, cells, slot, splitter, found, ordered=ordered)

    def _neighbours(self, feature: Ints, below: Ints, above: Ints) -> tuple[Floats, Floats]:
        features, row = self.ground.searched, self.entries.row
        return features.at(feature, row.take(below)), features.at(feature, row.take(above))


def tally_of(ground: Ground, entries: Entries, mean: Floats | None) -> Tally:
    rows, measure, weights = ground.rows, ground.rules.measure, entries.weights(ground.rows)
    if isinstance(measure, RegressionMeasure):
        assert mean is not None
        y = rows.target.take(entries.row).astype(np.float64, copy=False)
        return VectorTally.of(
            measure.statistics(y, mean.repeat(entries.sizes)), weights, entries.starts
        )
    n_classes = len(rows.schema.target.levels)
    return ClassTally.of(rows.classes.take(entries.row), n_classes, weights, entries.starts)


def _workers_for(ground: Ground, entries: Entries) -> Workers:
    return ground.workers if len(entries) * len(ground.layout.names) > _CELLS_FOR_THREADS else ALONE
