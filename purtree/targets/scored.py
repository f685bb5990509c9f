"""The measure of a `SplitScore`: splits are judged by the score, and nodes keep an impurity."""

from functools import cached_property
from typing import cast

import numpy as np
from attrs import evolve, frozen

from purtree.criteria.calling import called, checked_score, function_name
from purtree.criteria.regression import RegressionCriterion
from purtree.criteria.scores import Score
from purtree.data.rows import Targets
from purtree.support.arrays import TIE, Bools, Floats, Ints, quotient, sizes_of
from purtree.support.checks import raises
from purtree.targets.classes import ClassMeasure
from purtree.targets.measure import Measure, Totals
from purtree.targets.numbers import NumberMeasure, run_sums

_HIGHEST = 1e150  # stands in for a score of +∞


@frozen(eq=False)
class ScoreMeasure(Measure):
    """The measure of the `nodes`, except that a split's gain is its `score`.

    To get that, the risk before a split is 0, and the risk after it is minus the score times the
    weight. Where rows without a value are left out of the split, the score is multiplied by the
    share of the other rows, as any gain is.
    """

    is_score = True
    nodes: ClassMeasure | NumberMeasure
    score: Score
    root: Totals | None = None  # of all the rows, on which the score is tried out

    @property
    def has_floor(self) -> bool:
        return self.nodes.has_floor

    def totals(self, y: Targets, weights: Floats | None, starts: Ints) -> Totals:
        """The rows of a target of several columns are also halved, for `gain_scale`.

        The ways to halve them are at each column's mean, and by all those together, as in an XOR.
        """
        totals = self.nodes.totals(y, weights, starts)
        if y.ndim == 1:
            return totals
        centre = totals.centre.repeat(sizes_of(starts), axis=0)
        statistics, is_high = self.statistics(y, centre), (y > centre).T
        ways = [*is_high, np.logical_xor.reduce(is_high)]
        halves = [
            [run_sums(statistics * (way == h), weights, starts) for way in ways] for h in (0, 1)
        ]
        return evolve(totals, halves=np.moveaxis(np.array(halves), 2, 0))

    def statistics(self, y: Targets, centre: Floats) -> Floats:
        return self.nodes.statistics(y, centre)

    def impurity(self, sums: Floats) -> Floats:
        return self.nodes.impurity(sums)

    def weight(self, sums: Floats) -> Floats:
        return self.nodes.weight(sums)

    def adjusted_weight(self, sums: Floats) -> Floats:
        return self.nodes.adjusted_weight(sums)

    def order_keys(self, sums: Floats) -> Floats:
        return self.nodes.order_keys(sums)

    def key_scale(self, sizes: Floats, weight: Floats) -> Floats:
        return self.nodes.key_scale(sizes, weight)

    def before(self, whole: Floats) -> Floats:
        return np.zeros(whole.shape[1:])

    def after(self, branches: Floats, exists: Bools | None = None) -> Floats:
        weight = self.adjusted_weight(branches).sum(axis=0)
        if exists is None or exists.all():
            return np.asarray(-self._scores(branches) * weight)
        scores, n_branches = np.full(weight.shape, -np.inf), exists.sum(axis=0)
        for n in np.unique(n_branches[n_branches > 1]).tolist():
            alike = n_branches == n
            real = (~exists[:, alike]).argsort(axis=0, kind="stable")[:n]
            scores[alike] = self._scores(np.take_along_axis(branches[:, :, alike], real[None], 1))
        return -scores * np.where(n_branches > 1, weight, 1)

    def after_joining(self, branches: Floats, exists: Bools, extra: Floats) -> Floats:
        def joining(branch: int) -> Floats:
            joined = branches.copy()
            joined[:, branch] += extra
            return self.after(joined, exists)

        return np.array(list(map(joining, range(branches.shape[1]))))

    def gain_scale(self, totals: Totals) -> Floats:
        """A score has no known unit, so it is tried on a good split of each node."""
        size = _largest(np.abs(self._tried(self._good_splits(totals))))
        return np.where(size > 0, size, np.abs(totals.impurity))

    def gain_unit(self, totals: Totals, rows: Floats) -> Floats:
        """How much more a good split scores than a useless one, for each unit of its gain."""
        good = self._good_splits(totals)
        weights = self.weight(good)
        useless = good.sum(axis=1, keepdims=True) * (weights / weights.sum(axis=0))
        with np.errstate(invalid="ignore"):  # the score may forbid both
            rise = _largest(self._tried(good) - self._tried(useless))
        gain = _largest(self.nodes.decrease(good)) / totals.adjusted_weight
        unit = quotient(rise, gain * (gain > TIE * np.abs(totals.impurity)))
        return unit * self.nodes.gain_unit(totals, rows)

    def _good_splits(self, totals: Totals) -> Floats:
        parts = self._extremes(totals)
        return 0.75 * parts + 0.25 * parts[:, ::-1]

    def _tried(self, branches: Floats) -> Floats:
        """The scores, unchecked: if they are of the wrong shape, the search will say so."""
        scores = called(self.score, self._table(branches).copy())
        return scores if scores.shape == branches.shape[2:] else np.zeros(branches.shape[2:])

    @cached_property
    def _is_for_two_branches(self) -> bool:
        """Whether it fails on three branches, or singles some out from four.

        It does so if the order of the branches matters, while two of them can be pooled unnoticed.
        """
        if self.root is None or self.root.is_pure.all():
            return False
        # Large branches of about one size, so that the score forbids none of them.
        mixtures = 1000 * np.array([[0.28, 0.22, 0.27, 0.23], [0.17, 0.32, 0.2, 0.31]])
        table = self._table(np.einsum("sp...,pb->sb...", self._extremes(self.root), mixtures))
        if raises(self.score, table.copy()):
            return bool(raises(self.score, table[:, :3].copy()))
        usual = np.nan_to_num(called(self.score, table.copy()))

        def ignores(change: Floats) -> bool:
            scores = np.nan_to_num(called(self.score, np.einsum("sb...,bc->sc...", table, change)))
            return np.allclose(scores, usual, rtol=0, atol=1e-10 * np.abs(usual).max())

        same = np.eye(4)
        swaps = same[[1, 0, 2, 3]], same[[0, 2, 1, 3]], same[[0, 1, 3, 2]]
        return not all(map(ignores, swaps)) and any(ignores((same + swap) / 2) for swap in swaps)

    def _scores(self, branches: Floats) -> Floats:
        if not branches.size:
            return np.zeros(branches.shape[2:])
        if branches.shape[1] > 2 and self._is_for_two_branches:
            raise ValueError(
                f"The split score {function_name(self.score)} reads only two branches, but the "
                f"splitter offers it {branches.shape[1]}. Use split_categorical=split.subsets, or "
                "make the score add up over all the branches, on axis 1."
            )
        table = self._table(branches).view()
        table.flags.writeable = False
        return np.minimum(checked_score(self.score, table), _HIGHEST)

    def _table(self, sums: Floats) -> Floats:
        """What the score is shown: under costs, the class weights are adjusted."""
        return self.nodes.adjusted(sums) if isinstance(self.nodes, ClassMeasure) else sums

    def _extremes(self, totals: Totals) -> Floats:
        """Each node as two very different parts, `[statistic, part, ..., node]`."""
        if totals.halves is not None:
            return totals.halves
        if isinstance(self.nodes, ClassMeasure):
            is_heaviest = np.arange(len(totals.sums))[:, None] == totals.sums.argmax(axis=0)
            return np.stack([totals.sums * is_heaviest, totals.sums * ~is_heaviest], axis=1)
        weight, mean, squares = totals.figures.T
        least = cast("RegressionCriterion", self.nodes.criterion).least_target
        spread = np.minimum(np.sqrt(squares / weight), (mean - least) / 2)
        parts = [self.statistics(mean + sign * spread, mean) for sign in (-1, 1)]
        halves: Floats = np.stack(parts, axis=1) * weight / 2
        return halves


def _largest(values: Floats) -> Floats:
    """For each node, the largest finite one of `values[..., node]`, and at least 0."""
    by_way = values.reshape(-1, values.shape[-1])
    largest: Floats = by_way.max(axis=0, where=np.isfinite(by_way), initial=0)
    return largest
