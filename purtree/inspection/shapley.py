"""Each feature's share in a row's answer: path-dependent Shapley values (Lundberg et al., 2020).

A feature that is left out sends a row down every branch, by the branches' training weights. So what
reaches a leaf is a product over the features on its path, of `own` shares for those that are in and
`usual` ones for the rest. If each feature is in with probability t, feature i adds

    answer · (ownᵢ − usualᵢ) · Π (t · ownⱼ + (1 − t) · usualⱼ), over the other features j,

and its Shapley value is the integral of that from 0 to 1 (Owen, 1972). That is a polynomial, so a
few Gauss points give it exactly, and the leaves below a branch can share the work.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from attrs import frozen

from purtree.data.features import Matrix
from purtree.prediction.routing import Visits, step
from purtree.prediction.table import NodeTable
from purtree.support.arrays import Floats, Ints, quotient
from purtree.support.trampoline import Recursion, run

_CELLS_AT_ONCE = 1 << 22


def shapley_values(table: NodeTable, features: Matrix, output: int) -> tuple[Floats, float]:
    """`[feature, row]`, and the answer when no feature is known."""
    if table.formulas:
        raise ValueError(
            "Shapley values need constant answers, but this tree's nodes hold formulas. Pass "
            "along_path=True, which credits each split and each term."
        )
    depth, answers = int(table.depth[-1]), table.answers[:, output]
    average = float(np.average(answers, weights=table.weight * table.is_leaf))
    points, weights = np.polynomial.legendre.leggauss(min(depth, len(table.tested)) // 2 + 1)
    values = np.zeros((len(table.schema.features), features.n_rows))
    size = max(_CELLS_AT_ONCE // ((depth + 1) * len(points) + int(table.n_children.max())), 1)
    for first in range(0, features.n_rows, size):
        rows = np.arange(first, min(first + size, features.n_rows))
        unit_points, own_values = (points[:, None] + 1) / 2, values[:, first : first + size]
        walk = _Walk(table, features, rows, answers - average, unit_points, weights / 2, own_values)
        run(walk.below(0, np.ones((len(points), len(rows))), {}))
    return values, average


class _Factor(NamedTuple):
    """One feature's part in the product, at some place on a path."""

    own: Floats  # [row]
    usual: float
    value: Floats  # [point, row]
    slope: Floats  # of its logarithm


@frozen(eq=False)
class _Walk:
    table: NodeTable
    features: Matrix
    rows: Ints
    answers: Floats
    points: Floats  # [point, 1]
    weights: Floats
    values: Floats  # [feature, row], which is added to

    def below(self, index: int, product: Floats, path: dict[int, _Factor]) -> Recursion[Floats]:
        """Σ answer · product over the endings below a node, `[point, row]`."""
        table, total = self.table, np.zeros_like(product)
        if table.is_leaf[index]:
            return product * float(self.answers[index])
        feature = int(table.routes.splits.feature[table.routes.question[index]])
        before = path.get(feature) or self._factor(np.ones(len(self.rows)), 1)
        others = quotient(product, before.value)
        for child, own, usual in self._ways(index):
            after = self._factor(before.own * own, before.usual * usual)
            if child == index:
                part = others * after.value * self.answers[index]
            else:
                part = yield self.below(child, others * after.value, path | {feature: after})
            # An earlier split on this feature credits these leaves too, by its own factor.
            self.values[feature] += self.weights @ (part * (after.slope - before.slope))
            total += part
        return total

    def _factor(self, own: Floats, usual: float) -> _Factor:
        value = self.points * own + (1 - self.points) * usual
        slope = quotient(np.broadcast_to(own - usual, value.shape), value)
        return _Factor(own, usual, value, slope)

    def _ways(self, index: int) -> Iterator[tuple[int, Floats, float]]:
        """Each child with the rows' shares and the usual one; then the node itself, if any stop."""
        children, routes = self.table.children(index), self.table.routes
        here = Visits(self.rows, np.full(len(self.rows), index))
        stops, onward = step(routes, here, self.features, divide=True)
        shares = np.zeros((len(children), len(self.rows)))
        shares[onward.node - children[0], onward.row - self.rows[0]] = onward.shares()
        for child, own in zip(children, shares, strict=True):
            yield child, own, float(routes.share_of_parent[child])
        if stops.any():
            yield index, stops.astype(np.float64), 0.0
