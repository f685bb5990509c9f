"""Making a tree's answers monotone, whatever pruning, shrinkage or edits did to them.

Growth keeps the two sides of each constrained split in order, but a leaf on the low side can still
answer more than one on the high side. That matters only if some row can move from one to the other
by a change in the constrained feature alone. Such leaves are pooled, as in isotonic regression,
until no pair is out of order. The others keep their own answers.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from purtree.prediction.forest import Forest
from purtree.prediction.regions import Regions
from purtree.support.arrays import Floats, Ints, sum_by
from purtree.support.faults import require
from purtree.support.options import suggestion
from purtree.targets.target import Target
from purtree.tree.schema import Schema, positions_of

# A saved tree works out its answers when it is loaded, so these settle its last digits.
_ROUNDS, _STEPS, _MANY_PAIRS = 6, 300, 3000


def check_constraints(
    constraints: Sequence[tuple[str, int]], schema: Schema, target: Target[Any]
) -> None:
    """Raise ValueError with a clause and a remedy."""
    for name, direction in constraints:
        names = positions_of(schema)
        require(name in names, f"there is no feature {name!r}. {suggestion(name, names)}")
        require(direction in (1, -1), f"{direction!r:.40} is no direction. Give +1 or -1.")
        require(
            schema[name].kind != "nominal",
            f"the levels of {name!r} have no order. Declare it as an ordered "
            "category, or give numbers.",
        )
        require(
            len(schema.target.levels) <= 2,
            f"{schema.target.name!r} has {len(schema.target.levels)} classes, which have no one "
            "direction. Make it two: the class of interest, and the rest.",
        )
        require(not target.reads_table, "it needs a target of one number. Leave it out.")


def monotone_answers(
    forest: Forest, answers: Floats, constraints: Sequence[tuple[str, int]]
) -> Floats:
    """The answers of one tree, `[index, output]`, with the offending ones pooled."""
    direction = np.zeros(len(forest.schema.features), dtype=np.intp)
    for name, sign in constraints:
        direction[positions_of(forest.schema)[name]] = sign
    if (
        len(forest.schema.target.levels) == 1
        or not direction[forest.routes.questions.feature].any()
    ):
        return answers
    regions, own = Regions.of(forest, direction), answers[:, forest.target.followed]
    # A branch at which rows may stop gives way to the leaves, since no training row ends there.
    weights = forest.weight * np.where(forest.is_leaf, 1, 1e-3) / forest.weight[0]
    pools = _Pools(_nearly_isotonic(own, weights, regions).clip(own.min(), own.max()), weights)
    while len((faults := regions.faults(values := pools.values()))[0]):
        pools.merge(*faults)
    moved, pooled = values != own, answers.copy()
    pooled[moved] = 1 - values[moved, None]  # the other class, if there is one
    pooled[moved, forest.target.followed] = values[moved]
    return pooled


def _nearly_isotonic(own: Floats, weights: Floats, regions: Regions) -> Floats:
    """The values nearest to `own`, in weighted squares, that are in order but for tiny faults.

    Pooling alone would put the values in order, but it cannot undo a hasty merger. Each round adds
    the pairs that are still out of order. Where those are many, it is quicker to take all the pairs
    of adjacent leaves at once, since the order of the other pairs follows from theirs.
    """
    values, pairs = own, np.zeros((2, 0), dtype=np.intp)
    for _ in range(_ROUNDS):
        known, pairs = (
            pairs.shape[1],
            np.unique(np.hstack([pairs, regions.faults(values, _MANY_PAIRS)]), axis=1),
        )
        if pairs.shape[1] == known:
            break
        if pairs.shape[1] >= _MANY_PAIRS:
            return _pushed_together(own, weights, regions.adjacent(), 2 * _STEPS)
        values = _pushed_together(own, weights, pairs, _STEPS)
    return values


def _pushed_together(own: Floats, weights: Floats, pairs: Ints, n_steps: int) -> Floats:
    """Each pair that is out of order pushes its two nodes' values toward each other.

    The forces are found by accelerated gradient ascent.
    """
    (low, high), values = pairs, own
    give = sum_by(pairs.ravel(), None, len(own)) / weights
    step, force, ahead = 1 / (give[low] + give[high]), np.zeros(len(low)), np.zeros(len(low))
    for number in range(n_steps):
        values = own + (sum_by(high, ahead, len(own)) - sum_by(low, ahead, len(own))) / weights
        earlier, force = force, np.maximum(ahead + step * (values[low] - values[high]), 0)
        ahead = force + (force - earlier) * (number / (number + 3))
    return values


class _Pools:
    """Nodes that have been given one answer: their weighted mean."""

    def __init__(self, values: Floats, weights: Floats) -> None:
        self._mean, self._weight = values.tolist(), weights.tolist()
        self._leader = list(range(len(values)))

    def values(self) -> Floats:
        return np.array([self._mean[self._find(node)] for node in range(len(self._leader))])

    def merge(self, low: Ints, high: Ints) -> None:
        """Pool each pair in turn, if it is still out of order."""
        mean, weight = self._mean, self._weight
        for first, second in zip(
            map(self._find, low.tolist()), map(self._find, high.tolist()), strict=True
        ):
            if mean[first] > mean[second]:
                weight[first] += weight[second]
                mean[first] += (mean[second] - mean[first]) * (weight[second] / weight[first])
                self._leader[second] = first

    def _find(self, node: int) -> int:
        leader = self._leader
        while leader[node] != node:
            leader[node] = leader[leader[node]]
            node = leader[node]
        return node
