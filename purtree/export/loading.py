"""Reading a tree from JSON, trusting nothing in it."""

import json
import math
import os
from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import Any, NoReturn, TypeVar, get_args

from purtree.data.cells import as_levels
from purtree.data.errors import DataError
from purtree.data.features import encode_value
from purtree.data.scalars import as_label
from purtree.export.saving import VERSION
from purtree.tree.node import Branch, Leaf, Node
from purtree.tree.schema import Column, Kind, Label, Schema
from purtree.tree.splits import (
    Groups,
    MissingRoute,
    Presence,
    Split,
    Surrogate,
    Threshold,
    is_well_formed,
    n_outcomes,
)
from purtree.tree.stats import ClassStats, RegressionStats, Stats
from purtree.tree.whole import CostMatrix, Tree

T = TypeVar("T")

_LARGEST_STATISTIC = 1e300
_TYPED_TEXT: dict[str, Callable[[str], Label]] = {
    "date": date.fromisoformat,
    "timestamp": datetime.fromisoformat,
    "float": float,
    "integer": int,
}


def loads(text: str | bytes) -> Tree[Stats]:
    """The tree that `dumps` wrote. No code runs. Any fault in the text is a `DataError`."""
    try:
        document = json.loads(
            text, parse_constant=lambda token: _refuse(f"{token} is not strict JSON")
        )
    except (ValueError, RecursionError) as error:
        raise DataError(f"This is not a whole JSON file ({error}). Save the tree again.") from None
    if not isinstance(document, dict) or document.get("format") != "purtree":
        raise DataError(
            'This is not a saved tree: it lacks "format": "purtree". Give a file from save.'
        )
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise DataError(
            f"This tree is in format version {version}, but this purtree reads up to version "
            f"{VERSION}. Upgrade purtree."
        )
    try:
        _require(type(version) is int and version == VERSION, f"there is no version {version!r}")
        return _tree(document)
    except (ValueError, OverflowError) as error:
        raise DataError(
            f"This saved tree is damaged: {str(error).rstrip('.')}. Save it again."
        ) from None


def load(path: str | os.PathLike[str]) -> Tree[Stats]:
    """The tree that `save` wrote."""
    return loads(Path(path).read_bytes())


def _refuse(fault: str) -> NoReturn:
    raise ValueError(fault)


def _require(holds: object, fault: str) -> None:
    if not holds:
        _refuse(fault)


def _typed(value: object, kind: type[T], what: str) -> T:
    if type(value) is not kind:
        _refuse(f"{what} is {value!r:.40}, where {kind.__name__} is due")
    return value


def _field(owner: object, name: str, kind: type[T]) -> T:
    return _typed(_any(owner, name), kind, repr(name))


def _any(owner: object, name: str) -> Any:
    _require(name in _typed(owner, dict, f"the owner of {name!r}"), f"{name!r} is absent")
    assert isinstance(owner, dict)
    return owner[name]


def _number(value: object, what: str, least: float = 0.0) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float)
        or not least <= value <= _LARGEST_STATISTIC
    ):
        _refuse(f"{what!r} is {value!r:.40}, which is out of range")
    return float(value)


def _amount(owner: object, name: str, least: float = 0.0) -> float:
    return _number(_any(owner, name), name, least)


def _position(value: object, n: int, what: str) -> int:
    _require(0 <= (position := _typed(value, int, what)) < n, f"there is no {what} {position}")
    return position


def _label(value: object) -> Label | None:
    if isinstance(value, dict):
        _require(
            len(value) == 1 and value.keys() <= _TYPED_TEXT.keys(), f"{value!r:.40} is no value"
        )
        ((kind, text),) = value.items()
        value = _TYPED_TEXT[kind](_typed(text, str, kind))
    return as_label(value, "a saved value")


def _column(fields: object) -> Column:
    name, kind = _field(fields, "name", str), _any(fields, "kind")
    _require(kind in get_args(Kind), f"{name!r} is of the unknown kind {kind!r:.40}")
    levels = as_levels(map(_label, _field(fields, "levels", list)), name)
    column = Column(name, kind, levels, _label(_any(fields, "fill")))
    _require(column.is_categorical or not levels, f"{name!r} has levels, but is no category")
    encode_value(column.fill, column)
    return column


