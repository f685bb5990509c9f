"""The processor time of this clone, on one thread, as a share of an earlier release's.

    mkdir ../release && git archive COMMIT purtree | tar -x -C ../release
    python benchmarks/beside_release.py ../release [WORD ...]

The rows are those of speed.py. Each version runs in a process of its own, and the two take turns.
"""

import gc
import os
import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from toolz import dissoc

SECONDS_A_ROW, LEAST_TURNS, MOST_TURNS = 12, 3, 25


class Timed(Exception):
    """Carries the call that a row of speed.py was about to time."""


def use_version(folder):
    sys.path.insert(0, folder)
    os.chdir(folder)  # for the row that times an import in a new process
    warnings.simplefilter("ignore")


def row_names():
    import speed

    return list(speed.ROWS)


@cache
def call_of(name):
    import speed

    def hand_over(calls, *_):
        raise Timed(calls[0])

    speed.THREADS, speed.in_turn = 1, hand_over
    if "everyday" in name:
        fits = speed.everyday_fits(**dissoc(speed.ROWS[name].keywords, "options"))
        return [fit for *_, fit in fits]
    try:
        speed.ROWS[name](name)
    except Timed as timed:
        return timed.args


def processor_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds(name):
    """One figure for each of the row's calls."""
    taken = []
    for call in call_of(name):
        gc.collect()
        start = processor_time()
        call()
        taken.append(processor_time() - start)
    return taken


def main(release, *words):
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # cores may differ in speed (Linux)
    folders = [str(Path(__file__).parent.parent.resolve()), str(Path(release).resolve())]
    start = partial(ProcessPoolExecutor, 1, get_context("spawn"), use_version)
    with start(folders[:1]) as worker:
        names = worker.submit(row_names).result()
    print(f"{'':<36}{'clone':>11}{'release':>11}{'ratio':>8}")
    for name in (name for name in names if any(word in name for word in words or [""])):
        with start(folders[:1]) as ours, start(folders[1:]) as theirs:
            turns = []
            while len(turns) < LEAST_TURNS or (
                len(turns) < MOST_TURNS and np.sum(turns) < SECONDS_A_ROW
            ):
                turns.append([worker.submit(seconds, name).result() for worker in (ours, theirs)])
        now, then = np.exp(np.log(np.min(turns, axis=0)).mean(axis=1))
        print(f"{name:<36}{now:>9.3g} s{then:>9.3g} s{now / then:>8.2f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
