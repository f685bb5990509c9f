"""Recursion without a depth limit."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import TypeAlias, TypeVar

R = TypeVar("R")

# A recursive function written as a generator: `result = yield f(...)` stands for `f(...)`.
Recursion: TypeAlias = Generator["Recursion[R]", R, R]


def run(call: Recursion[R]) -> R:
    """The result of a recursive call, with the stack kept on the heap.

    >>> def total(n):
    ...     return n and n + (yield total(n - 1))
    >>> run(total(10_000))
    50005000
    """
    stack = [call]
    returned: list[R] = []
    while stack:
        try:
            stack.append(stack[-1].send(returned.pop()) if returned else next(stack[-1]))
        except StopIteration as finished:
            stack.pop()
            returned.append(finished.value)
    return returned[0]


@contextmanager
def within_pythons_depth() -> Iterator[None]:
    """For a plain recursion, which Python stops after some hundreds of calls."""
    try:
        yield
    except RecursionError:
        raise ValueError(
            "This tree is too deep for a plain recursion. Use purtree.grow, which has no limit."
        ) from None


def drained(calls: list[Callable[[], R]]) -> Iterator[R]:
    """Each call's result in turn. A call is dropped once made, and with it all that it held."""
    while calls:
        yield calls.pop(0)()
