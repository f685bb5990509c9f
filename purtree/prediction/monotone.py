"""Making a tree's answers monotone, whatever pruning, shrinkage or edits did to them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from attrs import frozen

from purtree.prediction.forest import FlatForest
from purtree.prediction.split_table import BLEND, MISSING, STOP
from purtree.support.arrays import Bools, Floats, Ints, ranges, run_of, sizes_of, starts_of, sum_by
from purtree.support.checks import require, suggestion
from purtree.targets.target import Target
from purtree.tree.schema import Column, Schema, positions_of
from purtree.tree.splits import Groups

_PAIRS_AT_ONCE, _FAULTS_AT_ONCE = 1 << 14, 1 << 16
# A set of a feature's values: one bit for missing, one for unseen levels, and the rest for levels,
# which share bits if they are many. A set that is too large only adds pairs, so that is safe.
_MISSING, _LEVEL_BITS = 1, 60
_KNOWN = (1 << (_LEVEL_BITS + 2)) - 2
# A saved tree works out its answers when it is loaded, so these settle its last digits.
_ROUNDS, _STEPS, _MANY_PAIRS, _BURSTS, _BURST_STEPS = 6, 300, 3000, 10, 80


@frozen(eq=False)
class Regions:
    """What can reach each node, `[index, tested feature]`: above `low`, up to `high`, in `sets`.

    `sides[low or high, split]` are the children of the constrained splits, on the features `moved`.
    """

    forest: FlatForest
    low: Floats
    high: Floats
    sets: Ints
    is_ending: Bools
    sides: Ints
    moved: Ints

    @staticmethod
    def of(forest: FlatForest, direction: Ints) -> "Regions":
        routes, branch = forest.routes, (~forest.is_leaf).nonzero()[0]
        splits, fallback = routes.splits, routes.if_missing.fallback
        tested, column = np.unique(splits.feature, return_inverse=True)
        low, high = np.full((2, len(forest), len(tested)), [[[-np.inf]], [[np.inf]]])
        sets = np.full(low.shape, _KNOWN | _MISSING)
        question, child = run_of(splits.n_outcomes), np.arange(1, len(forest))
        outcome = child - forest.first_child[branch[question]]
        threshold = splits.threshold[question]
        is_above = (outcome == 1) & (threshold < np.inf)
        low[child, column[question]] = np.where(is_above, threshold, -np.inf)
        high[child, column[question]] = np.where(outcome == 0, threshold, np.inf)
        sets[child, column[question]] = _sets_of_children(forest, question, outcome)
        for layer in forest.layers():
            for bounds, narrowed in (low, np.maximum), (high, np.minimum), (sets, np.bitwise_and):
                bounds[layer] = narrowed(bounds[layer], bounds[forest.parent[layer]])
        is_ending = forest.is_leaf.copy()
        is_ending[branch] = (splits.unseen == STOP) | (fallback == STOP)
        sign = direction[splits.feature]
        has_order = (splits.threshold < np.inf) | (sizes_of(splits.starts) > 0)
        cut = ((sign != 0) & has_order).nonzero()[0]
        sides = forest.first_child[branch[cut]] + np.array([sign[cut] < 0, sign[cut] > 0])
        return Regions(forest, low, high, sets, is_ending, sides, column[cut])

    def faults(self, values: Floats, enough: int = _FAULTS_AT_ONCE) -> tuple[Ints, Ints]:
        """Pairs of endings whose low one has the greater value, the worst first.

        The search stops once it has found `enough` of them.
        """
        most = self.forest.from_below(np.maximum, np.where(self.is_ending, values, -np.inf))
        least = self.forest.from_below(np.minimum, np.where(self.is_ending, values, np.inf))
        most, least = np.append(most, values[::-1]), np.append(least, values[::-1])
        low, high = self._pairs(lambda low, high, _: most[low] > least[high], enough)
        worst_first = (values[high] - values[low]).argsort(kind="stable")
        return low[worst_first], high[worst_first]

    def adjacent(self) -> Ints:
        """The pairs of endings, `[low or high, pair]`, that no third one lies between."""

        def touch(low: Ints, high: Ints, moved: Ints) -> Bools:
            both = np.maximum([low, high], [~low, ~high]), moved
            return np.asarray(self.low[both].max(axis=0) <= self.high[both].min(axis=0))

        return self._pairs(touch, max(_FAULTS_AT_ONCE, 64 * len(self.forest)))

    def _pairs(self, may_hold: Callable[[Ints, Ints, Ints], Bools], enough: int) -> Ints:
        """Pairs of endings that a row can move between, found from each constrained split down.

        On the way, a node stands for its subtree, and its complement, ~node, for the rows that end
        at it. `may_hold(low, high, moved feature)` says which pairs are worth following.
        """
        waiting: list[Ints] = [np.vstack([self.sides, self.moved])]
        found: list[Ints] = [np.zeros((3, 0), dtype=np.intp)]
        while waiting and sum(pairs.shape[1] for pairs in found) < enough:
            pairs = waiting.pop()
            pairs = self._neighbours(pairs[:, may_hold(*pairs)])
            is_final = (pairs[:2] < 0).all(axis=0)
            found.append(pairs[:, is_final])
            if not is_final.all():
                pairs = self._opened(self._opened(pairs[:, ~is_final], 0), 1)
                waiting += np.array_split(pairs, pairs.shape[1] // _PAIRS_AT_ONCE + 1, axis=1)
        return ~np.hstack(found)[:2]

    def _neighbours(self, pairs: Ints) -> Ints:
        """The pairs whose two regions overlap in every feature but the one that is moved."""
        nodes, pair = np.maximum(pairs[:2], ~pairs[:2]), np.arange(pairs.shape[1])
        low, high = self.low.take(nodes, axis=0), self.high.take(nodes, axis=0)
        sets = self.sets.take(nodes, axis=0)
        shared, bottom = sets[0] & sets[1], np.maximum(*low)
        # A number may itself be −∞, and so lie in two ranges that both reach down to it.
        overlap = (bottom < np.minimum(*high)) | (bottom == -np.inf)
        meets = ((shared & _MISSING) > 0) | (((shared & _KNOWN) > 0) & overlap)
        meets[pair, pairs[2]] = True
        has_value = sets[:, pair, pairs[2]] & _KNOWN > 0
        return pairs[:, meets.all(axis=1) & has_value.all(axis=0)]

    def _opened(self, pairs: Ints, side: int) -> Ints:
        """Each subtree on this side gives way to its children, and its root if rows end there."""
        node = pairs[side]
        n_children = np.where(node < 0, 0, self.forest.n_children[node])
        below = pairs.repeat(n_children, axis=1)
        below[side] = ranges(self.forest.first_child[node], n_children)
        own = pairs[:, (node < 0) | self.is_ending[node]]
        own[side] = np.where(own[side] < 0, own[side], ~own[side])
        return np.hstack([below, own])


def _sets_of_children(forest: FlatForest, question: Ints, outcome: Ints) -> Ints:
    """The values of its parent's feature that each child may get."""
    splits, if_missing = forest.routes.splits, forest.routes.if_missing
    n_levels = np.array([len(column.levels) for column in forest.schema.features])
    has_surrogates = sizes_of(if_missing.starts)[question] > 0
    fallback = if_missing.fallback[question]
    gets_missing = (fallback == BLEND) | (fallback == outcome) | has_surrogates
    n_listed = sizes_of(splits.starts)
    bit = 4 << (splits.level % _LEVEL_BITS)
    listed, own = np.zeros(len(splits), dtype=np.intp), np.zeros(len(question), dtype=np.intp)
    first_child = starts_of(splits.n_outcomes)[:-1]
    np.bitwise_or.at(own, first_child.repeat(n_listed) + splits.level_outcome, bit)
    np.bitwise_or.at(listed, run_of(n_listed), bit)
    unlisted = _KNOWN & ~(listed * (n_levels[splits.feature] <= _LEVEL_BITS))[question]
    unseen = splits.unseen[question]
    own |= unlisted * ((unseen == outcome) | ((unseen == MISSING) & gets_missing))
    is_presence = splits.is_presence[question] & (outcome == 1)
    known = np.where(n_listed[question] > 0, own, _KNOWN * ~is_presence)
    sets: Ints = known | gets_missing * _MISSING
    return sets


