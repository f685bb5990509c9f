"""Criteria that score a whole split, where an impurity scores one node."""

from collections.abc import Callable
from typing import TypeAlias, final

import numpy as np
from attrs import field, frozen
from numpy.typing import ArrayLike

from purtree.criteria.classes import ClassCriterion, gini
from purtree.criteria.custom import CustomTarget
from purtree.criteria.regression import RegressionCriterion, squared_error
from purtree.support.arrays import Floats, quotient
from purtree.support.by_value import value_key
from purtree.traits import Trait, check_part, declares, has

Score: TypeAlias = Callable[[Floats], Floats]


@final
@frozen
class SplitScore:
    """`score(sums[statistic, branch, ...]) -> [...]`: higher is better, and −∞ forbids a split.

    For classes the sums are each branch's class weights. For regression they are its weight, then
    the sums of the `impurity`'s statistics: by default of y − ȳ and (y − ȳ)², about the node's
    mean, for each column of the target in turn. Selection rules and `min_gain` take the score as
    the gain. `impurity` describes the nodes, for pruning and for `Branch.gain`. It may be a
    `CustomTarget`, which then gives the statistics, the answers and the loss too.

    A score that reads only two branches is refused as soon as a splitter offers it more.

    >>> import purtree as pt
    >>> def balance(counts):
    ...     return counts.sum(axis=0).min(axis=0)
    >>> recipe = pt.cart(criterion=SplitScore(balance))
    >>> pt.grow({"x": [1, 2, 3, 4]}, list("abbb"), recipe).root.split.value
    2.5
    """

    score: Score = field(eq=value_key)
    impurity: ClassCriterion | RegressionCriterion | CustomTarget = field(
        default=gini, kw_only=True, eq=value_key
    )

    def __attrs_post_init__(self) -> None:
        check_part("score", self.score, 1, "lambda counts: counts.sum(axis=0).min(axis=0)")

    def __call__(self, sums: ArrayLike) -> np.float64:
        """The score of one table `[statistic, branch]`."""
        return np.float64(self.score(np.asarray(sums, dtype=np.float64)))


@declares(Trait.NEEDS_CLASSES | Trait.TWO_WAY)
def _twoing(counts: Floats) -> Floats:
    if counts.shape[1] != 2:
        raise ValueError("twoing compares two branches, so it needs split.subsets or one_vs_rest")
    sides = counts.sum(axis=0)
    apart = np.abs(counts[:, 0] / sides[0] - counts[:, 1] / sides[1]).sum(axis=0)
    score: Floats = (sides / sides.sum(axis=0)).prod(axis=0) * apart**2 / 4
    return score


@declares(Trait.NEEDS_CLASSES)
def _hellinger(counts: Floats) -> Floats:
    def roots(weights: Floats) -> Floats:
        return np.sqrt(quotient(weights, weights.sum(axis=1, keepdims=True)))

    others = np.maximum(counts.sum(axis=0) - counts, 0)
    squared = np.square(roots(counts) - roots(others)).sum(axis=1)
    has_both = counts.any(axis=1) & others.any(axis=1)
    distance: Floats = np.sqrt((squared * has_both).max(axis=0))
    return distance


@declares(Trait.NEEDS_CLASSES)
def _chi_square(counts: Floats) -> Floats:
    total = counts.sum(axis=(0, 1))
    shares = counts / total
    expected = shares.sum(axis=0) * shares.sum(axis=1, keepdims=True)
    statistic: Floats = total * quotient(np.square(shares - expected), expected).sum(axis=(0, 1))
    return statistic


twoing = SplitScore(_twoing)
"""p_L p_R / 4 · (Σ |p(k|L) − p(k|R)|)², which parts the classes in two (Breiman et al., 1984)."""

hellinger = SplitScore(_hellinger)
"""√Σ (√p(branch|k) − √p(branch|not k))², for the best class k (Cieslak and Chawla, 2008).

It does not depend on how rare the class is."""

chi_square = SplitScore(_chi_square)
"""Pearson's Σ (observed − expected)² / expected, as in CHAID (Kass, 1980)."""


def custom_target_of(criterion: object) -> CustomTarget | None:
    """The criterion itself, or the `impurity` of a split score, if that is a `CustomTarget`."""
    of_nodes = node_criterion(criterion, "regression")
    return of_nodes if isinstance(of_nodes, CustomTarget) else None


def node_criterion(criterion: object, task: str) -> object:
    """What describes the nodes. For regression, a score's default impurity is the squared error."""
    if not isinstance(criterion, SplitScore):
        return criterion
    is_default = task == "regression" and has(criterion.impurity, Trait.GINI)
    return squared_error if is_default else criterion.impurity
