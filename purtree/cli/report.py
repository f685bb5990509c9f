"""A word on how each column was read, and on what looks like a mistake."""

import re
import shlex
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from purtree.cli.columns import SINGLE_QUOTES, loosely
from purtree.cli.parsing import is_plain
from purtree.data.features import describe
from purtree.data.tables import read_cells
from purtree.data.warnings import LEAST_ROWS
from purtree.support import layout
from purtree.support.arrays import Floats
from purtree.tree.schema import Column, Label
from purtree.wording.conditions import shown

_LEAST_ROWS_FOR_ID = 10
_KEY_NAME = re.compile(r"(?i:(^|[\W_])(id|key|no|number|index)$)|[a-z]I[Dd]$|编号")


def report(table: Mapping[str, Collection[object]], target: str, is_classes: bool) -> list[str]:
    rows, notes, levels = list[list[str | float]](), [], {}
    for name, values in table.items():
        column, numbers = describe(read_cells(values, name))
        levels[name] = column.levels
        notes += _spelling_warning(name, column.levels)
        if name != target:
            gaps = np.isnan(numbers)
            rows.append([shown(name), "empty" if gaps.all() else _kind(column), int(gaps.sum())])
            notes += _id_warning(column, numbers)
    task = "classification" if is_classes else "regression"
    rows.append([shown(target), f"the target, for {task} (see --task)", ""])
    return [layout.table(["column", "read as", "missing"], rows), *notes, *_gap_warning(levels)]


def _kind(column: Column) -> str:
    if not column.is_categorical:
        return "dates" if column.is_temporal else "numbers"
    first = [shown(level)[:20] for level in column.levels[:4]]
    examples = ", ".join([*first, "..."] if len(column.levels) > 4 else first)
    return f"{layout.counted(len(column.levels), 'level')}: {examples}"


def _id_warning(column: Column, values: Floats) -> list[str]:
    """Nearly all distinct: any text, or whole numbers that count up or are named like a key."""
    if column.kind not in ("integer", "nominal") or len(column.levels) >= LEAST_ROWS:
        return []  # the library warns of so many levels
    known = values[np.isfinite(values)]
    if len(values) < _LEAST_ROWS_FOR_ID or len(np.unique(known)) < 0.95 * len(values):
        return []
    counts_up = np.ptp(known) < 1.5 * len(values) or (np.diff(known) > 0).all()
    warning = f"Warning: {column.name!r} looks like a row ID. To drop it, pass --ignore"
    return [f"{warning} {column.name!r}."] if counts_up or _KEY_NAME.search(column.name) else []


def _spelling_warning(name: str, levels: Sequence[Label]) -> list[str]:
    spellings: dict[str, str] = {}
    for level in (level for level in levels if isinstance(level, str)):
        if len(level) > 2 and level[0] == level[-1] == "'":
            return [f"Warning: {name!r} has the level {level!r:.60}. {SINGLE_QUOTES}."]
        key = re.sub(r"(?<=\d)\.0*$|\.$", "", loosely(level))
        if (first := spellings.setdefault(key, level)) != level:
            return [f"Warning: {name!r} has both {first!r} and {level!r}, which count as two."]
    return []


def _gap_warning(columns: Mapping[str, Sequence[Label]]) -> list[str]:
    """Among text, a mark that often means missing is a level, since it may be a real one."""
    notes = []
    for mark in "?", "NA", "N/A", "#N/A", "NULL", "NaN", "nan":
        if names := [repr(name) for name, values in columns.items() if mark in values]:
            listed = ", ".join(names[:5]) + (", ..." if len(names) > 5 else "")
            remedy = f"If it means missing, pass --na {shlex.quote(mark)}."
            notes.append(f"Warning: {mark!r} is read as a level of {listed}. {remedy}")
    return notes


def amount_warning(labels: Sequence[Label | None], target: str, n_rows: int) -> list[str]:
    n_numbers = sum(is_plain(str(label)) for label in labels)
    if n_numbers <= max(n_rows / 2, 4):
        return []
    return [
        f"Warning: {target!r} has {n_numbers} different numbers in {n_rows} rows, and each is "
        f"read as a class. If it is an amount, pass --task regression."
    ]
