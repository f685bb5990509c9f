"""Surrogate splits, as rpart finds them.

The best surrogate on a feature is the split that best predicts the primary split's outcome. That
is a small classification problem, so it runs on the same search, under misclassification.
"""

from functools import partial
from typing import final

import numpy as np
from attrs import frozen

from purtree.criteria.classes import misclassification
from purtree.criteria.measures import ClassMeasure
from purtree.growth import blocks
from purtree.growth.ground import Entries, Ground
from purtree.growth.survey import Choices
from purtree.prediction.questions import Questions
from purtree.split.category_search import Groupings, groups_of
from purtree.split.limits import Rules
from purtree.split.number_search import MISSING_RANK, Sorted
from purtree.split.scan import best_cuts
from purtree.split.tally import FULL_COUNT, ClassTally
from purtree.support.arrays import TIE, Bools, Floats, Ints, quotient, run_of, sizes_of, sum_by
from purtree.support.threads import Workers
from purtree.tree.splits import Groups, Surrogate, Threshold

_MOST_SURROGATES = 5
_TWO_ROWS_A_SIDE = Rules(ClassMeasure(misclassification), min_leaf=2)


def find_surrogates(
    ground: Ground, entries: Entries, order: Ints, primary: Ints, choices: Choices, workers: Workers
) -> list[tuple[Surrogate, ...]]:
    """Each split node's surrogates, best first. `primary` is each entry's outcome, if any."""
    search = _Search.of(ground, entries, order, primary)
    search.run(workers)
    by_branch = search.branch_weights(search.every_entry, entries.node, entries.n_nodes)
    known = by_branch.sum(axis=0)[choices.node]
    majority = by_branch.max(axis=0)[choices.node] / known
    agreement = search.agreed.reshape(-1, entries.n_nodes)[:, choices.node] / known
    own_feature = [ground.rows.schema._positions[split.feature] for split in choices.splits]
    agreement[own_feature, np.arange(len(own_feature))] = 0
    adjusted = quotient(agreement - majority, 1 - majority)

    found: list[tuple[Surrogate, ...]] = [() for _ in own_feature]
    for feature in np.rint(-agreement / TIE).argsort(axis=0, kind="stable")[:_MOST_SURROGATES]:
        chosen = (adjusted[feature, np.arange(len(feature))] > TIE).nonzero()[0]
        feature = feature[chosen]
        surrogates = map(
            Surrogate,
            *search.splits(feature, choices.node[chosen]),
            agreement[feature, chosen].tolist(),
            adjusted[feature, chosen].tolist(),
        )
        for choice, surrogate in zip(chosen.tolist(), surrogates, strict=True):
            found[choice] += (surrogate,)
    return found