def check_constraints(
    constraints: Sequence[tuple[str, int]], schema: Schema, target: Target[Any]
) -> None:
    """Raise ValueError with a clause and a remedy."""
    for name, direction in constraints:
        names = positions_of(schema)
        require(name in names, f"there is no feature {name!r}. {suggestion(name, names)}")
        require(direction in (1, -1), f"{direction!r:.40} is no direction. Give +1 or -1.")
        remedy = "Declare it as an ordered category, or give numbers."
        require(schema[name].kind != "nominal", f"the levels of {name!r} have no order. {remedy}")
        require(
            len(schema.target.levels) <= 2,
            f"{schema.target.name!r} has {len(schema.target.levels)} classes, which have no one "
            "direction. Make it two: the class of interest, and the rest.",
        )
        require(not target.reads_table, "it needs a target of one number. Leave it out.")


def check_in_order(split: Groups, column: Column) -> None:
    in_order = len(split.groups) == 2 and (*split.groups[0], *split.groups[1]) == column.levels
    needed = "two groups that hold all its levels in order"
    require(in_order, f"the monotone feature {column.name!r} needs {needed}")


def monotone_answers(
    forest: FlatForest, answers: Floats, constraints: Sequence[tuple[str, int]]
) -> Floats:
    """The answers of one tree, `[index, output]`, with the offending ones pooled."""
    direction = np.zeros(len(forest.schema.features), dtype=np.intp)
    for name, sign in constraints:
        direction[positions_of(forest.schema)[name]] = sign
    has_one_class = len(forest.schema.target.levels) == 1
    if has_one_class or not direction[forest.routes.splits.feature].any():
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
        known = pairs.shape[1]
        pairs = np.unique(np.hstack([pairs, regions.faults(values, _MANY_PAIRS)]), axis=1)
        if pairs.shape[1] == known:
            break
        if pairs.shape[1] >= _MANY_PAIRS:
            return _pushed_in_bursts(own, weights, regions.adjacent())
        values = _pushed_together(own, weights, pairs, np.zeros(pairs.shape[1]), _STEPS)[0]
    return values


