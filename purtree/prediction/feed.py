"""Noticing a batch of rows that holds what training never had, as when a feed has changed."""

from collections.abc import Callable, Sequence

import numpy as np

from purtree.data.doubts import LEAST_ROWS
from purtree.data.errors import warn
from purtree.data.features import Matrix
from purtree.support.arrays import Bools, Ints, starts_of
from purtree.tree.origin import FeatureValues
from purtree.tree.schema import Column, Schema, positions_of

# A sample of this size misses a fifth of the rows less than once in 10¹² times.
_SAMPLE_SIZE = 128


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
