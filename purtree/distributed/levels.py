"""Levels whose rows stay in their partitions. The search sees one entry for each occupied bin."""

from functools import cached_property
from typing import final

import numpy as np
from attrs import frozen
from dask.dataframe import DataFrame

from purtree.criteria.measures import ClassMeasure
from purtree.data.errors import DataError
from purtree.data.features import Matrix
from purtree.distributed.histograms import ENTRIES, OWN, ROWS, Bins, Report, Request
from purtree.distributed.passes import Reading
from purtree.growth.division import destinations, missing_routes, settled
from purtree.growth.recipe import Recipe
from purtree.growth.recursion import Fork
from purtree.growth.summary import Summary, of_counts, of_moments
from purtree.growth.survey import Choices, Layout, Survey
from purtree.prediction.questions import BLEND, Detours, Questions
from purtree.prediction.routing import Junctions
from purtree.split.category_search import Groupings, search_categories
from purtree.split.cells import tabulate
from purtree.split.findings import Findings, Nodes
from purtree.split.limits import Rules
from purtree.split.number_search import MISSING_RANK, Sorted, search_numbers
from purtree.split.tally import VectorTally, unit_for
from purtree.support.arrays import TIE, Floats, Ints, batches, run_of, starts_of, sum_by
from purtree.tree.splits import n_outcomes
from purtree.tree.stats import Stats

_SUMS_AT_ONCE = 1 << 21  # in one report: 16 MB


@final
@frozen(eq=False)
class Setting:
    """What stays the same while a tree grows."""

    frame: DataFrame
    reading: Reading
    recipe: Recipe[Stats]
    rules: Rules
    layout: Layout
    bins: Bins
    n_own_sums: int

    @property
    def is_whole(self) -> bool:
        is_weighted = self.reading.weights is not None or self.reading.multipliers is not None
        return not is_weighted and self.recipe.missing != "fractional"