def _pushed_in_bursts(own: Floats, weights: Floats, pairs: Ints) -> Floats:
    """Most pairs are never out of order, so each burst of steps takes only those in play."""
    values, force = own, np.zeros(pairs.shape[1])
    for _ in range(_BURSTS):
        live = ((force > 0) | (values[pairs[0]] > values[pairs[1]])).nonzero()[0]
        start = pairs.take(live, axis=1), force[live]
        values, force[live] = _pushed_together(own, weights, *start, _BURST_STEPS)
    return values


def _pushed_together(
    own: Floats, weights: Floats, pairs: Ints, force: Floats, n_steps: int
) -> tuple[Floats, Floats]:
    """Each pair that is out of order pushes its two nodes' values toward each other.

    This gives the values, and the forces that accelerated gradient ascent finds from `force`.
    """
    (low, high), values, ahead = pairs, own, force
    give = sum_by(pairs.ravel(), None, len(own)) / weights
    step = 1 / (give[low] + give[high])
    for number in range(n_steps):
        values = own + (sum_by(high, ahead, len(own)) - sum_by(low, ahead, len(own))) / weights
        earlier, force = force, np.maximum(ahead + step * (values[low] - values[high]), 0)
        ahead = force + (force - earlier) * (number / (number + 3))
    return values, force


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
        for pair in zip(low.tolist(), high.tolist(), strict=True):
            first, second = map(self._find, pair)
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
