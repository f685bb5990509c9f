"""A tree as the two-way threshold tests of ONNX's `TreeEnsemble`, which outputs a node's index.

A split on levels is asked beforehand, by a lookup, and the tree then tests the outcome's number.
The operator's own sets would do, but onnxruntime copies a subtree for each member of a set.
"""

import math
from typing import NamedTuple

import numpy as np

from purtree.prediction.questions import MISSING, STOP, unseen_outcome
from purtree.prediction.table import NodeTable
from purtree.support.arrays import Ints
from purtree.tree.node import Branch
from purtree.tree.schema import Column
from purtree.tree.splits import Groups, Threshold
from purtree.tree.stats import Stats


class Test(NamedTuple):
    """`low` and `high` are a test's position, or the complement `~index` of a node that answers."""

    feature: int
    threshold: float
    takes_missing_low: bool
    low: int
    high: int


def lookups(table: NodeTable, column: Column) -> tuple[Ints, dict[int, int]]:
    """The distinct outcomes `[code, lookup]` of a column's splits, and each such node's lookup.

    After the levels' codes come one for a new level and one for missing. To stop is the last
    outcome.
    """
    outcomes = {}
    for index, node in enumerate(table.nodes):
        if isinstance(node, Branch) and node.split.feature == column.name:
            outcomes[index] = _outcomes(node, column)
    places = {own: place for place, own in enumerate(dict.fromkeys(outcomes.values()))}
    listed = np.array(list(places) or [(0,) * (len(column.levels) + 2)])
    return listed.T, {index: places[own] for index, own in outcomes.items()}


def tests_of(table: NodeTable, feature_of: dict[int, int]) -> list[Test]:
    """The first is the root. `feature_of` gives each branch's column in the operator's input."""
    branches = (~table.is_leaf).nonzero()[0].tolist()
    place = {index: n for n, index in enumerate(branches)}
    tests = [Test(0, 0.0, True, ~0, ~0)] * max(len(branches), 1)

    def among(feature: int, first: int, ways: list[int]) -> Test:
        """Halve the outcomes, which are numbered from `first`."""
        half = len(ways) // 2
        sides = []
        for start, side in (first, ways[:half]), (first + half, ways[half:]):
            if len(side) > 1:
                tests.append(among(feature, start, side))
            sides.append(side[0] if len(side) == 1 else len(tests) - 1)
        return Test(feature, first + half - 0.5, False, *sides)

    for index, node in zip(branches, table.branches, strict=True):
        ways, split = [place.get(child, ~child) for child in table.children(index)], node.split
        if table.schema[split.feature].is_categorical:
            stops = "stop" in (getattr(split, "unseen", ""), node.missing.to)
            tests[place[index]] = among(feature_of[index], 0, ways + [~index] * stops)
        else:
            threshold = split.value if isinstance(split, Threshold) else math.inf
            if node.missing.to == "stop":  # a first test passes on every value that is known
                tests.append(Test(feature_of[index], threshold, False, *ways))
                threshold, ways = math.inf, [len(tests) - 1, ~index]
            tests[place[index]] = Test(feature_of[index], threshold, node.missing.to == 0, *ways)
    return tests


def _outcomes(branch: Branch[Stats], column: Column) -> tuple[int, ...]:
    split, to = branch.split, branch.missing.to
    if_missing = len(branch.children) if to == "stop" else int(to)
    if not isinstance(split, Groups):
        return (0,) * (len(column.levels) + 1) + (if_missing,)
    unseen = unseen_outcome(split)
    otherwise = {MISSING: if_missing, STOP: len(split.groups)}.get(unseen, unseen)
    listed = {level: n for n, group in enumerate(split.groups) for level in group}
    return (*(listed.get(level, otherwise) for level in column.levels), otherwise, if_missing)
