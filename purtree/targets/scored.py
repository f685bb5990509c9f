"""Measures under a `SplitScore`. The nodes keep their impurity, and splits go by the score."""

from abc import abstractmethod
from typing import final

import numpy as np
from attrs import field, frozen

from purtree.criteria.calling import called, checked_score
from purtree.criteria.scores import Score
from purtree.support.arrays import Bools, Floats, quotient
from purtree.targets.class_measure import ClassMeasure
from purtree.targets.measure import Measure, Totals
from purtree.targets.numbers import NumberMeasure
from purtree.traits import Trait

_HIGHEST = 1e150  # stands in for a score of +∞


class _Scored(Measure):
    """The "risk after" is minus the score times the weight, so the gain comes out as the score.

    Where rows without a value sit out, that is multiplied by the others' share, as any gain is.
    """

    is_score = True
    score: Score

    def table(self, sums: Floats) -> Floats:
        """What the score is shown."""
        return sums

    @abstractmethod
    def extremes(self, totals: Totals) -> Floats:
        """Each node as two very different parts, `[statistic, part, node]`."""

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

    def gain_unit(self, totals: Totals, rows: Floats) -> Floats:
        return quotient(self.gain_scale(totals), self.gain_scale(totals, rows / totals.weight))

    def gain_scale(self, totals: Totals, factor: Floats | float = 1.0) -> Floats:
        """A score has no known unit, so it is tried on a good split of each node."""
        parts = self.extremes(totals) * factor
        scores = called(self.score, self.table(0.75 * parts + 0.25 * parts[:, ::-1]))
        if scores.shape != totals.weight.shape:  # the search will say so
            return np.abs(totals.impurity)
        return np.abs(np.where(np.isfinite(scores) & (scores != 0), scores, totals.impurity))

    def orders_levels(self, n_statistics: int) -> bool:
        return False

    def has(self, trait: Trait) -> bool:
        return False

    def rises_with_rows(self) -> bool:
        return False

    def in_bits(self) -> float:
        return 0.0

    def _scores(self, branches: Floats) -> Floats:
        if not branches.size:
            return np.zeros(branches.shape[2:])
        table = self.table(branches).view()
        table.flags.writeable = False
        return np.minimum(checked_score(self.score, table), _HIGHEST)


@final
@frozen(eq=False)
class ScoredClasses(_Scored, ClassMeasure):
    score: Score = field(kw_only=True)

    def table(self, sums: Floats) -> Floats:
        return self.adjusted(sums)

    def extremes(self, totals: Totals) -> Floats:
        is_heaviest = np.arange(self.n_classes)[:, None] == totals.sums.argmax(axis=0)
        return np.stack([totals.sums * is_heaviest, totals.sums * ~is_heaviest], axis=1)


@final
@frozen(eq=False)
class ScoredNumbers(_Scored, NumberMeasure):
    score: Score = field(kw_only=True)

    def extremes(self, totals: Totals) -> Floats:
        weight, mean, squares = totals.figures.T
        spread = np.minimum(np.sqrt(squares / weight), (mean - self.criterion.least_target) / 2)
        parts = [self.statistics(mean + sign * spread, mean) for sign in (-1, 1)]
        halves: Floats = np.stack(parts, axis=1) * weight / 2
        return halves


def scored(measure: Measure, score: Score) -> Measure:
    if isinstance(measure, ClassMeasure):
        return ScoredClasses(measure.criterion, measure.n_classes, measure.factors, score=score)
    if isinstance(measure, NumberMeasure):
        return ScoredNumbers(measure.criterion, score=score)
    raise ValueError("A SplitScore takes a target of one column. Use a criteria.CustomTarget.")
