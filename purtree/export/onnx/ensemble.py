"""A tree as the two-way threshold tests of ONNX's `TreeEnsemble`, which outputs a node's index.

A split on levels is asked beforehand, by a lookup, and the tree then tests the outcome's number.
The operator's own sets would do, but onnxruntime copies a subtree for each member of a set.
"""

import math
from typing import NamedTuple

import numpy as np

from purtree.data.features import Matrix
from purtree.prediction.routing import Visits, step
from purtree.prediction.table import NodeTable
from purtree.support.arrays import Ints
from purtree.tree.schema import Column, positions_of
from purtree.tree.splits import Threshold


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
    values, outcomes = np.append(np.arange(len(column.levels) + 1), np.nan), {}
    code = np.arange(len(values))
    rows = Matrix.of([values], len(code), np.zeros(len(table.schema.features), dtype=np.intp))
    for index in branches_on(table, column):
        stops, onward = step(table.routes, Visits(code, code * 0 + index), rows, divide=False)
        outcome = stops * table.n_children[index]
        outcome[onward.row] = onward.node - table.first_child[index]
        outcomes[index] = tuple(outcome.tolist())
    places = {own: place for place, own in enumerate(dict.fromkeys(outcomes.values()))}
    listed = np.array(list(places) or [(0,) * len(code)])
    return listed.T, {index: places[own] for index, own in outcomes.items()}


def branches_on(table: NodeTable, column: Column) -> list[int]:
    is_asked = table.routes.questions.feature == positions_of(table.schema)[column.name]
    indices: list[int] = (~table.is_leaf).nonzero()[0][is_asked].tolist()
    return indices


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
