"""The rows at a node, and how their target is modelled."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from purtree.growth.given_split import outcomes_of
from purtree.growth.preparation import Problem
from purtree.prediction.formulas import MOST_LOG_ODDS, formula_values, logistic
from purtree.support.arrays import Floats, Ints, sum_by
from purtree.tree.formula import Formula
from purtree.tree.splits import Split, n_outcomes


class Family(NamedTuple):
    """The functions and the constants of linear regression, or of logistic regression."""

    expected: Callable[[Floats], Floats]  # the target's mean, from a formula's sum
    variance: Callable[[Floats], Floats]  # from that mean, up to the regression's dispersion
    loss: Callable[[Floats, Floats], Floats]  # from the target and the sum
    ridge: float  # the charge for a standardised slope of 1, in units of the dispersion
    parent_rows: float  # the most rows that the parent's formula counts for in a child's fit
    prices: float  # what a leaf or a term costs, as a multiple of the pruner's price


LINEAR = Family(
    lambda sums: sums,
    np.ones_like,
    lambda y, sums: np.square(y - sums),
    ridge=10,
    parent_rows=50,
    prices=5,
)
LOGISTIC = Family(
    lambda sums: logistic(sums.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)),
    lambda chance: chance * (1 - chance),
    lambda y, sums: 2 * (np.maximum(sums, 0) + np.log1p(np.exp(-np.abs(sums))) - y * sums),
    ridge=1,
    parent_rows=100,
    prices=1,
)


@frozen(eq=False, slots=False)
class Sample:
    """The rows of a problem that have these numbers."""

    problem: Problem
    row: Ints

    def __len__(self) -> int:
        return len(self.row)

    @property
    def family(self) -> Family:
        return LINEAR if self.problem.target.event is None else LOGISTIC

    @cached_property
    def y(self) -> Floats:
        """The number, or 1 for the event and 0 for the other class."""
        y = self.problem.rows.target[self.row]
        return np.asarray(y if self.family is LINEAR else y == self.problem.target.followed, float)

    @cached_property
    def weights(self) -> Floats:
        weights = self.problem.rows.weights
        return np.ones(len(self)) if weights is None else weights[self.row]

    @cached_property
    def counts(self) -> Floats:
        """The weights, scaled so that they hold as much evidence as the same rows unweighted.

        For a number, they add up to the rows. A log odds has the variance 1 / events + 1 / others,
        so that is kept instead: 500 events count for much, however small their weights are.
        """
        rows = self.problem.rows
        if self.family is LINEAR or rows.weights is None:
            return np.asarray(self.weights / self.weights.mean())
        # Half a typical row of each class is added, for a node that has only one class.
        typical = sum_by(rows.classes, rows.weights, 2) / sum_by(rows.classes, None, 2)
        sizes = sum_by(rows.classes[self.row], None, 2) + 0.5
        weights = sum_by(rows.classes[self.row], self.weights, 2) + 0.5 * typical
        return np.asarray(self.weights * (1 / weights).sum() / (1 / sizes).sum())

    def mean(self, values: Floats) -> float:
        return float(values @ self.counts / self.counts.sum())

    def column(self, feature: int) -> Floats:
        return self.problem.rows.features.column(feature)[self.row]

    def sums(self, formula: Formula) -> Floats:
        rows = self.problem.rows
        return formula_values(formula, rows.schema, rows.features, self.row)

    def loss(self, sums: Floats) -> float:
        return float(self.family.loss(self.y, sums) @ self.weights)

    def outcomes(self, split: Split) -> Ints:
        """Each row's child, or a negative number if the split cannot place it."""
        return outcomes_of(split, self.problem.rows, self.problem.rows.features, self.row)

    def divided(self, split: Split, missing_to: int) -> list["Sample"]:
        outcome = self.outcomes(split)
        child = np.where(outcome < 0, missing_to, outcome)
        return [evolve(self, row=self.row[child == k]) for k in range(n_outcomes(split))]
