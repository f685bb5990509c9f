"""The error for data that cannot be used, and the warning for data that is doubtful."""

import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_PASSED_OVER = ("purtree", "contextlib")  # the second holds the frame of `reworded`
_REWORD: ContextVar[Callable[[str], str]] = ContextVar("reword", default=str)


class DataError(ValueError):
    """Unusable data. The message names the column, the value and the remedy."""


class DataWarning(UserWarning):
    """Input that is legal, but almost surely a mistake. The message names the remedy."""


def warn(message: str) -> None:
    """A `DataWarning`, shown at the line that called this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _PASSED_OVER:
        frame, level = frame.f_back, level + 1
    warnings.warn(_REWORD.get()(message), DataWarning, stacklevel=level)


@contextmanager
def reworded(reword: Callable[[str], str]) -> Iterator[None]:
    """Within this call and thread, put warnings and errors in another interface's terms."""
    token = _REWORD.set(reword)
    try:
        yield
    except ValueError as error:
        error.args = tuple(reword(part) if isinstance(part, str) else part for part in error.args)
        raise
    finally:
        _REWORD.reset(token)
