"""Frontiers whose rows stay in their partitions. To the search, each bin is one entry."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
from attrs import frozen
from dask.dataframe import DataFrame

from purtree.data.errors import DataError
from purtree.data.features import Matrix
from purtree.distributed.histograms import ENTRIES, OWN, ROWS, Bins, PartitionSums, Request, Summing
from purtree.distributed.passes import Reading
from purtree.engine.category_search import search_categories
from purtree.engine.context import SearchColumns
from purtree.engine.fixed_point import DenseStatistics
from purtree.engine.level_sums import tabulate
from purtree.engine.number_search import search_numbers
from purtree.engine.results import BestSoFar, BestSplits, NodeBatch
from purtree.engine.runs import MISSING_RANK, SortedRuns
from purtree.growth.division import destinations, settled
from purtree.growth.frontier import Children, Choices, Frontier, Summary
from purtree.growth.recipe import Recipe
from purtree.prediction.routing import Routes
from purtree.prediction.split_table import BLEND, MissingRoutes, SplitTable
from purtree.split.objective import Objective
from purtree.support.arrays import (
    Bools,
    Floats,
    Ints,
    batches,
    run_of,
    shares_of,
    starts_of,
    sum_by,
)
from purtree.support.trampoline import drained
from purtree.tree.stats import Stats

_SUMS_AT_ONCE = 1 << 21  # in one report: 16 MB


@frozen(eq=False)
class RemoteContext:
    """What stays the same while a tree grows."""

    frame: DataFrame
    reading: Reading
    recipe: Recipe[Stats]
    objective: Objective
    columns: SearchColumns
    bins: Bins
    summing: Summing

    @property
    def is_whole(self) -> bool:
        is_weighted = self.reading.weights is not None or self.reading.target.class_weights
        return not is_weighted and self.recipe.missing != "fractional"

    def parts(self, n_nodes: int, depth: int) -> list[Ints]:
        """The nodes of a depth, in groups whose histograms fit in one report."""
        n_sums = (self.summing.n_sums + (0 if self.is_whole else OWN)) * int(self.bins.starts[-1])
        sizes = np.full(n_nodes, 1 if depth == self.recipe.max_depth else n_sums)
        return [np.arange(n_nodes)[part] for part in batches(sizes, _SUMS_AT_ONCE)]


@frozen(eq=False)
class RemoteFrontier:
    """Some nodes of one depth, few enough that one pass can report all their histograms."""

    context: RemoteContext
    way: tuple[Routes, ...]  # the splits of each depth above
    place: Ints  # for each child of the last of those, its number in this frontier, or -1
    centre: Floats  # close to each node's mean: it comes from the parent's sums, before the pass

    def summary(self) -> Summary:
        sums = self._report.totals
        totals = self.context.summing.totals(sums[OWN:], self._report.moments)
        return Summary(totals, sums[ROWS], sums[ENTRIES])

    def batch(self, summary: Summary, nodes: Ints) -> "RemoteBatch":
        histograms = [histogram[:, nodes] for histogram in self._report.histograms]
        unit = self.context.summing.units(summary.totals, self._report.moments)[:, nodes]
        batch = NodeBatch.of(summary.totals, summary.rows, nodes, self.context.objective)
        return RemoteBatch(self, nodes, batch, self.context.columns, histograms, unit)

    @cached_property
    def _report(self) -> PartitionSums:
        """One pass gives the totals and, if the nodes are above `max_depth`, the histograms."""
        context, names = self.context, self.context.columns.names
        bins = None if len(self.way) == context.recipe.max_depth else context.bins
        summing, is_whole = context.summing, context.is_whole
        request = Request(self.way, self.place, self.centre, summing, bins, is_whole)
        on_the_way = {names[f] for routes in self.way for f in routes.splits.feature.tolist()}
        needed = names if bins else tuple(sorted(on_the_way))
        report = context.reading.reduce(context.frame, request, PartitionSums.merged, needed)
        report = report and request.completed(report)
        if report is None or not report.totals[ENTRIES].all():
            raise DataError(
                "A pass found no rows where it expected some. "
                "Give more rows, and a table that does not change."
            )
        return report


@frozen(eq=False)
class RemoteBatch:
    frontier: RemoteFrontier
    searched: Ints  # the nodes' numbers in the frontier
    nodes: NodeBatch
    columns: SearchColumns
    histograms: list[Floats]
    unit: Floats

    def search(self, wanted: Bools | None, best: BestSoFar | None) -> list[BestSplits[SplitTable]]:
        features = (f for f in range(len(self.histograms)) if wanted is None or wanted[f].any())
        return [part for feature in features for part in self._search(feature)]

    def _search(self, feature: int) -> list[BestSplits[SplitTable]]:
        context, histogram = self.frontier.context, self.histograms[feature]
        _, n_nodes, n_bins = histogram.shape
        batch = self.nodes.toward(context.columns.directions[feature])
        node, code = histogram[ENTRIES].nonzero()
        entry, every_node = np.arange(len(node)), np.arange(n_nodes)
        pair = feature * n_nodes + every_node
        statistics = self._statistics(histogram[:, node, code], node)
        schema = context.columns.schema
        if schema.features[feature].is_categorical:
            n_levels = np.full(n_nodes, n_bins - 1)
            key = node * n_bins + code
            cells = tabulate(statistics, entry, key, n_bins, every_node, pair, n_levels)
            splitter = context.recipe.split_categorical
            ordered = schema.features[feature].kind == "ordinal"
            return search_categories(batch, statistics, cells, schema, splitter, ordered=ordered)

        def splits_between(features: Ints, below: Ints, above: Ints) -> SplitTable:
            low, high = (self._values(feature, code[at]) for at in (below, above))
            return context.columns.splits_between(features, low, high)

        starts = node.searchsorted(np.arange(n_nodes + 1))
        rank = np.where(code == n_bins - 1, MISSING_RANK, code)
        runs = SortedRuns(entry, starts, every_node, pair, rank)
        cuts = context.columns.cuts[feature]
        return search_numbers(batch, statistics, runs, cuts, splits_between)

    def divide(self, choices: Choices) -> tuple[Children, list[Ints], Iterator[Frontier]]:
        """The routes follow from the histograms, by sending each bin where its rows would go."""
        context, schema = self.frontier.context, self.frontier.context.columns.schema
        splits, n_children = choices.splits, choices.splits.n_outcomes
        starts, parent = starts_of(n_children), run_of(n_children)
        known, missing = self._by_child(choices, splits, starts)
        weigh = context.objective.measure.weight
        destination = destinations(context.recipe.missing, schema, splits, choices.missing_to)
        destination = settled(destination, weigh(known), starts)
        fraction = shares_of(weigh(known), starts)
        is_destination = np.arange(len(parent)) == (starts[:-1] + destination)[parent]
        share_of_missing = np.where(destination[parent] == BLEND, fraction, is_destination)
        sums = known + missing[:, parent] * share_of_missing

        searched = self.searched[choices.node]
        splitting = (self.frontier.place >= 0).nonzero()[0][searched]
        question, first_child, width = np.full((3, len(self.frontier.place)), -1)
        question[splitting] = np.arange(len(splitting))
        first_child[splitting] = starts[:-1]
        width[splitting] = n_children
        if_missing = MissingRoutes.of(destination, None, schema)
        routes = Routes(question, splits, if_missing, first_child, width, fraction)
        centre = context.summing.child_centres(self.frontier.centre[searched][parent], sums)
        way = (*self.frontier.way, routes)

        def frontier(part: Ints) -> RemoteFrontier:
            place = np.full(len(parent), -1)
            place[part] = np.arange(len(part))
            return RemoteFrontier(context, way, place, centre[part])

        children = Children(starts, np.arange(len(parent)), destination, weigh(missing))
        parts = context.parts(len(parent), len(way))
        return children, parts, drained([partial(frontier, part) for part in parts])

    def _by_child(
        self, choices: Choices, splits: SplitTable, starts: Ints
    ) -> tuple[Floats, Floats]:
        """Sums of the rows with a value, `[sum, child]`, and of those without, `[sum, node]`."""
        known, missing = [], []
        only_column = np.zeros(len(self.histograms), dtype=np.intp)
        for number, feature in enumerate(splits.feature.tolist()):
            sums = self.histograms[feature][:, choices.node[number]]
            code = sums[ENTRIES, :-1].nonzero()[0]
            values = Matrix.of([self._values(feature, code)], len(code), only_column)
            outcome = splits.ask(np.full(len(code), number), np.arange(len(code)), values)
            n_children = starts[number + 1] - starts[number]
            known.append([sum_by(outcome, row[code], n_children) for row in sums[OWN:]])
            missing.append(sums[OWN:, -1])
        return np.hstack(known), np.transpose(missing)

    def _statistics(self, sums: Floats, node: Ints) -> DenseStatistics:
        """The occupied bins as entries."""
        weighing, own = self.frontier.context.summing.weighing, sums[OWN:][: len(self.unit)]
        whole = np.rint(own / self.unit[:, node]).astype(np.int64)
        weights = weighing(whole)
        np.maximum(weights, weighing(own) > 0, out=weights)
        n_entries = sums[ENTRIES].astype(np.int64)
        return DenseStatistics(whole, self.unit, weights.sum(axis=0), n_entries)

    def _values(self, feature: int, code: Ints) -> Floats:
        """A value that stands for each bin: its upper edge, or its level."""
        if (edges := self.frontier.context.bins.edges.get(feature)) is None:
            return code.astype(np.float64)
        return np.append(edges, [np.inf, np.nan])[code]
