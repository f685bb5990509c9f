"""The bookkeeping of the textbook's algorithms: columns as plain rows, and rows as nodes."""

from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import Any, Generic, NamedTuple, TypeAlias, cast

import numpy as np

from purtree.support.checks import suggestion
from purtree.tree.meaning import Origin
from purtree.tree.node import Branch, Leaf, Node
from purtree.tree.schema import Column, Schema
from purtree.tree.splits import MissingPolicy, MissingRoute, Split
from purtree.tree.stats import ClassStats, RegressionStats, S, Stats
from purtree.tree.whole import Tree

Columns: TypeAlias = Mapping[str, Iterable[object]]
_POLICY: dict[str, MissingPolicy] = {"entropy": "fractional"}  # as in `id3`, and unlike `cart`


class Row(NamedTuple):
    x: Mapping[str, Any]
    y: Any


Rows: TypeAlias = list[Row]


class PlainTable(NamedTuple, Generic[S]):
    """Its columns, nodes and tree are just those that `purtree.grow` would make."""

    features: tuple[Column, ...]
    target: Column
    rows: Rows
    origin: Origin

    @staticmethod
    def of(X: Columns, y: str, stats: type[S], criterion: str) -> "PlainTable[S]":
        if not hasattr(X, "items") or not all(isinstance(name, str) for name in (y, *X)):
            raise _refusal("X must map names to columns, and y must be one of the names")
        if y not in X:
            raise ValueError(f"The table has no column {y!r}. {suggestion(y, X)}")
        cells = {name: _cells(name, X[name]) for name in X}
        if len(cells) < 2 or not cells[y] or len(set(map(len, cells.values()))) > 1:
            raise ValueError("Give a target and a feature or more, all of one length above 0.")
        targets = cells.pop(y)
        features = tuple(_described(name, X[name], values) for name, values in cells.items())
        target = _as_target(_described(y, X[y], targets), targets, stats is ClassStats)
        rows = [Row({name: cells[name][i] for name in cells}, v) for i, v in enumerate(targets)]
        possible = ((c.name, value) for c in features for value in (None, *c.levels))
        absent = tuple((name, value) for name, value in possible if value not in cells[name])
        origin = Origin(criterion, _POLICY.get(criterion, "learned"), absent=absent)
        return PlainTable(features, target, rows, origin)

    def leaf(self, rows: Rows, impurity: float) -> Leaf[S]:
        y = [row.y for row in rows]
        stats: Stats
        if self.target.levels:
            stats = ClassStats(tuple(float(y.count(label)) for label in self.target.levels))
        else:
            mean = float(min(max(fmean(y), min(y)), max(y)))  # exact, if the targets are all equal
            stats = RegressionStats(float(len(y)), mean, sum((value - mean) ** 2 for value in y))
        return Leaf(cast("S", stats), float(impurity) if len(set(y)) > 1 else 0.0)

    def branch(self, own: Leaf[S], split: Split, children: list[Node[S]], gain: float) -> Branch[S]:
        """A new row without a value goes down every branch in ID3, and the heaviest in CART."""
        heaviest = int(np.argmax([child.stats.weight for child in children]))
        route = MissingRoute("blend" if self.origin.missing == "fractional" else heaviest)
        return Branch(own.stats, own.impurity, split, tuple(children), route, max(float(gain), 0.0))

    def tree(self, root: Node[S]) -> Tree[S]:
        return Tree(root, Schema(self.features, self.target), origin=self.origin)


def _cells(name: str, column: Any) -> list[Any]:
    is_nested = isinstance(column, Mapping) or getattr(column, "ndim", 1) != 1
    if is_nested or not isinstance(column, Iterable):
        raise _refusal(f"The name {name!r} does not give one list of values")
    values = list(map(_as_python, column))
    if any(value is None or (isinstance(value, float) and np.isnan(value)) for value in values):
        raise _refusal(f"The column {name!r} has missing values")
    if not set(map(type, values)) <= {str, bool, int, float}:
        raise _refusal(f"The column {name!r} has gaps, or values other than text and numbers")
    return values


def _as_python(value: object) -> object:
    return value.item() if isinstance(value, np.generic) and value.dtype.kind in "biufU" else value


def _described(name: str, given: object, values: list[Any]) -> Column:
    # A `Categorical` declares its levels itself, and a pandas column does so in its type.
    declared, types = getattr(given, "dtype", given), set(map(type, values))
    levels = tuple(getattr(declared, "levels", getattr(declared, "categories", ())))
    if set(values) <= set(levels) or (not levels and types in ({str}, {bool})):
        is_ordered = getattr(declared, "ordered", False)
        return Column(name, "ordinal" if is_ordered else "nominal", levels or _sorted(values))
    if levels or not types <= {int, float}:
        raise _refusal(f"The column {name!r} is not all text, all numbers, or all of its levels")
    if any(abs(value) > 2**53 for value in values if type(value) is int):
        raise ValueError(f"The column {name!r} has integers beyond 2^53. Subtract an offset.")
    is_whole = all(value % 1 == 0 for value in values if abs(value) < np.inf)
    return Column(name, "integer" if is_whole else "real")


def _as_target(column: Column, values: list[Any], has_classes: bool) -> Column:
    if has_classes and column.kind != "real":
        return Column(column.name, "nominal", column.levels or _sorted(values))
    if has_classes:
        raise ValueError(f"The target {column.name!r} has fractions. Use cart_regression.")
    if not all(isinstance(value, int | float) and abs(value) < 1e140 for value in values):
        raise ValueError(f"The target {column.name!r} needs finite numbers. For classes, use cart.")
    return Column(column.name, "real")


def _sorted(values: list[Any]) -> tuple[Any, ...]:
    return tuple(sorted(set(values)))


def _refusal(cause: str) -> ValueError:
    return ValueError(
        f"{cause}. The textbook's algorithms take only complete columns of numbers or text. "
        "For any other table, use pt.grow."
    )
