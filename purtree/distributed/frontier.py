"""Frontiers whose rows stay in their partitions. To the search, each bin is one entry."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, final

import numpy as np
from attrs import frozen
from dask.dataframe import DataFrame

from purtree.data.errors import DataError
from purtree.data.features import Matrix
from purtree.distributed.histograms import ENTRIES, OWN, ROWS, Bins, Report, Request
from purtree.distributed.passes import Reading
from purtree.distributed.summing import Summing
from purtree.engine.category_search import search_categories
from purtree.engine.cells import tabulate
from purtree.engine.context import SearchColumns
from purtree.engine.fixed_point import DenseStatistics
from purtree.engine.number_search import search_numbers
from purtree.engine.results import BestSplits, NodeBatch
from purtree.engine.runs import MISSING_RANK, SortedRuns
from purtree.growth.choosing import Choices, Decision, decide
from purtree.growth.division import destinations, settled
from purtree.growth.drawing import Place
from purtree.growth.grown import Children
from purtree.growth.recipe import Recipe
from purtree.growth.recursion import Frontier
from purtree.growth.summary import Summary
from purtree.prediction.questions import BLEND, MissingRoutes, Questions
from purtree.prediction.routing import Routes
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
from purtree.targets.target import Target
from purtree.tree.stats import Stats

_SUMS_AT_ONCE = 1 << 21  # in one report: 16 MB


@final
@frozen(eq=False)
class RemoteContext:
    """What stays the same while a tree grows."""

    frame: DataFrame
    reading: Reading
    recipe: Recipe[Stats]
    target: Target[Any]
    objective: Objective
    columns: SearchColumns
    bins: Bins
    summing: Summing

    @property
    def is_whole(self) -> bool:
        is_weighted = self.reading.weights is not None or self.reading.multipliers is not None
        return not is_weighted and self.recipe.missing != "fractional"


@final
@frozen(eq=False)
class RemoteFrontier:
    """`centre` is close to each node's mean: it comes from the parent's sums, before the pass."""

    context: RemoteContext
    way: tuple[Routes, ...]
    centre: Floats

    def summary(self) -> Summary:
        sums = self._report.totals
        totals = self.context.summing.totals(sums[OWN:], self._report.moments)
        return Summary(totals, sums[ROWS], sums[ENTRIES])

    def batches(self, nodes: Ints) -> list[Ints]:
        n_sums = self.context.summing.n_sums + (0 if self.context.is_whole else OWN)
        sums_a_node = n_sums * int(self.context.bins.starts[-1])
        return [nodes[batch] for batch in batches(np.full(len(nodes), sums_a_node), _SUMS_AT_ONCE)]

    def open(self, summary: Summary, nodes: Ints) -> "RemoteBatch":
        moments, histograms = self._report.moments, [h[:, nodes] for h in self._report.histograms]
        histograms = histograms or self._ask(nodes, with_histograms=True).histograms
        unit = self.context.summing.units(summary.totals, moments)[:, nodes]
        batch = NodeBatch.of(summary.totals, summary.rows, nodes, self.context.objective)
        return RemoteBatch(self, nodes, batch, histograms, unit)

    @cached_property
    def _report(self) -> Report:
        """One pass serves for both the totals and the search, if the frontier is narrow enough."""
        everything = np.arange(len(self.centre))
        may_split = len(self.way) != self.context.recipe.max_depth
        return self._ask(
            everything, with_histograms=may_split and len(self.batches(everything)) == 1
        )

    def _ask(self, nodes: Ints, *, with_histograms: bool) -> Report:
        context, place = self.context, np.full(len(self.centre), -1)
        place[nodes] = np.arange(len(nodes))
        names = context.columns.names
        request = Request(
            self.way,
            place,
            self.centre[nodes],
            context.summing,
            context.bins if with_histograms else None,
            context.is_whole,
        )
        on_the_way = {names[f] for routes in self.way for f in routes.questions.feature.tolist()}
        report = context.reading.reduce(
            context.frame,
            request,
            Report.merged,
            names if with_histograms else tuple(sorted(on_the_way)),
        )
        report = report and request.completed(report)
        if report is None or not report.totals[ENTRIES].all():
            raise DataError(
                "A pass found no rows where it expected some. "
                "Give more rows, and a table that does not change."
            )
        return report


@final
@frozen(eq=False)
class RemoteBatch:
    frontier: RemoteFrontier
    nodes: Ints
    batch: NodeBatch
    histograms: list[Floats]
    unit: Floats

    def decide(self, recipe: Recipe[Stats], place: Place, *, winners_only: bool) -> Decision:
        def search(wanted: Bools | None, winners_only: bool) -> list[BestSplits[Questions]]:
            features = range(len(self.histograms))
            return [
                part
                for f in features
                if wanted is None or wanted[f].any()
                for part in self._search(f)
            ]

        columns = self.frontier.context.columns
        return decide(search, self.batch, columns, recipe, place, winners_only=False)

    def _search(self, feature: int) -> list[BestSplits[Questions]]:
        context, histogram = self.frontier.context, self.histograms[feature]
        _, n_nodes, n_bins = histogram.shape
        batch = self.batch.toward(context.columns.directions[feature])
        node, code = histogram[ENTRIES].nonzero()
        entry, every_node = np.arange(len(node)), np.arange(n_nodes)
        pair = feature * n_nodes + every_node
        statistics = self._statistics(histogram[:, node, code], node)
        schema = context.columns.schema
        if schema.features[feature].is_categorical:
            n_levels = np.full(n_nodes, n_bins - 1)
            cells = tabulate(
                statistics, entry, node * n_bins + code, n_bins, every_node, pair, n_levels
            )
            splitter = context.recipe.split_categorical
            ordered = schema.features[feature].kind == "ordinal"
            return search_categories(batch, statistics, cells, schema, splitter, ordered=ordered)

        def splits_between(features: Ints, below: Ints, above: Ints) -> Questions:
            low, high = (self._values(feature, code[at]) for at in (below, above))
            return context.columns.splits_between(features, low, high)

        starts = node.searchsorted(np.arange(n_nodes + 1))
        rank = np.where(code == n_bins - 1, MISSING_RANK, code)
        runs = SortedRuns(entry, starts, every_node, pair, rank)
        return search_numbers(
            batch, statistics, runs, context.columns.cuts[feature], splits_between
        )

    def divide(self, choices: Choices) -> tuple[Children, list[Callable[[], Frontier]]]:
        """The routes follow from the histograms, by sending each bin where its rows would go."""
        context, schema = self.frontier.context, self.frontier.context.columns.schema
        questions, n_children = choices.questions, choices.questions.n_outcomes
        starts, parent = starts_of(n_children), run_of(n_children)
        known, missing = self._by_child(choices, questions, starts)
        weigh = context.objective.measure.weight
        destination = destinations(context.recipe.missing, schema, questions, choices.missing_to)
        destination = settled(destination, weigh(known), starts)
        fraction = shares_of(weigh(known), starts)
        is_destination = np.arange(len(parent)) == (starts[:-1] + destination)[parent]
        sums = known + missing[:, parent] * np.where(
            destination[parent] == BLEND, fraction, is_destination
        )

        splitting = self.nodes[choices.node]
        question, first_child, width = np.full((3, len(self.frontier.centre)), -1)
        question[splitting] = np.arange(len(splitting))
        first_child[splitting] = starts[:-1]
        width[splitting] = n_children
        routes = Routes(
            question,
            questions,
            MissingRoutes.of(destination, None, schema),
            first_child,
            width,
            fraction,
        )
        centre = context.summing.child_centres(self.frontier.centre[splitting][parent], sums)
        below = RemoteFrontier(context, (*self.frontier.way, routes), centre)
        return Children(starts, np.arange(starts[-1]), destination, weigh(missing)), [lambda: below]

    def _by_child(
        self, choices: Choices, questions: Questions, starts: Ints
    ) -> tuple[Floats, Floats]:
        """Sums of the rows with a value, `[sum, child]`, and of those without, `[sum, node]`."""
        known, missing = [], []
        only_column = np.zeros(len(self.histograms), dtype=np.intp)
        for number, feature in enumerate(questions.feature.tolist()):
            sums = self.histograms[feature][:, choices.node[number]]
            code = sums[ENTRIES, :-1].nonzero()[0]
            values = Matrix.of([self._values(feature, code)], len(code), only_column)
            outcome = questions.ask(np.full(len(code), number), np.arange(len(code)), values)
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
        return DenseStatistics(
            whole, self.unit, weights.sum(axis=0), sums[ENTRIES].astype(np.int64)
        )

    def _values(self, feature: int, code: Ints) -> Floats:
        """A value that stands for each bin: its upper edge, or its level."""
        edges = self.frontier.context.bins.edges[feature]
        return (
            code.astype(np.float64) if edges is None else np.append(edges, [np.inf, np.nan])[code]
        )
