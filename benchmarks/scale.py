"""Time and extra peak memory as tables grow, and on tables of unusual shape.

    python benchmarks/scale.py [WORD ...]    # only the cases whose names hold one of the words

Each case runs in a fresh process (Linux), and its memory is the peak resident size beyond what the
process held once the table was made. The 10M case needs about 4 GB. The "worst" cases, small inputs
that ask for much, run at their size and ten times it, under a cap of 2 GB and a minute. The
"plain" cases run at two sizes too, each in turn with a plainer case.
"""

import re
import resource
import signal
import sys
import time
import tracemalloc
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import attrs
import numpy as np
from timing import classification, in_turn

import purtree as pt


def table(n_rows, n_columns=20, n_classes=2, missing=0.0, n_levels=0, is_bent=False):
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, n_columns))
    signal = X[:, :4].sum(axis=1) + rng.normal(0, 0.3, n_rows)
    if is_bent:  # so that formulas need many leaves
        signal += 4 * np.sin(7 * X[:, 4] * X[:, 5]) * X[:, 6]
    y = signal.argsort().argsort() * n_classes // n_rows if n_classes else signal
    if missing:
        X[rng.random(X.shape) < missing] = np.nan
    if n_levels:
        X[:, 0] = (X[:, 0] * n_levels).round()
    return X, y, ["x0"] * bool(n_levels)


