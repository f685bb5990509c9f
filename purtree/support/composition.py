"""toolz's own `pipe` and `compose_left`, with the types that toolz does not ship.

A type checker follows five steps of any types, and any further steps that keep the type.
"""

from collections.abc import Callable as Fn
from typing import TYPE_CHECKING, ParamSpec, TypeVar, overload

__all__ = ["compose_left", "pipe"]

P = ParamSpec("P")
X = TypeVar("X")
A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
E = TypeVar("E")

if TYPE_CHECKING:
    from purtree.tree.stats import S
    from purtree.tree.whole import Tree

    # These two come first because mypy forgets the kind of tree in a `partial` of a pruner.
    @overload
    def pipe(x: Tree[S], /, *steps: Fn[[Tree[S]], Tree[S]]) -> Tree[S]: ...
    @overload
    def pipe(x: Tree[S], a: Fn[[Tree[S]], Tree[S]], b: Fn[[Tree[S]], B], /) -> B: ...
    @overload
    def pipe(x: X, a: Fn[[X], A], /) -> A: ...
    @overload
    def pipe(x: X, a: Fn[[X], A], b: Fn[[A], B], /) -> B: ...
    @overload
    def pipe(x: X, a: Fn[[X], A], b: Fn[[A], B], c: Fn[[B], C], /) -> C: ...
    @overload
    def pipe(x: X, a: Fn[[X], A], b: Fn[[A], B], c: Fn[[B], C], d: Fn[[C], D], /) -> D: ...
    @overload
    def pipe(
        x: X,
        a: Fn[[X], A],
        b: Fn[[A], B],
        c: Fn[[B], C],
        d: Fn[[C], D],
        e: Fn[[D], E],
        /,
        *more: Fn[[E], E],
    ) -> E: ...
    def pipe(*value_and_steps: object) -> object: ...

    @overload
    def compose_left(a: Fn[P, A], /) -> Fn[P, A]: ...
    @overload
    def compose_left(a: Fn[P, A], b: Fn[[A], B], /) -> Fn[P, B]: ...
    @overload
    def compose_left(a: Fn[P, A], b: Fn[[A], B], c: Fn[[B], C], /) -> Fn[P, C]: ...
    @overload
    def compose_left(a: Fn[P, A], b: Fn[[A], B], c: Fn[[B], C], d: Fn[[C], D], /) -> Fn[P, D]: ...
    @overload
    def compose_left(
        a: Fn[P, A],
        b: Fn[[A], B],
        c: Fn[[B], C],
        d: Fn[[C], D],
        e: Fn[[D], E],
        /,
        *more: Fn[[E], E],
    ) -> Fn[P, E]: ...
    def compose_left(*steps: object) -> object: ...
else:
    from toolz import compose_left, pipe