def _tree(document: dict[str, object]) -> Tree[Stats]:
    schema = Schema(
        tuple(map(_column, _field(document, "features", list))), _column(_any(document, "target"))
    )
    _require(
        0 < len(schema.features) == len(schema._positions),
        "the features are absent or repeat a name",
    )
    target = schema.target
    _require(
        target.kind == ("nominal" if target.levels else "real"), f"the target is {target.kind}"
    )
    listed = _field(document, "nodes", list)
    # A child must follow its one parent, so each is taken from here once, and no cycle can form.
    unclaimed: dict[int, Node[Stats]] = {}
    for index in reversed(range(len(listed))):
        try:
            unclaimed[index] = _node(listed[index], schema, unclaimed)
        except ValueError as error:
            _refuse(f"in node {index}, {error}")
    _require(unclaimed, "there are no nodes")
    _require(len(unclaimed) == 1, f"node {max(unclaimed)} has no parent")
    shrinkage = _amount(document, "shrinkage")
    _require(not (shrinkage and target.levels), "a tree of classes has shrinkage")
    return Tree(
        unclaimed[0], schema, _costs(_any(document, "costs"), len(target.levels)), shrinkage
    )


def _costs(rows: object, n_classes: int) -> CostMatrix | None:
    if rows is None:
        return None
    costs = tuple(
        tuple(_number(c, "a cost") for c in _typed(row, list, "a row of costs"))
        for row in _typed(rows, list, "costs")
    )
    is_square = 0 < len(costs) == n_classes and all(
        len(row) == n_classes and any(row) for row in costs
    )
    _require(is_square, "the costs do not fit the classes")
    return costs


def _stats(fields: object, n_classes: int) -> Stats:
    stats: Stats
    if n_classes:
        stats = ClassStats(
            tuple(_number(count, "a count") for count in _field(fields, "counts", list))
        )
        _require(len(stats.counts) == n_classes, "the counts do not fit the classes")
    else:
        mean = _amount(fields, "mean", -_LARGEST_STATISTIC)
        stats = RegressionStats(
            _amount(fields, "weight"), mean, _amount(fields, "squared_deviation")
        )
    _require(stats.weight > 0, "the weight is zero")
    return stats


def _node(fields: object, schema: Schema, unclaimed: dict[int, Node[Stats]]) -> Node[Stats]:
    stats = _stats(fields, len(schema.target.levels))
    impurity = _amount(fields, "impurity", -_LARGEST_STATISTIC)
    assert isinstance(fields, dict)
    if not fields.keys() & {"split", "children"}:
        return Leaf(stats, impurity)
    split, children = _split(_any(fields, "split"), schema), []
    for child in _field(fields, "children", list):
        _require(
            _typed(child, int, "a child") in unclaimed,
            f"the child {child} is absent, shared, or not a later node",
        )
        children.append(unclaimed.pop(child))
    _require(len(children) == n_outcomes(split), "the children do not fit the split")
    below = sum(child.stats.weight for child in children)
    _require(
        math.isclose(below, stats.weight, rel_tol=1e-6), "the children's weights do not add up"
    )
    route = _route(_any(fields, "missing"), len(children), schema)
    _require(
        not isinstance(split, Presence) or (route.to == 1 and not route.surrogates),
        "missing values miss their child",
    )
    return Branch(stats, impurity, split, tuple(children), route, _amount(fields, "gain"))


def _split(fields: object, schema: Schema) -> Split:
    kind, name = _field(fields, "kind", str), _field(fields, "feature", str)
    _require(name in schema._positions, f"there is no column {name!r}")
    column = schema[name]
    if kind == "presence":
        return Presence(name)
    _require(
        kind == ("groups" if column.is_categorical else "threshold"),
        f"{name!r} cannot have a {kind!r} split",
    )
    if kind == "threshold":
        value = _label(_any(fields, "value"))
        if isinstance(value, bool) or not isinstance(value, int | float) or value == math.inf:
            _refuse(f"the threshold is {value!r:.40}")
        column.decode(value)
        return Threshold(name, float(value))
    groups = tuple(
        tuple(
            column.levels[_position(code, len(column.levels), "level")]
            for code in _typed(group, list, "a group")
        )
        for group in _field(fields, "groups", list)
    )
    split = Groups(name, groups, _any(fields, "unseen"))
    _require(is_well_formed(split), "the groups overlap, or do not fit the rule for unseen levels")
    return split


def _route(fields: object, n_children: int, schema: Schema) -> MissingRoute:
    def surrogate(fields: object) -> Surrogate:
        split = _split(_any(fields, "split"), schema)
        children = tuple(
            _position(child, n_children, "child") for child in _field(fields, "children", list)
        )
        if isinstance(split, Presence) or len(children) != n_outcomes(split):
            _refuse("a surrogate's children do not fit its split")
        return Surrogate(split, children, _amount(fields, "agreement"), _amount(fields, "adjusted"))

    to = _any(fields, "to")
    to = to if to in ("blend", "stop") else _position(to, n_children, "child")
    return MissingRoute(
        to, _amount(fields, "weight"), tuple(map(surrogate, _field(fields, "surrogates", list)))
    )
