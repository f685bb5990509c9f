"""The rows that can reach each node, and the leaves that one row can move between."""

from typing import final

import numpy as np
from attrs import frozen

from purtree.prediction.forest import Forest
from purtree.prediction.questions import BLEND, MISSING, STOP
from purtree.support.arrays import Bools, Floats, Ints, ranges, run_of, sizes_of, starts_of

_PAIRS_AT_ONCE, _FAULTS_AT_ONCE = 1 << 14, 1 << 16
# A set of a feature's values: one bit for missing, one for unseen levels, and the rest for levels,
# which share bits if they are many. A set that is too large only adds pairs, so that is safe.
_MISSING, _LEVEL_BITS = 1, 60
_KNOWN = (1 << (_LEVEL_BITS + 2)) - 2


@final
@frozen(eq=False)
class Regions:
    """What can reach each node, `[index, tested feature]`: above `low`, up to `high`, in `sets`.

    `sides[low or high, split]` are the children of the constrained splits, on the features `moved`.
    """

    forest: Forest
    low: Floats
    high: Floats
    sets: Ints
    is_ending: Bools
    sides: Ints
    moved: Ints

    @staticmethod
    def of(forest: Forest, direction: Ints) -> "Regions":
        routes, branch = forest.routes, (~forest.is_leaf).nonzero()[0]
        questions, fallback = routes.questions, routes.if_missing.fallback
        tested, column = np.unique(questions.feature, return_inverse=True)
        low, high = np.full((2, len(forest), len(tested)), [[[-np.inf]], [[np.inf]]])
        sets = np.full(low.shape, _KNOWN | _MISSING)
        question, child = run_of(questions.n_outcomes), np.arange(1, len(forest))
        outcome = child - forest.first_child[branch[question]]
        threshold = questions.threshold[question]
        low[child, column[question]] = np.where(
            (outcome == 1) & (threshold < np.inf), threshold, -np.inf
        )
        high[child, column[question]] = np.where(outcome == 0, threshold, np.inf)
        sets[child, column[question]] = _sets_of_children(forest, question, outcome)
        for layer in forest.layers():
            for bounds, narrowed in (low, np.maximum), (high, np.minimum), (sets, np.bitwise_and):
                bounds[layer] = narrowed(bounds[layer], bounds[forest.parent[layer]])
        is_ending = forest.is_leaf.copy()
        is_ending[branch] = (questions.unseen == STOP) | (fallback == STOP)
        sign = direction[questions.feature]
        cut = (
            (sign != 0) & ((questions.threshold < np.inf) | (sizes_of(questions.starts) > 0))
        ).nonzero()[0]
        sides = forest.first_child[branch[cut]] + np.array([sign[cut] < 0, sign[cut] > 0])
        return Regions(forest, low, high, sets, is_ending, sides, column[cut])

    def faults(self, values: Floats) -> tuple[Ints, Ints]:
        """Some pairs of endings whose low one answers more, if there are any: the worst first."""
        forest = self.forest
        most = forest.from_below(np.maximum, np.where(self.is_ending, values, -np.inf))
        least = forest.from_below(np.minimum, np.where(self.is_ending, values, np.inf))
        # A node stands for its subtree, and its complement, ~node, for its own answer alone.
        most, least = np.append(most, values[::-1]), np.append(least, values[::-1])
        waiting: list[Ints] = [np.vstack([self.sides, self.moved])]
        found: list[Ints] = [np.zeros((3, 0), dtype=np.intp)]
        while waiting and sum(pairs.shape[1] for pairs in found) < _FAULTS_AT_ONCE:
            pairs = waiting.pop()
            pairs = self._neighbours(pairs[:, most[pairs[0]] > least[pairs[1]]])
            is_final = (pairs[:2] < 0).all(axis=0)
            found.append(pairs[:, is_final])
            if not is_final.all():
                pairs = self._opened(self._opened(pairs[:, ~is_final], 0), 1)
                waiting += np.array_split(pairs, pairs.shape[1] // _PAIRS_AT_ONCE + 1, axis=1)
        low, high = ~np.hstack(found)[:2]
        worst_first = (values[high] - values[low]).argsort(kind="stable")
        return low[worst_first], high[worst_first]

    def _neighbours(self, pairs: Ints) -> Ints:
        """The pairs that one row can be in, but for the feature that is moved."""
        first, second = np.where(pairs[:2] < 0, ~pairs[:2], pairs[:2])
        shared = self.sets[first] & self.sets[second]
        overlap = np.maximum(self.low[first], self.low[second]) < np.minimum(
            self.high[first], self.high[second]
        )
        # A number may itself be −∞, and so lie in two ranges that both reach down to it.
        overlap |= np.isneginf(self.low[first]) & np.isneginf(self.low[second])
        meets = ((shared & _MISSING) > 0) | (((shared & _KNOWN) > 0) & overlap)
        meets[np.arange(len(meets)), pairs[2]] = True
        has_value = self.sets[[first, second], pairs[2]] & _KNOWN > 0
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


def _sets_of_children(forest: Forest, question: Ints, outcome: Ints) -> Ints:
    """The values of its parent's feature that each child may get."""
    questions, if_missing = forest.routes.questions, forest.routes.if_missing
    n_levels = np.array([len(column.levels) for column in forest.schema.features])
    has_surrogates = sizes_of(if_missing.starts)[question] > 0
    gets_missing = (
        (if_missing.fallback[question] == BLEND)
        | (if_missing.fallback[question] == outcome)
        | has_surrogates
    )
    n_listed = sizes_of(questions.starts)
    bit = 4 << (questions.level % _LEVEL_BITS)
    listed, own = np.zeros(len(questions), dtype=np.intp), np.zeros(len(question), dtype=np.intp)
    first_child = starts_of(questions.n_outcomes)[:-1]
    np.bitwise_or.at(own, first_child.repeat(n_listed) + questions.level_outcome, bit)
    np.bitwise_or.at(listed, run_of(n_listed), bit)
    unlisted = _KNOWN & ~(listed * (n_levels[questions.feature] <= _LEVEL_BITS))[question]
    unseen = questions.unseen[question]
    own |= unlisted * ((unseen == outcome) | ((unseen == MISSING) & gets_missing))
    is_presence = np.isposinf(questions.threshold[question]) & (outcome == 1)
    known = np.where(n_listed[question] > 0, own, _KNOWN * ~is_presence)
    sets: Ints = known | gets_missing * _MISSING
    return sets