@final
@frozen(eq=False)
class _Search:
    """`agreed[slot]` is the weight sent the primary's way; `below` and `above` locate the split."""

    ground: Ground
    entries: Entries
    order: Ints
    tally: ClassTally
    every_entry: Ints
    agreed: Floats
    below: Ints
    above: Ints
    groupings: dict[int, Groupings]

    @staticmethod
    def of(ground: Ground, entries: Entries, order: Ints, primary: Ints) -> "_Search":
        # An entry without an outcome weighs nothing, but still marks a place to cut.
        is_known, weights = primary >= 0, entries.weights(ground.rows)
        n_branches = int(primary.max()) + 1
        labels = np.maximum(primary, 0).astype(np.min_scalar_type(n_branches))
        tally = ClassTally.of(
            labels,
            n_branches,
            np.where(is_known, 1.0 if weights is None else weights, 0.0),
            entries.starts,
        )
        tally = ClassTally(labels, n_branches, tally.weights, tally.unit, is_known.astype(np.int8))
        n_slots = len(ground.layout.names) * entries.n_nodes
        below, above = np.zeros((2, n_slots), dtype=np.intp)
        return _Search(
            ground,
            entries,
            order,
            tally,
            np.arange(len(entries)),
            np.zeros(n_slots),
            below,
            above,
            {},
        )

    def run(self, workers: Workers) -> None:
        sizing = (self.ground, self.entries, self.tally.n_statistics)
        ordinal = [f for f, c in enumerate(self.ground.rows.schema.features) if c.kind == "ordinal"]
        searches = [
            *(
                partial(self._nominal, *item)
                for item in enumerate(blocks.categorical_blocks(*sizing, "nominal"))
            ),
            *(partial(self._numeric, block) for block in blocks.numeric_blocks(*sizing)),
            *(partial(self._ordinal, feature) for feature in ordinal),
        ]
        workers.call(searches)

    def branch_weights(self, entry: Ints, node: Ints, n_groups: int) -> Floats:
        assert self.tally.unit is not None
        return self.tally.sums(entry, node, n_groups) * self.tally.unit

    def splits(
        self, feature: Ints, node: Ints
    ) -> tuple[list[Threshold | Groups], list[tuple[int, ...]]]:
        """The splits of these slots, one a node, and the child that each outcome leads to."""
        ground, slot = self.ground, feature * self.entries.n_nodes + node
        below, above = self.below[slot], self.above[slot]
        columns = [ground.rows.schema.features[f] for f in feature.tolist()]
        is_cut = np.array([column.kind != "nominal" for column in columns], dtype=bool)
        low, high = np.zeros((2, len(slot)))
        low[is_cut] = ground.searched.at(feature[is_cut], self.entries.row[below[is_cut]])
        high[is_cut] = ground.searched.at(feature[is_cut], self.entries.row[above[is_cut]])
        thresholds = ground.layout.thresholds(feature, low, high).tolist()
        splits: list[Threshold | Groups] = list(
            map(Threshold, (c.name for c in columns), thresholds)
        )
        children = self._majorities(splits, node)
        for i, column in enumerate(columns):
            if column.kind == "ordinal":
                splits[i] = groups_of(column, np.array([low[i], high[i]]), np.arange(2), "nearest")
            elif column.kind == "nominal":
                level, branch = self.groupings[above[i]].cells(below[i])
                used = sorted(set(branch.tolist()))
                splits[i] = groups_of(column, level, np.searchsorted(used, branch), "missing")
                children[i] = tuple(used)
        return splits, children

    def _majorities(self, cuts: list[Threshold | Groups], node: Ints) -> list[tuple[int, ...]]:
        """The primary's commonest outcome on each side of each cut."""
        entries, kept = self.entries.select(node)
        side = Questions.of(cuts, self.ground.rows.schema).ask(
            entries.node, entries.row, self.ground.searched
        )
        known = side >= 0
        sums = self.tally.sums(
            self.every_entry[kept][known], (2 * entries.node + side)[known], 2 * len(node)
        )
        return list(map(tuple, sums.argmax(axis=0).reshape(-1, 2).tolist()))

    def _numeric(self, block: blocks.Block) -> None:
        self._cut(blocks.sorted_block(self.ground, self.entries, self.order, block))

    def _ordinal(self, feature: int) -> None:
        entries = self.entries
        rank = np.fmin(self.ground.searched.column(feature).take(entries.row), MISSING_RANK).astype(
            np.intp
        )
        entry, node = np.lexsort((rank, entries.node)), np.arange(entries.n_nodes)
        self._cut(Sorted(entry, entries.starts, node, feature * len(node) + node, rank[entry]))

    def _cut(self, columns: Sorted) -> None:
        n_missing = columns.n_missing()
        columns = columns.known(n_missing) if n_missing.any() else columns
        assert self.tally.unit is not None
        tolerance = TIE * FULL_COUNT * self.tally.unit[0]
        with np.errstate(invalid="ignore"):  # a run may weigh nothing, and then has no cut
            best = best_cuts(self.tally, columns.runs(), _TWO_ROWS_A_SIDE, tolerance)
        slot = columns.slot[best.run]
        self.agreed[slot] = best.side_weights().sum(axis=0) - best.remaining
        self.below[slot] = columns.entry[best.position - 1]
        self.above[slot] = columns.entry[best.position]

    def _nominal(self, number: int, block: blocks.Block) -> None:
        """Each level follows its majority. Fewer than two dissenting rows rule the feature out."""
        tally = self.tally
        cells, slot = blocks.tabulated_block(self.ground, self.entries, tally, block)
        by_rows = ClassTally(tally.labels, tally.n_statistics, tally.rows, None, tally.rows)
        rows = cells.sums
        if self.entries.weights(self.ground.rows) is not None:
            rows = blocks.tabulated_block(self.ground, self.entries, by_rows, block)[0].sums
        pair, cell = run_of(sizes_of(cells.starts)), np.arange(len(cells.level))
        overall = np.array([sum_by(pair, weight, len(slot)) for weight in cells.sums])
        leads = _leaders(cells.sums, np.ones(cells.sums.shape, dtype=bool))
        leads = _leaders(overall[:, pair], leads)
        branch = np.where(leads, self._mean_targets()[:, cells.node[pair]], -np.inf).argmax(axis=0)
        dissenting = sum_by(pair, cells.rows - rows[branch, cell], len(slot))
        self.agreed[slot] = sum_by(pair, cells.sums[branch, cell], len(slot)) * (dissenting >= 2)
        self.below[slot], self.above[slot] = np.arange(len(slot)), number
        self.groupings[number] = Groupings(cells.level, branch, cells.starts, {})

    def _mean_targets(self) -> Floats:
        """`[branch, node]`. A double tie goes to rpart's right child, where this is higher."""
        tally, entries = self.tally, self.entries
        assert tally.weights is not None
        cell = tally.labels * np.intp(entries.n_nodes) + entries.node
        n_cells = tally.n_statistics * entries.n_nodes
        weights = tally.weights.astype(np.float64)
        target = self.ground.rows.target.take(entries.row)
        means = quotient(sum_by(cell, weights * target, n_cells), sum_by(cell, weights, n_cells))
        return means.reshape(-1, entries.n_nodes)


def _leaders(weights: Floats, among: Bools) -> Bools:
    """Of the branches `among`, those that tie for the greatest weight."""
    greatest: Floats = (weights * among).max(axis=0)
    return among & (weights >= greatest * (1 - TIE))