@final
@frozen(eq=False)
class RemoteLevel:
    """`centre` is close to each node's mean: it comes from the parent's sums, before the pass."""

    setting: Setting
    way: tuple[Junctions, ...]
    centre: Floats

    def summary(self) -> Summary:
        totals = self._report.totals
        moments = self._report.moments
        measure = self.setting.rules.measure
        if isinstance(measure, ClassMeasure):
            return of_counts(measure, totals[OWN:].T, totals[ROWS], totals[ENTRIES])
        assert moments is not None
        is_pure = moments.least == moments.most
        mean = moments.mean.clip(moments.least, moments.most)
        squares = np.where(is_pure, 0.0, moments.squares)
        return of_moments(
            moments.weight,
            mean,
            squares,
            measure.impurity(totals[OWN:-1]),
            totals[ROWS],
            totals[ENTRIES],
            is_pure,
        )

    def batches(self, nodes: Ints) -> list[Ints]:
        n_sums = self.setting.n_own_sums + (0 if self.setting.is_whole else OWN)
        sums_a_node = n_sums * int(self.setting.bins.starts[-1])
        return [nodes[batch] for batch in batches(np.full(len(nodes), sums_a_node), _SUMS_AT_ONCE)]

    def open(self, summary: Summary, nodes: Ints) -> "RemoteBatch":
        moments, histograms = self._report.moments, [h[:, nodes] for h in self._report.histograms]
        histograms = histograms or self._ask(nodes, with_histograms=True).histograms
        sizes = summary.weight[None, nodes] if moments is None else moments.sizes[:, nodes]
        return RemoteBatch(self, nodes, summary, histograms, unit_for(sizes))

    @cached_property
    def _report(self) -> Report:
        """One pass serves for both the totals and the search, if the level is narrow enough."""
        everything = np.arange(len(self.centre))
        may_split = len(self.way) != self.setting.recipe.max_depth
        return self._ask(
            everything, with_histograms=may_split and len(self.batches(everything)) == 1
        )

    def _ask(self, nodes: Ints, *, with_histograms: bool) -> Report:
        setting, place = self.setting, np.full(len(self.centre), -1)
        place[nodes] = np.arange(len(nodes))
        n_classes, names = len(setting.layout.schema.target.levels), setting.layout.names
        request = Request(
            self.way,
            place,
            self.centre[nodes],
            setting.rules.measure,
            n_classes,
            setting.bins if with_histograms else None,
            setting.is_whole,
        )
        on_the_way = {
            names[f] for junctions in self.way for f in junctions.questions.feature.tolist()
        }
        report = setting.reading.reduce(
            setting.frame,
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
    level: RemoteLevel
    nodes: Ints
    summary: Summary
    histograms: list[Floats]
    unit: Floats

    def survey(self, *, winners_only: bool = False) -> Survey:
        layout = self.level.setting.layout
        found, groupings = Findings.blank(len(layout.names) * len(self.nodes)), list[Groupings]()
        for feature in range(len(layout.names)):
            nodes = self._search(feature, found, groupings)
        return Survey(
            layout, nodes, self.summary.impurity[self.nodes], found, groupings, self._neighbours
        )

    def _search(self, feature: int, found: Findings, groupings: list[Groupings]) -> Nodes:
        """Fill a feature's slots. A number's cut is recorded as the bins on either side of it."""
        setting, summary, histogram = self.level.setting, self.summary, self.histograms[feature]
        _, n_nodes, n_bins = histogram.shape
        node, code = histogram[ENTRIES].nonzero()
        entry, every_node = np.arange(len(node)), np.arange(n_nodes)
        slot = feature * n_nodes + every_node
        tally = self._tally(histogram[:, node, code], node)
        tolerance = TIE * np.abs(summary.impurity[self.nodes])
        nodes = Nodes(
            tally, summary.weight[self.nodes], summary.mass[self.nodes], tolerance, setting.rules
        )
        column = setting.layout.schema.features[feature]
        if column.is_categorical:
            missing_first = (code + 1) % n_bins
            cells = tabulate(tally, entry, node * n_bins + missing_first, n_bins, every_node)
            splitter, ordered = setting.recipe.split_categorical, column.kind == "ordinal"
            found.above[slot] = len(groupings)
            groupings.append(
                search_categories(nodes, cells, slot, splitter, found, ordered=ordered)
            )
        else:
            starts = node.searchsorted(np.arange(n_nodes + 1))
            runs = Sorted(
                entry, starts, every_node, slot, np.where(code == n_bins - 1, MISSING_RANK, code)
            )
            search_numbers(nodes, runs, setting.layout.cuts[feature], found)
            found.below[slot], found.above[slot] = code[found.below[slot]], code[found.above[slot]]
        return nodes

    def divide(self, choices: Choices) -> tuple[Fork, RemoteLevel]:
        """The routes follow from the histograms, by sending each bin where its rows would go."""
        setting, schema = self.level.setting, self.level.setting.layout.schema
        questions = Questions.of(choices.splits, schema)
        n_children = np.array([n_outcomes(split) for split in choices.splits])
        starts, parent = starts_of(n_children), run_of(n_children)
        known, missing = self._by_child(choices, questions, starts)
        weigh = setting.rules.measure.weight
        destination = destinations(setting.recipe.missing, schema, questions, choices.missing_to)
        destination = settled(destination, weigh(known), starts)
        fraction = weigh(known) / np.add.reduceat(weigh(known), starts[:-1])[parent]
        is_destination = np.arange(len(parent)) == (starts[:-1] + destination)[parent]
        sums = known + missing[:, parent] * np.where(
            destination[parent] == BLEND, fraction, is_destination
        )

        routes = missing_routes(destination, weigh(missing), None)
        splitting = self.nodes[choices.node]
        question, first_child, width = np.full((3, len(self.level.centre)), -1)
        question[splitting] = np.arange(len(splitting))
        first_child[splitting] = starts[:-1]
        width[splitting] = n_children
        junctions = Junctions(
            question, questions, Detours.of(routes, schema), first_child, width, fraction
        )
        centre = self.level.centre[splitting][parent]
        if not isinstance(setting.rules.measure, ClassMeasure):
            centre = centre + sums[-1] / sums[0]
        below = RemoteLevel(setting, (*self.level.way, junctions), centre)
        return Fork(routes, starts, np.arange(starts[-1])), below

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

    def _tally(self, sums: Floats, node: Ints) -> VectorTally:
        is_classes = isinstance(self.level.setting.rules.measure, ClassMeasure)
        own = sums[OWN:] if is_classes else sums[OWN:-1]
        unit = (
            np.broadcast_to(self.unit, (len(own), len(self.nodes)))
            if is_classes
            else self.unit[:-1]
        )
        whole = np.rint(own / unit[:, node]).astype(np.int64)
        weights = whole if is_classes else whole[:1]
        np.maximum(weights, own[: len(weights)] > 0, out=weights)
        return VectorTally(whole, unit, weights.sum(axis=0), sums[ENTRIES].astype(np.int64))

    def _values(self, feature: int, code: Ints) -> Floats:
        """A value that stands for each bin: its upper edge, or its level."""
        edges = self.level.setting.bins.edges[feature]
        return (
            code.astype(np.float64) if edges is None else np.append(edges, [np.inf, np.nan])[code]
        )

    def _neighbours(self, feature: Ints, below: Ints, above: Ints) -> tuple[Floats, Floats]:
        pairs = [
            self._values(f, codes)
            for f, codes in zip(feature.tolist(), np.transpose([below, above]), strict=True)
        ]
        low, high = np.reshape(pairs, (-1, 2)).T
        return low, high
