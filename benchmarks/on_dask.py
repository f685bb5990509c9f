"""A depth-10 tree from Parquet files four times the size of two workers' memory limits together.

    python benchmarks/on_dask.py FOLDER    # writes 4 GB there, unless it is there already

It prints the speed and peak memory with one worker and with two, then the test accuracy beside the
exact tree's on a table that fits in memory. Peak memory is read as Linux reports it.
"""

import resource
import sys
import time
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

import purtree as pt

LIMIT, FILES, ROWS = 500 * 10**6, 200, 100_000
RECIPE = pt.cart(max_depth=10)


def partition(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(ROWS, 20))
    signal = (
        X[:, 0] * X[:, 1] + X[:, 2:6].sum(axis=1) / 2 + np.abs(X[:, 6]) + rng.normal(0, 0.5, ROWS)
    )
    return pd.DataFrame(X).add_prefix("x").assign(y=signal > 0.8)


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def main(folder):
    folder.mkdir(exist_ok=True)
    for seed in range(FILES):
        if not (path := folder / f"{seed}.parquet").exists():
            partition(seed).to_parquet(path)
    size = sum(path.stat().st_size for path in folder.iterdir())
    print(
        f"{FILES * ROWS:,} rows, {size / 1e9:.2f} GB: "
        f"{size / (2 * LIMIT):.1f} × two workers' limits"
    )
    seconds = {}
    for n_workers in 2, 1:
        options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with (
            LocalCluster(n_workers=n_workers, memory_limit=LIMIT, **options) as cluster,
            Client(cluster) as client,
        ):
            start = time.perf_counter()
            large = pt.distributed.grow(dd.read_parquet(folder), "y", RECIPE)
            seconds[n_workers] = time.perf_counter() - start
            peak = max(client.run(peak_megabytes).values())
        rate = FILES * ROWS / seconds[n_workers]
        speed = f"{seconds[n_workers]:.0f} s, {rate:,.0f} rows/s"
        print(f"{n_workers} worker(s): {speed}, peak {peak:.0f} MB a worker", flush=True)
    print(f"The client and scheduler peaked at {peak_megabytes():.0f} MB.")
    print(f"Two workers are {seconds[1] / seconds[2]:.2f} × as fast as one.")

    small, test = (pd.concat(map(partition, seeds)) for seeds in (range(10), range(1000, 1005)))
    trees = {
        "exact, 1M rows": pt.grow(small, "y", RECIPE),
        "binned, 1M rows": pt.distributed.grow(
            dd.from_pandas(small.reset_index(drop=True), 10), "y", RECIPE
        ),
        "binned, all rows": large,
    }
    for name, tree in trees.items():
        print(f"Test accuracy, {name}: {pt.evaluate(tree, test, 'y').accuracy:.2%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
