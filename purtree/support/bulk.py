"""Making many small frozen objects quickly."""

from collections import deque
from collections.abc import Sequence
from itertools import repeat
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")

_FEW = 32


def many(cls: type[T], *columns: Sequence[object]) -> list[T]:
    """`list(map(cls, *columns))` for a slotted attrs class without converters or validators.

    Filling one slot of every object at a time runs no Python code for each object.
    """
    if len(columns[0]) < _FEW:
        return list(map(cls, *columns))
    made = list(map(object.__new__, repeat(cls, len(columns[0]))))
    for name, column in zip(vars(cls)["__match_args__"], columns, strict=True):
        deque(map(getattr(cls, name).__set__, made, column), maxlen=0)
    return made


def objects(items: Sequence[object]) -> NDArray[np.object_]:
    """An array of the items, made without looking into them."""
    return np.fromiter(items, dtype=object, count=len(items))
