"""Trees on many samples of the rows. Small ones grow together, as the roots of one frontier."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from purtree.growth.grower import Grower
from purtree.growth.grown import Layer
from purtree.support.arrays import Ints, batches
from purtree.support.progress import ProgressRange
from purtree.support.threads import Workers
from purtree.support.trampoline import run
from purtree.tree.stats import Stats

R = TypeVar("R")
_ENTRIES_AT_ONCE, _COUNTS_AT_ONCE, _CELLS_FOR_THREADS = 1 << 17, 1 << 22, 1 << 15


def together(grower: Grower[Stats], samples: Sequence[Ints]) -> list[slice]:
    """The samples in groups that are small enough to grow at once."""
    schema = grower.context.rows.schema
    budget = min(
        _ENTRIES_AT_ONCE, _COUNTS_AT_ONCE // max(len(schema.features), len(schema.target.levels))
    )
    return batches(np.array(list(map(len, samples))), budget)


def over_samples(
    grower: Grower[Stats], samples: Sequence[Ints], use: Callable[[Layer, slice], R]
) -> list[R]:
    """`use(layer, which)` for each group. The layer holds the roots of `samples[which]`."""
    groups, rows, n_threads = together(grower, samples), grower.context.rows, 1
    if len(rows) * len(rows.schema.features) > _CELLS_FOR_THREADS:
        n_threads = min(grower.context.workers.count, len(groups))
    each = grower.on_threads(max(grower.context.workers.count // n_threads, 1))
    abandoned, reporting, done = threading.Event(), threading.Lock(), [0.0] * len(groups)

    def report(number: int, share: float) -> None:
        if abandoned.is_set():  # Ctrl-C reaches only the main thread
            raise InterruptedError
        if grower.progress:
            with reporting:
                done[number] = share
                grower.progress.advance(sum(done) / len(groups))

    def one_group(number: int) -> R:
        which, progress = groups[number], ProgressRange(partial(report, number))
        return use(run(each.growth(samples[which], progress)), which)

    try:
        return Workers(n_threads).map(one_group, range(len(groups)))
    finally:
        abandoned.set()
