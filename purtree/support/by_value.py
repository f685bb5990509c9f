"""Functions and frozen objects as values: making, comparing, copying and pickling them."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from functools import partial
from itertools import repeat
from typing import Any, TypeVar, cast

import numpy as np
from attrs import fields_dict
from toolz import compose_left, curry
from toolz.functoolz import Compose

T = TypeVar("T")


def snapshot(part: T) -> T:
    """The same function, with its own copy of each list or array among its options."""
    kept: object = part
    if isinstance(part, partial | curry):
        keywords = {name: snapshot(value) for name, value in (part.keywords or {}).items()}
        kept = curry(part.func, *map(snapshot, part.args), **keywords)
    elif isinstance(part, Compose):
        kept = compose_left(*map(snapshot, (part.first, *part.funcs)))
    elif isinstance(
        part, list | Iterator
    ):  # an iterator, such as of folds, could be read only once
        kept = list(map(snapshot, part))
    elif isinstance(part, tuple) and part.__class__ is tuple:
        kept = tuple(map(snapshot, part))
    elif getattr(part, "ndim", 0) > 0:
        kept = deepcopy(part)
        if isinstance(kept, np.ndarray):
            kept.flags.writeable = False
    return cast("T", kept)


def value_key(part: object) -> object:
    """What a function and its options are compared and hashed by."""
    if isinstance(part, partial | curry):
        return value_key((part.func, part.args, part.keywords or {}))
    if isinstance(part, Compose):
        return value_key((part.first, *part.funcs))
    if isinstance(part, Mapping):
        return frozenset((name, value_key(value)) for name, value in part.items())
    if getattr(part, "ndim", 0) > 0:
        return value_key(np.asarray(part, dtype=object).tolist())
    return tuple(map(value_key, part)) if isinstance(part, list | tuple) else part


class Restorable:
    """For an attrs class: a field that an older pickle lacks takes its default."""

    __slots__ = ()

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in fields_dict(cast("Any", type(self)))}

    def __setstate__(self, state: dict[str, object]) -> None:
        cast("Any", type(self)).__init__(self, **state)


def many(cls: type[T], *columns: Sequence[object]) -> list[T]:
    """`list(map(cls, *columns))` for a slotted attrs class without converters or validators.

    Filling one slot of every object at a time runs no Python code for each object.
    """
    if len(names := vars(cls)["__match_args__"]) > len(columns):  # the others take their defaults
        return list(map(cls, *columns))
    made = list(map(object.__new__, repeat(cls, len(columns[0]))))
    for name, column in zip(names, columns, strict=True):
        deque(map(getattr(cls, name).__set__, made, column), maxlen=0)
    return made
