"""The set D of the books: the training rows that reach a node, and their way to its children."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
from attrs import evolve, frozen

from purtree.data.features import encode_value
from purtree.data.rows import Targets
from purtree.growth.preparation import LEAST_SHARE, Problem
from purtree.prediction.split_table import MISSING, STOP, unseen_outcome
from purtree.split.level_table import LevelSums, LevelTable
from purtree.split.numbers import Cuts, NumberSplitter, ask_for_cuts, value_table
from purtree.split.objective import Objective
from purtree.support.arrays import TIE, Bools, Floats, Ints, first_best, shares_of, sum_by
from purtree.targets.measure import Measure, Totals
from purtree.tree.node import Answer
from purtree.tree.schema import Column, codes_of, positions_of
from purtree.tree.splits import MissingPolicy, MissingRoute, Presence, Split, Threshold, n_outcomes
from purtree.tree.stats import Stats

SITS_OUT = -1  # in place of a branch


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
        objective = self.objective_on(feature)
        levels = LevelSums(*known, *missing, by_node[0], by_node[1], by_node[2], objective)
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


def outcomes(split: Split, feature: Column, values: Floats) -> Ints:
    """The branch for each value."""
    if isinstance(split, Presence):
        return np.isnan(values).astype(np.intp)
    if isinstance(split, Threshold):
        return np.where(np.isnan(values), SITS_OUT, values > split.value)
    branch = np.where(np.isnan(values), SITS_OUT, unseen_outcome(split))
    for number, group in enumerate(split.groups):
        branch[np.isin(values, [codes_of(feature)[level] for level in group])] = number
    return branch


def placements(
    examples: Examples, feature: Column, splits: list[Split], policy: MissingPolicy
) -> Iterator[tuple[Split, Ints, int | None]]:
    """Each split, with every row's branch, and the branch that missing values join, if any.

    Under "learned" they try each branch in turn, and then one of their own. Otherwise they sit out.
    """
    values = examples.values(feature.name)
    is_missing = np.isnan(values)
    may_join = policy == "learned" and is_missing.any() and not is_missing.all()
    for split in splits:
        branch = outcomes(split, feature, values)
        if may_join:
            for to in range(n_outcomes(split)):
                yield split, np.where(is_missing, to, branch), to
        else:
            yield split, branch, None
    if may_join:
        yield Presence(feature.name), outcomes(Presence(feature.name), feature, values), 1


def branch_weights(examples: Examples, branch: Ints) -> Floats:
    placed = branch != SITS_OUT
    return sum_by(branch[placed], examples.weights[placed], 0)


def divide_examples(examples: Examples, branch: Ints) -> list[Examples]:
    """The children's examples. A row that sat out goes to all, by their shares of the weight."""
    sat_out, parts = branch == SITS_OUT, []
    for number, fraction in enumerate(shares_of(branch_weights(examples, branch))):
        divided = np.maximum(examples.share * fraction, LEAST_SHARE)
        share = np.where(sat_out, divided, examples.share)
        parts.append(evolve(examples, share=share).where(sat_out | (branch == number)))
    return parts


def route_for_missing(
    examples: Examples,
    split: Split,
    joined: int | None,
    parts: list[Examples],
    policy: MissingPolicy,
) -> MissingRoute:
    """Where a row that lacks the value will go in prediction."""
    position = examples.position(split.feature)
    lacked = np.isnan(examples.problem.rows.features.column(position)[examples.rows])
    weight = float(sum_by(lacked.astype(np.intp), examples.weights, 2)[1])
    if isinstance(split, Presence):
        return MissingRoute(1, weight)
    if policy == "fractional":
        return MissingRoute("blend", weight)
    if policy == "impute":
        feature = examples.features[position]
        joined = int(outcomes(split, feature, np.array([encode_value(feature.fill, feature)]))[0])
        if joined == STOP:  # the fill is a level that has no branch here
            return MissingRoute("stop", weight)
    if joined is None or joined == MISSING:
        joined = int(first_best(shares_of(np.array([part.weights.sum() for part in parts])), TIE))
    return MissingRoute(joined, weight)
