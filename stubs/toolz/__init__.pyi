# toolz ships no types. These lines cover what purtree and its examples call.
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar, overload

_A = TypeVar("_A")
_B = TypeVar("_B")
_R_co = TypeVar("_R_co", covariant=True)

class curry(Generic[_R_co]):
    func: Callable[..., _R_co]
    args: tuple[object, ...]
    keywords: dict[str, object]
    def __init__(self, func: Callable[..., _R_co], /, *args: object, **kwargs: object) -> None: ...
    def __call__(self, *args: object, **kwargs: object) -> _R_co: ...

@overload
def compose_left(first: Callable[[_A], _B], /, *rest: Callable[[_B], _B]) -> Callable[[_A], _B]: ...
@overload
def compose_left(*steps: Callable[..., Any]) -> Callable[..., Any]: ...
@overload
def pipe(
    value: object,
    first: Callable[..., object],
    second: Callable[..., object],
    last: Callable[..., _B],
    /,
) -> _B: ...
@overload
def pipe(value: _A, /, *steps: Callable[[_A], _A]) -> _A: ...
def unique(items: Iterable[_A], /) -> Iterator[_A]: ...
def partition_all(n: int, items: Iterable[_A], /) -> Iterator[tuple[_A, ...]]: ...
def groupby(key: Callable[[_A], _B], items: Iterable[_A], /) -> dict[_B, list[_A]]: ...