CASES = {
    "100k rows, depth 12": ({"n_rows": 100_000}, pt.cart(max_depth=12)),
    "1M rows, depth 12": ({"n_rows": 1_000_000}, pt.cart(max_depth=12)),
    "distill, 100k rows": ({"n_rows": 100_000}, pt.classifier()),
    "distill, 1M rows": ({"n_rows": 1_000_000}, pt.classifier()),
    "10M rows, depth 12": ({"n_rows": 10_000_000}, pt.cart(max_depth=12)),
    "1,000 classes, 10k × 5": ({"n_rows": 10_000, "n_columns": 5, "n_classes": 1000}, pt.cart()),
    "1,000 classes, 100k × 5": ({"n_rows": 100_000, "n_columns": 5, "n_classes": 1000}, pt.cart()),
    "10,000 levels, 100k × 5": ({"n_rows": 100_000, "n_columns": 5, "n_levels": 10_000}, pt.cart()),
    "36 levels, 3 classes, 100k × 5": (
        {"n_rows": 100_000, "n_columns": 5, "n_levels": 35, "n_classes": 3},
        pt.cart(),
    ),
    "5,000 columns, 2k rows": ({"n_rows": 2000, "n_columns": 5000}, pt.cart()),
    **{
        f"formulas, {task}, {n_rows} × {n_columns}": (
            {"n_rows": n_rows, "n_columns": n_columns, "n_classes": n_classes, "is_bent": True},
            make(max_terms=5),
        )
        for n_rows, n_columns in [(100_000, 20), (2000, 500)]
        for task, n_classes, make in [("numbers", 0, pt.regressor), ("classes", 2, pt.classifier)]
    },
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
    run = {"distill": pt.distill, "formulas": pt.fit}.get(name.partition(",")[0], pt.grow)
    tree = run(X, y, recipe, categorical=categorical)
    seconds, extra = time.perf_counter() - start, megabytes("VmHWM") - before
    return (
        f"{name:<36}{seconds:7.2f} s{extra:7.0f} "
        f"MB{extra * 2**20 / X.nbytes:7.1f} × input{tree.n_leaves:8} leaves"
    )


def half_missing_text(recipe, n_rows):
    rng = np.random.default_rng(0)
    X = {
        c: [
            None if rng.random() < 0.5 else f"{c}{i}"
            for i in rng.integers(n_rows // 4, size=n_rows)
        ]
        for c in "abc"
    }
    return partial(pt.fit, X, rng.integers(2, size=n_rows), recipe)


def id_as_classes(n_rows):
    return partial(
        pt.fit, np.random.default_rng(0).random((n_rows, 3)), np.arange(n_rows), pt.cart()
    )


def flipping_label(n_rows):
    return partial(pt.fit, {"time": np.arange(n_rows)}, np.arange(n_rows) // 30 % 2, pt.c45())


def wide_tree(n_rows, rows_a_level=10):
    rng = np.random.default_rng(0)
    X = {
        "k": [f"v{i}" for i in rng.permutation(n_rows) // rows_a_level],
        "x": rng.normal(size=n_rows),
    }
    return pt.grow(X, rng.integers(2, size=n_rows), pt.id3())


def halving(n_leaves):
    tree = wide_tree(int(n_leaves / 0.55))
    return partial(pt.prune.to_leaves, tree, tree.n_leaves // 2)


WORST = {
    "half-missing text, c45": (partial(half_missing_text, pt.c45()), 20_000),
    "half-missing text, id3": (partial(half_missing_text, pt.id3()), 6000),
    "an ID as the classes": (id_as_classes, 100_000),
    "a flipping label, c45": (flipping_label, 6000),
    "halving a wide tree": (halving, 55_000),
    "to_rules, many levels": (lambda n: partial(pt.export.to_rules, wide_tree(n, 1)), 10_000),
    "to_sql, many leaves": (lambda n: partial(pt.export.to_sql, wide_tree(int(n / 0.55))), 3800),
}


def capped(name, size):
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    warnings.simplefilter("ignore", pt.DataWarning)
    work = WORST[name][0](size)
    signal.alarm(60)
    start = time.perf_counter()
    try:
        result = work()
        outcome = (
            f"{len(result):,} characters"
            if isinstance(result, str)
            else f"{result.n_leaves:,} leaves"
        )
    except pt.DataError as error:
        outcome = f"refused: {str(error)[:60]}"
    return (
        f"{name:<24}{size:>10,}{time.perf_counter() - start:7.1f} "
        f"s{megabytes('VmHWM'):6.0f} MB  {outcome}"
    )


def traced():
    X, y = classification(1_000_000)
    tracemalloc.start()
    pt.grow(X, y, pt.cart(max_depth=12))
    return f"1M × 20 by tracemalloc: {tracemalloc.get_traced_memory()[1] / X.nbytes:.2f} × input"


def monotone_prediction(n_rows):
    X = np.random.default_rng(0).random((n_rows, 3))
    y = X.sum(axis=1) + np.random.default_rng(1).normal(0, 0.001, n_rows)
    grow = partial(pt.grow, X, y, pt.cart_regression(monotone={"x0": 1, "x1": 1}))
    tree = grow()
    return lambda: pt.predict(attrs.evolve(tree), X[:1]), grow  # a copy has nothing cached


def median_of_levels(n_rows):
    rng = np.random.default_rng(0)
    level = rng.integers(300, size=n_rows)
    X, y = {"k": [f"v{i}" for i in level]}, level % 7 + rng.normal(size=n_rows)
    criteria = pt.criteria.absolute_error, pt.criteria.squared_error
    return [partial(pt.grow, X, y, pt.cart_regression(criterion=each)) for each in criteria]


def imposing_with_a_gap(n_levels):
    levels = [f"v{i}" for i in range(n_levels)]
    y = np.random.default_rng(0).integers(2, size=3 * n_levels)

    def imposing(column):
        training = pt.prepare({"k": column}, y, pt.cart(max_depth=0))
        split = pt.Groups("k", tuple((level,) for level in levels), "stop")
        return partial(pt.edit.impose, training.regrow(), (), split, training)

    return imposing([None, *(levels * 3)[1:]]), imposing(levels * 3)


# Each gives a call that could easily be quadratic, and a plain call to compare it with.
BESIDE_PLAIN = {
    "first monotone prediction, beside growth": (monotone_prediction, 1000),
    "a median of 300 levels, beside a mean": (median_of_levels, 1000),
    "multiway impose with a gap, beside none": (imposing_with_a_gap, 1000),
}


def beside_plain(name, size):
    warnings.simplefilter("ignore", pt.DataWarning)
    (costly, plain), _ = in_turn(list(BESIDE_PLAIN[name][0](size)), 3, time.process_time)
    return f"{name:<44}{size:>8,}{costly:8.3f} s{plain:8.3f} s{costly / plain:6.1f} ×"


if __name__ == "__main__":
    jobs = {name: partial(measure, name) for name in CASES} | {"tracemalloc": traced}
    for name, (_, size) in WORST.items():
        jobs |= {f"worst: {name}, {n}": partial(capped, name, n) for n in (size, 10 * size)}
    for name, (_, size) in BESIDE_PLAIN.items():
        jobs |= {f"plain: {name}, {n}": partial(beside_plain, name, n) for n in (size, 10 * size)}
    for name, job in jobs.items():
        if any(word in name for word in sys.argv[1:] or [""]):
            with ProcessPoolExecutor(1) as pool:
                future = pool.submit(job)
                print(
                    f"{name} FAILED: {future.exception()!r}"
                    if future.exception()
                    else future.result(),
                    flush=True,
                )
