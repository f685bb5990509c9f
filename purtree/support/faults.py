"""Checks of stored values. Each raises ValueError with a clause, to be built into a message."""

from typing import cast

import numpy as np

_LARGEST_FIGURE = 1e300


def require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def require_figure(name: str, value: object, *, signed: bool = False) -> None:
    """A number that is small enough to add up, and unless it is `signed`, not negative."""
    least = -_LARGEST_FIGURE if signed else 0
    is_number = (
        isinstance(value, int | float | np.integer | np.floating) and type(value) is not bool
    )
    if not is_number or not least <= cast("float", value) <= _LARGEST_FIGURE:
        raise ValueError(f"{name!r} is {value!r:.40}, which is out of range")
