from collections.abc import Callable

class Compose:
    first: Callable[..., object]
    funcs: tuple[Callable[..., object], ...]
