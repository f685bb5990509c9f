"""Signs that a table is not what its owner meant."""

import re

import numpy as np

from purtree.data.errors import warn
from purtree.data.rows import Rows
from purtree.support.arrays import quotient, sum_by
from purtree.support.hashing import mixed

LEAST_ROWS, _LEAST_NUMERALS = 20, 11
# Codes with a leading zero are text for a reason.
_NUMERAL = re.compile(r"\s*[-+]?[$€£¥]?(?!0\d)\d[\d,. ]*(e[-+]?\d+)?%?\s*", re.IGNORECASE)


def warn_of_columns(rows: Rows) -> None:
    for f, column in enumerate(rows.schema.features):
        if column.kind != "nominal" or len(column.levels) < _LEAST_NUMERALS:
            continue
        sample = column.levels[:: len(column.levels) // 200 + 1]
        numerals = [
            level for level in sample if isinstance(level, str) and _NUMERAL.fullmatch(level)
        ]
        if len(numerals) >= 0.85 * len(sample) and column.name not in rows.declared:
            warn(
                f"Column {column.name!r} holds numbers as text, such as {numerals[0]!r}, so their "
                "order is lost. Convert it to numbers, or if they are codes, "
                "name it in categorical=."
            )
        elif len(column.levels) >= LEAST_ROWS:
            values = rows.features.column(f)
            known = values[~np.isnan(values)].astype(np.intp)
            n_levels = np.count_nonzero(np.bincount(known))
            if n_levels >= max(0.9 * len(known), LEAST_ROWS):
                warn(
                    f"Column {column.name!r} names nearly every row: it has {n_levels} levels in "
                    f"{len(known)} rows, and says nothing of a new one. Leave it out."
                )


def warn_of_copies(rows: Rows) -> None:
    """Most distinct rows of one class are repeated, while another class shows that rows differ."""
    classes = rows.schema.target.levels
    if len(classes) < 2 or len(rows) < 2 * LEAST_ROWS:
        return
    key = mixed(rows.classes.astype(np.uint64))
    for f in range(len(rows.schema.features)):
        values = np.nan_to_num(rows.features.column(f), nan=-np.pi) + 0.0
        key = mixed(key + values.view(np.uint64))
    _, first, copies = np.unique(key, return_index=True, return_counts=True)
    label = rows.classes.take(first).astype(np.intp)
    n_distinct = sum_by(label, None, len(classes))
    repeated = quotient(sum_by(label, (copies > 1).astype(np.float64), len(classes)), n_distinct)
    is_plain = (repeated <= 0.1) & (n_distinct >= LEAST_ROWS)
    is_copied = (repeated >= 0.5) & (n_distinct >= LEAST_ROWS / 2)
    if is_plain.any() and is_copied.any():
        warn(
            f"The class {classes[int(is_copied.argmax())]!r} of {rows.schema.target.name!r} seems "
            "to be oversampled by copying. Copies fall in different folds, so pruning rewards "
            "learning them by heart. Give each row once, and use weights= or class_weight=."
        )
