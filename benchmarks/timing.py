"""What the benchmarks share: data, and timing rivals in turn."""

import gc
import statistics
import time

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification


def classification(n_rows, n_classes=2):
    return make_classification(
        n_rows, 20, n_informative=10, n_classes=n_classes, flip_y=0.05, random_state=0
    )


def mixed_table(n_rows=100_000):
    """Ten numeric and ten text columns (of 3 to 30 levels), with a tenth of the cells missing."""
    X, y = classification(n_rows)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(X).add_prefix("x")
    for number, name in enumerate(table.columns[10:], start=1):
        levels = [f"level{code}" for code in rng.permutation(3 * number)]
        table[name] = pd.qcut(table[name], len(levels), levels).astype(str)
    return table.mask(rng.random(table.shape) < 0.1), y


def in_turn(calls, repeats, clock=time.perf_counter):
    """Each call's median seconds, and its last result. The calls take turns, after a warm-up."""
    seconds, results = [[] for _ in calls], [None] * len(calls)
    for _ in range(repeats + (repeats > 1)):
        for number, call in enumerate(calls):
            results[number] = None
            if not seconds[number] or seconds[number][-1] > 0.05:
                gc.collect()
            start = clock()
            results[number] = call()
            seconds[number].append(clock() - start)
    return [statistics.median(times[-repeats:]) for times in seconds], results
