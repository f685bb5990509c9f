"""Signs that a table is not what its owner meant, in training or at prediction."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from purtree.data.errors import warn
from purtree.data.features import Matrix
from purtree.data.rows import Rows
from purtree.support.arrays import Bools, Ints, quotient, splitmix64, starts_of, sum_by
from purtree.tree.meaning import FeatureValues
from purtree.tree.schema import Column, Schema, positions_of

LEAST_ROWS, _LEAST_NUMERALS = 20, 11
# Codes with a leading zero are text for a reason.
_NUMERAL = re.compile(r"\s*[-+]?[$€£¥]?(?!0\d)\d[\d,. ]*(e[-+]?\d+)?%?\s*", re.IGNORECASE)
# A sample of this size misses a fifth of the rows less than once in 10¹² times.
_SAMPLE_SIZE = 128


def warn_of_columns(rows: Rows) -> None:
    for f, column in enumerate(rows.schema.features):
        if column.kind != "nominal" or len(column.levels) < _LEAST_NUMERALS:
            continue
        sample = column.levels[:: len(column.levels) // 200 + 1]
        numerals = [each for each in sample if isinstance(each, str) and _NUMERAL.fullmatch(each)]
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
    key = splitmix64(rows.classes.astype(np.uint64))
    for f in range(len(rows.schema.features)):
        values = np.nan_to_num(rows.features.column(f), nan=-np.pi) + 0.0
        key = splitmix64(key + values.view(np.uint64))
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


def feed_check(
    schema: Schema, tested: Sequence[str], absent: FeatureValues
) -> Callable[[Matrix], None]:
    """A function that warns of each tested column that is new in a fifth of a batch's rows."""
    columns, never = [schema[name] for name in tested], set(absent)
    feature = np.array([positions_of(schema)[name] for name in tested])
    n_levels = np.array([len(column.levels) for column in columns])
    # A run for each column: a gap, each level, and then any other level or any number.
    runs = ([*((c.name, v) in never for v in (None, *c.levels)), c.is_categorical] for c in columns)
    is_new = np.array([flag for run in runs for flag in run])
    first_level = starts_of(n_levels + 2) + 1
    spots = np.random.default_rng(0).random(_SAMPLE_SIZE)

    def are_new(features: Matrix, place: Ints, rows: Ints) -> Bools:
        code = np.minimum(np.maximum(features.at(feature[place], rows), 0), n_levels[place])
        return np.asarray(is_new[first_level[place] + np.fmax(code, -1).astype(np.intp)])

    def check(features: Matrix) -> None:
        if features.n_rows < LEAST_ROWS or not columns:
            return
        # Only a column that is new somewhere in a sample is read whole.
        places, sample = np.arange(len(columns))[:, None], spots * features.n_rows
        for place in places[are_new(features, places, sample.astype(np.intp)).any(axis=1)]:
            new = are_new(features, place, np.arange(features.n_rows))
            if 5 * new.sum() >= len(new):
                n_gaps = np.isnan(features.column(feature[place[0]])[new]).sum()
                _warn(columns[place[0]], int(new.sum()), int(n_gaps), len(new))

    return check


def _warn(column: Column, n_new: int, n_gaps: int, n_rows: int) -> None:
    found = {"levels": n_new > n_gaps, "missing values": n_gaps}
    examples = f", such as {', '.join(map(repr, column.levels[:3])):.80}" if column.levels else ""
    warn(
        f"In {n_new} of {n_rows} rows, column {column.name!r} holds "
        f"{' or '.join(filter(found.get, found))} that the training rows never had, so the tree "
        f"can only guess there. Give values as in training{examples}, or fit the tree again."
    )
