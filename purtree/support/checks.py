"""Checks of options, stored values and optional dependencies, with messages that name the cause."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral, Real
from typing import cast

import numpy as np

_LARGEST_FIGURE = 1e300


def check_count(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name}={value!r} is out of range: give a whole number, {least} or more.")


def check_amount(name: str, value: object, *, most: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= most:
        bounds = "0 or more" if most == math.inf else f"from 0 to {most:g}"
        raise ValueError(f"{name}={value!r} is out of range: give a number, {bounds}.")


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name}={value!r} is unknown. {suggestion(value, choices)}")


def suggestion(wanted: object, known: Iterable[object]) -> str:
    """The nearest known name, or else a list of them.

    >>> suggestion("Specis", ["island", "species"])
    "Did you mean 'species'?"
    """
    by_spelling = {str(name).casefold(): name for name in known}
    for nearest in get_close_matches(str(wanted).casefold(), by_spelling, n=1):
        return f"Did you mean {by_spelling[nearest]!r}?"
    listed = [repr(name) for name in by_spelling.values()]
    return f"Choose from {', '.join(listed[:12])}{', ...' if len(listed) > 12 else ''}."


def check_count_or_share(name: str, value: object) -> None:
    is_count = isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1
    if not is_count and not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ValueError(
            f"{name}={value!r} is out of range: give a whole number, 1 or more, or a share below 1."
        )


def require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def require_figure(name: str, value: object, *, signed: bool = False) -> None:
    """A number that is small enough to add up, and unless it is `signed`, not negative."""
    least = -_LARGEST_FIGURE if signed else 0
    is_number = isinstance(value, int | float | np.integer | np.floating)
    is_number &= type(value) is not bool
    if not is_number or not least <= cast("float", value) <= _LARGEST_FIGURE:
        raise ValueError(f"{name!r} is {value!r:.40}, which is out of range")


def raises(function: Callable[..., object], *arguments: object) -> Exception | None:
    """What a trial call raises. That tells which inputs a part is written for."""
    try:
        with np.errstate(all="ignore"):
            function(*arguments)
    except Exception as error:
        return error
    return None


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into an error that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {error.name}, from purtree's extra '{extra}'. "
            f"In a clone of purtree, run: pip install '.[{extra}]'",
            name=error.name,
        ) from None
