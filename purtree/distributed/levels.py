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
from purtree.growth.division import HEAVIER, destinations, heaviest, missing_routes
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
    n_sums: int


@final
@frozen(eq=False)
class RemoteLevel:
    """`centre` is close to each node's mean: it comes from the parent's sums, before the pass."""

    setting: Setting
    way: tuple[Junctions, ...]
    centre: Floats

    def summary(self) -> Summary:
        totals, moments, measure = (
            self._report.totals,
            self._report.moments,
            self.setting.rules.measure,
        )
        if isinstance(measure, ClassMeasure):
            return of_counts(measure, totals[OWN:].T, totals[ROWS], totals[ENTRIES])
        assert moments is not None
        is_pure, mean = (
            moments.least == moments.most,
            moments.mean.clip(moments.least, moments.most),
        )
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
        sums_a_node = self.setting.n_sums * int(self.setting.bins.starts[-1])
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
        setting, n_nodes = self.level.setting, len(self.nodes)
        found, groupings = Findings.blank(len(self.histograms) * n_nodes), list[Groupings]()
        impurity = self.summary.impurity[self.nodes]
        for feature, column in enumerate(setting.layout.schema.features):
            histogram, every_node = self.histograms[feature], np.arange(n_nodes)
            node, code = histogram[ENTRIES].nonzero()
            nodes = Nodes(
                self._tally(histogram[:, node, code], node),
                self.summary.weight[self.nodes],
                self.summary.mass[self.nodes],
                TIE * np.abs(impurity),
                setting.rules,
            )
            entry, slot, n_bins = (
                np.arange(len(node)),
                feature * n_nodes + every_node,
                histogram.shape[-1],
            )
            if column.is_categorical:
                cells = tabulate(nodes.tally, entry, node, code, n_bins, every_node)
                found.above[slot], splitter = len(groupings), setting.recipe.split_categorical
                groupings.append(
                    search_categories(
                        nodes, cells, slot, splitter, found, ordered=column.kind == "ordinal"
                    )
                )
            else:
                rank = np.where(code == n_bins - 1, MISSING_RANK, code)
                runs = Sorted(
                    entry, node.searchsorted(np.arange(n_nodes + 1)), every_node, slot, rank
                )
                search_numbers(nodes, runs, setting.layout.cuts[feature], found)
                found.below[slot], found.above[slot] = (
                    code[found.below[slot]],
                    code[found.above[slot]],
                )
        return Survey(setting.layout, nodes, impurity, found, groupings, self._neighbours)

    def divide(self, choices: Choices) -> tuple[Fork, RemoteLevel]:
        """The routes follow from the histograms, by sending each bin where its rows would go."""
        setting, schema = self.level.setting, self.level.setting.layout.schema
        questions = Questions.of(choices.splits, schema)
        n_children = np.array([n_outcomes(split) for split in choices.splits])
        starts, parent = starts_of(n_children), run_of(n_children)
        known, missing = self._by_child(choices, questions, starts)
        weigh = setting.rules.measure.weight
        destination = destinations(setting.recipe.missing, schema, questions, choices.missing_to)
        destination = np.where(destination == HEAVIER, heaviest(weigh(known), starts), destination)
        fraction = weigh(known) / np.add.reduceat(weigh(known), starts[:-1])[parent]
        is_destination = np.arange(len(parent)) == (starts[:-1] + destination)[parent]
        sums = known + missing[:, parent] * np.where(
            destination[parent] == BLEND, fraction, is_destination
        )

        routes = missing_routes(destination, weigh(missing), None)
        splitting = self.nodes[choices.node]
        question, first_child, width = np.full((3, len(self.level.centre)), -1)
        question[splitting], first_child[splitting], width[splitting] = (
            np.arange(len(splitting)),
            starts[:-1],
            n_children,
        )
        junctions = Junctions(
            question, questions, Detours.of(routes, schema), first_child, width, fraction
        )
        centre = self.level.centre[splitting][parent]
        if not isinstance(setting.rules.measure, ClassMeasure):
            centre = centre + sums[-1] / sums[0]
        return Fork(routes, starts, np.arange(starts[-1])), RemoteLevel(
            setting, (*self.level.way, junctions), centre
        )

    def _by_child(
        self, choices: Choices, questions: Questions, starts: Ints
    ) -> tuple[Floats, Floats]:
        """Sums of the rows with a value, `[sum, child]`, and of those without, `[sum, node]`."""
        known, missing = [], []
        for number, (node, feature) in enumerate(
            zip(choices.node.tolist(), questions.feature.tolist(), strict=True)
        ):
            sums = self.histograms[feature][:, node]
            code = sums[ENTRIES, :-1].nonzero()[0]
            values = Matrix.of(
                [self._values(feature, code)],
                len(code),
                np.zeros(len(self.histograms), dtype=np.intp),
            )
            outcome = questions.ask(np.full(len(code), number), np.arange(len(code)), values)
            known.append(
                [
                    sum_by(outcome, row[code], starts[number + 1] - starts[number])
                    for row in sums[OWN:]
                ]
            )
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
