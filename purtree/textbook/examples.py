"""The set D of the books: the training rows that reach a node."""

from collections.abc import Mapping
from functools import cached_property
from typing import final

import numpy as np
from attrs import evolve, frozen

from purtree.data.rows import Targets
from purtree.growth.preparation import Problem
from purtree.split.level_table import LevelSums, LevelTable
from purtree.split.numbers import Cuts, NumberSplitter, ask_for_cuts, value_table
from purtree.split.objective import Objective
from purtree.support.arrays import TIE, Bools, Floats, Ints, sum_by
from purtree.targets.measure import Measure, Totals
from purtree.tree.node import Answer
from purtree.tree.schema import Column, positions_of
from purtree.tree.stats import Stats


@final
@frozen(eq=False)
class Examples:
    """Some `rows` of the problem. A row that lacked a value may be only a `share` of itself."""

    problem: Problem
    cuts: Mapping[int, Cuts]  # where each numeric feature may be cut
    rows: Ints
    share: Floats

    @staticmethod
    def of(problem: Problem, splitter: NumberSplitter) -> "Examples":
        """All the rows."""
        n_rows, weights = len(problem.rows), problem.rows.weights_or_ones()
        cuts = {
            f: ask_for_cuts(splitter, value_table(column.name, problem.searched.column(f), weights))
            for f, column in enumerate(problem.rows.schema.features)
            if not column.is_categorical
        }
        return Examples(problem, cuts, np.arange(n_rows), np.ones(n_rows))

    def where(self, wanted: Bools) -> "Examples":
        return Examples(self.problem, self.cuts, self.rows[wanted], self.share[wanted])

    @property
    def features(self) -> tuple[Column, ...]:
        return self.problem.rows.schema.features

    def position(self, feature: str) -> int:
        return positions_of(self.problem.rows.schema)[feature]

    def values(self, feature: str) -> Floats:
        """Numbers, or the positions of levels. NaN is missing, unless "impute" has filled it."""
        return self.problem.searched.column(self.position(feature))[self.rows]

    def cuts_on(self, feature: str) -> Cuts:
        return self.cuts.get(self.position(feature), Cuts())

    @cached_property
    def y(self) -> Targets:
        return self.problem.rows.target[self.rows]

    @cached_property
    def weights(self) -> Floats:
        whole = self.problem.rows.weights
        return self.share if whole is None else whole[self.rows] * self.share

    @property
    def n_rows(self) -> float:
        return float(self.share.sum())

    @property
    def measure(self) -> Measure:
        return self.problem.objective.measure

    @cached_property
    def totals(self) -> Totals:
        return self.measure.totals(self.y, self.weights, np.array([0, len(self.rows)]))

    @property
    def stats(self) -> Stats:
        stats: list[Stats] = self.problem.target.stats(self.totals.figures)
        return stats[0]

    @property
    def impurity(self) -> float:
        return float(self.totals.impurity[0])

    @property
    def adjusted_weight(self) -> float:
        """|D|: the total weight, in which costs make some classes count for more."""
        return float(self.totals.adjusted_weight[0])

    @property
    def is_pure(self) -> bool:
        return bool(self.totals.is_pure[0])

    @property
    def tolerance(self) -> float:
        """Gains that differ by less than this tie."""
        return TIE * float(self.measure.gain_scale(self.totals)[0])

    def level_table(self, feature: str) -> LevelTable:
        """What a splitter for categories is shown: the sums of the levels that occur, in order."""
        distinct, level = np.unique(self.values(feature), return_inverse=True)  # NaN comes last
        n_known = int(np.count_nonzero(~np.isnan(distinct)))
        sums = np.array([[sum_by(level, statistic, n_known + 1)] for statistic in self.statistics])
        rows = sum_by(level, None, n_known + 1)[None]
        by_node = np.reshape([self.adjusted_weight, self.tolerance, self.key_scale], (3, 1, 1))
        known, missing = (sums[..., :-1], rows[:, :-1]), (sums[..., -1:], rows[:, -1:])
        levels = LevelSums(
            *known, *missing, by_node[0], by_node[1], by_node[2], self.objective_on(feature)
        )
        return levels.table(ordered=self.features[self.position(feature)].kind == "ordinal")

    @property
    def answer(self) -> Answer:
        """The node's own, where its stats do not give it: a median, say."""
        return None if self.totals.answers is None else tuple(self.totals.answers[0].tolist())

    @cached_property
    def statistics(self) -> Floats:
        """Each row's, times its weight: `[statistic, row]`."""
        centre = self.totals.centre.repeat(len(self.rows), axis=0)
        return self.measure.statistics(self.y, centre) * self.weights

    @property
    def key_scale(self) -> float:
        sizes = np.abs(self.statistics).sum(axis=1, keepdims=True)
        return float(self.measure.key_scale(sizes, self.totals.weight)[0]) or 1.0

    def sums(self, branch: Ints) -> Floats:
        """`[statistic, branch]`"""
        return np.asarray(self.statistics @ (branch[:, None] == np.arange(branch.max() + 1)))

    def objective_on(self, feature: str) -> Objective:
        direction = int(self.problem.directions[self.position(feature)])
        return evolve(self.problem.objective, direction=direction)
