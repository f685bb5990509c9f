"""Mapping over threads. numpy releases the interpreter's lock while it works."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from purtree.support.options import check_count

A = TypeVar("A")
B = TypeVar("B")


def thread_count(threads: int | None) -> int:
    """The number asked for, or else the cores that this process may use."""
    if threads is not None:
        check_count("threads", threads, 1)
        return threads
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_threads(work: Callable[[A], B], items: Sequence[A], threads: int) -> list[B]:
    """`map`, in order. An error or Ctrl-C drops the items that have not begun."""
    if threads == 1 or len(items) < 2:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(min(threads, len(items)))
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def call_all(tasks: Sequence[Callable[[], B]], threads: int) -> list[B]:
    return map_threads(lambda task: task(), tasks, threads)
