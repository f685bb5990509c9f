"""Reading a tree from JSON, trusting nothing in it. It is then checked as by `validate`."""

import json
import os
from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast, overload

from attrs import evolve, fields

from purtree.data.cells import as_levels
from purtree.data.errors import DataError
from purtree.data.scalars import as_label
from purtree.saving.validity import check_consistent
from purtree.saving.writing import VERSION
from purtree.support.checks import require
from purtree.targets import kind_with_fields
from purtree.tree.formula import Formula, Term
from purtree.tree.meaning import Meaning, Origin
from purtree.tree.node import Branch, Leaf, Node
from purtree.tree.schema import Column, Label, Schema, positions_of
from purtree.tree.splits import Groups, MissingRoute, Presence, Split, Surrogate, Threshold
from purtree.tree.stats import S, Stats
from purtree.tree.whole import LoadedTree, Tree

T = TypeVar("T")

_TYPED_TEXT: dict[str, Callable[[str], Label]] = {
    "date": date.fromisoformat,
    "timestamp": datetime.fromisoformat,
    "float": float,
    "integer": int,
}


@overload
def loads(text: str | bytes) -> LoadedTree: ...
@overload
def loads(text: str | bytes, stats: type[S]) -> Tree[S]: ...
def loads(text: str | bytes, stats: type[S] | None = None) -> Tree[S] | Tree[Stats]:
    """The tree that `dumps` wrote. No code runs. Any fault in the text is a `DataError`.

    A second argument, `ClassStats` or `RegressionStats`, says which kind of tree to expect. The
    other kind is then refused, and a type checker knows what the tree predicts.
    """
    try:
        document = json.loads(
            text, parse_constant=lambda word: _refuse(f"{word} is not strict JSON")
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
        require(type(version) is int and version >= 1, f"there is no version {version!r}")
        tree = _tree(document)
        check_consistent(tree)
    except (ValueError, OverflowError, RecursionError) as error:
        raise DataError(
            f"This saved tree is damaged: {str(error).rstrip('.')}. Save it again."
        ) from None
    if stats and not isinstance(tree.root.stats, stats):
        held = type(tree.root.stats)
        raise DataError(
            f"This saved tree holds {held.__name__}, and no {stats.__name__}. Check that it is the "
            "file that you meant."
        )
    return tree


@overload
def load(path: str | os.PathLike[str]) -> LoadedTree: ...
@overload
def load(path: str | os.PathLike[str], stats: type[S]) -> Tree[S]: ...
def load(path: str | os.PathLike[str], stats: type[S] | None = None) -> Tree[S] | Tree[Stats]:
    """The tree that `save` wrote. See `loads`."""
    text = Path(path).read_bytes()
    return loads(text) if stats is None else loads(text, stats=stats)


def _refuse(fault: str) -> NoReturn:
    raise ValueError(fault)


def _typed(value: object, kind: type[T], what: str) -> T:
    if type(value) is not kind:
        _refuse(f"{what} is {value!r:.40}, where {kind.__name__} is due")
    return value


def _field(owner: object, name: str, kind: type[T]) -> T:
    return _typed(_any(owner, name), kind, repr(name))


def _any(owner: object, name: str) -> Any:
    require(name in _typed(owner, dict, f"the owner of {name!r}"), f"{name!r} is absent")
    assert isinstance(owner, dict)
    return owner[name]


def _position(value: object, n: int, what: str) -> int:
    require(0 <= (position := _typed(value, int, what)) < n, f"there is no {what} {position}")
    return position


def _label(value: object) -> Label | None:
    if isinstance(value, dict):
        is_typed = len(value) == 1 and value.keys() <= _TYPED_TEXT.keys()
        require(is_typed, f"{value!r:.40} is no value")
        ((kind, text),) = value.items()
        value = _TYPED_TEXT[kind](_typed(text, str, kind))
    return as_label(value, "a saved value")


def _plain(value: object) -> Any:
    """Lists as tuples, and whole numbers as floats."""
    if isinstance(value, list):
        return tuple(map(_plain, value))
    return float(value) if type(value) is int else value


def _column(saved: object) -> Column:
    name = _field(saved, "name", str)
    levels = as_levels(map(_label, _field(saved, "levels", list)), name)
    return Column(name, _any(saved, "kind"), levels, _label(_any(saved, "fill")))


def _tree(document: dict[str, object]) -> Tree[Stats]:
    features = tuple(map(_column, _field(document, "features", list)))
    schema = Schema(features, _column(_any(document, "target")))
    listed = _field(document, "nodes", list)
    # A child must follow its one parent, so each is taken from here once, and no cycle can form.
    unclaimed: dict[int, Node[Stats]] = {}
    for index in reversed(range(len(listed))):
        try:
            unclaimed[index] = _node(listed[index], schema, unclaimed)
        except ValueError as error:
            _refuse(f"in node {index}, {error}")
    require(unclaimed, "there are no nodes")
    require(len(unclaimed) == 1, f"node {max(unclaimed)} has no parent")
    costs, shrinkage = _plain(_any(document, "costs")), _plain(_any(document, "shrinkage"))
    weighted = _typed(document.get("weighted", False), bool, "'weighted'")
    power = _plain(document.get("power", 0))
    tree = Tree(unclaimed[0], schema, costs, shrinkage, weighted=weighted, power=power)
    if document["version"] == 1:
        return tree
    saved = _any(document, "meaning")
    meaning = Meaning(*(_plain(_any(saved, each.name)) for each in fields(Meaning)))
    event, monotone = _label(_any(document, "event")), _pairs(document, "monotone")
    tree = evolve(tree, event=event, monotone=monotone, meaning=meaning)
    if document["version"] == 2:
        return tree
    if document["version"] == 3:
        origin = _field(document, "origin", dict) | {"keeps_first_split": False}
        return evolve(tree, origin=_origin(origin))
    known, cutoff = _any(document, "origin"), _plain(_any(document, "cutoff"))
    return evolve(tree, origin=None if known is None else _origin(known), cutoff=cutoff)


def _pairs(owner: object, name: str) -> tuple[tuple[Any, Any], ...]:
    pairs = [_typed(pair, list, f"an item of {name!r}") for pair in _field(owner, name, list)]
    require(all(len(pair) == 2 for pair in pairs), f"an item of {name!r} is no pair")
    return tuple((first, second) for first, second in pairs)


def _origin(saved: object) -> Origin:
    origin = Origin(*(_plain(_any(saved, each.name)) for each in fields(Origin)))
    return evolve(origin, absent=tuple((name, _label(v)) for name, v in _pairs(saved, "absent")))


def _node(saved: object, schema: Schema, unclaimed: dict[int, Node[Stats]]) -> Node[Stats]:
    names = _typed(saved, dict, "the node").keys()
    if (kind := kind_with_fields(names)) is None:
        _refuse("the statistics are absent")
    stats = kind.stats_type(*(_plain(_any(saved, each.name)) for each in fields(kind.stats_type)))
    impurity = _plain(_any(saved, "impurity"))
    answer = _plain(_any(saved, "answer")) if "answer" in names else None
    formula = _formula(_any(saved, "formula")) if "formula" in names else None
    if not names & {"split", "children"}:
        return Leaf(stats, impurity, answer, formula)
    split, children = _split(_any(saved, "split"), schema), []
    for child in _field(saved, "children", list):
        is_free = _typed(child, int, "a child") in unclaimed
        require(is_free, f"the child {child} is absent, shared, or not a later node")
        children.append(unclaimed.pop(child))
    route = _route(_any(saved, "missing"), schema)
    gain = _plain(_any(saved, "gain"))
    return Branch(stats, impurity, split, tuple(children), route, gain, answer, formula)


def _formula(saved: object) -> Formula:
    def read(saved: object, kind: type, label: str) -> dict[str, Any]:
        plain = {each.name: _plain(_any(saved, each.name)) for each in fields(kind)}
        return plain | {label: _label(_any(saved, label))}

    terms = tuple(Term(**read(term, Term, "level")) for term in _field(saved, "terms", list))
    return evolve(Formula(**read(saved, Formula, "event")), terms=terms)


def _split(saved: object, schema: Schema) -> Split:
    kind, name = _field(saved, "kind", str), _field(saved, "feature", str)
    if kind == "presence":
        return Presence(name)
    if kind == "threshold":
        return Threshold(name, _plain(_label(_any(saved, "value"))))
    require(kind == "groups", f"there is no split of the kind {kind!r:.40}")
    require(name in positions_of(schema), f"there is no column {name!r}")
    levels = schema[name].levels
    listed = (_typed(group, list, "a group") for group in _field(saved, "groups", list))
    groups = tuple(tuple(levels[_position(n, len(levels), "level")] for n in ns) for ns in listed)
    return Groups(name, groups, _any(saved, "unseen"))


def _route(saved: object, schema: Schema) -> MissingRoute:
    def surrogate(saved: object) -> Surrogate:
        split = cast("Threshold | Groups", _split(_any(saved, "split"), schema))
        agreement, adjusted = (_plain(_any(saved, name)) for name in ("agreement", "adjusted"))
        return Surrogate(split, tuple(_field(saved, "children", list)), agreement, adjusted)

    surrogates = tuple(map(surrogate, _field(saved, "surrogates", list)))
    return MissingRoute(_any(saved, "to"), _plain(_any(saved, "weight")), surrogates)
