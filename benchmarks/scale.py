"""Time and extra peak memory as tables grow, and on tables of unusual shape.

    python benchmarks/scale.py [WORD ...]    # only the cases whose names hold one of the words

Each case runs in a fresh process (Linux), and its memory is the peak resident size beyond what the
process held once the table was made. The 10M case needs about 4 GB.
"""

import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import purtree as pt


def table(n_rows, n_columns=20, n_classes=2, missing=0.0, n_levels=0):
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, n_columns))
    signal = X[:, :4].sum(axis=1) + rng.normal(0, 0.3, n_rows)
    y = signal.argsort().argsort() * n_classes // n_rows
    if missing:
        X[rng.random(X.shape) < missing] = np.nan
    if n_levels:
        X[:, 0] = (X[:, 0] * n_levels).round()
    return X, y, ["x0"] * bool(n_levels)


CASES = {
    "100k rows, depth 12": ({"n_rows": 100_000}, pt.cart(max_depth=12)),
    "1M rows, depth 12": ({"n_rows": 1_000_000}, pt.cart(max_depth=12)),
    "10M rows, depth 12": ({"n_rows": 10_000_000}, pt.cart(max_depth=12)),
    "1,000 classes, 10k × 5": ({"n_rows": 10_000, "n_columns": 5, "n_classes": 1000}, pt.cart()),
    "10,000 levels, 100k × 5": ({"n_rows": 100_000, "n_columns": 5, "n_levels": 10_000}, pt.cart()),
    "36 levels, 3 classes, 100k × 5": (
        {"n_rows": 100_000, "n_columns": 5, "n_levels": 35, "n_classes": 3},
        pt.cart(),
    ),
    "5,000 columns, 2k rows": ({"n_rows": 2000, "n_columns": 5000}, pt.cart()),
    "half missing, fractional, 10k × 10": (
        {"n_rows": 10_000, "n_columns": 10, "missing": 0.5},
        pt.cart(missing="fractional"),
    ),
}


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(name):
    shape, recipe = CASES[name]
    X, y, categorical = table(**shape)
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before, start = megabytes("VmRSS"), time.perf_counter()
    tree = pt.grow(X, y, recipe, categorical=categorical)
    seconds, extra = time.perf_counter() - start, megabytes("VmHWM") - before
    return (
        f"{name:<36}{seconds:7.2f} s{extra:7.0f} "
        f"MB{extra * 2**20 / X.nbytes:7.1f} × input{tree.n_leaves:8} leaves"
    )


if __name__ == "__main__":
    for name in CASES:
        if any(word in name for word in sys.argv[1:] or [""]):
            with ProcessPoolExecutor(1) as pool:
                print(pool.submit(measure, name).result(), flush=True)
