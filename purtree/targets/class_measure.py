"""A criterion for classes, made ready for the search."""

from functools import cached_property
from typing import cast

import numpy as np
from attrs import frozen

from purtree.criteria.calling import checked_impurity
from purtree.criteria.classes import ClassCriterion, entropy
from purtree.criteria.names import ratio_to
from purtree.data.rows import Targets
from purtree.support.arrays import Floats, Ints, run_of, sizes_of, sum_by
from purtree.targets.measure import Measure, Totals
from purtree.traits import Trait, has


@frozen(eq=False)
class ClassMeasure(Measure):
    """The sums are class weights. Under costs, each class's is multiplied by its factor."""

    criterion: ClassCriterion
    n_classes: int
    factors: Floats | None = None

    def totals(self, y: Targets, weights: Floats | None, starts: Ints) -> Totals:
        n_nodes = len(starts) - 1
        cell = run_of(sizes_of(starts)) + cast("Ints", y) * np.intp(n_nodes)
        return self.of_counts(sum_by(cell, weights, self.n_classes * n_nodes).reshape(-1, n_nodes))

    def of_counts(self, counts: Floats) -> Totals:
        """From class weights `[class, node]`."""
        weights = self.weight(counts), self.adjusted_weight(counts)
        is_pure = (counts > 0).sum(axis=0) == 1
        return Totals(
            counts.T, self.impurity(counts), *weights, np.zeros(len(is_pure)), is_pure, counts
        )

    def statistics(self, y: Targets, centre: Floats) -> Floats:
        return np.equal(np.arange(self.n_classes)[:, None], y).astype(np.float64)

    def adjusted(self, sums: Floats) -> Floats:
        return sums if self.factors is None else (sums.T * self.factors).T

    def weight(self, sums: Floats) -> Floats:
        weight: Floats = sums.sum(axis=0)
        return weight

    def adjusted_weight(self, sums: Floats) -> Floats:
        return self.weight(self.adjusted(sums))

    def impurity(self, sums: Floats) -> Floats:
        return self.impurity_of_shares(self.adjusted(sums) / self.adjusted_weight(sums))

    def impurity_of_shares(self, p: Floats) -> Floats:
        return checked_impurity(self.criterion, p)

    def risk(self, sums: Floats) -> Floats:
        adjusted = self.adjusted(sums)
        risk = self.weight(adjusted)
        risk *= self.impurity_of_shares(adjusted / risk)
        return risk

    def order_keys(self, sums: Floats) -> Floats:
        """Each class's share; of two classes, only the first's."""
        return (sums[:1] if len(sums) <= 2 else sums) / self.weight(sums)

    def key_scale(self, sizes: Floats, weight: Floats) -> Floats:
        return np.ones_like(weight)

    def orders_levels(self, n_statistics: int) -> bool:
        return self.has(Trait.CONCAVE) and n_statistics <= 2

    def has(self, trait: Trait) -> bool:
        # Factors keep a criterion concave, but make it another formula.
        return has(self.criterion, trait) and (self.factors is None or trait is Trait.CONCAVE)

    def rises_with_rows(self) -> bool:
        """So it does if the criterion is concave and never negative."""
        if has(self.criterion, Trait.TRUSTED | Trait.CONCAVE):
            return True
        return self.has(Trait.CONCAVE) and bool(self.impurity(np.eye(self.n_classes)).min() >= 0)

    def in_bits(self) -> float:
        return self._in_bits

    @cached_property
    def _in_bits(self) -> float:
        return ratio_to(entropy, self.criterion, self.n_classes)
