"""Warnings that a file may not be read as its owner meant."""

import re
import shlex
from datetime import date

import numpy as np

from purtree.cli.parsing import Values
from purtree.cli.sheet import Text, loosely
from purtree.data.doubts import LEAST_ROWS

_LEAST_ROWS_FOR_ID = 10


_KEY_NAME = re.compile(r"(?i:(^|[\W_])(id|key|no|number|index)$)|[a-z]I[Dd]$|编号")


def id_warning(values: Values, text: Text) -> list[str]:
    """Nearly all distinct: any text, or whole numbers that count up or are named like a key."""
    known, n_rows = [value for value in values if value is not None], len(text.codes)
    if n_rows < _LEAST_ROWS_FOR_ID or len(known) < 0.95 * n_rows or isinstance(known[0], date):
        return []
    if isinstance(known[0], str) and len(known) >= LEAST_ROWS:  # the library warns of those
        return []
    if not isinstance(known[0], str):
        numbers = np.array(known, dtype=float)
        if not np.isfinite(numbers).all() or (numbers % 1).any():
            return []
        counts_up = np.ptp(numbers) < 1.5 * n_rows or (np.diff(numbers) > 0).all()
        if not counts_up and not _KEY_NAME.search(text.name):
            return []
    return [f"Warning: {text.name!r} looks like a row ID. To drop it, pass --ignore {text.name!r}."]


def spelling_warning(values: Values, text: Text) -> list[str]:
    spellings: dict[str, str] = {}
    for level in (value for value in values if isinstance(value, str)):
        key = re.sub(r"(?<=\d)\.0*$|\.$", "", loosely(level))
        if (first := spellings.setdefault(key, level)) != level:
            return [f"Warning: {text.name!r} has both {first!r} and {level!r}, which count as two."]
    return []


def gap_warning(columns: dict[str, Values]) -> list[str]:
    """Among text, a mark that often means missing is a level, since it may be a real one."""
    notes = []
    for mark in "?", "NA", "N/A", "#N/A", "NULL", "NaN", "nan":
        if names := [repr(name) for name, values in columns.items() if mark in values]:
            listed = ", ".join(names[:5]) + ", ..." * (len(names) > 5)
            notes.append(
                f"Warning: {mark!r} is read as a level of {listed}. If it means missing, pass "
                f"--na {shlex.quote(mark)}."
            )
    return notes


def amount_warning(labels: Values, target: str, n_rows: int) -> list[str]:
    n_numbers = sum(isinstance(label, int) for label in labels)
    if n_numbers <= max(n_rows / 2, 4):
        return []
    return [
        f"Warning: {target!r} has {n_numbers} different numbers in {n_rows} rows, and each is "
        f"read as a class. If it is an amount, pass --task regression."
    ]
