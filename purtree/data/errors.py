"""The error for data that cannot be used, and the warning for data that is doubtful."""

import inspect
import warnings


class DataError(ValueError):
    """Unusable data. The message names the column, the value and the remedy."""


class DataWarning(UserWarning):
    """Input that is legal, but almost surely a mistake. The message names the remedy."""


def warn(message: str) -> None:
    """A `DataWarning`, shown at the line that called this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "purtree":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DataWarning, stacklevel=level)
