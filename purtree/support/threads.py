"""Mapping over threads. numpy releases the interpreter's lock while it works."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TypeVar

from attrs import frozen

from purtree.support.checks import check_count

A = TypeVar("A")
B = TypeVar("B")


@frozen(eq=False)
class Workers:
    """The calling thread and `count - 1` helpers, which start on demand and end with this value."""

    count: int

    @staticmethod
    def of(threads: int | None) -> "Workers":
        """The number asked for, or else `OMP_NUM_THREADS`, or else the usable cores."""
        if threads is not None:
            check_count("threads", threads, 1)
            return Workers(threads)
        allowed = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        if allowed.isdecimal() and int(allowed):
            return Workers(int(allowed))
        if hasattr(os, "sched_getaffinity"):
            return Workers(len(os.sched_getaffinity(0)))
        return Workers(os.cpu_count() or 1)

    def map(self, work: Callable[[A], B], items: Sequence[A]) -> list[B]:
        """`map`, in order. An error or Ctrl-C drops the items that have not begun."""
        if self.count == 1 or len(items) < 2:
            return [work(item) for item in items]
        waiting, results = deque(range(len(items))), dict[int, B]()

        def drain() -> None:
            try:
                while (number := _next_of(waiting)) is not None:
                    results[number] = work(items[number])
            finally:
                waiting.clear()

        helpers = [self._pool.submit(drain) for _ in range(min(self.count, len(items)) - 1)]
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return [results[number] for number in range(len(items))]

    def call(self, tasks: Sequence[Callable[[], B]]) -> list[B]:
        return self.map(lambda task: task(), tasks)

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.count - 1)


ALONE = Workers(1)


def _next_of(waiting: deque[int]) -> int | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None
