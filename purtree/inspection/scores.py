"""How well a tree does on labelled rows."""

import math
from typing import final, overload

import numpy as np
from attrs import frozen

from purtree.data.tables import Table, Values
from purtree.export.wording import shown
from purtree.prediction.batch import predictions
from purtree.prediction.losses import rows_for
from purtree.prediction.table import node_table
from purtree.support import layout
from purtree.support.arrays import sum_by
from purtree.tree.schema import Label
from purtree.tree.stats import ClassStats, RegressionStats, Stats
from purtree.tree.whole import Tree

_MOST_CLASSES_PRINTED = 20


@final
@frozen
class ClassScores:
    """`confusion[i][j]` is the weight of true class i predicted as j, among `classes`.

    Those are the tree's, then any new ones. `cost` is a row's mean cost, if the tree has costs.
    """

    accuracy: float
    confusion: tuple[tuple[float, ...], ...]
    classes: tuple[Label, ...]
    weight: float
    cost: float | None

    def __str__(self) -> str:
        cost = "" if self.cost is None else f", mean cost {layout.brief(self.cost)}"
        summary = f"Accuracy {self.accuracy:.1%} on {layout.counted(self.weight, 'row')}{cost}"
        if len(self.classes) > _MOST_CLASSES_PRINTED:
            return summary
        names = list(map(shown, self.classes))
        rows: list[list[str | float]] = [
            [name, *row] for name, row in zip(names, self.confusion, strict=True)
        ]
        return f"{summary}\n{layout.table(['true / predicted', *names], rows)}"


@final
@frozen
class RegressionScores:
    """If the targets are all equal, `r2` is 1 for a perfect fit and 0 otherwise."""

    rmse: float
    r2: float
    weight: float

    def __str__(self) -> str:
        return (
            f"RMSE {layout.brief(self.rmse)}, R² {self.r2:.3f} "
            f"on {layout.counted(self.weight, 'row')}"
        )


@overload
def evaluate(
    tree: Tree[ClassStats], X: Table, y: str | Values, *, weights: str | Values | None = None
) -> ClassScores: ...
@overload
def evaluate(
    tree: Tree[RegressionStats], X: Table, y: str | Values, *, weights: str | Values | None = None
) -> RegressionScores: ...
@overload
def evaluate(
    tree: Tree[Stats], X: Table, y: str | Values, *, weights: str | Values | None = None
) -> ClassScores | RegressionScores: ...
def evaluate(
    tree: Tree[Stats], X: Table, y: str | Values, *, weights: str | Values | None = None
) -> ClassScores | RegressionScores:
    """Accuracy and the confusion table, or for regression the RMSE and R².

    >>> import purtree as pt
    >>> tree = pt.grow({"x": [1, 2]}, ["a", "b"], pt.cart())
    >>> print(evaluate(tree, {"x": [1, 2, 2, 2]}, ["a", "a", "b", "b"]))
    Accuracy 75.0% on 4 rows
    true / predicted  a  b
    a                 1  1
    b                 0  2
    """
    rows = rows_for(tree, X, y, weights)
    table = node_table(tree)
    predicted, weight = predictions(table, rows.features), float(rows.weights_or_ones().sum())
    shares = rows.weights_or_ones() / weight
    loss = float(table.target.losses(rows.target, predicted) @ shares)
    if not tree.classes:
        variance = (
            float(np.square(rows.target - rows.target @ shares) @ shares)
            if np.ptp(rows.target)
            else 0
        )
        return RegressionScores(
            math.sqrt(loss), 1 - loss / variance if variance else float(loss == 0), weight
        )
    classes = rows.schema.target.levels
    cell = rows.classes * len(classes) + predicted.astype(np.intp)
    confusion = sum_by(cell, rows.weights, len(classes) ** 2).reshape(len(classes), -1)
    accuracy = float(confusion.trace() / confusion.sum())
    return ClassScores(
        accuracy,
        tuple(map(tuple, confusion.tolist())),
        classes,
        weight,
        loss if tree.costs else None,
    )
